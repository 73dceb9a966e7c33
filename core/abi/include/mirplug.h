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

/* An instruction of one function. A handle is never reused within a pass. */
typedef uint32_t MpInst;
#define MP_INST_NONE UINT32_MAX

/* A basic block of one function. */
typedef uint32_t MpBlock;
#define MP_BLOCK_NONE UINT32_MAX

/* A virtual register of one function. */
typedef uint32_t MpVReg;
#define MP_VREG_NONE UINT32_MAX

/* A place in a function's pool of operands. */
typedef uint32_t MpSlot;
#define MP_SLOT_NONE UINT32_MAX

/* A cycle of the control-flow graph, valid until the graph changes. */
typedef uint32_t MpCycle;
#define MP_CYCLE_NONE UINT32_MAX

/* Text that one function has interned. `NONE` is the empty text. */
typedef uint32_t MpName;
#define MP_NAME_NONE 0

/* A register class of the target. */
typedef uint16_t MpRegClass;
#define MP_REG_CLASS_NONE 0

/* A register bank of the target. */
typedef uint16_t MpBank;
#define MP_BANK_NONE 0

/* A sub-register index of the target. `NONE` is the whole register. */
typedef uint16_t MpSubReg;
#define MP_SUB_REG_NONE 0

/* A name that the target gives to operands, such as `src0`. */
typedef uint16_t MpOperandName;
#define MP_OPERAND_NAME_NONE 0

/* One of the target's own operand types, such as `src.f32`. */
typedef uint16_t MpOperandType;
#define MP_OPERAND_TYPE_NONE 0

/* A set of numbers in a target description. */
typedef uint16_t MpSetId;
#define MP_SET_ID_NONE 0

/* A physical or a virtual register, or `$noreg`. */
typedef uint32_t MpReg;
/* `$noreg`. */
#define MP_REG_NONE 0

/* What an instruction does. Look a target's own opcodes up by name: their numbers change with LLVM. */
typedef uint32_t MpOpcode;
/* Stands for the absence of one. */
#define MP_OPCODE_NONE UINT32_MAX

/* Numbers from here on belong to one target description. */
#define MP_OPCODE_FIRST_TARGET 1024

/* The opcodes that all targets share. */
enum {
  MP_OPCODE_DBG_VALUE,
  MP_OPCODE_DBG_VALUE_LIST,
  MP_OPCODE_DBG_INSTR_REF,
  MP_OPCODE_DBG_PHI,
  MP_OPCODE_DBG_RECORD,
  MP_OPCODE_DBG_LABEL,
  MP_OPCODE_ANNOTATION_LABEL,
  MP_OPCODE_ARITH_FENCE,
  MP_OPCODE_BUNDLE,
  MP_OPCODE_CFI_INSTRUCTION,
  MP_OPCODE_CONVERGENCECTRL_ANCHOR,
  MP_OPCODE_CONVERGENCECTRL_ENTRY,
  MP_OPCODE_CONVERGENCECTRL_GLUE,
  MP_OPCODE_CONVERGENCECTRL_LOOP,
  MP_OPCODE_COPY,
  MP_OPCODE_COPY_LANEMASK,
  MP_OPCODE_COPY_TO_REGCLASS,
  MP_OPCODE_EH_LABEL,
  MP_OPCODE_EXTRACT_SUBREG,
  MP_OPCODE_FAKE_USE,
  MP_OPCODE_FAULTING_OP,
  MP_OPCODE_FENTRY_CALL,
  MP_OPCODE_GC_LABEL,
  MP_OPCODE_ICALL_BRANCH_FUNNEL,
  MP_OPCODE_IMPLICIT_DEF,
  MP_OPCODE_INIT_UNDEF,
  MP_OPCODE_INLINEASM,
  MP_OPCODE_INLINEASM_BR,
  MP_OPCODE_INSERT_SUBREG,
  MP_OPCODE_JUMP_TABLE_DEBUG_INFO,
  MP_OPCODE_KILL,
  MP_OPCODE_LIFETIME_END,
  MP_OPCODE_LIFETIME_START,
  MP_OPCODE_LOAD_STACK_GUARD,
  MP_OPCODE_LOCAL_ESCAPE,
  MP_OPCODE_MEMBARRIER,
  MP_OPCODE_PATCHABLE_EVENT_CALL,
  MP_OPCODE_PATCHABLE_FUNCTION_ENTER,
  MP_OPCODE_PATCHABLE_FUNCTION_EXIT,
  MP_OPCODE_PATCHABLE_OP,
  MP_OPCODE_PATCHABLE_RET,
  MP_OPCODE_PATCHABLE_TAIL_CALL,
  MP_OPCODE_PATCHABLE_TYPED_EVENT_CALL,
  MP_OPCODE_PATCHPOINT,
  MP_OPCODE_PHI,
  MP_OPCODE_PREALLOCATED_ARG,
  MP_OPCODE_PREALLOCATED_SETUP,
  MP_OPCODE_PSEUDO_PROBE,
  MP_OPCODE_REG_SEQUENCE,
  MP_OPCODE_RELOC_NONE,
  MP_OPCODE_STACKMAP,
  MP_OPCODE_STATEPOINT,
  MP_OPCODE_SUBREG_TO_REG,
  MP_OPCODE_G_ABDS,
  MP_OPCODE_G_ABDU,
  MP_OPCODE_G_ABS,
  MP_OPCODE_G_ADD,
  MP_OPCODE_G_ADDRSPACE_CAST,
  MP_OPCODE_G_AND,
  MP_OPCODE_G_ANYEXT,
  MP_OPCODE_G_ASHR,
  MP_OPCODE_G_ASSERT_ALIGN,
  MP_OPCODE_G_ASSERT_SEXT,
  MP_OPCODE_G_ASSERT_ZEXT,
  MP_OPCODE_G_ATOMICRMW_ADD,
  MP_OPCODE_G_ATOMICRMW_AND,
  MP_OPCODE_G_ATOMICRMW_FADD,
  MP_OPCODE_G_ATOMICRMW_FMAX,
  MP_OPCODE_G_ATOMICRMW_FMAXIMUM,
  MP_OPCODE_G_ATOMICRMW_FMIN,
  MP_OPCODE_G_ATOMICRMW_FMINIMUM,
  MP_OPCODE_G_ATOMICRMW_FSUB,
  MP_OPCODE_G_ATOMICRMW_MAX,
  MP_OPCODE_G_ATOMICRMW_MIN,
  MP_OPCODE_G_ATOMICRMW_NAND,
  MP_OPCODE_G_ATOMICRMW_OR,
  MP_OPCODE_G_ATOMICRMW_SUB,
  MP_OPCODE_G_ATOMICRMW_UDEC_WRAP,
  MP_OPCODE_G_ATOMICRMW_UINC_WRAP,
  MP_OPCODE_G_ATOMICRMW_UMAX,
  MP_OPCODE_G_ATOMICRMW_UMIN,
  MP_OPCODE_G_ATOMICRMW_USUB_COND,
  MP_OPCODE_G_ATOMICRMW_USUB_SAT,
  MP_OPCODE_G_ATOMICRMW_XCHG,
  MP_OPCODE_G_ATOMICRMW_XOR,
  MP_OPCODE_G_ATOMIC_CMPXCHG,
  MP_OPCODE_G_ATOMIC_CMPXCHG_WITH_SUCCESS,
  MP_OPCODE_G_BITCAST,
  MP_OPCODE_G_BITREVERSE,
  MP_OPCODE_G_BLOCK_ADDR,
  MP_OPCODE_G_BR,
  MP_OPCODE_G_BRCOND,
  MP_OPCODE_G_BRINDIRECT,
  MP_OPCODE_G_BRJT,
  MP_OPCODE_G_BSWAP,
  MP_OPCODE_G_BUILD_VECTOR,
  MP_OPCODE_G_BUILD_VECTOR_TRUNC,
  MP_OPCODE_G_BZERO,
  MP_OPCODE_G_CONCAT_VECTORS,
  MP_OPCODE_G_CONSTANT,
  MP_OPCODE_G_CONSTANT_FOLD_BARRIER,
  MP_OPCODE_G_CONSTANT_POOL,
  MP_OPCODE_G_CTLZ,
  MP_OPCODE_G_CTLZ_ZERO_UNDEF,
  MP_OPCODE_G_CTPOP,
  MP_OPCODE_G_CTTZ,
  MP_OPCODE_G_CTTZ_ZERO_UNDEF,
  MP_OPCODE_G_DEBUGTRAP,
  MP_OPCODE_G_DYN_STACKALLOC,
  MP_OPCODE_G_EXTRACT,
  MP_OPCODE_G_EXTRACT_SUBVECTOR,
  MP_OPCODE_G_EXTRACT_VECTOR_ELT,
  MP_OPCODE_G_FABS,
  MP_OPCODE_G_FACOS,
  MP_OPCODE_G_FADD,
  MP_OPCODE_G_FASIN,
  MP_OPCODE_G_FATAN,
  MP_OPCODE_G_FATAN2,
  MP_OPCODE_G_FCANONICALIZE,
  MP_OPCODE_G_FCEIL,
  MP_OPCODE_G_FCMP,
  MP_OPCODE_G_FCONSTANT,
  MP_OPCODE_G_FCOPYSIGN,
  MP_OPCODE_G_FCOS,
  MP_OPCODE_G_FCOSH,
  MP_OPCODE_G_FDIV,
  MP_OPCODE_G_FENCE,
  MP_OPCODE_G_FEXP,
  MP_OPCODE_G_FEXP10,
  MP_OPCODE_G_FEXP2,
  MP_OPCODE_G_FFLOOR,
  MP_OPCODE_G_FFREXP,
  MP_OPCODE_G_FLDEXP,
  MP_OPCODE_G_FLOG,
  MP_OPCODE_G_FLOG10,
  MP_OPCODE_G_FLOG2,
  MP_OPCODE_G_FMA,
  MP_OPCODE_G_FMAD,
  MP_OPCODE_G_FMAXIMUM,
  MP_OPCODE_G_FMAXIMUMNUM,
  MP_OPCODE_G_FMAXNUM,
  MP_OPCODE_G_FMAXNUM_IEEE,
  MP_OPCODE_G_FMINIMUM,
  MP_OPCODE_G_FMINIMUMNUM,
  MP_OPCODE_G_FMINNUM,
  MP_OPCODE_G_FMINNUM_IEEE,
  MP_OPCODE_G_FMODF,
  MP_OPCODE_G_FMUL,
  MP_OPCODE_G_FNEARBYINT,
  MP_OPCODE_G_FNEG,
  MP_OPCODE_G_FPEXT,
  MP_OPCODE_G_FPOW,
  MP_OPCODE_G_FPOWI,
  MP_OPCODE_G_FPTOSI,
  MP_OPCODE_G_FPTOSI_SAT,
  MP_OPCODE_G_FPTOUI,
  MP_OPCODE_G_FPTOUI_SAT,
  MP_OPCODE_G_FPTRUNC,
  MP_OPCODE_G_FRAME_INDEX,
  MP_OPCODE_G_FREEZE,
  MP_OPCODE_G_FREM,
  MP_OPCODE_G_FRINT,
  MP_OPCODE_G_FSHL,
  MP_OPCODE_G_FSHR,
  MP_OPCODE_G_FSIN,
  MP_OPCODE_G_FSINCOS,
  MP_OPCODE_G_FSINH,
  MP_OPCODE_G_FSQRT,
  MP_OPCODE_G_FSUB,
  MP_OPCODE_G_FTAN,
  MP_OPCODE_G_FTANH,
  MP_OPCODE_G_GET_FPENV,
  MP_OPCODE_G_GET_FPMODE,
  MP_OPCODE_G_GET_ROUNDING,
  MP_OPCODE_G_GLOBAL_VALUE,
  MP_OPCODE_G_ICMP,
  MP_OPCODE_G_IMPLICIT_DEF,
  MP_OPCODE_G_INDEXED_LOAD,
  MP_OPCODE_G_INDEXED_SEXTLOAD,
  MP_OPCODE_G_INDEXED_STORE,
  MP_OPCODE_G_INDEXED_ZEXTLOAD,
  MP_OPCODE_G_INSERT,
  MP_OPCODE_G_INSERT_SUBVECTOR,
  MP_OPCODE_G_INSERT_VECTOR_ELT,
  MP_OPCODE_G_INTRINSIC,
  MP_OPCODE_G_INTRINSIC_CONVERGENT,
  MP_OPCODE_G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS,
  MP_OPCODE_G_INTRINSIC_FPTRUNC_ROUND,
  MP_OPCODE_G_INTRINSIC_LLRINT,
  MP_OPCODE_G_INTRINSIC_LRINT,
  MP_OPCODE_G_INTRINSIC_ROUND,
  MP_OPCODE_G_INTRINSIC_ROUNDEVEN,
  MP_OPCODE_G_INTRINSIC_TRUNC,
  MP_OPCODE_G_INTRINSIC_W_SIDE_EFFECTS,
  MP_OPCODE_G_INTTOPTR,
  MP_OPCODE_G_INVOKE_REGION_START,
  MP_OPCODE_G_IS_FPCLASS,
  MP_OPCODE_G_JUMP_TABLE,
  MP_OPCODE_G_LLROUND,
  MP_OPCODE_G_LOAD,
  MP_OPCODE_G_LROUND,
  MP_OPCODE_G_LSHR,
  MP_OPCODE_G_MEMCPY,
  MP_OPCODE_G_MEMCPY_INLINE,
  MP_OPCODE_G_MEMMOVE,
  MP_OPCODE_G_MEMSET,
  MP_OPCODE_G_MERGE_VALUES,
  MP_OPCODE_G_MUL,
  MP_OPCODE_G_OR,
  MP_OPCODE_G_PHI,
  MP_OPCODE_G_PREFETCH,
  MP_OPCODE_G_PTRAUTH_GLOBAL_VALUE,
  MP_OPCODE_G_PTRMASK,
  MP_OPCODE_G_PTRTOINT,
  MP_OPCODE_G_PTR_ADD,
  MP_OPCODE_G_READCYCLECOUNTER,
  MP_OPCODE_G_READSTEADYCOUNTER,
  MP_OPCODE_G_READ_REGISTER,
  MP_OPCODE_G_RESET_FPENV,
  MP_OPCODE_G_RESET_FPMODE,
  MP_OPCODE_G_ROTL,
  MP_OPCODE_G_ROTR,
  MP_OPCODE_G_SADDE,
  MP_OPCODE_G_SADDO,
  MP_OPCODE_G_SADDSAT,
  MP_OPCODE_G_SAVGCEIL,
  MP_OPCODE_G_SAVGFLOOR,
  MP_OPCODE_G_SBFX,
  MP_OPCODE_G_SCMP,
  MP_OPCODE_G_SDIV,
  MP_OPCODE_G_SDIVFIX,
  MP_OPCODE_G_SDIVFIXSAT,
  MP_OPCODE_G_SDIVREM,
  MP_OPCODE_G_SELECT,
  MP_OPCODE_G_SET_FPENV,
  MP_OPCODE_G_SET_FPMODE,
  MP_OPCODE_G_SET_ROUNDING,
  MP_OPCODE_G_SEXT,
  MP_OPCODE_G_SEXTLOAD,
  MP_OPCODE_G_SEXT_INREG,
  MP_OPCODE_G_SHL,
  MP_OPCODE_G_SHUFFLE_VECTOR,
  MP_OPCODE_G_SITOFP,
  MP_OPCODE_G_SMAX,
  MP_OPCODE_G_SMIN,
  MP_OPCODE_G_SMULFIX,
  MP_OPCODE_G_SMULFIXSAT,
  MP_OPCODE_G_SMULH,
  MP_OPCODE_G_SMULO,
  MP_OPCODE_G_SPLAT_VECTOR,
  MP_OPCODE_G_SREM,
  MP_OPCODE_G_SSHLSAT,
  MP_OPCODE_G_SSUBE,
  MP_OPCODE_G_SSUBO,
  MP_OPCODE_G_SSUBSAT,
  MP_OPCODE_G_STACKRESTORE,
  MP_OPCODE_G_STACKSAVE,
  MP_OPCODE_G_STEP_VECTOR,
  MP_OPCODE_G_STORE,
  MP_OPCODE_G_STRICT_FADD,
  MP_OPCODE_G_STRICT_FDIV,
  MP_OPCODE_G_STRICT_FLDEXP,
  MP_OPCODE_G_STRICT_FMA,
  MP_OPCODE_G_STRICT_FMUL,
  MP_OPCODE_G_STRICT_FREM,
  MP_OPCODE_G_STRICT_FSQRT,
  MP_OPCODE_G_STRICT_FSUB,
  MP_OPCODE_G_SUB,
  MP_OPCODE_G_TRAP,
  MP_OPCODE_G_TRUNC,
  MP_OPCODE_G_TRUNC_SSAT_S,
  MP_OPCODE_G_TRUNC_SSAT_U,
  MP_OPCODE_G_TRUNC_USAT_U,
  MP_OPCODE_G_UADDE,
  MP_OPCODE_G_UADDO,
  MP_OPCODE_G_UADDSAT,
  MP_OPCODE_G_UAVGCEIL,
  MP_OPCODE_G_UAVGFLOOR,
  MP_OPCODE_G_UBFX,
  MP_OPCODE_G_UBSANTRAP,
  MP_OPCODE_G_UCMP,
  MP_OPCODE_G_UDIV,
  MP_OPCODE_G_UDIVFIX,
  MP_OPCODE_G_UDIVFIXSAT,
  MP_OPCODE_G_UDIVREM,
  MP_OPCODE_G_UITOFP,
  MP_OPCODE_G_UMAX,
  MP_OPCODE_G_UMIN,
  MP_OPCODE_G_UMULFIX,
  MP_OPCODE_G_UMULFIXSAT,
  MP_OPCODE_G_UMULH,
  MP_OPCODE_G_UMULO,
  MP_OPCODE_G_UNMERGE_VALUES,
  MP_OPCODE_G_UREM,
  MP_OPCODE_G_USHLSAT,
  MP_OPCODE_G_USUBE,
  MP_OPCODE_G_USUBO,
  MP_OPCODE_G_USUBSAT,
  MP_OPCODE_G_VAARG,
  MP_OPCODE_G_VASTART,
  MP_OPCODE_G_VECREDUCE_ADD,
  MP_OPCODE_G_VECREDUCE_AND,
  MP_OPCODE_G_VECREDUCE_FADD,
  MP_OPCODE_G_VECREDUCE_FMAX,
  MP_OPCODE_G_VECREDUCE_FMAXIMUM,
  MP_OPCODE_G_VECREDUCE_FMIN,
  MP_OPCODE_G_VECREDUCE_FMINIMUM,
  MP_OPCODE_G_VECREDUCE_FMUL,
  MP_OPCODE_G_VECREDUCE_MUL,
  MP_OPCODE_G_VECREDUCE_OR,
  MP_OPCODE_G_VECREDUCE_SEQ_FADD,
  MP_OPCODE_G_VECREDUCE_SEQ_FMUL,
  MP_OPCODE_G_VECREDUCE_SMAX,
  MP_OPCODE_G_VECREDUCE_SMIN,
  MP_OPCODE_G_VECREDUCE_UMAX,
  MP_OPCODE_G_VECREDUCE_UMIN,
  MP_OPCODE_G_VECREDUCE_XOR,
  MP_OPCODE_G_VECTOR_COMPRESS,
  MP_OPCODE_G_VSCALE,
  MP_OPCODE_G_WRITE_REGISTER,
  MP_OPCODE_G_XOR,
  MP_OPCODE_G_ZEXT,
  MP_OPCODE_G_ZEXTLOAD,
  MP_OPCODE_G_ALLOCA,
  MP_OPCODE_G_ARGUMENTS,
  MP_OPCODE_G_CALL,
  MP_OPCODE_G_CONSTANT_EXPR,
  MP_OPCODE_G_ELEMENT_PTR,
  MP_OPCODE_G_INVOKE,
  MP_OPCODE_G_LANDING_PAD,
  MP_OPCODE_G_OPAQUE,
  MP_OPCODE_G_POISON,
  MP_OPCODE_G_RETURN,
  MP_OPCODE_G_SWITCH,
  MP_OPCODE_G_UNREACHABLE,
};

