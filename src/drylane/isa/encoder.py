"""Turns one buffer instruction into its bits."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache, partial

from drylane.isa import messages
from drylane.isa.buffer_table import (
    CACHE_KINDS,
    LDS_STORE,
    PLAIN,
    RETURNING,
    SCOPED_CACHE,
    TO_LDS,
    Row,
)
from drylane.isa.encodings import Encoding
from drylane.isa.forms import ADDRESS_FIELDS, Form
from drylane.isa.instruction_set import InstructionSet
from drylane.isa.memo import Memo
from drylane.isa.operands import (
    DESCRIPTOR,
    LAST,
    OFF,
    OFFSET,
    POLICY,
    SCALAR,
    Operand,
    OperandReader,
)
from drylane.isa.policy import BYPASS, HINT_NAMES, SYSTEM_SCOPE
from drylane.isa.syntax.formats import DEFAULT_FORMAT
from drylane.isa.tokens import Refusal, Symbols, Tokens

Encoded = tuple[str, bytes]
"""An instruction as LLVM prints it, and its bytes."""

# An operand or a modifier with its comma; spaces may stand only inside its brackets
_ITEM = re.compile(r"(?:[^\s,\[(]++|\[[^\]]*+\]|\([^)]*+\))++(?:\s*+,)?|\S")
_LONGEST_PLAIN_LINE = 400
_ORDER = "modifiers go in this order: format, idxen, offen, offset, cache policy, lds or tfe"


class _ItemFault(Exception):
    """Operand or modifier number `index` is wrong. One past the last is the end of the line."""

    def __init__(self, index: int, message: str, *notes: str) -> None:
        self.index = index
        self.message = message
        self.notes = notes


class _Mnemonic:
    """What the rows of one name on one chip have in common."""

    __slots__ = ("bits", "form_mask", "kind", "largest_offset", "row", "shifts", "soffset_mask")

    def __init__(self, isa: InstructionSet, row: Row) -> None:
        encoding = row.encoding
        self.row = row
        self.kind = row.kind
        self.bits = row.bits & encoding.opcode_mask
        self.form_mask = isa.form_masks[encoding.tag]
        self.shifts = _shifts(encoding, row.is_typed)
        self.largest_offset = encoding.fields.largest("offset")
        self.soffset_mask = encoding.fields.largest("soffset")
        if "format" in encoding.fields:
            self.bits |= encoding.fields.pack(format=DEFAULT_FORMAT)


@lru_cache(maxsize=32)
def _mnemonics_of(isa: InstructionSet) -> dict[str, _Mnemonic]:
    return {name: _Mnemonic(isa, rows[0]) for name, rows in isa.by_name.items()}


def _shifts(encoding: Encoding, typed: bool) -> dict[str, int]:
    spans = encoding.fields.spans
    return {name: low for name, (low, _) in spans.items() if typed or name != "format"}


class Encoder:
    def __init__(self, isa: InstructionSet, symbols: Symbols) -> None:
        self._isa = isa
        self._reader = OperandReader(isa)
        self._words = Memo(partial(self._reader.read_word, Symbols()))
        self._symbolic_words = Memo(partial(self._reader.read_word, symbols))
        symbols.on_change = self._symbolic_words.clear
        self._mnemonics = _mnemonics_of(isa)

    def encode_plain(self, code: str) -> Encoded | None:
        """The quick way, which reads each distinct item once and remembers it.

        It gives None for a line with a fault or a warning, and for one that it cannot cut into
        items without reading it. `encode` takes those.
        """
        words = code.split() if len(code) <= _LONGEST_PLAIN_LINE else None
        if not words:
            return None
        mnemonic = self._mnemonics.get(words[0])
        if mnemonic is None:
            return None
        known = self._words
        items = [known[word] for word in words[1:]] if ", " in code else [None]
        if None in items:
            words = _ITEM.findall(code, code.index(words[0]) + len(words[0]))
            items = [known[word] or self._symbolic_words[word] for word in words]
            if None in items:
                return None
        warnings: list[_ItemFault] = []
        try:
            encoded = self._encode(mnemonic, items, warnings)  # type: ignore[arg-type]
        except (_ItemFault, Refusal):
            return None
        return None if warnings else encoded

    def encode(self, tokens: Tokens) -> tuple[Encoded, list[Refusal]]:
        """Any instruction, with warnings of what LLVM accepts and then leaves out of the bits."""
        start, name = tokens.at, tokens.take().lower()
        mnemonic = self._mnemonics.get(name.removesuffix("_e32"))
        if mnemonic is None:
            raise messages.missing_mnemonic(self._isa, name, start)
        items, offsets = self._reader.read_all(tokens, self._isa.by_name[mnemonic.row.names[0]])
        offsets.append(tokens.at)
        warnings: list[_ItemFault] = []
        try:
            encoded = self._encode(mnemonic, items, warnings)
        except _ItemFault as fault:
            raise Refusal(fault.message, offsets[fault.index], fault.notes) from None
        return encoded, [
            Refusal(warning.message, offsets[warning.index], warning.notes) for warning in warnings
        ]

    def _encode(
        self, mnemonic: _Mnemonic, items: list[Operand], warnings: list[_ItemFault]
    ) -> Encoded:
        """Adds to `warnings` what is accepted but left out of the bits.

        Each line of a file passes through here, so the usual case makes few calls.
        """
        bits, shifts = mnemonic.bits, mnemonic.shifts
        operands = offset = next_rank = policy_given = 0
        hint = None  # the index of a temporal hint other than the default
        for index, item in enumerate(items):
            rank = item.rank
            if not rank:
                if next_rank:
                    raise _ItemFault(index, f"{item.text} must come before the modifiers")
                operands += 1
                continue
            kind = item.kind
            if mnemonic.kind == LDS_STORE:
                next_rank = _rank_in_lds_store(items, index, next_rank)
            elif rank < next_rank:
                raise _misplaced(items, index)
            else:
                next_rank = item.next_rank
            if rank == OFFSET:
                offset = item.value
            elif kind not in shifts:
                raise self._missing_field(mnemonic, item, index)
            elif kind == "format":
                bits ^= (item.value ^ DEFAULT_FORMAT) << shifts[kind]
            else:
                bits |= item.value << shifts[kind]
                if rank == POLICY:
                    if policy_given >> shifts[kind] & 1:
                        raise _misplaced(items, index)
                    policy_given |= 1 << shifts[kind]
                    if kind == "th" and item.value:
                        hint = index
        if hint is not None:
            _check_hint(mnemonic, items[hint], hint, bits >> shifts["scope"] & 3)
        if operands and items[0].kind == "a":
            bits |= 1 << shifts["tfe"]  # where there are AGPRs, this bit selects them

        form = self._isa.forms[bits & mnemonic.form_mask]
        if form is None or form.fault:
            raise self._no_form(mnemonic, form, items)
        soffset = ""
        if mnemonic.kind in CACHE_KINDS:
            self._check_cache_control(mnemonic, items)
        else:
            bits |= _operand_bits(form, mnemonic, items, operands, warnings)
            bits |= (offset & mnemonic.largest_offset) << shifts["offset"]
            soffset = items[operands - 1].text
        kept = bits & form.kept
        if kept != bits or offset > mnemonic.largest_offset:
            warnings += _lost_modifiers(mnemonic, items, bits ^ kept)
        return form.text(bits, soffset, offset) or "", kept.to_bytes(form.size, "little")

    def _missing_field(self, mnemonic: _Mnemonic, item: Operand, index: int) -> _ItemFault:
        if item.kind == "format":
            return _ItemFault(index, "only tbuffer instructions take a format")
        if item.kind != "lds":  # only -mattr can allow such a modifier
            return _ItemFault(index, f"the encoding of {messages.CHIP} has no bit for {item.text}")
        return _as_item_fault(messages.missing_variant(self._isa, mnemonic.row, TO_LDS), index)

    def _no_form(self, mnemonic: _Mnemonic, form: Form | None, items: list[Operand]) -> _ItemFault:
        kinds = [item.kind for item in items]
        if form:
            blamed = (
                kinds.index(kind) for kind in ("tfe", *reversed(ADDRESS_FIELDS)) if kind in kinds
            )
            return _ItemFault(next(blamed, 0), form.fault)
        variant, index = PLAIN, len(items)
        if "lds" in kinds:
            variant, index = TO_LDS, kinds.index("lds")
        elif mnemonic.kind != LDS_STORE:
            variant = RETURNING
            index = next((n for n, kind in enumerate(kinds) if kind in ("glc", "th")), index)
        return _as_item_fault(messages.missing_variant(self._isa, mnemonic.row, variant), index)

    def _check_cache_control(self, mnemonic: _Mnemonic, items: list[Operand]) -> None:
        scoped = mnemonic.kind == SCOPED_CACHE and self._isa.has("gfx940-insts")
        for index, item in enumerate(items):
            if not scoped or item.rank != POLICY:
                takes = "only a cache policy" if scoped else f"no operands on {messages.CHIP}"
                raise _ItemFault(index, f"{mnemonic.row.names[0]} takes {takes}")


def _as_item_fault(refusal: Refusal, index: int) -> _ItemFault:
    return _ItemFault(index, refusal.message, *refusal.notes)


def _operand_bits(
    form: Form,
    mnemonic: _Mnemonic,
    items: Sequence[Operand],
    count: int,
    warnings: list[_ItemFault],
) -> int:
    shifts = mnemonic.shifts
    has_address = mnemonic.kind != LDS_STORE
    if count != 2 + has_address + (form.data_count > 0):
        raise _wrong_count(form, has_address, count)
    srsrc, soffset = items[count - 2], items[count - 1]
    bits = 0
    if form.data_count:
        data = items[0]
        if data.count != form.data_count or data.kind != form.data_file:
            wanted = _registers(form.data_count)
            notes = ["tfe adds one, for the status"] * (form.data_count > form.row.dwords)
            message = f"the data of {form.row.names[0]} is {wanted} on {messages.CHIP}"
            raise _ItemFault(0, f"{message}, not {data.text}", *notes)
        bits = data.value << shifts["vdata"]
    if has_address:
        address = items[count - 3]
        if address.count != form.address_count or address.kind not in ("v", OFF):
            raise _wrong_address(form, address, count - 3)
        bits |= address.value << shifts["vaddr"]
    if srsrc.kind != DESCRIPTOR:
        raise _ItemFault(count - 2, f"the descriptor is 4 SGPRs such as s[4:7], not {srsrc.text}")
    if soffset.kind != SCALAR:
        raise _ItemFault(
            count - 1, f"soffset is one scalar register or constant, not {soffset.text}"
        )
    code = soffset.value & mnemonic.soffset_mask
    if code != soffset.value:
        message = f"{soffset.text} does not fit the soffset field, and is encoded as code {code}"
        warnings.append(_ItemFault(count - 1, message))
    return bits | srsrc.value << shifts["srsrc"] | code << shifts["soffset"]


def _registers(count: int) -> str:
    return "1 VGPR" if count == 1 else f"{count} VGPRs"


def _wrong_count(form: Form, has_address: bool, count: int) -> _ItemFault:
    names = ["vdata"] * (form.data_count > 0) + ["vaddr"] * has_address + ["srsrc", "soffset"]
    to_lds = " with lds" * (form.row.variant == TO_LDS and has_address)
    message = f"{form.row.names[0]}{to_lds} takes {len(names)} operands, not {count}"
    return _ItemFault(min(count, len(names)), message, f"they are {', '.join(names)}")


def _wrong_address(form: Form, address: Operand, index: int) -> _ItemFault:
    wanted = _registers(form.address_count) if form.address_count else "'off'"
    note = "it is 'off' by default, 1 VGPR with idxen or offen, and 2 with both or with addr64"
    return _ItemFault(index, f"the address must be {wanted} here, not {address.text}", note)


def _rank_in_lds_store(items: list[Operand], index: int, next_rank: int) -> int:
    """buffer_store_lds_dword alone has `lds` before its cache policy."""
    item = items[index]
    rank = {LAST: POLICY, POLICY: LAST}.get(item.rank, item.rank)
    if rank < next_rank:
        raise _ItemFault(index, f"{item.text} is out of place", "the order is offset, lds, policy")
    return rank + (item.next_rank != item.rank)


def _misplaced(items: list[Operand], index: int) -> _ItemFault:
    item, before = items[index], items[index - 1]
    if any(earlier.rank and earlier.kind == item.kind for earlier in items[:index]):
        return _ItemFault(index, f"{item.kind if item.kind == 'th' else item.text} is given twice")
    if item.rank == before.rank == POLICY:
        return _ItemFault(index, "no comma may stand between the words of a cache policy")
    if item.rank == before.rank:
        return _ItemFault(index, f"{item.text} cannot go with {before.text}")
    return _ItemFault(index, f"{item.text} must come before {before.text}", _ORDER)


def _check_hint(mnemonic: _Mnemonic, hint: Operand, index: int, scope: int) -> None:
    if HINT_NAMES[hint.text][0] != mnemonic.kind:
        wanted = f"TH_{mnemonic.kind.upper()}_*"
        raise _ItemFault(index, f"{mnemonic.row.names[0]} takes a {wanted} hint, not {hint.text}")
    if hint.value == BYPASS and hint.text.endswith("BYPASS") != (scope == SYSTEM_SCOPE):
        verb = "cannot go with" if scope == SYSTEM_SCOPE else "needs"
        raise _ItemFault(index, f"{hint.text} {verb} scope:SCOPE_SYS")


def _lost_modifiers(mnemonic: _Mnemonic, items: list[Operand], lost: int) -> list[_ItemFault]:
    found = []
    for index, item in enumerate(items):
        if item.rank == OFFSET and item.value > mnemonic.largest_offset:
            encoded = item.value & mnemonic.largest_offset
            message = f"offset {item.value} does not fit its field, and is encoded as {encoded}"
            found.append(_ItemFault(index, message, f"the largest is {mnemonic.largest_offset}"))
        elif item.rank == POLICY and lost >> mnemonic.shifts[item.kind] & 1:
            message = f"{mnemonic.row.names[0]} has no bit for {item.text}, which is left out"
            found.append(_ItemFault(index, message))
    return found
