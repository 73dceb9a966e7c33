//! Matches a pattern against an instruction and those that compute its inputs.

use super::syntax::has_effects;
use super::{Rule, Term};
use mirplug_abi::*;
use mirplug_ir::Function;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Look,
    /// All that is matched must be able to go, and its captures must still hold at the outermost instruction.
    Rewrite,
}

pub(crate) struct Match {
    pub captures: SmallVec<[Operand; 4]>,
    /// What may be dead once the root is rewritten, readers first.
    pub(super) inner: SmallVec<[Inst; 4]>,
}

struct Matcher<'f> {
    f: &'f Function,
    root: Inst,
    purpose: Purpose,
    swaps: u32,
    captures: SmallVec<[Option<Operand>; 4]>,
    inner: SmallVec<[Inst; 4]>,
}

impl Rule {
    pub fn is_for(&self, wanted: Opcode) -> bool {
        matches!(self.pattern, Term::Inst { opcode, .. } if opcode == wanted)
    }

    /// The number of orders in which inputs are tried.
    pub fn way_count(&self) -> u32 {
        1 << self.swap_count
    }

    pub fn try_way(&self, f: &Function, root: Inst, way: u32, purpose: Purpose) -> Option<Match> {
        let captures = SmallVec::from_elem(None, self.capture_count);
        let mut matcher = Matcher { f, root, purpose, swaps: way, captures, inner: SmallVec::new() };
        matcher.inst(&self.pattern, root)?;
        Some(Match { captures: matcher.captures.into_iter().collect::<Option<_>>()?, inner: matcher.inner })
    }
}

pub(super) fn is_live_after(f: &Function, inst: Inst, reg: Reg) -> bool {
    f.register_state(Position { block: f.inst(inst).block, before: f.inst(inst).next }, reg).has(RegState::LIVE)
}

impl Matcher<'_> {
    fn inst(&mut self, term: &Term, inst: Inst) -> Option<()> {
        let Term::Inst { opcode, inputs, swap } = term else { return None };
        let own = self.f.operands(inst).iter().filter(|operand| !operand.is_implicit() && !operand.is_def());
        let mut own: SmallVec<[Operand; 6]> = own.copied().collect();
        let is_same = self.f.inst(inst).opcode == *opcode && own.len() == inputs.len();
        (is_same && (self.purpose == Purpose::Look || self.can_go(inst))).then_some(())?;
        if self.swaps & swap != 0 {
            own.swap(0, 1);
        }
        inputs.iter().zip(own).try_for_each(|(term, operand)| self.operand(term, operand, inst))
    }

    fn can_go(&self, inst: Inst) -> bool {
        let (f, record, properties) = (self.f, self.f.inst(inst), self.f.opcode_info(inst).properties);
        let is_bundled = |inst: Inst| f.inst(inst).flags.has(InstFlags::BUNDLED);
        let may_trap = properties.has(Properties::MAY_RAISE_FP_EXCEPTION) && !record.flags.has(InstFlags::NO_FP_EXCEPT);
        let Some((result, rest)) = f.operands(inst).split_first() else { return false };
        let is_spent = |other: &Operand| {
            other.is_implicit() && (other.reg_flags().has(RegFlags::DEAD) || !is_live_after(f, inst, Reg(other.id)))
        };
        (result.is_def() && result.vreg().is_some() && result.sub_reg() == SubReg::NONE)
            && !(has_effects(properties) || may_trap || is_bundled(inst) || record.next.get().is_some_and(is_bundled))
            && rest.iter().filter(|other| other.is_def()).all(is_spent)
            && rest
                .iter()
                .filter_map(|it| it.reg().filter(|reg| it.is_use() && reg.is_physical()))
                .all(|reg| self.lasts(reg, inst))
    }

    /// Whether a physical register that `inst` reads is the same at the root.
    fn lasts(&self, reg: Reg, inst: Inst) -> bool {
        let between =
            std::iter::successors(Some(inst), |&inst| self.f.inst(inst).next.get()).take_while(|&it| it != self.root);
        let overwrites = |operand: &Operand| {
            operand.kind == OperandKind::REGISTER_MASK
                || (operand.is_def() && self.f.target().overlap(Reg(operand.id), reg))
        };
        !between.flat_map(|inst| self.f.operands(inst)).any(overwrites)
    }

    fn operand(&mut self, term: &Term, operand: Operand, reader: Inst) -> Option<()> {
        match *term {
            Term::Anything => Some(()),
            Term::Register(reg) => (operand.reg() == Some(reg)).then_some(()),
            Term::Literal(value) => (self.constant(operand)? == value).then_some(()),
            Term::Constant(index) => self.constant(operand).and_then(|value| self.capture(index, Operand::imm(value))),
            Term::Operand(index) => {
                let flags = operand.reg_flags() & RegFlags::UNDEF;
                let plain =
                    operand.reg().map(|reg| Operand::read(reg).with_sub_reg(operand.sub_reg()).with_flags(flags));
                self.capture(index, plain.unwrap_or(operand))
            }
            Term::Computed(_) => None,
            Term::Inst { .. } => self.source(operand, reader).and_then(|source| self.inst(term, source)),
        }
    }

    fn capture(&mut self, index: usize, operand: Operand) -> Option<()> {
        self.captures[index].get_or_insert(operand).same_value(operand).then_some(())
    }

    fn constant(&mut self, operand: Operand) -> Option<i64> {
        let def = operand
            .vreg()
            .and_then(|vreg| self.f.def(vreg))
            .filter(|&def| self.f.inst(def).opcode == Opcode::G_CONSTANT);
        self.inner.extend(def);
        let operand = def.map_or(Some(&operand), |def| self.f.operands(def).get(1))?;
        matches!(operand.kind, OperandKind::IMMEDIATE | OperandKind::INTEGER).then_some(operand.value)
    }

    /// The instruction that computes an input, past copies that only narrow or widen its class.
    fn source(&mut self, mut operand: Operand, reader: Inst) -> Option<Inst> {
        const MOST_COPIES: usize = 8;
        let (f, target) = (self.f, self.f.target());
        for _ in 0..MOST_COPIES {
            let vreg = operand.vreg().filter(|_| operand.sub_reg() == SubReg::NONE)?;
            let def = f.def(vreg)?;
            let is_own = f.inst(def).block == f.inst(reader).block && f.chain(f.vreg(vreg).first_use).nth(1).is_none();
            (is_own || self.purpose == Purpose::Look).then(|| self.inner.push(def))?;
            let is_alike = |from: &Operand| {
                let [one, other] = [vreg, from.vreg().unwrap_or(vreg)].map(|vreg| f.vreg(vreg));
                let fits = |inner, outer| inner == outer || target.fits(inner, SubReg::NONE, outer);
                from.vreg().is_some()
                    && from.sub_reg() == SubReg::NONE
                    && (one.ty, one.bank) == (other.ty, other.bank)
                    && (fits(one.class, other.class) || fits(other.class, one.class))
            };
            match f.operands(def).get(1).filter(|from| f.inst(def).opcode == Opcode::COPY && is_alike(from)) {
                Some(&from) => operand = from,
                None => return Some(def),
            }
        }
        None
    }
}
