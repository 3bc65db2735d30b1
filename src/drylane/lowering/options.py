"""What shapes the lowering besides the chip."""

from __future__ import annotations


class Options:
    """The choices that the user, or a pass, makes.

    index_bits   The width of `index`.
    memref_abi   How a function takes a memref. `auto`: a kernel takes a static one as a pointer.
                 `descriptor`: always expanded. `bare`: always a pointer, or else an error.
    descriptor   How a buffer descriptor is built: `pointer` (`make.buffer.rsrc`) or `words`.
    runtime      Whose printf is used: `HIP`, `OpenCL`, or `unknown`, which has none.
    device_libs  The user's directory or file with `ocml.bc`.
    will_link    Whether machine code follows, so that a device library must be found to be called.
    unsafe_fp_atomics  Whether float atomics may assume coarse-grained, local memory and flush
                 subnormals, as with clang's flag of that name.
    """

    __slots__ = (
        "descriptor",
        "device_libs",
        "index_bits",
        "memref_abi",
        "runtime",
        "unsafe_fp_atomics",
        "will_link",
    )

    def __init__(
        self,
        *,
        index_bits: int = 64,
        memref_abi: str = "auto",
        descriptor: str = "pointer",
        runtime: str = "HIP",
        device_libs: str | None = None,
        will_link: bool = False,
        unsafe_fp_atomics: bool = False,
    ) -> None:
        self.index_bits = index_bits
        self.memref_abi = memref_abi
        self.descriptor = descriptor
        self.runtime = runtime
        self.device_libs = device_libs
        self.will_link = will_link
        self.unsafe_fp_atomics = unsafe_fp_atomics