/* What one lane of a value is. MIR has only scalars and pointers; `.ll` adds the float formats. */
typedef uint8_t MpTypeKind;
/* The register has a class instead. */
#define MP_TYPE_KIND_NONE 0
/* So many bits. */
#define MP_TYPE_KIND_SCALAR 1
#define MP_TYPE_KIND_POINTER 2
#define MP_TYPE_KIND_HALF 3
#define MP_TYPE_KIND_BFLOAT 4
#define MP_TYPE_KIND_FLOAT 5
#define MP_TYPE_KIND_DOUBLE 6
#define MP_TYPE_KIND_X86_FP80 7
#define MP_TYPE_KIND_FP128 8
#define MP_TYPE_KIND_PPC_FP128 9

/* What an `Operand` is, and so what its `id` and `value` mean. Treat an unknown kind as opaque. */
typedef uint8_t MpOperandKind;
/* `id` is a `Reg` and `value` a `SubReg`. */
#define MP_OPERAND_KIND_REGISTER 0
/* `value` is the number; `id` names its comment, if it has one. */
#define MP_OPERAND_KIND_IMMEDIATE 1
/* `%subreg.sub0`: `value` is a `SubReg`. */
#define MP_OPERAND_KIND_SUBREG_INDEX 2
/* `i32 7`, at most 64 bits wide: `id` is the width and `value` the sign-extended number. */
#define MP_OPERAND_KIND_INTEGER 3
/* `i128 7`: `value` is the width and `id` names the decimal digits. */
#define MP_OPERAND_KIND_WIDE_INTEGER 4
/* `float 1.5`: `value` is a `TypeKind` and `id` names the literal. */
#define MP_OPERAND_KIND_FLOAT 5
/* `id` is a `Block`. */
#define MP_OPERAND_KIND_BLOCK 6
/* `id` is the object's number; `value` is the `Name` of its alloca, if it has one. */
#define MP_OPERAND_KIND_STACK_OBJECT 7
/* `id` is the object's number. */
#define MP_OPERAND_KIND_FIXED_STACK_OBJECT 8
/* `id` is the entry's number and `value` an offset. */
#define MP_OPERAND_KIND_CONSTANT_POOL 9
/* `id` is the table's number. */
#define MP_OPERAND_KIND_JUMP_TABLE 10
/* `id` names it, as spelled after `@`; `value` is an offset. */
#define MP_OPERAND_KIND_GLOBAL 11
/* `id` names it, as spelled after `&`; `value` is an offset. */
#define MP_OPERAND_KIND_EXTERNAL_SYMBOL 12
/* `id` names it and `value` is an offset. */
#define MP_OPERAND_KIND_MC_SYMBOL 13
/* `id` names the text in its parentheses and `value` is an offset. */
#define MP_OPERAND_KIND_BLOCK_ADDRESS 14
/* `id` names it and `value` is an offset. */
#define MP_OPERAND_KIND_TARGET_INDEX 15
/* The registers that a call preserves: `id` names the mask, or its whole `CustomRegMask(...)`. */
#define MP_OPERAND_KIND_REGISTER_MASK 16
/* `id` names the text in its parentheses. */
#define MP_OPERAND_KIND_LIVE_OUT 17
/* `id` names its whole text. */
#define MP_OPERAND_KIND_METADATA 18
/* `id` names its whole text. */
#define MP_OPERAND_KIND_CFI 19
/* `id` names the intrinsic, without the `@`. */
#define MP_OPERAND_KIND_INTRINSIC 20
/* `value` is an `IntPredicate`. */
#define MP_OPERAND_KIND_INT_PREDICATE 21
/* `value` is a `FloatPredicate`. */
#define MP_OPERAND_KIND_FLOAT_PREDICATE 22
/* `id` names the text in its parentheses. */
#define MP_OPERAND_KIND_SHUFFLE_MASK 23
/* `id` is an instruction's debug number and `value` one of its operands. */
#define MP_OPERAND_KIND_DEBUG_INSTR_REF 24
/* `value` is the mask. */
#define MP_OPERAND_KIND_LANE_MASK 25
/* An immediate in the target's own notation, which `id` names. */
#define MP_OPERAND_KIND_MNEMONIC 26
/* LLVM IR that generic MIR has no form for, which `id` names. The registers after it fill its gaps.
   `LlvmIrTable` gives its facts. */
#define MP_OPERAND_KIND_IR_TEXT 27

/* How an instruction uses a register operand. */
typedef uint16_t MpRegFlags;
#define MP_REG_FLAGS_DEF (1u << 0)
#define MP_REG_FLAGS_IMPLICIT (1u << 1)
#define MP_REG_FLAGS_INTERNAL (1u << 2)
#define MP_REG_FLAGS_DEAD (1u << 3)
#define MP_REG_FLAGS_KILLED (1u << 4)
#define MP_REG_FLAGS_UNDEF (1u << 5)
#define MP_REG_FLAGS_EARLY_CLOBBER (1u << 6)
#define MP_REG_FLAGS_RENAMABLE (1u << 7)
#define MP_REG_FLAGS_DEBUG_USE (1u << 8)

/* The condition of `G_ICMP`. */
typedef uint8_t MpIntPredicate;
#define MP_INT_PREDICATE_EQ 0
#define MP_INT_PREDICATE_NE 1
#define MP_INT_PREDICATE_UGT 2
#define MP_INT_PREDICATE_UGE 3
#define MP_INT_PREDICATE_ULT 4
#define MP_INT_PREDICATE_ULE 5
#define MP_INT_PREDICATE_SGT 6
#define MP_INT_PREDICATE_SGE 7
#define MP_INT_PREDICATE_SLT 8
#define MP_INT_PREDICATE_SLE 9

/* The condition of `G_FCMP`. Its bits are the outcomes that it accepts: 1 equal, 2 greater, 4 less, 8 unordered. */
typedef uint8_t MpFloatPredicate;
#define MP_FLOAT_PREDICATE_FALSE 0
#define MP_FLOAT_PREDICATE_OEQ 1
#define MP_FLOAT_PREDICATE_OGT 2
#define MP_FLOAT_PREDICATE_OGE 3
#define MP_FLOAT_PREDICATE_OLT 4
#define MP_FLOAT_PREDICATE_OLE 5
#define MP_FLOAT_PREDICATE_ONE 6
#define MP_FLOAT_PREDICATE_ORD 7
#define MP_FLOAT_PREDICATE_UNO 8
#define MP_FLOAT_PREDICATE_UEQ 9
#define MP_FLOAT_PREDICATE_UGT 10
#define MP_FLOAT_PREDICATE_UGE 11
#define MP_FLOAT_PREDICATE_ULT 12
#define MP_FLOAT_PREDICATE_ULE 13
#define MP_FLOAT_PREDICATE_UNE 14
#define MP_FLOAT_PREDICATE_TRUE 15

