"""What a code object says about its kernels."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TypeVar

import msgpack

from drylane.objects import elf, identity
from drylane.support.diagnostics import DrylaneError

T = TypeVar("T")

_METADATA_NOTE = b"AMDGPU", 32
_DYNAMIC_LDS = {"hidden_dynamic_lds_size", "dynamic_shared_pointer"}


class Slot(SimpleNamespace):
    """A piece of the kernarg segment. `kind` is `by_value`, `global_buffer`, `hidden_...` etc."""

    name: str
    offset: int
    size: int
    kind: str
    address_space: str
    type_name: str = ""
    """As the source spells it. Only OpenCL gives it."""

    @property
    def hidden(self) -> bool:
        """Whether the runtime fills it in, rather than the caller."""
        return self.kind.startswith("hidden_")


class KernelInfo(SimpleNamespace):
    """Sizes are in bytes: `lds` for a workgroup, `scratch` for a lane. `vgprs` covers `agprs`."""

    name: str
    symbol: str
    arguments: list[Slot]
    kernarg_size: int
    kernarg_align: int
    vgprs: int
    agprs: int
    sgprs: int
    lds: int
    dynamic_lds: int | None
    """None where the launch decides; else 0."""
    scratch: int
    dynamic_stack: bool
    vgpr_spills: int
    sgpr_spills: int
    wave: int
    wgp_mode: bool | None
    max_workgroup_size: int
    required_workgroup_size: tuple[int, ...] | None
    cluster: tuple[int, ...]
    printf_formats: list[str]


class CodeObjectInfo(SimpleNamespace):
    """`target` is a target ID such as `gfx90a:xnack-`, and `version` the code object version."""

    target: str
    version: int
    kernels: list[KernelInfo]


def read_code_object(data: bytes) -> CodeObjectInfo:
    """Read a code object of version 3 or later, or the object file that it is linked from."""
    file = elf.ElfFile(data)
    if file.ident[7] != identity.OSABI_HSA:
        raise DrylaneError("this code object is for a graphics driver, not for HIP or OpenCL")
    version = identity.version_of(file)
    if version < identity.VERSIONS[0]:
        raise DrylaneError(f"code object version {version} is too old; drylane reads 3 and later")
    # A code object that is linked from several object files has a note from each.
    notes = [_unpack(body) for owner, kind, body in file.notes() if (owner, kind) == _METADATA_NOTE]
    if not notes:
        raise DrylaneError("this code object has no metadata note")
    maps = [_checked(note, dict, "the note") for note in notes]
    kernels = [
        _kernel(entry, formats)
        for note in maps
        for formats in [_items(note, "amdhsa.printf", str)]
        for entry in _items(note, "amdhsa.kernels", dict)
    ]
    named = _field(maps[0], "amdhsa.target", str, "")  # four parts of a triple, then the ID
    target = named.split("-", 4)[-1] or identity.target_of(file).id
    return CodeObjectInfo(target=target, version=version, kernels=kernels)


def _unpack(note: bytes) -> object:
    try:
        return msgpack.unpackb(note, unicode_errors="backslashreplace", strict_map_key=False)
    except msgpack.ExtraData as padded:
        return padded.unpacked
    except (ValueError, TypeError):  # a list or a map as a key is the latter
        raise elf.damaged("the metadata is not valid MessagePack") from None


def _kernel(entry: dict[object, object], printf_formats: list[str]) -> KernelInfo:
    required = tuple(_items(entry, ".reqd_workgroup_size", int))
    if len(required) not in (0, 3):
        raise elf.damaged("the required workgroup size does not have three dimensions")
    mode = entry.get(".workgroup_processor_mode")  # only RDNA has the choice
    arguments = [_slot(argument) for argument in _items(entry, ".args", dict)]
    return KernelInfo(
        name=_field(entry, ".name", str),
        symbol=_field(entry, ".symbol", str),
        arguments=arguments,
        kernarg_size=_field(entry, ".kernarg_segment_size", int),
        kernarg_align=_field(entry, ".kernarg_segment_align", int),
        vgprs=_field(entry, ".vgpr_count", int),
        agprs=_field(entry, ".agpr_count", int, 0),
        sgprs=_field(entry, ".sgpr_count", int),
        lds=_field(entry, ".group_segment_fixed_size", int),
        dynamic_lds=None if any(slot.kind in _DYNAMIC_LDS for slot in arguments) else 0,
        scratch=_field(entry, ".private_segment_fixed_size", int),
        dynamic_stack=bool(entry.get(".uses_dynamic_stack")),
        vgpr_spills=_field(entry, ".vgpr_spill_count", int, 0),
        sgpr_spills=_field(entry, ".sgpr_spill_count", int, 0),
        wave=_field(entry, ".wavefront_size", int),
        wgp_mode=None if mode is None else bool(mode),
        max_workgroup_size=_field(entry, ".max_flat_workgroup_size", int),
        required_workgroup_size=required or None,
        cluster=tuple(_items(entry, ".cluster_dims", int)),
        printf_formats=printf_formats,
    )


def _slot(entry: dict[object, object]) -> Slot:
    return Slot(
        name=_field(entry, ".name", str, ""),
        offset=_field(entry, ".offset", int),
        size=_field(entry, ".size", int),
        kind=_field(entry, ".value_kind", str),
        address_space=_field(entry, ".address_space", str, ""),
        type_name=_field(entry, ".type_name", str, ""),
    )


def _field(entry: dict[object, object], key: str, kind: type[T], default: T | None = None) -> T:
    return _checked(entry.get(key, default), kind, key)


def _items(entry: dict[object, object], key: str, kind: type[T]) -> list[T]:
    return [_checked(item, kind, key) for item in _field(entry, key, list, [])]


def _checked(value: object, kind: type[T], what: str) -> T:
    if not isinstance(value, kind) or (isinstance(value, int) and value < 0):
        raise elf.damaged(f"{what} is missing from the metadata, or has a wrong value")
    return value
