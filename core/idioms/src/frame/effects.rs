//! What an instruction does to the known values. Whatever it writes in any other way becomes unknown.

use super::state::{Anchor, State, Value};
use crate::address;
use mirplug_abi::*;
use mirplug_ir::Function;
use smallvec::SmallVec;

type Results = SmallVec<[(Reg, Option<Value>); 4]>;

const WORD: i64 = 8;
/// The stack lies below this bit, so a mask that keeps these leaves an address in it as it is.
const ADDRESS_BITS: i64 = 48;

impl State {
    pub fn step(&mut self, f: &Function, inst: Inst) {
        let (opcode, operands, stack) = (f.inst(inst).opcode, f.operands(inst), self.tracked.roles.stack_pointer);
        if opcode == Opcode::CFI_INSTRUCTION {
            return operands.iter().for_each(|&directive| self.table.follow(f, &self.tracked, directive));
        } else if opcode == Opcode::BUNDLE || f.opcode_info(inst).properties.has(Properties::META) {
            return;
        }
        let mut results = Results::new();
        self.arithmetic(f, inst, &mut results);
        self.memory(f, inst, &mut results);
        // A call and inline assembly name the stack pointer, and put it back.
        if f.opcode_info(inst).properties.has(Properties::CALL)
            || matches!(opcode, Opcode::INLINEASM | Opcode::INLINEASM_BR)
        {
            results.push((stack, self.value(stack)));
        }
        for &operand in operands {
            if operand.is_def() {
                self.regs.retain(|(reg, _)| !f.target().overlap(*reg, Reg(operand.id)));
            } else if operand.kind == OperandKind::REGISTER_MASK {
                self.forget_scratch();
            }
        }
        for (reg, value) in results {
            self.regs.retain(|(own, _)| *own != reg);
            self.regs.extend(value.map(|value| (reg, value)));
        }
        if self.value(stack).is_none_or(|value| !matches!(value, Value::Offset(..))) {
            self.regs.retain(|(own, _)| *own != stack);
            self.regs.push((stack, Value::Offset(Anchor::After(inst), 0)));
        }
    }

    fn arithmetic(&mut self, f: &Function, inst: Inst, results: &mut Results) {
        let (operands, roles) = (f.operands(inst), self.tracked.roles);
        let value = |index: usize| match operands.get(index)? {
            operand if operand.is_reg() && matches!(f.name_of(Namespace::REGISTER, operand.id), "xzr") => {
                Some(Value::Constant(0))
            }
            operand
                if operand.is_reg()
                    && roles.cpu == crate::cpu::Cpu::Riscv
                    && f.name_of(Namespace::REGISTER, operand.id) == "x0" =>
            {
                Some(Value::Constant(0))
            }
            operand if operand.is_reg() => self.value(Reg(operand.id)),
            operand => operand.as_imm().map(Value::Constant),
        };
        let number = |index| if let Some(Value::Constant(number)) = value(index) { Some(number) } else { None };
        let sum =
            |sign: i64, shift: Option<i64>| value(1)?.plus(number(2)?.wrapping_mul(sign).wrapping_shl(shift? as u32));
        let result = match f.name_of(Namespace::OPCODE, f.inst(inst).opcode.0) {
            "COPY" | "MOV64rr" | "MOV64ri" | "MOV64ri32" => value(1),
            "ORRXrs" | "ORRXrr" if number(1) == Some(0) && number(3).unwrap_or(0) == 0 => value(2),
            "ADD64ri8" | "ADD64ri32" | "ADD64rr" | "ADDI" | "ADDIW" | "ADD" => sum(1, Some(0)),
            "SUB64ri8" | "SUB64ri32" | "SUB64rr" | "SUB" => sum(-1, Some(0)),
            "ADDXri" => sum(1, number(3)),
            "SUBXri" => sum(-1, number(3)),
            "LUI" => number(1).map(|high| Value::Constant(((high << 12) as i32).into())),
            "SLLI" => match (value(1), number(2)) {
                (Some(Value::Constant(value)), Some(shift)) => Some(Value::Constant(value.wrapping_shl(shift as u32))),
                (Some(Value::Offset(anchor, offset)), Some(shift)) if shift <= 64 - ADDRESS_BITS => {
                    Some(Value::Shifted(anchor, offset, shift))
                }
                _ => None,
            },
            "SRLI" => match value(1) {
                Some(Value::Shifted(anchor, offset, shift)) if number(2) == Some(shift) => {
                    Some(Value::Offset(anchor, offset))
                }
                _ => None,
            },
            // This form of immediate is so many low ones, less one.
            "ANDXri" if number(2).is_some_and(|mask| (ADDRESS_BITS - 1..63).contains(&(mask - (1 << 12)))) => {
                value(1).filter(|value| matches!(value, Value::Offset(..)))
            }
            // Speculative load hardening spoils the stack pointer only on a path that is not taken.
            "OR64rr" if operands[0].reg() == Some(roles.stack_pointer) => value(1),
            // A signed return address is still the return address.
            "PAUTH_PROLOGUE" | "PAUTH_EPILOGUE" | "PACIASP" | "PACIBSP" | "AUTIASP" | "AUTIBSP" => {
                return results.push((roles.link, self.value(roles.link)));
            }
            // The loop that probes a large frame ends when the stack pointer has come down to its bound.
            "CMP64rr" | "SUBSXrx64" | "BNE"
                if f.inst(inst).flags.has(InstFlags::FRAME_SETUP)
                    && operands.iter().any(|it| it.reg() == Some(roles.stack_pointer)) =>
            {
                let is_bound = |reg: &Reg| *reg != roles.stack_pointer;
                let bound = operands.iter().filter(|it| it.is_use()).filter_map(|it| it.reg()).find(is_bound);
                return results.extend(bound.and_then(|reg| self.value(reg)).map(|it| (roles.stack_pointer, Some(it))));
            }
            "LEA64r" => address(f, inst).and_then(|address| self.place(&address)),
            _ => None,
        };
        results
            .extend(operands.first().and_then(|first| first.reg()).zip(result).map(|(reg, value)| (reg, Some(value))));
    }

