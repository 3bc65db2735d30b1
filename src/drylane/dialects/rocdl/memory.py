"""The rocdl ops that access memory."""

from drylane.dialects.rocdl.rows import access, each, pure, row
from drylane.ir.spec import declare

_GLOBAL, _LDS = "!llvm.ptr<1>", "!llvm.ptr<3>"
_WRITES = "store atomic.fadd atomic.fmax atomic.smax atomic.umin"
_OFFSETS = "offset: i32, soffset: i32, aux: i32"
_PLACE = "$rsrc, $offset, $soffset, $aux"

# Buffers, through a descriptor that is a pointer
_POINTER = f"rsrc: !llvm.ptr<8>, {_OFFSETS}"
pure(
    "make.buffer.rsrc",
    "base: pointer, stride: i16, numRecords: i64, flags: i32 -> res: pointer",
    "$base, $stride, $numRecords, $flags attr-dict : @bare_pointer($base) to @bare_pointer($res)",
)
access("raw.ptr.buffer.load", f"{_POINTER} -> res: llvm", f"{_PLACE} attr-dict : type($res)")
access(
    each("raw.ptr.buffer.{}", _WRITES),
    f"vdata: llvm, {_POINTER}",
    f"$vdata, {_PLACE} attr-dict : type($vdata)",
)
access(
    "raw.ptr.buffer.atomic.cmpswap",
    f"src, cmp, {_POINTER} -> res: llvm",
    f"$src, $cmp, {_PLACE} attr-dict : type($res)",
    same="src cmp res",
)
access(
    "raw.ptr.buffer.load.lds",
    f"rsrc: !llvm.ptr<8>, ldsPtr: {_LDS}, size: i32, voffset: i32, soffset: i32, offset: i32,"
    " aux: i32",
    "$rsrc, $ldsPtr, $size, $voffset, $soffset, $offset, $aux attr-dict",
)

# Buffers, through a descriptor that is four words
_WORDS = f"rsrc: vector<4xi32>, {_OFFSETS}"
row("raw.buffer.load", f"{_WORDS} -> res: llvm", f"{_PLACE} attr-dict : type($res)")
row(
    each("raw.buffer.{}", _WRITES),
    f"vdata: llvm, {_WORDS}",
    f"$vdata, {_PLACE} attr-dict : type($vdata)",
)
row(
    "raw.buffer.atomic.cmpswap",
    f"src, cmp, rsrc: llvm, {_OFFSETS} -> res: llvm",
    f"attr-dict($src, $cmp, {_PLACE}) : type($res), type($rsrc)",
    same="src cmp res",
)

# LLVM 19 and MLIR 19 dropped these two. Which intrinsic they are depends on the release of LLVM.
_INDEXED = "rsrc: vector<4xi32>, vindex: i32, offset: i32, glc: i1, slc: i1"
_INDEXED_PLACE = "$rsrc, $vindex, $offset, $glc, $slc attr-dict"
declare("rocdl.buffer.load", f"{_INDEXED} -> res: llvm", f"{_INDEXED_PLACE} : type($res)")
declare(
    "rocdl.buffer.store", f"vdata: llvm, {_INDEXED}", f"$vdata, {_INDEXED_PLACE} : type($vdata)"
)

# Loads that transpose
for _names, _pointer, _type in (
    (each("ds.read.{}", "tr4.b64 tr6.b96 tr8.b64 tr16.b64"), _LDS, "@bare_pointer($ptr)"),
    (each("ds.load.{}", "tr4.b64 tr6.b96 tr8.b64 tr16.b128"), _LDS, "type($ptr)"),
    (each("global.load.{}", "tr4.b64 tr6.b96 tr.b64 tr.b128"), _GLOBAL, "type($ptr)"),
):
    access(_names, f"ptr: {_pointer} -> res: llvm", f"$ptr attr-dict : {_type} -> type($res)")

# Straight to LDS, and back
_TO_LDS = f"globalPtr: {_GLOBAL}, ldsPtr: {_LDS}"
_SIZED = "$globalPtr, $ldsPtr, $size, $offset, $aux attr-dict"
_BOTH_TYPES = "attr-dict : type($globalPtr), type($ldsPtr)"
access("global.load.lds", _TO_LDS, _SIZED, "size offset aux")
access(
    "load.to.lds",
    f"globalPtr: pointer, ldsPtr: {_LDS}",
    f"{_SIZED} : @bare_pointer($globalPtr)",
    "size offset aux",
)
access(
    each("global.load.async.to.lds.b{}", "8 32 64 128"),
    _TO_LDS,
    f"$globalPtr, $ldsPtr, $offset, $aux {_BOTH_TYPES}",
    "offset aux",
)
access(
    each("cluster.load.async.to.lds.b{}", "8 32 64 128"),
    f"{_TO_LDS}, mask: i32",
    f"$globalPtr, $ldsPtr, $offset, $cpol, $mask {_BOTH_TYPES}",
    "offset cpol",
    order="globalPtr ldsPtr offset cpol mask",
)
for _suffix, _more, _spelled in (
    (".d2", "", ""),
    ("", ", dgroup2: vector<4xi32>, dgroup3: vector<4xi32>", ", $dgroup2, $dgroup3"),
):
    access(
        f"tensor.load.to.lds{_suffix} tensor.store.from.lds{_suffix}",
        f"dgroup0: vector<4xi32>, dgroup1: vector<8xi32>{_more}",
        f"attr-dict $dgroup0, $dgroup1{_spelled} cachepolicy $cachePolicy"
        " : type($dgroup0), type($dgroup1)",
        "cachePolicy",
    )

# Prefetches, and barriers in LDS
for _name, _pointer in (("flat.prefetch", "!llvm.ptr"), ("global.prefetch", _GLOBAL)):
    access(_name, f"ptr: {_pointer}", "$ptr, scope $scope attr-dict : type($ptr)", "scope")
access(
    "ds.atomic.async.barrier.arrive.b64",
    f"barrierPtr: {_LDS}",
    "$barrierPtr attr-dict : type($barrierPtr)",
)
access(
    "ds.atomic.barrier.arrive.rtn.b64",
    f"barrierPtr: {_LDS}, val: i64 -> res: i64",
    "$barrierPtr, $val attr-dict : type($barrierPtr), type($val) -> type($res)",
)
