//! A function's storage, and the ways to read it.

use crate::blocks::{OverwrittenEdges, PlaceIndex};
use crate::constants::Constants;
use crate::header::Gains;
use crate::llvm_ir::LlvmIr;
use crate::names::Names;
use crate::{Edit, Flow, Header, Loader, Node, Objects, Restated};
use hashbrown::HashMap;
use mirplug_abi::*;
use mirplug_target::{Convention, Subtarget};
use smallvec::SmallVec;
use std::sync::OnceLock;

/// One machine function, generic or selected, before or after register allocation.
#[derive(Clone)]
pub struct Function {
    pub(crate) name: String,
    pub(crate) target: &'static Subtarget,
    pub(crate) header: Header,
    pub(crate) gains: Gains,
    /// The text of the header's numbers, which plugins borrow. Only a new object changes them.
    pub(crate) restated_values: OnceLock<Vec<Restated<Node>>>,
    pub(crate) names: Names,
    pub(crate) constants: Constants,
    pub(crate) ir: LlvmIr,
    pub(crate) dialect: Option<Box<crate::Dialect>>,
    pub(crate) insts: Vec<InstRecord>,
    /// How many of `insts` are in no block.
    pub(crate) detached_count: usize,
    pub(crate) operands: Vec<Operand>,
    pub(crate) links: Vec<Link>,
    pub(crate) accesses: Vec<MemoryAccess>,
    pub(crate) vregs: Vec<VRegRecord>,
    pub(crate) blocks: Vec<BlockRecord>,
    pub(crate) block_details: Vec<BlockDetail>,
    pub(crate) entry: Block,
    pub(crate) objects: Objects,
    pub(crate) annotations: HashMap<Inst, Annotations>,
    /// How an entry of `registers` was written, for the few that have more than a class.
    pub(crate) vreg_details: HashMap<VReg, Node>,
    /// The input offset of each instruction that was read.
    pub(crate) origins: Vec<u32>,
    /// Target flags, and names that no description has, which get small numbers.
    pub(crate) numbered_names: Vec<Name>,
    pub(crate) name_numbers: HashMap<Name, u16>,
    pub(crate) next_vreg_number: u32,
    pub(crate) next_block_number: u32,
    pub(crate) convention: OnceLock<Option<Convention>>,
    pub(crate) ssa: bool,
    /// Whether its header rules virtual registers out.
    pub(crate) is_allocated: bool,
    /// False if the input already read registers that were undefined or killed.
    pub(crate) has_sound_values: bool,
    /// Whether the verifier takes it as it is.
    pub(crate) is_waived: bool,
    pub(crate) journal: Vec<Edit>,
    pub(crate) block_places: PlaceIndex,
    /// A block at or near the end of the layout, from which to look for the last.
    pub(crate) late_block: Block,
    /// What [`Edit::Edges`] and [`Edit::LiveIns`] overwrote, oldest first.
    pub(crate) overwritten_edges: Vec<OverwrittenEdges>,
    pub(crate) overwritten_live_ins: Vec<Vec<LiveIn>>,
    pub(crate) flow: OnceLock<Flow>,
}

/// What a block has beyond its [`BlockRecord`].
#[derive(Clone, Debug, Default)]
pub struct BlockDetail {
    /// The name of its IR block.
    pub name: Name,
    /// The text in the parentheses of its label.
    pub attributes: Name,
    /// The alignment that it states, or 0.
    pub align: u32,
    /// The blocks that it leads to.
    pub successors: SmallVec<[Block; 4]>,
    /// The weight of each successor, where one is given.
    pub weights: SmallVec<[Option<u32>; 2]>,
    /// Whether the successors are certain. With no description, those that the text left out are a guess.
    pub successors_known: bool,
    /// The blocks that lead to it.
    pub predecessors: SmallVec<[Block; 4]>,
    /// The physical registers that are live on entry.
    pub live_ins: Vec<LiveIn>,
    /// Its label's byte offset in the input.
    pub origin: u32,
}

/// A keyword that may follow an instruction's operands, in the order that MIR requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trailer(u8);

impl Trailer {
    const KEYWORDS: [&str; 8] = [
        "pre-instr-symbol",
        "post-instr-symbol",
        "heap-alloc-marker",
        "pcsections",
        "mmra",
        "cfi-type",
        "deactivation-symbol",
        "debug-instr-number",
    ];
    /// A label at the instruction's address.
    pub const BEFORE: Self = Self(0);
    /// A label at its end.
    pub const AFTER: Self = Self(1);
    /// Memory-model relaxation annotations.
    pub const MMRA: Self = Self(4);

    /// The trailer with this keyword.
    pub fn named(keyword: &str) -> Option<Self> {
        Self::KEYWORDS.iter().position(|&known| known == keyword).map(|index| Self(index as u8))
    }

    /// Its keyword.
    pub fn keyword(self) -> &'static str {
        Self::KEYWORDS[usize::from(self.0)]
    }
}

