// What surrounds a function's body, under the keys that a .mir file gives it.
#include "mirror.h"

#include "llvm/CodeGen/MIRYamlMapping.h"
#include "llvm/CodeGen/MachineConstantPool.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace mirplug {

static const char *truth(bool Holds) { return Holds ? "true\n" : "false\n"; }

static void printProperties(raw_ostream &OS, const MachineFunction &MF) {
  using Property = MachineFunctionProperties::Property;
  auto Has = [&](Property Which) { return MF.getProperties().hasProperty(Which); };
  bool IsSelected = Has(Property::Selected) || !MF.getTarget().Options.EnableGlobalISel;
  OS << "alignment: " << MF.getAlignment().value() << "\nexposesReturnsTwice: " << truth(MF.exposesReturnsTwice())
     << "legalized: " << truth(Has(Property::Legalized)) << "regBankSelected: " << truth(Has(Property::RegBankSelected))
     << "selected: " << truth(IsSelected) << "tracksRegLiveness: " << truth(Has(Property::TracksLiveness))
     << "hasWinCFI: " << truth(MF.hasWinCFI()) << "noPhis: " << truth(Has(Property::NoPHIs))
     << "isSSA: " << truth(Has(Property::IsSSA)) << "noVRegs: " << truth(Has(Property::NoVRegs))
     << "callsEHReturn: " << truth(MF.callsEHReturn()) << "callsUnwindInit: " << truth(MF.callsUnwindInit())
     << "hasEHScopes: " << truth(MF.hasEHScopes()) << "hasEHFunclets: " << truth(MF.hasEHFunclets())
     << "debugInstrRef: " << truth(MF.useDebugInstrRef())
     << "failsVerification: " << truth(Has(Property::FailsVerification));
}

static void printFrame(raw_ostream &OS, const MachineFrameInfo &Frame) {
  OS << "frameInfo:\n  isFrameAddressTaken: " << truth(Frame.isFrameAddressTaken())
     << "  isReturnAddressTaken: " << truth(Frame.isReturnAddressTaken())
     << "  hasStackMap: " << truth(Frame.hasStackMap()) << "  hasPatchPoint: " << truth(Frame.hasPatchPoint())
     << "  stackSize: " << Frame.getStackSize() << "\n  offsetAdjustment: " << Frame.getOffsetAdjustment()
     << "\n  maxAlignment: " << Frame.getMaxAlign().value() << "\n  adjustsStack: " << truth(Frame.adjustsStack())
     << "  hasCalls: " << truth(Frame.hasCalls()) << "  hasOpaqueSPAdjustment: " << truth(Frame.hasOpaqueSPAdjustment())
     << "  hasVAStart: " << truth(Frame.hasVAStart()) << "  hasTailCall: " << truth(Frame.hasTailCall())
     << "  isCalleeSavedInfoValid: " << truth(Frame.isCalleeSavedInfoValid())
     << "  localFrameSize: " << Frame.getLocalFrameSize() << '\n';
}

static void printObjects(raw_ostream &OS, const Mirror &M, StringRef Key, int First, int End) {
  const MachineFrameInfo &Frame = M.MF.getFrameInfo();
  OS << Key << (First == End ? ": []\n" : ":\n");
  for (int Index = First; Index < End; ++Index) {
    OS << "  - { id: " << Index - First;
    if (!Frame.isDeadObjectIndex(Index))
      OS << ", type: " << (Frame.isSpillSlotObjectIndex(Index) ? "spill-slot" : "default")
         << ", offset: " << Frame.getObjectOffset(Index) << ", size: " << Frame.getObjectSize(Index)
         << ", alignment: " << Frame.getObjectAlign(Index).value();
    for (const CalleeSavedInfo &Saved : Frame.getCalleeSavedInfo())
      if (!Saved.isSpilledToReg() && Saved.getFrameIdx() == Index) {
        OS << ", callee-saved-register: '" << printReg(Saved.getReg(), &M.TRI)
           << "', callee-saved-restored: " << (Saved.isRestored() ? "true" : "false");
        break;
      }
    OS << " }\n";
  }
}

static void printTables(raw_ostream &OS, const MachineFunction &MF) {
  size_t Constants = MF.getConstantPool()->getConstants().size();
  OS << (Constants ? "constants:\n" : "");
  for (size_t Index = 0; Index < Constants; ++Index)
    OS << "  - { id: " << Index << " }\n";
  const MachineJumpTableInfo *Tables = MF.getJumpTableInfo();
  if (!Tables || Tables->isEmpty())
    return;
  OS << "jumpTable:\n  entries:\n";
  for (auto [Index, Table] : enumerate(Tables->getJumpTables())) {
    OS << "    - { id: " << Index << ", blocks: [";
    interleaveComma(Table.MBBs, OS,
                    [&](const MachineBasicBlock *Block) { OS << "'%bb." << Block->getNumber() << "'"; });
    OS << "] }\n";
  }
}

static void printTargetInfo(raw_ostream &OS, const MachineFunction &MF) {
  std::unique_ptr<yaml::MachineFunctionInfo> Info(MF.getTarget().convertFuncInfoToYAML(MF));
  if (!Info)
    return;
  SmallString<1024> Text;
  raw_svector_ostream Stream(Text);
  yaml::Output Document(Stream);
  Document.setWriteDefaultValues(true);
  Document << Info;
  OS << "machineFunctionInfo:\n";
  for (StringRef Line : split(Text, '\n'))
    if (Line != "---" && Line != "...")
      OS << "  " << Line << '\n';
}

void putHeader(Writer &Out, const Mirror &M) {
  const MachineFrameInfo &Frame = M.MF.getFrameInfo();
  SmallString<4096> Text;
  raw_svector_ostream OS(Text);
  printProperties(OS, M.MF);
  printFrame(OS, Frame);
  printObjects(OS, M, "fixedStack", Frame.getObjectIndexBegin(), 0);
  printObjects(OS, M, "stack", 0, Frame.getObjectIndexEnd());
  printTables(OS, M.MF);
  printTargetInfo(OS, M.MF);
  Out.putText(Text);
}

} // namespace mirplug
