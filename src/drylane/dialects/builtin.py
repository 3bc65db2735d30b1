"""The builtin dialect."""

from drylane.ir.props import Str, SymbolName
from drylane.ir.spec import declare

declare(
    "builtin.module",
    "",
    "{$sym_name}? attr-dict-with-keyword $body",
    props={"sym_name": SymbolName(None), "sym_visibility": Str(None)},
    regions="body",
    traits="isolated symbol_table single_block no_terminator",
    dialect="builtin",
    verify=lambda op: (
        None
        if op.regions[0].blocks and not op.body.arguments
        else "expects one block, without arguments"
    ),
)
declare(
    "builtin.unrealized_conversion_cast",
    "inputs* -> outputs*",
    "{$inputs : type($inputs)}? to type($outputs) attr-dict",
    effect="none",
    verify=lambda op: None if op.results else "needs a result",
)
