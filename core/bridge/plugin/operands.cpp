// Operands, in both directions. Whatever has a name is spelled as in a .mir file, so a pass sees no difference.
#include "mirror.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCSymbol.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace mirplug {
namespace {

// An operand that is no register.
struct Parts {
  MpOperandKind Kind;
  uint32_t Id = 0;
  int64_t Value = 0;
};

// The first of the first pair whose second is Wanted.
template <typename Pairs, typename Key> auto firstOf(const Pairs &All, const Key &Wanted) {
  auto Found = find_if(All, [&](const auto &Pair) { return Wanted == Pair.second; });
  return Found == std::end(All) ? std::nullopt : std::optional(Found->first);
}

std::optional<unsigned> parseTargetFlags(const Mirror &M, StringRef Text) {
  unsigned Flags = 0;
  if (Text.empty() || !Text.getAsInteger(10, Flags))
    return Flags;
  for (StringRef Name : split(Text, ',')) {
    std::optional<unsigned> Flag = firstOf(M.TII.getSerializableDirectMachineOperandTargetFlags(), Name.trim());
    if (!Flag && !(Flag = firstOf(M.TII.getSerializableBitmaskMachineOperandTargetFlags(), Name.trim())))
      return std::nullopt;
    Flags |= *Flag;
  }
  return Flags;
}

// Flags that the target has no names for go as a number.
void putTargetFlags(Writer &Out, Mirror &M, const MachineOperand &Operand) {
  if (!Operand.getTargetFlags())
    return M.putName(Out, "");
  SmallString<64> Printed;
  raw_svector_ostream OS(Printed);
  MachineOperand::printTargetFlags(OS, Operand);
  StringRef Names = StringRef(Printed).split('(').second.rsplit(')').first;
  bool IsNamed = parseTargetFlags(M, Names) == Operand.getTargetFlags();
  M.putName(Out, IsNamed ? Names : StringRef(utostr(Operand.getTargetFlags())));
}

void printRegisters(raw_ostream &OS, const Mirror &M, const uint32_t *Mask, StringRef Between) {
  ListSeparator Separator(Between);
  for (unsigned Reg = 0; Reg < M.TRI.getNumRegs(); ++Reg)
    if (Mask[Reg / 32] >> Reg % 32 & 1)
      OS << Separator << printReg(Reg, &M.TRI);
}

void printMask(raw_ostream &OS, const Mirror &M, const uint32_t *Mask) {
  for (auto [Name, Named] : zip(M.TRI.getRegMaskNames(), M.TRI.getRegMasks()))
    if (Named == Mask)
      return printLowerCase(Name, OS);
  printRegisters(OS << "CustomRegMask(", M, Mask, ",");
  OS << ')';
}

// What has no name gets a number, as it does in a file.
void printSymbolOf(raw_ostream &OS, Mirror &M, StringRef Name, const void *Object) {
  if (Name.empty())
    OS << M.serial(Object);
  else
    printSymbol(OS, Name);
}

Parts describeConstant(raw_ostream &Text, const MachineOperand &Operand) {
  if (Operand.isFPImm()) {
    Operand.getFPImm()->printAsOperand(Text, /*PrintType=*/false);
    return {MP_OPERAND_KIND_FLOAT, 0, floatFormatOf(*Operand.getFPImm()->getType())};
  }
  const APInt &Number = Operand.getCImm()->getValue();
  if (Number.getBitWidth() <= 64)
    return {MP_OPERAND_KIND_INTEGER, Number.getBitWidth(), Number.getSExtValue()};
  Number.print(Text, /*isSigned=*/true);
  return {MP_OPERAND_KIND_WIDE_INTEGER, 0, Number.getBitWidth()};
}

// Text gets the operand's name, and Object what `rebuild` needs where the name is not enough.
Parts describe(Mirror &M, const MachineOperand &Operand, raw_svector_ostream &Text, const void *&Object) {
  const MachineInstr &MI = *Operand.getParent();
  switch (Operand.getType()) {
  case MachineOperand::MO_Register:
    break;
  case MachineOperand::MO_Immediate:
    return {MpOperandKind(MI.isOperandSubregIdx(Operand.getOperandNo()) ? MP_OPERAND_KIND_SUBREG_INDEX
                                                                        : MP_OPERAND_KIND_IMMEDIATE),
            0, Operand.getImm()};
  case MachineOperand::MO_CImmediate:
  case MachineOperand::MO_FPImmediate:
    return describeConstant(Text, Operand);
  case MachineOperand::MO_MachineBasicBlock:
    if (Operand.getMBB()->getParent() != &M.MF || Operand.getMBB()->getNumber() < 0)
      break;
    return {MP_OPERAND_KIND_BLOCK, M.BlockHandles[Operand.getMBB()->getNumber()]};
  case MachineOperand::MO_FrameIndex:
    if (Operand.getIndex() >= 0)
      return {MP_OPERAND_KIND_STACK_OBJECT, uint32_t(Operand.getIndex())};
    return {MP_OPERAND_KIND_FIXED_STACK_OBJECT, uint32_t(Operand.getIndex() - M.firstFrameIndex())};
  case MachineOperand::MO_ConstantPoolIndex:
    return {MP_OPERAND_KIND_CONSTANT_POOL, uint32_t(Operand.getIndex()), Operand.getOffset()};
  case MachineOperand::MO_JumpTableIndex:
    return {MP_OPERAND_KIND_JUMP_TABLE, uint32_t(Operand.getIndex())};
  case MachineOperand::MO_TargetIndex:
    if (const char *Name = Operand.getTargetIndexName())
      Text << Name;
    else
      Text << Operand.getIndex();
    return {MP_OPERAND_KIND_TARGET_INDEX, 0, Operand.getOffset()};
  case MachineOperand::MO_ExternalSymbol:
    printSymbol(Text, Operand.getSymbolName());
    return {MP_OPERAND_KIND_EXTERNAL_SYMBOL, 0, Operand.getOffset()};
  case MachineOperand::MO_GlobalAddress:
    printSymbolOf(Text, M, Operand.getGlobal()->getName(), Object = Operand.getGlobal());
    return {MP_OPERAND_KIND_GLOBAL, 0, Operand.getOffset()};
  case MachineOperand::MO_MCSymbol:
    printSymbolOf(Text, M, Operand.getMCSymbol()->getName(), Object = Operand.getMCSymbol());
    return {MP_OPERAND_KIND_MC_SYMBOL, 0, Operand.getOffset()};
  case MachineOperand::MO_BlockAddress:
    printSymbol(Text << '@', Operand.getBlockAddress()->getFunction()->getName());
    Text << ", %ir-block." << M.serial(Object = Operand.getBlockAddress());
    return {MP_OPERAND_KIND_BLOCK_ADDRESS, 0, Operand.getOffset()};
  case MachineOperand::MO_RegisterMask:
    printMask(Text, M, Operand.getRegMask());
    Object = Operand.getRegMask();
    return {MP_OPERAND_KIND_REGISTER_MASK};
  case MachineOperand::MO_RegisterLiveOut:
    printRegisters(Text, M, Operand.getRegLiveOut(), ", ");
    Object = Operand.getRegLiveOut();
    return {MP_OPERAND_KIND_LIVE_OUT};
  case MachineOperand::MO_Metadata:
    Text << '!' << M.serial(Object = Operand.getMetadata());
    return {MP_OPERAND_KIND_METADATA};
  case MachineOperand::MO_CFIIndex:
    Operand.print(Text, &M.TRI);
    // LLVM spells some directives, and labels with no name, all alike.
    if (Text.str().contains('<'))
      Text << " #" << Operand.getCFIIndex();
    Object = reinterpret_cast<const void *>(uintptr_t(Operand.getCFIIndex()) + 1);
    return {MP_OPERAND_KIND_CFI};
  case MachineOperand::MO_IntrinsicID:
    Text << Intrinsic::getBaseName(Operand.getIntrinsicID());
    return {MP_OPERAND_KIND_INTRINSIC};
  case MachineOperand::MO_Predicate:
    if (Operand.getPredicate() >= CmpInst::FIRST_ICMP_PREDICATE)
      return {MP_OPERAND_KIND_INT_PREDICATE, 0, Operand.getPredicate() - CmpInst::FIRST_ICMP_PREDICATE};
    return {MP_OPERAND_KIND_FLOAT_PREDICATE, 0, Operand.getPredicate()};
  case MachineOperand::MO_ShuffleMask:
    interleaveComma(Operand.getShuffleMask(), Text, [&](int Lane) { Text << (Lane < 0 ? "undef" : itostr(Lane)); });
    return {MP_OPERAND_KIND_SHUFFLE_MASK};
  case MachineOperand::MO_DbgInstrRef:
    return {MP_OPERAND_KIND_DEBUG_INSTR_REF, Operand.getInstrRefInstrIndex(), Operand.getInstrRefOpIndex()};
#if LLVM_VERSION_MAJOR >= 22
  case MachineOperand::MO_LaneMask:
    return {MP_OPERAND_KIND_LANE_MASK, 0, int64_t(Operand.getLaneMask().getAsInteger())};
#endif
  }
  fail("function `" + M.MF.getName() + "` has an operand that this mirplug cannot hold");
}

const ConstantFP *parseFloat(const Mirror &M, MpTypeKind Format, StringRef Literal) {
  const Module &Module = *M.MF.getFunction().getParent();
  std::string Typed;
  raw_string_ostream(Typed) << *floatType(Module.getContext(), Format) << ' ' << Literal;
  SMDiagnostic Error;
  auto *Number = dyn_cast_or_null<ConstantFP>(parseConstantValue(Typed, Error, Module));
  if (!Number)
    M.refuse("made the constant `" + Typed + "`, which LLVM cannot read");
  return Number;
}

ArrayRef<int> parseShuffleMask(const Mirror &M, StringRef Text) {
  SmallVector<int> Lanes;
  for (StringRef Lane : split(Text, ','))
    if (Lane.trim().getAsInteger(10, Lanes.emplace_back()))
      Lanes.back() = -1;
  return M.MF.allocateShuffleMask(Lanes);
}

const uint32_t *findMask(const Mirror &M, StringRef Wanted) {
  for (auto [Name, Mask] : zip(M.TRI.getRegMaskNames(), M.TRI.getRegMasks()))
    if (Wanted.equals_insensitive(Name))
      return Mask;
  return nullptr;
}

MachineOperand rebuild(Mirror &M, Parts Operand, StringRef Text) {
  auto [Kind, Id, Value] = Operand;
  MachineFunction &MF = M.MF;
  LLVMContext &Context = MF.getFunction().getContext();
  void *Seen = M.find<void>(Sort(Kind), Text);
  auto Known = [&, Text = Text](auto *Object, const char *What) {
    if (!Object)
      M.refuse("used the " + Twine(What) + " `" + Text + "`, which does not exist");
    return Object;
  };
  auto WithOffset = [Value = Value](MachineOperand Symbol) {
    Symbol.setOffset(Value);
    return Symbol;
  };
  switch (Kind) {
  case MP_OPERAND_KIND_IMMEDIATE:
  case MP_OPERAND_KIND_SUBREG_INDEX:
    return MachineOperand::CreateImm(Value);
  case MP_OPERAND_KIND_INTEGER:
    return MachineOperand::CreateCImm(ConstantInt::get(Context, APInt(64, Value).trunc(Id)));
  case MP_OPERAND_KIND_WIDE_INTEGER:
    if (APInt Size; Value > 0 && Value <= IntegerType::MAX_INT_BITS && !Text.ltrim('-').getAsInteger(10, Size)) {
      Size = Size.zextOrTrunc(Value);
      return MachineOperand::CreateCImm(ConstantInt::get(Context, Text.starts_with("-") ? -Size : Size));
    }
    break;
  case MP_OPERAND_KIND_FLOAT:
    return MachineOperand::CreateFPImm(parseFloat(M, Value, Text));
  case MP_OPERAND_KIND_BLOCK:
    return MachineOperand::CreateMBB(M.Blocks[Id]);
  case MP_OPERAND_KIND_STACK_OBJECT:
    return MachineOperand::CreateFI(M.frameIndex(Id));
  case MP_OPERAND_KIND_FIXED_STACK_OBJECT:
    return MachineOperand::CreateFI(int(Id) + M.firstFrameIndex());
  case MP_OPERAND_KIND_CONSTANT_POOL:
    return WithOffset(MachineOperand::CreateCPI(M.poolIndex(Id), 0));
  case MP_OPERAND_KIND_JUMP_TABLE:
    return MachineOperand::CreateJTI(Id);
  case MP_OPERAND_KIND_TARGET_INDEX:
    if (int Index = firstOf(M.TII.getSerializableTargetIndices(), Text).value_or(-1);
        Index >= 0 || !Text.getAsInteger(10, Index))
      return MachineOperand::CreateTargetIndex(Index, Value);
    break;
  case MP_OPERAND_KIND_EXTERNAL_SYMBOL:
    return WithOffset(MachineOperand::CreateES(MF.createExternalSymbolName(unquoted(Text))));
  case MP_OPERAND_KIND_GLOBAL: {
    auto *Global =
        Seen ? static_cast<GlobalValue *>(Seen) : MF.getFunction().getParent()->getNamedValue(unquoted(Text));
    return MachineOperand::CreateGA(Known(Global, "global"), Value);
  }
  case MP_OPERAND_KIND_MC_SYMBOL:
    return WithOffset(MachineOperand::CreateMCSymbol(Seen ? static_cast<MCSymbol *>(Seen)
                                                          : MF.getContext().getOrCreateSymbol(unquoted(Text))));
  case MP_OPERAND_KIND_BLOCK_ADDRESS:
    return MachineOperand::CreateBA(Known(static_cast<BlockAddress *>(Seen), "block address"), Value);
  case MP_OPERAND_KIND_REGISTER_MASK:
    return MachineOperand::CreateRegMask(
        Known(Seen ? static_cast<uint32_t *>(Seen) : findMask(M, Text), "register mask"));
  case MP_OPERAND_KIND_LIVE_OUT:
    return MachineOperand::CreateRegLiveOut(Text.empty() ? MF.allocateRegMask()
                                                         : Known(static_cast<uint32_t *>(Seen), "live-out set"));
  case MP_OPERAND_KIND_METADATA:
    return MachineOperand::CreateMetadata(Seen ? static_cast<MDNode *>(Seen)
                                               : Known(findMetadata(M, Text), "metadata"));
  case MP_OPERAND_KIND_CFI:
    return Seen ? MachineOperand::CreateCFIIndex(reinterpret_cast<uintptr_t>(Seen) - 1) : parseCfi(M, Text);
  case MP_OPERAND_KIND_INTRINSIC:
    if (Intrinsic::ID Found = Intrinsic::lookupIntrinsicID(Text))
      return MachineOperand::CreateIntrinsicID(Found);
    break;
  case MP_OPERAND_KIND_INT_PREDICATE:
    return MachineOperand::CreatePredicate(Value + CmpInst::FIRST_ICMP_PREDICATE);
  case MP_OPERAND_KIND_FLOAT_PREDICATE:
    return MachineOperand::CreatePredicate(Value);
  case MP_OPERAND_KIND_SHUFFLE_MASK:
    return MachineOperand::CreateShuffleMask(parseShuffleMask(M, Text));
  case MP_OPERAND_KIND_DEBUG_INSTR_REF:
    return MachineOperand::CreateDbgInstrRef(Id, Value);
#if LLVM_VERSION_MAJOR >= 22
  case MP_OPERAND_KIND_LANE_MASK:
    return MachineOperand::CreateLaneMask(LaneBitmask(Value));
#endif
  }
  M.refuse("made the operand `" + Text + "`, which this LLVM has no form for");
}

uint32_t flagsOf(const MachineOperand &Reg) {
  return Reg.isDef() * MP_REG_FLAGS_DEF | Reg.isImplicit() * MP_REG_FLAGS_IMPLICIT |
         Reg.isInternalRead() * MP_REG_FLAGS_INTERNAL | Reg.isDead() * MP_REG_FLAGS_DEAD |
         Reg.isKill() * MP_REG_FLAGS_KILLED | Reg.isUndef() * MP_REG_FLAGS_UNDEF |
         Reg.isEarlyClobber() * MP_REG_FLAGS_EARLY_CLOBBER |
         (Reg.getReg().isPhysical() && Reg.isRenamable()) * MP_REG_FLAGS_RENAMABLE |
         (Reg.isDebug() && !Reg.getParent()->isDebugInstr()) * MP_REG_FLAGS_DEBUG_USE;
}

} // namespace

