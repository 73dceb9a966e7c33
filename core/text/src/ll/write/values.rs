//! Types, values and their names. Constants and copies are no instructions in LLVM IR, so they are written where used.

use super::Writer;
use crate::ll::template::RESULT;
use crate::numbers;
use crate::output::{Output, needs_no_quotes};
use mirplug_abi::{Block, Inst, Name, Opcode, Operand, OperandKind, Slot, Type, VReg};
use mirplug_ir::Function;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    /// Its instruction has been erased, and only debug records name it.
    Missing,
    Number(u32),
    Name(Name),
    /// The parameter whose text this is.
    Parameter(Name),
    Constant(Inst),
    CopyOf(VReg),
}

pub(super) struct Labels {
    values: Vec<Label>,
    blocks: Vec<Label>,
    /// What the names that the writer makes up start with. No other name does.
    helper_prefix: String,
}

/// How many results each parameter has, with its text.
pub(super) fn parameters(f: &Function, inst: Inst) -> impl Iterator<Item = (Name, Option<&str>, usize)> {
    f.operands(inst).iter().filter_map(|operand| operand.name()).map(move |text| {
        let layout = f.text(text).split_once(RESULT).map(|(layout, _)| layout);
        (text, layout, layout.map_or(1, |layout| layout.matches(crate::ll::template::FIELD).count()))
    })
}

impl Labels {
    /// Numbers what has no name in order, as LLVM does.
    pub fn new(f: &Function) -> Self {
        let mut labels = Self {
            values: vec![Label::Missing; f.vregs().len()],
            blocks: vec![Label::Missing; f.block_count()],
            helper_prefix: "t".into(),
        };
        let arguments = f.all_insts().next().filter(|&first| f.inst(first).opcode == Opcode::G_ARGUMENTS);
        let mut next = arguments.map_or(0, |inst| labels.name_parameters(f, inst));
        let mut label_for = |name: Name| {
            name.get().map_or_else(
                || {
                    Label::Number({
                        next += 1;
                        next - 1
                    })
                },
                Label::Name,
            )
        };
        for block in f.blocks() {
            labels.blocks[block.index()] = label_for(f.block_detail(block).name);
            for inst in f.insts(block) {
                let operands = f.operands(inst);
                let results =
                    operands.iter().take_while(|operand| operand.is_def()).filter_map(|operand| operand.vreg());
                let is_constant = is_constant(f, inst);
                for vreg in results {
                    labels.values[vreg.index()] = match (f.inst(inst).opcode, labels.values[vreg.index()]) {
                        (_, parameter @ Label::Parameter(_)) => parameter,
                        (Opcode::COPY, _) => operands[1].vreg().map_or(Label::Missing, Label::CopyOf),
                        _ if is_constant => Label::Constant(inst),
                        _ if is_unread_part(f, inst, vreg) => Label::Missing,
                        _ => label_for(f.vreg(vreg).name),
                    };
                }
            }
        }
        let names = f.vregs().iter().map(|vreg| vreg.name).chain(f.blocks().map(|block| f.block_detail(block).name));
        let parameter_texts = arguments.into_iter().flat_map(|inst| parameters(f, inst)).map(|(text, ..)| text);
        for name in names.chain(parameter_texts).filter_map(Name::get) {
            while f.text(name).rsplit('%').next().is_some_and(|name| name.starts_with(&labels.helper_prefix)) {
                labels.helper_prefix.push('.');
            }
        }
        labels
    }

    /// Returns the first number that is still free.
    fn name_parameters(&mut self, f: &Function, inst: Inst) -> u32 {
        let (mut results, mut next) = (f.operands(inst).iter().filter_map(|operand| operand.vreg()), 0);
        for (text, layout, count) in parameters(f, inst) {
            next = f
                .text(text)
                .rsplit('%')
                .next()
                .and_then(|name| name.parse::<u32>().ok())
                .map_or(next, |number| number + 1);
            for vreg in results.by_ref().take(count).filter(|_| layout.is_none()) {
                self.values[vreg.index()] = Label::Parameter(text);
            }
        }
        next
    }

    pub fn of(&self, vreg: VReg) -> Label {
        // Only unreachable code can copy in a circle.
        let chain = std::iter::successors(Some(self.values[vreg.index()]), |label| match label {
            Label::CopyOf(source) => Some(self.values[source.index()]),
            _ => None,
        });
        chain.take(self.values.len() + 1).find(|label| !matches!(label, Label::CopyOf(_))).unwrap_or(Label::Missing)
    }
}

/// One of several results, each of which takes an instruction to extract, that nothing reads.
fn is_unread_part(f: &Function, inst: Inst, vreg: VReg) -> bool {
    let record = f.vreg(vreg);
    record.first_use == Slot::NONE
        && record.first_debug_use == Slot::NONE
        && f.operands(inst).get(1).is_some_and(|second| second.is_def())
}

fn is_scalar_constant(opcode: Opcode) -> bool {
    use Opcode as Op;
    matches!(
        opcode,
        Op::G_CONSTANT | Op::G_FCONSTANT | Op::G_IMPLICIT_DEF | Op::G_POISON | Op::G_GLOBAL_VALUE | Op::G_CONSTANT_EXPR
    )
}

pub(super) fn holds_constant(f: &Function, operand: Operand) -> bool {
    operand.vreg().and_then(|vreg| f.def(vreg)).is_some_and(|def| is_scalar_constant(f.inst(def).opcode))
}

