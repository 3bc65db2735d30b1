"""The function that LLVM turns OpenCL's `printf` into a call of.

AMD's opencl.bc has it too, but beside a `printf` that would take the place of LLVM's.
"""

import re

# The buffer is the hidden argument at byte 72. It starts with the bytes in use and its size.
_ALLOCATOR = """
define internal ptr addrspace(1) @__printf_alloc(i32 %wanted) {
start:
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %argument = getelementptr i8, ptr addrspace(4) %hidden, i64 72
  %buffer = load ptr addrspace(1), ptr addrspace(4) %argument
  %size.at = getelementptr i8, ptr addrspace(1) %buffer, i64 4
  %size = load i32, ptr addrspace(1) %size.at
  %first = load atomic i32, ptr addrspace(1) %buffer syncscope("agent") monotonic, align 4
  br label %measure
measure:
  %used = phi i32 [ %first, %start ], [ %seen, %claim ]
  %begin = add i32 %used, 8
  %end = add i32 %begin, %wanted
  %fits = icmp ule i32 %end, %size
  br i1 %fits, label %claim, label %full
claim:
  %next = add i32 %used, %wanted
  %pair = cmpxchg ptr addrspace(1) %buffer, i32 %used, i32 %next
    syncscope("agent") monotonic monotonic
  %seen = extractvalue { i32, i1 } %pair, 0
  %won = extractvalue { i32, i1 } %pair, 1
  br i1 %won, label %done, label %measure
done:
  %offset = zext i32 %begin to i64
  %place = getelementptr i8, ptr addrspace(1) %buffer, i64 %offset
  ret ptr addrspace(1) %place
full:
  ret ptr addrspace(1) null
}
"""


def with_allocator(llvm_ir: str) -> str:
    """If the module calls `printf`, or an optimiser has already turned that into the allocator."""
    text, declared = re.subn(r"\ndeclare [^@\n]*@__printf_alloc\(.*", "", llvm_ir)
    is_needed = declared or ("\ndeclare i32 @printf(" in text and "@__printf_alloc(" not in text)
    return text + _ALLOCATOR if is_needed else text
