"""Derive the constants and polynomials of the built-in math functions.

Each polynomial is the minimax one that Remez's exchange finds on a grid. Its coefficients are
rounded to f32 one at a time, lowest first, and the rest fitted again to make up for that.
"""

from mpmath import mp, mpf

from generating import tables

mp.prec = 300
GRID_POINTS = 400
REDUCED_ANGLE = mpf("0.805")  # pi/4, and the slack of finding the quadrant in f32


def of_square(function):
    return lambda z: function(mp.sqrt(z))


# name: (meaning, the function to fit, its interval, the degree, the weight that makes its error
# the relative error of the result)
POLYNOMIALS = {
    "EXP": (
        "e^x = 1 + x + x^2 P(x)",
        lambda x: (mp.expm1(x) - x) / x**2,
        ("-0.35", "0.35"),
        5,
        lambda x: x**2 / mp.expm1(x),
    ),
    "LOG1P": (
        "log(1 + x) = x + x^2 P(x)",
        lambda x: (mp.log1p(x) - x) / x**2,
        ("-0.25", "0.5"),
        8,
        lambda x: x**2 / mp.log1p(x),
    ),
    "LOG_RATIO": (
        "log((1 + x) / (1 - x)) = 2x + x^3 P(x^2)",
        of_square(lambda x: 2 * (mp.atanh(x) - x) / x**3),
        (0, "0.0295"),
        3,
        of_square(lambda x: x**3 / (2 * mp.atanh(x))),
    ),
    "TANH": (
        "tanh x = x + x^3 P(x^2)",
        of_square(lambda x: (mp.tanh(x) - x) / x**3),
        (0, "0.390625"),
        4,
        of_square(lambda x: x**3 / mp.tanh(x)),
    ),
    "ERF": (
        "erf x = x + x P(x^2)",
        of_square(lambda x: mp.erf(x) / x - 1),
        (0, 1),
        6,
        of_square(lambda x: x / mp.erf(x)),
    ),
    "ERFC": (
        "erf x = 1 - 2^P(x)",
        lambda x: mp.log(mp.erfc(x), 2),
        (1, 4),
        6,
        lambda x: mp.ln2 * mp.erfc(x) / mp.erf(x),
    ),
    "SIN": (
        "sin x = x + x^3 P(x^2)",
        of_square(lambda x: (mp.sin(x) - x) / x**3),
        (0, REDUCED_ANGLE**2),
        2,
        of_square(lambda x: x**3 / mp.sin(x)),
    ),
    "COS": (
        "cos x = 1 + x^2 P(x^2)",
        of_square(lambda x: (mp.cos(x) - 1) / x**2),
        (0, REDUCED_ANGLE**2),
        3,
        of_square(lambda x: x**2 / mp.cos(x)),
    ),
    "TAN": (
        "tan x = x + x^3 P(x^2)",
        of_square(lambda x: (mp.tan(x) - x) / x**3),
        (0, REDUCED_ANGLE**2),
        6,
        of_square(lambda x: x**3 / mp.tan(x)),
    ),
    "ATAN": (
        "atan x = x + x^3 P(x^2)",
        of_square(lambda x: (mp.atan(x) - x) / x**3),
        (0, 1),
        7,
        of_square(lambda x: x**3 / mp.atan(x)),
    ),
}


def rounded(value, bits=24, how=mp.nint):
    unit = mp.ldexp(1, mp.frexp(value)[1] - bits)
    return how(value / unit) * unit


def split(value, *widths):
    """Parts of so many bits that add up to `value`.

    All are positive, so that an infinity times each adds up to an infinity, and not to NaN.
    """
    parts = []
    for bits in widths[:-1]:
        parts.append(rounded(value - sum(parts), bits, mp.floor))
    return [*parts, rounded(value - sum(parts), widths[-1])]


