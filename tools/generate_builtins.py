"""Derive the table of builtins: what clang asks for, and what the back end needs besides."""

import re

from drylane.target.intrinsics import requirement

from generating.builtin_uses import bodies, builtins, intrinsic_calls
from generating.tables import main


def generic_operation(name):
    pattern = r"atomicrmw (?:volatile )?\w+|\bfence\b|(?<=@)llvm(\.[a-z]{2,}\b)+"
    return re.search(pattern, bodies()[name])[0].replace("volatile ", "")


def render():
    lines = [
        '"""clang 22\'s builtins, by the name that follows `__builtin_amdgcn_`."""',
        "",
        "# name: clang's requirement, the back end's, the intrinsic",
        "ROWS: dict[str, tuple[str, str | None, str]] = {",
    ]
    generic = ["", "# The others, and the target-independent IR that they become", "GENERIC_IR = {"]
    for builtin in sorted(builtins()):
        short = builtin.name.removeprefix("__builtin_amdgcn_")
        if calls := intrinsic_calls()[builtin.name]:
            (call,) = calls
            back_end, intrinsic = requirement(*call.query()), call.name
        else:
            back_end, intrinsic = "", ""
            generic.append(f'    "{short}": "{generic_operation(builtin.name)}",')
        key = f'    "{short}":'
        fields = [f'"{builtin.features}",', "None," if back_end is None else f'"{back_end}",']
        fields.append(f'"{intrinsic}"),')
        row = f"{key} ("
        for field in fields:
            fits = len(row.rpartition("\n")[2] + field) < 100
            row += ("" if row.endswith("(") else " ") + field if fits else f"\n        {field}"
        lines.append(row)
    return "\n".join([*lines, "}", *generic, "}"]) + "\n"


if __name__ == "__main__":
    main(__doc__, "target/generated/builtin_table.py", render)