/// What belongs to an instruction's identity, and so follows it through moves and replacements.
#[derive(Clone, Debug, Default)]
pub struct Annotations {
    /// Each trailer with its text, in order.
    pub trailers: SmallVec<[(Trailer, Name); 2]>,
    /// The arguments that it passes in registers, if it is a call and they are noted.
    pub call_arguments: Vec<CallArgument>,
    /// How its entries in lists such as `callSites` were written, each with its list's key.
    pub call_entries: Vec<(&'static str, Node)>,
}

impl Function {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The subtarget that it is compiled for.
    #[inline]
    pub fn target(&self) -> &'static Subtarget {
        self.target
    }

    /// The text that `name` stands for.
    #[inline]
    pub fn text(&self, name: Name) -> &str {
        self.names.text(name)
    }

    /// Whether `name` is one of its own.
    pub fn has_name(&self, name: Name) -> bool {
        self.names.contains(name)
    }

    /// The name for `text`. Names are never taken back, so this is no edit.
    #[inline]
    pub fn intern(&mut self, text: &str) -> Name {
        self.names.intern(text)
    }

    /// The value of [`Operand::flags`] for `target-flags(text)`. `None` past [`Loader::MAX_NUMBERED_NAMES`].
    pub fn number_target_flags(&mut self, text: &str) -> Option<u16> {
        Some(self.number_name(text)? + 1)
    }

    pub(crate) fn number_name(&mut self, text: &str) -> Option<u16> {
        let name = self.intern(text);
        let names = &mut self.numbered_names;
        (names.len() < Loader::MAX_NUMBERED_NAMES).then(|| {
            *self.name_numbers.entry(name).or_insert_with(|| {
                names.push(name);
                names.len() as u16 - 1
            })
        })
    }

