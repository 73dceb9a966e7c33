// Memory operands, in both directions.
#include "mirror.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace mirplug {
namespace {

using Access = MachineMemOperand;
using Base = decltype(MachinePointerInfo::V);

constexpr std::pair<uint32_t, Access::Flags> FlagPairs[] = {
    {MP_MEMORY_FLAGS_VOLATILE, Access::MOVolatile},
    {MP_MEMORY_FLAGS_NON_TEMPORAL, Access::MONonTemporal},
    {MP_MEMORY_FLAGS_DEREFERENCEABLE, Access::MODereferenceable},
    {MP_MEMORY_FLAGS_INVARIANT, Access::MOInvariant},
    {MP_MEMORY_FLAGS_LOAD, Access::MOLoad},
    {MP_MEMORY_FLAGS_STORE, Access::MOStore}};

// In the order of MpOrdering.
constexpr AtomicOrdering Orderings[] = {AtomicOrdering::NotAtomic,
                                        AtomicOrdering::Unordered,
                                        AtomicOrdering::Monotonic,
                                        AtomicOrdering::Acquire,
                                        AtomicOrdering::Release,
                                        AtomicOrdering::AcquireRelease,
                                        AtomicOrdering::SequentiallyConsistent};

uint32_t numberOf(AtomicOrdering Ordering) { return find(Orderings, Ordering) - Orderings; }

// Calls Visit with each of the flags that are the target's own, and its quoted name.
template <typename F> void eachTargetFlag(const Mirror &M, uint32_t Among, F Visit) {
  for (Access::Flags Flag :
       {Access::MOTargetFlag1, Access::MOTargetFlag2, Access::MOTargetFlag3, Access::MOTargetFlag4}) {
    if (!(Among & Flag))
      continue;
    std::string Name = utostr(Flag);
    for (auto [Named, Spelling] : M.TII.getSerializableMachineMemOperandTargetFlags())
      if (Named == Flag)
        Name = Spelling;
    Visit(Flag, '"' + Name + '"');
  }
}

void printBase(raw_ostream &OS, Mirror &M, const Access &Memory) {
  if (const Value *Pointer = Memory.getValue()) {
    OS << (isa<GlobalValue>(Pointer) ? "@" : "%ir.");
    if (Pointer->hasName())
      printSymbol(OS, Pointer->getName());
    else
      OS << M.serial(Pointer);
  } else if (auto *Slot = dyn_cast_or_null<FixedStackPseudoSourceValue>(Memory.getPseudoValue())) {
    int Index = Slot->getFrameIndex();
    OS << (Index < 0 ? "%fixed-stack." : "%stack.") << (Index < 0 ? Index - M.firstFrameIndex() : Index);
  } else if (const PseudoSourceValue *Area = Memory.getPseudoValue()) {
    StringRef Name = Area->isStack()          ? "stack"
                     : Area->isGOT()          ? "got"
                     : Area->isJumpTable()    ? "jump-table"
                     : Area->isConstantPool() ? "constant-pool"
                                              : "";
    if (Name.empty())
      OS << "custom \"" << M.serial(Area) << '"';
    OS << Name;
  }
}

// An address that is based on nothing may be anywhere, so forgetting a base that we cannot name is sound.
Base findBase(const Mirror &M, StringRef Text) {
  int Number;
  if (void *Seen = M.find<void>(Sort::Base, Text))
    return Base::getFromOpaqueValue(Seen);
  if (Text.consume_front("%stack.") && !Text.consumeInteger(10, Number))
    return MachinePointerInfo::getFixedStack(M.MF, M.frameIndex(Number)).V;
  if (Text == "constant-pool")
    return MachinePointerInfo::getConstantPool(M.MF).V;
  if (Text == "jump-table")
    return MachinePointerInfo::getJumpTable(M.MF).V;
  if (Text.consume_front("@"))
    return static_cast<const Value *>(M.MF.getFunction().getParent()->getNamedValue(unquoted(Text)));
  return static_cast<const Value *>(nullptr);
}

void printAliasing(raw_ostream &OS, Mirror &M, const Access &Memory) {
  AAMDNodes Nodes = Memory.getAAInfo();
  const std::pair<const char *, const MDNode *> Attached[] = {
      {"tbaa", Nodes.TBAA},
      {"tbaa.struct", Nodes.TBAAStruct},
      {"alias.scope", Nodes.Scope},
      {"noalias", Nodes.NoAlias},
      {"range", Memory.getRanges()},
#if LLVM_VERSION_MAJOR >= 22
      {"noalias.addrspace", Nodes.NoAliasAddrSpace},
#endif
  };
  ListSeparator Separator;
  for (auto [Key, Node] : Attached)
    if (Node)
      OS << Separator << '!' << Key << " !" << M.serial(Node);
}

// The alignment that goes without saying; 0 if none does.
uint64_t naturalAlignment(LLT Type) { return Type.isValid() ? Type.getSizeInBytes().getKnownMinValue() : 0; }

} // namespace

