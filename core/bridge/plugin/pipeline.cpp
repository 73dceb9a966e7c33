// Puts the bridge into each of LLVM's code generators, at the places that `mirplug cc` names.
#include "generator.h"

#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

#include <map>
#include <mutex>

using namespace llvm;

namespace mirplug {
namespace {

// Passes are finalized last to first, so this one, added after the assembly printer, can still give it globals.
struct ModuleEnd : FunctionPass {
  static inline char ID;
  explicit ModuleEnd(std::shared_ptr<Generator> Owner) : FunctionPass(ID), Owner(std::move(Owner)) {}

  void getAnalysisUsage(AnalysisUsage &Usage) const override { Usage.setPreservesAll(); }
  StringRef getPassName() const override { return "End of mirplug's module"; }
  bool runOnFunction(Function &) override { return false; }

  bool doFinalization(Module &Module) override {
    addGlobals(Owner->Host.ask(wire::EndModule{}).globals, Module, Owner->Target.getTargetTriple().isNVPTX());
    return true;
  }

  std::shared_ptr<Generator> Owner;
};

// It is initialized once the pipeline is whole, and before the printer has seen the module.
struct ModuleStart : ImmutablePass {
  static inline char ID;
  ModuleStart(PassManagerBase &Manager, std::shared_ptr<Generator> Owner)
      : ImmutablePass(ID), Manager(Manager), Owner(std::move(Owner)) {}

  StringRef getPassName() const override { return "Start of mirplug's module"; }

  bool doInitialization(Module &Module) override {
    removeGuard(Module);
    if (Owner->Places.empty())
      return true;
    // llc has read Machine IR, which a change of the LLVM IR would not reach.
    const MachineModuleInfo &Machine = getAnalysisIfAvailable<MachineModuleInfoWrapperPass>()->getMMI();
    if (any_of(Module, [&](const Function &It) { return Machine.getMachineFunction(It); }))
      Owner->PlaceOnIr.reset();
    wire::Changes Changes = Owner->Host.ask(
        wire::BeginModule{Module.getSourceFileName(), Module.getDataLayoutStr(), Owner->Visits, Owner->PlaceOnIr});
    if (Owner->PlaceOnIr)
      runOnText(*Owner, Module);
    addGlobals(Changes.globals, Module, /*IsTooLate=*/false);
    Manager.add(new ModuleEnd(Owner));
    return true;
  }

