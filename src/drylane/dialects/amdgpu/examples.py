"""Examples of each op, for the op reference and `drylane explain`."""

_LDS = "#gpu.address_space<workgroup>"
_FAT = "#amdgpu.address_space<fat_raw_buffer>"
_BUFFER = "%buffer: memref<64x{}>, %i: i32"
_PLACES = "%tensor: memref<64x64xf16>, %tile: memref<8x16xf16, 3>, %i: index"
_BASE = "%tensor[%i, %i], %tile[%i, %i] : memref<64x64xf16>, memref<8x16xf16, 3> ->"
_TILE = "globalSize [64, 64] globalStride [64, 1] sharedSize [8, 16]"
_PLAIN_BASE = f"%base = amdgpu.make_dma_base {_BASE} !amdgpu.tdm_base<f16>"
_GATHER_BASE = f"%base = amdgpu.make_gather_dma_base {_BASE} !amdgpu.tdm_gather_base<f16, i32>"
_DESCRIPTOR = (
    f"{_PLAIN_BASE}\n%copy = amdgpu.make_dma_descriptor %base {_TILE}"
    " : !amdgpu.tdm_base<f16> -> !amdgpu.tdm_descriptor"
)


class Example:
    """The parameters and the body of a function. The last line of the body is the op."""

    __slots__ = ("body", "parameters")

    def __init__(self, parameters: str, body: str) -> None:
        self.parameters = parameters
        self.body = body

    @property
    def function(self) -> str:
        body = self.body.replace("\n", "\n  ")
        return f"func.func @example({self.parameters}) {{\n  {body}\n  return\n}}"


def _atomic(name: str, type: str, element: str = "") -> Example:
    buffer = f"memref<64x{element or type}>"
    return Example(
        f"%value: {type}, %buffer: {buffer}, %i: i32",
        f"amdgpu.raw_buffer_atomic_{name} %value -> %buffer[%i] : {type} -> {buffer}, i32",
    )


def _product(name: str, shape: str, source: str, result: str, modifiers: str = "") -> Example:
    return Example(
        f"%a: {source}, %b: {source}, %c: {result}",
        f"%d = amdgpu.{name} {shape} %a * %b + %c {modifiers}: {source}, {source}, {result}",
    )


def _for_both_families(parameters: str, body: str) -> list[Example]:
    """`FP8` stands for the E4M3 type of each family."""
    return [
        Example(parameters.replace("FP8", type), body.replace("FP8", type))
        for type in ("f8E4M3FNUZ", "f8E4M3FN")
    ]


