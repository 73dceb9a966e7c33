// Names, types and flags, in both directions.
#include "mirror.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DataLayout.h"

using namespace llvm;

namespace mirplug {

void Room::clear() {
  auto Clear = [](auto &...Each) { (Each.clear(), ...); };
  auto &[Heads, Operands, Accesses, Names, Flags] = Message.code;
  Clear(Heads, Operands, Accesses, Names.bytes, Names.ends, Flags.bytes, Flags.ends);
  Clear(Message.vregs, Message.blocks, Message.edges, Message.live_ins);
  Clear(Message.objects.fixed_stack, Message.objects.stack, Message.objects.constants, Message.objects.jump_tables);
  Clear(Blocks, Insts, Nodes, Values, ByText, ByObject, Meanings, ByAliasing);
}

MpName Mirror::addName(Sort Kind, const void *Object, StringRef Text) {
  if (Text.empty())
    return 0;
  MpName &Name = ByText[Text];
  if (!Name)
    Name = addText(Message.code.names, Text);
  if (Object) {
    ByObject[{uint8_t(Kind), Object}] = Name;
    Meanings.try_emplace({uint8_t(Kind), Name}, Object);
  }
  return Name;
}

MDNode *findMetadata(const Mirror &M, MpName Name, const wire::Code &Code) {
  if (std::optional<uint32_t> Number = numberIn(wire::Series::Metadata, Name))
    return const_cast<MDNode *>(M.Nodes.Objects[*Number]);
  if (Name)
    M.refuse("used the metadata `" + textAt(Code.names, Name) +
             "`; inside a compiler, only what the function has can be used");
  return nullptr;
}

MpType exportType(const Mirror &M, LLT Type) {
  if (!Type.isValid())
    return {};
  LLT Lane = Type.getScalarType();
  uint32_t Lanes = Type.isVector() ? Type.getElementCount().getKnownMinValue() : 0;
  if (Lanes > UINT16_MAX)
    fail("function `" + M.MF.getName() + "` has a vector of more than 65535 lanes");
  return {MpTypeKind(Lane.isPointer() ? MP_TYPE_KIND_POINTER : MP_TYPE_KIND_SCALAR), Type.isScalableVector(),
          uint16_t(Lanes), Lane.isPointer() ? Lane.getAddressSpace() : Lane.getScalarSizeInBits()};
}

LLT importType(const Mirror &M, MpType Type) {
  if (Type.kind == MP_TYPE_KIND_NONE)
    return LLT();
  LLT Lane = Type.kind == MP_TYPE_KIND_POINTER
                 ? LLT::pointer(Type.size, M.MF.getDataLayout().getPointerSizeInBits(Type.size))
                 : LLT::scalar(Type.size);
  return Type.lanes ? LLT::scalarOrVector(ElementCount::get(Type.lanes, Type.scalable), Lane) : Lane;
}

static constexpr std::pair<MpTypeKind, Type::TypeID> FloatFormats[] = {
    {MP_TYPE_KIND_HALF, Type::HalfTyID},          {MP_TYPE_KIND_BFLOAT, Type::BFloatTyID},
    {MP_TYPE_KIND_FLOAT, Type::FloatTyID},        {MP_TYPE_KIND_DOUBLE, Type::DoubleTyID},
    {MP_TYPE_KIND_X86_FP80, Type::X86_FP80TyID},  {MP_TYPE_KIND_FP128, Type::FP128TyID},
    {MP_TYPE_KIND_PPC_FP128, Type::PPC_FP128TyID}};

MpTypeKind floatFormatOf(const Type &Type) {
  for (auto [Ours, Theirs] : FloatFormats)
    if (Type.getTypeID() == Theirs)
      return Ours;
  return MP_TYPE_KIND_NONE;
}

Type *floatType(LLVMContext &Context, MpTypeKind Format) {
  for (auto [Ours, Theirs] : FloatFormats)
    if (Format == Ours)
      return Type::getPrimitiveType(Context, Theirs);
  return nullptr;
}

void printSymbol(raw_ostream &OS, StringRef Name) {
  auto IsPlain = [](char Letter) { return isAlnum(Letter) || StringRef("_-.$").contains(Letter); };
  if (!Name.empty() && !isDigit(Name[0]) && all_of(Name, IsPlain)) {
    OS << Name;
    return;
  }
  OS << '"';
  for (unsigned char Letter : Name)
    if (isPrint(Letter) && Letter != '"' && Letter != '\\')
      OS << Letter;
    else
      OS << '\\' << hexdigit(Letter >> 4) << hexdigit(Letter & 15);
  OS << '"';
}

std::string unquoted(StringRef Spelling) {
  if (!Spelling.consume_front("\""))
    return Spelling.str();
  std::string Name;
  for (Spelling.consume_back("\""); !Spelling.empty();) {
    bool IsEscape = Spelling.size() >= 3 && Spelling[0] == '\\' && isHexDigit(Spelling[1]) && isHexDigit(Spelling[2]);
    Name += IsEscape ? hexFromNibbles(Spelling[1], Spelling[2]) : Spelling[0];
    Spelling = Spelling.drop_front(IsEscape ? 3 : 1);
  }
  return Name;
}

static constexpr std::pair<uint32_t, uint32_t> InstFlagPairs[] = {
    {MP_INST_FLAGS_FRAME_SETUP, MachineInstr::FrameSetup},
    {MP_INST_FLAGS_FRAME_DESTROY, MachineInstr::FrameDestroy},
    {MP_INST_FLAGS_NO_NANS, MachineInstr::FmNoNans},
    {MP_INST_FLAGS_NO_INFS, MachineInstr::FmNoInfs},
    {MP_INST_FLAGS_NO_SIGNED_ZEROS, MachineInstr::FmNsz},
    {MP_INST_FLAGS_ALLOW_RECIPROCAL, MachineInstr::FmArcp},
    {MP_INST_FLAGS_CONTRACT, MachineInstr::FmContract},
    {MP_INST_FLAGS_APPROXIMATE, MachineInstr::FmAfn},
    {MP_INST_FLAGS_REASSOCIATE, MachineInstr::FmReassoc},
    {MP_INST_FLAGS_NO_UNSIGNED_WRAP, MachineInstr::NoUWrap},
    {MP_INST_FLAGS_NO_SIGNED_WRAP, MachineInstr::NoSWrap},
    {MP_INST_FLAGS_EXACT, MachineInstr::IsExact},
    {MP_INST_FLAGS_NO_FP_EXCEPT, MachineInstr::NoFPExcept},
    {MP_INST_FLAGS_NO_MERGE, MachineInstr::NoMerge},
    {MP_INST_FLAGS_UNPREDICTABLE, MachineInstr::Unpredictable},
    {MP_INST_FLAGS_NO_CONVERGENT, MachineInstr::NoConvergent},
    {MP_INST_FLAGS_NON_NEGATIVE, MachineInstr::NonNeg},
    {MP_INST_FLAGS_DISJOINT, MachineInstr::Disjoint},
    {MP_INST_FLAGS_NO_UNSIGNED_SIGNED_WRAP, MachineInstr::NoUSWrap},
    {MP_INST_FLAGS_SAME_SIGN, MachineInstr::SameSign},
#if LLVM_VERSION_MAJOR >= 22
    {MP_INST_FLAGS_IN_BOUNDS, MachineInstr::InBounds},
    {MP_INST_FLAGS_LIVE_RANGE_SPLIT, MachineInstr::LRSplit},
#endif
    {MP_INST_FLAGS_BUNDLED, MachineInstr::BundledPred},
};

uint32_t toOurFlags(uint32_t Flags) {
  uint32_t Result = 0;
  for (auto [Ours, Theirs] : InstFlagPairs)
    Result |= Flags & Theirs ? Ours : 0;
  return Result;
}

uint32_t toLlvmFlags(uint32_t Flags) {
  uint32_t Result = 0;
  for (auto [Ours, Theirs] : InstFlagPairs)
    Result |= Flags & Ours ? Theirs : 0;
  return Result;
}

} // namespace mirplug
