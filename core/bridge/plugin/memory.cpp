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

constexpr std::pair<uint32_t, Access::Flags> AccessFlagPairs[] = {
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

MpOrdering numberOf(AtomicOrdering Ordering) { return find(Orderings, Ordering) - Orderings; }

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
    OS << "%fixed-stack." << Slot->getFrameIndex() - M.firstFrameIndex();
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

MpName nameBase(Mirror &M, const Access &Memory) {
  if (const Value *Pointer = Memory.getValue(); Pointer && !Pointer->hasName() && !isa<GlobalValue>(Pointer))
    return M.Values.of(Pointer, wire::Series::Value);
  auto *Slot = dyn_cast_or_null<FixedStackPseudoSourceValue>(Memory.getPseudoValue());
  if (Slot && Slot->getFrameIndex() >= 0)
    return nameIn(wire::Series::StackObject, Slot->getFrameIndex());
  Base Pointer = Memory.getPointerInfo().V;
  return Pointer ? M.name(Sort::Base, Pointer.getOpaqueValue(), [&](raw_ostream &OS) { printBase(OS, M, Memory); }) : 0;
}

// An address that is based on nothing may be anywhere, so forgetting a base that we cannot name is sound.
Base findBase(const Mirror &M, MpName Name, const wire::Code &Code) {
  if (std::optional<uint32_t> Number = numberIn(wire::Series::Value, Name))
    return M.Values.Objects[*Number];
  if (std::optional<uint32_t> Number = numberIn(wire::Series::StackObject, Name))
    return MachinePointerInfo::getFixedStack(M.MF, *Number).V;
  StringRef Text = textAt(Code.names, Name);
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
      OS << Separator << '!' << Key << " !"
         << *numberIn(wire::Series::Metadata, M.Nodes.of(Node, wire::Series::Metadata));
}

MpName nameAliasing(Mirror &M, const Access &Memory) {
  auto Spell = [&] { return M.name(Sort::Aliasing, &Memory, [&](raw_ostream &OS) { printAliasing(OS, M, Memory); }); };
  if (Memory.getRanges())
    return Spell();
  MpName &Name = M.ByAliasing[Memory.getAAInfo()];
  return Name ? Name : Name = Spell();
}

// The alignment that goes without saying; 0 if none does.
uint64_t naturalAlignment(LLT Type) { return Type.isValid() ? Type.getSizeInBytes().getKnownMinValue() : 0; }

} // namespace

MpMemoryAccess exportAccess(Mirror &M, const Access &Memory) {
  MpMemoryAccess Out{};
  for (auto [Ours, Theirs] : AccessFlagPairs)
    Out.flags |= Memory.getFlags() & Theirs ? Ours : 0;
  Out.ordering = numberOf(Memory.getSuccessOrdering());
  Out.failure_ordering = numberOf(Memory.getFailureOrdering());
  Out.address_space = Memory.getAddrSpace();
  Out.ty = exportType(M, Memory.getMemoryType());
  Out.offset = Memory.getOffset();
  uint64_t Alignment = Memory.getAlign().value(), BaseAlignment = Memory.getBaseAlign().value();
  Out.align = Alignment == naturalAlignment(Memory.getMemoryType()) ? 0 : Alignment;
  Out.base_align = BaseAlignment == Alignment ? 0 : BaseAlignment;

  Out.base = nameBase(M, Memory);
  if (Memory.getSyncScopeID() != SyncScope::System)
    Out.scope = M.name(Sort::Plain, nullptr, [&](raw_ostream &OS) {
      StringRef Name = M.MF.getFunction().getContext().getSyncScopeName(Memory.getSyncScopeID()).value_or("");
      printEscapedString(Name, OS << '"');
      OS << '"';
    });
  if (Memory.getFlags() >= Access::MOTargetFlag1)
    Out.target_flags = M.name(Sort::Plain, nullptr, [&](raw_ostream &OS) {
      ListSeparator Separator(" ");
      eachTargetFlag(M, Memory.getFlags(), [&](Access::Flags, StringRef Name) { OS << Separator << Name; });
    });
  if (Memory.getAAInfo() || Memory.getRanges())
    Out.metadata = nameAliasing(M, Memory);
  return Out;
}

Access *importAccess(Mirror &M, const MpMemoryAccess &Memory, const wire::Code &Code) {
  MachinePointerInfo Address(Memory.address_space, Memory.offset);
  LLT Type = importType(M, Memory.ty);
  Address.V = findBase(M, Memory.base, Code);
  StringRef Scope = textAt(Code.names, Memory.scope), TargetFlags = textAt(Code.names, Memory.target_flags);
  const Access *Aliasing = M.find<Access>(Sort::Aliasing, textAt(Code.names, Memory.metadata));

  Access::Flags Flags = Access::MONone;
  for (auto [Ours, Theirs] : AccessFlagPairs)
    Flags |= Memory.flags & Ours ? Theirs : Access::MONone;
  eachTargetFlag(M, TargetFlags.empty() ? 0 : UINT32_MAX, [&](Access::Flags Flag, StringRef Name) {
    Flags |= TargetFlags.contains(Name) ? Flag : Access::MONone;
  });
  uint64_t Stated = Memory.base_align ? Memory.base_align : Memory.align ? Memory.align : naturalAlignment(Type);
  size_t Success = Memory.ordering, Failure = Memory.failure_ordering;
  if (std::max(Success, Failure) >= std::size(Orderings))
    M.refuse("made a memory operand with an ordering that does not exist");
  return M.MF.getMachineMemOperand(
      Address, Flags, Type, Align(Stated ? Stated & -Stated : 1), Aliasing ? Aliasing->getAAInfo() : AAMDNodes(),
      Aliasing ? Aliasing->getRanges() : nullptr,
      M.MF.getFunction().getContext().getOrInsertSyncScopeID(unquoted(Scope)), Orderings[Success], Orderings[Failure]);
}

} // namespace mirplug
