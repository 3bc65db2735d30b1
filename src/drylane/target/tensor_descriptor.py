"""The four groups of the tensor data mover's descriptor (D#), as the CDNA5 manual gives them.

Dimension 0 is the innermost, and `strideN` is the step from one index of dimension N + 1 to the
next. Sizes and strides count elements.
"""

from drylane.target.bitfields import BitFields

REQUIRES = "gfx1250-insts"
GROUP_WORDS = (4, 8, 4, 4)
IMAGE_TYPE = 2

# fmt: off
ADDRESSES = BitFields(
    count=(0, 1), wide_rows=30, gather=31, lds_address=(32, 63), global_address=(64, 120),
    type=(126, 127),
)
SHAPE = BitFields(
    workgroup_mask=(0, 15), log2_bytes=(16, 17), signal_barrier=18, iterate=19, pad=20,
    early_timeout=21, pad_interval=(22, 24), pad_amount=(25, 31), barrier_address=(32, 47),
    size0=(48, 79), size1=(80, 111), tile0=(112, 127), tile1=(128, 143), tile2=(144, 159),
    stride0=(160, 207), stride1=(208, 255),
)
# fmt: on
FOURTH_DIMENSION = BitFields(size2=(0, 31), size3=(32, 63), stride2=(64, 111), tile3=(112, 127))
ITERATION = BitFields(size2=(0, 31), lds_step=(32, 63), global_step=(64, 111), repeats=(112, 127))
"""Takes the place of `FOURTH_DIMENSION`. In a gather the last two groups hold row numbers."""
FIFTH_DIMENSION = BitFields(stride3=(0, 47), size4=(48, 79), tile4=(80, 95))
