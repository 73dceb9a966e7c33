//! Reads, changes and computes addresses.

use crate::cpu::{Cpu, Roles, is_in, register};
use crate::{Emitter, Frame, Labels, Result};
use mirplug_abi::*;
use mirplug_ir::{Function, Trailer, refuse};
use mirplug_target::{AddressForm, ObjectFormat};

const NOTHING: Operand = Operand::new(OperandKind::REGISTER, 0, 0);
const GENERIC_ACCESSES: [Opcode; 4] = [Opcode::G_LOAD, Opcode::G_SEXTLOAD, Opcode::G_ZEXTLOAD, Opcode::G_STORE];

/// As a new instruction can read it.
fn reread(operand: Operand) -> Operand {
    operand.reg().map_or(operand, |reg| Operand::read(reg).with_sub_reg(operand.sub_reg()))
}

/// An instruction's one address.
pub fn address(f: &Function, inst: Inst) -> Option<Address> {
    let (opcode, operands) = (f.inst(inst).opcode, f.operands(inst));
    let sizes = f.accesses(inst).iter().filter(|access| !access.ty.is_none() && !access.ty.is_scalable());
    let stated =
        sizes.map(|access| (f.layout().lane_bits(access.ty) * access.ty.lane_count() as u64).div_ceil(8)).max();
    if GENERIC_ACCESSES.contains(&opcode) {
        return Some(Address { width: stated.unwrap_or(0), ..Address::new(operands.get(1)?.reg()?, 0) });
    }
    let Some(form) = f.target().address_form(opcode) else { return string_destination(f, inst) };
    let part = |index: Option<usize>| operands.get(index?).copied().map(reread);
    let is_on = |index| part(index).is_some_and(|flag| flag.value != 0);
    let offset = part(form.offset.get()).filter(|_| !form.is_post_indexed()).unwrap_or(Operand::imm(0));
    let index = part(form.index.get()).filter(|index| !is_zero_register(f, Reg(index.id))).unwrap_or(NOTHING);
    Some(Address {
        base: part(form.base.get())?,
        index,
        offset: offset.as_imm().map_or(offset, |count| Operand::imm(count.wrapping_mul(form.offset_unit.into()))),
        scale: match part(form.scale.get()) {
            Some(scale) => scale.value as u32,
            None if is_on(form.is_shifted.get()) => form.width.into(),
            None => 1,
        },
        extension: match form.index_bits == 32 && index != NOTHING {
            true if is_on(form.is_signed.get()) => Extension::SIGN_32,
            true => Extension::ZERO_32,
            false => Extension::NONE,
        },
        segment: part(form.segment.get()).map_or(Reg::NONE, |segment| Reg(segment.id)),
        flags: if form.updates_base() { AddressFlags::UPDATES_BASE } else { AddressFlags::NONE },
        width: if form.width == 0 { stated.unwrap_or(0) } else { form.width.into() },
    })
}

/// x86's `movs` and `stos` write through `$rdi`, and advance it.
fn string_destination(f: &Function, inst: Inst) -> Option<Address> {
    let (target, info, base) = (f.target(), f.opcode_info(inst), register(f, "rdi"));
    let is_string_store = info.properties.has(Properties::MAY_STORE)
        && !info.properties.has(Properties::CALL)
        && target.implicit_uses(info).contains(&base)
        && target.implicit_defs(info).contains(&base);
    is_string_store.then(|| Address { flags: AddressFlags::UPDATES_BASE, ..Address::new(base, 0) })
}

fn is_zero_register(f: &Function, reg: Reg) -> bool {
    reg.is_physical() && matches!(f.name_of(Namespace::REGISTER, reg.0), "xzr" | "wzr")
}

/// Gives an instruction another address.
pub fn set_address(f: &mut Function, inst: Inst, new: &Address) -> Result {
    f.check_inst(inst)?;
    let Some(old) = address(f, inst) else { return refuse("the instruction has no one address") };
    let changes = match f.target().address_form(f.inst(inst).opcode) {
        Some(form) => changes_for(f, inst, form, &old, new),
        None if old.flags.has(AddressFlags::UPDATES_BASE) => Err("another address, since it updates its base register"),
        None if (Address { base: old.base, width: old.width, ..*new }) == old => Ok(vec![(1, new.base)]),
        None => Err("anything but a base"),
    };
    match changes {
        Ok(changes) => changes.into_iter().try_for_each(|(index, operand)| f.set_operand(inst, index as u32, operand)),
        Err(part) => {
            refuse(format_args!("{} has no room for {part}", f.name_of(Namespace::OPCODE, f.inst(inst).opcode.0)))
        }
    }
}

