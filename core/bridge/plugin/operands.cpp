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

MpOperand operand(MpOperandKind Kind, uint32_t Id = 0, int64_t Value = 0) { return {Kind, 0, 0, Id, Value}; }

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
uint16_t exportTargetFlags(Mirror &M, const MachineOperand &Operand) {
  uint16_t &Number = M.TargetFlagNumbers[Operand.getTargetFlags()];
  if (Number)
    return Number;
  SmallString<64> Printed;
  raw_svector_ostream OS(Printed);
  MachineOperand::printTargetFlags(OS, Operand);
  StringRef Names = StringRef(Printed).split('(').second.rsplit(')').first;
  bool IsNamed = parseTargetFlags(M, Names) == Operand.getTargetFlags();
  return Number = addText(M.Message.code.target_flags, IsNamed ? Names : StringRef(utostr(Operand.getTargetFlags())));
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

void printCfi(raw_ostream &OS, const Mirror &M, const MachineOperand &Operand) {
  SmallString<64> Text;
  raw_svector_ostream Stream(Text);
  Operand.print(Stream, &M.TRI);
  OS << Text;
  // LLVM spells some directives, and labels with no name, all alike.
  if (Text.str().contains('<'))
    OS << " #" << Operand.getCFIIndex();
}

// An operand that is neither a register nor an immediate.
MpOperand describe(Mirror &M, const MachineOperand &Operand) {
  // Object is what `rebuild` gets back for the name.
  auto Named = [&](MpOperandKind Kind, const void *Object, int64_t Value, function_ref<void(raw_ostream &)> Spell) {
    return operand(Kind, M.name(Sort(Kind), Object, Spell), Value);
  };
  switch (Operand.getType()) {
  case MachineOperand::MO_Register:
  case MachineOperand::MO_Immediate:
    break;
  case MachineOperand::MO_CImmediate: {
    const APInt &Number = Operand.getCImm()->getValue();
    if (Number.getBitWidth() <= 64)
      return operand(MP_OPERAND_KIND_INTEGER, Number.getBitWidth(), Number.getSExtValue());
    return Named(MP_OPERAND_KIND_WIDE_INTEGER, Operand.getCImm(), Number.getBitWidth(),
                 [&](raw_ostream &OS) { Number.print(OS, /*isSigned=*/true); });
  }
  case MachineOperand::MO_FPImmediate:
    return Named(MP_OPERAND_KIND_FLOAT, Operand.getFPImm(), floatFormatOf(*Operand.getFPImm()->getType()),
                 [&](raw_ostream &OS) { Operand.getFPImm()->printAsOperand(OS, /*PrintType=*/false); });
  case MachineOperand::MO_MachineBasicBlock:
    if (Operand.getMBB()->getParent() != &M.MF || Operand.getMBB()->getNumber() < 0)
      break;
    return operand(MP_OPERAND_KIND_BLOCK, M.BlockHandles[Operand.getMBB()->getNumber()]);
  case MachineOperand::MO_FrameIndex:
    if (Operand.getIndex() >= 0)
      return operand(MP_OPERAND_KIND_STACK_OBJECT, Operand.getIndex());
    return operand(MP_OPERAND_KIND_FIXED_STACK_OBJECT, Operand.getIndex() - M.firstFrameIndex());
  case MachineOperand::MO_ConstantPoolIndex:
    return operand(MP_OPERAND_KIND_CONSTANT_POOL, Operand.getIndex(), Operand.getOffset());
  case MachineOperand::MO_JumpTableIndex:
    return operand(MP_OPERAND_KIND_JUMP_TABLE, Operand.getIndex());
  case MachineOperand::MO_TargetIndex:
    return Named(MP_OPERAND_KIND_TARGET_INDEX, nullptr, Operand.getOffset(), [&](raw_ostream &OS) {
      const char *Name = Operand.getTargetIndexName();
      Name ? OS << Name : OS << Operand.getIndex();
    });
  case MachineOperand::MO_ExternalSymbol:
    return Named(MP_OPERAND_KIND_EXTERNAL_SYMBOL, Operand.getSymbolName(), Operand.getOffset(),
                 [&](raw_ostream &OS) { printSymbol(OS, Operand.getSymbolName()); });
  case MachineOperand::MO_GlobalAddress:
    return Named(MP_OPERAND_KIND_GLOBAL, Operand.getGlobal(), Operand.getOffset(),
                 [&](raw_ostream &OS) { printSymbolOf(OS, M, Operand.getGlobal()->getName(), Operand.getGlobal()); });
  case MachineOperand::MO_MCSymbol:
    return Named(MP_OPERAND_KIND_MC_SYMBOL, Operand.getMCSymbol(), Operand.getOffset(), [&](raw_ostream &OS) {
      printSymbolOf(OS, M, Operand.getMCSymbol()->getName(), Operand.getMCSymbol());
    });
  case MachineOperand::MO_BlockAddress:
    return Named(MP_OPERAND_KIND_BLOCK_ADDRESS, Operand.getBlockAddress(), Operand.getOffset(), [&](raw_ostream &OS) {
      printSymbol(OS << '@', Operand.getBlockAddress()->getFunction()->getName());
      OS << ", %ir-block." << M.serial(Operand.getBlockAddress());
    });
  case MachineOperand::MO_RegisterMask:
    return Named(MP_OPERAND_KIND_REGISTER_MASK, Operand.getRegMask(), 0,
                 [&](raw_ostream &OS) { printMask(OS, M, Operand.getRegMask()); });
  case MachineOperand::MO_RegisterLiveOut:
    return Named(MP_OPERAND_KIND_LIVE_OUT, Operand.getRegLiveOut(), 0,
                 [&](raw_ostream &OS) { printRegisters(OS, M, Operand.getRegLiveOut(), ", "); });
  case MachineOperand::MO_Metadata:
    return operand(MP_OPERAND_KIND_METADATA, M.Nodes.of(Operand.getMetadata(), wire::Series::Metadata));
  case MachineOperand::MO_CFIIndex:
    return Named(MP_OPERAND_KIND_CFI, reinterpret_cast<const void *>(uintptr_t(Operand.getCFIIndex()) + 1), 0,
                 [&](raw_ostream &OS) { printCfi(OS, M, Operand); });
  case MachineOperand::MO_IntrinsicID:
    return Named(MP_OPERAND_KIND_INTRINSIC, nullptr, 0,
                 [&](raw_ostream &OS) { OS << Intrinsic::getBaseName(Operand.getIntrinsicID()); });
  case MachineOperand::MO_Predicate:
    if (Operand.getPredicate() >= CmpInst::FIRST_ICMP_PREDICATE)
      return operand(MP_OPERAND_KIND_INT_PREDICATE, 0, Operand.getPredicate() - CmpInst::FIRST_ICMP_PREDICATE);
    return operand(MP_OPERAND_KIND_FLOAT_PREDICATE, 0, Operand.getPredicate());
  case MachineOperand::MO_ShuffleMask:
    return Named(MP_OPERAND_KIND_SHUFFLE_MASK, nullptr, 0, [&](raw_ostream &OS) {
      interleaveComma(Operand.getShuffleMask(), OS, [&](int Lane) { OS << (Lane < 0 ? "undef" : itostr(Lane)); });
    });
  case MachineOperand::MO_DbgInstrRef:
    return operand(MP_OPERAND_KIND_DEBUG_INSTR_REF, Operand.getInstrRefInstrIndex(), Operand.getInstrRefOpIndex());
#if LLVM_VERSION_MAJOR >= 22
  case MachineOperand::MO_LaneMask:
    return operand(MP_OPERAND_KIND_LANE_MASK, 0, Operand.getLaneMask().getAsInteger());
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

MachineOperand rebuild(Mirror &M, const MpOperand &Operand, const wire::Code &Code) {
  // It means nothing for the kinds whose id is no name.
  StringRef Text = textAt(Code.names, Operand.id);
  MpOperandKind Kind = Operand.kind;
  uint32_t Id = Operand.id;
  int64_t Value = Operand.value;
  MachineFunction &MF = M.MF;
  LLVMContext &Context = MF.getFunction().getContext();
  void *Seen = M.find<void>(Sort(Kind), Text);
  auto Known = [&](auto *Object, const char *What) {
    if (!Object)
      M.refuse("used the " + Twine(What) + " `" + Text + "`, which does not exist");
    return Object;
  };
  auto WithOffset = [&](MachineOperand Symbol) {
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
    return MachineOperand::CreateMBB(M.block(Id));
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
    // A global that a pass adds is sent only once the function is done.
    if (!Global && M.StandIns)
      return MachineOperand::CreateES("pending");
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
    return MachineOperand::CreateMetadata(Known(findMetadata(M, Id, Code), "metadata"));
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

uint16_t flagsOf(const MachineOperand &Reg) {
  return Reg.isDef() * MP_REG_FLAGS_DEF | Reg.isImplicit() * MP_REG_FLAGS_IMPLICIT |
         Reg.isInternalRead() * MP_REG_FLAGS_INTERNAL | Reg.isDead() * MP_REG_FLAGS_DEAD |
         Reg.isKill() * MP_REG_FLAGS_KILLED | Reg.isUndef() * MP_REG_FLAGS_UNDEF |
         Reg.isEarlyClobber() * MP_REG_FLAGS_EARLY_CLOBBER |
         (Reg.getReg().isPhysical() && Reg.isRenamable()) * MP_REG_FLAGS_RENAMABLE |
         (Reg.isDebug() && !Reg.getParent()->isDebugInstr()) * MP_REG_FLAGS_DEBUG_USE;
}

} // namespace

void exportOperands(Mirror &M, const MachineInstr &MI, std::vector<MpOperand> &Out) {
  for (unsigned Index : seq(MI.getNumOperands())) {
    const MachineOperand &Operand = MI.getOperand(Index);
    if (!Operand.isReg()) {
      auto Kind = [&] {
        return MI.isOperandSubregIdx(Index) ? MP_OPERAND_KIND_SUBREG_INDEX : MP_OPERAND_KIND_IMMEDIATE;
      };
      Out.push_back(Operand.isImm() ? operand(Kind(), 0, Operand.getImm()) : describe(M, Operand));
      if (Operand.getTargetFlags())
        Out.back().flags = exportTargetFlags(M, Operand);
      continue;
    }
    bool ShowsTie = Operand.isTied() && Operand.isUse() && MI.hasComplexRegisterTies();
    unsigned Tie = ShowsTie ? MI.findTiedOperandIdx(Index) + 1 : 0;
    if (Tie > UINT8_MAX)
      fail("function `" + M.MF.getName() + "` ties an operand past the 255th");
    Out.push_back(
        {MP_OPERAND_KIND_REGISTER, uint8_t(Tie), flagsOf(Operand), Operand.getReg().id(), Operand.getSubReg()});
  }
}

MachineOperand importOperand(Mirror &M, const MpOperand &Ours, const wire::Code &Code) {
  if (uint16_t Flags = Ours.flags; Ours.kind == MP_OPERAND_KIND_REGISTER) {
    bool IsDef = Flags & MP_REG_FLAGS_DEF;
    return MachineOperand::CreateReg(
        Ours.id, IsDef, Flags & MP_REG_FLAGS_IMPLICIT, !IsDef && Flags & MP_REG_FLAGS_KILLED,
        IsDef && Flags & MP_REG_FLAGS_DEAD, Flags & MP_REG_FLAGS_UNDEF, Flags & MP_REG_FLAGS_EARLY_CLOBBER, Ours.value,
        Flags & MP_REG_FLAGS_DEBUG_USE, Flags & MP_REG_FLAGS_INTERNAL, Flags & MP_REG_FLAGS_RENAMABLE);
  }
  MachineOperand Operand = rebuild(M, Ours, Code);
  StringRef Names = textAt(Code.target_flags, Ours.flags);
  std::optional<unsigned> TargetFlags = parseTargetFlags(M, Names);
  if (!TargetFlags)
    M.refuse("used `target-flags(" + Names + ")`, which the target does not have");
  Operand.setTargetFlags(*TargetFlags);
  return Operand;
}

} // namespace mirplug
