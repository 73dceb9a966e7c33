// Runs passes on a module's LLVM IR, for a target that has no GlobalISel to give them generic Machine IR.
#include "generator.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace mirplug {

// The compiler and the target may still hold the addresses of the old globals, so those go to a module that lasts as
// long as the context does.
static void setAside(Module &Old) {
  auto *Aside = new Module("", Old.getContext());
  for (Function &Each : make_early_inc_range(Old)) {
    Each.removeFromParent();
    Aside->getFunctionList().push_back(&Each);
  }
  for (GlobalVariable &Each : make_early_inc_range(Old.globals()))
    Each.removeFromParent(), Aside->insertGlobalVariable(&Each);
  for (GlobalAlias &Each : make_early_inc_range(Old.aliases()))
    Each.removeFromParent(), Aside->insertAlias(&Each);
  for (GlobalIFunc &Each : make_early_inc_range(Old.ifuncs()))
    Each.removeFromParent(), Aside->insertIFunc(&Each);
  Aside->dropAllReferences();
  for (GlobalObject &Each : Aside->global_objects())
    Each.setComdat(nullptr);
  Old.getComdatSymbolTable().clear();
  for (NamedMDNode &Each : make_early_inc_range(Old.named_metadata()))
    Each.eraseFromParent();
  Old.setModuleInlineAsm("");
}

void runOnText(Generator &Owner, Module &Module) {
  std::string Text;
  raw_string_ostream Stream(Text);
  Module.print(Stream, /*AAW=*/nullptr);
  wire::NewText Answer = Owner.Host.ask(wire::ModuleText{
      Owner.Target.getTargetCPU().str(), Owner.Target.getTargetFeatureString().str(), {Text.begin(), Text.end()}});
  if (!Answer.text)
    return;

  Text = asText(*Answer.text);
  setAside(Module);
  LLVMContext &Context = Module.getContext();
  bool DiscardsNames = Context.shouldDiscardValueNames();
  Context.setDiscardValueNames(false);
  SMDiagnostic Error;
  if (parseAssemblyInto(MemoryBufferRef(Text, ""), &Module, /*Index=*/nullptr, Error))
    fail("the passes made IR that LLVM cannot read: " + Error.getMessage() + "\n" + Error.getLineContents());
  Context.setDiscardValueNames(DiscardsNames);
  Text.clear();
  if (verifyModule(Module, &Stream))
    fail("the passes made IR that LLVM's verifier refuses: " + Text);
}

} // namespace mirplug