/* The nature of a `MemoryAccess`. */
typedef uint16_t MpMemoryFlags;
#define MP_MEMORY_FLAGS_VOLATILE (1u << 0)
#define MP_MEMORY_FLAGS_NON_TEMPORAL (1u << 1)
#define MP_MEMORY_FLAGS_DEREFERENCEABLE (1u << 2)
#define MP_MEMORY_FLAGS_INVARIANT (1u << 3)
#define MP_MEMORY_FLAGS_LOAD (1u << 4)
#define MP_MEMORY_FLAGS_STORE (1u << 5)

/* The ordering of an atomic access. */
typedef uint8_t MpOrdering;
#define MP_ORDERING_NOT_ATOMIC 0
#define MP_ORDERING_UNORDERED 1
#define MP_ORDERING_MONOTONIC 2
#define MP_ORDERING_ACQUIRE 3
#define MP_ORDERING_RELEASE 4
#define MP_ORDERING_ACQ_REL 5
#define MP_ORDERING_SEQ_CST 6

/* How the lanes of an operation's results depend on its operands. */
typedef uint8_t MpLanes;
/* It is not about lanes: a branch, a load, an address. */
#define MP_LANES_NONE 0
/* Lane `i` of each result depends on lane `i` of each operand, and on the shared operands. */
#define MP_LANES_LANE_WISE 1
/* It moves or combines lanes, and has a meaning on scalars too. */
#define MP_LANES_CROSS_LANE 2
/* It moves or combines lanes, and has no scalar form. */
#define MP_LANES_VECTOR_ONLY 3

/* What stands in one place of a signature. `A` is the place's type variable. */
typedef uint8_t MpForm;
/* A register of type `A`, written as the bare variable. */
#define MP_FORM_VALUE 0
/* A register of type `A`, which is a vector. */
#define MP_FORM_VECTOR 1
/* A register of type `A`, which is a pointer or a vector of them. */
#define MP_FORM_POINTER 2
/* A register of type `A`, which is no vector: all lanes share it. */
#define MP_FORM_SHARED 3
/* A register of type `A`, which has either a value for each lane or one for all. */
#define MP_FORM_EITHER 4
/* A register with the type of one lane of `A`. */
#define MP_FORM_ELEMENT 5
/* A register of type `A`, which is a vector as long as the operation's first vector. */
#define MP_FORM_MASK 6
/* An immediate. One that was read from LLVM IR may be a typed integer. */
#define MP_FORM_IMMEDIATE 7
/* A typed integer. */
#define MP_FORM_INTEGER 8
/* A floating-point constant. */
#define MP_FORM_FLOAT 9
#define MP_FORM_INT_PREDICATE 10
#define MP_FORM_FLOAT_PREDICATE 11
#define MP_FORM_BLOCK 12
#define MP_FORM_SHUFFLE_MASK 13
/* Anything at all. */
#define MP_FORM_ANY 14

/* What the description says of an opcode. */
typedef uint32_t MpProperties;
#define MP_PROPERTIES_VARIADIC (1u << 0)
#define MP_PROPERTIES_PSEUDO (1u << 1)
/* It emits no code. */
#define MP_PROPERTIES_META (1u << 2)
#define MP_PROPERTIES_RETURN (1u << 3)
#define MP_PROPERTIES_CALL (1u << 4)
/* Control never falls past it. */
#define MP_PROPERTIES_BARRIER (1u << 5)
#define MP_PROPERTIES_TERMINATOR (1u << 6)
#define MP_PROPERTIES_BRANCH (1u << 7)
#define MP_PROPERTIES_INDIRECT_BRANCH (1u << 8)
#define MP_PROPERTIES_COMPARE (1u << 9)
#define MP_PROPERTIES_MOVE_IMMEDIATE (1u << 10)
#define MP_PROPERTIES_MOVE_REGISTER (1u << 11)
#define MP_PROPERTIES_MAY_LOAD (1u << 12)
#define MP_PROPERTIES_MAY_STORE (1u << 13)
#define MP_PROPERTIES_MAY_RAISE_FP_EXCEPTION (1u << 14)
#define MP_PROPERTIES_SIDE_EFFECTS (1u << 15)
#define MP_PROPERTIES_COMMUTABLE (1u << 16)
#define MP_PROPERTIES_CONVERGENT (1u << 17)
#define MP_PROPERTIES_NOT_DUPLICABLE (1u << 18)
#define MP_PROPERTIES_VARIADIC_DEFS (1u << 19)
/* It works on typed registers, before instruction selection. */
#define MP_PROPERTIES_GENERIC (1u << 20)
/* No description has it, so it counts as doing anything. */
#define MP_PROPERTIES_UNDESCRIBED (1u << 31)

/* What belongs in an operand. */
typedef uint8_t MpRole;
/* The target decides. */
#define MP_ROLE_ANY 0
#define MP_ROLE_IMMEDIATE 1
#define MP_ROLE_REGISTER 2
/* One part of a memory address. */
#define MP_ROLE_ADDRESS 3
#define MP_ROLE_PC_RELATIVE 4
/* A generic register. */
#define MP_ROLE_TYPED 5

/* Constraints on an operand. */
typedef uint8_t MpOperandFlags;
#define MP_OPERAND_FLAGS_EARLY_CLOBBER (1u << 0)
#define MP_OPERAND_FLAGS_OPTIONAL_DEF (1u << 1)

/* What an instruction is allowed to assume, and where it came from. */
typedef uint32_t MpInstFlags;
#define MP_INST_FLAGS_FRAME_SETUP (1u << 0)
#define MP_INST_FLAGS_FRAME_DESTROY (1u << 1)
#define MP_INST_FLAGS_NO_NANS (1u << 2)
#define MP_INST_FLAGS_NO_INFS (1u << 3)
#define MP_INST_FLAGS_NO_SIGNED_ZEROS (1u << 4)
#define MP_INST_FLAGS_ALLOW_RECIPROCAL (1u << 5)
#define MP_INST_FLAGS_CONTRACT (1u << 6)
#define MP_INST_FLAGS_APPROXIMATE (1u << 7)
#define MP_INST_FLAGS_REASSOCIATE (1u << 8)
#define MP_INST_FLAGS_NO_UNSIGNED_WRAP (1u << 9)
#define MP_INST_FLAGS_NO_SIGNED_WRAP (1u << 10)
#define MP_INST_FLAGS_EXACT (1u << 11)
#define MP_INST_FLAGS_NO_FP_EXCEPT (1u << 12)
#define MP_INST_FLAGS_NO_MERGE (1u << 13)
#define MP_INST_FLAGS_UNPREDICTABLE (1u << 14)
#define MP_INST_FLAGS_NO_CONVERGENT (1u << 15)
#define MP_INST_FLAGS_NON_NEGATIVE (1u << 16)
#define MP_INST_FLAGS_DISJOINT (1u << 17)
#define MP_INST_FLAGS_NO_UNSIGNED_SIGNED_WRAP (1u << 18)
#define MP_INST_FLAGS_SAME_SIGN (1u << 19)
#define MP_INST_FLAGS_IN_BOUNDS (1u << 20)
#define MP_INST_FLAGS_LIVE_RANGE_SPLIT (1u << 21)
/* It is in one bundle with the instruction before it. MIR shows this with braces. */
#define MP_INST_FLAGS_BUNDLED (1u << 31)

/* How far a function has come through code generation. One that could be at several, as a
   function with no virtual registers can, is at all of them. */
typedef uint32_t MpStage;
/* In SSA form, and not marked as selected. */
#define MP_STAGE_GENERIC (1u << 0)
/* In SSA form, with no `G_*` instruction left. */
#define MP_STAGE_SSA (1u << 1)
/* Out of SSA form, with virtual registers left. */
#define MP_STAGE_PRE_RA (1u << 2)
/* Physical registers only. */
#define MP_STAGE_POST_RA (1u << 3)

/* Every stage. */
#define MP_STAGE_ANY UINT32_MAX

/* How a block can be entered, other than by a plain branch. */
typedef uint32_t MpBlockFlags;
#define MP_BLOCK_FLAGS_ADDRESS_TAKEN (1u << 0)
#define MP_BLOCK_FLAGS_IR_ADDRESS_TAKEN (1u << 1)
#define MP_BLOCK_FLAGS_LANDING_PAD (1u << 2)
#define MP_BLOCK_FLAGS_INLINE_ASM_TARGET (1u << 3)
#define MP_BLOCK_FLAGS_FUNCLET_ENTRY (1u << 4)
#define MP_BLOCK_FLAGS_SCOPE_ENTRY (1u << 5)
/* It is entered while the stack holds the arguments of a call to come. */
#define MP_BLOCK_FLAGS_WITHIN_CALL (1u << 6)

/* The version of this contract. */
#define MP_ABI_VERSION 1u

/* The one symbol that a plugin must export, an `Entry`. */
#define MP_ENTRY_SYMBOL "mirplug_plugin"

/* How a call ended. */
typedef uint32_t MpStatus;
#define MP_STATUS_OK 0
/* The reason was given to the host, or can be had from it. */
#define MP_STATUS_FAILED 1

/* The values that an option takes. */
typedef uint32_t MpOptionKind;
/* Written `name` or `no-name`. */
#define MP_OPTION_KIND_FLAG 0
/* Written `name=12`. */
#define MP_OPTION_KIND_INTEGER 1
/* Written `name=text`. */
#define MP_OPTION_KIND_TEXT 2

/* What a pass says of itself. */
typedef uint32_t MpPassFlags;
/* One instance may run on several functions at once. */
#define MP_PASS_FLAGS_PARALLEL (1u << 0)
/* It may add globals. They go before the functions of a `.mir` file, so the host holds its output back. */
#define MP_PASS_FLAGS_ADDS_GLOBALS (1u << 1)
/* It may use `QuestionTable`. `mirplug opt` then runs it inside llc. */
#define MP_PASS_FLAGS_ASKS_LLVM (1u << 2)
/* It is for a compiler's stages after SSA form, and `run` first gets each function at `ssa` too, to prepare it. */
#define MP_PASS_FLAGS_PREPARES (1u << 3)

#define MP_REPORT_TABLE_ID "mirplug.report.1"

/* The kinds of thing that a target has names for. */
typedef uint32_t MpNamespace;
#define MP_NAMESPACE_OPCODE 0
#define MP_NAMESPACE_REGISTER 1
#define MP_NAMESPACE_CLASS 2
#define MP_NAMESPACE_SUBREG 3
#define MP_NAMESPACE_BANK 4
#define MP_NAMESPACE_OPERAND 5
#define MP_NAMESPACE_OPERAND_TYPE 6
/* Its number is a `SetId` of opcodes' target indices. */
#define MP_NAMESPACE_OPCODE_TRAIT 7
/* Its number is a `SetId` of classes. */
#define MP_NAMESPACE_CLASS_TRAIT 8
/* Its number is a `SetId` of the registers that it preserves. */
#define MP_NAMESPACE_MASK 9
#define MP_NAMESPACE_RELATION 10
/* Its number is 1 if the subtarget has it, and otherwise 0. */
#define MP_NAMESPACE_FEATURE 11

#define MP_TARGET_TABLE_ID "mirplug.target.1"

#define MP_QUERY_TABLE_ID "mirplug.query.1"

#define MP_EDIT_TABLE_ID "mirplug.edit.1"

/* The probability of an edge that is always taken. */
#define MP_CERTAIN 0x80000000u

#define MP_BLOCK_TABLE_ID "mirplug.blocks.1"

/* Why a physical register may not be overwritten at some point. With none of them, it is free. */
typedef uint32_t MpRegState;
/* Some part of it may be read before it is next written. */
#define MP_REG_STATE_LIVE (1u << 0)
/* It is kept from the register allocator, so its liveness is not tracked. */
#define MP_REG_STATE_RESERVED (1u << 1)
/* The caller expects some part of it to be preserved. */
#define MP_REG_STATE_CALLEE_SAVED (1u << 2)

#define MP_MACHINE_TABLE_ID "mirplug.machine.1"

/* Who can name a global. */
typedef uint32_t MpLinkage;
/* This module, and it has no symbol. */
#define MP_LINKAGE_PRIVATE 0
/* This module. */
#define MP_LINKAGE_INTERNAL 1
/* Every module. */
#define MP_LINKAGE_EXTERNAL 2
/* Every module; the linker keeps one of their definitions. */
#define MP_LINKAGE_WEAK 3
/* Another module defines it. */
#define MP_LINKAGE_DECLARATION 4

/* The nature of a global. */
typedef uint32_t MpGlobalFlags;
#define MP_GLOBAL_FLAGS_CONSTANT (1u << 0)
/* Only the program or library that it is linked into can name it. */
#define MP_GLOBAL_FLAGS_HIDDEN (1u << 1)

/* What a `Field` holds. */
typedef uint32_t MpFieldKind;
/* Its `bytes`. */
#define MP_FIELD_KIND_BYTES 0
/* `size` bytes of zero. */
#define MP_FIELD_KIND_ZEROS 1
/* The low `size` bytes of `value`, in the target's order. */
#define MP_FIELD_KIND_INTEGER 2
/* The address of the global or function that its `bytes` name. */
#define MP_FIELD_KIND_POINTER 3

#define MP_MODULE_TABLE_ID "mirplug.module.1"

#define MP_EDGE_TABLE_ID "mirplug.edges.1"

#define MP_CONSTANT_TABLE_ID "mirplug.constants.1"

