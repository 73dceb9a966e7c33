// Makes a pipeline's edits in the live function. What the pipeline did not touch is never rewritten.
#include "mirror.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

namespace mirplug {

static void takeVirtualRegister(Reader &In, Mirror &M) {
  MachineRegisterInfo &MRI = M.MF.getRegInfo();
  uint32_t Index = In.take32(), ClassAndBank = In.take32(), Class = ClassAndBank & UINT16_MAX,
           Bank = ClassAndBank >> 16;
  LLT Type = takeType(In, M);
  bool IsNew = Index >= MRI.getNumVirtRegs();
  Register Reg = IsNew ? MRI.createIncompleteVirtualRegister() : Register::index2VirtReg(Index);
  if (Class)
    MRI.setRegClassOrRegBank(Reg, M.TRI.getRegClass(Class - 1));
  else
    MRI.setRegClassOrRegBank(Reg, Bank ? &M.MF.getSubtarget().getRegBankInfo()->getRegBank(Bank - 1) : nullptr);
  if (Type != MRI.getType(Reg))
    MRI.setType(Reg, Type);
  if (IsNew)
    MRI.noteNewVirtualRegister(Reg);
}

// The layout is empty if it has not changed. Returns the blocks that have lost their place.
static std::vector<MachineBasicBlock *> takeLayout(Reader &In, Mirror &M) {
  size_t Old = M.Blocks.size();
  M.Blocks.resize(In.take32());
  MachineBasicBlock *Last = nullptr;
  In.each([&] {
    uint32_t Handle = In.take32();
    MachineBasicBlock *&Block = M.Blocks[Handle];
    if (Handle >= Old) {
      Block = M.MF.CreateMachineBasicBlock(Last->getBasicBlock());
      M.MF.insert(std::next(Last->getIterator()), Block);
      Block->setSectionID(Last->getSectionID());
    } else if (Last && Last->getNextNode() != Block) {
      Block->moveAfter(Last);
    }
    Last = Block;
  });
  std::vector<MachineBasicBlock *> Erased;
  while (Last && (Last = Last->getNextNode()))
    Erased.push_back(Last);
  return Erased;
}

static void takeOperands(Reader &In, Mirror &M, MachineInstr &MI) {
  SmallVector<std::pair<unsigned, unsigned>> Ties;
  In.each([&] {
    unsigned Tie;
    MI.addOperand(M.MF, takeOperand(In, M, Tie));
    if (Tie)
      Ties.push_back({Tie - 1, MI.getNumOperands() - 1});
  });
  // Ties are stated only where they are not those of the opcode, which `addOperand` has made.
  for (unsigned Index = 0; !Ties.empty() && Index < MI.getNumOperands(); ++Index)
    MI.untieRegOperand(Index);
  for (auto [Def, Use] : Ties)
    MI.tieOperands(Def, Use);
}

// An instruction that exists is rewritten in place, and so keeps its symbols, debug number and call-site information.
static void takeInstruction(Reader &In, Mirror &M) {
  uint32_t Handle = In.take32();
  const MCInstrDesc &Desc = M.TII.get(In.take32());
  uint32_t Flags = toLlvmFlags(In.take32());
  DebugLoc Location(dyn_cast_or_null<DILocation>(findMetadata(M, M.takeName(In))));
  M.Insts.resize(std::max<size_t>(M.Insts.size(), Handle + 1));
  MachineInstr *&MI = M.Insts[Handle];
  if (!MI)
    MI = M.MF.CreateMachineInstr(Desc, Location, /*NoImplicit=*/true);
  if (!Desc.isCall() && MI->isCandidateForAdditionalCallInfo())
    M.MF.eraseAdditionalCallInfo(MI);
  while (MI->getNumOperands())
    MI->removeOperand(MI->getNumOperands() - 1);
  MI->setDesc(Desc);
  MI->setFlags(Flags);
  MI->setDebugLoc(Location);
  takeOperands(In, M, *MI);
  SmallVector<MachineMemOperand *> Accesses;
  In.each([&] { Accesses.push_back(takeAccess(In, M)); });
  MI->setMemRefs(M.MF, Accesses);
}

// Each block whose instructions have changed comes with all of them, in order. Bundles are undone meanwhile.
static void takeOrder(Reader &In, Mirror &M) {
  std::vector<MachineBasicBlock *> Changed;
  In.each([&] {
    for (MachineInstr &MI : Changed.emplace_back(M.Blocks[In.take32()])->instrs()) {
      MI.clearFlag(MachineInstr::BundledPred);
      MI.clearFlag(MachineInstr::BundledSucc);
    }
  });
  In.each([&] {
    MachineInstr *Erased = M.Insts[In.take32()];
    if (Erased->getCFIType() && M.HasNewCalls)
      M.refuse("erased a call that has a control-flow check, and made another that has none; use `replace`");
    if (Erased->isCandidateForAdditionalCallInfo())
      M.MF.eraseAdditionalCallInfo(Erased);
    Erased->eraseFromParent();
  });
  std::vector<MachineInstr *> Bundled;
  for (MachineBasicBlock *Block : Changed) {
    MachineBasicBlock::iterator Next = Block->begin();
    In.each([&] {
      MachineInstr *MI = M.Insts[In.take32()];
      if (In.take32())
        Bundled.push_back(MI);
      if (!MI->getParent())
        Block->insert(Next, MI);
      else if (Next != Block->end() && &*Next == MI)
        ++Next;
      else
        Block->splice(Next, MI->getParent(), MI);
    });
  }
  for (MachineInstr *MI : Bundled)
    MI->bundleWithPred();
}

static void takeEdges(Reader &In, Mirror &M) {
  MachineBasicBlock *Block = M.Blocks[In.take32()];
  while (!Block->succ_empty())
    Block->removeSuccessor(std::prev(Block->succ_end()));
  In.each([&] {
    MachineBasicBlock *Successor = M.Blocks[In.take32()];
    Block->addSuccessor(Successor, BranchProbability::getRaw(In.take32()));
  });
}

static void takeLiveIns(Reader &In, Mirror &M) {
  MachineBasicBlock *Block = M.Blocks[In.take32()];
  Block->clearLiveIns();
  In.each([&] {
    MCRegister Reg = In.take32();
    Block->addLiveIn(Reg, LaneBitmask(In.take64()));
  });
}

void replay(Reader &In, Mirror &M) {
  takeProperties(In, M);
  In.each([&] { takeVirtualRegister(In, M); });
  std::vector<MachineBasicBlock *> Erased = takeLayout(In, M);
  takeObjects(In, M);
  In.each([&] { takeInstruction(In, M); });
  takeOrder(In, M);
  In.each([&] { takeEdges(In, M); });
  In.each([&] { takeLiveIns(In, M); });
  for (MachineBasicBlock *Block : Erased)
    Block->eraseFromParent();
}

} // namespace mirplug
