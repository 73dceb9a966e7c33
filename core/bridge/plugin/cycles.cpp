// Estimates the cycles of one call from LLVM's scheduling model. Each block starts on an idle machine, callees are
// free, and memory never misses a cache.
#include "measure.h"

#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/MachineBranchProbabilityInfo.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"

#include <cmath>

using namespace llvm;

namespace mirplug {
namespace {

// The longest of what the dependences, the issue width and the busiest unit allow.
double cyclesOf(const MachineBasicBlock &Block, const TargetSchedModel &Model, const TargetRegisterInfo &Registers) {
  struct Write {
    const MachineInstr *By;
    unsigned Operand;
    double Start;
  };
  SmallDenseMap<MCRegUnit, Write, 32> Writes;
  SmallVector<double, 32> Busy(Model.getNumProcResourceKinds());
  bool IsInOrder = !Model.getMCSchedModel()->isOutOfOrder();
  double NextSlot = 0, End = 0;
  for (const MachineInstr &MI : Block.instrs()) {
    if (MI.isMetaInstruction() || MI.isBundle())
      continue;
    double Start = NextSlot, Slots = double(Model.getNumMicroOps(&MI)) / Model.getIssueWidth();
    for (const MachineOperand &Use : MI.all_uses())
      if (Use.getReg().isPhysical() && !Use.isUndef())
        for (MCRegUnit Unit : Registers.regunits(Use.getReg().asMCReg()))
          if (auto Found = Writes.find(Unit); Found != Writes.end()) {
            auto [By, Operand, Written] = Found->second;
            Start = std::max(Start, Written + Model.computeOperandLatency(By, Operand, &MI, Use.getOperandNo()));
          }
    for (const MachineOperand &Def : MI.all_defs())
      if (Def.getReg().isPhysical())
        for (MCRegUnit Unit : Registers.regunits(Def.getReg().asMCReg()))
          Writes[Unit] = {&MI, Def.getOperandNo(), Start};
    NextSlot = (IsInOrder ? Start : NextSlot) + Slots;
    End = std::max(End, Start + Slots);
    if (const MCSchedClassDesc *Class = Model.hasInstrSchedModel() ? Model.resolveSchedClass(&MI) : nullptr;
        Class && Class->isValid())
      for (const MCWriteProcResEntry &Use : make_range(Model.getWriteProcResBegin(Class), Model.getWriteProcResEnd(Class)))
        End = std::max(End, Busy[Use.ProcResourceIdx] += double(Use.ReleaseAtCycle - Use.AcquireAtCycle) /
                                                         Model.getProcResource(Use.ProcResourceIdx)->NumUnits);
  }
  return End;
}

} // namespace

uint64_t estimateCycles(const MachineFunction &Printed) {
  // The analyses only read it.
  auto &MF = const_cast<MachineFunction &>(Printed);
  TargetSchedModel Model;
  Model.init(&MF.getSubtarget());
  MachineBranchProbabilityInfo Probabilities;
  MachineDominatorTree Dominators(MF);
  MachineLoopInfo Loops(Dominators);
  MachineBlockFrequencyInfo Frequencies(MF, Probabilities, Loops);
  double Cycles = 0;
  for (const MachineBasicBlock &Block : MF)
    Cycles += Frequencies.getBlockFreqRelativeToEntryBlock(&Block) *
              cyclesOf(Block, Model, *MF.getSubtarget().getRegisterInfo());
  // Loops within loops have no bound.
  return std::min(std::round(Cycles), 1e15);
}

} // namespace mirplug
