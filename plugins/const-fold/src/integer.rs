//! Integers of any width. Each result is worked out exactly and then wrapped, which also shows what overflowed.

use crate::constant::{Lane, signed, wrap};
use crate::lane::Operation;
use mirplug_sdk::IntPredicate as Predicate;
use mirplug_sdk::Opcode as Op;
use mirplug_sdk::prelude::*;
use num_bigint::{BigInt, BigUint};
use num_traits::{One, Signed, ToPrimitive, Zero};

/// The operands, both ways of reading them.
struct Operands {
    unsigned: Vec<BigInt>,
    signed: Vec<BigInt>,
    bits: u32,
}

impl Operands {
    fn read(&self, is_signed: bool) -> &[BigInt] {
        if is_signed { &self.signed } else { &self.unsigned }
    }
}

/// The least and the greatest value of a type.
pub(crate) fn range(bits: u32, is_signed: bool) -> (BigInt, BigInt) {
    let count = BigInt::one() << bits;
    if is_signed { (-(&count >> 1_u8), (count >> 1_u8) - 1) } else { (BigInt::zero(), count - 1) }
}

fn fits(value: &BigInt, bits: u32, is_signed: bool) -> bool {
    let (least, greatest) = range(bits, is_signed);
    (least..=greatest).contains(value)
}

pub(crate) fn apply(operation: &Operation, operands: &[&BigUint], types: &[Type]) -> Option<Vec<Lane>> {
    let x = Operands {
        unsigned: operands.iter().map(|&bits| bits.clone().into()).collect(),
        signed: operands.iter().zip(types).map(|(bits, ty)| signed(bits, ty.size)).collect(),
        bits: types.first()?.size,
    };
    let lanes = |values: [BigInt; 2]| {
        Some(values.into_iter().zip(&operation.results).map(|(value, ty)| Lane::integer(value, ty.size)).collect())
    };
    let with_overflow = |opcode, is_signed| {
        let exact = arithmetic(opcode, x.read(is_signed), x.bits)?;
        let overflowed = !fits(&exact, x.bits, is_signed);
        lanes([exact, u8::from(overflowed).into()]).filter(|_| operation.results[1].size == 1)
    };
    match operation.opcode {
        Op::G_UADDO | Op::G_SADDO => with_overflow(Op::G_ADD, operation.opcode == Op::G_SADDO),
        Op::G_USUBO | Op::G_SSUBO => with_overflow(Op::G_SUB, operation.opcode == Op::G_SSUBO),
        Op::G_UMULO | Op::G_SMULO => with_overflow(Op::G_MUL, operation.opcode == Op::G_SMULO),
        Op::G_UDIVREM => lanes([&x.unsigned[0] / &x.unsigned[1], &x.unsigned[0] % &x.unsigned[1]]),
        Op::G_SDIV | Op::G_SREM | Op::G_SDIVREM if !fits(&(&x.signed[0] / &x.signed[1]), x.bits, true) => None,
        Op::G_SDIVREM => lanes([&x.signed[0] / &x.signed[1], &x.signed[0] % &x.signed[1]]),
        _ => {
            let bits = operation.results.first()?.size;
            let value = single(operation, &x, bits)?;
            Some(vec![
                value
                    .filter(|_| keeps_promises(operation, &x, bits))
                    .map_or(Lane::Poison, |value| Lane::integer(value, bits)),
            ])
        }
    }
}

fn arithmetic(opcode: Opcode, x: &[BigInt], bits: u32) -> Option<BigInt> {
    Some(match opcode {
        Op::G_ADD => &x[0] + &x[1],
        Op::G_SUB => &x[0] - &x[1],
        Op::G_MUL => &x[0] * &x[1],
        Op::G_SHL => &x[0] << wrap(&x[1], bits.max(32)).to_u32()?.min(bits),
        Op::G_TRUNC => x[0].clone(),
        Op::G_ABS => x[0].abs(),
        _ => return None,
    })
}

/// Whether the operands are as the instruction's flags say.
fn keeps_promises(operation: &Operation, x: &Operands, bits: u32) -> bool {
    let (opcode, u, s) = (operation.opcode, &x.unsigned, &x.signed);
    let holds = |flag, test: &dyn Fn() -> bool| !operation.flags.has(flag) || test();
    let stays_in_range = |is_signed| {
        let operands = if opcode == Op::G_SHL {
            vec![x.read(is_signed)[0].clone(), u[1].clone()]
        } else {
            x.read(is_signed).to_vec()
        };
        arithmetic(opcode, &operands, bits).is_none_or(|exact| fits(&exact, bits, is_signed))
    };
    holds(InstFlags::NO_UNSIGNED_WRAP, &|| stays_in_range(false))
        && holds(InstFlags::NO_SIGNED_WRAP, &|| stays_in_range(true))
        && holds(InstFlags::DISJOINT, &|| opcode != Op::G_OR || (&u[0] & &u[1]).is_zero())
        && holds(InstFlags::NON_NEGATIVE, &|| !s[0].is_negative())
        && holds(InstFlags::SAME_SIGN, &|| opcode != Op::G_ICMP || s[0].is_negative() == s[1].is_negative())
        && holds(InstFlags::EXACT, &|| match opcode {
            Op::G_UDIV => (&u[0] % &u[1]).is_zero(),
            Op::G_SDIV => (&s[0] % &s[1]).is_zero(),
            Op::G_LSHR | Op::G_ASHR => u[0].trailing_zeros().is_none_or(|zeros| BigInt::from(zeros) >= u[1]),
            _ => true,
        })
}

