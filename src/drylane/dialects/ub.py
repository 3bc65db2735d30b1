"""The ub dialect."""

from drylane.ir.attributes import DialectAttr
from drylane.ir.props import Prop
from drylane.ir.spec import declare

declare(
    "ub.poison",
    "-> result",
    "attr-dict {<$value>}? : type($result)",
    props={"value": Prop(default=DialectAttr("ub.poison"))},
    effect="none",
)
declare("ub.unreachable", "", "attr-dict", traits="terminator")
