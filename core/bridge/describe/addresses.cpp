// Where each load and store has the parts of its address.
#include "coder.h"

#include "llvm/Support/Endian.h"

using namespace llvm;

#if LLVM_HAS_AARCH64_TARGET
// LLVM installs no target headers.
namespace llvm {
class AArch64InstrInfo {
public:
  static bool getMemOpInfo(unsigned Opcode, TypeSize &Scale, TypeSize &Width, int64_t &Least, int64_t &Most);
};
} // namespace llvm
#endif

namespace {

constexpr uint8_t Absent = UINT8_MAX;
enum Update : uint8_t { Never, Before, After };

// `AddressForm` of core/target/src/operands.rs.
struct Form {
  uint32_t Opcode;
  uint8_t Base = Absent, Index = Absent, Offset = Absent, Segment = Absent;
  uint8_t Scale = Absent, IsShifted = Absent, IsSigned = Absent;
  uint8_t OffsetUnit = 1, Width = 0, IndexBits = 0;
  Update Updates = Never;
  uint8_t Spare = 0;
};

bool isUpdated(const MCInstrDesc &Desc, unsigned Base) { return Desc.getOperandConstraint(Base, MCOI::TIED_TO) >= 0; }

std::optional<Form> ofX86(const Machine &M, unsigned Opcode) {
  std::optional<unsigned> Base = x86Address(M, Opcode);
  if (!Base)
    return std::nullopt;
  Form Found{Opcode};
  Found.Base = *Base, Found.Scale = *Base + 1, Found.Index = *Base + 2, Found.Offset = *Base + 3,
  Found.Segment = *Base + 4;
  return Found;
}

// What LLVM has no table for, the architecture fixes in the encoding.
std::optional<Form> ofAArch64([[maybe_unused]] const Machine &M, const Coder &Code, const MCInstrDesc &Desc) {
  Form Found{Desc.Opcode};
  for (auto [Index, Operand] : enumerate(Desc.operands()))
    if (const TargetRegisterClass *Class = M.classOf(Operand);
        Index >= Desc.NumDefs && Class && Class->contains(M.registerNamed("SP")))
      Found.Base = Index;
  SmallVector<char, 16> Bytes =
      Found.Base == Absent || Desc.isPseudo() ? SmallVector<char, 16>() : Code.encode(Code.sample(Desc.Opcode, 0));
  if (Bytes.size() != 4)
    return std::nullopt;
  auto Bits = [Word = support::endian::read32le(Bytes.data())](unsigned Low, unsigned Count) {
    return Word >> Low & maxUIntN(Count);
  };
  bool IsSingle = Bits(27, 3) == 0b111, IsPair = Bits(27, 3) == 0b101, IsStructure = Bits(25, 5) == 0b00110;
  unsigned Width = Bits(26, 1) && Bits(23, 1) ? 16 : 1 << Bits(30, 2);
  ArrayRef<MCOperandInfo> Rest = Desc.operands().drop_front(Found.Base + 1);
  if (isUpdated(Desc, Found.Base))
    Found.Updates = IsStructure || !Bits(IsPair ? 24 : 11, 1) ? After : Before;
  if (Rest.empty() || IsStructure)
    return Found;
  if (IsSingle && Rest.size() == 3) {
    Found.Index = Found.Base + 1, Found.IsSigned = Found.Base + 2, Found.IsShifted = Found.Base + 3;
    Found.IndexBits = M.registers().getRegSizeInBits(*M.classOf(Rest[0]));
    Found.Width = Width;
    return Found;
  }
  // This group's offset counts in bytes.
  if (IsSingle && Rest.size() == 1 && !Bits(24, 2) && !Bits(21, 1)) {
    Found.Offset = Found.Base + 1, Found.Width = Width;
    return Found;
  }
#if LLVM_HAS_AARCH64_TARGET
  TypeSize Unit = TypeSize::getFixed(0), Whole = Unit;
  int64_t Least, Most;
  if (Rest.size() == 1 && AArch64InstrInfo::getMemOpInfo(Desc.Opcode, Unit, Whole, Least, Most) && !Unit.isScalable()) {
    Found.Offset = Found.Base + 1, Found.OffsetUnit = Unit.getFixedValue(), Found.Width = Whole.getKnownMinValue();
    return Found;
  }
#endif
  if (IsPair && Rest.size() == 1 && (Bits(26, 1) || Bits(22, 1) || !Bits(30, 1))) {
    Found.Offset = Found.Base + 1, Found.OffsetUnit = 4 << (Bits(26, 1) ? Bits(30, 2) : Bits(31, 1));
    Found.Width = 2 * Found.OffsetUnit;
    return Found;
  }
  return std::nullopt;
}

// A stride or a vector of offsets makes several addresses, which no form can give.
std::optional<Form> ofRiscv(const Machine &M, const MCInstrDesc &Desc) {
  Form Found{Desc.Opcode};
  bool IsAtomic = Desc.mayLoad() && Desc.mayStore();
  for (auto [Index, Operand] : enumerate(Desc.operands())) {
    const TargetRegisterClass *Class = M.classOf(Operand);
    if (Found.Base == Absent && Class && Index >= Desc.NumDefs && Operand.OperandType == MCOI::OPERAND_MEMORY)
      Found.Base = Index;
    else if (Found.Base != Absent && !Class && Index == Found.Base + 1u && Index + 1 == Desc.NumOperands)
      Found.Offset = Index;
    else if (Found.Base != Absent && Class && Operand.OperandType < MCOI::OPERAND_FIRST_TARGET &&
             Class->getNumRegs() > 1 && !IsAtomic)
      return std::nullopt;
  }
  return Found.Base == Absent || isUpdated(Desc, Found.Base) ? std::nullopt : std::optional(Found);
}

// Buffers and images go through a descriptor, and a `ds_read2` has two addresses.
std::optional<Form> ofAmdgpu(const Machine &M, const Facts &Known, const MCInstrDesc &Desc) {
  auto Named = [&](StringRef Wanted) -> uint8_t {
    for (unsigned Index = 0; Index < Desc.NumOperands; ++Index)
      if (auto Name = Known.OperandNames.find({Desc.Opcode, Index});
          Name != Known.OperandNames.end() && Name->second == Wanted)
        return Index;
    return Absent;
  };
  auto Is = [&](const char *Trait) { return Known.OpcodeTraits.at(Trait)[0][Desc.Opcode]; };
  auto BitsOf = [&](uint8_t Index) {
    const TargetRegisterClass *Class = Index == Absent ? nullptr : M.classOf(Desc.operands()[Index]);
    return Class ? unsigned(M.registers().getRegSizeInBits(*Class)) : 0;
  };
  Form Found{Desc.Opcode};
  Found.Offset = Named("offset");
  if (Is("FLAT") && Named("saddr") != Absent)
    Found.Base = Named("saddr"), Found.Index = Named("vaddr");
  else if (Is("FLAT"))
    Found.Base = Named("vaddr");
  else if (Is("DS") && Found.Offset != Absent)
    Found.Base = Named("addr");
  else if (Is("SMRD") && BitsOf(Named("sbase")) == 64)
    Found.Base = Named("sbase"), Found.Index = Named("soffset");
  Found.IndexBits = BitsOf(Found.Index);
  return Found.Base == Absent || !Desc.isPseudo() ? std::nullopt : std::optional(Found);
}

} // namespace

