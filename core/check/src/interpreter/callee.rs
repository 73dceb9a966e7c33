//! Describes what the interpreter does not run: a call, inline assembly, or any instruction that it does not know.

use super::effects::{Effects, May};
use super::events::{Action, Standing};
use super::program::{Notes, direct_callee};
use crate::sameness::attributes::{self, Role};
use crate::sameness::operands;
use mirplug_abi::{
    AttributePlace, Inst, MemoryAccess, Namespace, Opcode as Op, Operand, OperandKind, Properties, TailKind,
};
use mirplug_ir::Function;
use mirplug_ir::llvm_ir::{Argument, Call, Construct};
use mirplug_text::ll::{self, Resolver, SymbolKind};
use std::rc::Rc;

/// LLVM keeps the names that start so for intrinsics.
pub(super) const INTRINSIC_PREFIX: &str = "@llvm.";

pub(super) struct Callee {
    pub action: Rc<Action>,
    /// Whether nothing but its results can show that it ran.
    pub is_droppable: bool,
    /// Whether it is defined on any input, and so may run where it did not before.
    pub is_speculatable: bool,
}

impl Callee {
    pub fn of(f: &Function, inst: Inst, notes: &Notes) -> Self {
        let input_count = f.operands(inst).iter().filter(|operand| operand.is_use() && operand.id != 0).count();
        let effects = Effects::of_unknown_callee(input_count);
        let has = |key| notes.attributes.iter().any(|(attribute, _)| attribute.key == key);
        let properties = f.opcode_info(inst).properties;
        let (mut action, is_pinned, is_speculatable) = match f.construct_of(inst) {
            Some((Construct::Call(call), _)) => {
                let is_pinned = has("convergent") || call.assembly.get().is_some() || !call.bundles.is_empty();
                (call_action(f, inst, call, notes, effects), is_pinned, has("speculatable"))
            }
            Some((construct @ (Construct::Return(_) | Construct::Resume(_)), _)) => {
                let what = if matches!(construct, Construct::Return(_)) { "return" } else { "resume" };
                (Action::new(what.into(), Standing::Required, effects), true, false)
            }
            _ => {
                let pinning = Properties::CONVERGENT | Properties::RETURN | Properties::MAY_RAISE_FP_EXCEPTION;
                (instruction_action(f, inst, effects), properties.has(pinning), !properties.has(Properties::MAY_LOAD))
            }
        };
        // Only what is a pointer has memory behind it, though a number may carry an address away.
        let inputs = f.operands(inst).iter().filter(|operand| operand.is_use() && operand.id != 0);
        for (may, &input) in action.effects.inputs.iter_mut().zip(inputs) {
            if f.is_from_ir() && !f.type_of(input).holds_pointers() {
                *may = May::CAPTURE;
            }
        }
        let is_droppable = !is_pinned && action.effects.is_droppable();
        Self { action: action.into(), is_droppable, is_speculatable }
    }
}

fn call_action(f: &Function, inst: Inst, call: &Call, notes: &Notes, effects: Effects) -> Action {
    let (callee, mut resolver) = (direct_callee(f, inst), Resolver::new(f));
    let mut action = match (&callee, call.assembly.get()) {
        (_, Some(text)) => Action::new(resolver.resolve(f.text(text)), Standing::Opaque, effects),
        (Some(key), _) => Action::new(format!("call {key}"), standing_of(f, key), effects),
        _ => Action { is_indirect: true, ..Action::new("call through a pointer".into(), Standing::Required, effects) },
    };
    for (attribute, inputs) in &notes.attributes {
        let identity = attributes::identity(attribute, &mut Resolver::new(f));
        match attributes::role(attribute) {
            Role::EffectPromise if action.effects.narrow(attribute, inputs.clone()).is_some() => {}
            Role::Hint | Role::ValuePromise | Role::OtherPromise => {}
            Role::Passing => _ = action.passing.insert(identity),
            // All else that a result can have is an extension, or the calling convention.
            _ if attribute.place == AttributePlace::RESULT && !matches!(&*attribute.key, "zeroext" | "signext") => {
                action.passing.insert(identity);
            }
            _ => _ = action.traits.insert(identity),
        }
    }
    // What the function promises of its own end holds of each call that it does not guard.
    let is_inherited = |key: &str| key == "willreturn" || (key == "nounwind" && !call.is_invoke);
    f.attributes().filter(|it| is_inherited(&it.key)).for_each(|it| _ = action.effects.narrow(it, 0..0));
    for (place, argument) in call.arguments.iter().enumerate() {
        if let Argument::Metadata(node) = argument {
            action.what += &format!(" ({place}: {})", resolver.resolve(f.text(*node)));
        }
    }
    let ty = resolver.resolve(&ll::spell_type(f.types(), call.function_type.unwrap_or(call.result)));
    action.traits.insert(format!("the type `{ty}`"));
    action
        .traits
        .extend(call.bundles.iter().map(|(tag, values)| format!("the bundle {} of {}", f.text(*tag), values.len())));
    action.traits.extend(call.forwards_varargs.then(|| "`...`".into()));
    let is_binding = matches!(call.tail, TailKind::MUST_TAIL | TailKind::NO_TAIL);
    action.traits.extend(is_binding.then(|| format!("`{}`", call.tail.name())));
    action
}

