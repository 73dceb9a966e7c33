// Asks LLVM what it has against an instruction.
#pragma once

#include "../describe/amdgpu_api.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegisterScavenging.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace legality {

using namespace llvm;

inline const TargetInstrInfo &instructionsOf(const MachineFunction &F) { return *F.getSubtarget().getInstrInfo(); }

inline bool isSource(const MCInstrDesc &Desc, unsigned Index) {
  return Index >= Desc.getNumDefs() && Desc.operands()[Index].RegClass >= 0;
}

inline bool isOperandLegal(const MachineInstr &Inst, unsigned Index) {
  const auto &Info = reinterpret_cast<const SIInstrInfo &>(instructionsOf(*Inst.getMF()));
  // The full query holds a load into LDS to the constant bus, which even its plain form breaks.
  if (Inst.mayLoadOrStore() && Inst.getOperand(Index).isReg())
    return Info.isLegalRegOperand(Inst, Index, Inst.getOperand(Index));
  return Info.isOperandLegal(Inst, Index, nullptr);
}

inline Function &defineFunction(Module &Holder, StringRef Name, CallingConv::ID Convention = CallingConv::C) {
  LLVMContext &Context = Holder.getContext();
  auto *Signature = FunctionType::get(Type::getVoidTy(Context), false);
  Function &Defined = *Function::Create(Signature, Function::ExternalLinkage, Name, Holder);
  Defined.setCallingConv(Convention);
  new UnreachableInst(Context, BasicBlock::Create(Context, "", &Defined));
  return Defined;
}

inline MachineFunction &machineFunction(MachineModuleInfo &Functions, Function &Definition) {
  MachineFunction &F = Functions.getOrCreateMachineFunction(Definition);
  F.getRegInfo().freezeReservedRegs();
  return F;
}

class Judge {
public:
  Judge(MachineModuleInfo &Functions, Module &Holder) {
    // A kernel's frame starts at zero, and any other function's at a register.
    for (CallingConv::ID Convention : {CallingConv::AMDGPU_KERNEL, CallingConv::C}) {
      MachineFunction &F = machineFunction(Functions, defineFunction(Holder, "lowered", Convention));
      F.push_back(F.CreateMachineBasicBlock());
      for (int64_t Offset : {0, 16, 70000})
        F.getFrameInfo().setObjectOffset(F.getFrameInfo().CreateStackObject(4, Align(4), false), Offset);
      Frames.push_back(&F);
    }
  }

  // Empty if LLVM allows the instruction.
  std::string objectionTo(const MachineInstr &Inst) const {
    const TargetInstrInfo &Info = instructionsOf(*Inst.getMF());
    if (StringRef Message; !Info.verifyInstruction(Inst, Message))
      return Message.str();
    // The verifier takes a frame index for a register, so what counts is what it becomes.
    if (unsigned Count = count_if(Inst.operands(), [](const MachineOperand &Operand) { return Operand.isFI(); }))
      return Count > 1 ? "frame lowering resolves only one frame index" : objectionOnceLowered(Inst);
    // It becomes two 32-bit moves, so it holds any constant. LLVM writes such moves too, though the query says no.
    if (Info.getName(Inst.getOpcode()) == "V_MOV_B64_PSEUDO" && Inst.getOperand(1).isImm())
      return "";

    for (unsigned Index = 0; Index < Inst.getDesc().getNumOperands(); ++Index)
      if (isSource(Inst.getDesc(), Index) && !isOperandLegal(Inst, Index))
        return "operand " + std::to_string(Index) + " is not legal";
    return "";
  }

private:
  std::string objectionOnceLowered(const MachineInstr &Inst) const {
    for (MachineFunction *F : Frames)
      for (int Slot = 0; Slot < F->getFrameInfo().getObjectIndexEnd(); ++Slot)
        for (const MachineInstr &Lowered : lower(Inst, *F, Slot))
          if (std::string Objection = objectionTo(Lowered); !Objection.empty()) {
            raw_string_ostream(Objection) << " in " << Lowered << "  made by frame lowering from";
            return Objection;
          }
    return "";
  }

  // Has LLVM resolve the frame index, as if it named `Slot` of `F`.
  static const MachineBasicBlock &lower(const MachineInstr &Inst, MachineFunction &F, int Slot) {
    MachineBasicBlock &Block = F.front();
    Block.clear();
    MachineInstr &Copy = *F.CreateMachineInstr(Inst.getDesc(), DebugLoc(), /*NoImplicit=*/true);
    SmallDenseMap<Register, Register> Renamed;
    unsigned FrameIndexAt = 0;
    for (auto [Index, Original] : enumerate(Inst.operands())) {
      Copy.addOperand(F, Original);
      MachineOperand &Operand = Copy.getOperand(Index);
      if (Operand.isFI()) {
        Operand.setIndex(Slot);
        FrameIndexAt = Index;
      } else if (Operand.isReg() && Operand.getReg().isVirtual()) {
        Register &Own = Renamed[Operand.getReg()];
        if (!Own)
          Own = F.getRegInfo().createVirtualRegister(Inst.getMF()->getRegInfo().getRegClass(Operand.getReg()));
        Operand.setReg(Own);
      }
    }
    Block.push_back(&Copy);
    RegScavenger Scavenger;
    Scavenger.enterBasicBlockEnd(Block);
    F.getSubtarget().getRegisterInfo()->eliminateFrameIndex(Copy, 0, FrameIndexAt, &Scavenger);
    return Block;
  }

  SmallVector<MachineFunction *> Frames;
};

} // namespace legality
