// Stack objects, the constant pool and jump tables, in both directions.
#include "mirror.h"

#include "llvm/CodeGen/MachineConstantPool.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace mirplug {

static MpStackId stackOf(uint8_t Id) {
  switch (Id) {
  case TargetStackID::Default:
    return MP_STACK_ID_DEFAULT;
  case TargetStackID::SGPRSpill:
    return MP_STACK_ID_SGPR_SPILL;
  case TargetStackID::ScalableVector:
    return MP_STACK_ID_SCALABLE_VECTOR;
  case TargetStackID::WasmLocal:
    return MP_STACK_ID_WASM_LOCAL;
#if LLVM_VERSION_MAJOR >= 22
  case TargetStackID::ScalablePredicateVector:
    return MP_STACK_ID_SCALABLE_PREDICATE_VECTOR;
#endif
  case TargetStackID::NoAlloc:
    return MP_STACK_ID_NO_ALLOC;
  }
  return MP_STACK_ID_OTHER;
}

// A dead object keeps its number, and has no size.
static void putStackObject(Writer &Out, const MachineFrameInfo &Frame, int Index) {
  bool IsDead = Frame.isDeadObjectIndex(Index), IsFixed = Frame.isFixedObjectIndex(Index);
  auto Saved = find_if(Frame.getCalleeSavedInfo(),
                       [&](const CalleeSavedInfo &It) { return !It.isSpilledToReg() && It.getFrameIdx() == Index; });
  bool IsSaved = Saved != Frame.getCalleeSavedInfo().end();
  Out.put64(IsDead ? 0 : Frame.getObjectSize(Index));
  Out.put64(IsDead ? 1 : Frame.getObjectAlign(Index).value());
  Out.put64(IsDead ? 0 : Frame.getObjectOffset(Index));
  Out.put32(IsFixed * MP_STACK_OBJECT_FLAGS_FIXED |
            Frame.isSpillSlotObjectIndex(Index) * MP_STACK_OBJECT_FLAGS_SPILL_SLOT |
            (!IsFixed && Frame.isVariableSizedObjectIndex(Index)) * MP_STACK_OBJECT_FLAGS_VARIABLE_SIZED |
            (IsFixed && Frame.isImmutableObjectIndex(Index)) * MP_STACK_OBJECT_FLAGS_IMMUTABLE |
            (IsFixed && Frame.isAliasedObjectIndex(Index)) * MP_STACK_OBJECT_FLAGS_ALIASED |
            (IsSaved && Saved->isRestored()) * MP_STACK_OBJECT_FLAGS_RESTORED);
  Out.put32(stackOf(Frame.getStackID(Index)));
  Out.put32(IsSaved ? Saved->getReg().id() : 0);
}

// None if the constant is opaque.
static SmallVector<const Constant *> lanesOf(const Constant &Value) {
  Type *Lane = Value.getType()->getScalarType();
  auto *Vector = dyn_cast<FixedVectorType>(Value.getType());
  if (!(Lane->isIntegerTy() || Lane->isFloatingPointTy()) || Value.getType()->isScalableTy() ||
      Lane->getScalarSizeInBits() > MP_POOL_ENTRY_MAX_LANE_BITS ||
      (Vector && Vector->getNumElements() > MP_POOL_ENTRY_MAX_LANES))
    return {};
  SmallVector<const Constant *> Lanes;
  for (unsigned Index = 0; Index < (Vector ? Vector->getNumElements() : 1); ++Index)
    if (!isa_and_nonnull<ConstantInt, ConstantFP, UndefValue>(
            Lanes.emplace_back(Vector ? Value.getAggregateElement(Index) : &Value)))
      return {};
  return Lanes;
}

static void putLane(Writer &Out, const Constant *Lane) {
  APInt Bits = isa<UndefValue>(Lane)   ? APInt()
               : isa<ConstantFP>(Lane) ? cast<ConstantFP>(Lane)->getValue().bitcastToAPInt()
                                       : cast<ConstantInt>(Lane)->getValue();
  Out.put32(isa<PoisonValue>(Lane)  ? MP_LANE_STATE_POISON
            : isa<UndefValue>(Lane) ? MP_LANE_STATE_UNDEF
                                    : MP_LANE_STATE_DEFINED);
  for (unsigned Start : {0, 64})
    Out.put64(Bits.zext(128).extractBitsAsZExtValue(64, Start));
}

static void putConstant(Writer &Out, const Mirror &M, const MachineConstantPoolEntry &Entry) {
  Out.put64(Entry.getAlign().value());
  const Constant *Value = Entry.isMachineConstantPoolEntry() ? nullptr : Entry.Val.ConstVal;
  if (auto Lanes = Value ? lanesOf(*Value) : SmallVector<const Constant *>(); !Lanes.empty()) {
    Type *Lane = Lanes[0]->getType();
    Out.put32((Lane->isIntegerTy() ? MP_TYPE_KIND_SCALAR : floatFormatOf(*Lane)) |
              Value->getType()->isVectorTy() * Lanes.size() << 16);
    Out.put32(Lane->getScalarSizeInBits());
    return Out.each(Lanes, [&](const Constant *Each) { putLane(Out, Each); });
  }
  SmallString<64> Text;
  raw_svector_ostream OS(Text);
  if (Value)
    Value->printAsOperand(OS);
  else
    Entry.Val.MachineCPVal->print(OS);
  putType(Out, M, LLT());
  Out.putText(Text);
}

