// Sends a module to `mirplug cc --capture`, with the flags that make llc generate the same code for it.
#include "generator.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace mirplug {
namespace {

template <typename Enum> StringRef spell(Enum Value, std::initializer_list<std::pair<Enum, StringRef>> Spellings) {
  auto Found = find_if(Spellings, [&](const auto &It) { return It.first == Value; });
  return Found == Spellings.end() ? "" : Found->second;
}

// What each function's attributes say again, as for floating point, is left out.
std::vector<std::string> llcFlagsFor(const TargetMachine &Machine) {
  const TargetOptions &Options = Machine.Options;
  std::vector<std::string> Flags{"-O" + std::to_string(int(Machine.getOptLevel()))};
  auto Text = [&](StringRef Name, const Twine &Value) {
    if (std::string Spelled = Value.str(); !Spelled.empty())
      Flags.push_back(("-" + Name + "=" + Spelled).str());
  };
  auto Switch = [&](StringRef Name, bool IsOn) {
    if (IsOn)
      Flags.push_back(("-" + Name).str());
  };
  // For those whose default is on, or depends on the target.
  auto Either = [&](StringRef Name, bool IsOn) { Text(Name, IsOn ? "true" : "false"); };

  Text("mcpu", Machine.getTargetCPU());
  Text("mattr", Machine.getTargetFeatureString());
  Text("target-abi", Options.MCOptions.ABIName);
  Text("relocation-model", spell(Machine.getRelocationModel(), {{Reloc::Static, "static"},
                                                                {Reloc::PIC_, "pic"},
                                                                {Reloc::DynamicNoPIC, "dynamic-no-pic"},
                                                                {Reloc::ROPI, "ropi"},
                                                                {Reloc::RWPI, "rwpi"},
                                                                {Reloc::ROPI_RWPI, "ropi-rwpi"}}));
  Text("code-model", spell(Machine.getCodeModel(), {{CodeModel::Tiny, "tiny"},
                                                    {CodeModel::Small, "small"},
                                                    {CodeModel::Kernel, "kernel"},
                                                    {CodeModel::Medium, "medium"},
                                                    {CodeModel::Large, "large"}}));
  Text("fp-contract", spell(Options.AllowFPOpFusion, {{FPOpFusion::Fast, "fast"}, {FPOpFusion::Strict, "off"}}));
  Text("float-abi", spell(Options.FloatABIType, {{FloatABI::Soft, "soft"}, {FloatABI::Hard, "hard"}}));
  Text("thread-model", spell(Options.ThreadModel, {{ThreadModel::Single, "single"}}));
  Text("meabi", spell(Options.EABIVersion, {{EABI::EABI4, "4"}, {EABI::EABI5, "5"}, {EABI::GNU, "gnu"}}));
  Text("exception-model", spell(Options.ExceptionModel, {{ExceptionHandling::DwarfCFI, "dwarf"},
                                                         {ExceptionHandling::SjLj, "sjlj"},
                                                         {ExceptionHandling::ARM, "arm"},
                                                         {ExceptionHandling::WinEH, "wineh"},
                                                         {ExceptionHandling::Wasm, "wasm"}}));
  Text("debugger-tune", spell(Options.DebuggerTuning, {{DebuggerKind::GDB, "gdb"},
                                                       {DebuggerKind::LLDB, "lldb"},
                                                       {DebuggerKind::SCE, "sce"},
                                                       {DebuggerKind::DBX, "dbx"}}));
  Text("basic-block-sections", spell(Options.BBSections, {{BasicBlockSection::All, "all"}}));
  if (auto [Major, Minor] = Options.BinutilsVersion; Major)
    Text("binutils-version", Major == INT_MAX ? "none" : std::to_string(Major) + "." + std::to_string(Minor));
  if (Options.LoopAlignment)
    Text("align-loops", std::to_string(Options.LoopAlignment));
  if (Options.TLSSize)
    Text("tls-size", std::to_string(Options.TLSSize));

  Either("data-sections", Options.DataSections);
  Either("emulated-tls", Options.EmulatedTLS);
  Either("enable-tlsdesc", Options.EnableTLSDESC);
  Either("stack-symbol-ordering", Options.StackSymbolOrdering);
  Either("unique-section-names", Options.UniqueSectionNames);
  Either("x86-relax-relocations", Options.MCOptions.X86RelaxRelocations);
  Either("xray-function-index", Options.XRayFunctionIndex);
  Switch("addrsig", Options.EmitAddrsig);
  Switch("basic-block-address-map", Options.BBAddrMap);
  Switch("emit-call-site-info", Options.EmitCallSiteInfo);
  Switch("enable-sign-dependent-rounding-fp-math", Options.HonorSignDependentRoundingFPMathOption);
  Switch("force-dwarf-frame-section", Options.ForceDwarfFrameSection);
  Switch("function-sections", Options.FunctionSections);
  Switch("mc-relax-all", Options.MCOptions.MCRelaxAll);
  Switch("no-trap-after-noreturn", Options.NoTrapAfterNoreturn);
  Switch("nozero-initialized-in-bss", Options.NoZerosInBSS);
  Switch("partition-static-data-sections", Options.EnableStaticDataPartitioning);
  Switch("separate-named-sections", Options.SeparateNamedSections);
  Switch("split-machine-functions", Options.EnableMachineFunctionSplitter);
  Switch("stack-size-section", Options.EmitStackSizeSection);
  Switch("strict-dwarf", Options.DebugStrictDwarf);
  Switch("tailcallopt", Options.GuaranteedTailCallOpt);
  Switch("trap-unreachable", Options.TrapUnreachable);
  Switch("unique-basic-block-section-names", Options.UniqueBasicBlockSectionNames);
  Switch("use-ctors", !Options.UseInitArray);
  Switch("x86-sse2avx", Options.MCOptions.X86Sse2Avx);
  return Flags;
}

// The first of the code generator's passes to see the module.
struct Capture : ImmutablePass {
  static inline char ID;
  explicit Capture(const TargetMachine &Machine) : ImmutablePass(ID) {
    if (TargetPassConfig::hasLimitedCodeGenPipeline())
      fail("`--capture` needs the whole code generator, so drop `-start-after`, `-stop-after` and their like");
    if (Machine.Options.BBSections == BasicBlockSection::List)
      fail("`--capture` cannot keep a list of basic block sections");
    // The `generic` stage is yet to change the machine.
    Message.llc_flags = llcFlagsFor(Machine);
    Message.triple = Machine.getTargetTriple().str();
    for (const auto &[Name, Option] : cl::getRegisteredOptions())
      if (Option->getNumOccurrences() && Option->getFormattingFlag() == cl::NormalFormatting)
        Message.options.push_back({Option->ArgStr.str(), Option->getValueExpectedFlag() == cl::ValueRequired});
  }

