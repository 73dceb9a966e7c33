//! Builds generic instructions, each with a fresh result.

use crate::{At, Draft, Error, Function, Result};
use mirplug_abi::*;
use smallvec::SmallVec;

/// Makes generic instructions at one place, in order. They get the place's source location.
///
/// ```
/// # use mirplug_sdk::prelude::*;
/// /// Rewrites `x * 2` as `x + x`.
/// fn double(f: &mut Function, multiply: Inst, x: VReg) -> Result {
///     let sum = Builder::before(f, multiply).binary(Opcode::G_ADD, x, x)?;
///     f.replace_with_value(multiply, sum)
/// }
/// ```
#[doc(alias = "MachineIRBuilder")]
pub struct Builder<'f> {
    /// The function.
    pub f: &'f mut Function,
    at: At,
    bank: Bank,
}

impl<'f> Builder<'f> {
    /// Builds at `at`.
    pub fn new(f: &'f mut Function, at: At) -> Self {
        Self { f, at, bank: Bank::NONE }
    }

    /// Builds just before `inst`, in the register bank of its first result.
    #[inline]
    pub fn before(f: &'f mut Function, inst: Inst) -> Self {
        let bank =
            f.inst(inst).operands().iter().find_map(|operand| operand.vreg()).map_or(Bank::NONE, |vreg| f.bank(vreg));
        Self { f, at: At::Before(inst), bank }
    }

    /// Builds just after the definition of `vreg`, or after the phis if it is one. `None` if it has no one definition.
    pub fn after_def(f: &'f mut Function, vreg: VReg) -> Option<Self> {
        let def = f.def(vreg)?;
        let at = if def.opcode().is_phi() { At::Start(def.block()) } else { At::After(def.id()) };
        Some(Self { bank: f.bank(vreg), f, at })
    }

    /// A new register.
    #[inline]
    pub fn vreg(&mut self, ty: Type) -> Result<VReg> {
        self.f.new_generic(ty, self.bank)
    }

    /// Adds an instruction.
    #[inline]
    pub fn add(&mut self, draft: Draft) -> Result<Inst> {
        let inst = self.f.insert(self.at, draft)?;
        if !matches!(self.at, At::Before(_) | At::End(_)) {
            self.at = At::After(inst);
        }
        Ok(inst)
    }

    /// Adds an instruction with one new result of type `ty`, which `draft` does not list yet.
    #[inline]
    pub fn value(&mut self, ty: Type, mut draft: Draft) -> Result<VReg> {
        let result = self.vreg(ty)?;
        draft.operands.insert(0, Operand::def(result));
        self.add(draft).map(|_| result)
    }

    /// `opcode` of some registers, with a result of type `ty`.
    #[inline]
    pub fn op(&mut self, opcode: Opcode, ty: Type, inputs: &[VReg]) -> Result<VReg> {
        self.value(ty, Draft::new(opcode).operands(inputs.iter().map(|&input| Operand::read(input))))
    }

    /// `opcode` of two registers, with a result like the first.
    pub fn binary(&mut self, opcode: Opcode, a: VReg, b: VReg) -> Result<VReg> {
        self.op(opcode, self.f.ty(a), &[a, b])
    }

    /// An integer, in every lane if `ty` is a vector. If `ty` holds pointers, it is their address: 0 is `null`.
    #[doc(alias = "buildConstant")]
    pub fn constant(&mut self, ty: Type, value: i64) -> Result<VReg> {
        match self.lane_bits(ty) {
            bits @ 1..=64 => self.splat_of(ty, Opcode::G_CONSTANT, Operand::integer(bits, value)),
            _ => self.wide_constant(ty, &value.to_le_bytes()),
        }
    }

    /// The same for a value of any width, in two's complement and low byte first.
    pub fn wide_constant(&mut self, ty: Type, bytes: &[u8]) -> Result<VReg> {
        let operand = self.f.integer_operand(self.lane_bits(ty), bytes)?;
        self.splat_of(ty, Opcode::G_CONSTANT, operand)
    }

    /// The nearest float to an `f64`, an `f32` or a [`FloatConstant`], in every lane if `ty` is a vector.
    ///
    /// A scalar such as `s16` has no format. It takes the value's own if that has its size, and otherwise IEEE's.
    #[doc(alias = "buildFConstant")]
    pub fn float(&mut self, ty: Type, value: impl Into<FloatConstant>) -> Result<VReg> {
        use TypeKind as Kind;
        let value = value.into();
        let formats = [ty.kind, value.format, Kind::HALF, Kind::FLOAT, Kind::DOUBLE, Kind::X86_FP80, Kind::FP128];
        let format = formats.into_iter().filter_map(Type::float).find(|it| it.size == ty.size && !ty.holds_pointers());
        let Some(value) = format.and_then(|format| self.f.convert_float(value, format.kind)) else {
            return Err(Error::new(format_args!("a `{:?}` cannot be made a constant of type {ty}", value.format)));
        };
        let operand = self.f.float_operand(value)?;
        self.splat_of(ty, Opcode::G_FCONSTANT, operand)
    }

