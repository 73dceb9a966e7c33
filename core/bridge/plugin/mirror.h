// Ties one live function to its copy in `mirplug cc`.
#pragma once

#include "wire.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"

namespace mirplug {

// What a text stands for: an MpOperandKind, or one of these. One text may stand for things of several sorts.
enum class Sort : uint8_t { Plain = 128, Location, Base, Aliasing };

class Mirror {
public:
  explicit Mirror(llvm::MachineFunction &Function)
      : MF(Function), TII(*MF.getSubtarget().getInstrInfo()), TRI(*MF.getSubtarget().getRegisterInfo()) {}

  // Sends a text, whole the first time and by number after that, and remembers what it stands for.
  void putName(Writer &Out, llvm::StringRef Text, Sort Kind = Sort::Plain, const void *Object = nullptr);
  llvm::StringRef takeName(Reader &In);
  // What a text that we sent stands for, or null.
  template <typename T> T *find(Sort Kind, llvm::StringRef Text) const {
    llvm::SmallString<64> Key({llvm::StringRef(reinterpret_cast<const char *>(&Kind), 1), Text});
    return static_cast<T *>(const_cast<void *>(Sent.lookup(Key).Object));
  }
  // A number for something that has no name.
  unsigned serial(const void *Object) { return Serials.try_emplace(Object, Serials.size()).first->second; }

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
  MpStage Stage = 0;
  // The registers that callers have been told the function leaves alone, under interprocedural allocation.
  llvm::ArrayRef<uint32_t> Untouched;
  // By handle.
  std::vector<llvm::MachineBasicBlock *> Blocks;
  std::vector<llvm::MachineInstr *> Insts;
  // By block number.
  std::vector<uint32_t> BlockHandles;
  bool HasNewCalls = false;
  // The frame index of each stack object that a pass made.
  llvm::DenseMap<uint32_t, int> NewSlots;
  // The index of each constant that a pass made, which LLVM may have merged with another.
  llvm::DenseMap<uint32_t, unsigned> NewConstants;

private:
  struct Name {
    uint32_t Number;
    const void *Object;
  };
  llvm::StringMap<Name> Sent;
  std::vector<llvm::StringRef> Received;
  llvm::DenseMap<const void *, unsigned> Serials;
};

// export.cpp
void putFunction(Writer &Out, Mirror &M);

// header.cpp
void putHeader(Writer &Out, const Mirror &M);
void takeProperties(Reader &In, Mirror &M);

// objects.cpp
void putObjects(Writer &Out, const Mirror &M);
void takeObjects(Reader &In, Mirror &M);

// target_info.cpp
void putTargetInfo(Writer &Out, const llvm::MachineFunction &MF);

// replay.cpp
void replay(Reader &In, Mirror &M);

// globals.cpp
void addGlobals(Reader &In, llvm::Module &Module, bool IsTooLate);

// operands.cpp
void putOperand(Writer &Out, Mirror &M, const llvm::MachineOperand &Operand, unsigned Tie);
llvm::MachineOperand takeOperand(Reader &In, Mirror &M, unsigned &Tie);

// memory.cpp
void putAccess(Writer &Out, Mirror &M, const llvm::MachineMemOperand &Access);
llvm::MachineMemOperand *takeAccess(Reader &In, Mirror &M);

// cfi.cpp
llvm::MachineOperand parseCfi(const Mirror &M, llvm::StringRef Text);

// mirror.cpp
void putType(Writer &Out, const Mirror &M, llvm::LLT Type);
llvm::LLT takeType(Reader &In, const Mirror &M);
MpTypeKind floatFormatOf(const llvm::Type &Type);
llvm::Type *floatType(llvm::LLVMContext &Context, MpTypeKind Format);
void putMetadata(Writer &Out, Mirror &M, const llvm::MDNode *Node);
llvm::MDNode *findMetadata(const Mirror &M, llvm::StringRef Text);
void printSymbol(llvm::raw_ostream &OS, llvm::StringRef Name);
std::string unquoted(llvm::StringRef Spelling);
uint32_t toOurFlags(uint32_t Flags);
uint32_t toLlvmFlags(uint32_t Flags);

} // namespace mirplug
