//! Floats, wide integers and shuffle masks.

use super::loan::table_functions;
use super::session::{View, edit, read, status};
use mirplug_abi::*;
use mirplug_ir::{EditError, Function};

pub(super) static TABLE: ConstantTable =
    ConstantTable { float_value, wide_integer, shuffle_mask, convert_float, new_float, new_integer, new_shuffle_mask };

/// # Safety
/// As for [`edit`], and `made` must be null or writable.
unsafe fn make(
    view: *mut View,
    made: *mut Operand,
    operand: impl FnOnce(&mut Function) -> Result<Operand, EditError>,
) -> Status {
    let Some(made) = std::ptr::NonNull::new(made) else { return Status::FAILED };
    // SAFETY: the caller's promise.
    unsafe { status(edit(view, operand).map(|operand| made.write(operand))) }
}

table_functions! {
    fn float_value(view: *mut View, operand: Operand) -> FloatConstant {
        read(view).1.float(operand).unwrap_or_default()
    }

    fn wide_integer(view: *mut View, operand: Operand) -> Array<'static, u8> {
        Array::new(read(view).1.wide_integer(operand).unwrap_or_default())
    }

    fn shuffle_mask(view: *mut View, operand: Operand) -> Array<'static, i32> {
        Array::new(read(view).1.shuffle_mask(operand).unwrap_or_default())
    }

    fn convert_float(view: *mut View, value: FloatConstant, format: TypeKind) -> FloatConstant {
        mirplug_ir::float::convert(value, format).unwrap_or_default()
    }

    fn new_float(view: *mut View, value: FloatConstant, made: *mut Operand) -> Status {
        make(view, made, |function| function.new_float(value))
    }

    // These two copy their array, since it may be one of the function's own.
    fn new_integer(view: *mut View, bits: u32, value: Array<u8>, made: *mut Operand) -> Status {
        let bytes: Vec<u8> = value.iter().copied().collect();
        make(view, made, |function| function.new_integer(bits, &bytes))
    }

    fn new_shuffle_mask(view: *mut View, lanes: Array<i32>, made: *mut Operand) -> Status {
        let lanes: Vec<i32> = lanes.iter().copied().collect();
        make(view, made, |function| function.new_shuffle_mask(&lanes))
    }
}
