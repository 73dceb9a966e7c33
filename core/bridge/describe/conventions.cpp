// Reserved and callee-saved registers. Scratch registers are picked by them, so they err towards reserving.
#include "describe.h"

using namespace llvm;

namespace {

struct Platform {
  const char *BackEnd;
  // As core/target/src/convention.rs derives it from a triple.
  const char *Name;
  const char *Triple;
  // Where a triple has several ABIs, these choose the one that saves most.
  const char *Features = "";
  const char *Abi = "";
};

constexpr Platform Platforms[] = {
    {"amdgcn", "amdgcn/gpu", "amdgcn-amd-amdhsa"},
    {"amdgcn", "amdgcn/elf", "amdgcn-unknown-unknown"},
    {"x86_64", "x86_64/elf", "x86_64-unknown-linux-gnu"},
    {"x86_64", "x86_64/android", "x86_64-unknown-linux-android"},
    {"x86_64", "x86_64/fuchsia", "x86_64-unknown-fuchsia"},
    {"x86_64", "x86_64/darwin", "x86_64-apple-macosx"},
    {"x86_64", "x86_64/windows", "x86_64-pc-windows-msvc"},
    {"x86_64", "x86_64/uefi", "x86_64-unknown-uefi"},
    {"x86_64", "i386/elf", "i386-unknown-linux-gnu"},
    {"x86_64", "i386/android", "i686-unknown-linux-android"},
    {"x86_64", "i386/darwin", "i386-apple-macosx"},
    {"x86_64", "i386/windows", "i686-pc-windows-msvc"},
    {"aarch64", "aarch64/elf", "aarch64-unknown-linux-gnu"},
    {"aarch64", "aarch64/android", "aarch64-unknown-linux-android"},
    {"aarch64", "aarch64/fuchsia", "aarch64-unknown-fuchsia"},
    {"aarch64", "aarch64/darwin", "arm64-apple-macosx"},
    {"aarch64", "aarch64/windows", "aarch64-pc-windows-msvc"},
    {"riscv64", "riscv64/elf", "riscv64-unknown-linux-gnu", "+d", "lp64d"},
    {"riscv64", "riscv64/android", "riscv64-unknown-linux-android", "+d", "lp64d"},
    {"riscv64", "riscv64/fuchsia", "riscv64-unknown-fuchsia", "+d", "lp64d"},
    {"riscv64", "riscv32/elf", "riscv32-unknown-elf", "+d", "ilp32d"},
    {"nvptx64", "nvptx64/gpu", "nvptx64-nvidia-cuda"},
    {"nvptx64", "nvptx/gpu", "nvptx-nvidia-cuda"},
    {"arm", "arm/elf", "arm-unknown-linux-gnueabi"},
    {"arm", "arm/android", "arm-unknown-linux-androideabi"},
};

constexpr uint32_t Always = UINT32_MAX;

// What holds on a platform when a feature is on.
struct Rule {
  uint32_t Feature;
  uint32_t Reserved;
  Span CalleeSaved;
};

// `Calls` of core/target/src/convention.rs. It is all zero for a platform that has no such form.
struct Calls {
  uint32_t Open, Call, Close, StackBytes, Result, Class;
  Span Arguments;
};

// Some features stop LLVM when they are turned on alone, so not all can be tried.
bool mayTakeRegisters(StringRef Feature) {
  return Feature.starts_with("reserve-") || Feature.starts_with("call-saved-") || Feature == "e" ||
         Feature == "thumb-mode" || Feature == "wavefrontsize32";
}

// LLVM adds these when it lowers the arguments, which our sample function never gets to.
void addCallSaved(Convention &Own, const TargetRegisterInfo &Info, StringRef Feature) {
  if (!Feature.consume_front("call-saved-"))
    return;
  for (unsigned Reg = 1; Reg < Info.getNumRegs(); ++Reg)
    if (Feature.equals_insensitive(Info.getName(Reg)))
      return Own.CalleeSaved.push_back(Reg);
  require(false, "$" + Feature + " exists");
}

std::vector<Rule> rulesOf(Image &Out, Pool<uint32_t> &Saved, const Platform &Where) {
  Convention Base = Machine(Where.Triple, "", Where.Features, Where.Abi).convention();
  std::vector<Rule> Rules = {{Always, Out.addSet(Base.Reserved), Saved.add(Base.CalleeSaved)}};
  Machine Plain(Where.Triple, "");
  for (const SubtargetFeatureKV &Feature : Plain.subtarget().getAllProcessorFeatures()) {
    if (!mayTakeRegisters(Feature.Key))
      continue;
    Convention More = Machine(Where.Triple, "", std::string("+") + Feature.Key).convention();
    addCallSaved(More, Plain.registers(), Feature.Key);
    More.Reserved.reset(Base.Reserved);
    erase_if(More.CalleeSaved, [&](uint32_t Reg) { return is_contained(Base.CalleeSaved, Reg); });
    Rules.push_back({Feature.Value, Out.addSet(More.Reserved), Saved.add(More.CalleeSaved)});
  }
  return Rules;
}

} // namespace

void describeConventions(Image &Out, const std::string &BackEnd) {
  std::vector<std::string> Names, SymbolFlags, Masks;
  std::vector<Calls> AllCalls;
  std::vector<Span> Spans;
  Pool<Rule> Rules;
  Pool<uint32_t> Saved;
  for (const Platform &Where : Platforms) {
    if (Where.BackEnd != BackEnd)
      continue;
    Names.push_back(Where.Name);
    Spans.push_back(Rules.add(rulesOf(Out, Saved, Where)));
    // With no floating-point ABI, RISC-V promises no such register, so the call is sound under each of them.
    Machine Plain(Where.Triple, "");
    bool HasCalls = Plain.triple().isArch64Bit() && !Plain.triple().isAMDGCN() && !Plain.triple().isNVPTX();
    CallForm Form = HasCalls ? callForm(Plain) : CallForm();
    AllCalls.push_back({Form.Open, Form.Call, Form.Close, Form.StackBytes, Form.Result, Form.Class, Saved.add(Form.Arguments)});
    SymbolFlags.push_back(Form.SymbolFlags);
    Masks.push_back(Form.Mask);
  }
  Out.addNames("platform", Names);
  Out.add("platforms", Spans);
  Out.add("platform.calls", AllCalls);
  Out.addNames("call-flags", SymbolFlags);
  Out.addNames("call-mask", Masks);
  Out.add("platform.rules", Rules.Elements);
  Out.add("platform.saved", Saved.Elements);
}
