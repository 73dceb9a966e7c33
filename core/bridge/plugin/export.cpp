// Sends a live function. It only reads: a function that no pass changes is left exactly as it was.
#include "mirror.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegisterBank.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"

using namespace llvm;

namespace mirplug {

static void putConvention(Writer &Out, const Mirror &M) {
  const MachineRegisterInfo &MRI = M.MF.getRegInfo();
  BitVector Reserved = MRI.reservedRegsFrozen() ? MRI.getReservedRegs() : M.TRI.getReservedRegs(M.MF);
  std::vector<uint32_t> Words(divideCeil(Reserved.size(), 32));
  for (unsigned Reg : Reserved.set_bits())
    Words[Reg / 32] |= 1u << Reg % 32;
  std::vector<uint32_t> Saved;
  for (const MCPhysReg *Reg = MRI.getCalleeSavedRegs(); Reg && *Reg; ++Reg)
    Saved.push_back(*Reg);
  // A return reads it with no operand to say so, and some conventions do not list it.
  if (MCRegister ReturnAddress = M.TRI.getRARegister())
    Saved.push_back(ReturnAddress.id());
  for (unsigned Reg = 1; !M.Untouched.empty() && Reg < M.TRI.getNumRegs(); ++Reg)
    if (M.Untouched[Reg / 32] >> Reg % 32 & 1 && M.TRI.subregs(Reg).empty())
      Saved.push_back(Reg);
  for (const std::vector<uint32_t> *List : {&Words, &Saved}) {
    Out.put32(List->size());
    for (uint32_t Item : *List)
      Out.put32(Item);
  }
}

static void putVirtualRegisters(Writer &Out, const Mirror &M) {
  const MachineRegisterInfo &MRI = M.MF.getRegInfo();
  Out.put32(MRI.getNumVirtRegs());
  for (unsigned Index = 0; Index < MRI.getNumVirtRegs(); ++Index) {
    Register Reg = Register::index2VirtReg(Index);
    const TargetRegisterClass *Class = MRI.getRegClassOrNull(Reg);
    const RegisterBank *Bank = MRI.getRegBankOrNull(Reg);
    Out.put32((Class ? Class->getID() + 1 : 0) | (Bank ? Bank->getID() + 1 : 0) << 16);
    putType(Out, M, MRI.getType(Reg));
  }
}

static void putInstruction(Writer &Out, Mirror &M, MachineInstr &MI) {
  M.Insts.push_back(&MI);
  Out.put32(MI.getOpcode());
  Out.put32(MI.getFlags() ? toOurFlags(MI.getFlags()) : 0);
  putMetadata(Out, M, MI.getDebugLoc().getAsMDNode());
  Out.put32(MI.getNumOperands());
  bool ShowsTies = MI.hasComplexRegisterTies();
  for (auto [Index, Operand] : enumerate(MI.operands())) {
    bool IsTiedUse = ShowsTies && Operand.isReg() && Operand.isUse() && Operand.isTied();
    putOperand(Out, M, Operand, IsTiedUse ? MI.findTiedOperandIdx(Index) + 1 : 0);
  }
  Out.put32(MI.getNumMemOperands());
  for (const MachineMemOperand *Access : MI.memoperands())
    putAccess(Out, M, *Access);
}

static uint32_t flagsOf(const MachineBasicBlock &Block) {
  return Block.isMachineBlockAddressTaken() * MP_BLOCK_FLAGS_ADDRESS_TAKEN |
         Block.isIRBlockAddressTaken() * MP_BLOCK_FLAGS_IR_ADDRESS_TAKEN |
         Block.isEHPad() * MP_BLOCK_FLAGS_LANDING_PAD |
         Block.isInlineAsmBrIndirectTarget() * MP_BLOCK_FLAGS_INLINE_ASM_TARGET |
         Block.isEHFuncletEntry() * MP_BLOCK_FLAGS_FUNCLET_ENTRY | Block.isEHScopeEntry() * MP_BLOCK_FLAGS_SCOPE_ENTRY |
         (Block.getCallFrameSize() != 0) * MP_BLOCK_FLAGS_WITHIN_CALL;
}

static void putBlock(Writer &Out, Mirror &M, MachineBasicBlock &Block) {
  Out.put32(flagsOf(Block));
  Out.put32(Block.getCallFrameSize());
  Out.put32(Block.succ_size());
  for (auto Edge = Block.succ_begin(); Edge != Block.succ_end(); ++Edge) {
    Out.put32(M.BlockHandles[(*Edge)->getNumber()]);
    Out.put32(Block.hasSuccessorProbabilities() ? Block.getSuccProbability(Edge).getNumerator() : UINT32_MAX);
  }
  Out.put32(std::distance(Block.livein_begin_dbg(), Block.livein_end()));
  for (const MachineBasicBlock::RegisterMaskPair &Live : Block.liveins_dbg()) {
    Out.put32(MCRegister(Live.PhysReg).id());
    Out.put64(Live.LaneMask.getAsInteger());
  }
  Out.put32(Block.size());
  for (MachineInstr &MI : Block.instrs())
    putInstruction(Out, M, MI);
}

void putFunction(Writer &Out, Mirror &M) {
  MachineFunction &MF = M.MF;
  Out.putText(MF.getName());
  Out.putText(MF.getSubtarget().getCPU());
  Out.putText(MF.getSubtarget().getFeatureString());
  Out.put32(M.TII.getNumOpcodes());
  Out.put32(M.TRI.getNumRegs());
  Out.put32(MF.getInstructionCount());
  Out.putText(MF.getFunction().getAttributes().getFnAttrs().getAsString());
  putConvention(Out, M);
  putVirtualRegisters(Out, M);
  Out.put32(MF.size());
  M.BlockHandles.resize(MF.getNumBlockIDs());
  for (MachineBasicBlock &Block : MF) {
    M.BlockHandles[Block.getNumber()] = M.Blocks.size();
    M.Blocks.push_back(&Block);
    Out.put32(Block.getNumber());
  }
  for (MachineBasicBlock &Block : MF)
    putBlock(Out, M, Block);
  putHeader(Out, M);
}

} // namespace mirplug
