"""Reads operations, regions and whole files, and verifies them as it goes."""

from __future__ import annotations

from types import MappingProxyType

from drylane.diagnostics import Diagnostic, DrylaneError, Location, listed, nearest
from drylane.ir import verifier
from drylane.ir.core import EMPTY, Block, Operation, Region, Value, types_of
from drylane.ir.literals import LiteralParser
from drylane.ir.locations import Origin
from drylane.ir.names import ANY_TYPE, Names
from drylane.ir.registry import DIALECT_MODULES, find_spec, op_names
from drylane.ir.repeats import Repeats, starts_op
from drylane.ir.spec import SEGMENTS, UNDECLARED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Mapping, Sequence
    from typing import Any, TypeAlias

    from drylane.diagnostics import Source
    from drylane.ir.attributes import Attribute
    from drylane.ir.names import Use
    from drylane.ir.spec import OpSpec
    from drylane.ir.types import Type

Argument: TypeAlias = "tuple[Use, Type]"

_SEGMENTS_BEFORE_17 = "operand_segment_sizes"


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
        self._unknown_ops = unknown_ops
        self._carried = carried
        self._names = Names(self)
        self._location_aliases: dict[str, str] = {}
        self._repeats = Repeats(self, self._location_aliases)
        self._skipped_results = 0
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
        self._names.finish()
        if len(ops) == 1 and ops[0].name == "builtin.module":
            module = ops[0]
        else:
            regions = [Region([Block(ops=ops)])]
            module = Operation("builtin.module", loc=self.location(0), regions=regions)
        if resources:
            module.annotations = {"resources": resources}
        verifier.verify_structure(module, dominance=self._names.may_break_dominance)
        return module

    # What an op's syntax is made of

    def at_use(self) -> bool:
        """Whether an operand is next, and not the name of the next op's result."""
        if self.token[:1] != "%":
            return False
        return not self.at_next_op()

    def at_next_op(self) -> bool:
        return self._on_later_line() and starts_op(self.text, self.start) is not None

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
        return Origin(self.expand_aliases(self.bracketed_text()), self._location_aliases)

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
        if (
            not self._in_host_code
            or "isolated" not in draft.spec.traits
            or name == "builtin.module"
        ):
            return self._region(draft, arguments, generic)
        self._in_host_code = False
        opened, depth, frames = self.start, self.depth, self._names.open_regions()
        try:
            return self._region(draft, arguments, generic)
        except DrylaneError as error:
            if generic or name not in ("func.func", "llvm.func"):
                raise
            self.depth = depth
            self._names.abandon_regions(frames)
            from drylane.ir.skipping import unread_body

            return unread_body(self, draft, opened, arguments, error)
        finally:
            self._in_host_code = True

    def _region(self, draft: Draft, arguments: Sequence[Argument], generic: bool) -> Region:
        spec = draft.spec
        self.nest()
        self.expect("{")
        self._names.enter_region(isolated="isolated" in spec.traits)
        region = Region()
        always_has_block = not generic and (spec.end_is_implicit or "no_terminator" in spec.traits)
        if arguments or self.token[:1] not in "}^" or (self.token == "}" and always_has_block):
            region.blocks.append(self._block(Block(), arguments))
        while self.token[:1] == "^":
            block = self._names.define_block(self.token, self.start)
            self.advance()
            declared = self.enclosed("(", self.argument) if self.token == "(" else []
            self.expect(":")
            region.blocks.append(self._block(block, declared))
        if spec.end_is_implicit and not generic:
            ops = region.blocks[-1].ops
            if not ops or "terminator" not in ops[-1].spec.traits:
                empty = [
                    Region([Block()]) for r in find_spec(spec.ends_with).regions if "*" not in r
                ]
                place = self.location(draft.position)
                ops.append(Operation(spec.ends_with, loc=place, regions=empty or ()))
        self._names.leave_region(region)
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
            sizes = [max(len(types) - len(slots) + 1, 0) if slot.arity else 1 for slot in slots]
        if sum(sizes) != len(types):
            message = f"'{spec.name}' op has {sum(sizes)} {side}, but {len(types)} types for them"
            raise self.error(message, draft.position)
        for slot, size in zip(slots, sizes, strict=True):
            draft.types[slot.name], types = types[:size], types[size:]

    # Blocks and operations

    def _block(self, block: Block, arguments: Sequence[Argument]) -> Block:
        block.arguments = [self._names.define(name, Value(type)) for name, type in arguments]
        ops, names, repeats = block.ops, self._names, self._repeats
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
        return self._names.use_block(self.advance(), position)

    def _operation(self, ops: list[Operation]) -> bool:
        """Add the next op to `ops`. Return whether it is in today's form, with a declaration."""
        names = []
        if self.token[:1] == "%":
            names = self.separated(self._result_name)
            self.expect("=")
        position = self.start
        generic = self.token[:1] == '"'
        name = self.string() if generic else self.keyword("an operation")
        if not generic and "." not in name:
            name = self._with_dialect(name)
        spec = find_spec(name)
        state = self.start, self.depth, self._names.mark()
        try:
            if spec is UNDECLARED:
                raise self._unknown(name, position)
            read = [self._declared(spec, position, generic)]
            failure = None
        except DrylaneError as error:
            if spec.regions and self.depth != state[1]:  # the fault is in a region
                raise
            read, failure = [], error
        upgraded = None
        if failure or (not spec.regions and (read[0].attrs or self._line_goes_on())):
            upgraded = self._upgrade(name, position, generic, state, read)
        if upgraded:
            read = upgraded
        elif failure and spec is not UNDECLARED:
            raise failure
        elif failure:
            read = [self._undeclared(name, position, generic, names, failure)]
        if origin := self.origin():
            for op in read:
                op.loc = Location(self.source, position, origin)
        self._names.define_results(names, read[-1], position)
        ops += read
        return not (upgraded or failure)

    def _on_later_line(self) -> bool:
        return self.text.find("\n", self.previous_end, self.start) >= 0

    def _line_goes_on(self) -> bool:
        return not self._on_later_line() and self.token not in ("", "}", "loc")

    def _result_name(self) -> tuple[Use, int]:
        name = self.use()
        return name, self.integer() if self.accept(":") else 1

    def _with_dialect(self, name: str) -> str:
        candidates = (f"{dialect}.{name}" for dialect in ("builtin", "func"))
        return next((full for full in candidates if find_spec(full) is not UNDECLARED), name)

    def _declared(self, spec: OpSpec, position: int, generic: bool) -> Operation:
        draft = Draft(spec, position)
        if generic:
            op = self._generic(spec.name, draft)
        elif spec.syntax is None:
            raise self.error(f"'{spec.name}' has only the generic form", position)
        else:
            for item in spec.syntax.items:
                item.parse(self, draft)
            op = self._finish(draft)
        verifier.verify_op(op, spec)
        return op

    def _finish(self, draft: Draft) -> Operation:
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
        regions = [
            region
            for name in spec.regions
            for region in draft.regions.get(name.rstrip("*"), () if "*" in name else [Region()])
        ]
        return self._create(spec.name, draft, uses, operand_types, result_types, regions)

    def _generic(self, name: str, draft: Draft) -> Operation:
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
            list(map(self._names.resolve, uses, operand_types)),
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

    # What is not today's form of a declared op

    def _upgrade(
        self,
        name: str,
        position: int,
        generic: bool,
        state: tuple[int, int, int],
        read: list[Operation],
    ) -> list[Operation] | None:
        """Read the op again in each older form. `read` has it if today's form also fits."""
        left_over = [key for key in read[0].attrs if "." not in key] if read else []
        if read and not left_over and not self._line_goes_on():
            return None
        from drylane.ir.older import older_forms

        def warn(message: str) -> None:
            self.warnings.append(Diagnostic(message, self.location(position), severity="warning"))

        reached = self.previous_end if read else state[0]
        forms = older_forms(name)
        for spec, upgrade in forms:
            self._rewind(*state)
            try:
                old = self._declared(spec, position, generic)
            except DrylaneError:
                continue
            if self.previous_end <= reached and not any(key in spec.props for key in left_over):
                continue
            fields = {name: spec.slots[name].pick(vs) for name, vs in spec.group(old).items()}
            ops = upgrade(old, {**spec.defaults, **old.props, **fields}, warn)
            if any(key in op.spec.props for op in ops for key in op.attrs):
                continue  # today's property, with a value that today's form refused
            for op in ops:
                op.loc = old.loc
                verifier.verify_op(op, op.spec)
            if types_of(ops[-1].results) == types_of(old.results):
                return ops
        if forms and read:  # read it once more, for the forward references that it makes
            self._rewind(*state)
            read[0] = self._declared(read[0].spec, position, generic)
        elif forms:
            self.seek(reached)
        return None

    def _rewind(self, position: int, depth: int, mark: int) -> None:
        self.seek(position)
        self.depth = depth
        self._names.forget_since(mark)

    def _undeclared(
        self,
        name: str,
        position: int,
        generic: bool,
        results: list[tuple[Use, int]],
        error: DrylaneError,
    ) -> Operation:
        foreign = name.partition(".")[0] not in DIALECT_MODULES
        if generic and (
            self._unknown_ops == "skip" or (self._unknown_ops == "generic" and foreign)
        ):
            return self._generic(name, Draft(UNDECLARED, position))
        is_carried = name.partition(".")[0] in self._carried
        if generic and is_carried:
            return self._generic(name, Draft(UNDECLARED, position))
        count = sum(count for _, count in results)
        if not (self._unknown_ops == "skip" or is_carried) or "." not in name:
            raise error
        self._skipped_results += max(count, 0)
        if self._skipped_results > 100 + len(self.text) // 8:  # more than it could ever use
            raise self.error(f"'{name}' op cannot have {count} results", position)
        from drylane.ir.skipping import carry_op, skip_op

        if is_carried:
            return carry_op(self, name, position, count, self._names.values)
        regions = skip_op(self, Draft(UNDECLARED, position), self._names.values)
        return Operation(name, (), [ANY_TYPE] * count, loc=self.location(position), regions=regions)

    def _unknown(self, name: str, position: int) -> DrylaneError:
        if self._unknown_ops == "skip" and "." in name:  # not shown, so spare it the search
            return DrylaneError(name)
        return unknown_op(name, self.location(position))

    # What stands beside the ops of a file

    def _alias(self) -> None:
        name = self.token
        if self.is_alias(name) or name in self._location_aliases:
            raise self.error(f"redefinition of alias '{name}'")
        if "." in name or len(name) < 2:
            raise self.expected("an operation, or an alias without a dot in its name")
        self.advance()
        self.expect("=")
        if name[0] == "#" and (origin := self.origin()):
            self._location_aliases[name] = origin.text
        else:
            self.define_alias(name)

    def _file_metadata(self) -> str:
        start = self.start
        closing = self.text.find("#-}", start)
        if closing < 0:
            raise self.error("this '{-#' is never closed")
        self.seek(closing + 3)
        return self.text[start : closing + 3]


def unknown_op(name: str, location: Location) -> DrylaneError:
    dialect = name.partition(".")[0]
    if dialect in DIALECT_MODULES:
        return DrylaneError(
            f"unknown or unsupported op '{name}'", location, nearest(name, op_names(dialect))
        )
    if "." not in name:
        return DrylaneError(f"expected an operation, found '{name[:40]}'", location)
    notes = nearest(dialect, DIALECT_MODULES) or [
        f"drylane lowers {listed(sorted(DIALECT_MODULES))}",
        "in the generic form, --allow-unregistered-dialect lets such ops through `drylane opt`",
    ]
    return DrylaneError(f"unknown op '{name}': there is no dialect '{dialect}'", location, notes)
