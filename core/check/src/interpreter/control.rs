//! Follows a function's blocks, branches and phis.

use super::effects::{Effects, May};
use super::events::{Action, Standing};
use super::float;
use super::machine::Machine;
use super::stop::{Run, Stop};
use super::value::Value;
use mirplug_abi::{AttributePlace, Block, Inst, Namespace, Opcode as Op, Operand, Properties, Type};
use mirplug_ir::llvm_ir::Construct;

const MAX_STEPS: u64 = 20_000;
/// How many times that the second version may take, since splitting vectors multiplies the steps.
const PATIENCE: u64 = 64;

impl Machine<'_> {
    pub fn run_blocks(&mut self) -> Run {
        let (f, limit) = (self.f, if self.original.is_some() { MAX_STEPS * PATIENCE } else { MAX_STEPS });
        let (mut block, mut steps) = (f.blocks().next(), 0);
        while let Some(current) = block {
            steps += f.insts(current).filter(|&inst| !f.inst(inst).opcode.is_debug()).count() as u64 + 1;
            block = if steps > limit { return Err(Stop::TooLong) } else { self.block(current)? };
            block.inspect(|&next| self.enter(current, next));
        }
        Ok(())
    }

    /// All phis read before any is written.
    fn enter(&mut self, from: Block, to: Block) {
        let f = self.f;
        let mut moves = Vec::new();
        for phi in f.insts(to).filter(|&inst| f.inst(inst).opcode.is_phi()) {
            let [result, entries @ ..] = f.operands(phi) else { continue };
            let Some(entry) = entries.chunks_exact(2).find(|entry| entry[1].as_block() == Some(from)) else { continue };
            let value = self.read(entry[0], f.type_of(*result));
            let ty = value.ty;
            moves.push((*result, value.map(|lane| float::passed_on(lane, ty, f.inst(phi).flags))));
        }
        moves.into_iter().for_each(|(result, value)| self.write(result, value));
    }

    fn condition(&mut self, operand: Operand) -> Run<u128> {
        let condition = self.read(operand, Type::NONE);
        self.memory.decide(condition.lane(0), "branches on poison or undef")
    }

    /// Returns the next block, unless the function returns.
    fn block(&mut self, block: Block) -> Run<Option<Block>> {
        let f = self.f;
        for inst in f.insts(block).filter(|&inst| !f.inst(inst).opcode.is_debug() && !f.inst(inst).opcode.is_phi()) {
            let (operands, properties) = (f.operands(inst), f.opcode_info(inst).properties);
            match f.inst(inst).opcode {
                Op::G_BR => return Ok(operands[0].as_block()),
                Op::G_BRCOND if self.condition(operands[0])? & 1 != 0 => return Ok(operands[1].as_block()),
                Op::G_BRCOND => {}
                Op::G_SWITCH => {
                    let (value, ty) = (self.condition(operands[0])?, f.type_of(operands[0]));
                    let is_it = |case: &&[Operand]| self.literal(case[0], ty).is_ok_and(|it| it.lane(0).bits == value);
                    return Ok(operands[2..]
                        .chunks_exact(2)
                        .find(is_it)
                        .map_or(operands[1], |case| case[1])
                        .as_block());
                }
                Op::G_BRJT => {
                    let index = usize::try_from(self.condition(operands[2])?).unwrap_or(usize::MAX);
                    let target = f.jump_table(operands[1]).and_then(|table| table.blocks.get(index).copied());
                    return target.map(Some).ok_or(Stop::Undefined("jumps past the end of a table"));
                }
                Op::G_UNREACHABLE => return Err(Stop::Unreachable),
                Op::G_INVOKE => {
                    self.instruction(inst)?;
                    let is_unwinding = std::mem::take(&mut self.is_unwinding);
                    return Ok(operands.iter().filter_map(|operand| operand.as_block()).nth(is_unwinding.into()));
                }
                _ if properties.has(Properties::RETURN) => return self.finish(inst).map(|()| None),
                opcode if properties.has(Properties::BRANCH) || operands.iter().any(|it| it.as_block().is_some()) => {
                    return Err(Stop::Unsupported(format!("`{}`", f.name_of(Namespace::OPCODE, opcode.0))));
                }
                _ => self.instruction(inst)?,
            }
        }
        let next = f.block(block).next.get().filter(|next| f.block_detail(block).successors.contains(next));
        if next.is_none() {
            // Machine IR that is written by hand often leaves its results in registers, with no return.
            let end = Action::new("the end of the code".into(), Standing::Replaceable, Effects::on_shared(May::READ));
            self.leave(end.into(), self.written_registers())?;
        }
        Ok(next)
    }

    fn finish(&mut self, inst: Inst) -> Run {
        let mut values: Vec<Value> = self.inputs_of(inst);
        if let Some((Construct::Return(_), _)) = self.f.construct_of(inst) {
            let promises = self.program.promises_at(AttributePlace::RESULT);
            values = values.into_iter().map(|value| self.hold_to(&promises, value)).collect::<Run<_>>()?;
        }
        self.forget_physical_registers();
        self.leave(self.program.callee(inst).action.clone(), values)
    }
}
