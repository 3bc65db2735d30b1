"""What a builtin, intrinsic, op, instruction or feature needs, and what it is at other levels."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import TypedDict

from drylane.dialects.amdgpu.examples import EXAMPLES
from drylane.dialects.intrinsics import intrinsic_name
from drylane.ir.registry import find_spec, op_names
from drylane.lookups import instructions
from drylane.lookups.matrix_names import matrix_rows_named, mnemonics_of
from drylane.lowering.amdgpu_reference import Outcome, describe
from drylane.support.diagnostics import DrylaneError, did_you_mean, listed, nearest
from drylane.target import CHIPS, FEATURES, Chip, Target, chips_with, intrinsics
from drylane.target.builtins import BUILTINS, chips_compiling, clang_accepts
from drylane.target.builtins import PREFIX as BUILTIN_PREFIX
from drylane.target.corrections import OWN_FEATURES
from drylane.target.generated.builtin_table import GENERIC_IR
from drylane.target.matrix import MatrixInstruction, matrix_instructions
from drylane.target.requirements import all_of, any_of, terms

# By a matrix instruction's kind, and whether it is scaled
_MATRIX_OPS = {
    ("mfma", False): "amdgpu.mfma",
    ("mfma", True): "amdgpu.scaled_mfma",
    ("smfmac", False): "amdgpu.sparse_mfma",
    ("wmma", False): "amdgpu.wmma",
    ("wmma", True): "amdgpu.scaled_wmma",
}


class Form(TypedDict):
    """One way to use the thing. `requires` is None where no single expression says it."""

    form: str
    requires: str | None
    chips: list[str]


class Explanation(TypedDict):
    """`chips` has those with any of the forms, or is None where that depends on the use."""

    name: str
    kind: str
    summary: str
    chips: list[str] | None
    forms: list[Form]
    counterparts: dict[str, list[str]]


def explain(name: str) -> Explanation:
    known = explainers()
    wanted = name.strip().removeprefix("+").removeprefix("@")
    spellings = wanted, wanted.lower(), instructions.without_suffix(wanted.lower())
    for spelling in (*spellings, BUILTIN_PREFIX + wanted, intrinsics.PREFIX + wanted):
        if spelling in known:
            return known[spelling](spelling)
    stem = wanted[:200]
    while stem.startswith(intrinsics.PREFIX):  # without the suffixes that spell its types
        stem, _, suffix = stem.rpartition(".")
        if not _is_type_suffix(suffix):
            break
        if stem in known:
            return known[stem](stem)
    message = f"'{name}' is no builtin, intrinsic, op, instruction or feature that drylane knows"
    raise DrylaneError(message, notes=_hints(wanted) if wanted else ())


def _is_type_suffix(word: str) -> bool:
    return word.lstrip("v0123456789").rstrip("0123456789") in ("i", "f", "bf", "p")


@cache
def explainers() -> dict[str, Callable[[str], Explanation]]:
    """Every name that can be explained, with the function that does it."""
    mnemonics = (name for row in matrix_instructions() for name in mnemonics_of(row))
    return {
        **dict.fromkeys(op_names(), _op),
        **dict.fromkeys(instructions.names(), _instruction),
        **dict.fromkeys(mnemonics, _matrix_instruction),
        **dict.fromkeys(intrinsics.names(), _intrinsic),
        **dict.fromkeys(BUILTINS, _builtin),
        **dict.fromkeys(sorted(FEATURES), _feature),
    }


def _hints(name: str) -> list[str]:
    if name.lower() in CHIPS:
        return [f"for a chip, see `drylane chips {name}` and `drylane features {name}`"]
    known = explainers()
    prefix = next((p for p in (BUILTIN_PREFIX, intrinsics.PREFIX) if name.startswith(p)), "")
    with_the_word = sorted((each for each in known if name in re.split("[-._]", each)), key=len)
    with_the_text = [each for each in reversed(known) if name in each]
    return (
        did_you_mean(with_the_word[:3])
        or nearest(name, known, prefix)
        or did_you_mean(with_the_text[:3])
    )


def _explanation(
    name: str, kind: str, summary: str, forms: list[Form], counterparts: dict[str, list[str]]
) -> Explanation:
    having = {chip for form in forms for chip in form["chips"]}
    others = {level: [n for n in names if n != name] for level, names in counterparts.items()}
    return Explanation(
        name=name,
        kind=kind,
        summary=summary,
        chips=[chip for chip in CHIPS if chip in having] if forms else None,
        forms=forms,
        counterparts={level: names for level, names in others.items() if names},
    )


def _form(form: str, requires: str | None, chips: Iterable[Chip] | None = None) -> Form:
    chips = chips_with(requires or "") if chips is None else chips
    return Form(form=form, requires=requires, chips=[chip.name for chip in chips])


def _feature(name: str) -> Explanation:
    def asks(expression: str) -> bool:
        return any(name in term for term in terms(expression))

    summary = OWN_FEATURES[name][1] if name in OWN_FEATURES else ""
    needing = [known for known in intrinsics.names() if any(map(asks, intrinsics.variants(known)))]
    counterparts = {
        "builtins": [
            known
            for known, row in BUILTINS.items()
            if asks(row.clang_requires) or asks(row.back_end_requires or "")
        ],
        "intrinsics": needing,
        "ops": [op for known in needing for op in _rocdl_ops(known)],
    }
    return _explanation(name, "feature", summary, [_form("", name)], counterparts)


def _builtin(name: str) -> Explanation:
    row, compiling = BUILTINS[name], chips_compiling(name)
    if row.intrinsic:
        summary, counterparts = _about(intrinsics.PREFIX + row.intrinsic)
    else:
        generic = GENERIC_IR[name.removeprefix(BUILTIN_PREFIX)]
        ops = (generic.replace("llvm.", "llvm.intr."), f"llvm.{generic.split()[0]}")
        summary = ""
        counterparts = {"llvm_ir": [generic], "ops": [op for op in ops if op in explainers()]}
    unselectable = [
        chip.name
        for chip in CHIPS.values()
        if chip not in compiling
        and any(clang_accepts(name, Target(chip, wave)) for wave in chip.wave_sizes)
    ]
    requires: str | None = row.clang_requires
    if unselectable:
        where = "any chip" if row.back_end_requires is None else listed(unselectable)
        caveat = f"clang accepts it, but the back end cannot select it, on {where}"
        summary = f"{summary}; {caveat}" if summary else caveat
        needs = row.back_end_requires
        requires = None if needs is None else all_of(row.clang_requires, needs)
    return _explanation(name, "builtin", summary, [_form("", requires, compiling)], counterparts)


def _intrinsic(name: str) -> Explanation:
    summary, counterparts = _about(name)
    return _explanation(name, "intrinsic", summary, _forms_of(name), counterparts)


def _forms_of(intrinsic: str) -> list[Form]:
    return [
        _form(", ".join(f"({form})" if ";" in form else form for form in forms), requires)
        for requires, forms in intrinsics.variants(intrinsic).items()
    ]


def _op(name: str) -> Explanation:
    if name in EXAMPLES:
        return _amdgpu_op(name)
    intrinsic = intrinsic_name(name) or ""
    if intrinsics.variants(intrinsic):
        summary, counterparts = _about(intrinsic)
        return _explanation(name, "op", summary, _forms_of(intrinsic), counterparts)
    summary = " ".join(find_spec(name).summary.split())
    return _explanation(name, "op", summary, [], {"intrinsics": [intrinsic] if intrinsic else []})


def _amdgpu_op(name: str) -> Explanation:
    reference = describe(name)
    rows = [row for row in matrix_instructions() if _matrix_op(row) == name and not row.is_tied]
    if rows:
        by_need = {row.requires: [r for r in rows if r.requires == row.requires] for row in rows}
        forms = [_form(_shapes(alike), requires) for requires, alike in by_need.items()]
    else:
        forms = [
            form
            for example, outcomes in reference.examples.items()
            for form in _forms_of_example(example.body.splitlines()[-1], outcomes)
        ]
    ops = list(dict.fromkeys([f"rocdl.{row.name}" for row in rows] or _lowered_ops(name)))
    reached = [intrinsic for op in ops if (intrinsic := intrinsic_name(op))]
    counterparts = {
        "builtins": [builtin for intrinsic in reached for builtin in _builtins(intrinsic)],
        "intrinsics": reached,
        "ops": [op for op in ops if op in explainers()],
    }
    return _explanation(name, "op", reference.summary, forms, counterparts)


def _forms_of_example(text: str, outcomes: Mapping[Outcome, list[Chip]]) -> Iterator[Form]:
    """One for the chips that have the op, however they lower it, and one for those that emulate."""
    for is_emulated in (False, True):
        alike = [outcome for outcome in outcomes if outcome.is_emulated == is_emulated]
        chips = [chip for chip in CHIPS.values() if any(chip in outcomes[each] for each in alike)]
        if chips and is_emulated:
            yield _form(f"{text} (emulated)", None, chips)
        elif chips:
            ops = (op for outcome in alike for op in outcome.ops)
            yield _form(text, _requirement_of(ops, chips), chips)


def _requirement_of(ops: Iterable[str], chips: list[Chip]) -> str | None:
    """That of one of the ops, or else a single feature, if it holds for just these chips."""
    candidates = [need for op in ops for need in intrinsics.variants(intrinsic_name(op) or "")]
    candidates += ["", *OWN_FEATURES, *(f for f in sorted(FEATURES) if f.startswith("gfx"))]
    return next((need for need in candidates if chips_with(need) == chips), None)


def _matrix_instruction(name: str) -> Explanation:
    rows = [row for row in matrix_rows_named(name) if not row.is_tied]
    summary, counterparts = _about(rows[0].intrinsic)
    forms = [_form("", any_of(*(row.requires for row in rows)))]
    return _explanation(name, "instruction", summary, forms, counterparts)


def _instruction(name: str) -> Explanation:
    forms = [_form(syntax, None, chips) for syntax, chips in instructions.forms_of(name).items()]
    others = {"instructions": instructions.other_names(name)}
    return _explanation(name, "instruction", instructions.summary_of(name), forms, others)


def _about(intrinsic: str) -> tuple[str, dict[str, list[str]]]:
    """An intrinsic's summary, and its names at every level."""
    rows = [row for row in matrix_instructions() if row.intrinsic == intrinsic]
    ops = _rocdl_ops(intrinsic)
    if rows:
        above = [op] if (op := _matrix_op(rows[0])) else []
    else:
        above = [op for op in EXAMPLES if ops and not set(ops).isdisjoint(_lowered_ops(op))]
    counterparts = {
        "builtins": _builtins(intrinsic),
        "intrinsics": [intrinsic],
        "ops": ops + above,
        "instructions": list(dict.fromkeys(m for row in rows for m in mnemonics_of(row))),
    }
    return f"D = A * B + C in {_shapes(rows[:1])}" if rows else "", counterparts