  PassManagerBase &Manager;
  std::shared_ptr<Generator> Owner;
};

// The code generator that this thread is putting together. LLVM makes our passes with no argument that could say so.
thread_local struct {
  std::weak_ptr<Generator> Owner;
  PassManagerBase *Manager;
  TargetPassConfig *Config;
} Building;

// LLVM tells passes apart by id alone, so each place has its own.
char PlaceIds[wire::MostPlaces], GuardId, OccupyId, ReleaseId, FileId;

template <uint32_t Place> Pass *makeBridge() { return createBridge(PlaceIds[Place], Building.Owner.lock(), Place); }

template <uint32_t... Place> bool registerPasses(std::integer_sequence<uint32_t, Place...>) {
  static const std::string Names[] = {(Place ? "mirplug-" + std::to_string(Place + 1) : "mirplug")...};
  auto MakeGuard = [] { return createFallbackGuard(GuardId, Building.Owner.lock()); };
  auto MakeOccupy = [] { return createOccupy(OccupyId, Building.Owner.lock()); };
  auto MakeRelease = [] { return createRelease(ReleaseId, Building.Owner.lock()); };
  static const PassInfo Infos[] = {
      {"mirplug's reserved registers, before allocation", "mirplug-occupy", &OccupyId, MakeOccupy, false, false},
      {"mirplug's reserved registers, once the frame is laid out", "mirplug-release", &ReleaseId, MakeRelease, false,
       false},
      {"mirplug's passes on a file", wire::FilePass, &FileId, [] { return createFileRun(FileId); }, false, false},
      {"mirplug's check for a GlobalISel fallback", "mirplug-guard", &GuardId, MakeGuard, false, false},
      {"mirplug's passes", Names[Place], &PlaceIds[Place], makeBridge<Place>, false, false}...};
  for (const PassInfo &Info : Infos)
    PassRegistry::getPassRegistry()->registerPass(Info);
  return true;
}

const bool AreRegistered = registerPasses(std::make_integer_sequence<uint32_t, wire::MostPlaces>());

AnalysisID passNamed(StringRef Name) {
  const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(Name);
  if (!Info)
    fail("this LLVM has no pass `" + Name + "`; its option `-debug-pass=Arguments` lists those that it runs");
  return Info->getTypeInfo();
}

// Each target as it was before we took over the making of its printer.
std::map<const Target *, Target> Originals;
std::mutex OriginalsLock;

// AArch64 sizes the entries of its jump tables by the code as it then is, so we do that for it, after all edits.
bool takeOverJumpTableCompression() {
  static const bool WasOn = [] {
    auto *Option =
        static_cast<cl::opt<bool> *>(cl::getRegisteredOptions().lookup("aarch64-enable-compress-jump-tables"));
    return Option && std::exchange(Option->getValue(), false);
  }();
  return WasOn;
}

AsmPrinter *makePrinter(TargetMachine &Machine, std::unique_ptr<MCStreamer> &&Streamer) {
  std::shared_ptr<Generator> Owner = std::exchange(Building.Owner, {}).lock();
  for (uint32_t Place = 0; Owner && Place < Owner->Places.size(); ++Place)
    if (Owner->Places[Place].relation == wire::Relation::Last) {
      Building.Manager->add(createBridge(PlaceIds[Place], Owner, Place));
      Building.Config->printAndVerify("After mirplug's passes");
    }
  if (Owner && !Owner->Places.empty())
    Building.Manager->add(createAudit(Owner));
  if (Owner && Machine.getTargetTriple().isAArch64() && Machine.getOptLevel() != CodeGenOptLevel::None &&
      takeOverJumpTableCompression())
    Building.Manager->add(Pass::createPass(passNamed("aarch64-jump-tables")));
  std::scoped_lock Lock(OriginalsLock);
  return Originals.at(&Machine.getTarget()).createAsmPrinter(Machine, std::move(Streamer));
}

// No one pass is last on every target, but the printer is made when all others have been added.
void interceptPrinter(const Target &Kind) {
  std::scoped_lock Lock(OriginalsLock);
  if (Originals.try_emplace(&Kind, Kind).second)
    TargetRegistry::RegisterAsmPrinter(const_cast<Target &>(Kind), makePrinter);
}

void turnOnGlobalISel(TargetMachine &Machine) {
  Machine.setGlobalISel(true);
  // The bridge reports a fallback itself, in fewer words than LLVM's crash report.
  if (!cl::getRegisteredOptions().lookup("global-isel-abort")->getNumOccurrences())
    Machine.setGlobalISelAbort(GlobalISelAbortMode::Disable);
}

void addPlace(Generator &Owner, uint32_t Place, TargetMachine &Machine, TargetPassConfig &Config) {
  const auto &[Relation, Name] = Owner.Places[Place];
  AnalysisID Ours = &PlaceIds[Place];
  // Unoptimized code is not scheduled, but has the same form just before its registers are allocated.
  if (!Config.getOptimizeRegAlloc() && Name == "machine-scheduler")
    return Config.insertPass(passNamed("twoaddressinstruction"), Ours);
  switch (Relation) {
  case wire::Relation::Generic:
    if (Machine.getTargetTriple().isNVPTX())
      return void(Owner.PlaceOnIr = Place);
    turnOnGlobalISel(Machine);
    return Config.insertPass(passNamed("irtranslator"), Ours);
  case wire::Relation::Before:
    Config.insertPass(Ours, passNamed(Name));
    [[fallthrough]];
  case wire::Relation::Instead:
    return Config.substitutePass(passNamed(Name), Ours);
  case wire::Relation::After:
    for (auto [Other, Anchor] : enumerate(Owner.Places))
      if (Anchor.relation == wire::Relation::Instead && Anchor.pass == Name)
        Config.insertPass(&PlaceIds[Other], Ours);
    return Config.insertPass(passNamed(Name), Ours);
  case wire::Relation::Last:
    return;
  }
}

RegisterTargetPassConfigCallback Hook([](TargetMachine &Machine, PassManagerBase &Manager, TargetPassConfig *Config) {
  if (getenv(wire::MeasureVariable)) {
    addMeasurement(Machine, Manager);
    if (!getenv(wire::SocketVariable))
      return;
  }
  auto Owner = std::make_shared<Generator>(Machine);
  wire::Anchors Wanted = Owner->Host.ask(wire::OpenGenerator{Machine.getTargetTriple().str()});
  if (Wanted.wants_capture)
    Manager.add(createCapture(Machine));
  Owner->Places = std::move(Wanted.places);
  Owner->Visits.resize(Owner->Places.size());
  Building = {Owner, &Manager, Config};
  Manager.add(new ModuleStart(Manager, Owner));
  auto Follow = [&](StringRef Anchor, AnalysisID Ours) {
    if (const PassInfo *Known = PassRegistry::getPassRegistry()->getPassInfo(Anchor); Known && !Owner->Places.empty())
      Config->insertPass(Known->getTypeInfo(), Ours);
  };
  Follow("prologepilog", &ReleaseId);
  // Places that follow one pass run in the order in which they are added.
  for (bool IsEarly : {true, false})
    for (auto [Place, Anchor] : enumerate(Owner->Places))
      if (IsEarly == (Anchor.relation == wire::Relation::Before))
        addPlace(*Owner, Place, Machine, *Config);
  if (Owner->Places.empty())
    return;
  interceptPrinter(Machine.getTarget());
  if (Machine.getTargetTriple().isAArch64() && TargetPassConfig::willCompleteCodeGenPipeline())
    takeOverJumpTableCompression();
  Follow("instruction-select", &GuardId);
  Follow(Config->getOptimizeRegAlloc() ? "machine-scheduler" : "twoaddressinstruction", &OccupyId);
});

} // namespace
} // namespace mirplug
