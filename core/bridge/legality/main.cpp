// Holds si-fold-operands against LLVM's own idea of a legal operand.
//
//   legality cases CPU N SEED > FILE   writes MIR that offers many values to each source of one opcode in N
//   legality judge CPU < FILE          fails if LLVM forbids an instruction in it, now or once the frame is laid out
//
// The parts are headers because LLVM's own take most of the time to compile.
#include "cases.h"

#include "llvm/CodeGen/MIRParser/MIRParser.h"
#include "llvm/CodeGen/MIRPrinter.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Target/TargetMachine.h"

using namespace legality;

namespace {

struct Sample {
  unsigned OneIn = 1, Seed = 0;

  bool has(StringRef Cpu, StringRef Opcode) const {
    return xxh3_64bits((Twine(Seed) + Cpu + Opcode).str()) % OneIn == 0;
  }
};

// Selected code is made of pseudo-instructions, which each GPU encodes in its own way, if it has them.
bool isWorthCases(const TargetInstrInfo &Info, const MCInstrDesc &Desc) {
  return Desc.isPseudo() && !Desc.isPreISelOpcode() &&
         any_of(seq(Desc.getNumOperands()), [&](unsigned Index) { return isSource(Desc, Index); }) &&
         reinterpret_cast<const SIInstrInfo &>(Info).pseudoToMCOpcode(Desc.Opcode) >= 0;
}

int writeCases(TargetMachine &Generator, LLVMContext &Context, Sample Chosen) {
  Module Holder("cases", Context), Scratch("scratch", Context);
  Holder.setDataLayout(Generator.createDataLayout());
  Holder.setTargetTriple(Generator.getTargetTriple());
  MachineModuleInfo Functions(&Generator);
  Judge Llvm(Functions, Scratch);
  const TargetSubtargetInfo &Target = machineFunction(Functions, defineFunction(Scratch, "any")).getSubtarget();
  const TargetInstrInfo &Info = *Target.getInstrInfo();
  Names Named(Target);
  GlobalValue *Globals[] = {Holder.getOrInsertGlobal("a", Type::getInt32Ty(Context)),
                            Holder.getOrInsertGlobal("b", Type::getInt32Ty(Context))};

  // The module must come first in the file, and define each function that follows.
  SmallVector<std::pair<Function *, const MCInstrDesc *>> Wanted;
  for (unsigned Opcode = TargetOpcode::GENERIC_OP_END + 1; Opcode < Info.getNumOpcodes(); ++Opcode)
    if (isWorthCases(Info, Info.get(Opcode)) && Chosen.has(Generator.getTargetCPU(), Info.getName(Opcode)))
      Wanted.push_back({&defineFunction(Holder, Info.getName(Opcode)), &Info.get(Opcode)});
  printMIR(outs(), Holder);

  std::map<std::string, SmallVector<StringRef>> LeftOut;
  unsigned Written = 0;
  for (auto [Definition, Desc] : Wanted) {
    MachineFunction &F = machineFunction(Functions, *Definition);
    if (std::string Objection = CaseWriter(F, *Desc, Named, Llvm, Globals).writeCases(); Objection.empty()) {
      printMIR(outs(), Functions, F);
      ++Written;
    } else {
      LeftOut[Objection].push_back(Definition->getName());
    }
    Functions.deleteMachineFunctionFor(*Definition);
  }
  errs() << Generator.getTargetCPU() << ": " << Written << " of " << Wanted.size() << " opcodes\n";
  for (const auto &[Objection, Opcodes] : LeftOut)
    errs() << "  " << Opcodes.size() << " left out, such as " << join(ArrayRef(Opcodes).take_front(4), " ") << ": "
           << Objection << "\n";
  return Written == 0;
}

int judge(TargetMachine &Generator, LLVMContext &Context) {
  auto Input = MemoryBuffer::getSTDIN();
  if (!Input)
    return 1;
  auto Parser = createMIRParser(std::move(*Input), Context);
  std::unique_ptr<Module> Holder = Parser->parseIRModule();
  Module Scratch("scratch", Context);
  MachineModuleInfo Functions(&Generator);
  if (!Holder || Parser->parseMachineFunctions(*Holder, Functions))
    return 1;
  Judge Llvm(Functions, Scratch);
  unsigned Judged = 0, Forbidden = 0;
  for (Function &Named : *Holder)
    if (const MachineFunction *F = Functions.getMachineFunction(Named))
      for (const MachineBasicBlock &Block : *F)
        for (const MachineInstr &Inst : Block) {
          if (Inst.isCopy() || Inst.isRegSequence() || instructionsOf(*F).getName(Inst.getOpcode()) == "S_NOP")
            continue;
          ++Judged;
          if (std::string Objection = Llvm.objectionTo(Inst); !Objection.empty()) {
            ++Forbidden;
            errs() << Objection << ": " << Inst;
          }
        }
  errs() << Generator.getTargetCPU() << ": " << Judged << " instructions, " << Forbidden << " forbidden\n";
  return Judged == 0 || Forbidden > 0;
}

} // namespace

int main(int Count, char **Arguments) {
  Sample Chosen;
  bool Writes = Count == 5 && Arguments[1] == StringRef("cases") && to_integer(Arguments[3], Chosen.OneIn) &&
                Chosen.OneIn > 0 && to_integer(Arguments[4], Chosen.Seed);
  if (!Writes && !(Count == 3 && Arguments[1] == StringRef("judge"))) {
    errs() << "usage: legality cases CPU N SEED\n       legality judge CPU\n";
    return 2;
  }
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  std::string Error;
  Triple Gpu("amdgcn-amd-amdhsa");
  std::unique_ptr<TargetMachine> Generator(TargetRegistry::lookupTarget(Gpu, Error)->createTargetMachine(
      Gpu, Arguments[2], "", TargetOptions(), std::nullopt));
  LLVMContext Context;
  return Writes ? writeCases(*Generator, Context, Chosen) : judge(*Generator, Context);
}
