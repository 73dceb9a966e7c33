//! What a row can say of an operation, and the words in which the built-in rows say it.

use mirplug_abi::{InstFlags, Lanes, Opcode, OperationFlags};

/// LLVM IR, unlike generic MIR, tells integers from floats. These are the lanes that a type variable may have there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Anything.
    Any,
    /// `i1`.
    Bit,
    /// Integers.
    Integer,
    /// Floats.
    Float,
    /// Integers or pointers.
    NoFloat,
}

/// How LLVM IR writes an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// In a way of its own, or not at all.
    Other,
    /// `name T a, b`.
    Binary,
    /// `name T a to U`.
    Cast,
    /// `name T a, U b, ...`.
    Typed,
    /// `atomicrmw name ...`.
    Atomic,
    /// A call of the intrinsic `name`.
    Call,
}

/// The fast-math flags, which together are `fast`.
pub const FAST_MATH: InstFlags = InstFlags(InstFlags::REASSOCIATE.0 * 2 - InstFlags::NO_NANS.0);

/// All that is known of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    /// `NONE` for an intrinsic that has no opcode of its own.
    pub opcode: Opcode,
    /// Its keyword in LLVM IR, or its intrinsic without type suffixes.
    pub name: &'static str,
    /// How LLVM IR writes it.
    pub syntax: Syntax,
    /// How its lanes depend on each other.
    pub lanes: Lanes,
    pub(super) signature: &'static str,
    /// By type variable. Those left out take anything.
    pub families: &'static [Family],
    /// The flags that LLVM IR allows on it. Fast-math flags also need a result of floats, or a comparison of them.
    pub ir_flags: InstFlags,
    /// Its nature.
    pub flags: OperationFlags,
    /// See [`mirplug_abi::OperationFacts::poisoning`].
    pub poisoning: Opcode,
    /// See [`mirplug_abi::OperationFacts::combiner`].
    pub combiner: Opcode,
    /// The intrinsic that does the same under a mask and a length, with its signature. It gets a row of its own.
    pub(super) predicated_name: &'static str,
    pub(super) predicated_signature: &'static str,
}

/// The start of a row.
pub(super) const fn shape(lanes: Lanes, signature: &'static str, families: &'static [Family]) -> Facts {
    Facts {
        opcode: Opcode::NONE,
        name: "",
        syntax: Syntax::Other,
        lanes,
        signature,
        families,
        ir_flags: InstFlags::NONE,
        flags: OperationFlags::NONE,
        poisoning: Opcode::NONE,
        combiner: Opcode::NONE,
        predicated_name: "",
        predicated_signature: "",
    }
}

impl Facts {
    pub(super) const fn op(self, opcode: Opcode) -> Self {
        Self { opcode, ..self }
    }

    pub(super) const fn of(self, families: &'static [Family]) -> Self {
        Self { families, ..self }
    }

    pub(super) const fn binary(self, name: &'static str) -> Self {
        Self { name, syntax: Syntax::Binary, ..self }
    }

    pub(super) const fn cast(self, name: &'static str) -> Self {
        Self { name, syntax: Syntax::Cast, ..self }
    }

    pub(super) const fn typed(self, name: &'static str) -> Self {
        Self { name, syntax: Syntax::Typed, ..self }
    }

    pub(super) const fn atomic(self, name: &'static str) -> Self {
        Self { name, syntax: Syntax::Atomic, ..self }
    }

    pub(super) const fn call(self, name: &'static str) -> Self {
        Self { name, syntax: Syntax::Call, ir_flags: FAST_MATH, ..self }
    }

    pub(super) const fn allows(self, ir_flags: InstFlags) -> Self {
        Self { ir_flags, ..self }
    }

    pub(super) const fn is(self, flags: OperationFlags) -> Self {
        Self { flags: self.flags.with(flags), ..self }
    }

    pub(super) const fn poisoning(self, poisoning: Opcode) -> Self {
        Self { poisoning, ..self }
    }

    pub(super) const fn by(self, combiner: Opcode) -> Self {
        Self { combiner, ..self }
    }

    pub(super) const fn vp(self, predicated_name: &'static str) -> Self {
        Self { predicated_name, ..self }
    }

    /// The signature that [`Self::vp`]'s intrinsic has. Its type variables keep their families.
    pub(super) const fn vp_takes(self, predicated_signature: &'static str) -> Self {
        Self { predicated_signature, ..self }
    }

    /// The row of [`Self::vp`]'s intrinsic, if there is one.
    pub(super) fn predicated(self) -> Option<Self> {
        let twin = Self { lanes: Lanes::VECTOR_ONLY, signature: self.predicated_signature, ..self };
        let twin = twin.op(Opcode::NONE).call(self.predicated_name).vp("").is(OperationFlags::PREDICATED);
        (!self.predicated_name.is_empty()).then_some(twin)
    }
}
