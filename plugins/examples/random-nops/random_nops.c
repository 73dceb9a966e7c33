/* Scatters no-ops, so that builds with different seeds have their code at different addresses.

     mirplug generate header > mirplug.h
     cc -O2 -shared -fPIC -I. random_nops.c -o librandom_nops.so
     mirplug cc -l librandom_nops.so -p 'random-nops<percent=20>' --seed 7 --at pre-emit -- clang -O2 -c x.c */
#include "mirplug.h"

typedef struct {
  MpOpcode nop;
  /* AArch64 writes it `HINT 0`. */
  size_t operand_count;
  uint64_t percent;
} RandomNops;

static MpStatus create(const MpTargetView *target, MpOptionValueArray options, void **instance) {
  bool is_x86 = target->arch.data[0] == 'x';
  RandomNops pass = {0, is_x86 ? 0 : 1, MP_AT(options, 0)->number};
  if (pass.percent > 100)
    return mp_fail("`percent` is from 0 to 100");
  MP_TRY(mp_find_opcode(target, is_x86 ? "NOOP" : "HINT", &pass.nop));
  if (!(*instance = malloc(sizeof pass)))
    return mp_fail("out of memory");
  *(RandomNops *)*instance = pass;
  return MP_STATUS_OK;
}

static MpStatus run(const void *instance, MpFunctionView *f) {
  const RandomNops *pass = instance;
  const MpOperand zero = mp_imm(0);
  /* Only after a store: linkers and loaders expect some other instructions to stay side by side. */
  const MpProperties excluded = MP_PROPERTIES_TERMINATOR | MP_PROPERTIES_CALL | MP_PROPERTIES_SIDE_EFFECTS;
  MP_FOR_EACH_INST(f, inst) {
    MpOpcode opcode = mp_opcode(f, inst);
    bool is_frame_code = mp_inst(f, inst)->flags & (MP_INST_FLAGS_FRAME_SETUP | MP_INST_FLAGS_FRAME_DESTROY);
    if (!mp_opcode_has(f->target, opcode, MP_PROPERTIES_MAY_STORE) || mp_opcode_has(f->target, opcode, excluded))
      continue;
    if (!is_frame_code && mp.machine->random(f) % 100 < pass->percent) {
      MP_TRY(mp_insert(f, mp_after(f, inst), pass->nop, &zero, pass->operand_count));
      mp_count("no-ops added", 1);
    }
  }
  return MP_STATUS_OK;
}

static const MpPassOption options[] = {{
    .name = MP_STR("percent"),
    .help = MP_STR("How many stores in a hundred get one"),
    .default_value = {.number = 50},
    .kind = MP_OPTION_KIND_INTEGER,
}};

static const MpPassDescriptor passes[] = {{
    .name = MP_STR("random-nops"),
    .summary = MP_STR("Scatter no-ops"),
    .archs = MP_STR("x86_64,aarch64"),
    .options = MP_ARRAY(options),
    .stages = MP_STAGE_POST_RA,
    .flags = MP_PASS_FLAGS_PARALLEL,
    .create = create,
    .run = run,
    .destroy = free,
}};

MP_PLUGIN("random-nops", "1.0.0", passes)
