// Keeps a register from the allocator. That works out the reserved ones afresh, and so does AArch64's frame lowering,
// so until both are done the register is made live everywhere instead.
#include "mirror.h"

#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace mirplug {
namespace {

struct ReservationPass : MachineFunctionPass {
  ReservationPass(char &ID, std::shared_ptr<Generator> Owner) : MachineFunctionPass(ID), Owner(std::move(Owner)) {}

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  std::shared_ptr<Generator> Owner;
};

struct Occupy : ReservationPass {
  using ReservationPass::ReservationPass;

  bool runOnMachineFunction(MachineFunction &MF) override {
    Owner->BeforeAllocation = this;
    auto Found = Owner->Reserved.find(&MF.getFunction());
    if (Found == Owner->Reserved.end() || std::exchange(Found->second.IsOccupied, true))
      return false;
    // One that LLVM has reserved itself needs nothing more.
    const BitVector Own = MF.getSubtarget().getRegisterInfo()->getReservedRegs(MF);
    erase_if(Found->second.Regs, [&](MCRegister Reg) { return Own.test(Reg); });
    for (MCRegister Reg : Found->second.Regs)
      for (MachineBasicBlock &Block : MF)
        occupy(Block, Reg);
    if (auto *Intervals = getAnalysisIfAvailable<LiveIntervalsWrapperPass>())
      recomputeIntervals(MF, Intervals->getLIS());
    return true;
  }

  static void occupy(MachineBasicBlock &Block, MCRegister Reg) {
    MachineFunction &MF = *Block.getParent();
    const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
    const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
    bool IsSaved = TRI.isCalleeSavedPhysReg(Reg, MF);
    for (MachineInstr &MI : Block) {
      bool IsClobbered = false;
      for (const MachineOperand &Operand : MI.operands()) {
        bool IsNamed = Operand.isReg() && Operand.getReg().isPhysical() && TRI.regsOverlap(Operand.getReg(), Reg);
        if (IsNamed && !MI.isDebugInstr() && (Operand.isUse() || IsSaved))
          fail("a pass has reserved $" + StringRef(TRI.getName(Reg)).lower() + " in function `" + MF.getName() +
               "`, where " + TII.getName(MI.getOpcode()) + " needs it for an argument, a result or inline assembly");
        IsClobbered |= !MI.isDebugInstr() && (IsNamed || (Operand.isRegMask() && Operand.clobbersPhysReg(Reg)));
      }
      if (IsClobbered && !MI.isReturn())
        MachineInstrBuilder(MF, MI).addReg(Reg, RegState::Implicit).addReg(Reg, RegState::ImplicitDefine);
    }
    Block.addLiveIn(Reg);
    // The allocator puts code before a terminator, but would put it after anything else.
    if (MachineBasicBlock *Next = Block.getFallThrough(/*JumpToFallThrough=*/false);
        Next && Block.terminators().empty())
      TII.insertUnconditionalBranch(Block, Next, DebugLoc());
    if (Block.terminators().empty())
      BuildMI(&Block, DebugLoc(), TII.get(TargetOpcode::KILL));
    MachineInstrBuilder(MF, *Block.getLastNonDebugInstr()).addReg(Reg, RegState::Implicit);
  }
};

struct Release : ReservationPass {
  using ReservationPass::ReservationPass;

  bool runOnMachineFunction(MachineFunction &MF) override {
    auto Found = Owner->Reserved.find(&MF.getFunction());
    if (Found == Owner->Reserved.end())
      return false;
    for (MCRegister Reg : Found->second.Regs) {
      for (MachineBasicBlock &Block : MF) {
        Block.removeLiveIn(Reg);
        for (MachineInstr &MI : make_early_inc_range(Block))
          release(MI, Reg);
      }
      MF.getRegInfo().reserveReg(Reg, MF.getSubtarget().getRegisterInfo());
    }
    return true;
  }

  // What `occupy` has added comes after all of an instruction's own operands.
  static void release(MachineInstr &MI, MCRegister Reg) {
    for (unsigned Index = MI.getNumOperands(); Index--;)
      if (const MachineOperand &It = MI.getOperand(Index);
          It.isReg() && It.getReg() == Reg && It.isImplicit() && It.isUse()) {
        auto IsOurs = [&](const MachineOperand &Next) { return Next.isReg() && Next.getReg() == Reg && Next.isDef(); };
        if (Index + 1 < MI.getNumOperands() && IsOurs(MI.getOperand(Index + 1)))
          MI.removeOperand(Index + 1);
        MI.removeOperand(Index);
      }
    if (MI.isKill() && !MI.getNumOperands())
      MI.eraseFromParent();
  }
};

} // namespace

std::optional<std::string> reserve(Generator &Owner, const Mirror &M, MCRegister Reg) {
  const Triple &Own = M.MF.getTarget().getTargetTriple();
  if (!Own.isX86() && !Own.isAArch64() && !Own.isRISCV())
    return "a register can be reserved only on x86, AArch64 and RISC-V";
  Reservation &Kept = Owner.Reserved[&M.MF.getFunction()];
  if (Owner.IsOnFile || Kept.IsOccupied || M.Stage == MP_STAGE_POST_RA || M.MF.getFrameInfo().isCalleeSavedInfoValid())
    return "a register can be reserved only inside a compiler, at a stage up to `post-sched`";
  if (!is_contained(Kept.Regs, Reg))
    Kept.Regs.push_back(Reg);
  return std::nullopt;
}

void checkReservation(const Generator &Owner, const MachineFunction &MF) {
  auto Kept = Owner.Reserved.find(&MF.getFunction());
  auto Edits = Owner.Edited.find(&MF.getFunction());
  // A pass's own late code may read it.
  if (Kept == Owner.Reserved.end() || !Kept->second.IsOccupied || (Edits != Owner.Edited.end() && Edits->second.IsLate))
    return;
  const TargetRegisterInfo *TRI = MF.getSubtarget().getRegisterInfo();
  for (MCRegister Reg : Kept->second.Regs)
    for (MCRegAliasIterator Alias(Reg, TRI, /*IncludeSelf=*/true); Alias.isValid(); ++Alias)
      for (const MachineOperand &Use : MF.getRegInfo().use_nodbg_operands(*Alias))
        if (!Use.isImplicit() && !Use.isUndef())
          fail("LLVM has used $" + StringRef(TRI->getName(Reg)).lower() + " in function `" + MF.getName() +
               "`, though a pass has reserved it");
}

Pass *createOccupy(char &ID, std::shared_ptr<Generator> Owner) { return new Occupy(ID, std::move(Owner)); }
Pass *createRelease(char &ID, std::shared_ptr<Generator> Owner) { return new Release(ID, std::move(Owner)); }

} // namespace mirplug
