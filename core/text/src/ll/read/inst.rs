//! One instruction, and those that only compute.

use super::FunctionReader;
use super::values::local_number;
use crate::Result;
use crate::diagnostic::fail;
use crate::ll::unsupported;
use crate::scanner::Scanner;
use mirplug_abi::{FloatPredicate, InstFlags, IntPredicate, Opcode, Operand, OperandKind, Type, VReg};
use mirplug_ir::llvm_ir::{IrType, Label};
use mirplug_ir::{FAST_MATH, Row, Syntax};
use mirplug_target::did_you_mean;
use smallvec::SmallVec;

const UNSUPPORTED: [&str; 7] =
    ["indirectbr", "callbr", "catchswitch", "catchpad", "catchret", "cleanuppad", "cleanupret"];

#[rustfmt::skip]
const OTHER_KEYWORDS: [&str; 25] = [
    "icmp", "fcmp", "shufflevector", "extractvalue", "insertvalue", "getelementptr", "phi", "br", "switch", "ret",
    "unreachable", "load", "store", "atomicrmw", "cmpxchg", "alloca", "fence", "call", "tail", "musttail", "notail",
    "invoke", "landingpad", "resume", "va_arg",
];

impl FunctionReader<'_> {
    pub(super) fn is_keyword(&self, word: &str) -> bool {
        self.operations.of_keyword(word).is_some() || OTHER_KEYWORDS.contains(&word) || UNSUPPORTED.contains(&word)
    }

    pub(super) fn instruction(&mut self) -> Result {
        (self.origin, self.flags) = (self.lex.at(), InstFlags::NONE);
        if let Some((number, [b' ', b'=', rest @ ..])) = local_number(self.lex.s.rest()) {
            self.result_label = Some(Label::Number(number));
            self.lex.token(|s| s.at = s.text.len() - rest.len());
        } else if self.lex.s.eat(b'%') {
            self.result_label = Some(self.label()?);
            self.lex.expect(b'=')?;
        } else if self.lex.peek() == b'#' {
            return self.debug_record();
        }
        let start = self.lex.at();
        let keyword = self.lex.word();
        match keyword {
            "call" | "tail" | "musttail" | "notail" | "invoke" => self.call(keyword)?,
            "icmp" | "fcmp" => self.compare(keyword == "icmp")?,
            "br" => self.branch()?,
            "phi" => self.phi()?,
            "switch" => self.switch()?,
            "shufflevector" => self.shuffle()?,
            "extractvalue" | "insertvalue" => self.field_access(keyword == "insertvalue")?,
            "getelementptr" => self.element_pointer()?,
            "load" | "store" | "atomicrmw" | "cmpxchg" => self.access(keyword, start)?,
            "ret" | "unreachable" | "alloca" | "fence" | "landingpad" | "resume" | "va_arg" | "ptrtoaddr" => {
                self.construct(keyword)?
            }
            _ => match self.operations.of_keyword(keyword) {
                Some(row) => self.computation(row)?,
                None if UNSUPPORTED.contains(&keyword) || keyword == "uselistorder" => {
                    return unsupported(start, &format!("`{keyword}`"));
                }
                None => {
                    let hint = did_you_mean(keyword, self.operations.keywords().chain(OTHER_KEYWORDS));
                    let before = Scanner { at: start, ..self.lex.s };
                    let is_label = self.lex.peek() == b':' || before.is_done();
                    return if is_label {
                        fail(start, "the block before this has no terminator")
                    } else if keyword.is_empty() {
                        before.expected("an instruction")
                    } else {
                        fail(start, format!("there is no instruction `{keyword}`{hint}"))
                    };
                }
            },
        }
        self.result_label.take().map_or(Ok(()), |_| fail(self.origin, "this instruction has no result to name"))
    }

    pub(super) fn read_flags(&mut self) {
        while self.lex.peek().is_ascii_lowercase() {
            let word = self.lex.s.peek_word();
            let Some(flag) = (if word == "fast" { Some(FAST_MATH) } else { InstFlags::named(word) }) else { return };
            self.flags |= flag;
            self.lex.token(|s| s.at += word.len());
        }
    }

    /// Completes an operation on aggregates, as one instruction for each leaf. `inputs_of` picks a leaf's inputs.
    pub(super) fn complete_by_leaf(
        &mut self,
        opcode: Opcode,
        inputs_of: impl Fn(&[Operand], usize) -> Vec<Operand>,
    ) -> Result {
        let debug_location = self.attachments()?.debug_location;
        let (results, inputs) = (std::mem::take(&mut self.results), std::mem::take(&mut self.inputs));
        for (leaf, result) in results.into_iter().enumerate() {
            self.results.push(result);
            self.inputs = inputs_of(&inputs, leaf);
            self.emit(opcode, &[], debug_location);
        }
        Ok(())
    }

    fn computation(&mut self, row: &Row) -> Result {
        let opcode = row.opcode;
        self.read_flags();
        if opcode == Opcode::G_SELECT || opcode == Opcode::G_FREEZE {
            return self.select_or_freeze(opcode);
        }
        let first = self.typed_leaf()?;
        let result = match row.syntax {
            Syntax::Binary => self.lex.expect(b',').and_then(|()| self.leaf(first)).map(|()| first)?,
            Syntax::Cast => self.lex.expect_word("to").and_then(|()| self.leaf_type())?,
            _ => {
                (2..row.signature.places.len())
                    .try_for_each(|_| self.lex.expect(b',').and_then(|()| self.typed_leaf().map(drop)))?;
                if opcode == Opcode::G_EXTRACT_VECTOR_ELT { first.element() } else { first }
            }
        };
        self.define(&[result])?;
        self.complete(opcode).map(drop)
    }

    fn select_or_freeze(&mut self, opcode: Opcode) -> Result {
        let is_select = opcode == Opcode::G_SELECT;
        if is_select {
            self.typed_leaf().and_then(|_| self.lex.expect(b','))?;
        }
        let ty = self.typed_value()?;
        if is_select {
            self.lex.expect(b',').and_then(|()| self.any_type()).and_then(|_| self.value(ty))?;
        }
        self.define_value(ty)?;
        match (ty, self.results.len()) {
            (IrType::Leaf(_), _) => self.complete(opcode).map(drop),
            (_, count) if is_select => {
                self.complete_by_leaf(opcode, |all, leaf| vec![all[0], all[1 + leaf], all[1 + count + leaf]])
            }
            _ => self.complete_by_leaf(opcode, |all, leaf| vec![all[leaf]]),
        }
    }

    fn compare(&mut self, is_integer: bool) -> Result {
        self.read_flags();
        let word = self.lex.s.peek_word();
        let (opcode, kind, predicate) = match is_integer {
            true => (Opcode::G_ICMP, OperandKind::INT_PREDICATE, IntPredicate::named(word).map(|found| found.0)),
            false => (Opcode::G_FCMP, OperandKind::FLOAT_PREDICATE, FloatPredicate::named(word).map(|found| found.0)),
        };
        let Some(predicate) = predicate else { return self.lex.s.expected("a predicate") };
        self.lex.token(|s| s.at += word.len());
        self.inputs.push(Operand::new(kind, 0, predicate.into()));
        let ty = self.typed_leaf()?;
        self.lex.expect(b',').and_then(|()| self.leaf(ty))?;
        self.define(&[ty.with_element(Type::BOOL)])?;
        self.complete(opcode).map(drop)
    }

    fn shuffle(&mut self) -> Result {
        let source = self.typed_leaf()?;
        self.lex.expect(b',').and_then(|()| self.typed_leaf()).and_then(|_| self.lex.expect(b','))?;
        let mask_type = self.leaf_type()?;
        let at = self.lex.at();
        let mask = self.constant(mask_type)?;
        let Some(mask) = self.mask_lanes(mask).and_then(|lanes| self.f.new_shuffle_mask(&lanes).ok()) else {
            return fail(at, "a shuffle's mask is made of plain numbers");
        };
        self.inputs.push(mask);
        self.define(&[mask_type.with_element(source)])?;
        self.complete(Opcode::G_SHUFFLE_VECTOR).map(drop)
    }

    /// A constant's lanes, with -1 for those that are undefined.
    fn mask_lanes(&self, mask: VReg) -> Option<SmallVec<[i32; 16]>> {
        let f = &self.f;
        let whole = f.operands(f.def(mask)?);
        // One operand, or a constant that has none, stands for all lanes.
        let lanes = if whole.len() == 1 { whole } else { &whole[1..] };
        let count = if lanes.len() == 1 { f.vreg(mask).ty.lane_count() } else { lanes.len() };
        let pick = |lane: &Operand| {
            let def = f.def(lane.vreg()?)?;
            match f.inst(def).opcode {
                Opcode::G_CONSTANT => f.operands(def)[1].value.try_into().ok().filter(|&lane| lane >= -1),
                Opcode::G_POISON | Opcode::G_IMPLICIT_DEF => Some(-1),
                _ => None,
            }
        };
        lanes.iter().cycle().take(count).map(pick).collect()
    }

    /// An aggregate's leaves are registers already, so taking or setting a field only copies them.
    fn field_access(&mut self, inserts: bool) -> Result {
        let whole = self.typed_value()?;
        let count = self.inputs.len();
        let inserted = if inserts { Some(self.lex.expect(b',').and_then(|()| self.typed_value())?) } else { None };
        let (mut field, mut leaves) = (whole, 0..count);
        while self.lex.eat_list_comma() {
            let (at, index) = (self.lex.at(), self.lex.token(Scanner::unsigned)?);
            let Some((part, within)) = self.f.types().part(field, index) else {
                return fail(at, "the aggregate has no such field");
            };
            (field, leaves) = (self.holdable(part, at)?, leaves.start + within.start..leaves.start + within.end);
        }
        if inserted.is_some_and(|ty| self.leaves(ty) != self.leaves(field)) {
            return fail(self.origin, "the value does not have the type of the field");
        }
        self.define_value(if inserts { whole } else { field })?;
        self.complete_by_leaf(Opcode::COPY, |all, leaf| match inserts {
            true if leaves.contains(&leaf) => vec![all[count + leaf - leaves.start]],
            true => vec![all[leaf]],
            false => vec![all[leaves.start + leaf]],
        })
    }
}
