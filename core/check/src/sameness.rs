//! Whether two functions, and what surrounds them in their files, are the same in all but names and debug information.

pub(crate) mod attributes;
pub(crate) mod operands;
pub(crate) mod surroundings;

use hashbrown::HashMap;
use mirplug_abi::{Block, Inst, MemoryAccess, Name, Namespace, Operand, OperandKind, Reg, Type, VReg};
use mirplug_ir::llvm_ir::{Construct, IrType};
use mirplug_ir::{Function, Node, Value};
use mirplug_text::ll::{self, Resolver};

/// The parts of a header that bear on the code, and that no table holds in full.
const HEADER_KEYS: [&str; 4] = ["frameInfo", "machineFunctionInfo", "calleeSavedRegisters", "machineMetadataNodes"];

/// Why the two do not stand in the same surroundings: the target, their own declarations, and the globals that they
/// name. `after` may promise less of itself.
pub(crate) fn surroundings_differ(before: &Function, after: &Function) -> Option<String> {
    surroundings::mismatches(before, after).into_iter().next().map(|mismatch| mismatch.reason)
}

/// Whether the two have the same blocks, instructions, registers and objects. It does not look at their surroundings.
pub(crate) fn is_unchanged(before: &Function, after: &Function) -> bool {
    let (mut old, mut new) = (Side::new(before), Side::new(after));
    let (a, b) = (before.objects(), after.objects());
    let is_same_key = |key| match (before.header_spelling().get(key), after.header_spelling().get(key)) {
        (Some(old), Some(new)) => is_same_node(old, new),
        (old, new) => old.is_none() && new.is_none(),
    };
    old.blocks.len() == new.blocks.len()
        && before.blocks().zip(after.blocks()).all(|(a, b)| is_same_block(&mut old, a, &mut new, b))
        && old.live_ins() == new.live_ins()
        && old.jump_tables() == new.jump_tables()
        && (&a.stack, &a.fixed_stack, &a.constants) == (&b.stack, &b.fixed_stack, &b.constants)
        && HEADER_KEYS.into_iter().all(is_same_key)
}

fn is_same_block(old: &mut Side, a: Block, new: &mut Side, b: Block) -> bool {
    let (mut olds, mut news) = (code(old.f, a), code(new.f, b));
    old.block(a) == new.block(b)
        && olds.all(|a| news.next().is_some_and(|b| old.instruction(a) == new.instruction(b)))
        && news.next().is_none()
}

fn code(f: &Function, block: Block) -> impl Iterator<Item = Inst> {
    f.insts(block).filter(|&inst| !f.inst(inst).opcode.is_debug())
}

fn is_same_node(a: &Node, b: &Node) -> bool {
    let (items, entries) = (a.items().iter().zip(b.items()), a.entries().iter().zip(b.entries()));
    std::mem::discriminant::<Value>(a.resolved()) == std::mem::discriminant(b.resolved())
        && (a.text(), a.items().len(), a.entries().len()) == (b.text(), b.items().len(), b.entries().len())
        && items.into_iter().all(|(a, b)| is_same_node(a, b))
        && entries.into_iter().all(|(a, b)| a.key == b.key && is_same_node(&a.node, &b.node))
}

/// One fact about a function, with no handle in it that only that function knows.
#[derive(PartialEq)]
enum Fact<'f> {
    Number(u64),
    Name(&'f [u8]),
    Resolved(String),
    Type(Type),
    Access(MemoryAccess),
    /// Parts lists of facts.
    End,
}

/// One of the two functions. Its registers are numbered as they are met, and its blocks as they are laid out.
struct Side<'f> {
    f: &'f Function,
    resolver: Resolver<'f>,
    blocks: HashMap<Block, u64>,
    vregs: HashMap<VReg, u64>,
    facts: Vec<Fact<'f>>,
}

impl<'f> Side<'f> {
    fn new(f: &'f Function) -> Self {
        let blocks = f.blocks().zip(0..).collect();
        Self { f, resolver: Resolver::new(f), blocks, vregs: HashMap::new(), facts: Vec::new() }
    }

    fn number(&mut self, number: impl Into<u64>) {
        self.facts.push(Fact::Number(number.into()));
    }

    fn name(&mut self, space: Namespace, number: impl Into<u32>) {
        self.facts.push(Fact::Name(self.f.spelling(space, number.into())));
    }

