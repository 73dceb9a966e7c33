// Answers a pass's questions. Their instructions are built in a block that is not in the function's layout.
#include "lowering.h"
#include "mirror.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/ScheduleDAGInstrs.h"
#include "llvm/CodeGen/TargetSchedule.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/MC/MCAsmInfo.h"

using namespace llvm;

namespace mirplug {
namespace {

struct DependenceGraph : ScheduleDAGInstrs {
  explicit DependenceGraph(MachineFunction &MF) : ScheduleDAGInstrs(MF, /*mli=*/nullptr) {}
  void schedule() override { buildSchedGraph(/*AA=*/nullptr); }
};

MpDependenceKind kindOf(const SDep &Edge) {
  return Edge.getKind() == SDep::Data     ? MP_DEPENDENCE_KIND_DATA
         : Edge.getKind() == SDep::Anti   ? MP_DEPENDENCE_KIND_ANTI
         : Edge.getKind() == SDep::Output ? MP_DEPENDENCE_KIND_OUTPUT
                                          : MP_DEPENDENCE_KIND_ORDER;
}

class Inquiry {
public:
  Inquiry(const wire::Question &Asked, Mirror &M, Generator &Owner)
      : Asked(Asked), M(M), Owner(Owner), Block(*M.MF.CreateMachineBasicBlock()) {
    M.StandIns.emplace();
    for (const wire::ChangedRegister &New : Asked.vregs)
      replayRegister(New, M);
    replayObjects({{}, Asked.stack, {}, {}, {}}, M);
    std::vector<MachineInstr *> Insts(Asked.code.insts.size());
    buildInstructions(Asked.code, M, [&](size_t Index) -> MachineInstr *& { return Insts[Index]; });
    for (MachineInstr *MI : Insts)
      Block.push_back(MI);
    for (MpBlock Successor : Asked.blocks)
      Block.addSuccessorWithoutProb(M.block(Successor));
    for (const MpOperand &Operand : Asked.operands)
      Operands.push_back(importOperand(M, Operand, Asked.code));
  }

  ~Inquiry() {
    Block.clear();
    M.MF.deleteMachineBasicBlock(&Block);
    for (auto [Handle, StandIn] : *std::exchange(M.StandIns, std::nullopt))
      M.MF.deleteMachineBasicBlock(StandIn);
  }

  // Gives what mirplug says to the reply.
  wire::Changes reply() {
    switch (Asked.topic) {
    case wire::Topic::AnalyzeBranch:
      return Owner.Host.ask(analyzeBranch());
    case wire::Topic::ReverseCondition:
      if (M.TII.reverseBranchCondition(Operands))
        Operands.clear();
      return Owner.Host.ask(wire::Analysis{true, plain(Operands), MP_BLOCK_NONE, MP_BLOCK_NONE});
    case wire::Topic::InsertBranch:
      M.TII.insertBranch(Block, M.block(Asked.targets[0]), Asked.targets.size() > 1 ? M.block(Asked.targets[1]) : nullptr,
                         Operands, DebugLoc());
      return Owner.Host.ask(built());
    case wire::Topic::Copy:
      return copy();
    case wire::Topic::Measure:
      return Owner.Host.ask(measure(Block.front()));
    case wire::Topic::Alias:
      return Owner.Host.ask(wire::Verdict{mayAlias(Block.front(), Block.back())});
    case wire::Topic::Dependences:
      return Owner.Host.ask(dependences());
    case wire::Topic::Context:
      return Owner.Host.ask(context(M.MF.getFunction()));
    case wire::Topic::Source:
      return Owner.Host.ask(source(Block.front().getDebugLoc()));
    case wire::Topic::Reserve:
      return doneUnless(reserve(Owner, M, Operands[0].getReg()));
    case wire::Topic::AddFunction:
      return doneUnless(addThunk(Owner, M, Asked.name, Asked.linkage));
    }
    llvm_unreachable("both ends have the same topics");
  }

private:
  wire::Changes doneUnless(std::optional<std::string> Reason) {
    return Reason ? Owner.Host.ask(wire::Refusal{*Reason}) : Owner.Host.ask(wire::Verdict{true});
  }

