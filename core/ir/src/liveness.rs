//! Which physical registers hold something that is still needed.
//!
//! As in LLVM, the blocks' lists of live-ins are trusted. A question walks forward only to the register's next read
//! or write, so nothing is cached and no edit can make an answer stale.

use crate::edit::Result;
use crate::{Edit, Function};
use mirplug_abi::*;

use smallvec::SmallVec;

type Units = SmallVec<[u16; 8]>;

impl Function {
    /// What stands against overwriting `reg` at a point. Where that cannot be known, everything does.
    pub fn register_state(&self, at: Position, reg: Reg) -> RegState {
        let anything = RegState::LIVE | RegState::RESERVED | RegState::CALLEE_SAVED;
        if self.check_position(at).is_err() || self.target.units_of(reg).is_empty() {
            return anything;
        }
        let live = if self.needed_units(at, reg, &[]).is_empty() { RegState::NONE } else { RegState::LIVE };
        live | self.register_role(reg)
    }

    /// The first register of a class that is free at a point, and overlaps none of `taken`.
    pub fn free_register(&self, at: Position, class: RegClass, taken: &[Reg]) -> Option<Reg> {
        self.physical_registers().filter(|&reg| self.target.class_contains(class, reg)).find(|&reg| {
            !taken.iter().any(|&other| self.target.overlap(reg, other))
                && self.register_role(reg) == RegState::NONE
                && self.register_state(at, reg) == RegState::NONE
        })
    }

    /// Works a block's live-ins out again, from its instructions and its successors' live-ins.
    pub fn update_live_ins(&mut self, block: Block) -> Result {
        self.check_block(block)?;
        self.set_live_ins(block, self.live_at(Position { block, before: self.block(block).first }))
    }

    /// Changes a block's list of live-ins.
    pub fn set_live_ins(&mut self, block: Block, live_ins: Vec<LiveIn>) -> Result {
        self.check_block(block)?;
        let old = std::mem::replace(&mut self.block_details[block.index()].live_ins, live_ins);
        self.overwritten_live_ins.push(old);
        self.journal.push(Edit::LiveIns(block));
        Ok(())
    }

    /// Whether a register that the allocator could hand out is live at a point. In SSA form, none may cross an edge.
    pub(crate) fn holds_allocatable(&self, at: Position) -> bool {
        self.live_at(at).iter().any(|live| self.classes_of(live.reg).any(|class| class.allocatable != 0))
    }

    /// What a block that started at a point would list as its live-ins.
    fn live_at(&self, start: Position) -> Vec<LiveIn> {
        if !self.tracks_liveness() {
            return Vec::new();
        }
        let (block, restored) = (start.block, self.restored_registers());
        let passed_on = self.block_detail(block).successors.iter().flat_map(|&next| &self.block_detail(next).live_ins);
        let read = self.insts(block).flat_map(|inst| self.operands(inst)).filter(|operand| reads(operand));
        let mut named: Vec<Reg> = (passed_on.map(|live| live.reg).chain(restored.iter().copied()))
            .chain(read.map(|operand| Reg(operand.id)))
            .filter(|&reg| !self.convention().is_some_and(|convention| convention.reserves(reg)))
            .collect();
        named.sort_unstable();
        named.dedup();

        let mut live = Vec::new();
        for reg in named {
            let needed = self.needed_units(start, reg, &restored);
            if needed.len() == self.target.units_of(reg).len() {
                live.push(reg);
            } else if !needed.is_empty() {
                live.extend(self.physical_registers().filter(|&part| is_within(self.target.units_of(part), &needed)));
            }
        }
        // Of registers with the same units, such as `$eax` and `$rax`, the widest stays.
        live.sort_by_key(|&reg| {
            std::cmp::Reverse((self.target.units_of(reg).len(), self.classes_of(reg).map(|class| class.bits).max()))
        });
        let mut live_ins: Vec<LiveIn> = Vec::new();
        for reg in live {
            if !live_ins.iter().any(|whole| is_within(self.target.units_of(reg), self.target.units_of(whole.reg))) {
                live_ins.push(LiveIn { reg, lanes: u64::MAX });
            }
        }
        live_ins.sort_by_key(|live| live.reg);
        live_ins
    }