/* What LLVM notes of a function, each under its key in a `.mir` file. */
typedef uint32_t MpFunctionFlags;
#define MP_FUNCTION_FLAGS_EXPOSES_RETURNS_TWICE (1u << 0)
#define MP_FUNCTION_FLAGS_LEGALIZED (1u << 1)
#define MP_FUNCTION_FLAGS_REG_BANK_SELECTED (1u << 2)
#define MP_FUNCTION_FLAGS_SELECTED (1u << 3)
#define MP_FUNCTION_FLAGS_FAILED_ISEL (1u << 4)
#define MP_FUNCTION_FLAGS_TRACKS_LIVENESS (1u << 5)
#define MP_FUNCTION_FLAGS_HAS_WIN_CFI (1u << 6)
#define MP_FUNCTION_FLAGS_NO_PHIS (1u << 7)
#define MP_FUNCTION_FLAGS_IS_SSA (1u << 8)
#define MP_FUNCTION_FLAGS_NO_VREGS (1u << 9)
#define MP_FUNCTION_FLAGS_HAS_FAKE_USES (1u << 10)
#define MP_FUNCTION_FLAGS_CALLS_EH_RETURN (1u << 11)
#define MP_FUNCTION_FLAGS_CALLS_UNWIND_INIT (1u << 12)
#define MP_FUNCTION_FLAGS_HAS_EH_CONT_TARGET (1u << 13)
#define MP_FUNCTION_FLAGS_HAS_EH_SCOPES (1u << 14)
#define MP_FUNCTION_FLAGS_HAS_EH_FUNCLETS (1u << 15)
#define MP_FUNCTION_FLAGS_IS_OUTLINED (1u << 16)
#define MP_FUNCTION_FLAGS_DEBUG_INSTR_REF (1u << 17)
#define MP_FUNCTION_FLAGS_FAILS_VERIFICATION (1u << 18)
#define MP_FUNCTION_FLAGS_TRACKS_DEBUG_USER_VALUES (1u << 19)

/* What LLVM notes of a frame, each under its key in `frameInfo`. */
typedef uint32_t MpFrameFlags;
#define MP_FRAME_FLAGS_FRAME_ADDRESS_TAKEN (1u << 0)
#define MP_FRAME_FLAGS_RETURN_ADDRESS_TAKEN (1u << 1)
#define MP_FRAME_FLAGS_HAS_STACK_MAP (1u << 2)
#define MP_FRAME_FLAGS_HAS_PATCH_POINT (1u << 3)
#define MP_FRAME_FLAGS_ADJUSTS_STACK (1u << 4)
#define MP_FRAME_FLAGS_HAS_CALLS (1u << 5)
#define MP_FRAME_FLAGS_HAS_OPAQUE_SP_ADJUSTMENT (1u << 6)
#define MP_FRAME_FLAGS_HAS_VA_START (1u << 7)
#define MP_FRAME_FLAGS_HAS_MUST_TAIL_IN_VARARG_FUNCTION (1u << 8)
#define MP_FRAME_FLAGS_HAS_TAIL_CALL (1u << 9)
#define MP_FRAME_FLAGS_CALLEE_SAVED_INFO_VALID (1u << 10)

/* Stands for a size that LLVM has yet to work out. */
#define MP_FRAME_INFO_NOT_COMPUTED UINT32_MAX

/* The stack that an object lies on. */
typedef uint32_t MpStackId;
#define MP_STACK_ID_DEFAULT 0
#define MP_STACK_ID_SGPR_SPILL 1
#define MP_STACK_ID_SCALABLE_VECTOR 2
#define MP_STACK_ID_WASM_LOCAL 3
#define MP_STACK_ID_SCALABLE_PREDICATE_VECTOR 4
/* One of a later LLVM's. */
#define MP_STACK_ID_OTHER 254
#define MP_STACK_ID_NO_ALLOC 255

/* What sort of object a stack object is. */
typedef uint32_t MpStackObjectFlags;
/* Its place is not LLVM's to choose, as an argument's is not. */
#define MP_STACK_OBJECT_FLAGS_FIXED (1u << 0)
#define MP_STACK_OBJECT_FLAGS_SPILL_SLOT (1u << 1)
#define MP_STACK_OBJECT_FLAGS_VARIABLE_SIZED (1u << 2)
/* A fixed object that the function never writes. */
#define MP_STACK_OBJECT_FLAGS_IMMUTABLE (1u << 3)
/* A fixed object that LLVM IR may point to. */
#define MP_STACK_OBJECT_FLAGS_ALIASED (1u << 4)
/* The epilogue puts its saved register back. */
#define MP_STACK_OBJECT_FLAGS_RESTORED (1u << 5)

/* The bits of an AMD GPU's floating-point mode. */
typedef uint32_t MpFloatMode;
#define MP_FLOAT_MODE_IEEE (1u << 0)
#define MP_FLOAT_MODE_DX10_CLAMP (1u << 1)
#define MP_FLOAT_MODE_FP32_INPUT_DENORMALS (1u << 2)
#define MP_FLOAT_MODE_FP32_OUTPUT_DENORMALS (1u << 3)
#define MP_FLOAT_MODE_FP64_FP16_INPUT_DENORMALS (1u << 4)
#define MP_FLOAT_MODE_FP64_FP16_OUTPUT_DENORMALS (1u << 5)

/* Whether a lane of a constant has a value. */
typedef uint32_t MpLaneState;
#define MP_LANE_STATE_DEFINED 0
#define MP_LANE_STATE_UNDEF 1
#define MP_LANE_STATE_POISON 2

/* The most lanes that an entry with a type has. */
#define MP_POOL_ENTRY_MAX_LANES 1024

/* The most bits in each. */
#define MP_POOL_ENTRY_MAX_LANE_BITS 128

/* What the entries of a function's jump tables hold. The code that reads a table must agree with it. */
typedef uint32_t MpJumpTableKind;
/* A file with no table does not say. */
#define MP_JUMP_TABLE_KIND_NONE 0
/* The block's address. */
#define MP_JUMP_TABLE_KIND_BLOCK_ADDRESS 1
#define MP_JUMP_TABLE_KIND_GP_RELATIVE_64 2
#define MP_JUMP_TABLE_KIND_GP_RELATIVE_32 3
/* The block's distance from the table, or from another base that the target chooses. */
#define MP_JUMP_TABLE_KIND_LABEL_DIFFERENCE_32 4
#define MP_JUMP_TABLE_KIND_LABEL_DIFFERENCE_64 5
/* The target puts the table among the instructions. */
#define MP_JUMP_TABLE_KIND_INLINE 6
/* Whatever the target makes of a block. */
#define MP_JUMP_TABLE_KIND_CUSTOM_32 7

#define MP_FRAME_TABLE_ID "mirplug.frame.1"

/* The nature of an operation. */
typedef uint32_t MpOperationFlags;
/* It divides by its second operand, so a lane that is not wanted must still hold a safe divisor. */
#define MP_OPERATION_FLAGS_DIVIDES (1u << 0)
/* It is a `vp` intrinsic, which takes a mask and a length. */
#define MP_OPERATION_FLAGS_PREDICATED (1u << 1)

#define MP_OPERATION_TABLE_ID "mirplug.operations.1"

#define MP_LAYOUT_TABLE_ID "mirplug.layout.1"

/* What an attribute is about. A number below these is that of an argument in LLVM IR, from 0,
   however many registers the arguments take. */
typedef uint32_t MpAttributePlace;
#define MP_ATTRIBUTE_PLACE_RESULT 0xFFFFFFFE
#define MP_ATTRIBUTE_PLACE_FUNCTION 0xFFFFFFFF

/* What a call says of being its function's last act. */
typedef uint8_t MpTailKind;
#define MP_TAIL_KIND_NONE 0
#define MP_TAIL_KIND_TAIL 1
#define MP_TAIL_KIND_MUST_TAIL 2
#define MP_TAIL_KIND_NO_TAIL 3

/* What the parts of an instruction take over from it. */
typedef uint32_t MpInheritance;
/* Metadata that is about each lane, such as `!fpmath`. */
#define MP_INHERITANCE_METADATA (1u << 0)
/* An intrinsic's attributes, for parts that call it too. `noundef` is false of a part with lanes of poison. */
#define MP_INHERITANCE_CALL_ATTRIBUTES (1u << 1)

#define MP_LLVM_IR_TABLE_ID "mirplug.llvm-ir.1"

#define MP_NOTE_TABLE_ID "mirplug.notes.1"

/* How an `Address` widens its index. */
typedef uint32_t MpExtension;
/* It is as wide as the address. */
#define MP_EXTENSION_NONE 0
#define MP_EXTENSION_ZERO_32 1
#define MP_EXTENSION_SIGN_32 2

/* What else an access does with its `Address`. */
typedef uint32_t MpAddressFlags;
/* It also adds to its base register, before or after. */
#define MP_ADDRESS_FLAGS_UPDATES_BASE (1u << 0)

#define MP_IDIOM_TABLE_ID "mirplug.idioms.1"

/* What a `Cfi` says. The CFA is the caller's stack pointer. */
typedef uint32_t MpCfiKind;
/* One that only has its text. */
#define MP_CFI_KIND_OTHER 0
/* The CFA is `reg + offset`. */
#define MP_CFI_KIND_DEF_CFA 1
/* The CFA is now counted from `reg`. */
#define MP_CFI_KIND_DEF_CFA_REGISTER 2
/* The CFA is now `offset` from its register. */
#define MP_CFI_KIND_DEF_CFA_OFFSET 3
/* The CFA is `offset` further from its register. */
#define MP_CFI_KIND_ADJUST_CFA_OFFSET 4
/* `reg` is saved at the CFA plus `offset`. */
#define MP_CFI_KIND_OFFSET 5
/* `reg` is saved at the CFA's register plus `offset`. */
#define MP_CFI_KIND_REL_OFFSET 6
/* `reg` is saved in `other`. */
#define MP_CFI_KIND_REGISTER 7
/* `reg` is where it was on entry. */
#define MP_CFI_KIND_RESTORE 8
/* `reg` holds the caller's value. */
#define MP_CFI_KIND_SAME_VALUE 9
/* The caller's value of `reg` is lost. */
#define MP_CFI_KIND_UNDEFINED 10
#define MP_CFI_KIND_REMEMBER_STATE 11
#define MP_CFI_KIND_RESTORE_STATE 12
/* Bytes of DWARF, which only its text has. */
#define MP_CFI_KIND_ESCAPE 13

#define MP_UNWIND_TABLE_ID "mirplug.unwind.1"

/* What a `RecordField` holds. */
typedef uint32_t MpRecordFieldKind;
/* Its `bytes`. */
#define MP_RECORD_FIELD_KIND_BYTES 0
/* The low `size` bytes of `value`, in the target's order. */
#define MP_RECORD_FIELD_KIND_INTEGER 1
/* The address of `to`, as wide as a pointer. The section is then writable, for the dynamic linker. */
#define MP_RECORD_FIELD_KIND_ADDRESS 2
/* The distance from the field to `to`, in 32 bits. */
#define MP_RECORD_FIELD_KIND_RELATIVE 3
/* The distance from the label `from` to the label `to`, in `size` bytes. */
#define MP_RECORD_FIELD_KIND_DIFFERENCE 4
/* The distance from the field to a copy of its `bytes` that ends in a zero, in 32 bits. */
#define MP_RECORD_FIELD_KIND_STRING 5

#define MP_LABEL_TABLE_ID "mirplug.labels.1"

/* Why one instruction must stay before another. */
typedef uint32_t MpDependenceKind;
/* The second reads a register that the first writes. */
#define MP_DEPENDENCE_KIND_DATA 0
/* The second writes a register that the first reads. */
#define MP_DEPENDENCE_KIND_ANTI 1
/* Both write one register. */
#define MP_DEPENDENCE_KIND_OUTPUT 2
/* Memory, or another effect. */
#define MP_DEPENDENCE_KIND_ORDER 3
/* One of them is a call, a label or some other end of a scheduling region. */
#define MP_DEPENDENCE_KIND_BOUNDARY 4

#define MP_QUESTION_TABLE_ID "mirplug.questions.1"

#define MP_PRESSURE_TABLE_ID "mirplug.pressure.1"

#define MP_RULE_TABLE_ID "mirplug.rules.1"

