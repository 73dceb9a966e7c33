//! The `vp` intrinsics, which act on the lanes that are within a mask and a length.

use super::machine::Machine;
use super::masked::Access;
use super::step::Step;
use super::stop::{Run, Stop};
use super::value::{Lane, Trust, Value};
use mirplug_abi::{InstFlags, Opcode as Op, Type};

impl Machine<'_> {
    /// `None` for one that is not modelled.
    pub fn predicated(&mut self, step: &Step, inputs: &[Value], results: &[Type]) -> Run<Option<Vec<Value>>> {
        let (arguments, mask, length) = match (step.opcode, step.intrinsic, inputs) {
            (Op::G_SELECT, _, [mask, _, b, length]) | (_, "llvm.vp.merge", [mask, _, b, length]) => {
                let within = self.lanes_within(length, mask)?;
                let select = Step { opcode: Op::G_SELECT, ..*step };
                let mut value = self.lane_wise(&select, &inputs[..3], results, None)?.remove(0);
                for at in within..value.lanes.len() {
                    value.lanes[at] = b.lanes[at].poisoned_if(step.opcode == Op::G_SELECT);
                }
                return Ok(Some(vec![value]));
            }
            (_, "llvm.experimental.vp.splice", [a, b, mask, first_length, length]) => {
                let (head, active) = (self.lanes_within(first_length, a)?, self.active_lanes(mask, Some(length))?);
                let start = if step.detail < 0 { head as i64 + step.detail } else { step.detail };
                let start = usize::try_from(start).ok().filter(|&start| start < head);
                let start = start.ok_or(Stop::Undefined("splices from outside the first vector"))?;
                return Ok(Some(vec![only_active(
                    a.ty,
                    a.lanes[start..head].iter().chain(&b.lanes).copied(),
                    &active,
                )]));
            }
            (.., [arguments @ .., mask, length]) => (arguments, mask, length),
            _ => return Ok(None),
        };
        let (ty, within) = (results.first().copied().unwrap_or_default(), self.lanes_within(length, mask)?);
        let mut active = self.active_lanes(mask, Some(length))?;
        let value = match (step.intrinsic, arguments) {
            (
                "llvm.masked.load" | "llvm.masked.gather" | "llvm.experimental.vp.strided.load",
                [pointer, stride @ ..],
            ) => {
                let access = self.lane_access(step, ty, pointer, stride.first(), active);
                access.load(&mut self.memory, Value::splat(ty, Lane::POISON))?
            }
            (
                "llvm.masked.store" | "llvm.masked.scatter" | "llvm.experimental.vp.strided.store",
                [value, pointer, stride @ ..],
            ) => {
                self.lane_access(step, value.ty, pointer, stride.first(), active).store(&mut self.memory, value)?;
                return Ok(Some(Vec::new()));
            }
            // It may stop after any lane. Stopping after the first leaves the most open to the other version.
            ("llvm.vp.load.ff", [pointer]) => {
                active[1..].fill(false);
                let access = self.lane_access(step, ty, pointer, None, active);
                let loaded = access.load(&mut self.memory, Value::splat(ty, Lane::POISON))?;
                let trust = if within > 1 { Trust::Chosen } else { Trust::Exact };
                self.memory.steering = self.memory.steering.max(trust);
                return Ok(Some(vec![loaded, Value::splat(results[1], Lane::of(within.min(1) as u128))]));
            }
            ("llvm.vector.reverse", [vector]) => {
                let reversed = vector.lanes[..within].iter().rev().copied();
                only_active(ty, reversed.chain(std::iter::repeat(Lane::POISON)), &active)
            }
            ("llvm.vp.cttz.elts", [vector]) => {
                let lanes = Vec::from_iter(
                    (0..within).map(|at| if active[at] { self.fill(vector.lanes[at]) } else { Lane::of(0) }),
                );
                let first = lanes.iter().position(|lane| lane.bits != 0).or((step.detail == 0).then_some(within));
                let count = Lane::from(first.map(|at| at as u128));
                Value::splat(
                    ty,
                    lanes.iter().fold(count, |all, lane| all.poisoned_if(lane.is_poison).trusted_up_to(lane.trust)),
                )
            }
            (_, [vector, is_poison]) if step.opcode == Op::G_ABS => {
                let flags =
                    if is_poison.lane(0).defined() == Some(0) { InstFlags::NONE } else { InstFlags::NO_SIGNED_WRAP };
                let operands = std::slice::from_ref(vector);
                return self.lane_wise(&Step { flags, ..*step }, operands, results, Some(&active)).map(Some);
            }
            _ if step.is_lane_wise => return self.lane_wise(step, arguments, results, Some(&active)).map(Some),
            (_, [start, vector]) => {
                let lanes =
                    vector.lanes.iter().zip(&active).filter(|(_, is_active)| **is_active).map(|(lane, _)| *lane);
                return Ok(self.reduce(step, start.lanes.iter().copied().chain(lanes), ty)?.map(|value| vec![value]));
            }
            _ => return Ok(None),
        };
        Ok(Some(vec![value]))
    }

    /// With no alignment stated, LLVM IR has that of the vector, or of a lane if the lanes lie apart.
    fn lane_access<'v>(
        &self,
        step: &Step,
        ty: Type,
        pointer: &'v Value,
        stride: Option<&'v Value>,
        active: Vec<bool>,
    ) -> Access<'v> {
        let unit = if stride.is_some() || pointer.ty.is_vector() { ty.element() } else { ty };
        let align = if step.align == 0 { self.f.implied_align(unit) } else { step.align };
        Access { pointer, stride, align, active }
    }
}

fn only_active(ty: Type, lanes: impl Iterator<Item = Lane>, active: &[bool]) -> Value {
    Value::of(ty, lanes.zip(active).map(|(lane, &is_active)| if is_active { lane } else { Lane::POISON }))
}
