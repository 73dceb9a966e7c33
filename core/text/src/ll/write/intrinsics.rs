//! Calls of intrinsics.

use super::Writer;
use super::inlined::split_results;
use crate::ll::attributes::put_attributes;
use crate::ll::constructs::put_attachments;
use crate::output::Output;
use mirplug_abi::{AttributePlace, Form, Inst, InstFlags, Opcode, Operand, OperandKind, TailKind, Type, TypeKind};
use mirplug_ir::{Function, Row};
use std::ops::Range;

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

/// The operands that are an intrinsic's arguments, and a last one that the opcode or the flags stand for.
fn call_arguments<'f>(inputs: &'f [Operand], flags: InstFlags, row: Option<&Row>) -> (&'f [Operand], Option<Operand>) {
    let flag = |is_set: bool| Some(Operand::integer(1, is_set.into()));
    match row.map_or((Opcode::NONE, Opcode::NONE), |row| (row.opcode, row.poisoning)) {
        (Opcode::NONE, _) => (&inputs[inputs.iter().take_while(|input| is_callee(input)).count()..], None),
        (Opcode::G_STEP_VECTOR, _) => (&[], None),
        (_, Opcode::NONE) => (inputs, None),
        (Opcode::G_ABS, _) => (inputs, flag(flags.has(InstFlags::NO_SIGNED_WRAP))),
        (opcode, poisoning) => (inputs, flag(opcode == poisoning)),
    }
}

impl Writer<'_> {
    pub(super) fn intrinsic(&mut self, inst: Inst) -> Option<()> {
        let (f, row, details) = (self.f, self.operations.of(self.f, inst), self.f.details(inst));
        let (results, inputs) = split_results(f.operands(inst));
        let (arguments, last) = call_arguments(inputs, f.inst(inst).flags, row);
        (!arguments.iter().any(is_callee)).then_some(())?;
        let attributes = details.map_or(&[][..], |details| &details.attributes);

        let whole = (results.len() > 1).then(|| (self.struct_of(results), self.helper()));
        match (&whole, results) {
            (Some((_, name)), _) => self.out.put_between("  ", name, " = "),
            (None, [result]) => self.assign(result),
            (None, _) => self.out.put("  "),
        }
        if let Some(details) = details.filter(|details| details.tail != TailKind::NONE) {
            self.out.put_between("", details.tail.name(), " ");
        }
        self.out.put("call");
        self.flags(inst);
        put_attributes(&mut self.out, attributes, AttributePlace::RESULT);
        self.out.push(b' ');
        let result_type = self.out.len();
        match (&whole, results) {
            (Some((whole, _)), _) => self.out.put(&whole.ty),
            (None, [result]) => self.type_of(result),
            (None, _) => self.out.put("void"),
        }
        self.out.put(" @");
        match (f.callee_as_read(inst), self.last_declared.clone()) {
            (Some(callee), _) => self.out.put(callee),
            (None, Some((other, name))) if same_callee(f, inst, other) => self.out.extend_from_within(name),
            (None, _) => self.declare(inst, row?, [results, arguments, last.as_slice()], result_type)?,
        }

        let stated = f.accesses(inst).first().map(|access| access.align).filter(|&align| align != 0);
        let pointer = |_| row?.signature.places.iter().rposition(|place| place.form == Form::POINTER);
        let aligned = stated.zip(stated.and_then(pointer));
        self.out.push(b'(');
        for (index, argument) in arguments.iter().enumerate() {
            if index > 0 {
                self.out.put(", ");
            }
            self.type_of(argument);
            put_attributes(&mut self.out, attributes, AttributePlace(index as u32));
            if let Some((align, _)) = aligned.filter(|&(_, place)| place == results.len() + index) {
                self.out.put_display(format_args!(" align {align}"));
            }
            self.out.push(b' ');
            self.value(argument);
        }
        if let Some(last) = last {
            self.out.put(", ");
            self.typed(&last);
        }
        self.out.push(b')');
        if let Some(details) = details {
            put_attributes(&mut self.out, attributes, AttributePlace::FUNCTION);
            put_attachments(&mut self.out, f, &details.attachments);
        }
        self.end_line(inst);
        if let Some((whole, name)) = whole {
            self.extract_leaves(inst, &whole, &name, results);
        }
        Some(())
    }

    /// Writes the name of an intrinsic for these results and arguments, and declares it. Its result type starts at
    /// `result_type`.
    fn declare(&mut self, inst: Inst, row: &Row, operands: [&[Operand]; 3], result_type: usize) -> Option<()> {
        let (f, start) = (self.f, self.out.len());
        self.out.put(if row.name.is_empty() {
            f.text(f.operands(inst).iter().find(|it| is_callee(it))?.name()?)
        } else {
            row.name
        });
        let [results, arguments, last] = operands;
        for &index in &row.signature.overloaded {
            let operand = results.get(index).or_else(|| arguments.get(index - results.len()))?;
            put_mangled(&mut self.out, f.type_of(*operand));
        }
        let end = self.out.len();
        self.last_declared = Some((inst, start..end));
        if !self.declarations.contains_key(std::str::from_utf8(&self.out[start..]).ok()?) {
            for (index, argument) in arguments.iter().chain(last).enumerate() {
                self.out.put(if index == 0 { "" } else { ", " });
                self.type_of(argument);
            }
            let text = |range: Range<usize>| String::from_utf8_lossy(&self.out[range]).into_owned();
            self.declarations
                .insert(text(start..end), format!("declare {}({})", text(result_type..end), text(end..self.out.len())));
            self.out.truncate(end);
        }
        Some(())
    }
}
