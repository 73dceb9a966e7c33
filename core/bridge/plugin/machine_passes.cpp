// The passes that hand each machine function to mirplug, and keep LLVM's analyses right after its edits.
#include "mirror.h"

#include "llvm/CodeGen/LiveDebugVariables.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegisterUsageInfo.h"
#include "llvm/CodeGen/StackProtector.h"
#include "llvm/CodeGen/VirtRegMap.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace mirplug {
namespace {

using Property = MachineFunctionProperties::Property;

bool has(const MachineFunction &MF, Property Which) { return MF.getProperties().hasProperty(Which); }

void refuseFallback(const MachineFunction &MF) {
  if (has(MF, Property::FailedISel))
    fail("GlobalISel gave up on function `" + MF.getName() +
         "`, and LLVM would compile it again without the passes; its option `-global-isel-abort=1` shows why");
}

// Runs the passes of one place on each function.
class Bridge : public MachineFunctionPass {
public:
  Bridge(char &ID, std::shared_ptr<Generator> Owner, uint32_t Place)
      : MachineFunctionPass(ID), Owner(std::move(Owner)), Place(Place) {
    if (this->Owner)
      ++this->Owner->Visits[Place];
  }
  // LLVM makes, and then drops, the passes that `-stop-after` and its like leave out.
  ~Bridge() override {
    if (Owner)
      --Owner->Visits[Place];
  }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    // It has changed the IR already, so the pass manager cannot run it again for instruction selection.
    Usage.addPreserved<StackProtector>();
    // Fresh intervals would differ from those that LLVM has kept up, and so would the code.
    Usage.addPreserved<LiveIntervalsWrapperPass>();
    Usage.addPreserved<SlotIndexesWrapperPass>();
    Usage.addPreserved<MachineDominatorTreeWrapperPass>();
    // These are kept only so that we can see them, and refuse.
    Usage.addPreserved<VirtRegMapWrapperLegacy>();
    Usage.addPreserved<LiveDebugVariablesWrapperLegacy>();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (!isDue(*Owner, MF, Place))
      return false;
    if (!Owner->IsOnFile) {
      refuseFallback(MF);
      refuseBadPlace(MF);
      checkReservation(*Owner, MF);
    }
    auto *Intervals = getAnalysisIfAvailable<LiveIntervalsWrapperPass>();
    if (!Owner->Spare)
      Owner->Spare = std::make_shared<Room>();
    Mirror M(MF, stageOf(MF), *this, *Owner->Spare);
    if (auto Kept = Owner->Reserved.find(&MF.getFunction()); Kept != Owner->Reserved.end())
      M.Reserved = Kept->second.Regs;
    Owner->RanBeforeSelection = M.Stage == MP_STAGE_GENERIC;
    if (auto *Usage = getAnalysisIfAvailable<PhysicalRegisterUsageInfoWrapperLegacy>())
      M.Untouched = Usage->getPRUI().getRegUsageInfo(MF.getFunction());

    exportFunction(M, Owner->Sent);
    M.Message.place = Place;
    M.Message.header.has_live_intervals = Intervals;
    M.Message.header.is_final = !Owner->IsOnFile && Owner->Places[Place].relation == wire::Relation::Last;
    auto &Unnamed = Owner->Unnamed;
    M.Message.serial = MF.getName().empty() ? Unnamed.try_emplace(&MF.getFunction(), Unnamed.size()).first->second : 0;
    wire::Changes Changes = send(M);
    addGlobals(Changes.globals, *MF.getFunction().getParent(), MF.getTarget().getTargetTriple().isNVPTX());
    if (!Changes.edits)
      return false;

    noteEdits(*Changes.edits, M, *Owner);
    replay(*Changes.edits, M);
    auto *Dominators = getAnalysisIfAvailable<MachineDominatorTreeWrapperPass>();
    if (Dominators && (!Changes.edits->layout.empty() || !Changes.edits->successors.empty()))
      Dominators->getDomTree().recalculate(MF);
    if (Intervals)
      recomputeIntervals(MF, Intervals->getLIS());
    else if (auto *Indexes = getAnalysisIfAvailable<SlotIndexesWrapperPass>())
      Indexes->getSI().reanalyze(MF);
    return true;
  }

protected:
  std::shared_ptr<Generator> Owner;

private:
  wire::Changes send(Mirror &M) {
    ProcessorHold Hold;
    M.Message.processor = Hold.Processor;
    wire::Changes Changes = Owner->Host.ask(M.Message);
    while (Changes.question)
      Changes = answer(*Changes.question, M, *Owner);
    return Changes;
  }

  const std::string &anchor() const { return Owner->Places[Place].pass; }

  void refuseBadPlace(const MachineFunction &MF) const {
    if (MF.empty())
      fail("`" + anchor() + "` runs before there is any Machine IR");
    if (has(MF, Property::IsSSA) || has(MF, Property::NoVRegs))
      return;
    if (!has(MF, Property::TiedOpsRewritten))
      fail("`" + anchor() + "` runs while LLVM is leaving SSA form; use `after=twoaddressinstruction` or `pre-sched`");
    if (getAnalysisIfAvailable<VirtRegMapWrapperLegacy>() || getAnalysisIfAvailable<LiveDebugVariablesWrapperLegacy>())
      fail("`" + anchor() + "` is within register allocation, whose choices so far an edit would leave stale");
  }

