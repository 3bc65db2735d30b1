"""The gpu ops of host code: launches, memory and binaries."""

from typing import Any

from drylane.dialects.gpu import kernels
from drylane.dialects.shared import element_of
from drylane.ir.attributes import DialectAttr, SymbolRefAttr, spell_symbol
from drylane.ir.core import Operation, types_of
from drylane.ir.parsing.names import Use
from drylane.ir.parsing.parser import Draft, Parser
from drylane.ir.printer import Printer
from drylane.ir.props import ArrayOf, Int, Prop, Symbol, SymbolName, Unit
from drylane.ir.spec import declare
from drylane.ir.syntax import DIRECTIVES, Directive
from drylane.ir.types import I64, INDEX, opaque
from drylane.ir.verifier import Scope, mismatch

_TOKEN = opaque("!gpu.async.token")
_LEVELS = {"clusters": "cluster", "blocks": "grid", "threads": "block"}
_LAUNCH_ARGUMENTS = {"blocks": (0, 6), "threads": (3, 9), "clusters": (12, 15)}
"""Where the ids and the sizes of each level are among the arguments of a launch's body."""


def size_names(level: str) -> list[str]:
    """The operands with the size of the `grid`, the `block` or the `cluster`."""
    return [f"{level}Size{axis}" for axis in "XYZ"]


def launch_argument_count(op: Operation) -> int:
    """How many arguments of a launch's body are ids and sizes."""
    return 18 if op["clusterSizeX"] else 12


def _parse_async(parser: Parser, draft: Draft) -> None:
    draft.types["asyncToken"] = [_TOKEN] if parser.accept("async") else []
    if parser.token == "[":
        draft.operands["asyncDependencies"] = parser.enclosed("[", parser.use)


def _spell_async(printer: Printer, op: Operation) -> str:
    dependencies = printer.values(op["asyncDependencies"])
    words = ["async" if op["asyncToken"] else "", f"[{dependencies}]" if dependencies else ""]
    return " ".join(filter(None, words))


def _parse_launch(parser: Parser, draft: Draft) -> None:
    names: dict[int, Use] = {}
    for keyword, level in _LEVELS.items():
        if keyword == "clusters" and parser.token != keyword:
            continue
        first_id, first_size = _LAUNCH_ARGUMENTS[keyword]
        parser.expect(keyword)
        for i, separator in enumerate("(,,"):
            parser.expect(separator)
            names[first_id + i] = parser.use()
        parser.expect(")")
        parser.expect("in")
        for i, (separator, operand) in enumerate(zip("(,,", size_names(level), strict=True)):
            parser.expect(separator)
            names[first_size + i] = parser.use()
            parser.expect("=")
            draft.operands[operand] = [parser.use()]
        parser.expect(")")
    if parser.accept("dynamic_shared_memory_size"):
        draft.operands["dynamicSharedMemorySize"] = [parser.use()]
    for name in ("module", "function"):
        if parser.accept(name):
            parser.expect("(")
            draft.props[name] = parser.symbol()
            parser.expect(")")
    arguments = [(names[i], INDEX) for i in sorted(names)]
    buffers = kernels.parse_attributions(parser, draft)
    draft.regions["body"] = [parser.region(draft, [*arguments, *buffers])]


def _spell_launch(printer: Printer, op: Operation) -> str:
    names = [printer.value(value) for value in op.body.arguments]
    words = []
    for keyword, level in _LEVELS.items():
        if op[f"{level}SizeX"]:
            ids, sizes = (names[first : first + 3] for first in _LAUNCH_ARGUMENTS[keyword])
            given = [printer.value(op[name]) for name in size_names(level)]
            assigned = ", ".join(map("{} = {}".format, sizes, given))
            words.append(f"{keyword}({', '.join(ids)}) in ({assigned})")
    if size := op["dynamicSharedMemorySize"]:
        words.append(f"dynamic_shared_memory_size {printer.value(size)}")
    words += [f"{name}({spell_symbol(op[name])})" for name in ("module", "function") if op[name]]
    buffers = kernels.spell_attributions(printer, op, launch_argument_count(op))
    return f"{' '.join(words)}{buffers} {printer.region(op, op.regions[0], entry_arguments=False)}"


def _launch_problem(op: Operation) -> str | None:
    count = launch_argument_count(op)
    return kernels.attributions_problem(op, count) or mismatch(
        "the ids and sizes of its body", [INDEX] * count, types_of(op.body.arguments[:count])
    )


def _parse_size_type(parser: Parser, draft: Draft) -> None:
    draft.types["gridSizeX"] = [parser.type() if parser.accept(":") else INDEX]


def _spell_size_type(printer: Printer, op: Operation) -> str:
    type = op["gridSizeX"].type
    return "" if type is INDEX else f": {type}"


