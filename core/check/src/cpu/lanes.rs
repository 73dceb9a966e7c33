//! Allocated amdgcn code. A write of a vector register leaves its inactive lanes as they were.

use super::decode::Source;
use super::isa::register;
use super::registers::{Kind, Location};
use super::side::Run;
use super::terms::{Byte, Op, Term, Value, result};
use mirplug_abi::{Inst, InstFlags, Namespace, Operand, Properties};
use mirplug_ir::Function;

/// The bytes of a lane.
pub(super) const WORD: usize = 4;

/// These depend on more than their operands: on the distance between instructions, on which registers those have, or on
/// a result's old value.
#[rustfmt::skip]
const UNMODELLED: [&str; 19] = [
    "S_WAITCNT", "S_WAITCNT_VSCNT", "S_WAITCNT_DEPCTR", "S_WAIT_LOADCNT", "S_WAIT_LOADCNT_DSCNT", "S_WAIT_DSCNT",
    "S_WAIT_KMCNT", "S_WAIT_STORECNT", "S_WAIT_SAMPLECNT", "S_NOP", "V_NOP_e32", "S_DELAY_ALU", "S_CLAUSE", "S_GETPC_B64",
    "S_SET_VGPR_MSB", "S_SET_GPR_IDX_ON",
    "S_CMOV_B32", "S_CMOV_B64", "S_CMOVK_I32",
];

pub(super) fn is_modelled(f: &Function, inst: Inst) -> bool {
    !UNMODELLED.contains(&f.name_of(Namespace::OPCODE, f.inst(inst).opcode.0))
}

pub(super) fn ends_wave(f: &Function, inst: Inst) -> bool {
    f.name_of(Namespace::OPCODE, f.inst(inst).opcode.0) == "S_ENDPGM"
}

fn reads(f: &Function, inst: Inst, name: &str) -> bool {
    f.target().implicit_uses(f.opcode_info(inst)).contains(&register(f.target(), name))
}

/// Whether an instruction reads and writes only the active lanes, each by itself.
pub(super) fn is_per_lane(f: &Function, inst: Inst) -> bool {
    let has = |name| f.target().opcodes_with(name)(f.inst(inst).opcode);
    !f.opcode_info(inst).properties.has(Properties::CONVERGENT)
        && reads(f, inst, "exec")
        && has("Encodable")
        && ["VALU", "MUBUF", "MTBUF", "FLAT", "DS"].into_iter().any(has)
}

/// Whether `$m0` may count on from the registers that it names.
pub(super) fn may_index(f: &Function, inst: Inst) -> bool {
    reads(f, inst, "m0") && ["SALU", "VALU"].into_iter().any(|name| f.target().opcodes_with(name)(f.inst(inst).opcode))
}

/// Whether it must keep its place. One with no input may read the program counter.
pub(super) fn is_pinned(f: &Function, inst: Inst) -> bool {
    let has_no_input = f.operands(inst).iter().all(|operand: &Operand| operand.is_def());
    may_index(f, inst) || has_no_input || f.inst(inst).flags.has(InstFlags::BUNDLED)
}

impl Run<'_> {
    /// Empty on a CPU.
    pub fn active_lanes(&mut self) -> Value {
        self.side.registers.exec.iter().flat_map(|&half| self.get(Location::Whole(half))).collect()
    }

    /// Starts an instruction.
    pub fn begin(&mut self, is_per_lane: bool) {
        self.mask = if is_per_lane { self.active_lanes() } else { Value::new() };
    }

    /// What a word was given under a mask, and what it held before.
    fn unblend(&self, word: &[Byte], mask: &Value) -> Option<[Value; 2]> {
        let Term { op: Op::Blend, arguments } = &**self.terms.get(word.first()?.term) else { return None };
        let is_whole = *word == *result(word[0].term, 0, WORD);
        (is_whole && !mask.is_empty() && arguments[0] == *mask).then(|| [arguments[1].clone(), arguments[2].clone()])
    }

    /// A source, as the running instruction sees it.
    pub fn input(&mut self, source: &Source) -> Value {
        let value = self.source(source);
        if self.mask.is_empty() {
            return value;
        }
        value.chunks(WORD).flat_map(|word| self.unblend(word, &self.mask).map_or(word.into(), |[new, _]| new)).collect()
    }

    pub fn in_inactive_lanes(&mut self, location: Location) -> Value {
        let (word, mask) = (self.get(location), self.active_lanes());
        self.unblend(&word, &mask).map_or(word, |[_, old]| old)
    }

    /// Writes all of a register, or the running instruction's lanes of a vector.
    pub fn write_lanes(&mut self, location: Location, kind: Kind, mut value: Value) {
        if kind == Kind::Vector {
            let old = self.get(location);
            let old = self.unblend(&old, &self.mask).map_or(old, |[_, older]| older);
            value = self.terms.apply(Op::Blend, vec![self.mask.clone(), value, old], WORD);
        }
        self.state.insert(location, value);
    }
}
