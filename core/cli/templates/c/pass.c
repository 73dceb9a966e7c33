/* A peephole for x86-64. `mirplug target INC32r` shows an opcode's operands. */
#include "mirplug.h"

typedef struct {
  MpOpcode inc, add;
} Peephole;

static MpStatus create(const MpTargetView *target, MpOptionValueArray options, void **instance) {
  Peephole pass;
  (void)options;
  MP_TRY(mp_find_opcode(target, "INC32r", &pass.inc));
  MP_TRY(mp_find_opcode(target, "ADD32ri", &pass.add));
  if (!(*instance = malloc(sizeof pass)))
    return mp_fail("out of memory");
  *(Peephole *)*instance = pass;
  return MP_STATUS_OK;
}

static MpStatus run(const void *instance, MpFunctionView *f) {
  const Peephole *pass = instance;
  MP_FOR_EACH_INST(f, inst) {
    if (mp_opcode(f, inst) == pass->inc && mp_flags_are_dead(f, mp_after(f, inst))) {
      MpOperand operands[] = {mp_operand(f, inst, 0), mp_operand(f, inst, 1), mp_imm(1)};
      MP_TRY(mp_replace(f, inst, pass->add, operands, 3));
      mp_count("increments rewritten", 1);
    }
  }
  return MP_STATUS_OK;
}

static const MpPassDescriptor passes[] = {{
    .name = MP_STR("@NAME@"),
    .summary = MP_STR("Write INC as ADD, which does not wait for the old flags"),
    .archs = MP_STR("x86_64"),
    .stages = MP_STAGE_POST_RA,
    .flags = MP_PASS_FLAGS_PARALLEL, /* `run` writes nothing that functions share. */
    .create = create,
    .run = run,
    .destroy = free,
}};

MP_PLUGIN("@NAME@", "0.1.0", passes)
