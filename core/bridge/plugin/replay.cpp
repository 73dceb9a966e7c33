// Makes a pipeline's edits in the live function. What the pipeline did not touch is never rewritten.
#include "mirror.h"

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/MC/MCContext.h"

using namespace llvm;

namespace mirplug {

void replayRegister(const wire::ChangedRegister &Changed, Mirror &M) {
  MachineRegisterInfo &MRI = M.MF.getRegInfo();
  auto [Class, Bank, Type] = Changed.now;
  bool IsNew = Changed.vreg >= MRI.getNumVirtRegs();
  Register Reg = IsNew ? MRI.createIncompleteVirtualRegister() : Register::index2VirtReg(Changed.vreg);
  if (Class)
    MRI.setRegClassOrRegBank(Reg, M.TRI.getRegClass(Class - 1));
  else
    MRI.setRegClassOrRegBank(Reg, Bank ? &M.MF.getSubtarget().getRegBankInfo()->getRegBank(Bank - 1) : nullptr);
  if (importType(M, Type) != MRI.getType(Reg))
    MRI.setType(Reg, importType(M, Type));
  if (IsNew)
    MRI.noteNewVirtualRegister(Reg);
}

// Returns the blocks that have lost their place.
static std::vector<MachineBasicBlock *> replayLayout(const wire::Edits &Edits, Mirror &M) {
  size_t Old = M.Blocks.size();
  M.Blocks.resize(Edits.block_count);
  MachineBasicBlock *Last = nullptr;
  for (MpBlock Handle : Edits.layout) {
    MachineBasicBlock *&Block = M.Blocks[Handle];
    if (Handle >= Old) {
      Block = M.MF.CreateMachineBasicBlock(Last->getBasicBlock());
      M.MF.insert(std::next(Last->getIterator()), Block);
      Block->setSectionID(Last->getSectionID());
    } else if (Last && Last->getNextNode() != Block) {
      Block->moveAfter(Last);
    }
    Last = Block;
  }
  std::vector<MachineBasicBlock *> Erased;
  while (Last && (Last = Last->getNextNode()))
    Erased.push_back(Last);
  return Erased;
}

// Once blocks have been put in sections, the first and last of each mark its ends for the printer.
static void markSectionEnds(Mirror &M) {
  SmallVector<MBBSectionID> Seen;
  for (MachineBasicBlock &Block : M.MF) {
    auto Differs = [&](MachineBasicBlock *Other) { return !Other || !Other->sameSection(&Block); };
    Block.setIsBeginSection(Differs(Block.getPrevNode()));
    Block.setIsEndSection(Differs(Block.getNextNode()));
    if (Block.isBeginSection() && is_contained(Seen, Block.getSectionID()))
      M.refuse("moved a block among those of another section");
    if (Block.isBeginSection())
      Seen.push_back(Block.getSectionID());
  }
}

static void setOperands(Mirror &M, MachineInstr &MI, ArrayRef<MpOperand> Operands, const wire::Code &Code) {
  SmallVector<std::pair<unsigned, unsigned>> Ties;
  for (const MpOperand &Operand : Operands) {
    MI.addOperand(M.MF, importOperand(M, Operand, Code));
    if (Operand.tie)
      Ties.push_back({Operand.tie - 1, MI.getNumOperands() - 1});
  }
  // Ties are stated only where they are not those of the opcode, which `addOperand` has made.
  for (unsigned Index = 0; !Ties.empty() && Index < MI.getNumOperands(); ++Index)
    MI.untieRegOperand(Index);
  for (auto [Def, Use] : Ties)
    MI.tieOperands(Def, Use);
}

// An instruction that exists is rewritten in place, and so keeps its symbols, debug number and call-site information.
void buildInstructions(const wire::Code &Code, Mirror &M, function_ref<MachineInstr *&(size_t)> Slot) {
  ArrayRef<MpOperand> Operands = Code.operands;
  ArrayRef<MpMemoryAccess> Accesses = Code.accesses;
  for (auto [Index, Head] : enumerate(Code.insts)) {
    const MCInstrDesc &Desc = M.TII.get(Head.opcode);
    DebugLoc Location(dyn_cast_or_null<DILocation>(findMetadata(M, Head.debug_location, Code)));
    MachineInstr *&MI = Slot(Index);
    if (!MI)
      MI = M.MF.CreateMachineInstr(Desc, Location, /*NoImplicit=*/true);
    if (!Desc.isCall() && MI->isCandidateForAdditionalCallInfo())
      M.MF.eraseAdditionalCallInfo(MI);
    while (MI->getNumOperands())
      MI->removeOperand(MI->getNumOperands() - 1);
    MI->setDesc(Desc);
    MI->setFlags(toLlvmFlags(Head.flags));
    MI->setDebugLoc(Location);
    setOperands(M, *MI, Operands.take_front(Head.operand_count), Code);
    SmallVector<MachineMemOperand *> Own;
    for (const MpMemoryAccess &Access : Accesses.take_front(Head.access_count))
      Own.push_back(importAccess(M, Access, Code));
    MI->setMemRefs(M.MF, Own);
    Operands = Operands.drop_front(Head.operand_count);
    Accesses = Accesses.drop_front(Head.access_count);
  }
}

// Bundles are undone meanwhile.
static void replayOrders(const wire::Edits &Edits, Mirror &M) {
  for (const wire::Order &Order : Edits.orders)
    for (MachineInstr &MI : M.Blocks[Order.block]->instrs()) {
      MI.clearFlag(MachineInstr::BundledPred);
      MI.clearFlag(MachineInstr::BundledSucc);
    }
  for (MpInst Handle : Edits.erased) {
    MachineInstr *Erased = M.Insts[Handle];
    if (Erased->getCFIType() && Edits.has_new_calls)
      M.refuse("erased a call that has a control-flow check, and made another that has none; use `replace`");
    if (Erased->isCandidateForAdditionalCallInfo())
      M.MF.eraseAdditionalCallInfo(Erased);
    Erased->eraseFromParent();
  }
  std::vector<MachineInstr *> Bundled;
  for (const wire::Order &Order : Edits.orders) {
    MachineBasicBlock *Block = M.Blocks[Order.block];
    MachineBasicBlock::iterator Next = Block->begin();
    for (auto [Handle, IsBundled] : Order.insts) {
      MachineInstr *MI = M.Insts[Handle];
      if (IsBundled)
        Bundled.push_back(MI);
      if (!MI->getParent())
        Block->insert(Next, MI);
      else if (Next != Block->end() && &*Next == MI)
        ++Next;
      else
        Block->splice(Next, MI->getParent(), MI);
    }
  }
  for (MachineInstr *MI : Bundled)
    MI->bundleWithPred();
}

static void replayEdges(const wire::Successors &Now, Mirror &M) {
  MachineBasicBlock *Block = M.Blocks[Now.block];
  while (!Block->succ_empty())
    Block->removeSuccessor(std::prev(Block->succ_end()));
  for (const wire::Edge &Edge : Now.edges)
    Block->addSuccessor(M.Blocks[Edge.to], BranchProbability::getRaw(Edge.probability));
}

// An instruction has room for one symbol on each side, so a second is a label of its own.
static void replayLabel(const wire::Label &New, Mirror &M) {
  MachineInstr &MI = *M.Insts[New.inst];
  MCSymbol *Symbol = M.MF.getContext().getOrCreateSymbol(New.name);
  if (!(New.is_after ? MI.getPostInstrSymbol() : MI.getPreInstrSymbol()))
    return New.is_after ? MI.setPostInstrSymbol(M.MF, Symbol) : MI.setPreInstrSymbol(M.MF, Symbol);
  if (MI.isBundled() || MI.isTerminator())
    M.refuse("put a second label on one side of a terminator or of an instruction in a bundle");
  BuildMI(*MI.getParent(), std::next(MI.getIterator(), New.is_after), DebugLoc(), M.TII.get(TargetOpcode::ANNOTATION_LABEL))
      .addSym(Symbol);
}

void replay(const wire::Edits &Edits, Mirror &M) {
  bool HasSections = M.MF.front().isBeginSection();
  replayProperties(Edits, M);
  for (const wire::ChangedRegister &Changed : Edits.vregs)
    replayRegister(Changed, M);
  std::vector<MachineBasicBlock *> Erased = replayLayout(Edits, M);
  replayObjects(Edits.objects, M);
  if (!Edits.built.empty())
    M.Insts.resize(std::max<size_t>(M.Insts.size(), Edits.built.back() + 1));
  buildInstructions(Edits.code, M, [&](size_t Index) -> MachineInstr *& { return M.Insts[Edits.built[Index]]; });
  replayOrders(Edits, M);
  for (const wire::Label &New : Edits.labels)
    replayLabel(New, M);
  for (auto [Block, Bytes] : Edits.alignments) {
    M.Blocks[Block]->setAlignment(Align(Bytes), /*MaxBytes=*/0);
    M.MF.ensureAlignment(Align(Bytes));
  }
  for (const auto &[Table, Blocks] : Edits.jump_targets)
    // LLVM itself can only replace every entry that leads to one block.
    transform(Blocks, const_cast<MachineJumpTableEntry &>(M.MF.getJumpTableInfo()->getJumpTables()[Table]).MBBs.begin(),
              [&](MpBlock Handle) { return M.Blocks[Handle]; });
  for (const wire::Successors &Now : Edits.successors)
    replayEdges(Now, M);
  for (const wire::LiveIns &Now : Edits.live_ins) {
    M.Blocks[Now.block]->clearLiveIns();
    for (auto [Reg, Lanes] : Now.regs)
      M.Blocks[Now.block]->addLiveIn(Reg, LaneBitmask(Lanes));
  }
  for (MachineBasicBlock *Block : Erased)
    Block->eraseFromParent();
  if (HasSections && !Edits.layout.empty())
    markSectionEnds(M);
}

} // namespace mirplug
