// Starts LLVM's code generators, whose interfaces differ between releases.
#include "describe.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;

#if LLVM_VERSION_MAJOR >= 20
using CodeGenerator = TargetMachine;
#else
using CodeGenerator = LLVMTargetMachine;
#endif

static const Target *lookUp(Triple Wanted) {
  std::string Error;
  const Target *Found = TargetRegistry::lookupTarget("", Wanted, Error);
  return Found && Found->hasTargetMachine() ? Found : nullptr;
}

bool Machine::isBuilt(const std::string &TripleName) { return lookUp(Triple(TripleName)); }

Machine::Machine(const std::string &TripleName, const std::string &Cpu, const std::string &Features,
                 const std::string &Abi)
    : Module("describe", Context) {
  Triple Parsed(TripleName);
  const Target *Found = lookUp(Parsed);
  require(Found, "it has a target for " + TripleName);
  TargetOptions Options;
  Options.MCOptions.ABIName = Abi;
#if LLVM_VERSION_MAJOR >= 21
  Generator.reset(Found->createTargetMachine(Parsed, Cpu, Features, Options, std::nullopt));
#else
  Generator.reset(Found->createTargetMachine(TripleName, Cpu, Features, Options, std::nullopt));
#endif
  Module.setDataLayout(Generator->createDataLayout());
  auto *Signature = FunctionType::get(Type::getVoidTy(Context), false);
  Sample = Function::Create(Signature, Function::ExternalLinkage, "f", Module);
  Sample->addFnAttr("frame-pointer", "all");
  Subtarget = Generator->getSubtargetImpl(*Sample);
}

std::unique_ptr<MCSubtargetInfo> Machine::bareSubtarget(const std::string &Cpu) const {
#if LLVM_VERSION_MAJOR >= 22
  const Triple &Own = Generator->getTargetTriple();
#else
  const std::string &Own = Generator->getTargetTriple().str();
#endif
  return std::unique_ptr<MCSubtargetInfo>(Generator->getTarget().createMCSubtargetInfo(Own, Cpu, ""));
}

Convention Machine::convention() const {
  MachineModuleInfo Functions(static_cast<const CodeGenerator *>(Generator.get()));
  const MachineFunction &Empty = Functions.getOrCreateMachineFunction(*Sample);
  Convention Found{registers().getReservedRegs(Empty), {}};
  for (const MCPhysReg *Reg = registers().getCalleeSavedRegs(&Empty); Reg && *Reg; ++Reg)
    Found.CalleeSaved.push_back(*Reg);
  return Found;
}