/// The new operands by index, or the part that does not fit.
fn changes_for(
    f: &Function,
    inst: Inst,
    form: &AddressForm,
    old: &Address,
    new: &Address,
) -> std::result::Result<Vec<(usize, Operand)>, &'static str> {
    if form.updates_base() && (new.base != old.base || new.offset != old.offset) {
        return Err("another address, since it updates its base register");
    }
    let (unit, has_index) = (i64::from(form.offset_unit), new.index.id != 0);
    let range = form.offset.get().and_then(|index| f.target().immediate_range(f.inst(inst).opcode, index));
    let offset = match new.offset.as_imm() {
        Some(bytes) if bytes % unit != 0 || range.is_some_and(|it| !it.contains(bytes / unit)) => Err("that offset")?,
        Some(bytes) => Operand::imm(bytes / unit),
        None => new.offset,
    };
    let is_narrow = new.extension != Extension::NONE;
    let scales: &[u32] = if form.scale.get().is_some() { &[1, 2, 4, 8] } else { &[1, form.width.into()] };
    if has_index && (is_narrow != (form.index_bits == 32) || !scales.contains(&new.scale)) {
        return Err("that index");
    }
    let index = match form.is_shifted.get() {
        _ if has_index => new.index,
        Some(_) => Operand::read(register(f, if form.index_bits == 32 { "wzr" } else { "xzr" })),
        None if form.index.get().is_some() && form.segment.get().is_none() => Err("an address with no index")?,
        None => NOTHING,
    };
    let flag = |is_on: bool| Operand::imm((has_index && is_on).into());
    let scale = Operand::imm(if has_index { new.scale.into() } else { 1 });
    let is_scaled_otherwise = form.scale.get().or(form.is_shifted.get()).is_some();
    let parts = [
        (form.base, new.base, false, ""),
        (form.index, index, has_index, "an index"),
        (form.offset, offset, offset != Operand::imm(0), "an offset"),
        (form.segment, Operand::read(new.segment), new.segment != Reg::NONE, "a segment"),
        (form.scale, scale, scale.value != 1 && !is_scaled_otherwise, "a scale"),
        (form.is_shifted, flag(new.scale != 1), false, ""),
        (
            form.is_signed,
            flag(new.extension == Extension::SIGN_32),
            new.extension == Extension::SIGN_32,
            "a signed index",
        ),
    ];
    let mut changes = Vec::new();
    for (part, operand, is_needed, name) in parts.into_iter().filter(|_| !form.updates_base()) {
        match part.get() {
            Some(index) if !f.operands(inst)[index].same_value(operand) => changes.push((index, reread(operand))),
            None if is_needed => return Err(name),
            _ => {}
        }
    }
    Ok(changes)
}

