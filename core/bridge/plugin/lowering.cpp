#include "lowering.h"

#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;

namespace mirplug {
namespace {

struct Recorder : MCStreamer {
  Recorder(MCContext &Context, SmallVectorImpl<MCInst> &Out) : MCStreamer(Context), Out(Out) {}

  void emitInstruction(const MCInst &Inst, const MCSubtargetInfo &) override { Out.push_back(Inst); }
  bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
  void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}
  bool hasRawTextSupport() const override { return true; }
  void emitRawTextImpl(StringRef) override {}

  SmallVectorImpl<MCInst> &Out;
};

} // namespace

bool Lowering::takes(const MachineInstr &MI) {
  const Triple &Own = MI.getMF()->getTarget().getTargetTriple();
  auto NeedsFunction = [](const MachineOperand &It) {
    return It.isJTI() || It.isFI() || It.isCPI() || (It.isReg() && It.getReg().isVirtual());
  };
  // The printer reads the function's tables only for a pseudo-instruction.
  auto IsLoose = [&](const MachineOperand &It) { return NeedsFunction(It) && (MI.isPseudo() || !(It.isJTI() || It.isCPI())); };
  return (Own.isX86() || Own.isAArch64() || Own.isRISCV()) && Own.isOSBinFormatELF() &&
         isTargetSpecificOpcode(MI.getOpcode()) && none_of(MI.operands(), IsLoose);
}

Lowering::Lowering(const MachineFunction &Like) : Holder("", Context), Passes(&Holder) {
  const TargetMachine &Real = Like.getTarget();
  const Target &Kind = Real.getTarget();
  TargetOptions Options;
  Options.MCOptions.ABIName = Real.Options.MCOptions.ABIName;
  Machine.reset(Kind.createTargetMachine(Real.getTargetTriple(), Like.getSubtarget().getCPU(),
                                         Like.getSubtarget().getFeatureString(), Options, Real.getRelocationModel(),
                                         Real.getCodeModel()));
  Holder.setTargetTriple(Real.getTargetTriple());
  Holder.setDataLayout(Like.getDataLayout());
  Function *Empty =
      Function::Create(FunctionType::get(Type::getVoidTy(Context), false), Function::ExternalLinkage, "f", Holder);
  Empty->setDoesNotThrow();
  ReturnInst::Create(Context, BasicBlock::Create(Context, "", Empty));

  auto *Functions = new MachineModuleInfoWrapperPass(Machine.get());
  MCContext &Symbols = Functions->getMMI().getContext();
  auto Streamer = std::make_unique<Recorder>(Symbols, Lowered);
  Kind.createNullTargetStreamer(*Streamer);
  Printer = Kind.createAsmPrinter(*Machine, std::move(Streamer));
  Passes.add(Functions);
  Passes.add(Printer);
  Passes.doInitialization();
  Blank = &Functions->getMMI().getOrCreateMachineFunction(*Empty);
  Blank->push_back(Blank->CreateMachineBasicBlock());
  // A printer learns its subtarget only by running on a function.
  Passes.run(*Empty);
  Encoder.reset(Kind.createMCCodeEmitter(*Machine->getMCInstrInfo(), Symbols));
  Assembler.reset(Kind.createMCAsmBackend(Blank->getSubtarget(), *Machine->getMCRegisterInfo(), Options.MCOptions));
}

void Lowering::lower(const MachineInstr &MI) {
  MachineInstr *Copy = Blank->CreateMachineInstr(MI.getDesc(), DebugLoc(), /*NoImplicit=*/true);
  for (const MachineOperand &Operand : MI.operands())
    Copy->addOperand(*Blank, Operand.isMBB() ? MachineOperand::CreateMBB(&Blank->front(), Operand.getTargetFlags())
                             : Operand.isCPI() || Operand.isJTI() ? MachineOperand::CreateES("x", Operand.getTargetFlags())
                                                                  : Operand);
  Blank->front().push_back(Copy);
  Lowered.clear();
  Printer->emitInstruction(Copy);
  Copy->eraseFromParent();
}

bool Lowering::isEncodable(const MachineInstr &MI) {
  lower(MI);
  const MCInstrInfo &Info = *Machine->getMCInstrInfo();
  return all_of(Lowered, [&](const MCInst &Inst) {
    const MCInstrDesc &Desc = Info.get(Inst.getOpcode());
    // These few are expanded by the encoder itself.
    return !Desc.isPseudo() || (Machine->getTargetTriple().isRISCV() && (Desc.isCall() || Desc.isBranch())) ||
           is_contained({"PseudoAddTPRel", "PseudoTLSDESCCall", "TLSDESCCALL"}, Info.getName(Inst.getOpcode()));
  });
}

std::pair<uint32_t, uint32_t> Lowering::size(const MachineInstr &MI) {
  lower(MI);
  const MCSubtargetInfo &Subtarget = Blank->getSubtarget();
  uint32_t Least = 0, Most = 0;
  for (MCInst Inst : Lowered) {
    SmallVector<char> Bytes;
    SmallVector<MCFixup> Fixups;
    Encoder->encodeInstruction(Inst, Bytes, Fixups, Subtarget);
    // RISC-V's linker shortens what has a relocation, down to nothing.
    Least += !Fixups.empty() && Subtarget.getTargetTriple().isRISCV() && Subtarget.checkFeatures("+relax") ? 0 : Bytes.size();
    while (!Fixups.empty() && Assembler->mayNeedRelaxation(Inst.getOpcode(), Inst.getOperands(), Subtarget)) {
      Assembler->relaxInstruction(Inst, Subtarget);
      Bytes.clear();
      Encoder->encodeInstruction(Inst, Bytes, Fixups, Subtarget);
    }
    Most += Bytes.size();
  }
  return {Least, Most};
}

} // namespace mirplug
