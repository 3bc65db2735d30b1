"""Samples of every op of the llvm and rocdl dialects."""

import itertools
import re

from drylane.dialects.intrinsics import argument_names, intrinsic_name
from drylane.dialects.signatures import signature_text
from drylane.ir.literals.parser import parse_type
from drylane.ir.registry import find_spec

OPEN = {"any": "", "int": "i", "float": "b?f", "pointer": "!", "vector": "i"}
CANDIDATES = "!llvm.ptr<8> vector<8xi32> vector<8xf32> vector<8xf16> vector<8xbf16> f32 i64"


def function(body, arguments="", attributes=""):
    attributes = attributes and f" attributes {{{attributes}}}"
    return f"llvm.func @f({arguments}){attributes} {{\n{body}\nllvm.return\n}}\n"


def _spelled(kind):
    return re.sub(r"^p(\d+)", r"!llvm.ptr<\1>", re.sub(r"^v(\d+)(\w+)", r"vector<\1x\2>", kind))


def _choices(name, kind):
    candidates = CANDIDATES.replace("8xi32", "16xi32" if "wmma" in name else "8xi32").split()
    if name == "rocdl.ballot":
        return ["i64"]
    if "float" in kind and "wmma" not in name:
        return ["f32"]
    if kind == "any":
        return candidates[1:]
    return [type for type in candidates if re.match(f"(vector<\\d+x)?{OPEN[kind]}", type)]


def rocdl_sample(name):
    """A function that has the op in generic form: as it is, and with each immediate set to 1."""
    spec, intrinsic = find_spec(name), intrinsic_name(name)
    if intrinsic is None:
        result = "i64" if spec.results else ""
        return function(f'"{name}"() : () -> ({result})').replace("@f", f'@"{name}"')
    results, operands = (side.split() for side in signature_text(intrinsic)[:-1].split("("))
    immediates = [i for i, kind in enumerate(operands) if kind[0] == "#"]
    kinds = [kind.lstrip("#").partition(":")[0] for kind in results + operands]
    slots = argument_names(name) if "args" not in spec.slots else ["args"] * len(operands)
    for chosen in itertools.product(*[_choices(name, kind) for kind in kinds if kind in OPEN]):
        fresh = iter(chosen)
        types = [
            next(fresh) if k in OPEN else chosen[int(k[1:])] if k[0] == "$" else _spelled(k)
            for k in kinds
        ]
        returned, given = types[: len(results)], types[len(results) :]
        returned = [f"!llvm.struct<({', '.join(returned)})>"] if returned[1:] else returned
        pairs = [*zip(slots, given, strict=True), *zip(["res"], returned, strict=False)]
        if all(
            spec.slots[s].constraint.accepts(parse_type(t)) for s, t in pairs if s in spec.slots
        ):
            break
    lines = []
    for chosen in (None, *immediates):
        values, props = [], []
        for i, (slot, type) in enumerate(zip(slots, given, strict=True)):
            number = f"{int(i == chosen)} : {type}"
            if slot in spec.props:
                props.append(f"{slot} = {number}")
            elif i in immediates:
                values.append((f"%c{len(lines)}", type))
                lines.append(f"{values[-1][0]} = llvm.mlir.constant({number}) : {type}")
            else:
                values.append((f"%a{i}", type))
        names, spelled = (", ".join(value[side] for value in values) for side in (0, 1))
        result = returned[0] if spec.results else ""
        lines.append(f'"{name}"({names}) {{{", ".join(props)}}} : ({spelled}) -> ({result})')
    arguments = ", ".join(f"%a{i}: {type}" for i, type in enumerate(given))
    return function("\n".join(lines), arguments).replace("@f", f'@"{name}"')


V4 = "vector<4xf32>"
ARGUMENTS = (
    "%p: !llvm.ptr, %g: !llvm.ptr<1>, %b: i1, %c: i8, %i: i32, %j: i32, %l: i64, %f: f32, %d: f64, "
    f"%v: {V4}, %w: vector<4xi32>, %m: vector<4xi1>, %ps: vector<4x!llvm.ptr<1>>, "
    "%s: !llvm.struct<(i32, array<2 x f32>)>"
)
FAST = "{fastmathFlags = #llvm.fastmath<nnan, contract>}"


