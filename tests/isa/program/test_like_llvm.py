"""Each file must give the sections, symbols and relocations that llvm-mc gives."""

import random

import pytest

from drylane.objects.kernel_descriptor import fields_of
from drylane.target import CHIPS

from support.assembly import by_llvm, kernel, program, summary

SHOW = '.macro show a=A, b=B, c=C\n.ascii "[\\a|\\b|\\c]"\n.endm\n'
FILES = {
    "the present place": "s_nop 0\ns_add_u32 s0, s0, end - .\ns_mov_b32 s1, . - end\nend:",
    "numbers that are none": ".float nan, -nan, inf\n.double nan\n.dc.b 1\n.dc.w 2\n.dc.l 3",
    "blocks and wide numbers": """
.ds.l 2
.ds 1
.dcb.w 2, 7
.dcb.b 3, -1
.octa 1, 0x112233445566778899aabbccddeeff00
.base64 "AQID", "BA=="
.line 4
a: .type a, @common
""",
    "symbols with the names of modifiers": """
lds = 64
clamp = 1
offset = 4
v_add_u32 v0, lds - 4, v1 clamp
v_mov_b32 v0, clamp
ds_read_b32 v[clamp], v[offset] offset:offset
""",
    "spacing": """
x = 4
v_add_f32\tv[x],v[x + 1],  -v[ x+2 ] ,clamp
buffer_load_dword v1, v2, s[x:x+3], 0, offen, offset: 4 * x
v_cndmask_b32 v0, 0, v1 vcc
s_getreg_b32 s0, hwreg( HW_REG_MODE , x , 4 )
s_mov_b32\ts0, '\t'
x = 8
v_add_f32\tv[x],v[x + 1],  -v[ x+2 ] ,clamp
""",
    "a macro with the name of an instruction": """
s_nop 1
.macro s_nop n
s_sleep \\n
.endm
s_nop 1
.purgem s_nop
s_nop 1
""",
    "arguments": SHOW
    + """
show
show 1 2 3
show 1,,3
show 1 + 2, 3 -4 5
show (1, 2) (3 4), x
show v[0 + 1] s[2:3], -v1
show "two words", "", z
show b=7, a = 8
show 1 , 2
show .dot 1.5 a.b
show a<<2 b == c ~d
show 1 % 2
show |v1|, 2
""",
    "required and rest": """
.macro m first:req, rest:vararg
.byte \\first
.ifnb \\rest
m \\rest
.endif
.endm
m 1, 2 + 1, 5
""",
    "counters and joining": """
.macro m name
label_\\name\\()_\\@: .byte \\@, \\+
.globl label_\\name\\()_\\@
.endm
.macro other
.byte \\@
.endm
m a
other
m b
""",
    "altmacro": SHOW
    + """
n = 6
.altmacro
show %n*7, <a, b!>>, %(n-7)
.macro bare value, tail
.long value, \\value&0, tail&1
.endm
bare 4, 2
.noaltmacro
bare 9, 1
value = 1
tail = 3
""",
    "nested macros": """
.macro outer name, size
.macro \\name value
.fill \\size, 1, \\value
.endm
.endm
outer two, 2
two 7
.purgem two
outer two, 3
two 8
.macro .early n
.if \\n > 1
.exitm
.endif
.byte \\n
.endmacro
.early 1
.early 2
""",
    "repeats": """
i = 0
.rept 3
  .rept i
    .byte i, \\+
  .endr
  i = i + 1
.endr
.rept 0
nonsense
.endr
.irp x, 1, 2 + 3, 9
.short \\x
.endr
.irpc c, 0123
.byte \\c
.endr
""",
    "conditions": """
a = 2
here:
.if a == 1
 .byte 1
.elseif a == 2
 .if 0
  .error "no"
 .else
  .byte 2
 .endif
.else
 .byte 3
.endif
.ifdef here
.byte 4
.endif
.ifndef later
.byte 5
.endif
.ifc a b , a b
.byte 6
.endif
.ifnes "a", "b"
.byte 7
.endif
.iflt a - 3
.byte 8
.endif
.IF(. - here == 6)
.byte 9
.ENDIF
.if .amdgcn.gfx_generation_number == 9
.byte .amdgcn.gfx_generation_minor
.endif
later:
.end
nonsense
""",
    "comments": """
# a comment, with "one quote
.byte 1 ; two /* three
.byte 2 // "four
/* five
.byte 3 */ .byte 4, /* six */ ';', '"'
.ascii "; // /* \\" \\\\ \\101\\x42\\n"
x: # seven
""",
    "data": """
.data
.byte -128, 255
.short -1
.long 0xffffffff, -5
.quad -1, 1 << 40
.float 1.5, -0.1, 3
.double 2.5e-3, -inf
.asciz "a", "b"
.uleb128 624485, end - start
.sleb128 -123456
start:
.zero 3
.space 200, 9
.fill 2, 8, 0x01020304
.fill end - middle, 1, 5
middle:
.short 0
end:
.org . + 3, 1
.p2align 4, 0xee
.byte 1
.balign 64, 0, 4
.byte 2
.align 8
.bss
.zero 100
""",
    "variables": """
.long first, chain
first = 1
.long first
first = 2
.set chain, link + 1
.equ link, max(4, last)
.set last, 9
x = fwd + 1
.long x
x = 5
.long x
fwd = 20
""",
    "sections and symbols": """
.section .rodata.str,"aMS",@progbits,1
text: .asciz "hi"
.section ".my-data","aw"
.globl table, open
.hidden table
.type table,@object
table: .quad text + 1, open, table + 8, elsewhere
.long open - .
.size table, . - table
.pushsection .text.other,"ax",@progbits
.weak open
.protected open
open: .long 0
.popsection
.byte 1
.section .rodata,#alloc
.byte 2
.previous
.byte 3
.globl twin, number
twin = open
number = 77
.local own
.comm own, 12, 8
""",
    "branches": """
start:
1: s_cbranch_scc0 1f
s_branch 1b
1: s_cbranch_execz start
s_branch 1b
s_call_b64 s[0:1], end
.p2align 6
s_branch 3
end: s_endpgm
""",
    "addresses": """
s_getpc_b64 s[0:1]
.Lhere:
s_add_u32 s0, s0, table@rel32@lo+4
s_addc_u32 s1, s1, table@rel32@hi+12
s_add_u32 s0, s0, outside@gotpcrel32@lo+4
s_mov_b32 s2, outside@abs32@hi
s_add_u32 s0, s0, (.Lfar-.Lhere)&4294967295
s_addc_u32 s1, s1, (.Lhere-.Lfar)>>32
s_mov_b32 s3, .Lfar
.Lfar: s_endpgm
.rodata
.long 0
table: .long 1
""",
    "variables in instructions": """
w = later + 1
.set later, 2
a: buffer_load_dword v[w], off, s[4:7], w offset:w
b:
s_mov_b32 s0, b - a
""",
    "register counts": """
base = 10
v_mov_b32 v[base + 2], s7
.long .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr
.set .amdgcn.next_free_vgpr, 0
s_load_dwordx4 s[20:23], s[0:1], 0
v_mov_b32 v3, vcc_lo
.long .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr
""",
    "more metadata": kernel().replace("---", "---\nown: {3: True, 1: [y, -2, 010, true, 0.5]}"),
    "kernel": kernel(
        arguments="[{.name: !str n, .size: 0x8, .offset: 0, .value_kind: global_buffer, .is_const: true}]"
    ),
}


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_file(text):
    assert summary(program(text).object_file()) == summary(by_llvm(text))


