//! What the pass knows while it works on one function.

use crate::divergence::Divergence;
use crate::gpu::{Bank, Gpu};
use crate::mode::ModeWrites;
use crate::shape::Shape;
use crate::sharing::Literal;
use crate::tally::Tally;
use mirplug_sdk::prelude::*;
use std::cell::OnceCell;
use std::ops::Range;

/// Where a virtual register gets its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// It is computed, or we cannot tell.
    Opaque,
    Constant(i64),
    /// Its low `len` bits are those of `from` that start at `start`.
    Copy {
        from: VReg,
        start: u16,
        len: u16,
        by: Inst,
        /// Whether a constant lies behind any of its bits. Most are spared the search.
        has_constant: bool,
    },
    Sequence {
        by: Inst,
        has_constant: bool,
    },
    /// A frame index or an address, which this instruction moves.
    Symbol(Inst),
}

impl Origin {
    #[inline]
    pub fn has_constant(self) -> bool {
        matches!(
            self,
            Self::Constant(_) | Self::Copy { has_constant: true, .. } | Self::Sequence { has_constant: true, .. }
        )
    }
}

/// Some bits of a virtual register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    pub vreg: VReg,
    pub bits: Range<u32>,
}

/// An instruction that is being rewritten.
#[derive(Clone)]
pub(crate) struct Trial<'g> {
    pub inst: Inst,
    pub shape: &'g Shape,
    pub operands: Vec<Operand>,
    /// The register that is to get the carry, which this form leaves in `$vcc`.
    pub carry: Option<Operand>,
}

/// The work on one function.
pub(crate) struct Folder<'a> {
    pub gpu: &'a Gpu,
    pub f: &'a mut Function,
    /// Where each virtual register that the walk has passed gets its value.
    pub origins: Vec<Origin>,
    /// The moves, copies and sequences that the walk has passed, with their results.
    pub moves: Vec<(Inst, VReg)>,
    /// Room for the instruction that is being rewritten.
    pub spare_operands: Vec<Operand>,
    /// Registers with new uses, whose `killed` flags may now be wrong.
    pub lives_longer: Vec<VReg>,
    pub divergence: OnceCell<Divergence>,
    pub mode_writes: OnceCell<ModeWrites>,
    pub carry_is_read: OnceCell<bool>,
    pub literals: Vec<Literal>,
    /// How many instructions the walk has passed, and how many of them are calls.
    pub walked: u32,
    pub calls: u32,
    /// By instruction: what `walked` was there. It is 0 for one that the walk has not passed.
    pub positions: Vec<u32>,
    pub tally: Tally,
}

impl<'a> Folder<'a> {
    pub fn new(gpu: &'a Gpu, f: &'a mut Function) -> Self {
        Self {
            gpu,
            origins: vec![Origin::Opaque; f.vreg_bound()],
            moves: Vec::with_capacity(f.vreg_bound() / 2),
            spare_operands: Vec::new(),
            lives_longer: Vec::new(),
            divergence: OnceCell::new(),
            mode_writes: OnceCell::new(),
            carry_is_read: OnceCell::new(),
            literals: Vec::new(),
            walked: 0,
            calls: 0,
            positions: vec![0; f.inst_bound()],
            tally: Tally::default(),
            f,
        }
    }

    #[inline]
    pub fn bank(&self, vreg: VReg) -> Bank {
        self.gpu.class(self.f.class(vreg)).bank
    }

    #[inline]
    pub fn origin(&self, vreg: VReg) -> Origin {
        self.origins.get(vreg.index()).copied().unwrap_or(Origin::Opaque)
    }
}
