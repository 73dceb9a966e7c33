//! Intrinsics, and the instructions that were kept as text.

use super::Writer;
use super::labels::parameters;
use super::types::put_type;
use crate::ll::NOTE_SEPARATOR;
use crate::ll::template::{AGGREGATE, FIELD, GAP, RESULT, split_once};
use crate::output::Output;
use mirplug_abi::{Inst, InstFlags, Opcode, Operand, OperandKind, Type, TypeKind};
use mirplug_ir::Function;
use smallvec::SmallVec;
use std::ops::Range;

fn split_results(operands: &[Operand]) -> (&[Operand], &[Operand]) {
    operands.split_at(operands.iter().take_while(|operand| operand.is_def()).count())
}

fn take_part<'a>(note: &mut &'a str) -> &'a str {
    let part;
    (part, *note) = split_once(note, NOTE_SEPARATOR).unwrap_or((note, ""));
    part
}

#[inline(always)]
fn spaced(out: &mut Vec<u8>, text: &str) {
    if !text.is_empty() {
        out.put_between("", text, " ");
    }
}

fn is_callee(operand: &Operand) -> bool {
    operand.kind == OperandKind::INTRINSIC
}

fn same_callee(f: &Function, a: Inst, b: Inst) -> bool {
    let alike = |(a, b): (&Operand, &Operand)| match (a.vreg(), b.vreg()) {
        (Some(a), Some(b)) => f.vreg(a).ty == f.vreg(b).ty,
        _ => a == b,
    };
    let (ours, theirs) = (f.operands(a), f.operands(b));
    f.inst(a).opcode == f.inst(b).opcode && ours.len() == theirs.len() && ours.iter().zip(theirs).all(alike)
}

fn put_mangled(out: &mut Vec<u8>, ty: Type) {
    out.push(b'.');
    if ty.is_vector() {
        out.put(if ty.is_scalable() { "nxv" } else { "v" });
        out.put_index(ty.lanes.into());
    }
    out.put(match ty.kind {
        TypeKind::SCALAR => "i",
        TypeKind::POINTER => "p",
        TypeKind::BFLOAT => "bf",
        TypeKind::PPC_FP128 => "ppcf",
        _ => "f",
    });
    out.put_index(ty.size);
}

