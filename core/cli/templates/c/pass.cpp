// A peephole for x86-64. `mirplug target INC32r` shows an opcode's operands.
#include "mirplug.h"

namespace {

class Peephole {
public:
  Peephole(const MpTargetView *target, MpOptionValueArray)
      : inc(mirplug::opcode(target, "INC32r")), add(mirplug::opcode(target, "ADD32ri")) {}

  void run(MpFunctionView *f) const {
    MP_FOR_EACH_INST(f, inst) {
      if (mp_opcode(f, inst) == inc && mp_flags_are_dead(f, mp_after(f, inst))) {
        MpOperand operands[] = {mp_operand(f, inst, 0), mp_operand(f, inst, 1), mp_imm(1)};
        mirplug::check(mp_replace(f, inst, add, operands, 3));
        mp_count("increments rewritten", 1);
      }
    }
  }

private:
  MpOpcode inc, add;
};

// It may run on several functions at once, since `run` writes nothing that they share.
const MpPassDescriptor passes[] = {
    mirplug::describe<Peephole>("@NAME@", "Write INC as ADD, which does not wait for the old flags", "x86_64",
                                MP_STAGE_POST_RA, MP_PASS_FLAGS_PARALLEL)};

} // namespace

MP_PLUGIN("@NAME@", "0.1.0", passes)
