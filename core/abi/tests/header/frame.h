/* mirplug's plugin ABI for C11 and C++17. It is generated from the mirplug-abi crate.
   SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

   The contract comes first, and then inline helpers that make a pass short.

   Threads and lifetimes, unless a comment says otherwise:
   - Whatever takes an MpFunctionView or an MpModuleView must be called on the thread that was given it, before the
     pass returns. What it returns, and every array of the view, lives until the next edit.
   - Everything else may be called on any thread. The host, its tables and every MpTargetView live as long as the
     process.
   - The host copies what it is given, so arguments need only live for the call. */
#ifndef MIRPLUG_H
#define MIRPLUG_H

#include <stddef.h>
#include <stdint.h>

/* Borrowed UTF-8 text, with no terminator. Print it with "%.*s", (int)s.len, s.data. */
typedef struct {
  const char *data;
  size_t len;
} MpStr;

/* Borrowed records, `stride` bytes apart: a later host's records may be longer. Index them with MP_AT. */
#define MP_ARRAY_OF(T) struct { const T *data; size_t len, stride; }

/* CONTRACT */
#ifndef MP_NO_HELPERS

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Describing a plugin ---- */

/* Initialisers, from a string literal and from a C array. */
#define MP_STR(literal) {literal, sizeof(literal) - 1}
#define MP_ARRAY(array) {array, sizeof(array) / sizeof *(array), sizeof *(array)}

/* The host and its first tables, which are filled in before any pass runs. All of a plugin's files share them. */
typedef struct {
  const MpReportTable *report;
  const MpTargetTable *target;
  const MpQueryTable *query;
  const MpEditTable *edit;
  const MpBlockTable *blocks;
  const MpMachineTable *machine;
  const MpModuleTable *module;
  const MpHost *host;
} MpTables;

#ifdef __cplusplus
#define MP_EXTERN extern "C"
#else
#define MP_EXTERN extern
#endif

MP_EXTERN __attribute__((visibility("hidden"))) MpTables mp;
MP_EXTERN __attribute__((visibility("default"))) const MpPluginDescriptor *mirplug_plugin(void);

static inline MpStr mp_str(const char *text) {
  MpStr str = {text, strlen(text)};
  return str;
}

/* Any table, or NULL if this host lacks it: `MP_TABLE(MpEditTable, MP_EDIT_TABLE_ID)`. Ask once, as in `create`. */
#define MP_TABLE(Table, id) ((const Table *)mp.host->query(mp_str(id)))

static inline void mp_connect(const MpHost *host) {
  mp.host = host;
  mp.report = MP_TABLE(MpReportTable, MP_REPORT_TABLE_ID);
  mp.target = MP_TABLE(MpTargetTable, MP_TARGET_TABLE_ID);
  mp.query = MP_TABLE(MpQueryTable, MP_QUERY_TABLE_ID);
  mp.edit = MP_TABLE(MpEditTable, MP_EDIT_TABLE_ID);
  mp.blocks = MP_TABLE(MpBlockTable, MP_BLOCK_TABLE_ID);
  mp.machine = MP_TABLE(MpMachineTable, MP_MACHINE_TABLE_ID);
  mp.module = MP_TABLE(MpModuleTable, MP_MODULE_TABLE_ID);
}

/* Makes the library a plugin, in one of its files. `passes` is a static array of MpPassDescriptor. The rest are the
   tables that it cannot go without, each as `MP_STR(MP_EDIT_TABLE_ID)`; a host that lacks one refuses the plugin.
   Every helper below may use the report table. */
#define MP_PLUGIN_REQUIRING(name, version, passes, ...)                                                       \
  MpTables mp;                                                                                                \
  const MpPluginDescriptor *mirplug_plugin(void) {                                                            \
    static const MpStr tables[] = {__VA_ARGS__};                                                              \
    static const MpPluginDescriptor plugin = {MP_ABI_VERSION,   MP_STR(name),     MP_STR(version),            \
                                              MP_ARRAY(passes), MP_ARRAY(tables), mp_connect};                \
    return &plugin;                                                                                           \
  }

