//! What many rows have in common: their lanes, their signature and families, and the signature of their `vp` twins.

use super::facts::Family::{Any, Bit, Float, Integer, NoFloat};
use super::facts::{FAST_MATH, Facts, shape};
use mirplug_abi::{InstFlags, Lanes, OperationFlags};

pub const LANE_WISE: Lanes = Lanes::LANE_WISE;
pub const CROSS_LANE: Lanes = Lanes::CROSS_LANE;
pub const VECTOR_ONLY: Lanes = Lanes::VECTOR_ONLY;

pub const WRAP: InstFlags = InstFlags::NO_UNSIGNED_WRAP.with(InstFlags::NO_SIGNED_WRAP);
pub const IN_BOUNDS: InstFlags =
    InstFlags::IN_BOUNDS.with(InstFlags::NO_UNSIGNED_SIGNED_WRAP).with(InstFlags::NO_UNSIGNED_WRAP);

/// An operation that is not about lanes.
pub const fn plain(signature: &'static str) -> Facts {
    shape(Lanes::NONE, signature, &[])
}

/// An intrinsic that takes a mask, as `mask(G)`, and a length, as `shared(H)`.
pub const fn predicated(signature: &'static str) -> Facts {
    shape(VECTOR_ONLY, signature, &[]).is(OperationFlags::PREDICATED)
}

pub const VP_UNARY: &str = "vector(A) = A, mask(G), shared(H); A";
const VP_WITH_FLAG: &str = "vector(A) = A, imm, mask(G), shared(H); A";
const VP_BINARY: &str = "vector(A) = A, A, mask(G), shared(H); A";
const VP_TERNARY: &str = "vector(A) = A, A, A, mask(G), shared(H); A";
const VP_CAST: &str = "vector(A) = vector(B), mask(G), shared(H); AB";
const VP_COMPARE: &str = "G = vector(B), B, any, mask(G), shared(H); B";
const VP_REDUCE: &str = "element(A) = element(A), vector(A), mask(G), shared(H); A";

pub const INT_UNARY: Facts = shape(LANE_WISE, "A = A", &[Integer]).vp_takes(VP_UNARY);
pub const INT_BINARY: Facts = shape(LANE_WISE, "A = A, A", &[Integer]).vp_takes(VP_BINARY);
pub const DIVISION: Facts = INT_BINARY.is(OperationFlags::DIVIDES);
pub const SHIFT: Facts = shape(LANE_WISE, "A = A, B; A", &[Integer, Integer]).vp_takes(VP_BINARY);
pub const FUNNEL: Facts = shape(LANE_WISE, "A = A, A, either(B); A", &[Integer, Integer]).vp_takes(VP_TERNARY);
pub const COUNT: Facts = shape(LANE_WISE, "A = B; A", &[Integer, Integer]).vp_takes(VP_WITH_FLAG);
pub const FIXED_POINT: Facts = shape(LANE_WISE, "A = A, A, imm", &[Integer]);
pub const OVERFLOW: Facts = shape(LANE_WISE, "A, B = A, A; A", &[Integer, Integer]);

pub const FLOAT_UNARY: Facts = INT_UNARY.of(&[Float]).allows(FAST_MATH);
pub const FLOAT_BINARY: Facts = INT_BINARY.of(&[Float]).allows(FAST_MATH);
pub const FLOAT_TERNARY: Facts = shape(LANE_WISE, "A = A, A, A", &[Float]).vp_takes(VP_TERNARY);
pub const SCALE: Facts = shape(LANE_WISE, "A = A, either(B)", &[Float, Integer]);

pub const INT_TO_INT: Facts = shape(LANE_WISE, "A = B", &[Integer, Integer]).vp_takes(VP_CAST);
pub const FLOAT_TO_FLOAT: Facts = INT_TO_INT.of(&[Float, Float]).allows(FAST_MATH);
pub const FLOAT_TO_INT: Facts = INT_TO_INT.of(&[Integer, Float]);
pub const INT_TO_FLOAT: Facts = INT_TO_INT.of(&[Float, Integer]);
pub const FROM_POINTER: Facts = shape(LANE_WISE, "A = pointer(B)", &[Integer]).vp_takes(VP_CAST);
pub const TO_POINTER: Facts = shape(LANE_WISE, "pointer(A) = B", &[Any, Integer]).vp_takes(VP_CAST);

pub const CLASSIFY: Facts =
    shape(LANE_WISE, "A = B, imm; B", &[Bit, Float]).vp_takes("vector(A) = vector(B), imm, mask(G), shared(H); B");
pub const INT_COMPARE: Facts = shape(LANE_WISE, "A = intpred, B, B", &[Bit, NoFloat]).vp_takes(VP_COMPARE);
pub const FLOAT_COMPARE: Facts = shape(LANE_WISE, "A = floatpred, B, B", &[Bit, Float]).vp_takes(VP_COMPARE);
pub const SELECT: Facts =
    shape(LANE_WISE, "A = either(B), A, A", &[Any, Bit]).vp_takes("vector(A) = mask(G), A, A, shared(H); A");
pub const OFFSET: Facts = shape(LANE_WISE, "pointer(A) = A, B", &[Any, Integer]);

pub const INT_REDUCE: Facts = shape(CROSS_LANE, "shared(A) = B; B", &[Integer, Integer]).vp_takes(VP_REDUCE);
pub const FLOAT_REDUCE: Facts = INT_REDUCE.of(&[Float, Float]);
pub const ORDERED_REDUCE: Facts =
    shape(VECTOR_ONLY, "shared(A) = shared(B), vector(C); C", &[Float, Float, Float]).vp_takes(VP_REDUCE);

pub const MASKED_LOAD: Facts = shape(VECTOR_ONLY, "vector(A) = pointer(B), mask(C), A", &[])
    .vp_takes("vector(A) = pointer(B), mask(G), shared(H); AB");
pub const MASKED_STORE: Facts = shape(VECTOR_ONLY, "= vector(A), pointer(B), mask(C)", &[])
    .vp_takes("= vector(A), pointer(B), mask(G), shared(H); AB");
pub const INT_ATOMIC: Facts = plain("A = pointer(B), A").of(&[Integer]);
pub const FLOAT_ATOMIC: Facts = INT_ATOMIC.of(&[Float]);
