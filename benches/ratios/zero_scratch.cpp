// The zero-scratch example as a pass of LLVM's own, for x86-64. It is what `mirplug cc` is measured against.
#include "llvm/CodeGen/LivePhysRegs.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

using namespace llvm;

namespace {

struct ZeroScratch : MachineFunctionPass {
  static inline char ID;
  ZeroScratch() : MachineFunctionPass(ID) {}

  // No target's header is installed, so both are found by name.
  void findNames(const TargetInstrInfo &TII, const TargetRegisterInfo &TRI) {
    while (TII.getName(Move) != "MOV32ri")
      ++Move;
    Class = *find_if(TRI.regclasses(), [&](auto *Each) { return TRI.getRegClassName(Each) == StringRef("GR32"); });
    Registers.assign(Class->begin(), Class->end());
    sort(Registers);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
    const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
    if (!Class)
      findNames(TII, TRI);
    bool IsChanged = false;
    for (MachineBasicBlock &Block : MF) {
      MachineBasicBlock::iterator Exit = Block.getFirstTerminator();
      if (Exit == Block.end() || !Exit->isReturn() || Exit->isCall())
        continue;
      LivePhysRegs Live(TRI);
      Live.addLiveOuts(Block);
      Live.stepBackward(*Exit);
      for (MCPhysReg Reg : Registers)
        if (Live.available(MF.getRegInfo(), Reg)) {
          BuildMI(Block, Exit, Exit->getDebugLoc(), TII.get(Move), Reg).addImm(0);
          IsChanged = true;
        }
    }
    return IsChanged;
  }

  unsigned Move = 0;
  const TargetRegisterClass *Class = nullptr;
  SmallVector<MCPhysReg> Registers;
};

RegisterPass<ZeroScratch> Name("zero-scratch", "Zero the dead scratch registers before each return");

RegisterTargetPassConfigCallback Hook([](TargetMachine &, PassManagerBase &, TargetPassConfig *Config) {
  Config->insertPass(&LiveDebugValuesID, &ZeroScratch::ID);
});

} // namespace
