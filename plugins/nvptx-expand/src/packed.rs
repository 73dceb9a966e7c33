//! Which operations llc turns into packed instructions, by SM and PTX version.

use crate::gpu::Gpu;
use mirplug_sdk::Opcode as Op;
use mirplug_sdk::TypeKind;
use mirplug_sdk::legalize::Query;
use mirplug_sdk::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lane {
    I8,
    I16,
    F16,
    BF16,
    F32,
}
use Lane::*;

const BITWISE: &[Opcode] = &[Op::G_AND, Op::G_OR, Op::G_XOR];
/// The saturating ones are built from packed adds and minimums.
const INTEGER: &[Opcode] =
    &[Op::G_ADD, Op::G_SMIN, Op::G_SMAX, Op::G_UMIN, Op::G_UMAX, Op::G_SADDSAT, Op::G_UADDSAT, Op::G_USUBSAT];
const ARITHMETIC: &[Opcode] = &[Op::G_FADD, Op::G_FSUB, Op::G_FMUL, Op::G_FMA];
const SIGN: &[Opcode] = &[Op::G_FNEG, Op::G_FABS, Op::G_FCOPYSIGN];
const EXTREMES: &[Opcode] =
    &[Op::G_FMINNUM, Op::G_FMAXNUM, Op::G_FMINIMUM, Op::G_FMAXIMUM, Op::G_FMINIMUMNUM, Op::G_FMAXIMUMNUM];

/// The lane type, the first SM and PTX versions, and the operations.
#[rustfmt::skip]
const PACKED: &[(Lane, u32, u32, &[Opcode])] = &[
    (I8,     0,  0, BITWISE),
    (I16,    0,  0, BITWISE),
    (I16,   90, 80, INTEGER),
    (F16,   53,  0, ARITHMETIC),
    (F16,   53,  0, &[Op::G_FCOPYSIGN]),
    (F16,   53, 60, &[Op::G_FNEG]),
    (F16,   53, 65, &[Op::G_FABS]),
    (F16,   53,  0, &[Op::G_FCMP]),
    (F16,   75, 70, &[Op::G_FEXP2]),
    (F16,   80, 70, EXTREMES),
    (F16,   80, 70, &[Op::G_FPTRUNC]),
    // Before sm_90, llc does these with a packed fma.
    (BF16,  80, 70, ARITHMETIC),
    (BF16,  80, 70, SIGN),
    (BF16,  80, 70, EXTREMES),
    (BF16,  80, 70, &[Op::G_FPTRUNC]),
    (BF16,  90, 78, &[Op::G_FCMP, Op::G_FEXP2]),
    (F32,  100, 86, ARITHMETIC),
];

impl Gpu {
    fn lane(self, ty: Type) -> Option<Lane> {
        match (ty.kind, ty.size) {
            (TypeKind::SCALAR, 8) => Some(I8),
            (TypeKind::SCALAR, 16) => Some(I16),
            (TypeKind::HALF, _) => Some(F16),
            (TypeKind::BFLOAT, _) => Some(BF16),
            (TypeKind::FLOAT, _) if self.sm >= 100 => Some(F32),
            _ => None,
        }
    }

    /// How many lanes of this type share a register, if several do.
    pub fn register_lanes(self, ty: Type) -> Option<u16> {
        self.lane(ty).map(|lane| if lane == I8 { 4 } else { 2 })
    }

    /// How many lanes the GPU does this operation on at once, if several.
    pub fn packed_lanes(self, query: &Query) -> Option<u16> {
        let inst = query.inst();
        let opcode = if inst.intrinsic() == Some("llvm.fmuladd") { Op::G_FMA } else { query.opcode() };
        let ty = if opcode == Op::G_FCMP { query.types().last()? } else { query.ty() };
        // llc widens a lone pair of bytes to a pair of 16-bit lanes, in which even a signed difference can saturate.
        let is_byte_pair = ty == Type::scalar(8).with_lanes(2);
        let (ty, opcode) = match opcode {
            Op::G_SSUBSAT if is_byte_pair => (ty.with_element(Type::scalar(16)), Op::G_SADDSAT),
            _ if is_byte_pair => (ty.with_element(Type::scalar(16)), opcode),
            _ => (ty, opcode),
        };
        let (lane, mut types) = (self.lane(ty)?, query.types());
        let is_packed = match opcode {
            // These move a register whole.
            Op::G_PHI | Op::G_FREEZE => true,
            Op::G_BITCAST => query.is_lane_wise(),
            Op::G_SELECT => !types.nth(1)?.is_vector(),
            Op::G_FPTRUNC if types.nth(1)?.kind != TypeKind::FLOAT => false,
            _ => PACKED.iter().any(|&(own, sm, ptx, opcodes)| {
                own == lane && self.sm >= sm && self.ptx >= ptx && opcodes.contains(&opcode)
            }),
        };
        self.register_lanes(ty).filter(|_| is_packed && ty.lanes > 1)
    }
}
