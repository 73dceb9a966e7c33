//! One call of a `vp` intrinsic, taken apart as its row says.

use mirplug_sdk::prelude::*;
use mirplug_sdk::{Form, IntPredicate, MemoryAccess, OperationFacts};

pub(crate) struct Call {
    pub name: String,
    pub facts: OperationFacts,
    /// The type of its first result; `NONE` for a store.
    pub result: Type,
    /// All but the mask and the length.
    pub arguments: Vec<Operand>,
    pub mask: VReg,
    /// The explicit vector length of the result.
    pub length: VReg,
    pub access: Option<MemoryAccess>,
    flags: InstFlags,
}

impl Call {
    pub fn new(inst: InstRef) -> Option<Self> {
        let row = inst.operation()?;
        let places = row.places.as_slice().get(row.result_count.into()..)?;
        let given = inst.inputs().get(1..=places.len())?;
        let mut arguments: Vec<Operand> = given.iter().map(|input| input.without_flags(RegFlags::KILLED)).collect();
        let length = arguments.remove(places.iter().rposition(|place| place.form == Form::SHARED)?).vreg()?;
        let mask = arguments.remove(places.iter().position(|place| place.form == Form::MASK)?).vreg()?;
        let result = inst.results().first().and_then(|result| result.vreg());
        Some(Self {
            name: inst.intrinsic()?.to_owned(),
            facts: inst.operation_facts(),
            result: result.map_or(Type::NONE, |result| inst.function().ty(result)),
            arguments,
            mask,
            length,
            access: inst.accesses().first().copied(),
            flags: inst.flags(),
        })
    }

    /// The verifier has checked the call against its row, so the argument is a register.
    pub fn register(&self, index: usize) -> VReg {
        self.arguments[index].vreg().unwrap_or_default()
    }

    /// An instruction with the call's flags.
    pub fn draft(&self, opcode: Opcode, arguments: &[Operand]) -> Draft {
        Draft::new(opcode).operands(arguments.iter().copied()).flags(self.flags)
    }

    /// The lanes that are within the length and the mask; `None` if that is all of them.
    pub fn active_lanes(&self, b: &mut Builder) -> Result<Option<VReg>> {
        self.active_below(b, self.length)
    }

    /// The same for another length.
    pub fn active_below(&self, b: &mut Builder, length: VReg) -> Result<Option<VReg>> {
        let ty = b.f.ty(self.mask);
        let is_set = |lane: VReg| b.f.signed_constant(lane).is_some_and(|value| value != 0);
        let splat = b.f.def_through_copies(self.mask).filter(|def| def.opcode() == Opcode::G_SPLAT_VECTOR);
        let is_unmasked = splat.and_then(|def| def.vreg(1)).is_some_and(is_set)
            || b.f.built_from(self.mask).is_some_and(|mut lanes| lanes.all(is_set));
        if !ty.is_scalable() && b.f.unsigned_constant(length).is_some_and(|length| length >= ty.lanes.into()) {
            return Ok((!is_unmasked).then_some(self.mask));
        }
        let within = lanes_where(b, ty, IntPredicate::ULT, length)?;
        if is_unmasked {
            return Ok(Some(within));
        }
        // Unlike `and`, this ignores a poison mask lane past the length.
        let off = b.constant(ty, 0)?;
        b.select(within, self.mask, off).map(Some)
    }

    /// `value` in the active lanes, and what `otherwise` builds in the rest.
    pub fn where_active(
        &self,
        b: &mut Builder,
        value: VReg,
        otherwise: impl FnOnce(&mut Builder) -> Result<VReg>,
    ) -> Result<VReg> {
        let Some(active) = self.active_lanes(b)? else { return Ok(value) };
        let otherwise = otherwise(b)?;
        b.select(active, value, otherwise)
    }
}

/// 0, 1, 2 and so on.
pub(crate) fn positions(b: &mut Builder, ty: Type) -> Result<VReg> {
    if !ty.is_scalable() {
        return b.constants(ty.element(), 0..ty.lanes.into());
    }
    b.value(ty, Draft::new(Opcode::G_STEP_VECTOR).operand(Operand::integer(ty.size, 1)))
}

/// A mask of the lanes of `like` whose position compares so with `limit`.
pub(crate) fn lanes_where(b: &mut Builder, like: Type, predicate: IntPredicate, limit: VReg) -> Result<VReg> {
    let (positions, limit) = (positions(b, like.with_element(b.f.ty(limit)))?, b.splat(like, limit)?);
    b.compare(predicate, positions, limit)
}
