//! What one instruction does, apart from the values that it is given.

use mirplug_abi::{FloatPredicate, Inst, InstFlags, IntPredicate, Lanes, Opcode as Op, OperandKind, OperationFlags};
use mirplug_ir::{Function, Operations, Row};

/// For a `vp` intrinsic, it is what that does on its active lanes.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub opcode: Op,
    /// The intrinsic, where the opcode only calls one.
    pub intrinsic: &'a str,
    pub flags: InstFlags,
    /// Its predicate or its immediate.
    pub detail: i64,
    pub shuffle_mask: &'a [i32],
    /// For a reduction, what it does to two lanes.
    pub combiner: Option<Op>,
    pub is_lane_wise: bool,
    /// Whether it also takes a mask and a length.
    pub is_predicated: bool,
    /// The alignment that its memory operand states, or 0.
    pub align: u64,
}

impl<'a> Step<'a> {
    pub fn of(f: &'a Function, inst: Inst, operations: &Operations) -> Self {
        let (operands, row) = (f.operands(inst), operations.of(f, inst));
        let text_of = |kind| Some(f.text(operands.iter().find(|operand| operand.kind == kind)?.name()?));
        let detail = operands.iter().find(|operand| !operand.is_reg() && operand.name().is_none());
        let step = Self {
            opcode: f.inst(inst).opcode,
            intrinsic: text_of(OperandKind::INTRINSIC).unwrap_or_default(),
            flags: f.inst(inst).flags,
            detail: detail.map_or(0, |operand| operand.value),
            shuffle_mask: operands.last().and_then(|&last| f.shuffle_mask(last)).unwrap_or_default(),
            combiner: row.map(|row| row.combiner).filter(|&combiner| combiner != Op::NONE),
            is_lane_wise: is_lane_wise(row),
            is_predicated: row.is_some_and(|row| row.flags.has(OperationFlags::PREDICATED)),
            align: f.accesses(inst).first().map_or(0, |access| access.align),
        };
        match row.filter(|_| step.is_predicated) {
            Some(row) => step.unpredicated(row, operations, text_of(OperandKind::METADATA).unwrap_or_default()),
            None => step,
        }
    }

    /// `metadata` is a comparison's predicate, such as `!"slt"`.
    fn unpredicated(mut self, row: &Row, operations: &Operations, metadata: &str) -> Self {
        let facts = row.facts_view();
        if facts.unpredicated == Op::NONE {
            return self;
        }
        (self.opcode, self.intrinsic) = (facts.unpredicated, facts.unpredicated_intrinsic.as_str());
        self.is_lane_wise = is_lane_wise(operations.of_opcode(self.opcode).or(operations.of_intrinsic(self.intrinsic)));
        let predicate = metadata.split('"').nth(1).unwrap_or_default();
        match self.opcode {
            Op::G_ICMP => self.detail = IntPredicate::named(predicate).map_or(0, |found| found.0.into()),
            Op::G_FCMP => self.detail = FloatPredicate::named(predicate).map_or(0, |found| found.0.into()),
            _ if facts.poisoning == Op::NONE || std::mem::take(&mut self.detail) == 0 => {}
            Op::G_ABS => self.flags |= InstFlags::NO_SIGNED_WRAP,
            _ => self.opcode = facts.poisoning,
        }
        self
    }
}

fn is_lane_wise(row: Option<&Row>) -> bool {
    row.is_some_and(|row| row.lanes == Lanes::LANE_WISE)
}
