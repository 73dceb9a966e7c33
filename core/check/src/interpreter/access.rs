//! Loads and stores of whole values.

use super::machine::Machine;
use super::stop::{Run, Stop};
use super::value::{Lane, Value, signed, wrap};
use mirplug_abi::{Inst, MemoryAccess, MemoryFlags, Opcode as Op, Type};
use mirplug_ir::llvm_ir::IrType;

impl Machine<'_> {
    pub fn alignment(&self, access: &MemoryAccess) -> u64 {
        if access.align == 0 { self.f.implied_align(access.ty) } else { access.align }
    }

    pub fn access(&mut self, inst: Inst, inputs: &[Value], types: &[Type]) -> Run<Vec<Value>> {
        let (access, pointer) = (self.f.accesses(inst).first().copied().unwrap_or_default(), &inputs[inputs.len() - 1]);
        let own = types.first().copied().unwrap_or(inputs[0].ty);
        let bits = |ty: Type| self.f.layout().lane_bits(ty) * ty.lane_count() as u64;
        // Machine IR may extend what it loads, and truncate what it stores.
        let in_memory = match access.ty {
            narrow if narrow.is_none() || bits(narrow) == bits(own) => own,
            narrow if narrow.same_lanes(own) && bits(narrow) < bits(own) => narrow,
            other => return Err(Stop::Unsupported(format!("an access of {other} for a value of {own}"))),
        };
        let size = self.memory.size_of(in_memory);
        let place = self.memory.place(pointer.ty, pointer.lane(0), 0, size, self.alignment(&access))?;
        if types.is_empty() {
            let stored = Value::of(in_memory, inputs[0].lanes.clone());
            self.announce("store", &access, place, vec![pointer.clone(), stored.clone()])?;
            return self.memory.store(&stored, place).map(|()| Vec::new());
        }
        self.announce("load", &access, place, vec![pointer.clone()])?;
        let (opcode, width) = (self.f.inst(inst).opcode, self.memory.pointer_bits(in_memory));
        let loaded = self.memory.load(in_memory, place).map(|lane| match opcode {
            _ if in_memory == own || lane.is_poison => lane,
            Op::G_SEXTLOAD => {
                let lane = self.fill(lane);
                Lane { bits: signed(lane.bits, width) as u128, ..lane }
            }
            Op::G_LOAD => Lane { undef: lane.undef | !wrap(u128::MAX, width), ..lane },
            _ => lane,
        });
        Ok(vec![Value::of(own, loaded.lanes)])
    }

    /// An aggregate is its fields, and a store leaves undef between them.
    pub fn aggregate_access(
        &mut self,
        ty: IrType,
        align: u64,
        is_volatile: bool,
        inputs: &[Value],
        types: &[Type],
    ) -> Run<Vec<Value>> {
        let (mut layouts, mut fields) = (self.f.layouts(), Vec::new());
        self.f.types().visit_leaves(ty, |leaf, path| {
            let path = Vec::from_iter([0].into_iter().chain(path.iter().map(|&index| index as i64)));
            fields.push(layouts.offset(ty, &path).map(|offset| (leaf, offset)));
        });
        let (Some(fields), Some(whole), Some((pointer, stored))) =
            (fields.into_iter().collect::<Option<Vec<_>>>(), layouts.of(ty), inputs.split_last())
        else {
            return Err(Stop::Unsupported("an access of a type with no size".into()));
        };
        let align = if align == 0 { whole.align } else { align };
        let all = self.memory.place(pointer.ty, pointer.lane(0), 0, whole.store_size, align)?;
        let flags = if is_volatile { MemoryFlags::VOLATILE } else { MemoryFlags::NONE };
        let what = if stored.is_empty() { "load" } else { "store" };
        self.announce(what, &MemoryAccess { flags, ..MemoryAccess::default() }, all, inputs.to_vec())?;
        if stored.is_empty() {
            self.memory.read(all);
        } else {
            self.memory.write(all, std::iter::repeat(Lane::UNDEF.cut_to(8)))?;
        }
        let mut loaded = Vec::new();
        for (number, (leaf, offset)) in fields.into_iter().enumerate() {
            let place = self.memory.place(pointer.ty, pointer.lane(0), offset, self.memory.size_of(leaf), 1)?;
            match stored.get(number) {
                Some(value) => self.memory.store(value, place)?,
                None => loaded.push(self.memory.load(*types.get(number).unwrap_or(&leaf), place)),
            }
        }
        Ok(loaded)
    }
}
