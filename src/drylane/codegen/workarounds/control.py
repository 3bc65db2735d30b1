"""What LLVM 22 gets wrong about the ways that lanes take."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable

from drylane.codegen.workarounds.module import DEFINITION, NAME, Module, named

_BLOCK = r'\n(?=(?:[-\w.$]+|"[^"\n]*"):)'
_HEAD = r'([-\w.$]+|"[^"\n]*"):(.*)'
_PHI = rf"\n  {NAME} = phi (?:(?:fast|reassoc|nnan|ninf|nsz|arcp|contract|afn) )*(.*?) \[ .*"
_INCOMING = rf"\[ ({NAME}), ({NAME}) \]"
_DIVERGENT = (
    r"^(?:atomicrmw|cmpxchg)|^load .*addrspace\(5\)|call [^@]*(?:@(?!llvm\.)| asm )"
    r"|@llvm\.amdgcn\.(?:workitem|mbcnt|.*atomic|.*dpp|ds\.|perml|s?mfma|s?wmma)"
)
_UNIFORM = r"@llvm\.amdgcn\.(?:read(?:first)?lane|ballot)"
_SCALAR = r"(i(?:8|16|32|64)|half|bfloat|float|double)\b"
_SCALAR_RESULT = (
    rf"(?:trunc|[sz]ext|bitcast|fp\w+|[su]itofp) .* to {_SCALAR}$|extractelement <\d+ x {_SCALAR}"
    rf"|select [\w ]*i1 [^,]*, {_SCALAR}|(?:tail )?call [^@<{{]*{_SCALAR} @llvm\.(?!amdgcn)"
    rf"|(?:f?add|f?sub|f?mul|[fsu]div|[su]rem|and|x?or|shl|[al]shr|fneg|freeze)"
    rf" (?:[a-z]+ )*?{_SCALAR}"
)


def pin_incoming_values(module: Module) -> None:
    """The structuriser hoists what is free out of an `else`, and then loses it on the way to a phi.

    It is right only where one branch leads to that block and two to the phi. Elsewhere each value
    goes through two free instructions, since it leaves one whose operand is in the same block.
    """
    if " = phi " in module.text:
        for function in module.functions():
            module.text = _pinned(module, function)


def _pinned(module: Module, function: str) -> str:
    entry, *blocks = re.split(_BLOCK, function)
    jumping = {}
    for i, block in enumerate(blocks):
        if (head := re.match(_HEAD, block)) and "\n  br label " in block:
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

        return re.sub(_INCOMING, pin, phi[0])

    blocks = [re.sub(_PHI, in_phi, block) if " = phi " in block else block for block in blocks]
    for i, lines in enumerate(added):
        if lines:
            blocks[i] = blocks[i].replace("\n  br label ", f"{lines}\n  br label ")
    return "\n".join([entry, *blocks])


def keep_loop_results_in_vgprs(module: Module) -> None:
    """A value that only the code generator finds uniform is read from its SGPR after the loop.

    Lanes that left early then get that of the last round.
    """

    def hide(result: str, instruction: str, metadata: str) -> str | None:
        if result not in leaving or not (type := _scalar_type(instruction)):
            return None
        return named(result, type, module.hidden(type, module.add(instruction + metadata)))

    if module.opt_level and " = phi " in module.text:
        for function in module.functions():
            if leaving := _leaving_divergent_loops(function, module.definitions):
                module.rewrite(rf"({NAME}) = (.*?)((?:, !.*)?)(?=\n)", hide)


def _scalar_type(instruction: str) -> str | None:
    """Of a result that the code generator may simplify, where that is no vector or flag."""
    found = re.match(_SCALAR_RESULT, instruction)
    return next(filter(None, found.groups())) if found else None


def _leaving_divergent_loops(function: str, define: Callable[[], dict[str, str]]) -> set[str]:
    entry, *others = re.split(_BLOCK, function)
    blocks = {"": entry} | {"%" + head[1]: b for b in others if (head := re.match(_HEAD, b))}
    successors = {name: re.findall(rf"label ({NAME})", block) for name, block in blocks.items()}
    if not (loops := _loops(successors)):
        return set()
    definitions, is_kernel = define(), "amdgpu_kernel" in entry.partition("@")[0]

    def is_divergent(*values: str) -> bool:
        seen, pending = set(values), list(values)
        while pending:
            if (definition := definitions.get(value := pending.pop())) is None:
                if not is_kernel and value not in blocks:
                    return True
            elif re.search(_DIVERGENT, definition):
                return True
            elif not re.search(_UNIFORM, definition):
                pending += (new := set(re.findall(NAME, definition)) - seen)
                seen |= new
        return False

    leaving = set()
    for body in loops:
        exits = "".join(blocks[each] for each in body if not body.issuperset(successors[each]))
        if is_divergent(*re.findall(rf"\n  (?:br|switch) i\d+ ({NAME})", exits)):
            outside = "".join(block for name, block in blocks.items() if name not in body)
            inside = dict(DEFINITION.findall("".join(blocks[each] for each in body)))
            leaving |= set(filter(is_divergent, inside.keys() & re.findall(NAME, outside)))
    return leaving


def _loops(successors: dict[str, list[str]]) -> list[set[str]]:
    """The blocks of each. The first block, or where that has a label the second, is the entry."""
    predecessors, latches = defaultdict(list), defaultdict(list)
    start = "" if successors[""] else next(filter(None, successors), "")
    path, seen = {start: iter(successors[start])}, {start}
    while path:
        block = next(reversed(path))
        if (target := next(path[block], None)) is None:
            del path[block]
            continue
        predecessors[target].append(block)
        if target in path:
            latches[target].append(block)
        elif target not in seen:
            seen.add(target)
            path[target] = iter(successors[target])
    loops = []
    for header, pending in latches.items():
        loops.append(body := {header})
        while pending:
            if (block := pending.pop()) not in body:
                body.add(block)
                pending += predecessors[block]
    return loops


def keep_merged_halves_in_vgprs(module: Module) -> None:
    """On gfx11, a uniform 16-bit value from a VGPR can be left undefined on its way to a phi."""

    def hide(result: str, instruction: str, metadata: str) -> str | None:
        type = merged.get(result)
        if not type or instruction.startswith("phi "):
            return None
        if type == "i16" and not instruction.startswith(("load ", "bitcast ")):
            return None  # a uniform counter stays scalar
        return named(result, type, module.hidden(type, module.add(instruction + metadata)))

    phi = r" = phi (?:[a-z]+ )*?(half|bfloat|i16) (\[.*)"
    if re.search(phi, module.text):
        for function in module.functions():
            merged = {
                value: type
                for type, ways in re.findall(phi, function)
                for value, _ in re.findall(_INCOMING, ways)
            }
            module.rewrite(rf"({NAME}) = (.*?)((?:, !.*)?)(?=\n)", hide)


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