def minimax(points, targets, weights, powers):
    """The coefficients of `powers` that make the largest weighted error least."""
    count = len(powers) + 1
    chosen = [(2 * i + 1) * len(points) // (2 * count) for i in range(count)]
    terms = [[x**power for power in powers] for x in points]
    # With the low powers left out, the error alternates only after dividing by the lowest left.
    signs = [mp.sign(row[0]) for row in terms]
    while True:
        rows = [[*terms[i], (-1) ** n * signs[i] / weights[i]] for n, i in enumerate(chosen)]
        *coefficients, level = mp.lu_solve(rows, [targets[i] for i in chosen])
        errors = [
            (target - mp.fdot(row, coefficients)) * weight * sign
            for row, target, weight, sign in zip(terms, targets, weights, signs, strict=True)
        ]
        worst = max(range(len(points)), key=lambda i: abs(errors[i]))
        if abs(errors[worst]) <= abs(level) * mpf("1.001"):
            return coefficients
        chosen = exchanged(chosen, worst, errors)


def exchanged(chosen, worst, errors):
    """`chosen` with `worst` in place of one point, so that the errors' signs still alternate."""
    merged = sorted([*chosen, worst])
    at = merged.index(worst)
    for neighbour in (at - 1, at + 1):
        if 0 <= neighbour < len(merged) and errors[merged[neighbour]] * errors[worst] > 0:
            return merged[:neighbour] + merged[neighbour + 1 :]
    return merged[:-1] if at == 0 else merged[1:]


def fit(function, interval, degree, weight):
    """The f32 coefficients, and the largest weighted error that they leave."""
    low, high = map(mpf, interval)
    angles = [mp.pi * (i + 0.5) / GRID_POINTS for i in range(GRID_POINTS)]
    points = [(high + low - (high - low) * mp.cos(angle)) / 2 for angle in angles]
    residues, weights = list(map(function, points)), [abs(weight(x)) for x in points]
    coefficients = []
    for power in range(degree + 1):
        coefficient = rounded(minimax(points, residues, weights, range(power, degree + 1))[0])
        residues = [rest - coefficient * x**power for x, rest in zip(points, residues, strict=True)]
        coefficients.append(coefficient)
    return coefficients, max(abs(rest) * w for rest, w in zip(residues, weights, strict=True))


def spelled(name, numbers):
    texts = [f"{float(number):.9g}," for number in numbers]
    if len(texts) <= 4:
        return f"{name} = ({' '.join(texts)[:-1]})\n"
    lines = [" ".join(texts[i : i + 5]) for i in range(0, len(texts), 5)]
    return f"{name} = (\n" + "".join(f"    {line}\n" for line in lines) + ")\n"


def render():
    text = (
        '"""Constants in parts that add up to them, and polynomials with the constant first."""\n\n'
    )
    text += spelled("LOG2_E", split(1 / mp.ln2, 24, 24))
    text += spelled("LN_2", split(mp.ln2, 24, 24))
    text += spelled("LOG10_2", split(mp.log10(2), 24, 24))
    text += spelled("HALF_PI", split(mp.pi / 2, 24, 24, 24))
    text += "# The first part has 16 bits, so its product with any exponent is exact.\n"
    text += spelled("SHORT_LN_2", split(mp.ln2, 16, 24))
    text += f"TWO_OVER_PI_BITS = 256\nTWO_OVER_PI = 0x{int(mp.ldexp(2 / mp.pi, 256)):X}\n"
    for name, (meaning, function, interval, degree, weight) in POLYNOMIALS.items():
        coefficients, error = fit(function, interval, degree, weight)
        low, high = (f"{float(end):.4g}" for end in interval)
        text += f"\n# {meaning}, to 2^{float(mp.log(error, 2)):.1f} with P on [{low}, {high}]\n"
        text += spelled(name, coefficients)
    return text


if __name__ == "__main__":
    tables.main(__doc__, "lowering/generated/coefficients.py", render, source="mpmath")