def _each(names, pattern):
    return [pattern.replace("NAME", name) for name in names.split()]


LLVM_OPS = [
    *_each("add sub mul shl", "llvm.NAME %i, %j overflow<nsw, nuw> : i32"),
    *_each("sdiv udiv ashr lshr", "llvm.NAME exact %w, %w : vector<4xi32>"),
    *_each("add sdiv and or xor srem urem", "llvm.NAME %i, %j : i32"),
    "llvm.or disjoint %i, %j : i32",
    *_each("fadd fsub fmul fdiv frem", f"llvm.NAME %v, %v {FAST} : {V4}"),
    "llvm.fneg %f {fastmathFlags = #llvm.fastmath<fast>} : f32",
    *_each("eq ne slt sle sgt sge ult ule ugt uge", 'llvm.icmp "NAME" %i, %j : i32'),
    'llvm.icmp "eq" %ps, %ps : vector<4x!llvm.ptr<1>>',
    *_each("_false oeq ogt oge olt ole one ord", 'llvm.fcmp "NAME" %f, %f : f32'),
    *_each("ueq ugt uge ult ule une uno _true", f'llvm.fcmp "NAME" %v, %v {FAST} : {V4}'),
    f"llvm.select %m, %v, %v {FAST} : vector<4xi1>, {V4}",
    "llvm.select %b, %p, %p : i1, !llvm.ptr",
    "llvm.freeze %i : i32",
    "llvm.trunc %l overflow<nuw> : i64 to i8",
    *_each("zext sext", "llvm.NAME %w : vector<4xi32> to vector<4xi64>"),
    "llvm.zext nneg %i : i32 to i64",
    "llvm.fpext %f : f32 to f64",
    f"llvm.fptrunc %v : {V4} to vector<4xbf16>",
    *_each("fptosi fptoui", "llvm.NAME %f : f32 to i16"),
    "llvm.fptoui %f : f32 to i1",
    *_each("sitofp uitofp", "llvm.NAME %i : i32 to f16"),
    "llvm.uitofp nneg %i : i32 to f32",
    "llvm.ptrtoint %g : !llvm.ptr<1> to i64",
    "llvm.inttoptr %i dereferenceable<bytes = 8, mayBeNull = true> : i32 to !llvm.ptr<3>",
    "llvm.addrspacecast %g : !llvm.ptr<1> to !llvm.ptr",
    f"llvm.bitcast %v : {V4} to i128",
    f"llvm.extractelement %v[%l : i64] : {V4}",
    f"llvm.insertelement %f, %v[%i : i32] : {V4}",
    f"llvm.shufflevector %v, %v [7, -1, 0] : {V4}",
    f"llvm.shufflevector %v, %v [0, 0] : {V4}",
    "llvm.extractvalue %s[1, 0] : !llvm.struct<(i32, array<2 x f32>)>",
    "llvm.insertvalue %f, %s[1, 1] : !llvm.struct<(i32, array<2 x f32>)>",
    *_each(
        "inbounds nusw nuw inbounds|nuw nusw|nuw",
        "llvm.getelementptr NAME %g[%l] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, f32",
    ),
    "llvm.getelementptr %p[-2, 1, %i] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<packed (i8, array<2 x f32>)>",
    "llvm.getelementptr %g[%w] : (!llvm.ptr<1>, vector<4xi32>) -> vector<4x!llvm.ptr<1>>, f32",
    "%stack = llvm.alloca %i x f64 {alignment = 16} : (i32) -> !llvm.ptr<5>",
    *_each("start end", "llvm.intr.lifetime.NAME %stack : !llvm.ptr<5>"),
    "llvm.load %g : !llvm.ptr<1> -> vector<3xf16>",
    "llvm.load volatile %p {alignment = 2, nontemporal, rocdl.last_use} : !llvm.ptr -> f32",
    "llvm.load %p invariant invariant_group dereferenceable<bytes = 4> : !llvm.ptr -> !llvm.ptr",
    'llvm.load %p atomic syncscope("agent") acquire {alignment = 4} : !llvm.ptr -> i32',
    "llvm.store %v, %g {alignment = 4, nontemporal} : vector<4xf32>, !llvm.ptr<1>",
    "llvm.store volatile %i, %p atomic seq_cst {alignment = 4} : i32, !llvm.ptr",
    *_each(
        "xchg add sub _and nand _or _xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat",
        "llvm.atomicrmw NAME %g, %i monotonic : !llvm.ptr<1>, i32",
    ),
    *_each(
        "fadd fsub fmax fmin fmaximum fminimum",
        'llvm.atomicrmw volatile NAME %p, %f syncscope("workgroup") acq_rel {rocdl.no_remote_memory, '
        "rocdl.no_fine_grained_memory, rocdl.ignore_denormal_mode} : !llvm.ptr, f32",
    ),
    'llvm.cmpxchg weak volatile %p, %i, %j syncscope("agent") acq_rel acquire {alignment = 8} : !llvm.ptr, i32',
    'llvm.fence syncscope("workgroup") release {llvm.mmra = #llvm.mmra_tag<"amdgpu-synchronize-as":"local">}',
    'llvm.fence acquire {llvm.mmra = [#llvm.mmra_tag<"a":"b">, #llvm.mmra_tag<"c":"d">]}',
    'llvm.call_intrinsic "llvm.amdgcn.rsq"(%f) {fastmathFlags = #llvm.fastmath<afn>} : (f32) -> f32',
    'llvm.call_intrinsic "llvm.amdgcn.readfirstlane.i64"(%l) : (i64 {llvm.noundef}) -> (i64 {llvm.noundef})',
    'llvm.call_intrinsic "llvm.amdgcn.wave.barrier"() : () -> ()',
    'llvm.inline_asm has_side_effects is_align_stack asm_dialect = att "v_mov_b32 $0, $1\\0A", "=v,v,~{memory}" %i : (i32) -> i32',
    'llvm.inline_asm tail_call_kind = <tail> "s_nop 0", "" : () -> ()',
    *_each(
        "acos asin atan cos cosh exp exp2 exp10 fabs ceil floor trunc log log2 log10 nearbyint rint "
        "round roundeven sin sinh sqrt tan tanh",
        f"llvm.intr.NAME(%v) {FAST} : ({V4}) -> {V4}",
    ),
    *_each(
        "atan2 copysign maxnum maximum minnum minimum pow",
        "llvm.intr.NAME(%f, %f) : (f32, f32) -> f32",
    ),
    *_each("fma fmuladd", "llvm.intr.NAME(%d, %d, %d) : (f64, f64, f64) -> f64"),
    *_each("bitreverse bswap ctpop", "llvm.intr.NAME(%i) : (i32) -> i32"),
    *_each(
        "smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat",
        "llvm.intr.NAME(%i, %j) : (i32, i32) -> i32",
    ),
    *_each("fshl fshr", "llvm.intr.NAME(%i, %j, %i) : (i32, i32, i32) -> i32"),
    '"llvm.intr.abs"(%i) <{is_int_min_poison = true}> : (i32) -> i32',
    *_each("ctlz cttz", '"llvm.intr.NAME"(%l) <{is_zero_poison = false}> : (i64) -> i64'),
    *_each("scmp ucmp", "llvm.intr.NAME(%i, %j) : (i32, i32) -> i8"),
    *_each(
        "sadd uadd ssub usub smul umul",
        '"llvm.intr.NAME.with.overflow"(%i, %j) : (i32, i32) -> !llvm.struct<(i32, i1)>',
    ),
    *_each("ldexp powi", "llvm.intr.NAME(%f, %i) : (f32, i32) -> f32"),
    "llvm.intr.frexp(%f) : (f32) -> !llvm.struct<(f32, i32)>",
    "llvm.intr.sincos(%f) : (f32) -> !llvm.struct<(f32, f32)>",
    *_each("lrint llrint lround llround", "llvm.intr.NAME(%f) : (f32) -> i64"),
    f'"llvm.intr.is.fpclass"(%v) <{{bit = 3 : i32}}> : ({V4}) -> vector<4xi1>',
    '"llvm.intr.is.constant"(%i) : (i32) -> i1',
    "llvm.intr.expect %i, %j : i32",
    "llvm.intr.ptrmask %g, %l : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>",
    f"%half = llvm.intr.vector.extract %v[2] : vector<2xf32> from {V4}",
    f"llvm.intr.vector.insert %half, %v[0] : vector<2xf32> into {V4}",
    "llvm.intr.stepvector : vector<4xi32>",
    "llvm.intr.get.active.lane.mask %i, %j : i32, i32 to vector<4xi1>",
    *_each(
        "towardzero tonearest upward downward tonearestaway",
        "llvm.intr.experimental.constrained.fptrunc %f NAME ignore : f32 to f16",
    ),
    *_each(
        "add and mul or smax smin umax umin xor",
        '"llvm.intr.vector.reduce.NAME"(%w) : (vector<4xi32>) -> i32\n'
        '"llvm.intr.vp.reduce.NAME"(%i, %w, %m, %j) : (i32, vector<4xi32>, vector<4xi1>, i32) -> i32',
    ),
    *_each("fmax fmin fmaximum fminimum", f"llvm.intr.vector.reduce.NAME(%v) : ({V4}) -> f32"),
    *_each("fadd fmul", f'"llvm.intr.vector.reduce.NAME"(%f, %v) <{FAST}> : (f32, {V4}) -> f32'),
    *_each(
        "fadd fmul fmax fmin",
        f'"llvm.intr.vp.reduce.NAME"(%f, %v, %m, %j) : (f32, {V4}, vector<4xi1>, i32) -> f32',
    ),
    f"llvm.intr.masked.load %g, %m {{alignment = 4 : i32, nontemporal}} : (!llvm.ptr<1>, vector<4xi1>) -> {V4}",
    f"llvm.intr.masked.gather %ps, %m, %v {{alignment = 2 : i32}} : (vector<4x!llvm.ptr<1>>, vector<4xi1>, {V4}) -> {V4}",
    f"llvm.intr.masked.store %v, %g, %m {{alignment = 8 : i32}} : {V4}, vector<4xi1> into !llvm.ptr<1>",
    f"llvm.intr.masked.scatter %v, %ps, %m {{alignment = 4 : i32}} : {V4}, vector<4xi1> into vector<4x!llvm.ptr<1>>",
    f'"llvm.intr.masked.expandload"(%p, %m, %v) : (!llvm.ptr, vector<4xi1>, {V4}) -> {V4}',
    f'"llvm.intr.masked.compressstore"(%v, %p, %m) <{{arg_attrs = [{{}}, {{llvm.align = 4}}, {{}}]}}> : ({V4}, !llvm.ptr, vector<4xi1>) -> ()',
    *_each(
        "memcpy memmove",
        '"llvm.intr.NAME"(%p, %g, %l) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr<1>, i64) -> ()',
    ),
    '"llvm.intr.memset"(%g, %c, %i) <{isVolatile = true}> : (!llvm.ptr<1>, i8, i32) -> ()',
    '"llvm.intr.memcpy.inline"(%p, %g) <{isVolatile = false, len = 8 : i64}> : (!llvm.ptr, !llvm.ptr<1>) -> ()',
    '"llvm.intr.memset.inline"(%p, %c) <{isVolatile = false, len = 8 : i64}> : (!llvm.ptr, i8) -> ()',
    '"llvm.intr.prefetch"(%g) <{rw = 0 : i32, hint = 3 : i32, cache = 1 : i32}> : (!llvm.ptr<1>) -> ()',
    "%saved = llvm.intr.stacksave : !llvm.ptr<5>",
    "llvm.intr.stackrestore %saved : !llvm.ptr<5>",
    "llvm.intr.assume %b : i1",
    '%true = llvm.mlir.constant(true) : i1\nllvm.intr.assume %true ["align"(%g, %l : !llvm.ptr<1>, i64)] : i1',
    *_each("debugtrap trap", "llvm.intr.NAME"),
]
"""Every llvm op that stands in a block and does not end it, on `ARGUMENTS`."""

