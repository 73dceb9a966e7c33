//! Gives forms their registers, and has llc turn them and the runner into machine code.

use super::program::*;
use crate::cpu::isa::{Cpu, register};
use crate::cpu::registers::{first_byte, members};
use crate::cpu::terms::{Form, Slot};
use mirplug_abi::{Namespace, Reg};
use mirplug_target::Subtarget;
use object::{Object, ObjectSection, ObjectSymbol};
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

fn triple(cpu: Cpu) -> String {
    format!("-mtriple={}-linux-gnu", cpu.pick(["x86_64", "aarch64", "riscv64"]))
}

/// The bytes of each symbol of the object that llc makes of a text, by its name.
fn compile(llc: &Path, flags: &[&str], text: &str) -> Option<std::collections::HashMap<String, Vec<u8>>> {
    let mut input = tempfile::tempfile().ok()?;
    input.write_all(text.as_bytes()).and_then(|()| input.rewind()).ok()?;
    let mut command = Command::new(llc);
    command.args(flags).args(["-O0", "-filetype=obj", "-o", "-"]).env("LLVM_DISABLE_SYMBOLIZATION", "1");
    let output = command.stdin(input).stderr(Stdio::null()).output().ok().filter(|output| output.status.success())?;
    let file = object::File::parse(&*output.stdout).ok()?;
    let section = file.section_by_name(".text")?;
    let is_whole = |range: &std::ops::Range<u64>| !section.relocations().any(|(at, _)| range.contains(&at));
    let code = |symbol: object::Symbol| {
        let range = Some(symbol.address()..symbol.address() + symbol.size()).filter(is_whole)?;
        Some((symbol.name().ok()?.to_owned(), section.data_range(range.start, symbol.size()).ok()??.to_vec()))
    };
    Some(file.symbols().filter_map(code).collect())
}

/// A whole executable, with its own ELF header, so that no linker is needed.
pub(super) fn runner(cpu: Cpu, llc: &Path) -> Option<Vec<u8>> {
    let body = cpu.pick([include_str!("x86_64.s"), include_str!("aarch64.s"), include_str!("riscv64.s")]);
    let constants = [
        ("IMAGE", IMAGE),
        ("FILES", FILES),
        ("CODE_BYTES", CODE_BYTES as u64),
        ("FILE_BYTES", FILE_BYTES as u64),
        ("RUNS", RUNS as u64),
    ];
    let constants = constants.map(|(name, value)| format!(".set {name}, {value}\n")).concat();
    let source = constants + &include_str!("image.s").replace("BODY", body);
    let module: String =
        source.lines().map(|line| format!("module asm \"{}\"\n", line.replace('\\', "\\5C"))).collect();
    compile(llc, &[&triple(cpu), cpu.pick(["-mattr=", "-mattr=", "-mattr=+d"])], &module)?.remove("image")
}

/// Each is None if it cannot be run.
pub(super) fn programs(cpu: Cpu, target: &Subtarget, llc: &Path, forms: &[&Form]) -> Vec<Option<Program>> {
    let mut placed: Vec<_> = forms.iter().map(|form| Placer::new(cpu, target).place(form)).collect();
    let features = target.names(Namespace::FEATURE).filter(|&name| target.has_feature(name) && name != "relax");
    let features = format!("-mattr={}", Vec::from_iter(features.map(|name| format!("+{name}"))).join(","));
    let (triple, mut groups) = (triple(cpu), vec![Vec::from_iter(placed.iter_mut().flatten())]);
    // One instruction that llc cannot emit stops it, so the group is halved until that one is alone.
    while let Some(mut group) = groups.pop().filter(|group| !group.is_empty()) {
        let ret = cpu.pick(["RET64", "RET undef $lr", "PseudoRET"]);
        let bodies = group.iter().map(|(body, _)| body.as_str()).chain([""]).enumerate();
        let text: String = bodies
            .map(|(number, body)| format!("---\nname: f{number}\nbody: |\n  bb.0:\n    {body}\n    {ret}\n...\n"))
            .collect();
        match compile(llc, &["-x=mir", &triple, &features, "-start-before=postrapseudos"], &text) {
            Some(mut all) => {
                let empty = all.get(&format!("f{}", group.len())).map_or(0, Vec::len);
                for (number, (_, program)) in group.iter_mut().enumerate() {
                    let code =
                        all.remove(&format!("f{number}")).filter(|code| (empty + 1..=CODE_BYTES).contains(&code.len()));
                    program.code = code
                        .map_or(Vec::new(), |code| code.into_iter().chain([0; CODE_BYTES]).take(CODE_BYTES).collect());
                }
            }
            None if group.len() > 1 => groups.extend([group.split_off(group.len() / 2), group]),
            None => {}
        }
    }
    placed.into_iter().map(|it| Some(it?.1).filter(|program| !program.code.is_empty())).collect()
}

struct Placer<'t> {
    cpu: Cpu,
    target: &'t Subtarget,
    /// The registers that the runner loads and stores, each with whether it is taken.
    general: [(Reg, bool); GENERAL_COUNT],
    vectors: [(Reg, bool); VECTOR_COUNT],
}

