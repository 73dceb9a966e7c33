//! `expand-vp`: lowers the `llvm.vp.*` intrinsics to plain vector operations and masked memory accesses.
//!
//! A lane that is masked off, or past the length, has a poison result. Most operations can therefore simply run on
//! every lane. Those that could trap, touch memory or combine lanes are kept from the others.

#![forbid(unsafe_code)]

mod memory;
mod reduce;
mod table;

use mirplug_sdk::prelude::*;
use mirplug_sdk::{FloatPredicate, IntPredicate, MemoryAccess, log};
use table::Lowering;

/// The plugin, for a program that links it in.
pub const PLUGIN: mirplug_sdk::PluginDescriptor = mirplug_sdk::plugin!(ExpandVp);

struct ExpandVp {
    splits_fmuladd: bool,
}

impl Pass for ExpandVp {
    const INFO: PassInfo = PassInfo::new("expand-vp", "Lower the llvm.vp intrinsics to plain vector operations")
        .stage(Stage::GENERIC)
        .options(&[PassOption::flag(
            "split-fmuladd",
            false,
            "Make vp.fmuladd a multiply and an add; vp.fma is never split",
        )]);

    fn new(_: &Target, options: &Options) -> Result<Self> {
        Ok(Self { splits_fmuladd: options.flag("split-fmuladd") })
    }

    fn run(&self, f: &mut Function) -> Result {
        let calls: Vec<Inst> = f.all_insts().filter(|&inst| vp_name(inst).is_some()).map(InstRef::id).collect();
        for id in calls {
            let inst = f.inst(id);
            let (Some(lowering), Some(call)) = (vp_name(inst).and_then(Lowering::of), Call::new(inst)) else {
                log::warn!("`{inst}` is left as it is");
                continue;
            };
            let inputs: Vec<VReg> = inst.inputs().iter().filter_map(|input| input.vreg()).collect();
            match self.lower(&mut Builder::before(f, id), lowering, &call)? {
                Lowered::Value(value) => f.replace_with_value(id, value)?,
                Lowered::Effect => f.erase(id)?,
                Lowered::Impossible => {
                    log::warn!("`{}` is left as it is", f.inst(id));
                    continue;
                }
            }
            f.erase_dead(inputs.into_iter().filter_map(|input| Some(f.def(input)?.id())).collect())?;
            count("calls expanded", 1);
        }
        Ok(())
    }
}

fn vp_name(inst: InstRef<'_>) -> Option<&str> {
    let name = inst.intrinsic()?;
    name.strip_prefix("llvm.vp.").or_else(|| name.strip_prefix("llvm.experimental.vp."))
}

enum Lowered {
    Value(VReg),
    Effect,
    Impossible,
}

/// One call, taken apart.
struct Call {
    /// `NONE` for a store.
    result: Type,
    /// All that comes before the mask.
    arguments: Vec<Operand>,
    mask: VReg,
    length: VReg,
    flags: InstFlags,
    access: Option<MemoryAccess>,
}

impl Call {
    fn new(inst: InstRef) -> Option<Self> {
        let mut arguments = inst.inputs().get(1..)?.to_vec();
        let length = arguments.pop()?.vreg()?;
        let has_mask_first = matches!(vp_name(inst)?, "select" | "merge");
        let mask = arguments.remove(if has_mask_first { 0 } else { arguments.len().checked_sub(1)? }).vreg()?;
        let result = inst
            .results()
            .first()
            .and_then(|result| result.vreg())
            .map_or(Type::NONE, |result| inst.function().ty(result));
        arguments.iter_mut().for_each(|argument| *argument = argument.without_flags(RegFlags::KILLED));
        Some(Self { result, arguments, mask, length, flags: inst.flags(), access: inst.accesses().first().copied() })
    }

    /// The verifier has checked the call against its row, so the argument is a register.
    fn register(&self, index: usize) -> VReg {
        self.arguments[index].vreg().unwrap_or_default()
    }

    fn draft(&self, opcode: Opcode, arguments: &[Operand]) -> Draft {
        Draft::new(opcode).operands(arguments.iter().copied()).flags(self.flags)
    }

