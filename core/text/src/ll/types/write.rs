//! Writes a type.

use crate::output::Output;
use mirplug_abi::Type;
use mirplug_ir::llvm_ir::{Compound, IrType, TypeTable};

/// A type's text.
pub fn spell_type(types: &TypeTable, ty: IrType) -> String {
    let mut out = Vec::new();
    put_type(&mut out, types, ty);
    String::from_utf8_lossy(&out).into_owned()
}

pub(in crate::ll) fn put_type(out: &mut Vec<u8>, types: &TypeTable, ty: IrType) {
    match ty {
        IrType::Void => out.put("void"),
        IrType::Leaf(leaf) => match types.opaque(leaf) {
            Some(opaque) => put_compound(out, types, opaque),
            None => put_leaf(out, leaf),
        },
        IrType::Compound(id) => put_compound(out, types, types.get(id)),
    }
}

/// A number, a pointer or a vector.
pub(in crate::ll) fn put_leaf(out: &mut Vec<u8>, ty: Type) {
    if ty.is_vector() {
        return put_vector(out, ty.lanes.into(), ty.is_scalable(), ty.element());
    }
    match ty.size {
        0 if ty.holds_pointers() => out.put("ptr"),
        space if ty.holds_pointers() => out.put_between("ptr addrspace(", itoa::Buffer::new().format(space), ")"),
        _ if ty.holds_floats() => out.put(ty.kind.name()),
        bits => {
            out.push(b'i');
            out.put_index(bits);
        }
    }
}

fn put_vector(out: &mut Vec<u8>, count: u32, is_scalable: bool, lane: Type) {
    out.put(if is_scalable { "<vscale x " } else { "<" });
    out.put_index(count);
    out.put(" x ");
    put_leaf(out, lane);
    out.push(b'>');
}

fn put_list(out: &mut Vec<u8>, types: &TypeTable, before_first: &str, list: &[IrType]) {
    for (index, &ty) in list.iter().enumerate() {
        out.put(if index == 0 { before_first } else { ", " });
        put_type(out, types, ty);
    }
}

fn put_compound(out: &mut Vec<u8>, types: &TypeTable, compound: &Compound) {
    match *compound {
        Compound::Keyword(word) => out.put(word),
        Compound::Named(ref name) => out.put_between("%", name, ""),
        Compound::LongVector { count, is_scalable, lane } => put_vector(out, count, is_scalable, lane),
        Compound::Array { count, element } => {
            out.put_display(format_args!("[{count} x "));
            put_type(out, types, element);
            out.push(b']');
        }
        Compound::Struct { ref fields, is_packed } => {
            out.put(if is_packed { "<{" } else { "{" });
            put_list(out, types, " ", fields);
            out.put_between(if fields.is_empty() { "" } else { " " }, "}", if is_packed { ">" } else { "" });
        }
        Compound::Function { result, ref parameters, is_variadic } => {
            put_type(out, types, result);
            out.put(" (");
            put_list(out, types, "", parameters);
            if is_variadic {
                out.put(if parameters.is_empty() { "..." } else { ", ..." });
            }
            out.push(b')');
        }
        Compound::Target { ref name, types: ref parameters, ref integers } => {
            out.put_between("target(", name, "");
            put_list(out, types, ", ", parameters);
            integers.iter().for_each(|integer| out.put_display(format_args!(", {integer}")));
            out.push(b')');
        }
    }
}
