// IR that clang writes for later gets a guard, which breaks a link unless a code generator with the bridge removes it.
#include "generator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriterPass.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/IRPrinter/IRPrintingPasses.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/IPO/EmbedBitcodePass.h"
#include "llvm/Transforms/IPO/ThinLTOBitcodeWriter.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

using namespace llvm;

namespace mirplug {

void removeGuard(Module &Module) {
  // Full LTO starts each module's assembly with this directive.
  const std::string Forms[] = {std::string(".lto_discard\n") + wire::GuardAssembly, wire::GuardAssembly};
  for (StringRef Form : Forms) {
    SmallVector<StringRef> Rest;
    StringRef(Module.getModuleInlineAsm()).split(Rest, Form);
    if (Rest.size() > 1)
      Module.setModuleInlineAsm(join(Rest, ""));
  }
}

static void guard(Module &Module, StringRef Writer, bool IsForLto) {
  removeGuard(Module);
  // A guard that is added to the file would replace the module's own assembly, and is not read under full LTO.
  bool SuitsFile = Writer == ThinLTOBitcodeWriterPass::name() && Module.getModuleInlineAsm().empty() &&
                   !Module.getModuleFlag("UnifiedLTO");
  wire::Guard How = Connection().ask(wire::Deferral{Module.getTargetTriple().str(), IsForLto, SuitsFile});
  bool IsElf = Module.getTargetTriple().isOSBinFormatELF();
  if (IsForLto && !IsElf)
    fail("with `-flto` the passes run in the linker, which must be lld for ELF");
  if (IsElf && How == wire::Guard::InModule)
    Module.appendModuleInlineAsm(wire::GuardAssembly);
}

static void watchWriters(PassBuilder &Builder) {
  auto IsForLto = std::make_shared<bool>(false);
  Builder.registerOptimizerLastEPCallback([=](ModulePassManager &, OptimizationLevel, ThinOrFullLTOPhase Phase) {
    *IsForLto |= Phase == ThinOrFullLTOPhase::ThinLTOPreLink || Phase == ThinOrFullLTOPhase::FullLTOPreLink;
  });
  if (!Builder.getPassInstrumentationCallbacks())
    return;
  Builder.getPassInstrumentationCallbacks()->registerBeforeNonSkippedPassCallback([=](StringRef Pass, Any Unit) {
    static const StringRef Writers[] = {BitcodeWriterPass::name(), ThinLTOBitcodeWriterPass::name(),
                                        EmbedBitcodePass::name(), PrintModulePass::name()};
    if (is_contained(Writers, Pass))
      guard(*const_cast<Module *>(any_cast<const Module *>(Unit)), Pass, *IsForLto);
  });
}

} // namespace mirplug

extern "C" [[gnu::visibility("default")]] PassPluginLibraryInfo llvmGetPassPluginInfo() {
  PassPluginLibraryInfo Info{};
  Info.APIVersion = LLVM_PLUGIN_API_VERSION;
  Info.PluginName = "mirplug";
  Info.PluginVersion = "";
  Info.RegisterPassBuilderCallbacks = mirplug::watchWriters;
  return Info;
}