typedef struct MpType MpType;
typedef struct MpPointerSize MpPointerSize;
typedef struct MpOperand MpOperand;
typedef struct MpMemoryAccess MpMemoryAccess;
typedef struct MpPlace MpPlace;
typedef struct MpOperation MpOperation;
typedef struct MpOperationRow MpOperationRow;
typedef struct MpSpan MpSpan;
typedef struct MpOpcodeInfo MpOpcodeInfo;
typedef struct MpOperandInfo MpOperandInfo;
typedef struct MpClassInfo MpClassInfo;
typedef struct MpClassPart MpClassPart;
typedef struct MpSubRegInfo MpSubRegInfo;
typedef struct MpTargetView MpTargetView;
typedef struct MpInstRecord MpInstRecord;
typedef struct MpLink MpLink;
typedef struct MpVRegRecord MpVRegRecord;
typedef struct MpBlockRecord MpBlockRecord;
typedef struct MpBlockFacts MpBlockFacts;
typedef struct MpCycleRecord MpCycleRecord;
typedef struct MpFlowView MpFlowView;
typedef struct MpFunctionView MpFunctionView;
typedef struct MpHost MpHost;
typedef struct MpPluginDescriptor MpPluginDescriptor;
typedef struct MpOptionValue MpOptionValue;
typedef struct MpPassOption MpPassOption;
typedef struct MpPassDescriptor MpPassDescriptor;
typedef struct MpReportTable MpReportTable;
typedef struct MpTargetTable MpTargetTable;
typedef struct MpQueryTable MpQueryTable;
typedef struct MpPosition MpPosition;
typedef struct MpInstSpec MpInstSpec;
typedef struct MpEditTable MpEditTable;
typedef struct MpLiveIn MpLiveIn;
typedef struct MpBlockTable MpBlockTable;
typedef struct MpStackSlot MpStackSlot;
typedef struct MpMachineTable MpMachineTable;
typedef struct MpModuleView MpModuleView;
typedef struct MpField MpField;
typedef struct MpGlobalSpec MpGlobalSpec;
typedef struct MpModuleTable MpModuleTable;
typedef struct MpEdgeTable MpEdgeTable;
typedef struct MpFloatConstant MpFloatConstant;
typedef struct MpConstantTable MpConstantTable;
typedef struct MpFunctionInfo MpFunctionInfo;
typedef struct MpFunctionLiveIn MpFunctionLiveIn;
typedef struct MpCallArgument MpCallArgument;
typedef struct MpFrameInfo MpFrameInfo;
typedef struct MpStackObject MpStackObject;
typedef struct MpGpuInfo MpGpuInfo;
typedef struct MpPoolLane MpPoolLane;
typedef struct MpPoolEntry MpPoolEntry;
typedef struct MpFrameTable MpFrameTable;
typedef struct MpOperationFacts MpOperationFacts;
typedef struct MpOperationTable MpOperationTable;
typedef struct MpMemoryLayout MpMemoryLayout;
typedef struct MpLayoutTable MpLayoutTable;
typedef struct MpMemoryFacts MpMemoryFacts;
typedef struct MpLlvmIrTable MpLlvmIrTable;
typedef struct MpNoteTable MpNoteTable;
typedef struct MpAddress MpAddress;
typedef struct MpImmediateRange MpImmediateRange;
typedef struct MpIdiomTable MpIdiomTable;
typedef struct MpCfi MpCfi;
typedef struct MpLocation MpLocation;
typedef struct MpUnwindTable MpUnwindTable;
typedef struct MpRecordField MpRecordField;
typedef struct MpLabelTable MpLabelTable;
typedef struct MpBranchView MpBranchView;
typedef struct MpInstSize MpInstSize;
typedef struct MpDependence MpDependence;
typedef struct MpContextView MpContextView;
typedef struct MpSourceView MpSourceView;
typedef struct MpQuestionTable MpQuestionTable;
typedef struct MpPressureTable MpPressureTable;
typedef struct MpRuleMatch MpRuleMatch;
typedef struct MpRuleJudge MpRuleJudge;
typedef struct MpRuleTable MpRuleTable;

typedef MP_ARRAY_OF(MpBlock) MpBlockArray;
typedef MP_ARRAY_OF(MpBlockFacts) MpBlockFactsArray;
typedef MP_ARRAY_OF(MpBlockRecord) MpBlockRecordArray;
typedef MP_ARRAY_OF(MpCallArgument) MpCallArgumentArray;
typedef MP_ARRAY_OF(MpClassInfo) MpClassInfoArray;
typedef MP_ARRAY_OF(MpClassPart) MpClassPartArray;
typedef MP_ARRAY_OF(MpCycleRecord) MpCycleRecordArray;
typedef MP_ARRAY_OF(MpDependence) MpDependenceArray;
typedef MP_ARRAY_OF(MpField) MpFieldArray;
typedef MP_ARRAY_OF(MpFunctionLiveIn) MpFunctionLiveInArray;
typedef MP_ARRAY_OF(int32_t) MpI32Array;
typedef MP_ARRAY_OF(int64_t) MpI64Array;
typedef MP_ARRAY_OF(MpInst) MpInstArray;
typedef MP_ARRAY_OF(MpInstRecord) MpInstRecordArray;
typedef MP_ARRAY_OF(MpLink) MpLinkArray;
typedef MP_ARRAY_OF(MpLiveIn) MpLiveInArray;
typedef MP_ARRAY_OF(MpMemoryAccess) MpMemoryAccessArray;
typedef MP_ARRAY_OF(MpOpcodeInfo) MpOpcodeInfoArray;
typedef MP_ARRAY_OF(MpOperand) MpOperandArray;
typedef MP_ARRAY_OF(MpOperandInfo) MpOperandInfoArray;
typedef MP_ARRAY_OF(MpOperationRow) MpOperationRowArray;
typedef MP_ARRAY_OF(MpOptionValue) MpOptionValueArray;
typedef MP_ARRAY_OF(MpPassDescriptor) MpPassDescriptorArray;
typedef MP_ARRAY_OF(MpPassOption) MpPassOptionArray;
typedef MP_ARRAY_OF(MpPlace) MpPlaceArray;
typedef MP_ARRAY_OF(MpPoolLane) MpPoolLaneArray;
typedef MP_ARRAY_OF(MpPosition) MpPositionArray;
typedef MP_ARRAY_OF(MpRecordField) MpRecordFieldArray;
typedef MP_ARRAY_OF(MpReg) MpRegArray;
typedef MP_ARRAY_OF(MpRegClass) MpRegClassArray;
typedef MP_ARRAY_OF(MpSpan) MpSpanArray;
typedef MP_ARRAY_OF(MpStackObject) MpStackObjectArray;
typedef MP_ARRAY_OF(MpStr) MpStrArray;
typedef MP_ARRAY_OF(MpSubRegInfo) MpSubRegInfoArray;
typedef MP_ARRAY_OF(uint16_t) MpU16Array;
typedef MP_ARRAY_OF(uint32_t) MpU32Array;
typedef MP_ARRAY_OF(uint8_t) MpU8Array;
typedef MP_ARRAY_OF(MpVReg) MpVRegArray;
typedef MP_ARRAY_OF(MpVRegRecord) MpVRegRecordArray;

/* A scalar, a pointer, or a vector of either. */
struct MpType {
  /* What each lane is. */
  MpTypeKind kind;
  /* 1 if the lane count is multiplied by `vscale`. */
  uint8_t scalable;
  /* 0 unless this is a vector. */
  uint16_t lanes;
  /* The bits in a lane, or a pointer's address space. */
  uint32_t size;
};

/* What the data layout says of the pointers in one address space. */
struct MpPointerSize {
  /* The size of a pointer. */
  uint32_t bits;
  /* The size of an offset from one. */
  uint32_t index_bits;
};

/* One operand. It is passed by value, so it never grows. */
struct MpOperand {
  /* What it is. */
  MpOperandKind kind;
  /* One more than the index of the definition that this use is tied to, if the opcode does not say so itself. */
  uint8_t tie;
  /* A register's `RegFlags`. For other kinds, the function's number for its `target-flags(...)`, or 0. */
  uint16_t flags;
  /* See `OperandKind`. */
  uint32_t id;
  /* See `OperandKind`. */
  int64_t value;
};

/* One memory operand. It is passed by value, so it never grows. */
struct MpMemoryAccess {
  /* The distance in bytes from `base`. */
  int64_t offset;
  /* What is read or written; `Type::NONE` if the size is unknown. */
  MpType ty;
  /* The alignment of the access, or 0 if that is its size. */
  uint64_t align;
  /* The alignment of `base`, or 0 if that is the same. */
  uint64_t base_align;
  /* What the address is derived from, such as `%ir.p` or `%stack.0`. */
  MpName base;
  /* The quoted synchronisation scope, unless it is the whole system. */
  MpName scope;
  /* The target's quoted flags. */
  MpName target_flags;
  /* Alias and range metadata, as written. */
  MpName metadata;
  /* The address space. */
  uint32_t address_space;
  /* Its nature. */
  MpMemoryFlags flags;
  /* The ordering, on success if it can fail. */
  MpOrdering ordering;
  /* The ordering of a compare-and-exchange that fails. */
  MpOrdering failure_ordering;
};

/* One result or operand of an operation. */
struct MpPlace {
  /* What stands there. */
  MpForm form;
  /* Its type variable: 0 for `A`. */
  uint8_t variable;
};

/* A row of the table, as the host serves it. */
struct MpOperation {
  /* Its results, then its operands. An intrinsic's name is not counted. */
  MpPlaceArray places;
  /* How many places are results. */
  uint8_t result_count;
  /* How its lanes depend on each other. */
  MpLanes lanes;
  /* 1 if the places do not list all that an instruction may have. */
  uint8_t variadic;
};

/* A row of the table, as a plugin declares it for an intrinsic. */
struct MpOperationRow {
  /* The intrinsic, without type suffixes: `llvm.dx.splitdouble`. */
  MpStr name;
  /* Results and operands in the spelling of `Form`: `A = A, shared(B)`. After a `;` come the variables
     that LLVM puts in the intrinsic's name, unless they are all of them: `A, A = B; A`. */
  MpStr signature;
  /* How its lanes depend on each other. */
  MpLanes lanes;
};

/* A run within another array. */
struct MpSpan {
  /* The index of its first element. */
  uint32_t start;
  /* Its number of elements. */
  uint32_t len;
};

/* An opcode. */
struct MpOpcodeInfo {
  /* What it does. */
  MpProperties properties;
  /* Where its operands start. */
  uint32_t first_operand;
  /* Where its implicit registers start, definitions first. */
  uint32_t first_implicit;
  /* How many explicit operands it has; a variadic opcode may take more. */
  uint16_t operand_count;
  /* How many of those are definitions. */
  uint16_t def_count;
  /* How many registers it writes implicitly. */
  uint8_t implicit_def_count;
  /* How many registers it reads implicitly. */
  uint8_t implicit_use_count;
  /* Its encoding's bytes, or 0 if that varies. */
  uint16_t size;
};

/* An explicit operand of an opcode. */
struct MpOperandInfo {
  /* Its register class, through `TargetView::operand_class`. */
  uint16_t class_slot;
  /* Its name, on targets that have them. */
  MpOperandName name;
  /* The target's own type for it. */
  MpOperandType target_type;
  /* What belongs in it. */
  MpRole role;
  /* `Role::TYPED` operands with one index have one type. */
  uint8_t type_index;
  /* One more than the index of the operand that it is tied to, or 0. */
  uint8_t tie;
  /* Its constraints. */
  MpOperandFlags flags;
};

/* A register class. */
struct MpClassInfo {
  /* The size of each register, in the architecture's default mode. */
  uint32_t bits;
  /* Its physical registers. */
  MpSetId members;
  /* 1 if a virtual register may have it. */
  uint16_t allocatable;
};

/* One sub-register of the registers of one class. */
struct MpClassPart {
  /* The class that such sub-registers are in, if one is known. */
  MpRegClass reg_class;
  /* The operand classes that take it. Empty if the class lacks the sub-register. */
  MpSetId fits;
};

/* A sub-register index. */
struct MpSubRegInfo {
  /* Its lane mask. */
  uint64_t lanes;
  /* Its lowest bit. */
  uint32_t offset;
  /* Its size, or 0 if it is no one range of bits. */
  uint32_t bits;
};

/* One target with one CPU and its features. */
struct MpTargetView {
  /* The architecture, such as `amdgcn`; empty if there is no target. */
  MpStr arch;
  /* The whole triple. */
  MpStr triple;
  /* The CPU. */
  MpStr cpu;
  /* The opcodes below `Opcode::FIRST_TARGET`. */
  MpOpcodeInfoArray shared_opcodes;
  /* The other opcodes. */
  MpOpcodeInfoArray opcodes;
  /* The explicit operands of all opcodes. */
  MpOperandInfoArray operands;
  /* The implicit registers of all opcodes. */
  MpRegArray implicit;
  /* The class in each class slot, for this hardware mode. */
  MpRegClassArray class_slots;
  /* Indexed by `RegClass`. */
  MpClassInfoArray classes;
  /* A row for each class, with an entry for each sub-register index. */
  MpClassPartArray class_parts;
  /* Indexed by `SubReg`. */
  MpSubRegInfoArray subregs;
  /* Each physical register's run of `units`. */
  MpSpanArray registers;
  /* The smallest pieces of registers, ascending within a run. */
  MpU16Array units;
  /* Each `SetId`'s run of `set_words`. */
  MpSpanArray sets;
  /* Bit sets, lowest bit first. */
  MpU32Array set_words;
  /* The register that holds the condition flags; `Reg::NONE` if there is none, or it is not known. */
  MpReg flags_register;
};

/* An instruction and its place. */
struct MpInstRecord {
  /* What it does. */
  MpOpcode opcode;
  /* Its flags. */
  MpInstFlags flags;
  /* Its block; `NONE` once it is erased. */
  MpBlock block;
  /* The one before it in its block. */
  MpInst prev;
  /* The one after it in its block. */
  MpInst next;
  /* Where its operands start. */
  uint32_t first_operand;
  /* How many operands it has: definitions first, implicit registers last. */
  uint32_t operand_count;
  /* Where its memory operands start. */
  uint32_t first_access;
  /* How many memory operands it has. */
  uint32_t access_count;
  /* Its source location, as metadata text. */
  MpName debug_location;
};

/* Chains the operands that name one virtual register. It lies at the same `Slot` as its operand. */
struct MpLink {
  /* The operand's instruction. */
  MpInst inst;
  /* The next operand in the chain. */
  MpSlot next;
  /* The previous operand in the chain. */
  MpSlot prev;
};

/* A virtual register. */
struct MpVRegRecord {
  /* Its type, if it is generic. */
  MpType ty;
  /* Its class, once it has one. */
  MpRegClass reg_class;
  /* Its bank, while it has one. */
  MpBank bank;
  /* The chain of its definitions. */
  MpSlot first_def;
  /* The chain of its uses, less those in debug instructions. */
  MpSlot first_use;
  /* The chain of its uses in debug instructions. */
  MpSlot first_debug_use;
  /* Its number in the text, if it has no name. */
  uint32_t number;
  /* Its name in the text. */
  MpName name;
};

