"""The assembler's predicates, as requirements on features."""

from functools import cache
from itertools import product

from drylane.target.requirements import all_of, any_of

from generating.isa.machine_code import predicates_of


def _bits(number):
    return [bit for bit in range(number.bit_length()) if number >> bit & 1]


class Predicates:
    """Finds the features that sway each predicate on some chip, and tries every mix of them."""

    def __init__(self, machines):
        self._names = machines[0].feature_names
        features = [bit for bit, name in enumerate(self._names) if name]
        points = {0, sum(1 << bit for bit in features), *(m.feature_bits for m in machines)}
        self._swayed_by = {}
        for point, feature in product(sorted(points), features):
            for predicate in _bits(predicates_of(point) ^ predicates_of(point ^ 1 << feature)):
                self._swayed_by.setdefault(predicate, set()).add(feature)
        self.requirement = cache(self._requirement)
        self._single = cache(self._single)

    def _requirement(self, predicates):
        parts = [self._single(predicate) for predicate in _bits(predicates)]
        plain = {literal for part in parts if "|" not in part for literal in part.split(",")}
        return all_of(*sorted(plain), *sorted(part for part in parts if "|" in part))

    def _single(self, predicate):
        features = sorted(self._swayed_by[predicate])
        mixes = [sum(mix) for mix in product(*((0, 1 << feature) for feature in features))]
        true = {mix for mix in mixes if predicates_of(mix) >> predicate & 1}
        terms = set()
        for mix in true:
            kept = sum(1 << feature for feature in features)
            for feature in features:
                fewer = kept & ~(1 << feature)
                if all(other in true for other in mixes if not (other ^ mix) & fewer):
                    kept = fewer
            terms.add(",".join("!" * (not mix >> f & 1) + self._names[f] for f in _bits(kept)))
        return any_of(*sorted(terms))
