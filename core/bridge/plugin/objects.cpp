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
static MpStackObject exportStackObject(const MachineFrameInfo &Frame, int Index) {
  bool IsDead = Frame.isDeadObjectIndex(Index), IsFixed = Frame.isFixedObjectIndex(Index);
  auto Saved = find_if(Frame.getCalleeSavedInfo(),
                       [&](const CalleeSavedInfo &It) { return !It.isSpilledToReg() && It.getFrameIdx() == Index; });
  bool IsSaved = Saved != Frame.getCalleeSavedInfo().end();
  MpStackObject Out;
  Out.id = IsFixed ? Index - Frame.getObjectIndexBegin() : Index;
  Out.slot.size = IsDead ? 0 : Frame.getObjectSize(Index);
  Out.slot.align = IsDead ? 1 : Frame.getObjectAlign(Index).value();
  Out.slot.offset = IsDead ? 0 : Frame.getObjectOffset(Index);
  Out.flags = IsFixed * MP_STACK_OBJECT_FLAGS_FIXED |
              Frame.isSpillSlotObjectIndex(Index) * MP_STACK_OBJECT_FLAGS_SPILL_SLOT |
              (!IsFixed && Frame.isVariableSizedObjectIndex(Index)) * MP_STACK_OBJECT_FLAGS_VARIABLE_SIZED |
              (IsFixed && Frame.isImmutableObjectIndex(Index)) * MP_STACK_OBJECT_FLAGS_IMMUTABLE |
              (IsFixed && Frame.isAliasedObjectIndex(Index)) * MP_STACK_OBJECT_FLAGS_ALIASED |
              (IsSaved && Saved->isRestored()) * MP_STACK_OBJECT_FLAGS_RESTORED;
  Out.stack = stackOf(Frame.getStackID(Index));
  Out.saved_register = IsSaved ? Saved->getReg().id() : 0;
  return Out;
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

static wire::Lane exportLane(const Constant *Lane) {
  APInt Bits = isa<UndefValue>(Lane)   ? APInt()
               : isa<ConstantFP>(Lane) ? cast<ConstantFP>(Lane)->getValue().bitcastToAPInt()
                                       : cast<ConstantInt>(Lane)->getValue();
  MpLaneState State = isa<PoisonValue>(Lane)  ? MP_LANE_STATE_POISON
                      : isa<UndefValue>(Lane) ? MP_LANE_STATE_UNDEF
                                              : MP_LANE_STATE_DEFINED;
  return {State, Bits.zext(128).extractBitsAsZExtValue(64, 0), Bits.zext(128).extractBitsAsZExtValue(64, 64)};
}

static wire::PoolConstant exportConstant(uint32_t Id, const MachineConstantPoolEntry &Entry) {
  wire::PoolConstant Out{Id, Entry.getAlign().value(), {}, {}, {}};
  const Constant *Value = Entry.isMachineConstantPoolEntry() ? nullptr : Entry.Val.ConstVal;
  raw_string_ostream Text(Out.text);
  if (auto Lanes = Value ? lanesOf(*Value) : SmallVector<const Constant *>(); !Lanes.empty()) {
    Type *Lane = Lanes[0]->getType();
    Out.ty.kind = Lane->isIntegerTy() ? MP_TYPE_KIND_SCALAR : floatFormatOf(*Lane);
    Out.ty.lanes = Value->getType()->isVectorTy() * Lanes.size();
    Out.ty.size = Lane->getScalarSizeInBits();
    transform(Lanes, std::back_inserter(Out.lanes), exportLane);
  } else if (Value) {
    Value->printAsOperand(Text);
  } else {
    Entry.Val.MachineCPVal->print(Text);
  }
  return Out;
}

// That of the function's tables, or else the one that the target would give them.
static MachineJumpTableInfo::JTEntryKind entryKind(const MachineFunction &MF) {
  if (const MachineJumpTableInfo *Tables = MF.getJumpTableInfo())
    return Tables->getEntryKind();
  return MachineJumpTableInfo::JTEntryKind(MF.getSubtarget().getTargetLowering()->getJumpTableEncoding());
}

void exportObjects(const Mirror &M, wire::Objects &Out) {
  const MachineFrameInfo &Frame = M.MF.getFrameInfo();
  for (int Index : seq(Frame.getObjectIndexBegin(), Frame.getObjectIndexEnd()))
    (Index < 0 ? Out.fixed_stack : Out.stack).push_back(exportStackObject(Frame, Index));
  for (auto [Id, Entry] : enumerate(M.MF.getConstantPool()->getConstants()))
    Out.constants.push_back(exportConstant(Id, Entry));

  static_assert(MachineJumpTableInfo::EK_BlockAddress + 1 == MP_JUMP_TABLE_KIND_BLOCK_ADDRESS &&
                MachineJumpTableInfo::EK_LabelDifference32 + 1 == MP_JUMP_TABLE_KIND_LABEL_DIFFERENCE_32 &&
                MachineJumpTableInfo::EK_Custom32 + 1 == MP_JUMP_TABLE_KIND_CUSTOM_32);
  Out.jump_table_kind = entryKind(M.MF) + 1;
  if (const MachineJumpTableInfo *Tables = M.MF.getJumpTableInfo())
    for (const MachineJumpTableEntry &Table : Tables->getJumpTables()) {
      std::vector<MpBlock> &Blocks = Out.jump_tables.emplace_back();
      for (const MachineBasicBlock *To : Table.MBBs)
        if (To->getNumber() >= 0)
          Blocks.push_back(M.BlockHandles[To->getNumber()]);
    }
}

static void addStackObject(const MpStackObject &New, Mirror &M) {
  if (M.NewSlots.contains(New.id))
    return;
  Align Alignment(New.slot.align);
  if (Alignment > M.MF.getSubtarget().getFrameLowering()->getStackAlign() && !M.TRI.canRealignStack(M.MF))
    M.refuse("asked for a stack slot aligned to " + Twine(Alignment.value()) +
             ", but the stack can no longer be realigned");
  M.NewSlots[New.id] = M.MF.getFrameInfo().CreateStackObject(New.slot.size, Alignment, /*isSpillSlot=*/false);
}

static Constant *importLane(const wire::Lane &Value, Type *Lane) {
  MpLaneState State = Value.state;
  uint64_t Words[] = {Value.low, Value.high};
  APInt Bits(Lane->getScalarSizeInBits(), Words);
  if (State != MP_LANE_STATE_DEFINED)
    return State == MP_LANE_STATE_POISON ? PoisonValue::get(Lane) : UndefValue::get(Lane);
  return Lane->isIntegerTy() ? ConstantInt::get(Lane, Bits)
                             : ConstantFP::get(Lane, APFloat(Lane->getFltSemantics(), Bits));
}

static void addConstant(const wire::PoolConstant &New, Mirror &M) {
  LLVMContext &Context = M.MF.getFunction().getContext();
  Type *Float = floatType(Context, New.ty.kind);
  SmallVector<Constant *> Lanes;
  for (const wire::Lane &Lane : New.lanes)
    Lanes.push_back(importLane(Lane, Float ? Float : IntegerType::get(Context, New.ty.size)));
  Constant *Value = New.ty.lanes ? ConstantVector::get(Lanes) : Lanes[0];
  M.NewConstants[New.id] = M.MF.getConstantPool()->getConstantPoolIndex(Value, Align(New.align));
}

static void addJumpTable(const std::vector<MpBlock> &Handles, Mirror &M) {
  // AArch64 keeps the size of each table's entries to itself, from the moment at which it selects the branch.
  if (M.MF.getTarget().getTargetTriple().isAArch64() && M.Stage != MP_STAGE_GENERIC)
    M.refuse("made a jump table, which AArch64 can take only before instruction selection");
  std::vector<MachineBasicBlock *> Blocks;
  for (MpBlock Handle : Handles)
    Blocks.push_back(M.Blocks[Handle]);
  M.MF.getOrCreateJumpTableInfo(entryKind(M.MF))->createJumpTableIndex(Blocks);
}

void replayObjects(const wire::Objects &New, Mirror &M) {
  for (const MpStackObject &Object : New.stack)
    addStackObject(Object, M);
  for (const wire::PoolConstant &Constant : New.constants)
    addConstant(Constant, M);
  for (const std::vector<MpBlock> &Table : New.jump_tables)
    addJumpTable(Table, M);
}

} // namespace mirplug