void putOperand(Writer &Out, Mirror &M, const MachineOperand &Operand, unsigned Tie) {
  if (Operand.isReg()) {
    if (Tie > UINT8_MAX)
      fail("function `" + M.MF.getName() + "` ties an operand past the 255th");
    Out.put32(MP_OPERAND_KIND_REGISTER | Tie << 8 | flagsOf(Operand) << 16);
    Out.put32(Operand.getReg().id());
    return Out.put32(Operand.getSubReg());
  }
  SmallString<64> Text;
  raw_svector_ostream Stream(Text);
  const void *Object = nullptr;
  Parts Described = describe(M, Operand, Stream, Object);
  Out.put32(Described.Kind);
  Out.put32(Described.Id);
  Out.put64(Described.Value);
  M.putName(Out, Text, Sort(Described.Kind), Object);
  putTargetFlags(Out, M, Operand);
}

MachineOperand takeOperand(Reader &In, Mirror &M, unsigned &Tie) {
  uint32_t Head = In.take32(), Id = In.take32(), Flags = Head >> 16;
  Tie = Head >> 8 & UINT8_MAX;
  if (MpOperandKind(Head) == MP_OPERAND_KIND_REGISTER) {
    bool IsDef = Flags & MP_REG_FLAGS_DEF;
    return MachineOperand::CreateReg(Id, IsDef, Flags & MP_REG_FLAGS_IMPLICIT, !IsDef && Flags & MP_REG_FLAGS_KILLED,
                                     IsDef && Flags & MP_REG_FLAGS_DEAD, Flags & MP_REG_FLAGS_UNDEF,
                                     Flags & MP_REG_FLAGS_EARLY_CLOBBER, In.take32(), Flags & MP_REG_FLAGS_DEBUG_USE,
                                     Flags & MP_REG_FLAGS_INTERNAL, Flags & MP_REG_FLAGS_RENAMABLE);
  }
  Parts Described{MpOperandKind(Head), Id, int64_t(In.take64())};
  MachineOperand Operand = rebuild(M, Described, M.takeName(In));
  StringRef Names = M.takeName(In);
  std::optional<unsigned> TargetFlags = parseTargetFlags(M, Names);
  if (!TargetFlags)
    M.refuse("used `target-flags(" + Names + ")`, which the target does not have");
  Operand.setTargetFlags(*TargetFlags);
  return Operand;
}

} // namespace mirplug
