// The values that cases offer, and the instructions that put them in registers.
#pragma once

#include "judge.h"

#include <map>

namespace legality {

struct Value {
  enum Sort {
    // A register that no fold can see through.
    Opaque,
    // Copies: of scalars, of accumulators, and of the part of a wider tuple that starts at an odd register.
    Scalar,
    Accumulator,
    OddPart,
    Constant,
    FrameIndex,
    Global,
  } Is;
  // The constant, or which one of its sort.
  int64_t Number = 0;
  // It is an operand of the instruction before the pass runs.
  bool IsInPlace = false;

  bool isSymbol() const { return Is == FrameIndex || Is == Global; }
};

// What the cases need of the target, found by name.
class Names {
public:
  explicit Names(const TargetSubtargetInfo &Target)
      : Info(*Target.getInstrInfo()), Registers(*Target.getRegisterInfo()) {
    for (unsigned Opcode = 0; Opcode < Info.getNumOpcodes(); ++Opcode)
      Opcodes[Info.getName(Opcode)] = Opcode;
    for (const TargetRegisterClass *Class : Registers.regclasses())
      Classes[Registers.getRegClassName(Class)] = Class;
    Exec = *find_if(seq(1u, Registers.getNumRegs()),
                    [&](unsigned Reg) { return Registers.getName(Reg) == StringRef("EXEC"); });
  }

  Register Exec;

  const MCInstrDesc &opcode(StringRef Name) const { return Info.get(Opcodes.at(Name)); }

  // Null if there is no such class.
  const TargetRegisterClass *registerClass(const Twine &Name) const { return Classes.lookup(Name.str()); }

  unsigned subRegister(unsigned Offset, unsigned Bits) const {
    return *find_if(seq(1u, Registers.getNumSubRegIndices()), [&](unsigned Index) {
      return Registers.getSubRegIdxOffset(Index) == Offset && Registers.getSubRegIdxSize(Index) == Bits;
    });
  }

private:
  const TargetInstrInfo &Info;
  const TargetRegisterInfo &Registers;
  StringMap<unsigned> Opcodes;
  StringMap<const TargetRegisterClass *> Classes;
};

// Defines each value once, at the end of one block.
class ValueWriter {
public:
  ValueWriter(MachineBasicBlock &Block, const Names &Named, ArrayRef<GlobalValue *> Globals)
      : Block(Block), F(*Block.getParent()), Registers(*F.getSubtarget().getRegisterInfo()), Named(Named),
        Globals(Globals) {}

  Register fresh(const TargetRegisterClass *Class) {
    return Class->isAllocatable() ? F.getRegInfo().createVirtualRegister(Class) : Register(Class->getRegister(0));
  }

  // None if the class cannot hold such a value.
  std::optional<MachineOperand> operand(const TargetRegisterClass *Class, Value Wanted) {
    if (Wanted.isSymbol() && Registers.getRegSizeInBits(*Class) != 32)
      return std::nullopt;
    if (Wanted.IsInPlace)
      return immediate(Wanted);
    if (!Class->isAllocatable())
      return Wanted.Is == Value::Opaque ? std::optional(MachineOperand::CreateReg(fresh(Class), false)) : std::nullopt;
    auto [Place, IsNew] = Defined.try_emplace({Class->getID(), Wanted.Is, Wanted.Number});
    if (IsNew)
      Place->second = define(Class, Wanted);
    return Place->second ? std::optional(MachineOperand::CreateReg(Place->second, false)) : std::nullopt;
  }

private:
  MachineOperand immediate(Value Wanted) const {
    auto IsAbsolute = [](auto Flag) { return StringRef(Flag.second) == "amdgpu-abs32-lo"; };
    auto Flags = instructionsOf(F).getSerializableDirectMachineOperandTargetFlags();
    return Wanted.Is == Value::FrameIndex ? MachineOperand::CreateFI(Wanted.Number % 2)
           : Wanted.Is == Value::Global
               ? MachineOperand::CreateGA(Globals[Wanted.Number % 2], 0, find_if(Flags, IsAbsolute)->first)
               : MachineOperand::CreateImm(Wanted.Number);
  }

