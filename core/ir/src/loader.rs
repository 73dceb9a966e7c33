//! Fills a new function. Readers are trusted with handles, so nothing here is checked or journaled.

use crate::spare::Spare;
use crate::{Annotations, BlockDetail, Entry, Function, Header, NewInst, Node, Objects, Quoting, Value};
use hashbrown::HashMap;
use mirplug_abi::*;
use mirplug_target::{Convention, Subtarget};

/// A function that is being read. It dereferences to what has been read so far.
pub struct Loader {
    pub(crate) function: Function,
    last_block: Block,
}

impl Loader {
    /// The most names that may get numbers, chosen so that each number fits a 16-bit handle.
    pub const MAX_NUMBERED_NAMES: usize = 60_000;

    /// An empty function, with room for about `insts` instructions.
    pub fn new(name: &str, target: &'static Subtarget, insts: usize) -> Self {
        let spare = Spare::with_room(insts);
        let function = Function {
            name: name.to_owned(),
            target,
            header: Header::default(),
            gains: Default::default(),
            restated_values: Default::default(),
            names: spare.names,
            insts: spare.insts,
            detached_count: 0,
            dialect: None,
            operands: spare.operands,
            links: spare.links,
            accesses: spare.accesses,
            vregs: spare.vregs,
            blocks: spare.blocks,
            block_details: spare.block_details,
            entry: Block::NONE,
            objects: Objects::default(),
            annotations: HashMap::new(),
            vreg_details: HashMap::new(),
            origins: spare.origins,
            numbered_names: Vec::new(),
            name_numbers: HashMap::new(),
            next_vreg_number: 0,
            next_block_number: 0,
            convention: Default::default(),
            is_allocated: false,
            ssa: true,
            constants: Default::default(),
            ir: Default::default(),
            has_sound_values: true,
            is_waived: false,
            journal: spare.journal,
            block_places: Default::default(),
            late_block: Block::NONE,
            overwritten_edges: Vec::new(),
            overwritten_live_ins: Vec::new(),
            flow: Default::default(),
        };
        Self { function, last_block: Block::NONE }
    }

    /// The name for `text`.
    #[inline]
    pub fn intern(&mut self, text: &str) -> Name {
        self.function.intern(text)
    }

    /// Makes the names from `PREFIX0` on. The first such series starts at [`FIRST_IN_SERIES`](crate::FIRST_IN_SERIES).
    pub fn add_series(&mut self, prefix: &'static str, length: u32) {
        self.function.names.add_series(prefix, length);
    }

    /// A number for a name that the description lacks. `None` past [`Self::MAX_NUMBERED_NAMES`].
    pub fn undescribed(&mut self, space: Namespace, text: &str) -> Option<u32> {
        Some(self.target.count(space) + u32::from(self.function.number_name(text)?))
    }

    /// The value of [`Operand::flags`] for `target-flags(text)`. `None` past [`Self::MAX_NUMBERED_NAMES`].
    pub fn target_flags(&mut self, text: &str) -> Option<u16> {
        self.function.number_target_flags(text)
    }

    /// Makes a virtual register that has `name`, or else `number`.
    #[inline(always)]
    pub fn add_vreg(&mut self, number: u32, name: Name) -> VReg {
        let function = &mut self.function;
        if name == Name::NONE {
            function.next_vreg_number = function.next_vreg_number.max(number.saturating_add(1));
        }
        function.vregs.push(VRegRecord { number, name, ..VRegRecord::default() });
        VReg(function.vregs.len() as u32 - 1)
    }

    /// A virtual register, to set its type, class or bank.
    #[inline]
    pub fn vreg_mut(&mut self, vreg: VReg) -> &mut VRegRecord {
        &mut self.function.vregs[vreg.index()]
    }

    /// Keeps the spelling of an entry of `registers` that has more than a class.
    pub fn set_vreg_detail(&mut self, vreg: VReg, entry: Node) {
        self.function.vreg_details.insert(vreg, entry);
    }

    /// Makes a block that has no place yet, so that branches can name it.
    pub fn add_block(&mut self, number: u32) -> Block {
        self.function.next_block_number = self.next_block_number.max(number.saturating_add(1));
        self.function.blocks.push(BlockRecord { number, ..BlockRecord::default() });
        self.function.block_details.push(BlockDetail::default());
        Block(self.blocks.len() as u32 - 1)
    }

    /// Lays a block out after all others.
    pub fn place_block(&mut self, block: Block, flags: BlockFlags) {
        let prev = std::mem::replace(&mut self.last_block, block);
        match prev.get() {
            Some(prev) => self.function.blocks[prev.index()].next = block,
            None => self.function.entry = block,
        }
        let record = &mut self.function.blocks[block.index()];
        (record.prev, record.flags) = (prev, flags);
    }

    /// A block's label, successors and live-ins, to fill in.
    pub fn block_detail_mut(&mut self, block: Block) -> &mut BlockDetail {
        &mut self.function.block_details[block.index()]
    }

