"""The vector dialect, a module for each family of ops. Each is imported when needed."""

from drylane.lowering.rules import defer

defer(
    "vector",
    {
        "vector.access": "load store type_cast",
        "vector.arithmetic": "contract fma multi_reduction outerproduct reduction scan",
        "vector.elements": "bitcast broadcast extract extract_strided_slice from_elements insert"
        " step to_elements",
        "vector.indexed": "compressstore expandload gather scatter",
        "vector.masked_access": "maskedload maskedstore",
        "vector.masks": "constant_mask create_mask mask",
        "vector.printing": "print",
        "vector.rearranging": "deinterleave insert_strided_slice interleave shape_cast shuffle"
        " transpose",
        "vector.transfers": "transfer_read transfer_write",
    },
)
