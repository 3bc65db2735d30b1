"""Print clang 22's target-features string for a chip, or what differs between two chips."""

from __future__ import annotations

import argparse
import json

from drylane.cli import flags
from drylane.target import Target


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chip", metavar="CHIP", help=flags.CHIP)
    parser.add_argument("other", metavar="OTHER", nargs="?", help="a second one to compare with")
    flags.add_wave(parser)
    flags.add_json(parser)


def run(args: argparse.Namespace) -> int:
    first = Target.parse_real(args.chip, args.wave)
    if args.other is None:
        features = first.clang_features
        facts = {"chipset": first.id, "wave": first.wave, "features": features.split(",")}
        print(json.dumps(facts, indent=2) if args.json else features)
        return 0
    second = Target.parse_real(args.other, args.wave)
    ours, theirs = (set(target.clang_features.split(",")) for target in (first, second))
    only = {first.id: sorted(ours - theirs), second.id: sorted(theirs - ours)}
    if args.json:
        print(json.dumps({"only": only, "both": sorted(ours & theirs)}, indent=2))
    elif ours == theirs:
        print(f"{first.id} and {second.id} have the same features")
    else:
        for name, own in only.items():
            print(f"only {name}: {','.join(own) or 'none'}")
    return 0
