//! The keys that a function's header may have in LLVM 19 to 23.

use crate::diagnostic::fail;
use crate::scanner::{WORD, unseen};
use crate::{Diagnostic, Result};
use mirplug_ir::{Node, Value};
use mirplug_target::nearest;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Flag,
    Number,
    /// Not checked: text, or what belongs to the target.
    Any,
    Map(&'static [(&'static str, Shape)]),
    List(&'static Shape),
}
use Shape::*;

#[rustfmt::skip]
const FRAME_INFO: Shape = Map(&[
    ("isFrameAddressTaken", Flag), ("isReturnAddressTaken", Flag), ("hasStackMap", Flag), ("hasPatchPoint", Flag),
    ("stackSize", Number), ("offsetAdjustment", Number), ("maxAlignment", Number), ("adjustsStack", Flag),
    ("hasCalls", Flag), ("framePointerPolicy", Any), ("stackProtector", Any), ("functionContext", Any),
    ("maxCallFrameSize", Number), ("cvBytesOfCalleeSavedRegisters", Number), ("hasOpaqueSPAdjustment", Flag),
    ("hasVAStart", Flag), ("hasMustTailInVarArgFunc", Flag), ("hasTailCall", Flag),
    ("isCalleeSavedInfoValid", Flag), ("localFrameSize", Number), ("savePoint", Any), ("restorePoint", Any),
]);

#[rustfmt::skip]
const STACK_OBJECT: Shape = Map(&[
    ("id", Number), ("name", Any), ("type", Any), ("offset", Number), ("size", Number), ("alignment", Number),
    ("stack-id", Any), ("isImmutable", Flag), ("isAliased", Flag), ("callee-saved-register", Any),
    ("callee-saved-restored", Flag), ("local-offset", Number),
    ("debug-info-variable", Any), ("debug-info-expression", Any), ("debug-info-location", Any),
]);

#[rustfmt::skip]
pub(super) const REGISTER: Shape = Map(&[
    ("id", Number), ("class", Any), ("preferred-register", Any), ("flags", Any), ("split-from", Any),
    ("assigned-phys", Any),
]);

#[rustfmt::skip]
pub(super) const FUNCTION: Shape = Map(&[
    ("name", Any), ("alignment", Number), ("exposesReturnsTwice", Flag), ("legalized", Flag),
    ("regBankSelected", Flag), ("selected", Flag), ("failedISel", Flag), ("tracksRegLiveness", Flag),
    ("hasWinCFI", Flag), ("noPhis", Flag), ("isSSA", Flag), ("noVRegs", Flag), ("hasFakeUses", Flag),
    ("callsEHReturn", Flag), ("callsUnwindInit", Flag), ("hasEHCatchret", Flag), ("hasEHContTarget", Flag),
    ("hasEHScopes", Flag), ("hasEHFunclets", Flag), ("isOutlined", Flag), ("debugInstrRef", Flag),
    ("failsVerification", Flag), ("tracksDebugUserValues", Flag),
    ("registers", List(&Any)),
    ("liveins", List(&Map(&[("reg", Any), ("virtual-reg", Any)]))),
    ("calleeSavedRegisters", Any),
    ("frameInfo", FRAME_INFO),
    ("fixedStack", List(&STACK_OBJECT)),
    ("stack", List(&STACK_OBJECT)),
    ("entry_values", List(&Map(&[
        ("entry-value-register", Any),
        ("debug-info-variable", Any), ("debug-info-expression", Any), ("debug-info-location", Any),
    ]))),
    ("callSites", List(&Map(&[
        ("bb", Number), ("offset", Number), ("fwdArgRegs", List(&Map(&[("arg", Number), ("reg", Any)]))),
        ("calleeTypeIds", Any),
    ]))),
    ("debugValueSubstitutions", List(&Map(&[
        ("srcinst", Number), ("srcop", Number), ("dstinst", Number), ("dstop", Number), ("subreg", Number),
    ]))),
    ("constants", List(&Map(&[("id", Number), ("value", Any), ("alignment", Number), ("isTargetSpecific", Flag)]))),
    ("machineFunctionInfo", Any),
    ("jumpTable", Map(&[("kind", Any), ("entries", List(&Map(&[("id", Number), ("blocks", List(&Any))])))])),
    ("machineMetadataNodes", Any),
    ("calledGlobals", List(&Map(&[("bb", Number), ("offset", Number), ("callee", Any), ("flags", Number)]))),
    ("prefetch-targets", Any),
    ("body", Any),
]);

/// Whether a value is one of the ways to give none.
pub(super) fn is_null(node: &Node) -> bool {
    matches!(node.text(), Some("" | "~" | "null" | "<none>"))
}

/// A near miss of a known key is an error. Any other unknown key may be a newer LLVM's, so it passes through.
pub(super) fn check(node: &Node, shape: Shape, warnings: &mut Vec<Diagnostic>) -> Result {
    let wanted = match (shape, &node.value) {
        (Any, _) | (_, Value::Modelled | Value::Repeated(_)) => return Ok(()),
        (Flag, _) if node.as_bool().is_some() => return Ok(()),
        (Number, Value::Scalar(text, _)) if text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) => {
            return Ok(());
        }
        (List(item), Value::List { items, .. }) => {
            return items.iter().try_for_each(|node| check(node, *item, warnings));
        }
        (Map(keys), Value::Map { .. }) => return check_keys(node, keys, warnings),
        _ if is_null(node) => return Ok(()),
        (Flag, _) => "`true` or `false`",
        (Number, _) => "a number",
        (List(_), _) => "a list",
        (Map(_), _) => "keys and values",
    };
    fail(node.at as usize, format!("expected {wanted} here"))
}

/// The same for the value of one key of a function.
pub(super) fn check_value_of(key: &str, node: &Node, warnings: &mut Vec<Diagnostic>) -> Result {
    let Map(keys) = FUNCTION else { return Ok(()) };
    keys.iter().find(|(known, _)| *known == key).map_or(Ok(()), |&(_, shape)| check(node, shape, warnings))
}

fn check_keys(node: &Node, keys: &[(&'static str, Shape)], warnings: &mut Vec<Diagnostic>) -> Result {
    let (mut seen, mut next) = (0_u64, 0);
    for entry in node.entries() {
        let (at, key) = (entry.at as usize, entry.key.as_str());
        // Keys usually come in llc's order, which is that of our lists.
        if let Some(index) = (next..keys.len()).chain(0..next).find(|&index| keys[index].0 == key) {
            next = index + 1;
            if seen >> index & 1 != 0 {
                return fail(at, format!("the key `{key}` is given twice"));
            }
            seen |= 1 << index;
            check(&entry.node, keys[index].1, warnings)?;
        } else if let Some(stray) = key.chars().find_map(unseen) {
            return fail(at, format!("this line has {stray}"));
        } else if key.starts_with("bb.") {
            return fail(at, "a block must be indented further than its `body: |`");
        } else if let Some(meant) = nearest(key, keys.iter().map(|(known, _)| *known)) {
            return fail(at, format!("unknown key `{key}`; did you mean `{meant}`?"));
        } else if !WORD.spells(key) {
            return fail(at, format!("`{key}` is no key; is this line's indent or its `#` missing?"));
        } else {
            warnings.push(Diagnostic::warning(at, format!("unknown key `{key}` is passed through unchanged")));
        }
    }
    Ok(())
}
