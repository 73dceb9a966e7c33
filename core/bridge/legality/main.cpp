// Holds si-fold-operands against LLVM's own idea of a legal operand.
//
//   legality cases CPU > FILE   writes MIR that offers each sort of value to each source of each ALU opcode
//   legality judge CPU < FILE   fails if LLVM forbids an instruction or an operand in it
#include "../describe/amdgpu_api.h"

#include "llvm/CodeGen/MIRParser/MIRParser.h"
#include "llvm/CodeGen/MIRPrinter.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace {

// A constant, or some scalar register.
using Sort = std::optional<int64_t>;

// Both sides of each inline range, 1.0 and 1/(2 pi) in several formats, packed pairs, and literals of each width.
const Sort Sorts[] = {std::nullopt, 0, 64, 65, -16, -17, 0x3C00, 0x3F80, 0x3118, 0xFFFF, 0x3C003C00, 0x3C000000,
                      0x3F800000, 0x3E22F983, 0x12345678, 0x80000000, 0x3FF0000000000000, 0x4059000000000000,
                      0x3F8000003F800000, 0x123456789A};

const TargetInstrInfo &instructionsOf(const MachineFunction &F) { return *F.getSubtarget().getInstrInfo(); }

bool isSource(const MCInstrDesc &Desc, unsigned Index) {
  return Index >= Desc.getNumDefs() && Desc.operands()[Index].RegClass >= 0;
}

// Empty if LLVM allows the instruction.
std::string objectionTo(const MachineInstr &Inst) {
  const TargetInstrInfo &Info = instructionsOf(*Inst.getMF());
  StringRef Message;
  if (!Info.verifyInstruction(Inst, Message))
    return Message.str();
  // It becomes two 32-bit moves, so it holds any constant. LLVM writes such moves too, though the query says no.
  if (Info.getName(Inst.getOpcode()) == "V_MOV_B64_PSEUDO" && Inst.getOperand(1).isImm())
    return "";

  for (unsigned Index = 0; Index < Inst.getDesc().getNumOperands(); ++Index)
    if (isSource(Inst.getDesc(), Index) &&
        !reinterpret_cast<const SIInstrInfo &>(Info).isOperandLegal(Inst, Index, nullptr))
      return "operand " + std::to_string(Index) + " is not legal";
  return "";
}

class CaseWriter {
public:
  explicit CaseWriter(MachineFunction &F)
      : F(F), Info(instructionsOf(F)), Registers(*F.getSubtarget().getRegisterInfo()),
        Block(F.CreateMachineBasicBlock()) {
    F.push_back(Block);
    F.getProperties().resetTracksLiveness();
  }

  // Returns false if LLVM forbids even the plain form, with a register in every source.
  bool writeCases(const MCInstrDesc &Desc) {
    for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index)
      if (Desc.operands()[Index].RegClass >= 0 && !classFor(Desc, Index))
        return false;
    if (!objectionTo(write(Desc, 0, std::nullopt)).empty())
      return false;
    for (Sort Value : Sorts) {
      for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index)
        if (isSource(Desc, Index))
          write(Desc, uint64_t(1) << Index, Value);
      // All at once, to meet the limits on literals and on the constant bus.
      write(Desc, ~uint64_t(0), Value);
      if (Value)
        write(Desc, ~uint64_t(0), Value, 1);
    }
    return F.verify(nullptr, nullptr, nullptr, false);
  }

