// Measures a module's final code. The printer gets a streamer of ours, which sees each instruction as it is encoded.
#include "generator.h"
#include "measure.h"

#include "llvm/CodeGen/AsmPrinterHandler.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace mirplug {
namespace {

// A compiler that is measured has one code generator.
struct {
  // The target as it was before we took over the making of its parts.
  Target Original;
  AsmPrinter *Printer;
  std::unique_ptr<MCInstPrinter> Speller;
  wire::FinalCode Code;
  SmallString<0> Output;
  bool WantsListing, IsInFunction;
  uint64_t Instructions;
} Measured;

void list(StringRef Line) {
  if (Measured.WantsListing)
    (Measured.Code.functions.back().listing += Line) += '\n';
}

std::string spelled(const MCInst &Inst, const MCSubtargetInfo &Subtarget) {
  std::string Text;
  raw_string_ostream Stream(Text);
  Measured.Speller->printInst(&Inst, /*Address=*/0, /*Annot=*/"", Subtarget, Stream);
  return Text;
}

struct EncoderTap : MCCodeEmitter {
  explicit EncoderTap(MCCodeEmitter *Next) : Next(Next) {}

  void reset() override { Next->reset(); }
  void encodeInstruction(const MCInst &Inst, SmallVectorImpl<char> &Bytes, SmallVectorImpl<MCFixup> &Fixups,
                         const MCSubtargetInfo &Subtarget) const override {
    // A branch is encoded again when it is relaxed, which is after the last function.
    if (Measured.IsInFunction) {
      ++Measured.Instructions;
      if (Measured.WantsListing)
        list(spelled(Inst, Subtarget));
    }
    Next->encodeInstruction(Inst, Bytes, Fixups, Subtarget);
  }

  std::unique_ptr<MCCodeEmitter> Next;
};

// PTX is never encoded.
struct PtxTap : MCInstPrinter {
  using MCInstPrinter::MCInstPrinter;

  std::pair<const char *, uint64_t> getMnemonic(const MCInst &Inst) const override {
    return Measured.Speller->getMnemonic(Inst);
  }
  void printInst(const MCInst *Inst, uint64_t, StringRef, const MCSubtargetInfo &Subtarget, raw_ostream &Out) override {
    std::string Text = spelled(*Inst, Subtarget);
    // Declarations and the braces around a call come this way too.
    Measured.Instructions += !StringRef(".{}/").contains(StringRef(Text).ltrim().take_front());
    list(Text);
    Out << Text;
  }
};

// How many instructions store to a spill slot, and how many load from one.
std::pair<uint64_t, uint64_t> countSpills(const MachineFunction &MF) {
  bool HasLanes = MF.getTarget().getTargetTriple().isAMDGCN();
  uint64_t Spills = 0, Reloads = 0;
  for (const MachineBasicBlock &Block : MF)
    for (const MachineInstr &MI : Block.instrs()) {
      if (MI.isBundle() || MI.isMetaInstruction())
        continue;
      // AMDGPU spills scalars to the lanes of a vector register.
      StringRef Name = HasLanes ? MF.getSubtarget().getInstrInfo()->getName(MI.getOpcode()) : "";
      bool IsSpill = Name == "SI_SPILL_S32_TO_VGPR", IsReload = Name == "SI_RESTORE_S32_FROM_VGPR";
      for (const MachineMemOperand *Access : MI.memoperands())
        if (auto *Slot = dyn_cast_or_null<FixedStackPseudoSourceValue>(Access->getPseudoValue());
            Slot && MF.getFrameInfo().isSpillSlotObjectIndex(Slot->getFrameIndex()))
          IsSpill |= Access->isStore(), IsReload |= Access->isLoad();
      Spills += IsSpill, Reloads += IsReload;
    }
  return {Spills, Reloads};
}

class FunctionWatcher : public AsmPrinterHandler {
  void beginFunction(const MachineFunction *MF) override {
    std::string Symbol = Measured.Printer->CurrentFnSym->getName().str();
    if (MF->getTarget().getTargetTriple().isAMDGCN()) {
      if (!Resources)
        Resources.emplace(*Measured.Printer, MF->getFunction().getContext());
      Resources->begin(*MF, Measured.Code.functions.size());
    }
    Measured.Code.functions.push_back({Symbol, demangle(Symbol), {}, {}});
    Measured.IsInFunction = true, Measured.Instructions = 0;
    Unlabelled = MF->begin();
  }

  void beginInstruction(const MachineInstr *MI) override {
    if (!Measured.WantsListing)
      return;
    for (auto End = std::next(MI->getParent()->getIterator()); Unlabelled != End; ++Unlabelled)
      if (!Unlabelled->pred_empty() && !Measured.Printer->isBlockOnlyReachableByFallthrough(&*Unlabelled))
        list((Unlabelled->getSymbol()->getName() + ":").str());
  }