// That of the function's tables, or else the one that the target would give them.
static MachineJumpTableInfo::JTEntryKind entryKind(const MachineFunction &MF) {
  if (const MachineJumpTableInfo *Tables = MF.getJumpTableInfo())
    return Tables->getEntryKind();
  return MachineJumpTableInfo::JTEntryKind(MF.getSubtarget().getTargetLowering()->getJumpTableEncoding());
}

void putObjects(Writer &Out, const Mirror &M) {
  const MachineFrameInfo &Frame = M.MF.getFrameInfo();
  for (auto Indices : {seq(Frame.getObjectIndexBegin(), 0), seq(0, Frame.getObjectIndexEnd())})
    Out.each(Indices, [&](int Index) { putStackObject(Out, Frame, Index); });
  Out.each(M.MF.getConstantPool()->getConstants(), [&](const auto &Entry) { putConstant(Out, M, Entry); });

  static_assert(MachineJumpTableInfo::EK_BlockAddress + 1 == MP_JUMP_TABLE_KIND_BLOCK_ADDRESS &&
                MachineJumpTableInfo::EK_LabelDifference32 + 1 == MP_JUMP_TABLE_KIND_LABEL_DIFFERENCE_32 &&
                MachineJumpTableInfo::EK_Custom32 + 1 == MP_JUMP_TABLE_KIND_CUSTOM_32);
  Out.put32(entryKind(M.MF) + 1);
  const MachineJumpTableInfo *Tables = M.MF.getJumpTableInfo();
  auto IsPlaced = [&](const MachineBasicBlock *Block) { return Block->getNumber() >= 0; };
  Out.each(Tables ? ArrayRef(Tables->getJumpTables()) : ArrayRef<MachineJumpTableEntry>(), [&](const auto &Table) {
    Out.each(make_filter_range(Table.MBBs, IsPlaced), [&](auto *To) { Out.put32(M.BlockHandles[To->getNumber()]); });
  });
}

static void takeStackObject(Reader &In, Mirror &M) {
  uint32_t Id = In.take32();
  uint64_t Size = In.take64();
  Align Alignment(In.take64());
  if (Alignment > M.MF.getSubtarget().getFrameLowering()->getStackAlign() && !M.TRI.canRealignStack(M.MF))
    M.refuse("asked for a stack slot aligned to " + Twine(Alignment.value()) +
             ", but the stack can no longer be realigned");
  M.NewSlots[Id] = M.MF.getFrameInfo().CreateStackObject(Size, Alignment, /*isSpillSlot=*/false);
}

static Constant *takeLane(Reader &In, Type *Lane) {
  MpLaneState State = In.take32();
  uint64_t Words[] = {In.take64(), In.take64()};
  APInt Bits(Lane->getScalarSizeInBits(), Words);
  if (State != MP_LANE_STATE_DEFINED)
    return State == MP_LANE_STATE_POISON ? PoisonValue::get(Lane) : UndefValue::get(Lane);
  return Lane->isIntegerTy() ? ConstantInt::get(Lane, Bits)
                             : ConstantFP::get(Lane, APFloat(Lane->getFltSemantics(), Bits));
}

static void takeConstant(Reader &In, Mirror &M) {
  LLVMContext &Context = M.MF.getFunction().getContext();
  uint32_t Id = In.take32();
  Align Alignment(In.take64());
  uint32_t Shape = In.take32(), Size = In.take32();
  Type *Float = floatType(Context, MpTypeKind(Shape));
  SmallVector<Constant *> Lanes;
  In.each([&] { Lanes.push_back(takeLane(In, Float ? Float : IntegerType::get(Context, Size))); });
  Constant *Value = Shape >> 16 ? ConstantVector::get(Lanes) : Lanes[0];
  M.NewConstants[Id] = M.MF.getConstantPool()->getConstantPoolIndex(Value, Alignment);
}

static void takeJumpTable(Reader &In, Mirror &M) {
  // AArch64 keeps the size of each table's entries to itself, from the moment at which it selects the branch.
  if (M.MF.getTarget().getTargetTriple().isAArch64() && M.Stage != MP_STAGE_GENERIC)
    M.refuse("made a jump table, which AArch64 can take only before instruction selection");
  std::vector<MachineBasicBlock *> Blocks;
  In.each([&] { Blocks.push_back(M.Blocks[In.take32()]); });
  M.MF.getOrCreateJumpTableInfo(entryKind(M.MF))->createJumpTableIndex(Blocks);
}

void takeObjects(Reader &In, Mirror &M) {
  In.each([&] { takeStackObject(In, M); });
  In.each([&] { takeConstant(In, M); });
  In.each([&] { takeJumpTable(In, M); });
}

} // namespace mirplug