    /// The lanes that are within the length and the mask; `None` if that is all of them.
    fn active_lanes(&self, b: &mut Builder) -> Result<Option<VReg>> {
        let ty = b.f.ty(self.mask);
        let is_set = |lane: VReg| b.f.signed_constant(lane).is_some_and(|value| value != 0);
        let splat =
            b.f.def_through_copies(self.mask)
                .filter(|def| def.opcode() == Opcode::G_SPLAT_VECTOR)
                .and_then(|def| def.vreg(1));
        let is_unmasked =
            splat.is_some_and(is_set) || b.f.built_from(self.mask).is_some_and(|mut lanes| lanes.all(is_set));
        if !ty.is_scalable() && b.f.unsigned_constant(self.length).is_some_and(|length| length >= ty.lanes.into()) {
            return Ok((!is_unmasked).then_some(self.mask));
        }
        let (positions, limit) = (positions(b, ty.with_element(b.f.ty(self.length)))?, b.splat(ty, self.length)?);
        let within = b.compare(IntPredicate::ULT, positions, limit)?;
        if is_unmasked {
            return Ok(Some(within));
        }
        // Unlike `and`, this ignores a poison mask lane past the length.
        let off = b.constant(ty, 0)?;
        b.select(within, self.mask, off).map(Some)
    }

    /// `value` in the active lanes, and what `otherwise` builds in the rest.
    fn where_active(
        &self,
        b: &mut Builder,
        value: VReg,
        otherwise: impl FnOnce(&mut Builder) -> Result<VReg>,
    ) -> Result<VReg> {
        let Some(active) = self.active_lanes(b)? else { return Ok(value) };
        let otherwise = otherwise(b)?;
        b.select(active, value, otherwise)
    }
}

/// 0, 1, 2 and so on.
fn positions(b: &mut Builder, ty: Type) -> Result<VReg> {
    if !ty.is_scalable() {
        return b.constants(ty.element(), 0..ty.lanes.into());
    }
    b.value(ty, Draft::new(Opcode::G_STEP_VECTOR).operand(Operand::integer(ty.size, 1)))
}

impl ExpandVp {
    fn lower(&self, b: &mut Builder, lowering: Lowering, call: &Call) -> Result<Lowered> {
        let arguments = &call.arguments[..];
        let draft = match lowering {
            Lowering::Plain(opcode) => call.draft(opcode, arguments),
            Lowering::Poisoning(plain, poisoning) => {
                call.draft(if arguments[1].value == 0 { plain } else { poisoning }, &arguments[..1])
            }
            Lowering::Classify => call.draft(Opcode::G_IS_FPCLASS, &[arguments[0], Operand::imm(arguments[1].value)]),
            Lowering::Division(opcode) => {
                let divisor = call.where_active(b, call.register(1), |b| b.constant(call.result, 1))?;
                call.draft(opcode, &[arguments[0], Operand::read(divisor)])
            }
            // llc selects no `llvm.fmuladd` in MIR, where GlobalISel would already have chosen.
            Lowering::MultiplyAdd if self.splits_fmuladd || !call.result.holds_floats() => {
                let product = b.value(call.result, call.draft(Opcode::G_FMUL, &arguments[..2]))?;
                call.draft(Opcode::G_FADD, &[Operand::read(product), arguments[2]])
            }
            Lowering::MultiplyAdd => {
                b.intrinsic("llvm.fmuladd", false).operands(arguments.iter().copied()).flags(call.flags)
            }
            Lowering::Compare(opcode) => {
                let Some(predicate) = predicate(b.f, opcode, arguments[2]) else { return Ok(Lowered::Impossible) };
                call.draft(opcode, &[predicate, arguments[0], arguments[1]])
            }
            Lowering::Select => call.draft(Opcode::G_SELECT, &[Operand::read(call.mask), arguments[0], arguments[1]]),
            Lowering::Merge => {
                return call.where_active(b, call.register(0), |_| Ok(call.register(1))).map(Lowered::Value);
            }
            Lowering::Reduce(reduction) => return reduce::reduce(b, call, reduction),
            Lowering::CountTrailingZeros => return reduce::first_set_lane(b, call).map(Lowered::Value),
            Lowering::Memory(addressing) => return memory::access(b, call, addressing),
        };
        b.value(call.result, draft).map(Lowered::Value)
    }
}

/// The predicate that a metadata string such as `!"slt"` names.
fn predicate(f: &Function, opcode: Opcode, metadata: Operand) -> Option<Operand> {
    let name = f.text(metadata.name()?).split('"').nth(1)?;
    Some(match opcode {
        Opcode::G_ICMP => Operand::new(OperandKind::INT_PREDICATE, 0, IntPredicate::named(name)?.0.into()),
        _ => Operand::new(OperandKind::FLOAT_PREDICATE, 0, FloatPredicate::named(name)?.0.into()),
    })
}