def _parse_arguments(parser: Parser, draft: Draft, name: str) -> None:
    arguments = parser.enclosed("(", parser.argument)
    draft.operands[name] = [use for use, _ in arguments]
    draft.types[name] = [type for _, type in arguments]


def _spell_arguments(printer: Printer, op: Operation, name: str) -> str:
    return f"({', '.join([printer.typed_values([value]) for value in op[name]])})"


def _launch_func_problem(op: Operation, scope: Scope) -> str | None:
    module = scope.enclosing("builtin.module")
    if module is None or "gpu.container_module" not in module.attrs:
        return "needs 'gpu.container_module' among the attributes of its module"
    path = op["kernel"].path
    container = scope.table(module).get(path[0])
    if container is None or len(path) != 2:
        return f"launches from '{path[0]}', which this module lacks"
    if container.name == "gpu.binary":
        return None
    kernel = scope.table(container).get(path[1])
    if kernel is None or not kernels.is_kernel(kernel):
        return f"launches '{op['kernel']}', which is missing or no kernel"
    if kernel.name != "gpu.func":  # lowering has changed its arguments
        return None
    inputs = kernel["function_type"].inputs
    return mismatch("the kernel's operands", inputs, types_of(op["kernelOperands"]))


DIRECTIVES["async"] = Directive(_parse_async, _spell_async)
DIRECTIVES["gpu_launch"] = Directive(
    _parse_launch, _spell_launch, hides=f"module function {kernels.ATTRIBUTION_COUNT}"
)
DIRECTIVES["size_type"] = Directive(_parse_size_type, _spell_size_type)
DIRECTIVES["typed_arguments"] = Directive(_parse_arguments, _spell_arguments)


def _declare_async(name: str, operands: str, syntax: str, result: str = "", **details: Any) -> None:
    signature = f"asyncDependencies*: {_TOKEN}, {operands} -> {result}, asyncToken?: {_TOKEN}"
    declare(f"gpu.{name}", signature, f"@async() {syntax}", **details)


def _size_operands(constraint: str) -> str:
    names = [*size_names("grid"), *size_names("block"), *(f"{n}?" for n in size_names("cluster"))]
    return "".join(f"{name}: {constraint}, " for name in names) + "dynamicSharedMemorySize?: i32"


def _sizes_syntax(keyword: str) -> str:
    return f"{keyword} in ({', '.join(f'${name}' for name in size_names(_LEVELS[keyword]))})"


_declare_async(
    "launch",
    _size_operands("index"),
    "@gpu_launch() attr-dict",
    props={
        "module": Symbol(None),
        "function": Symbol(None),
        kernels.ATTRIBUTION_COUNT: Int(I64, 0),
    },
    loose=kernels.ATTRIBUTION_COUNT,
    regions="body",
    verify=_launch_problem,
)
declare("gpu.terminator", "", "attr-dict", traits="terminator", parents="gpu.launch")
_declare_async(
    "launch_func",
    f"{_size_operands('index|i32|i64')}, kernelOperands*, asyncObject?",
    f"{{<$asyncObject : type($asyncObject)>}}? $kernel {{{_sizes_syntax('clusters')}}}?"
    f" {_sizes_syntax('blocks')} {_sizes_syntax('threads')} @size_type()"
    " {dynamic_shared_memory_size $dynamicSharedMemorySize}?"
    " {args@typed_arguments($kernelOperands)}? attr-dict",
    props={"kernel": Prop(SymbolRefAttr)},
    same=" ".join(name for level in ("grid", "block", "cluster") for name in size_names(level)),
    verify_in=_launch_func_problem,
)
_declare_async("wait", "", "attr-dict")
_declare_async(
    "alloc",
    "dynamicSizes*: index, symbolOperands*: index",
    "{host_shared$hostShared}? ($dynamicSizes){[$symbolOperands]}? attr-dict : type($memref)",
    "memref: memref",
    props={"hostShared": Unit()},
)
_declare_async("dealloc", "memref: memref", "$memref attr-dict : type($memref)")
_declare_async(
    "memcpy", "dst: memref, src: memref", "$dst, $src : type($dst), type($src) attr-dict"
)
_declare_async(
    "memset",
    "dst: memref, value",
    "$dst, $value : type($dst), type($value) attr-dict",
    derive={"value": element_of("dst")},
)
for _name in ("host_register", "host_unregister"):
    declare(f"gpu.{_name}", "value: unranked_memref", "$value attr-dict : type($value)")
declare("gpu.set_default_device", "devIndex: i32", "attr-dict $devIndex")
declare(
    "gpu.binary",
    "",
    "$sym_name {<$offloadingHandler>}? attr-dict $objects",
    props={
        "sym_name": SymbolName(),
        "offloadingHandler": Prop(default=DialectAttr("gpu.select_object")),
        "objects": ArrayOf(Prop(DialectAttr)),
    },
)
