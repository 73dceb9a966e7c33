//! Remembers the forms of generic instructions that have passed the checks of an instruction alone.
//!
//! A file has few forms and repeats them endlessly, all the more once its vectors are split. A form holds all that
//! those checks read, and debug builds run them anyway to prove it.

use crate::{Function, Operations};
use mirplug_abi::{Inst, MemoryFlags, OpcodeInfo, OperandKind, RegClass, RegFlags, Type};
use std::cell::Cell;

const MAX_OPERANDS: usize = 6;
const PLACES: usize = 1024;
/// The register flags that the checks read, which are the lowest two.
const DEF_AND_IMPLICIT: u16 = RegFlags::DEF.with(RegFlags::IMPLICIT).0;

/// It fills one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Form {
    /// The address of the opcode's description, which lives as long as the process.
    info: usize,
    /// Whether it is LLVM IR, the row, the directions of the memory operand, and a byte for
    /// each operand's kind and flags.
    kinds: u64,
    /// Each operand's type or width.
    details: [u64; MAX_OPERANDS],
}

impl Form {
    /// `None` for an instruction that is too long or unusual to have one.
    #[inline(always)]
    pub fn of(f: &Function, operations: &Operations, inst: Inst, info: &'static OpcodeInfo) -> Option<Self> {
        use OperandKind as Kind;
        let (record, operands) = (f.inst(inst), f.operands(inst));
        let access = match record.access_count {
            0 => 0,
            1 => {
                let has = |direction| u64::from(f.accesses(inst)[0].flags.has(direction));
                4 | has(MemoryFlags::LOAD) << 1 | has(MemoryFlags::STORE)
            }
            _ => return None,
        };
        if operands.len() > MAX_OPERANDS {
            return None;
        }
        // Only the built-in rows have the same number in every table.
        let row = operations.number_of(f, inst).filter(|&row| operations.is_built_in(row) && row < 1 << 11)?;
        // The leading one marks how many operands follow.
        let kinds = 1 << 15 | u64::from(f.is_from_ir()) << 14 | (row as u64) << 3 | access;
        let mut form = Self { info: std::ptr::from_ref(info).addr(), kinds, ..Self::default() };
        for (operand, detail) in operands.iter().zip(&mut form.details) {
            form.kinds =
                form.kinds << 8 | u64::from(operand.kind.0) << 2 | u64::from(operand.reg_flags().0 & DEF_AND_IMPLICIT);
            *detail = match operand.kind {
                Kind::REGISTER => {
                    let vreg = f.vreg(operand.vreg()?);
                    let is_plain = operand.tie == 0 && operand.value == 0 && vreg.class == RegClass::NONE;
                    is_plain.then_some(packed(vreg.ty))?
                }
                Kind::INTEGER => operand.id.into(),
                Kind::FLOAT => operand.value as u64,
                Kind::IMMEDIATE | Kind::INT_PREDICATE | Kind::FLOAT_PREDICATE => 0,
                Kind::BLOCK | Kind::GLOBAL | Kind::INTRINSIC | Kind::IR_TEXT => 0,
                _ => return None,
            };
        }
        Some(form)
    }

    #[inline(always)]
    fn place(&self) -> usize {
        let [first, second, third, ..] = self.details;
        let mixed = self.info as u64
            ^ self.kinds.rotate_left(5)
            ^ first.rotate_left(11)
            ^ second.rotate_left(17)
            ^ third.rotate_left(23);
        (mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - PLACES.ilog2())) as usize
    }
}

#[inline(always)]
fn packed(Type { kind, scalable, lanes, size }: Type) -> u64 {
    u64::from(kind.0) | u64::from(scalable) << 8 | u64::from(lanes) << 16 | u64::from(size) << 32
}

thread_local! {
    static KEPT: Cell<Vec<Form>> = const { Cell::new(Vec::new()) };
}

/// The forms that have passed on this thread. A new one takes the place of an old one.
pub(super) struct SoundForms(Vec<Form>);

impl SoundForms {
    pub fn borrow() -> Self {
        Self(KEPT.take())
    }

    #[inline(always)]
    pub fn contains(&self, form: &Form) -> bool {
        // Word by word, since a wider load of what was just stored would stall.
        self.0.get(form.place()).is_some_and(|known| {
            (known.info, known.kinds) == (form.info, form.kinds)
                && known.details.iter().zip(&form.details).all(|(a, b)| a == b)
        })
    }

    pub fn insert(&mut self, form: Form) {
        self.0.resize(PLACES, Form::default());
        self.0[form.place()] = form;
    }
}

impl Drop for SoundForms {
    fn drop(&mut self) {
        KEPT.set(std::mem::take(&mut self.0));
    }
}
