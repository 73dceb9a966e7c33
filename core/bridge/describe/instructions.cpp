// Opcodes: their properties, operands, traits and relatives.
#include "describe.h"

using namespace llvm;

namespace {

struct OpcodeInfo {
  uint32_t Properties;
  uint32_t FirstOperand;
  uint32_t FirstImplicit;
  uint16_t OperandCount;
  uint16_t DefCount;
  uint8_t ImplicitDefCount;
  uint8_t ImplicitUseCount;
  uint16_t Size;
};

enum Role : uint8_t { Any, Immediate, Register, Address, PcRelative, Typed };
enum OperandFlag : uint8_t { EarlyClobber = 1, OptionalDef = 2 };

struct OperandInfo {
  uint16_t ClassSlot;
  uint16_t Name;
  uint16_t TargetType;
  Role Takes;
  uint8_t TypeIndex;
  uint8_t Tie;
  uint8_t Flags;
};

// In the order of the bits of `Properties` in core/abi.
constexpr MCID::Flag Properties[] = {MCID::Variadic,
                                     MCID::Pseudo,
                                     MCID::Meta,
                                     MCID::Return,
                                     MCID::Call,
                                     MCID::Barrier,
                                     MCID::Terminator,
                                     MCID::Branch,
                                     MCID::IndirectBranch,
                                     MCID::Compare,
                                     MCID::MoveImm,
                                     MCID::MoveReg,
                                     MCID::MayLoad,
                                     MCID::MayStore,
                                     MCID::MayRaiseFPException,
                                     MCID::UnmodeledSideEffects,
                                     MCID::Commutable,
                                     MCID::Convergent,
                                     MCID::NotDuplicable,
                                     MCID::VariadicOpsAreDefs,
                                     MCID::PreISelOpcode};

// Numbers the distinct names from 1; the empty name is 0.
class Numbering {
public:
  uint16_t of(const std::string &Name) {
    auto Found = find(Names, Name);
    if (Found != Names.end())
      return Found - Names.begin();
    Names.push_back(Name);
    return Names.size() - 1;
  }

  std::vector<std::string> Names = {""};
};

template <typename Map> std::string nameIn(const Map &Names, const typename Map::key_type &Key) {
  auto Found = Names.find(Key);
  return Found == Names.end() ? "" : Found->second;
}

Role roleOf(const MCOperandInfo &Operand) {
  switch (Operand.OperandType) {
  case MCOI::OPERAND_IMMEDIATE:
    return Immediate;
  case MCOI::OPERAND_REGISTER:
    return Register;
  case MCOI::OPERAND_MEMORY:
    return Address;
  case MCOI::OPERAND_PCREL:
    return PcRelative;
  default:
    return Operand.isGenericType() ? Typed : Any;
  }
}

uint32_t propertiesOf(const MCInstrDesc &Desc) {
  uint32_t Bits = 0;
  for (auto [Bit, Flag] : enumerate(Properties))
    Bits |= uint32_t(Desc.getFlags() >> Flag & 1) << Bit;
  return Bits;
}

void describeTraits(Image &Out, const Facts &Known) {
  std::vector<std::string> Names;
  std::vector<uint16_t> SetByTraitAndCpu;
  for (const auto &[Name, ByCpu] : Known.OpcodeTraits) {
    Names.push_back(Name);
    for (const BitVector &Opcodes : ByCpu)
      SetByTraitAndCpu.push_back(Out.addSet(Opcodes));
  }
  Out.addNames("trait", Names);
  Out.add("trait.sets", SetByTraitAndCpu);
}

void describeRelations(Image &Out, const Facts &Known) {
  std::vector<std::string> Names;
  std::vector<Span> Spans;
  Pool<OpcodePair> Pairs;
  for (const auto &[Name, Related] : Known.Relations) {
    Names.push_back(Name);
    Spans.push_back(Pairs.add(Related));
  }
  Out.addNames("relation", Names);
  Out.add("relations", Spans);
  Out.add("relation.pairs", Pairs.Elements);
}

} // namespace

unsigned describeInstructions(Image &Out, const Machine &M, const Facts &Known, unsigned Count) {
  const TargetInstrInfo &Info = M.instructions();
  bool HasClasses = Count == Info.getNumOpcodes();
  unsigned Classes = M.registers().getNumRegClasses(), ModalClasses = 0;
  std::vector<std::string> Names;
  std::vector<OpcodeInfo> Opcodes;
  Pool<OperandInfo> Operands;
  Pool<uint32_t> Implicit;
  Numbering OperandNames, OperandTypes;

  for (unsigned Opcode = 0; Opcode < Count; ++Opcode) {
    const MCInstrDesc &Desc = Info.get(Opcode);
    std::vector<OperandInfo> Row;
    for (auto [Index, Operand] : enumerate(Desc.operands())) {
      // Slot 0 is no class, then come the classes, then those that the hardware mode chooses.
      unsigned Slot = HasClasses ? Operand.RegClass + 1 : 0;
#if LLVM_VERSION_MAJOR >= 22
      if (HasClasses && Operand.isLookupRegClassByHwMode()) {
        ModalClasses = std::max(ModalClasses, Slot);
        Slot += Classes;
      }
#else
      // A pointer's class is chosen by code that looks at the function, so it is left open.
      if (Operand.isLookupPtrRegClass())
        Slot = 0;
      require(Slot <= Classes, "operands have known classes");
#endif
      bool Clobbers = Desc.getOperandConstraint(Index, MCOI::EARLY_CLOBBER) >= 0;
      Row.push_back({uint16_t(Slot), OperandNames.of(nameIn(Known.OperandNames, {Opcode, Index})),
                     OperandTypes.of(nameIn(Known.OperandTypes, Operand.OperandType)), roleOf(Operand),
                     uint8_t(Operand.isGenericType() ? Operand.getGenericTypeIndex() : 0),
                     uint8_t(Desc.getOperandConstraint(Index, MCOI::TIED_TO) + 1),
                     uint8_t((Clobbers ? EarlyClobber : 0) | (Operand.isOptionalDef() ? OptionalDef : 0))});
    }
    std::vector<uint32_t> Registers(Desc.implicit_defs().begin(), Desc.implicit_defs().end());
    // ARM's instructions with a carry declare the flags twice, and keep only the optional result once selected.
    for (const MCOperandInfo &Operand : Desc.operands())
      if (Operand.isOptionalDef() && Desc.hasPostISelHook())
        erase_if(Registers, [&](uint32_t Reg) { return M.registers().getRegClass(Operand.RegClass)->contains(Reg); });
    uint8_t ImplicitDefs = Registers.size();
    append_range(Registers, Desc.implicit_uses());
    Names.push_back(Info.getName(Opcode).str());
    Opcodes.push_back({propertiesOf(Desc), Operands.add(Row).Start, Implicit.add(Registers).Start, Desc.NumOperands,
                       Desc.NumDefs, ImplicitDefs, Desc.NumImplicitUses, Desc.Size});
  }

  Out.addNames("opcode", Names);
  Out.add("opcodes", Opcodes);
  Out.add("operands", Operands.Elements);
  Out.add("implicit", Implicit.Elements);
  Out.addNames("operand", OperandNames.Names);
  Out.addNames("operand-type", OperandTypes.Names);
  describeTraits(Out, Known);
  describeRelations(Out, Known);
  return ModalClasses;
}