#[inline]
pub(super) fn is_constant(f: &Function, inst: Inst) -> bool {
    match f.inst(inst).opcode {
        Opcode::G_BUILD_VECTOR | Opcode::G_SPLAT_VECTOR => {
            f.operands(inst)[1..].iter().all(|&lane| holds_constant(f, lane))
        }
        opcode => is_scalar_constant(opcode),
    }
}

pub(super) fn put_type(out: &mut Vec<u8>, ty: Type) {
    if ty.is_vector() {
        out.put(if ty.is_scalable() { "<vscale x " } else { "<" });
        out.put_index(ty.lanes.into());
        out.put(" x ");
    }
    match ty.size {
        0 if ty.holds_pointers() => out.put("ptr"),
        space if ty.holds_pointers() => out.put_display(format_args!("ptr addrspace({space})")),
        _ if ty.holds_floats() => out.put(ty.kind.name()),
        bits => {
            out.push(b'i');
            out.put_index(bits);
        }
    }
    if ty.is_vector() {
        out.push(b'>');
    }
}

impl Writer<'_> {
    fn name(&mut self, label: Label) {
        match label {
            Label::Number(number) => self.out.put_index(number),
            Label::Name(name) => match self.f.text(name) {
                text if needs_no_quotes(text) && !text.starts_with(|c: char| c.is_ascii_digit()) => self.out.put(text),
                text => self.out.put_quoted(text),
            },
            _ => {}
        }
    }

    pub(super) fn block_name(&mut self, block: Block) {
        self.name(self.labels.blocks[block.index()]);
    }

    /// A fresh name, with its `%`.
    pub(super) fn helper(&mut self) -> String {
        self.helpers += 1;
        ["%", &self.labels.helper_prefix, itoa::Buffer::new().format(self.helpers)].concat()
    }

    pub(super) fn is_named(&self, result: Operand) -> bool {
        result.vreg().is_some_and(|vreg| self.labels.of(vreg) != Label::Missing)
    }

    /// `  %name = `.
    #[inline]
    pub(super) fn assign(&mut self, result: Operand) {
        self.out.put("  ");
        self.value(result);
        self.out.put(" = ");
    }

    #[inline]
    pub(super) fn type_of(&mut self, operand: Operand) {
        match operand.kind {
            OperandKind::INTEGER => put_type(self.out, Type::scalar(operand.id)),
            OperandKind::WIDE_INTEGER => put_type(self.out, Type::scalar(operand.value as u32)),
            OperandKind::IMMEDIATE => self.out.put("i32"),
            OperandKind::METADATA => self.out.put("metadata"),
            OperandKind::BLOCK => self.out.put("label"),
            _ => put_type(self.out, self.f.type_of(operand)),
        }
    }

    #[inline]
    pub(super) fn typed(&mut self, operand: Operand) {
        self.type_of(operand);
        self.out.push(b' ');
        self.value(operand);
    }

    pub(super) fn typed_list(&mut self, operands: &[Operand]) {
        for (index, &operand) in operands.iter().enumerate() {
            if index > 0 {
                self.out.put(", ");
            }
            self.typed(operand);
        }
    }

    pub(super) fn value(&mut self, operand: Operand) {
        let text = || self.f.text(operand.name().unwrap_or_default());
        match (operand.vreg().map(|vreg| self.labels.of(vreg)), operand.kind) {
            (Some(label @ (Label::Number(_) | Label::Name(_))), _) => {
                self.out.push(b'%');
                self.name(label);
            }
            (Some(Label::Parameter(text)), _) => self.out.put(self.f.text(text)),
            (Some(Label::Constant(def)), _) => self.constant(def),
            (_, OperandKind::REGISTER) => self.out.put("poison"),
            (_, OperandKind::BLOCK) => {
                self.out.push(b'%');
                self.block_name(Block(operand.id));
            }
            (_, OperandKind::GLOBAL) => self.out.put_between("@", text(), ""),
            (_, OperandKind::IMMEDIATE) => self.out.put_number(operand.value),
            _ => numbers::put_value(self.out, self.f, operand),
        }
    }

    fn constant(&mut self, def: Inst) {
        let operands = self.f.operands(def);
        let ty = self.f.type_of(operands[0]);
        match self.f.inst(def).opcode {
            Opcode::G_IMPLICIT_DEF => self.out.put("undef"),
            Opcode::G_POISON => self.out.put("poison"),
            Opcode::G_BUILD_VECTOR | Opcode::G_SPLAT_VECTOR => self.vector_constant(&operands[1..]),
            Opcode::G_CONSTANT if ty.holds_pointers() && operands[1].value == 0 => self.out.put("null"),
            Opcode::G_CONSTANT if ty.holds_pointers() => {
                self.out.put("inttoptr (");
                self.typed(operands[1]);
                self.out.put(" to ");
                put_type(self.out, ty);
                self.out.push(b')');
            }
            _ => self.value(operands[1]),
        }
    }

    fn vector_constant(&mut self, lanes: &[Operand]) {
        let is_splat = lanes.iter().all(|lane| lane.id == lanes[0].id);
        let start = self.out.len();
        self.out.put(if is_splat { "splat (" } else { "<" });
        self.typed_list(if is_splat { &lanes[..1] } else { lanes });
        let zero = numbers::float_zero(self.f.type_of(lanes[0]).kind);
        let last_word = self.out[start..].rsplit(|&byte| byte == b' ').next().unwrap_or_default();
        if is_splat && ["0", "false", "null", zero].iter().any(|word| word.as_bytes() == last_word) {
            self.out.truncate(start);
            return self.out.put("zeroinitializer");
        }
        self.out.push(if is_splat { b')' } else { b'>' });
    }
}