  MpStage stageOf(const MachineFunction &MF) const {
    if (!has(MF, Property::IsSSA))
      return has(MF, Property::NoVRegs) ? MP_STAGE_POST_RA : MP_STAGE_PRE_RA;
    // A function that llc has read from a file is marked as both SSA and allocated if it has no virtual register.
    if (MF.getFrameInfo().isCalleeSavedInfoValid() && has(MF, Property::NoVRegs))
      return MP_STAGE_POST_RA;
    auto IsGeneric = [](const MachineBasicBlock &Block) {
      return any_of(Block, [](const MachineInstr &MI) { return MI.isPreISelOpcode(); });
    };
    if (Owner->IsOnFile && any_of(MF, IsGeneric))
      return MP_STAGE_GENERIC;
    if (anchor() == wire::SsaAnchor)
      return MP_STAGE_SSA;
    if (MF.getTarget().Options.EnableGlobalISel && !has(MF, Property::Selected) && Owner->FellBack != &MF.getFunction())
      return MP_STAGE_GENERIC;
    return MP_STAGE_SSA | has(MF, Property::NoVRegs) * MP_STAGE_POST_RA;
  }

  uint32_t Place;
};

// Runs the passes under `llc -run-pass`, where no code generator is put together.
struct FileRun : Bridge {
  explicit FileRun(char &ID) : Bridge(ID, nullptr, 0) {}

  bool doInitialization(Module &Module) override {
    const TargetMachine &Target = getAnalysisIfAvailable<MachineModuleInfoWrapperPass>()->getMMI().getTarget();
    Owner = std::make_shared<Generator>(Target);
    Owner->IsOnFile = true;
    Owner->Places = Owner->Host.ask(wire::OpenGenerator{Target.getTargetTriple().str()}).places;
    Owner->Visits.assign(Owner->Places.size(), 1);
    wire::BeginModule Start{Module.getSourceFileName(), Module.getDataLayoutStr(), Owner->Visits, std::nullopt};
    addGlobals(Owner->Host.ask(Start).globals, Module, /*IsTooLate=*/false);
    endIfNoneIsLeft(Module, Module.begin());
    return Bridge::doInitialization(Module);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    bool IsChanged = !MF.empty() && Bridge::runOnMachineFunction(MF);
    endIfNoneIsLeft(*MF.getFunction().getParent(), std::next(MF.getFunction().getIterator()));
    return IsChanged;
  }

  // The module is printed before this pass is finalized.
  void endIfNoneIsLeft(Module &Module, Module::iterator Next) {
    if (std::all_of(Next, Module.end(), [](const Function &It) { return It.isDeclarationForLinker(); }))
      addGlobals(Owner->Host.ask(wire::EndModule{}).globals, Module, /*IsTooLate=*/false);
  }
};

// Stands between GlobalISel's last step and the pass that would throw a failed function away.
struct FallbackGuard : MachineFunctionPass {
  FallbackGuard(char &ID, std::shared_ptr<Generator> Owner) : MachineFunctionPass(ID), Owner(std::move(Owner)) {}

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (std::exchange(Owner->RanBeforeSelection, false))
      refuseFallback(MF);
    if (has(MF, Property::FailedISel))
      Owner->FellBack = &MF.getFunction();
    return false;
  }

  std::shared_ptr<Generator> Owner;
};

} // namespace

void recomputeIntervals(MachineFunction &MF, LiveIntervals &Intervals) {
  // LLVM marks dead definitions as it finds them, and never takes a mark back.
  MachineRegisterInfo &MRI = MF.getRegInfo();
  for (unsigned Index : seq(MRI.getNumVirtRegs()))
    for (MachineOperand &Def : MRI.def_operands(Register::index2VirtReg(Index)))
      Def.setIsDead(false);
  Intervals.getSlotIndexes()->reanalyze(MF);
  Intervals.reanalyze(MF);
  // An edit can leave one register with values that never meet, which the allocator does not expect.
  for (unsigned Index : seq(MRI.getNumVirtRegs()))
    if (Register Reg = Register::index2VirtReg(Index); Intervals.hasInterval(Reg)) {
      SmallVector<LiveInterval *> Parts;
      if (Intervals.getInterval(Reg).getNumValNums() > 1)
        Intervals.splitSeparateComponents(Intervals.getInterval(Reg), Parts);
    }
}

Pass *createBridge(char &ID, std::shared_ptr<Generator> Owner, uint32_t Place) {
  return new Bridge(ID, std::move(Owner), Place);
}

Pass *createFileRun(char &ID) { return new FileRun(ID); }

Pass *createFallbackGuard(char &ID, std::shared_ptr<Generator> Owner) {
  return new FallbackGuard(ID, std::move(Owner));
}

} // namespace mirplug
