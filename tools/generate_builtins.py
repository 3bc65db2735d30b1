"""Derive the table of builtins: what clang asks for, and what the back end needs besides."""

from builtin_uses import builtins, intrinsic_calls
from generating import main

from drylane.target.intrinsics import requirement


def render():
    lines = [
        '"""clang 22\'s builtins, by the name that follows `__builtin_amdgcn_`."""',
        "",
        "# name: clang's requirement, the back end's, the intrinsic",
        "ROWS: dict[str, tuple[str, str | None, str]] = {",
    ]
    for builtin in sorted(builtins()):
        back_end, intrinsic = "", ""
        if calls := intrinsic_calls()[builtin.name]:
            (call,) = calls
            back_end, intrinsic = requirement(*call.query()), call.name
        key = f'    "{builtin.name.removeprefix("__builtin_amdgcn_")}":'
        fields = [f'"{builtin.features}",', "None," if back_end is None else f'"{back_end}",']
        fields.append(f'"{intrinsic}"),')
        row = f"{key} ("
        for field in fields:
            fits = len(row.rpartition("\n")[2] + field) < 100
            row += ("" if row.endswith("(") else " ") + field if fits else f"\n        {field}"
        lines.append(row)
    return "\n".join([*lines, "}"]) + "\n"


if __name__ == "__main__":
    main(__doc__, "builtin_table.py", render)
