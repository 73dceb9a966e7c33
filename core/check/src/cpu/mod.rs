//! Compares selected code for x86-64, AArch64 and RISC-V 64, in SSA form or after register allocation, and allocated
//! code for amdgcn, for which there is only the proof.
//!
//! Both functions run side by side on terms, in which opcodes are uninterpreted. They are equivalent if they branch on
//! the same conditions and have the same effects, with the same arguments and memory, and give the caller back the same
//! registers. Where terms differ, the machine itself runs their instructions on seeded inputs. A difference is reported
//! only if it shows on one path from the entry, with inputs that meet those of the path's conditions that concern it.

mod decode;
mod effects;
mod evidence;
mod execution;
mod generalize;
mod hazards;
mod isa;
mod lanes;
mod liveness;
mod machine;
mod memory;
mod product;
mod registers;
mod samples;
mod search;
mod side;
mod symbols;
mod terms;
mod trials;
mod walk;

pub use machine::Machine;

use crate::{Context, Verdict};
use isa::Isa;
use memory::PrivateStack;
use mirplug_abi::{Name, OperandKind, Position, Properties, Reg, RegState, Stage};
use mirplug_ir::Function;
use mirplug_text::mir::print_inst;
use product::Product;
use registers::{Kind, Part, Registers};
use side::Side;
use symbols::Owners;
use trials::Tester;

/// None for any other target.
pub(crate) fn compare(before: &Function, after: &Function, context: &Context) -> Option<Verdict> {
    let isa = Isa::of(before).filter(|_| std::ptr::eq(before.target(), after.target()))?;
    if isa == Isa::Amdgcn {
        let names_virtual =
            |f: &Function| f.all_insts().flat_map(|inst| f.operands(inst)).any(|it| it.vreg().is_some());
        let is_selected = before.is_ssa() && after.is_ssa() && !(before.stage() & after.stage()).has(Stage::POST_RA);
        if is_selected || names_virtual(before) || names_virtual(after) {
            return None;
        }
    }
    let registers = Registers::new(isa, [before, after]);
    let globals = before.all_insts().flat_map(|inst| before.operands(inst)).filter(|it| it.kind == OperandKind::GLOBAL);
    let owners = Owners { added: context.own_globals, named: &globals.map(|it| before.text(Name(it.id))).collect() };
    let side = |f| {
        Side::new(f, &registers, owners, handed_back(before, &registers))
            .map_err(|inst| Verdict::Unknown(format!("an instruction is not modelled: {}", print_inst(f, inst))))
    };
    Some(side(before).and_then(|old| Ok(judge(Product::new([old, side(after)?]), context))).unwrap_or_else(|it| it))
}

fn judge<'a>(mut product: Product<'a>, context: &Context<'a>) -> Verdict {
    let verdict = decide(&mut product, context);
    if !product.sides.iter().any(|side| side.private.is_straddled.get()) {
        return verdict;
    }
    product.sides.iter_mut().for_each(|side| side.private = PrivateStack::of(side.f, side.registers.isa, false));
    decide(&mut product, context)
}

fn decide<'a>(product: &mut Product<'a>, context: &Context<'a>) -> Verdict {
    let Err(doubt) = walk::walk(product, None) else { return Verdict::Equivalent };
    product.reorders = true;
    if walk::walk(product, None).is_ok() {
        return Verdict::Equivalent;
    }
    product.reorders = false;
    let registers = product.sides[0].registers;
    let Isa::Cpu(cpu) = registers.isa else { return Verdict::Unknown(doubt) };
    if let Err(missing) = context.machine.start(cpu, registers.target) {
        return Verdict::Unknown(format!("{missing}, and without that {doubt}"));
    }
    let rounds = u64::from(context.runs).div_ceil(samples::INPUTS as u64);
    let tester = Tester::new(context.machine, context.seed, rounds);
    match walk::walk(product, Some(&tester)) {
        Ok(()) => Verdict::Tested(rounds as u32 * samples::INPUTS as u32),
        Err(doubt) => {
            search::search(product, &tester.for_refuting()).map_or(Verdict::Unknown(doubt), Verdict::Different)
        }
    }
}

/// Of the registers that either function names, the parts that the caller may read though no return names them.
fn handed_back(f: &Function, registers: &Registers) -> Vec<Part> {
    let exit = f
        .all_insts()
        .find(|&inst| f.opcode_info(inst).properties.has(Properties::RETURN) && !lanes::ends_wave(f, inst));
    let Some(at) = exit.map(|inst| Position { block: f.inst(inst).block, before: inst }) else { return Vec::new() };
    let (target, saved) = (f.target(), f.convention().map(|known| &known.callee_saved));
    let part = |whole: Reg| {
        let is_kept =
            f.register_state(at, whole).has(RegState::RESERVED | RegState::CALLEE_SAVED) || whole == registers.link;
        let named = saved.into_iter().flatten().find(|&&reg| target.overlap(reg, whole));
        let part = registers.locate(named.copied().unwrap_or(whole));
        let part = Part { size: part.size.min(registers.sizes[&whole]), ..part };
        (is_kept && part.kind != Kind::Special && !part.locations.is_empty()).then_some(part)
    };
    registers.sizes.keys().copied().filter_map(part).collect()
}
