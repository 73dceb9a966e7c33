// Starts LLVM's code generators, whose interfaces differ between releases.
#include "describe.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/LegacyPassManager.h"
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
  Convention Found;
  withEmptyFunction([&](MachineFunction &Empty) {
    Found.Reserved = registers().getReservedRegs(Empty);
    for (const MCPhysReg *Reg = registers().getCalleeSavedRegs(&Empty); Reg && *Reg; ++Reg)
      Found.CalleeSaved.push_back(*Reg);
  });
  return Found;
}

const TargetRegisterClass *Machine::classOf(const MCOperandInfo &Operand) const {
#if LLVM_VERSION_MAJOR >= 22
  int Class = instructions().getOpRegClassID(Operand);
#else
  int Class = Operand.isLookupPtrRegClass() ? -1 : Operand.RegClass;
#endif
  return Class < 0 ? nullptr : registers().getRegClass(Class);
}

Machine &Machine::indexNames() {
  for (unsigned Opcode = 0; Opcode < instructions().getNumOpcodes(); ++Opcode)
    Opcodes[instructions().getName(Opcode)] = Opcode;
  for (unsigned Reg = 1; Reg < registers().getNumRegs(); ++Reg)
    Registers[registers().getName(Reg)] = Reg;
  return *this;
}

void Machine::withEmptyFunction(function_ref<void(MachineFunction &)> Use) const {
  MachineModuleInfo Functions(static_cast<const CodeGenerator *>(Generator.get()));
  Use(Functions.getOrCreateMachineFunction(*Sample));
}

void Machine::select(function_ref<Function &(llvm::Module &)> Build,
                     function_ref<void(const MachineFunction &)> Read) const {
  llvm::Module Holder("describe", Sample->getContext());
  Holder.setDataLayout(Module.getDataLayout());
#if LLVM_VERSION_MAJOR >= 21
  Holder.setTargetTriple(triple());
#else
  Holder.setTargetTriple(triple().str());
#endif
  Function &Built = Build(Holder);
  legacy::PassManager Passes;
  auto *Own = static_cast<CodeGenerator *>(Generator.get());
  TargetPassConfig *Config = Own->createPassConfig(Passes);
  auto *Functions = new MachineModuleInfoWrapperPass(Own);
  Passes.add(Config);
  Passes.add(Functions);
  Config->addISelPasses();
  Config->setInitialized();
  Passes.run(Holder);
  Read(*Functions->getMMI().getMachineFunction(Built));
}
