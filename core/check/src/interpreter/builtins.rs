//! The intrinsics and opcodes that act on memory as a whole, or only say something of the program.

use super::callee::INTRINSIC_PREFIX;
use super::effects::{Effects, May};
use super::events::{Action, Standing};
use super::machine::Machine;
use super::program::direct_callee;
use super::stop::{Run, Stop};
use super::value::{Lane, Value};
use mirplug_abi::{Inst, MemoryFlags, Opcode as Op};
use mirplug_ir::Function;
use mirplug_ir::llvm_ir::Construct;
use mirplug_text::ll;

const MAX_COPY_BYTES: u128 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Builtin {
    Copy,
    Move,
    Fill,
    StartLifetime,
    EndLifetime,
    Assume,
    Identity,
}

impl Builtin {
    pub fn of(f: &Function, inst: Inst) -> Option<Self> {
        let is_plain = matches!(f.construct_of(inst), Some((Construct::Call(call), _)) if call.bundles.is_empty());
        let callee = direct_callee(f, inst).filter(|_| is_plain).unwrap_or_default();
        let intrinsic = ll::intrinsic_base_name(&callee).strip_prefix(INTRINSIC_PREFIX).unwrap_or_default();
        Some(match (f.inst(inst).opcode, intrinsic) {
            (Op::G_MEMCPY | Op::G_MEMCPY_INLINE, _) | (Op::G_CALL, "memcpy" | "memcpy.inline") => Self::Copy,
            (Op::G_MEMMOVE, _) | (Op::G_CALL, "memmove") => Self::Move,
            (Op::G_MEMSET, _) | (Op::G_CALL, "memset" | "memset.inline") => Self::Fill,
            (Op::LIFETIME_START, _) | (Op::G_CALL, "lifetime.start") => Self::StartLifetime,
            (Op::LIFETIME_END, _) | (Op::G_CALL, "lifetime.end") => Self::EndLifetime,
            (Op::G_CALL, "assume") => Self::Assume,
            (Op::G_CALL, "expect" | "expect.with.probability" | "ssa.copy") => Self::Identity,
            _ => return None,
        })
    }
}

impl Machine<'_> {
    pub fn builtin(&mut self, inst: Inst, builtin: Builtin, inputs: &[Value]) -> Run<Vec<Value>> {
        match (builtin, inputs) {
            (Builtin::Identity, [value, ..]) => return Ok(vec![value.clone()]),
            (Builtin::Assume, [condition]) => {
                if self.memory.decide(condition.lane(0), "assumes poison or undef")? == 0 {
                    return Err(Stop::Undefined("assumes what is false"));
                }
            }
            (Builtin::StartLifetime | Builtin::EndLifetime, _) => {
                let slot = match (inputs.last(), self.f.operands(inst)) {
                    (None, &[slot]) => self.frame_object(slot)?,
                    (slot, _) => slot.map_or(Lane::POISON, |slot| slot.lane(0)),
                };
                self.mark_lifetime(slot, builtin == Builtin::StartLifetime);
            }
            (Builtin::Copy | Builtin::Move | Builtin::Fill, [to, from, length, rest @ ..]) => {
                let is_volatile = rest.first().is_some_and(|flag| flag.lane(0).bits != 0)
                    || self.f.accesses(inst).iter().any(|access| access.flags.has(MemoryFlags::VOLATILE));
                self.fill_or_copy(inst, builtin, [to, from, length])?;
                if is_volatile {
                    let what = if builtin == Builtin::Fill { "volatile fill" } else { "volatile copy" };
                    let action = Action::new(what.into(), Standing::Replaceable, Effects::on_shared(May::NOTHING));
                    self.expose(&[to.lane(0).object, from.lane(0).object]);
                    self.happen(action.into(), inputs[..3].to_vec())?;
                }
            }
            _ => return Err(Stop::Unsupported("an intrinsic with the wrong arguments".into())),
        }
        Ok(Vec::new())
    }

    fn fill_or_copy(&mut self, inst: Inst, builtin: Builtin, [to, from, length]: [&Value; 3]) -> Run {
        let size = match self.memory.decide(length.lane(0), "copies or fills a length of poison")? {
            0 => return Ok(()),
            size @ ..=MAX_COPY_BYTES => size as u64,
            _ => return Err(Stop::TooLong),
        };
        // LLVM IR has these as attributes.
        let align = |direction| {
            let access = self.f.accesses(inst).iter().find(|access| access.flags.has(direction));
            access.map_or(1, |access| access.align)
        };
        let (to_align, from_align) = (align(MemoryFlags::STORE), align(MemoryFlags::LOAD));
        let target = self.memory.place(to.ty, to.lane(0), 0, size, to_align)?;
        if builtin == Builtin::Fill {
            return self.memory.write(target, std::iter::repeat(from.lane(0).cut_to(8)));
        }
        let source = self.memory.place(from.ty, from.lane(0), 0, size, from_align)?;
        let overlaps = source.object == target.object && (1..size).contains(&source.offset.abs_diff(target.offset));
        if overlaps && builtin == Builtin::Copy {
            return Err(Stop::Undefined("copies between bytes that overlap"));
        }
        let bytes = self.memory.read(source);
        self.memory.write(target, bytes)
    }
}
