//! The function that a pass runs on.

#![allow(unsafe_code)]

use crate::host::{Optional, tables};
use crate::{Cursor, Draft, Error, Flow, InstRef, Result, Target};
use mirplug_abi::*;
use std::cell::RefCell;

/// A machine function. Reading with a handle that it never gave out panics; editing with one is an error.
///
/// What is read borrows the function, so gather handles first and edit afterwards, or use a [`Cursor`]:
///
/// ```
/// # use mirplug_sdk::prelude::*;
/// fn drop_markers(f: &mut Function) -> Result {
///     let markers: Vec<Inst> = f.all_insts().filter(|inst| inst.opcode() == Opcode::KILL).map(InstRef::id).collect();
///     markers.into_iter().try_for_each(|marker| f.erase(marker))
/// }
/// ```
///
/// ```compile_fail,E0502
/// # use mirplug_sdk::prelude::*;
/// fn stale(f: &mut Function, id: Inst) -> Result<Opcode> {
///     let inst = f.inst(id);
///     f.erase(id)?;
///     Ok(inst.opcode())
/// }
/// ```
#[doc(alias = "MachineFunction", alias = "MachineRegisterInfo")]
pub struct Function {
    pub(crate) view: *mut FunctionView<'static>,
    target: Target,
    edits: &'static Optional<EditTable>,
    /// No operand before this slot is marked `killed`.
    unkilled: usize,
    /// For each block, the last phi that a search for its start has passed. A pass may search once for each phi.
    seen_phis: RefCell<Vec<Inst>>,
}

/// A place for an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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

impl From<Position> for At {
    fn from(Position { block, before }: Position) -> Self {
        before.get().map_or(Self::End(block), Self::Before)
    }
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

fn is_kill(operand: &Operand) -> bool {
    operand.reg_flags().has(RegFlags::KILLED)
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
        Self { view, target, edits: &tables().edit, unkilled: 0, seen_phis: RefCell::default() }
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
    pub fn block_bound(&self) -> usize {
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
    #[inline]
    pub fn inst_bound(&self) -> usize {
        self.view().insts.len()
    }

    /// An instruction.
    #[inline(always)]
    #[track_caller]
    pub fn inst(&self, inst: Inst) -> InstRef<'_> {
        InstRef::new(self, inst, record(self.view().insts, inst.index(), "instruction"))
    }

    #[inline]
    pub(crate) fn operation(&self, inst: Inst) -> Option<&Operation<'_>> {
        // SAFETY: the answer is null, or a row that lives until the pass returns.
        unsafe { (tables().query.operation)(self.view, inst).as_ref() }
    }

    pub(crate) fn operation_facts(&self, inst: Inst) -> OperationFacts {
        // SAFETY: the view is the running pass's.
        unsafe { (tables().operations.facts)(self.view, inst) }
    }

    pub(crate) fn print(&self, inst: Inst) -> String {
        // SAFETY: the text is copied before the next call.
        unsafe { (tables().query.print)(self.view, inst) }.as_str().to_owned()
    }

    /// One more than the largest [`VReg`], to size a side table.
    pub fn vreg_bound(&self) -> usize {
        self.view().vregs.len()
    }

    #[inline(always)]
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
    #[inline]
    pub fn bank(&self, vreg: VReg) -> Bank {
        self.vreg(vreg).bank
    }

    /// A virtual register's type; `NONE` unless it is generic.
    #[inline(always)]
    pub fn ty(&self, vreg: VReg) -> Type {
        self.vreg(vreg).ty
    }

    /// The instruction that defines a virtual register, if exactly one operand does.
    #[inline(always)]
    #[doc(alias = "getVRegDef")]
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
    #[doc(alias = "use_nodbg_operands")]
    pub fn uses(&self, vreg: VReg) -> impl Iterator<Item = Use> {
        self.chain(self.vreg(vreg).first_use)
    }