/* The same, for a plugin that may use any table in `mp`. */
#define MP_PLUGIN(name, version, passes)                                                                      \
  MP_PLUGIN_REQUIRING(name, version, passes, MP_STR(MP_REPORT_TABLE_ID), MP_STR(MP_TARGET_TABLE_ID),          \
                      MP_STR(MP_QUERY_TABLE_ID), MP_STR(MP_EDIT_TABLE_ID), MP_STR(MP_BLOCK_TABLE_ID),         \
                      MP_STR(MP_MACHINE_TABLE_ID), MP_STR(MP_MODULE_TABLE_ID))

/* ---- Messages. They are credited to the pass that the calling thread runs. ---- */

/* Gives the reason that the pass stops: `return mp_fail("...");`. */
static inline MpStatus mp_fail(const char *reason) {
  mp.report->fail(mp_str(reason));
  return MP_STATUS_FAILED;
}

/* Returns from the pass if a helper has failed. The helper has given the reason. */
#define MP_TRY(status) do { if ((status) != MP_STATUS_OK) return MP_STATUS_FAILED; } while (0)

/* Adds to a counter that --stats shows. */
static inline void mp_count(const char *counter, uint64_t amount) { mp.report->count(mp_str(counter), amount); }

/* Logs at a level from 1, an error, to 5, a trace. */
static inline void mp_log(uint32_t level, const char *message) {
  if (level <= mp.report->log_level()) mp.report->log(level, mp_str("plugin"), mp_str(message));
}

/* ---- Names in the target. They are slow to look up, so do it in `create`. ---- */

static inline MpStatus mp_find(const MpTargetView *target, MpNamespace space, const char *name, uint32_t *number) {
  char reason[160];
  *number = mp.target->find(target, space, mp_str(name));
  if (*number != UINT32_MAX) return MP_STATUS_OK;
  snprintf(reason, sizeof reason, "the target `%.*s` has no `%s`", (int)target->arch.len, target->arch.data, name);
  return mp_fail(reason);
}

static inline MpStatus mp_find_opcode(const MpTargetView *target, const char *name, MpOpcode *opcode) {
  return mp_find(target, MP_NAMESPACE_OPCODE, name, opcode);
}

/* The name has no `$`. */
static inline MpStatus mp_find_register(const MpTargetView *target, const char *name, MpReg *reg) {
  return mp_find(target, MP_NAMESPACE_REGISTER, name, reg);
}

/* ---- Reading. An index out of bounds is reported as a crash of the pass. ---- */

static inline const void *mp_element(const void *data, size_t len, size_t stride, size_t index, const char *array) {
  char reason[160];
  if (index < len) return (const char *)data + index * stride;
  snprintf(reason, sizeof reason, "index %zu is past the end of %s", index, array);
  mp.report->panic(mp_str(reason));
  abort();
}