/* A basic block and its place. */
struct MpBlockRecord {
  /* Its first instruction. */
  MpInst first;
  /* Its last instruction. */
  MpInst last;
  /* The block laid out before it. */
  MpBlock prev;
  /* The block laid out after it. */
  MpBlock next;
  /* Its number in the text. */
  uint32_t number;
  /* Its flags. */
  MpBlockFlags flags;
};

/* A block's place in the dominator tree and among the cycles. */
struct MpBlockFacts {
  /* Its immediate dominator; `NONE` for the entry and for unreachable blocks. */
  MpBlock dominator;
  /* When a walk of the dominator tree enters it, from 1; 0 if it is unreachable. */
  uint32_t enter;
  /* The largest `enter` among the blocks that it dominates. */
  uint32_t leave;
  /* The innermost cycle that it is in. */
  MpCycle cycle;
};

/* A maximal set of blocks that all reach each other. Without its header, it splits into its children. */
struct MpCycleRecord {
  /* The entry that a depth-first walk reaches first. */
  MpBlock header;
  /* The cycle around it. */
  MpCycle parent;
  /* 1 for an outermost cycle. */
  uint32_t depth;
  /* 1 if the header is its only entry, which makes it a natural loop. */
  uint32_t reducible;
};

/* What follows from the control-flow graph. Valid until the graph changes or the pass returns. */
struct MpFlowView {
  /* The reachable blocks in reverse post-order. */
  MpBlockArray order;
  /* Indexed by `Block`. */
  MpBlockFactsArray blocks;
  /* Indexed by `Cycle`; a parent comes before its children. */
  MpCycleRecordArray cycles;
};

/* The function that a pass runs on. The host rewrites it on every edit, so read it again after one.
   It belongs to the thread that runs the pass, until the pass returns. */
struct MpFunctionView {
  /* Indexed by `Inst`. */
  MpInstRecordArray insts;
  /* Indexed by `Slot`. */
  MpOperandArray operands;
  /* Indexed by `Slot`. */
  MpLinkArray links;
  /* The memory operands of all instructions. */
  MpMemoryAccessArray accesses;
  /* Indexed by `VReg`. */
  MpVRegRecordArray vregs;
  /* Indexed by `Block`. */
  MpBlockRecordArray blocks;
  /* Its target, which lives as long as the process. */
  const MpTargetView *target;
  /* The function's name. */
  MpStr name;
  /* The first block; `NONE` if there is no body. */
  MpBlock entry;
  /* Its stages when the pass began. */
  MpStage stage;
};

/* The host. It lives as long as the process. */
struct MpHost {
  /* The table with this id, or null. Any thread may call it, and the table lives as long as the process. */
  const void *(*query)(MpStr id);
};

/* A plugin. */
struct MpPluginDescriptor {
  /* `ABI_VERSION`. */
  uint32_t abi_version;
  /* Its name in messages. */
  MpStr name;
  /* Its own version. */
  MpStr version;
  /* Its passes. */
  MpPassDescriptorArray passes;
  /* The ids of the tables that it cannot work without. */
  MpStrArray required_tables;
  /* Called before anything else, each time that the plugin is loaded. */
  void (*init)(const MpHost *host);
};

/* The value of an option. */
struct MpOptionValue {
  /* An integer, or 1 for a flag that is on. */
  int64_t number;
  /* Text. */
  MpStr text;
};

/* An option of a pass. */
struct MpPassOption {
  /* Its name in a pipeline. */
  MpStr name;
  /* One line on what it does. */
  MpStr help;
  /* Its value when the pipeline gives none. */
  MpOptionValue default_value;
  /* The values that it takes. */
  MpOptionKind kind;
};

/* A pass. */
struct MpPassDescriptor {
  /* Its name in a pipeline. */
  MpStr name;
  /* One line on what it does. */
  MpStr summary;
  /* The architectures that it needs, with commas between; empty for any. */
  MpStr archs;
  /* Its options. */
  MpPassOptionArray options;
  /* Rows that it adds to the table of operations. */
  MpOperationRowArray operations;
  /* The stages that it accepts. */
  MpStage stages;
  /* What it says of itself. */
  MpPassFlags flags;
  /* Makes the instance for one subtarget, on any thread. `options` follows the order of the
     descriptor's and lives for the call. */
  MpStatus (*create)(const MpTargetView *target, MpOptionValueArray options, void **instance);
  /* Runs on one function, on any thread. */
  MpStatus (*run)(const void *instance, MpFunctionView *function);
  /* Frees an instance after its last run. */
  void (*destroy)(void *instance);
  /* Runs once before a module's first function, on any thread. `options` is as for `create`. */
  MpStatus (*begin_module)(MpModuleView *module, MpOptionValueArray options);
  /* Runs once after a module's last function, on any thread, unless the run has failed. */
  MpStatus (*end_module)(MpModuleView *module, MpOptionValueArray options);
  /* Frees the state that `begin_module` set, however the run has ended. */
  void (*free_state)(void *state);
};

/* Messages and counters. They are credited to the pass that the calling thread runs. */
struct MpReportTable {
  /* The most detailed level that is shown: 0 none, 1 error, 2 warning, 3 info, 4 debug, 5 trace. */
  uint32_t (*log_level)(void);
  /* Logs a message from a module of the plugin. */
  void (*log)(uint32_t level, MpStr module, MpStr message);
  /* Adds to a counter that `--stats` shows. */
  void (*count)(MpStr counter, uint64_t amount);
  /* Gives the reason for the `Status::FAILED` that the plugin is about to return. */
  void (*fail)(MpStr message);
  /* The same, for a bug in the plugin. */
  void (*panic)(MpStr message);
};

/* Names in a target description. */
struct MpTargetTable {
  /* The number that a name has, or `u32::MAX`. */
  uint32_t (*find)(const MpTargetView *target, MpNamespace space, MpStr name);
  /* The name that a number has, or nothing. It lives as long as the process. */
  MpStr (*name)(const MpTargetView *target, MpNamespace space, uint32_t number);
  /* The opcode that a relation pairs with `opcode`, or `Opcode::NONE`. */
  MpOpcode (*related)(const MpTargetView *target, uint32_t relation, MpOpcode opcode);
};

/* What a `FunctionView` does not hold itself. A wrong handle gets an empty answer. */
struct MpQueryTable {
  /* The text that a name stands for. */
  MpStr (*text)(MpFunctionView *function, MpName name);
  /* A scalar in the function's header, by a path such as `frameInfo.hasCalls`; empty if absent. */
  MpStr (*property)(MpFunctionView *function, MpStr path);
  /* The blocks that a block leads to. */
  MpBlockArray (*successors)(MpFunctionView *function, MpBlock block);
  /* The blocks that lead to a block. */
  MpBlockArray (*predecessors)(MpFunctionView *function, MpBlock block);
  /* Block order, dominators and cycles. */
  MpFlowView (*flow)(MpFunctionView *function);
  /* An instruction's row in the table of operations, or null. It lives until the pass returns. */
  const MpOperation *(*operation)(MpFunctionView *function, MpInst inst);
  /* The size of a pointer in an address space, and of an offset from one. */
  MpPointerSize (*pointer_size)(MpFunctionView *function, uint32_t address_space);
  /* An instruction as MIR text, which lives until the next call of this or of `symbol_name`. */
  MpStr (*print)(MpFunctionView *function, MpInst inst);
};

/* A point between instructions. */
struct MpPosition {
  /* The block. */
  MpBlock block;
  /* The instruction after the point; `NONE` for the block's end. */
  MpInst before;
};

/* All that an instruction is, apart from its place. */
struct MpInstSpec {
  /* Its operands, the implicit ones included. */
  MpOperandArray operands;
  /* Its memory operands. */
  MpMemoryAccessArray accesses;
  /* What it does. */
  MpOpcode opcode;
  /* Its flags. */
  MpInstFlags flags;
  /* Its source location. */
  MpName debug_location;
};

/* Edits. The host checks every handle; a refused edit changes nothing, and returns `FAILED` or `NONE`. */
struct MpEditTable {
  /* Why the last refused edit was refused. */
  MpStr (*refusal)(MpFunctionView *function);
  /* The name for a text. */
  MpName (*intern)(MpFunctionView *function, MpStr text);
  /* Makes a virtual register. */
  MpVReg (*new_vreg)(MpFunctionView *function, MpRegClass reg_class, MpBank bank, MpType ty);
  /* Changes what a virtual register can hold. */
  MpStatus (*constrain)(MpFunctionView *function, MpVReg vreg, MpRegClass reg_class, MpBank bank, MpType ty);
  /* Makes an instruction. */
  MpInst (*insert)(MpFunctionView *function, MpPosition at, const MpInstSpec *spec);
  /* Rewrites an instruction in place. It keeps its handle, symbols, debug number and call-site information. */
  MpStatus (*replace)(MpFunctionView *function, MpInst inst, const MpInstSpec *spec);
  /* Changes one operand. */
  MpStatus (*set_operand)(MpFunctionView *function, MpInst inst, uint32_t index, MpOperand operand);
  /* Moves an instruction. */
  MpStatus (*relocate)(MpFunctionView *function, MpInst inst, MpPosition to);
  /* Removes an instruction. */
  MpStatus (*erase)(MpFunctionView *function, MpInst inst);
};

/* A physical register that holds a value when its block is entered. */
struct MpLiveIn {
  /* The lanes that do; all ones for the whole register. */
  uint64_t lanes;
  /* The register. */
  MpReg reg;
};

/* Edits of the control-flow graph, checked as those of `EditTable` are. Apart from `redirect_edge`, none
   changes a branch: keeping branches and edges in step is the pass's job, and the verifier checks it. */
struct MpBlockTable {
  /* Makes an empty block with no edges, laid out after another. */
  MpBlock (*new_block)(MpFunctionView *function, MpBlock after);
  /* Lays a block out after another. The entry block stays first. */
  MpStatus (*move_block)(MpFunctionView *function, MpBlock block, MpBlock after);
  /* Removes a block that nothing else leads to, with its instructions and edges. */
  MpStatus (*erase_block)(MpFunctionView *function, MpBlock block);
  /* Moves what follows a point into a new block, which the old one falls into. Edges, phis and live-ins follow. */
  MpBlock (*split_block)(MpFunctionView *function, MpPosition at);
  /* Adds an edge, or changes its probability, out of `CERTAIN`. The block's other edges share the rest. */
  MpStatus (*add_edge)(MpFunctionView *function, MpBlock from, MpBlock to, uint32_t probability);
  /* Removes an edge, and the values that phis took from it. */
  MpStatus (*remove_edge)(MpFunctionView *function, MpBlock from, MpBlock to);
  /* Makes an edge, and the branches that take it, lead to another block. */
  MpStatus (*redirect_edge)(MpFunctionView *function, MpBlock from, MpBlock old_to, MpBlock new_to);
  /* An edge's probability, out of `CERTAIN`. */
  uint32_t (*edge_probability)(MpFunctionView *function, MpBlock from, MpBlock to);
  /* A block's live-in registers. */
  MpLiveInArray (*live_ins)(MpFunctionView *function, MpBlock block);
  /* Works a block's live-in registers out again, from its instructions and its successors' live-ins. */
  MpStatus (*update_live_ins)(MpFunctionView *function, MpBlock block);
};

/* A stack object. */
struct MpStackSlot {
  /* Its bytes; 0 if they vary. */
  uint64_t size;
  /* Its alignment. */
  uint64_t align;
  /* Its distance from the stack pointer on entry, once the frame is laid out. */
  int64_t offset;
};

/* Physical registers, the frame, symbols, bundles and attributes. */
struct MpMachineTable {
  /* What stands against overwriting a physical register at a point. Where that is unknown, everything does. */
  MpRegState (*register_state)(MpFunctionView *function, MpPosition at, MpReg reg);
  /* The first register of a class that is free at a point and overlaps none of `taken`, or `Reg::NONE`. */
  MpReg (*free_register)(MpFunctionView *function, MpPosition at, MpRegClass of, MpRegArray taken);
  /* Makes a stack object, which is refused once the frame is laid out. An edit. */
  MpStatus (*new_stack_slot)(MpFunctionView *function, uint64_t size, uint64_t align, MpOperand *slot);
  /* The stack object that an operand names; all zero for any other operand. */
  MpStackSlot (*stack_slot)(MpFunctionView *function, MpOperand operand);
  /* An operand of kind `GLOBAL`, `EXTERNAL_SYMBOL` or `MC_SYMBOL` for a name, with `target_flags` such as
     `x86-plt` unless those are empty. An edit. */
  MpOperand (*symbol)(MpFunctionView *function, MpOperandKind kind, MpStr name, MpStr target_flags);
  /* The name of such an operand, without MIR's quotes. It lives until the next call of this or of `print`. */
  MpStr (*symbol_name)(MpFunctionView *function, MpOperand operand);
  /* The text in an operand's `target-flags(...)`. */
  MpStr (*target_flags)(MpFunctionView *function, MpOperand operand);
  /* Joins an instruction to the bundle of the one before it, or with 0 parts them. An edit. */
  MpStatus (*set_bundled)(MpFunctionView *function, MpInst inst, uint32_t bundled);
  /* 1 if the function has this LLVM IR attribute. Its value, often empty, is stored unless `value` is null. */
  uint32_t (*attribute)(MpFunctionView *function, MpStr name, MpStr *value);
  /* The next of a series that depends only on `--seed`, the pass's place in the pipeline and the function's name. */
  uint64_t (*random)(MpFunctionView *function);
};

