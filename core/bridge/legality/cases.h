// Writes the cases of one opcode into one function.
#pragma once

#include "values.h"

namespace legality {

// Both sides of each inline range, 1.0 and 1/(2 pi) in several formats, packed pairs, and literals of each width.
constexpr int64_t Constants[] = {0, 64, 65, -16, -17, 0x3C00, 0x3F80, 0x3118, 0xFFFF, 0x3C003C00, 0x3F803F80,
                                 0x3C000000, 0x3F800000, 0x3E22F983, 0x12345678, 0x80000000, 0x3FF0000000000000,
                                 0x4059000000000000, 0x3F8000003F800000, 0x123456789A};
constexpr Value Others[] = {
    {Value::Scalar}, {Value::Accumulator}, {Value::OddPart}, {Value::FrameIndex}, {Value::Global}};
// What competes for the literal field and the constant bus, and an inline constant, which does not.
constexpr Value Rivals[] = {
    {Value::Constant, 4}, {Value::Constant, 1234}, {Value::Scalar}, {Value::FrameIndex}, {Value::Global}};

class CaseWriter {
public:
  CaseWriter(MachineFunction &F, const MCInstrDesc &Desc, const Names &Named, const Judge &Llvm,
             ArrayRef<GlobalValue *> Globals)
      : F(F), Desc(Desc), Named(Named), Llvm(Llvm), Values(addBlock(), Named, Globals), Cases(addBlock()),
        Readers(addBlock()) {
    F.getProperties().resetTracksLiveness();
    for (int Slot = 0; Slot < 2; ++Slot)
      F.getFrameInfo().CreateStackObject(4096, Align(4), false);
    for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index) {
      Classes.push_back(classFor(Index));
      Plain.push_back(Classes.back() ? Value{Value::Opaque, Index} : Value{Value::Constant, 0, true});
      if (isSource(Desc, Index))
        Sources.push_back(Index);
    }
  }

  // Returns why there are none, if LLVM allows no form of the instruction that this can find.
  std::string writeCases() {
    if (std::string Objection = findPlainForm(); !Objection.empty())
      return Objection;
    for (int64_t Number : Constants)
      offer({Value::Constant, Number});
    for (Value Other : Others)
      offer(Other);
    for (unsigned First : Sources)
      for (unsigned Second : Sources)
        if (First != Second && isSingleWord(First) && isSingleWord(Second))
          offerPairs(First, Second);
    return F.verify(nullptr, nullptr, &errs(), false) ? "" : "the machine verifier objects";
  }

private:
  // A value for each operand that is no result.
  using Form = SmallVector<Value>;

  MachineBasicBlock &addBlock() {
    MachineBasicBlock *Block = F.CreateMachineBasicBlock();
    if (!F.empty())
      F.back().addSuccessor(Block);
    F.push_back(Block);
    return *Block;
  }

  // The largest allocatable class that fits, of vector registers if the operand takes any.
  // If none is allocatable, the operand's own, for a physical register.
  const TargetRegisterClass *classFor(unsigned Index) const {
    const TargetRegisterInfo &Registers = *F.getSubtarget().getRegisterInfo();
    const TargetRegisterClass *Wanted = instructionsOf(F).getRegClass(Desc, Index), *Best = nullptr;
    bool IsAligned = F.getSubtarget().checkFeatures("+vgpr-align2");
    auto Rank = [&](const TargetRegisterClass *Class) {
      StringRef Name = Registers.getRegClassName(Class);
      return std::tuple(Name.starts_with("VGPR") || Name.starts_with("VReg"), IsAligned && Name.ends_with("_Align2"),
                        Class->getNumRegs());
    };
    for (const TargetRegisterClass *Class : Registers.regclasses())
      if (Wanted && Class->isAllocatable() && Wanted->hasSubClassEq(Class) && (!Best || Rank(Class) > Rank(Best)))
        Best = Class;
    return Best ? Best : Wanted;
  }

  bool isSingleWord(unsigned Index) const {
    return F.getSubtarget().getRegisterInfo()->getRegSizeInBits(*Classes[Index]) <= 32;
  }

