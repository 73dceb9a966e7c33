// Ties one live function to its copy in `mirplug cc`.
#pragma once

#include "generator.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"

namespace mirplug {

// What a name stands for: an MpOperandKind, or one of these. One text may stand for things of several sorts.
enum class Sort : uint8_t { Plain = 128, Base, Aliasing };

inline MpName nameIn(wire::Series Which, uint32_t Number) {
  return wire::FirstInSeries + uint32_t(Which) * wire::SeriesSpan + Number;
}

inline std::optional<uint32_t> numberIn(wire::Series Which, MpName Name) {
  uint32_t Number = Name - nameIn(Which, 0);
  return Number < wire::SeriesSpan ? std::optional(Number) : std::nullopt;
}

// The objects that a series of names stands for.
template <typename T> struct Numbering {
  MpName of(const T *Object, wire::Series Which) {
    auto [Entry, IsNew] = Numbers.try_emplace(Object, Objects.size());
    if (IsNew)
      Objects.push_back(Object);
    return nameIn(Which, Entry->second);
  }
  void clear() { Objects.clear(), Numbers.clear(); }

  std::vector<const T *> Objects;
  llvm::DenseMap<const T *, uint32_t> Numbers;
};

// What every function fills. Growing it anew for each would take as long as filling it.
struct Room {
  void clear();

  wire::Function Message;
  // By handle.
  std::vector<llvm::MachineBasicBlock *> Blocks;
  std::vector<llvm::MachineInstr *> Insts;
  // By block number.
  std::vector<uint32_t> BlockHandles;
  Numbering<llvm::MDNode> Nodes;
  Numbering<llvm::Value> Values;
  llvm::StringMap<MpName> ByText;
  llvm::DenseMap<std::pair<uint8_t, const void *>, MpName> ByObject;
  llvm::DenseMap<std::pair<uint8_t, MpName>, const void *> Meanings;
  llvm::DenseMap<llvm::AAMDNodes, MpName> ByAliasing;
};

class Mirror : public Room {
public:
  Mirror(llvm::MachineFunction &Function, MpStage Stage, const llvm::Pass &Stager, Room &Spare)
      : Room(std::move(Spare)), MF(Function), TII(*MF.getSubtarget().getInstrInfo()),
        TRI(*MF.getSubtarget().getRegisterInfo()), Stage(Stage), Stager(Stager), Spare(Spare) {}
  ~Mirror() {
    clear();
    Spare = std::move(*this);
  }

  // The name of an object, which Spell is asked to print only the first time.
  template <typename F> MpName name(Sort Kind, const void *Object, F Spell) {
    if (MpName Known = Object ? ByObject.lookup({uint8_t(Kind), Object}) : 0)
      return Known;
    llvm::SmallString<64> Text;
    llvm::raw_svector_ostream OS(Text);
    Spell(OS);
    return addName(Kind, Object, Text);
  }
  // What a name that we sent stands for, or null.
  template <typename T> T *find(Sort Kind, llvm::StringRef Text) const {
    return Text.empty() ? nullptr
                        : static_cast<T *>(const_cast<void *>(Meanings.lookup({uint8_t(Kind), ByText.lookup(Text)})));
  }
  // A number for something else that has no name.
  unsigned serial(const void *Object) { return Serials.try_emplace(Object, Serials.size()).first->second; }

  llvm::MachineBasicBlock *block(MpBlock Handle) {
    if (!StandIns)
      return Blocks[Handle];
    llvm::MachineBasicBlock *&StandIn = (*StandIns)[Handle];
    return StandIn = StandIn ? StandIn : MF.CreateMachineBasicBlock();
  }
  int firstFrameIndex() const { return MF.getFrameInfo().getObjectIndexBegin(); }
  int frameIndex(uint32_t StackObject) const {
    return NewSlots.contains(StackObject) ? NewSlots.at(StackObject) : StackObject;
  }
  unsigned poolIndex(uint32_t Constant) const {
    return NewConstants.contains(Constant) ? NewConstants.at(Constant) : Constant;
  }

  // Stops with a message about an edit that LLVM has no form for.
  [[noreturn]] void refuse(const llvm::Twine &What) const {
    fail("in function `" + MF.getName() + "`, a pass " + What);
  }

