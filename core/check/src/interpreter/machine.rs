//! The state of one run, and its registers.

use super::bits::Packing;
use super::events::{Event, Outcome};
use super::memory::Memory;
use super::program::Program;
use super::promises::Promises;
use super::seeds::{HIGH_ADDRESS_BITS, Seeds, hash_lane, hash_text};
use super::stop::Stop;
use super::value::{Lane, ObjectId, Trust, Value};
use hashbrown::HashMap;
use mirplug_abi::{Inst, Operand, Reg, Type};
use mirplug_ir::Function;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

const STACK_TOP: u64 = HIGH_ADDRESS_BITS | 0x2E00_0000;

/// What to run, and on what.
#[derive(Clone, Copy)]
pub(super) struct Trial<'a> {
    pub program: &'a Program<'a>,
    pub seeds: &'a Seeds<'a>,
    /// The bits to take for undef.
    pub filling: u128,
    /// The run of the first version, if this is of the second.
    pub original: Option<&'a Outcome>,
}

pub(super) struct Machine<'a> {
    pub f: &'a Function,
    pub program: &'a Program<'a>,
    pub seeds: &'a Seeds<'a>,
    pub filling: u128,
    pub original: Option<&'a Outcome>,
    pub memory: Memory<'a>,
    pub events: Vec<Event>,
    pub reliances: BTreeSet<(Rc<str>, u64)>,
    pub restricts_aliasing: bool,
    pub has_filled: bool,
    /// The least trust in what the running instruction works on.
    pub at_stake: Trust,
    /// The slots that others have seen, in order.
    pub exposures: Vec<ObjectId>,
    /// The same as a trial run found it.
    pub expected_exposures: Vec<ObjectId>,
    /// The address of each stack object by its number, and that of the fixed ones.
    pub frame: HashMap<Option<u32>, Lane>,
    pub last_invoked: Inst,
    pub is_unwinding: bool,
    pub inputs: Vec<Value>,
    incoming: HashMap<(Reg, u64), Value>,
    values: Vec<Value>,
    physical: HashMap<Reg, Value>,
    /// Those that have not been read since they were written.
    unread: BTreeSet<Reg>,
    /// How often a call has left the physical registers in a state that is not modelled.
    clobber_count: u64,
}

impl<'a> Machine<'a> {
    pub fn run(trial: Trial<'a>) -> Outcome {
        let mut machine = Self::new(trial, Vec::new());
        let mut stop = machine.run_blocks().err();
        // Only now is it known which slots others see, and so which addresses those must have.
        if !machine.exposures.is_empty() {
            machine = Self::new(trial, machine.exposures);
            stop = machine.run_blocks().err();
        }
        if machine.exposures != machine.expected_exposures {
            machine.events.iter_mut().for_each(|event| event.steering = Trust::Guessed);
            machine.memory.steering = Trust::Guessed;
        }
        let Self { inputs, incoming, events, reliances, restricts_aliasing, has_filled, .. } = machine;
        let Memory { footprint, mut steering, .. } = machine.memory;
        if matches!(stop, Some(Stop::Undefined(_))) {
            steering = steering.max(machine.at_stake);
        }
        let is_llvm_ir = trial.program.f.is_from_ir();
        Outcome {
            inputs,
            incoming,
            events,
            stop,
            steering,
            footprint,
            reliances,
            restricts_aliasing,
            has_filled,
            is_llvm_ir,
        }
    }

    fn new(Trial { program, seeds, filling, original }: Trial<'a>, expected_exposures: Vec<ObjectId>) -> Self {
        Self {
            f: program.f,
            program,
            seeds,
            filling,
            original,
            memory: Memory::new(program.f, seeds.world.objects(original.is_none()), seeds.seed),
            events: Vec::new(),
            reliances: BTreeSet::new(),
            restricts_aliasing: false,
            has_filled: false,
            at_stake: Trust::Exact,
            exposures: Vec::new(),
            expected_exposures,
            frame: HashMap::new(),
            last_invoked: Inst::NONE,
            is_unwinding: false,
            inputs: Vec::new(),
            incoming: HashMap::new(),
            values: vec![Value::default(); program.f.vregs().len()],
            physical: HashMap::new(),
            unread: BTreeSet::new(),
            clobber_count: 0,
        }
    }