    /// The operands of debug instructions that name a virtual register.
    #[inline]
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
    #[doc(alias = "hasOneNonDBGUse")]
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
        unsafe { (self.edits.intern)(self.view, Str::new(text)) }
    }

    /// Makes a virtual register in a class.
    #[doc(alias = "createVirtualRegister")]
    pub fn new_vreg(&mut self, class: RegClass) -> Result<VReg> {
        self.new_constrained(class, Bank::NONE, Type::NONE)
    }

    /// Makes a generic virtual register.
    #[inline]
    pub fn new_generic(&mut self, ty: Type, bank: Bank) -> Result<VReg> {
        self.new_constrained(RegClass::NONE, bank, ty)
    }

    #[inline]
    fn new_constrained(&mut self, class: RegClass, bank: Bank, ty: Type) -> Result<VReg> {
        // SAFETY: as in `intern`.
        unsafe { (self.edits.new_vreg)(self.view, class, bank, ty) }.get().ok_or_else(|| self.refusal())
    }

    /// Puts a virtual register in a class.
    pub fn set_class(&mut self, vreg: VReg, class: RegClass) -> Result {
        // SAFETY: as in `intern`.
        let status = unsafe { (self.edits.constrain)(self.view, vreg, class, Bank::NONE, self.ty(vreg)) };
        self.outcome(status)
    }

    /// Makes an instruction. Unless the draft has a source location, it takes that of its neighbour.
    #[inline]
    pub fn insert(&mut self, at: At, mut draft: Draft) -> Result<Inst> {
        let position = self.position(at);
        let neighbour = if let At::After(inst) = at { Some(inst) } else { position.before.get() };
        draft.complete(&self.target, neighbour.map(|inst| self.inst(inst)));
        self.insert_spec(position, &draft.spec())
    }

    /// Makes an instruction that lacks nothing.
    #[inline]
    pub(crate) fn insert_spec(&mut self, at: Position, spec: &InstSpec) -> Result<Inst> {
        // SAFETY: as in `intern`; the spec lives for the call.
        unsafe { (self.edits.insert)(self.view, at, spec) }.get().ok_or_else(|| self.refusal())
    }

    /// Rewrites an instruction in place. It keeps its handle, source location, symbols and call-site information.
    #[inline]
    pub fn replace(&mut self, inst: Inst, mut draft: Draft) -> Result {
        draft.complete(&self.target, Some(self.inst(inst)));
        self.replace_with_spec(inst, &draft.spec())
    }

    /// The same for an instruction that has only a generic opcode and operands, and so needs no draft.
    #[inline]
    pub(crate) fn replace_generic(&mut self, inst: Inst, opcode: Opcode, operands: &[Operand]) -> Result {
        let (operands, debug_location) = (Array::new(operands), self.inst(inst).debug_location());
        let spec = InstSpec { operands, accesses: Array::default(), opcode, flags: InstFlags::NONE, debug_location };
        self.replace_with_spec(inst, &spec)
    }

    #[inline]
    fn replace_with_spec(&mut self, inst: Inst, spec: &InstSpec) -> Result {
        // SAFETY: as in `insert_spec`.
        let status = unsafe { (self.edits.replace)(self.view, inst, spec) };
        self.outcome(status)
    }

    /// Changes one operand.
    #[inline]
    pub fn set_operand(&mut self, inst: Inst, index: usize, operand: Operand) -> Result {
        if operand.reg_flags().has(RegFlags::KILLED) {
            self.unkilled = 0;
        }
        // SAFETY: as in `intern`.
        let status =
            unsafe { (self.edits.set_operand)(self.view, inst, index.try_into().unwrap_or(u32::MAX), operand) };
        self.outcome(status)
    }

    /// Moves an instruction.
    #[doc(alias = "splice")]
    pub fn relocate(&mut self, inst: Inst, to: At) -> Result {
        // SAFETY: as in `intern`.
        let status = unsafe { (self.edits.relocate)(self.view, inst, self.position(to)) };
        self.outcome(status)
    }

    /// Removes an instruction.
    #[inline]
    #[doc(alias = "eraseFromParent")]
    pub fn erase(&mut self, inst: Inst) -> Result {
        // SAFETY: as in `intern`.
        let status = unsafe { (self.edits.erase)(self.view, inst) };
        self.outcome(status)
    }

    /// Makes everything that reads `old`, debug instructions included, read `new`.
    #[doc(alias = "replaceRegWith")]
    pub fn replace_uses(&mut self, old: VReg, new: VReg) -> Result {
        let mut readers = smallvec::SmallVec::<[Use; 8]>::new();
        self.uses(old).chain(self.debug_uses(old)).for_each(|reader| readers.push(reader));
        for &Use { inst, index, operand } in &readers {
            self.set_operand(inst, index, Operand { id: Reg::from(new).0, ..operand })?;
        }
        self.clear_kills(new)
    }

    /// Drops the `killed` flags of a virtual register, as is needed once it lives longer.
    #[doc(alias = "clearKillFlags")]
    pub fn clear_kills(&mut self, vreg: VReg) -> Result {
        // Walking a long list again for each use that joins it would be quadratic.
        const MANY_USES: usize = 32;
        let first_suspect = self.uses(vreg).enumerate().find(|(nth, read)| *nth == MANY_USES || is_kill(&read.operand));
        if first_suspect.is_none_or(|(nth, _)| nth == MANY_USES && self.has_no_kills()) {
            return Ok(());
        }
        let kills: smallvec::SmallVec<[Use; 4]> = self.uses(vreg).filter(|read| is_kill(&read.operand)).collect();
        kills
            .into_iter()
            .try_for_each(|kill| self.set_operand(kill.inst, kill.index, kill.operand.without_flags(RegFlags::KILLED)))
    }

    /// Looks at each operand only once in a pass.
    fn has_no_kills(&mut self) -> bool {
        let unseen = &self.view().operands.as_slice()[self.unkilled..];
        self.unkilled += unseen.iter().take_while(|operand| !is_kill(operand)).count();
        self.unkilled == self.view().operands.len()
    }

    /// The block that a point lies in.
    pub fn block_at(&self, at: At) -> Block {
        self.position(at).block
    }

    /// The instruction just after a point, unless its block ends there.
    pub fn inst_at(&self, at: At) -> Option<InstRef<'_>> {
        self.position(at).before.get().map(|inst| self.inst(inst))
    }

    #[inline]
    pub(crate) fn position(&self, at: At) -> Position {
        match at {
            At::Before(inst) => Position { block: self.inst(inst).block(), before: inst },
            At::After(inst) => {
                let inst = self.inst(inst);
                Position { block: inst.block(), before: inst.next().map_or(Inst::NONE, |next| next.id()) }
            }
            At::Start(block) => Position { block, before: self.past_leaders(block) },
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

    /// The first instruction of a block that need not come first.
    fn past_leaders(&self, block: Block) -> Inst {
        let must_lead = |inst: &InstRef| {
            inst.opcode().is_phi()
                || matches!(inst.opcode(), Opcode::EH_LABEL | Opcode::G_LANDING_PAD | Opcode::G_ARGUMENTS)
        };
        const MANY_PHIS: usize = 32;
        if let Some(found) = self.insts(block).take(MANY_PHIS).find(|inst| !must_lead(inst)) {
            return found.id();
        }
        let mut seen = self.seen_phis.borrow_mut();
        let is_phi_here = |phi: &InstRef| phi.block() == block && phi.opcode().is_phi();
        // Phis come first in a sound block, so the walk can go on from any of them.
        let resumed = seen.get(block.index()).and_then(|phi| Some(self.inst(phi.get()?))).filter(is_phi_here);
        let first = resumed.or_else(|| self.insts(block).next());
        let found = std::iter::successors(first, |inst| inst.next()).find(|inst| !must_lead(inst));
        if let Some(last) = found.and_then(InstRef::prev) {
            let length = seen.len().max(block.index() + 1);
            seen.resize(length, Inst::NONE);
            seen[block.index()] = last.id();
        }
        found.map_or(Inst::NONE, InstRef::id)
    }

    #[inline]
    pub(crate) fn outcome(&self, status: Status) -> Result {
        if status == Status::OK { Ok(()) } else { Err(self.refusal()) }
    }

    #[cold]
    pub(crate) fn refusal(&self) -> Error {
        // SAFETY: the text is copied before the next edit.
        Error::new(format_args!("an edit was refused: {}", unsafe { (self.edits.refusal)(self.view) }.as_str()))
    }
}
