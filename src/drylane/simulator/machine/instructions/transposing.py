"""Loads that transpose: each lane fetches a piece of one row, and receives a piece of a column.

The manuals give few of these exchanges in full. The others are as Triton's back end has them.
"""

from __future__ import annotations

from typing import NamedTuple

from drylane.simulator.machine.counters import issue
from drylane.simulator.machine.instructions import whole_wave
from drylane.simulator.machine.instructions.lds import lds_place
from drylane.simulator.machine.jit.control import span, when
from drylane.simulator.machine.jit.memory import load
from drylane.simulator.machine.jit.values import U8, U16, U32, U64, UNSIGNED, Int, concatenated
from drylane.simulator.machine.memory import planning
from drylane.simulator.machine.memory.moving import pad_partial
from drylane.simulator.machine.plan import Plan, translates
from drylane.simulator.machine.state import Chunk, Queue, Wave, handler, lanes

_GROUP = 32
"""No exchange reaches further."""
_WIDTH = 16


class Exchange(NamedTuple):
    """A lane fetches `count` elements of `bits` bits, and as many neighbours get one each.

    Such a team of lanes has `run` fetching lanes in a row, and `teams` teams take turns.
    """

    bits: int
    count: int  # type: ignore[assignment]
    run: int
    teams: int

    def source(self, team: int, element: int) -> int:
        """The lane that fetches this element for each lane of the team."""
        block, turn = divmod(team, self.teams)
        rounds, place = divmod(element, self.run)
        return block * self.teams * self.count + (rounds * self.teams + turn) * self.run + place


_FROM_LDS_ON_GFX950 = {
    "ds_read_b64_tr_b16": Exchange(16, 4, run=1, teams=4),
    "ds_read_b64_tr_b8": Exchange(8, 8, run=1, teams=2),
    "ds_read_b96_tr_b6": Exchange(6, 16, run=1, teams=1),
    "ds_read_b64_tr_b4": Exchange(4, 16, run=1, teams=1),
}
_ON_GFX1250 = {  # the figure in CDNA5 10.9.2, which leaves the order of 6-bit elements open
    "tr16_b128": Exchange(16, 8, run=8, teams=1),
    "tr8_b64": Exchange(8, 8, run=4, teams=2),
    "tr4_b64": Exchange(4, 16, run=8, teams=2),
}
_ON_RDNA4 = {
    "global_load_tr_b128": Exchange(16, 8, run=8, teams=1),
    "global_load_tr_b64": Exchange(8, 8, run=8, teams=1),
}
_GUESSED = ("ds_read_b96_tr_b6", *_ON_RDNA4)


def _fetched(host: U64, exchange: Exchange) -> Int:
    bits, count, *_ = exchange
    if bits in UNSIGNED:
        return load(UNSIGNED[bits], host, count)
    size, starts = bits * count // 8, range(0, bits * count, bits)
    pairs = [min(start // 8 + byte, size - 1) for start in starts for byte in range(2)]
    words = load(U8, host, size).shuffle(pairs).view(U16)
    return words >> U16.vector([start % 8 for start in starts]) & (1 << bits) - 1


@handler
def load_transposed(wave: Wave, row: U64, *, exchange: Exchange, is_folded: bool) -> None:
    """If it `is_folded`, half of the wave fetches, and the other gets the upper registers."""
    access, active = wave.access, wave.exec
    bits, count, *_ = exchange
    with when(access.partial != 0, rarely=True):
        pad_partial(wave)
    for group in span(0, _GROUP if is_folded else lanes(), _GROUP):
        for first in range(0, _GROUP, _WIDTH):
            teams = range(first // count, (first + _WIDTH) // count)
            words = [U32(0)] * (bits * count // 32)
            for element in range(count):
                hosts = [access.hosts[group + exchange.source(team, element)] for team in teams]
                codes = concatenated([_fetched(host, exchange) for host in hosts]).to(U32)
                number, low = divmod(element * bits, 32)
                words[number] |= codes << low
                if low + bits > 32:
                    words[number + 1] |= codes >> 32 - low
            for number, word in enumerate(words):
                half, register = divmod(number, len(words) // 2) if is_folded else (0, number)
                chunk = Chunk(wave, group + (first + half * _GROUP))
                chunk.width = _WIDTH
                chunk.write(row + register, word, chunk.among(active))


def _translate(plan: Plan, exchange: Exchange, alignment: int = 1) -> None:
    in_lds, result = plan.name.startswith("ds"), plan.operand("vdst")
    place, queue = (lds_place(plan), Queue.LDS) if in_lds else (planning.place_of(plan), Queue.LOAD)
    size = exchange.bits * exchange.count // 8
    planning.load(plan, place, result, size, queue, alignment=alignment)
    access, is_folded = plan.accesses[-1], 4 * result.count < size
    if is_folded:
        lower_half = whole_wave.override_exec((1 << _GROUP) - 1, 0)
        access = access._replace(locate=[lower_half, *access.locate, whole_wave.restore_exec()])
    move = load_transposed(result.slot, exchange=exchange, is_folded=is_folded)
    plan.parts[-1] = access._replace(move=move, shortcut=None)
    issue(plan, queue, result)
    if plan.name in _GUESSED:
        plan.notes.append(
            f"the manuals do not give the whole layout of {plan.name};"
            " a plain transpose was assumed"
        )


@translates(" ".join(_FROM_LDS_ON_GFX950))
def read_transposed(plan: Plan) -> None:
    whole_wave.require_every_lane(plan)
    _translate(plan, _FROM_LDS_ON_GFX950[plan.name], alignment=16 if "b96" in plan.name else 8)


@translates(" ".join(f"ds_load_{name}" for name in _ON_GFX1250))
def load_transposed_from_lds(plan: Plan) -> None:
    _translate(plan, _ON_GFX1250[plan.name.removeprefix("ds_load_")])
    whole_wave.in_every_lane(plan)


@translates(" ".join([*(f"global_load_{name}" for name in _ON_GFX1250), *_ON_RDNA4]))
def load_transposed_from_global(plan: Plan) -> None:
    whole_wave.require_every_lane(plan)
    exchange = _ON_RDNA4.get(plan.name) or _ON_GFX1250[plan.name.removeprefix("global_load_")]
    _translate(plan, exchange)
