"""List the chips, with their family, wave sizes, LDS, matrix unit, fp8 family and products."""

from __future__ import annotations

import argparse
import json
from typing import Any

from drylane.cli import flags
from drylane.cli.styled import show, table
from drylane.support.diagnostics import DrylaneError, did_you_mean, nearest
from drylane.target import CHIPS, FEATURES, Chip, Target
from drylane.target.requirements import names_in

_PRODUCTS_SHOWN = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names", metavar="CHIP", nargs="*", help="only these chips or products (default: all)"
    )
    parser.add_argument(
        "--has",
        metavar="FEATURE",
        action="append",
        default=[],
        help="only chips with this feature; 'a,b' is both, 'a|b' either and '!a' without",
    )
    flags.add_json(parser)


def run(args: argparse.Namespace) -> int:
    needed = [_feature_expression(expression) for expression in args.has]
    named = dict.fromkeys(Target.parse_real(name).chip for name in args.names)
    chips = [chip for chip in named or CHIPS.values() if all(map(chip.has, needed))]
    if args.json:
        print(json.dumps({"chips": {chip.name: _facts(chip) for chip in chips}}, indent=2))
    else:
        heading = ("chip", "family", "waves", "LDS", "matrix", "fp8", "products")
        show(table(heading, (_row(chip, all_products=bool(named)) for chip in chips)))
    return 0


def _feature_expression(expression: str) -> str:
    expression = expression.lower().replace("+", "")
    try:
        unknown = sorted(names_in(expression) - FEATURES)
    except (ValueError, RecursionError):
        raise DrylaneError(f"'{expression}' is not a feature expression") from None
    if unknown:
        name = unknown[0]
        containing = sorted(feature for feature in FEATURES if name in feature.split("-"))
        notes = did_you_mean(containing) or nearest(name, FEATURES)
        raise DrylaneError(f"unknown feature '{name}'", notes=notes)
    return expression


def _facts(chip: Chip) -> dict[str, Any]:
    return {
        "family": chip.family,
        "version": [chip.major, chip.minor, chip.stepping],
        "products": chip.products,
        "old_names": chip.old_names,
        "wave_sizes": chip.wave_sizes,
        "default_wave": chip.default_wave,
        "lds_bytes": chip.lds_bytes,
        "matrix_unit": chip.matrix_unit,
        "fp8": chip.fp8_family,
        "covers": chip.covers,
        "has_backend": chip.has_backend,
    }


def _row(chip: Chip, all_products: bool) -> list[str]:
    products = ", ".join(chip.products[: None if all_products else _PRODUCTS_SHOWN])
    if chip.is_generic:
        products = f"(runs on {', '.join(chip.covers)})"
    elif not chip.has_backend:
        products = "(no code generation)"
    return [
        chip.name,
        chip.family,
        ", ".join(map(str, chip.wave_sizes)),
        f"{chip.lds_bytes // 1024} KiB",
        chip.matrix_unit or "-",
        chip.fp8_family or "-",
        products,
    ]