/* A pointer to one record of an array. */
#define MP_AT(array, index) \
  ((__typeof__(&*(array).data))mp_element((array).data, (array).len, (array).stride, (index), #array))

/* What the description says of an opcode; NULL if it has none. It lives as long as the process. */
static inline const MpOpcodeInfo *mp_opcode_info(const MpTargetView *target, MpOpcode opcode) {
  if (opcode < target->shared_opcodes.len) return MP_AT(target->shared_opcodes, opcode);
  opcode -= MP_OPCODE_FIRST_TARGET;
  return opcode < target->opcodes.len ? MP_AT(target->opcodes, opcode) : NULL;
}

/* Whether an opcode has any of these MP_PROPERTIES_ flags. */
static inline bool mp_opcode_has(const MpTargetView *target, MpOpcode opcode, MpProperties properties) {
  const MpOpcodeInfo *info = mp_opcode_info(target, opcode);
  const MpProperties unknown = MP_PROPERTIES_UNDESCRIBED | MP_PROPERTIES_VARIADIC | MP_PROPERTIES_MAY_LOAD |
                               MP_PROPERTIES_MAY_STORE | MP_PROPERTIES_SIDE_EFFECTS;
  return ((info ? info->properties : unknown) & properties) != 0;
}

/* An instruction's record, which lives until the next edit. */
static inline const MpInstRecord *mp_inst(const MpFunctionView *f, MpInst inst) { return MP_AT(f->insts, inst); }

static inline MpOpcode mp_opcode(const MpFunctionView *f, MpInst inst) { return mp_inst(f, inst)->opcode; }

static inline MpOperand mp_operand(const MpFunctionView *f, MpInst inst, uint32_t index) {
  const MpInstRecord *record = mp_inst(f, inst);
  const void *first = MP_AT(f->operands, record->first_operand);
  return *(const MpOperand *)mp_element(first, record->operand_count, f->operands.stride, index, "the operands");
}

/* Whether an instruction has any of these MP_PROPERTIES_ flags. Inline assembly has those that its statement declares. */
static inline bool mp_inst_has(const MpFunctionView *f, MpInst inst, MpProperties properties) {
  MpOpcode opcode = mp_opcode(f, inst);
  int64_t stated = opcode == MP_OPCODE_INLINEASM || opcode == MP_OPCODE_INLINEASM_BR ? mp_operand(f, inst, 1).value : 0;
  MpProperties own = (stated & 1 ? MP_PROPERTIES_SIDE_EFFECTS : 0) | (stated & 8 ? MP_PROPERTIES_MAY_LOAD : 0) |
                     (stated & 16 ? MP_PROPERTIES_MAY_STORE : 0) | (stated & 32 ? MP_PROPERTIES_CONVERGENT : 0);
  return (own & properties) != 0 || mp_opcode_has(f->target, opcode, properties);
}

/* Operand `index` if it is a register, and otherwise MP_REG_NONE. */
static inline MpReg mp_reg(const MpFunctionView *f, MpInst inst, uint32_t index) {
  MpOperand operand = mp_operand(f, inst, index);
  return operand.kind == MP_OPERAND_KIND_REGISTER ? operand.id : MP_REG_NONE;
}

/* Whether operand `index` is this immediate. */
static inline bool mp_is_imm(const MpFunctionView *f, MpInst inst, uint32_t index, int64_t value) {
  MpOperand operand = mp_operand(f, inst, index);
  return operand.kind == MP_OPERAND_KIND_IMMEDIATE && operand.value == value;
}

/* The register for a virtual register's handle, and the reverse; MP_VREG_NONE for a physical register. */
static inline MpReg mp_virtual(MpVReg vreg) { return vreg | 0x80000000u; }
static inline MpVReg mp_as_virtual(MpReg reg) { return reg & 0x80000000u ? reg & 0x7fffffffu : MP_VREG_NONE; }

/* The first instruction in or after a block, in layout order. */
static inline MpInst mp_first_from(const MpFunctionView *f, MpBlock block) {
  for (; block != MP_BLOCK_NONE; block = MP_AT(f->blocks, block)->next)
    if (MP_AT(f->blocks, block)->first != MP_INST_NONE) return MP_AT(f->blocks, block)->first;
  return MP_INST_NONE;
}

/* The next instruction in layout order. */
static inline MpInst mp_next(const MpFunctionView *f, MpInst inst) {
  if (inst == MP_INST_NONE) return inst;
  const MpInstRecord *record = mp_inst(f, inst);
  return record->next != MP_INST_NONE ? record->next : mp_first_from(f, MP_AT(f->blocks, record->block)->next);
}

#define MP_FOR_EACH_BLOCK(f, block) \
  for (MpBlock block = (f)->entry; block != MP_BLOCK_NONE; block = MP_AT((f)->blocks, block)->next)

/* The body may erase or replace `inst`, and insert beside it. What it inserts is not visited. */
#define MP_FOR_EACH_INST(f, inst)                                                                            \
  for (MpInst inst = mp_first_from(f, (f)->entry), inst##_next = mp_next(f, inst); inst != MP_INST_NONE;     \
       inst = inst##_next, inst##_next = mp_next(f, inst))

static inline MpPosition mp_before(const MpFunctionView *f, MpInst inst) {
  MpPosition at = {mp_inst(f, inst)->block, inst};
  return at;
}

static inline MpPosition mp_after(const MpFunctionView *f, MpInst inst) {
  MpPosition at = {mp_inst(f, inst)->block, mp_inst(f, inst)->next};
  return at;
}

/* Whether the condition flags may be overwritten at a point. */
static inline bool mp_flags_are_dead(MpFunctionView *f, MpPosition at) {
  MpReg flags = f->target->flags_register;
  return flags == MP_REG_NONE || !(mp.machine->register_state(f, at, flags) & MP_REG_STATE_LIVE);
}

/* ---- Editing ---- */

static inline MpOperand mp_register(MpReg reg, MpRegFlags flags) {
  MpOperand operand = {MP_OPERAND_KIND_REGISTER, 0, flags, reg, 0};
  return operand;
}

static inline MpOperand mp_read(MpReg reg) { return mp_register(reg, 0); }
static inline MpOperand mp_def(MpReg reg) { return mp_register(reg, MP_REG_FLAGS_DEF); }

static inline MpOperand mp_imm(int64_t value) {
  MpOperand operand = {MP_OPERAND_KIND_IMMEDIATE, 0, 0, 0, value};
  return operand;
}

/* Gives the host's reason for a refused edit as the pass's own. */
static inline MpStatus mp_checked(MpFunctionView *f, MpStatus status) {
  char reason[240];
  if (status == MP_STATUS_OK) return status;
  MpStr refusal = mp.edit->refusal(f);
  snprintf(reason, sizeof reason, "an edit was refused: %.*s", (int)refusal.len, refusal.data);
  return mp_fail(reason);
}

static inline MpStatus mp_erase(MpFunctionView *f, MpInst inst) { return mp_checked(f, mp.edit->erase(f, inst)); }

static inline MpStatus mp_set_operand(MpFunctionView *f, MpInst inst, uint32_t index, MpOperand operand) {
  return mp_checked(f, mp.edit->set_operand(f, inst, index, operand));
}

#define MP_MAX_OPERANDS 96

/* Implicit register number `index` of an opcode, or MP_REG_NONE. */
static inline MpOperand mp_declared(const MpFunctionView *f, MpOpcode opcode, size_t index) {
  const MpOpcodeInfo *info = mp_opcode_info(f->target, opcode);
  if (!info || index >= (size_t)info->implicit_def_count + info->implicit_use_count) return mp_read(MP_REG_NONE);
  MpRegFlags flags = index < info->implicit_def_count ? MP_REG_FLAGS_IMPLICIT | MP_REG_FLAGS_DEF : MP_REG_FLAGS_IMPLICIT;
  return mp_register(*MP_AT(f->target->implicit, info->first_implicit + index), flags);
}

/* Which of an opcode's implicit registers an implicit operand is, or -1. */
static inline int mp_declared_index(const MpFunctionView *f, MpOpcode opcode, MpOperand operand) {
  MpOperand declared;
  for (int index = 0; (declared = mp_declared(f, opcode, index)).id != MP_REG_NONE; index++)
    if (declared.id == operand.id && !((declared.flags ^ operand.flags) & MP_REG_FLAGS_DEF)) return index;
  return -1;
}

/* Completes `spec`, in `room`, with the implicit registers of its opcode and those that LLVM had added to `old`. */
static inline bool mp_complete(const MpFunctionView *f, MpInstSpec *spec, MpInst old, MpOperand room[MP_MAX_OPERANDS]) {
  size_t given = 0, declared = 0, had = old == MP_INST_NONE ? 0 : mp_inst(f, old)->operand_count;
  bool needs_mask = mp_opcode_has(f->target, spec->opcode, MP_PROPERTIES_CALL);
  while (mp_declared(f, spec->opcode, declared).id != MP_REG_NONE) declared++;
  if (spec->operands.len + declared + had > MP_MAX_OPERANDS) return false;
  for (; given < spec->operands.len; given++)
    if ((room[given] = spec->operands.data[given]).kind == MP_OPERAND_KIND_REGISTER_MASK) needs_mask = false;
  for (uint32_t index = 0; needs_mask && index < had; index++)
    if (mp_operand(f, old, index).kind == MP_OPERAND_KIND_REGISTER_MASK) room[given++] = mp_operand(f, old, index);
  size_t count = given + declared;
  for (size_t index = 0; index < declared; index++) room[given + index] = mp_declared(f, spec->opcode, index);
  for (uint32_t index = 0; index < had; index++) {
    MpOperand kept = mp_operand(f, old, index);
    if (kept.kind != MP_OPERAND_KIND_REGISTER || !(kept.flags & MP_REG_FLAGS_IMPLICIT)) continue;
    int place = mp_declared_index(f, spec->opcode, kept);
    if (place >= 0) room[given + place] = kept;
    else if (mp_declared_index(f, mp_opcode(f, old), kept) < 0) room[count++] = kept;
  }
  spec->operands.data = room;
  spec->operands.len = count;
  return true;
}

/* Makes an instruction from its explicit operands, with the source location of its neighbour. */
static inline MpStatus mp_insert(MpFunctionView *f, MpPosition at, MpOpcode opcode, const MpOperand *operands,
                                 size_t count) {
  MpOperand room[MP_MAX_OPERANDS];
  MpInst neighbour = at.before != MP_INST_NONE ? at.before : MP_AT(f->blocks, at.block)->last;
  MpName location = neighbour != MP_INST_NONE ? mp_inst(f, neighbour)->debug_location : MP_NAME_NONE;
  MpInstSpec spec = {{operands, count, sizeof *operands}, {NULL, 0, 0}, opcode, 0, location};
  if (!mp_complete(f, &spec, MP_INST_NONE, room)) return mp_fail("too many operands; use mp.edit->insert");
  return mp_checked(f, mp.edit->insert(f, at, &spec) == MP_INST_NONE ? MP_STATUS_FAILED : MP_STATUS_OK);
}

/* Rewrites an instruction from its explicit operands. It keeps its source location, its frame flags, a call's
   register mask, and the implicit registers that LLVM had added beyond those of its opcode. */
static inline MpStatus mp_replace(MpFunctionView *f, MpInst inst, MpOpcode opcode, const MpOperand *operands,
                                  size_t count) {
  MpOperand room[MP_MAX_OPERANDS];
  MpInstFlags flags = mp_inst(f, inst)->flags & (MP_INST_FLAGS_FRAME_SETUP | MP_INST_FLAGS_FRAME_DESTROY);
  MpInstSpec spec = {{operands, count, sizeof *operands}, {NULL, 0, 0}, opcode, flags, mp_inst(f, inst)->debug_location};
  if (!mp_complete(f, &spec, inst, room)) return mp_fail("too many operands; use mp.edit->replace");
  return mp_checked(f, mp.edit->replace(f, inst, &spec));
}

#ifdef __cplusplus
#include <exception>
#include <stdexcept>

namespace mirplug {

/* Thrown by `check`. The helper that failed has given the reason. */
struct Failed {};

inline void check(MpStatus status) {
  if (status != MP_STATUS_OK) throw Failed();
}

inline MpOpcode opcode(const MpTargetView *target, const char *name) {
  MpOpcode found;
  check(mp_find_opcode(target, name, &found));
  return found;
}

/* No exception may cross into the host. */
template <typename Work> MpStatus guarded(Work work) noexcept {
  try {
    work();
    return MP_STATUS_OK;
  } catch (const Failed &) {
    return MP_STATUS_FAILED;
  } catch (const std::exception &error) {
    return mp_fail(error.what());
  } catch (...) {
    return mp_fail("it threw something that is no std::exception");
  }
}

/* Describes a class with `Pass(const MpTargetView *, MpOptionValueArray)` and `void run(MpFunctionView *) const`.
   The texts must live as long as the process. */
template <typename Pass>
MpPassDescriptor describe(const char *name, const char *summary, const char *archs, MpStage stages, MpPassFlags flags) {
  MpPassDescriptor pass{};
  pass.name = mp_str(name);
  pass.summary = mp_str(summary);
  pass.archs = mp_str(archs);
  pass.stages = stages;
  pass.flags = flags;
  pass.create = [](const MpTargetView *target, MpOptionValueArray options, void **instance) {
    return guarded([&] { *instance = new Pass(target, options); });
  };
  pass.run = [](const void *instance, MpFunctionView *f) {
    return guarded([&] { static_cast<const Pass *>(instance)->run(f); });
  };
  pass.destroy = [](void *instance) { delete static_cast<Pass *>(instance); };
  return pass;
}

} /* namespace mirplug */
#endif /* __cplusplus */
#endif /* MP_NO_HELPERS */
#endif /* MIRPLUG_H */