impl Writer<'_> {
    /// The layout of a struct with one field for each result.
    pub(super) fn struct_layout(&self, results: &[Operand]) -> String {
        let mut text = Vec::new();
        for (index, &result) in results.iter().enumerate() {
            text.put(if index == 0 { "{ " } else { ", " });
            put_type(&mut text, self.f.type_of(result));
        }
        text.put(" }");
        (0..results.len()).for_each(|index| text.put_display(format_args!("{FIELD}, {index}")));
        String::from_utf8_lossy(&text).into_owned()
    }

    pub(super) fn extract_leaves(&mut self, inst: Inst, layout: &str, aggregate: &str, leaves: &[Operand]) {
        let mut fields = layout.split(FIELD);
        let ty = fields.next().unwrap_or_default();
        for (&leaf, path) in leaves.iter().zip(fields) {
            if self.is_named(leaf) {
                self.assign(&leaf);
                self.out.put_display(format_args!("extractvalue {ty} {aggregate}{path}"));
                self.end_line(inst);
            }
        }
    }

    pub(super) fn arguments(&mut self, inst: Inst) -> Option<()> {
        let mut results = split_results(self.f.operands(inst)).0;
        for (text, layout, count) in parameters(self.f, inst) {
            let leaves = results.split_off(..count)?;
            if let Some(layout) = layout {
                self.extract_leaves(inst, layout, self.f.text(text).rsplit(RESULT).next()?, leaves);
            }
        }
        Some(())
    }

    /// Builds each aggregate that the text reads, and returns their names.
    fn build_aggregates(&mut self, inst: Inst, text: &str, mut inputs: &[Operand]) -> Option<Vec<(String, usize)>> {
        let mut built = Vec::new();
        for (index, part) in text.split(AGGREGATE).enumerate() {
            if index % 2 == 0 {
                inputs.split_off(..part.matches(GAP).count())?;
                continue;
            }
            let mut fields = part.split(FIELD);
            let (ty, count) = (fields.next()?, fields.clone().count());
            // An empty aggregate has one value, and a debug record whose value is gone in part has none.
            let mut so_far = if count == 0 { "zeroinitializer" } else { "poison" }.to_owned();
            let leaves = inputs.split_off(..count)?;
            let is_whole =
                self.f.inst(inst).opcode != Opcode::DBG_RECORD || leaves.iter().all(|&leaf| self.is_named(leaf));
            for (leaf, path) in leaves.iter().zip(fields).filter(|_| is_whole) {
                let next = self.helper();
                self.out.put_display(format_args!("  {next} = insertvalue {ty} {so_far}, "));
                self.typed(leaf);
                self.out.put(path);
                self.end_line(inst);
                so_far = next;
            }
            built.push((so_far, count));
        }
        Some(built)
    }

    pub(super) fn templated(&mut self, inst: Inst) -> Option<()> {
        let (results, inputs) = split_results(self.f.operands(inst));
        let (template, mut inputs) = inputs.split_first()?;
        let template = self.f.text(template.name()?);
        let has_aggregates = memchr::memchr2(RESULT as u8, AGGREGATE as u8, template.as_bytes()).is_some();
        if !has_aggregates {
            self.start_text(results, template);
            self.fill_gaps(template, &mut inputs)?;
            self.end_line(inst);
            return Some(());
        }
        let (layout, text) =
            template.split_once(RESULT).map_or((None, template), |(layout, text)| (Some(layout), text));
        let mut aggregates = self.build_aggregates(inst, text, inputs)?.into_iter();
        let aggregate = layout.map(|_| self.helper());
        match &aggregate {
            Some(name) => self.out.put_between("  ", name, " = "),
            None => self.start_text(results, text),
        }
        for (index, part) in text.split(AGGREGATE).enumerate() {
            if index % 2 == 1 {
                let (name, leaves) = aggregates.next()?;
                inputs.split_off(..leaves)?;
                self.out.put(&name);
                continue;
            }
            self.fill_gaps(part, &mut inputs)?;
        }
        self.end_line(inst);
        if let Some((layout, aggregate)) = layout.zip(aggregate) {
            self.extract_leaves(inst, layout, &aggregate, results);
        }
        Some(())
    }

    fn start_text(&mut self, results: &[Operand], text: &str) {
        match results {
            [result] => self.assign(result),
            _ => self.out.put(if text.starts_with('#') { "    " } else { "  " }),
        }
    }

    fn fill_gaps(&mut self, mut text: &str, inputs: &mut &[Operand]) -> Option<()> {
        while let Some((literal, rest)) = split_once(text, GAP) {
            self.out.put(literal);
            self.value(inputs.split_off_first()?);
            text = rest;
        }
        self.out.put(text);
        Some(())
    }

    pub(super) fn intrinsic(&mut self, inst: Inst) -> Option<()> {
        let (f, record) = (self.f, self.f.inst(inst));
        let is_bare = f.ir_note(inst).is_empty() && record.access_count == 0;
        let is_whole = self.poisoning(record.opcode).is_none() && record.opcode != Opcode::G_STEP_VECTOR;
        if is_bare
            && is_whole
            && let ([result], inputs) = split_results(f.operands(inst))
            && let arguments = &inputs[inputs.iter().take_while(|input| is_callee(input)).count()..]
            && !arguments.iter().any(is_callee)
            && let Some(callee) = self.recent_callee(inst)
        {
            self.assign(result);
            self.out.put("call ");
            self.flags(inst);
            self.type_of(result);
            self.out.put(" @");
            self.out.extend_from_within(callee);
            self.out.push(b'(');
            self.typed_list(arguments);
            self.out.push(b')');
            self.end_line(inst);
            return Some(());
        }
        self.any_intrinsic(inst)
    }

    fn poisoning(&self, opcode: Opcode) -> Option<Opcode> {
        self.operations.of_opcode(opcode).map(|row| row.poisoning).filter(|&it| it != Opcode::NONE)
    }

    /// Where the callee's name has been written. The pieces of one vector operation all call the same intrinsic.
    fn recent_callee(&self, inst: Inst) -> Option<Range<usize>> {
        const RECENT: usize = 4;
        let mut recent = self.declared.iter().rev().take(RECENT);
        recent.find(|(other, _)| same_callee(self.f, inst, *other)).map(|(_, name)| name.clone())
    }

    #[inline(never)]
    fn any_intrinsic(&mut self, inst: Inst) -> Option<()> {
        let (f, record) = (self.f, self.f.inst(inst));
        let mut places = SmallVec::<[Operand; 8]>::from_slice(f.operands(inst));
        if self.operations.of_opcode(record.opcode).is_none() {
            places.retain(|operand| !is_callee(operand));
        }
        if let Some(poisoning) = self.poisoning(record.opcode) {
            let is_set = if poisoning == Opcode::G_ABS {
                record.flags.has(InstFlags::NO_SIGNED_WRAP)
            } else {
                poisoning == record.opcode
            };
            places.push(Operand::integer(1, is_set.into()));
        }
        if record.opcode == Opcode::G_STEP_VECTOR {
            places.pop();
        }
        let (results, arguments) = split_results(&places);
        let mut note = f.ir_note(inst);
        let mut next_note = || if note.is_empty() { "" } else { take_part(&mut note) };

        let aggregate = (results.len() > 1).then(|| (self.struct_layout(results), self.helper()));
        match (&aggregate, results) {
            (Some((_, name)), _) => self.out.put_between("  ", name, " = "),
            (None, [result]) => self.assign(result),
            (None, _) => self.out.put("  "),
        }
        spaced(&mut self.out, next_note());
        self.out.put("call ");
        self.flags(inst);
        spaced(&mut self.out, next_note());
        let result_type = self.out.len();
        match (&aggregate, results) {
            (Some((layout, _)), _) => self.out.put(layout.split(FIELD).next()?),
            (None, [result]) => self.type_of(result),
            (None, _) => self.out.put("void"),
        }
        self.out.put(" @");
        match next_note() {
            "" => self.declare(inst, &places, result_type)?,
            callee => self.out.put(callee),
        }
        self.out.push(b'(');
        let align = f.accesses(inst).first().map(|access| access.align).filter(|&align| align != 0);
        let pointer = || arguments.iter().rposition(|&argument| f.type_of(argument).holds_pointers());
        for (index, &argument) in arguments.iter().enumerate() {
            if index > 0 {
                self.out.put(", ");
            }
            self.type_of(&argument);
            self.out.push(b' ');
            match (next_note(), align) {
                ("", Some(align)) if pointer() == Some(index) => self.out.put_display(format_args!("align {align} ")),
                (attributes, _) => spaced(&mut self.out, attributes),
            }
            self.value(&argument);
        }
        self.out.put_between(")", next_note(), "");
        self.end_line(inst);
        if let Some((layout, name)) = aggregate {
            self.extract_leaves(inst, &layout, &name, results);
        }
        Some(())
    }

    /// Writes the name of an intrinsic for these types, and declares it. Its result type starts at `result_type`.
    fn declare(&mut self, inst: Inst, places: &[Operand], result_type: usize) -> Option<()> {
        let (f, start) = (self.f, self.out.len());
        if let Some(name) = self.recent_callee(inst) {
            self.out.extend_from_within(name);
            return Some(());
        }
        let row = self.operations.of(f, inst)?;
        let named = f.operands(inst).iter().find(|operand| is_callee(operand)).and_then(|operand| operand.name());
        self.out.put(named.map_or(row.name, |name| f.text(name)));
        let overloaded = &row.signature.overloaded;
        overloaded.iter().for_each(|&index| put_mangled(&mut self.out, f.type_of(places[index])));
        let end = self.out.len();
        self.declared.push((inst, start..end));
        if !self.declarations.contains_key(std::str::from_utf8(&self.out[start..]).ok()?) {
            for (index, &argument) in split_results(places).1.iter().enumerate() {
                self.out.put(if index == 0 { "" } else { ", " });
                self.type_of(&argument);
            }
            let text = |range: Range<usize>| String::from_utf8_lossy(&self.out[range]).into_owned();
            self.declarations
                .insert(text(start..end), format!("declare {}({})", text(result_type..end), text(end..self.out.len())));
            self.out.truncate(end);
        }
        Some(())
    }
}
