"""The binary floating-point formats, and conversion between their bits and Python floats."""

from __future__ import annotations

import math


class FloatFormat:
    """`special` says which bit patterns are not numbers:

    - `ieee`: the top exponent holds the infinities and NaNs.
    - `ones`: no infinity, and NaN has every exponent and fraction bit set.
    - `sign`: no infinity, and NaN takes the place of negative zero.
    - `none`: every pattern is a finite number.
    """

    __slots__ = ("bias", "exponent_bits", "fraction_bits", "special", "width")

    def __init__(
        self, width: int, exponent_bits: int, fraction_bits: int, bias: int, special: str
    ) -> None:
        self.width = width
        self.exponent_bits = exponent_bits
        self.fraction_bits = fraction_bits
        self.bias = bias
        self.special = special

    @property
    def sign_bit(self) -> int:
        """0 in a format that has no sign, and then no zero and no subnormals either."""
        magnitude_bits = self.exponent_bits + self.fraction_bits
        return 1 << magnitude_bits if self.width > magnitude_bits else 0

    @property
    def largest(self) -> int:
        """The bits of the largest finite value."""
        ones = (1 << self.exponent_bits + self.fraction_bits) - 1
        return ones - {"ieee": 1 << self.fraction_bits, "ones": 1}.get(self.special, 0)

    @property
    def nan(self) -> int:
        """The bits of a quiet NaN, or of zero in a format that has none."""
        if self.special == "ieee":
            return self.largest + 1 | 1 << self.fraction_bits - 1
        return {"ones": self.largest + 1, "sign": self.sign_bit}.get(self.special, 0)

    def decode(self, bits: int) -> float:
        sign_bit = self.sign_bit
        magnitude = bits & ~sign_bit
        if self.special == "sign" and bits == sign_bit:
            return math.nan
        if magnitude > self.largest:
            infinite = self.special == "ieee" and magnitude == self.largest + 1
            value = math.inf if infinite else math.nan
        else:
            exponent, significand = divmod(magnitude, 1 << self.fraction_bits)
            if exponent or not sign_bit:
                significand |= 1 << self.fraction_bits
            else:
                exponent = 1
            try:
                value = math.ldexp(significand, exponent - self.bias - self.fraction_bits)
            except OverflowError:  # wider than a Python float
                value = math.inf
        return -value if bits & sign_bit else value

    def encode(self, value: float) -> int:
        """Round to nearest, ties to even. Overflow gives infinity, or else NaN, or else the top."""
        if math.isnan(value) or (value < 0 and not self.sign_bit):
            return self.nan
        magnitude = self.largest + 1 if math.isinf(value) else self._round(abs(value))
        if magnitude > self.largest:
            if self.special == "sign":
                return self.nan
            magnitude = self.largest + (self.special != "none")
        negative = math.copysign(1, value) < 0 and (magnitude or self.special != "sign")
        return magnitude | self.sign_bit if negative else magnitude

    def _round(self, value: float) -> int:
        if not value:
            return 0
        lowest = 1 if self.sign_bit else 0
        exponent = max(math.frexp(value)[1] - 1 + self.bias, lowest)
        significand = round(math.ldexp(value, self.fraction_bits + self.bias - exponent))
        # The leading one of the significand carries into the exponent field.
        return max((exponent - 1 << self.fraction_bits) + significand, 0)


FORMATS = {
    "f4E2M1FN": FloatFormat(4, 2, 1, 1, "none"),
    "f6E2M3FN": FloatFormat(6, 2, 3, 1, "none"),
    "f6E3M2FN": FloatFormat(6, 3, 2, 3, "none"),
    "f8E3M4": FloatFormat(8, 3, 4, 3, "ieee"),
    "f8E4M3": FloatFormat(8, 4, 3, 7, "ieee"),
    "f8E4M3FN": FloatFormat(8, 4, 3, 7, "ones"),
    "f8E4M3FNUZ": FloatFormat(8, 4, 3, 8, "sign"),
    "f8E4M3B11FNUZ": FloatFormat(8, 4, 3, 11, "sign"),
    "f8E5M2": FloatFormat(8, 5, 2, 15, "ieee"),
    "f8E5M2FNUZ": FloatFormat(8, 5, 2, 16, "sign"),
    "f8E8M0FNU": FloatFormat(8, 8, 0, 127, "ones"),
    "bf16": FloatFormat(16, 8, 7, 127, "ieee"),
    "f16": FloatFormat(16, 5, 10, 15, "ieee"),
    "tf32": FloatFormat(19, 8, 10, 127, "ieee"),
    "f32": FloatFormat(32, 8, 23, 127, "ieee"),
    "f64": FloatFormat(64, 11, 52, 1023, "ieee"),
    # No GPU has these two, so they are only read and printed. f80's explicit leading bit is left
    # out, which keeps every decimal literal and loses nothing that a kernel could use.
    "f80": FloatFormat(80, 15, 63, 16383, "ieee"),
    "f128": FloatFormat(128, 15, 112, 16383, "ieee"),
}
