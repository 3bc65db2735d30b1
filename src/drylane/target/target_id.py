"""What code is built for: a chip, a wave size and the settings of a target ID."""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.support.diagnostics import DrylaneError, listed
from drylane.target.chips import NO_CHIP, WAVE_FEATURES, Chip, find_chip
from drylane.target.generated.chip_table import CLANG_UNPRINTED
from drylane.target.requirements import holds
from drylane.target.wording import why_not

if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TypeVar

    T = TypeVar("T")

SETTINGS = ("sramecc", "xnack")


class Target:
    """`sramecc` and `xnack` are None where the code must run with the setting on or off."""

    __slots__ = ("_answers", "chip", "sramecc", "wave", "xnack")

    def __init__(
        self,
        chip: Chip,
        wave: int | None = None,
        sramecc: bool | None = None,
        xnack: bool | None = None,
    ) -> None:
        if wave is not None and wave not in chip.wave_sizes:
            sizes = listed(map(str, chip.wave_sizes), "or")
            raise DrylaneError(
                f"{chip.name} has no wave size {wave!r}", notes=[f"its waves have {sizes} lanes"]
            )
        for name, value in zip(SETTINGS, (sramecc, xnack), strict=True):
            if value is not None and name not in chip.settings:
                raise DrylaneError(
                    f"{chip.name} has no {name} setting",
                    notes=[f"leave out ':{name}{'+' if value else '-'}'"],
                )
        self.chip = chip
        self.wave = int(wave or chip.default_wave)
        self.sramecc = sramecc
        self.xnack = xnack
        self._answers: dict[str, bool] = {}

    @classmethod
    def parse(cls, target_id: str, wave: int | None = None) -> Target:
        """Read `CHIP` or a target ID such as `gfx90a:sramecc+:xnack-`."""
        if not isinstance(target_id, str):
            raise DrylaneError(f"the chipset must be a str, not {type(target_id).__name__}")
        name, *parts = target_id.split(":")
        chip = find_chip(name)
        settings: dict[str, bool] = {}
        for part in parts:
            setting = part.strip().lower()
            key, sign = setting[:-1], setting[-1:]
            if key not in SETTINGS or sign not in ("+", "-") or key in settings:
                fault = (
                    f"{key} is set twice"
                    if key in settings
                    else f"'{part}' is not sramecc+, sramecc-, xnack+ or xnack-"
                )
                raise DrylaneError(f"cannot read the target ID {target_id}", notes=[fault])
            settings[key] = sign == "+"
        return cls(chip, wave, **settings)

    @classmethod
    def parse_real(cls, target_id: str, wave: int | None = None) -> Target:
        """`parse`, but refusing the name of `NO_CHIP`."""
        target = cls.parse(target_id, wave)
        if target.chip is NO_CHIP:
            raise DrylaneError(NO_CHIP.no_backend_reason)
        return target

    @property
    def id(self) -> str:
        """The canonical target ID."""
        return ":".join([self.chip.name, *(name + sign for name, sign in self._settings())])

    @property
    def llvm_features(self) -> str:
        """What to give LLVM's target machine beside the chip's name."""
        settings = (sign + name for name, sign in self._settings())
        return ",".join([f"+{WAVE_FEATURES[self.wave]}", *settings])

    @property
    def clang_features(self) -> str:
        """clang's `target-features` string."""
        printed = self.chip.clang_features.difference(CLANG_UNPRINTED.split())
        features = [f"+{feature}" for feature in printed]
        return ",".join(sorted([*features, *self.llvm_features.split(",")]))

    def has(self, expression: str) -> bool:
        """Whether the chip meets the requirement in this wave size."""
        answer = self._answers.get(expression)
        if answer is None:
            answer = self.chip.has(expression)
            if answer and "wavefrontsize" in expression:
                answer = holds(expression, self.chip.features_in(self.wave))
            self._answers[expression] = answer
        return answer

    def choose(self, rows: Iterable[tuple[str, T]]) -> T:
        """The value of the first (requirement, value) row that holds. The last must always hold."""
        return next(value for expression, value in rows if self.has(expression))

    def why_not(self, expression: str) -> list[str]:
        """Notes on a requirement that this target fails: what is missing, and who has it."""
        return why_not(self.chip, self.wave, expression)

    def _settings(self) -> list[tuple[str, str]]:
        values = zip(SETTINGS, (self.sramecc, self.xnack), strict=True)
        return [(name, "+" if value else "-") for name, value in values if value is not None]

    def _key(self) -> tuple[object, ...]:
        return self.chip, self.wave, self.sramecc, self.xnack

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Target) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[object, ...]:
        return Target, self._key()

    def __repr__(self) -> str:
        return f"<Target {self.id} wave{self.wave}>"

    def __str__(self) -> str:
        return self.id
