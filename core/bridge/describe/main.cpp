// describe TARGET: writes the description of one LLVM back end to standard output.
#include "describe.h"

#include "llvm/IR/Function.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/AArch64TargetParser.h"

using namespace llvm;

Machine::Machine(const std::string &TripleName, const std::string &Cpu) : Module("describe", Context) {
  std::string Error;
  Triple Parsed(TripleName);
  const Target *Found = TargetRegistry::lookupTarget(Parsed, Error);
  require(Found, Error);
  Generator.reset(Found->createTargetMachine(Parsed, Cpu, "", TargetOptions(), std::nullopt));
  auto *Signature = FunctionType::get(Type::getVoidTy(Context), false);
  Subtarget = Generator->getSubtargetImpl(*Function::Create(Signature, Function::ExternalLinkage, "f", Module));
}

static void initializeTargets() {
#define INITIALIZE(Name)                                                                                               \
  LLVMInitialize##Name##TargetInfo();                                                                                  \
  LLVMInitialize##Name##Target();                                                                                      \
  LLVMInitialize##Name##TargetMC();
  INITIALIZE(AMDGPU) INITIALIZE(X86) INITIALIZE(AArch64) INITIALIZE(RISCV) INITIALIZE(NVPTX)
#undef INITIALIZE
}

static void describeTarget(Image &Out, const std::string &Arch) {
  bool IsAmdgpu = Arch == "amdgcn";
  std::string Triple = Arch + (IsAmdgpu ? "-amd-amdhsa" : "-unknown-unknown");
  Machine M(Triple, "");
  std::vector<std::string> Cpus;
  for (const SubtargetSubTypeKV &Cpu : M.subtarget().getAllProcessorDescriptions())
    Cpus.push_back(Cpu.Key);
  // Names such as apple-m1 are only aliases to the code generator.
  if (Arch == "aarch64")
    for (const AArch64::Alias &Alias : AArch64::CpuAliases)
      Cpus.push_back(Alias.AltName.str());
  Facts Known = IsAmdgpu ? amdgpuFacts(Triple, Cpus) : Facts();
  unsigned ModalClasses = describeInstructions(Out, M, Known, M.instructions().getNumOpcodes());
  std::string Layout = M.dataLayout();
  Out.add("data-layout", std::vector<char>(Layout.begin(), Layout.end()));
  describeRegisters(Out, M, Known);
  describeCpus(Out, Triple, Cpus, Known, ModalClasses);
}

int main(int Count, char **Arguments) {
  if (Count != 2) {
    errs() << "usage: describe generic|amdgcn|x86_64|aarch64|riscv64|nvptx64 > FILE\n";
    return 2;
  }
  initializeTargets();
  Image Out;
  // Every target starts with the same target-independent opcodes, so any of them will do.
  if (StringRef(Arguments[1]) == "generic")
    describeInstructions(Out, Machine("nvptx64-unknown-unknown", ""), Facts(), TargetOpcode::GENERIC_OP_END + 1);
  else
    describeTarget(Out, Arguments[1]);
  Out.write(outs());
}
