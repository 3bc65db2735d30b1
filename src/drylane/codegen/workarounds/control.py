"""What LLVM 22 gets wrong about the ways that lanes take."""

from __future__ import annotations

import re

from drylane.codegen.workarounds.module import NAME, Module

_BLOCK = re.compile(r'\n(?=(?:[-\w.$]+|"[^"\n]*"):)')
_HEAD = re.compile(r'([-\w.$]+|"[^"\n]*"):(.*)')
_PHI = re.compile(
    rf"\n  {NAME} = phi (?:(?:fast|reassoc|nnan|ninf|nsz|arcp|contract|afn) )*(.*?) \[ .*"
)
_INCOMING = re.compile(rf"\[ ({NAME}), ({NAME}) \]")


def pin_incoming_values(module: Module) -> None:
    """The structuriser hoists what is free out of an `else`, and then loses it on the way to a phi.

    It is right only where one branch leads to that block and two to the phi. Elsewhere each value
    goes through two free instructions, since it leaves one whose operand is in the same block.
    """
    if " = phi " in module.text:
        for function in module.functions():
            module.text = _pinned(module, function)


def _pinned(module: Module, function: str) -> str:
    entry, *blocks = _BLOCK.split(function)
    jumping = {}
    for i, block in enumerate(blocks):
        if (head := _HEAD.match(block)) and "\n  br label " in block:
            jumping["%" + head[1]] = i, head[2].count("%") > 1 or "\n  switch " in function
    added = [""] * len(blocks)

    def in_phi(phi: re.Match[str]) -> str:
        def pin(incoming: re.Match[str]) -> str:
            i, has_several_ways_in = jumping.get(incoming[2], (None, False))
            if i is None or not (has_several_ways_in or phi[0].count(" ], [ ") > 1):
                return incoming[0]
            # The second member stays poison, so that the freeze cannot be simplified away.
            pair, (packed, frozen, value) = f"{{ {phi[1]}, i32 }}", (module.name() for _ in "abc")
            added[i] += f"\n  {packed} = insertvalue {pair} poison, {phi[1]} {incoming[1]}, 0"
            added[i] += f"\n  {frozen} = freeze {pair} {packed}"
            added[i] += f"\n  {value} = extractvalue {pair} {frozen}, 0"
            return f"[ {value}, {incoming[2]} ]"

        return _INCOMING.sub(pin, phi[0])

    blocks = [_PHI.sub(in_phi, block) if " = phi " in block else block for block in blocks]
    for i, lines in enumerate(added):
        if lines:
            blocks[i] = blocks[i].replace("\n  br label ", f"{lines}\n  br label ")
    return "\n".join([entry, *blocks])


def hide_masked_thread_ids(module: Module) -> None:
    """`thread & mask` is taken for uniform if the mask clears the lane, even if that is not."""

    def hide(start: str, *operands: str) -> str | None:
        if ids.isdisjoint(operands):
            return None
        return start + ", ".join(module.obscured("i32", x) if x in ids else x for x in operands)

    if re.search(rf" = and i32 {NAME}, %", module.text):
        for function in module.functions():
            ids = set(
                re.findall(rf"\n  ({NAME}) = [^@\n]*@llvm\.amdgcn\.workitem\.id\.x\(", function)
            )
            module.rewrite(rf"({NAME} = and i32 )({NAME}), ({NAME})", hide)
