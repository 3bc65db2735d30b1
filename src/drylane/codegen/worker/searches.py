"""How long LLVM's straight-line strength reduction would search, told from the optimised IR.

For each sum and each address, that pass goes back through the others that share an operand, until
it meets one whose other operand differs by a constant. Where there is none, its time is the square
of their number, and it gains nothing.
"""

from __future__ import annotations

import re
from collections import Counter

_OPERAND = r"([%@][-\w.$]+|-?\d+)"
_SCALAR_ARITHMETIC = re.compile(
    r"\n  (%[-\w.$]+) = (add|sub|mul|shl|or disjoint|trunc|[sz]ext|getelementptr)"
    rf"[^%@<\n]*? {_OPERAND}(?:, i\d+ |, | to i){_OPERAND}"
)
_PRIME = (1 << 61) - 1


def search_steps(module: str) -> int:
    return sum(map(_steps_in, module.split("\ndefine ")[1:]))


def _steps_in(function: str) -> int:
    """A value stands for a hash of its linear terms, which values a constant apart share."""
    hashes: dict[str, int] = {}
    sharers = Counter[str]()
    last_seen: dict[tuple[str, int], int] = {}
    steps = 0
    for result, operator, left, right in _SCALAR_ARITHMETIC.findall(function):
        a, b = (hashes.get(x, hash(x) % _PRIME) if x[0] in "%@" else 0 for x in (left, right))
        if operator in ("mul", "shl"):
            if right[0] not in "%@":
                factor = int(right) if operator == "mul" else pow(2, int(right), _PRIME)
                hashes[result] = a * factor % _PRIME
            continue
        hashes[result] = (a - b if operator == "sub" else a + b) % _PRIME
        if operator in ("add", "or disjoint", "getelementptr"):
            for shared, other in ((left, b), (right, a)):
                steps += sharers[shared] - last_seen.get((shared, other), 0)
                last_seen[shared, other] = sharers[shared]
                sharers[shared] += 1
    return steps
