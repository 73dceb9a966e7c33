//! The instructions that generic MIR has no operation for, and the aggregates that they take and give.

use super::Writer;
use super::inlined::{invoke_before, is_returned_whole, split_results};
use super::labels::Label as Written;
use crate::ll::constructs::{aggregate, spell};
use crate::ll::flags::allowed_flags;
use crate::ll::template::{Aggregate, Template};
use crate::ll::types::put_type;
use crate::output::Output;
use mirplug_abi::{Inst, Opcode, Operand};
use mirplug_ir::llvm_ir::{Compound, Construct, IrType, Label};

impl Writer<'_> {
    /// The name, with its `%`, of the aggregate that `inst` gives. Its uses may be written before it.
    pub(super) fn aggregate_name(&mut self, inst: Inst) -> String {
        let next = self.helpers + 1;
        let number = *self.aggregates.entry(inst).or_insert(next);
        self.helpers = self.helpers.max(number);
        self.helper_text(number)
    }

    /// A struct with one field for each result.
    pub(super) fn struct_of(&self, results: &[Operand]) -> Aggregate {
        let field = |&result: &Operand| crate::ll::spell_type(self.f.types(), IrType::Leaf(self.f.type_of(result)));
        let fields: Vec<_> = results.iter().map(field).collect();
        let paths = (0..results.len()).map(|index| format!(", {index}")).collect();
        Aggregate { ty: format!("{{ {} }}", fields.join(", ")), known: None, paths }
    }

    pub(super) fn extract_leaves(&mut self, inst: Inst, whole: &Aggregate, name: &str, leaves: &[Operand]) {
        for (&leaf, path) in leaves.iter().zip(&whole.paths) {
            if self.is_named(leaf) {
                self.assign(&leaf);
                self.out.put_display(format_args!("extractvalue {} {name}{path}", whole.ty));
                self.end_line(inst);
            }
        }
    }

    pub(super) fn arguments(&mut self, inst: Inst) -> Option<()> {
        let (mut results, parameters) = split_results(self.f.operands(inst));
        for &parameter in parameters {
            let &(Construct::Parameter { ty, label }, _) = self.f.construct(parameter)? else { return None };
            let Some(whole) = aggregate(self.f.types(), ty) else {
                results.split_off_first()?;
                continue;
            };
            let name = match label {
                Label::Number(number) => format!("%{number}"),
                Label::Name(name) => format!("%{}", crate::quote(self.f.text(name))),
            };
            self.extract_leaves(inst, &whole, &name, results.split_off(..whole.paths.len())?);
        }
        Some(())
    }

    /// Takes a part's leaves off `leaves`, and writes it.
    fn constant_aggregate(&mut self, ty: IrType, leaves: &mut &[Operand]) -> Option<()> {
        let types = self.f.types();
        let IrType::Compound(id) = types.resolve(ty)? else { return leaves.split_off_first().map(|it| self.value(it)) };
        let (open, close) = match types.get(id) {
            Compound::Struct { is_packed: true, .. } => ("<{ ", " }>"),
            Compound::Struct { .. } => ("{ ", " }"),
            _ => ("[", "]"),
        };
        if types.leaf_count(ty) == 0 {
            self.out.put("zeroinitializer");
            return Some(());
        }
        for (index, part) in types.parts(ty)?.enumerate() {
            self.out.put(if index == 0 { open } else { ", " });
            put_type(&mut self.out, types, part);
            self.out.push(b' ');
            self.constant_aggregate(part, leaves)?;
        }
        self.out.put(close);
        Some(())
    }

    /// Writes the instructions that put an aggregate together, and returns its name, or else the constant that it is.
    fn build_aggregate(&mut self, inst: Inst, whole: &Aggregate, leaves: &[Operand]) -> String {
        if let Some(call) = self.f.inst(inst).prev.get().filter(|&prev| is_returned_whole(self.f, prev)) {
            return self.aggregate_name(call);
        }
        let is_constant =
            |leaf: &Operand| leaf.vreg().is_some_and(|it| matches!(self.labels.of(it), Written::Constant(_)));
        if let Some(ty) = whole.known.filter(|_| !leaves.is_empty() && leaves.iter().all(is_constant)) {
            let start = self.out.len();
            self.constant_aggregate(ty, &mut { leaves });
            return String::from_utf8_lossy(&self.out.split_off(start)).into_owned();
        }
        // An empty aggregate has one value, and a debug record whose value is gone in part has none.
        let mut so_far = if leaves.is_empty() { "zeroinitializer" } else { "poison" }.to_owned();
        let is_whole = self.f.inst(inst).opcode != Opcode::DBG_RECORD || leaves.iter().all(|&leaf| self.is_named(leaf));
        for (leaf, path) in leaves.iter().zip(&whole.paths).filter(|_| is_whole) {
            let next = self.helper();
            self.out.put_display(format_args!("  {next} = insertvalue {} {so_far}, ", whole.ty));
            self.typed(leaf);
            self.out.put(path);
            self.end_line(inst);
            so_far = next;
        }
        so_far
    }

    pub(super) fn construct(&mut self, inst: Inst) -> Option<()> {
        let (results, inputs) = split_results(self.f.operands(inst));
        let (&text, inputs) = inputs.split_first().filter(|(text, _)| text.name().is_some())?;
        if let Some(&(Construct::InvokeResult(ty), _)) = self.f.construct(text) {
            let invoke = invoke_before(self.f, inst)?;
            if let Some(whole) = aggregate(self.f.types(), ty) {
                let name = self.aggregate_name(invoke);
                self.extract_leaves(inst, &whole, &name, results);
            }
            return Some(());
        }
        let mut template = std::mem::take(&mut self.template);
        template.clear();
        spell(self.f, text, allowed_flags(self.f, self.operations, inst), &mut template);
        let outcome = self.fill(inst, &template, results, inputs);
        self.template = template;
        outcome
    }

    fn fill(&mut self, inst: Inst, template: &Template, results: &[Operand], inputs: &[Operand]) -> Option<()> {
        let (mut built, mut rest) = (Vec::new(), inputs);
        for gap in &template.gaps {
            let values = rest.split_off(..gap.aggregate.as_ref().map_or(1, |whole| whole.paths.len()))?;
            built.extend(gap.aggregate.as_ref().map(|whole| self.build_aggregate(inst, whole, values)));
        }
        let name = template.result.as_ref().map(|_| self.aggregate_name(inst));
        match (&name, results.first().copied().or_else(|| self.labels.deferred_vector(inst))) {
            (Some(name), _) => self.out.put_between("  ", name, " = "),
            (None, Some(result)) => self.assign(&result),
            (None, None) => self.out.put(if template.text.starts_with(b"#") { "    " } else { "  " }),
        }
        let (mut built, mut rest) = (built.into_iter(), inputs);
        for (piece, gap) in template.pieces() {
            self.out.extend_from_slice(piece);
            match gap.map(|gap| &gap.aggregate) {
                Some(Some(whole)) => self.out.put(&rest.split_off(..whole.paths.len()).and(built.next())?),
                Some(None) => self.value(rest.split_off_first()?),
                None => self.end_line(inst),
            }
        }
        if let Some((whole, name)) = template.result.as_ref().zip(name) {
            self.extract_leaves(inst, whole, &name, results);
        }
        Some(())
    }
}
