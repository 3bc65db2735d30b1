# Written by tools/generate_chips.py from LLVM 22's programs. Do not edit.
# fmt: off
"""The chips that LLVM 22 knows."""

# name: (major, minor, stepping), ELF machine, wave sizes with the default first,
#       what a target ID may set, old names
ROWS: dict[str, tuple[tuple[int, int, int], int, tuple[int, ...], str, str]] = {
    "gfx600": ((6, 0, 0), 0x20, (64,), "", "tahiti"),
    "gfx601": ((6, 0, 1), 0x21, (64,), "", "pitcairn verde"),
    "gfx602": ((6, 0, 2), 0x3a, (64,), "", "hainan oland"),
    "gfx700": ((7, 0, 0), 0x22, (64,), "", "kaveri"),
    "gfx701": ((7, 0, 1), 0x23, (64,), "", "hawaii"),
    "gfx702": ((7, 0, 2), 0x24, (64,), "", ""),
    "gfx703": ((7, 0, 3), 0x25, (64,), "", "kabini mullins"),
    "gfx704": ((7, 0, 4), 0x26, (64,), "", "bonaire"),
    "gfx705": ((7, 0, 5), 0x3b, (64,), "", ""),
    "gfx801": ((8, 0, 1), 0x28, (64,), "xnack", "carrizo"),
    "gfx802": ((8, 0, 2), 0x29, (64,), "", "iceland tonga"),
    "gfx803": ((8, 0, 3), 0x2a, (64,), "", "fiji polaris10 polaris11"),
    "gfx805": ((8, 0, 5), 0x3c, (64,), "", "tongapro"),
    "gfx810": ((8, 1, 0), 0x2b, (64,), "xnack", "stoney"),
    "gfx900": ((9, 0, 0), 0x2c, (64,), "xnack", ""),
    "gfx902": ((9, 0, 2), 0x2d, (64,), "xnack", ""),
    "gfx904": ((9, 0, 4), 0x2e, (64,), "xnack", ""),
    "gfx906": ((9, 0, 6), 0x2f, (64,), "sramecc xnack", ""),
    "gfx908": ((9, 0, 8), 0x30, (64,), "sramecc xnack", ""),
    "gfx909": ((9, 0, 9), 0x31, (64,), "xnack", ""),
    "gfx90a": ((9, 0, 10), 0x3f, (64,), "sramecc xnack", ""),
    "gfx90c": ((9, 0, 12), 0x32, (64,), "xnack", ""),
    "gfx942": ((9, 4, 2), 0x4c, (64,), "sramecc xnack", ""),
    "gfx950": ((9, 5, 0), 0x4f, (64,), "sramecc xnack", ""),
    "gfx1010": ((10, 1, 0), 0x33, (32, 64), "xnack", ""),
    "gfx1011": ((10, 1, 1), 0x34, (32, 64), "xnack", ""),
    "gfx1012": ((10, 1, 2), 0x35, (32, 64), "xnack", ""),
    "gfx1013": ((10, 1, 3), 0x42, (32, 64), "xnack", ""),
    "gfx1030": ((10, 3, 0), 0x36, (32, 64), "", ""),
    "gfx1031": ((10, 3, 1), 0x37, (32, 64), "", ""),
    "gfx1032": ((10, 3, 2), 0x38, (32, 64), "", ""),
    "gfx1033": ((10, 3, 3), 0x39, (32, 64), "", ""),
    "gfx1034": ((10, 3, 4), 0x3e, (32, 64), "", ""),
    "gfx1035": ((10, 3, 5), 0x3d, (32, 64), "", ""),
    "gfx1036": ((10, 3, 6), 0x45, (32, 64), "", ""),
    "gfx1100": ((11, 0, 0), 0x41, (32, 64), "", ""),
    "gfx1101": ((11, 0, 1), 0x46, (32, 64), "", ""),
    "gfx1102": ((11, 0, 2), 0x47, (32, 64), "", ""),
    "gfx1103": ((11, 0, 3), 0x44, (32, 64), "", ""),
    "gfx1150": ((11, 5, 0), 0x43, (32, 64), "", ""),
    "gfx1151": ((11, 5, 1), 0x4a, (32, 64), "", ""),
    "gfx1152": ((11, 5, 2), 0x55, (32, 64), "", ""),
    "gfx1153": ((11, 5, 3), 0x58, (32, 64), "", ""),
    "gfx1200": ((12, 0, 0), 0x48, (32, 64), "", ""),
    "gfx1201": ((12, 0, 1), 0x4e, (32, 64), "", ""),
    "gfx1250": ((12, 5, 0), 0x49, (32,), "", ""),
    "gfx1251": ((12, 5, 1), 0x5a, (32,), "", ""),
    "gfx9-generic": ((9, 0, 0), 0x51, (64,), "xnack", ""),
    "gfx9-4-generic": ((9, 4, 0), 0x5f, (64,), "sramecc xnack", ""),
    "gfx10-1-generic": ((10, 1, 0), 0x52, (32, 64), "xnack", ""),
    "gfx10-3-generic": ((10, 3, 0), 0x53, (32, 64), "", ""),
    "gfx11-generic": ((11, 0, 3), 0x54, (32, 64), "", ""),
    "gfx12-generic": ((12, 0, 0), 0x59, (32, 64), "", ""),
}

