"""Atomics that LLVM 22 cannot select."""

from __future__ import annotations

from drylane.codegen.workarounds.module import NAME, VALUE, Module

_LOOP = """
define internal i32 {name}({pointer} %p, i32 %x) alwaysinline {{
start:
  br label %again
again:
  %old = phi i32 [ 0, %start ], [ %seen, %again ]
  %new = call i32 @llvm.usub.sat.i32(i32 %old, i32 %x)
  %pair = cmpxchg {volatile}{pointer} %p, i32 %old, i32 %new {order} monotonic
  %seen = extractvalue {{ i32, i1 }} %pair, 0
  %is_done = extractvalue {{ i32, i1 }} %pair, 1
  br i1 %is_done, label %done, label %again
done:
  ret i32 %old
}}
"""


def subtract_in_a_loop(module: Module) -> None:
    """`usub_sat` has no instruction for LDS before gfx12, and from then on none for flat memory."""
    loops = []

    def call(result: str, volatile: str, pointer: str, place: str, value: str, order: str) -> str:
        name = "@" + module.name()[1:]
        loops.append(_LOOP.format(name=name, volatile=volatile, pointer=pointer, order=order))
        return f"{result} = call i32 {name}({pointer} {place}, i32 {value})"

    if "usub_sat" in module.text:
        module.tidy()
        start = rf"({NAME}) = atomicrmw (volatile )?usub_sat (ptr(?: addrspace\(3\))?)"
        place = rf"{NAME}|@\S+|(?!addrspace\()[^%\n]*\)"
        module.rewrite(rf"{start} ({place}), i32 ({VALUE}) ([^,]*), align \d+", call)
        module.text += "".join(loops)


def hide_narrow_zeros(module: Module) -> None:
    """An atomic that changes nothing becomes a sum with 0, and one of under 32 bits stays so."""

    def hide(start: str, type: str) -> str:
        return f"{start}{type} {module.unknown_zero(type)}"

    if " = atomicrmw " in module.text:
        start = rf"({NAME} = atomicrmw (?:volatile )?(?:sub|x?or) .*?, )"
        module.rewrite(rf"{start}(i8|i16) 0(?= )", hide)