/* One file or translation unit. It belongs to the thread that was given it, until the call returns. */
struct MpModuleView {
  /* The name of its file. */
  MpStr name;
  /* The pass's own, which `begin_module` may set. Runs on several threads may share what it points to. */
  void *state;
};

/* One piece of a global's first value. Pieces follow each other with no padding. */
struct MpField {
  /* See `FieldKind`. */
  MpU8Array bytes;
  /* See `FieldKind`. */
  uint64_t size;
  /* See `FieldKind`. */
  uint64_t value;
  /* What it holds. */
  MpFieldKind kind;
};

/* A global variable. */
struct MpGlobalSpec {
  /* Its name. */
  MpStr name;
  /* Its section, unless that is left to LLVM. */
  MpStr section;
  /* Its first value. */
  MpFieldArray fields;
  /* Its alignment, a power of two. */
  uint32_t align;
  /* Its address space. */
  uint32_t address_space;
  /* Who can name it. */
  MpLinkage linkage;
  /* Its nature. */
  MpGlobalFlags flags;
};

/* The module. Call these on the thread that was given the function or the module. */
struct MpModuleTable {
  /* A function's module. It lives until the pass returns. */
  MpModuleView *(*module_of)(MpFunctionView *function);
  /* Adds a global, which the host copies. The pass must have `PassFlags::ADDS_GLOBALS`. Adding the same
     one again does nothing. */
  MpStatus (*add_global)(MpModuleView *module, const MpGlobalSpec *spec);
  /* Why the last global was refused. It lives until the next is added. */
  MpStr (*refusal)(MpModuleView *module);
};

/* What splitting an edge needs, in a time that does not grow with the function. */
struct MpEdgeTable {
  /* The last block in the layout; `NONE` if there is no body. */
  MpBlock (*last_block)(MpFunctionView *function);
  /* Makes the phis of a block take from one block what they took from another. An edit. */
  MpStatus (*replace_phi_block)(MpFunctionView *function, MpBlock block, MpBlock old_from, MpBlock new_from);
};

/* A floating-point value: a format and an encoding. It is passed by value, so it never grows. */
struct MpFloatConstant {
  /* The low 64 bits of the encoding. For `ppc_fp128` that is the larger double, whatever the byte order. */
  uint64_t low;
  /* The rest. */
  uint64_t high;
  /* Its format. */
  MpTypeKind format;
};

/* Floats, wide integers and shuffle masks. An operand of another kind gets an empty answer. Those that make an operand
   are edits, and refuse as those of `EditTable` do. */
struct MpConstantTable {
  /* The value of a `FLOAT` operand. */
  MpFloatConstant (*float_value)(MpFunctionView *function, MpOperand operand);
  /* The value of a `WIDE_INTEGER` operand in two's complement, low byte first. The last byte's sign fills the rest. */
  MpU8Array (*wide_integer)(MpFunctionView *function, MpOperand operand);
  /* The lanes that a `SHUFFLE_MASK` operand picks; -1 for one that is left undefined. */
  MpI32Array (*shuffle_mask)(MpFunctionView *function, MpOperand operand);
  /* The nearest value in another format, with ties to even. */
  MpFloatConstant (*convert_float)(MpFunctionView *function, MpFloatConstant value, MpTypeKind format);
  /* Makes a `FLOAT` operand. */
  MpStatus (*new_float)(MpFunctionView *function, MpFloatConstant value, MpOperand *made);
  /* Makes an `INTEGER` or `WIDE_INTEGER` operand from the low `bits` of a value, given as `wide_integer` gives it. */
  MpStatus (*new_integer)(MpFunctionView *function, uint32_t bits, MpU8Array value, MpOperand *made);
  /* Makes a `SHUFFLE_MASK` operand. */
  MpStatus (*new_shuffle_mask)(MpFunctionView *function, MpI32Array lanes, MpOperand *made);
};

/* A function's properties. It is passed by value, so it never grows. */
struct MpFunctionInfo {
  /* The alignment of its code. */
  uint64_t align;
  /* What holds of it. */
  MpFunctionFlags flags;
};

/* A physical register that holds an argument. */
struct MpFunctionLiveIn {
  /* The register. */
  MpReg reg;
  /* The virtual register that it is copied to, or `VReg::NONE`. */
  MpVReg vreg;
};

/* An argument that a call passes in a register, as LLVM notes it for debug information. */
struct MpCallArgument {
  /* Its place among the arguments. */
  uint32_t index;
  /* The register. */
  MpReg reg;
};

/* A function's frame as a whole. It is passed by value, so it never grows. */
struct MpFrameInfo {
  /* Its bytes, once it is laid out. */
  uint64_t stack_size;
  /* What the target adds to the offsets of its objects. */
  int64_t offset_adjustment;
  /* The largest alignment of any object. */
  uint64_t max_align;
  /* The bytes of the objects that were laid out early, as one block. */
  uint64_t local_frame_size;
  /* The most bytes that a call passes on the stack, or `FrameInfo::NOT_COMPUTED`. */
  uint32_t max_call_frame_size;
  /* What holds of it. */
  MpFrameFlags flags;
};

/* All that is known of a stack object. */
struct MpStackObject {
  /* Its size and place. */
  MpStackSlot slot;
  /* The `id` of the `STACK_OBJECT` or `FIXED_STACK_OBJECT` operands that name it. */
  uint32_t id;
  /* What sort it is. */
  MpStackObjectFlags flags;
  /* The stack that it lies on. */
  MpStackId stack;
  /* The callee-saved register that it holds, or `Reg::NONE`. */
  MpReg saved_register;
};

/* What AMDGPU notes of a function; empty on other targets. It is passed by value, so it never grows. */
struct MpGpuInfo {
  /* The bits of the mode that are set on entry. One that a file leaves out is neither here nor in `mode_off`. */
  MpFloatMode mode_on;
  /* The bits that are clear. */
  MpFloatMode mode_off;
  /* The register that describes scratch memory, or `Reg::NONE`. */
  MpReg scratch_resource;
  /* 1 if the sign of a zero never matters, which LLVM 22 and earlier say of a whole function. */
  uint32_t no_signed_zeros;
};

/* One lane of a constant-pool entry; a scalar has one. */
struct MpPoolLane {
  /* The low 64 bits of an integer, which is not sign-extended, or of a float's encoding, as in `FloatConstant`. */
  uint64_t low;
  /* The rest. */
  uint64_t high;
  /* Whether those mean anything. */
  MpLaneState state;
};

/* An entry of the constant pool. It is passed by value, so it never grows. */
struct MpPoolEntry {
  /* Its lanes, first to last; none if it is opaque. */
  MpPoolLaneArray lanes;
  /* How LLVM spells it, if it is opaque. */
  MpStr text;
  /* Its alignment; 0 if a file leaves that to the data layout. */
  uint64_t align;
  /* An integer, a float or a fixed vector of either. Anything else, such as an address or an array, is opaque and
     has no type. So is what exceeds `PoolEntry::MAX_LANES` or `PoolEntry::MAX_LANE_BITS`. */
  MpType ty;
};

/* Properties, the frame, the constant pool and jump tables, as edits have left them. An operand of another kind gets an
   empty answer. Those that make an operand are edits, and refuse as those of `EditTable` do. */
struct MpFrameTable {
  /* The function's properties. */
  MpFunctionInfo (*function_info)(MpFunctionView *function);
  /* What AMDGPU notes of it. */
  MpGpuInfo (*gpu_info)(MpFunctionView *function);
  /* The registers that hold its arguments. */
  MpFunctionLiveInArray (*live_ins)(MpFunctionView *function);
  /* The register that the allocator is asked to give a virtual one, or `Reg::NONE`. */
  MpReg (*register_hint)(MpFunctionView *function, MpVReg vreg);
  /* The arguments that are noted for a call. */
  MpCallArgumentArray (*call_arguments)(MpFunctionView *function, MpInst call);
  /* Its frame as a whole. */
  MpFrameInfo (*frame_info)(MpFunctionView *function);
  /* Its stack objects that are not fixed, by ascending `id`. */
  MpStackObjectArray (*stack_objects)(MpFunctionView *function);
  /* Those that are. */
  MpStackObjectArray (*fixed_stack_objects)(MpFunctionView *function);
  /* The entry that a `CONSTANT_POOL` operand names. */
  MpPoolEntry (*pool_entry)(MpFunctionView *function, MpOperand operand);
  /* Makes an entry of the constant pool. An integer's bits beyond its type are ignored. */
  MpStatus (*new_pool_entry)(MpFunctionView *function, MpType ty, MpPoolLaneArray lanes, uint64_t align, MpOperand *made);
  /* The kind of all its jump tables. Inside a compiler that is known even if it has none. */
  MpJumpTableKind (*jump_table_kind)(MpFunctionView *function);
  /* The destinations of a `JUMP_TABLE` operand. */
  MpBlockArray (*jump_table)(MpFunctionView *function, MpOperand operand);
  /* Makes a jump table, which must be of the function's kind if that is known. It adds no edge. */
  MpStatus (*new_jump_table)(MpFunctionView *function, MpJumpTableKind kind, MpBlockArray blocks, MpOperand *made);
};

/* The rest of an operation's row. A `vp` intrinsic has the flags and opcodes of the operation that it stands for.
   It is passed by value, so it never grows. */
struct MpOperationFacts {
  /* The intrinsic, where `unpredicated` is `G_INTRINSIC`. It lives as long as the process. */
  MpStr unpredicated_intrinsic;
  /* What a `vp` intrinsic does on its active lanes, if one operation says that. */
  MpOpcode unpredicated;
  /* For an intrinsic with an `i1` argument that makes an edge case poison, the opcode for when that is set.
     `G_ABS` names itself, and takes the flag `nsw` instead. */
  MpOpcode poisoning;
  /* For a reduction, the opcode that combines two lanes. */
  MpOpcode combiner;
  /* Its nature. */
  MpOperationFlags flags;
};

/* The table of operations, beyond their signatures. */
struct MpOperationTable {
  /* The facts of an instruction's operation. Without a row, it has no flags and every opcode is `NONE`. */
  MpOperationFacts (*facts)(MpFunctionView *function, MpInst inst);
};

/* How a type lies in memory, in bytes and for a `vscale` of 1. It is passed by value, so it never grows. */
struct MpMemoryLayout {
  /* What a store of it overwrites. */
  uint64_t store_size;
  /* From one to the next in an array. */
  uint64_t alloc_size;
  /* The alignment that the ABI demands; 0 if the type has no layout. */
  uint64_t align;
};

/* The module's data layout, or the triple's where the module states none. */
struct MpLayoutTable {
  /* 1 if the high byte of a number comes first. */
  uint32_t (*is_big_endian)(MpFunctionView *function);
  /* The layout of a register's type. A scalar that has no float format counts as an integer. */
  MpMemoryLayout (*type_layout)(MpFunctionView *function, MpType ty);
  /* The alignment that an access of a type has if it states none: the ABI's in LLVM IR, and its size in MIR. */
  uint64_t (*implied_align)(MpFunctionView *function, MpType ty);
};

/* What an `IR_TEXT` operand says of memory. It is passed by value, so it never grows. */
struct MpMemoryFacts {
  /* That of the type which is allocated, indexed, loaded or stored. */
  MpMemoryLayout layout;
  /* The alignment of what is allocated, loaded or stored, whether stated or not. */
  uint64_t align;
  /* Whether it loads or stores, and is volatile. */
  MpMemoryFlags flags;
  /* A fence's ordering. */
  MpOrdering ordering;
};

/* LLVM IR. A function of MIR gets empty answers. */
struct MpLlvmIrTable {
  /* 1 if the function was read from LLVM IR. */
  uint32_t (*is_llvm_ir)(MpFunctionView *function);
  /* The facts of a `G_ALLOCA`, a `G_ELEMENT_PTR`, or a `G_OPAQUE` that loads, stores or is a fence. */
  MpMemoryFacts (*memory_facts)(MpFunctionView *function, MpInst inst);
  /* 1 if a `G_ELEMENT_PTR`'s type has such indices. The bytes that they add are then stored. */
  uint32_t (*element_offset)(MpFunctionView *function, MpInst inst, MpI64Array indices, int64_t *offset);
  /* A call's `tail` marker. */
  MpTailKind (*tail_kind)(MpFunctionView *function, MpInst inst);
  /* 1 if a call, or a group that it names, has this attribute. Its value, often empty, is stored unless `value` is
     null. Both are as they are written, less quotes. A calling convention counts as an attribute of the result. */
  uint32_t (*call_attribute)(MpFunctionView *function, MpInst inst, MpAttributePlace place, MpStr name, MpStr *value);
  /* An instruction's metadata of a kind such as `fpmath`, as it is written. Loads and stores have theirs in their
     memory operands. */
  MpStr (*metadata)(MpFunctionView *function, MpInst inst, MpStr kind);
  /* Gives new instructions, each of which does a part of `whole`'s work, what holds of them too. An edit. */
  MpStatus (*inherit)(MpFunctionView *function, MpInst whole, MpInstArray parts, MpInheritance what);
};

/* Notes on a function, by key. They last from pass to pass, and inside a compiler from stage to stage, but are not
   written to a file. All plugins share the keys. */
