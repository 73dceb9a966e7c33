//! One instruction, and those that only compute.

use super::types::Shape;
use super::{FunctionReader, unsupported};
use crate::Result;
use crate::diagnostic::fail;
use crate::ll::spellings::{FAST, SPELLED, Syntax};
use crate::scanner::Scanner;
use mirplug_abi::{FloatPredicate, Inst, InstFlags, IntPredicate, Name, Opcode, Operand, OperandKind, Type};
use mirplug_target::did_you_mean;

const UNSUPPORTED: [&str; 7] =
    ["indirectbr", "callbr", "catchswitch", "catchpad", "catchret", "cleanuppad", "cleanupret"];

#[rustfmt::skip]
const OTHER_KEYWORDS: [&str; 25] = [
    "icmp", "fcmp", "shufflevector", "extractvalue", "insertvalue", "getelementptr", "phi", "br", "switch", "ret",
    "unreachable", "load", "store", "atomicrmw", "cmpxchg", "alloca", "fence", "call", "tail", "musttail", "notail",
    "invoke", "landingpad", "resume", "va_arg",
];

pub(super) fn is_keyword(word: &str) -> bool {
    SPELLED.instructions.contains_key(word) || OTHER_KEYWORDS.contains(&word) || UNSUPPORTED.contains(&word)
}

/// What follows an instruction's operands.
#[derive(Default)]
pub(super) struct Attachments {
    pub debug_location: Name,
    /// The other metadata, each with the comma before it.
    pub others: String,
}

