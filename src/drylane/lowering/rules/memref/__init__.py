"""The memref dialect, a module for each family of ops. Each is imported when needed."""

from drylane.lowering.rules import defer

defer(
    "memref",
    {
        "memref.access": "copy dealloc load prefetch store",
        "memref.atomics": "atomic_rmw generic_atomic_rmw",
        "memref.storage": "alloc alloca alloca_scope get_global global",
        "memref.views": "assume_alignment cast collapse_shape dim distinct_objects expand_shape"
        " extract_aligned_pointer_as_index extract_strided_metadata memory_space_cast rank"
        " reinterpret_cast reshape subview transpose view",
    },
)
