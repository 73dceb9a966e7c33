//! The operations that take undef bits to undef bits, so that no value has to be chosen for them.

use super::step::Step;
use super::value::{Lane, wrap};
use mirplug_abi::{InstFlags, Opcode as Op};

/// The exact result for operands of `bits` bits, none of which is poison. `None` if there is none.
pub(super) fn apply(step: &Step, operands: &[Lane], bits: u32) -> Option<Lane> {
    let all = wrap(u128::MAX, bits);
    let may_poison = InstFlags::NO_SIGNED_WRAP | InstFlags::NO_UNSIGNED_WRAP | InstFlags::EXACT | InstFlags::DISJOINT;
    let (ones, undef) = match (step.opcode, operands) {
        _ if step.flags.has(may_poison | InstFlags::NON_NEGATIVE) => return None,
        (Op::G_TRUNC | Op::G_ZEXT | Op::G_PTRTOINT | Op::G_INTTOPTR, [a]) => (a.bits, a.undef),
        (Op::G_AND, [a, b]) => (a.bits & b.bits, (a.undef | b.undef) & (a.bits | a.undef) & (b.bits | b.undef)),
        (Op::G_OR, [a, b]) => (a.bits | b.bits, (a.undef | b.undef) & !(a.bits | b.bits)),
        (Op::G_XOR, [a, b]) => (a.bits ^ b.bits, a.undef | b.undef),
        (Op::G_ADD | Op::G_SUB, [a, b]) if a.undef == all || b.undef == all => (0, all),
        (Op::G_SHL | Op::G_LSHR, [a, by]) => {
            let by = by.defined().filter(|&by| by < bits.into())?;
            if step.opcode == Op::G_SHL { (a.bits << by, a.undef << by) } else { (a.bits >> by, a.undef >> by) }
        }
        _ => return None,
    };
    Some(Lane { undef, ..Lane::of(ones & !undef) })
}