impl Emitter<'_> {
    /// Puts an address in a register.
    pub fn compute_address(&mut self, to: Reg, address: &Address, labels: &mut Labels) -> Result {
        let roles = Roles::of(self.f)?;
        let (base, index, has_base) = (reread(address.base), reread(address.index), address.base != NOTHING);
        let has_index = index != NOTHING;
        let is_for_loads = |flag| matches!(flag, "aarch64-got" | "aarch64-tls" | "x86-gottpoff");
        if self.f.target_flags(address.offset).is_some_and(|flags| flags.split(", ").any(is_for_loads)) {
            return refuse("that relocation is one that only a load can carry");
        } else if has_index && !address.scale.is_power_of_two() {
            return refuse("an address with a scale that is no power of two cannot be computed");
        } else if address.segment != Reg::NONE {
            return self.thread_local_address(to, address, labels);
        } else if roles.cpu == Cpu::X86 {
            let operands = self.x86_operands(roles, address)?;
            return self.emit("LEA64r", &[&[Operand::def(to)], &operands[..]].concat()).map(drop);
        } else if has_index && (roles.cpu == Cpu::Riscv || address.offset != Operand::imm(0) || !base.is_reg()) {
            return refuse("this CPU has no address of that form with an index");
        } else if has_index {
            return self.add_index(to, base, index, address);
        }
        match address.offset.as_imm() {
            Some(offset) if has_base => self.add_offset(roles.cpu, to, base, offset),
            Some(offset) => self.constant(to, offset),
            // The symbol's high part is in the base already.
            None if has_base => self.add_field(roles.cpu, to, base, address.offset),
            None => self.symbol_address(roles.cpu, to, address.offset, labels),
        }
    }

    /// On ELF, the first word of x86's `$fs` segment holds that segment's address.
    fn thread_local_address(&mut self, to: Reg, address: &Address, labels: &mut Labels) -> Result {
        let target = self.f.target();
        let is_part = |part: Operand| part.reg().is_some_and(|reg| reg == to || target.overlap(reg, to));
        if address.segment != register(self.f, "fs") || target.object_format() != Some(ObjectFormat::Elf) {
            return refuse("the start of that segment is not known");
        } else if is_part(address.base) || is_part(address.index) {
            return refuse("an address with a segment needs a register other than its own");
        }
        let start = self.step_towards(to)?;
        self.load(start, &Address { segment: address.segment, ..Address::new(Reg::NONE, 0) }, labels)?;
        let rest = Address { base: Operand::read(start), segment: Reg::NONE, ..*address };
        if address.base == NOTHING {
            return self.compute_address(to, &rest, labels);
        }
        let sum = self.step_towards(to)?;
        self.compute_address(sum, &rest, labels)?;
        let whole = Address { base: address.base, index: Operand::read(sum), ..Address::new(Reg::NONE, 0) };
        self.compute_address(to, &whole, labels)
    }

    fn x86_operands(&self, roles: Roles, address: &Address) -> Result<[Operand; 5]> {
        let Address { base, index, offset, scale, segment, .. } = *address;
        if index != NOTHING && !is_in(self.f, Reg(index.id), "gr64") {
            return refuse("only an index of 64 bits makes one address");
        }
        let is_bare_symbol = base == NOTHING && index == NOTHING && offset.as_imm().is_none() && offset.flags == 0;
        let base = if is_bare_symbol { Operand::read(roles.link) } else { reread(base) };
        Ok([base, Operand::imm(scale.into()), reread(index), offset, Operand::read(segment)])
    }

    fn add_index(&mut self, to: Reg, base: Operand, index: Operand, address: &Address) -> Result {
        let (opcode, extension) = match address.extension {
            Extension::ZERO_32 => ("ADDXrx", 2),
            Extension::SIGN_32 => ("ADDXrx", 6),
            _ => ("ADDXrx64", 3),
        };
        if address.scale > 16 {
            return refuse("an index can be scaled by at most 16");
        }
        let how = Operand::imm(extension << 3 | i64::from(address.scale.ilog2()));
        self.emit(opcode, &[Operand::def(to), base, index, how]).map(drop)
    }

    fn add_field(&mut self, cpu: Cpu, to: Reg, base: Operand, field: Operand) -> Result {
        let operands = [Operand::def(to), base, field, Operand::imm(0)];
        if cpu == Cpu::Riscv { self.emit("ADDI", &operands[..3]) } else { self.emit("ADDXri", &operands) }.map(drop)
    }

    /// In as many steps as it takes, since `to` may be the base itself.
    pub(crate) fn add_offset(&mut self, cpu: Cpu, to: Reg, mut base: Operand, mut left: i64) -> Result {
        const MOST_STEPS: u64 = 4;
        let reach: u64 = if cpu == Cpu::Riscv { 2047 } else { 0xFFF000 };
        if left.unsigned_abs() > MOST_STEPS * reach && base.reg().is_some_and(|base| base != to) {
            let (amount, opcode) = (self.step_towards(to)?, if cpu == Cpu::Riscv { "ADD" } else { "ADDXrx64" });
            self.constant(amount, left)?;
            let operands = [Operand::def(to), base, Operand::read(amount), Operand::imm(3 << 3)];
            return self.emit(opcode, &operands[..if cpu == Cpu::Riscv { 3 } else { 4 }]).map(drop);
        } else if left.unsigned_abs() > 1024 * reach {
            return refuse(format_args!("an offset of {left} needs a register other than the base"));
        }
        loop {
            let size = left.unsigned_abs().min(reach) as i64;
            // Only an addition takes a stack object.
            let size = if base.is_frame_index() { 0 } else { size };
            let (field, shift) = if cpu == Cpu::AArch64 && size > 0xFFF { (size >> 12, 12) } else { (size, 0) };
            let step = left.signum() * (field << shift);
            left -= step;
            let next = if left == 0 { to } else { self.step_towards(to)? };
            let [result, field, shift] = [Operand::def(next), Operand::imm(field), Operand::imm(shift)];
            match cpu {
                Cpu::Riscv => self.emit("ADDI", &[result, base, Operand::imm(step)]),
                _ => self.emit(if step < 0 { "SUBXri" } else { "ADDXri" }, &[result, base, field, shift]),
            }?;
            if left == 0 {
                return Ok(());
            }
            base = Operand::read(next);
        }
    }

    fn flagged(&mut self, symbol: Operand, flags: &str) -> Result<Operand> {
        let number = self.f.number_target_flags(flags);
        number.map_or_else(|| refuse("out of numbers for target flags"), |flags| Ok(Operand { flags, ..symbol }))
    }

    fn symbol_address(&mut self, cpu: Cpu, to: Reg, symbol: Operand, labels: &mut Labels) -> Result {
        let near = self.step_towards(to)?;
        let low = if cpu == Cpu::AArch64 {
            let page = self.flagged(symbol, "aarch64-page")?;
            self.emit("ADRP", &[Operand::def(near), page])?;
            self.flagged(symbol, "aarch64-pageoff, aarch64-nc")?
        } else {
            let high = self.flagged(symbol, "riscv-pcrel-hi")?;
            let first = self.emit("AUIPC", &[Operand::def(near), high])?;
            let label = labels.of(self.f, first, Trailer::BEFORE)?;
            self.flagged(label, "riscv-pcrel-lo")?
        };
        self.add_field(cpu, to, Operand::read(near), low)
    }

    /// The load or store of 64 bits that takes an address as it is, and that address's operands.
    fn direct(&self, roles: Roles, address: &Address, is_load: bool) -> Result<Option<(Opcode, Vec<Operand>)>> {
        let names: &[[&str; 2]] = match roles.cpu {
            Cpu::X86 => &[["MOV64mr", "MOV64rm"]],
            Cpu::AArch64 => &[["STRXui", "LDRXui"], ["STURXi", "LDURXi"]],
            Cpu::Riscv => &[["SD", "LD"]],
        };
        for pair in names {
            let (target, opcode) = (self.f.target(), self.opcode(pair[usize::from(is_load)])?);
            if roles.cpu == Cpu::X86 {
                return Ok(Some((opcode, self.x86_operands(roles, address)?.into())));
            }
            let unit = target.address_form(opcode).map_or(1, |form| form.offset_unit.into());
            let fits = |bytes: &i64| {
                bytes % unit == 0 && target.immediate_range(opcode, 2).is_some_and(|it| it.contains(bytes / unit))
            };
            let is_plain = address.index == NOTHING && address.base != NOTHING && address.segment == Reg::NONE;
            if let Some(bytes) = address.offset.as_imm().filter(fits).filter(|_| is_plain) {
                return Ok(Some((opcode, vec![reread(address.base), Operand::imm(bytes / unit)])));
            }
        }
        Ok(None)
    }

    /// Loads 64 bits.
    pub fn load(&mut self, to: Reg, address: &Address, labels: &mut Labels) -> Result {
        let Some((opcode, operands)) = self.direct(Roles::of(self.f)?, address, true)? else {
            let pointer = self.step_towards(to)?;
            self.compute_address(pointer, address, labels)?;
            return self.load(to, &Address::new(pointer, 0), labels);
        };
        self.insert(opcode, &[&[Operand::def(to)], &operands[..]].concat(), &[]).map(drop)
    }

    /// Stores 64 bits.
    pub fn store(&mut self, from: Reg, address: &Address, frame: &mut Frame, labels: &mut Labels) -> Result {
        let roles = Roles::of(self.f)?;
        let Some((opcode, mut operands)) = self.direct(roles, address, false)? else {
            let (outside, mut pointer) = (self.at, [Reg::NONE]);
            let taken = [Operand::read(from), address.base, address.index].map(|it| it.reg().unwrap_or_default());
            let lowered = self.borrow(&taken, &mut pointer, frame, true)?;
            let mut address = *address;
            address.offset.value += if address.base.reg() == Some(roles.stack_pointer) { lowered } else { 0 };
            self.compute_address(pointer[0], &address, labels)?;
            let outcome = self.store(from, &Address::new(pointer[0], 0), frame, labels);
            self.at = outside;
            return outcome;
        };
        operands.insert(if roles.cpu == Cpu::X86 { operands.len() } else { 0 }, Operand::read(from));
        self.insert(opcode, &operands, &[]).map(drop)
    }
}
