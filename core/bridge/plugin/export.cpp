// Copies a live function. It only reads: a function that no pass changes is left exactly as it was.
#include "mirror.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegisterBank.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"

using namespace llvm;

namespace mirplug {

static std::vector<uint32_t> wordsOf(const BitVector &Bits) {
  std::vector<uint32_t> Words;
  Words.reserve(Bits.getMemorySize() / sizeof(uint32_t));
  for (uint64_t Word : Bits.getData())
    for (unsigned Shift = 0; Shift < sizeof Bits.getData()[0] * CHAR_BIT; Shift += 32)
      Words.push_back(Word >> Shift);
  return Words;
}

static wire::Convention conventionOf(const Mirror &M) {
  const MachineRegisterInfo &MRI = M.MF.getRegInfo();
  std::vector<MpReg> Saved;
  for (const MCPhysReg *Reg = MRI.getCalleeSavedRegs(); Reg && *Reg; ++Reg)
    Saved.push_back(*Reg);
  // A return reads it with no operand to say so, and some conventions do not list it.
  if (MCRegister ReturnAddress = M.TRI.getRARegister())
    Saved.push_back(ReturnAddress.id());
  for (unsigned Reg = 1; !M.Untouched.empty() && Reg < M.TRI.getNumRegs(); ++Reg)
    if (M.Untouched[Reg / 32] >> Reg % 32 & 1 && M.TRI.subregs(Reg).empty())
      Saved.push_back(Reg);
  auto Words = wordsOf(MRI.reservedRegsFrozen() ? MRI.getReservedRegs() : M.TRI.getReservedRegs(M.MF));
  for (MCRegister Reg : M.Reserved)
    for (MCRegAliasIterator Alias(Reg, &M.TRI, /*IncludeSelf=*/true); Alias.isValid(); ++Alias)
      Words[(*Alias).id() / 32] |= 1u << (*Alias).id() % 32;
  return {std::move(Words), std::move(Saved)};
}

static void exportWhatDiffers(const Mirror &M, Recent &Sent, wire::Function &Out) {
  Out.subtarget.reset(), Out.attributes.reset(), Out.convention.reset();
  const TargetSubtargetInfo &Subtarget = M.MF.getSubtarget();
  if (std::exchange(Sent.Subtarget, &Subtarget) != &Subtarget) {
    // LLVM has warned of a CPU that it does not know, and goes on without.
    StringRef Cpu = Subtarget.isCPUStringValid(Subtarget.getCPU()) ? Subtarget.getCPU() : "";
    Out.subtarget = {Cpu.str(), Subtarget.getFeatureString().str(), M.TII.getNumOpcodes(), M.TRI.getNumRegs()};
  }
  AttributeSet Attributes = M.MF.getFunction().getAttributes().getFnAttrs();
  if (std::exchange(Sent.Attributes, Attributes) != Attributes)
    Out.attributes = Attributes.getAsString();
  wire::Convention Convention = conventionOf(M);
  if (Convention.reserved != Sent.Convention.reserved || Convention.callee_saved != Sent.Convention.callee_saved)
    Out.convention = Sent.Convention = std::move(Convention);
}

static void exportRegisters(const Mirror &M, std::vector<wire::VirtualRegister> &All) {
  const MachineRegisterInfo &MRI = M.MF.getRegInfo();
  All.resize(MRI.getNumVirtRegs());
  for (auto [Index, Each] : enumerate(All)) {
    Register Reg = Register::index2VirtReg(Index);
    const TargetRegisterClass *Class = MRI.getRegClassOrNull(Reg);
    const RegisterBank *Bank = MRI.getRegBankOrNull(Reg);
    Each = {MpRegClass(Class ? Class->getID() + 1 : 0), MpBank(Bank ? Bank->getID() + 1 : 0),
            exportType(M, MRI.getType(Reg))};
  }
}

static void exportInstruction(Mirror &M, MachineInstr &MI, wire::Code &Out) {
  const MDNode *Node = MI.getDebugLoc().getAsMDNode();
  bool IsAsBefore = !M.Insts.empty() && M.Insts.back()->getDebugLoc().getAsMDNode() == Node;
  MpName Location = !Node ? 0 : IsAsBefore ? Out.insts.back().debug_location : M.Nodes.of(Node, wire::Series::Metadata);
  M.Insts.push_back(&MI);
  Out.insts.push_back({MI.getOpcode(), MI.getFlags() ? toOurFlags(MI.getFlags()) : 0, Location, MI.getNumOperands(),
                       MI.getNumMemOperands()});
  exportOperands(M, MI, Out.operands);
  for (const MachineMemOperand *Access : MI.memoperands())
    Out.accesses.push_back(exportAccess(M, *Access));
}

static uint32_t flagsOf(const MachineBasicBlock &Block) {
  return Block.isMachineBlockAddressTaken() * MP_BLOCK_FLAGS_ADDRESS_TAKEN |
         Block.isIRBlockAddressTaken() * MP_BLOCK_FLAGS_IR_ADDRESS_TAKEN |
         Block.isEHPad() * MP_BLOCK_FLAGS_LANDING_PAD |
         Block.isInlineAsmBrIndirectTarget() * MP_BLOCK_FLAGS_INLINE_ASM_TARGET |
         Block.isEHFuncletEntry() * MP_BLOCK_FLAGS_FUNCLET_ENTRY | Block.isEHScopeEntry() * MP_BLOCK_FLAGS_SCOPE_ENTRY |
         (Block.getCallFrameSize() != 0) * MP_BLOCK_FLAGS_WITHIN_CALL;
}

static wire::BlockHead exportBlock(Mirror &M, MachineBasicBlock &Block, wire::Function &Out) {
  wire::BlockHead Head;
  Head.number = Block.getNumber();
  Head.flags = flagsOf(Block);
  Head.call_frame_size = Block.getCallFrameSize();
  Head.align = Block.getAlignment().value();
  Head.edge_count = Block.succ_size();
  for (auto Edge = Block.succ_begin(); Edge != Block.succ_end(); ++Edge)
    Out.edges.push_back({M.BlockHandles[(*Edge)->getNumber()], Block.hasSuccessorProbabilities()
                                                                   ? Block.getSuccProbability(Edge).getNumerator()
                                                                   : UINT32_MAX});
  for (const MachineBasicBlock::RegisterMaskPair &Live : Block.liveins_dbg()) {
    Out.live_ins.push_back({MCRegister(Live.PhysReg).id(), Live.LaneMask.getAsInteger()});
    ++Head.live_in_count;
  }
  for (MachineInstr &MI : Block.instrs()) {
    exportInstruction(M, MI, Out.code);
    ++Head.inst_count;
  }
  return Head;
}

void exportFunction(Mirror &M, Recent &Sent) {
  wire::Function &Out = M.Message;
  Out.name = M.MF.getName();
  exportWhatDiffers(M, Sent, Out);
  exportRegisters(M, Out.vregs);
  M.BlockHandles.resize(M.MF.getNumBlockIDs());
  for (MachineBasicBlock &Block : M.MF) {
    M.BlockHandles[Block.getNumber()] = M.Blocks.size();
    M.Blocks.push_back(&Block);
  }
  for (MachineBasicBlock &Block : M.MF)
    Out.blocks.push_back(exportBlock(M, Block, Out));
  exportObjects(M, Out.objects);
  Out.series_lengths = {uint32_t(M.Nodes.Objects.size()), uint32_t(M.Values.Objects.size()),
                        uint32_t(Out.objects.stack.size())};
  Out.header = exportHeader(M);
}

} // namespace mirplug
