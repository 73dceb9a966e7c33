//! What both versions of a function run in: the globals and pool constants that either names, each at one address.

use super::objects::{Background, Kind, Object};
use super::program::Program;
use super::seeds::{HIGH_ADDRESS_BITS, POINTER_SPACING, arbitrary_lane, hash_text};
use super::stop::{Run, Stop};
use super::value::{Lane, ObjectId, Trust, Value};
use super::{bits::Packing, memory};
use crate::sameness::surroundings::named_globals;
use hashbrown::HashMap;
use mirplug_abi::{LaneState, Opcode as Op, OperandKind, PoolLane, Type};
use mirplug_ir::{Function, PoolConstant, PoolValue};
use mirplug_text::ll::{self, Field, FieldValue, Resolver, SymbolKind, Variable};
use std::collections::BTreeSet;
use std::ops::Range;

const REGION: Range<u64> = HIGH_ADDRESS_BITS | 0x3000_0000..HIGH_ADDRESS_BITS | 0x6000_0000;
/// Larger objects overlap in their addresses, though never in their bytes.
const MAX_ROOM: u64 = 1 << 22;
/// A longer run of undef, or of a value that is not known, leaves the whole initializer unknown.
const MAX_FIELD_BYTES: u64 = 1 << 16;

pub(super) struct World {
    /// The objects as the original starts, and as the result does. Constants may differ between the two.
    objects: [Vec<Object>; 2],
    /// The address of each global, and whether it may be null instead.
    globals: HashMap<String, (Lane, bool)>,
    pool: HashMap<PoolValue, Lane>,
    /// The variables that an argument may point to, each with its address space.
    pub aliased: Vec<(u32, Lane)>,
    /// The numbers in the code.
    pub constants: Vec<u128>,
    /// Whether types tell floats from integers.
    pub has_float_types: bool,
    /// The callees of which the original has a call that may be dropped.
    pub droppable_callees: BTreeSet<String>,
}

impl World {
    pub fn new(before: &Program, after: &Program) -> Run<Self> {
        let functions = [before.f, after.f];
        let outside = Object::new(Kind::Shared, 0, Background::Seeded(0, Trust::Exact));
        let mut world = Self {
            objects: [vec![outside.clone()], vec![outside]],
            globals: HashMap::new(),
            pool: HashMap::new(),
            aliased: Vec::new(),
            constants: BTreeSet::from_iter(functions.into_iter().flat_map(numbers)).into_iter().collect(),
            has_float_types: before.f.is_from_ir(),
            droppable_callees: before.droppable_callees(),
        };
        let olds = named_globals(before.f);
        for key in &olds | &named_globals(after.f) {
            world.add_global(functions, &key, olds.contains(&key))?;
        }
        for constant in functions.iter().flat_map(|f| &f.objects().constants) {
            if !world.pool.contains_key(&constant.value) {
                let address = world.place(functions.map(|f| pool_object(f, constant)))?;
                world.pool.insert(constant.value.clone(), address);
            }
        }
        world.note_aliased(before.f);
        Ok(world)
    }

    fn place(&mut self, pair: [Object; 2]) -> Run<Lane> {
        let after = |last: &Object| last.base + last.size.unwrap_or(0).min(MAX_ROOM) + POINTER_SPACING;
        let base = self.objects[0].last().map_or(0, after).next_multiple_of(POINTER_SPACING).max(REGION.start);
        if !REGION.contains(&base) {
            return Err(Stop::Unsupported("so many globals".into()));
        }
        let object = ObjectId(self.objects[0].len() as u32);
        self.objects.iter_mut().zip(pair).for_each(|(list, new)| list.push(Object { base, ..new }));
        Ok(Lane { object, ..Lane::of(base.into()) })
    }

    fn add_global(&mut self, functions: [&Function; 2], key: &str, is_in_original: bool) -> Run {
        let symbols = functions.map(|f| ll::symbol(f, key));
        let [old, new] = [0, 1].map(|side| {
            // A global that one version does not name need not be in its file.
            let side = if symbols[side].is_some() { side } else { 1 - side };
            let seeded = |kind| Object::new(kind, 0, Background::Seeded(hash_text(key), Trust::Exact));
            match symbols[side].as_ref().map(|symbol| &symbol.kind) {
                Some(SymbolKind::Variable(variable)) if variable.is_constant => {
                    constant(functions[side], key, variable)
                }
                Some(&SymbolKind::Variable(Variable { size, least_size, align, .. })) => {
                    Object { size, least_size, align, ..seeded(Kind::Shared) }
                }
                Some(SymbolKind::Function { .. }) => seeded(Kind::Constant),
                // Nothing shows that it is too small for an access.
                _ => Object { least_size: MAX_ROOM, ..seeded(Kind::Shared) },
            }
        });
        // An alias may be any other global, and a new one may stand for an old one.
        let is_understood = symbols[0].as_ref().map_or(is_in_original, |it| !matches!(it.kind, SymbolKind::Other));
        let address = self.place([old, new])?.trusted_up_to(if is_understood { Trust::Exact } else { Trust::Guessed });
        self.globals.insert(key.to_owned(), (address, symbols[0].as_ref().is_some_and(|symbol| symbol.is_optional)));
        Ok(())
    }

