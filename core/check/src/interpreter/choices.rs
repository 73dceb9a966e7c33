//! Follows the lanes that depend on which of several allowed results was taken. A difference in those proves nothing.

use super::value::{Value, lane_bit};
use mirplug_abi::{Opcode as Op, Properties, Type};

/// How the choices in an instruction's inputs reach its results and effects.
pub(super) struct Choices {
    /// Whether it reads a chosen lane.
    pub are_read: bool,
    /// Whether one decides an address or an effect, and so may change anything.
    pub steer: bool,
    /// The chosen lanes after an insert at a known place.
    inserted: Option<u64>,
    is_lane_wise: bool,
}

impl Choices {
    /// This also marks the NaNs among `inputs`, if the instruction can see their bits.
    pub fn of(opcode: Op, properties: Properties, is_lane_wise: bool, inputs: &mut [Value], results: &[Type]) -> Self {
        let only_moves_floats = !results.is_empty()
            && results.iter().all(|ty| ty.holds_floats())
            && !properties.has(Properties::CALL | Properties::SIDE_EFFECTS | Properties::MAY_STORE);
        if matches!(opcode, Op::G_BITCAST | Op::G_FCOPYSIGN | Op::G_IS_FPCLASS) || !(is_lane_wise || only_moves_floats)
        {
            inputs.iter_mut().for_each(Value::mark_nans);
        }
        let inserted = match (opcode, &*inputs) {
            (Op::G_INSERT_VECTOR_ELT, [vector, lane, index]) if !index.is_chosen() => {
                index.lanes[0].map(|at| vector.chosen | (lane.chosen.min(1) * lane_bit(at as usize)))
            }
            _ => None,
        };
        let are_read = match (opcode, &*inputs) {
            (Op::G_EXTRACT_VECTOR_ELT, [vector, index]) => {
                index.is_chosen() || index.lanes[0].is_some_and(|at| vector.is_lane_chosen(at as usize))
            }
            _ => inputs.iter().any(Value::is_chosen),
        };
        // An effect's first input is the data that it stores; the rest may be masks and lengths.
        let is_bare_effect = results.is_empty() && !properties.has(Properties::RETURN);
        let steers = |(at, input): (usize, &Value)| {
            input.is_chosen() && (input.ty.holds_pointers() || (is_bare_effect && at > 0))
        };
        Self { are_read, steer: inputs.iter().enumerate().any(steers), inserted, is_lane_wise }
    }

    /// Marks a result. `is_chosen` says whether the instruction read or made any choice.
    pub fn mark(&self, result: Value, is_chosen: bool) -> Value {
        match self.inserted {
            Some(chosen) => Value { chosen, ..result },
            // Lane-wise operations mark their own lanes.
            None if self.is_lane_wise && result.is_chosen() => result,
            None => result.chosen_if(is_chosen),
        }
    }
}
