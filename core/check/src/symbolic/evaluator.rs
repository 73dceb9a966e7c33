//! The values of registers at one point of a function, and the effects so far.

use super::gpu::{Amdgpu, is_assembly};
use super::lanes::{PartialCopies, PartialReads, read_partial};
use super::layout::places;
use super::terms::{Kind, RESULT_SPACING, Term, TermId, Terms, Value, bytes_of, constant};
use hashbrown::{HashMap, HashSet};
use mirplug_abi::*;
use mirplug_ir::Function;

/// Something that must be the same in both functions, and the instruction that shows it.
pub(super) struct Observation {
    pub value: Value,
    pub inst: Option<Inst>,
}

#[derive(Default)]
pub(super) struct Evaluation {
    /// Each reachable block's place in the layout, with its effects and then its live registers.
    pub blocks: Vec<(usize, Vec<Observation>)>,
    /// By phi number and the place of the predecessor.
    pub phi_inputs: HashMap<(usize, usize), Observation>,
    /// The words that were read from a vector copy which may have skipped some lanes, each with the lanes that it had.
    pub partial_reads: PartialReads,
    /// The first instruction that made each term.
    pub makers: HashMap<TermId, Inst>,
}

pub(super) struct Evaluator<'a> {
    pub f: &'a Function,
    pub terms: &'a mut Terms,
    pub gpu: Option<&'a Amdgpu>,
    pub block: Block,
    /// Whether the floating-point mode here is surely the one in the header.
    pub has_stated_mode: bool,
    pub places: Vec<usize>,
    values: Vec<Value>,
    /// For a vector copy, the lanes that were active when it was made.
    pub copied_under: HashMap<VReg, Value>,
    pub partial: PartialCopies<'a>,
    /// The terms that have been held in a scalar register, and so are the same in all lanes.
    pub scalar_terms: HashSet<TermId>,
    /// This block's writes to physical registers, oldest first. `Reg::NONE` stands for a call's clobbers.
    writes: Vec<(Reg, Value)>,
    pub observations: Vec<Observation>,
    pub result: Evaluation,
}

/// The size given to a value whose size nothing tells.
const SOME_SIZE: usize = 4;

impl<'a> Evaluator<'a> {
    pub fn new(f: &'a Function, terms: &'a mut Terms, gpu: Option<&'a Amdgpu>) -> Self {
        let (places, values) = (places(f), vec![Value::new(); f.vregs().len()]);
        let (copied_under, scalar_terms, writes, observations, result) = Default::default();
        let (block, has_stated_mode) = (Block::NONE, true);
        Self {
            f,
            terms,
            gpu,
            block,
            has_stated_mode,
            places,
            values,
            copied_under,
            partial: PartialCopies::default(),
            scalar_terms,
            writes,
            observations,
            result,
        }
    }

    pub fn enter(&mut self, block: Block) {
        self.block = block;
        self.has_stated_mode = self.gpu.is_some_and(|gpu| !gpu.follows_mode_write[block.index()]);
        self.writes.clear();
        self.partial.recent.clear();
    }

    pub fn is_scalar(&self, operand: Operand) -> bool {
        self.gpu.is_some_and(|gpu| gpu.is_scalar(self.f, operand))
    }

    pub fn is_vector(&self, operand: Operand) -> bool {
        self.gpu.is_some_and(|gpu| gpu.is_vector(self.f, operand))
    }

    /// A value that is new each time that this block runs.
    pub fn local(&mut self, name: String, size: usize) -> Value {
        let (flow, name) = (self.f.flow(), format!("{name} in bb.{}", self.places[self.block.index()]));
        let cycle = flow.blocks[self.block.index()].cycle;
        bytes_of(
            self.terms.intern(
                Term::new(name, Vec::new()),
                (cycle.get().map_or(0, |cycle| flow.cycles[cycle.index()].depth), cycle),
            ),
            0,
            size,
        )
    }

    pub fn size_of(&self, operand: Operand) -> Option<usize> {
        let target = self.f.target();
        let bits = match operand.sub_reg().get() {
            Some(index) => target.subregs.get(index.index())?.bits,
            None if self.gpu.is_some_and(|gpu| operand.reg() == gpu.wide_carry) && operand.is_reg() => 64,
            None => target.class_info(self.f.vreg(operand.vreg()?).class).bits,
        };
        Some(bits.div_ceil(8) as usize).filter(|&size| size > 0)
    }