  MpBlock handleOf(const MachineBasicBlock *Wanted) const {
    auto Found = find_if(*M.StandIns, [&](const auto &Entry) { return Entry.second == Wanted; });
    return Found == M.StandIns->end() ? MP_BLOCK_NONE : Found->first;
  }

  template <typename Range> std::vector<MpOperand> plain(const Range &All) const {
    std::vector<MpOperand> Out;
    for (const MachineOperand &It : All)
      if (It.isReg())
        Out.push_back({MP_OPERAND_KIND_REGISTER, 0,
                       uint16_t(It.isDef() * MP_REG_FLAGS_DEF | It.isImplicit() * MP_REG_FLAGS_IMPLICIT |
                                It.isUndef() * MP_REG_FLAGS_UNDEF),
                       It.getReg().id(), It.getSubReg()});
      else if (It.isMBB())
        Out.push_back({MP_OPERAND_KIND_BLOCK, 0, 0, handleOf(It.getMBB()), 0});
      else
        Out.push_back({MP_OPERAND_KIND_IMMEDIATE, 0, 0, 0, It.getImm()});
    return Out;
  }

  wire::Analysis analyzeBranch() {
    MachineBasicBlock *Taken = nullptr, *Otherwise = nullptr;
    bool IsKnown = !M.TII.analyzeBranch(Block, Taken, Otherwise, Operands) &&
                   all_of(Operands, [](const MachineOperand &It) { return It.isReg() || It.isImm(); });
    return {IsKnown, IsKnown ? plain(Operands) : std::vector<MpOperand>(), handleOf(Taken), handleOf(Otherwise)};
  }

  wire::Built built() const {
    wire::Built Out;
    for (const MachineInstr &MI : Block.instrs())
      Out.insts.push_back({MI.getOpcode(), plain(MI.operands())});
    return Out;
  }

  // A target stops the compiler at a pair that it has no instruction for, and no question tells which those are.
  wire::Changes copy() {
    Register To = Operands[0].getReg(), From = Operands[1].getReg();
    auto Sizes = [&](Register Reg) {
      uint64_t Bytes = 0;
      for (const TargetRegisterClass *Class : M.TRI.regclasses())
        if (Class->isAllocatable() && Class->contains(Reg))
          Bytes |= PowerOf2Ceil(M.TRI.getRegSizeInBits(*Class).getKnownMinValue());
      return Bytes;
    };
    if (!(Sizes(To) & Sizes(From)))
      return doneUnless("only allocatable registers of one size can be copied");
    M.TII.copyPhysReg(Block, Block.end(), DebugLoc(), To, From, /*KillSrc=*/false);
    return Owner.Host.ask(built());
  }

  wire::Measure measure(const MachineInstr &MI) {
    TargetSchedModel Model;
    Model.init(&M.MF.getSubtarget());
    wire::Measure Out{0, UINT32_MAX, MI.isMetaInstruction() ? 0 : Model.computeInstrLatency(&MI)};
    bool IsAllocated = none_of(MI.operands(), [](auto &It) { return It.isFI() || (It.isReg() && It.getReg().isVirtual()); });
    if (MI.isMetaInstruction())
      Out.most_bytes = 0;
    else if (Lowering::takes(MI) && Owner.lowering(M.MF).isEncodable(MI))
      std::tie(Out.least_bytes, Out.most_bytes) = Owner.lowering(M.MF).size(MI);
    else if (MI.isInlineAsm())
      Out.most_bytes = M.TII.getInlineAsmLength(MI.getOperand(0).getSymbolName(), *M.MF.getTarget().getMCAsmInfo());
    else if (IsAllocated && M.MF.getTarget().getTargetTriple().isAMDGCN() && M.TII.getInstSizeInBytes(MI))
      Out.most_bytes = M.TII.getInstSizeInBytes(MI), Out.least_bytes = std::min(Out.most_bytes, MI.getDesc().getSize());
    return Out;
  }

