// Functions that passes add. Each starts as LLVM IR that only returns, and is emptied when it comes to its stage.
#include "mirror.h"

#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace mirplug {

static void makeBlank(MachineFunction &MF, const Thunk &Like) {
  for (MachineBasicBlock &Block : MF)
    while (!Block.succ_empty())
      Block.removeSuccessor(Block.succ_begin());
  while (!MF.empty())
    MF.erase(&MF.front());
  MF.push_back(MF.CreateMachineBasicBlock(&MF.getFunction().getEntryBlock()));
  MF.RenumberBlocks();
  MF.getProperties() = Like.Properties;
  MF.getRegInfo().freezeReservedRegs();
  MF.getFrameInfo().setCalleeSavedInfoValid(Like.IsLaidOut);
}

std::optional<std::string> addThunk(Generator &Owner, const Mirror &M, StringRef Name, MpLinkage Linkage) {
  const Triple &Own = M.MF.getTarget().getTargetTriple();
  if (!Own.isX86() && !Own.isAArch64() && !Own.isRISCV())
    return "a function can be added only on x86, AArch64 and RISC-V";
  Function &Maker = M.MF.getFunction();
  Module &Holder = *Maker.getParent();
  if (const GlobalValue *Taken = Holder.getNamedValue(Name))
    return isa<Function>(Taken) && !Taken->isDeclaration()
               ? std::nullopt
               : std::optional("the module has `" + Name.str() + "` already, and not as a function that it defines");
  LLVMContext &Context = Holder.getContext();
  Function *New = Function::Create(FunctionType::get(Type::getVoidTy(Context), false), toLlvmLinkage(Linkage), Name, Holder);
  ReturnInst::Create(Context, BasicBlock::Create(Context, "", New));
  New->addFnAttr(Attribute::Naked);
  New->addFnAttr(Attribute::NoUnwind);
  for (const char *Key : {"target-cpu", "target-features"})
    if (Maker.hasFnAttribute(Key))
      New->addFnAttr(Maker.getFnAttribute(Key));
  if (New->isWeakForLinker()) {
    New->setVisibility(GlobalValue::HiddenVisibility);
    if (Own.supportsCOMDAT())
      New->setComdat(Holder.getOrInsertComdat(Name));
  }
  const Thunk &Added = Owner.Thunks[New] = {M.Message.place, M.MF.getProperties(), M.MF.getFrameInfo().isCalleeSavedInfoValid()};

  // After a pass over the whole module, such as the outliner, a new function no longer goes through selection.
  auto ManagerOf = [](const Pass *Member) { return &Member->getResolver()->getPMDataManager(); };
  if (Owner.IsOnFile || (Added.IsLaidOut && Owner.BeforeAllocation && ManagerOf(Owner.BeforeAllocation) != ManagerOf(&M.Stager)))
    makeBlank(M.Stager.getAnalysis<MachineModuleInfoWrapperPass>().getMMI().getOrCreateMachineFunction(*New), Added);
  return std::nullopt;
}

bool isDue(Generator &Owner, MachineFunction &MF, uint32_t Place) {
  auto Found = Owner.Thunks.find(&MF.getFunction());
  if (Found == Owner.Thunks.end())
    return true;
  if (Found->second.Place != Place)
    return false;
  makeBlank(MF, Found->second);
  Owner.Thunks.erase(Found);
  return true;
}

} // namespace mirplug