  llvm::MachineFunction &MF;
  const llvm::TargetInstrInfo &TII;
  const llvm::TargetRegisterInfo &TRI;
  const MpStage Stage;
  // The pass that has the function.
  const llvm::Pass &Stager;
  // Present during a question, whose blocks the function may not have yet.
  std::optional<llvm::DenseMap<MpBlock, llvm::MachineBasicBlock *>> StandIns;
  // Those that passes have reserved, and LLVM has not yet.
  llvm::ArrayRef<llvm::MCRegister> Reserved;
  // The registers that callers have been told the function leaves alone, under interprocedural allocation.
  llvm::ArrayRef<uint32_t> Untouched;
  // The number in the message of each of LLVM's values.
  llvm::SmallDenseMap<unsigned, uint16_t> TargetFlagNumbers;
  // The frame index of each stack object that a pass made.
  llvm::DenseMap<uint32_t, int> NewSlots;
  // The index of each constant that a pass made, which LLVM may have merged with another.
  llvm::DenseMap<uint32_t, unsigned> NewConstants;

private:
  MpName addName(Sort Kind, const void *Object, llvm::StringRef Text);

  Room &Spare;
  llvm::DenseMap<const void *, unsigned> Serials;
};

// export.cpp
void exportFunction(Mirror &M, Recent &Sent);

// header.cpp
wire::Header exportHeader(const Mirror &M);
void replayProperties(const wire::Edits &Edits, Mirror &M);

// objects.cpp
void exportObjects(const Mirror &M, wire::Objects &Out);
void replayObjects(const wire::Objects &New, Mirror &M);

// target_info.cpp
std::vector<wire::TargetField> exportTargetInfo(const llvm::MachineFunction &MF);

// replay.cpp
void replay(const wire::Edits &Edits, Mirror &M);
void replayRegister(const wire::ChangedRegister &Changed, Mirror &M);
// Rewrites the instruction that Slot gives for each place in the code, or makes one there.
void buildInstructions(const wire::Code &Code, Mirror &M, llvm::function_ref<llvm::MachineInstr *&(size_t)> Slot);

// questions.cpp
wire::Changes answer(const wire::Question &Asked, Mirror &M, Generator &Owner);

// audit.cpp. It comes before the replay.
void noteEdits(const wire::Edits &Edits, const Mirror &M, Generator &Owner);

// reserve.cpp. It and the next give the reason if they refuse.
std::optional<std::string> reserve(Generator &Owner, const Mirror &M, llvm::MCRegister Reg);

// thunks.cpp
std::optional<std::string> addThunk(Generator &Owner, const Mirror &M, llvm::StringRef Name, MpLinkage Linkage);
// False for a new function at an earlier stage than its own.
bool isDue(Generator &Owner, llvm::MachineFunction &MF, uint32_t Place);

// machine_passes.cpp
void recomputeIntervals(llvm::MachineFunction &MF, llvm::LiveIntervals &Intervals);

// operands.cpp
void exportOperands(Mirror &M, const llvm::MachineInstr &MI, std::vector<MpOperand> &Out);
llvm::MachineOperand importOperand(Mirror &M, const MpOperand &Operand, const wire::Code &Code);

// memory.cpp
MpMemoryAccess exportAccess(Mirror &M, const llvm::MachineMemOperand &Access);
llvm::MachineMemOperand *importAccess(Mirror &M, const MpMemoryAccess &Access, const wire::Code &Code);

// cfi.cpp
llvm::MachineOperand parseCfi(const Mirror &M, llvm::StringRef Text);

// mirror.cpp
MpType exportType(const Mirror &M, llvm::LLT Type);
llvm::LLT importType(const Mirror &M, MpType Type);
MpTypeKind floatFormatOf(const llvm::Type &Type);
llvm::Type *floatType(llvm::LLVMContext &Context, MpTypeKind Format);
llvm::MDNode *findMetadata(const Mirror &M, MpName Name, const wire::Code &Code);
void printSymbol(llvm::raw_ostream &OS, llvm::StringRef Name);
std::string unquoted(llvm::StringRef Spelling);
uint32_t toOurFlags(uint32_t Flags);
uint32_t toLlvmFlags(uint32_t Flags);

} // namespace mirplug