    /// Adds an instruction, read at byte `origin`, to the end of `block`.
    #[inline(always)]
    pub fn append(&mut self, block: Block, new: &NewInst, origin: u32) -> Inst {
        self.insert(Position { block, before: Inst::NONE }, new, origin)
    }

    /// Adds an instruction anywhere.
    #[inline(always)]
    pub fn insert(&mut self, at: Position, new: &NewInst, origin: u32) -> Inst {
        self.function.origins.push(origin);
        self.function.add(at, new)
    }

    /// Says that all read so far stood at byte `origin`, for a body that was not read from the file's own text.
    pub fn set_all_origins(&mut self, origin: u32) {
        self.function.origins.fill(origin);
        self.function.block_details.iter_mut().for_each(|detail| detail.origin = origin);
    }

    /// Sets its reserved and callee-saved registers, for a reader that knows them.
    pub fn set_convention(&mut self, convention: Convention) {
        self.function.convention = Some(convention).into();
    }

    /// Numbers the registers that were made with the number `u32::MAX`, after all others.
    pub fn number_temporaries(&mut self) {
        let vregs = &mut self.function.vregs;
        let mut next = vregs.iter().filter_map(|vreg| vreg.number.checked_add(1)).max().unwrap_or(0);
        for vreg in vregs.iter_mut().filter(|vreg| vreg.number == u32::MAX) {
            vreg.number = next;
            next = next.saturating_add(1);
        }
        self.function.next_vreg_number = next;
    }

    /// An instruction's annotations, to fill in.
    pub fn annotations_mut(&mut self, inst: Inst) -> &mut Annotations {
        self.function.annotations.entry(inst).or_default()
    }

    /// [`Self::finish`] for a function of LLVM IR, whose name stands at byte `at`.
    pub fn finish_llvm_ir(self, at: u32, is_plain_name: bool) -> Function {
        let text = |text: &str, quoting| Value::Scalar(text.into(), quoting);
        let name = Entry::new("name", text(self.name(), if is_plain_name { Quoting::Plain } else { Quoting::Double }));
        let tracked = Entry::new("tracksRegLiveness", text("true", Quoting::Plain));
        let entries = vec![name, tracked, Entry::new("body", Value::Modelled)];
        let spelling = Node { at: 0, value: Value::Map { flow: false, entries } };
        let info = FunctionInfo { align: 1, flags: FunctionFlags::TRACKS_LIVENESS };
        self.finish(Header { name_origin: at, info, spelling, ..Header::default() }, Objects::default())
    }

    /// Works out what the text left to be inferred, and returns the function.
    pub fn finish(self, header: Header, objects: Objects) -> Function {
        let mut function = Function { header, objects, ..self.function };
        for index in 0..function.blocks.len() {
            let block = Block(index as u32);
            if !function.block_detail(block).successors_known {
                let successors = function.implied_successors(block);
                let detail = &mut function.block_details[index];
                (detail.successors, detail.successors_known) = (successors, function.target.is_described());
            }
        }
        let mut next = function.entry;
        while let Some(block) = next.get() {
            for index in 0..function.block_detail(block).successors.len() {
                let successor = function.block_detail(block).successors[index];
                function.block_details[successor.index()].predecessors.push(block);
            }
            next = function.block(block).next;
        }
        let stated = function.header.info.flags;
        function.is_waived = stated.has(FunctionFlags::FAILS_VERIFICATION | FunctionFlags::FAILED_ISEL);
        if function.convention.get().is_some() && function.hides_reads() {
            function.convention = None.into();
        }
        function.is_allocated =
            stated.has(FunctionFlags::NO_VREGS) && function.header.stage.is_none_or(|stage| stage.has(Stage::POST_RA));
        function.header.info.flags |= inferred_flags(&function);
        function.ssa = function.header.info.flags.has(FunctionFlags::IS_SSA);
        function
    }
}

/// Those that hold, of the properties that the input leaves to the body.
fn inferred_flags(function: &Function) -> FunctionFlags {
    type Test = fn(&Function) -> bool;
    let tests: [(FunctionFlags, Test); 4] = [
        (FunctionFlags::IS_SSA, looks_like_ssa),
        (FunctionFlags::NO_VREGS, |f| f.vregs.is_empty()),
        (FunctionFlags::NO_PHIS, |f| !f.insts.iter().any(|inst| inst.opcode.is_phi())),
        (FunctionFlags::HAS_FAKE_USES, |f| f.insts.iter().any(|inst| inst.opcode == Opcode::FAKE_USE)),
    ];
    let holding = tests.into_iter().filter(|(flag, holds)| function.header.unstated.has(*flag) && holds(function));
    holding.fold(FunctionFlags::NONE, |all, (flag, _)| all | flag)
}

fn looks_like_ssa(function: &Function) -> bool {
    function.vregs.iter().all(|vreg| {
        function.chain(vreg.first_def).enumerate().all(|(nth, (_, def))| nth == 0 && def.sub_reg() == SubReg::NONE)
    })
}

impl std::ops::Deref for Loader {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        &self.function
    }
}
