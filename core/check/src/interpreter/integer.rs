//! One lane of an integer operation, of up to 128 bits.

use super::step::Step;
use super::stop::{Run, Stop};
use super::value::{Number, signed, wrap};
use mirplug_abi::{InstFlags as Flag, IntPredicate as Predicate, Opcode as Op};

/// Both results of `step` on operands of `bits` bits, of which the first has `result_bits`. `None` if it is no
/// integer operation.
pub(super) fn apply(step: &Step, x: &[u128], bits: u32, result_bits: u32) -> Run<Option<[Number; 2]>> {
    let [a, b, c] = [0, 1, 2].map(|index| x.get(index).copied().unwrap_or(0));
    let (sa, sb) = (signed(a, bits), signed(b, bits));
    let (greatest, least) = ((wrap(u128::MAX, bits) >> 1) as i128, signed(1 << bits.saturating_sub(1), bits));
    // The wrapped result, and whether it overflowed as unsigned and as signed.
    let checked = |(wrapped, lost): (u128, bool), exact: Option<i128>| {
        (
            wrapped,
            lost || wrap(wrapped, bits) != wrapped,
            exact.is_none_or(|exact| !(least..=greatest).contains(&exact)),
        )
    };
    let arithmetic = match step.opcode {
        Op::G_ADD | Op::G_UADDO | Op::G_SADDO | Op::G_UADDSAT | Op::G_SADDSAT => {
            Some(checked(a.overflowing_add(b), sa.checked_add(sb)))
        }
        Op::G_SUB | Op::G_USUBO | Op::G_SSUBO | Op::G_USUBSAT | Op::G_SSUBSAT => {
            Some(checked(a.overflowing_sub(b), sa.checked_sub(sb)))
        }
        Op::G_MUL | Op::G_UMULO | Op::G_SMULO => Some(checked(a.overflowing_mul(b), sa.checked_mul(sb))),
        _ => None,
    };
    let has = |flag| step.flags.has(flag);
    let unless = |is_poison: bool, value: u128| (!is_poison).then_some(value);
    if let Some((wrapped, unsigned_overflow, signed_overflow)) = arithmetic {
        let rises = if step.opcode == Op::G_SADDSAT { sb > 0 } else { sb < 0 };
        return Ok(Some(match step.opcode {
            Op::G_UADDSAT | Op::G_USUBSAT if unsigned_overflow => {
                [Some(if step.opcode == Op::G_UADDSAT { u128::MAX } else { 0 }), None]
            }
            Op::G_SADDSAT | Op::G_SSUBSAT if signed_overflow => {
                [Some(if rises { greatest } else { least } as u128), None]
            }
            Op::G_UADDO | Op::G_USUBO | Op::G_UMULO => [Some(wrapped), Some(unsigned_overflow.into())],
            Op::G_SADDO | Op::G_SSUBO | Op::G_SMULO => [Some(wrapped), Some(signed_overflow.into())],
            _ => [
                unless(
                    (has(Flag::NO_UNSIGNED_WRAP) && unsigned_overflow)
                        || (has(Flag::NO_SIGNED_WRAP) && signed_overflow),
                    wrapped,
                ),
                None,
            ],
        }));
    }
    let (by, turn) = (b.min(128) as u32, (c % u128::from(bits.max(1))) as u32);
    let loses_low_bits = has(Flag::EXACT) && wrap(a, by.min(128)) != 0;
    let funnel = |high: u128, low: u128, left_by: u32| high.unbounded_shl(left_by) | low.unbounded_shr(bits - left_by);
    let lane = match step.opcode {
        Op::G_UDIV | Op::G_UREM | Op::G_SDIV | Op::G_SREM if b == 0 => return Err(Stop::Undefined("divides by zero")),
        Op::G_SDIV | Op::G_SREM if sa == least && sb == -1 => return Err(Stop::Undefined("overflows in a division")),
        Op::G_UDIV => unless(has(Flag::EXACT) && !a.is_multiple_of(b), a / b),
        Op::G_SDIV => unless(has(Flag::EXACT) && sa % sb != 0, (sa / sb) as u128),
        Op::G_UREM => Some(a % b),
        Op::G_SREM => Some((sa % sb) as u128),
        Op::G_AND | Op::G_PTRMASK => Some(a & b),
        Op::G_OR => unless(has(Flag::DISJOINT) && a & b != 0, a | b),
        Op::G_XOR => Some(a ^ b),
        Op::G_SHL | Op::G_LSHR | Op::G_ASHR if by >= bits => None,
        Op::G_SHL => unless(
            (has(Flag::NO_UNSIGNED_WRAP) && wrap(a << by, bits) >> by != a)
                || (has(Flag::NO_SIGNED_WRAP) && signed(a << by, bits) >> by != sa),
            a << by,
        ),
        Op::G_LSHR => unless(loses_low_bits, a >> by),
        Op::G_ASHR => unless(loses_low_bits, (sa >> by) as u128),
        Op::G_FSHL => Some(funnel(a, b, turn)),
        Op::G_FSHR => Some(funnel(a, b, bits - turn)),
        Op::G_ROTL => Some(funnel(a, a, (b % u128::from(bits)) as u32)),
        Op::G_ROTR => Some(funnel(a, a, bits - (b % u128::from(bits)) as u32)),
        Op::G_UMULH if bits <= 64 => Some((a * b) >> bits),
        Op::G_SMULH if bits <= 64 => Some(((sa * sb) >> bits) as u128),
        Op::G_UMIN => Some(a.min(b)),
        Op::G_UMAX => Some(a.max(b)),
        Op::G_SMIN => Some(sa.min(sb) as u128),
        Op::G_SMAX => Some(sa.max(sb) as u128),
        Op::G_ABS => unless(has(Flag::NO_SIGNED_WRAP) && sa == least, sa.unsigned_abs()),
        Op::G_CTLZ_ZERO_UNDEF | Op::G_CTTZ_ZERO_UNDEF if a == 0 => None,
        Op::G_CTLZ | Op::G_CTLZ_ZERO_UNDEF => Some((a.leading_zeros() + bits - 128).into()),
        Op::G_CTTZ | Op::G_CTTZ_ZERO_UNDEF => Some(a.trailing_zeros().min(bits).into()),
        Op::G_CTPOP => Some(a.count_ones().into()),
        Op::G_BSWAP => Some(a.swap_bytes() >> (128 - bits)),
        Op::G_BITREVERSE => Some(a.reverse_bits() >> (128 - bits)),
        Op::G_TRUNC => unless(
            (has(Flag::NO_UNSIGNED_WRAP) && wrap(a, result_bits) != a)
                || (has(Flag::NO_SIGNED_WRAP) && signed(a, result_bits) != sa),
            a,
        ),
        Op::G_ZEXT => unless(has(Flag::NON_NEGATIVE) && sa < 0, a),
        Op::G_SEXT => Some(sa as u128),
        Op::G_SEXT_INREG => Some(signed(a, step.detail.clamp(1, 128) as u32) as u128),
        Op::G_ASSERT_SEXT => unless(signed(a, step.detail.clamp(1, 128) as u32) != sa, a),
        Op::G_ASSERT_ZEXT => unless(wrap(a, step.detail.clamp(1, 128) as u32) != a, a),
        Op::G_ASSERT_ALIGN => unless(!a.is_multiple_of(step.detail.max(1) as u128), a),
        Op::G_PTRTOINT | Op::G_INTTOPTR | Op::G_CONSTANT_FOLD_BARRIER => Some(a),
        Op::G_UCMP => Some(a.cmp(&b) as i128 as u128),
        Op::G_SCMP => Some(sa.cmp(&sb) as i128 as u128),
        Op::G_ICMP => {
            let holds = match Predicate(step.detail as u8) {
                Predicate::EQ => a == b,
                Predicate::NE => a != b,
                Predicate::UGT => a > b,
                Predicate::UGE => a >= b,
                Predicate::ULT => a < b,
                Predicate::ULE => a <= b,
                Predicate::SGT => sa > sb,
                Predicate::SGE => sa >= sb,
                Predicate::SLT => sa < sb,
                _ => sa <= sb,
            };
            unless(has(Flag::SAME_SIGN) && (sa < 0) != (sb < 0), holds.into())
        }
        _ => return Ok(None),
    };
    Ok(Some([lane, None]))
}
