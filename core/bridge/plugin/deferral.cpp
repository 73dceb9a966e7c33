// IR that clang writes for later gets a guard, which breaks a link unless a code generator with the bridge removes it.
#include "generator.h"

#include "llvm/Bitcode/BitcodeWriterPass.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/IRPrinter/IRPrintingPasses.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/IPO/EmbedBitcodePass.h"
#include "llvm/Transforms/IPO/ThinLTOBitcodeWriter.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

using namespace llvm;

namespace mirplug {

// Bitcode that is on disk holds both names, so they never change. A linker prints the second as a missing symbol.
constexpr char GuardName[] = "__mirplug_guard_1";
constexpr char Complaint[] = "this bitcode was compiled under mirplug, whose passes run at the link: link it with "
                             "`mirplug cc` and lld";

// The guard is weak, since a local that is `used` would change what ThinLTO imports. What it points to is hidden, so
// that a shared library cannot leave that undefined.
static void addGuard(Module &Module) {
  if (Module.getNamedValue(GuardName))
    return;
  unsigned Space = Module.getDataLayout().getDefaultGlobalsAddressSpace();
  auto Add = [&](Type *Type, GlobalValue::LinkageTypes Linkage, Constant *Value, const char *Name) {
    auto *Global = new GlobalVariable(Module, Type, /*isConstant=*/false, Linkage, Value, Name, nullptr,
                                      GlobalValue::NotThreadLocal, Space);
    Global->setVisibility(GlobalValue::HiddenVisibility);
    return Global;
  };
  Constant *Missing = Add(Type::getInt8Ty(Module.getContext()), GlobalValue::ExternalLinkage, nullptr, Complaint);
  appendToUsed(Module, Add(Missing->getType(), GlobalValue::WeakAnyLinkage, Missing, GuardName));
}

void removeGuard(Module &Module) {
  for (const char *Name : {GuardName, Complaint})
    if (GlobalVariable *Global = Module.getNamedGlobal(Name)) {
      removeFromUsedLists(Module, [&](Constant *Used) { return Used == Global; });
      Global->removeDeadConstantUsers();
      Global->eraseFromParent();
    }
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
    if (!is_contained(Writers, Pass))
      return;
    auto &Written = *const_cast<Module *>(any_cast<const Module *>(Unit));
    if (Connection().ask(wire::Deferral{Written.getTargetTriple().str(), *IsForLto}).is_wanted)
      addGuard(Written);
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