private:
  // The largest allocatable class that fits, of vector registers if the operand takes any.
  const TargetRegisterClass *classFor(const MCInstrDesc &Desc, unsigned Index) const {
    const TargetRegisterClass *Wanted = Info.getRegClass(Desc, Index), *Best = nullptr;
    auto Rank = [&](const TargetRegisterClass *Class) {
      StringRef Name = Registers.getRegClassName(Class);
      return std::pair(Name.starts_with("VGPR") || Name.starts_with("VReg"), Class->getNumRegs());
    };
    for (const TargetRegisterClass *Class : Registers.regclasses())
      if (Wanted && Class->isAllocatable() && Wanted->hasSubClassEq(Class) && (!Best || Rank(Class) > Rank(Best)))
        Best = Class;
    return Best;
  }

  const TargetRegisterClass *classNamed(StringRef Name) const {
    return *find_if(Registers.regclasses(), [&](auto *Class) { return Registers.getRegClassName(Class) == Name; });
  }

  MachineInstrBuilder build(StringRef Name) {
    unsigned &Opcode = Opcodes[Name];
    while (Info.getName(Opcode) != Name)
      ++Opcode;
    return BuildMI(Block, DebugLoc(), Info.get(Opcode));
  }

  Register define(StringRef Name, const TargetRegisterClass *Class) {
    Register Result = F.getRegInfo().createVirtualRegister(Class);
    build(Name).addDef(Result);
    return Result;
  }

  // A value that no fold can see through.
  Register opaque(const TargetRegisterClass *Class) {
    Register Result = F.getRegInfo().createVirtualRegister(Class);
    build("S_NOP").addImm(0).addDef(Result, RegState::Implicit);
    return Result;
  }

  Register offer(const TargetRegisterClass *Class, Sort Value) {
    unsigned Bits = Registers.getRegSizeInBits(*Class);
    if (Bits != 32 && Bits != 64)
      return opaque(Class);
    const TargetRegisterClass *Scalar = classNamed(Bits == 32 ? "SGPR_32" : "SGPR_64");
    Register Source = Value ? define(Bits == 32 ? "S_MOV_B32" : "S_MOV_B64_IMM_PSEUDO", Scalar) : opaque(Scalar);
    if (Value)
      Block->back().addOperand(MachineOperand::CreateImm(Bits == 32 ? int32_t(*Value) : *Value));
    Register Copy = define("COPY", Class);
    Block->back().addOperand(MachineOperand::CreateReg(Source, false));
    return Copy;
  }

  // `Offered` has a bit for each operand that gets the value; a constant grows by `Step` from one to the next.
  MachineInstr &write(const MCInstrDesc &Desc, uint64_t Offered, Sort Value, int64_t Step = 0) {
    SmallVector<MachineOperand> Operands;
    for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index) {
      if (Desc.operands()[Index].RegClass < 0) {
        Operands.push_back(MachineOperand::CreateImm(0));
        continue;
      }
      const TargetRegisterClass *Class = classFor(Desc, Index);
      bool IsDef = Index < Desc.getNumDefs();
      Register Reg = IsDef                 ? F.getRegInfo().createVirtualRegister(Class)
                     : Offered >> Index & 1 ? offer(Class, Value ? Sort(*Value + Step * Index) : Value)
                                            : opaque(Class);
      Operands.push_back(MachineOperand::CreateReg(Reg, IsDef));
    }
    MachineInstr &Inst = *BuildMI(Block, DebugLoc(), Desc).add(Operands);
    MachineInstrBuilder Reader = build("S_NOP").addImm(0);
    for (const MachineOperand &Result : Inst.defs())
      Reader.addUse(Result.getReg(), RegState::Implicit);
    return Inst;
  }

  MachineFunction &F;
  const TargetInstrInfo &Info;
  const TargetRegisterInfo &Registers;
  MachineBasicBlock *Block;
  StringMap<unsigned> Opcodes;
};

int writeCases(TargetMachine &Generator, LLVMContext &Context) {
  Module Holder("cases", Context);
  Holder.setDataLayout(Generator.createDataLayout());
  MachineModuleInfo Functions(&Generator);
  const MCInstrInfo &Info = *Generator.getMCInstrInfo();
  unsigned Written = 0, Skipped = 0;
  for (unsigned Opcode = 0; Opcode < Info.getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = Info.get(Opcode);
    StringRef Name = Info.getName(Opcode);
    bool IsAlu = (Name.starts_with("V_") || Name.starts_with("S_")) && !Desc.mayLoad() && !Desc.mayStore();
    if (!IsAlu || !Desc.isPseudo() || Desc.isTerminator() || Desc.isCall() ||
        none_of(seq(Desc.getNumOperands()), [&](unsigned Index) { return isSource(Desc, Index); }))
      continue;
    auto *Signature = FunctionType::get(Type::getVoidTy(Context), false);
    Function &Named = *Function::Create(Signature, Function::ExternalLinkage, Name, Holder);
    MachineFunction &F = Functions.getOrCreateMachineFunction(Named);
    F.getRegInfo().freezeReservedRegs();
    if (reinterpret_cast<const SIInstrInfo &>(instructionsOf(F)).pseudoToMCOpcode(Opcode) >= 0) {
      bool IsUsable = CaseWriter(F).writeCases(Desc);
      ++(IsUsable ? Written : Skipped);
      if (IsUsable)
        printMIR(outs(), Functions, F);
    }
    Functions.deleteMachineFunctionFor(Named);
  }
  errs() << Written << " opcodes; " << Skipped << " more have no plain form\n";
  return Written == 0;
}

int judge(TargetMachine &Generator, LLVMContext &Context) {
  auto Input = MemoryBuffer::getSTDIN();
  if (!Input)
    return 1;
  auto Parser = createMIRParser(std::move(*Input), Context);
  std::unique_ptr<Module> Holder = Parser->parseIRModule();
  MachineModuleInfo Functions(&Generator);
  if (!Holder || Parser->parseMachineFunctions(*Holder, Functions))
    return 1;
  unsigned Judged = 0, Forbidden = 0;
  for (Function &Named : *Holder)
    for (const MachineInstr &Inst : Functions.getMachineFunction(Named)->front()) {
      if (Inst.isCopy() || instructionsOf(*Inst.getMF()).getName(Inst.getOpcode()) == "S_NOP")
        continue;
      ++Judged;
      if (std::string Objection = objectionTo(Inst); !Objection.empty()) {
        ++Forbidden;
        errs() << Objection << ": " << Inst;
      }
    }
  errs() << Judged << " instructions, " << Forbidden << " forbidden\n";
  return Judged == 0 || Forbidden > 0;
}

} // namespace

int main(int Count, char **Arguments) {
  StringRef Mode = Count == 3 ? Arguments[1] : "";
  if (Mode != "cases" && Mode != "judge") {
    errs() << "usage: legality cases|judge CPU\n";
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
  return Mode == "cases" ? writeCases(*Generator, Context) : judge(*Generator, Context);
}
