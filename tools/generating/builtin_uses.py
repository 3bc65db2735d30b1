"""clang's AMDGPU builtins, a valid use of each, and the intrinsics that clang turns it into."""

import functools
import re
from typing import NamedTuple

from drylane.target.intrinsics import PREFIX
from drylane.target.requirements import names_in

from generating.calls import Call
from generating.programs import TRIPLE, include_folder, output_of
from generating.signatures import signatures

# Without the verifier, since some prototypes fail to ask for the constants that LLVM needs
CLANG = (
    "clang-22", "-cc1", "-triple", TRIPLE, "-x", "c", "-std=c23", "-w", "-ferror-limit", "0",
    "-disable-llvm-verifier",
)  # fmt: skip

SCALARS = {
    "v": "void", "b": "_Bool", "c": "char", "s": "short", "i": "int", "h": "__fp16",
    "x": "_Float16", "y": "__bf16", "f": "float", "d": "double",
    "Qb": "__amdgpu_buffer_rsrc_t", "Qt": "__amdgpu_texture_t",
}  # fmt: skip
MODIFIERS = {"U": "unsigned ", "S": "signed ", "L": "long ", "W": "long long ", "Z": "", "I": ""}
# One type of a prototype: modifiers, vector kind and length, modifiers, base, qualifiers, pointer
TYPE_CODE = re.compile(r"([IUSLWZ]*)(?:([VE])(\d+))?([IUSLWZ]*)(Q.|[a-z])([CD]*)(\*\d*)?")

# Constant arguments for which 0 will not do, and others that must be constant though the type
# does not say so. The key is a pattern for the name, and indices may count from the end.
ARGUMENTS = {
    r"(global_load_lds|load_to_lds|(raw|struct)_ptr_buffer_load_lds)$": {2: "4"},
    r"fence": {0: "__ATOMIC_SEQ_CST"},
    r"atomic_(inc|dec)": {2: "__ATOMIC_SEQ_CST"},
    r"[usf]icmpl?$": {2: "32"},
    r"fcmpf?$": {2: "1"},
    r"image_(sample|gather4)": {0: "1", -3: "0", -2: "0", -1: "0"},
    r"image_store.*_v4f": {1: "15", -2: "0", -1: "0"},
    r"image_load": {0: "1", -2: "0", -1: "0"},
    r"image_store": {1: "1", -2: "0", -1: "0"},
    r"ds_f(add|min|max)f": {2: "0", 3: "0", 4: "0"},
    r"s_barrier_(signal|signal_isfirst|wait)$": {0: "-1"},
}
# Those that clang checks by hand have no prototype to go by.
PROTOTYPES = {"mov_dpp": "iiIiIiIiIb", "update_dpp": "iiiIiIiIiIb", "mov_dpp8": "UiUiIUi"}

PRELUDE = (
    "#define EXT(T, N) typeof(({ typedef T V __attribute__((ext_vector_type(N))); (V){}; }))\n"
)
LLVM_TYPE = (
    r"\{[^}]*\}|<[^>]*>|ptr addrspace\(\d+\)|ptr|void|i\d+|half|bfloat|float|double|metadata"
)


class Builtin(NamedTuple):
    name: str
    prototype: str
    features: str

    def use(self):
        """A C statement on one line that calls the builtin and keeps the result."""
        short = self.name.removeprefix("__builtin_amdgcn_")
        result, *parameters = TYPE_CODE.findall(PROTOTYPES.get(short, self.prototype))
        given = next((v for pattern, v in ARGUMENTS.items() if re.match(pattern, short)), {})
        arguments = list(map(_argument, parameters))
        for index, argument in given.items():
            arguments[index] = argument
        call = f"{self.name}({', '.join(arguments)})"
        if _c_type(result) == "void":
            return f"{call};"
        return f"*(typeof({_c_type(result)}) *)memory = {call};"


def _c_type(code):
    before, vector, count, after, base, qualifiers, pointer = code
    text = "".join(MODIFIERS[letter] for letter in before + after) + SCALARS[base]
    if vector == "V":
        text += f" __attribute__((vector_size({count} * sizeof({text}))))"
    elif vector:
        text = f"EXT({text}, {count})"
    text += " const" * ("C" in qualifiers) + " volatile" * ("D" in qualifiers)
    if pointer[1:]:
        text += f" __attribute__((address_space({pointer[1:]})))"
    return text + " *" * bool(pointer)


def _argument(code):
    if "I" in code[0] + code[3]:
        return "0"
    if code[4:] == ("c", "C", "*"):
        return '"agent"'
    return f"*(typeof({_c_type(code)}) *)memory"


@functools.cache
def builtins():
    table = (include_folder() / "clang/Basic/BuiltinsAMDGPU.def").read_text()
    row = r'^(?:TARGET_)?BUILTIN\((__builtin_amdgcn_\w+),\s*"([^"]*)",\s*"[^"]*"(?:,\s*"([^"]*)")?'
    return [Builtin(*fields) for fields in re.findall(row, table, re.MULTILINE)]


def one_function_using(chosen):
    """C source in which line N + 3 uses `chosen[N]`."""
    return "\n".join([PRELUDE + "void f(void *memory) {", *(b.use() for b in chosen), "}"])


@functools.cache
def bodies():
    """For each builtin's name, the LLVM IR that clang emits for a use of it."""
    found = {}
    for wave, other in ((32, 64), (64, 32)):
        chosen = [
            builtin
            for builtin in builtins()
            if builtin.name not in found and f"wavefrontsize{other}" not in builtin.features
        ]
        features = {name for builtin in chosen for name in names_in(builtin.features)}
        features.add(f"wavefrontsize{wave}")
        flags = [word for name in features for word in ("-target-feature", f"+{name}")]
        functions = [f"void use{b.name}(void *memory) {{ {b.use()} }}\n" for b in chosen]
        command = (*CLANG, "-target-cpu", "gfx1030", *flags, "-emit-llvm", "-o", "-")
        module = output_of(*command, input=PRELUDE + "".join(functions))
        found.update(re.findall(r"^define [^@]*@use(\w+)(.*?)^}", module, re.M | re.S))
    return found


@functools.cache
def intrinsic_calls():
    """For each builtin's name, its calls to AMDGPU intrinsics."""
    return {name: list(dict.fromkeys(_calls_in(body))) for name, body in bodies().items()}


def _calls_in(body):
    attributes = r"(?:[a-z]+ (?:\d+ )?|\w+\([^)]*\) )*?"
    pattern = rf"call {attributes}({LLVM_TYPE}) @{PREFIX}([\w.]+)\((.*)\)"
    for result, name, arguments in re.findall(pattern, body):
        while name not in signatures():  # drop the suffixes of overloaded types
            name = name.rsplit(".", 1)[0]
        pairs = re.findall(rf"({LLVM_TYPE}) ([^,]+)", arguments)
        values = {"true": "1", "false": "0"}
        constants = [(i, values.get(value, value)) for i, (_, value) in enumerate(pairs)]
        numbers = dict.fromkeys(signatures()[name].immediates, 0)
        numbers |= {i: int(value) for i, value in constants if re.fullmatch(r"-?\d+", value)}
        yield Call(name, result, tuple(kind for kind, _ in pairs), tuple(sorted(numbers.items())))