fn standing_of(f: &Function, callee: &str) -> Standing {
    match ll::symbol(f, callee).map(|symbol| symbol.kind) {
        _ if callee.starts_with(INTRINSIC_PREFIX) => Standing::Opaque,
        Some(SymbolKind::Function { attributes, .. }) if attributes.iter().any(|it| it.key == "noinline") => {
            Standing::Required
        }
        // Its body may have taken the place of the call.
        Some(SymbolKind::Function { is_defined: true, .. } | SymbolKind::Other) => Standing::Replaceable,
        _ => Standing::Required,
    }
}

fn instruction_action(f: &Function, inst: Inst, unknown: Effects) -> Action {
    let (opcode, properties, mut resolver) = (f.inst(inst).opcode, f.opcode_info(inst).properties, Resolver::new(f));
    let is_fixed = |operand: &&Operand| operand.vreg().is_none() && operand.kind != OperandKind::BLOCK;
    let mut what = f.name_of(Namespace::OPCODE, opcode.0).to_owned();
    for &operand in f.operands(inst).iter().filter(is_fixed) {
        what = what + " " + &operands::identity(f, operand, &mut resolver);
    }
    let can_do_anything = properties.has(Properties::CALL | Properties::UNDESCRIBED)
        || !f.accesses(inst).iter().all(MemoryAccess::is_simple)
        || matches!(opcode, Op::INLINEASM | Op::G_OPAQUE | Op::G_TRAP | Op::G_DEBUGTRAP | Op::G_UBSANTRAP);
    let may = |property, may| if properties.has(property) { may } else { May::NOTHING };
    // A side effect may be that of a fence.
    let writes = may(Properties::MAY_STORE | Properties::SIDE_EFFECTS, May::ACCESS);
    let shared = may(Properties::MAY_LOAD, May::READ).or(writes);
    let hidden = may(Properties::SIDE_EFFECTS, May::ACCESS);
    let inputs = vec![shared.or(May::CAPTURE); unknown.inputs.len()];
    let effects = if can_do_anything { unknown } else { Effects { hidden, inputs, ..Effects::on_shared(shared) } };
    // A target has several ways to call and to return, but what it passes counts.
    let is_transfer = properties.has(Properties::CALL | Properties::RETURN) && opcode != Op::G_CALL;
    let callee = f
        .operands(inst)
        .first()
        .filter(|it| it.kind == OperandKind::GLOBAL)
        .map(|&it| ll::global_key(ll::operand_text(f, it)));
    let mut action = match callee {
        _ if !is_transfer => Action::new(what, Standing::Opaque, effects),
        Some(key) => {
            Action { traits: [what].into(), ..Action::new(format!("call {key}"), standing_of(f, &key), effects) }
        }
        None if properties.has(Properties::CALL) => Action::new(what, Standing::Replaceable, effects),
        None => Action { traits: [what].into(), ..Action::new("return".into(), Standing::Required, effects) },
    };
    for access in f.accesses(inst) {
        let MemoryAccess { ty, align, address_space, flags, ordering, failure_ordering, .. } = *access;
        let nature = (flags, ordering, failure_ordering, f.text(access.scope), f.text(access.target_flags));
        action.traits.insert(format!("an access of {ty}, aligned to {align}, in space {address_space}: {nature:?}"));
    }
    action
}
