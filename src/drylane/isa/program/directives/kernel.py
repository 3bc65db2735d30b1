"""`.amdhsa_kernel`, and the directives that name the target."""

from __future__ import annotations

from drylane.isa.expressions import Expression, Operation, Symbol
from drylane.isa.lexer import Refusal, Tokens
from drylane.isa.program import registers
from drylane.isa.program.symbols import symbol_name
from drylane.isa.program.targets import check_stated_target
from drylane.isa.program.text import Misplaced, Place, Undecided, string_text
from drylane.isa.program.unit import Directives, Unit, number_in
from drylane.objects import elf, kernel_descriptor
from drylane.objects.kernel_descriptor import ACCUM_BLOCK, FIELDS, SGPR_BLOCK, KernelDescriptor
from drylane.objects.loader import DESCRIPTOR_SUFFIX
from drylane.objects.writer import ObjectSection
from drylane.support.diagnostics import nearest
from drylane.target import Target
from drylane.target.requirements import any_of

PREFIX = ".amdhsa_"
_ENTRY_OFFSET = 16
# The directives that are no field of the descriptor, and the chips that have each.
_COUNTS = {
    "next_free_vgpr": "",
    "next_free_sgpr": "",
    "accum_offset": "gfx90a-insts",
    "reserve_vcc": "",
    "reserve_flat_scratch": "ci-insts,!architected-flat-scratch",
    "reserve_xnack_mask": "gfx8-insts",
}
_REQUIRED = ("next_free_vgpr", "next_free_sgpr", "accum_offset")
_SETTINGS = _COUNTS | {
    field.name: any_of(*(twin.requires for twin in FIELDS if twin.name == field.name))
    for field in FIELDS
    if field.has_directive
}
_MOST_USER_SGPRS = (("gfx1250-insts", 32), ("", 16))
_VERSION_2 = (
    ".hsa_code_object_version",
    ".hsa_code_object_isa",
    ".amdgpu_hsa_kernel",
    ".amd_amdgpu_isa",
)


def _begin(unit: Unit, tokens: Tokens) -> None:
    unit.open_kernel = symbol_name(tokens), unit.place, {}


def setting(unit: Unit, directive: str, tokens: Tokens, at: int) -> None:
    name = directive.removeprefix(PREFIX)
    if name not in _SETTINGS:
        notes = nearest(directive, [PREFIX + known for known in _SETTINGS], PREFIX)
        raise Refusal(f"a kernel descriptor has no setting {directive[:100]}", at, notes)
    if not unit.open_kernel:
        raise Refusal(f"{directive} belongs between .amdhsa_kernel and .end_amdhsa_kernel", at)
    if not unit.target.has(_SETTINGS[name]):
        notes = unit.target.why_not(_SETTINGS[name])
        raise Refusal(f"{directive} is not available on {unit.target.chip}", at, notes)
    if name in unit.open_kernel[2]:
        raise Refusal(f"{directive} is set twice for this kernel", at)
    at, value = tokens.at, unit.symbols.parse(tokens)
    unit.open_kernel[2][name] = value, unit.place, at
    if name == "wavefront_size32" and isinstance(value, int):
        unit.waves.add(32 if value else 64)


def _end(unit: Unit, tokens: Tokens) -> None:
    if not unit.open_kernel:
        raise Refusal("this .end_amdhsa_kernel has no .amdhsa_kernel")
    (name, unit.place, settings), unit.open_kernel = unit.open_kernel, None
    code, section = unit.symbols.entry(name), unit.section
    try:
        symbol = unit.symbols.define_label(name + DESCRIPTOR_SUFFIX)
    except Refusal as refusal:
        raise Misplaced(refusal, unit.place) from None
    symbol.type, symbol.size = elf.STT_OBJECT, kernel_descriptor.SIZE
    symbol.binding, symbol.visibility = code.binding, code.visibility
    code.visibility = code.visibility or elf.STV_PROTECTED
    unit.emit(bytes(_ENTRY_OFFSET))
    unit.emit_field(Operation("+", (Symbol(name, "rel64"), _ENTRY_OFFSET)), 8)
    unit.emit(bytes(kernel_descriptor.SIZE - _ENTRY_OFFSET - 8))
    unit.kernels[name] = unit.place

    def write() -> None:
        descriptor = _Descriptor(unit, settings).write(section, symbol.value)
        unit.lds_sizes[name] = descriptor.group_segment_fixed_size

    unit.postpone(write)


