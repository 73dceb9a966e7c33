//! `expand-compress`: lowers `G_VECTOR_COMPRESS` to shuffles and selects, with no memory and no branches.

#![forbid(unsafe_code)]

use mirplug_sdk::prelude::*;
use mirplug_sdk::{IntPredicate, log};

/// The plugin, for a program that links it in.
pub const PLUGIN: mirplug_sdk::PluginDescriptor = mirplug_sdk::plugin!(ExpandCompress);

struct ExpandCompress;

impl Pass for ExpandCompress {
    const INFO: PassInfo =
        PassInfo::new("expand-compress", "Lower vector compress to shuffles and selects").stage(Stage::GENERIC);

    fn new(_: &Target, _: &Options) -> Result<Self> {
        Ok(Self)
    }

    fn run(&self, f: &mut Function) -> Result {
        let compresses = f.all_insts().filter(|inst| inst.opcode() == Opcode::G_VECTOR_COMPRESS);
        let found: Vec<Inst> = compresses.map(InstRef::id).collect();
        for inst in found {
            let [Some(values), Some(mask), Some(passthru)] = [1, 2, 3].map(|index| f.inst(inst).vreg(index)) else {
                continue;
            };
            if f.ty(values).is_scalable() {
                log::warn!("a compress of a scalable vector is left as it is, since no shuffle can express it");
                continue;
            }
            let known: Option<Vec<bool>> = f
                .built_from(mask)
                .and_then(|lanes| lanes.map(|lane| Some(f.signed_constant(lane)? & 1 != 0)).collect());
            let mut builder = Builder::before(f, inst);
            let result = match known {
                Some(mask) => with_known_mask(&mut builder, values, &mask, passthru)?,
                None => with_any_mask(&mut builder, values, mask, passthru)?,
            };
            f.replace_with_value(inst, result)?;
            f.erase_dead([mask, passthru].into_iter().filter_map(|input| Some(f.def(input)?.id())).collect())?;
            count("compresses expanded", 1);
        }
        Ok(())
    }
}

fn with_known_mask(builder: &mut Builder, values: VReg, mask: &[bool], passthru: VReg) -> Result<VReg> {
    let mut lanes: Vec<usize> = (0..mask.len()).filter(|&lane| mask[lane]).collect();
    lanes.extend(mask.len() + lanes.len()..2 * mask.len());
    builder.shuffle(values, passthru, lanes)
}

/// Each kept lane must move down by the number of dropped lanes before it. Moving by one bit of that distance at a
/// time, lowest first, never puts two lanes in one place, so it takes one round of whole-vector operations a bit.
fn with_any_mask(b: &mut Builder, mut values: VReg, mask: VReg, passthru: VReg) -> Result<VReg> {
    let ty = b.f.ty(values);
    let lanes = ty.lane_count();
    let counts = ty.with_element(count_type(ty));
    let steps = || (0..).map(|bit| 1_usize << bit).take_while(|&step| step < lanes);
    // The mask is read many times over, so an undefined lane must mean one thing throughout.
    let mask = b.op(Opcode::G_FREEZE, b.f.ty(mask), &[mask]).and_then(|frozen| b.resize(frozen, 1))?;
    let (zero, one) = (b.constant(counts, 0)?, b.constant(counts, 1)?);

    let mut dropped = b.select(mask, zero, one)?;
    for step in steps() {
        let earlier = b.shuffle(zero, dropped, lanes - step..2 * lanes - step)?;
        dropped = b.binary(Opcode::G_ADD, dropped, earlier)?;
    }
    let mut distances = b.select(mask, dropped, zero)?;
    for step in steps() {
        let bit = b.constant(counts, step as i64)?;
        let has_bit = |b: &mut Builder, distances| {
            b.binary(Opcode::G_AND, distances, bit).and_then(|set| b.compare(IntPredicate::NE, set, zero))
        };
        let (later_values, later) =
            (b.shuffle(values, values, step..step + lanes)?, b.shuffle(distances, zero, step..step + lanes)?);
        let arrives = has_bit(b, later)?;
        values = b.select(arrives, later_values, values)?;
        if step * 2 < lanes {
            let staying = has_bit(b, distances).and_then(|leaves| b.select(leaves, zero, distances))?;
            distances = b.select(arrives, later, staying)?;
        }
    }

    if b.f.def_through_copies(passthru).is_some_and(|def| def.opcode() == Opcode::G_POISON) {
        return Ok(values);
    }
    // Lane i is filled if fewer than `lanes - i` were dropped.
    let total = b.shuffle(dropped, dropped, std::iter::repeat_n(lanes - 1, lanes))?;
    let room = b.constants(counts.element(), (1..=lanes as i64).rev())?;
    let is_filled = b.compare(IntPredicate::ULT, total, room)?;
    b.select(is_filled, values, passthru)
}

/// Counts as wide as the lanes spare the target from converting masks.
fn count_type(ty: Type) -> Type {
    let is_usual = !ty.holds_pointers() && matches!(ty.size, 8 | 16 | 32 | 64) && u128::from(ty.lanes) < 1 << ty.size;
    Type::scalar(if is_usual { ty.size } else { 32 })
}
