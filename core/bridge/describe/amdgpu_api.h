// LLVM installs no target headers, so this declares the little that we call.
#pragma once

#include "llvm/Config/llvm-config.h"

#include <cstdint>

namespace llvm {

class MachineInstr;
class MachineOperand;

namespace AMDGPU {
#if LLVM_VERSION_MAJOR >= 21
enum class OpName : uint8_t;
#else
using OpName = uint16_t;
#endif
int16_t getNamedOperandIdx(uint16_t Opcode, OpName Name);
bool isPackedFP32Inst(unsigned Opcode); // From LLVM 22.
int getCommuteRev(uint16_t Opcode);
int getCommuteOrig(uint16_t Opcode);
int getVOPe32(uint16_t Opcode);
int getMFMAEarlyClobberOp(uint16_t Opcode);
int getFlatScratchInstSSfromSV(uint16_t Opcode);
} // namespace AMDGPU

// Only ever reached by casting LLVM's own objects, whose first base is the class that we hold.
class SIInstrInfo {
public:
  int pseudoToMCOpcode(int Opcode) const;
  int commuteOpcode(unsigned Opcode) const;
  bool isOperandLegal(const MachineInstr &Inst, unsigned Index, const MachineOperand *Replacement) const;
  bool isLegalRegOperand(const MachineInstr &Inst, unsigned Index, const MachineOperand &Operand) const;
};

class GCNSubtarget {
public:
  unsigned getConstantBusLimit(unsigned Opcode) const;
  bool zeroesHigh16BitsOfDest(unsigned Opcode) const;
};

} // namespace llvm
