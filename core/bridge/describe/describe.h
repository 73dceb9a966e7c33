// What the parts of the describer share.
#pragma once

#include "image.h"

#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

#include <memory>

// LLVM_HAS_AMDGPU_TARGET, which older releases keep in llvm-config.h.
#if __has_include("llvm/Config/Targets.h")
#include "llvm/Config/Targets.h"
#endif

// Which registers are off limits to a C function.
struct Convention {
  llvm::BitVector Reserved;
  std::vector<uint32_t> CalleeSaved;
};

// A live code generator for one CPU.
class Machine {
public:
  Machine(const std::string &Triple, const std::string &Cpu, const std::string &Features = "",
          const std::string &Abi = "");

  static bool isBuilt(const std::string &Triple);

  const llvm::TargetMachine &generator() const { return *Generator; }
  const llvm::Triple &triple() const { return Generator->getTargetTriple(); }
  const llvm::TargetSubtargetInfo &subtarget() const { return *Subtarget; }
  const llvm::TargetInstrInfo &instructions() const { return *Subtarget->getInstrInfo(); }
  const llvm::TargetRegisterInfo &registers() const { return *Subtarget->getRegisterInfo(); }
  // The features of Cpu alone, without the code generator's defaults.
  std::unique_ptr<llvm::MCSubtargetInfo> bareSubtarget(const std::string &Cpu) const;
  Convention convention() const;
  // Null for an operand that is no register.
  const llvm::TargetRegisterClass *classOf(const llvm::MCOperandInfo &Operand) const;
  unsigned opcodeNamed(llvm::StringRef Name) const {
    require(Opcodes.contains(Name), Name + " exists");
    return Opcodes.at(Name);
  }
  llvm::MCRegister registerNamed(llvm::StringRef Name) const { return Registers.at(Name); }
  void withEmptyFunction(llvm::function_ref<void(llvm::MachineFunction &)> Use) const;
  // Has Read look at the selected instructions of the function that Build adds to a module.
  void select(llvm::function_ref<llvm::Function &(llvm::Module &)> Build,
              llvm::function_ref<void(const llvm::MachineFunction &)> Read) const;
  // Makes the two look-ups by name work.
  Machine &indexNames();

private:
  llvm::LLVMContext Context;
  llvm::Module Module;
  std::unique_ptr<llvm::TargetMachine> Generator;
  llvm::Function *Sample;
  const llvm::TargetSubtargetInfo *Subtarget;
  llvm::StringMap<unsigned> Opcodes, Registers;
};

// A call of a C function whose arguments and result are 64-bit integers in registers.
struct CallForm {
  uint32_t Open = 0, Call = 0, Close = 0, StackBytes = 0, Result = 0, Class = 0;
  std::vector<uint32_t> Arguments;
  std::string SymbolFlags, Mask;
};

struct OpcodePair {
  uint32_t From;
  uint32_t To;
};

// What only a target's own code can tell, all of it by name.
struct Facts {
  // Operand names, by opcode and operand.
  std::map<std::pair<unsigned, unsigned>, std::string> OperandNames;
  std::map<unsigned, std::string> OperandTypes;
  // One set of opcodes for each CPU.
  std::map<std::string, std::vector<llvm::BitVector>> OpcodeTraits;
  std::map<std::string, llvm::BitVector> ClassTraits;
  std::map<std::string, std::vector<OpcodePair>> Relations;
  // Turning on one of these features turns the others off.
  std::vector<std::string> ExclusiveFeatures;
};

Facts amdgpuFacts(const std::string &Triple, const std::vector<std::string> &Cpus);
void addCommonTraits(Facts &Known, const Machine &M, size_t CpuCount, bool MayCommute);
CallForm callForm(const Machine &M);
// The first of the five operands that make an address.
std::optional<unsigned> x86Address(const Machine &M, unsigned Opcode);

// Describes the first Count opcodes. Returns how many operand classes depend on the hardware mode.
unsigned describeInstructions(Image &Out, const Machine &M, const Facts &Known, unsigned Count);
void describeRegisters(Image &Out, const Machine &M, const Facts &Known, llvm::StringRef FlagsRegister);
void describeCpus(Image &Out, const std::string &Triple, const std::vector<std::string> &Cpus, const Facts &Known,
                  unsigned ModalClasses);
void describeConventions(Image &Out, const std::string &BackEnd);
void describeAddresses(Image &Out, const Machine &M, const Facts &Known);
void describeImmediates(Image &Out, const Machine &M);