  StringRef getPassName() const override { return "mirplug's capture"; }

  bool doInitialization(Module &Module) override {
    removeGuard(Module);
    SmallString<0> Bytes;
    raw_svector_ostream Stream(Bytes);
    // Some passes follow the order of a value's uses.
    WriteBitcodeToFile(Module, Stream, /*ShouldPreserveUseListOrder=*/true);
    if (std::optional<uint64_t> Threshold = Module.getLargeDataThreshold())
      Message.llc_flags.push_back("-large-data-threshold=" + std::to_string(*Threshold));
    Message.source = Module.getSourceFileName();
    Message.bitcode.assign(Bytes.begin(), Bytes.end());
    Connection().ask(std::exchange(Message, {}));
    return true;
  }

  wire::Capture Message;
};

} // namespace

Pass *createCapture(const TargetMachine &Machine) { return new Capture(Machine); }

// llc has put the module's features after each function's, where they would undo `target("no-sse4.2")`.
void restoreOwnFeatures(Module &Module, const TargetMachine &Machine) {
  if (!getenv(wire::OwnFeaturesVariable))
    return;
  std::string Appended = ("," + Machine.getTargetFeatureString()).str();
  for (Function &Each : Module)
    if (StringRef Own = Each.getFnAttribute("target-features").getValueAsString(); Own.consume_back(Appended))
      Each.addFnAttr("target-features", Own);
}

} // namespace mirplug
