//! Loads and stores. They become `llvm.masked.*`, which touch no inactive lane and which llc lowers on any target.

use crate::address::address;
use crate::call::Call;
use crate::packed_bits::{byte_masks, from_bytes, shares_bytes, to_bytes};
use mirplug_sdk::prelude::*;
use mirplug_sdk::{MemoryAccess, MemoryFlags};

pub(crate) fn load(b: &mut Builder, call: &Call) -> Result<VReg> {
    let active = call.active_lanes(b)?;
    load_lanes(b, call, active)
}

/// `vp.load.ff` may stop after any lane, and nothing tells whether the second can be read.
pub(crate) fn load_first(b: &mut Builder, call: &Call) -> Result<[VReg; 2]> {
    let one = b.constant(b.f.ty(call.length), 1)?;
    let count = b.binary(Opcode::G_UMIN, call.length, one)?;
    let active = call.active_below(b, count)?;
    Ok([load_lanes(b, call, active)?, count])
}

fn load_lanes(b: &mut Builder, call: &Call, active: Option<VReg>) -> Result<VReg> {
    let ty = call.result;
    let (pointer, access) = address(b, call, ty, MemoryFlags::LOAD, active.is_some())?;
    match (active, b.f.ty(pointer).is_vector()) {
        (None, false) => b.value(ty, Draft::new(Opcode::G_LOAD).read(pointer).access(MemoryAccess { ty, ..access })),
        (Some(active), false) if shares_bytes(ty) => {
            let [_, touched] = byte_masks(b, ty, active)?;
            load_bytes(b, pointer, touched, access).and_then(|bytes| from_bytes(b, ty, bytes))
        }
        _ => masked_load(b, ty, pointer, active.unwrap_or(call.mask), access),
    }
}

pub(crate) fn store(b: &mut Builder, call: &Call) -> Result {
    let (value, active) = (call.register(0), call.active_lanes(b)?);
    let ty = b.f.ty(value);
    let (pointer, access) = address(b, call, ty, MemoryFlags::STORE, active.is_some())?;
    match (active, b.f.ty(pointer).is_vector()) {
        (None, false) => {
            b.add(Draft::new(Opcode::G_STORE).read(value).read(pointer).access(MemoryAccess { ty, ..access })).map(drop)
        }
        (Some(active), false) if shares_bytes(ty) => {
            let [bits, touched] = byte_masks(b, ty, active)?;
            let flags = access.flags.without(MemoryFlags::STORE) | MemoryFlags::LOAD;
            let old = load_bytes(b, pointer, touched, MemoryAccess { flags, ..access })?;
            let new = to_bytes(b, value)?;
            let changes = b.binary(Opcode::G_XOR, old, new).and_then(|all| b.binary(Opcode::G_AND, all, bits))?;
            let merged = b.binary(Opcode::G_XOR, old, changes)?;
            masked_store(b, merged, pointer, touched, access)
        }
        _ => masked_store(b, value, pointer, active.unwrap_or(call.mask), access),
    }
}

/// They are frozen, so that one that is not read spoils no other.
fn load_bytes(b: &mut Builder, pointer: VReg, mask: VReg, access: MemoryAccess) -> Result<VReg> {
    let ty = b.f.ty(mask).with_element(Type::scalar(8));
    masked_load(b, ty, pointer, mask, access).and_then(|bytes| b.op(Opcode::G_FREEZE, ty, &[bytes]))
}

fn masked_load(b: &mut Builder, ty: Type, pointer: VReg, mask: VReg, access: MemoryAccess) -> Result<VReg> {
    let passthru = b.poison(ty)?;
    let draft = b.intrinsic(if b.f.ty(pointer).is_vector() { "llvm.masked.gather" } else { "llvm.masked.load" }, true);
    b.value(ty, draft.read(pointer).read(mask).read(passthru).access(access))
}

fn masked_store(b: &mut Builder, value: VReg, pointer: VReg, mask: VReg, access: MemoryAccess) -> Result {
    let draft =
        b.intrinsic(if b.f.ty(pointer).is_vector() { "llvm.masked.scatter" } else { "llvm.masked.store" }, true);
    b.add(draft.read(value).read(pointer).read(mask).access(access)).map(drop)
}