    /// The blocks in layout order.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        std::iter::successors(self.entry.get(), |&block| self.block(block).next.get())
    }

    /// One more than the largest block handle.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// A block.
    #[inline]
    pub fn block(&self, block: Block) -> &BlockRecord {
        &self.blocks[block.index()]
    }

    /// A block's edges, live-ins and label.
    #[inline]
    pub fn block_detail(&self, block: Block) -> &BlockDetail {
        &self.block_details[block.index()]
    }

    /// A block's instructions in order.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.block(block).first.get(), |&inst| self.inst(inst).next.get())
    }

    /// All instructions in layout order.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.blocks().flat_map(|block| self.insts(block))
    }

    /// How many instructions it has.
    pub fn inst_count(&self) -> usize {
        self.insts.len() - self.detached_count
    }

    /// Whether `inst` is an instruction of this function that has not been erased.
    #[inline]
    pub fn contains(&self, inst: Inst) -> bool {
        self.insts.get(inst.index()).is_some_and(|record| record.block != Block::NONE)
    }

    /// An instruction.
    #[inline(always)]
    pub fn inst(&self, inst: Inst) -> &InstRecord {
        &self.insts[inst.index()]
    }

    /// An instruction's operands.
    #[inline(always)]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        self.operands_of(self.inst(inst))
    }

    /// The same for a record that an edit may since have replaced.
    #[inline(always)]
    pub fn operands_of(&self, record: &InstRecord) -> &[Operand] {
        &self.operands[record.first_operand as usize..][..record.operand_count as usize]
    }

    /// An instruction's memory operands.
    #[inline]
    pub fn accesses(&self, inst: Inst) -> &[MemoryAccess] {
        let record = self.inst(inst);
        &self.accesses[record.first_access as usize..][..record.access_count as usize]
    }

    /// What the description says of an instruction's opcode.
    #[inline]
    pub fn opcode_info(&self, inst: Inst) -> &'static OpcodeInfo {
        self.target.opcode_info(self.inst(inst).opcode)
    }

    /// An instruction's trailers and call-site information, if it has any.
    #[inline]
    pub fn annotations(&self, inst: Inst) -> Option<&Annotations> {
        if self.annotations.is_empty() { None } else { self.annotations.get(&inst) }
    }

    /// Whether any instruction has had annotations.
    pub fn has_annotations(&self) -> bool {
        !self.annotations.is_empty()
    }

    /// An instruction's byte offset in the input, unless a pass made it.
    pub fn origin(&self, inst: Inst) -> Option<u32> {
        self.origins.get(inst.index()).copied()
    }

    /// All virtual registers, by handle.
    #[inline]
    pub fn vregs(&self) -> &[VRegRecord] {
        &self.vregs
    }

    /// A virtual register.
    #[inline(always)]
    pub fn vreg(&self, vreg: VReg) -> &VRegRecord {
        &self.vregs[vreg.index()]
    }

    /// How a virtual register's entry of `registers` was written, if it has more than a class.
    #[inline]
    pub fn vreg_detail(&self, vreg: VReg) -> Option<&Node> {
        if self.vreg_details.is_empty() { None } else { self.vreg_details.get(&vreg) }
    }

    /// An operand's type, if it is a generic register.
    #[inline(always)]
    pub fn type_of(&self, operand: Operand) -> Type {
        operand.vreg().map_or(Type::NONE, |vreg| self.vreg(vreg).ty)
    }

    /// The operands in the chain that starts at `first`, each with its instruction.
    pub fn chain(&self, first: Slot) -> impl Iterator<Item = (Inst, Operand)> {
        std::iter::successors(first.get(), |slot| self.links[slot.index()].next.get())
            .map(|slot| (self.links[slot.index()].inst, self.operands[slot.index()]))
    }

    /// The instruction that defines `vreg`, if exactly one operand does.
    #[inline(always)]
    pub fn def(&self, vreg: VReg) -> Option<Inst> {
        let link = &self.links[self.vreg(vreg).first_def.get()?.index()];
        (link.next == Slot::NONE).then_some(link.inst)
    }

    /// Makes the verifier take it as it is from now on.
    pub fn waive_verification(&mut self) {
        self.is_waived = true;
    }

    /// Whether it came with a fault that [`verify_input`](crate::verify_input) has let pass.
    pub fn has_tolerated_fault(&self) -> bool {
        !self.has_sound_values
    }

    /// Whether each virtual register must have one definition.
    pub fn is_ssa(&self) -> bool {
        self.ssa
    }

    /// Block order, dominators and cycles, computed on first use.
    pub fn flow(&self) -> &Flow {
        self.flow.get_or_init(|| Flow::new(self))
    }

    /// The name of an opcode, register, class, bank or sub-register index, described or not.
    #[inline]
    pub fn spelling(&self, space: Namespace, number: u32) -> &[u8] {
        self.target.name_bytes(space, number).unwrap_or_else(|| match number.checked_sub(self.target.count(space)) {
            Some(index) => self.numbered_name(index as usize).as_bytes(),
            None if space == Namespace::REGISTER => b"noreg",
            None => b"_",
        })
    }

    /// [`Self::spelling`] for a message.
    pub fn name_of(&self, space: Namespace, number: impl Into<u32>) -> &str {
        std::str::from_utf8(self.spelling(space, number.into())).unwrap_or_default()
    }

    /// The text in an operand's `target-flags(...)`.
    pub fn target_flags(&self, operand: Operand) -> Option<&str> {
        (!operand.is_reg() && operand.flags != 0).then(|| self.numbered_name(usize::from(operand.flags) - 1))
    }

    fn numbered_name(&self, index: usize) -> &str {
        self.text(self.numbered_names.get(index).copied().unwrap_or_default())
    }

    /// A register as the user wrote it.
    pub fn reg_name(&self, reg: impl Into<Reg>) -> String {
        let reg = reg.into();
        match reg.as_virtual().map(|vreg| self.vreg(vreg)) {
            Some(vreg) if vreg.name == Name::NONE => format!("%{}", vreg.number),
            Some(vreg) => format!("%{}", self.text(vreg.name)),
            None => format!("${}", self.name_of(Namespace::REGISTER, reg.0)),
        }
    }

    /// The successors that a reader of MIR assumes where a block lists none.
    pub fn implied_successors(&self, block: Block) -> SmallVec<[Block; 4]> {
        self.successors_named_by(block, self.insts(block))
    }

    /// The same, where only `insts` can name a block.
    pub fn successors_named_by(&self, block: Block, insts: impl Iterator<Item = Inst>) -> SmallVec<[Block; 4]> {
        let mut successors = SmallVec::new();
        for inst in insts.filter(|&inst| !self.inst(inst).opcode.is_phi()) {
            self.operands(inst).iter().filter_map(|operand| operand.as_block()).for_each(|to| successors.push(to));
        }
        successors.extend(self.block(block).next.get().filter(|_| self.can_fall_through(block)));
        match successors[..] {
            [] | [_] => {}
            [first, second] if first != second => {}
            _ => {
                let mut seen = hashbrown::HashSet::with_capacity(successors.len());
                successors.retain(|&mut successor| seen.insert(successor));
            }
        }
        successors
    }

    /// Whether a block's last instruction lets control run on past it.
    pub fn can_fall_through(&self, block: Block) -> bool {
        for inst in std::iter::successors(self.block(block).last.get(), |&inst| self.inst(inst).prev.get()) {
            let InstRecord { opcode, flags, .. } = *self.inst(inst);
            if self.opcode_info(inst).properties.has(Properties::BARRIER) {
                return false;
            } else if !opcode.is_debug() && opcode != Opcode::PSEUDO_PROBE && !flags.has(InstFlags::BUNDLED) {
                break;
            }
        }
        true
    }

    /// The arrays that a plugin reads.
    #[inline]
    pub fn view(&self, stage: Stage) -> FunctionView<'_> {
        FunctionView {
            insts: Array::new(&self.insts),
            operands: Array::new(&self.operands),
            links: Array::new(&self.links),
            accesses: Array::new(&self.accesses),
            vregs: Array::new(&self.vregs),
            blocks: Array::new(&self.blocks),
            // Derived from the whole subtarget, whose first field it is, so that the host can turn it back.
            target: std::ptr::from_ref(self.target).cast(),
            name: Str::new(&self.name),
            entry: self.entry,
            stage,
        }
    }
}
