// How a platform calls a C function, as read off a call that LLVM has selected.
#include "describe.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

static Function &addCaller(Module &Holder, unsigned Arguments) {
  IntegerType *Word = Type::getInt64Ty(Holder.getContext());
  FunctionCallee Callee =
      Holder.getOrInsertFunction("callee", FunctionType::get(Word, SmallVector<Type *>(Arguments, Word), false));
  Function *Caller = Function::Create(FunctionType::get(Word, false), Function::ExternalLinkage, "caller", Holder);
  BasicBlock *Body = BasicBlock::Create(Holder.getContext(), "", Caller);
  Value *Result = CallInst::Create(Callee, SmallVector<Value *>(Arguments, ConstantInt::get(Word, 1)), "", Body);
  ReturnInst::Create(Holder.getContext(), Result, Body);
  return *Caller;
}

static void readCall(const Machine &M, const MachineInstr &Call, CallForm &Form) {
  Form.Call = Call.getOpcode();
  for (auto [Flag, Name] : M.instructions().getSerializableDirectMachineOperandTargetFlags())
    if (Flag == Call.getOperand(0).getTargetFlags())
      Form.SymbolFlags = Name;
  BitVector Reserved = M.registers().getReservedRegs(*Call.getMF());
  for (const MachineOperand &Operand : drop_begin(Call.operands())) {
    for (auto [Name, Mask] : zip(M.registers().getRegMaskNames(), M.registers().getRegMasks()))
      if (Operand.isRegMask() && Mask == Operand.getRegMask())
        Form.Mask = StringRef(Name).lower();
    if (!Operand.isReg() || Reserved[Operand.getReg()] || Operand.isDead())
      continue;
    if (Operand.isDef())
      Form.Result = Operand.getReg().id();
    else
      Form.Arguments.push_back(Operand.getReg().id());
  }
}

static CallForm select(const Machine &M, unsigned Arguments) {
  CallForm Form;
  M.select([&](Module &Holder) -> Function & { return addCaller(Holder, Arguments); },
           [&](const MachineFunction &Caller) {
             for (const MachineInstr &MI : Caller.front())
               if (MI.isCall())
                 readCall(M, MI, Form);
               else if (MI.getOpcode() == M.instructions().getCallFrameSetupOpcode())
                 Form.StackBytes = M.instructions().getFrameSize(MI);
           });
  return Form;
}

CallForm callForm(const Machine &M) {
  constexpr unsigned MoreThanFitInRegisters = 12;
  CallForm Form = select(M, select(M, MoreThanFitInRegisters).Arguments.size());
  require(Form.Result && !Form.Mask.empty() && !Form.Arguments.empty(), "a call on " + M.triple().str() + " is plain");
  Form.Open = M.instructions().getCallFrameSetupOpcode();
  Form.Close = M.instructions().getCallFrameDestroyOpcode();
  Form.Class = M.subtarget().getTargetLowering()->getRegClassFor(MVT::i64)->getID() + 1;
  return Form;
}