  // Starts from a register of its own in each source and zero in each field, and changes one operand if it must.
  std::string findPlainForm() {
    for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index)
      if (Desc.operands()[Index].RegClass >= 0 && !Classes[Index])
        return "the GPU lacks a register class";
    std::string Objection = write(Plain);
    for (unsigned Index = Desc.getNumDefs(); Index < Plain.size() && !Objection.empty(); ++Index) {
      // A 64-bit DPP operation has only the broadcast controls, which start at 0x150.
      SmallVector<Value> Tries = {{Value::Constant, Classes[Index] ? 0 : 0x150, true}};
      // `v_div_scale` must read one register twice.
      if (Classes[Index])
        Tries.insert(Tries.begin(), Plain[Sources[0]]);
      for (Value Try : Tries)
        if (Form Changed = with(Plain, Index, Try); write(Changed).empty()) {
          Plain = Changed;
          return "";
        }
    }
    return Objection;
  }

  static Form with(Form Base, unsigned Index, Value Offered) {
    Base[Index] = Offered;
    return Base;
  }

  // To each source alone, and then to all at once: the same value, and a different one each.
  void offer(Value Offered) {
    Form Same = Plain, Different = Plain;
    for (unsigned Index : Sources) {
      write(with(Plain, Index, Offered));
      Same[Index] = Offered;
      Different[Index] = {Offered.Is, Offered.Number + Index};
    }
    if (Sources.size() > 1) {
      write(Same);
      write(Different);
    }
  }

  // Both in registers, and with the first already in place, as an earlier run of the pass may have left it.
  void offerPairs(unsigned First, unsigned Second) {
    for (Value One : Rivals)
      for (Value Other : Rivals) {
        Form Pair = with(with(Plain, First, One), Second, {Other.Is, Other.Number + 1});
        if (First < Second)
          write(Pair);
        Pair[First].IsInPlace = true;
        if (One.Is != Value::Scalar)
          write(Pair);
      }
  }

  // Adds the case, or returns LLVM's objection to it.
  std::string write(const Form &Inputs) {
    SmallVector<MachineOperand> Operands;
    for (auto [Index, Input] : enumerate(Inputs)) {
      if (Index < Desc.getNumDefs() && Classes[Index])
        Operands.push_back(MachineOperand::CreateReg(Values.fresh(Classes[Index]), true));
      else if (!Classes[Index])
        Operands.push_back(MachineOperand::CreateImm(Input.Number));
      else if (Input.IsInPlace && Desc.getOperandConstraint(Index, MCOI::TIED_TO) >= 0)
        return "a tied operand must be a register";
      else if (auto Operand = Values.operand(Classes[Index], Input))
        Operands.push_back(*Operand);
      else
        return "the operand cannot hold such a value";
    }
    MachineInstr &Inst = *BuildMI(&Cases, DebugLoc(), Desc).add(Operands);
    // The verifier wants this of some opcodes that do not declare it.
    if (instructionsOf(F).getName(Desc.Opcode).starts_with("V_") && !Inst.readsRegister(Named.Exec, nullptr))
      Inst.addOperand(MachineOperand::CreateReg(Named.Exec, false, /*isImp=*/true));
    for (MachineOperand &Result : drop_begin(Inst.all_defs(), Inst.all_defs().empty() ? 0 : 1))
      Result.setIsDead();
    // Only an address takes a frame index that LLVM's own query refuses, and frame lowering may crash on any other.
    for (unsigned Index : Sources)
      if (Inst.getOperand(Index).isFI() && !isOperandLegal(Inst, Index)) {
        Inst.eraseFromParent();
        return "the operand takes no frame index";
      }
    std::string Objection = Llvm.objectionTo(Inst);
    if (!Objection.empty())
      Inst.eraseFromParent();
    else if (Desc.getNumDefs() > 0 && Classes[0] && Classes[0]->isAllocatable())
      keepAlive(Inst.getOperand(0).getReg(), any_of(Inputs, [](Value Input) { return Input.Is == Value::FrameIndex; }));
    return Objection;
  }

  // An address goes through a vector copy, which may move its arithmetic to the vector unit.
  void keepAlive(Register Result, bool IsAddress) {
    if (IsAddress && Classes[0]->hasSubClassEq(Named.registerClass("SGPR_32"))) {
      Register Copy = F.getRegInfo().createVirtualRegister(Named.registerClass("VGPR_32"));
      BuildMI(Readers, Readers.begin(), DebugLoc(), Named.opcode("COPY"), Copy).addReg(Result);
      Result = Copy;
    }
    if (Results++ % 16 == 0)
      BuildMI(&Readers, DebugLoc(), Named.opcode("S_NOP")).addImm(0);
    Readers.back().addOperand(MachineOperand::CreateReg(Result, false, /*isImp=*/true));
  }

  MachineFunction &F;
  const MCInstrDesc &Desc;
  const Names &Named;
  const Judge &Llvm;
  ValueWriter Values;
  MachineBasicBlock &Cases, &Readers;
  // By operand; null for a field.
  SmallVector<const TargetRegisterClass *> Classes;
  SmallVector<unsigned> Sources;
  Form Plain;
  unsigned Results = 0;
};

} // namespace legality
