//! Makes instructions at one point, in order.

use crate::Result;
use mirplug_abi::*;
use mirplug_ir::{Function, NewInst, refuse};
use smallvec::SmallVec;

/// A point of a function, at which code is being made.
pub struct Emitter<'f> {
    /// The function.
    pub f: &'f mut Function,
    pub(crate) at: Position,
    pub(crate) stage: Stage,
    debug_location: Name,
}

impl<'f> Emitter<'f> {
    /// Code at `at` takes the source location of its neighbour.
    pub fn new(f: &'f mut Function, at: Position, stage: Stage) -> Result<Self> {
        f.check_position(at)?;
        let neighbour = at.before.get().or(f.block(at.block).last.get());
        let debug_location = neighbour.map_or(Name::NONE, |inst| f.inst(inst).debug_location);
        Ok(Self { f, at, stage, debug_location })
    }

    /// Where the next instruction will go.
    pub fn position(&self) -> Position {
        self.at
    }

    pub(crate) fn is_allocated(&self) -> bool {
        self.stage.has(Stage::POST_RA)
    }

    pub(crate) fn opcode(&self, name: &str) -> Result<Opcode> {
        let found = self.f.target().find(Namespace::OPCODE, name).map(Opcode);
        found.map_or_else(|| refuse(format_args!("the target has no opcode `{name}`")), Ok)
    }

    pub(crate) fn emit(&mut self, name: &str, operands: &[Operand]) -> Result<Inst> {
        self.insert(self.opcode(name)?, operands, &[])
    }

    /// Makes an instruction, and adds the implicit registers of its opcode that `given` lacks. A virtual register that
    /// is not of its operand's class is copied.
    pub fn insert(&mut self, opcode: Opcode, given: &[Operand], accesses: &[MemoryAccess]) -> Result<Inst> {
        let (target, mut operands) = (self.f.target(), SmallVec::<[Operand; 12]>::from_slice(given));
        let (info, mut results) = (target.opcode_info(opcode), SmallVec::<[[Operand; 2]; 1]>::new());
        for (operand, wanted) in operands.iter_mut().zip(target.operand_infos(info).iter()) {
            let (wanted, own) = (target.operand_class(wanted), self.class_of(*operand));
            if own == RegClass::NONE || wanted == RegClass::NONE || target.fits(own, operand.sub_reg(), wanted) {
                continue;
            }
            let stand_in = self.f.new_vreg(wanted, Bank::NONE, Type::NONE)?;
            if operand.is_def() {
                results.push([std::mem::replace(operand, Operand::def(stand_in)), Operand::read(stand_in)]);
            } else {
                let copied = std::mem::replace(operand, Operand::read(stand_in));
                self.insert(Opcode::COPY, &[Operand::def(stand_in), copied], &[])?;
            }
        }
        let mut more: SmallVec<[Operand; 4]> = operands.iter().copied().filter(|it| it.is_implicit()).collect();
        operands.retain(|operand| !operand.is_implicit());
        let written = target.implicit_defs(info).iter().map(|&reg| Operand::def(reg));
        for declared in written.chain(target.implicit_uses(info).iter().map(|&reg| Operand::read(reg))) {
            let own = more.iter().position(|it| (it.id, it.is_def()) == (declared.id, declared.is_def()));
            operands.push(own.map_or(declared.with_flags(RegFlags::IMPLICIT), |index| more.remove(index)));
        }
        operands.extend(more);
        let new = NewInst { accesses, debug_location: self.debug_location, ..NewInst::new(opcode, &operands) };
        let inst = self.f.insert(self.at, &new)?;
        results.iter().try_for_each(|copy| self.insert(Opcode::COPY, copy, &[]).map(drop)).map(|()| inst)
    }

    fn class_of(&self, operand: Operand) -> RegClass {
        operand.vreg().and_then(|vreg| self.f.vregs().get(vreg.index())).map_or(RegClass::NONE, |record| record.class)
    }

    /// A register for a step on the way to `to`, which in SSA form can be written only once.
    pub(crate) fn step_towards(&mut self, to: Reg) -> Result<Reg> {
        let Some(class) = self.class_of(Operand::read(to)).get() else { return Ok(to) };
        self.f.new_vreg(class, Bank::NONE, Type::NONE).map(Reg::from)
    }
}
