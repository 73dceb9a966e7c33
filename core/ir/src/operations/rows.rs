//! The built-in rows: how lanes behave, the signature, and the opcodes and `llvm.` intrinsics that have it.

use mirplug_abi::Lanes;

const NONE: Lanes = Lanes::NONE;
const LANE_WISE: Lanes = Lanes::LANE_WISE;
const CROSS_LANE: Lanes = Lanes::CROSS_LANE;
const VECTOR_ONLY: Lanes = Lanes::VECTOR_ONLY;

#[rustfmt::skip]
pub(super) const ROWS: &[(Lanes, &str, &str)] = &[
    // Arithmetic.
    (LANE_WISE, "A = A", "
        G_ABS G_BITREVERSE G_BSWAP G_FREEZE G_CONSTANT_FOLD_BARRIER
        G_FNEG G_FABS G_FCANONICALIZE G_FSQRT G_STRICT_FSQRT
        G_FCEIL G_FFLOOR G_FRINT G_FNEARBYINT G_INTRINSIC_TRUNC G_INTRINSIC_ROUND G_INTRINSIC_ROUNDEVEN
        G_FEXP G_FEXP2 G_FEXP10 G_FLOG G_FLOG2 G_FLOG10
        G_FSIN G_FCOS G_FTAN G_FASIN G_FACOS G_FATAN G_FSINH G_FCOSH G_FTANH"),
    (LANE_WISE, "A = A, A", "
        G_ADD G_SUB G_MUL G_SDIV G_UDIV G_SREM G_UREM G_AND G_OR G_XOR G_UMULH G_SMULH
        G_SMIN G_SMAX G_UMIN G_UMAX G_ABDS G_ABDU G_UAVGFLOOR G_UAVGCEIL G_SAVGFLOOR G_SAVGCEIL
        G_UADDSAT G_SADDSAT G_USUBSAT G_SSUBSAT
        G_FADD G_FSUB G_FMUL G_FDIV G_FREM G_FPOW G_FATAN2
        G_STRICT_FADD G_STRICT_FSUB G_STRICT_FMUL G_STRICT_FDIV G_STRICT_FREM
        G_FMINNUM G_FMAXNUM G_FMINNUM_IEEE G_FMAXNUM_IEEE G_FMINIMUM G_FMAXIMUM G_FMINIMUMNUM G_FMAXIMUMNUM"),
    (LANE_WISE, "A = A, A, A", "G_FMA G_FMAD G_STRICT_FMA"),
    (LANE_WISE, "A = A, B", "G_SHL G_LSHR G_ASHR G_USHLSAT G_SSHLSAT G_FCOPYSIGN"),
    (LANE_WISE, "A = A, either(B)", "G_ROTL G_ROTR G_FLDEXP G_STRICT_FLDEXP G_FPOWI"),
    (LANE_WISE, "A = A, A, either(B)", "G_FSHL G_FSHR"),
    (LANE_WISE, "A = A, either(B), B", "G_SBFX G_UBFX"),
    (LANE_WISE, "A = A, imm", "G_SEXT_INREG G_ASSERT_SEXT G_ASSERT_ZEXT G_ASSERT_ALIGN"),
    (LANE_WISE, "A = A, A, imm", "
        G_SMULFIX G_UMULFIX G_SMULFIXSAT G_UMULFIXSAT G_SDIVFIX G_UDIVFIX G_SDIVFIXSAT G_UDIVFIXSAT"),
    (LANE_WISE, "pointer(A) = A, B", "G_PTR_ADD G_PTRMASK"),

    // Several results.
    (LANE_WISE, "A, A = A", "G_FSINCOS G_FMODF"),
    (LANE_WISE, "A, B = A", "G_FFREXP"),
    (LANE_WISE, "A, A = A, A", "G_SDIVREM G_UDIVREM"),
    (LANE_WISE, "A, B = A, A", "G_UADDO G_SADDO G_USUBO G_SSUBO G_UMULO G_SMULO"),
    (LANE_WISE, "A, B = A, A, B", "G_UADDE G_SADDE G_USUBE G_SSUBE"),

    // Conversions, counts and comparisons.
    (LANE_WISE, "A = B", "
        G_ANYEXT G_SEXT G_ZEXT G_TRUNC G_TRUNC_SSAT_S G_TRUNC_SSAT_U G_TRUNC_USAT_U
        G_FPEXT G_FPTRUNC G_FPTOSI G_FPTOUI G_FPTOSI_SAT G_FPTOUI_SAT G_SITOFP G_UITOFP
        G_LROUND G_LLROUND G_INTRINSIC_LRINT G_INTRINSIC_LLRINT
        G_CTLZ G_CTLZ_ZERO_UNDEF G_CTTZ G_CTTZ_ZERO_UNDEF G_CTPOP"),
    (LANE_WISE, "A = pointer(B)", "G_PTRTOINT"),
    (LANE_WISE, "pointer(A) = B", "G_INTTOPTR"),
    (LANE_WISE, "pointer(A) = pointer(B)", "G_ADDRSPACE_CAST"),
    (LANE_WISE, "A = B, imm", "G_IS_FPCLASS G_INTRINSIC_FPTRUNC_ROUND"),
    (LANE_WISE, "A = B, B", "G_SCMP G_UCMP"),
    (LANE_WISE, "A = intpred, B, B", "G_ICMP"),
    (LANE_WISE, "A = floatpred, B, B", "G_FCMP"),
    (LANE_WISE, "A = either(B), A, A", "G_SELECT"),
    (LANE_WISE, "A =", "G_IMPLICIT_DEF G_POISON"),
    (LANE_WISE, "pointer(A) = any, either(B), ...", "G_ELEMENT_PTR"),
    (LANE_WISE, "A = ...", "G_PHI"),

    // Moving lanes and bits.
    (CROSS_LANE, "A = B", "G_BITCAST"),
    (CROSS_LANE, "A = ...", "G_MERGE_VALUES"),
    (CROSS_LANE, "... = ...", "G_UNMERGE_VALUES"),
    (CROSS_LANE, "A = B, imm", "G_EXTRACT"),
    (CROSS_LANE, "A = A, B, imm", "G_INSERT"),
    (CROSS_LANE, "A = B, B, shufflemask", "G_SHUFFLE_VECTOR"),
    (VECTOR_ONLY, "vector(A) = ...", "G_BUILD_VECTOR G_BUILD_VECTOR_TRUNC G_CONCAT_VECTORS"),
    (VECTOR_ONLY, "vector(A) = shared(B)", "G_SPLAT_VECTOR"),
    (VECTOR_ONLY, "vector(A) = int", "G_STEP_VECTOR"),
    (VECTOR_ONLY, "A = vector(B), shared(C)", "G_EXTRACT_VECTOR_ELT"),
    (VECTOR_ONLY, "vector(A) = A, shared(B), shared(C)", "G_INSERT_VECTOR_ELT"),
    (VECTOR_ONLY, "vector(A) = vector(B), imm", "G_EXTRACT_SUBVECTOR"),
    (VECTOR_ONLY, "vector(A) = A, vector(B), imm", "G_INSERT_SUBVECTOR"),
    (VECTOR_ONLY, "vector(A) = A, mask(B), A", "G_VECTOR_COMPRESS"),
    (CROSS_LANE, "shared(A) = B", "
        G_VECREDUCE_ADD G_VECREDUCE_MUL G_VECREDUCE_AND G_VECREDUCE_OR G_VECREDUCE_XOR
        G_VECREDUCE_SMAX G_VECREDUCE_SMIN G_VECREDUCE_UMAX G_VECREDUCE_UMIN
        G_VECREDUCE_FADD G_VECREDUCE_FMUL G_VECREDUCE_FMAX G_VECREDUCE_FMIN
        G_VECREDUCE_FMAXIMUM G_VECREDUCE_FMINIMUM"),
    (VECTOR_ONLY, "shared(A) = shared(B), vector(C)", "G_VECREDUCE_SEQ_FADD G_VECREDUCE_SEQ_FMUL"),

    // Constants and addresses.
    (NONE, "shared(A) = int", "G_CONSTANT G_VSCALE"),
    (NONE, "shared(A) = float", "G_FCONSTANT"),
    (NONE, "A = any", "G_FRAME_INDEX G_GLOBAL_VALUE G_CONSTANT_POOL G_BLOCK_ADDR G_JUMP_TABLE G_READ_REGISTER"),
    (NONE, "A = any, any, any, any", "G_PTRAUTH_GLOBAL_VALUE"),

    // Memory.
    (NONE, "A = pointer(B)", "G_LOAD G_SEXTLOAD G_ZEXTLOAD"),
    (NONE, "= A, pointer(B)", "G_STORE"),
    (NONE, "A, pointer(B) = B, C, imm", "G_INDEXED_LOAD G_INDEXED_SEXTLOAD G_INDEXED_ZEXTLOAD"),
    (NONE, "pointer(A) = B, A, C, imm", "G_INDEXED_STORE"),
    (NONE, "A = pointer(B), A, A", "G_ATOMIC_CMPXCHG"),
    (NONE, "A, B = pointer(C), A, A", "G_ATOMIC_CMPXCHG_WITH_SUCCESS"),
    (NONE, "A = pointer(B), A", "
        G_ATOMICRMW_XCHG G_ATOMICRMW_ADD G_ATOMICRMW_SUB G_ATOMICRMW_AND G_ATOMICRMW_NAND G_ATOMICRMW_OR
        G_ATOMICRMW_XOR G_ATOMICRMW_MAX G_ATOMICRMW_MIN G_ATOMICRMW_UMAX G_ATOMICRMW_UMIN
        G_ATOMICRMW_FADD G_ATOMICRMW_FSUB G_ATOMICRMW_FMAX G_ATOMICRMW_FMIN G_ATOMICRMW_FMAXIMUM G_ATOMICRMW_FMINIMUM
        G_ATOMICRMW_UINC_WRAP G_ATOMICRMW_UDEC_WRAP G_ATOMICRMW_USUB_COND G_ATOMICRMW_USUB_SAT"),
    (NONE, "= imm, imm", "G_FENCE"),
    (NONE, "= pointer(A), imm, imm, imm", "G_PREFETCH"),
    (NONE, "= pointer(A), pointer(B), C, imm", "G_MEMCPY G_MEMMOVE"),
    (NONE, "= pointer(A), pointer(B), C", "G_MEMCPY_INLINE"),
    (NONE, "= pointer(A), B, C, imm", "G_MEMSET"),
    (NONE, "= pointer(A), B, imm", "G_BZERO"),
    (NONE, "pointer(A) = B, imm", "G_DYN_STACKALLOC"),
    (NONE, "A = B, any", "G_VAARG"),

    // Control and machine state.
    (NONE, "= block", "G_BR"),
    (NONE, "= A, block", "G_BRCOND"),
    (NONE, "= pointer(A), any, B", "G_BRJT"),
    (NONE, "=", "G_TRAP G_DEBUGTRAP G_INVOKE_REGION_START G_RESET_FPENV G_RESET_FPMODE"),
    (NONE, "= imm", "G_UBSANTRAP"),
    (NONE, "= any, A", "G_WRITE_REGISTER"),
    (NONE, "A =", "G_GET_FPENV G_GET_FPMODE G_GET_ROUNDING G_READCYCLECOUNTER G_READSTEADYCOUNTER G_STACKSAVE"),
    (NONE, "= A", "G_SET_FPENV G_SET_FPMODE G_SET_ROUNDING G_STACKRESTORE G_VASTART G_BRINDIRECT"),

    // What LLVM IR has beyond generic MIR.
    (NONE, "A = any", "G_CONSTANT_EXPR"),
    (NONE, "pointer(A) = any, ...", "G_ALLOCA"),
    (NONE, "= shared(A), block, ...", "G_SWITCH"),
    (NONE, "... = ...", "G_ARGUMENTS G_CALL G_INVOKE G_LANDING_PAD G_OPAQUE G_RETURN G_UNREACHABLE"),

    // Intrinsics that have no opcode.
    (LANE_WISE, "A = A", "arithmetic.fence"),
    (LANE_WISE, "A = A, A", "clmul"),
    (LANE_WISE, "A = A, A, A", "fmuladd"),
    (VECTOR_ONLY, "vector(A) =", "stepvector"),
    (VECTOR_ONLY, "vector(A) = A", "vector.reverse"),
    (VECTOR_ONLY, "vector(A) = vector(B), B; A", "vector.interleave2"),
    (VECTOR_ONLY, "vector(A) = vector(B), B, B; A", "vector.interleave3"),
    (VECTOR_ONLY, "vector(A) = vector(B), B, B, B; A", "vector.interleave4"),
    (VECTOR_ONLY, "vector(A), A = vector(B); B", "vector.deinterleave2"),
    (VECTOR_ONLY, "vector(A), A, A = vector(B); B", "vector.deinterleave3"),
    (VECTOR_ONLY, "vector(A), A, A, A = vector(B); B", "vector.deinterleave4"),
    (VECTOR_ONLY, "vector(A) = pointer(B), mask(C), A", "masked.load masked.gather"),
    (VECTOR_ONLY, "= vector(A), pointer(B), mask(C)", "masked.store masked.scatter"),

    // Vector predication. Each takes a mask and a length, so none is lane-wise.
    (VECTOR_ONLY, "vector(A) = A, mask(G), shared(H); A", "
        vp.fneg vp.fabs vp.sqrt vp.ceil vp.floor vp.rint vp.nearbyint vp.round vp.roundeven vp.roundtozero
        vp.bitreverse vp.bswap vp.ctpop experimental.vp.reverse"),
    (VECTOR_ONLY, "vector(A) = A, imm, mask(G), shared(H); A", "vp.abs vp.ctlz vp.cttz"),
    (VECTOR_ONLY, "vector(A) = A, A, mask(G), shared(H); A", "
        vp.add vp.sub vp.mul vp.sdiv vp.udiv vp.srem vp.urem vp.and vp.or vp.xor vp.shl vp.lshr vp.ashr
        vp.smin vp.smax vp.umin vp.umax vp.sadd.sat vp.uadd.sat vp.ssub.sat vp.usub.sat
        vp.fadd vp.fsub vp.fmul vp.fdiv vp.frem vp.copysign vp.minnum vp.maxnum vp.minimum vp.maximum"),
    (VECTOR_ONLY, "vector(A) = A, A, A, mask(G), shared(H); A", "vp.fma vp.fmuladd vp.fshl vp.fshr"),
    (VECTOR_ONLY, "vector(A) = vector(B), mask(G), shared(H); AB", "
        vp.trunc vp.zext vp.sext vp.fptrunc vp.fpext vp.fptoui vp.fptosi vp.uitofp vp.sitofp vp.ptrtoint vp.inttoptr
        vp.lrint vp.llrint"),
    (VECTOR_ONLY, "G = vector(B), B, any, mask(G), shared(H); B", "vp.icmp vp.fcmp"),
    (VECTOR_ONLY, "vector(A) = vector(B), imm, mask(G), shared(H); B", "vp.is.fpclass"),
    (VECTOR_ONLY, "vector(A) = mask(G), A, A, shared(H); A", "vp.select vp.merge"),
    (VECTOR_ONLY, "element(A) = element(A), vector(A), mask(G), shared(H); A", "
        vp.reduce.add vp.reduce.mul vp.reduce.and vp.reduce.or vp.reduce.xor
        vp.reduce.smax vp.reduce.smin vp.reduce.umax vp.reduce.umin
        vp.reduce.fadd vp.reduce.fmul vp.reduce.fmax vp.reduce.fmin vp.reduce.fmaximum vp.reduce.fminimum"),
    (VECTOR_ONLY, "shared(A) = vector(B), imm, mask(G), shared(H); AB", "vp.cttz.elts"),
    (VECTOR_ONLY, "vector(A) = pointer(B), mask(G), shared(H); AB", "vp.load vp.gather"),
    (VECTOR_ONLY, "= vector(A), pointer(B), mask(G), shared(H); AB", "vp.store vp.scatter"),
    (VECTOR_ONLY, "vector(A) = pointer(B), shared(C), mask(G), shared(H); ABC", "experimental.vp.strided.load"),
    (VECTOR_ONLY, "= vector(A), pointer(B), shared(C), mask(G), shared(H); ABC", "experimental.vp.strided.store"),
];