struct MpNoteTable {
  /* Keeps a copy of the bytes, in place of the key's last note. Bytes that `note` gave before are then stale. */
  MpStatus (*set_note)(MpFunctionView *function, MpStr key, MpU8Array bytes);
  /* Whether the key has such a note. If it has, `bytes` gets it. */
  uint32_t (*note)(MpFunctionView *function, MpStr key, MpU8Array *bytes);
  /* Keeps a `STACK_OBJECT` operand, in place of the key's last note. Bytes that `note` gave before are then stale. */
  MpStatus (*set_slot_note)(MpFunctionView *function, MpStr key, MpOperand slot);
  /* Whether the key has such a note, and LLVM has kept the object. If so, `slot` gets the operand that now names it. */
  uint32_t (*slot_note)(MpFunctionView *function, MpStr key, MpOperand *slot);
};

/* `segment + base + index * scale + offset`. A register that is absent is `Reg::NONE`. */
struct MpAddress {
  /* A register, or a stack object until the frame is laid out. */
  MpOperand base;
  /* A register. */
  MpOperand index;
  /* A number of bytes, whatever unit the instruction counts in; or a symbol. */
  MpOperand offset;
  /* What the index is multiplied by. */
  uint32_t scale;
  /* How the index is widened first. */
  MpExtension extension;
  /* x86's segment register. */
  MpReg segment;
  /* What else happens. */
  MpAddressFlags flags;
  /* How many bytes are read or written; 0 if that is not known. It is ignored in an address that is given. */
  uint64_t width;
};

/* The values that an immediate's field can hold: the multiples of `step` from `least` to `most`. */
struct MpImmediateRange {
  /* The least. */
  int64_t least;
  /* The greatest. */
  int64_t most;
  /* At least 1. */
  int64_t step;
};

/* Code for x86-64, AArch64 and RISC-V 64, at any stage after selection. None of it changes the flags, or a register
   that it is not given. Each function that returns a status is an edit, and `EditTable` has the reason for a refusal. */
struct MpIdiomTable {
  /* 1 if an instruction has one address, which is then stored. amdgcn's and generic accesses have them too. */
  uint32_t (*address)(MpFunctionView *function, MpInst inst, MpAddress *address);
  /* Gives an instruction another address. It is refused if the opcode has no room for some part. */
  MpStatus (*set_address)(MpFunctionView *function, MpInst inst, MpAddress address);
  /* Puts an address in a 64-bit register. Of x86's segments, it knows `$fs` on ELF. */
  MpStatus (*compute_address)(MpFunctionView *function, MpPosition at, MpReg to, MpAddress address);
  /* Loads 64 bits. */
  MpStatus (*load)(MpFunctionView *function, MpPosition at, MpReg to, MpAddress address);
  /* Stores 64 bits. It borrows a register if the address needs one. */
  MpStatus (*store)(MpFunctionView *function, MpPosition at, MpReg from, MpAddress address);
  /* Copies a register, on any target. It asks LLVM for physical registers that are not both general ones. */
  MpStatus (*copy)(MpFunctionView *function, MpPosition at, MpReg to, MpReg from);
  /* Puts a number in a general register, also on amdgcn and in generic code. */
  MpStatus (*constant)(MpFunctionView *function, MpPosition at, MpReg to, int64_t value);
  /* Fills `registers` with `count` general registers of 64 bits that overlap none of `taken`. They may be
     overwritten at the point that is stored in `at`. Those that were not free are saved before it and restored after
     it, with the red zone and the unwind info kept right. Before allocation they are new virtual registers. */
  MpStatus (*borrow_registers)(MpFunctionView *function, MpPosition *at, MpRegArray taken, MpReg *registers, uint32_t count);
  /* The same for the condition flags. What holds them meanwhile overlaps none of `taken`. */
  MpStatus (*borrow_flags)(MpFunctionView *function, MpPosition *at, MpRegArray taken);
  /* 1 if `call` may be used at a point. */
  uint32_t (*can_call_at)(MpFunctionView *function, MpPosition at);
  /* Calls a C function with 64-bit integers or pointers, at the `ssa` stage, and stores the register with its result. */
  MpStatus (*call)(MpFunctionView *function, MpPosition at, MpStr callee, MpVRegArray arguments, MpVReg *result);
  /* The first point of a block at which code may go: past phis, labels, landing pads and the room for patches. */
  MpPosition (*first_point)(MpFunctionView *function, MpBlock block);
  /* The point before a block's terminators. */
  MpPosition (*last_point)(MpFunctionView *function, MpBlock block);
  /* 1 if it is known what an explicit operand's field can hold, which is then stored. Any thread may call it. */
  uint32_t (*immediate_range)(const MpTargetView *target, MpOpcode opcode, uint32_t index, MpImmediateRange *range);
};

/* An unwind directive. What its kind does not use is zero. */
struct MpCfi {
  /* See `CfiKind`. */
  int64_t offset;
  /* What it says. */
  MpCfiKind kind;
  /* See `CfiKind`. */
  MpReg reg;
  /* See `CfiKind`. */
  MpReg other;
};

/* Where a value is: in `reg`, or with `in_memory` at `reg + offset`. */
struct MpLocation {
  /* Bytes. */
  int64_t offset;
  /* `Reg::NONE` if the value cannot be found. */
  MpReg reg;
  /* 0 or 1. */
  uint32_t in_memory;
};

/* The frame of a function for x86-64, AArch64 or RISC-V 64, once it is laid out. A location holds at the point that
   it was asked for. */
struct MpUnwindTable {
  /* The first point at which the frame is whole, in whatever block shrink-wrapping has put that. */
  MpPosition (*prologue_end)(MpFunctionView *function);
  /* The last points at which the frame is whole. Each path from the prologue to a return or a tail call passes one.
     The list lives until the next call of this. */
  MpPositionArray (*epilogue_starts)(MpFunctionView *function);
  /* Where the address is that the function will return to. */
  MpLocation (*return_address)(MpFunctionView *function, MpPosition at);
  /* Where the caller's value of a callee-saved register is. */
  MpLocation (*saved_register)(MpFunctionView *function, MpPosition at, MpReg reg);
  /* Where a stack object is. */
  MpLocation (*stack_object)(MpFunctionView *function, MpPosition at, MpOperand object);
  /* What a `CFI` operand says. */
  MpCfi (*cfi)(MpFunctionView *function, MpOperand operand);
  /* Makes the operand for a `CFI_INSTRUCTION`. An edit. */
  MpStatus (*new_cfi)(MpFunctionView *function, MpCfi directive, MpOperand *operand);
};

/* One piece of a record. Pieces follow each other with no padding. */
struct MpRecordField {
  /* See `RecordFieldKind`. */
  MpU8Array bytes;
  /* A label or a global. */
  MpOperand to;
  /* A label. */
  MpOperand from;
  /* See `RecordFieldKind`. */
  uint64_t value;
  /* 1, 2, 4 or 8. */
  uint32_t size;
  /* What it holds. */
  MpRecordFieldKind kind;
};

/* Each function that returns a status is an edit. */
struct MpLabelTable {
  /* Stores the `MC_SYMBOL` operand for the address of an instruction, or with `after` that of its end. The label
     follows the instruction through moves and replacements. */
  MpStatus (*label)(MpFunctionView *function, MpInst inst, uint32_t after, MpOperand *label);
  /* Adds a record to an ELF section that is kept or dropped with the function's code. It starts at a multiple of
     `align`. Records reach the function, as inline assembly at its start, when the pass returns. */
  MpStatus (*add_record)(MpFunctionView *function, MpStr section, uint32_t align, MpRecordFieldArray fields);
  /* A block's alignment in bytes. */
  uint32_t (*block_align)(MpFunctionView *function, MpBlock block);
  /* Aligns a block to a power of two. */
  MpStatus (*set_block_align)(MpFunctionView *function, MpBlock block, uint32_t align);
  /* Makes one entry of a jump table lead to another block. No edge changes. */
  MpStatus (*set_jump_target)(MpFunctionView *function, MpOperand table, uint32_t entry, MpBlock block);
};

/* How a block ends, whichever of its ways is a fall-through. */
struct MpBranchView {
  /* In the target's own form. Empty for a jump. */
  MpOperandArray condition;
  /* Where control goes if the condition holds. `NONE` if the block ends in some other way, such as a return. */
  MpBlock taken;
  /* Where it goes otherwise. `NONE` for a jump. */
  MpBlock otherwise;
};

/* The bytes that an instruction takes in the object. */
struct MpInstSize {
  /* At least this many. */
  uint32_t least;
  /* At most this many; all ones if that is not known. The size is exact if the two are equal. */
  uint32_t most;
};

/* An edge of a block's scheduling graph. */
struct MpDependence {
  /* The earlier instruction. */
  MpInst from;
  /* The later one. */
  MpInst to;
  /* Why. */
  MpDependenceKind kind;
  /* The cycles between their starts, in LLVM's model of the CPU. */
  uint32_t latency;
};

/* What LLVM IR says of a function's place in the program. */
struct MpContextView {
  /* Empty unless the source names one. */
  MpStr section;
  /* The strings of its `annotate` attributes. */
  MpStrArray annotations;
  /* Any linkage under which the linker keeps one of several definitions is `WEAK`. */
  MpLinkage linkage;
};

/* A place in the source. */
struct MpSourceView {
  /* As the compiler was given it. Empty if the instruction has no place. */
  MpStr file;
  /* From 1; 0 if the code belongs to no one line. */
  uint32_t line;
  /* The same. */
  uint32_t column;
};

/* Questions for LLVM, about the function as edits have left it. They are refused unless the pass has
   `PassFlags::ASKS_LLVM`; `EditTable` has the reason for a refusal. Each counts as an edit, and what it stores
   lives until the next question. */
struct MpQuestionTable {
  /* How a block ends. */
  MpStatus (*analyze_branch)(MpFunctionView *function, MpBlock block, MpBranchView *out);
  /* The opposite of a condition; empty if the target has none. */
  MpStatus (*reverse_condition)(MpFunctionView *function, MpOperandArray condition, MpOperandArray *out);
  /* Replaces a block's branches with the fewest that do this in the present layout, and makes its edges agree.
     A new successor's phis and live-ins are not changed. */
  MpStatus (*set_branch)(MpFunctionView *function, MpBlock block, MpBranchView branch);
  /* An instruction's size, after register allocation. */
  MpStatus (*size)(MpFunctionView *function, MpInst inst, MpInstSize *out);
  /* The cycles until an instruction's results are ready. */
  MpStatus (*latency)(MpFunctionView *function, MpInst inst, uint32_t *out);
  /* 0 if neither instruction can write memory that the other reads or writes, and otherwise 1. */
  MpStatus (*may_alias)(MpFunctionView *function, MpInst one, MpInst other, uint32_t *out);
  /* Edges that any new order of a block must respect, sorted by the place of `to`. Debug instructions have none, and
     a bundle's are its head's. */
  MpStatus (*dependences)(MpFunctionView *function, MpBlock block, MpDependenceArray *out);
  /* The function's section, linkage and annotations. */
  MpStatus (*context)(MpFunctionView *function, MpContextView *out);
  /* An instruction's file and line. */
  MpStatus (*source)(MpFunctionView *function, MpInst inst, MpSourceView *out);
  /* Keeps a physical register from the allocator and from all later passes of this function. It is for the stages
     from `generic` to `post-sched`, inside a compiler. */
  MpStatus (*reserve_register)(MpFunctionView *function, MpReg reg);
  /* Adds a function with no prologue, unless the module has one of that name. The passes at this stage get it after
     the module's others, as one empty block to fill. */
  MpStatus (*add_function)(MpFunctionView *function, MpStr name, MpLinkage linkage);
};

/* How many registers code needs, before they are allocated. */
struct MpPressureTable {
  /* Indexed by `Inst`: how many registers like those of a class the virtual ones take up at each instruction.
     The list lives until the next call of this. */
  MpU32Array (*pressure)(MpFunctionView *function, MpRegClass of);
  /* How many waves of an amdgcn function fit in one SIMD if each uses so many VGPRs; 0 on any other target. */
  uint32_t (*occupancy)(MpFunctionView *function, uint32_t vgprs);
};

/* A pattern that has matched. It lives for the call that it is given to. */
struct MpRuleMatch {
  /* What each name of the pattern stands for, in the order of their first places. A `#name` is an `IMMEDIATE`. */
  MpOperandArray captures;
  /* Room for the value of each `#(...)` of the result, in order. */
  int64_t *values;
  /* How many of those there are. */
  uint32_t value_count;
  /* The rule's place in its list. */
  uint32_t rule;
  /* The outermost instruction. */
  MpInst root;
};

/* The pass's part in applying rules. */
struct MpRuleJudge {
  /* Fills in a match's values, or turns it down with 0. It may read the function, and not edit it. It may be null if
     no rule needs it. */
  uint32_t (*decide)(void *context, MpFunctionView *function, MpRuleMatch *found);
  /* The pass's own. */
  void *context;
};

/* Rules for code in SSA form, generic or selected, such as `ADD32ri(ADD32ri(x, #a), #b) => ADD32ri(x, #(sum))`.
   docs/rules.md has the language. */
struct MpRuleTable {
  /* Reads rules, or patterns with no `=>`. If it cannot, it gives null, and stores a reason that lives until
     this thread's next call. Any number of threads may use the result at once. */
  void *(*compile)(const MpTargetView *target, MpStrArray rules, MpStr *reason);
  /* Frees what `compile` gave. */
  void (*release)(void *rules);
  /* Rewrites a function until no rule applies, and counts each rule's uses. An edit. */
  MpStatus (*apply)(MpFunctionView *function, const void *rules, MpRuleJudge judge);
  /* 1 if the pattern at a place in the list matches an instruction, however many readers its inner ones have.
     The captures are then stored, and live until the next call of this. */
  uint32_t (*matches)(MpFunctionView *function, const void *rules, uint32_t rule, MpInst inst, MpOperandArray *captures);
};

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
