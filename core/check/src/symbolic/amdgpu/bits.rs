//! Results of which some bytes are zero, and operations that only change a sign.

use super::form::Form;
use crate::symbolic::evaluator::Evaluator;
use crate::symbolic::gpu::has_trait;
use crate::symbolic::terms::{Kind, Value, as_constant, bytes_of, constant};
use hashbrown::HashMap;
use mirplug_abi::Inst;
use mirplug_ir::Function;
use std::sync::LazyLock;

/// How many bytes a family loads, if it fills the rest of a word with zeros.
fn zero_extended(family: &str) -> Option<usize> {
    static ALL: LazyLock<HashMap<String, usize>> = LazyLock::new(|| {
        let modes: [(&str, &[&str]); 4] = [
            ("FLAT", &["", "_SADDR"]),
            ("GLOBAL", &["", "_SADDR"]),
            ("SCRATCH", &["", "_SADDR", "_ST", "_SVS"]),
            ("BUFFER", &["_OFFSET", "_OFFEN", "_IDXEN", "_BOTHEN", "_ADDR64"]),
        ];
        let mut all = HashMap::new();
        for (size, word) in [(1, "UBYTE"), (2, "USHORT")] {
            for (space, endings) in modes {
                all.extend(endings.iter().map(|ending| (format!("{space}_LOAD_{word}{ending}"), size)));
            }
            all.extend(["", "_gfx9"].map(|ending| (format!("DS_READ_U{}{ending}", 8 * size), size)));
        }
        all
    });
    ALL.get(family).copied()
}

/// Those of a result of one word, lowest first.
pub(super) fn zero_bytes(f: &Function, inst: Inst, form: &Form) -> [bool; 4] {
    let [a, b, _] = &form.sources;
    let from = |first: usize| std::array::from_fn(|index| index >= first);
    let shifted_by = |count: &Value| from(4 - as_constant(count).map_or(0, |count| count as usize % 32 / 8));
    let is_plain = form.flaw.is_none() && a.len() == 4 && b.len() == 4;
    match form.name {
        "S_AND_B32" | "V_AND_B32_e32" if is_plain => {
            std::array::from_fn(|index| [a, b].iter().any(|source| as_constant(&source[index..=index]) == Some(0)))
        }
        "S_LSHR_B32" | "V_LSHR_B32_e32" if is_plain => shifted_by(b),
        "V_LSHRREV_B32_e32" if is_plain => shifted_by(a),
        _ if has_trait(f, inst, "ZeroesHigh16") => from(2),
        name => from(zero_extended(name).unwrap_or(4)),
    }
}

/// A select of a value whose sign was flipped or cleared is one of that value with `neg` or `abs`.
pub(super) fn lift_signs(e: &Evaluator, form: &mut Form) {
    if form.name != "V_CNDMASK_B32_e32" {
        return;
    }
    for source in &mut form.sources[..2] {
        let Some(id) = source.first().map(|byte| byte.term).filter(|&id| *source == bytes_of(id, 0, 4)) else {
            continue;
        };
        let term = e.terms.get(id);
        let (mask, modifier) = match term.name.as_str() {
            "V_XOR_B32_e32" => (0x8000_0000, 1),
            "V_AND_B32_e32" => (0x7FFF_FFFF, 2),
            _ => continue,
        };
        // Under other lanes, as before a divergent loop's exit, a scalar source may have been another.
        let [a, b, .., lanes] = &term.arguments[..] else { continue };
        if form.others.last().is_none_or(|(_, own)| own != lanes) {
            continue;
        }
        let found =
            [(a, b), (b, a)].into_iter().find(|(value, other)| value.len() == 4 && **other == constant(mask, 4));
        if let Some((value, _)) = found.filter(|_| term.kind == Kind::Ordinary) {
            *source = value.iter().copied().chain(constant(modifier, 1)).collect();
        }
    }
}
