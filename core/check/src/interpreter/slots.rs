//! Stack slots. One that others get to see has an address that depends only on how many they saw before it.

use super::machine::Machine;
use super::objects::{Background, Kind, Object};
use super::seeds::{HIGH_ADDRESS_BITS, POINTER_SPACING, mix};
use super::stop::{Run, Stop};
use super::value::{Lane, ObjectId, Trust, Value};
use mirplug_abi::{Inst, Operand, OperandKind, StackObjectFlags};
use mirplug_ir::llvm_ir::Construct;

const FIXED_OBJECTS: u64 = HIGH_ADDRESS_BITS | 0x2F00_0000;
const FIRST_SLOT: u64 = HIGH_ADDRESS_BITS | 0x6000_0000;
const MAX_OBJECTS: usize = 4096;

impl Machine<'_> {
    pub fn new_slot(&mut self, size: Option<u64>, align: Option<u64>, background: Background) -> Run<Lane> {
        let id = ObjectId(self.memory.objects.len() as u32);
        if id.0 as usize >= MAX_OBJECTS {
            return Err(Stop::TooLong);
        }
        let rank = self.expected_exposures.iter().position(|&exposed| exposed == id);
        let base = FIRST_SLOT + rank.unwrap_or(MAX_OBJECTS + id.0 as usize) as u64 * POINTER_SPACING;
        Ok(self.memory.add(Object { size, align, ..Object::new(Kind::Slot, base, background) }))
    }

    /// Notes that others have seen these objects' addresses.
    pub fn expose(&mut self, objects: &[ObjectId]) {
        for &id in objects {
            if self.memory.object(id).kind == Kind::Slot && !self.exposures.contains(&id) {
                self.exposures.push(id);
            }
        }
    }

    fn first_contents(&self, slot: Operand) -> Background {
        if self.program.starts_dead(slot) { Background::Dead } else { Background::Undef }
    }

    pub fn alloca(&mut self, inst: Inst, count: Option<&Value>) -> Run<Lane> {
        let Some(&(Construct::Alloca { ty, align, .. }, _)) = self.f.construct_of(inst) else {
            return Err(Stop::Unsupported("an `alloca` that is given as text".into()));
        };
        let count = count.map_or(Ok(1), |count| self.memory.decide(count.lane(0), "allocates a count of poison"))?;
        let size = self.f.layouts().of(ty).and_then(|layout| layout.alloc_size.checked_mul(count.try_into().ok()?));
        // With none stated, the target picks an alignment.
        self.new_slot(size, Some(align).filter(|&align| align != 0), self.first_contents(self.f.operands(inst)[0]))
    }

    /// The address of a stack object of Machine IR.
    pub fn frame_object(&mut self, operand: Operand) -> Run<Lane> {
        let object = *self.f.stack_object(operand).ok_or_else(|| Stop::Unsupported("such a frame index".into()))?;
        // The fixed objects are places in one area, which the caller has filled.
        let is_fixed = operand.kind == OperandKind::FIXED_STACK_OBJECT;
        let key = (!is_fixed).then_some(operand.id);
        let start = match self.frame.get(&key) {
            Some(&known) => known,
            None if is_fixed => {
                let filled = Background::Seeded(mix(self.seeds.seed, FIXED_OBJECTS), Trust::Exact);
                self.memory.add(Object::new(Kind::Restricted, FIXED_OBJECTS, filled))
            }
            None => {
                let size = (!object.flags.has(StackObjectFlags::VARIABLE_SIZED)).then_some(object.slot.size);
                self.new_slot(size, Some(object.slot.align).filter(|&it| it != 0), self.first_contents(operand))?
            }
        };
        self.frame.insert(key, start);
        Ok(Lane { bits: start.bits.wrapping_add_signed(if is_fixed { object.slot.offset.into() } else { 0 }), ..start })
    }

    /// Starts or ends a slot's lifetime. Either way, what it held is lost.
    pub fn mark_lifetime(&mut self, slot: Lane, is_start: bool) {
        let object = self.memory.object_mut(slot.object);
        if object.kind == Kind::Slot {
            object.contents.reset(if is_start { Background::Undef } else { Background::Dead });
        }
    }
}
