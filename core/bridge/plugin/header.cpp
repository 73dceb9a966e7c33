// What surrounds a function's body: its properties, its frame as a whole, and what is noted of registers and calls.
#include "mirror.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace mirplug {

using Property = MachineFunctionProperties::Property;

static MpFunctionFlags flagsOf(const Mirror &M) {
  const MachineFunction &MF = M.MF;
  auto Has = [&](Property Which) { return MF.getProperties().hasProperty(Which); };
  return MF.exposesReturnsTwice() * MP_FUNCTION_FLAGS_EXPOSES_RETURNS_TWICE |
         Has(Property::Legalized) * MP_FUNCTION_FLAGS_LEGALIZED |
         Has(Property::RegBankSelected) * MP_FUNCTION_FLAGS_REG_BANK_SELECTED |
         (M.Stage != MP_STAGE_GENERIC) * MP_FUNCTION_FLAGS_SELECTED |
         Has(Property::TracksLiveness) * MP_FUNCTION_FLAGS_TRACKS_LIVENESS |
         MF.hasWinCFI() * MP_FUNCTION_FLAGS_HAS_WIN_CFI | Has(Property::NoPHIs) * MP_FUNCTION_FLAGS_NO_PHIS |
         Has(Property::IsSSA) * MP_FUNCTION_FLAGS_IS_SSA | Has(Property::NoVRegs) * MP_FUNCTION_FLAGS_NO_VREGS |
         MF.hasFakeUses() * MP_FUNCTION_FLAGS_HAS_FAKE_USES | MF.callsEHReturn() * MP_FUNCTION_FLAGS_CALLS_EH_RETURN |
         MF.callsUnwindInit() * MP_FUNCTION_FLAGS_CALLS_UNWIND_INIT |
         MF.hasEHContTarget() * MP_FUNCTION_FLAGS_HAS_EH_CONT_TARGET |
         MF.hasEHScopes() * MP_FUNCTION_FLAGS_HAS_EH_SCOPES | MF.hasEHFunclets() * MP_FUNCTION_FLAGS_HAS_EH_FUNCLETS |
         MF.isOutlined() * MP_FUNCTION_FLAGS_IS_OUTLINED | MF.useDebugInstrRef() * MP_FUNCTION_FLAGS_DEBUG_INSTR_REF |
         Has(Property::FailsVerification) * MP_FUNCTION_FLAGS_FAILS_VERIFICATION |
         Has(Property::TracksDebugUserValues) * MP_FUNCTION_FLAGS_TRACKS_DEBUG_USER_VALUES;
}

static void putFrame(Writer &Out, const MachineFrameInfo &Frame) {
  Out.put64(Frame.getStackSize());
  Out.put64(Frame.getOffsetAdjustment());
  Out.put64(Frame.getMaxAlign().value());
  Out.put64(Frame.getLocalFrameSize());
  Out.put32(Frame.isMaxCallFrameSizeComputed() ? Frame.getMaxCallFrameSize() : MP_FRAME_INFO_NOT_COMPUTED);
  Out.put32(Frame.isFrameAddressTaken() * MP_FRAME_FLAGS_FRAME_ADDRESS_TAKEN |
            Frame.isReturnAddressTaken() * MP_FRAME_FLAGS_RETURN_ADDRESS_TAKEN |
            Frame.hasStackMap() * MP_FRAME_FLAGS_HAS_STACK_MAP |
            Frame.hasPatchPoint() * MP_FRAME_FLAGS_HAS_PATCH_POINT |
            Frame.adjustsStack() * MP_FRAME_FLAGS_ADJUSTS_STACK | Frame.hasCalls() * MP_FRAME_FLAGS_HAS_CALLS |
            Frame.hasOpaqueSPAdjustment() * MP_FRAME_FLAGS_HAS_OPAQUE_SP_ADJUSTMENT |
            Frame.hasVAStart() * MP_FRAME_FLAGS_HAS_VA_START |
            Frame.hasMustTailInVarArgFunc() * MP_FRAME_FLAGS_HAS_MUST_TAIL_IN_VARARG_FUNCTION |
            Frame.hasTailCall() * MP_FRAME_FLAGS_HAS_TAIL_CALL |
            Frame.isCalleeSavedInfoValid() * MP_FRAME_FLAGS_CALLEE_SAVED_INFO_VALID);
}

static void putRegisterNotes(Writer &Out, const MachineRegisterInfo &MRI) {
  Out.each(MRI.liveins(), [&](auto Live) {
    Out.put32(Live.first.id());
    // The allocator drops the virtual registers, and leaves their numbers here.
    Out.put32(Live.second.isVirtual() && Live.second.virtRegIndex() < MRI.getNumVirtRegs() ? Live.second.id() : 0);
  });
  auto HintOf = [&](unsigned Index) { return MRI.getSimpleHint(Register::index2VirtReg(Index)).id(); };
  Out.each(to_vector(make_filter_range(seq(MRI.getNumVirtRegs()), HintOf)), [&](unsigned Index) {
    Out.put32(Index);
    Out.put32(HintOf(Index));
  });
}

static void putCallArguments(Writer &Out, const Mirror &M) {
  const auto &Sites = M.MF.getCallSitesInfo();
  auto IsNoted = [&](size_t Handle) { return M.Insts[Handle]->isCall() && Sites.contains(M.Insts[Handle]); };
  Out.each(to_vector(make_filter_range(seq<size_t>(Sites.empty() ? 0 : M.Insts.size()), IsNoted)), [&](size_t Handle) {
    Out.put32(Handle);
    Out.each(Sites.at(M.Insts[Handle]).ArgRegPairs, [&](auto Argument) {
      Out.put32(Argument.ArgNo);
      Out.put32(Argument.Reg.id());
    });
  });
}

void putHeader(Writer &Out, const Mirror &M) {
  Out.put32(M.Stage);
  Out.put64(M.MF.getAlignment().value());
  Out.put32(flagsOf(M));
  putFrame(Out, M.MF.getFrameInfo());
  putObjects(Out, M);
  putRegisterNotes(Out, M.MF.getRegInfo());
  putCallArguments(Out, M);
  putTargetInfo(Out, M.MF);
}

// Those that an edit can change.
void takeProperties(Reader &In, Mirror &M) {
  M.HasNewCalls = In.take32();
  MpFunctionFlags Flags = In.take32();
  if (!(Flags & MP_FUNCTION_FLAGS_NO_PHIS))
    M.MF.getProperties().reset(Property::NoPHIs);
  if (!(Flags & MP_FUNCTION_FLAGS_NO_VREGS))
    M.MF.getProperties().reset(Property::NoVRegs);
  M.MF.setHasFakeUses(Flags & MP_FUNCTION_FLAGS_HAS_FAKE_USES);
  MpFrameFlags OfFrame = In.take32();
  MachineFrameInfo &Frame = M.MF.getFrameInfo();
  Frame.setHasCalls(OfFrame & MP_FRAME_FLAGS_HAS_CALLS);
  Frame.setAdjustsStack(OfFrame & MP_FRAME_FLAGS_ADJUSTS_STACK);
  Frame.setHasTailCall(OfFrame & MP_FRAME_FLAGS_HAS_TAIL_CALL);
  Frame.setHasStackMap(OfFrame & MP_FRAME_FLAGS_HAS_STACK_MAP);
  Frame.setHasPatchPoint(OfFrame & MP_FRAME_FLAGS_HAS_PATCH_POINT);
}

} // namespace mirplug