CONSTANTS = {
    "-1 : i32": "i32",
    "5 : index": "i64",
    "255 : i8": "i8",
    "true": "i1",
    "0.1 : f32": "f32",
    "1.5 : f32": "f32",
    "0.1 : f64": "f64",
    "-0.0 : f16": "f16",
    "3.0 : bf16": "bf16",
    "0x7F800000 : f32": "f32",
    "0xFFA00001 : f32": "f32",
    "0x00000001 : f32": "f32",
    "0x7FF0000000000001 : f64": "f64",
    "1.0 : f8E4M3FN": "i8",
    "dense<0> : vector<4xi32>": "vector<4xi32>",
    "dense<-0.0> : vector<2xf32>": "vector<2xf32>",
    "dense<[1, -2]> : vector<2xindex>": "vector<2xi64>",
    "dense<[true, false]> : vector<2xi1>": "vector<2xi1>",
    "dense<[[1.0, 2.0], [3.0, 4.0]]> : vector<2x2xf16>": "!llvm.array<2 x vector<2xf16>>",
    "dense<7> : tensor<2x1xi16>": "!llvm.array<2 x array<1 x i16>>",
    '"a\\22\\00"': "!llvm.array<3 x i8>",
    "[1 : i32, 2.0 : f32]": "!llvm.struct<(i32, f32)>",
}