    fn note_aliased(&mut self, f: &Function) {
        for inst in f.all_insts().filter(|&inst| f.inst(inst).opcode == Op::G_GLOBAL_VALUE) {
            let &[result, global] = f.operands(inst) else { continue };
            if let Some((address, false)) = self.global(&ll::global_key(f.text(global.name().unwrap_or_default())))
                && self.objects[0][address.object.0 as usize].kind == Kind::Shared
                && address.trust == Trust::Exact
            {
                self.aliased.push((f.type_of(result).size, address));
            }
        }
    }

    pub fn objects(&self, is_original: bool) -> &[Object] {
        &self.objects[usize::from(!is_original)]
    }

    pub fn global(&self, key: &str) -> Option<(Lane, bool)> {
        self.globals.get(key).copied()
    }

    pub fn pool_constant(&self, value: &PoolValue) -> Option<Lane> {
        self.pool.get(value).copied()
    }
}

fn numbers(f: &Function) -> impl Iterator<Item = u128> {
    f.all_insts().flat_map(|inst| f.operands(inst)).filter_map(|&operand| match operand.kind {
        OperandKind::INTEGER => Some(operand.value as u128),
        _ => f.float(operand).map(|float| float.to_bits()),
    })
}

fn constant(f: &Function, key: &str, variable: &Variable) -> Object {
    let trust = if variable.initializer.is_empty() { Trust::Exact } else { Trust::Guessed };
    let unread = Object::new(Kind::Constant, 0, Background::Seeded(hash_text(key), trust));
    let mut object = Object { size: variable.size, least_size: variable.least_size, align: variable.align, ..unread };
    let Some(fields) = variable.fields.as_ref().filter(|all| all.iter().all(|field| field.size <= MAX_FIELD_BYTES))
    else {
        return object;
    };
    object.contents.reset(Background::Zero);
    for &Field { offset, size, value } in fields {
        let lane = match value {
            FieldValue::Number(bits) => Lane::of(bits),
            FieldValue::Undef => Lane::UNDEF,
            FieldValue::Poison => Lane::POISON,
            FieldValue::Other(text) => guessed_address(&Resolver::new(f).resolve(text)),
        };
        for at in 0..size {
            let shift = (if f.layout().is_big_endian { size - 1 - at } else { at } % 16) * 8;
            object.contents.set_byte(offset + at, Lane { bits: lane.bits >> shift, ..lane }.cut_to(8));
        }
    }
    object
}

pub(super) fn guessed_address(text: &str) -> Lane {
    arbitrary_lane(Type::pointer(0), hash_text(text)).trusted_up_to(Trust::Guessed)
}

/// Equal entries are one object, as LLVM makes them, with the greatest of their alignments.
fn pool_object(f: &Function, constant: &PoolConstant) -> Object {
    let equals = f.objects().constants.iter().filter(|other| other.value == constant.value);
    let align = equals.map(|other| other.align).max().filter(|&align| align != 0);
    let unread = Background::Seeded(hash_text(&constant.value.to_string()), Trust::Guessed);
    let mut object = Object { align, ..Object::new(Kind::Constant, 0, unread) };
    if let PoolValue::Lanes(ty, lanes) = &constant.value {
        let lane = |lane: &PoolLane| if lane.state == LaneState::UNDEF { Lane::UNDEF } else { lane.bits().into() };
        let ty = ty.with_element(Type::scalar(ty.size));
        let bytes = memory::bytes_of(&Value::of(ty, lanes.iter().map(lane)), f.layout(), Lane::of(0));
        object.size = Some(Packing::in_memory(f.layout()).size_of(ty).div_ceil(8) as u64);
        (0..).zip(bytes).for_each(|(at, byte)| object.contents.set_byte(at, byte));
    }
    object
}