@pytest.mark.parametrize("between", [62, 63, 64])
def test_the_branch_distance_that_gfx1010_cannot_take(between):
    text = f"s_branch a\ns_cbranch_scc1 b\n.rept {between - 1}\ns_sleep 1\n.endr\na: s_sleep 2\nb: s_endpgm"
    assert summary(program(text, "gfx1010").object_file()) == summary(by_llvm(text, "gfx1010"))


@pytest.mark.parametrize(
    "chip",
    ["gfx700", "gfx802", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1201", "gfx1250", "gfx11-generic"],
)  # fmt: skip
def test_descriptors(chip):
    rng, has = random.Random(chip), CHIPS[chip].has
    tied = "user_sgpr_count", "wavefront_size32", "shared_vgpr_count", "kernarg_size"
    fields = [f for f in fields_of(CHIPS[chip]).values() if f.has_directive and f.name not in tied]
    text = ""
    for number in range(40):
        values = {f.name: rng.randint(0, f.largest) for f in rng.sample(fields, number % 9)}
        if "user_sgpr_kernarg_preload_length" in values:
            values["user_sgpr_kernarg_preload_length"] %= 4
        values |= {"next_free_vgpr": rng.randint(4, 256), "next_free_sgpr": rng.randint(0, 90)}
        values["reserve_vcc"] = rng.randint(0, 1)
        if not has("architected-flat-scratch"):
            values["reserve_flat_scratch"] = rng.randint(0, 1)
        if has("gfx90a-insts"):
            values["accum_offset"] = 4 * rng.randint(1, values["next_free_vgpr"] // 4)
        settings = "".join(f".amdhsa_{name} {value}\n" for name, value in values.items())
        text += f".text\n.globl k{number}\nk{number}: .long 0\n.rodata\n"
        text += f".amdhsa_kernel k{number}\n{settings}.end_amdhsa_kernel\n"
    assert summary(program(text, chip).object_file()) == summary(by_llvm(text, chip))


def test_halves_of_registers_need_no_flag():
    text = "v_mov_b16 v1.h, v27.l\n.long .amdgcn.next_free_vgpr"
    wanted = by_llvm(text, "gfx1201", "-mattr=+real-true16")
    assert summary(program(text, "gfx1201").object_file()) == summary(wanted)
