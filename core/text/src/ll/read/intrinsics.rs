//! Turns the call of an intrinsic that has a row into that operation.

use super::FunctionReader;
use crate::Result;
use mirplug_abi::{
    AttributePlace, Form, InstFlags, Lanes, MemoryAccess, MemoryFlags, Name, Opcode, Operand, OperandKind, TailKind,
};
use mirplug_ir::Row;
use mirplug_ir::llvm_ir::{Argument, Attribute, Call, Details, IrType};
use smallvec::SmallVec;

/// LLVM keeps the names that start so for intrinsics.
const INTRINSIC_PREFIX: &str = "llvm.";

impl FunctionReader<'_> {
    /// Appends the operation and returns true, if `callee` has a row and the call has its shape.
    pub(super) fn complete_as_operation(&mut self, callee: &str, call: &mut Call) -> Result<bool> {
        let is_plain =
            |argument: &Argument| matches!(argument, Argument::Value(IrType::Leaf(_)) | Argument::Metadata(_));
        let is_elsewhere = call.address_space.is_some_and(|space| space != self.data_layout.program_address_space);
        let is_bound = is_elsewhere || !call.bundles.is_empty() || call.tail == TailKind::MUST_TAIL;
        if !callee.starts_with(INTRINSIC_PREFIX) || is_bound || !call.arguments.iter().all(is_plain) {
            return Ok(false);
        }
        let name = base_name(callee);
        let found = match self.operations.of_callee(name) {
            Some(row) => self.reshape_for_opcode(row, call).map(|opcode| (opcode, None)),
            None => self.operations.of_intrinsic(name).and_then(|row| self.reshape_for_intrinsic(name, row, call)),
        };
        let Some((opcode, access)) = found else { return Ok(false) };
        let callee = self.f.intern(callee);
        let attachments = self.attachments()?;
        let inst = self.emit(opcode, access.as_slice(), attachments.debug_location);
        let (attachments, attributes) = (attachments.intern_others(&mut self.f), std::mem::take(&mut call.attributes));
        self.f.set_details(inst, Details { attachments, tail: call.tail, attributes }, callee);
        Ok(true)
    }

    fn integer_in(&self, input: Operand) -> Option<Operand> {
        let def = self.f.def(input.vreg()?).filter(|&def| self.f.inst(def).opcode == Opcode::G_CONSTANT)?;
        Some(self.f.operands(def)[1]).filter(|constant| constant.kind == OperandKind::INTEGER)
    }

    /// Changes nothing unless the call fits.
    fn reshape_for_opcode(&mut self, row: &Row, call: &Call) -> Option<Opcode> {
        let (places, has_poison_flag) = (&row.signature.places, row.poisoning != Opcode::NONE);
        let fits = self.inputs.len() == 1 + call.arguments.len()
            && self.results.len() + call.arguments.len() == places.len() + usize::from(has_poison_flag);
        let ends_in_immediate = has_poison_flag || places.last()?.form == Form::IMMEDIATE;
        let last = fits.then_some(*self.inputs.last()?)?;
        let last = if ends_in_immediate { Some(self.integer_in(last)?.value) } else { None };
        self.inputs.remove(0);
        self.inputs.pop_if(|_| ends_in_immediate);
        match last {
            Some(0) if has_poison_flag => {}
            Some(_) if row.poisoning == row.opcode => self.flags |= InstFlags::NO_SIGNED_WRAP,
            Some(_) if has_poison_flag => return Some(row.poisoning),
            last => self.inputs.extend(last.map(Operand::imm)),
        }
        Some(row.opcode)
    }

    /// Changes nothing unless the call fits.
    fn reshape_for_intrinsic(
        &mut self,
        name: &str,
        row: &Row,
        call: &mut Call,
    ) -> Option<(Opcode, Option<MemoryAccess>)> {
        let places = row.signature.places.get(self.results.len()..).filter(|it| it.len() == call.arguments.len())?;
        let mut registers = self.inputs[1..].iter().copied();
        let (mut inputs, mut access) = (SmallVec::<[Operand; 8]>::new(), None);
        for (index, (place, argument)) in (0..).zip(places.iter().zip(&call.arguments)) {
            let input = match *argument {
                Argument::Metadata(Name(text)) => Operand::new(OperandKind::METADATA, text, 0),
                _ => registers.next()?,
            };
            inputs.push(if place.form == Form::IMMEDIATE { self.integer_in(input)? } else { input });
            if place.form == Form::POINTER && row.lanes != Lanes::LANE_WISE {
                access = Some(self.access_through(input, &call.attributes, AttributePlace(index))?);
            }
        }
        if let Some((_, Some(stated))) = access {
            call.attributes.remove(stated);
        }
        self.inputs.clear();
        self.inputs.push(Operand::new(OperandKind::INTRINSIC, self.f.intern(name).0, 0));
        self.inputs.extend(inputs);
        let opcode = if access.is_some() { Opcode::G_INTRINSIC_W_SIDE_EFFECTS } else { Opcode::G_INTRINSIC };
        Some((opcode, access.map(|(access, _)| access)))
    }

    /// With the index of the attribute that gives its alignment. A call with a wrong one stays a call, for LLVM to judge.
    fn access_through(
        &self,
        pointer: Operand,
        list: &[Attribute],
        place: AttributePlace,
    ) -> Option<(MemoryAccess, Option<usize>)> {
        let stated = list.iter().position(|attribute| attribute.place == place && attribute.key == "align");
        let align = stated.map_or(Some(0), |at| list[at].value.parse().ok().filter(|it: &u64| it.is_power_of_two()))?;
        let flags = if self.results.is_empty() { MemoryFlags::STORE } else { MemoryFlags::LOAD };
        Some((
            MemoryAccess { flags, align, address_space: self.f.type_of(pointer).size, ..MemoryAccess::default() },
            stated,
        ))
    }
}

/// An intrinsic's name without the types at its end.
pub fn base_name(mut name: &str) -> &str {
    let is_type = |part: &[u8]| {
        let mut lane = part.strip_prefix(b"nx").unwrap_or(part);
        if let [b'v', rest @ ..] = lane {
            lane = &rest[rest.iter().take_while(|byte| byte.is_ascii_digit()).count()..];
        }
        matches!(
            lane,
            [b'i' | b'f' | b'p', b'0'..=b'9', ..]
                | [b'b', b'f', b'0'..=b'9', ..]
                | [b'p', b'p', b'c', b'f', b'0'..=b'9', ..]
        )
    };
    while let Some(dot) = name.bytes().rposition(|byte| byte == b'.')
        && is_type(&name.as_bytes()[dot + 1..])
    {
        name = &name[..dot];
    }
    name
}
