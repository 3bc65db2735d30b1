"""What we know about the chips that LLVM 22's tables do not say."""

# Features of our own, for facts that LLVM tests by generation.
# name: the chips that have it (which may use the names above it), and what it means
OWN_FEATURES = {
    "fp8-fnuz": (
        "fp8-conversion-insts,gfx940-insts,!gfx950-insts",
        "the 8-bit floats are f8E4M3FNUZ and f8E5M2FNUZ: 0x80 is NaN, and E4M3 tops at 240",
    ),
    "fp8-ocp": (
        "fp8-conversion-insts,!fp8-fnuz",
        "the 8-bit floats are OCP's f8E4M3FN and f8E5M2: 0x80 is -0, and E4M3 tops at 448",
    ),
    "bpermute-spans-wave64": (
        "gfx8-insts,!gfx10-insts|gfx12-insts",
        "ds_bpermute reaches all lanes of a wave64, not only those in the same half",
    ),
    "dpp-wave-insts": (
        "dpp,!gfx10-insts",
        "DPP can shift and rotate a whole wave, and broadcast lanes 15 and 31 to later rows",
    ),
    "mai-gfx908-insts": (
        "mai-insts,!gfx940-insts",
        "the MFMA shapes that CDNA3 dropped: 2 bf16 a lane, and one block with 4 i8 a lane",
    ),
    "wmma-256b-insts": (
        "gfx11-insts,!gfx12-insts",
        "RDNA3's WMMA, where each group of 16 lanes holds all of A and B",
    ),
    "wmma-128b-insts": (
        "gfx12-insts,!gfx1250-insts",
        "RDNA4's WMMA and SWMMAC, where A and B are spread over the wave",
    ),
}

# Chips that LLVM dropped: (major, minor, stepping), ELF machine, and the chip that stands in.
RETIRED = {
    "gfx940": ((9, 4, 0), 0x40, "gfx942"),
    "gfx941": ((9, 4, 1), 0x4B, "gfx942"),
}

# A chip is of the first family whose requirement it meets.
FAMILIES = (
    ("GFX12.5", "gfx1250-insts"),
    ("RDNA4", "gfx12-insts"),
    ("RDNA3.5", "gfx11-insts,salu-float"),
    ("RDNA3", "gfx11-insts"),
    ("RDNA2", "gfx10-3-insts"),
    ("RDNA1", "gfx10-insts"),
    ("CDNA4", "gfx950-insts"),
    ("CDNA3", "gfx940-insts"),
    ("CDNA2", "gfx90a-insts"),
    ("CDNA1", "mai-insts"),
    ("GCN5", "gfx9-insts"),
    ("GCN3", "gfx8-insts"),
    ("GCN2", "ci-insts"),
    ("GCN1", "southern-islands"),
    ("none", ""),
)

# The chips that load the code of a generic target.
GENERIC_COVERS = {
    "gfx9-generic": "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c",
    "gfx9-4-generic": "gfx942 gfx950",
    "gfx10-1-generic": "gfx1010 gfx1011 gfx1012 gfx1013",
    "gfx10-3-generic": "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036",
    "gfx11-generic": "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153",
    "gfx12-generic": "gfx1200 gfx1201",
}

# The chips that llvm-mc takes for its two processors that are none. The first is its default.
LLVM_MC_DEFAULTS = {"generic": "gfx600", "generic-hsa": "gfx700"}