    /// A register that nothing has written is an input, of type `hint` unless it has its own.
    pub fn read(&mut self, operand: Operand, hint: Type) -> Value {
        self.unread.remove(&Reg(operand.id));
        let known = match operand.vreg() {
            Some(vreg) => Some(&self.values[vreg.index()]).filter(|value| !value.lanes.is_empty()),
            None => self.physical.get(&Reg(operand.id)),
        };
        match known {
            Some(value) if hint.is_none() || value.ty == hint => value.clone(),
            Some(value) => {
                let packing = Packing::in_register(self.f.layout());
                packing.unpack(hint, &packing.pack(std::slice::from_ref(value)), 0)
            }
            None => {
                let ty = [self.f.type_of(operand), hint].into_iter().find(|ty| !ty.is_none());
                let ty = ty.unwrap_or(Type::scalar(64));
                let input = match operand.vreg() {
                    Some(_) => Value::splat(ty, Lane::UNDEF),
                    None => self.incoming(Reg(operand.id), ty),
                };
                self.write(operand, input);
                self.read(operand, ty)
            }
        }
    }

    fn incoming(&mut self, reg: Reg, ty: Type) -> Value {
        if self.program.stack_pointers.contains(&reg) {
            return Value::splat(ty, Lane::of(STACK_TOP.into()));
        }
        let mut rng = self.seeds.rng("register", hash_text(&self.f.reg_name(reg)) ^ self.clobber_count);
        let mut defined = Promises::default();
        defined.add("noundef", &[]);
        // The original may first have read it as another type.
        let given = self.original.and_then(|old| old.incoming.get(&(reg, self.clobber_count))).cloned();
        let value = given.unwrap_or_else(|| self.seeds.value(ty, &defined, &mut rng));
        self.incoming.insert((reg, self.clobber_count), value.clone());
        if self.clobber_count > 0 {
            return value.trusted_up_to(Trust::Chosen);
        }
        self.inputs.push(value.clone());
        value
    }

    pub fn write(&mut self, result: Operand, mut value: Value) {
        if value.ty.holds_pointers() {
            let bits = self.memory.pointer_bits(value.ty);
            value = value.map(|address| address.cut_to(bits));
        }
        match result.vreg() {
            Some(vreg) => self.values[vreg.index()] = value,
            None => {
                self.retire(Reg(result.id));
                self.unread.insert(Reg(result.id));
                self.physical.insert(Reg(result.id), value);
            }
        }
    }

    /// A value that nothing was seen to read may have been read under another name, or by the hardware.
    fn retire(&mut self, reg: Reg) {
        if let Some(value) = self.physical.remove(&reg).filter(|_| self.unread.remove(&reg)) {
            let what = format!("this value in {}", self.f.reg_name(reg));
            self.reliances.insert((what.into(), value.lanes.iter().fold(0, hash_lane)));
        }
    }

    /// What the physical registers that the function writes now hold, in the order of their names.
    pub fn written_registers(&self) -> Vec<Value> {
        let operands = self.f.all_insts().flat_map(|inst| self.f.operands(inst));
        let written = operands.filter(|operand| operand.is_def()).filter_map(|operand| operand.reg());
        let held = written.filter_map(|reg| Some((self.physical.get(&reg)?, reg)));
        BTreeMap::from_iter(held.map(|(value, reg)| (self.f.reg_name(reg), value.clone()))).into_values().collect()
    }

    pub fn forget_physical_registers(&mut self) {
        let is_kept = |reg: &Reg| self.program.stack_pointers.contains(reg);
        Vec::from_iter(self.unread.iter().copied().filter(|reg| !is_kept(reg)))
            .into_iter()
            .for_each(|reg| self.retire(reg));
        self.physical.retain(|reg, _| self.program.stack_pointers.contains(reg));
        self.clobber_count += 1;
    }
}