    fn register_role(&self, reg: Reg) -> RegState {
        let Some(convention) = self.convention() else {
            // No convention that we may meet keeps the flags across a call, apart from an interrupt's, whose return does.
            let is_flags = reg == self.target.flags_register;
            return if is_flags { RegState::NONE } else { RegState::RESERVED | RegState::CALLEE_SAVED };
        };
        let is_saved =
            self.is_outlined() || convention.callee_saved.iter().any(|&saved| self.target.overlap(saved, reg));
        let flag = |holds, flag| if holds { flag } else { RegState::NONE };
        flag(convention.reserves(reg), RegState::RESERVED) | flag(is_saved, RegState::CALLEE_SAVED)
    }

    /// The units of `reg` that may be read after `at` before they are written. A return also reads `restored`.
    fn needed_units(&self, at: Position, reg: Reg, restored: &[Reg]) -> Units {
        let (mut open, mut needed) = (Units::from_slice(self.target.units_of(reg)), Units::new());
        let mut read = |open: &mut Units, reg: Reg| {
            let units = self.target.units_of(reg);
            needed.extend(open.iter().copied().filter(|unit| units.contains(unit)));
            open.retain(|unit| !units.contains(unit));
        };
        let entering = |block: Block| {
            let listed = self.block_detail(block).live_ins.iter().map(|live| live.reg);
            listed.chain((!self.tracks_liveness()).then_some(reg))
        };
        for inst in std::iter::successors(at.before.get(), |&inst| self.inst(inst).next.get()) {
            let (operands, properties) = (self.operands(inst), self.opcode_info(inst).properties);
            if open.is_empty() {
                break;
            } else if self.inst(inst).opcode.is_debug() {
                continue;
            }
            operands.iter().filter(|operand| reads(operand)).for_each(|operand| read(&mut open, Reg(operand.id)));
            // A branch leaves before the instructions after it have written anything.
            let targets = operands.iter().filter_map(|operand| operand.as_block());
            targets
                .filter(|_| !self.inst(inst).opcode.is_phi())
                .flat_map(entering)
                .for_each(|reg| read(&mut open, reg));
            if properties.has(Properties::RETURN) {
                self.is_outlined().then(|| read(&mut open, reg));
                restored.iter().for_each(|&reg| read(&mut open, reg));
            }
            if !self.overstates_writes(inst) {
                for written in operands.iter().filter(|operand| operand.is_def()) {
                    open.retain(|unit| !self.target.units_of(Reg(written.id)).contains(unit));
                }
            }
        }
        self.block_detail(at.block)
            .successors
            .iter()
            .flat_map(|&next| entering(next))
            .for_each(|reg| read(&mut open, reg));
        needed
    }

    /// A bundle's header only sums up what its members write, and they may read it first. x86's `VZEROUPPER` lists
    /// every `$ymm` register, and keeps their low halves.
    fn overstates_writes(&self, inst: Inst) -> bool {
        let opcode = self.inst(inst).opcode;
        opcode == Opcode::BUNDLE || self.spelling(Namespace::OPCODE, opcode.0) == b"VZEROUPPER"
    }

    /// Such a function is a piece of its callers, which may go on to read any register.
    fn is_outlined(&self) -> bool {
        self.header.info.flags.has(FunctionFlags::IS_OUTLINED)
    }

    fn classes_of(&self, reg: Reg) -> impl Iterator<Item = &ClassInfo> {
        self.target.classes.iter().filter(move |class| self.target.set_contains(class.members, reg.0 as usize))
    }

    fn physical_registers(&self) -> impl Iterator<Item = Reg> + use<> {
        (1..self.target.registers.len() as u32).map(Reg)
    }
}

fn reads(operand: &Operand) -> bool {
    operand.reg().is_some_and(Reg::is_physical) && !operand.reg_flags().has(RegFlags::DEF | RegFlags::UNDEF)
}

fn is_within(part: &[u16], whole: &[u16]) -> bool {
    !part.is_empty() && part.iter().all(|unit| whole.contains(unit))
}
