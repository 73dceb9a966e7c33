//! Where an access's lanes lie, and how they are aligned.

use crate::call::{Call, positions};
use mirplug_sdk::prelude::*;
use mirplug_sdk::{MemoryAccess, MemoryFlags};

/// One pointer for all of `ty` or one for each lane, and an access whose alignment holds for every one of them.
pub(crate) fn address(
    b: &mut Builder,
    call: &Call,
    ty: Type,
    way: MemoryFlags,
    is_masked: bool,
) -> Result<(VReg, MemoryAccess)> {
    let place = usize::from(way == MemoryFlags::STORE);
    let (mut pointer, mut stride) = (call.register(place), call.arguments.get(place + 1).and_then(|it| it.vreg()));
    let address_space = b.f.ty(pointer).size;
    let index = Type::scalar(b.f.pointer_size(address_space).index_bits);
    let is_contiguous = stride.is_none() && !b.f.ty(pointer).is_vector();
    let mut align = pointer_alignment(b.f, call.access, if is_contiguous { ty } else { ty.element() });

    // A vector's lanes have no padding, but llc spaces those of a masked access as it would an array's.
    let padded = b.f.layout_of(ty.element()).filter(|lane| lane.store_size != lane.alloc_size);
    if let Some(lane) =
        padded.filter(|_| is_contiguous && is_masked && (ty.holds_pointers() || ty.size.is_multiple_of(8)))
    {
        stride = Some(b.constant(index, lane.store_size as i64)?);
    }
    if let Some(stride) = stride {
        align = align.min(1 << known_trailing_zeros(b.f, stride, MAX_DEPTH).min(63));
        pointer = strided_pointers(b, ty.with_element(index), pointer, stride)?;
    }
    let kept = call.access.unwrap_or_default().flags & (MemoryFlags::VOLATILE | MemoryFlags::NON_TEMPORAL);
    Ok((pointer, MemoryAccess { flags: way | kept, address_space, align, ..MemoryAccess::default() }))
}

/// What a call promises of its pointer, which points to a `pointee`.
fn pointer_alignment(f: &Function, access: Option<MemoryAccess>, pointee: Type) -> u64 {
    // GlobalISel drops the `align` attribute, which may have been anything.
    let Some(access) = access else { return 1 };
    let of_pointee = f.align_of(&MemoryAccess { ty: pointee, ..access });
    // With no `align`, LLVM IR means the pointee's, and MIR the size that the access states, if any.
    if f.is_llvm_ir() { of_pointee } else { of_pointee.min(f.align_of(&access)) }
}

/// How many instructions deep to look into a stride.
const MAX_DEPTH: u32 = 4;

fn known_trailing_zeros(f: &Function, value: VReg, depth: u32) -> u32 {
    if let Some(constant) = f.signed_constant(value) {
        return constant.trailing_zeros();
    }
    let Some(def) = f.def_through_copies(value).filter(|_| depth > 0) else { return 0 };
    let of = |index| def.vreg(index).map_or(0, |input| known_trailing_zeros(f, input, depth - 1));
    match def.opcode() {
        Opcode::G_MUL => of(1) + of(2),
        Opcode::G_SHL => of(1) + def.vreg(2).and_then(|by| f.unsigned_constant(by)).map_or(0, |by| by.min(64) as u32),
        Opcode::G_ADD | Opcode::G_SUB => of(1).min(of(2)),
        Opcode::G_SEXT | Opcode::G_ZEXT | Opcode::G_TRUNC => of(1),
        _ => 0,
    }
}

/// `offsets` is the type of a vector of indices.
fn strided_pointers(b: &mut Builder, offsets: Type, base: VReg, mut stride: VReg) -> Result<VReg> {
    stride = if b.f.ty(stride).size < offsets.size {
        b.op(Opcode::G_SEXT, offsets.element(), &[stride])?
    } else {
        b.resize(stride, offsets.size)?
    };
    let (positions, strides, bases) = (positions(b, offsets)?, b.splat(offsets, stride)?, b.splat(offsets, base)?);
    let offsets = b.binary(Opcode::G_MUL, positions, strides)?;
    b.binary(Opcode::G_PTR_ADD, bases, offsets)
}
