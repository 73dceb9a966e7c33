//! One lane of an integer operation, of up to 128 bits.

use super::machine::{Run, Stop};
use super::value::{Lane, signed, wrap};
use mirplug_abi::{InstFlags as Flag, IntPredicate};

/// A lane-wise operation, named as its opcode is, without the `G_`.
pub(super) struct Step<'a> {
    pub name: &'a str,
    pub flags: Flag,
    /// Its predicate or its immediate.
    pub detail: i64,
}

/// Both results of `step` on operands of `bits` bits, of which the first has `result_bits`. `None` if it is no
/// integer operation.
pub(super) fn apply(step: &Step, x: &[u128], bits: u32, result_bits: u32) -> Run<Option<[Lane; 2]>> {
    let [a, b, c] = [0, 1, 2].map(|index| x.get(index).copied().unwrap_or(0));
    let (sa, sb) = (signed(a, bits), signed(b, bits));
    let (greatest, least) = ((wrap(u128::MAX, bits) >> 1) as i128, signed(1 << bits.saturating_sub(1), bits));
    let base = step.name.trim_start_matches(['U', 'S']).trim_end_matches("SAT").trim_end_matches('O');
    // The wrapped result, and whether it overflowed as unsigned and as signed.
    let checked = |(wrapped, lost): (u128, bool), exact: Option<i128>| {
        (
            wrapped,
            lost || wrap(wrapped, bits) != wrapped,
            exact.is_none_or(|exact| !(least..=greatest).contains(&exact)),
        )
    };
    let arithmetic = match base {
        "ADD" => Some(checked(a.overflowing_add(b), sa.checked_add(sb))),
        "B" => Some(checked(a.overflowing_sub(b), sa.checked_sub(sb))),
        "MUL" => Some(checked(a.overflowing_mul(b), sa.checked_mul(sb))),
        _ => None,
    };
    let has = |flag| step.flags.has(flag);
    let unless = |is_poison: bool, value: u128| (!is_poison).then_some(value);
    if let Some((wrapped, unsigned_overflow, signed_overflow)) = arithmetic {
        let rises = if base == "ADD" { sb > 0 } else { sb < 0 };
        return Ok(Some(match step.name {
            "UADDSAT" | "USUBSAT" if unsigned_overflow => [Some(if base == "ADD" { u128::MAX } else { 0 }), None],
            "SADDSAT" | "SSUBSAT" if signed_overflow => [Some(if rises { greatest } else { least } as u128), None],
            "UADDO" | "USUBO" | "UMULO" => [Some(wrapped), Some(unsigned_overflow.into())],
            "SADDO" | "SSUBO" | "SMULO" => [Some(wrapped), Some(signed_overflow.into())],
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
    let lane = match step.name {
        "UDIV" | "UREM" | "SDIV" | "SREM" if b == 0 => return Err(Stop::Undefined("divides by zero")),
        "SDIV" | "SREM" if sa == least && sb == -1 => return Err(Stop::Undefined("overflows in a division")),
        "UDIV" => unless(has(Flag::EXACT) && !a.is_multiple_of(b), a / b),
        "SDIV" => unless(has(Flag::EXACT) && sa % sb != 0, (sa / sb) as u128),
        "UREM" => Some(a % b),
        "SREM" => Some((sa % sb) as u128),
        "AND" | "PTRMASK" => Some(a & b),
        "OR" => unless(has(Flag::DISJOINT) && a & b != 0, a | b),
        "XOR" => Some(a ^ b),
        "SHL" | "LSHR" | "ASHR" if by >= bits => None,
        "SHL" => unless(
            (has(Flag::NO_UNSIGNED_WRAP) && wrap(a << by, bits) >> by != a)
                || (has(Flag::NO_SIGNED_WRAP) && signed(a << by, bits) >> by != sa),
            a << by,
        ),
        "LSHR" => unless(loses_low_bits, a >> by),
        "ASHR" => unless(loses_low_bits, (sa >> by) as u128),
        "FSHL" => Some(funnel(a, b, turn)),
        "FSHR" => Some(funnel(a, b, bits - turn)),
        "ROTL" => Some(funnel(a, a, (b % u128::from(bits)) as u32)),
        "ROTR" => Some(funnel(a, a, bits - (b % u128::from(bits)) as u32)),
        "UMULH" if bits <= 64 => Some((a * b) >> bits),
        "SMULH" if bits <= 64 => Some(((sa * sb) >> bits) as u128),
        "UMIN" => Some(a.min(b)),
        "UMAX" => Some(a.max(b)),
        "SMIN" => Some(sa.min(sb) as u128),
        "SMAX" => Some(sa.max(sb) as u128),
        "ABS" => unless(has(Flag::NO_SIGNED_WRAP) && sa == least, sa.unsigned_abs()),
        "CTLZ_ZERO_UNDEF" | "CTTZ_ZERO_UNDEF" if a == 0 => None,
        "CTLZ" | "CTLZ_ZERO_UNDEF" => Some((a.leading_zeros() + bits - 128).into()),
        "CTTZ" | "CTTZ_ZERO_UNDEF" => Some(a.trailing_zeros().min(bits).into()),
        "CTPOP" => Some(a.count_ones().into()),
        "BSWAP" => Some(a.swap_bytes() >> (128 - bits)),
        "BITREVERSE" => Some(a.reverse_bits() >> (128 - bits)),
        "TRUNC" => unless(
            (has(Flag::NO_UNSIGNED_WRAP) && wrap(a, result_bits) != a)
                || (has(Flag::NO_SIGNED_WRAP) && signed(a, result_bits) != sa),
            a,
        ),
        "ZEXT" => unless(has(Flag::NON_NEGATIVE) && sa < 0, a),
        "SEXT" => Some(sa as u128),
        "SEXT_INREG" => Some(signed(a, step.detail.clamp(1, 128) as u32) as u128),
        "ANYEXT"
        | "PTRTOINT"
        | "INTTOPTR"
        | "ADDRSPACE_CAST"
        | "ASSERT_SEXT"
        | "ASSERT_ZEXT"
        | "ASSERT_ALIGN"
        | "CONSTANT_FOLD_BARRIER" => Some(a),
        "UCMP" => Some(a.cmp(&b) as i128 as u128),
        "SCMP" => Some(sa.cmp(&sb) as i128 as u128),
        "ICMP" => {
            let name = IntPredicate(step.detail as u8).name();
            let order = if name.starts_with('s') { sa.cmp(&sb) } else { a.cmp(&b) };
            let holds = match name.trim_start_matches(['u', 's']) {
                "eq" => order.is_eq(),
                "ne" => order.is_ne(),
                "gt" => order.is_gt(),
                "ge" => order.is_ge(),
                "lt" => order.is_lt(),
                _ => order.is_le(),
            };
            unless(has(Flag::SAME_SIGN) && (sa < 0) != (sb < 0), holds.into())
        }
        _ => return Ok(None),
    };
    Ok(Some([lane, None]))
}
