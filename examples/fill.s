; fill(out, value) stores value to out[4 * lane] to out[4 * lane + 3]. Launch one wave.
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"

.macro store_words count
  .rept \count
    global_store_dword v0, v1, s[2:3] offset:word * 4
    word = word + 1
  .endr
.endm

.text
.globl fill
.p2align 8
.type fill,@function
fill:
  s_load_dwordx2 s[2:3], s[0:1], 0
  s_load_dword s4, s[0:1], 8
  v_lshlrev_b32 v0, 4, v0
  s_waitcnt lgkmcnt(0)
  v_mov_b32 v1, s4
  word = 0
  store_words 4
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel fill
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_kernarg_size 12
  .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
  .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
  .amdhsa_accum_offset 4
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: fill
    .symbol: fill.kd
    .args:
      - {.name: out, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: value, .offset: 8, .size: 4, .value_kind: by_value}
    .kernarg_segment_size: 12
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 11
    .vgpr_count: 2
    .max_flat_workgroup_size: 64
.end_amdgpu_metadata
