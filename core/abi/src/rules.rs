//! Rewrite rules, and the patterns that they start with.

use crate::*;
use abi_stable::StableAbi;

type View = FunctionView<'static>;
type Target = TargetView<'static>;

/// A pattern that has matched. It lives for the call that it is given to.
#[repr(C)]
#[derive(StableAbi)]
pub struct RuleMatch {
    /// What each name of the pattern stands for, in the order of their first places. A `#name` is an `IMMEDIATE`.
    pub captures: Array<'static, Operand>,
    /// Room for the value of each `#(...)` of the result, in order.
    pub values: *mut i64,
    /// How many of those there are.
    pub value_count: u32,
    /// The rule's place in its list.
    pub rule: u32,
    /// The outermost instruction.
    pub root: Inst,
}

/// The pass's part in applying rules.
#[repr(C)]
#[derive(Clone, Copy, StableAbi)]
pub struct RuleJudge {
    /// Fills in a match's values, or turns it down with 0. It may read the function, and not edit it. It may be null if
    /// no rule needs it.
    pub decide: Option<unsafe extern "C" fn(context: *mut Opaque, function: *mut View, found: *mut RuleMatch) -> u32>,
    /// The pass's own.
    pub context: *mut Opaque,
}

/// Rules for code in SSA form, generic or selected, such as `ADD32ri(ADD32ri(x, #a), #b) => ADD32ri(x, #(sum))`.
/// docs/rules.md has the language.
#[repr(C)]
#[derive(StableAbi)]
pub struct RuleTable {
    /// Reads rules, or patterns with no `=>`. If it cannot, it gives null, and stores a reason that lives until
    /// this thread's next call. Any number of threads may use the result at once.
    pub compile: unsafe extern "C" fn(
        target: *const Target,
        rules: Array<'_, Str<'_>>,
        reason: *mut Str<'static>,
    ) -> *mut Opaque,
    /// Frees what `compile` gave.
    pub release: unsafe extern "C" fn(rules: *mut Opaque),
    /// Rewrites a function until no rule applies, and counts each rule's uses. An edit.
    pub apply: unsafe extern "C" fn(function: *mut View, rules: *const Opaque, judge: RuleJudge) -> Status,
    /// 1 if the pattern at a place in the list matches an instruction, however many readers its inner ones have.
    /// The captures are then stored, and live until the next call of this.
    pub matches: unsafe extern "C" fn(
        function: *mut View,
        rules: *const Opaque,
        rule: u32,
        inst: Inst,
        captures: *mut Array<'static, Operand>,
    ) -> u32,
}

impl Table for RuleTable {
    const ID: &'static str = "mirplug.rules.1";
}
