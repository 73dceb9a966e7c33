// What the bridge knows of one code generator. lld and rustc run several at once, each on a thread of its own.
#pragma once

#include "connection.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/Attributes.h"
#include "llvm/IR/GlobalValue.h"

namespace llvm {
class Function;
class Module;
class Pass;
class TargetMachine;
class TargetSubtargetInfo;
namespace legacy {
class PassManagerBase;
}
} // namespace llvm

namespace mirplug {

// What the last function had, and so need not be sent again.
struct Recent {
  const llvm::TargetSubtargetInfo *Subtarget = nullptr;
  std::optional<llvm::AttributeSet> Attributes;
  wire::Convention Convention;
};

// What passes have done to a function, for the audit before its printer.
struct EditRecord {
  struct Opcode {
    std::string Pass;
    bool IsNewPseudo = false;
  };

  std::string LastPass;
  llvm::DenseMap<unsigned, Opcode> Made;
  // Whether some edit came after the frame was laid out.
  bool IsLate = false;
};

struct Reservation {
  llvm::SmallVector<llvm::MCRegister, 2> Regs;
  bool IsOccupied = false;
};

// A function that a pass has added, and the stage of the one that it was working on.
struct Thunk {
  uint32_t Place;
  llvm::MachineFunctionProperties Properties;
  bool IsLaidOut;
};

class Lowering;

struct Generator {
  explicit Generator(const llvm::TargetMachine &Target) : Target(Target) {}

  Lowering &lowering(const llvm::MachineFunction &MF);

  const llvm::TargetMachine &Target;
  // Whether this is `llc -run-pass`, which generates no code.
  bool IsOnFile = false;
  Connection Host;
  std::vector<wire::Anchor> Places;
  // How many times the pipeline has each place in it.
  std::vector<uint32_t> Visits;
  std::optional<uint32_t> PlaceOnIr;
  Recent Sent;
  // Made by the first function, and used again by each.
  std::shared_ptr<struct Room> Spare;
  llvm::DenseMap<const llvm::Function *, uint32_t> Unnamed;
  // Whether passes have had the present function while GlobalISel could still give up on it.
  bool RanBeforeSelection = false;
  // The last function that GlobalISel gave up on, which SelectionDAG then selects without saying so.
  const llvm::Function *FellBack = nullptr;
  llvm::DenseMap<const llvm::Function *, EditRecord> Edited;
  llvm::DenseMap<const llvm::Function *, Reservation> Reserved;
  // Those that have not yet come to their stage.
  llvm::DenseMap<const llvm::Function *, Thunk> Thunks;
  // A pass of ours that has run just before register allocation.
  const llvm::Pass *BeforeAllocation = nullptr;
  llvm::DenseMap<const llvm::TargetSubtargetInfo *, std::shared_ptr<Lowering>> Lowerings;
};

// machine_passes.cpp
llvm::Pass *createBridge(char &ID, std::shared_ptr<Generator> Owner, uint32_t Place);
llvm::Pass *createFallbackGuard(char &ID, std::shared_ptr<Generator> Owner);
llvm::Pass *createFileRun(char &ID);

// audit.cpp
llvm::Pass *createAudit(std::shared_ptr<Generator> Owner);

// reserve.cpp
void checkReservation(const Generator &Owner, const llvm::MachineFunction &MF);
llvm::Pass *createOccupy(char &ID, std::shared_ptr<Generator> Owner);
llvm::Pass *createRelease(char &ID, std::shared_ptr<Generator> Owner);

// module_text.cpp
void runOnText(Generator &Owner, llvm::Module &Module);

// globals.cpp
void addGlobals(const std::vector<wire::Global> &Globals, llvm::Module &Module, bool IsTooLate);
llvm::GlobalValue::LinkageTypes toLlvmLinkage(MpLinkage Linkage);

// capture.cpp
llvm::Pass *createCapture(const llvm::TargetMachine &Machine);
void restoreOwnFeatures(llvm::Module &Module, const llvm::TargetMachine &Machine);

// measure.cpp
void addMeasurement(llvm::TargetMachine &Machine, llvm::legacy::PassManagerBase &Manager);

// deferral.cpp
void removeGuard(llvm::Module &Module);

} // namespace mirplug
