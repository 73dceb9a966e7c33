//! The values that cross a function's boundary, and the promises that are made of them.

use super::machine::Machine;
use super::objects::{Background, Kind, Object};
use super::promises::Promises;
use super::seeds::{HIGH_ADDRESS_BITS, POINTER_SPACING};
use super::stop::Run;
use super::value::{Trust, Value};
use mirplug_abi::{AttributePlace, Inst, Type};
use mirplug_ir::llvm_ir::Construct;

/// Where the arguments point that nothing else does.
const FIRST_RESTRICTED: u64 = HIGH_ADDRESS_BITS | 0x2000_0000;

impl Machine<'_> {
    /// The second version gets the arguments of the first, which keep that one's promises.
    pub fn arguments(&mut self, inst: Inst, types: &[Type]) -> Run<Vec<Value>> {
        let f = self.f;
        let leaves = f.operands(inst).iter().filter_map(|&operand| match f.construct(operand)? {
            &(Construct::Parameter { ty, .. }, _) => Some(f.types().leaf_count(ty)),
            _ => None,
        });
        let places = (0..).zip(leaves).flat_map(|(place, count)| std::iter::repeat_n(AttributePlace(place), count));
        let mut arguments = Vec::new();
        for (number, (&ty, place)) in types.iter().zip(places).enumerate() {
            let (promises, mut rng) = (self.program.promises_at(place), self.seeds.rng("argument", number as u64));
            let has = |key| self.program.attributes_at(place).any(|attribute| attribute.key == key);
            let given = self.original.and_then(|old| old.inputs.get(number)).filter(|given| given.ty == ty);
            let mut value = given.cloned().unwrap_or_else(|| self.seeds.value(ty, &promises, &mut rng));
            let is_own = given
                .map_or(has("noalias") || has("byval"), |it| it.lane(0).object.0 as usize == self.memory.objects.len());
            if is_own && ty.holds_pointers() && !ty.is_vector() && value.lane(0).bits != 0 {
                let base = FIRST_RESTRICTED + number as u64 * POINTER_SPACING;
                let background = Background::Seeded(self.seeds.rng("pointee", base).u64(..), Trust::Exact);
                let kind = if has("byval") { Kind::Slot } else { Kind::Restricted };
                value = Value::splat(ty, self.memory.add(Object::new(kind, base, background)));
            }
            self.inputs.push(value.clone());
            arguments.push(self.hold_to(&promises, value)?);
        }
        Ok(arguments)
    }

    /// What becomes of a value of which these promises are made.
    pub fn hold_to(&mut self, promises: &Promises, value: Value) -> Run<Value> {
        if *promises == Promises::default() {
            return Ok(value);
        }
        let mut value = promises.poison_breaches(value, self.filling);
        if value.ty.holds_pointers() {
            let ty = value.ty;
            value = value.map(|lane| {
                let object = self.memory.object(lane.object);
                lane.poisoned_if(object.align.is_some_and(|most| promises.align > most))
            });
            for &lane in value.lanes.iter().filter(|lane| lane.bits != 0 && promises.dereferenceable != 0) {
                let place = self.memory.place(ty, lane, 0, promises.dereferenceable, 1)?;
                self.memory.footprint.note_promise(
                    &self.memory.objects[place.object.0 as usize],
                    place.offset,
                    place.size,
                );
            }
        }
        self.at_stake = self.at_stake.max(value.trust());
        promises.check_defined(&value).map(|()| value)
    }
}
