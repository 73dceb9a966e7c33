//! The table of rules.

use crate::{Function, InstRef, Result};
use mirplug_abi::{Inst, Lanes, MemoryAccess, Opcode, Type};

/// A rewrite of the pass's own. What it makes or leaves is put to the rules again.
pub type Rewrite = Box<dyn Fn(&mut Function, Inst) -> Result + Send + Sync>;

/// What to do with an instruction.
#[non_exhaustive]
pub enum Action {
    /// Nothing.
    Legal,
    /// One instruction for each lane. Besides lane-wise operations, this takes shuffles, inserts, extracts,
    /// and the loads and stores for which [`Query::is_divisible_access`] holds.
    Scalarize,
    /// Pieces of so many lanes, and one for the lanes left over.
    Split(u16),
    /// Pieces of as many lanes as [`Query::lanes_within`] so many bits.
    SplitToBits(u32),
    /// The same lane-wise operation on so many lanes. The added ones are poison, or repeat the first if they could trap.
    Widen(u16),
    /// Anything else.
    Custom(Rewrite),
}

/// A generic instruction that has a vector in it.
#[derive(Clone, Copy)]
pub struct Query<'f> {
    pub(super) inst: InstRef<'f>,
    pub(super) ty: Type,
}

impl<'f> Query<'f> {
    #[inline(always)]
    pub(super) fn of(inst: InstRef<'f>) -> Option<Self> {
        // What only gathers, scatters or names lanes is how the rules' results are written, and is always legal.
        let is_glue = matches!(
            inst.opcode(),
            Opcode::G_BUILD_VECTOR
                | Opcode::G_CONCAT_VECTORS
                | Opcode::G_UNMERGE_VALUES
                | Opcode::G_IMPLICIT_DEF
                | Opcode::G_POISON
                | Opcode::COPY
        );
        if is_glue || inst.is_erased() || inst.opcode().is_debug() {
            return None;
        }
        let ty = Self { inst, ty: Type::NONE }.types().find(|ty| ty.is_vector())?;
        Some(Self { inst, ty })
    }

    /// The instruction.
    pub fn inst(&self) -> InstRef<'f> {
        self.inst
    }

    /// Its opcode.
    #[inline]
    pub fn opcode(&self) -> Opcode {
        self.inst.opcode()
    }

    /// The type of its first vector, results first.
    #[inline]
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// The types of all its registers, results first.
    #[inline]
    pub fn types(&self) -> impl Iterator<Item = Type> + use<'f> {
        let f = self.inst.function();
        self.inst.operands().iter().filter_map(|operand| operand.vreg()).map(|vreg| f.ty(vreg))
    }

    /// Whether the table of operations says that it works lane by lane, or it is a bit cast that keeps the lanes.
    pub fn is_lane_wise(&self) -> bool {
        match self.opcode() {
            Opcode::G_BITCAST => self.types().all(|ty| ty.same_lanes(self.ty)),
            _ => self.inst.operation().is_some_and(|operation| operation.lanes == Lanes::LANE_WISE),
        }
    }

    /// Whether it is a shuffle, or puts or takes one whole lane.
    pub fn moves_lanes(&self) -> bool {
        let moves = matches!(
            self.opcode(),
            Opcode::G_SHUFFLE_VECTOR | Opcode::G_INSERT_VECTOR_ELT | Opcode::G_EXTRACT_VECTOR_ELT
        );
        let lane_at = if self.opcode() == Opcode::G_INSERT_VECTOR_ELT { 2 } else { 0 };
        moves && self.types().nth(lane_at).is_some_and(|lane| lane.element() == self.ty.element())
    }

    /// Whether it is a load or a store, neither volatile nor atomic, of lanes that are whole bytes.
    pub fn is_divisible_access(&self) -> bool {
        let divides = |access: &MemoryAccess| {
            access.is_simple() && access.ty == self.ty && self.lane_bits(self.ty).is_multiple_of(8)
        };
        matches!(self.opcode(), Opcode::G_LOAD | Opcode::G_STORE)
            && matches!(self.inst.accesses(), [access] if divides(access))
    }

    pub(super) fn lane_bits(&self, ty: Type) -> u32 {
        if ty.holds_pointers() { self.inst.function().pointer_size(ty.size).bits } else { ty.size }
    }

    /// How many lanes of its widest vector fit in `bits`; at least one.
    pub fn lanes_within(&self, bits: u32) -> u16 {
        if bits == 0 {
            return 1;
        }
        let widest = self.types().filter(|ty| ty.is_vector()).map(|ty| self.lane_bits(ty)).max().unwrap_or(1);
        (bits / widest.max(1)).clamp(1, u16::MAX.into()) as u16
    }
}

struct Rule {
    name: &'static str,
    applies: Box<dyn Fn(&Query) -> bool + Send + Sync>,
    action: Action,
}

/// Rules for vector instructions. The first that applies wins, and an instruction that none applies to is legal.
#[derive(Default)]
pub struct Rules {
    rules: Vec<Rule>,
}

impl Rules {
    /// Adds a rule. Its name is for messages.
    #[must_use]
    pub fn rule(
        mut self,
        name: &'static str,
        applies: impl Fn(&Query) -> bool + Send + Sync + 'static,
        action: Action,
    ) -> Self {
        self.rules.push(Rule { name, applies: Box::new(applies), action });
        self
    }

    pub(super) fn first_match(&self, query: &Query) -> Option<(&'static str, &Action)> {
        let rule = self.rules.iter().find(|rule| (rule.applies)(query))?;
        (!matches!(rule.action, Action::Legal)).then_some((rule.name, &rule.action))
    }

    /// The instructions of `f` that the rules would rewrite.
    pub fn illegal<'f>(&self, f: &'f Function) -> impl Iterator<Item = InstRef<'f>> {
        f.all_insts().filter(|&inst| Query::of(inst).is_some_and(|query| self.first_match(&query).is_some()))
    }
}
