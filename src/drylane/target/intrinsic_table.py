# Written by tools/generate_intrinsics.py from LLVM 22's programs. Do not edit.
# fmt: off
"""The requirement of each intrinsic, by the name that follows `llvm.amdgcn.`."""

FIXED = {
    "add.max.i32": "add-min-max-insts",
    "add.max.u32": "add-min-max-insts",
    "add.min.i32": "add-min-max-insts",
    "add.min.u32": "add-min-max-insts",
    "addrspacecast.nonnull": "",
    "alignbyte": "",
    "ashr.pk.i8.i32": "ashr-pk-insts",
    "ashr.pk.u8.i32": "ashr-pk-insts",
    "buffer.wbinvl1": "!gfx940-insts,!gfx10-insts",
    "buffer.wbinvl1.sc": "!ci-insts",
    "buffer.wbinvl1.vol": "ci-insts,!gfx940-insts,!gfx10-insts",
    "cluster.id.x": "clusters",
    "cluster.id.y": "clusters",
    "cluster.id.z": "clusters",
    "cluster.load.async.to.lds.b128": "mcast-load-insts,wavefrontsize32",
    "cluster.load.async.to.lds.b32": "mcast-load-insts,wavefrontsize32",
    "cluster.load.async.to.lds.b64": "mcast-load-insts,wavefrontsize32",
    "cluster.load.async.to.lds.b8": "mcast-load-insts,wavefrontsize32",
    "cluster.workgroup.flat.id": "clusters",
    "cluster.workgroup.id.x": "clusters",
    "cluster.workgroup.id.y": "clusters",
    "cluster.workgroup.id.z": "clusters",
    "cluster.workgroup.max.flat.id": "clusters",
    "cluster.workgroup.max.id.x": "clusters",
    "cluster.workgroup.max.id.y": "clusters",
    "cluster.workgroup.max.id.z": "clusters",
    "cooperative.atomic.load.16x8B": "gfx1250-insts",
    "cooperative.atomic.load.32x4B": "gfx1250-insts",
    "cooperative.atomic.load.8x16B": "gfx1250-insts",
    "cooperative.atomic.store.16x8B": "gfx1250-insts",
    "cooperative.atomic.store.32x4B": "gfx1250-insts",
    "cooperative.atomic.store.8x16B": "gfx1250-insts",
    "cubeid": "",
    "cubema": "",
    "cubesc": "",
    "cubetc": "",
    "cvt.f16.bf8": "gfx1250-insts",
    "cvt.f16.fp8": "gfx1250-insts",
    "cvt.f32.bf8": "fp8-conversion-insts",
    "cvt.f32.fp8": "fp8-conversion-insts",
    "cvt.f32.fp8.e5m3": "fp8e5m3-insts",
    "cvt.off.f32.i4": "",
    "cvt.pk.bf8.f16": "gfx1250-insts",
    "cvt.pk.bf8.f32": "fp8-conversion-insts",
    "cvt.pk.f16.bf8": "gfx1250-insts",
    "cvt.pk.f16.fp8": "gfx1250-insts",
    "cvt.pk.f32.bf8": "fp8-conversion-insts",
    "cvt.pk.f32.fp8": "fp8-conversion-insts",
    "cvt.pk.fp8.f16": "gfx1250-insts",
    "cvt.pk.fp8.f32": "fp8-conversion-insts",
    "cvt.pk.fp8.f32.e5m3": "fp8e5m3-insts",
    "cvt.pk.i16": "",
    "cvt.pk.u16": "",
    "cvt.pk.u8.f32": "",
    "cvt.pknorm.i16": "",
    "cvt.pknorm.u16": "",
    "cvt.pkrtz": "",
    "cvt.scale.pk16.bf16.bf6": "gfx1250-insts",
    "cvt.scale.pk16.bf16.fp6": "gfx1250-insts",
    "cvt.scale.pk16.f16.bf6": "gfx1250-insts",
    "cvt.scale.pk16.f16.fp6": "gfx1250-insts",
    "cvt.scale.pk16.f32.bf6": "gfx1250-insts",
    "cvt.scale.pk16.f32.fp6": "gfx1250-insts",
    "cvt.scale.pk8.bf16.bf8": "gfx1250-insts",
    "cvt.scale.pk8.bf16.fp4": "gfx1250-insts",
    "cvt.scale.pk8.bf16.fp8": "gfx1250-insts",
    "cvt.scale.pk8.f16.bf8": "gfx1250-insts",
    "cvt.scale.pk8.f16.fp4": "gfx1250-insts",
    "cvt.scale.pk8.f16.fp8": "gfx1250-insts",
    "cvt.scale.pk8.f32.bf8": "gfx1250-insts",
    "cvt.scale.pk8.f32.fp4": "gfx1250-insts",
    "cvt.scale.pk8.f32.fp8": "gfx1250-insts",
    "cvt.scalef32.2xpk16.bf6.f32": "gfx950-insts",
    "cvt.scalef32.2xpk16.fp6.f32": "gfx950-insts",
    "cvt.scalef32.f16.bf8": "bf8-cvt-scale-insts",
    "cvt.scalef32.f16.fp8": "fp8-cvt-scale-insts",
    "cvt.scalef32.f32.bf8": "bf8-cvt-scale-insts",
    "cvt.scalef32.f32.fp8": "fp8-cvt-scale-insts",
    "cvt.scalef32.pk.bf16.bf8": "bf8-cvt-scale-insts",
    "cvt.scalef32.pk.bf16.fp4": "fp4-cvt-scale-insts",
    "cvt.scalef32.pk.bf16.fp8": "fp8-cvt-scale-insts",
    "cvt.scalef32.pk.bf8.bf16": "bf8-cvt-scale-insts",
    "cvt.scalef32.pk.bf8.f16": "bf8-cvt-scale-insts",
    "cvt.scalef32.pk.bf8.f32": "bf8-cvt-scale-insts",
    "cvt.scalef32.pk.f16.bf8": "bf8-cvt-scale-insts",
    "cvt.scalef32.pk.f16.fp4": "fp4-cvt-scale-insts",
    "cvt.scalef32.pk.f16.fp8": "fp8-cvt-scale-insts",
    "cvt.scalef32.pk.f32.bf8": "bf8-cvt-scale-insts",
    "cvt.scalef32.pk.f32.fp4": "fp4-cvt-scale-insts",
    "cvt.scalef32.pk.f32.fp8": "fp8-cvt-scale-insts",
    "cvt.scalef32.pk.fp4.bf16": "fp4-cvt-scale-insts",
    "cvt.scalef32.pk.fp4.f16": "fp4-cvt-scale-insts",
    "cvt.scalef32.pk.fp4.f32": "fp4-cvt-scale-insts",
    "cvt.scalef32.pk.fp8.bf16": "fp8-cvt-scale-insts",
    "cvt.scalef32.pk.fp8.f16": "fp8-cvt-scale-insts",
    "cvt.scalef32.pk.fp8.f32": "fp8-cvt-scale-insts",
    "cvt.scalef32.pk16.bf6.bf16": "gfx1250-insts",
    "cvt.scalef32.pk16.bf6.f16": "gfx1250-insts",
    "cvt.scalef32.pk16.bf6.f32": "gfx1250-insts",
    "cvt.scalef32.pk16.fp6.bf16": "gfx1250-insts",
    "cvt.scalef32.pk16.fp6.f16": "gfx1250-insts",
    "cvt.scalef32.pk16.fp6.f32": "gfx1250-insts",
    "cvt.scalef32.pk32.bf16.bf6": "fp6bf6-cvt-scale-insts",
    "cvt.scalef32.pk32.bf16.fp6": "fp6bf6-cvt-scale-insts",
    "cvt.scalef32.pk32.bf6.bf16": "f16bf16-to-fp6bf6-cvt-scale-insts",
    "cvt.scalef32.pk32.bf6.f16": "f16bf16-to-fp6bf6-cvt-scale-insts",
    "cvt.scalef32.pk32.f16.bf6": "fp6bf6-cvt-scale-insts",
    "cvt.scalef32.pk32.f16.fp6": "fp6bf6-cvt-scale-insts",
    "cvt.scalef32.pk32.f32.bf6": "fp6bf6-cvt-scale-insts",
    "cvt.scalef32.pk32.f32.fp6": "fp6bf6-cvt-scale-insts",
    "cvt.scalef32.pk32.fp6.bf16": "f16bf16-to-fp6bf6-cvt-scale-insts",
    "cvt.scalef32.pk32.fp6.f16": "f16bf16-to-fp6bf6-cvt-scale-insts",
    "cvt.scalef32.pk8.bf8.bf16": "gfx1250-insts",
    "cvt.scalef32.pk8.bf8.f16": "gfx1250-insts",
    "cvt.scalef32.pk8.bf8.f32": "gfx1250-insts",
    "cvt.scalef32.pk8.fp4.bf16": "gfx1250-insts",
    "cvt.scalef32.pk8.fp4.f16": "gfx1250-insts",
    "cvt.scalef32.pk8.fp4.f32": "gfx1250-insts",
    "cvt.scalef32.pk8.fp8.bf16": "gfx1250-insts",
    "cvt.scalef32.pk8.fp8.f16": "gfx1250-insts",
    "cvt.scalef32.pk8.fp8.f32": "gfx1250-insts",
    "cvt.scalef32.sr.bf8.bf16": "bf8-cvt-scale-insts",
    "cvt.scalef32.sr.bf8.f16": "bf8-cvt-scale-insts",
    "cvt.scalef32.sr.bf8.f32": "bf8-cvt-scale-insts",
    "cvt.scalef32.sr.fp8.bf16": "fp8-cvt-scale-insts",
    "cvt.scalef32.sr.fp8.f16": "fp8-cvt-scale-insts",
    "cvt.scalef32.sr.fp8.f32": "fp8-cvt-scale-insts",
    "cvt.scalef32.sr.pk.fp4.bf16": "fp4-cvt-scale-insts",
    "cvt.scalef32.sr.pk.fp4.f16": "fp4-cvt-scale-insts",
    "cvt.scalef32.sr.pk.fp4.f32": "fp4-cvt-scale-insts",
    "cvt.scalef32.sr.pk16.bf6.bf16": "gfx1250-insts",
    "cvt.scalef32.sr.pk16.bf6.f16": "gfx1250-insts",
    "cvt.scalef32.sr.pk16.bf6.f32": "gfx1250-insts",
    "cvt.scalef32.sr.pk16.fp6.bf16": "gfx1250-insts",
    "cvt.scalef32.sr.pk16.fp6.f16": "gfx1250-insts",
    "cvt.scalef32.sr.pk16.fp6.f32": "gfx1250-insts",
    "cvt.scalef32.sr.pk32.bf6.bf16": "f16bf16-to-fp6bf6-cvt-scale-insts",
    "cvt.scalef32.sr.pk32.bf6.f16": "f16bf16-to-fp6bf6-cvt-scale-insts",
    "cvt.scalef32.sr.pk32.bf6.f32": "f16bf16-to-fp6bf6-cvt-scale-insts",
    "cvt.scalef32.sr.pk32.fp6.bf16": "f16bf16-to-fp6bf6-cvt-scale-insts",
    "cvt.scalef32.sr.pk32.fp6.f16": "f16bf16-to-fp6bf6-cvt-scale-insts",
    "cvt.scalef32.sr.pk32.fp6.f32": "f16bf16-to-fp6bf6-cvt-scale-insts",
    "cvt.scalef32.sr.pk8.bf8.bf16": "gfx1250-insts",
    "cvt.scalef32.sr.pk8.bf8.f16": "gfx1250-insts",
    "cvt.scalef32.sr.pk8.bf8.f32": "gfx1250-insts",
    "cvt.scalef32.sr.pk8.fp4.bf16": "gfx1250-insts",
    "cvt.scalef32.sr.pk8.fp4.f16": "gfx1250-insts",
    "cvt.scalef32.sr.pk8.fp4.f32": "gfx1250-insts",
    "cvt.scalef32.sr.pk8.fp8.bf16": "gfx1250-insts",
    "cvt.scalef32.sr.pk8.fp8.f16": "gfx1250-insts",
    "cvt.scalef32.sr.pk8.fp8.f32": "gfx1250-insts",
    "cvt.sr.bf16.f32": "f32-to-f16bf16-cvt-sr-insts",
    "cvt.sr.bf8.f16": "gfx1250-insts",
    "cvt.sr.bf8.f32": "fp8-conversion-insts",
    "cvt.sr.f16.f32": "f32-to-f16bf16-cvt-sr-insts",
    "cvt.sr.fp8.f16": "gfx1250-insts",
    "cvt.sr.fp8.f32": "fp8-conversion-insts",
    "cvt.sr.fp8.f32.e5m3": "fp8e5m3-insts",
    "cvt.sr.pk.bf16.f32": "gfx1250-insts",
    "cvt.sr.pk.f16.f32": "gfx1250-insts",
    "dead": "",
    "dispatch.id": "",
    "dispatch.ptr": "",
    "dot4.f32.bf8.bf8": "dot11-insts",
    "dot4.f32.bf8.fp8": "dot11-insts",
    "dot4.f32.fp8.bf8": "dot11-insts",
    "dot4.f32.fp8.fp8": "dot11-insts",
    "ds.atomic.async.barrier.arrive.b64": "gfx1250-insts",
    "ds.atomic.barrier.arrive.rtn.b64": "gfx1250-insts",
    "ds.bpermute": "gfx8-insts",
    "ds.bpermute.fi.b32": "gfx12-insts",
    "ds.bvh.stack.push4.pop1.rtn": "gfx11-insts,!gfx1250-insts",
    "ds.bvh.stack.push8.pop1.rtn": "gfx12-insts,!gfx1250-insts",
    "ds.bvh.stack.push8.pop2.rtn": "gfx12-insts,!gfx1250-insts",
    "ds.bvh.stack.rtn": "gfx11-insts,!gfx1250-insts",
    "ds.gws.barrier": "gws",
    "ds.gws.init": "gws",
    "ds.gws.sema.br": "gws",
    "ds.gws.sema.p": "gws",
    "ds.gws.sema.release.all": "gws,ci-insts",
    "ds.gws.sema.v": "gws",
    "ds.permute": "gfx8-insts",
    "ds.swizzle": "",
    "endpgm": "",
    "exp": "!gfx90a-insts,!gfx1250-insts",
    "exp.compr": "!gfx90a-insts,!gfx11-insts",
    "exp.row": "gfx11-insts,!gfx1250-insts",
    "fdiv.fast": "",
    "fdot2": "dot10-insts",
    "fdot2.bf16.bf16": "dot9-insts",
    "fdot2.f16.f16": "dot9-insts",
    "fdot2.f32.bf16": "dot12-insts",
    "flat.atomic.fmax.num": "ci-insts,!gfx8-insts|gfx10-insts",
    "flat.atomic.fmin.num": "ci-insts,!gfx8-insts|gfx10-insts",
    "flat.prefetch": "vmem-pref-insts",
    "fma.legacy": "gfx10-3-insts",
    "fmul.legacy": "",
    "global.atomic.ordered.add.b64": "gfx12-insts,!gfx1250-insts",
    "global.load.async.to.lds.b128": "gfx1250-insts",
    "global.load.async.to.lds.b32": "gfx1250-insts",
    "global.load.async.to.lds.b64": "gfx1250-insts",
    "global.load.async.to.lds.b8": "gfx1250-insts",
    "global.prefetch": "vmem-pref-insts",
    "global.store.async.from.lds.b128": "gfx1250-insts",
    "global.store.async.from.lds.b32": "gfx1250-insts",
    "global.store.async.from.lds.b64": "gfx1250-insts",
    "global.store.async.from.lds.b8": "gfx1250-insts",
    "groupstaticsize": "",
    "iglp.opt": "",
    "image.bvh.dual.intersect.ray": "image-insts,gfx12-insts",
    "image.bvh8.intersect.ray": "image-insts,gfx12-insts",
    "implicitarg.ptr": "",
    "init.exec": "",
    "init.whole.wave": "",
    "interp.mov": "!gfx90a-insts,!gfx11-insts",
    "interp.p1": "!gfx90a-insts,!gfx11-insts",
    "interp.p1.f16": "gfx8-insts,!gfx90a-insts,!gfx11-insts",
    "interp.p2": "!gfx90a-insts,!gfx11-insts",
    "interp.p2.f16": "gfx8-insts,!gfx90a-insts,!gfx11-insts",
    "is.private": "",
    "is.shared": "",
    "kernarg.segment.ptr": "",
    "kill": "",
    "lds.param.load": "gfx11-insts,!gfx1250-insts",
    "lerp": "",
    "live.mask": "",
    "make.buffer.rsrc": "",
    "mbcnt.hi": "",
    "mbcnt.lo": "",
    "mfma.f32.16x16x16bf16.1k": "gfx90a-insts",
    "mfma.f32.16x16x16f16": "mai-insts",
    "mfma.f32.16x16x1f32": "mai-insts",
    "mfma.f32.16x16x2bf16": "mai-gfx908-insts",
    "mfma.f32.16x16x32.bf16": "gfx950-insts",
    "mfma.f32.16x16x32.bf8.bf8": "fp8-insts",
    "mfma.f32.16x16x32.bf8.fp8": "fp8-insts",
    "mfma.f32.16x16x32.f16": "gfx950-insts",
    "mfma.f32.16x16x32.fp8.bf8": "fp8-insts",
    "mfma.f32.16x16x32.fp8.fp8": "fp8-insts",
    "mfma.f32.16x16x4bf16.1k": "gfx90a-insts",
    "mfma.f32.16x16x4f16": "mai-insts",
    "mfma.f32.16x16x4f32": "mai-insts",
    "mfma.f32.16x16x8.xf32": "xf32-insts",
    "mfma.f32.16x16x8bf16": "mai-gfx908-insts",
    "mfma.f32.32x32x16.bf16": "gfx950-insts",
    "mfma.f32.32x32x16.bf8.bf8": "fp8-insts",
    "mfma.f32.32x32x16.bf8.fp8": "fp8-insts",
    "mfma.f32.32x32x16.f16": "gfx950-insts",
    "mfma.f32.32x32x16.fp8.bf8": "fp8-insts",
    "mfma.f32.32x32x16.fp8.fp8": "fp8-insts",
    "mfma.f32.32x32x1f32": "mai-insts",
    "mfma.f32.32x32x2bf16": "mai-gfx908-insts",
    "mfma.f32.32x32x2f32": "mai-insts",
    "mfma.f32.32x32x4.xf32": "xf32-insts",
    "mfma.f32.32x32x4bf16": "mai-gfx908-insts",
    "mfma.f32.32x32x4bf16.1k": "gfx90a-insts",
    "mfma.f32.32x32x4f16": "mai-insts",
    "mfma.f32.32x32x8bf16.1k": "gfx90a-insts",
    "mfma.f32.32x32x8f16": "mai-insts",
    "mfma.f32.4x4x1f32": "mai-insts",
    "mfma.f32.4x4x2bf16": "mai-gfx908-insts",
    "mfma.f32.4x4x4bf16.1k": "gfx90a-insts",
    "mfma.f32.4x4x4f16": "mai-insts",
    "mfma.f64.16x16x4f64": "gfx90a-insts",
    "mfma.f64.4x4x4f64": "gfx90a-insts",
    "mfma.i32.16x16x16i8": "mai-gfx908-insts",
    "mfma.i32.16x16x32.i8": "gfx940-insts",
    "mfma.i32.16x16x4i8": "mai-insts",
    "mfma.i32.16x16x64.i8": "gfx950-insts",
    "mfma.i32.32x32x16.i8": "gfx940-insts",
    "mfma.i32.32x32x32.i8": "gfx950-insts",
    "mfma.i32.32x32x4i8": "mai-insts",
    "mfma.i32.32x32x8i8": "mai-gfx908-insts",
    "mfma.i32.4x4x4i8": "mai-insts",
    "mov.dpp8": "gfx10-insts",
    "mqsad.pk.u16.u8": "",
    "mqsad.u32.u8": "ci-insts",
    "msad.u8": "",
    "mulhi.i24": "",
    "mulhi.u24": "",
    "perm": "gfx8-insts",
    "perm.pk16.b4.u4": "tensor-cvt-lut-insts",
    "perm.pk16.b6.u4": "tensor-cvt-lut-insts",
    "perm.pk16.b8.u4": "tensor-cvt-lut-insts",
    "permlane.bcast": "gfx1250-insts,wavefrontsize32",
    "permlane.down": "gfx1250-insts,wavefrontsize32",
    "permlane.idx.gen": "gfx1250-insts,wavefrontsize32",
    "permlane.up": "gfx1250-insts,wavefrontsize32",
    "permlane.xor": "gfx1250-insts,wavefrontsize32",
    "permlane16": "gfx10-insts",
    "permlane16.swap": "permlane16-swap",
    "permlane16.var": "gfx12-insts",
    "permlane32.swap": "permlane32-swap",
    "permlane64": "gfx11-insts",
    "permlanex16": "gfx10-insts",
    "permlanex16.var": "gfx12-insts",
    "pk.add.max.i16": "pk-add-min-max-insts",
    "pk.add.max.u16": "pk-add-min-max-insts",
    "pk.add.min.i16": "pk-add-min-max-insts",
    "pk.add.min.u16": "pk-add-min-max-insts",
    "pops.exiting.wave.id": "gfx9-insts,!gfx11-insts",
    "prng.b32": "prng-inst",
    "ps.live": "",
    "qsad.pk.u16.u8": "qsad-insts",
    "queue.ptr": "",
    "raw.ptr.atomic.buffer.load": "",
    "rcp.legacy": "!gfx8-insts",
    "readfirstlane": "",
    "readlane": "",
    "rsq.legacy": "!gfx8-insts",
    "s.barrier": "",
    "s.barrier.init": "gfx12-insts",
    "s.barrier.join": "gfx12-insts",
    "s.barrier.leave": "gfx12-insts",
    "s.barrier.signal": "gfx12-insts",
    "s.barrier.signal.isfirst": "gfx12-insts",
    "s.barrier.signal.var": "gfx12-insts",
    "s.barrier.wait": "gfx12-insts",
    "s.bitreplicate": "gfx9-insts",
    "s.buffer.load": "",
    "s.buffer.prefetch.data": "gfx12-insts",
    "s.cluster.barrier": "clusters",
    "s.dcache.inv": "",
    "s.dcache.inv.vol": "ci-insts,!gfx10-insts",
    "s.dcache.wb": "gfx8-insts,!gfx10-3-insts",
    "s.dcache.wb.vol": "gfx8-insts,!gfx10-insts",
    "s.decperflevel": "",
    "s.get.barrier.state": "gfx12-insts",
    "s.get.named.barrier.state": "gfx12-insts",
    "s.get.waveid.in.workgroup": "gfx10-insts,!gfx10-3-insts",
    "s.getpc": "",
    "s.getreg": "",
    "s.incperflevel": "",
    "s.memrealtime": "s-memrealtime",
    "s.memtime": "s-memtime-inst",
    "s.monitor.sleep": "gfx1250-insts",
    "s.nop": "",
    "s.prefetch.data": "gfx12-insts",
    "s.sendmsg": "",
    "s.sendmsghalt": "",
    "s.sethalt": "",
    "s.setprio": "",
    "s.setprio.inc.wg": "setprio-inc-wg-inst",
    "s.setreg": "",
    "s.sleep": "",
    "s.sleep.var": "gfx12-insts",
    "s.ttracedata": "",
    "s.ttracedata.imm": "gfx10-insts",
    "s.wait.asynccnt": "gfx1250-insts",
    "s.wait.bvhcnt": "gfx12-insts,!gfx1250-insts",
    "s.wait.dscnt": "gfx12-insts",
    "s.wait.event.export.ready": "gfx11-insts,!gfx1250-insts",
    "s.wait.expcnt": "gfx12-insts,!gfx1250-insts",
    "s.wait.kmcnt": "gfx12-insts",
    "s.wait.loadcnt": "gfx12-insts",
    "s.wait.samplecnt": "gfx12-insts,!gfx1250-insts",
    "s.wait.storecnt": "gfx12-insts",
    "s.wait.tensorcnt": "gfx1250-insts",
    "s.waitcnt": "!gfx1250-insts",
    "s.wakeup.barrier": "s-wakeup-barrier-inst",
    "sad.hi.u8": "",
    "sad.u16": "",
    "sad.u8": "",
    "sat.pk4.i4.i8": "gfx1250-insts",
    "sat.pk4.u4.u8": "gfx1250-insts",
    "sched.barrier": "",
    "sched.group.barrier": "",
    "sdot2": "dot2-insts",
    "sdot4": "dot1-insts|gfx10-3-insts",
    "sdot8": "dot1-insts|gfx10-3-insts",
    "set.inactive": "",
    "sffbh": "",
    "smfmac.f32.16x16x128.bf8.bf8": "gfx950-insts",
    "smfmac.f32.16x16x128.bf8.fp8": "gfx950-insts",
    "smfmac.f32.16x16x128.fp8.bf8": "gfx950-insts",
    "smfmac.f32.16x16x128.fp8.fp8": "gfx950-insts",
    "smfmac.f32.16x16x32.bf16": "gfx940-insts",
    "smfmac.f32.16x16x32.f16": "gfx940-insts",
    "smfmac.f32.16x16x64.bf16": "gfx950-insts",
    "smfmac.f32.16x16x64.bf8.bf8": "fp8-insts",
    "smfmac.f32.16x16x64.bf8.fp8": "fp8-insts",
    "smfmac.f32.16x16x64.f16": "gfx950-insts",
    "smfmac.f32.16x16x64.fp8.bf8": "fp8-insts",
    "smfmac.f32.16x16x64.fp8.fp8": "fp8-insts",
    "smfmac.f32.32x32x16.bf16": "gfx940-insts",
    "smfmac.f32.32x32x16.f16": "gfx940-insts",
    "smfmac.f32.32x32x32.bf16": "gfx950-insts",
    "smfmac.f32.32x32x32.bf8.bf8": "fp8-insts",
    "smfmac.f32.32x32x32.bf8.fp8": "fp8-insts",
    "smfmac.f32.32x32x32.f16": "gfx950-insts",
    "smfmac.f32.32x32x32.fp8.bf8": "fp8-insts",
    "smfmac.f32.32x32x32.fp8.fp8": "fp8-insts",
    "smfmac.f32.32x32x64.bf8.bf8": "gfx950-insts",
    "smfmac.f32.32x32x64.bf8.fp8": "gfx950-insts",
    "smfmac.f32.32x32x64.fp8.bf8": "gfx950-insts",
    "smfmac.f32.32x32x64.fp8.fp8": "gfx950-insts",
    "smfmac.i32.16x16x128.i8": "gfx950-insts",
    "smfmac.i32.16x16x64.i8": "gfx940-insts",
    "smfmac.i32.32x32x32.i8": "gfx940-insts",
    "smfmac.i32.32x32x64.i8": "gfx950-insts",
    "softwqm": "",
    "strict.wqm": "",
    "strict.wwm": "",
    "sudot4": "dot8-insts",
    "sudot8": "dot8-insts",
    "tensor.load.to.lds": "gfx1250-insts",
    "tensor.load.to.lds.d2": "gfx1250-insts",
    "tensor.store.from.lds": "gfx1250-insts",
    "tensor.store.from.lds.d2": "gfx1250-insts",
    "udot2": "dot2-insts",
    "udot4": "dot7-insts",
    "udot8": "dot7-insts",
    "unreachable": "",
    "wave.barrier": "",
    "wave.id": "gfx12-insts",
    "wave.shuffle": "bpermute-spans-wave64|wavefrontsize32|gfx11-insts",
    "wavefrontsize": "",
    "workgroup.id.x": "",
    "workgroup.id.y": "",
    "workgroup.id.z": "",
    "workitem.id.x": "",
    "workitem.id.y": "",
    "workitem.id.z": "",
    "wqm": "",
    "wqm.demote": "",
    "wqm.vote": "",
    "writelane": "",
    "wwm": "",
}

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