# name: the chip to start from, and the features to add and take away
BACK_END_FEATURES: dict[str, tuple[str, str]] = {
    "gfx600": ("",
        "+addressablelocalmemorysize32768 +atomic-fmin-fmax-global-f32 "
        "+atomic-fmin-fmax-global-f64 +cube-insts +cvt-pknorm-vop2-insts +default-component-zero "
        "+ds-src2-insts +extended-image-insts +fast-fmaf +fp64 +gds +gws +half-rate-64-ops "
        "+image-insts +ldsbankcount32 +lerp-inst +mad-mac-f32-insts +mimg-r128 +movrel "
        "+s-memtime-inst +sad-insts +southern-islands +trig-reduced-range "
        "+vmem-write-vgpr-in-order"),
    "gfx601": ("gfx600", "-fast-fmaf -half-rate-64-ops"),
    "gfx602": ("gfx601", ""),
    "gfx700": ("gfx601",
        "+addressablelocalmemorysize65536 +atomic-fmin-fmax-flat-f32 +atomic-fmin-fmax-flat-f64 "
        "+ci-insts +flat-address-space +gfx7-gfx8-gfx9-insts +qsad-insts +sea-islands "
        "+unaligned-buffer-access -addressablelocalmemorysize32768 -southern-islands"),
    "gfx701": ("gfx700", "+fast-fmaf +half-rate-64-ops"),
    "gfx702": ("gfx700", "+fast-fmaf +ldsbankcount16 -ldsbankcount32"),
    "gfx703": ("gfx702", "-fast-fmaf"),
    "gfx704": ("gfx700", ""),
    "gfx705": ("gfx703", ""),
    "gfx801": ("gfx701",
        "+16-bit-insts +dpp +fast-denormal-f32 +gcn3-encoding +gfx8-insts +int-clamp-insts "
        "+inv-2pi-inline-imm +s-memrealtime +scalar-stores +sdwa +sdwa-mav +sdwa-out-mods-vopc "
        "+unpacked-d16-vmem +vgpr-index-mode +volcanic-islands +xnack-support "
        "-atomic-fmin-fmax-flat-f32 -atomic-fmin-fmax-flat-f64 -atomic-fmin-fmax-global-f32 "
        "-atomic-fmin-fmax-global-f64 -sea-islands"),
    "gfx802": ("gfx801",
        "+sgpr-init-bug -fast-fmaf -half-rate-64-ops -xnack-support"),
    "gfx803": ("gfx802", "-sgpr-init-bug"),
    "gfx805": ("gfx802", ""),
    "gfx810": ("gfx803",
        "+image-gather4-d16-bug +image-store-d16-bug +ldsbankcount16 +xnack-support "
        "-ldsbankcount32 -unpacked-d16-vmem"),
    "gfx900": ("gfx801",
        "+a16 +add-no-carry-insts +aperture-regs +cvt-norm-insts +cvt-pknorm-vop3-insts "
        "+flat-global-insts +flat-inst-offsets +flat-scratch-insts +gfx9 +gfx9-insts "
        "+image-gather4-d16-bug +mad-mix-insts +negative-scratch-offset-bug +r128-a16 "
        "+scalar-atomics +scalar-flat-scratch-insts +sdwa-omod +sdwa-scalar +sdwa-sdst "
        "+unaligned-ds-access +unaligned-scratch-access +vmem-to-lds-load-insts +vop3p "
        "-half-rate-64-ops -mimg-r128 -movrel -sdwa-mav -sdwa-out-mods-vopc -trig-reduced-range "
        "-unpacked-d16-vmem -volcanic-islands"),
    "gfx902": ("gfx900", ""),
    "gfx904": ("gfx900", "+fma-mix-insts -mad-mix-insts"),
    "gfx906": ("gfx904",
        "+dl-insts +dot1-insts +dot10-insts +dot2-insts +dot7-insts +half-rate-64-ops "
        "+sramecc-support"),
    "gfx908": ("gfx906",
        "+atomic-buffer-global-pk-add-f16-no-rtn-insts +atomic-fadd-no-rtn-insts +dot3-insts "
        "+dot4-insts +dot5-insts +dot6-insts +mai-insts +mfma-inline-literal-bug "
        "+pk-fmac-f16-inst"),
    "gfx909": ("gfx900", ""),
    "gfx90a": ("gfx908",
        "+atomic-buffer-global-pk-add-f16-insts +atomic-fadd-rtn-insts +atomic-fmin-fmax-flat-f64 "
        "+atomic-fmin-fmax-global-f64 +back-off-barrier +dpp-64bit "
        "+flat-buffer-global-fadd-f64-inst +fmacf64-inst +full-rate-64-ops +gfx90a-insts "
        "+kernarg-preload +packed-fp32-ops +packed-tid +vgpr-align2 "
        "-atomic-buffer-global-pk-add-f16-no-rtn-insts -ds-src2-insts -extended-image-insts -gds "
        "-half-rate-64-ops -image-gather4-d16-bug -mfma-inline-literal-bug"),
    "gfx90c": ("gfx900", ""),
    "gfx942": ("gfx90a",
        "+agent-scope-fine-grained-remote-memory-atomics +architected-flat-scratch "
        "+atomic-ds-pk-add-16-insts +atomic-flat-pk-add-16-insts +atomic-global-pk-add-bf16-inst "
        "+cvt-fp8-vop1-bug +flat-atomic-fadd-f32-inst +fp8-conversion-insts +fp8-insts "
        "+gfx940-insts +lshl-add-u64-inst +memory-atomic-fadd-f32-denormal-support +xf32-insts "
        "-image-insts -mad-mac-f32-insts"),
    "gfx950": ("gfx942",
        "+addressablelocalmemorysize163840 +ashr-pk-insts +atomic-buffer-pk-add-bf16-inst "
        "+bf16-cvt-insts +bf8-cvt-scale-insts +bitop3-insts +cvt-pk-f16-f32-inst +dot12-insts "
        "+dot13-insts +f16bf16-to-fp6bf6-cvt-scale-insts +f32-to-f16bf16-cvt-sr-insts "
        "+fp4-cvt-scale-insts +fp6bf6-cvt-scale-insts +fp8-cvt-scale-insts +gfx950-insts "
        "+minimum3-maximum3-f32 +minimum3-maximum3-pkf16 +permlane16-swap +permlane32-swap "
        "+prng-inst -addressablelocalmemorysize65536 -cvt-fp8-vop1-bug -xf32-insts"),
    "gfx1010": ("gfx904",
        "+atomic-fmin-fmax-flat-f32 +atomic-fmin-fmax-flat-f64 +atomic-fmin-fmax-global-f32 "
        "+atomic-fmin-fmax-global-f64 +back-off-barrier +dl-insts +dpp8 +flat-segment-offset-bug "
        "+g16 +get-wave-id-inst +gfx10 +gfx10-insts +inst-fwd-prefetch-bug "
        "+lds-branch-vmem-war-hazard +lds-misaligned-bug +max-hard-clause-length-63 +mimg-r128 "
        "+movrel +negative-unaligned-scratch-offset-bug +no-data-dep-hazard +no-sdst-cmpx "
        "+nsa-clause-bug +nsa-encoding +nsa-to-vmem-bug +offset-3f-bug +pk-fmac-f16-inst "
        "+smem-to-vector-write-hazard +vcmpx-exec-war-hazard +vcmpx-permlane-hazard "
        "+vmem-to-scalar-write-hazard +vop3-literal +vscnt -gcn3-encoding -gfx7-gfx8-gfx9-insts "
        "-gfx9 -image-gather4-d16-bug -negative-scratch-offset-bug -r128-a16 -vgpr-index-mode"),
    "gfx1011": ("gfx1010",
        "+dot1-insts +dot10-insts +dot2-insts +dot5-insts +dot6-insts +dot7-insts"),
    "gfx1012": ("gfx1011", ""),
    "gfx1013": ("gfx1010", "+gfx10_a-encoding"),
    "gfx1030": ("gfx1011",
        "+gfx10-3-insts +gfx10_a-encoding +gfx10_b-encoding +shader-cycles-register "
        "-ds-src2-insts -flat-segment-offset-bug -get-wave-id-inst -inst-fwd-prefetch-bug "
        "-lds-branch-vmem-war-hazard -lds-misaligned-bug -mad-mac-f32-insts "
        "-negative-unaligned-scratch-offset-bug -nsa-clause-bug -nsa-to-vmem-bug -offset-3f-bug "
        "-scalar-atomics -scalar-flat-scratch-insts -scalar-stores -smem-to-vector-write-hazard "
        "-vcmpx-exec-war-hazard -vcmpx-permlane-hazard -vmem-to-scalar-write-hazard "
        "-xnack-support"),
    "gfx1031": ("gfx1030", ""),
    "gfx1032": ("gfx1030", ""),
    "gfx1033": ("gfx1030", ""),
    "gfx1034": ("gfx1030", ""),
    "gfx1035": ("gfx1030", ""),
    "gfx1036": ("gfx1030", ""),
    "gfx1100": ("gfx1030",
        "+allocate1_5xvgprs +architected-flat-scratch +atomic-fadd-no-rtn-insts "
        "+atomic-fadd-rtn-insts +d16-write-vgpr32 +dot12-insts +dot8-insts +dot9-insts "
        "+flat-atomic-fadd-f32-inst +gfx11 +gfx11-insts +mad-intra-fwd-bug "
        "+max-hard-clause-length-32 +memory-atomic-fadd-f32-denormal-support "
        "+msaa-load-dst-sel-bug +packed-tid +partial-nsa-encoding +priv-enabled-trap2-nop-bug "
        "+real-true16 +true16 +user-sgpr-init16-bug +valu-trans-use-hazard +vcmpx-permlane-hazard "
        "+vopd -atomic-fmin-fmax-flat-f64 -atomic-fmin-fmax-global-f64 -dot1-insts -dot2-insts "
        "-dot6-insts -gfx10 -max-hard-clause-length-63 -s-memrealtime -s-memtime-inst -sdwa "
        "-sdwa-omod -sdwa-scalar -sdwa-sdst -vmem-to-lds-load-insts"),
    "gfx1101": ("gfx1100", "-user-sgpr-init16-bug"),
    "gfx1102": ("gfx1100", "-allocate1_5xvgprs"),
    "gfx1103": ("gfx1101", "-allocate1_5xvgprs"),
    "gfx1150": ("gfx1103",
        "+dpp-src1-sgpr +point-sample-accel +required-export-priority +salu-float "
        "-mad-intra-fwd-bug -msaa-load-dst-sel-bug -priv-enabled-trap2-nop-bug "
        "-valu-trans-use-hazard"),
    "gfx1151": ("gfx1150", "+allocate1_5xvgprs"),
    "gfx1152": ("gfx1150", ""),
    "gfx1153": ("gfx1150", "-point-sample-accel"),
    "gfx1200": ("gfx1151",
        "+agent-scope-fine-grained-remote-memory-atomics +architected-sgprs "
        "+atomic-buffer-global-pk-add-f16-insts +atomic-buffer-pk-add-bf16-inst "
        "+atomic-ds-pk-add-16-insts +atomic-flat-pk-add-16-insts +atomic-global-pk-add-bf16-inst "
        "+bvh-dual-bvh-8-insts +default-component-broadcast +dot11-insts +fp8-conversion-insts "
        "+gfx12 +gfx12-insts +ieee-minimum-maximum-insts +minimum3-maximum3-f16 "
        "+minimum3-maximum3-f32 +pseudo-scalar-trans +restricted-soffset +scalar-dwordx3-loads "
        "+shader-cycles-hi-lo-registers +waits-before-system-scope-stores -default-component-zero "
        "-dot5-insts -gds -gfx11 -gws -point-sample-accel -real-true16 -required-export-priority "
        "-shader-cycles-register -vmem-write-vgpr-in-order"),
    "gfx1201": ("gfx1200", ""),
    "gfx1250": ("gfx1200",
        "+1024-addressable-vgprs +45-bit-num-records-buffer-resource +64-bit-literals "
        "+add-min-max-insts +add-sub-u64-insts +addressablelocalmemorysize327680 +ashr-pk-insts "
        "+atomic-fmin-fmax-flat-f64 +atomic-fmin-fmax-global-f64 +bf16-cvt-insts +bf16-pk-insts "
        "+bf16-trans-insts +bitop3-insts +clusters +cumode +cvt-pk-f16-f32-inst "
        "+emulated-system-scope-atomics +flat-buffer-global-fadd-f64-inst +flat-gvs-mode "
        "+fma-mix-bf16-insts +fmacf64-inst +fp8e5m3-insts +gfx1250-insts "
        "+globally-addressable-scratch +kernarg-preload +lds-barrier-arrive-atomic "
        "+lshl-add-u64-inst +mad-u32-inst +max-hard-clause-length-63 +mcast-load-insts "
        "+min3-max3-pkf16 +minimum3-maximum3-pkf16 +packed-fp32-ops +permlane16-swap "
        "+pk-add-min-max-insts +prng-inst +s-wakeup-barrier-inst +setprio-inc-wg-inst "
        "+setreg-vgpr-msb-fixup +sramecc-support +tanh-insts +tensor-cvt-lut-insts "
        "+transpose-load-f4f6-insts +vgpr-align2 +vmem-pref-insts +wait-xcnt +xnack-support "
        "-addressablelocalmemorysize65536 -allocate1_5xvgprs -back-off-barrier "
        "-bvh-dual-bvh-8-insts -dot10-insts -dot11-insts -dot12-insts -dot9-insts "
        "-extended-image-insts -image-insts -nsa-encoding -partial-nsa-encoding "
        "-waits-before-system-scope-stores"),
    "gfx1251": ("gfx1250", "+dpp-64bit -setreg-vgpr-msb-fixup"),
    "gfx9-generic": ("gfx900", "+requires-cov6 -mad-mix-insts"),
    "gfx9-4-generic": ("gfx942",
        "+requires-cov6 -cvt-fp8-vop1-bug -fp8-conversion-insts -fp8-insts -xf32-insts"),
    "gfx10-1-generic": ("gfx1010", "+requires-cov6"),
    "gfx10-3-generic": ("gfx1030", "+requires-cov6"),
    "gfx11-generic": ("gfx1102", "+required-export-priority +requires-cov6"),
    "gfx12-generic": ("gfx1200", "+requires-cov6"),
}

