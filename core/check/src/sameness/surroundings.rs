//! Compares what lies around two functions: the target, their declarations, and the globals that they name.

use super::attributes::{self, Role};
use mirplug_abi::OperandKind;
use mirplug_ir::llvm_ir::Attribute;
use mirplug_ir::{Function, PoolValue};
use mirplug_text::ll::{self, Resolver, Symbol, SymbolKind};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) struct Mismatch {
    pub reason: String,
    /// Whether the interpreter knows what it means.
    pub is_modelled: bool,
}

pub(crate) fn mismatches(before: &Function, after: &Function) -> Vec<Mismatch> {
    let modes = |f: &Function| (f.gpu_info().mode_on, f.gpu_info().mode_off, f.gpu_info().no_signed_zeros);
    let checks = [
        (before.target().triple.as_str() == after.target().triple.as_str(), "the targets differ"),
        (before.layout() == after.layout(), "the data layouts differ"),
        (modes(before) == modes(after), "the float modes differ"),
    ];
    let failed = checks.into_iter().filter(|(holds, _)| !holds);
    let mut found: Vec<_> = failed.map(|(_, reason)| Mismatch { reason: reason.into(), is_modelled: false }).collect();
    compare_declarations(before, after, &mut found);
    // A pass leaves the module that it is given as it is.
    if !Arc::ptr_eq(&before.module().types, &after.module().types) {
        compare_globals(before, after, &mut found);
    }
    found
}

/// The keys of the globals that a function's code names.
pub(crate) fn named_globals(f: &Function) -> BTreeSet<String> {
    let mut resolver = Resolver::new(f);
    let code = f.all_insts().filter(|&inst| !f.inst(inst).opcode.is_debug());
    for &operand in code.flat_map(|inst| f.operands(inst)) {
        match operand.kind {
            OperandKind::GLOBAL => _ = resolver.globals.insert(ll::global_key(ll::operand_text(f, operand))),
            OperandKind::IR_TEXT => _ = resolver.resolve(ll::operand_text(f, operand)),
            _ => {}
        }
    }
    for constant in &f.objects().constants {
        if let PoolValue::Opaque(text) = &constant.value {
            resolver.resolve(text);
        }
    }
    resolver.globals
}

fn own_symbol(f: &Function) -> Option<Symbol<'_>> {
    // A function's name does not say whether it is a number.
    let numbered = || ll::symbol(f, &format!("@{}", f.name()));
    ll::symbol(f, &ll::global_key(&mirplug_text::quote(f.name()))).or_else(numbered)
}

/// Those of the function, of its parameters and of its result.
pub(crate) fn own_attributes(f: &Function) -> Vec<Attribute> {
    match own_symbol(f).map(|symbol| symbol.kind) {
        Some(SymbolKind::Function { attributes, .. }) => attributes,
        _ => f.attributes().cloned().collect(),
    }
}

fn identities(f: &Function, list: &[Attribute]) -> BTreeMap<String, Role> {
    let identity = |attribute| attributes::identity(attribute, &mut Resolver::new(f));
    list.iter().map(|it| (identity(it), attributes::role(it))).filter(|&(_, role)| role != Role::Hint).collect()
}

fn compare_declarations(before: &Function, after: &Function, found: &mut Vec<Mismatch>) {
    let [old, new] = [before, after].map(|f| identities(f, &own_attributes(f)));
    for (added, &role) in new.iter().filter(|(name, _)| !old.contains_key(*name)) {
        let reason = format!("the function has gained {added}");
        found.push(Mismatch { reason, is_modelled: role == Role::ValuePromise });
    }
    for (lost, role) in old.iter().filter(|(name, _)| !new.contains_key(*name)) {
        if matches!(role, Role::Passing | Role::Unknown) {
            found.push(Mismatch { reason: format!("the function has lost {lost}"), is_modelled: false });
        }
    }
    let [old, new] = [before, after].map(|f| Some(Resolver::new(f).resolve(&own_symbol(f)?.rest.join("\n"))));
    if old.zip(new).is_some_and(|(old, new)| old != new) {
        found.push(Mismatch { reason: "the function is declared differently".into(), is_modelled: false });
    }
}

/// A global's definition, as two files can compare it.
struct Definition {
    declaration: (String, BTreeMap<String, Role>),
    initializer: String,
    has_fields: bool,
    named: BTreeSet<String>,
}

fn definition(f: &Function, key: &str) -> Option<Definition> {
    let (symbol, mut resolver) = (ll::symbol(f, key)?, Resolver::new(f));
    let rest = resolver.resolve(&symbol.rest.join("\n"));
    let (attributes, initializer, has_fields) = match &symbol.kind {
        SymbolKind::Function { attributes, .. } => (identities(f, attributes), "", false),
        SymbolKind::Variable(variable) => (BTreeMap::new(), variable.initializer, variable.fields.is_some()),
        SymbolKind::Other => (BTreeMap::new(), "", false),
    };
    let initializer = resolver.resolve(initializer);
    Some(Definition { declaration: (rest, attributes), initializer, has_fields, named: resolver.globals })
}

/// It follows the globals that those name in turn. One that only a single version names may be missing from the other.
fn compare_globals(before: &Function, after: &Function, found: &mut Vec<Mismatch>) {
    let (olds, news) = (named_globals(before), named_globals(after));
    let mut seen = &olds | &news;
    let mut waiting = Vec::from_iter(seen.iter().cloned());
    while let Some(key) = waiting.pop() {
        let (is_same, is_modelled) = match (definition(before, &key), definition(after, &key)) {
            (Some(old), Some(new)) => {
                waiting.extend(old.named.into_iter().filter(|named| seen.insert(named.clone())));
                let is_declared_alike = old.declaration == new.declaration;
                let is_modelled = is_declared_alike && old.has_fields && new.has_fields;
                (is_declared_alike && old.initializer == new.initializer, is_modelled)
            }
            (None, None) => (true, false),
            _ => (olds.contains(&key) != news.contains(&key), false),
        };
        if !is_same {
            found.push(Mismatch { reason: format!("the two files define `{key}` differently"), is_modelled });
        }
    }
}