    fn place(&self, address: &Address) -> Option<Value> {
        let is_plain = address.index.id == 0 && address.segment == Reg::NONE;
        self.value(address.base.reg().filter(|_| is_plain)?)?.plus(address.offset.as_imm()?)
    }

    fn memory(&mut self, f: &Function, inst: Inst, results: &mut Results) {
        let (opcode, operands, roles) = (f.inst(inst).opcode, f.operands(inst), self.tracked.roles);
        let properties = f.opcode_info(inst).properties;
        let (loads, stores) = (properties.has(Properties::MAY_LOAD), properties.has(Properties::MAY_STORE));
        if !loads && !stores {
            return;
        }
        let explicit = operands.iter().enumerate().filter(|(_, operand)| !operand.is_implicit() && operand.is_reg());
        let registers = explicit.clone().map(|(_, operand)| Reg(operand.id));
        let (stack, top) = (roles.stack_pointer, self.value(roles.stack_pointer));
        let words = |count: i64| top.and_then(|top| top.plus(count * WORD));
        match f.name_of(Namespace::OPCODE, opcode.0) {
            "PUSH64r" | "PUSHP64r" | "PUSH2" | "PUSH2P" => {
                for (reg, count) in registers.zip(1..) {
                    self.write(words(-count), WORD, self.value(reg));
                    results.push((stack, words(-count)));
                }
                return;
            }
            "PUSH64rmr" | "PUSH64rmm" | "PUSH64i8" | "PUSH64i32" | "PUSHF64" => {
                self.write(words(-1), WORD, None);
                return results.push((stack, words(-1)));
            }
            "POP64r" | "POPP64r" | "POP2" | "POP2P" => {
                let popped = registers
                    .zip(0..)
                    .flat_map(|(reg, count)| [(reg, self.read(words(count))), (stack, words(count + 1))]);
                return results.extend(popped);
            }
            "POP64rmr" | "POP64rmm" | "POPF64" => return results.push((stack, words(1))),
            "LEAVE64" => {
                let frame = self.value(roles.frame_pointer);
                return results
                    .extend([(roles.frame_pointer, self.read(frame)), (stack, frame.and_then(|it| it.plus(WORD)))]);
            }
            _ => {}
        }
        let (Some(form), Some(address)) = (f.target().address_form(opcode), address(f, inst)) else { return };
        let (place, parts) = (self.place(&address), [form.base, form.index, form.segment].map(|part| part.get()));
        let is_base = |operand: &Operand| form.updates_base() && operand.is_def() && operand.id == address.base.id;
        let data: SmallVec<[Operand; 2]> =
            explicit.filter(|&(index, it)| !parts.contains(&Some(index)) && !is_base(it)).map(|(_, &it)| it).collect();
        let width = if address.width == 0 { WORD } else { address.width as i64 };
        let each = width / data.len().max(1) as i64;
        let is_move = loads != stores && each >= WORD && data.iter().all(|operand| operand.is_def() == loads);
        if stores {
            self.write(place, width, None);
        }
        for (operand, nth) in data.iter().zip(0..).filter(|_| is_move) {
            let (reg, place) = (Reg(operand.id), place.and_then(|place| place.plus(nth * each)));
            if loads { results.push((reg, self.read(place))) } else { self.write(place, each, self.value(reg)) }
        }
        if form.updates_base() {
            let count = form.offset.get().and_then(|index| operands.get(index)?.as_imm());
            let moved =
                count.and_then(|count| self.value(Reg(address.base.id))?.plus(count * i64::from(form.offset_unit)));
            results.push((Reg(address.base.id), moved));
        }
    }

    fn read(&self, place: Option<Value>) -> Option<Value> {
        let Some(Value::Offset(Anchor::Cfa, offset)) = place else { return None };
        self.slots.iter().find(|(own, _)| *own == offset).map(|&(_, reg)| Value::Callers(reg))
    }

    /// A store through any other pointer is taken to leave the saved registers alone.
    fn write(&mut self, place: Option<Value>, bytes: i64, value: Option<Value>) {
        let Some(Value::Offset(Anchor::Cfa, offset)) = place else { return };
        self.slots.retain(|(own, _)| *own + WORD <= offset || offset + bytes <= *own);
        if let Some(Value::Callers(reg)) = value {
            self.slots.push((offset, reg));
        }
    }
}
