//! The values of the constants that are too large for an [`Operand`].

use crate::*;
use abi_stable::StableAbi;

type View = FunctionView<'static>;

/// A floating-point value: a format and an encoding. It is passed by value, so it never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, StableAbi)]
#[doc(alias = "APFloat", alias = "ConstantFP")]
pub struct FloatConstant {
    /// The low 64 bits of the encoding. For `ppc_fp128` that is the larger double, whatever the byte order.
    pub low: u64,
    /// The rest.
    pub high: u64,
    /// Its format.
    pub format: TypeKind,
}

impl FloatConstant {
    /// The value with this encoding.
    pub const fn from_bits(format: TypeKind, bits: u128) -> Self {
        Self { low: bits as u64, high: (bits >> 64) as u64, format }
    }

    /// Its encoding.
    pub const fn to_bits(self) -> u128 {
        (self.high as u128) << 64 | self.low as u128
    }
}

impl From<f32> for FloatConstant {
    fn from(value: f32) -> Self {
        Self::from_bits(TypeKind::FLOAT, value.to_bits().into())
    }
}

impl From<f64> for FloatConstant {
    fn from(value: f64) -> Self {
        Self::from_bits(TypeKind::DOUBLE, value.to_bits().into())
    }
}

/// Floats, wide integers and shuffle masks. An operand of another kind gets an empty answer. Those that make an operand
/// are edits, and refuse as those of [`EditTable`] do.
#[repr(C)]
#[derive(StableAbi)]
pub struct ConstantTable {
    /// The value of a `FLOAT` operand.
    pub float_value: unsafe extern "C" fn(function: *mut View, operand: Operand) -> FloatConstant,
    /// The value of a `WIDE_INTEGER` operand in two's complement, low byte first. The last byte's sign fills the rest.
    pub wide_integer: unsafe extern "C" fn(function: *mut View, operand: Operand) -> Array<'static, u8>,
    /// The lanes that a `SHUFFLE_MASK` operand picks; -1 for one that is left undefined.
    pub shuffle_mask: unsafe extern "C" fn(function: *mut View, operand: Operand) -> Array<'static, i32>,
    /// The nearest value in another format, with ties to even.
    pub convert_float:
        unsafe extern "C" fn(function: *mut View, value: FloatConstant, format: TypeKind) -> FloatConstant,
    /// Makes a `FLOAT` operand.
    pub new_float: unsafe extern "C" fn(function: *mut View, value: FloatConstant, made: *mut Operand) -> Status,
    /// Makes an `INTEGER` or `WIDE_INTEGER` operand from the low `bits` of a value, given as `wide_integer` gives it.
    pub new_integer:
        unsafe extern "C" fn(function: *mut View, bits: u32, value: Array<'_, u8>, made: *mut Operand) -> Status,
    /// Makes a `SHUFFLE_MASK` operand.
    pub new_shuffle_mask:
        unsafe extern "C" fn(function: *mut View, lanes: Array<'_, i32>, made: *mut Operand) -> Status,
}

impl Table for ConstantTable {
    const ID: &'static str = "mirplug.constants.1";
}
