// Tells what the printer will make of an instruction, by giving a copy to a second printer whose output is only kept.
#pragma once

#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCAsmBackend.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCInst.h"
#include "llvm/Target/TargetMachine.h"

namespace mirplug {

class Lowering {
public:
  // Whether its printer can be given this instruction out of its function.
  static bool takes(const llvm::MachineInstr &MI);

  explicit Lowering(const llvm::MachineFunction &Like);

  // Whether nothing is left of it that the encoder would drop or stop at.
  bool isEncodable(const llvm::MachineInstr &MI);
  // The least and the most bytes of an instruction that is encodable.
  std::pair<uint32_t, uint32_t> size(const llvm::MachineInstr &MI);

private:
  void lower(const llvm::MachineInstr &MI);

  llvm::LLVMContext Context;
  llvm::Module Holder;
  // The printer sets up parts of its target machine for its own use, so it cannot share the compiler's.
  std::unique_ptr<llvm::TargetMachine> Machine;
  llvm::legacy::FunctionPassManager Passes;
  llvm::AsmPrinter *Printer;
  llvm::MachineFunction *Blank;
  std::unique_ptr<llvm::MCCodeEmitter> Encoder;
  std::unique_ptr<llvm::MCAsmBackend> Assembler;
  llvm::SmallVector<llvm::MCInst> Lowered;
};

} // namespace mirplug
