"""The calls that stand for each intrinsic when we ask LLVM which chips have it."""

import functools
import itertools
import re
from typing import NamedTuple

from drylane.target.matrix import MIXED, MIXED_FORMATS, matrix_instructions
from drylane.target.variants import DPP_CONTROLS, variant_of

from generating.builtin_uses import intrinsic_calls
from generating.calls import Call
from generating.signatures import signatures


def vectors(elements, *counts):
    return [f"<{count} x {element}>" for count in counts for element in elements]


GLOBAL, LDS, BUFFER, FAT_BUFFER = (f"ptr addrspace({space})" for space in (1, 3, 8, 7))
SHORTS, WORDS, LONGS = ["i16", "half", "bfloat"], ["i32", "float"], ["i64", "double"]
FLOATS, INTEGERS = ["float", "double", "half", "bfloat"], ["i32", "i64"]
BUFFER_DATA = [
    *WORDS, "i8", *SHORTS, *LONGS, "i96", "i128", "ptr", GLOBAL, LDS,
    *vectors(["i8", *SHORTS, *WORDS, *LONGS], 1, 2), *vectors(["i8", *SHORTS, *WORDS], 4),
    *vectors([*SHORTS, *WORDS], 3), *vectors(SHORTS, 6), *vectors(["i8", *SHORTS], 8),
    *vectors(["i8"], 12, 16),
]  # fmt: skip
FORMAT_DATA = ["float", "half", *vectors(["float", "half"], 2, 3, 4)]
TRANSPOSED = ["i32", *vectors(["i32"], 2, 3, 4), *vectors(SHORTS, 4, 8), *vectors(["i8"], 8)]
LDS_LOAD_SIZES = [{2: size} for size in (4, 1, 2, 12, 16)]


class Forms(NamedTuple):
    """Each of `types` (one type, or one for each open place) with each of `constants`."""

    types: list = ((),)
    constants: list = ({},)
    selectors: str = ""
    """Beside those of the open types; `use` also tries each call with its result unused."""
    any_type: bool = False
    """Whether LLVM splits or widens other types to the first."""


def dpp_forms(index):
    controls = [{index: first, index + 1: 15, index + 2: 15} for first, _, _ in DPP_CONTROLS]
    return Forms(["i32"], controls, f"dpp:{index}", any_type=True)


# The first pattern that matches all of an intrinsic's name decides. The others have one form.
FORMS = {
    r".*buffer\.atomic\.fadd": Forms(["float", "double", *vectors(SHORTS[1:], 2)], selectors="use"),
    r".*buffer\.atomic\.f(min|max)": Forms(["float", "double"]),
    r".*buffer\.atomic\.(cond\.sub|sub\.clamp)\.u32": Forms(["i32"], selectors="use"),
    r".*buffer\.atomic\.swap": Forms([*WORDS, *LONGS]),
    r".*buffer\.atomic\..*": Forms(INTEGERS),
    r".*buffer\.load\.lds|global\.load\.lds": Forms([()], LDS_LOAD_SIZES, "value:2"),
    r"load\.to\.lds": Forms([GLOBAL, FAT_BUFFER, "ptr"], LDS_LOAD_SIZES, "value:2"),
    r".*(buffer\.(load|store)\.format|tbuffer\..*)": Forms(FORMAT_DATA),
    r".*atomic\.buffer\.load|s\.buffer\.load": Forms(["i32"], any_type=True),
    r".*buffer\.(load|store)": Forms(BUFFER_DATA),
    r"make\.buffer\.rsrc": Forms([(BUFFER, GLOBAL)], any_type=True),
    r"update\.dpp": dpp_forms(2),
    r"mov\.dpp": dpp_forms(1),
    r"(ds|global)\.(load|read)\.tr.*": Forms(TRANSPOSED),
    r"(cluster\.load|.*\.load\.monitor)\.b\d+": Forms(["i32", *vectors(["i32"], 2, 4)]),
    r"(inverse\.)?ballot|s\.sendmsg\.rtn|ds\..*gs\.reg\.rtn": Forms(INTEGERS),
    r"s\.(quadmask|wqm)": Forms([(kind, kind) for kind in INTEGERS]),
    r"icmp": Forms(list(itertools.product(INTEGERS, INTEGERS)), [{2: 32}]),
    r"fcmp": Forms(list(itertools.product(INTEGERS, FLOATS[:3])), [{2: 1}]),
    r"frexp\.exp": Forms([("i32", "float"), ("i32", "double"), ("i16", "half")]),
    r"r(cp|sq)(\.clamp)?|sqrt|sin|cos|tanh|exp2|log(\.clamp)?|fract|frexp\.mant|class|fmed3"
    r"|div\..*|trig\.preop|fmad\.ftz": Forms(FLOATS),
    r"wave\.reduce\.f.*": Forms(["float", "double"]),
    r"wave\.reduce\..*|[su]bfe|mul\.[iu]24": Forms(INTEGERS),
    r"bitop3": Forms(["i32", "i16"]),
    r"global\.atomic\.f(min|max)\.num": Forms([("float", GLOBAL, "float")]),
    r"ds\.(append|consume)": Forms([LDS]),
    r"addrspacecast\.nonnull": Forms([("ptr", LDS)], any_type=True),
    r"s\.barrier\.(signal|signal\.isfirst|wait)": Forms([()], [{0: -1}]),
    r"image\.bvh\.intersect\.ray": Forms(
        list(itertools.product(INTEGERS, vectors(["float", "half"], 3)))
    ),
}
# What only LLVM's own passes and graphics shaders may call.
NOT_FOR_KERNELS = (
    r"if|else|if\.break|loop|end\.cf|cs\.chain|call\.whole\.wave|reloc\.constant"
    r"|init\.exec\.from\.input|set\.inactive\.chain\.arg|ds\.ordered\..*"
    r"|interp\.(inreg\..*|.*\.rtz\.f16)"
)
SHARED_FORMS_TRIED = 2


