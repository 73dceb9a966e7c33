//! Rewrite rules.

use super::loan::table_functions;
use super::report;
use super::session::{View, edit, read, status, store, workspace};
use super::target::subtarget;
use crate::rules::{Driver, Purpose, Rules};
use mirplug_abi::*;
use mirplug_ir::refuse;

pub(super) static TABLE: RuleTable = RuleTable { compile, release, apply, matches };

thread_local! {
    static REASON: std::cell::RefCell<String> = const { std::cell::RefCell::new(String::new()) };
}

unsafe extern "C" fn compile(
    target: *const TargetView<'static>,
    texts: Array<Str>,
    reason: *mut Str<'static>,
) -> *mut Opaque {
    // SAFETY: the ABI asks for the host's own pointer.
    let target = unsafe { subtarget(target) }.ok_or_else(|| "rules need a target".to_owned());
    match target.and_then(|target| Rules::compile(target, texts.iter().map(|text| text.as_str()))) {
        Ok(rules) => Box::into_raw(Box::new(rules)).cast(),
        Err(why) => {
            // SAFETY: the ABI asks for a place to write, and says how long the text lives.
            REASON.with(|kept| unsafe {
                kept.replace(why);
                store(reason, Str::new(&*kept.as_ptr()));
            });
            std::ptr::null_mut()
        }
    }
}

unsafe extern "C" fn release(rules: *mut Opaque) {
    if !rules.is_null() {
        // SAFETY: the ABI asks for what `compile` gave, and for no later use of it.
        drop(unsafe { Box::from_raw(rules.cast::<Rules>()) });
    }
}

/// Nothing is borrowed from the function while `decide` runs.
///
/// # Safety
/// As for [`edit`].
unsafe fn drive(view: *mut View, rules: &Rules, RuleJudge { decide, context }: RuleJudge) -> Option<()> {
    // SAFETY: the caller's promise, and the ABI's that `decide` may be called so.
    unsafe {
        let (stage, mut driver) = ((*view).stage, edit(view, |function| Driver::new(rules, function))?);
        while let Some((index, root, found)) = driver.find(read(view).1) {
            let (mut values, before) = (vec![0; rules.all[index].computed_count], read(view).1.checkpoint());
            let captures = Array::new(&*std::ptr::from_ref(found.captures.as_slice()));
            let mut offer = RuleMatch {
                captures,
                values: values.as_mut_ptr(),
                value_count: values.len() as u32,
                rule: index as u32,
                root,
            };
            let is_taken = decide.is_none_or(|decide| decide(context, view, &raw mut offer) != 0);
            edit(view, |function| match () {
                () if function.checkpoint() != before => refuse("a rule's condition may not edit the function"),
                () if decide.is_none() && !values.is_empty() => {
                    refuse("a rule has a `#(...)`, and nothing to fill it in")
                }
                () if is_taken => driver.rewrite(function, stage, index, &found, &values),
                () => Ok(()),
            })?;
        }
        let used = rules.all.iter().zip(driver.counts).filter(|&(_, count)| count != 0);
        used.for_each(|(rule, count)| report::count(Str::new(&rule.text), count));
        Some(())
    }
}

table_functions! {
    fn apply(view: *mut View, rules: *const Opaque, judge: RuleJudge) -> Status {
        status(rules.cast::<Rules>().as_ref().and_then(|rules| drive(view, rules, judge)))
    }

    fn matches(view: *mut View, rules: *const Opaque, rule: u32, inst: Inst, captures: *mut Array<'static, Operand>) -> u32 {
        let function = read(view).1;
        let rules = rules.cast::<Rules>().as_ref().filter(|rules| std::ptr::eq(rules.target, function.target()));
        let Some(rule) = rules.and_then(|rules| rules.all.get(rule as usize)).filter(|_| function.contains(inst)) else {
            return 0;
        };
        let Some(found) = (0..rule.way_count()).find_map(|way| rule.try_way(function, inst, way, Purpose::Look)) else {
            return 0;
        };
        let kept = &mut workspace(view).captures;
        *kept = found.captures.into_vec();
        store(captures, Array::new(kept));
        1
    }
}
