"""A call to an intrinsic, as plain data and as a kernel that makes it."""

from typing import NamedTuple

from drylane.target.intrinsics import PREFIX

from generating.programs import TRIPLE

# LLVM folds these away, or selects them differently, unless their first operand varies by lane.
ACROSS_LANES = ("permlane", "wave.reduce", "wave.shuffle", "read", "ballot", "set.inactive")


class Call(NamedTuple):
    """`name` follows `llvm.amdgcn.`; `constants` has (operand index, value) pairs."""

    name: str
    result: str
    operands: tuple[str, ...]
    constants: tuple[tuple[int, int], ...] = ()
    used: bool = True

    def query(self):
        """The arguments for `intrinsics.requirement`."""
        return PREFIX + self.name, self.result, self.operands, dict(self.constants), self.used

    def kernel(self, symbol):
        constants = dict(self.constants)
        parameters, arguments = ["ptr addrspace(1) %out"], []
        for index, kind in enumerate(self.operands):
            if kind == "metadata":
                arguments.append('metadata !{!"agent"}')
            elif index in constants:
                arguments.append(f"{kind} {constants[index]}")
            else:
                parameters.append(f"{kind} %a{index}")
                arguments.append(parameters[-1])
        lines = [f"define amdgpu_kernel void @{symbol}({', '.join(parameters)}) {{"]
        if self.name.startswith(ACROSS_LANES):
            kind = self.operands[0]
            lines += [
                f"%lane = call i32 @{PREFIX}workitem.id.x()",
                f"%own = getelementptr {kind}, ptr addrspace(1) %out, i32 %lane",
                f"%varying = load {kind}, ptr addrspace(1) %own",
            ]
            arguments[0] = f"{kind} %varying"
        call = f"call {self.result} @{PREFIX}{self.name}({', '.join(arguments)})"
        if self.result != "void" and self.used:
            lines += [f"%r = {call}", f"store {self.result} %r, ptr addrspace(1) %out"]
        else:
            lines.append(call)
        return "\n  ".join(lines) + "\n  ret void\n}\n"


def module_of(calls):
    kernels = (call.kernel(f"k{number}") for number, call in enumerate(calls))
    return f'target triple = "{TRIPLE}"\n' + "".join(kernels)