class Probes(NamedTuple):
    selectors: str
    calls: list[Call]

    def variant(self, call):
        return variant_of(self.selectors, *call.query()[1:])


def same_as(name):
    """The raw, pointer-taking intrinsic whose instruction a buffer intrinsic shares."""
    return re.sub(r"^(raw|struct)\.(ptr\.)?", "raw.ptr.", name)


@functools.cache
def all_probes():
    """By name: every intrinsic that a kernel may call, but of the images only clang's."""
    reached = [call for calls in intrinsic_calls().values() for call in calls]
    found = {}
    for name, signature in sorted(signatures().items()):
        if rows := [row for row in matrix_instructions() if row.name == name]:
            found[name] = _matrix_probes(signature, rows)
        elif re.match(r"image\.(?!bvh)", name):
            if calls := [call for call in dict.fromkeys(reached) if call.name == name]:
                found[name] = Probes(_type_selectors(signature)[0], calls)
        elif not re.fullmatch(NOT_FOR_KERNELS, name):
            found[name] = _listed_probes(signature)
    return found


def _type_selectors(signature):
    return [place if place == "result" else f"type:{place}" for place in signature.open_places()]


def _listed_probes(signature):
    matching = (forms for pattern, forms in FORMS.items() if re.fullmatch(pattern, signature.name))
    forms = next(matching, Forms(any_type=True))
    calls = [
        signature.call((types,) if isinstance(types, str) else types, constants, used)
        for types in forms.types
        for constants in forms.constants
        for used in ((True, False) if "use" in forms.selectors else (True,))
    ]
    if same_as(signature.name) != signature.name:
        calls = calls[:SHARED_FORMS_TRIED]
    selectors = [] if forms.any_type else _type_selectors(signature)
    return Probes(" ".join([*selectors, *forms.selectors.split()]), calls)


def _matrix_probes(signature, rows):
    roles, places = rows[0].operands, signature.open_places()
    if rows[0].a == MIXED:
        pairs = itertools.product(("fp8", "fp6", "fp4"), repeat=2)
        rows = [rows[0].with_types(a, b) for a, b in pairs]
    calls = []
    for row in rows:
        indices = ["i32", "i16", "i8", "i64", "<2 x i32>"] if row.kind == "swmmac" else ["i32"]
        halves = (0, 1) if "opsel" in roles else (0,)
        for wave, index, opsel in itertools.product(row.wave_sizes, indices, halves):
            types = {role: row.llvm_type(role, wave) for role in "abcd"} | {"index": index}
            values = {"opsel": opsel}
            if "a_format" in roles:
                values = {f"{x}_format": MIXED_FORMATS.index(getattr(row, x)) for x in "ab"}
            calls.append(
                signature.call(
                    [types["d" if place == "result" else roles[place]] for place in places],
                    {roles.index(role): value for role, value in values.items() if role in roles},
                )
            )
    opsel = [f"value:{roles.index('opsel')}"] if "opsel" in roles else []
    return Probes(" ".join(_type_selectors(signature) + opsel), list(dict.fromkeys(calls)))
