//! Reads and makes floats, integers of any width, and shuffle masks.

#![allow(unsafe_code)]

use crate::host::tables;
use crate::{Function, Result};
use mirplug_abi::*;

impl Function {
    /// The value of an operand such as `float 1.5`.
    #[doc(alias = "getFPImm")]
    pub fn float_value(&self, operand: Operand) -> Option<FloatConstant> {
        // SAFETY: the view is the running pass's.
        Some(unsafe { (tables().constants.float_value)(self.view, operand) }).filter(|it| it.format != TypeKind::NONE)
    }

    /// The value of an operand such as `i128 7`, of any width, in two's complement and low byte first. The last byte's
    /// sign fills the rest, as `BigInt::from_signed_bytes_le` takes it.
    #[doc(alias = "getCImm", alias = "APInt")]
    pub fn integer_bytes(&self, operand: Operand) -> Option<Vec<u8>> {
        match operand.kind {
            OperandKind::INTEGER => Some(operand.value.to_le_bytes().into()),
            OperandKind::WIDE_INTEGER => {
                // SAFETY: the view is the running pass's, and the answer is copied before the next edit.
                let bytes = unsafe { (tables().constants.wide_integer)(self.view, operand) }.as_slice();
                (!bytes.is_empty()).then(|| bytes.into())
            }
            _ => None,
        }
    }

    /// The same, with its sign extended, if it fits.
    pub fn integer_value(&self, operand: Operand) -> Option<i128> {
        let mut bytes = self.integer_bytes(operand).filter(|bytes| bytes.len() <= size_of::<i128>())?;
        bytes.resize(size_of::<i128>(), (*bytes.last()? as i8 >> 7) as u8);
        Some(i128::from_le_bytes(bytes.try_into().ok()?))
    }

    /// The lanes that an operand such as `shufflemask(0, undef)` picks; -1 for one that is left undefined.
    #[doc(alias = "getShuffleMask")]
    pub fn mask_lanes(&self, operand: Operand) -> Option<&[i32]> {
        // SAFETY: the view is the running pass's, and the answer lives until an edit.
        Some(unsafe { (tables().constants.shuffle_mask)(self.view, operand) }.as_slice()).filter(|it| !it.is_empty())
    }

    /// The value of a register that holds a floating-point constant.
    pub fn float_constant(&self, vreg: VReg) -> Option<FloatConstant> {
        let constant = self.def_through_copies(vreg).filter(|def| def.opcode() == Opcode::G_FCONSTANT)?;
        self.float_value(*constant.inputs().first()?)
    }

    /// The nearest value in another format, with ties to even. `None` if either is no float format.
    pub fn convert_float(&self, value: FloatConstant, format: TypeKind) -> Option<FloatConstant> {
        // SAFETY: the view is the running pass's.
        let converted = unsafe { (tables().constants.convert_float)(self.view, value, format) };
        (converted.format != TypeKind::NONE).then_some(converted)
    }

    /// An operand for `G_FCONSTANT`.
    pub fn float_operand(&mut self, value: impl Into<FloatConstant>) -> Result<Operand> {
        // SAFETY: see `made`.
        self.made(|view, made| unsafe { (tables().constants.new_float)(view, value.into(), made) })
    }

    /// An operand for `G_CONSTANT`, from the low `bits` of a value that is given as [`Self::integer_bytes`] gives it.
    pub fn integer_operand(&mut self, bits: u32, bytes: &[u8]) -> Result<Operand> {
        // SAFETY: see `made`; the bytes live for the call.
        self.made(|view, made| unsafe { (tables().constants.new_integer)(view, bits, Array::new(bytes), made) })
    }

    /// An operand for `G_SHUFFLE_VECTOR`. A negative lane is left undefined.
    pub fn mask_operand(&mut self, lanes: &[i32]) -> Result<Operand> {
        // SAFETY: see `made`; the lanes live for the call.
        self.made(|view, made| unsafe { (tables().constants.new_shuffle_mask)(view, Array::new(lanes), made) })
    }

    /// `make` gets the running pass's view, of which `&mut self` shows that nothing is borrowed, and a place to write.
    pub(crate) fn made(
        &mut self,
        make: impl FnOnce(*mut FunctionView<'static>, *mut Operand) -> Status,
    ) -> Result<Operand> {
        let mut operand = Operand::imm(0);
        self.outcome(make(self.view, &raw mut operand)).map(|()| operand)
    }
}
