"""The chips, and what each has."""

from __future__ import annotations

from drylane.support.diagnostics import DrylaneError, did_you_mean
from drylane.target.corrections import FAMILIES, GENERIC_COVERS, OWN_FEATURES, RETIRED
from drylane.target.generated import chip_table
from drylane.target.requirements import holds, names_in

_LDS_FEATURE = "addressablelocalmemorysize"
_USUAL_LDS_BYTES = 64 << 10

WAVE_FEATURES = {32: "wavefrontsize32", 64: "wavefrontsize64"}
FEATURES = frozenset([*chip_table.FEATURE_NAMES.split(), *OWN_FEATURES, *WAVE_FEATURES.values()])


class Chip:
    """A processor or a generic target. There is one object for each, so `is` compares them."""

    __slots__ = (
        "_answers", "_features", "_preset", "default_wave", "elf_mach", "major", "minor", "name",
        "old_names", "settings", "stepping", "wave_sizes",
    )  # fmt: skip

    max_workgroup_size = 1024

    def __init__(self, name: str, version: tuple[int, int, int], mach: int, preset: str) -> None:
        """`preset` names the row of LLVM's table that gives the chip's features, or is ""."""
        waves, settings, old_names = chip_table.ROWS[preset][2:] if preset else ((64, 32), "", "")
        self.name = name
        self.major, self.minor, self.stepping = version
        self.elf_mach = mach
        self.default_wave = waves[0]
        self.wave_sizes = tuple(sorted(waves))
        self.old_names = tuple(old_names.split())
        self.settings = tuple(settings.split())
        """Those of `sramecc` and `xnack` that a target ID may set."""
        self._preset = preset
        self._features: frozenset[str] | None = None
        self._answers: dict[str, bool] = {}

    @property
    def features(self) -> frozenset[str]:
        """The back end's features, clang's and our own. Wave sizes are not among them."""
        if self._features is None:
            found = _preset_features(chip_table.BACK_END_FEATURES, self._preset)
            found |= self.clang_features
            for name, (expression, _) in OWN_FEATURES.items():
                if holds(expression, found):
                    found.add(name)
            self._features = frozenset(found)
        return self._features

    @property
    def clang_features(self) -> frozenset[str]:
        """Those that clang holds builtins against."""
        return frozenset(_preset_features(chip_table.CLANG_FEATURES, self._preset))

    @property
    def family(self) -> str:
        return next(family for family, needed in FAMILIES if holds(needed, self.features))

    @property
    def matrix_unit(self) -> str | None:
        return "MFMA" if self.has("mai-insts") else "WMMA" if self.has("gfx11-insts") else None

    @property
    def fp8_family(self) -> str | None:
        return "FNUZ" if self.has("fp8-fnuz") else "OCP" if self.has("fp8-ocp") else None

    @property
    def products(self) -> tuple[str, ...]:
        from drylane.target.products import products_of

        return products_of(self.name)

    @property
    def lds_bytes(self) -> int:
        """The most that one workgroup can have."""
        sizes = (f.removeprefix(_LDS_FEATURE) for f in self.features if f.startswith(_LDS_FEATURE))
        return int(next(sizes, _USUAL_LDS_BYTES))

    @property
    def isa_version(self) -> int:
        """The number by which AMD's device libraries know the chip."""
        return self.major * 1000 + self.minor * 100 + self.stepping

    @property
    def is_generic(self) -> bool:
        return self.name in GENERIC_COVERS

    @property
    def covers(self) -> tuple[str, ...]:
        """The names of the chips that load code built for this one."""
        return tuple(GENERIC_COVERS.get(self.name, self.name).split())

    @property
    def has_backend(self) -> bool:
        return self._preset == self.name

    @property
    def no_backend_reason(self) -> str:
        """Why no code can be generated for this chip, or "" if it can."""
        if self.has_backend:
            return ""
        if not self._preset:
            return f"{self.name} stands for no chip; name a real one"
        return (
            f"LLVM 22 has no back end for {self.name}, an early stepping that was never sold; "
            f"{self._preset} has the same features"
        )

    def has(self, expression: str) -> bool:
        """Whether the chip meets the requirement in one of its wave sizes."""
        if expression not in self._answers:
            self._answers[expression] = self._meets(expression)
        return self._answers[expression]

    def _meets(self, expression: str) -> bool:
        if not (names := names_in(expression)) <= FEATURES:
            raise ValueError(f"unknown feature {min(names - FEATURES)!r} in {expression!r}")
        if "wavefrontsize" not in expression:
            return holds(expression, self.features)
        return any(holds(expression, self.features_in(wave)) for wave in self.wave_sizes)

    def features_in(self, wave: int) -> frozenset[str]:
        return self.features | {WAVE_FEATURES[wave]}

    def __repr__(self) -> str:
        return f"<Chip {self.name}>"

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, ...]:
        return find_chip, (self.name,)


def _preset_features(presets: dict[str, tuple[str, str]], name: str) -> set[str]:
    """A preset lists only what it changes in its base, so each `+a` or `-a` is a toggle."""
    if not name:
        return set()
    base, changes = presets[name]
    features = _preset_features(presets, base)
    features ^= {change[1:] for change in changes.split()}
    return features


def _every_chip() -> dict[str, Chip]:
    chips = [Chip(name, row[0], row[1], name) for name, row in chip_table.ROWS.items()]
    chips += [Chip(name, *row) for name, row in RETIRED.items()]
    chips.sort(key=lambda chip: (chip.is_generic, chip.major, chip.minor, chip.stepping))
    return {chip.name: chip for chip in chips}


CHIPS = _every_chip()
NO_CHIP = Chip("gfx000", (0, 0, 0), 0, "")
"""Has no feature, so that whatever depends on the chip fails. `drylane opt` starts with it."""
DEFAULT_ROCDL_CHIP = "gfx900"
"""The chip of a `#rocdl.target` that names none, as upstream has it."""


def find_chip(name: str) -> Chip:
    """The chip with this name, old name or product name, in any letter case."""
    key = name.strip().lower()
    if key in CHIPS:
        return CHIPS[key]
    if key == NO_CHIP.name:
        return NO_CHIP
    for chip in CHIPS.values():  # exactly, since a loose match takes tongapro for tonga
        if key in chip.old_names:
            return chip
    return _find_loosely(name)


def _find_loosely(name: str) -> Chip:
    from difflib import get_close_matches

    from drylane.target.products import normalized

    spellings = {
        normalized(spelling): (spelling, chip)
        for chip in CHIPS.values()
        for spelling in (chip.name, *chip.old_names, *chip.products)
    }
    key = normalized(name[:200])
    if key in spellings and not key.startswith("gfx"):
        return spellings[key][1]
    close = [spellings[match][0] for match in get_close_matches(key, spellings)]
    notes = [*did_you_mean(close), "`drylane chips` lists them all"]
    raise DrylaneError(f"Invalid chipset name: {name}", notes=notes)


def chips_with(expression: str) -> list[Chip]:
    """The chips that meet the requirement in some wave size."""
    return [chip for chip in CHIPS.values() if chip.has(expression)]
