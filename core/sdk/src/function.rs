//! The function that a pass runs on.

#![allow(unsafe_code)]

use crate::host::tables;
use crate::{Cursor, Draft, Error, Flow, InstRef, Result, Target};
use mirplug_abi::*;

/// A machine function. Reading with a handle that it never gave out panics; editing with one is an error.
pub struct Function {
    pub(crate) view: *mut FunctionView<'static>,
    target: Target,
}

/// A place for an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum At {
    /// Just before an instruction.
    Before(Inst),
    /// Just after an instruction.
    After(Inst),
    /// At the start of a block, after its phis and whatever else must come first.
    Start(Block),
    /// At the end of a block, before its terminators.
    End(Block),
}

/// An operand that names a virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// Its instruction.
    pub inst: Inst,
    /// Its index there.
    pub index: usize,
    /// The operand.
    pub operand: Operand,
}

#[inline]
#[track_caller]
fn record<'a, T>(array: Array<'a, T>, index: usize, what: &str) -> &'a T {
    #[cold]
    #[track_caller]
    fn missing(index: usize, what: &str) -> ! {
        panic!("this function has no {what} with handle {index}")
    }
    match array.get(index) {
        Some(record) => record,
        None => missing(index, what),
    }
}

impl Function {
    /// # Safety
    /// `view` must be what the host gave to the running pass, and the result must not outlive that run.
    pub(crate) unsafe fn new(view: *mut FunctionView<'static>, target: Target) -> Self {
        Self { view, target }
    }

