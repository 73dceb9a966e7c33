//! One function's visit to one stage, during which passes can put questions to the LLVM that has sent it.
//!
//! A question carries the instructions that it is about, as edits have left them. The live function is not touched.

use super::edits;
use crate::Error;
use mirplug_abi::*;
use mirplug_idioms::Emitter;
use mirplug_ir::{Checkpoint, EditError, Function, refuse};
use mirplug_wire::{self as wire, Question, Request, Topic};

pub(super) type Result<T = ()> = std::result::Result<T, EditError>;

pub(crate) struct Visit<'c> {
    /// How many visits the module has had before.
    pub number: u32,
    /// Each pass that has run, and the moment at which it began.
    pub steps: Vec<(crate::Pass, Checkpoint)>,
    pub(super) exchange: &'c mut dyn FnMut(Question) -> std::result::Result<Request, Error>,
    /// How many virtual registers and stack objects LLVM has heard of.
    pub(super) known: (usize, usize),
    /// Whether each block may lie in a section of its own, so that none can fall through.
    pub(super) has_sections: bool,
}

/// The reply of one kind, or else the reason that there is none.
macro_rules! reply {
    ($visit:expr, $f:expr, $question:expr => $kind:ident) => {
        match $visit.ask($f, $question)? {
            Request::$kind(reply) => Ok(*reply),
            _ => refuse("the bridge answered another question"),
        }
    };
}
pub(super) use reply;

pub(super) fn about(f: &Function, topic: Topic, insts: &[Inst]) -> Result<Question> {
    insts.iter().try_for_each(|&inst| f.check_inst(inst))?;
    let code = edits::code(f, insts.iter().copied()).or_else(refuse)?;
    Ok(Question { topic, code, ..Question::default() })
}

impl Visit<'_> {
    pub(super) fn ask(&mut self, f: &Function, mut question: Question) -> Result<Request> {
        let (vregs, objects) = std::mem::replace(&mut self.known, (f.vregs().len(), f.objects().stack.len()));
        question.vregs = (vregs..f.vregs().len()).map(|vreg| edits::register(f, VReg(vreg as u32))).collect();
        question.stack = f.objects().stack.get(objects..).unwrap_or_default().into();
        match (self.exchange)(question).or_else(refuse)? {
            Request::Refusal(refusal) => refuse(refusal.reason),
            reply => Ok(reply),
        }
    }

    pub fn copy(&mut self, out: &mut Emitter, to: Reg, from: Reg) -> Result {
        if [to, from].iter().any(|&reg| out.f.target().units_of(reg).is_empty()) {
            return refuse("after allocation, only a physical register can be copied");
        }
        let question = Question {
            topic: Topic::Copy,
            operands: vec![Operand::def(to), Operand::read(from)],
            ..Question::default()
        };
        build(out, &reply!(self, out.f, question => Built)?)
    }

    pub fn measure(&mut self, f: &Function, inst: Inst) -> Result<wire::Measure> {
        reply!(self, f, about(f, Topic::Measure, &[inst])? => Measure)
    }

    pub fn may_alias(&mut self, f: &Function, one: Inst, other: Inst) -> Result<bool> {
        let mut question = about(f, Topic::Alias, &[one, other])?;
        if lie_apart(f, one, other) {
            return Ok(false);
        }
        // LLVM takes one base register for one address.
        let second = question.code.operands.len() - f.operands(other).len();
        for operand in question.code.operands[second..].iter_mut().filter(|operand| operand.is_use()) {
            if !holds_one_value(f, Reg(operand.id), one, other) {
                *operand = Operand { id: 0, value: 0, ..*operand };
            }
        }
        reply!(self, f, question => Verdict).map(|verdict| verdict.holds)
    }

    pub fn dependences(&mut self, f: &Function, block: Block) -> Result<Vec<Dependence>> {
        f.check_block(block)?;
        let counts = |&inst: &Inst| !f.inst(inst).opcode.is_debug() && !f.inst(inst).flags.has(InstFlags::BUNDLED);
        let insts: Vec<Inst> = f.insts(block).filter(counts).collect();
        let mut edges = reply!(self, f, about(f, Topic::Dependences, &insts)? => Graph)?.edges;
        edges.iter_mut().for_each(|edge| (edge.from, edge.to) = (insts[edge.from.index()], insts[edge.to.index()]));
        Ok(edges)
    }

    pub fn context(&mut self, f: &Function) -> Result<wire::Context> {
        reply!(self, f, about(f, Topic::Context, &[])? => Context)
    }

    pub fn source(&mut self, f: &Function, inst: Inst) -> Result<wire::Source> {
        reply!(self, f, about(f, Topic::Source, &[inst])? => Source)
    }

    pub fn reserve_register(&mut self, f: &mut Function, reg: Reg) -> Result {
        if f.target().units_of(reg).is_empty() {
            return refuse("only a physical register can be reserved");
        }
        let question = Question { topic: Topic::Reserve, operands: vec![Operand::read(reg)], ..Question::default() };
        reply!(self, f, question => Verdict).map(|_| f.reserve(reg))
    }

    pub fn add_function(&mut self, f: &Function, name: String, linkage: Linkage) -> Result {
        if name.is_empty() || name.contains('\0') || linkage.0 >= Linkage::DECLARATION.0 {
            return refuse("a new function needs a name, and a linkage that defines it");
        }
        reply!(self, f, Question { topic: Topic::AddFunction, name, linkage, ..Question::default() } => Verdict)
            .map(drop)
    }
}

/// Makes the instructions of a reply.
pub(super) fn build(out: &mut Emitter, built: &wire::Built) -> Result {
    built
        .insts
        .iter()
        .try_for_each(|inst| out.insert(out.f.target().opcode_from_llvm(inst.opcode), &inst.operands, &[]).map(drop))
}

/// Whether two plain accesses differ only in their offsets, and by enough. Not every target tells LLVM so.
fn lie_apart(f: &Function, one: Inst, other: Inst) -> bool {
    let extent = |inst| {
        let is_plain = matches!(f.accesses(inst), [only] if only.is_simple());
        let at = mirplug_idioms::address(f, inst)
            .filter(|at| is_plain && at.width != 0 && at.flags == AddressFlags::NONE)?;
        let start = at.offset.as_imm()?;
        Some((Address { offset: Operand::imm(0), width: 0, ..at }, start..start.checked_add_unsigned(at.width)?))
    };
    let holds = |part: Operand| part.reg().is_none_or(|reg| reg == Reg::NONE || holds_one_value(f, reg, one, other));
    extent(one).zip(extent(other)).is_some_and(|((origin, first), (same, second))| {
        origin == same
            && holds(origin.base)
            && holds(origin.index)
            && (first.end <= second.start || second.end <= first.start)
    })
}

/// Whether two instructions would read the same value from a register.
fn holds_one_value(f: &Function, reg: Reg, one: Inst, other: Inst) -> bool {
    let overwrites = |operand: &Operand| {
        operand.kind == OperandKind::REGISTER_MASK || (operand.is_def() && f.target().overlap(Reg(operand.id), reg))
    };
    let lasts = |first, last| {
        let later = std::iter::successors(Some(first), |&inst| f.inst(inst).next.get());
        later.take_while(|&inst| inst == last || !f.operands(inst).iter().any(overwrites)).any(|inst| inst == last)
    };
    (f.is_ssa() && reg.as_virtual().is_some()) || lasts(one, other) || lasts(other, one)
}