  MachineInstrBuilder build(StringRef Opcode, const TargetRegisterClass *Class) {
    return BuildMI(&Block, DebugLoc(), Named.opcode(Opcode), F.getRegInfo().createVirtualRegister(Class));
  }

  Register opaque(const TargetRegisterClass *Class) {
    Register Result = F.getRegInfo().createVirtualRegister(Class);
    BuildMI(&Block, DebugLoc(), Named.opcode("S_NOP")).addImm(0).addDef(Result, RegState::Implicit);
    return Result;
  }

  Register define(const TargetRegisterClass *Class, Value Wanted) {
    unsigned Bits = Registers.getRegSizeInBits(*Class), Words = divideCeil(Bits, 32);
    const TargetRegisterClass *Scalars = Named.registerClass("SGPR_" + Twine(32 * Words));
    bool IsScalar = Scalars && Registers.getCommonSubClass(Class, Scalars);
    auto CopyOf = [&](const TargetRegisterClass *From, unsigned Part = 0) {
      Register Source = From && Bits >= 16 ? opaque(From) : Register();
      return Source ? build("COPY", Class).addReg(Source, {}, Part).getReg(0) : Source;
    };
    switch (Wanted.Is) {
    case Value::Opaque:
      return opaque(Class);
    case Value::Scalar:
      return CopyOf(Scalars);
    case Value::Accumulator:
      if (IsScalar || Bits < 32 || !F.getSubtarget().checkFeatures("+mai-insts"))
        return {};
      return CopyOf(Named.registerClass(Words == 1 ? "AGPR_32" : "AReg_" + Twine(Bits) + "_Align2"));
    case Value::OddPart:
      // Tuples of scalars are always aligned, and scalars have no high halves.
      if (Bits < 16 || Words > 8 || (IsScalar && Bits != 32))
        return {};
      return CopyOf(Named.registerClass(IsScalar ? "SGPR_512" : "VReg_512_Align2"),
                    Named.subRegister(std::min(Bits, 32u), Bits));
    default:
      return Scalars && Bits >= 16 ? move(Class, Scalars, Wanted) : Register();
    }
  }

  // A 64-bit constant is repeated to fill a wider register, and so is a 32-bit one.
  Register move(const TargetRegisterClass *Class, const TargetRegisterClass *Scalars, Value Wanted) {
    unsigned Bits = Registers.getRegSizeInBits(*Scalars);
    auto Word = [&](int32_t Number) {
      return build("S_MOV_B32", Named.registerClass("SGPR_32")).add(immediate({Wanted.Is, Number})).getReg(0);
    };
    Register Source;
    if (Bits == 32) {
      Source = Word(Wanted.Number);
    } else if (Bits == 64) {
      Source = build("S_MOV_B64_IMM_PSEUDO", Scalars).addImm(Wanted.Number).getReg(0);
    } else {
      Register Halves[] = {Word(Wanted.Number), Word(isInt<32>(Wanted.Number) ? Wanted.Number : Wanted.Number >> 32)};
      MachineInstrBuilder Sequence = build("REG_SEQUENCE", Scalars);
      for (unsigned Offset = 0; Offset < Bits; Offset += 32)
        Sequence.addReg(Halves[Offset / 32 % 2]).addImm(Named.subRegister(Offset, 32));
      Source = Sequence.getReg(0);
    }
    return build("COPY", Class).addReg(Source).getReg(0);
  }

  MachineBasicBlock &Block;
  MachineFunction &F;
  const TargetRegisterInfo &Registers;
  const Names &Named;
  ArrayRef<GlobalValue *> Globals;
  std::map<std::tuple<unsigned, Value::Sort, int64_t>, Register> Defined;
};

} // namespace legality