  static bool mayAlias(const MachineInstr &One, const MachineInstr &Other) {
    auto Touches = [](const MachineInstr &MI) { return MI.mayLoadOrStore() || MI.isCall() || MI.hasUnmodeledSideEffects(); };
    return Touches(One) && Touches(Other) &&
           (One.hasUnmodeledSideEffects() || Other.hasUnmodeledSideEffects() ||
            One.mayAlias(static_cast<BatchAAResults *>(nullptr), Other, /*UseTBAA=*/false));
  }

  wire::Graph dependences() {
    DenseMap<const MachineInstr *, uint32_t> Places;
    for (const MachineInstr &MI : Block)
      Places.try_emplace(&MI, Places.size());
    wire::Graph Out;
    DependenceGraph Graph(M.MF);
    Graph.startBlock(&Block);
    auto IsBoundary = [&](const MachineInstr &MI) {
      return MI.isCall() || MI.isBundle() || MI.isPHI() || MI.isFakeUse() || M.TII.isSchedulingBoundary(MI, &Block, M.MF);
    };
    auto Bound = [&](uint32_t From, uint32_t To) { Out.edges.push_back({From, To, MP_DEPENDENCE_KIND_BOUNDARY, 0}); };
    for (auto Start = Block.begin(); Start != Block.end();) {
      auto End = std::find_if(Start, Block.end(), IsBoundary);
      uint32_t First = Places[&*Start], Count = std::distance(Start, End);
      Graph.enterRegion(&Block, Start, End, Count);
      Graph.schedule();
      for (const SUnit &Unit : Graph.SUnits) {
        uint32_t To = Places[Unit.getInstr()];
        if (First)
          Bound(First - 1, To);
        for (const SDep &Edge : Unit.Preds)
          if (!Edge.getSUnit()->isBoundaryNode())
            Out.edges.push_back({Places[Edge.getSUnit()->getInstr()], To, kindOf(Edge), Edge.getLatency()});
      }
      Graph.exitRegion();
      if (End == Block.end())
        break;
      for (uint32_t From = First - (First != 0); From < First + Count; ++From)
        Bound(From, First + Count);
      Start = std::next(End);
    }
    Graph.finishBlock();
    return Out;
  }

  static wire::Context context(const Function &Own) {
    MpLinkage Linkage = Own.hasPrivateLinkage() ? MP_LINKAGE_PRIVATE
                        : Own.hasLocalLinkage() ? MP_LINKAGE_INTERNAL
                        : Own.isWeakForLinker() ? MP_LINKAGE_WEAK
                                                : MP_LINKAGE_EXTERNAL;
    wire::Context Out{Own.getSection().str(), Linkage, {}};
    const GlobalVariable *All = Own.getParent()->getNamedGlobal("llvm.global.annotations");
    if (!All || !All->hasInitializer())
      return Out;
    for (const Use &Each : All->getInitializer()->operands())
      if (auto *Entry = dyn_cast<ConstantStruct>(Each); Entry && Entry->getOperand(0)->stripPointerCasts() == &Own)
        if (StringRef Text; getConstantStringInfo(Entry->getOperand(1), Text))
          Out.annotations.push_back(Text.str());
    return Out;
  }

  static wire::Source source(const DebugLoc &Place) {
    return Place ? wire::Source{Place->getFilename().str(), Place.getLine(), Place.getCol()} : wire::Source();
  }

  const wire::Question &Asked;
  Mirror &M;
  Generator &Owner;
  MachineBasicBlock &Block;
  SmallVector<MachineOperand> Operands;
};

} // namespace

Lowering &Generator::lowering(const MachineFunction &MF) {
  std::shared_ptr<Lowering> &Own = Lowerings[&MF.getSubtarget()];
  if (!Own)
    Own = std::make_shared<Lowering>(MF);
  return *Own;
}

wire::Changes answer(const wire::Question &Asked, Mirror &M, Generator &Owner) {
  return Inquiry(Asked, M, Owner).reply();
}

} // namespace mirplug