void putAccess(Writer &Out, Mirror &M, const Access &Memory) {
  uint32_t Flags = 0;
  for (auto [Ours, Theirs] : FlagPairs)
    Flags |= Memory.getFlags() & Theirs ? Ours : 0;
  Out.put32(Flags | numberOf(Memory.getSuccessOrdering()) << 16 | numberOf(Memory.getFailureOrdering()) << 24);
  Out.put32(Memory.getAddrSpace());
  putType(Out, M, Memory.getMemoryType());
  Out.put64(Memory.getOffset());
  uint64_t Alignment = Memory.getAlign().value(), BaseAlignment = Memory.getBaseAlign().value();
  Out.put64(Alignment == naturalAlignment(Memory.getMemoryType()) ? 0 : Alignment);
  Out.put64(BaseAlignment == Alignment ? 0 : BaseAlignment);

  SmallString<64> Text;
  raw_svector_ostream OS(Text);
  auto PutText = [&](Sort Kind, const void *Object) {
    M.putName(Out, Text, Kind, Object);
    Text.clear();
  };
  printBase(OS, M, Memory);
  PutText(Sort::Base, Memory.getPointerInfo().V.getOpaqueValue());
  if (Memory.getSyncScopeID() != SyncScope::System)
    OS << '"' << M.MF.getFunction().getContext().getSyncScopeName(Memory.getSyncScopeID()).value_or("") << '"';
  PutText(Sort::Plain, nullptr);
  eachTargetFlag(M, Memory.getFlags(), [&](Access::Flags, StringRef Name) { OS << (Text.empty() ? "" : " ") << Name; });
  PutText(Sort::Plain, nullptr);
  printAliasing(OS, M, Memory);
  PutText(Sort::Aliasing, &Memory);
}

Access *takeAccess(Reader &In, Mirror &M) {
  uint32_t Head = In.take32();
  MachinePointerInfo Address(In.take32());
  LLT Type = takeType(In, M);
  Address.Offset = In.take64();
  uint64_t Alignment = In.take64(), BaseAlignment = In.take64();
  Address.V = findBase(M, M.takeName(In));
  StringRef Scope = M.takeName(In), TargetFlags = M.takeName(In);
  const Access *Aliasing = M.find<Access>(Sort::Aliasing, M.takeName(In));

  Access::Flags Flags = Access::MONone;
  for (auto [Ours, Theirs] : FlagPairs)
    Flags |= Head & Ours ? Theirs : Access::MONone;
  eachTargetFlag(M, TargetFlags.empty() ? 0 : UINT32_MAX, [&](Access::Flags Flag, StringRef Name) {
    Flags |= TargetFlags.contains(Name) ? Flag : Access::MONone;
  });
  uint64_t Stated = BaseAlignment ? BaseAlignment : Alignment ? Alignment : naturalAlignment(Type);
  size_t Success = Head >> 16 & UINT8_MAX, Failure = Head >> 24;
  if (std::max(Success, Failure) >= std::size(Orderings))
    M.refuse("made a memory operand with an ordering that does not exist");
  return M.MF.getMachineMemOperand(
      Address, Flags, Type, Align(Stated ? Stated & -Stated : 1), Aliasing ? Aliasing->getAAInfo() : AAMDNodes(),
      Aliasing ? Aliasing->getRanges() : nullptr,
      M.MF.getFunction().getContext().getOrInsertSyncScopeID(unquoted(Scope)), Orderings[Success], Orderings[Failure]);
}

} // namespace mirplug
