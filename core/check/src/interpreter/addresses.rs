//! Constants, and the arithmetic of pointers.

use super::machine::Machine;
use super::objects::Kind;
use super::step::Step;
use super::stop::{Run, Stop};
use super::value::{Lane, ObjectId, Trust, Value, signed, wrap};
use super::world::guessed_address;
use crate::sameness::operands;
use mirplug_abi::{FloatConstant, InstFlags, IntPredicate, Operand, OperandKind, Type};
use mirplug_text::ll::{self, Resolver};

impl Machine<'_> {
    pub fn literal(&mut self, constant: Operand, ty: Type) -> Run<Value> {
        let f = self.f;
        let moved = |lane: Lane, by: i64| Lane { bits: lane.bits.wrapping_add_signed(by.into()), ..lane };
        let known = match constant.kind {
            _ if constant.flags != 0 => None,
            OperandKind::INTEGER => Some(Lane::of(constant.value as u128)),
            OperandKind::WIDE_INTEGER => f.wide_integer(constant).and_then(sign_extended).map(Lane::of),
            OperandKind::FLOAT => f.float(constant).map(FloatConstant::to_bits).map(Lane::of),
            OperandKind::GLOBAL => self.global(ll::operand_text(f, constant)).map(|it| moved(it, constant.value)),
            OperandKind::STACK_OBJECT | OperandKind::FIXED_STACK_OBJECT => Some(self.frame_object(constant)?),
            OperandKind::CONSTANT_POOL => {
                let entry = f.pool_constant(constant).and_then(|entry| self.seeds.world.pool_constant(&entry.value));
                entry.map(|entry| moved(entry, constant.value))
            }
            // Its flags matter only outside the global.
            OperandKind::IR_TEXT => ll::constant_address(f, constant).and_then(|(global, offset)| {
                let start = self.global(global)?;
                let size = self.memory.object(start.object).size.unwrap_or(u64::MAX);
                u64::try_from(offset).is_ok_and(|offset| offset <= size).then(|| moved(start, offset))
            }),
            _ => None,
        };
        let guess = || guessed_address(&operands::identity(f, constant, &mut Resolver::new(f)));
        Ok(Value::splat(ty, known.unwrap_or_else(guess)))
    }

    fn global(&self, spelling: &str) -> Option<Lane> {
        let (address, is_optional) = self.seeds.world.global(&ll::global_key(spelling))?;
        let is_absent = is_optional && self.seeds.rng("absent", address.object.0.into()).bool();
        Some(if is_absent { Lane::of(0) } else { address })
    }

    pub fn element_pointer(&mut self, step: &Step, element: Operand, inputs: &[Value], ty: Type) -> Run<Value> {
        let f = self.f;
        let offset_of = |indices: &[i64]| {
            let unknown = || Stop::Unsupported(format!("offsets in `{}`", ll::operand_text(f, element)));
            ll::element_offset(f, element, indices).ok_or_else(unknown)
        };
        let mut lanes = Vec::new();
        for at in 0..ty.lane_count() {
            let (mut base, mut path, mut terms) = (inputs[0].lane(at), Vec::new(), Vec::new());
            for input in &inputs[1..] {
                let index = self.fill(input.lane(at));
                base = base.poisoned_if(index.is_poison).trusted_up_to(index.trust);
                // Only the path's last index matters to the step that it makes, and to its stride.
                let (index, so_far) = (signed(index.bits, input.ty.size), offset_of(&path)?);
                let with = |last| offset_of(&[&path[..], &[last]].concat()).map(|it| it.wrapping_sub(so_far));
                let (whole, stride) = (with(index as i64)?, with(1).unwrap_or(0));
                let is_scaled = whole == (index as i64).wrapping_mul(stride);
                terms.push(if is_scaled { (index, stride) } else { (whole.into(), 1) });
                path.push(index as i64);
            }
            lanes.push(self.advance(ty.element(), base, &terms, step.flags));
        }
        Ok(Value::of(ty, lanes))
    }

    /// Adds each index times its stride to a pointer, as `getelementptr` with these flags does.
    pub fn advance(&mut self, ty: Type, base: Lane, terms: &[(i128, i64)], flags: InstFlags) -> Lane {
        let (bits, base) = (self.memory.pointer_bits(ty), self.fill(base));
        let is_in_bounds =
            flags.has(InstFlags::IN_BOUNDS) && terms.iter().any(|&(index, stride)| index != 0 && stride != 0);
        let is_signed = flags.has(InstFlags::IN_BOUNDS | InstFlags::NO_UNSIGNED_SIGNED_WRAP);
        let (mut pointer, mut total, mut is_poison) = (base, 0_i128, base.is_poison);
        for &(stated, stride) in terms {
            let index = signed(stated as u128, bits);
            let (offset, address) = (index * i128::from(stride), pointer.bits);
            total = total.wrapping_add(offset);
            let fits = |number: i128| signed(number as u128, bits) == number;
            let stays = |sum: Option<u128>| sum.is_some_and(|sum| wrap(sum, bits) == sum);
            is_poison |= is_signed
                && !(index == stated && fits(offset) && fits(total) && stays(address.checked_add_signed(offset)));
            let unsigned = wrap(index as u128, bits).checked_mul(stride as u128).and_then(|it| it.checked_add(address));
            is_poison |= flags.has(InstFlags::NO_UNSIGNED_WRAP)
                && !(stays(unsigned) && (index == stated || stated >> bits == 0));
            let from =
                std::mem::replace(&mut pointer, Lane { bits: wrap(address.wrapping_add_signed(offset), bits), ..base });
            is_poison |= is_in_bounds && !is_poison && !self.is_one_object(ty, from, pointer);
        }
        pointer.poisoned_if(is_poison)
    }

    /// Whether two pointers can both be in their object, or at its end. If that is not known, it is a promise.
    fn is_one_object(&mut self, ty: Type, a: Lane, b: Lane) -> bool {
        let [a_offset, b_offset] = [a, b].map(|pointer| self.memory.offset_of(ty, pointer));
        let (object, last) = (&self.memory.objects[a.object.0 as usize], a_offset.max(b_offset));
        if [a, b].iter().any(|pointer| self.memory.is_near_null(ty, pointer.bits)) {
            return false;
        }
        let first = if a.bits < b.bits { a_offset } else { b_offset };
        self.memory.footprint.note_promise(object, first, a.bits.abs_diff(b.bits) as u64);
        object.size.is_none_or(|size| last <= size)
    }

    /// A pointer keeps its place in its object. What becomes of any other address that does not fit, and of null, is
    /// the target's choice.
    pub fn cast_address(&mut self, from: Type, pointer: Lane, to: Type) -> Lane {
        let pointer = self.fill(pointer);
        let base = self.memory.object(pointer.object).base;
        let bits = base.wrapping_add(self.memory.offset_of(from, pointer)).into();
        let is_kept = bits != 0 && wrap(bits, self.memory.pointer_bits(to)) == bits;
        let trust = if is_kept || pointer.object != ObjectId::default() { Trust::Exact } else { Trust::Chosen };
        Lane { bits, ..pointer }.trusted_up_to(trust).poisoned_if(pointer.is_poison)
    }

    /// How far a comparison of two pointers is the same wherever the slots lie.
    pub fn trust_in_order(&self, step: &Step, ty: Type, pointers: &[Lane]) -> Trust {
        let object = |pointer: &Lane| self.memory.object(pointer.object);
        let is_inside = |it: &Lane| object(it).size.is_none_or(|size| self.memory.offset_of(ty, *it) < size);
        let is_equality = matches!(IntPredicate(step.detail as u8), IntPredicate::EQ | IntPredicate::NE);
        let is_settled = pointers[0].object == pointers[1].object
            || pointers.iter().all(|pointer| object(pointer).kind != Kind::Slot)
            || (is_equality && pointers[0].bits != pointers[1].bits && pointers.iter().all(is_inside));
        if is_settled { Trust::Exact } else { Trust::Chosen }
    }
}

/// A number in two's complement, low byte first, if it fits.
fn sign_extended(bytes: &[u8]) -> Option<u128> {
    let mut all = [(*bytes.last()? as i8 >> 7) as u8; size_of::<u128>()];
    all.get_mut(..bytes.len())?.copy_from_slice(bytes);
    Some(u128::from_le_bytes(all))
}