impl FunctionReader<'_> {
    pub(super) fn instruction(&mut self) -> Result {
        (self.origin, self.flags) = (self.lex.at(), InstFlags::NONE);
        if self.lex.s.eat(b'%') {
            self.result_label = Some(self.label()?);
            self.lex.expect(b'=')?;
        } else if self.lex.peek() == b'#' {
            return self.debug_record();
        }
        let before = self.lex;
        let keyword = self.lex.word();
        match keyword {
            "call" | "tail" | "musttail" | "notail" | "invoke" => {
                self.lex = before;
                self.call()?;
            }
            "icmp" | "fcmp" => self.compare(keyword == "icmp")?,
            "br" => self.branch()?,
            "phi" => self.phi()?,
            "switch" => self.switch()?,
            "shufflevector" => self.shuffle()?,
            "extractvalue" | "insertvalue" => self.field_access(keyword == "insertvalue")?,
            "getelementptr" => self.element_pointer()?,
            "load" | "store" | "atomicrmw" | "cmpxchg" => self.access(keyword, before.at())?,
            "ret" | "unreachable" | "alloca" | "fence" | "landingpad" | "resume" | "va_arg" | "ptrtoaddr" => {
                self.kept_as_text(keyword, before.at())?
            }
            _ => match SPELLED.instructions.get(keyword) {
                Some(&(opcode, syntax)) => self.computation(opcode, syntax)?,
                None if UNSUPPORTED.contains(&keyword) || keyword == "uselistorder" => {
                    return unsupported(before.at(), &format!("`{keyword}`"));
                }
                None => {
                    let hint = did_you_mean(keyword, SPELLED.instructions.keys().copied().chain(OTHER_KEYWORDS));
                    let is_label = self.lex.peek() == b':' || before.s.is_done();
                    return if is_label {
                        fail(before.at(), "the block before this has no terminator")
                    } else if keyword.is_empty() {
                        before.s.expected("an instruction")
                    } else {
                        fail(before.at(), format!("there is no instruction `{keyword}`{hint}"))
                    };
                }
            },
        }
        self.result_label.take().map_or(Ok(()), |_| fail(self.origin, "this instruction has no result to name"))
    }

    #[inline]
    pub(super) fn read_flags(&mut self) {
        // A type follows, and no flag starts as the common types do.
        while !matches!((self.lex.peek(), self.lex.s.peek_at(1)), (b'<', _) | (b'i', b'0'..=b'9')) {
            let word = self.lex.s.peek_word();
            let Some(flag) = (if word == "fast" { Some(FAST) } else { InstFlags::named(word) }) else { return };
            self.flags |= flag;
            self.lex.word();
        }
    }

    #[inline]
    pub(super) fn attachments(&mut self) -> Result<Attachments> {
        let mut found = Attachments::default();
        while self.lex.eat(b',') {
            let start = self.lex.at();
            self.lex.expect(b'!')?;
            let is_location = self.lex.word() == "dbg";
            let value = self.lex.at();
            self.lex.skip_metadata()?;
            if is_location {
                found.debug_location = self.f.intern(self.lex.since(value));
            } else {
                found.others.extend([", ", self.lex.since(start)]);
            }
        }
        Ok(found)
    }

    /// Reads the attachments, and appends the instruction.
    #[inline]
    pub(super) fn complete(&mut self, opcode: Opcode) -> Result<Inst> {
        let Attachments { debug_location, others } = self.attachments()?;
        let inst = self.emit(opcode, &[], debug_location);
        if !others.is_empty() {
            self.f.set_ir_note(inst, &others);
        }
        Ok(inst)
    }

    /// The same for an operation on aggregates, as one instruction for each leaf. `inputs_of` picks a leaf's inputs.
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

    fn computation(&mut self, opcode: Opcode, syntax: Syntax) -> Result {
        self.read_flags();
        if opcode == Opcode::G_SELECT || opcode == Opcode::G_FREEZE {
            return self.select_or_freeze(opcode);
        }
        let first = self.typed_leaf()?;
        let result = match syntax {
            Syntax::Binary => self.lex.expect(b',').and_then(|()| self.leaf(first)).map(|()| first)?,
            Syntax::Cast => self.lex.expect_word("to").and_then(|()| self.leaf_type())?,
            Syntax::Typed(count) => {
                (1..count).try_for_each(|_| self.lex.expect(b',').and_then(|()| self.typed_leaf().map(drop)))?;
                if opcode == Opcode::G_EXTRACT_VECTOR_ELT { first.element() } else { first }
            }
            _ => first,
        };
        self.define(&[result])?;
        self.complete(opcode).map(drop)
    }

    fn select_or_freeze(&mut self, opcode: Opcode) -> Result {
        let is_select = opcode == Opcode::G_SELECT;
        if is_select {
            self.typed_leaf().and_then(|_| self.lex.expect(b','))?;
        }
        let shape = self.shape()?;
        self.value(&shape)?;
        if is_select {
            self.lex.expect(b',').and_then(|()| self.skip_type()).and_then(|()| self.value(&shape))?;
        }
        self.define_shape(&shape)?;
        match (&shape, shape.leaf_count()) {
            (Shape::Leaf(_), _) => self.complete(opcode).map(drop),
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
        self.lex.word();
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
        let lane_of = |def: Inst| match self.f.inst(def).opcode {
            Opcode::G_CONSTANT => Some(self.f.operands(def)[1].value.to_string()),
            Opcode::G_POISON | Opcode::G_IMPLICIT_DEF => Some("undef".to_owned()),
            _ => None,
        };
        let def = self.f.def(mask).expect("a constant has one definition");
        let mut lanes: Option<Vec<_>> = match self.f.operands(def) {
            [_] => lane_of(def).map(|lane| vec![lane]),
            [_, lanes @ ..] => lanes.iter().map(|lane| lane_of(self.f.def(lane.vreg()?)?)).collect(),
            [] => None,
        };
        if let Some(lanes) = lanes.as_mut().filter(|lanes| lanes.len() == 1) {
            lanes.resize(mask_type.lane_count(), lanes[0].clone());
        }
        let Some(lanes) = lanes else { return fail(at, "a shuffle's mask is made of plain numbers") };
        self.inputs.push(Operand::new(OperandKind::SHUFFLE_MASK, self.f.intern(&lanes.join(", ")).0, 0));
        self.define(&[mask_type.with_element(source)])?;
        self.complete(Opcode::G_SHUFFLE_VECTOR).map(drop)
    }

    /// An aggregate's leaves are registers already, so taking or setting a field only copies them.
    fn field_access(&mut self, inserts: bool) -> Result {
        let whole = self.shape()?;
        self.value(&whole)?;
        let inserted = if inserts { self.lex.expect(b',').and_then(|()| self.shape()).map(Some)? } else { None };
        inserted.iter().try_for_each(|shape| self.value(shape))?;
        let (mut field, mut leaves) = (&whole, 0..whole.leaf_count());
        while self.lex.eat_list_comma() {
            let at = self.lex.at();
            let Some((part, within)) = field.part(self.lex.token(Scanner::unsigned)?) else {
                return fail(at, "the aggregate has no such field");
            };
            (field, leaves) = (part, leaves.start + within.start..leaves.start + within.end);
        }
        if inserted.as_ref().is_some_and(|shape| shape != field) {
            return fail(self.origin, "the value does not have the type of the field");
        }
        self.define_shape(if inserts { &whole } else { field })?;
        let count = whole.leaf_count();
        self.complete_by_leaf(Opcode::COPY, |all, leaf| match inserts {
            true if leaves.contains(&leaf) => vec![all[count + leaf - leaves.start]],
            true => vec![all[leaf]],
            false => vec![all[leaves.start + leaf]],
        })
    }
}
