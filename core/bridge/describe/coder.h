// Encodes instructions and reads them back, which is the only way to learn some things about their operands.
#pragma once

#include "describe.h"

#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"

class Coder {
public:
  explicit Coder(const Machine &M);

  // With the first register of each class, and Fill for each immediate.
  llvm::MCInst sample(unsigned Opcode, int64_t Fill) const;
  // An encoder trusts its operands, and may crash on those that no selector makes.
  llvm::SmallVector<char, 16> encode(const llvm::MCInst &Inst) const;
  std::optional<llvm::MCInst> roundTrip(const llvm::MCInst &Inst) const;

private:
  const Machine &M;
  llvm::MCContext Context;
  std::unique_ptr<llvm::MCCodeEmitter> Emitter;
  std::unique_ptr<llvm::MCDisassembler> Disassembler;
};
