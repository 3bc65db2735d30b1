// Prints `NAME CANONICAL MAJOR MINOR STEPPING FEATURE... / FEATURE...` for each amdgcn processor:
// the back end's features with those they imply, then clang's. No LLVM program prints all of
// either, so generate_chips.py builds this one.

#include "llvm-c/Target.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/TargetParser/TargetParser.h"

using namespace llvm;

int main() {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  Triple triple("amdgcn-amd-amdhsa");
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  SmallVector<StringRef> names;
  AMDGPU::fillValidArchListAMDGCN(names);
  for (StringRef name : names) {
    StringRef canonical = AMDGPU::getCanonicalArchName(triple, name);
    AMDGPU::IsaVersion isa = AMDGPU::getIsaVersion(canonical);
    outs() << name << ' ' << canonical << ' ' << isa.Major << ' ' << isa.Minor << ' '
           << isa.Stepping;
    std::unique_ptr<MCSubtargetInfo> info(target->createMCSubtargetInfo(triple, canonical, ""));
    for (const SubtargetFeatureKV &feature : info->getAllProcessorFeatures())
      if (info->hasFeature(feature.Value))
        outs() << ' ' << feature.Key;
    outs() << " /";
    StringMap<bool> front_end;
    AMDGPU::fillAMDGPUFeatureMap(canonical, triple, front_end);
    for (StringRef feature : front_end.keys())
      outs() << ' ' << feature;
    outs() << '\n';
  }
}