def _shapes(rows: Iterable[MatrixInstruction]) -> str:
    return ", ".join(
        f"{row.m}x{row.n}x{row.k} {row.a}{f'*{row.b}' * (row.b != row.a)} to {row.d}"
        + f" in {row.blocks} blocks" * (row.blocks > 1)
        for row in rows
    )


def _matrix_op(row: MatrixInstruction) -> str | None:
    return _MATRIX_OPS.get((row.kind, bool(row.scale_block)))


def _builtins(intrinsic: str) -> list[str]:
    short = intrinsic.removeprefix(intrinsics.PREFIX)
    return [name for name, row in BUILTINS.items() if row.intrinsic == short]


def _rocdl_ops(intrinsic: str) -> list[str]:
    return _rocdl_ops_by_intrinsic().get(intrinsic, [])


@cache
def _rocdl_ops_by_intrinsic() -> dict[str | None, list[str]]:
    found: dict[str | None, list[str]] = {}
    for op in op_names("rocdl"):
        found.setdefault(intrinsic_name(op), []).append(op)
    return found


@cache
def _lowered_ops(name: str) -> list[str]:
    outcomes = (outcome for found in describe(name).examples.values() for outcome in found)
    return [op for outcome in outcomes for op in outcome.ops if op.startswith("rocdl.")]