impl<'t> Placer<'t> {
    fn new(cpu: Cpu, target: &'t Subtarget) -> Self {
        let x86 = ["rax", "rcx", "rdx", "rbx", "rsi", "rdi", "r8", "r9"];
        let general = |it: usize| cpu.pick([x86[it].to_owned(), format!("x{it}"), format!("x{}", 10 + it)]);
        let vector = |it: usize| cpu.pick([format!("xmm{it}"), format!("q{it}"), format!("f{}_d", 10 + it)]);
        let general = std::array::from_fn(|it| (register(target, &general(it)), it == GENERAL_COUNT - 1));
        Self { cpu, target, general, vectors: std::array::from_fn(|it| (register(target, &vector(it)), false)) }
    }

    /// Takes the runner's register that `reg` is a part of, unless it must be free and is not.
    fn take(&mut self, reg: Reg, size: usize, must_be_free: bool) -> Option<Spot> {
        let target = self.target;
        let mut all = self.general.iter_mut().chain(&mut self.vectors).enumerate();
        let (number, (whole, is_taken)) = all.find(|(_, (whole, _))| target.overlap(*whole, reg))?;
        let start = first_byte(target, reg);
        let is_part = target.units_of(reg).iter().all(|unit| target.units_of(*whole).contains(unit));
        (is_part && !(must_be_free && (*is_taken || start != 0))).then(|| *is_taken = true)?;
        Some(
            number
                .checked_sub(GENERAL_COUNT)
                .map_or(Spot::general(number, start, size.min(8)), |it| Spot::vector(it, size)),
        )
    }

    /// The form as a body of MIR, and its program less the code.
    fn place(mut self, form: &Form) -> Option<(String, Program)> {
        let (target, info) = (self.target, self.target.opcode_info(form.opcode));
        let name = |reg: Reg| {
            format!("${}", target.name(Namespace::REGISTER, reg.0).filter(|_| reg != Reg::NONE).unwrap_or("noreg"))
        };
        let mut program = Program {
            cpu: self.cpu,
            code: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            base: None,
            zeros: Vec::new(),
        };
        let implicit = form.slots.get(info.operand_count.into()..).filter(|_| form.is_runnable)?;
        let mut fixed = |slot: &Slot| match *slot {
            Slot::Input(_, reg) | Slot::Output(_, reg) if reg == target.flags_register => Some(Spot::FLAGS),
            Slot::Input(size, reg) | Slot::Output(size, reg) => self.take(reg, size, false),
            _ => None,
        };
        let fixed: Vec<_> = implicit.iter().map(&mut fixed).collect();
        let index =
            target.address_form(form.opcode).and_then(|shape| shape.index.get()).filter(|_| self.cpu != Cpu::X86);
        let (mut chosen, mut texts) = (Vec::<Option<(Reg, Spot)>>::new(), Vec::new());
        for (at, (slot, wanted)) in form.slots.iter().zip(target.operand_infos(info).iter()).enumerate() {
            let size = match *slot {
                Slot::Input(size, _) | Slot::Output(size, _) => Some(size),
                _ => (*slot == Slot::Base || index == Some(at)).then_some(8),
            };
            let tied = usize::from(wanted.tie).checked_sub(1).and_then(|it| *chosen.get(it)?);
            let mut free = |size| {
                members(target, target.operand_class(wanted)).find_map(|reg| Some((reg, self.take(reg, size, true)?)))
            };
            let own = match size {
                Some(size) => Some(tied.or_else(|| free(size))?),
                None => None,
            };
            texts.push(match (slot, own) {
                (_, Some((reg, _))) | (&Slot::Fixed(reg), _) => name(reg),
                (Slot::Immediate(number), _) => number.to_string(),
                (Slot::Target, _) => "%bb.2".into(),
                _ => return None,
            });
            match (slot, own.map(|(_, spot)| spot)) {
                (Slot::Input(..), spot) => program.inputs.push(spot),
                (Slot::Output(..), spot) => program.outputs.extend(spot),
                (Slot::Base, spot) => program.base = spot,
                (_, spot) => program.zeros.extend(spot),
            }
            chosen.push(own);
        }
        for (slot, spot) in implicit.iter().zip(fixed) {
            match *slot {
                Slot::Input(..) => program.inputs.push(spot),
                Slot::Output(..) => program.outputs.push(spot?),
                _ => return None,
            }
        }
        let declared = target.implicit_defs(info).iter().map(|&reg| format!("implicit-def {}", name(reg)));
        texts.extend(declared.chain(target.implicit_uses(info).iter().map(|&reg| format!("implicit {}", name(reg)))));
        let (results, inputs) = texts.split_at(info.def_count.into());
        let results = if results.is_empty() { String::new() } else { results.join(", ") + " = " };
        let mut body = format!("{results}{} {}", target.name(Namespace::OPCODE, form.opcode.0)?, inputs.join(", "));
        if form.slots.contains(&Slot::Target) {
            let (ret, mark) = self.cpu.pick([
                ("RET64", "$r9d = MOV32ri 1"),
                ("RET undef $lr", "$w7 = MOVZWi 1, 0"),
                ("PseudoRET", "$x17 = ADDI $x0, 1"),
            ]);
            body += &format!("\n  bb.1:\n    {ret}\n  bb.2:\n    {mark}");
            program.outputs.push(Spot::TAKEN);
        }
        Some((body, program))
    }
}
