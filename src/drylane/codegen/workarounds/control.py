"""What LLVM 22 gets wrong about the ways that lanes take."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import lru_cache, partial

from drylane.codegen.workarounds.module import DEFINITION, NAME, Module, named

_BLOCK = r'\n(?=(?:[-\w.$]+|"[^"\n]*"):)'
_HEAD = r'([-\w.$]+|"[^"\n]*"):(.*)'
_PHI = rf"\n  {NAME} = phi (?:(?:fast|reassoc|nnan|ninf|nsz|arcp|contract|afn) )*(.*?) \[ .*"
_INCOMING = rf"\[ ({NAME}), ({NAME}) \]"
_TARGET = rf"label ({NAME})"
_FREE = (
    rf"\n  ({NAME}) = (?:trunc|zext|\w+cast|ptrtoint|inttoptr|getelementptr|freeze|fneg"
    r"|(?:extract|insert)\w+|shufflevector|(?:tail )?call [^@\n]*@llvm\.fabs\.)"
)
_DIVERGENT = (
    r"^(?:atomicrmw|cmpxchg)|^load .*addrspace\(5\)|call [^@]*(?:@(?!llvm\.)| asm )"
    r"|@llvm\.amdgcn\.(?:workitem|mbcnt|.*atomic|.*dpp|ds\.|perml|s?mfma|s?wmma)"
)
_UNIFORM = r"@llvm\.amdgcn\.(?:read(?:first)?lane|ballot)"
_SCALAR = r"\b(i(?:8|16|32|64)|half|bfloat|float|double)\b"
_SCALAR_RESULT = (
    rf"(?:trunc|[sz]ext|bitcast|fp\w+|[su]itofp) .* to {_SCALAR}$|extractelement <\d+ x {_SCALAR}"
    rf"|select [\w ]*i1 [^,]*, {_SCALAR}|(?:tail )?call [^@<{{]*{_SCALAR} @llvm\.(?!amdgcn)"
    rf"|(?:f?add|f?sub|f?mul|[fsu]div|[su]rem|and|x?or|shl|[al]shr|fneg|freeze)"
    rf" (?:[a-z]+ )*?{_SCALAR}"
)


def split_edges_of_irreducible_loops(module: Module) -> None:
    """A loop with several entries gets one header, and a block that branches to two of them then
    loses the values of one branch. So each branch gets a block of its own, which is not empty.
    """
    if " = phi " in module.text:
        for function in module.functions():
            blocks, successors, loops = _graph(function)
            if any("" in body for body in loops):
                module.text = _with_split_edges(module, blocks, successors)


def _with_split_edges(
    module: Module, blocks: dict[str, str], successors: dict[str, list[str]]
) -> str:
    ways_in = Counter(target for targets in successors.values() for target in targets)
    edges: dict[tuple[str, str], list[str]] = defaultdict(list)
    added = []

    def split(source: str, found: re.Match[str]) -> str:
        if not ways_in[source] or len(successors[source]) < 2 or ways_in[target := found[1]] < 2:
            return found[0]
        edges[source, target].append(edge := module.name())
        added.append(f'{edge[1:]}:\n  call void asm sideeffect "", ""()\n  br label {target}\n')
        return f"label {edge}"

    def in_phi(target: str, phi: re.Match[str]) -> str:
        seen = Counter[str]()  # a block stands in a phi once for each of its branches

        def rename(way: re.Match[str]) -> str:
            seen[source := way[1]] += 1
            own = edges.get((source, target))
            return f", {own[seen[source] - 1]} ]" if own else way[0]

        return re.sub(rf", ({NAME}) \]", rename, phi[0])

    texts = {name: re.sub(_TARGET, partial(split, name), text) for name, text in blocks.items()}
    first, *rest = (re.sub(_PHI, partial(in_phi, name), text) for name, text in texts.items())
    return "\n".join([first, *rest[:-1], *added, rest[-1]])


def pin_incoming_values(module: Module) -> None:
    """The structuriser hoists what is free out of an `else`, and then loses it on the way to a phi.

    It is right only where one branch leads to that block and two to the phi. Elsewhere each value
    goes through two free instructions, since it leaves one whose operand is in the same block.
    A conditional branch may yet get a block of its own, into which what is free then sinks.
    """
    if " = phi " in module.text:
        for function in module.functions():
            module.text = _pinned(module, function)


def _pinned(module: Module, function: str) -> str:
    blocks, successors, loops = _graph(function)
    ways_in = Counter(target for targets in successors.values() for target in targets)
    gets_more_ways = "\n  switch " in function or any(
        len({target for block in body for target in successors[block]} - body) > 1 for body in loops
    )
    free = set(re.findall(_FREE, function))
    pins: dict[tuple[str, str], str] = {}
    added: dict[str, str] = defaultdict(str)

    def in_phi(phi: re.Match[str]) -> str:
        def pin(incoming: re.Match[str]) -> str:
            value, block = key = incoming[1], incoming[2] if incoming[2] in blocks else ""
            if len(successors[block]) > 1 and value not in free:
                return incoming[0]
            is_joined = len(successors[block]) == 1 and ways_in[block] > 1
            if not (gets_more_ways or is_joined or phi[0].count(" ], [ ") > 1):
                return incoming[0]
            if key not in pins:
                # The second member stays poison, so that the freeze cannot be simplified away.
                pair, packed, frozen = f"{{ {phi[1]}, i32 }}", module.name(), module.name()
                pins[key] = module.name()
                added[block] += f"\n  {packed} = insertvalue {pair} poison, {phi[1]} {value}, 0"
                added[block] += f"\n  {frozen} = freeze {pair} {packed}"
                added[block] += f"\n  {pins[key]} = extractvalue {pair} {frozen}, 0"
            return f"[ {pins[key]}, {incoming[2]} ]"

        return re.sub(_INCOMING, pin, phi[0])

    texts = {
        n: re.sub(_PHI, in_phi, text) if " = phi " in text else text for n, text in blocks.items()
    }
    for block, lines in added.items():
        end = max(texts[block].rfind("\n  br "), texts[block].rfind("\n  switch "))
        texts[block] = texts[block][:end] + lines + texts[block][end:]
    return "\n".join(texts.values())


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
    blocks, successors, loops = _graph(function)
    if not loops:
        return set()
    definitions, is_kernel = define(), _is_kernel(function)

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


@lru_cache(1)
def _graph(function: str) -> tuple[dict[str, str], dict[str, list[str]], list[set[str]]]:
    """Each block's text, its successors, and the loops. The entry is "", and has the head too."""
    entry, *others = re.split(_BLOCK, function)
    if others and entry.endswith("{"):  # the entry has a label
        entry += "\n" + others.pop(0)
    blocks = {"": entry} | {"%" + head[1]: b for b in others if (head := re.match(_HEAD, b))}
    successors = {name: re.findall(_TARGET, block) for name, block in blocks.items()}
    return blocks, successors, _loops(successors)


def _loops(successors: dict[str, list[str]]) -> list[set[str]]:
    """The blocks of each. One with several entries takes in all that leads to them."""
    predecessors, latches = defaultdict(list), defaultdict(list)
    path, seen = {"": iter(successors[""])}, {""}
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


def keep_spilled_masks(module: Module) -> None:
    """Unoptimised, a VGPR whose lanes take spilled SGPRs counts as new in each round of a loop.

    That loses the masks of the lanes that left in earlier rounds. Kernels spill to memory instead.
    Other functions cannot, and get VGPRs that are set aside for it.
    """
    functions = [] if module.opt_level else list(module.functions())
    if not any(_graph(function)[2] for function in functions):
        return
    if all(map(_is_kernel, functions)):
        module.options["amdgpu-spill-sgpr-to-vgpr"] = 0
    else:
        module.options["amdgpu-prealloc-sgpr-spill-vgprs"] = 1


def _is_kernel(function: str) -> bool:
    return "amdgpu_kernel" in function.partition("@")[0]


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