CLANG_FEATURES: dict[str, tuple[str, str]] = {
    "gfx600": ("",
        "+atomic-fmin-fmax-global-f32 +atomic-fmin-fmax-global-f64 +cube-insts "
        "+cvt-pknorm-vop2-insts +gws +image-insts +lerp-inst +s-memtime-inst +sad-insts"),
    "gfx601": ("gfx600", ""),
    "gfx602": ("gfx600", ""),
    "gfx700": ("gfx600", "+ci-insts +qsad-insts"),
    "gfx701": ("gfx700", ""),
    "gfx702": ("gfx700", ""),
    "gfx703": ("gfx700", ""),
    "gfx704": ("gfx700", ""),
    "gfx705": ("gfx700", ""),
    "gfx801": ("gfx700",
        "+16-bit-insts +dpp +gfx8-insts +s-memrealtime -atomic-fmin-fmax-global-f32 "
        "-atomic-fmin-fmax-global-f64"),
    "gfx802": ("gfx801", ""),
    "gfx803": ("gfx801", ""),
    "gfx805": ("gfx801", ""),
    "gfx810": ("gfx801", ""),
    "gfx900": ("gfx801", "+gfx9-insts +vmem-to-lds-load-insts"),
    "gfx902": ("gfx900", ""),
    "gfx904": ("gfx900", ""),
    "gfx906": ("gfx900",
        "+dl-insts +dot1-insts +dot10-insts +dot2-insts +dot7-insts"),
    "gfx908": ("gfx906",
        "+dot3-insts +dot4-insts +dot5-insts +dot6-insts +mai-insts"),
    "gfx909": ("gfx900", ""),
    "gfx90a": ("gfx908",
        "+atomic-buffer-global-pk-add-f16-insts +atomic-fadd-rtn-insts "
        "+atomic-fmin-fmax-global-f64 +gfx90a-insts"),
    "gfx90c": ("gfx900", ""),
    "gfx942": ("gfx90a",
        "+atomic-ds-pk-add-16-insts +atomic-flat-pk-add-16-insts +atomic-global-pk-add-bf16-inst "
        "+fp8-conversion-insts +fp8-insts +gfx940-insts +xf32-insts -image-insts"),
    "gfx950": ("gfx942",
        "+ashr-pk-insts +atomic-buffer-pk-add-bf16-inst +bf8-cvt-scale-insts +bitop3-insts "
        "+dot12-insts +dot13-insts +f16bf16-to-fp6bf6-cvt-scale-insts "
        "+f32-to-f16bf16-cvt-sr-insts +fp4-cvt-scale-insts +fp6bf6-cvt-scale-insts "
        "+fp8-cvt-scale-insts +gfx950-insts +permlane16-swap +permlane32-swap +prng-inst "
        "-xf32-insts"),
    "gfx1010": ("gfx900",
        "+atomic-fmin-fmax-global-f32 +atomic-fmin-fmax-global-f64 +dl-insts +gfx10-insts"),
    "gfx1011": ("gfx906",
        "+atomic-fmin-fmax-global-f32 +atomic-fmin-fmax-global-f64 +dot5-insts +dot6-insts "
        "+gfx10-insts"),
    "gfx1012": ("gfx1011", ""),
    "gfx1013": ("gfx1010", ""),
    "gfx1030": ("gfx1011", "+gfx10-3-insts"),
    "gfx1031": ("gfx1030", ""),
    "gfx1032": ("gfx1030", ""),
    "gfx1033": ("gfx1030", ""),
    "gfx1034": ("gfx1030", ""),
    "gfx1035": ("gfx1030", ""),
    "gfx1036": ("gfx1030", ""),
    "gfx1100": ("gfx1030",
        "+atomic-fadd-rtn-insts +dot12-insts +dot8-insts +dot9-insts +gfx11-insts "
        "-atomic-fmin-fmax-global-f64 -dot1-insts -dot2-insts -dot6-insts -s-memrealtime "
        "-s-memtime-inst -vmem-to-lds-load-insts"),
    "gfx1101": ("gfx1100", ""),
    "gfx1102": ("gfx1100", ""),
    "gfx1103": ("gfx1100", ""),
    "gfx1150": ("gfx1100", ""),
    "gfx1151": ("gfx1100", ""),
    "gfx1152": ("gfx1100", ""),
    "gfx1153": ("gfx1100", ""),
    "gfx1200": ("gfx1100",
        "+atomic-buffer-global-pk-add-f16-insts +atomic-buffer-pk-add-bf16-inst "
        "+atomic-ds-pk-add-16-insts +atomic-flat-pk-add-16-insts +atomic-global-pk-add-bf16-inst "
        "+dot11-insts +fp8-conversion-insts +gfx12-insts -dot5-insts -gws"),
    "gfx1201": ("gfx1200", ""),
    "gfx1250": ("gfx1200",
        "+add-min-max-insts +ashr-pk-insts +atomic-fmin-fmax-global-f64 +bf16-cvt-insts "
        "+bf16-pk-insts +bf16-trans-insts +bitop3-insts +clusters +fp8e5m3-insts +gfx1250-insts "
        "+mcast-load-insts +permlane16-swap +pk-add-min-max-insts +prng-inst "
        "+s-wakeup-barrier-inst +setprio-inc-wg-inst +tanh-insts +tensor-cvt-lut-insts "
        "+transpose-load-f4f6-insts +vmem-pref-insts -dot10-insts -dot11-insts -dot12-insts "
        "-dot9-insts -image-insts"),
    "gfx1251": ("gfx1250", ""),
    "gfx9-generic": ("gfx900", ""),
    "gfx9-4-generic": ("gfx942", "-fp8-conversion-insts -fp8-insts -xf32-insts"),
    "gfx10-1-generic": ("gfx1010", ""),
    "gfx10-3-generic": ("gfx1030", ""),
    "gfx11-generic": ("gfx1100", ""),
    "gfx12-generic": ("gfx1200", ""),
}

