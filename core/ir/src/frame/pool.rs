//! The constant pool.

use crate::edit::{Result, refuse};
use crate::{Edit, Function, float};
use mirplug_abi::{FloatConstant, LaneState, Operand, OperandKind, PoolEntry, PoolLane, Type, TypeKind};
use std::fmt;

/// An entry of the constant pool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PoolConstant {
    /// Its number.
    pub id: u32,
    /// Its alignment; 0 if a file leaves that to the data layout.
    pub align: u64,
    /// What it holds.
    pub value: PoolValue,
}

/// What a [`PoolConstant`] holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PoolValue {
    /// An integer, a float, or a vector of either. Equal values have equal lanes.
    Lanes(Type, Vec<PoolLane>),
    /// Anything else, as LLVM spells it.
    Opaque(String),
}

impl PoolValue {
    /// Whether values of this type are held as lanes.
    pub fn has_lanes(ty: Type) -> bool {
        let is_integer = ty.kind == TypeKind::SCALAR && (1..=PoolEntry::MAX_LANE_BITS).contains(&ty.size);
        (is_integer || Type::float(ty.kind) == Some(ty.element()))
            && !ty.is_scalable()
            && u32::from(ty.lanes) <= PoolEntry::MAX_LANES
    }

    /// The value with these lanes. An integer's bits beyond its type are ignored.
    pub fn new(ty: Type, mut lanes: Vec<PoolLane>) -> Result<Self> {
        if !Self::has_lanes(ty) {
            let (lanes, bits) = (PoolEntry::MAX_LANES, PoolEntry::MAX_LANE_BITS);
            return refuse(format_args!(
                "a constant has up to {lanes} floats or integers of up to {bits} bits, so it cannot be {ty:?}"
            ));
        } else if lanes.len() != ty.lane_count() {
            return refuse(format_args!("a constant of {ty:?} cannot have {} lanes", lanes.len()));
        }
        for lane in &mut lanes {
            *lane = match (lane.bits(), lane.state) {
                (Some(bits), _) if ty.holds_floats() && !float::is_valid(FloatConstant::from_bits(ty.kind, bits)) => {
                    return refuse(format_args!("{bits:#x} is no encoding of a `{:?}`", ty.kind));
                }
                (Some(bits), _) => (bits & u128::MAX >> (u128::BITS - ty.size)).into(),
                (None, LaneState::UNDEF) => PoolLane::UNDEF,
                (None, LaneState::POISON) => PoolLane::POISON,
                (None, state) => return refuse(format_args!("there is no state of a lane with number {}", state.0)),
            };
        }
        Ok(Self::Lanes(ty, lanes))
    }
}

/// LLVM's spelling.
impl fmt::Display for PoolValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ty, lanes) = match self {
            Self::Lanes(ty, lanes) => (ty, lanes),
            Self::Opaque(text) => return f.write_str(text),
        };
        let element = if ty.holds_floats() { ty.kind.name().into() } else { format!("i{}", ty.size) };
        let typed: Vec<_> = lanes.iter().map(|&lane| format!("{element} {}", spell(ty.element(), lane))).collect();
        let typed = typed.join(", ");
        if ty.is_vector() { write!(f, "<{} x {element}> <{typed}>", ty.lanes) } else { f.write_str(&typed) }
    }
}

fn spell(ty: Type, lane: PoolLane) -> String {
    let spare = u128::BITS - ty.size;
    match lane.bits() {
        None => lane.state.name().into(),
        Some(bits) if ty.holds_floats() => float::spell(FloatConstant::from_bits(ty.kind, bits)),
        Some(bits) if ty == Type::BOOL => (bits != 0).to_string(),
        Some(bits) => ((bits << spare).cast_signed() >> spare).to_string(),
    }
}

impl Function {
    /// The entry that a `CONSTANT_POOL` operand names.
    pub fn pool_constant(&self, operand: Operand) -> Option<&PoolConstant> {
        let constants = (operand.kind == OperandKind::CONSTANT_POOL).then_some(&self.objects.constants)?;
        Some(&constants[constants.binary_search_by_key(&operand.id, |constant| constant.id).ok()?])
    }

    /// Makes an entry of the constant pool. LLVM merges those that are equal.
    pub fn new_pool_constant(&mut self, ty: Type, lanes: Vec<PoolLane>, align: u64) -> Result<Operand> {
        let id = self.objects.constants.last().map_or(Some(0), |last| last.id.checked_add(1));
        let Some(id) = id.filter(|_| !self.is_from_ir()) else { return refuse("only Machine IR has a constant pool") };
        if !align.is_power_of_two() || align > 1 << 31 {
            return refuse(format_args!("no constant has alignment {align}"));
        }
        self.objects.constants.push(PoolConstant { id, align, value: PoolValue::new(ty, lanes)? });
        self.note_object(Edit::NewConstant);
        Ok(Operand::new(OperandKind::CONSTANT_POOL, id, 0))
    }
}