    /// The bytes that a sub-register covers, if they are whole ones.
    pub fn span_of(&self, index: SubReg) -> Option<std::ops::Range<usize>> {
        let info = self
            .f
            .target()
            .subregs
            .get(index.index())
            .filter(|info| info.bits != 0 && (info.bits | info.offset).is_multiple_of(8))?;
        Some(info.offset as usize / 8..(info.offset + info.bits) as usize / 8)
    }

    pub fn physical(&mut self, reg: Reg, size: Option<usize>) -> Value {
        let target = self.f.target();
        let mut sources = Vec::new();
        for (written, value) in
            self.writes.iter().rev().filter(|(written, _)| *written == Reg::NONE || target.overlap(*written, reg))
        {
            if *written == reg && sources.is_empty() && size.is_none_or(|size| size == value.len()) {
                return value.clone();
            }
            sources.extend([constant(written.0.into(), 4), value.clone()]);
            if *written == reg {
                break;
            }
        }
        let name = self.f.reg_name(reg);
        sources.push(self.local(name.clone(), 1));
        self.terms.apply(name, sources, size.unwrap_or(SOME_SIZE))
    }

    /// An operand's value as a copy takes it.
    pub fn raw(&mut self, operand: Operand, size: Option<usize>) -> Value {
        let f = self.f;
        let (Some(vreg), false) = (operand.vreg(), operand.reg_flags().has(RegFlags::UNDEF)) else {
            return self.other_operand(operand, size);
        };
        if self.values[vreg.index()].is_empty() {
            self.define(Operand::def(vreg), |this, size| {
                this.terms.apply(format!("undefined {}", f.reg_name(vreg)), Vec::new(), size)
            });
        }
        let whole = &self.values[vreg.index()];
        let value = match (operand.sub_reg(), self.span_of(operand.sub_reg()).and_then(|span| whole.get(span))) {
            (SubReg::NONE, _) => whole.clone(),
            (_, Some(part)) => part.into(),
            (index, None) => self.terms.apply(
                f.name_of(Namespace::SUBREG, index.0),
                vec![whole.clone()],
                self.size_of(operand).unwrap_or(SOME_SIZE),
            ),
        };
        read_partial(self, vreg, value)
    }

    fn other_operand(&mut self, operand: Operand, size: Option<usize>) -> Value {
        let f = self.f;
        let name = match (operand.reg(), operand.as_block()) {
            (Some(reg), _) if reg.is_physical() && !operand.reg_flags().has(RegFlags::UNDEF) => {
                return self.physical(reg, size);
            }
            (Some(_), _) => "an undefined value".to_owned(),
            (_, Some(block)) => format!("bb.{}", self.places[block.index()]),
            _ if operand.kind == OperandKind::IMMEDIATE && operand.flags == 0 => {
                return constant(operand.value as u64, size.unwrap_or(8));
            }
            _ if operand.is_frame_index() => {
                let term = Term { kind: Kind::FrameIndex, ..Term::new(stack_object_name(f, operand), Vec::new()) };
                return bytes_of(self.terms.intern(term, (0, Cycle::NONE)), 0, size.unwrap_or(SOME_SIZE));
            }
            _ => {
                let identity = match (operand.name(), f.pool_constant(operand)) {
                    (Some(name), _) => f.text(name).to_owned(),
                    // LLVM merges equal constants, so their numbers mean nothing.
                    (_, Some(constant)) => format!("`{}` aligned to {}", constant.value, constant.align),
                    _ => operand.id.to_string(),
                };
                format!(
                    "{} {} {identity} {}",
                    operand.kind.name(),
                    f.target_flags(operand).unwrap_or_default(),
                    operand.value
                )
            }
        };
        self.terms.apply(name, Vec::new(), size.or(self.size_of(operand)).unwrap_or(SOME_SIZE))
    }

    /// An operand's value as an instruction here computes with it.
    pub fn read(&mut self, operand: Operand) -> Value {
        let value = self.raw(operand, None);
        self.seen_from_here(value)
    }

    pub fn seen_from_here(&self, mut value: Value) -> Value {
        for byte in value.iter_mut().filter(|byte| byte.latched != Cycle::NONE) {
            if self.cycles_around(self.block).any(|cycle| cycle == byte.latched) {
                byte.latched = Cycle::NONE;
            }
        }
        value
    }