    fn text(&mut self, text: &str) {
        self.facts.push(if text.is_empty() { Fact::End } else { Fact::Resolved(self.resolver.resolve(text)) });
    }

    fn place(&mut self, block: Block) {
        self.number(self.blocks.get(&block).copied().unwrap_or(u64::MAX));
    }

    fn ty(&mut self, ty: Type) {
        if ty.is_opaque() {
            self.text(&ll::spell_type(self.f.types(), IrType::Leaf(ty)));
        } else {
            self.facts.push(Fact::Type(ty));
        }
    }

    fn register(&mut self, reg: Reg) {
        let Some(vreg) = reg.as_virtual() else { return self.name(Namespace::REGISTER, reg.0) };
        let next = self.vregs.len() as u64;
        let number = *self.vregs.entry(vreg).or_insert(next);
        self.number(number);
        if number == next {
            let record = self.f.vreg(vreg);
            self.ty(record.ty);
            self.name(Namespace::CLASS, record.class.0);
            self.name(Namespace::BANK, record.bank.0);
        }
    }

    fn operand(&mut self, operand: Operand) {
        self.number(u16::from_le_bytes([operand.kind.0, operand.tie]));
        match operand.kind {
            OperandKind::REGISTER => {
                self.register(Reg(operand.id));
                self.name(Namespace::SUBREG, operand.sub_reg().0);
                self.number(operand.flags);
            }
            OperandKind::BLOCK if operand.flags == 0 => self.place(Block(operand.id)),
            OperandKind::IMMEDIATE if operand.flags == 0 => self.number(operand.value.cast_unsigned()),
            _ if matches!(self.f.construct(operand), Some((Construct::Parameter { .. }, _))) => {}
            _ => self.facts.push(Fact::Resolved(operands::identity(self.f, operand, &mut self.resolver))),
        }
    }

    fn instruction(&mut self, inst: Inst) -> &[Fact<'f>] {
        let f = self.f;
        self.facts.clear();
        self.name(Namespace::OPCODE, f.inst(inst).opcode.0);
        self.number(f.inst(inst).flags.0);
        f.operands(inst).iter().for_each(|&operand| self.operand(operand));
        for &access in f.accesses(inst) {
            let [base, scope, target_flags, metadata] = [Name::NONE; 4];
            self.facts.push(Fact::Access(MemoryAccess { base, scope, target_flags, metadata, ..access }));
            for name in [access.base, access.scope, access.target_flags, access.metadata] {
                self.text(f.text(name));
            }
        }
        for &(trailer, name) in f.annotations(inst).iter().flat_map(|annotations| &annotations.trailers) {
            self.facts.push(Fact::Name(trailer.keyword().as_bytes()));
            self.text(f.text(name));
        }
        if let Some(details) = f.details(inst) {
            self.number(details.tail.0);
            for attachment in &details.attachments {
                self.facts.push(Fact::Name(f.text(attachment.kind).as_bytes()));
                self.text(f.text(attachment.node));
            }
            for attribute in f.module().attribute_groups.expand(&details.attributes) {
                self.facts.push(Fact::Resolved(attributes::identity(attribute, &mut self.resolver)));
            }
        }
        &self.facts
    }

    fn block(&mut self, block: Block) -> &[Fact<'f>] {
        let detail = self.f.block_detail(block);
        self.facts.clear();
        self.number(self.f.block(block).flags.0);
        self.text(self.f.text(detail.attributes));
        detail.successors.iter().for_each(|&successor| self.place(successor));
        self.facts.push(Fact::End);
        for live_in in &detail.live_ins {
            self.register(live_in.reg);
            self.number(live_in.lanes);
        }
        &self.facts
    }

    fn live_ins(&mut self) -> &[Fact<'f>] {
        self.facts.clear();
        for live_in in self.f.live_ins() {
            self.register(live_in.reg);
            live_in.vreg.get().inspect(|&vreg| self.register(vreg.into()));
        }
        &self.facts
    }

    fn jump_tables(&mut self) -> &[Fact<'f>] {
        let objects = self.f.objects();
        self.facts.clear();
        for table in &objects.jump_tables {
            self.facts.push(Fact::End);
            self.number(table.id);
            table.blocks.iter().for_each(|&block| self.place(block));
        }
        self.number(objects.jump_table_kind.0);
        &self.facts
    }
}