_EXAMPLES = {
    "fat_raw_buffer_cast": [
        Example(
            "%data: memref<64xf32>, %size: i64",
            "%buffer = amdgpu.fat_raw_buffer_cast %data validBytes(%size) resetOffset"
            f" : memref<64xf32> to memref<64xf32, {_FAT}>",
        )
    ],
    "raw_buffer_load": [
        Example(
            _BUFFER.format("f32"),
            "%value = amdgpu.raw_buffer_load {indexOffset = 4 : i32} %buffer[%i]"
            " : memref<64xf32>, i32 -> vector<4xf32>",
        )
    ],
    "raw_buffer_store": [
        Example(
            "%value: vector<2xf16>, %row: i32, " + _BUFFER.format("f16"),
            "amdgpu.raw_buffer_store %value -> %buffer[%i] sgprOffset %row"
            " : vector<2xf16> -> memref<64xf16>, i32",
        )
    ],
    "raw_buffer_atomic_cmpswap": [
        Example(
            "%new: i32, %expected: i32, " + _BUFFER.format("i32"),
            "%old = amdgpu.raw_buffer_atomic_cmpswap %new, %expected -> %buffer[%i]"
            " : i32 -> memref<64xi32>, i32",
        )
    ],
    "raw_buffer_atomic_fadd": [_atomic("fadd", "f32"), _atomic("fadd", "vector<2xbf16>", "bf16")],
    "raw_buffer_atomic_fmax": [_atomic("fmax", "f32"), _atomic("fmax", "f64")],
    "raw_buffer_atomic_smax": [_atomic("smax", "i32")],
    "raw_buffer_atomic_umin": [_atomic("umin", "i32")],
    "dpp": [
        Example("%old: f32, %x: f32", "%y = amdgpu.dpp %old %x row_shr(1 : i32) : f32"),
        Example(
            "%old: f32, %x: f32",
            "%y = amdgpu.dpp %old %x row_bcast_15 {row_mask = 10 : i32} : f32",
        ),
    ],
    "swizzle_bitmode": [
        Example("%x: vector<4xf16>", "%y = amdgpu.swizzle_bitmode %x 31 0 1 : vector<4xf16>")
    ],
    "permlane_swap": [
        Example("%x: f16", f"%y = amdgpu.permlane_swap %x {length} : f16") for length in (16, 32)
    ],
    "lds_barrier": [Example("", "amdgpu.lds_barrier")],
    "sched_barrier": [Example("", "amdgpu.sched_barrier allow = <valu|salu>")],
    "memory_counter_wait": [Example("", "amdgpu.memory_counter_wait load(2) ds(0)")],
    "gather_to_lds": [
        Example(
            f"%data: memref<4096xf32>, %tile: memref<256xf32, {_LDS}>, %from: index, %to: index",
            "amdgpu.gather_to_lds %data[%from], %tile[%to]"
            f" : {type}, memref<4096xf32>, memref<256xf32, {_LDS}>",
        )
        for type in ("f32", "vector<4xf32>")
    ],
    "transpose_load": [
        Example(
            f"%tile: memref<64x16xf16, {_LDS}>, %row: index, %column: index",
            "%value = amdgpu.transpose_load %tile[%row, %column]"
            f" : memref<64x16xf16, {_LDS}> -> vector<4xf16>",
        )
    ],
    "ext_packed_fp8": _for_both_families(
        "%x: vector<4xFP8>", "%y = amdgpu.ext_packed_fp8 %x[1] : vector<4xFP8> to vector<2xf32>"
    ),
    "packed_trunc_2xfp8": _for_both_families(
        "%x: f32, %y: f32",
        "%z = amdgpu.packed_trunc_2xfp8 %x, %y into undef[word 0] : f32 to vector<4xFP8>",
    ),
    "packed_stoch_round_fp8": _for_both_families(
        "%x: f32, %random: i32, %others: vector<4xFP8>",
        "%y = amdgpu.packed_stoch_round_fp8 %x + %random into %others[2]"
        " : f32 to vector<4xFP8> into vector<4xFP8>",
    ),
    "scaled_ext_packed": [
        Example(
            "%x: vector<8xf4E2M1FN>, %scale: f32",
            "%y = amdgpu.scaled_ext_packed %x[3], %scale : vector<8xf4E2M1FN> to vector<2xbf16>",
        )
    ],
    "packed_scaled_trunc": [
        Example(
            "%x: vector<2xf32>, %scale: f32",
            "%y = amdgpu.packed_scaled_trunc %x into undef[0], %scale"
            " : vector<2xf32> to vector<4xf8E5M2>",
        )
    ],
    "scaled_ext_packed_matrix": [
        Example(
            "%x: vector<16xf6E2M3FN>, %scales: vector<4xf8E8M0FNU>",
            "%y = amdgpu.scaled_ext_packed_matrix %x scale(%scales) blockSize(32)"
            " firstScaleLane(16) firstScaleByte(2)"
            " : vector<16xf6E2M3FN>, vector<4xf8E8M0FNU> -> vector<16xf16>",
        )
    ],
    "mfma": [
        _product("mfma", "16x16x16", "vector<4xf16>", "vector<4xf32>", "blgp = none "),
        _product("mfma", "32x32x16", "vector<8xf8E4M3FNUZ>", "vector<16xf32>", "blgp = none "),
    ],
    "sparse_mfma": [
        Example(
            "%a: vector<4xf16>, %b: vector<8xf16>, %c: vector<4xf32>, %places: vector<4xi8>",
            "%d = amdgpu.sparse_mfma 16x16x32 %a * %b + %c sparse(%places : vector<4xi8>)"
            " : vector<4xf16>, vector<8xf16>, vector<4xf32>",
        )
    ],
    "scaled_mfma": [
        Example(
            "%a: vector<32xf4E2M1FN>, %b: vector<32xf8E4M3FN>, %c: vector<4xf32>,"
            " %sa: vector<4xf8E8M0FNU>, %sb: f8E8M0FNU",
            "%d = amdgpu.scaled_mfma 16x16x128 (%sa[2] * %a) * (%sb[0] * %b) + %c"
            " : vector<4xf8E8M0FNU>, vector<32xf4E2M1FN>, f8E8M0FNU, vector<32xf8E4M3FN>,"
            " vector<4xf32>",
        )
    ],
    "wmma": [
        _product("wmma", "16x16x16", "vector<16xf16>", "vector<8xf32>"),
        _product("wmma", "16x16x16", "vector<8xf16>", "vector<8xf32>"),
        _product("wmma", "16x16x32", "vector<16xf16>", "vector<8xf32>"),
    ],
    "scaled_wmma": [
        Example(
            "%a: vector<64xf8E4M3FN>, %b: vector<64xf6E3M2FN>, %c: vector<8xf32>,"
            " %sa: vector<4xf8E8M0FNU>, %sb: vector<4xf8E8M0FNU>",
            "%d = amdgpu.scaled_wmma 16x16x128 (%sa * %a) * (%sb * %b) + %c"
            " {a_first_scale_lane = 0 : i32, b_first_scale_lane = 16 : i32}"
            " : vector<4xf8E8M0FNU>, vector<64xf8E4M3FN>, vector<4xf8E8M0FNU>,"
            " vector<64xf6E3M2FN>, vector<8xf32>",
        )
    ],
    "make_dma_base": [Example(_PLACES, _PLAIN_BASE)],
    "make_gather_dma_base": [Example(_PLACES, _GATHER_BASE)],
    "make_dma_descriptor": [Example(_PLACES, _DESCRIPTOR)],
    "make_gather_dma_descriptor": [
        Example(
            f"{_PLACES}, %rows: vector<8xi32>",
            f"{_GATHER_BASE}\n%copy = amdgpu.make_gather_dma_descriptor %base[%rows] {_TILE}"
            " : !amdgpu.tdm_gather_base<f16, i32>, vector<8xi32> -> !amdgpu.tdm_descriptor",
        )
    ],
    **{
        name: [Example(_PLACES, f"{_DESCRIPTOR}\namdgpu.{name} %copy : !amdgpu.tdm_descriptor")]
        for name in ("tensor_load_to_lds", "tensor_store_from_lds")
    },
}
EXAMPLES = {f"amdgpu.{name}": examples for name, examples in _EXAMPLES.items()}