std::optional<unsigned> x86Address(const Machine &M, unsigned Opcode) {
  ArrayRef<MCOperandInfo> Operands = M.instructions().get(Opcode).operands();
  for (unsigned Base = 0; M.triple().isX86() && Base + 4 < Operands.size(); ++Base)
    if (const TargetRegisterClass *Last = M.classOf(Operands[Base + 4]);
        Last && Last->contains(M.registerNamed("FS")) && !M.classOf(Operands[Base + 1]) &&
        !M.classOf(Operands[Base + 3]) && Operands[Base].RegClass >= 0 && Operands[Base + 2].RegClass >= 0)
      return Base;
  return std::nullopt;
}

void describeAddresses(Image &Out, const Machine &M, const Facts &Known) {
  std::optional<Coder> Code;
  if (M.triple().isAArch64())
    Code.emplace(M);
  std::vector<Form> Forms;
  for (unsigned Opcode = TargetOpcode::GENERIC_OP_END + 1; Opcode < M.instructions().getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = M.instructions().get(Opcode);
    bool IsAccess = Desc.mayLoad() || Desc.mayStore();
    std::optional<Form> Found = M.triple().isX86()       ? ofX86(M, Opcode)
                                : !IsAccess              ? std::nullopt
                                : M.triple().isAArch64() ? ofAArch64(M, *Code, Desc)
                                : M.triple().isRISCV()   ? ofRiscv(M, Desc)
                                : M.triple().isAMDGCN()  ? ofAmdgpu(M, Known, Desc)
                                                         : std::nullopt;
    if (Found)
      Forms.push_back(*Found);
  }
  Out.add("addresses", Forms);
}
