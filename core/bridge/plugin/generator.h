// What the bridge knows of one code generator. lld and rustc run several at once, each on a thread of its own.
#pragma once

#include "connection.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Attributes.h"

namespace llvm {
class Function;
class Module;
class Pass;
class TargetMachine;
class TargetSubtargetInfo;
} // namespace llvm

namespace mirplug {

// What the last function had, and so need not be sent again.
struct Recent {
  const llvm::TargetSubtargetInfo *Subtarget = nullptr;
  std::optional<llvm::AttributeSet> Attributes;
  wire::Convention Convention;
};

struct Generator {
  explicit Generator(const llvm::TargetMachine &Target) : Target(Target) {}

  const llvm::TargetMachine &Target;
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
};

// machine_passes.cpp
llvm::Pass *createBridge(char &ID, std::shared_ptr<Generator> Owner, uint32_t Place);
llvm::Pass *createFallbackGuard(char &ID, std::shared_ptr<Generator> Owner);

// module_text.cpp
void runOnText(Generator &Owner, llvm::Module &Module);

// globals.cpp
void addGlobals(const std::vector<wire::Global> &Globals, llvm::Module &Module, bool IsTooLate);

// deferral.cpp
void removeGuard(llvm::Module &Module);

} // namespace mirplug