/// `None` if this is no integer operation, and `Some(None)` for poison.
fn single(operation: &Operation, x: &Operands, result_bits: u32) -> Option<Option<BigInt>> {
    let (u, s, bits) = (&x.unsigned, &x.signed, x.bits);
    let saturated = |value: BigInt, is_signed| {
        let (least, greatest) = range(result_bits, is_signed);
        value.clamp(least, greatest)
    };
    let amount = || u[1].to_u32().filter(|&amount| amount < bits);
    let funnel = |high: &BigInt, low: &BigInt, by: &BigInt, is_left: bool| {
        let by = (by % bits).to_u32().unwrap_or(0);
        (high << bits | low) >> if is_left { bits - by } else { by }
    };
    let reordered = |unit: u32| {
        (0..bits / unit)
            .fold(BigInt::zero(), |so_far, at| so_far << unit | BigInt::from(wrap(&(&u[0] >> (at * unit)), unit)))
    };
    Some(Some(match operation.opcode {
        opcode @ (Op::G_ADD | Op::G_SUB | Op::G_MUL | Op::G_TRUNC | Op::G_ABS) => arithmetic(opcode, s, bits)?,
        Op::G_UDIV => &u[0] / &u[1],
        Op::G_UREM => &u[0] % &u[1],
        Op::G_SDIV => &s[0] / &s[1],
        Op::G_SREM => &s[0] % &s[1],
        Op::G_AND => &u[0] & &u[1],
        Op::G_OR => &u[0] | &u[1],
        Op::G_XOR => &u[0] ^ &u[1],
        Op::G_UMULH => (&u[0] * &u[1]) >> bits,
        Op::G_SMULH => (&s[0] * &s[1]) >> bits,
        Op::G_UMIN => u.iter().min()?.clone(),
        Op::G_UMAX => u.iter().max()?.clone(),
        Op::G_SMIN => s.iter().min()?.clone(),
        Op::G_SMAX => s.iter().max()?.clone(),
        Op::G_ABDU => (&u[0] - &u[1]).abs(),
        Op::G_ABDS => (&s[0] - &s[1]).abs(),
        Op::G_UADDSAT => saturated(&u[0] + &u[1], false),
        Op::G_USUBSAT => saturated(&u[0] - &u[1], false),
        Op::G_SADDSAT => saturated(&s[0] + &s[1], true),
        Op::G_SSUBSAT => saturated(&s[0] - &s[1], true),
        Op::G_SHL => return Some(amount().map(|by| &u[0] << by)),
        Op::G_LSHR => return Some(amount().map(|by| &u[0] >> by)),
        Op::G_ASHR => return Some(amount().map(|by| &s[0] >> by)),
        Op::G_USHLSAT => return Some(amount().map(|by| saturated(&u[0] << by, false))),
        Op::G_SSHLSAT => return Some(amount().map(|by| saturated(&s[0] << by, true))),
        opcode @ (Op::G_FSHL | Op::G_FSHR) => funnel(&u[0], &u[1], &u[2], opcode == Op::G_FSHL),
        opcode @ (Op::G_ROTL | Op::G_ROTR) => funnel(&u[0], &u[0], &u[1], opcode == Op::G_ROTL),
        Op::G_CTLZ_ZERO_UNDEF | Op::G_CTTZ_ZERO_UNDEF if u[0].is_zero() => return Some(None),
        Op::G_CTLZ | Op::G_CTLZ_ZERO_UNDEF => (u64::from(bits) - u[0].bits()).into(),
        Op::G_CTTZ | Op::G_CTTZ_ZERO_UNDEF => u[0].trailing_zeros().unwrap_or(bits.into()).into(),
        Op::G_CTPOP => u[0].magnitude().count_ones().into(),
        Op::G_BSWAP => reordered(8),
        Op::G_BITREVERSE => reordered(1),
        Op::G_ZEXT | Op::G_ANYEXT => u[0].clone(),
        Op::G_SEXT => s[0].clone(),
        Op::G_SEXT_INREG => {
            u32::try_from(operation.detail).ok().filter(|&low| low <= bits).map(|low| signed(&wrap(&u[0], low), low))?
        }
        Op::G_UCMP => (u[0].cmp(&u[1]) as i8).into(),
        Op::G_SCMP => (s[0].cmp(&s[1]) as i8).into(),
        // What true is in a wider result is the target's choice.
        Op::G_ICMP if result_bits == 1 => u8::from(compare(Predicate(operation.detail as u8), x)?).into(),
        _ => return None,
    }))
}

fn compare(predicate: Predicate, x: &Operands) -> Option<bool> {
    let [a, b] = x.read(predicate.0 >= Predicate::SGT.0) else { return None };
    Some(match predicate {
        Predicate::EQ => a == b,
        Predicate::NE => a != b,
        Predicate::UGT | Predicate::SGT => a > b,
        Predicate::UGE | Predicate::SGE => a >= b,
        Predicate::ULT | Predicate::SLT => a < b,
        _ => a <= b,
    })
}