    #[inline]
    pub(crate) fn view(&self) -> &FunctionView<'_> {
        // SAFETY: the host changes the view and its arrays only in edits, which take `&mut self`.
        unsafe { &*self.view }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        self.view().name.as_str()
    }

    /// The stages of code generation that it could be at.
    pub fn stage(&self) -> Stage {
        self.view().stage
    }

    /// The target that it is compiled for.
    #[inline]
    pub fn target(&self) -> Target {
        self.target
    }

    /// A scalar in its header, by a path such as `frameInfo.hasCalls`.
    pub fn property(&self, path: &str) -> Option<&str> {
        // SAFETY: the view is the running pass's, and the answer lives until an edit.
        Some(unsafe { (tables().query.property)(self.view, Str::new(path)) }.as_str()).filter(|text| !text.is_empty())
    }

    /// The size of a pointer in an address space, and of an offset from one.
    pub fn pointer_size(&self, address_space: u32) -> PointerSize {
        // SAFETY: the view is the running pass's.
        unsafe { (tables().query.pointer_size)(self.view, address_space) }
    }

    /// The text that a name stands for.
    pub fn text(&self, name: Name) -> &str {
        // SAFETY: as in `property`.
        unsafe { (tables().query.text)(self.view, name) }.as_str()
    }

    /// Its blocks in layout order.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        std::iter::successors(self.view().entry.get(), |&block| self.block(block).next.get())
    }

    /// One more than the largest [`Block`], to size a side table.
    pub fn block_count(&self) -> usize {
        self.view().blocks.len()
    }

    /// A block's first and last instructions, neighbours, number and flags.
    #[inline]
    #[track_caller]
    pub fn block(&self, block: Block) -> &BlockRecord {
        record(self.view().blocks, block.index(), "block")
    }

    /// The blocks that a block leads to.
    pub fn successors(&self, block: Block) -> &[Block] {
        // SAFETY: as in `property`.
        unsafe { (tables().query.successors)(self.view, block) }.as_slice()
    }

    /// The blocks that lead to a block.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        // SAFETY: as in `property`.
        unsafe { (tables().query.predecessors)(self.view, block) }.as_slice()
    }

    /// Block order, dominators and cycles. The host computes them once.
    pub fn flow(&self) -> Flow<'_> {
        // SAFETY: as in `property`.
        Flow::new(unsafe { (tables().query.flow)(self.view) })
    }

    /// A block's instructions in order.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = InstRef<'_>> {
        std::iter::successors(self.block(block).first.get().map(|first| self.inst(first)), |inst| inst.next())
    }

    /// All instructions in layout order.
    pub fn all_insts(&self) -> impl Iterator<Item = InstRef<'_>> {
        self.blocks().flat_map(|block| self.insts(block))
    }

    /// One more than the largest [`Inst`], to size a side table.
    pub fn inst_count(&self) -> usize {
        self.view().insts.len()
    }

    /// An instruction.
    #[inline]
    #[track_caller]
    pub fn inst(&self, inst: Inst) -> InstRef<'_> {
        InstRef::new(self, inst, record(self.view().insts, inst.index(), "instruction"))
    }

    pub(crate) fn operation(&self, inst: Inst) -> Option<&Operation<'_>> {
        // SAFETY: the answer is null, or a row that lives until the pass returns.
        unsafe { (tables().query.operation)(self.view, inst).as_ref() }
    }

    pub(crate) fn print(&self, inst: Inst) -> String {
        // SAFETY: the text is copied before the next call.
        unsafe { (tables().query.print)(self.view, inst) }.as_str().to_owned()
    }

    /// One more than the largest [`VReg`], to size a side table.
    pub fn vreg_count(&self) -> usize {
        self.view().vregs.len()
    }

    #[inline]
    #[track_caller]
    fn vreg(&self, vreg: VReg) -> &VRegRecord {
        record(self.view().vregs, vreg.index(), "virtual register")
    }

    /// A virtual register's class; `NONE` while it is generic.
    #[inline]
    pub fn class(&self, vreg: VReg) -> RegClass {
        self.vreg(vreg).class
    }

    /// A virtual register's bank.
    pub fn bank(&self, vreg: VReg) -> Bank {
        self.vreg(vreg).bank
    }

    /// A virtual register's type; `NONE` unless it is generic.
    #[inline]
    pub fn ty(&self, vreg: VReg) -> Type {
        self.vreg(vreg).ty
    }

    /// The instruction that defines a virtual register, if exactly one operand does.
    #[inline]
    pub fn def(&self, vreg: VReg) -> Option<InstRef<'_>> {
        let link = self.view().links.get(self.vreg(vreg).first_def.index())?;
        (link.next == Slot::NONE).then(|| self.inst(link.inst))
    }

    /// The operands that define a virtual register, in no set order.
    pub fn defs(&self, vreg: VReg) -> impl Iterator<Item = Use> {
        self.chain(self.vreg(vreg).first_def)
    }

    /// The operands that read a virtual register, in no set order. Debug instructions are left out.
    #[inline]
    pub fn uses(&self, vreg: VReg) -> impl Iterator<Item = Use> {
        self.chain(self.vreg(vreg).first_use)
    }

    /// The operands of debug instructions that name a virtual register.
    pub fn debug_uses(&self, vreg: VReg) -> impl Iterator<Item = Use> {
        self.chain(self.vreg(vreg).first_debug_use)
    }

    /// Whether nothing but debug instructions reads a virtual register.
    #[inline]
    pub fn is_unused(&self, vreg: VReg) -> bool {
        self.vreg(vreg).first_use == Slot::NONE
    }

    /// The one operand that reads a virtual register, if there is exactly one.
    #[inline]
    pub fn only_use(&self, vreg: VReg) -> Option<Use> {
        let mut uses = self.uses(vreg);
        uses.next().filter(|_| uses.next().is_none())
    }

    #[inline]
    fn chain(&self, mut slot: Slot) -> impl Iterator<Item = Use> {
        let view = self.view();
        std::iter::from_fn(move || {
            let (link, &operand) = (view.links.get(slot.index())?, view.operands.get(slot.index())?);
            let index = (slot.0 - view.insts.get(link.inst.index())?.first_operand) as usize;
            slot = link.next;
            Some(Use { inst: link.inst, index, operand })
        })
    }

    /// Walks all instructions in layout order, and allows edits on the way.
    pub fn cursor(&mut self) -> Cursor<'_> {
        Cursor::new(self)
    }

    /// The name for a text.
    pub fn intern(&mut self, text: &str) -> Name {
        // SAFETY: the view is the running pass's, and `&mut self` shows that nothing borrows its arrays.
        unsafe { (tables().edit.intern)(self.view, Str::new(text)) }
    }

    /// Makes a virtual register in a class.
    pub fn new_vreg(&mut self, class: RegClass) -> Result<VReg> {
        self.new_constrained(class, Bank::NONE, Type::NONE)
    }

    /// Makes a generic virtual register.
    pub fn new_generic(&mut self, ty: Type, bank: Bank) -> Result<VReg> {
        self.new_constrained(RegClass::NONE, bank, ty)
    }

    fn new_constrained(&mut self, class: RegClass, bank: Bank, ty: Type) -> Result<VReg> {
        // SAFETY: as in `intern`.
        unsafe { (tables().edit.new_vreg)(self.view, class, bank, ty) }.get().ok_or_else(|| self.refusal())
    }

    /// Puts a virtual register in a class.
    pub fn set_class(&mut self, vreg: VReg, class: RegClass) -> Result {
        // SAFETY: as in `intern`.
        let status = unsafe { (tables().edit.constrain)(self.view, vreg, class, Bank::NONE, self.ty(vreg)) };
        self.outcome(status)
    }

    /// Makes an instruction. Unless the draft has a source location, it takes that of its neighbour.
    pub fn insert(&mut self, at: At, draft: Draft) -> Result<Inst> {
        let neighbour =
            if let At::After(inst) | At::Before(inst) = at { Some(inst) } else { self.position(at).before.get() };
        let draft = draft.completed(&self.target, neighbour.map(|inst| self.inst(inst)));
        self.insert_complete(at, &draft)
    }

    /// Makes an instruction from a draft that lacks nothing.
    #[inline]
    pub(crate) fn insert_complete(&mut self, at: At, draft: &Draft) -> Result<Inst> {
        // SAFETY: as in `intern`; the draft lives for the call.
        unsafe { (tables().edit.insert)(self.view, self.position(at), &draft.spec()) }
            .get()
            .ok_or_else(|| self.refusal())
    }

    /// Rewrites an instruction in place. It keeps its handle, source location, symbols and call-site information.
    pub fn replace(&mut self, inst: Inst, draft: Draft) -> Result {
        let draft = draft.completed(&self.target, Some(self.inst(inst)));
        // SAFETY: as in `insert`.
        let status = unsafe { (tables().edit.replace)(self.view, inst, &draft.spec()) };
        self.outcome(status)
    }

    /// Changes one operand.
    #[inline]
    pub fn set_operand(&mut self, inst: Inst, index: usize, operand: Operand) -> Result {
        // SAFETY: as in `intern`.
        let status =
            unsafe { (tables().edit.set_operand)(self.view, inst, index.try_into().unwrap_or(u32::MAX), operand) };
        self.outcome(status)
    }

    /// Moves an instruction.
    pub fn relocate(&mut self, inst: Inst, to: At) -> Result {
        // SAFETY: as in `intern`.
        let status = unsafe { (tables().edit.relocate)(self.view, inst, self.position(to)) };
        self.outcome(status)
    }

    /// Removes an instruction.
    #[inline]
    pub fn erase(&mut self, inst: Inst) -> Result {
        // SAFETY: as in `intern`.
        let status = unsafe { (tables().edit.erase)(self.view, inst) };
        self.outcome(status)
    }

    /// Makes everything that reads `old`, debug instructions included, read `new`.
    pub fn replace_uses(&mut self, old: VReg, new: VReg) -> Result {
        let readers: smallvec::SmallVec<[Use; 8]> = self.uses(old).chain(self.debug_uses(old)).collect();
        for Use { inst, index, operand } in readers {
            self.set_operand(inst, index, Operand { id: Reg::from(new).0, ..operand })?;
        }
        self.clear_kills(new)
    }

    /// Drops the `killed` flags of a virtual register, as is needed once it lives longer.
    pub fn clear_kills(&mut self, vreg: VReg) -> Result {
        let kills: smallvec::SmallVec<[Use; 4]> =
            self.uses(vreg).filter(|read| read.operand.reg_flags().has(RegFlags::KILLED)).collect();
        kills
            .into_iter()
            .try_for_each(|kill| self.set_operand(kill.inst, kill.index, kill.operand.without_flags(RegFlags::KILLED)))
    }

    pub(crate) fn position(&self, at: At) -> Position {
        match at {
            At::Before(inst) => Position { block: self.inst(inst).block(), before: inst },
            At::After(inst) => {
                let inst = self.inst(inst);
                Position { block: inst.block(), before: inst.next().map_or(Inst::NONE, |next| next.id()) }
            }
            At::Start(block) => {
                let must_lead = |inst: &InstRef| {
                    inst.opcode().is_phi()
                        || matches!(inst.opcode(), Opcode::EH_LABEL | Opcode::G_LANDING_PAD | Opcode::G_ARGUMENTS)
                };
                Position {
                    block,
                    before: self.insts(block).find(|inst| !must_lead(inst)).map_or(Inst::NONE, InstRef::id),
                }
            }
            At::End(block) => {
                let last = self.block(block).last.get().map(|last| self.inst(last));
                let backwards = std::iter::successors(last, |inst| inst.prev());
                let is_terminator = |inst: &InstRef| {
                    std::iter::once(*inst).chain(inst.bundled()).any(|part| part.has(Properties::TERMINATOR))
                };
                let heads = backwards.filter(|inst| !inst.flags().has(InstFlags::BUNDLED) && !inst.opcode().is_debug());
                Position { block, before: heads.take_while(is_terminator).last().map_or(Inst::NONE, InstRef::id) }
            }
        }
    }

    #[inline]
    pub(crate) fn outcome(&self, status: Status) -> Result {
        if status == Status::OK { Ok(()) } else { Err(self.refusal()) }
    }

    #[cold]
    pub(crate) fn refusal(&self) -> Error {
        // SAFETY: the text is copied before the next edit.
        Error::new(format_args!("an edit was refused: {}", unsafe { (tables().edit.refusal)(self.view) }.as_str()))
    }
}
