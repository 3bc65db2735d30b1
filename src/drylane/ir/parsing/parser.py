"""Reads operations, regions and whole files, and verifies them as it goes."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeAlias

from drylane.ir import verifier
from drylane.ir.annotations import GENERIC, RESOURCES
from drylane.ir.core import EMPTY, Block, Operation, Region, Value
from drylane.ir.declaration import UNDECLARED, slot_sizes
from drylane.ir.dominance import shrink
from drylane.ir.literals.aliases import Origin
from drylane.ir.literals.parser import LiteralParser
from drylane.ir.parsing.names import Names
from drylane.ir.parsing.repeats import Repeats, starts_op
from drylane.ir.registry import find_spec
from drylane.ir.syntax import SEGMENTS
from drylane.support.diagnostics import Diagnostic, DrylaneError, Location, Source

if TYPE_CHECKING:
    from drylane.ir.attributes import Attribute
    from drylane.ir.declaration import OpSpec
    from drylane.ir.parsing.names import Use
    from drylane.ir.types import Type

Argument: TypeAlias = "tuple[Use, Type]"

_SEGMENTS_BEFORE_17 = "operand_segment_sizes"


class Head:
    """The name of an op that is being read, and the parser's state after it, to go back to."""

    __slots__ = ("awaited", "depth", "end", "is_generic", "name", "position")

    def __init__(self, parser: Parser) -> None:
        self.position = parser.start
        self.is_generic = parser.token[:1] == '"'
        name = parser.string() if self.is_generic else parser.keyword("an operation")
        self.name = name if self.is_generic or "." in name else _with_dialect(name)
        self.end = parser.previous_end
        self.depth = parser.depth
        self.awaited = len(parser.names.awaited)


class Draft:
    """An op that is being read. Operands, types and regions are held by their declared names."""

    __slots__ = ("attrs", "operands", "position", "props", "regions", "spec", "successors", "types")

    def __init__(self, spec: OpSpec, position: int) -> None:
        self.spec = spec
        self.position = position
        self.operands: dict[str, list[Use]] = {}
        self.types: dict[str, Sequence[Type]] = {}
        self.props: dict[str, Any] = {}
        self.attrs: dict[str, Attribute] = {}
        self.regions: dict[str, list[Region]] = {}
        self.successors: list[Block] = []


