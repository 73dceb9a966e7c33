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

static MpFrameInfo exportFrame(const MachineFrameInfo &Frame) {
  MpFrameInfo Out;
  Out.stack_size = Frame.getStackSize();
  Out.offset_adjustment = Frame.getOffsetAdjustment();
  Out.max_align = Frame.getMaxAlign().value();
  Out.local_frame_size = Frame.getLocalFrameSize();
  Out.max_call_frame_size =
      Frame.isMaxCallFrameSizeComputed() ? Frame.getMaxCallFrameSize() : MP_FRAME_INFO_NOT_COMPUTED;
  Out.flags = Frame.isFrameAddressTaken() * MP_FRAME_FLAGS_FRAME_ADDRESS_TAKEN |
              Frame.isReturnAddressTaken() * MP_FRAME_FLAGS_RETURN_ADDRESS_TAKEN |
              Frame.hasStackMap() * MP_FRAME_FLAGS_HAS_STACK_MAP |
              Frame.hasPatchPoint() * MP_FRAME_FLAGS_HAS_PATCH_POINT |
              Frame.adjustsStack() * MP_FRAME_FLAGS_ADJUSTS_STACK | Frame.hasCalls() * MP_FRAME_FLAGS_HAS_CALLS |
              Frame.hasOpaqueSPAdjustment() * MP_FRAME_FLAGS_HAS_OPAQUE_SP_ADJUSTMENT |
              Frame.hasVAStart() * MP_FRAME_FLAGS_HAS_VA_START |
              Frame.hasMustTailInVarArgFunc() * MP_FRAME_FLAGS_HAS_MUST_TAIL_IN_VARARG_FUNCTION |
              Frame.hasTailCall() * MP_FRAME_FLAGS_HAS_TAIL_CALL |
              Frame.isCalleeSavedInfoValid() * MP_FRAME_FLAGS_CALLEE_SAVED_INFO_VALID;
  return Out;
}

static void exportRegisterNotes(const MachineRegisterInfo &MRI, wire::Header &Out) {
  for (auto [Reg, Copy] : MRI.liveins()) {
    // The allocator drops the virtual registers, and leaves their numbers here.
    bool HasCopy = Copy.isVirtual() && Copy.virtRegIndex() < MRI.getNumVirtRegs();
    Out.live_ins.push_back({Reg.id(), HasCopy ? Copy.virtRegIndex() : MP_VREG_NONE});
  }
  for (unsigned Index : seq(MRI.getNumVirtRegs()))
    if (Register Hint = MRI.getSimpleHint(Register::index2VirtReg(Index)))
      Out.hints.push_back({Index, Hint.id()});
}

static void exportCallSites(const Mirror &M, wire::Header &Out) {
  const auto &Sites = M.MF.getCallSitesInfo();
  for (MpInst Handle : seq<MpInst>(Sites.empty() ? 0 : M.Insts.size()))
    if (M.Insts[Handle]->isCall() && Sites.contains(M.Insts[Handle])) {
      Out.call_sites.push_back({Handle, {}});
      for (auto Argument : Sites.at(M.Insts[Handle]).ArgRegPairs)
        Out.call_sites.back().arguments.push_back({Argument.ArgNo, Argument.Reg.id()});
    }
}

wire::Header exportHeader(const Mirror &M) {
  wire::Header Out;
  Out.stage = M.Stage;
  Out.has_sections = M.MF.hasBBSections();
  Out.align = M.MF.getAlignment().value();
  Out.flags = flagsOf(M);
  Out.frame = exportFrame(M.MF.getFrameInfo());
  exportRegisterNotes(M.MF.getRegInfo(), Out);
  exportCallSites(M, Out);
  Out.target_info = exportTargetInfo(M.MF);
  return Out;
}

// Those that an edit can change.
void replayProperties(const wire::Edits &Edits, Mirror &M) {
  MpFunctionFlags Flags = Edits.flags;
  if (!(Flags & MP_FUNCTION_FLAGS_NO_PHIS))
    M.MF.getProperties().reset(Property::NoPHIs);
  if (!(Flags & MP_FUNCTION_FLAGS_NO_VREGS))
    M.MF.getProperties().reset(Property::NoVRegs);
  M.MF.setHasFakeUses(Flags & MP_FUNCTION_FLAGS_HAS_FAKE_USES);
  MpFrameFlags OfFrame = Edits.frame_flags;
  MachineFrameInfo &Frame = M.MF.getFrameInfo();
  Frame.setHasCalls(OfFrame & MP_FRAME_FLAGS_HAS_CALLS);
  Frame.setAdjustsStack(OfFrame & MP_FRAME_FLAGS_ADJUSTS_STACK);
  Frame.setHasTailCall(OfFrame & MP_FRAME_FLAGS_HAS_TAIL_CALL);
  Frame.setHasStackMap(OfFrame & MP_FRAME_FLAGS_HAS_STACK_MAP);
  Frame.setHasPatchPoint(OfFrame & MP_FRAME_FLAGS_HAS_PATCH_POINT);
}

} // namespace mirplug
