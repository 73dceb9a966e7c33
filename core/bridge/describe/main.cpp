// describe TARGET: writes the description of one LLVM back end to standard output.
// describe list: names the back ends that this LLVM has, one to a line.
// describe triples: writes the data layout of each triple. Only the bundled copy is used, so `list` leaves it out.
#include "describe.h"
#include "triples.h"

#include "llvm/InitializePasses.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/AArch64TargetParser.h"

using namespace llvm;

namespace {

struct BackEnd {
  // core/target/src/architecture.rs maps triples to these.
  std::string Name;
  std::string Triple;
  const char *FlagsRegister = "";
  // Those with which most opcodes can be read back from their encodings. Null where that is not tried.
  const char *RichFeatures = nullptr;
};

// The generic description comes from the first that is built.
const BackEnd BackEnds[] = {
    {"nvptx64", "nvptx64-unknown-unknown"},
    {"amdgcn", "amdgcn-amd-amdhsa", "scc"},
    {"x86_64", "x86_64-unknown-unknown", "eflags", ""},
    {"aarch64", "aarch64-unknown-unknown", "nzcv", "+all"},
    {"riscv64", "riscv64-unknown-unknown", "", "+m,+a,+d,+c,+v,+zba,+zbb,+zbs,+zcb,+zfa,+zfh,+zicbop,+zvbb"},
    {"arm", "arm-unknown-none-eabi", "cpsr"},
    {"avr", "avr", "sreg"},
    {"bpf", "bpfel"},
    {"csky", "csky"},
    {"hexagon", "hexagon"},
    {"lanai", "lanai", "sr"},
    {"loongarch64", "loongarch64"},
    {"m68k", "m68k", "ccr"},
    {"mips64", "mips64"},
    {"msp430", "msp430", "sr"},
    {"powerpc64", "powerpc64-unknown-linux-gnu"},
    {"r600", "r600"},
    {"s390x", "s390x-unknown-linux-gnu", "cc"},
    {"sparcv9", "sparcv9"},
    {"spirv64", "spirv64"},
    {"ve", "ve"},
    {"wasm64", "wasm64"},
    {"xcore", "xcore"},
    {"xtensa", "xtensa"},
};

void describeTarget(Image &Out, const BackEnd &Target) {
  Machine M(Target.Triple, "");
  std::vector<std::string> Cpus;
  for (const SubtargetSubTypeKV &Cpu : M.subtarget().getAllProcessorDescriptions())
    Cpus.push_back(Cpu.Key);
  // Names such as apple-m1 are only aliases to the code generator.
  if (Target.Name == "aarch64")
    for (const AArch64::Alias &Alias : AArch64::CpuAliases)
      Cpus.push_back(Alias.AltName.str());
  Facts Known;
#if LLVM_HAS_AMDGPU_TARGET
  if (Target.Name == "amdgcn")
    Known = amdgpuFacts(Target.Triple, Cpus);
#endif
  Machine Rich(Target.Triple, "", Target.RichFeatures ? Target.RichFeatures : "");
  addCommonTraits(Known, Rich.indexNames(), Cpus.size(), Target.RichFeatures || Target.Name == "amdgcn");
  describeAddresses(Out, Rich, Known);
  if (Target.RichFeatures)
    describeImmediates(Out, Rich);
  unsigned ModalClasses = describeInstructions(Out, M, Known, M.instructions().getNumOpcodes());
  describeRegisters(Out, M, Known, Target.FlagsRegister);
  describeCpus(Out, Target.Triple, Cpus, Known, ModalClasses);
  describeConventions(Out, Target.Name);
}

} // namespace

int main(int Count, char **Arguments) {
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllDisassemblers();
  initializeCodeGen(*PassRegistry::getPassRegistry());
  StringRef Wanted = Count == 2 ? Arguments[1] : "";
  auto Built = make_filter_range(BackEnds, [](const BackEnd &Target) { return Machine::isBuilt(Target.Triple); });
  require(!Built.empty(), "it has a target");
  if (Wanted == "list") {
    outs() << "generic\n";
    for (const BackEnd &Target : Built)
      outs() << Target.Name << "\n";
    return 0;
  }
  Image Out;
  auto Found = find_if(Built, [&](const BackEnd &Target) { return Target.Name == Wanted; });
  if (Found != Built.end()) {
    describeTarget(Out, *Found);
  } else if (Wanted == "generic") {
    // Every target starts with the same target-independent opcodes, so any of them will do.
    describeInstructions(Out, Machine(Built.begin()->Triple, ""), Facts(), TargetOpcode::GENERIC_OP_END + 1);
  } else if (Wanted == "triples") {
    describeTriples(Out);
  } else {
    errs() << "usage: describe list | describe triples > FILE | describe TARGET > FILE\n";
    return 2;
  }
  Out.write(outs());
}
