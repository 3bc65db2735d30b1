"""The metadata of instructions: aliasing, memory model tags, loop hints and AMD's own marks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from drylane.ir.attributes import (
    ArrayAttr,
    DialectAttr,
    IntegerAttr,
    StringAttr,
    quoted,
    split_outside_brackets,
)
from drylane.ir.core import Operation
from drylane.ir.literals.parser import parse_attribute
from drylane.llvmir.writer import Writer
from drylane.support.diagnostics import DrylaneError

_MARKS = {
    f"rocdl.{name}": "amdgpu." + name.replace("_", ".")
    for name in ("last_use", "no_remote_memory", "no_fine_grained_memory", "ignore_denormal_mode")
}

# A path in `#llvm.loop_annotation`, the name after `llvm.`, and how the value is given: `flag` by
# the node's presence, `switch` by `.disable` or `.enable` after its name, `not` as the opposite i1,
# and otherwise as that type.
_LOOP_HINTS = """
    disableNonforced loop.disable_nonforced flag
    mustProgress loop.mustprogress flag
    isVectorized loop.isvectorized i32
    vectorize.disable loop.vectorize.enable not
    vectorize.predicateEnable loop.vectorize.predicate.enable i1
    vectorize.width loop.vectorize.width i32
    interleave.count loop.interleave.count i32
    unroll.disable loop.unroll switch
    unroll.count loop.unroll.count i32
    unroll.runtimeDisable loop.unroll.runtime.disable i1
    unroll.full loop.unroll.full flag
    unrollAndJam.disable loop.unroll_and_jam switch
    unrollAndJam.count loop.unroll_and_jam.count i32
    licm.disable licm.disable flag
    licm.versioningDisable loop.licm_versioning.disable flag
    distribute.disable loop.distribute.enable not
    pipeline.disable loop.pipeline.disable i1
    pipeline.initiationinterval loop.pipeline.initiationinterval i32
    peeled.count loop.peeled.count i32
    unswitch.partialDisable loop.unswitch.partial.disable flag
