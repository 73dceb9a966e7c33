#include "measure.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace mirplug {

// Takes the printer's remarks on resources, and passes all else on.
struct GpuResources::Listener : DiagnosticHandler {
  static constexpr StringLiteral Topic = "kernel-resource-usage";
  Listener(GpuResources &Owner, std::unique_ptr<DiagnosticHandler> Next) : Owner(Owner), Next(std::move(Next)) {}

  bool isAnyRemarkEnabled() const override { return true; }
  bool isAnalysisRemarkEnabled(StringRef Pass) const override { return Pass == Topic; }

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    static const std::pair<StringRef, wire::Figure> Keys[] = {{"NumVGPR", wire::Figure::Vgprs},
                                                              {"NumAGPR", wire::Figure::Agprs},
                                                              {"NumSGPR", wire::Figure::Sgprs},
                                                              {"ScratchSize", wire::Figure::Scratch},
                                                              {"Occupancy", wire::Figure::Occupancy}};
    if (Info.getKind() != DK_MachineOptimizationRemarkAnalysis)
      return Next->handleDiagnostics(Info);
    const auto &Remark = static_cast<const DiagnosticInfoOptimizationBase &>(Info);
    for (const auto &Argument : Remark.getArgs())
      for (auto [Key, Figure] : Keys)
        if (Remark.getPassName() == Topic && Argument.Key == Key)
          Owner.Remarks.push_back({Owner.Current, Figure, Argument.Val});
    return true;
  }

  GpuResources &Owner;
  std::unique_ptr<DiagnosticHandler> Next;
};

GpuResources::GpuResources(AsmPrinter &Printer, LLVMContext &Context) : Printer(Printer) {
  Context.setDiagnosticHandler(std::make_unique<Listener>(*this, Context.getDiagnosticHandler()));
}

void GpuResources::begin(const MachineFunction &MF, size_t Index) {
  Current = Index;
  const TargetSubtargetInfo &Gpu = MF.getSubtarget();
  StringRef Private = MF.getFunction().hasLocalLinkage() ? Printer.MAI->getPrivateGlobalPrefix() : "";
  bool IsXnackOff = is_contained(split(Gpu.getFeatureString(), ','), "-xnack");
  Callables.push_back({Index, (Private + Printer.CurrentFnSym->getName()).str(), Gpu.checkFeatures("+mai-insts"),
                       Gpu.checkFeatures("+xnack-support") && !IsXnackOff});
}

// An expression in the assembler's syntax, which has functions such as `occupancy` and `extrasgprs` for this target.
std::optional<uint64_t> GpuResources::evaluate(StringRef Expression) {
  int64_t Value;
  if (!Expression.getAsInteger(10, Value))
    return Value;
  const TargetMachine &Machine = Printer.TM;
  SourceMgr Sources;
  Sources.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(Expression), SMLoc());
  std::unique_ptr<MCStreamer> Nowhere(createNullStreamer(Printer.OutContext));
  std::unique_ptr<MCAsmParser> Parser(createMCAsmParser(Sources, Printer.OutContext, *Nowhere, *Printer.MAI));
  std::unique_ptr<MCTargetAsmParser> Own(Machine.getTarget().createMCAsmParser(
      *Machine.getMCSubtargetInfo(), *Parser, *Machine.getMCInstrInfo(), Machine.Options.MCOptions));
  Parser->setTargetParser(*Own);
  Parser->Lex();
  const MCExpr *Parsed;
  if (Parser->parseExpression(Parsed) || !Parsed->evaluateAsAbsolute(Value))
    return std::nullopt;
  return Value;
}

void GpuResources::addTo(std::vector<wire::FinalFunction> &Functions) {
  auto Add = [&](size_t Function, wire::Figure Figure, std::optional<uint64_t> Value) {
    auto &Readings = Functions[Function].readings;
    if (Value && none_of(Readings, [&](const wire::Reading &It) { return It.figure == Figure; }))
      Readings.push_back({Figure, *Value});
  };
  for (const Stated &Remark : Remarks)
    Add(Remark.Function, Remark.Figure, evaluate(Remark.Expression));

  StringMap<std::optional<uint64_t>> ExtraSgprs;
  for (const Callable &It : Callables) {
    auto Count = [&](StringRef Suffix) -> std::optional<uint64_t> {
      int64_t Value;
      MCSymbol *Symbol = Printer.OutContext.lookupSymbol(It.SymbolPrefix + Suffix);
      if (Symbol && Symbol->isVariable() && Symbol->getVariableValue()->evaluateAsAbsolute(Value))
        return Value;
      return std::nullopt;
    };
    Add(It.Function, wire::Figure::Vgprs, Count(".num_vgpr"));
    Add(It.Function, wire::Figure::Agprs, It.HasAccumulators ? Count(".num_agpr") : std::nullopt);
    Add(It.Function, wire::Figure::Scratch, Count(".private_seg_size"));
    std::string Extra = formatv("extrasgprs({0}, {1}, {2})", Count(".uses_vcc").value_or(0),
                                Count(".uses_flat_scratch").value_or(0), int(It.MayUseXnack));
    if (!ExtraSgprs.contains(Extra))
      ExtraSgprs[Extra] = evaluate(Extra);
    if (auto Numbered = Count(".numbered_sgpr"); Numbered && ExtraSgprs[Extra])
      Add(It.Function, wire::Figure::Sgprs, *Numbered + *ExtraSgprs[Extra]);
  }
}

} // namespace mirplug
