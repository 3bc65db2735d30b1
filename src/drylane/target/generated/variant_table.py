# Written by tools/generate_intrinsics.py from LLVM 22's programs. Do not edit.
# fmt: off
"""The intrinsics whose requirement depends on the call, by the name after `llvm.amdgcn.`."""

# name: the selectors (see variants.py), and each requirement with its variants
VARIED: dict[str, tuple[str, dict[str, tuple[str, ...]]]] = {
    "ballot": ("result", {
        "wavefrontsize32": (
            "i32",
        ),
        "": (
            "i64",
        ),
    }),
    "bitop3": ("result", {
        "bitop3-insts": (
            "i32", "i16",
        ),
    }),
    "class": ("type:0", {
        "": (
            "float", "double",
        ),
        "16-bit-insts": (
            "half",
        ),
    }),
    "cluster.load.b128": ("result", {
        "mcast-load-insts,wavefrontsize32": (
            "<4 x i32>",
        ),
    }),
    "cluster.load.b32": ("result", {
        "mcast-load-insts,wavefrontsize32": (
            "i32",
        ),
    }),
    "cluster.load.b64": ("result", {
        "mcast-load-insts,wavefrontsize32": (
            "<2 x i32>",
        ),
    }),
    "cos": ("result", {
        "": (
            "float",
        ),
        "16-bit-insts": (
            "half",
        ),
        "bf16-trans-insts": (
            "bfloat",
        ),
    }),
    "div.fixup": ("result", {
        "": (
            "float", "double",
        ),
        "16-bit-insts": (
            "half",
        ),
    }),
    "div.fmas": ("result", {
        "": (
            "float", "double",
        ),
    }),
    "div.scale": ("result", {
        "": (
            "{ float, i1 }", "{ double, i1 }",
        ),
    }),
    "ds.add.gs.reg.rtn": ("result", {
        "gfx11-insts,!gfx12-insts": (
            "i32", "i64",
        ),
    }),
    "ds.append": ("type:0", {
        "": (
            "ptr addrspace(3)",
        ),
    }),
    "ds.consume": ("type:0", {
        "": (
            "ptr addrspace(3)",
        ),
    }),
    "ds.load.tr16.b128": ("result", {
        "gfx1250-insts,wavefrontsize32": (
            "<8 x i16>", "<8 x half>", "<8 x bfloat>",
        ),
    }),
    "ds.load.tr4.b64": ("result", {
        "transpose-load-f4f6-insts,wavefrontsize32": (
            "<2 x i32>",
        ),
    }),
    "ds.load.tr6.b96": ("result", {
        "transpose-load-f4f6-insts,wavefrontsize32": (
            "<3 x i32>",
        ),
    }),
    "ds.load.tr8.b64": ("result", {
        "gfx1250-insts,wavefrontsize32": (
            "<2 x i32>",
        ),
    }),
    "ds.read.tr16.b64": ("result", {
        "gfx950-insts": (
            "<4 x i16>", "<4 x half>", "<4 x bfloat>",
        ),
    }),
    "ds.read.tr4.b64": ("result", {
        "gfx950-insts": (
            "<2 x i32>",
        ),
    }),
    "ds.read.tr6.b96": ("result", {
        "gfx950-insts": (
            "<3 x i32>",
        ),
    }),
    "ds.read.tr8.b64": ("result", {
        "gfx950-insts": (
            "<2 x i32>",
        ),
    }),
    "ds.sub.gs.reg.rtn": ("result", {
        "gfx11-insts,!gfx12-insts": (
            "i32", "i64",
        ),
    }),
    "exp2": ("result", {
        "": (
            "float",
        ),
        "16-bit-insts": (
            "half",
        ),
        "bf16-trans-insts": (
            "bfloat",
        ),
    }),
    "fcmp": ("result type:0", {
        "": (
            "i32; float", "i32; double", "i32; half", "i64; float", "i64; double", "i64; half",
        ),
    }),
    "flat.load.monitor.b128": ("result", {
        "gfx1250-insts": (
            "<4 x i32>",
        ),
    }),
    "flat.load.monitor.b32": ("result", {
        "gfx1250-insts": (
            "i32",
        ),
    }),
    "flat.load.monitor.b64": ("result", {
        "gfx1250-insts": (
            "<2 x i32>",
        ),
    }),
    "fmad.ftz": ("result", {
        "!gfx940-insts,!gfx10-3-insts": (
            "float",
        ),
        "gfx8-insts,!gfx10-insts": (
            "half",
        ),
    }),
    "fmed3": ("result", {
        "": (
            "float",
        ),
        "gfx9-insts": (
            "half",
        ),
    }),
    "fract": ("result", {
        "": (
            "float", "double",
        ),
        "16-bit-insts": (
            "half",
        ),
    }),
    "frexp.exp": ("result type:0", {
        "": (
            "i32; float", "i32; double",
        ),
        "16-bit-insts": (
            "i16; half",
        ),
    }),
    "frexp.mant": ("result", {
        "": (
            "float", "double",
        ),
        "16-bit-insts": (
            "half",
        ),
    }),
    "global.atomic.fmax.num": ("result type:0 type:1", {
        "!gfx8-insts|gfx10-insts": (
            "float; ptr addrspace(1); float",
        ),
    }),
    "global.atomic.fmin.num": ("result type:0 type:1", {
        "!gfx8-insts|gfx10-insts": (
            "float; ptr addrspace(1); float",
        ),
    }),
    "global.load.lds": ("value:2", {
        "vmem-to-lds-load-insts": (
            "4", "1", "2",
        ),
        "gfx950-insts": (
            "12", "16",
        ),
    }),
    "global.load.monitor.b128": ("result", {
        "gfx1250-insts": (
            "<4 x i32>",
        ),
    }),
    "global.load.monitor.b32": ("result", {
        "gfx1250-insts": (
            "i32",
        ),
    }),
    "global.load.monitor.b64": ("result", {
        "gfx1250-insts": (
            "<2 x i32>",
        ),
    }),
    "global.load.tr.b128": ("result", {
        "gfx12-insts,wavefrontsize64": (
            "<4 x i16>", "<4 x half>", "<4 x bfloat>",
        ),
        "gfx12-insts,wavefrontsize32": (
            "<8 x i16>", "<8 x half>", "<8 x bfloat>",
        ),
    }),
    "global.load.tr.b64": ("result", {
        "gfx12-insts,wavefrontsize64": (
            "i32",
        ),
        "gfx12-insts,wavefrontsize32": (
            "<2 x i32>",
        ),
    }),
    "global.load.tr4.b64": ("result", {
        "transpose-load-f4f6-insts,wavefrontsize32": (
            "<2 x i32>",
        ),
    }),
    "global.load.tr6.b96": ("result", {
        "transpose-load-f4f6-insts,wavefrontsize32": (
            "<3 x i32>",
        ),
    }),
    "icmp": ("result type:0", {
        "": (
            "i32; i32", "i32; i64", "i64; i32", "i64; i64",
        ),
    }),
    "image.bvh.intersect.ray": ("type:0 type:3", {
        "gfx10_a-encoding,image-insts": (
            "i32; <3 x float>", "i32; <3 x half>", "i64; <3 x float>", "i64; <3 x half>",
        ),
    }),
    "image.gather4.lz.2d": ("result", {
        "extended-image-insts": (
            "<4 x float>",
        ),
    }),
    "image.load.1d": ("result", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.load.1darray": ("result", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.load.2d": ("result", {
        "image-insts": (
            "float", "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.load.2darray": ("result", {
        "image-insts": (
            "float", "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.load.3d": ("result", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.load.cube": ("result", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.load.mip.1d": ("result", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.load.mip.1darray": ("result", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.load.mip.2d": ("result", {
        "image-insts": (
            "float", "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.load.mip.2darray": ("result", {
        "image-insts": (
            "float", "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.load.mip.3d": ("result", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.load.mip.cube": ("result", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.1d": ("result", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.1darray": ("result", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.2d": ("result", {
        "image-insts": (
            "float", "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.2darray": ("result", {
        "image-insts": (
            "float", "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.3d": ("result", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.cube": ("result", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.d.1d": ("result", {
        "extended-image-insts": (
            "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.d.1darray": ("result", {
        "extended-image-insts": (
            "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.d.2d": ("result", {
        "extended-image-insts": (
            "float", "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.d.2darray": ("result", {
        "extended-image-insts": (
            "float", "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.d.3d": ("result", {
        "extended-image-insts": (
            "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.l.1d": ("result", {
        "extended-image-insts": (
            "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.l.1darray": ("result", {
        "extended-image-insts": (
            "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.l.2d": ("result", {
        "extended-image-insts": (
            "float", "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.l.2darray": ("result", {
        "extended-image-insts": (
            "float", "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.l.3d": ("result", {
        "extended-image-insts": (
            "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.l.cube": ("result", {
        "extended-image-insts": (
            "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.lz.1d": ("result", {
        "extended-image-insts": (
            "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.lz.1darray": ("result", {
        "extended-image-insts": (
            "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.lz.2d": ("result", {
        "extended-image-insts": (
            "float", "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.lz.2darray": ("result", {
        "extended-image-insts": (
            "float", "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.lz.3d": ("result", {
        "extended-image-insts": (
            "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.sample.lz.cube": ("result", {
        "extended-image-insts": (
            "<4 x float>",
        ),
        "extended-image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.store.1d": ("type:0", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.store.1darray": ("type:0", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.store.2d": ("type:0", {
        "image-insts": (
            "float", "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.store.2darray": ("type:0", {
        "image-insts": (
            "float", "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.store.3d": ("type:0", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.store.cube": ("type:0", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.store.mip.1d": ("type:0", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.store.mip.1darray": ("type:0", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.store.mip.2d": ("type:0", {
        "image-insts": (
            "float", "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.store.mip.2darray": ("type:0", {
        "image-insts": (
            "float", "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.store.mip.3d": ("type:0", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "image.store.mip.cube": ("type:0", {
        "image-insts": (
            "<4 x float>",
        ),
        "image-insts,gfx8-insts": (
            "<4 x half>",
        ),
    }),
    "inverse.ballot": ("type:0", {
        "wavefrontsize32": (
            "i32",
        ),
        "": (
            "i64",
        ),
    }),
    "load.to.lds": ("type:0 value:2", {
        "vmem-to-lds-load-insts": (
            "ptr addrspace(1); 4", "ptr addrspace(1); 1", "ptr addrspace(1); 2",
            "ptr addrspace(7); 4", "ptr addrspace(7); 1", "ptr addrspace(7); 2", "ptr; 4", "ptr; 1",
            "ptr; 2",
        ),
        "gfx950-insts": (
            "ptr addrspace(1); 12", "ptr addrspace(1); 16", "ptr addrspace(7); 12",
            "ptr addrspace(7); 16", "ptr; 12", "ptr; 16",
        ),
    }),
    "log": ("result", {
        "": (
            "float",
        ),
        "16-bit-insts": (
            "half",
        ),
        "bf16-trans-insts": (
            "bfloat",
        ),
    }),
    "log.clamp": ("result", {
        "!gfx8-insts": (
            "float",
        ),
    }),
    "mfma.scale.f32.16x16x128.f8f6f4": ("type:0 type:1", {
        "gfx950-insts": (
            "<8 x i32>; <8 x i32>", "<8 x i32>; <6 x i32>", "<8 x i32>; <4 x i32>",
            "<6 x i32>; <8 x i32>", "<6 x i32>; <6 x i32>", "<6 x i32>; <4 x i32>",
            "<4 x i32>; <8 x i32>", "<4 x i32>; <6 x i32>", "<4 x i32>; <4 x i32>",
        ),
    }),
    "mfma.scale.f32.32x32x64.f8f6f4": ("type:0 type:1", {
        "gfx950-insts": (
            "<8 x i32>; <8 x i32>", "<8 x i32>; <6 x i32>", "<8 x i32>; <4 x i32>",
            "<6 x i32>; <8 x i32>", "<6 x i32>; <6 x i32>", "<6 x i32>; <4 x i32>",
            "<4 x i32>; <8 x i32>", "<4 x i32>; <6 x i32>", "<4 x i32>; <4 x i32>",
        ),
    }),
    "mov.dpp": ("dpp:1", {
        "dpp": (
            "quad_perm", "row_shl", "row_shr", "row_ror", "row_mirror",
        ),
        "dpp-wave-insts": (
            "wave_shl", "wave_rol", "wave_shr", "wave_ror", "row_bcast",
        ),
        "gfx90a-insts|gfx10-insts": (
            "row_share",
        ),
        "gfx10-insts": (
            "row_xmask",
        ),
    }),
    "mul.i24": ("result", {
        "": (
            "i32", "i64",
        ),
    }),
    "mul.u24": ("result", {
        "": (
            "i32", "i64",
        ),
    }),
    "raw.ptr.buffer.atomic.add": ("result", {
        "": (
            "i32", "i64",
        ),
    }),
    "raw.ptr.buffer.atomic.and": ("result", {
        "": (
            "i32", "i64",
        ),
    }),
    "raw.ptr.buffer.atomic.cmpswap": ("result", {
        "": (
            "i32", "i64",
        ),
    }),
    "raw.ptr.buffer.atomic.cond.sub.u32": ("result use", {
        "gfx12-insts": (
            "i32; used", "i32; unused",
        ),
    }),
    "raw.ptr.buffer.atomic.dec": ("result", {
        "": (
            "i32", "i64",
        ),
    }),
    "raw.ptr.buffer.atomic.fadd": ("result use", {
        "atomic-fadd-rtn-insts": (
            "float; used",
        ),
        "atomic-fadd-no-rtn-insts": (
            "float; unused",
        ),
        "flat-buffer-global-fadd-f64-inst": (
            "double; used", "double; unused",
        ),
        "atomic-buffer-global-pk-add-f16-insts": (
            "<2 x half>; used",
        ),
        "atomic-buffer-global-pk-add-f16-no-rtn-insts|atomic-buffer-global-pk-add-f16-insts": (
            "<2 x half>; unused",
        ),
        "atomic-buffer-pk-add-bf16-inst": (
            "<2 x bfloat>; used", "<2 x bfloat>; unused",
        ),
    }),
    "raw.ptr.buffer.atomic.fmax": ("result", {
        "atomic-fmin-fmax-global-f32": (
            "float",
        ),
        "atomic-fmin-fmax-global-f64": (
            "double",
        ),
    }),
    "raw.ptr.buffer.atomic.fmin": ("result", {
        "atomic-fmin-fmax-global-f32": (
            "float",
        ),
        "atomic-fmin-fmax-global-f64": (
            "double",
        ),
    }),
    "raw.ptr.buffer.atomic.inc": ("result", {
        "": (
            "i32", "i64",
        ),
    }),
    "raw.ptr.buffer.atomic.or": ("result", {
        "": (
            "i32", "i64",
        ),
    }),
    "raw.ptr.buffer.atomic.smax": ("result", {
        "": (
            "i32", "i64",
        ),
    }),
    "raw.ptr.buffer.atomic.smin": ("result", {
        "": (
            "i32", "i64",
        ),
    }),
    "raw.ptr.buffer.atomic.sub": ("result", {
        "": (
            "i32", "i64",
        ),
    }),
    "raw.ptr.buffer.atomic.sub.clamp.u32": ("result use", {
        "gfx10-3-insts": (
            "i32; used", "i32; unused",
        ),
    }),
    "raw.ptr.buffer.atomic.swap": ("result", {
        "": (
            "i32", "float", "i64",
        ),
    }),
    "raw.ptr.buffer.atomic.umax": ("result", {
        "": (
            "i32", "i64",
        ),
    }),
    "raw.ptr.buffer.atomic.umin": ("result", {
        "": (
            "i32", "i64",
        ),
    }),
    "raw.ptr.buffer.atomic.xor": ("result", {
        "": (
            "i32", "i64",
        ),
    }),
    "raw.ptr.buffer.load": ("result", {
        "": (
            "i32", "float", "i8", "i16", "half", "bfloat", "i64", "double", "i128", "ptr",
            "ptr addrspace(1)", "ptr addrspace(3)", "<2 x i16>", "<2 x half>", "<2 x bfloat>",
            "<2 x i32>", "<2 x float>", "<2 x i64>", "<2 x double>", "<4 x i16>", "<4 x half>",
            "<4 x bfloat>", "<4 x i32>", "<4 x float>", "<3 x i32>", "<3 x float>", "<8 x i16>",
            "<8 x half>", "<8 x bfloat>",
        ),
    }),
    "raw.ptr.buffer.load.format": ("result", {
        "!gfx1250-insts": (
            "float", "<2 x float>", "<3 x float>", "<4 x float>",
        ),
        "gfx8-insts,!gfx1250-insts": (
            "half", "<2 x half>", "<3 x half>", "<4 x half>",
        ),
    }),
    "raw.ptr.buffer.load.lds": ("value:2", {
        "vmem-to-lds-load-insts": (
            "4", "1", "2",
        ),
        "gfx950-insts": (
            "12", "16",
        ),
    }),
    "raw.ptr.buffer.store": ("type:0", {
        "": (
            "i32", "float", "i8", "i16", "half", "bfloat", "i64", "double", "i128", "ptr",
            "ptr addrspace(1)", "ptr addrspace(3)", "<2 x i16>", "<2 x half>", "<2 x bfloat>",
            "<2 x i32>", "<2 x float>", "<2 x i64>", "<2 x double>", "<4 x i16>", "<4 x half>",
            "<4 x bfloat>", "<4 x i32>", "<4 x float>", "<3 x i32>", "<3 x float>", "<8 x i16>",
            "<8 x half>", "<8 x bfloat>",
        ),
    }),
    "raw.ptr.buffer.store.format": ("type:0", {
        "!gfx1250-insts": (
            "float", "<2 x float>", "<3 x float>", "<4 x float>",
        ),
        "gfx8-insts,!gfx1250-insts": (
            "half", "<2 x half>", "<3 x half>", "<4 x half>",
        ),
    }),
    "raw.ptr.tbuffer.load": ("result", {
        "!gfx1250-insts": (
            "float", "<2 x float>", "<3 x float>", "<4 x float>",
        ),
        "gfx8-insts,!gfx1250-insts": (
            "half", "<2 x half>", "<3 x half>", "<4 x half>",
        ),
    }),
    "raw.ptr.tbuffer.store": ("type:0", {
        "!gfx1250-insts": (
            "float", "<2 x float>", "<3 x float>", "<4 x float>",
        ),
        "gfx8-insts,!gfx1250-insts": (
            "half", "<2 x half>", "<3 x half>", "<4 x half>",
        ),
    }),
    "rcp": ("result", {
        "": (
            "float", "double",
        ),
        "16-bit-insts": (
            "half",
        ),
        "bf16-trans-insts": (
            "bfloat",
        ),
    }),
    "rsq": ("result", {
        "": (
            "float", "double",
        ),
        "16-bit-insts": (
            "half",
        ),
        "bf16-trans-insts": (
            "bfloat",
        ),
    }),
    "rsq.clamp": ("result", {
        "": (
            "float", "double",
        ),
        "gfx8-insts": (
            "half",
        ),
        "gfx1250-insts": (
            "bfloat",
        ),
    }),
    "s.quadmask": ("result type:0", {
        "": (
            "i32; i32", "i64; i64",
        ),
    }),
    "s.sendmsg.rtn": ("result", {
        "gfx11-insts": (
            "i32", "i64",
        ),
    }),
    "s.wqm": ("result type:0", {
        "": (
            "i32; i32", "i64; i64",
        ),
    }),
    "sbfe": ("result", {
        "": (
            "i32",
        ),
    }),
    "sin": ("result", {
        "": (
            "float",
        ),
        "16-bit-insts": (
            "half",
        ),
        "bf16-trans-insts": (
            "bfloat",
        ),
    }),
    "sqrt": ("result", {
        "": (
            "float", "double",
        ),
        "16-bit-insts": (
            "half",
        ),
        "bf16-trans-insts": (
            "bfloat",
        ),
    }),
    "swmmac.bf16.16x16x32.bf16": ("result type:0 type:1 type:3", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x i16>; <8 x i16>; <16 x i16>; i32", "<8 x i16>; <8 x i16>; <16 x i16>; i16",
            "<8 x i16>; <8 x i16>; <16 x i16>; i8", "<8 x i16>; <8 x i16>; <16 x i16>; i64",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x i16>; <4 x i16>; <8 x i16>; i32", "<4 x i16>; <4 x i16>; <8 x i16>; i16",
            "<4 x i16>; <4 x i16>; <8 x i16>; i8", "<4 x i16>; <4 x i16>; <8 x i16>; i64",
        ),
    }),
    "swmmac.bf16.16x16x64.bf16": ("result type:1 type:3 type:5", {
        "gfx1250-insts": (
            "<8 x bfloat>; <16 x bfloat>; <32 x bfloat>; i32",
            "<8 x bfloat>; <16 x bfloat>; <32 x bfloat>; i16",
            "<8 x bfloat>; <16 x bfloat>; <32 x bfloat>; i8",
            "<8 x bfloat>; <16 x bfloat>; <32 x bfloat>; i64",
        ),
    }),
    "swmmac.bf16f32.16x16x64.bf16": ("result type:1 type:3 type:5", {
        "gfx1250-insts": (
            "<8 x float>; <16 x bfloat>; <32 x bfloat>; i32",
            "<8 x float>; <16 x bfloat>; <32 x bfloat>; i16",
            "<8 x float>; <16 x bfloat>; <32 x bfloat>; i8",
            "<8 x float>; <16 x bfloat>; <32 x bfloat>; i64",
        ),
    }),
    "swmmac.f16.16x16x128.bf8.bf8": ("result type:0 type:1 type:3", {
        "gfx1250-insts": (
            "<8 x half>; <8 x i32>; <16 x i32>; i32", "<8 x half>; <8 x i32>; <16 x i32>; i16",
            "<8 x half>; <8 x i32>; <16 x i32>; i8", "<8 x half>; <8 x i32>; <16 x i32>; i64",
        ),
    }),
    "swmmac.f16.16x16x128.bf8.fp8": ("result type:0 type:1 type:3", {
        "gfx1250-insts": (
            "<8 x half>; <8 x i32>; <16 x i32>; i32", "<8 x half>; <8 x i32>; <16 x i32>; i16",
            "<8 x half>; <8 x i32>; <16 x i32>; i8", "<8 x half>; <8 x i32>; <16 x i32>; i64",
        ),
    }),
    "swmmac.f16.16x16x128.fp8.bf8": ("result type:0 type:1 type:3", {
        "gfx1250-insts": (
            "<8 x half>; <8 x i32>; <16 x i32>; i32", "<8 x half>; <8 x i32>; <16 x i32>; i16",
            "<8 x half>; <8 x i32>; <16 x i32>; i8", "<8 x half>; <8 x i32>; <16 x i32>; i64",
        ),
    }),
    "swmmac.f16.16x16x128.fp8.fp8": ("result type:0 type:1 type:3", {
        "gfx1250-insts": (
            "<8 x half>; <8 x i32>; <16 x i32>; i32", "<8 x half>; <8 x i32>; <16 x i32>; i16",
            "<8 x half>; <8 x i32>; <16 x i32>; i8", "<8 x half>; <8 x i32>; <16 x i32>; i64",
        ),
    }),
    "swmmac.f16.16x16x32.f16": ("result type:0 type:1 type:3", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x half>; <8 x half>; <16 x half>; i32", "<8 x half>; <8 x half>; <16 x half>; i16",
            "<8 x half>; <8 x half>; <16 x half>; i8", "<8 x half>; <8 x half>; <16 x half>; i64",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x half>; <4 x half>; <8 x half>; i32", "<4 x half>; <4 x half>; <8 x half>; i16",
            "<4 x half>; <4 x half>; <8 x half>; i8", "<4 x half>; <4 x half>; <8 x half>; i64",
        ),
    }),
    "swmmac.f16.16x16x64.f16": ("result type:1 type:3 type:5", {
        "gfx1250-insts": (
            "<8 x half>; <16 x half>; <32 x half>; i32",
            "<8 x half>; <16 x half>; <32 x half>; i16", "<8 x half>; <16 x half>; <32 x half>; i8",
            "<8 x half>; <16 x half>; <32 x half>; i64",
        ),
    }),
    "swmmac.f32.16x16x128.bf8.bf8": ("result type:0 type:1 type:3", {
        "gfx1250-insts": (
            "<8 x float>; <8 x i32>; <16 x i32>; i32", "<8 x float>; <8 x i32>; <16 x i32>; i16",
            "<8 x float>; <8 x i32>; <16 x i32>; i8", "<8 x float>; <8 x i32>; <16 x i32>; i64",
        ),
    }),
    "swmmac.f32.16x16x128.bf8.fp8": ("result type:0 type:1 type:3", {
        "gfx1250-insts": (
            "<8 x float>; <8 x i32>; <16 x i32>; i32", "<8 x float>; <8 x i32>; <16 x i32>; i16",
            "<8 x float>; <8 x i32>; <16 x i32>; i8", "<8 x float>; <8 x i32>; <16 x i32>; i64",
        ),
    }),
    "swmmac.f32.16x16x128.fp8.bf8": ("result type:0 type:1 type:3", {
        "gfx1250-insts": (
            "<8 x float>; <8 x i32>; <16 x i32>; i32", "<8 x float>; <8 x i32>; <16 x i32>; i16",
            "<8 x float>; <8 x i32>; <16 x i32>; i8", "<8 x float>; <8 x i32>; <16 x i32>; i64",
        ),
    }),
    "swmmac.f32.16x16x128.fp8.fp8": ("result type:0 type:1 type:3", {
        "gfx1250-insts": (
            "<8 x float>; <8 x i32>; <16 x i32>; i32", "<8 x float>; <8 x i32>; <16 x i32>; i16",
            "<8 x float>; <8 x i32>; <16 x i32>; i8", "<8 x float>; <8 x i32>; <16 x i32>; i64",
        ),
    }),
    "swmmac.f32.16x16x32.bf16": ("result type:0 type:1 type:3", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x float>; <8 x i16>; <16 x i16>; i32", "<8 x float>; <8 x i16>; <16 x i16>; i16",
            "<8 x float>; <8 x i16>; <16 x i16>; i8", "<8 x float>; <8 x i16>; <16 x i16>; i64",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x float>; <4 x i16>; <8 x i16>; i32", "<4 x float>; <4 x i16>; <8 x i16>; i16",
            "<4 x float>; <4 x i16>; <8 x i16>; i8", "<4 x float>; <4 x i16>; <8 x i16>; i64",
        ),
    }),
    "swmmac.f32.16x16x32.bf8.bf8": ("result type:0 type:1 type:3", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x float>; <2 x i32>; <4 x i32>; i32", "<8 x float>; <2 x i32>; <4 x i32>; i16",
            "<8 x float>; <2 x i32>; <4 x i32>; i8", "<8 x float>; <2 x i32>; <4 x i32>; i64",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x float>; i32; <2 x i32>; i32", "<4 x float>; i32; <2 x i32>; i16",
            "<4 x float>; i32; <2 x i32>; i8", "<4 x float>; i32; <2 x i32>; i64",
        ),
    }),
    "swmmac.f32.16x16x32.bf8.fp8": ("result type:0 type:1 type:3", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x float>; <2 x i32>; <4 x i32>; i32", "<8 x float>; <2 x i32>; <4 x i32>; i16",
            "<8 x float>; <2 x i32>; <4 x i32>; i8", "<8 x float>; <2 x i32>; <4 x i32>; i64",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x float>; i32; <2 x i32>; i32", "<4 x float>; i32; <2 x i32>; i16",
            "<4 x float>; i32; <2 x i32>; i8", "<4 x float>; i32; <2 x i32>; i64",
        ),
    }),
    "swmmac.f32.16x16x32.f16": ("result type:0 type:1 type:3", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x float>; <8 x half>; <16 x half>; i32",
            "<8 x float>; <8 x half>; <16 x half>; i16", "<8 x float>; <8 x half>; <16 x half>; i8",
            "<8 x float>; <8 x half>; <16 x half>; i64",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x float>; <4 x half>; <8 x half>; i32", "<4 x float>; <4 x half>; <8 x half>; i16",
            "<4 x float>; <4 x half>; <8 x half>; i8", "<4 x float>; <4 x half>; <8 x half>; i64",
        ),
    }),
    "swmmac.f32.16x16x32.fp8.bf8": ("result type:0 type:1 type:3", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x float>; <2 x i32>; <4 x i32>; i32", "<8 x float>; <2 x i32>; <4 x i32>; i16",
            "<8 x float>; <2 x i32>; <4 x i32>; i8", "<8 x float>; <2 x i32>; <4 x i32>; i64",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x float>; i32; <2 x i32>; i32", "<4 x float>; i32; <2 x i32>; i16",
            "<4 x float>; i32; <2 x i32>; i8", "<4 x float>; i32; <2 x i32>; i64",
        ),
    }),
    "swmmac.f32.16x16x32.fp8.fp8": ("result type:0 type:1 type:3", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x float>; <2 x i32>; <4 x i32>; i32", "<8 x float>; <2 x i32>; <4 x i32>; i16",
            "<8 x float>; <2 x i32>; <4 x i32>; i8", "<8 x float>; <2 x i32>; <4 x i32>; i64",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x float>; i32; <2 x i32>; i32", "<4 x float>; i32; <2 x i32>; i16",
            "<4 x float>; i32; <2 x i32>; i8", "<4 x float>; i32; <2 x i32>; i64",
        ),
    }),
    "swmmac.f32.16x16x64.bf16": ("result type:1 type:3 type:5", {
        "gfx1250-insts": (
            "<8 x float>; <16 x bfloat>; <32 x bfloat>; i32",
            "<8 x float>; <16 x bfloat>; <32 x bfloat>; i16",
            "<8 x float>; <16 x bfloat>; <32 x bfloat>; i8",
            "<8 x float>; <16 x bfloat>; <32 x bfloat>; i64",
        ),
    }),
    "swmmac.f32.16x16x64.f16": ("result type:1 type:3 type:5", {
        "gfx1250-insts": (
            "<8 x float>; <16 x half>; <32 x half>; i32",
            "<8 x float>; <16 x half>; <32 x half>; i16",
            "<8 x float>; <16 x half>; <32 x half>; i8",
            "<8 x float>; <16 x half>; <32 x half>; i64",
        ),
    }),
    "swmmac.i32.16x16x128.iu8": ("result type:1 type:3 type:5", {
        "gfx1250-insts": (
            "<8 x i32>; <8 x i32>; <16 x i32>; i32", "<8 x i32>; <8 x i32>; <16 x i32>; i16",
            "<8 x i32>; <8 x i32>; <16 x i32>; i8", "<8 x i32>; <8 x i32>; <16 x i32>; i64",
        ),
    }),
    "swmmac.i32.16x16x32.iu4": ("result type:1 type:3 type:5", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x i32>; i32; <2 x i32>; i32", "<8 x i32>; i32; <2 x i32>; i16",
            "<8 x i32>; i32; <2 x i32>; i8", "<8 x i32>; i32; <2 x i32>; i64",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x i32>; i32; i32; i32", "<4 x i32>; i32; i32; i16", "<4 x i32>; i32; i32; i8",
            "<4 x i32>; i32; i32; i64",
        ),
    }),
    "swmmac.i32.16x16x32.iu8": ("result type:1 type:3 type:5", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x i32>; <2 x i32>; <4 x i32>; i32", "<8 x i32>; <2 x i32>; <4 x i32>; i16",
            "<8 x i32>; <2 x i32>; <4 x i32>; i8", "<8 x i32>; <2 x i32>; <4 x i32>; i64",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x i32>; i32; <2 x i32>; i32", "<4 x i32>; i32; <2 x i32>; i16",
            "<4 x i32>; i32; <2 x i32>; i8", "<4 x i32>; i32; <2 x i32>; i64",
        ),
    }),
    "swmmac.i32.16x16x64.iu4": ("result type:1 type:3 type:5", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x i32>; <2 x i32>; <4 x i32>; i32", "<8 x i32>; <2 x i32>; <4 x i32>; i16",
            "<8 x i32>; <2 x i32>; <4 x i32>; i8", "<8 x i32>; <2 x i32>; <4 x i32>; i64",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x i32>; i32; <2 x i32>; i32", "<4 x i32>; i32; <2 x i32>; i16",
            "<4 x i32>; i32; <2 x i32>; i8", "<4 x i32>; i32; <2 x i32>; i64",
        ),
    }),
    "tanh": ("result", {
        "tanh-insts": (
            "float", "half", "bfloat",
        ),
    }),
    "trig.preop": ("result", {
        "": (
            "double",
        ),
    }),
    "ubfe": ("result", {
        "": (
            "i32",
        ),
    }),
    "update.dpp": ("dpp:2", {
        "dpp": (
            "quad_perm", "row_shl", "row_shr", "row_ror", "row_mirror",
        ),
        "dpp-wave-insts": (
            "wave_shl", "wave_rol", "wave_shr", "wave_ror", "row_bcast",
        ),
        "gfx90a-insts|gfx10-insts": (
            "row_share",
        ),
        "gfx10-insts": (
            "row_xmask",
        ),
    }),
    "wave.reduce.add": ("result", {
        "gfx8-insts": (
            "i32", "i64",
        ),
    }),
    "wave.reduce.and": ("result", {
        "gfx8-insts": (
            "i32", "i64",
        ),
    }),
    "wave.reduce.fadd": ("result", {
        "gfx8-insts": (
            "float",
        ),
    }),
    "wave.reduce.fmax": ("result", {
        "gfx8-insts": (
            "float",
        ),
    }),
    "wave.reduce.fmin": ("result", {
        "gfx8-insts": (
            "float",
        ),
    }),
    "wave.reduce.fsub": ("result", {
        "gfx8-insts": (
            "float",
        ),
    }),
    "wave.reduce.max": ("result", {
        "gfx8-insts": (
            "i32", "i64",
        ),
    }),
    "wave.reduce.min": ("result", {
        "gfx8-insts": (
            "i32", "i64",
        ),
    }),
    "wave.reduce.or": ("result", {
        "gfx8-insts": (
            "i32", "i64",
        ),
    }),
    "wave.reduce.sub": ("result", {
        "gfx8-insts": (
            "i32", "i64",
        ),
    }),
    "wave.reduce.umax": ("result", {
        "gfx8-insts": (
            "i32", "i64",
        ),
    }),
    "wave.reduce.umin": ("result", {
        "gfx8-insts": (
            "i32", "i64",
        ),
    }),
    "wave.reduce.xor": ("result", {
        "gfx8-insts": (
            "i32", "i64",
        ),
    }),
    "wmma.bf16.16x16x16.bf16": ("result type:0 value:3", {
        "wmma-256b-insts,wavefrontsize32": (
            "<16 x i16>; <16 x i16>; 0", "<16 x i16>; <16 x i16>; 1",
        ),
        "wmma-256b-insts,wavefrontsize64": (
            "<8 x i16>; <16 x i16>; 0", "<8 x i16>; <16 x i16>; 1",
        ),
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x i16>; <8 x i16>; 0",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x i16>; <4 x i16>; 0",
        ),
    }),
    "wmma.bf16.16x16x16.bf16.tied": ("result type:0 value:3", {
        "wmma-256b-insts,wavefrontsize32": (
            "<16 x i16>; <16 x i16>; 0", "<16 x i16>; <16 x i16>; 1",
        ),
        "wmma-256b-insts,wavefrontsize64": (
            "<8 x i16>; <16 x i16>; 0", "<8 x i16>; <16 x i16>; 1",
        ),
    }),
    "wmma.bf16.16x16x32.bf16": ("result type:1", {
        "gfx1250-insts": (
            "<8 x bfloat>; <16 x bfloat>",
        ),
    }),
    "wmma.bf16f32.16x16x32.bf16": ("result type:1 type:5", {
        "gfx1250-insts": (
            "<8 x bfloat>; <16 x bfloat>; <8 x float>",
        ),
    }),
    "wmma.f16.16x16x128.bf8.bf8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x half>; <16 x i32>",
        ),
    }),
    "wmma.f16.16x16x128.bf8.fp8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x half>; <16 x i32>",
        ),
    }),
    "wmma.f16.16x16x128.fp8.bf8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x half>; <16 x i32>",
        ),
    }),
    "wmma.f16.16x16x128.fp8.fp8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x half>; <16 x i32>",
        ),
    }),
    "wmma.f16.16x16x16.f16": ("result type:0 value:3", {
        "wmma-256b-insts,wavefrontsize32": (
            "<16 x half>; <16 x half>; 0", "<16 x half>; <16 x half>; 1",
        ),
        "wmma-256b-insts,wavefrontsize64": (
            "<8 x half>; <16 x half>; 0", "<8 x half>; <16 x half>; 1",
        ),
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x half>; <8 x half>; 0",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x half>; <4 x half>; 0",
        ),
    }),
    "wmma.f16.16x16x16.f16.tied": ("result type:0 value:3", {
        "wmma-256b-insts,wavefrontsize32": (
            "<16 x half>; <16 x half>; 0", "<16 x half>; <16 x half>; 1",
        ),
        "wmma-256b-insts,wavefrontsize64": (
            "<8 x half>; <16 x half>; 0", "<8 x half>; <16 x half>; 1",
        ),
    }),
    "wmma.f16.16x16x32.f16": ("result type:1", {
        "gfx1250-insts": (
            "<8 x half>; <16 x half>",
        ),
    }),
    "wmma.f16.16x16x64.bf8.bf8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x half>; <8 x i32>",
        ),
    }),
    "wmma.f16.16x16x64.bf8.fp8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x half>; <8 x i32>",
        ),
    }),
    "wmma.f16.16x16x64.fp8.bf8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x half>; <8 x i32>",
        ),
    }),
    "wmma.f16.16x16x64.fp8.fp8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x half>; <8 x i32>",
        ),
    }),
    "wmma.f32.16x16x128.bf8.bf8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x float>; <16 x i32>",
        ),
    }),
    "wmma.f32.16x16x128.bf8.fp8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x float>; <16 x i32>",
        ),
    }),
    "wmma.f32.16x16x128.f8f6f4": ("result type:1 type:3", {
        "gfx1250-insts": (
            "<8 x float>; <16 x i32>; <16 x i32>", "<8 x float>; <16 x i32>; <12 x i32>",
            "<8 x float>; <16 x i32>; <8 x i32>", "<8 x float>; <12 x i32>; <16 x i32>",
            "<8 x float>; <12 x i32>; <12 x i32>", "<8 x float>; <12 x i32>; <8 x i32>",
            "<8 x float>; <8 x i32>; <16 x i32>", "<8 x float>; <8 x i32>; <12 x i32>",
            "<8 x float>; <8 x i32>; <8 x i32>",
        ),
    }),
    "wmma.f32.16x16x128.fp8.bf8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x float>; <16 x i32>",
        ),
    }),
    "wmma.f32.16x16x128.fp8.fp8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x float>; <16 x i32>",
        ),
    }),
    "wmma.f32.16x16x16.bf16": ("result type:0", {
        "wmma-256b-insts,wavefrontsize32": (
            "<8 x float>; <16 x i16>",
        ),
        "wmma-256b-insts,wavefrontsize64": (
            "<4 x float>; <16 x i16>",
        ),
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x float>; <8 x i16>",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x float>; <4 x i16>",
        ),
    }),
    "wmma.f32.16x16x16.bf8.bf8": ("result type:0", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x float>; <2 x i32>",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x float>; i32",
        ),
    }),
    "wmma.f32.16x16x16.bf8.fp8": ("result type:0", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x float>; <2 x i32>",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x float>; i32",
        ),
    }),
    "wmma.f32.16x16x16.f16": ("result type:0", {
        "wmma-256b-insts,wavefrontsize32": (
            "<8 x float>; <16 x half>",
        ),
        "wmma-256b-insts,wavefrontsize64": (
            "<4 x float>; <16 x half>",
        ),
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x float>; <8 x half>",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x float>; <4 x half>",
        ),
    }),
    "wmma.f32.16x16x16.fp8.bf8": ("result type:0", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x float>; <2 x i32>",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x float>; i32",
        ),
    }),
    "wmma.f32.16x16x16.fp8.fp8": ("result type:0", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x float>; <2 x i32>",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x float>; i32",
        ),
    }),
    "wmma.f32.16x16x32.bf16": ("result type:1", {
        "gfx1250-insts": (
            "<8 x float>; <16 x bfloat>",
        ),
    }),
    "wmma.f32.16x16x32.f16": ("result type:1", {
        "gfx1250-insts": (
            "<8 x float>; <16 x half>",
        ),
    }),
    "wmma.f32.16x16x4.f32": ("result type:1", {
        "gfx1250-insts": (
            "<8 x float>; <2 x float>",
        ),
    }),
    "wmma.f32.16x16x64.bf8.bf8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x float>; <8 x i32>",
        ),
    }),
    "wmma.f32.16x16x64.bf8.fp8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x float>; <8 x i32>",
        ),
    }),
    "wmma.f32.16x16x64.fp8.bf8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x float>; <8 x i32>",
        ),
    }),
    "wmma.f32.16x16x64.fp8.fp8": ("result type:0", {
        "gfx1250-insts": (
            "<8 x float>; <8 x i32>",
        ),
    }),
    "wmma.f32.32x16x128.f4": ("result type:0 type:1", {
        "gfx1250-insts": (
            "<16 x float>; <16 x i32>; <8 x i32>",
        ),
    }),
    "wmma.i32.16x16x16.iu4": ("result type:1", {
        "wmma-256b-insts,wavefrontsize32": (
            "<8 x i32>; <2 x i32>",
        ),
        "wmma-256b-insts,wavefrontsize64": (
            "<4 x i32>; <2 x i32>",
        ),
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x i32>; i32",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x i32>; i32",
        ),
    }),
    "wmma.i32.16x16x16.iu8": ("result type:1", {
        "wmma-256b-insts,wavefrontsize32": (
            "<8 x i32>; <4 x i32>",
        ),
        "wmma-256b-insts,wavefrontsize64": (
            "<4 x i32>; <4 x i32>",
        ),
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x i32>; <2 x i32>",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x i32>; i32",
        ),
    }),
    "wmma.i32.16x16x32.iu4": ("result type:1", {
        "wmma-128b-insts,wavefrontsize32": (
            "<8 x i32>; <2 x i32>",
        ),
        "wmma-128b-insts,wavefrontsize64": (
            "<4 x i32>; i32",
        ),
    }),
    "wmma.i32.16x16x64.iu8": ("result type:1", {
        "gfx1250-insts": (
            "<8 x i32>; <8 x i32>",
        ),
    }),
    "wmma.scale.f32.16x16x128.f8f6f4": ("result type:1 type:3", {
        "gfx1250-insts": (
            "<8 x float>; <16 x i32>; <16 x i32>", "<8 x float>; <16 x i32>; <12 x i32>",
            "<8 x float>; <16 x i32>; <8 x i32>", "<8 x float>; <12 x i32>; <16 x i32>",
            "<8 x float>; <12 x i32>; <12 x i32>", "<8 x float>; <12 x i32>; <8 x i32>",
            "<8 x float>; <8 x i32>; <16 x i32>", "<8 x float>; <8 x i32>; <12 x i32>",
            "<8 x float>; <8 x i32>; <8 x i32>",
        ),
    }),
    "wmma.scale.f32.32x16x128.f4": ("result type:0 type:1", {
        "gfx1250-insts": (
            "<16 x float>; <16 x i32>; <8 x i32>",
        ),
    }),
    "wmma.scale16.f32.16x16x128.f8f6f4": ("result type:1 type:3", {
        "gfx1250-insts": (
            "<8 x float>; <16 x i32>; <16 x i32>", "<8 x float>; <16 x i32>; <12 x i32>",
            "<8 x float>; <16 x i32>; <8 x i32>", "<8 x float>; <12 x i32>; <16 x i32>",
            "<8 x float>; <12 x i32>; <12 x i32>", "<8 x float>; <12 x i32>; <8 x i32>",
            "<8 x float>; <8 x i32>; <16 x i32>", "<8 x float>; <8 x i32>; <12 x i32>",
            "<8 x float>; <8 x i32>; <8 x i32>",
        ),
    }),
    "wmma.scale16.f32.32x16x128.f4": ("result type:0 type:1", {
        "gfx1250-insts": (
            "<16 x float>; <16 x i32>; <8 x i32>",
        ),
    }),
}
