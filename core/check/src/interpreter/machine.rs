//! Runs one function: its blocks, its registers, its memory, and the calls that it makes.

use super::bits::Packing;
use super::choices::Choices;
use super::lanes::Arithmetic;
use super::memory::{self, Memory};
use super::step::Step;
use super::stop::{Run, Stop};
use super::value::{Value, hash_text, mix, signed, wrap};
use super::{masked, predicated, vector};
use crate::Context;
use hashbrown::HashMap;
use mirplug_abi::{Opcode as Op, *};
use mirplug_ir::Function;
use mirplug_text::ll;

const MAX_STEPS: u64 = 20_000;
/// The step limit does not count lanes.
const MAX_LANES: u16 = 1024;
const MAX_COPY_BYTES: u128 = 4096;

/// What can be seen of a run.
pub(super) struct Outcome<'a> {
    pub inputs: Vec<Value>,
    /// Calls, ordered accesses and the return, each with its values.
    pub events: Vec<(String, Vec<Value>)>,
    pub memory: Memory<'a>,
    /// Whether it took one of several results that LLVM allows.
    pub has_chosen: bool,
    /// Whether such a result decided a branch, an address or an effect, and so may have changed anything.
    pub was_steered: bool,
}

pub(super) struct Machine<'a> {
    f: &'a Function,
    context: &'a Context<'a>,
    seed: u64,
    values: Vec<Value>,
    physical: HashMap<Reg, Value>,
    stack_slots: u64,
    inputs: Vec<Value>,
    events: Vec<(String, Vec<Value>)>,
    memory: Memory<'a>,
    arithmetic: Arithmetic<'a>,
    has_chosen: bool,
    was_steered: bool,
}

fn is_modelled(f: &Function, ty: Type) -> bool {
    let lane_fits = if ty.holds_pointers() {
        let PointerSize { bits, index_bits } = f.layout().pointer_size(ty.size);
        (32..=64).contains(&bits) && index_bits == bits
    } else {
        ty.size <= if ty.holds_floats() { 64 } else { 128 }
    };
    lane_fits && !ty.is_scalable() && ty.lanes <= MAX_LANES
}

