// The sets of opcodes that every target has.
#include "describe.h"

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

// `isCommutable` also covers those that must then change their opcode, an immediate, or the readers of their flags.
static bool isSwappable(const Machine &M, MachineBasicBlock &Block, const MCInstrDesc &Desc) {
  if (!Desc.isCommutable() || Desc.isCompare() || Desc.NumDefs != 1 || Desc.NumOperands != 3 ||
      !all_of(Desc.operands(), [&](auto &Operand) { return M.classOf(Operand); }))
    return false;
  MachineInstrBuilder Built = BuildMI(&Block, DebugLoc(), Desc);
  SmallVector<Register> Regs;
  for (auto [Index, Operand] : enumerate(Desc.operands())) {
    const TargetRegisterClass *Class = M.registers().getAllocatableClass(M.classOf(Desc.operands()[Index ? 2 : 0]));
    if (!Class)
      return Built->eraseFromParent(), false;
    Regs.push_back(Block.getParent()->getRegInfo().createVirtualRegister(Class));
    Index ? Built.addUse(Regs.back()) : Built.addDef(Regs.back());
  }
  bool IsSwapped = M.instructions().commuteInstruction(*Built) && Built->getOpcode() == Desc.Opcode &&
                   Built->getNumExplicitOperands() == 3 && Built->getOperand(1).getReg() == Regs[2];
  Built->eraseFromParent();
  return IsSwapped;
}

void addCommonTraits(Facts &Known, const Machine &M, size_t CpuCount, bool MayCommute) {
  const TargetInstrInfo &Info = M.instructions();
  BitVector Brackets(Info.getNumOpcodes()), Swappable(Info.getNumOpcodes());
  for (unsigned Opcode : {Info.getCallFrameSetupOpcode(), Info.getCallFrameDestroyOpcode()})
    if (Opcode < Brackets.size())
      Brackets.set(Opcode);
  if (MayCommute)
    M.withEmptyFunction([&](MachineFunction &Empty) {
      Empty.push_back(Empty.CreateMachineBasicBlock());
      for (unsigned Opcode = TargetOpcode::GENERIC_OP_END + 1; Opcode < Info.getNumOpcodes(); ++Opcode)
        Swappable[Opcode] = isSwappable(M, Empty.front(), Info.get(Opcode));
    });
  Known.OpcodeTraits["call-frame"].assign(CpuCount, Brackets);
  Known.OpcodeTraits["swappable"].assign(CpuCount, Swappable);
}
