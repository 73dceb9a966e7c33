//! The table of generic operations: what each does to lanes and types.

use crate::{Array, Str};
use abi_stable::StableAbi;

open_enum! {
    /// How the lanes of an operation's results depend on its operands.
    Lanes: u8 {
        /// It is not about lanes: a branch, a load, an address.
        NONE = 0, "none";
        /// Lane `i` of each result depends on lane `i` of each operand, and on the shared operands.
        LANE_WISE = 1, "lane-wise";
        /// It moves or combines lanes, and has a meaning on scalars too.
        CROSS_LANE = 2, "cross-lane";
        /// It moves or combines lanes, and has no scalar form.
        VECTOR_ONLY = 3, "vector-only";
    }
}

open_enum! {
    /// What stands in one place of a signature. `A` is the place's type variable.
    Form: u8 {
        /// A register of type `A`, written as the bare variable.
        VALUE = 0, "value";
        /// A register of type `A`, which is a vector.
        VECTOR = 1, "vector";
        /// A register of type `A`, which is a pointer or a vector of them.
        POINTER = 2, "pointer";
        /// A register of type `A`, which is no vector: all lanes share it.
        SHARED = 3, "shared";
        /// A register of type `A`, which has either a value for each lane or one for all.
        EITHER = 4, "either";
        /// A register with the type of one lane of `A`.
        ELEMENT = 5, "element";
        /// A register of type `A`, which is a vector as long as the operation's first vector.
        MASK = 6, "mask";
        /// An immediate. One that was read from LLVM IR may be a typed integer.
        IMMEDIATE = 7, "imm";
        /// A typed integer.
        INTEGER = 8, "int";
        /// A floating-point constant.
        FLOAT = 9, "float";
        INT_PREDICATE = 10, "intpred";
        FLOAT_PREDICATE = 11, "floatpred";
        BLOCK = 12, "block";
        SHUFFLE_MASK = 13, "shufflemask";
        /// Anything at all.
        ANY = 14, "any";
    }
}

/// One result or operand of an operation.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, StableAbi)]
pub struct Place {
    /// What stands there.
    pub form: Form,
    /// Its type variable: 0 for `A`.
    pub variable: u8,
}

/// A row of the table, as the host serves it.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct Operation<'a> {
    /// Its results, then its operands. An intrinsic's name is not counted.
    pub places: Array<'a, Place>,
    /// How many places are results.
    pub result_count: u8,
    /// How its lanes depend on each other.
    pub lanes: Lanes,
    /// 1 if the places do not list all that an instruction may have.
    pub variadic: u8,
}

/// A row of the table, as a plugin declares it for an intrinsic.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct OperationRow<'a> {
    /// The intrinsic, without type suffixes: `llvm.dx.splitdouble`.
    pub name: Str<'a>,
    /// Results and operands in the spelling of [`Form`]: `A = A, shared(B)`. After a `;` come the variables
    /// that LLVM puts in the intrinsic's name, unless they are all of them: `A, A = B; A`.
    pub signature: Str<'a>,
    /// How its lanes depend on each other.
    pub lanes: Lanes,
}

impl<'a> OperationRow<'a> {
    /// A row for the intrinsic `name`.
    pub const fn new(name: &'a str, lanes: Lanes, signature: &'a str) -> Self {
        Self { name: Str::new(name), signature: Str::new(signature), lanes }
    }
}