# clang holds builtins against these too, but leaves them out of `target-features`
CLANG_UNPRINTED = "gws image-insts vmem-to-lds-load-insts"

FEATURE_NAMES = (
    "1024-addressable-vgprs 16-bit-insts 45-bit-num-records-buffer-resource 64-bit-literals a16 "
    "add-min-max-insts add-no-carry-insts add-sub-u64-insts addressablelocalmemorysize163840 "
    "addressablelocalmemorysize32768 addressablelocalmemorysize327680 "
    "addressablelocalmemorysize65536 agent-scope-fine-grained-remote-memory-atomics "
    "allocate1_5xvgprs aperture-regs architected-flat-scratch architected-sgprs ashr-pk-insts "
    "atomic-buffer-global-pk-add-f16-insts atomic-buffer-global-pk-add-f16-no-rtn-insts "
    "atomic-buffer-pk-add-bf16-inst atomic-ds-pk-add-16-insts atomic-fadd-no-rtn-insts "
    "atomic-fadd-rtn-insts atomic-flat-pk-add-16-insts atomic-fmin-fmax-flat-f32 "
    "atomic-fmin-fmax-flat-f64 atomic-fmin-fmax-global-f32 atomic-fmin-fmax-global-f64 "
    "atomic-global-pk-add-bf16-inst back-off-barrier bf16-cvt-insts bf16-pk-insts "
    "bf16-trans-insts bf8-cvt-scale-insts bitop3-insts bvh-dual-bvh-8-insts ci-insts clusters "
    "cube-insts cumode cvt-fp8-vop1-bug cvt-norm-insts cvt-pk-f16-f32-inst cvt-pknorm-vop2-insts "
    "cvt-pknorm-vop3-insts d16-write-vgpr32 default-component-broadcast default-component-zero "
    "dl-insts dot1-insts dot10-insts dot11-insts dot12-insts dot13-insts dot2-insts dot3-insts "
    "dot4-insts dot5-insts dot6-insts dot7-insts dot8-insts dot9-insts dpp dpp-64bit "
    "dpp-src1-sgpr dpp8 ds-src2-insts emulated-system-scope-atomics extended-image-insts "
    "f16bf16-to-fp6bf6-cvt-scale-insts f32-to-f16bf16-cvt-sr-insts fast-denormal-f32 fast-fmaf "
    "flat-address-space flat-atomic-fadd-f32-inst flat-buffer-global-fadd-f64-inst "
    "flat-global-insts flat-gvs-mode flat-inst-offsets flat-scratch-insts flat-segment-offset-bug "
    "fma-mix-bf16-insts fma-mix-insts fmacf64-inst fp4-cvt-scale-insts fp64 "
    "fp6bf6-cvt-scale-insts fp8-conversion-insts fp8-cvt-scale-insts fp8-insts fp8e5m3-insts "
    "full-rate-64-ops g16 gcn3-encoding gds get-wave-id-inst gfx10 gfx10-3-insts gfx10-insts "
    "gfx10_a-encoding gfx10_b-encoding gfx11 gfx11-insts gfx12 gfx12-insts gfx1250-insts "
    "gfx7-gfx8-gfx9-insts gfx8-insts gfx9 gfx9-insts gfx90a-insts gfx940-insts gfx950-insts "
    "globally-addressable-scratch gws half-rate-64-ops ieee-minimum-maximum-insts "
    "image-gather4-d16-bug image-insts image-store-d16-bug inst-fwd-prefetch-bug int-clamp-insts "
    "inv-2pi-inline-imm kernarg-preload lds-barrier-arrive-atomic lds-branch-vmem-war-hazard "
    "lds-misaligned-bug ldsbankcount16 ldsbankcount32 lerp-inst lshl-add-u64-inst "
    "mad-intra-fwd-bug mad-mac-f32-insts mad-mix-insts mad-u32-inst mai-insts "
    "max-hard-clause-length-32 max-hard-clause-length-63 mcast-load-insts "
    "memory-atomic-fadd-f32-denormal-support mfma-inline-literal-bug mimg-r128 min3-max3-pkf16 "
    "minimum3-maximum3-f16 minimum3-maximum3-f32 minimum3-maximum3-pkf16 movrel "
    "msaa-load-dst-sel-bug negative-scratch-offset-bug negative-unaligned-scratch-offset-bug "
    "no-data-dep-hazard no-sdst-cmpx nsa-clause-bug nsa-encoding nsa-to-vmem-bug offset-3f-bug "
    "packed-fp32-ops packed-tid partial-nsa-encoding permlane16-swap permlane32-swap "
    "pk-add-min-max-insts pk-fmac-f16-inst point-sample-accel priv-enabled-trap2-nop-bug "
    "prng-inst pseudo-scalar-trans qsad-insts r128-a16 real-true16 required-export-priority "
    "requires-cov6 restricted-soffset s-memrealtime s-memtime-inst s-wakeup-barrier-inst "
    "sad-insts salu-float scalar-atomics scalar-dwordx3-loads scalar-flat-scratch-insts "
    "scalar-stores sdwa sdwa-mav sdwa-omod sdwa-out-mods-vopc sdwa-scalar sdwa-sdst sea-islands "
    "setprio-inc-wg-inst setreg-vgpr-msb-fixup sgpr-init-bug shader-cycles-hi-lo-registers "
    "shader-cycles-register smem-to-vector-write-hazard southern-islands sramecc-support "
    "tanh-insts tensor-cvt-lut-insts transpose-load-f4f6-insts trig-reduced-range true16 "
    "unaligned-buffer-access unaligned-ds-access unaligned-scratch-access unpacked-d16-vmem "
    "user-sgpr-init16-bug valu-trans-use-hazard vcmpx-exec-war-hazard vcmpx-permlane-hazard "
    "vgpr-align2 vgpr-index-mode vmem-pref-insts vmem-to-lds-load-insts "
    "vmem-to-scalar-write-hazard vmem-write-vgpr-in-order volcanic-islands vop3-literal vop3p "
    "vopd vscnt wait-xcnt waits-before-system-scope-stores xf32-insts xnack-support"
)