class _Descriptor:
    """Compilers state register counts by symbols that they set further down."""

    def __init__(self, unit: Unit, settings: dict[str, tuple[Expression, Place, int]]) -> None:
        self._target: Target = unit.target
        self._settings = settings
        self._given: dict[str, int] = {}
        for name in _REQUIRED:
            if name not in settings and unit.target.has(_COUNTS[name]):
                raise Refusal(f"on {unit.target.chip} a kernel needs {PREFIX}{name}")
        for name, (expression, place, at) in settings.items():
            try:
                self._given[name] = unit.symbols.number(expression, at)
            except Refusal as refusal:
                raise Misplaced(refusal, place) from None

    def write(self, section: ObjectSection, offset: int) -> KernelDescriptor:
        target = self._target
        values = {
            name: self._value(name, field.largest, field.default)
            for name, field in kernel_descriptor.fields_of(target.chip).items()
        }
        if "wavefront_size32" in values:
            is_wave32 = self._value("wavefront_size32", 1, target.wave == 32)
            values["wavefront_size32"] = is_wave32
            if is_wave32 != (target.wave == 32):
                other = f"wave size {96 - target.wave}"
                problem = f"asks for {other}, but the code is assembled for {target.wave}"
                raise self._wrong("wavefront_size32", problem)
        descriptor = KernelDescriptor(target.chip, values)
        self._count_user_sgprs(descriptor)
        self._count_vgprs(values)
        values["sgpr_blocks"] = self._sgpr_blocks()
        section.data[offset : offset + kernel_descriptor.SIZE] = descriptor.pack()
        return descriptor

    def _value(self, name: str, most: int, default: int = 0, least: int = 0) -> int:
        value = self._given.get(name, default)
        if not least <= value <= most:
            where = f" on {self._target.chip}" * (most > 3)
            raise self._wrong(name, f"must be from {least} to {most}{where}, not {value}")
        return value

    def _wrong(self, name: str, problem: str) -> Refusal:
        if name not in self._settings:
            return Refusal(f"{PREFIX}{name} {problem}")
        _, place, at = self._settings[name]
        return Misplaced(Refusal(f"{PREFIX}{name} {problem}", at), place)

    def _count_user_sgprs(self, descriptor: KernelDescriptor) -> None:
        enabled = sum(map(len, descriptor.user_sgprs.values()))
        most = self._target.choose(_MOST_USER_SGPRS)
        if enabled > most:
            raise Refusal(f"this kernel enables {enabled} user SGPRs, and the limit is {most}")
        count = self._given.get("user_sgpr_count", enabled)
        if count < enabled:
            raise self._wrong("user_sgpr_count", f"is {count}, but the kernel enables {enabled}")
        descriptor.values["user_sgpr_count"] = count
        preloaded = descriptor.user_sgpr_kernarg_preload_length
        end = 4 * (descriptor.user_sgpr_kernarg_preload_offset + preloaded)
        if preloaded and 0 < descriptor.kernarg_size < end:
            problem = f"reaches byte {end} of arguments that have {descriptor.kernarg_size}"
            raise self._wrong("user_sgpr_kernarg_preload_length", problem)

    def _count_vgprs(self, values: dict[str, int]) -> None:
        target = self._target
        block = kernel_descriptor.vgpr_block(target)
        count = max(self._value("next_free_vgpr", target.choose(registers.ADDRESSABLE_VGPRS)), 1)
        values["vgpr_blocks"] = (count - 1) // block
        if "accum_offset" in self._given:
            most = min(elf.align_up(count, ACCUM_BLOCK), 256)
            offset = self._value("accum_offset", most, least=ACCUM_BLOCK)
            if offset % ACCUM_BLOCK:
                raise self._wrong("accum_offset", f"must be a multiple of {ACCUM_BLOCK}")
            values["accum_offset_blocks"] = offset // ACCUM_BLOCK - 1
        if "shared_vgpr_count" in values:  # wave64 only, in blocks of 8
            room = (63 - values["vgpr_blocks"]) // 2 * (target.wave == 64)
            self._value("shared_vgpr_count", room)

    def _sgpr_blocks(self) -> int:
        target = self._target
        has_xnack = target.has("xnack-support") and target.xnack is not False
        if self._value("reserve_xnack_mask", 1, has_xnack) != has_xnack and not target.has(
            "gfx10-insts"
        ):
            raise self._wrong("reserve_xnack_mask", f"must be {has_xnack:d} for {target.id}")
        vcc, flat_scratch = (
            self._value("reserve_vcc", 1, 1),
            self._value("reserve_flat_scratch", 1, 1),
        )
        if target.has("gfx10-insts"):
            return 0
        extra = registers.extra_sgprs(target, vcc, flat_scratch, has_xnack)
        most, fixed = target.choose(registers.ADDRESSABLE_SGPRS), target.has("sgpr-init-bug")
        includes_extra = fixed or not target.has("gfx8-insts")
        count = self._value("next_free_sgpr", most - extra * includes_extra) + extra
        return (max(most if fixed else count, 1) - 1) // SGPR_BLOCK


def _target(unit: Unit, tokens: Tokens) -> None:
    at = tokens.at
    check_stated_target(string_text(tokens), unit.target, at)


def _version(unit: Unit, tokens: Tokens) -> None:
    unit.version = number_in(unit, tokens, range(4, 7), "the code object version")


def refuse_version_2(unit: Unit, tokens: Tokens) -> None:
    note = "version 3 and later describe a kernel with .amdhsa_kernel and .amdgpu_metadata"
    raise Undecided("this is for code object version 2, which LLVM 22 does not build", 0, [note])


DIRECTIVES: Directives = {
    ".amdhsa_kernel": _begin,
    ".end_amdhsa_kernel": _end,
    ".amdgcn_target": _target,
    ".amdhsa_code_object_version": _version,
    **dict.fromkeys(_VERSION_2, refuse_version_2),
}
