//! Loads and stores. They become `llvm.masked.*`, which touch no inactive lane and which llc lowers on any target.

use crate::{Call, Lowered, positions};
use mirplug_sdk::prelude::*;
use mirplug_sdk::{MemoryAccess, MemoryFlags};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Addressing {
    Contiguous,
    /// A pointer for each lane.
    Scattered,
    /// A pointer, and the bytes from one lane to the next.
    Strided,
}

pub(crate) fn access(b: &mut Builder, call: &Call, addressing: Addressing) -> Result<Lowered> {
    let stored = call.result.is_none().then(|| call.register(0));
    let ty = stored.map_or(call.result, |value| b.f.ty(value));
    let mut pointer = call.register(stored.is_some().into());
    if addressing == Addressing::Strided {
        pointer = strided_pointers(b, ty, pointer, call.register(1 + usize::from(stored.is_some())))?;
    }
    let access = MemoryAccess {
        flags: if stored.is_some() { MemoryFlags::STORE } else { MemoryFlags::LOAD },
        address_space: b.f.ty(pointer).size,
        align: call
            .access
            .map(|access| access.align)
            .filter(|&align| align != 0)
            .unwrap_or_else(|| least_alignment(ty)),
        ..MemoryAccess::default()
    };

    let draft = match (call.active_lanes(b)?, addressing, stored) {
        (None, Addressing::Contiguous, Some(value)) => {
            Draft::new(Opcode::G_STORE).read(value).read(pointer).access(MemoryAccess { ty, ..access })
        }
        (None, Addressing::Contiguous, None) => {
            Draft::new(Opcode::G_LOAD).read(pointer).access(MemoryAccess { ty, ..access })
        }
        (active, ..) => {
            let (mask, is_contiguous) = (active.unwrap_or(call.mask), addressing == Addressing::Contiguous);
            match stored {
                Some(value) => b
                    .intrinsic(if is_contiguous { "llvm.masked.store" } else { "llvm.masked.scatter" }, true)
                    .read(value)
                    .read(pointer)
                    .read(mask),
                None => {
                    let passthru = b.poison(ty)?;
                    b.intrinsic(if is_contiguous { "llvm.masked.load" } else { "llvm.masked.gather" }, true)
                        .read(pointer)
                        .read(mask)
                        .read(passthru)
                }
            }
            .access(access)
        }
    };
    if stored.is_some() { b.add(draft).map(|_| Lowered::Effect) } else { b.value(ty, draft).map(Lowered::Value) }
}

/// With no `align`, the data layout decides. None in use puts a lane of up to four bytes on less than its size.
fn least_alignment(ty: Type) -> u64 {
    let bytes = if ty.holds_pointers() { 2 } else { u64::from(ty.size / 8) };
    if bytes.is_power_of_two() { bytes.min(4) } else { 1 }
}

fn strided_pointers(b: &mut Builder, ty: Type, base: VReg, mut stride: VReg) -> Result<VReg> {
    let index = Type::scalar(b.f.pointer_size(b.f.ty(base).size).index_bits);
    stride = if b.f.ty(stride).size < index.size {
        b.op(Opcode::G_SEXT, index, &[stride])?
    } else {
        b.resize(stride, index.size)?
    };
    let (positions, strides, bases) = (positions(b, ty.with_element(index))?, b.splat(ty, stride)?, b.splat(ty, base)?);
    let offsets = b.binary(Opcode::G_MUL, positions, strides)?;
    b.binary(Opcode::G_PTR_ADD, bases, offsets)
}
