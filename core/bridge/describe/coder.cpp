#include "coder.h"

#include "llvm/MC/MCFixup.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;

Coder::Coder(const Machine &M)
    : M(M), Context(M.triple(), M.generator().getMCAsmInfo(), &M.registers(), &M.subtarget()),
      Emitter(M.generator().getTarget().createMCCodeEmitter(M.instructions(), Context)),
      Disassembler(M.generator().getTarget().createMCDisassembler(M.subtarget(), Context)) {
  require(Emitter && Disassembler, "it can encode and decode " + M.triple().str());
  Context.setDiagnosticHandler([](auto &&...) {});
}

MCInst Coder::sample(unsigned Opcode, int64_t Fill) const {
  MCInst Inst;
  Inst.setOpcode(Opcode);
  for (const MCOperandInfo &Operand : M.instructions().get(Opcode).operands()) {
    const TargetRegisterClass *Class = M.classOf(Operand);
    Inst.addOperand(Class && Class->getNumRegs() ? MCOperand::createReg(Class->getRegister(0))
                                                 : MCOperand::createImm(Fill));
  }
  if (std::optional<unsigned> Base = x86Address(M, Opcode))
    copy(std::array{MCOperand::createReg(M.registerNamed("RAX")), MCOperand::createImm(1), MCOperand::createReg(0),
                    MCOperand::createImm(0), MCOperand::createReg(0)},
         Inst.begin() + *Base);
  return Inst;
}

SmallVector<char, 16> Coder::encode(const MCInst &Inst) const {
  SmallVector<char, 16> Bytes;
  SmallVector<MCFixup> Fixups;
  Emitter->encodeInstruction(Inst, Bytes, Fixups, M.subtarget());
  return Bytes;
}

std::optional<MCInst> Coder::roundTrip(const MCInst &Inst) const {
  SmallVector<char, 16> Bytes = encode(Inst);
  std::optional<MCInst> Read;
  // x86's prefixes may come back as instructions of their own.
  for (uint64_t Done = 0, Size = 0; Done < Bytes.size(); Done += Size) {
    ArrayRef Rest(reinterpret_cast<const uint8_t *>(Bytes.data()) + Done, Bytes.size() - Done);
    if (Disassembler->getInstruction(Read.emplace(), Size, Rest, 0, nulls()) == MCDisassembler::Fail || !Size)
      return std::nullopt;
  }
  return Read && Read->size() == Inst.size() ? Read : std::nullopt;
}
