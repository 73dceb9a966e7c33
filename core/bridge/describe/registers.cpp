// Registers, sub-register indices, classes, banks and masks. Each is numbered from 1.
#include "describe.h"

#include "llvm/CodeGen/RegisterBank.h"
#include "llvm/CodeGen/RegisterBankInfo.h"

using namespace llvm;

namespace {

struct SubRegInfo {
  uint64_t Lanes;
  uint32_t Offset;
  uint32_t Bits;
};

struct ClassInfo {
  uint32_t Bits;
  uint16_t Members;
  uint16_t Allocatable;
};

struct ClassPart {
  uint16_t Class;
  uint16_t Fits;
};

void describePhysical(Image &Out, const TargetRegisterInfo &Info, StringRef FlagsRegister) {
  std::vector<std::string> Names = {"noreg"};
  std::vector<Span> Spans = {{0, 0}};
  Pool<uint16_t> Units;
  for (unsigned Reg = 1; Reg < Info.getNumRegs(); ++Reg) {
    Names.push_back(StringRef(Info.getName(Reg)).lower());
    std::vector<uint16_t> Own;
    for (MCRegUnit Unit : Info.regunits(Reg))
      Own.push_back(static_cast<unsigned>(Unit));
    sort(Own);
    Spans.push_back(Units.add(Own));
  }
  Out.addNames("register", Names);
  Out.add("registers", Spans);
  Out.add("register.units", Units.Elements);
  if (!FlagsRegister.empty()) {
    uint32_t Flags = find(Names, FlagsRegister) - Names.begin();
    require(Flags < Names.size(), "$" + FlagsRegister + " exists");
    Out.add("register.flags", std::vector{Flags});
  }
}

void describeSubRegs(Image &Out, const TargetRegisterInfo &Info) {
  std::vector<std::string> Names = {""};
  std::vector<SubRegInfo> Records = {{~0ull, 0, 0}};
  for (unsigned Index = 1; Index < Info.getNumSubRegIndices(); ++Index) {
    Names.push_back(Info.getSubRegIndexName(Index));
    unsigned Offset = Info.getSubRegIdxOffset(Index), Bits = Info.getSubRegIdxSize(Index);
    bool IsRange = Offset < UINT16_MAX && Bits < UINT16_MAX;
    Records.push_back({Info.getSubRegIndexLaneMask(Index).getAsInteger(), IsRange ? Offset : 0, IsRange ? Bits : 0});
  }
  Out.addNames("subreg", Names);
  Out.add("subregs", Records);
}

// What sub-register Index of a register in Class is, and which operand classes take it.
ClassPart partOf(Image &Out, const TargetRegisterInfo &Info, const TargetRegisterClass *Class, unsigned Index) {
  if (Index && Info.getSubClassWithSubReg(Class, Index) != Class)
    return {0, 0};
  BitVector Fits(Info.getNumRegClasses() + 1);
  for (const TargetRegisterClass *Wanted : Info.regclasses())
    Fits[Wanted->getID() + 1] =
        Index ? Info.getMatchingSuperRegClass(Class, Wanted, Index) == Class : Wanted->hasSubClassEq(Class);
  const TargetRegisterClass *Part = Index ? Info.getSubRegisterClass(Class, Index) : Class;
  // Bit 0 stands for an operand with no class, which takes any part that exists.
  Fits.set(0);
  return {uint16_t(Part ? Part->getID() + 1 : 0), Out.addSet(Fits)};
}

void describeClasses(Image &Out, const TargetRegisterInfo &Info) {
  std::vector<std::string> Names = {""};
  std::vector<ClassInfo> Records(1);
  std::vector<ClassPart> Parts(Info.getNumSubRegIndices());
  for (const TargetRegisterClass *Class : Info.regclasses()) {
    Names.push_back(StringRef(Info.getRegClassName(Class)).lower());
    BitVector Members(Info.getNumRegs());
    for (MCPhysReg Reg : *Class)
      Members.set(Reg);
    Records.push_back(
        {uint32_t(Info.getRegSizeInBits(*Class).getKnownMinValue()), Out.addSet(Members), Class->isAllocatable()});
    for (unsigned Index = 0; Index < Info.getNumSubRegIndices(); ++Index)
      Parts.push_back(partOf(Out, Info, Class, Index));
  }
  Out.addNames("class", Names);
  Out.add("classes", Records);
  Out.add("class.parts", Parts);
}

void describeClassTraits(Image &Out, const Facts &Known) {
  std::vector<std::string> Names;
  std::vector<uint16_t> Sets;
  for (const auto &[Name, Classes] : Known.ClassTraits) {
    Names.push_back(Name);
    Sets.push_back(Out.addSet(Classes));
  }
  Out.addNames("class-trait", Names);
  Out.add("class-trait.sets", Sets);
}

void describeMasks(Image &Out, const TargetRegisterInfo &Info) {
  std::vector<std::string> Names;
  std::vector<uint16_t> Preserved;
  for (auto [Name, Mask] : zip(Info.getRegMaskNames(), Info.getRegMasks())) {
    Names.push_back(StringRef(Name).lower());
    BitVector Registers(Info.getNumRegs());
    Registers.setBitsInMask(Mask);
    Preserved.push_back(Out.addSet(Registers));
  }
  Out.addNames("mask", Names);
  Out.add("mask.sets", Preserved);
}

void describeBanks(Image &Out, const RegisterBankInfo *Info) {
  std::vector<std::string> Names = {"_"};
  for (unsigned Bank = 0; Info && Bank < Info->getNumRegBanks(); ++Bank)
    Names.push_back(StringRef(Info->getRegBank(Bank).getName()).lower());
  Out.addNames("bank", Names);
}

} // namespace

void describeRegisters(Image &Out, const Machine &M, const Facts &Known, StringRef FlagsRegister) {
  describePhysical(Out, M.registers(), FlagsRegister);
  describeSubRegs(Out, M.registers());
  describeClasses(Out, M.registers());
  describeClassTraits(Out, Known);
  describeMasks(Out, M.registers());
  describeBanks(Out, M.subtarget().getRegBankInfo());
}
