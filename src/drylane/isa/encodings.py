"""The encoding families, and where each puts the fields of a buffer instruction."""

from __future__ import annotations

from typing import NamedTuple

from drylane.target.bitfields import BitFields

TAG_BYTE, TAG_SHIFT = 3, 2
"""Every format has its tag in the top six bits of its first word."""


class Encoding(NamedTuple):
    """One instruction format of one family. `tag` is the value of its `encoding` field."""

    fields: BitFields
    tag: int
    size: int = 8
    srsrc_step: int = 4
    """How many SGPRs one step of the `srsrc` field spans."""
    first_opcode: int = 0
    """Where a table's opcode 0 lies; gfx12 has its typed instructions above the others."""

    def opcode_bits(self, opcode: int) -> int:
        high, low = divmod(self.first_opcode + opcode, self.fields.largest("opcode") + 1)
        bits = self.fields.pack(encoding=self.tag, opcode=low)
        return bits | self.fields.pack(opcode_high=high) if high else bits

    @property
    def srsrc_low_bits(self) -> int:
        """Those that are 0 in the `srsrc` field, since a descriptor starts at a multiple of 4."""
        return self.fields.pack(srsrc=4 // self.srsrc_step - 1)

    @property
    def opcode_mask(self) -> int:
        return self.fields.mask("encoding", "opcode", "opcode_high")


class Family(NamedTuple):
    """Chips that share their encodings. Every chip is in exactly one."""

    name: str
    requires: str
    untyped: Encoding
    typed: Encoding
    renamings: int = 0
    """How many times the mnemonics had been renamed by then."""


def _two_dwords(tag: int, **rest: int | tuple[int, int]) -> Encoding:
    shared = {"offset": (0, 11), "glc": 14, "encoding": (26, 31), "vaddr": (32, 39)}
    return Encoding(
        BitFields(**shared, vdata=(40, 47), srsrc=(48, 52), soffset=(56, 63), **rest),  # type: ignore[arg-type]
        tag,
    )


def _mubuf(**rest: int | tuple[int, int]) -> Encoding:
    return _two_dwords(0b111000, **rest)


def _mtbuf(**rest: int | tuple[int, int]) -> Encoding:
    return _two_dwords(0b111010, format=(19, 25), **rest)


# fmt: off
_VBUFFER = Encoding(
    BitFields(
        soffset=(0, 6), nv=7, opcode=(14, 21), tfe=22, encoding=(26, 31), vdata=(32, 39),
        srsrc=(41, 49), scope=(50, 51), th=(52, 54), format=(55, 61), offen=62, idxen=63,
        vaddr=(64, 71), offset=(72, 94), offset_sign=95,
    ),
    tag=0b110001, size=12, srsrc_step=1,
)

GFX6 = Family(
    "gfx6", "!gfx8-insts",
    _mubuf(offen=12, idxen=13, addr64=15, lds=16, opcode=(18, 24), slc=54, tfe=55),
    _mtbuf(offen=12, idxen=13, addr64=15, opcode=(16, 18), slc=54, tfe=55),
)
# From gfx90a on, tfe's bit says that the data is in AGPRs.
GFX8 = Family(
    "gfx8", "gfx8-insts,!gfx10-insts",
    _mubuf(offen=12, idxen=13, scc=15, lds=16, slc=17, opcode=(18, 24), tfe=55),
    _mtbuf(offen=12, idxen=13, opcode=(15, 18), scc=53, slc=54, tfe=55),
)
GFX10 = Family(
    "gfx10", "gfx10-insts,!gfx11-insts",
    _mubuf(offen=12, idxen=13, dlc=15, lds=16, opcode=(18, 25), slc=54, tfe=55),
    _mtbuf(offen=12, idxen=13, dlc=15, opcode=(16, 18), opcode_high=53, slc=54, tfe=55),
)
GFX11 = Family(
    "gfx11", "gfx11-insts,!gfx12-insts",
    _mubuf(slc=12, dlc=13, opcode=(18, 25), tfe=53, offen=54, idxen=55),
    _mtbuf(slc=12, dlc=13, opcode=(15, 18), tfe=53, offen=54, idxen=55),
    renamings=1,
)
GFX12 = Family("gfx12", "gfx12-insts", _VBUFFER, _VBUFFER._replace(first_opcode=128), renamings=2)
# fmt: on

FAMILIES = (GFX6, GFX8, GFX10, GFX11, GFX12)
