// The last look at a function that passes have changed: all that they made must reach the object.
#include "lowering.h"
#include "mirror.h"

#include "llvm/CodeGen/Analysis.h"
#include "llvm/CodeGen/BranchRelaxation.h"
#include "llvm/CodeGen/MachineFunctionPass.h"

using namespace llvm;

namespace mirplug {
namespace {

// Those of the opcodes of all targets that some pass expands, and that no printer does.
bool needsExpansion(const MachineInstr &MI) {
  using namespace TargetOpcode;
  return MI.isPreISelOpcode() || is_contained({PHI, COPY, COPY_TO_REGCLASS, SUBREG_TO_REG, EXTRACT_SUBREG,
                                               INSERT_SUBREG, REG_SEQUENCE, LOAD_STACK_GUARD},
                                              MI.getOpcode());
}

struct Audit : MachineFunctionPass {
  static inline char ID;
  explicit Audit(std::shared_ptr<Generator> Owner) : MachineFunctionPass(ID), Owner(std::move(Owner)) {}

  StringRef getPassName() const override { return "Audit of mirplug's edits"; }

  bool runOnMachineFunction(MachineFunction &MF) override {
    checkReservation(*Owner, MF);
    Owner->Reserved.erase(&MF.getFunction());
    auto Found = Owner->Edited.find(&MF.getFunction());
    if (Found == Owner->Edited.end())
      return false;
    Record = std::move(Found->second);
    Owner->Edited.erase(Found);
    for (const MachineBasicBlock &Block : MF)
      for (const MachineInstr &MI : Block.instrs())
        if (auto Made = Record.Made.find(MI.getOpcode()); Made != Record.Made.end())
          checkInstruction(MI, Made->second);
    checkLayout(MF);
    // x86's assembler makes its branches reach. These targets have done so already, with the code as it was then.
    const Triple &Own = MF.getTarget().getTargetTriple();
    if (Record.IsLate && (Own.isAArch64() || Own.isRISCV() || Own.isAMDGCN())) {
      MachineFunctionAnalysisManager Analyses;
      BranchRelaxationPass().run(MF, Analyses);
    }
    return true;
  }

  [[noreturn]] void refuse(const MachineFunction &MF, const std::string &Pass, const Twine &What) const {
    fail(Pass + " broke function `" + MF.getName() + "`: " + What);
  }

  void checkInstruction(const MachineInstr &MI, const EditRecord::Opcode &Made) const {
    const MachineFunction &MF = *MI.getMF();
    StringRef Reason;
    if (needsExpansion(MI) || (Made.IsNewPseudo && Lowering::takes(MI) && !Owner->lowering(MF).isEncodable(MI)))
      Reason = MI.isCopy()
                   ? "no later pass turns a COPY into an instruction; the SDK's `insert_copy` makes one at any stage"
                   : "no later pass expands this pseudo-instruction, and it has no encoding";
    else if (!Record.IsLate || MF.getSubtarget().getInstrInfo()->verifyInstruction(MI, Reason))
      return;
    std::string Text;
    raw_string_ostream OS(Text);
    MI.print(OS, /*IsStandalone=*/true, /*SkipOpers=*/false, /*SkipDebugLoc=*/true, /*AddNewLine=*/false);
    refuse(MF, Made.Pass, Reason + "\n  in bb." + Twine(MI.getParent()->getNumber()) + ": " + Text);
  }

  void checkLayout(MachineFunction &MF) const {
    DenseMap<const MachineBasicBlock *, int> Funclets;
    if (MF.hasEHFunclets())
      Funclets = getEHScopeMembership(MF);
    int Current = Funclets.lookup(&MF.front());
    for (MachineBasicBlock &Block : MF) {
      if (Block.isEHFuncletEntry())
        Current = Funclets.lookup(&Block);
      if (Funclets.contains(&Block) && Funclets.at(&Block) != Current)
        refuse(MF, Record.LastPass, "bb." + Twine(Block.getNumber()) + " lies among the blocks of another funclet");
      if (MF.hasBBSections() && Block.isEndSection() && Block.getFallThrough(/*JumpToFallThrough=*/false))
        refuse(MF, Record.LastPass, "bb." + Twine(Block.getNumber()) + " falls through into another section");
    }
  }

  std::shared_ptr<Generator> Owner;
  EditRecord Record;
};

} // namespace

void noteEdits(const wire::Edits &Edits, const Mirror &M, Generator &Owner) {
  EditRecord &Record = Owner.Edited[&M.MF.getFunction()];
  Record.IsLate |= M.MF.getFrameInfo().isCalleeSavedInfoValid();
  for (const wire::Author &Author : Edits.authors) {
    Record.LastPass = Author.pass;
    // What the function has already, LLVM has made, and will deal with.
    for (uint32_t Opcode : Author.opcodes) {
      auto HasIt = [&](const MachineInstr *MI) { return MI->getOpcode() == Opcode; };
      bool IsNewPseudo =
          !M.MF.getTarget().getTargetTriple().isAMDGCN() && M.TII.get(Opcode).isPseudo() && none_of(M.Insts, HasIt);
      EditRecord::Opcode &Made = Record.Made[Opcode];
      Made = {Author.pass, Made.IsNewPseudo || IsNewPseudo};
    }
  }
}

Pass *createAudit(std::shared_ptr<Generator> Owner) { return new Audit(std::move(Owner)); }

} // namespace mirplug