"""


class Fields(dict[str, str]):
    """The `key = value` entries of `#llvm.name<...>` or `<...>`, each value as it is spelled."""

    def __init__(self, spelling: object) -> None:
        self._spelling = str(spelling)
        super().__init__(DialectAttr("", self._spelling.partition("<")[2][:-1]).parameters)

    def __missing__(self, key: str) -> str:
        raise DrylaneError(f"'{key}' is missing from {self._spelling[:80]}")


def literal(text: str, kind: type[IntegerAttr | StringAttr]) -> Any:
    """The value of an integer or a string inside another attribute."""
    try:
        attribute = parse_attribute(text)
    except DrylaneError:
        attribute = None
    if not isinstance(attribute, kind):
        expected = "an integer" if kind is IntegerAttr else "a string"
        raise DrylaneError(f"expected {expected} in an attribute, found '{text[:40]}'")
    return attribute.value


def _string(text: str) -> str:
    return "!" + quoted(literal(text, StringAttr))


def _scope_node(w: Writer, spelling: object, has_domain: bool) -> str:
    fields = Fields(spelling)
    items = [_scope_node(w, fields["domain"], has_domain=False)] if has_domain else []
    if "description" in fields:
        items.append(_string(fields["description"]))
    if fields["id"].startswith("distinct"):
        identity = has_domain, fields["id"]
        return w.special_node(f"!{{{', '.join(['!self', *items])}}}", identity)
    return w.node(_string(fields["id"]), *items)


def scope_list(w: Writer, scopes: Iterable[object]) -> str:
    return w.node(*[_scope_node(w, scope, has_domain=True) for scope in scopes])


def _groups(w: Writer, groups: Iterable[object]) -> list[str]:
    return [w.special_node("!{}", ("group", Fields(group)["id"])) for group in groups]


def _one_or_list(w: Writer, nodes: list[str]) -> str:
    return nodes[0] if len(nodes) == 1 else w.node(*nodes)


def _tbaa_type(w: Writer, spelling: str) -> str:
    fields = Fields(spelling)
    if "id" not in fields:
        return w.special_node("!{!self}", "tbaa")
    items = [_string(fields["id"])]
    for member in split_outside_brackets(fields.get("members", "{}")[1:-1], ","):
        type, _, offset = member[1:-1].rpartition(",")
        items += [_tbaa_type(w, type.strip()), f"i64 {literal(offset, IntegerAttr)}"]
    return w.node(*items)


def _tbaa(w: Writer, tags: tuple[object, ...]) -> str:
    """LLVM takes one tag. Without any, the access may alias all others, which is never wrong."""
    if len(tags) != 1:
        return ""
    fields = Fields(tags[0])
    types = [_tbaa_type(w, fields[key]) for key in ("base_type", "access_type")]
    constant = ["i64 1"] if fields.get("constant") == "true" else []
    return w.node(*types, f"i64 {literal(fields['offset'], IntegerAttr)}", *constant)


def _loop(w: Writer, annotation: object) -> str:
    fields = Fields(annotation)
    values = dict(fields)
    for outer, spelling in fields.items():
        values |= {f"{outer}.{key}": value for key, value in Fields(spelling).items()}
    hints = []
    for path, name, form in map(str.split, _LOOP_HINTS.strip().splitlines()):
        if path not in values:
            continue
        number = literal(values[path], IntegerAttr)
        if form == "switch":
            hints.append(w.node(f'!"llvm.{name}.{"disable" if number else "enable"}"'))
        elif form != "flag":
            value = f"i1 {int(not number)}" if form == "not" else f"{form} {number}"
            hints.append(w.node(f'!"llvm.{name}"', value))
        elif number:
            hints.append(w.node(f'!"llvm.{name}"'))
    if "parallelAccesses" in fields:  # a list, whose later items look like keys without values
        groups = [fields["parallelAccesses"], *(f"{k}={v}" for k, v in fields.items() if "<" in k)]
        hints.append(w.node('!"llvm.loop.parallel_accesses"', *_groups(w, groups)))
    return w.special_node(f"!{{{', '.join(['!self', *hints])}}}", ("loop", len(w.lines)))


def _access_groups(w: Writer, groups: Iterable[object]) -> str:
    return _one_or_list(w, _groups(w, groups))


def _branch_weights(w: Writer, weights: Iterable[int]) -> str:
    return w.node('!"branch_weights"', *[f"i32 {weight}" for weight in weights])


# By the property: the kind of metadata, and what makes its node. `functions` has these names too.
_PROPERTIES: dict[str, tuple[str, Callable[[Writer, Any], str]]] = {
    "tbaa": ("tbaa", _tbaa),
    "alias_scopes": ("alias.scope", scope_list),
    "noalias_scopes": ("noalias", scope_list),
    "access_groups": ("llvm.access.group", _access_groups),
    "nontemporal": ("nontemporal", lambda w, _: w.node("i32 1")),
    "invariant": ("invariant.load", lambda w, _: w.node()),
    "invariantGroup": ("invariant.group", lambda w, _: w.node()),
    "loop_annotation": ("llvm.loop", _loop),
    "branch_weights": ("prof", _branch_weights),
}


def attachments(op: Operation, w: Writer) -> str:
    """The metadata of the op's instruction, each item with a comma before it."""
    found = [
        (kind, node(w, op.props[name]))
        for name, (kind, node) in _PROPERTIES.items()
        if op.props.get(name)
    ]
    if "dereferenceable" in op.props:
        fields = Fields(op.props["dereferenceable"])
        kind = "dereferenceable" + "_or_null" * (fields.get("mayBeNull") == "true")
        found.append((kind, w.node(f"i64 {literal(fields['bytes'], IntegerAttr)}")))
    for name, attribute in sorted(op.attrs.items()):
        if name in _MARKS:
            found.append((_MARKS[name], w.node()))
        elif name == "llvm.mmra":
            tags = attribute.items if isinstance(attribute, ArrayAttr) else (attribute,)
            found.append(
                ("mmra", _one_or_list(w, [_mmra_tag(w, tag) for tag in tags]) if tags else "")
            )
    return "".join([f", !{kind} {node}" for kind, node in found if node])


def _mmra_tag(w: Writer, tag: object) -> str:
    body = tag.body if isinstance(tag, DialectAttr) and tag.name == "llvm.mmra_tag" else ""
    prefix, separator, suffix = body.replace('" :', '":').partition('":')
    if not separator:
        raise DrylaneError("llvm.mmra takes one #llvm.mmra_tag or a list of such tags")
    return w.node(_string(prefix + '"'), _string(suffix))
