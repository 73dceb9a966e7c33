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

  const llvm::TargetSubtargetInfo &subtarget() const { return *Subtarget; }
  const llvm::TargetInstrInfo &instructions() const { return *Subtarget->getInstrInfo(); }
  const llvm::TargetRegisterInfo &registers() const { return *Subtarget->getRegisterInfo(); }
  // The features of Cpu alone, without the code generator's defaults.
  std::unique_ptr<llvm::MCSubtargetInfo> bareSubtarget(const std::string &Cpu) const;
  Convention convention() const;

private:
  llvm::LLVMContext Context;
  llvm::Module Module;
  std::unique_ptr<llvm::TargetMachine> Generator;
  llvm::Function *Sample;
  const llvm::TargetSubtargetInfo *Subtarget;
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

// Describes the first Count opcodes. Returns how many operand classes depend on the hardware mode.
unsigned describeInstructions(Image &Out, const Machine &M, const Facts &Known, unsigned Count);
void describeRegisters(Image &Out, const Machine &M, const Facts &Known, llvm::StringRef FlagsRegister);
void describeCpus(Image &Out, const std::string &Triple, const std::vector<std::string> &Cpus, const Facts &Known,
                  unsigned ModalClasses);
void describeConventions(Image &Out, const std::string &BackEnd);