class Parser(LiteralParser):
    """`unknown_ops` says what becomes of an op with no declaration:

    - `refuse`: it is an error.
    - `generic`: it is kept if it is in the generic form, and of an unknown dialect.
    - `skip`: in any form it is kept without a meaning, for whoever needs it to refuse. So is the
      body of a function that cannot be read, if it has nothing to do with a GPU.

    The ops of the `carried` dialects are kept in any case, as far as they can be printed again.
    """

    def __init__(
        self, source: Source, unknown_ops: str = "refuse", carried: Container[str] = ()
    ) -> None:
        super().__init__(source)
        self.warnings: list[Diagnostic] = []
        self.unknown_ops = unknown_ops
        self.carried = carried
        self.names = Names(self)
        self.skipped_results = 0
        """How many results the ops that were passed over have claimed."""
        self._repeats = Repeats(self)
        self._in_host_code = unknown_ops == "skip"
        self._uses: list[Use] = []
        """The operands of the op that was read last."""

    def file(self) -> Operation:
        """The file's module. Ops that stand alone get one around them."""
        ops: list[Operation] = []
        resources = ""
        while self.token:
            if self.token[0] in "#!":
                self._alias()
            elif self.text.startswith("{-#", self.start):
                resources = self._file_metadata()
            else:
                self._operation(ops)
        self.names.finish()
        if len(ops) == 1 and ops[0].name == "builtin.module":
            module = ops[0]
        else:
            regions = [Region([Block(ops=ops)])]
            module = Operation("builtin.module", loc=self.location(0), regions=regions)
        if resources:
            module.annotate(RESOURCES, resources)
        verifier.verify_structure(module, dominance=self.names.may_break_dominance)
        return module

    # What an op's syntax is made of

    def at_use(self) -> bool:
        """Whether an operand is next, and not the name of the next op's result."""
        return self.token[:1] == "%" and not self.at_next_op()

    def at_next_op(self) -> bool:
        return self._on_later_line() and starts_op(self.text, self.start)

    def use(self) -> Use:
        if self.token[:1] != "%" or len(self.token) < 2:
            raise self.expected("a value such as %name")
        position = self.start
        return self.advance(), position

    def uses(self) -> list[Use]:
        """Zero or more operands. A comma that no operand follows is left for the caller."""
        found = [self.use()] if self.at_use() else []
        while found and self.token == ",":
            comma = self.start
            self.advance()
            if self.token[:1] != "%":
                self.seek(comma)
                break
            found.append(self.use())
        return found

    def types(self) -> list[Type]:
        return self.separated(self.type)

    def typed_uses(self) -> tuple[list[Use], list[Type]]:
        """`%a, %b : i32, f32`, or nothing."""
        uses = self.uses()
        if not uses:
            return [], []
        self.expect(":")
        return uses, self.types()

    def argument(self) -> Argument:
        """`%name : type`, as a block or a function declares it."""
        name = self.use()
        self.expect(":")
        type = self.type()
        self.origin()
        return name, type

    def origin(self) -> Origin | None:
        """A trailing `loc(...)`."""
        if self.token != "loc":
            return None
        self.advance()
        if self.token != "(":
            raise self.expected("'('")
        return Origin(self.aliases.expand(self.bracketed_text()), self.aliases.locations)

    def attributes(self, draft: Draft) -> None:
        """A dictionary. The entries that the op declares become its properties."""
        self.take_attributes(draft, self.dictionary())

    def take_attributes(self, draft: Draft, entries: Mapping[str, Attribute]) -> None:
        for spelled, attribute in entries.items():
            is_renamed = spelled == _SEGMENTS_BEFORE_17 and draft.spec.is_segmented
            name = SEGMENTS if is_renamed else spelled
            kind = draft.spec.props.get(name)
            if kind is None:
                draft.attrs[name] = attribute
            elif (value := kind.read(attribute)) is not None:
                draft.props[name] = value
            else:
                problem = verifier.wrong_property(name, kind, attribute.text)
                raise self.error(f"'{draft.spec.name}' op {problem}", draft.position)

    def successor(self, draft: Draft, operands: str) -> int:
        """`^name(%a : i32)`, whose values join the named operand. Return how many they are."""
        draft.successors.append(self._block_name())
        uses: list[Use] = []
        types: list[Type] = []
        if self.accept("("):
            uses, types = self.typed_uses()
            self.expect(")")
        self._check_count(uses, types, self.previous_end - 1)
        draft.operands.setdefault(operands, []).extend(uses)
        if types:
            draft.types[operands] = [*draft.types.get(operands, ()), *types]
        return len(uses)

    def region(
        self, draft: Draft, arguments: Sequence[Argument] = (), *, generic: bool = False
    ) -> Region:
        """`{ ... }`. The op's syntax may have declared the `arguments` of its entry block."""
        name = draft.spec.name
        is_function = "isolated" in draft.spec.traits and name != "builtin.module"
        if not (self._in_host_code and is_function):
            return self._region(draft, arguments, generic)
        # The outermost function, or a module of kernels. Only a host function may go unread.
        self._in_host_code = False
        opened, depth, frames = self.start, self.depth, self.names.open_regions()
        try:
            return self._region(draft, arguments, generic)
        except DrylaneError as error:
            if generic or name not in ("func.func", "llvm.func"):
                raise
            self.depth = depth
            self.names.abandon_regions(frames)
            from drylane.ir.parsing.undeclared import unread_body

            return unread_body(self, draft, opened, arguments, error)
        finally:
            self._in_host_code = True

    def _region(self, draft: Draft, arguments: Sequence[Argument], generic: bool) -> Region:
        spec = draft.spec
        self.nest()
        self.expect("{")
        self.names.enter_region(isolated="isolated" in spec.traits)
        region = Region()
        always_has_block = not generic and (spec.end_is_implicit or "no_terminator" in spec.traits)
        if arguments or self.token[:1] not in "}^" or (self.token == "}" and always_has_block):
            region.blocks.append(self._block(Block(), arguments))
        while self.token[:1] == "^":
            block = self.names.define_block(self.token, self.start)
            self.advance()
            declared = self.enclosed("(", self.argument) if self.token == "(" else []
            self.expect(":")
            region.blocks.append(self._block(block, declared))
        if spec.end_is_implicit and not generic:
            ops = region.blocks[-1].ops
            if not ops or "terminator" not in ops[-1].spec.traits:
                ops.append(_bare_op(spec.ends_with, self.location(draft.position)))
        self.names.leave_region(region)
        self.expect("}")
        self.depth -= 1
        return region

    def distribute(self, draft: Draft, side: str, types: Sequence[Type]) -> None:
        """Give `types` to all the `operands` or all the `results`, in order."""
        spec = draft.spec
        if side == "operands":
            slots = spec.operands
            sizes = [len(draft.operands.get(slot.name, ())) for slot in slots]
        else:
            slots = spec.results
            sizes = [max(size, 0) for size in slot_sizes(slots, len(types))]
        if sum(sizes) != len(types):
            message = f"'{spec.name}' op has {sum(sizes)} {side}, but {len(types)} types for them"
            raise self.error(message, draft.position)
        for slot, size in zip(slots, sizes, strict=True):
            draft.types[slot.name], types = types[:size], types[size:]

    # Blocks and operations

    def _block(self, block: Block, arguments: Sequence[Argument]) -> Block:
        block.arguments = [self.names.define(name, Value(type)) for name, type in arguments]
        ops, names, repeats = block.ops, self.names, self._repeats
        while True:
            start = self.start if names.awaited else repeats.replay(self.start, names.values, ops)
            if start != self.start:
                self.seek(start)
            if self.token[:1] in "}^":  # so is the empty token at the end of the input
                return block
            start, count = self.start, len(ops)
            if self._operation(ops) and len(ops) == count + 1:
                repeats.learn(start, self.previous_end, ops[-1], self._uses)

    def _block_name(self) -> Block:
        if self.token[:1] != "^" or len(self.token) < 2:
            raise self.expected("a block such as ^name")
        position = self.start
        return self.names.use_block(self.advance(), position)

    def _operation(self, ops: list[Operation]) -> bool:
        """Add the next op to `ops`. Return whether a repeat of its line needs no parsing."""
        results = []
        if self.token[:1] == "%":
            results = self.separated(self._result_name)
            self.expect("=")
        head = Head(self)
        spec = find_spec(head.name)
        op = error = None
        if spec is not UNDECLARED:
            try:
                op = self.operation_as(spec, head)
            except DrylaneError as caught:
                if spec.regions and self.depth != head.depth:  # the fault is in a region
                    raise
                error = caught
        upgraded = None
        if op is None or (not spec.regions and self._has_left_over(op)):
            from drylane.ir.parsing.spellings import upgrade

            op, upgraded = upgrade(self, head, op)
        if op:
            read = [op]
        elif upgraded:
            read = upgraded
        elif upgraded is not None and not results:  # today needs no op for it
            self.origin()
            return False
        elif error:
            raise error
        else:
            from drylane.ir.parsing.undeclared import undeclared_op

            draft = Draft(spec, head.position)
            read = [undeclared_op(self, head, draft, sum(count for _, count in results))]
        if origin := self.origin():
            for each in read:
                each.loc = Location(self.source, head.position, origin)
        if head.is_generic and "downstream" in spec.traits:
            read[-1].annotate(GENERIC, True)
        self.names.define_results(results, read[-1], head.position)
        ops += read
        return op is not None and not op.annotations

    def _has_left_over(self, op: Operation) -> bool:
        """Whether today's form left an attribute, or the rest of the line, unexplained."""
        if op.attrs and any("." not in name for name in op.attrs):
            return True
        return self.token not in ("", "}", "loc") and not self._on_later_line()

    def _on_later_line(self) -> bool:
        return self.text.find("\n", self.previous_end, self.start) >= 0

    def _result_name(self) -> tuple[Use, int]:
        name = self.use()
        return name, self.integer() if self.accept(":") else 1

    def rewind(self, head: Head) -> None:
        """Go back to just after an op's name, to read it again."""
        self.seek(head.end)
        self.depth = head.depth
        shrink(self.names.awaited, head.awaited)

    def operation_as(self, spec: OpSpec, head: Head) -> Operation:
        """Read what follows an op's name as `spec` declares it, and verify the op."""
        draft = Draft(spec, head.position)
        if head.is_generic:
            op = self.generic_form(spec.name, draft)
        elif syntax := spec.syntax:
            for item in syntax.items:
                item.parse(self, draft)
            op = self._finish(draft)
        else:
            raise self.error(f"'{spec.name}' has only the generic form", head.position)
        verifier.verify_op(op, spec)
        return op

    def _finish(self, draft: Draft) -> Operation:
        """Infer the types that the custom form left out, and put all in the declared order."""
        spec, props, types = draft.spec, draft.props, draft.types
        counts = {name: len(uses) for name, uses in draft.operands.items()}
        if spec.derive:  # those functions may count on the types that were spelled being right
            verifier.verify_spelled(spec, types, props, self.location(draft.position))
        spec.infer(types, counts, props)
        uses: list[Use] = []
        operand_types: list[Type] = []
        for slot in spec.operands:
            given = draft.operands.get(slot.name, ())
            self._check_count(given, types.get(slot.name, ()), draft.position)
            uses += given
            operand_types += types.get(slot.name, ())
        if spec.is_segmented:
            props[SEGMENTS] = tuple([counts.get(slot.name, 0) for slot in spec.operands])
        result_types = [type for slot in spec.results for type in types.get(slot.name, ())]
        regions: list[Region] = []
        for name in spec.regions:
            absent = [] if name.endswith("*") else [Region()]
            regions += draft.regions.get(name.rstrip("*"), absent)
        return self._create(spec.name, draft, uses, operand_types, result_types, regions)

    def generic_form(self, name: str, draft: Draft) -> Operation:
        """`(operands)[successors] <{properties}> (regions) {attributes} : type`."""
        uses = self.enclosed("(", self.use)
        if self.token == "[":
            draft.successors = self.enclosed("[", self._block_name)
        inherent: dict[str, Attribute] = {}
        if self.accept("<"):
            if draft.spec is UNDECLARED:
                inherent = self.dictionary()
            else:
                self.attributes(draft)
            self.expect(">")
        regions = []
        if self.token == "(":
            regions = self.enclosed("(", lambda: self.region(draft, generic=True))
        if self.token == "{":
            self.attributes(draft)
        self.expect(":")
        start = self.start
        type = self.function_type()
        self._check_count(uses, type.inputs, start)
        op = self._create(name, draft, uses, type.inputs, type.results, regions)
        if inherent:
            op.props = inherent
        return op

    def _create(
        self,
        name: str,
        draft: Draft,
        uses: list[Use],
        operand_types: Sequence[Type],
        result_types: Sequence[Type],
        regions: list[Region],
    ) -> Operation:
        self._uses = uses
        return Operation(
            name,
            list(map(self.names.resolve, uses, operand_types)),
            result_types,
            MappingProxyType(draft.spec.without_defaults(draft.props)) if draft.props else EMPTY,
            Location(self.source, draft.position),
            MappingProxyType(draft.attrs) if draft.attrs else EMPTY,
            regions or (),
            draft.successors or (),
        )

    def _check_count(self, uses: Sequence[Use], types: Sequence[Type], position: int) -> None:
        if len(uses) != len(types):
            raise self.error(f"{len(uses)} operands are given, but {len(types)} types", position)

    # What stands beside the ops of a file

    def _alias(self) -> None:
        name = self.token
        if name in self.aliases or name in self.aliases.locations:
            raise self.error(f"redefinition of alias '{name}'")
        if "." in name or len(name) < 2:
            raise self.expected("an operation, or an alias without a dot in its name")
        self.advance()
        self.expect("=")
        if name[0] == "#" and (origin := self.origin()):
            self.aliases.locations[name] = origin.text
        else:
            start = self.start
            self.aliases.define(name, self.type() if name[0] == "!" else self.attribute(), start)

    def _file_metadata(self) -> str:
        start = self.start
        closing = self.text.find("#-}", start)
        if closing < 0:
            raise self.error("this '{-#' is never closed")
        self.seek(closing + 3)
        return self.text[start : closing + 3]


def _with_dialect(name: str) -> str:
    """`module` and `return` go without theirs."""
    candidates = (f"{dialect}.{name}" for dialect in ("builtin", "func"))
    return next((full for full in candidates if find_spec(full) is not UNDECLARED), name)


def _bare_op(name: str, location: Location) -> Operation:
    """The terminator that a custom form has left out."""
    regions = [Region([Block()]) for each in find_spec(name).regions if not each.endswith("*")]
    return Operation(name, loc=location, regions=regions or ())