def _stored(definition, type, number):
    return f"%k{number} = {definition} : {type}\nllvm.store %k{number}, %p : {type}, !llvm.ptr"


STORED_CONSTANTS = function(
    "\n".join(
        _stored(definition, type, number)
        for number, (definition, type) in enumerate(
            [(f"llvm.mlir.constant({value})", type) for value, type in CONSTANTS.items()]
            + list(
                itertools.product(
                    _each("undef poison zero", "llvm.mlir.NAME"),
                    ["i1", "f16", "!llvm.ptr<3>", V4, "!llvm.struct<(i32, ptr)>"],
                )
            )
        )
    ),
    "%p: !llvm.ptr",
)

SYMBOLS = r"""
#domain = #llvm.alias_scope_domain<id = distinct[0]<>, description = "domain">
#scope = #llvm.alias_scope<id = distinct[1]<>, domain = #domain, description = "scope">
#named = #llvm.alias_scope<id = "named", domain = <id = "elsewhere">>
#group = #llvm.access_group<id = distinct[2]<>>
#other = #llvm.access_group<id = distinct[3]<>>
#root = #llvm.tbaa_root<id = "root">
#int = #llvm.tbaa_type_desc<id = "int", members = {<#root, 0>}>
#tag = #llvm.tbaa_tag<base_type = #int, access_type = #int, offset = 0>
#loop = #llvm.loop_annotation<mustProgress = true, vectorize = <disable = true>, unroll = <disable = false, count = 4 : i32>, licm = <disable = true>, parallelAccesses = #group, #other>
#file = #llvm.di_file<"k.c" in "/">
#variable = #llvm.di_local_variable<scope = #file, name = "n">
module attributes {llvm.target_triple = "amdgcn-amd-amdhsa", llvm.ident = "me"} {
llvm.mlir.global internal unnamed_addr constant @text("a\00") {addr_space = 4 : i32, alignment = 4}
llvm.mlir.global hidden local_unnamed_addr @table(dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>) {section = "s"} : !llvm.array<2 x array<2 x f32>>
llvm.comdat @groups {
  llvm.comdat_selector @first any
  llvm.comdat_selector @"the second" nodeduplicate
}
llvm.func linkonce_odr @once() comdat(@groups::@first) attributes {alignment = 8} { llvm.return }
llvm.mlir.global weak thread_local @number(7 : i32) comdat(@groups::@"the second") {externally_initialized} : i32
llvm.mlir.global @dynamic() {addr_space = 3 : i32} : !llvm.array<0 x i8>
llvm.mlir.global internal @shared() {addr_space = 3 : i32} : !llvm.array<4 x i8>
llvm.mlir.global private @built() : !llvm.struct<(array<2 x i32>, ptr<4>)> {
  %zero = llvm.mlir.zero : !llvm.struct<(array<2 x i32>, ptr<4>)>
  %text = llvm.mlir.addressof @text : !llvm.ptr<4>
  %one = llvm.mlir.constant(1 : i32) : i32
  %first = llvm.insertvalue %text, %zero[1] : !llvm.struct<(array<2 x i32>, ptr<4>)>
  %unused = llvm.insertvalue %one, %first[0, 0] : !llvm.struct<(array<2 x i32>, ptr<4>)>
  %second = llvm.insertvalue %one, %first[0, 1] : !llvm.struct<(array<2 x i32>, ptr<4>)>
  llvm.return %second : !llvm.struct<(array<2 x i32>, ptr<4>)>
}
llvm.module_flags [#llvm.mlir.module_flag<error, "wchar_size", 4 : i32>]
llvm.func @printf(!llvm.ptr<4>, ...) -> i32
llvm.func internal unnamed_addr fastcc @helper(%p: !llvm.ptr {llvm.align = 4 : i32, llvm.noalias, llvm.nocapture, llvm.dereferenceable = 8}, %n: i32 {llvm.range = #llvm.constant_range<i32, 0, 5>, llvm.inreg}) -> (i32 {llvm.noundef})
    attributes {passthrough = ["noinline", ["a", "b"], "c"], convergent, no_unwind, will_return, alignment = 256, section = "hot",
      memory_effects = #llvm.memory_effects<other = read, argMem = readwrite, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>,
      target_cpu = "gfx90a", target_features = #llvm.target_features<["+a", "-b"]>, denormal_fp_math_f32 = "ieee", no_nans_fp_math = true,
      frame_pointer = #llvm.framePointerKind<all>} {
  llvm.return %n : i32
}
llvm.func @kernel(%p: !llvm.ptr, %n: i32, %b: i1) attributes {rocdl.kernel, rocdl.reqd_work_group_size = array<i32: 4, 2, 1>,
      rocdl.flat_work_group_size = "8,8", rocdl.waves_per_eu = 2 : i32, rocdl.unsafe_fp_atomics = true} {
  %text = llvm.mlir.addressof @text : !llvm.ptr<4>
  %0 = llvm.call @printf(%text, %n) vararg(!llvm.func<i32 (ptr<4>, ...)>) : (!llvm.ptr<4>, i32) -> i32
  %1 = llvm.call fastcc tail @helper(%p, %n) {convergent, no_inline} : (!llvm.ptr {llvm.nonnull}, i32) -> (i32 {llvm.noundef})
  llvm.call %p(%n) : !llvm.ptr, (i32) -> ()
  %id = rocdl.workitem.id.x range <i32, 0, 64> : i32
  %size = rocdl.workgroup.dim.y range <i32, 1, 65> : i64
  llvm.intr.experimental.noalias.scope.decl #scope
  llvm.intr.dbg.declare #variable = %p : !llvm.ptr
  llvm.intr.dbg.value #variable #llvm.di_expression<[DW_OP_plus_uconst(4)]> = %n : i32
  llvm.intr.dbg.label #llvm.di_label<scope = #file, name = "loop">
  llvm.switch %n : i32, ^loop(%0 : i32) [-1: ^end, 2: ^never] {branch_weights = array<i32: 1, 2, 3>}
^loop(%i: i32):
  %x = llvm.load %p {alias_scopes = [#scope], noalias_scopes = [#named], access_groups = [#group, #other], tbaa = [#tag]} : !llvm.ptr -> i32
  llvm.cond_br %b weights([9, 1]), ^loop(%x : i32), ^again {loop_annotation = #loop}
^again:
  llvm.switch %n : i32, ^last []
^last:
  llvm.br ^end
^never:
  llvm.unreachable
^end:
  llvm.return
}
}
"""
"""The other llvm ops: symbols, calls and branches, with their attributes and metadata."""