impl<'a> Machine<'a> {
    /// Allows `patience` times the usual number of steps.
    pub fn run(f: &'a Function, context: &'a Context<'a>, seed: u64, patience: u64) -> Run<Outcome<'a>> {
        if let Some(ty) = f.vregs().iter().map(|vreg| vreg.ty).find(|&ty| !is_modelled(f, ty)) {
            return Err(Stop::Unsupported(format!("values of type {ty:?}")));
        }
        let (values, (physical, inputs, events)) = (vec![Value::default(); f.vregs().len()], Default::default());
        let mut machine = Self {
            f,
            context,
            seed,
            values,
            physical,
            stack_slots: 0,
            inputs,
            events,
            memory: Memory::new(f.layout(), seed),
            arithmetic: Arithmetic { layout: f.layout(), made_a_choice: false },
            has_chosen: false,
            was_steered: false,
        };
        let (mut block, mut steps) = (f.blocks().next(), 0);
        while let Some(current) = block {
            steps += f.insts(current).filter(|&inst| !f.inst(inst).opcode.is_debug()).count() as u64 + 1;
            block = if steps > MAX_STEPS * patience { return Err(Stop::TooLong) } else { machine.block(current)? };
            block.inspect(|&next| machine.enter(current, next));
        }
        let Self { inputs, events, memory, has_chosen, was_steered, .. } = machine;
        Ok(Outcome { inputs, events, memory, has_chosen, was_steered })
    }

    /// All phis read before any is written.
    fn enter(&mut self, from: Block, to: Block) {
        let f = self.f;
        let incoming = |phi| {
            f.operands(phi)[1..]
                .chunks_exact(2)
                .find(|entry| entry[1].as_block() == Some(from))
                .map(|entry| (f.operands(phi)[0], entry[0]))
        };
        let moves: Vec<_> = f.insts(to).take_while(|&inst| f.inst(inst).opcode.is_phi()).filter_map(incoming).collect();
        let values: Vec<_> = moves.iter().map(|&(result, source)| self.read(source, f.type_of(result))).collect();
        moves.into_iter().zip(values).for_each(|((result, _), value)| self.write(result, value));
    }

    /// Returns the next block, unless the function returns.
    fn block(&mut self, block: Block) -> Run<Option<Block>> {
        let f = self.f;
        for inst in f.insts(block).filter(|&inst| !f.inst(inst).opcode.is_debug() && !f.inst(inst).opcode.is_phi()) {
            let operands = f.operands(inst);
            let mut decided = || {
                let condition = self.read(operands[0], Type::NONE);
                self.was_steered |= condition.is_chosen();
                condition.lanes[0].ok_or(Stop::Undefined("branches on poison"))
            };
            match f.inst(inst).opcode {
                Op::G_BR => return Ok(operands[0].as_block()),
                Op::G_BRCOND if decided()? & 1 != 0 => return Ok(operands[1].as_block()),
                Op::G_BRCOND => {}
                Op::G_SWITCH => {
                    let (value, ty) = (decided()?, f.type_of(operands[0]));
                    let case = operands[2..]
                        .chunks_exact(2)
                        .find(|case| self.literal(case[0], ty).is_ok_and(|own| own.lanes[0] == Some(value)));
                    return Ok(case.map_or(operands[1], |case| case[1]).as_block());
                }
                Op::G_UNREACHABLE => return Err(Stop::Undefined("reaches `unreachable`")),
                opcode => {
                    self.instruction(inst)?;
                    let properties = f.opcode_info(inst).properties;
                    if properties.has(Properties::RETURN) {
                        return Ok(None);
                    } else if opcode == Op::G_INVOKE {
                        return Ok(operands.iter().find_map(|operand| operand.as_block()));
                    } else if properties.has(Properties::BRANCH) {
                        return Err(Stop::Unsupported(f.name_of(Namespace::OPCODE, opcode.0).to_owned()));
                    }
                }
            }
        }
        Ok(f.block(block).next.get().filter(|next| f.block_detail(block).successors.contains(next)))
    }

    /// A register that nothing has written is an input, of type `hint` unless it has its own.
    fn read(&mut self, operand: Operand, hint: Type) -> Value {
        let known = match operand.vreg() {
            Some(vreg) => Some(&self.values[vreg.index()]).filter(|value| !value.lanes.is_empty()),
            None => self.physical.get(&Reg(operand.id)),
        };
        match known {
            Some(value) if hint.is_none() || value.ty == hint => value.clone(),
            Some(value) => {
                let packing = Packing::in_register(self.f.layout());
                let mut bits = packing.pack(value);
                bits.resize(packing.size_of(hint), Some(false));
                packing.unpack(hint, &bits).chosen_if(value.is_chosen())
            }
            None => {
                let ty = [self.f.type_of(operand), hint, Type::scalar(64)]
                    .into_iter()
                    .find(|ty| !ty.is_none())
                    .unwrap_or_default();
                let input = Value::seeded(ty, mix(self.seed, hash_text(&self.f.reg_name(Reg(operand.id)))));
                self.inputs.push(input.clone());
                self.write(operand, input.clone());
                input
            }
        }
    }

    fn write(&mut self, result: Operand, mut value: Value) {
        if value.ty.holds_pointers() {
            let bits = self.f.layout().pointer_size(value.ty.size).bits;
            value.lanes.iter_mut().flatten().for_each(|address| *address = wrap(*address, bits));
        }
        match result.vreg() {
            Some(vreg) => self.values[vreg.index()] = value,
            None => _ = self.physical.insert(Reg(result.id), value),
        }
    }

    fn literal(&mut self, constant: Operand, ty: Type) -> Run<Value> {
        let f = self.f;
        let text = f.text(constant.name().unwrap_or_default());
        let number = |bits: Option<u128>| {
            bits.map(|bits| Value::splat(ty, Some(bits))).ok_or_else(|| Stop::Unsupported(format!("constant `{text}`")))
        };
        let address = match constant.kind {
            OperandKind::INTEGER => return number(Some(constant.value as u128)),
            OperandKind::WIDE_INTEGER => return number(f.wide_integer(constant).and_then(sign_extended)),
            OperandKind::FLOAT => {
                return number(f.float(constant).filter(|_| ty.size <= 64).map(FloatConstant::to_bits));
            }
            OperandKind::GLOBAL => memory::address_of(text).wrapping_add(constant.value as u64),
            OperandKind::STACK_OBJECT => memory::stack_slot(constant.id.into()),
            // Any other expression stands for some address of its own.
            OperandKind::IR_TEXT => {
                let (base, offset) = ll::constant_address(f, constant).unwrap_or((text, 0));
                memory::address_of(base).wrapping_add_signed(offset)
            }
            kind => {
                memory::address_of(&format!("{} {} {text}", kind.name(), if text.is_empty() { constant.id } else { 0 }))
            }
        };
        if ty.holds_pointers() { self.memory.pointer_to(ty, address) } else { number(Some(address.into())) }
    }

    fn instruction(&mut self, inst: Inst) -> Run {
        let (f, opcode, operands) = (self.f, self.f.inst(inst).opcode, self.f.operands(inst));
        let results: Vec<Operand> = operands.iter().copied().filter(|operand| operand.is_def()).collect();
        let types: Vec<Type> = results.iter().map(|&result| f.type_of(result)).collect();
        let hint = if opcode == Op::COPY { types[0] } else { Type::NONE };
        let mut inputs: Vec<Value> = operands
            .iter()
            .filter(|operand| operand.is_use() && operand.id != 0)
            .map(|&input| self.read(input, hint))
            .collect();
        let step = Step::of(f, inst, self.context.operations);
        let is_lane_wise = step.is_lane_wise && !step.is_predicated;

        let choices = Choices::of(opcode, f.opcode_info(inst).properties, is_lane_wise, &mut inputs, &types);
        self.was_steered |= choices.steer;
        self.memory.access_is_chosen.set(choices.are_read);

        let values = match opcode {
            Op::COPY if !inputs.is_empty() => inputs,
            Op::G_IMPLICIT_DEF | Op::G_POISON => vec![Value::splat(types[0], None)],
            Op::G_CONSTANT
            | Op::G_FCONSTANT
            | Op::G_GLOBAL_VALUE
            | Op::G_CONSTANT_EXPR
            | Op::G_FRAME_INDEX
            | Op::G_CONSTANT_POOL => vec![self.literal(operands[1], types[0])?],
            Op::G_ARGUMENTS => {
                self.inputs =
                    (0..).zip(&types).map(|(number, &ty)| Value::seeded(ty, mix(self.seed, number))).collect();
                self.inputs.clone()
            }
            Op::G_ALLOCA => {
                self.stack_slots += 1;
                vec![self.memory.pointer_to(types[0], memory::stack_slot(self.stack_slots))?]
            }
            Op::G_ELEMENT_PTR => vec![self.element_pointer(operands[1], &inputs, types[0])?],
            Op::G_LOAD | Op::G_SEXTLOAD | Op::G_ZEXTLOAD | Op::G_STORE => self.access(inst, inputs, &types)?,
            _ if is_lane_wise => self.arithmetic.lane_wise(&step, &inputs, &types, None)?,
            _ => match self.across_lanes(&step, &inputs, &types)? {
                Some(values) => values,
                None => self.external(inst, inputs, &types)?,
            },
        };
        let is_chosen = std::mem::take(&mut self.arithmetic.made_a_choice) | self.memory.access_is_chosen.get();
        self.has_chosen |= is_chosen;
        for (result, value) in results.into_iter().zip(values) {
            self.write(result, choices.mark(value, is_chosen));
        }
        Ok(())
    }

    fn element_pointer(&self, element: Operand, inputs: &[Value], ty: Type) -> Run<Value> {
        let lane = |at| {
            let indices = inputs[1..]
                .iter()
                .map(|index| index.lane(at).map(|bits| signed(bits, index.ty.size) as i64))
                .collect::<Option<Vec<_>>>();
            let Some((base, indices)) = inputs[0].lane(at).zip(indices) else { return Ok(None) };
            let offset = ll::element_offset(self.f, element, &indices)
                .ok_or_else(|| Stop::Unsupported(format!("layout for `{}`", ll::operand_text(self.f, element))))?;
            Ok(Some(base.wrapping_add(offset as u128)))
        };
        Ok(Value::of(ty, (0..ty.lane_count()).map(lane).collect::<Run<Vec<_>>>()?))
    }

    /// `None` if the operation is not modelled.
    fn across_lanes(&mut self, step: &Step, inputs: &[Value], results: &[Type]) -> Run<Option<Vec<Value>>> {
        if step.is_predicated {
            predicated::apply(step, inputs, results, &mut self.arithmetic, &mut self.memory)
        } else if step.combiner.is_some() {
            let lanes = inputs.iter().flat_map(|input| input.lanes.iter().copied());
            Ok(self.arithmetic.reduce(step, lanes, results[0])?.map(|value| vec![value]))
        } else if let Some(values) = masked::apply(step, inputs, &mut self.memory)? {
            Ok(Some(values))
        } else {
            vector::apply(step, inputs, results, self.f.layout())
        }
    }

    fn access(&mut self, inst: Inst, inputs: Vec<Value>, types: &[Type]) -> Run<Vec<Value>> {
        let (access, pointer) = (self.f.accesses(inst).first().copied().unwrap_or_default(), &inputs[inputs.len() - 1]);
        let address = self.memory.address(pointer.ty, pointer.lanes[0], 0)?;
        let width = |ty| self.f.layout().lane_bits(ty);
        let own = types.first().copied().unwrap_or(inputs[0].ty);
        // MIR may extend what it loads, and truncate what it stores.
        let in_memory =
            if own.is_vector() || access.ty.is_none() || access.ty.is_vector() || width(access.ty) >= width(own) {
                own
            } else {
                access.ty
            };
        let loaded = if types.is_empty() {
            self.memory.store(&Value::of(in_memory, inputs[0].lanes.clone()), address);
            if own.is_vector() && width(own).is_multiple_of(8) {
                let lane_bytes = width(own) / 8;
                for at in (0..own.lane_count()).filter(|&at| !inputs[0].is_lane_chosen(at)) {
                    self.memory.clear_choice(address.wrapping_add(at as u64 * lane_bytes), lane_bytes);
                }
            }
            Vec::new()
        } else {
            let extend = |bits| {
                if self.f.inst(inst).opcode == Op::G_SEXTLOAD { signed(bits, in_memory.size) as u128 } else { bits }
            };
            vec![Value::of(own, self.memory.load(in_memory, address).lanes.into_iter().map(|lane| lane.map(extend)))]
        };
        if !access.is_simple() {
            self.events.push(("an ordered access with".into(), inputs));
        }
        Ok(loaded)
    }

    /// A call, an atomic or anything else that is not modelled. Its results are seeded by what it is given.
    fn external(&mut self, inst: Inst, inputs: Vec<Value>, types: &[Type]) -> Run<Vec<Value>> {
        let f = self.f;
        let constants = f.operands(inst).iter().filter(|operand| {
            !operand.is_reg()
                && !matches!(operand.kind, OperandKind::IR_TEXT | OperandKind::INTRINSIC | OperandKind::BLOCK)
        });
        let spell =
            |constant: &Operand| constant.name().map_or(constant.value.to_string(), |name| f.text(name).to_owned());
        let opcode = f.inst(inst).opcode;
        let text_of = |kind| Some(f.text(f.operands(inst).iter().find(|operand| operand.kind == kind)?.name()?));
        let intrinsic = text_of(OperandKind::INTRINSIC);
        let callee = intrinsic.or(text_of(OperandKind::GLOBAL).filter(|_| opcode == Op::G_CALL)).unwrap_or_default();
        // A call's name goes on with its types. No function of the program can start like an intrinsic.
        let calls = |names: &[&str]| {
            names
                .iter()
                .any(|name| callee.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
        };
        let fills = matches!(opcode, Op::G_MEMCPY | Op::G_MEMCPY_INLINE | Op::G_MEMMOVE | Op::G_MEMSET)
            || calls(&["llvm.memcpy", "llvm.memmove", "llvm.memset"]);
        if matches!(opcode, Op::LIFETIME_START | Op::LIFETIME_END)
            || calls(&["llvm.lifetime.start", "llvm.lifetime.end", "llvm.assume"])
        {
            return Ok(Vec::new());
        } else if let (true, [to, from, length, ..]) = (fills, &inputs[..]) {
            return self.fill_or_copy(to, from, length).map(|()| Vec::new());
        }
        let name = intrinsic.unwrap_or(f.name_of(Namespace::OPCODE, opcode.0).trim_start_matches("G_"));
        let what = constants.map(spell).fold(name.to_ascii_lowercase(), |what, constant| what + " " + &constant);
        let has_effect = f
            .opcode_info(inst)
            .properties
            .has(Properties::SIDE_EFFECTS | Properties::MAY_STORE | Properties::CALL | Properties::TERMINATOR);
        // Where the original passes poison, the result may pass anything, and be answered differently.
        self.arithmetic.made_a_choice |=
            !types.is_empty() && (!has_effect || inputs.iter().any(|input| input.lanes.contains(&None)));
        let hash = inputs.iter().fold(mix(self.seed, hash_text(&what)), |hash, input| mix(hash, input.hash()));
        let hash = mix(hash, if has_effect { self.events.len() as u64 } else { 0 });
        if has_effect {
            self.events.push((what, inputs));
        }
        Ok((0..)
            .zip(types)
            .map(|(number, &ty)| Value::seeded(if ty.is_none() { Type::scalar(128) } else { ty }, mix(hash, number)))
            .collect())
    }

    fn fill_or_copy(&mut self, to: &Value, from: &Value, length: &Value) -> Run {
        let length = length.lanes[0].filter(|&length| length <= MAX_COPY_BYTES).ok_or(Stop::TooLong)? as i64;
        let byte = |at| {
            if from.ty.holds_pointers() {
                Ok(self.memory.byte(self.memory.address(from.ty, from.lanes[0], at)?))
            } else {
                Ok(from.lanes[0].map(|fill| fill as u8))
            }
        };
        for (at, byte) in (0..).zip((0..length).map(byte).collect::<Run<Vec<_>>>()?) {
            self.memory.set_byte(self.memory.address(to.ty, to.lanes[0], at)?, byte);
        }
        Ok(())
    }
}

/// A number in two's complement, low byte first, if it fits.
fn sign_extended(bytes: &[u8]) -> Option<u128> {
    let mut all = [(*bytes.last()? as i8 >> 7) as u8; size_of::<u128>()];
    all.get_mut(..bytes.len())?.copy_from_slice(bytes);
    Some(u128::from_le_bytes(all))
}