SAME_AS = {
    "raw.atomic.buffer.load": "raw.ptr.atomic.buffer.load",
    "raw.buffer.atomic.add": "raw.ptr.buffer.atomic.add",
    "raw.buffer.atomic.and": "raw.ptr.buffer.atomic.and",
    "raw.buffer.atomic.cmpswap": "raw.ptr.buffer.atomic.cmpswap",
    "raw.buffer.atomic.cond.sub.u32": "raw.ptr.buffer.atomic.cond.sub.u32",
    "raw.buffer.atomic.dec": "raw.ptr.buffer.atomic.dec",
    "raw.buffer.atomic.fadd": "raw.ptr.buffer.atomic.fadd",
    "raw.buffer.atomic.fmax": "raw.ptr.buffer.atomic.fmax",
    "raw.buffer.atomic.fmin": "raw.ptr.buffer.atomic.fmin",
    "raw.buffer.atomic.inc": "raw.ptr.buffer.atomic.inc",
    "raw.buffer.atomic.or": "raw.ptr.buffer.atomic.or",
    "raw.buffer.atomic.smax": "raw.ptr.buffer.atomic.smax",
    "raw.buffer.atomic.smin": "raw.ptr.buffer.atomic.smin",
    "raw.buffer.atomic.sub": "raw.ptr.buffer.atomic.sub",
    "raw.buffer.atomic.sub.clamp.u32": "raw.ptr.buffer.atomic.sub.clamp.u32",
    "raw.buffer.atomic.swap": "raw.ptr.buffer.atomic.swap",
    "raw.buffer.atomic.umax": "raw.ptr.buffer.atomic.umax",
    "raw.buffer.atomic.umin": "raw.ptr.buffer.atomic.umin",
    "raw.buffer.atomic.xor": "raw.ptr.buffer.atomic.xor",
    "raw.buffer.load": "raw.ptr.buffer.load",
    "raw.buffer.load.format": "raw.ptr.buffer.load.format",
    "raw.buffer.load.lds": "raw.ptr.buffer.load.lds",
    "raw.buffer.store": "raw.ptr.buffer.store",
    "raw.buffer.store.format": "raw.ptr.buffer.store.format",
    "raw.tbuffer.load": "raw.ptr.tbuffer.load",
    "raw.tbuffer.store": "raw.ptr.tbuffer.store",
    "struct.atomic.buffer.load": "raw.ptr.atomic.buffer.load",
    "struct.buffer.atomic.add": "raw.ptr.buffer.atomic.add",
    "struct.buffer.atomic.and": "raw.ptr.buffer.atomic.and",
    "struct.buffer.atomic.cmpswap": "raw.ptr.buffer.atomic.cmpswap",
    "struct.buffer.atomic.cond.sub.u32": "raw.ptr.buffer.atomic.cond.sub.u32",
    "struct.buffer.atomic.dec": "raw.ptr.buffer.atomic.dec",
    "struct.buffer.atomic.fadd": "raw.ptr.buffer.atomic.fadd",
    "struct.buffer.atomic.fmax": "raw.ptr.buffer.atomic.fmax",
    "struct.buffer.atomic.fmin": "raw.ptr.buffer.atomic.fmin",
    "struct.buffer.atomic.inc": "raw.ptr.buffer.atomic.inc",
    "struct.buffer.atomic.or": "raw.ptr.buffer.atomic.or",
    "struct.buffer.atomic.smax": "raw.ptr.buffer.atomic.smax",
    "struct.buffer.atomic.smin": "raw.ptr.buffer.atomic.smin",
    "struct.buffer.atomic.sub": "raw.ptr.buffer.atomic.sub",
    "struct.buffer.atomic.sub.clamp.u32": "raw.ptr.buffer.atomic.sub.clamp.u32",
    "struct.buffer.atomic.swap": "raw.ptr.buffer.atomic.swap",
    "struct.buffer.atomic.umax": "raw.ptr.buffer.atomic.umax",
    "struct.buffer.atomic.umin": "raw.ptr.buffer.atomic.umin",
    "struct.buffer.atomic.xor": "raw.ptr.buffer.atomic.xor",
    "struct.buffer.load": "raw.ptr.buffer.load",
    "struct.buffer.load.format": "raw.ptr.buffer.load.format",
    "struct.buffer.load.lds": "raw.ptr.buffer.load.lds",
    "struct.buffer.store": "raw.ptr.buffer.store",
    "struct.buffer.store.format": "raw.ptr.buffer.store.format",
    "struct.ptr.atomic.buffer.load": "raw.ptr.atomic.buffer.load",
    "struct.ptr.buffer.atomic.add": "raw.ptr.buffer.atomic.add",
    "struct.ptr.buffer.atomic.and": "raw.ptr.buffer.atomic.and",
    "struct.ptr.buffer.atomic.cmpswap": "raw.ptr.buffer.atomic.cmpswap",
    "struct.ptr.buffer.atomic.cond.sub.u32": "raw.ptr.buffer.atomic.cond.sub.u32",
    "struct.ptr.buffer.atomic.dec": "raw.ptr.buffer.atomic.dec",
    "struct.ptr.buffer.atomic.fadd": "raw.ptr.buffer.atomic.fadd",
    "struct.ptr.buffer.atomic.fmax": "raw.ptr.buffer.atomic.fmax",
    "struct.ptr.buffer.atomic.fmin": "raw.ptr.buffer.atomic.fmin",
    "struct.ptr.buffer.atomic.inc": "raw.ptr.buffer.atomic.inc",
    "struct.ptr.buffer.atomic.or": "raw.ptr.buffer.atomic.or",
    "struct.ptr.buffer.atomic.smax": "raw.ptr.buffer.atomic.smax",
    "struct.ptr.buffer.atomic.smin": "raw.ptr.buffer.atomic.smin",
    "struct.ptr.buffer.atomic.sub": "raw.ptr.buffer.atomic.sub",
    "struct.ptr.buffer.atomic.sub.clamp.u32": "raw.ptr.buffer.atomic.sub.clamp.u32",
    "struct.ptr.buffer.atomic.swap": "raw.ptr.buffer.atomic.swap",
    "struct.ptr.buffer.atomic.umax": "raw.ptr.buffer.atomic.umax",
    "struct.ptr.buffer.atomic.umin": "raw.ptr.buffer.atomic.umin",
    "struct.ptr.buffer.atomic.xor": "raw.ptr.buffer.atomic.xor",
    "struct.ptr.buffer.load": "raw.ptr.buffer.load",
    "struct.ptr.buffer.load.format": "raw.ptr.buffer.load.format",
    "struct.ptr.buffer.load.lds": "raw.ptr.buffer.load.lds",
    "struct.ptr.buffer.store": "raw.ptr.buffer.store",
    "struct.ptr.buffer.store.format": "raw.ptr.buffer.store.format",
    "struct.ptr.tbuffer.load": "raw.ptr.tbuffer.load",
    "struct.ptr.tbuffer.store": "raw.ptr.tbuffer.store",
    "struct.tbuffer.load": "raw.ptr.tbuffer.load",
    "struct.tbuffer.store": "raw.ptr.tbuffer.store",
}
