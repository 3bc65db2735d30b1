"""Makes a random kernel, from its results down to its loads."""

from .program import RESULTS, SCALARS, Node, constant, load
from .values import FIELD, FLOATS, LOADED, Type, edge_value

RECIPES = []
"""Each is a function of a `Generator` and a type, which types it makes, and its weight."""
_INTEGERS = {"i32": 12, "i64": 5, "i16": 5, "i8": 3, "i24": 0.15, "i48": 0.15, "i128": 0.15}
_FLOATS = {"f32": 5, "f16": 4, "bf16": 1.5, "f64": 1.5}
_COUNTS = {0: 20, 2: 5, 4: 2, 3: 0.7, 8: 0.2}


def recipe(makes, weight=1.0):
    """A recipe may give up by returning None."""

    def register(function):
        RECIPES.append((function, makes, weight))
        return function

    return register


def integers(type):
    return not type.is_float and type.bits > 1


def floats(type):
    return type.is_float


def flags(type):
    return type.bits == 1


def anything(type):
    return True


class Generator:
    """Each kernel draws on a few recipes only, so that those meet often."""

    def __init__(self, rng):
        self.rng, self.pick = rng, rng.choice
        share = rng.choice((0.15, 0.3, 0.6))
        self._recipes = [
            (function, makes, weight * (1 if rng.random() < share else 0.02))
            for function, makes, weight in RECIPES
        ]
        self._uniform = rng.choice((0, 0, 0, 0.3, 0.3, 1))
        self._reuse = rng.choice((0.1, 0.25, 0.5))
        self._made, self._depth, self._fuel = {}, 0, rng.randint(5, 14)

    def kernel(self):
        results = []
        while self._fuel > 0 and len(results) < RESULTS:
            self._depth = self.rng.randint(2, 4)
            results.append(self.new(self.type(self.pick((_INTEGERS, _INTEGERS, _FLOATS)))))
        return results

    def chance(self, probability):
        return self.rng.random() < probability

    def weighted(self, weights):
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def type(self, elements):
        type = Type(self.weighted(elements), self.weighted(_COUNTS))
        return type if type.element in LOADED and type.total_bits <= 8 * FIELD else Type(type[0])

    def integer_like(self, type):
        return self._like(type, _INTEGERS)

    def float_like(self, type):
        return self._like(type, _FLOATS)

    def _like(self, type, elements):
        found = type.of(self.weighted(elements))
        return found if found.element in LOADED or not type.count else type.of(32)

    def constant(self, type):
        count = type.count if type.count and self.chance(0.5) else 1
        return constant(type, *(edge_value(self.rng, type) for _ in range(count)))

    def operand(self, type):
        return self.constant(type) if self.chance(0.3) else self.value(type)

    def value(self, type):
        if self._made.get(type) and self.chance(self._reuse):
            return self.pick(self._made[type][-4:])
        if self._depth <= 0 or self._fuel <= 0 or self.chance(0.15):
            return self.remember(self._leaf(type))
        return self.new(type)

    def new(self, type):
        self._fuel -= 1
        self._depth -= 1
        fitting = {function: weight for function, makes, weight in self._recipes if makes(type)}
        while not (node := self.weighted(fitting)(self, type)):
            pass
        self._depth += 1
        return self.remember(node)

    def remember(self, node):
        self._made.setdefault(node.type, []).append(node)
        return node

    def spend(self, fuel):
        """For a recipe that is long."""
        self._fuel -= fuel

    def _leaf(self, type):
        is_uniform = self.chance(self._uniform)
        if str(type) in SCALARS and is_uniform and self.chance(0.15):
            return Node(type, f"$r = llvm.bitcast {SCALARS[type.element]} : $T to $T")
        if type == Type("i32") and self.chance(0.06):
            return Node(
                type, f"$r = llvm.bitcast {'%group' if is_uniform else '%thread'} : $T to $T"
            )
        if node := load(type, self.rng.randrange(FIELD), "%common" if is_uniform else "%row"):
            return node
        if type.element in FLOATS or type.element in LOADED:
            return Node(
                type, f"$r = vector.broadcast $0 : {type[0]} to $T", (self._leaf(Type(type[0])),)
            )
        wide = type.of(32 if type.bits < 32 else 64)
        if type.bits == 1:
            text = f"$r = arith.cmpi {self.pick(('slt', 'ult'))}, $0, $1 : {wide}"
            return Node(type, text, (self._leaf(wide), self.constant(wide)))
        if type.bits > 64:
            return Node(
                type, "$r = llvm.bitcast $0 : vector<2xi64> to $T", (self._leaf(Type("i64", 2)),)
            )
        return Node(type, f"$r = arith.trunci $0 : {wide} to $T", (self._leaf(wide),))
