// Puts the bridge into LLVM's code generator, at the place that `mirplug cc` names in the environment.
#include "mirror.h"

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/RegisterUsageInfo.h"
#include "llvm/CodeGen/StackProtector.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

using namespace llvm;

namespace mirplug {
namespace {

using Property = MachineFunctionProperties::Property;

// What is known of the code generator that was made last. A compiler has one at a time.
struct Pipeline {
  StringRef Anchor;
  bool HasAnchor = false;
  // How many times the pipeline has the bridge in it.
  unsigned Places = 0;
  // Whether the bridge has had the present function while GlobalISel could still give up on it.
  bool RanBeforeSelection = false;
  // The last function that GlobalISel gave up on, which SelectionDAG then selects without saying so.
  const Function *FellBack = nullptr;
  bool WritesGlobalsFirst = false;
} Current;

void refuseFallback(const MachineFunction &MF) {
  if (MF.getProperties().hasProperty(Property::FailedISel))
    fail("GlobalISel gave up on function `" + MF.getName() +
         "`, and LLVM would compile it again without the passes; its option `-global-isel-abort=1` shows why");
}

MpStage stageOf(const MachineFunction &MF) {
  auto Has = [&](Property Which) { return MF.getProperties().hasProperty(Which); };
  if (!Has(Property::IsSSA))
    return Has(Property::NoVRegs) ? MP_STAGE_POST_RA : MP_STAGE_PRE_RA;
  // A function that llc has read from a file is marked as both SSA and allocated if it has no virtual register.
  if (MF.getFrameInfo().isCalleeSavedInfoValid() && Has(Property::NoVRegs))
    return MP_STAGE_POST_RA;
  if (Current.Anchor == "finalize-isel")
    return MP_STAGE_SSA;
  if (MF.getTarget().Options.EnableGlobalISel && !Has(Property::Selected) && Current.FellBack != &MF.getFunction())
    return MP_STAGE_GENERIC;
  return MP_STAGE_SSA | Has(Property::NoVRegs) * MP_STAGE_POST_RA;
}

// Runs the passes on each function.
struct Bridge : MachineFunctionPass {
  static inline char ID;
  Bridge() : MachineFunctionPass(ID) { ++Current.Places; }
  // LLVM makes, and then drops, the passes that `-stop-after` and its like leave out.
  ~Bridge() override { --Current.Places; }

  // It has changed the IR already, so the pass manager cannot run it again for instruction selection.
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addPreserved<StackProtector>();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    const MachineFunctionProperties &Properties = MF.getProperties();
    refuseFallback(MF);
    if (MF.empty())
      fail("`" + Current.Anchor + "` runs before there is any Machine IR");
    if (!Properties.hasProperty(Property::IsSSA) && !Properties.hasProperty(Property::NoVRegs) &&
        !MF.getTarget().getTargetTriple().isNVPTX())
      fail("`" + Current.Anchor + "` is within register allocation, whose live intervals an edit would leave stale");
    Current.RanBeforeSelection = !Properties.hasProperty(Property::Selected);

    Mirror M(MF);
    M.Stage = stageOf(MF);
    if (auto *Usage = getAnalysisIfAvailable<PhysicalRegisterUsageInfoWrapperLegacy>())
      M.Untouched = Usage->getPRUI().getRegUsageInfo(MF.getFunction());
    Writer Message(Request::Function);
    putFunction(Message, M);
    Reader Answer = exchange(Message);
    addGlobals(Answer, *MF.getFunction().getParent(), Current.WritesGlobalsFirst);
    bool IsChanged = Answer.take32();
    if (IsChanged)
      replay(Answer, M);
    return IsChanged;
  }
};

// Stands between GlobalISel's last step and the pass that would throw a failed function away.
struct FallbackGuard : MachineFunctionPass {
  static inline char ID;
  FallbackGuard() : MachineFunctionPass(ID) {}

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (std::exchange(Current.RanBeforeSelection, false))
      refuseFallback(MF);
    if (MF.getProperties().hasProperty(Property::FailedISel))
      Current.FellBack = &MF.getFunction();
    return false;
  }
};

// Passes are finalized last to first, so this one, added after the assembly printer, can still give it globals.
struct ModuleEnd : FunctionPass {
  static inline char ID;
  ModuleEnd() : FunctionPass(ID) {}

  void getAnalysisUsage(AnalysisUsage &Usage) const override { Usage.setPreservesAll(); }
  StringRef getPassName() const override { return "End of mirplug's module"; }
  bool runOnFunction(Function &) override { return false; }

  bool doFinalization(Module &Module) override {
    Writer Message(Request::EndModule);
    Reader Answer = exchange(Message);
    addGlobals(Answer, Module, Current.WritesGlobalsFirst);
    disconnect();
    return true;
  }
};

// It is initialized once the pipeline is whole, and before any pass has run.
struct ModuleStart : ImmutablePass {
  static inline char ID;
  explicit ModuleStart(PassManagerBase &Manager, const TargetMachine &Target)
      : ImmutablePass(ID), Manager(Manager), Target(Target) {}

  StringRef getPassName() const override { return "Start of mirplug's module"; }

  bool doInitialization(Module &Module) override {
    if (!Current.HasAnchor)
      fail("this LLVM has no pass `" + Current.Anchor +
           "`; its option `-debug-pass=Arguments` lists those that it runs");
    Writer Message(Request::BeginModule);
    Message.put32(Current.Places);
    Message.putText(Module.getSourceFileName());
    Message.putText(Target.getTargetTriple().str());
    Message.putText(Module.getDataLayoutStr());
    Reader Answer = exchange(Message);
    addGlobals(Answer, Module, /*IsTooLate=*/false);
    Manager.add(new ModuleEnd());
    return true;
  }

  PassManagerBase &Manager;
  const TargetMachine &Target;
};

RegisterPass<Bridge> BridgeName("mirplug", "mirplug's passes");
RegisterPass<FallbackGuard> GuardName("mirplug-guard", "mirplug's check for a GlobalISel fallback");

AnalysisID passNamed(StringRef Name) {
  const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(Name);
  return Info ? Info->getTypeInfo() : nullptr;
}

RegisterTargetPassConfigCallback Hook([](TargetMachine &Target, PassManagerBase &Manager, TargetPassConfig *Config) {
  const char *Place = getenv("MIRPLUG_BRIDGE_AT");
  auto [How, Anchor] = StringRef(Place ? Place : "").split('=');
  AnalysisID AnchorId = Anchor.empty() ? nullptr : passNamed(Anchor);
  Current = {Anchor, AnchorId != nullptr};
  Current.WritesGlobalsFirst = Target.getTargetTriple().isNVPTX();
  Manager.add(new ModuleStart(Manager, Target));
  if (!AnchorId)
    return;
  if (How == "replace")
    Config->substitutePass(AnchorId, &Bridge::ID);
  else
    Config->insertPass(AnchorId, &Bridge::ID);
  if (AnalysisID Selector = passNamed("instruction-select"); Selector && Selector != AnchorId)
    Config->insertPass(Selector, &FallbackGuard::ID);
});

} // namespace
} // namespace mirplug