    /// The address of a global or a function, in every lane if `ty` is a vector.
    #[doc(alias = "buildGlobalValue")]
    pub fn address_of(&mut self, ty: Type, name: &str) -> Result<VReg> {
        let global = self.f.global(name, "");
        self.splat_of(ty, Opcode::G_GLOBAL_VALUE, global)
    }

    fn lane_bits(&self, ty: Type) -> u32 {
        if ty.holds_pointers() { self.f.pointer_size(ty.size).bits } else { ty.size }
    }

    fn splat_of(&mut self, ty: Type, opcode: Opcode, constant: Operand) -> Result<VReg> {
        let lane = self.value(ty.element(), Draft::new(opcode).operand(constant))?;
        self.splat(ty, lane)
    }

    /// A fixed vector of integers.
    pub fn constants(&mut self, lane: Type, values: impl IntoIterator<Item = i64>) -> Result<VReg> {
        let lanes = values.into_iter().map(|value| self.constant(lane, value)).collect::<Result<Vec<_>>>()?;
        self.op(Opcode::G_BUILD_VECTOR, lane.with_lanes(lanes.len() as u16), &lanes)
    }

    /// Poison. MIR has none, so it is written there as `G_IMPLICIT_DEF`.
    pub fn poison(&mut self, ty: Type) -> Result<VReg> {
        self.op(Opcode::G_POISON, ty, &[])
    }

    /// `lane` in each of as many lanes as `like` has; `lane` itself if that is no vector.
    pub fn splat(&mut self, like: Type, lane: VReg) -> Result<VReg> {
        let ty = like.with_element(self.f.ty(lane));
        match (ty.is_vector(), ty.is_scalable()) {
            (false, _) => Ok(lane),
            (true, true) => self.op(Opcode::G_SPLAT_VECTOR, ty, &[lane]),
            (true, false) => self.op(Opcode::G_BUILD_VECTOR, ty, &vec![lane; ty.lane_count()]),
        }
    }

    /// An integer comparison, lane by lane.
    pub fn compare(&mut self, predicate: IntPredicate, a: VReg, b: VReg) -> Result<VReg> {
        let predicate = Operand::new(OperandKind::INT_PREDICATE, 0, predicate.0.into());
        self.value(self.f.ty(a).with_element(Type::BOOL), Draft::new(Opcode::G_ICMP).operand(predicate).read(a).read(b))
    }

    /// `a` where `condition` holds, and otherwise `b`.
    pub fn select(&mut self, condition: VReg, a: VReg, b: VReg) -> Result<VReg> {
        self.op(Opcode::G_SELECT, self.f.ty(a), &[condition, a, b])
    }

    /// An unsigned integer, or a vector of them, at another width.
    pub fn resize(&mut self, value: VReg, bits: u32) -> Result<VReg> {
        let ty = self.f.ty(value);
        let opcode = if bits > ty.size { Opcode::G_ZEXT } else { Opcode::G_TRUNC };
        if bits == ty.size { Ok(value) } else { self.op(opcode, ty.with_element(Type::scalar(bits)), &[value]) }
    }

    /// The listed lanes of `a` followed by `b`.
    pub fn shuffle(&mut self, a: VReg, b: VReg, lanes: impl IntoIterator<Item = usize>) -> Result<VReg> {
        let lanes: Vec<i32> = lanes.into_iter().map(|lane| lane.try_into().unwrap_or(i32::MAX)).collect();
        let mask = self.f.mask_operand(&lanes)?;
        self.value(
            self.f.ty(a).with_lanes(lanes.len() as u16),
            Draft::new(Opcode::G_SHUFFLE_VECTOR).read(a).read(b).operand(mask),
        )
    }

    /// Each lane of a fixed vector.
    pub fn lanes(&mut self, vector: VReg) -> Result<Vec<VReg>> {
        self.unmerge(vector, self.f.ty(vector).element())
    }

    /// A fixed vector, cut into equal pieces.
    pub fn unmerge(&mut self, vector: VReg, piece: Type) -> Result<Vec<VReg>> {
        self.unmerge_inline(vector, piece).map(SmallVec::into_vec)
    }

    pub(crate) fn unmerge_inline(&mut self, vector: VReg, piece: Type) -> Result<SmallVec<[VReg; 16]>> {
        let count = self.f.ty(vector).lane_count() / piece.lane_count();
        let (mut pieces, mut draft) = (SmallVec::new(), Draft::new(Opcode::G_UNMERGE_VALUES));
        for _ in 0..count {
            let result = self.vreg(piece)?;
            pieces.push(result);
            draft.operands.push(Operand::def(result));
        }
        self.add(draft.read(vector))?;
        Ok(pieces)
    }

    /// The start of a call of an intrinsic, named without its types, for [`Self::value`] or [`Self::add`].
    pub fn intrinsic(&mut self, name: &str, has_side_effects: bool) -> Draft {
        let opcode = if has_side_effects { Opcode::G_INTRINSIC_W_SIDE_EFFECTS } else { Opcode::G_INTRINSIC };
        Draft::new(opcode).operand(Operand::new(OperandKind::INTRINSIC, self.f.intern(name).0, 0))
    }
}
