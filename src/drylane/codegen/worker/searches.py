"""How long LLVM's straight-line strength reduction would search, told from the optimised IR.

For each sum and each address, that pass goes back through the others that share an operand, until
it meets one whose other operand differs by a constant. Where there is none, its time is the square
of their number, and it gains nothing.

It must also show that the other is not poison. A load or a store of an address shows that at once.
For one that goes to a call, such as a masked load, it follows the operands, mostly gives up, and
goes on to the next.
"""

from __future__ import annotations

import re
from collections import Counter

_OPERAND = r"([%@][-\w.$]+|-?\d+)"
_SCALAR_ARITHMETIC = re.compile(
    r"\n  (%[-\w.$]+) = (add|sub|mul|shl|or disjoint|trunc|[sz]ext|getelementptr)"
    rf"[^%@<\n]*? {_OPERAND}(?:, i\d+ \d+\))?(?:, i\d+ |, | to i){_OPERAND}"
)
_CALL = re.compile(r" call .*")
_POINTER = re.compile(r"ptr[^%,]* (%[-\w.$]+)")
_STEPS_TO_GIVE_UP = 16  # LLVM follows that many operands
_PRIME = (1 << 61) - 1


def most_steps(module: str) -> int:
    """A bound that is quick to find."""
    addresses = module.count(" = getelementptr ")
    sums = module.count(" = add ") + module.count(" = or disjoint ")
    return (addresses + sums) ** 2 + _STEPS_TO_GIVE_UP * addresses**2 // 2


def search_steps(module: str) -> int:
    return sum(map(_steps_in, module.split("\ndefine ")[1:]))


def _steps_in(function: str) -> int:
    """A value stands for a hash of its linear terms, which values a constant apart share."""
    hashes: dict[str, int] = {}
    sharers = Counter[str]()
    last_seen: dict[tuple[str, int], int] = {}
    passed = set(_POINTER.findall("".join(_CALL.findall(function))))
    passed_sharers = Counter[str]()
    steps = 0
    for result, operator, left, right in _SCALAR_ARITHMETIC.findall(function):
        a, b = (hashes.get(x, hash(x) % _PRIME) if x[0] in "%@" else 0 for x in (left, right))
        if operator in ("mul", "shl"):
            if right[0] not in "%@":
                factor = int(right) if operator == "mul" else pow(2, int(right), _PRIME)
                hashes[result] = a * factor % _PRIME
            continue
        hashes[result] = (a - b if operator == "sub" else a + b) % _PRIME
        if b and result in passed:
            steps += _STEPS_TO_GIVE_UP * passed_sharers[left]
            passed_sharers[left] += 1
        elif operator in ("add", "or disjoint", "getelementptr"):
            for shared, other in ((left, b), (right, a)):
                steps += sharers[shared] - last_seen.get((shared, other), 0)
                last_seen[shared, other] = sharers[shared]
                sharers[shared] += 1
    return steps