    pub fn cycles_around(&self, block: Block) -> impl Iterator<Item = Cycle> + use<'a> {
        let flow = self.f.flow();
        std::iter::successors(flow.blocks[block.index()].cycle.get(), |cycle| flow.cycles[cycle.index()].parent.get())
    }

    pub fn define(&mut self, result: Operand, value: impl FnOnce(&mut Self, usize) -> Value) {
        let value = value(self, self.size_of(result).unwrap_or(SOME_SIZE));
        // An instruction with a vector result and a scalar carry is one term, so only first results count.
        if self.is_scalar(result) {
            self.scalar_terms
                .extend(value.iter().filter(|byte| usize::from(byte.at) < RESULT_SPACING).map(|byte| byte.term));
        }
        match (result.vreg(), result.reg()) {
            (Some(vreg), _) => self.values[vreg.index()] = value,
            (_, Some(reg)) if reg.is_physical() => self.writes.push((reg, self.seen_from_here(value))),
            _ => {}
        }
    }

    /// Makes each result a part of one term. `adjust` may say more of the first.
    pub fn uninterpreted(&mut self, inst: Inst, mut term: Term, adjust: impl FnOnce(&mut Self, &mut Value)) {
        use Properties as P;
        let (f, properties) = (self.f, self.f.opcode_info(inst).properties);
        let is_ordered_load = properties.has(P::MAY_LOAD)
            && (f.accesses(inst).is_empty() || !f.accesses(inst).iter().all(MemoryAccess::is_simple));
        let may_trap = properties.has(P::MAY_RAISE_FP_EXCEPTION) && !f.inst(inst).flags.has(InstFlags::NO_FP_EXCEPT);
        let has_results = f.operands(inst).iter().any(|operand| operand.is_def());
        // The mode outlives the function.
        let mode = self.gpu.filter(|gpu| gpu.may_write_mode(f, inst)).map(|gpu| gpu.mode);
        let is_effect = properties.has(P::SIDE_EFFECTS | P::MAY_STORE | P::CALL | P::TERMINATOR)
            || is_ordered_load
            || may_trap
            || is_assembly(f, inst)
            || mode.is_some()
            || !has_results;
        if is_effect || properties.has(P::MAY_LOAD) {
            let state = self.local(format!("memory after {} effects", self.observations.len()), 1);
            term.arguments.push(state);
        }
        // On AMDGPU, the memory operand alone decides which waits and cache controls an access gets.
        for access in f.accesses(inst).iter().filter(|it| !it.is_simple() || it.flags.has(MemoryFlags::NON_TEMPORAL)) {
            let flags = access.flags & (MemoryFlags::VOLATILE | MemoryFlags::NON_TEMPORAL);
            let (ordering, failure, scope) = (access.ordering, access.failure_ordering, f.text(access.scope));
            term.name += &format!(" ({flags:?} {ordering:?} {failure:?} {scope} in space {})", access.address_space);
        }
        f.inst(inst).flags.without(InstFlags::BUNDLED).names().for_each(|flag| term.name.extend([" ", flag]));
        let term = self.terms.intern(term, (0, Cycle::NONE));
        self.result.makers.entry(term).or_insert(inst);
        if is_effect {
            self.observations.push(Observation { value: bytes_of(term, 0, 1), inst: Some(inst) });
        }
        if f.operands(inst).iter().any(|operand| operand.kind == OperandKind::REGISTER_MASK) {
            self.writes.push((Reg::NONE, bytes_of(term, 0, 1)));
        }
        if let Some(mode) = mode {
            self.has_stated_mode = false;
            self.writes.push((mode, bytes_of(term, 0, SOME_SIZE)));
        }
        let mut adjust = Some(adjust);
        for (number, &result) in f.operands(inst).iter().filter(|operand| operand.is_def()).enumerate() {
            self.define(result, |this, size| {
                let mut value = bytes_of(term, number, size);
                adjust.take().into_iter().for_each(|adjust| adjust(this, &mut value));
                value
            });
        }
    }
}

/// llc renumbers fixed objects each time it writes a file, so those go by their place.
fn stack_object_name(f: &Function, operand: Operand) -> String {
    let kind = operand.kind.name();
    match f.stack_object(operand).filter(|object| object.flags.has(StackObjectFlags::FIXED)) {
        Some(object) => format!("{kind} at {} of stack {}", object.slot.offset, object.stack.name()),
        None => format!("{kind} {}", operand.id),
    }
}
