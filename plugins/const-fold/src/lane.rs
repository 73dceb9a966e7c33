//! One lane of a lane-wise operation: what poison and undef do to it, before the arithmetic.

use crate::constant::Lane;
use crate::{float, integer};
use mirplug_sdk::OperationFlags;
use mirplug_sdk::prelude::*;
use num_bigint::BigUint;
use num_traits::Zero;

pub(crate) struct Operation {
    pub opcode: Opcode,
    pub flags: InstFlags,
    divides: bool,
    /// Its predicate or its immediate.
    pub detail: i64,
    /// The lane type of each result.
    pub results: Vec<Type>,
}

impl Operation {
    pub fn new(opcode: Opcode, result: Type) -> Self {
        Self { opcode, flags: InstFlags::NONE, divides: false, detail: 0, results: vec![result.element()] }
    }

    pub fn of(inst: InstRef, results: &[Type]) -> Self {
        let detail = inst.inputs().iter().find(|input| !input.is_reg()).map_or(0, |input| input.value);
        // `fmuladd` may be fused, and fusing loses least.
        let opcode = if inst.intrinsic() == Some("llvm.fmuladd") { Opcode::G_FMA } else { inst.opcode() };
        let divides = inst.operation_facts().flags.has(OperationFlags::DIVIDES);
        Self { opcode, flags: inst.flags(), divides, detail, results: results.iter().map(|ty| ty.element()).collect() }
    }

    /// The lane of each result, or `None` if it must be left to run time.
    pub fn apply(&self, operands: &[&Lane], types: &[Type]) -> Option<Vec<Lane>> {
        use Opcode as Op;
        if self.results.iter().any(|ty| ty.holds_pointers()) {
            return None;
        }
        let only = |lane: &Lane| Some(vec![lane.clone()]);
        match (self.opcode, operands) {
            (Op::G_PHI, [first, rest @ ..]) => return only(first).filter(|_| rest.iter().all(|other| other == first)),
            (Op::G_FREEZE, [Lane::Poison | Lane::Undef]) => return only(&Lane::integer(0, 1)),
            (Op::G_FREEZE, [value]) => return only(value),
            (Op::G_SELECT, [Lane::Poison, ..]) => return only(&Lane::Poison),
            (Op::G_SELECT, [condition, a, b]) => {
                return only(if condition.bits().is_some_and(|bits| bits.bit(0)) { a } else { b });
            }
            (_, [_, divisor]) if self.divides && divisor.bits().is_none_or(Zero::is_zero) => return None,
            _ => {}
        }
        // Each use of undef may take any value, so zero is as good as any.
        let zero = BigUint::zero();
        let bits: Vec<&BigUint> = operands.iter().map(|lane| lane.bits().unwrap_or(&zero)).collect();
        let computed = integer::apply(self, &bits, types).or_else(|| float::apply(self, operands, &bits, types))?;
        Some(if operands.contains(&&Lane::Poison) { vec![Lane::Poison; computed.len()] } else { computed })
    }
}