  void endFunction(const MachineFunction *MF) override {
    Measured.IsInFunction = false;
    auto &Readings = Measured.Code.functions.back().readings;
    Readings = {{wire::Figure::Instructions, Measured.Instructions},
                {wire::Figure::Stack, MF->getFrameInfo().getStackSize()}};
    // ptxas has yet to allocate and schedule it.
    if (Measured.Code.is_ptx)
      return;
    auto [Spills, Reloads] = countSpills(*MF);
    Readings.insert(Readings.end(), {{wire::Figure::Spills, Spills},
                                     {wire::Figure::Reloads, Reloads},
                                     {wire::Figure::Cycles, estimateCycles(*MF)}});
  }

  void endModule() override {
    if (Resources)
      Resources->addTo(Measured.Code.functions);
  }

  MachineFunction::const_iterator Unlabelled;
  std::optional<GpuResources> Resources;
};

std::unique_ptr<MCStreamer> makeTappedStreamer(TargetMachine &Machine, MCContext &Context) {
  static raw_svector_ostream Output(Measured.Output);
  auto &Kind = const_cast<Target &>(Machine.getTarget());
  TargetRegistry::RegisterMCCodeEmitter(Kind, [](const MCInstrInfo &Info, MCContext &Context) -> MCCodeEmitter * {
    MCCodeEmitter *Own = Measured.Original.createMCCodeEmitter(Info, Context);
    return Own ? new EncoderTap(Own) : nullptr;
  });
  TargetRegistry::RegisterMCInstPrinter(
      Kind, [](const Triple &, unsigned, const MCAsmInfo &Syntax, const MCInstrInfo &Info,
               const MCRegisterInfo &Registers) -> MCInstPrinter * { return new PtxTap(Syntax, Info, Registers); });
  auto Streamer = Machine.createMCStreamer(
      Output, nullptr, Measured.Code.is_ptx ? CodeGenFileType::AssemblyFile : CodeGenFileType::ObjectFile, Context);
  // Any other encoder, such as the one that sizes instructions for a pass, must not count.
  Kind = Measured.Original;
  if (!Streamer)
    reportFatalUsageError(Streamer.takeError());
  return std::move(*Streamer);
}

AsmPrinter *makeMeasuringPrinter(TargetMachine &Machine, std::unique_ptr<MCStreamer> &&Unused) {
  const MCAsmInfo &Syntax = *Machine.getMCAsmInfo();
  Measured.Speller.reset(Measured.Original.createMCInstPrinter(Machine.getTargetTriple(), Syntax.getAssemblerDialect(),
                                                               Syntax, *Machine.getMCInstrInfo(),
                                                               *Machine.getMCRegisterInfo()));
  MCContext &Context = Unused->getContext();
  Context.setUseNamesOnTempLabels(true);
  Measured.Printer = Measured.Original.createAsmPrinter(Machine, makeTappedStreamer(Machine, Context));
  Measured.Printer->addAsmPrinterHandler(std::make_unique<FunctionWatcher>());
  return Measured.Printer;
}

// It is finalized after the printer, which has then written the object.
struct Measurement : ImmutablePass {
  static inline char ID;
  explicit Measurement(const TargetMachine &Machine) : ImmutablePass(ID), Machine(Machine) {}

  StringRef getPassName() const override { return "mirplug's measurement"; }

  bool doInitialization(Module &Module) override {
    restoreOwnFeatures(Module, Machine);
    return true;
  }

  bool doFinalization(Module &) override {
    Measured.Code.output.assign(Measured.Output.begin(), Measured.Output.end());
    Encoder Message;
    Message(Measured.Code);
    std::error_code Error;
    raw_fd_ostream File(getenv(wire::MeasureVariable), Error);
    if (Error)
      reportFatalUsageError("cannot write mirplug's figures: " + Twine(Error.message()));
    File << Message.Bytes;
    return false;
  }

  const TargetMachine &Machine;
};

} // namespace

void addMeasurement(TargetMachine &Machine, legacy::PassManagerBase &Manager) {
  Measured.Original = Machine.getTarget();
  Measured.WantsListing = getenv(wire::ListingVariable);
  Measured.Code.is_ptx = Machine.getTargetTriple().isNVPTX();
  Measured.Code.cpu = Machine.getMCSubtargetInfo()->getCPU();
  TargetRegistry::RegisterAsmPrinter(const_cast<Target &>(Machine.getTarget()), makeMeasuringPrinter);
  Manager.add(new Measurement(Machine));
}

} // namespace mirplug
