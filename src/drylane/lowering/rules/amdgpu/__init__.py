"""The amdgpu dialect to rocdl, a module for each family of ops. Each is imported when needed."""

from drylane.ir.types import I32, Type, vector
from drylane.lowering.representation import DIALECT_TYPE_PARTS
from drylane.lowering.rules import defer

defer(
    "amdgpu",
    {
        "amdgpu.atomics": "raw_buffer_atomic_cmpswap raw_buffer_atomic_fadd raw_buffer_atomic_fmax"
        " raw_buffer_atomic_smax raw_buffer_atomic_umin",
        "amdgpu.buffers": "raw_buffer_load raw_buffer_store",
        "amdgpu.conversions": "ext_packed_fp8 packed_trunc_2xfp8 packed_stoch_round_fp8"
        " scaled_ext_packed packed_scaled_trunc scaled_ext_packed_matrix",
        "amdgpu.descriptors": "fat_raw_buffer_cast",
        "amdgpu.lanes": "dpp swizzle_bitmode permlane_swap",
        "amdgpu.lds": "gather_to_lds transpose_load",
        "amdgpu.matrix": "mfma sparse_mfma scaled_mfma wmma scaled_wmma",
        "amdgpu.barriers": "lds_barrier sched_barrier",
        "amdgpu.waits": "memory_counter_wait",
        "amdgpu.tensors": "make_dma_base make_gather_dma_base make_dma_descriptor"
        " make_gather_dma_descriptor tensor_load_to_lds tensor_store_from_lds",
    },
)


def _tensor_groups(type: Type) -> list[Type]:
    """A base is the first group of words of a descriptor."""
    from drylane.target.tensor_descriptor import GROUP_WORDS

    counts = GROUP_WORDS if type.text == "!amdgpu.tdm_descriptor" else GROUP_WORDS[:1]
    return [vector(count, I32) for count in counts]


for _name in ("tdm_base", "tdm_gather_base", "tdm_descriptor"):
    DIALECT_TYPE_PARTS[f"!amdgpu.{_name}"] = _tensor_groups
