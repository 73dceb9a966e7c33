//! Rewrite rules, and the patterns that they start with.

#![allow(unsafe_code)]

use crate::host::tables;
use crate::{Error, Function, InstRef, Result, Target};
use mirplug_abi::*;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Makes [`RuleSet`] for a target. docs/rules.md has the language.
///
/// ```
/// use mirplug_sdk::{RuleSet, prelude::*, rules};
///
/// fn simplify(target: &Target) -> Result<RuleSet> {
///     rules! { target;
///         ADD32ri(ADD32ri(x, #a), #b) => ADD32ri(x, #((a + b) as i32));
///         IMUL32rri(x, #n) if n > 1 && n.count_ones() == 1 => SHL32ri(x, #(n.ilog2()));
///         NOT32r(NOT32r(x)) => x;
///     }
/// }
/// ```
///
/// In a condition and in a `#(...)`, a name with a `#` is an `i64` and any other an [`Operand`](crate::Operand). After `target, root;`
/// they can also use `root`, which is the outermost instruction as an [`InstRef`].
#[macro_export]
macro_rules! rules {
    (@bind $found:ident) => {};
    (@bind $found:ident , $($rest:tt)*) => { $crate::rules!(@bind $found $($rest)*); };
    (@bind $found:ident _ $($rest:tt)*) => { $crate::rules!(@bind $found $($rest)*); };
    (@bind $found:ident # $name:ident $($rest:tt)*) => {
        let $name: i64 = $found.capture(stringify!($name)).value;
        $crate::rules!(@bind $found $($rest)*);
    };
    (@bind $found:ident $opcode:ident ($($inner:tt)*) $($rest:tt)*) => { $crate::rules!(@bind $found $($inner)*, $($rest)*); };
    (@bind $found:ident $name:ident $($rest:tt)*) => {
        let $name: $crate::Operand = $found.capture(stringify!($name));
        $crate::rules!(@bind $found $($rest)*);
    };
    (@bind $found:ident $number:literal $($rest:tt)*) => { $crate::rules!(@bind $found $($rest)*); };
    (@bind $found:ident $dollar:tt $register:ident $($rest:tt)*) => { $crate::rules!(@bind $found $($rest)*); };

    (@compute $found:ident) => {};
    (@compute $found:ident # ($value:expr) $($rest:tt)*) => {
        $found.computed.push($value as i64);
        $crate::rules!(@compute $found $($rest)*);
    };
    (@compute $found:ident ($($inner:tt)*) $($rest:tt)*) => { $crate::rules!(@compute $found $($inner)* $($rest)*); };
    (@compute $found:ident $other:tt $($rest:tt)*) => { $crate::rules!(@compute $found $($rest)*); };

    ($target:expr; $($rules:tt)*) => { $crate::rules!($target, _root; $($rules)*) };
    ($target:expr, $root:ident; $(
        $opcode:ident $inputs:tt $(if $condition:expr)? =>
        $(# $constant:tt)? $($name:ident $(($($made:tt)*))?)? $($number:literal)?;
    )*) => {
        $crate::RuleSet::new($target, vec![$((
            concat!(stringify!($opcode $inputs), " => ", stringify!($(#$constant)? $($name $(($($made)*))?)? $($number)?)),
            #[allow(unused_variables, trivial_numeric_casts, clippy::unnecessary_cast)]
            Box::new(move |found: &mut $crate::Found| {
                let $root = found.root;
                $crate::rules!(@bind found $opcode $inputs);
                $(if !$condition { return false; })?
                $crate::rules!(@compute found $(#$constant)? $($(($($made)*))?)?);
                true
            }),
        )),*])
    };
}

/// A match, as [`rules!`] hands it to a rule's condition.
#[doc(hidden)]
pub struct Found<'f> {
    pub root: InstRef<'f>,
    pub computed: Vec<i64>,
    captures: &'f [Operand],
    names: Vec<&'static str>,
}

impl Found<'_> {
    /// Names are asked for in the order of the pattern, which is how the host numbers them.
    pub fn capture(&mut self, name: &'static str) -> Operand {
        let index = self.names.iter().position(|&known| known == name).unwrap_or_else(|| {
            self.names.push(name);
            self.names.len() - 1
        });
        self.captures[index]
    }
}

type Decision = Box<dyn Fn(&mut Found) -> bool + Send + Sync>;

/// What the host has made of some texts.
struct Compiled(*mut Opaque);

// SAFETY: the ABI lets any number of threads use it at once.
unsafe impl Send for Compiled {}
// SAFETY: as above.
unsafe impl Sync for Compiled {}

impl Compiled {
    fn new(target: &Target, texts: &[Str]) -> Result<Self> {
        let mut reason = Str::default();
        // SAFETY: the view is the host's own, the texts live for the call, and the reason is copied at once.
        let compiled = unsafe { (tables().rules.compile)(target.view, Array::new(texts), &mut reason) };
        if compiled.is_null() { Err(Error::new(reason.as_str())) } else { Ok(Self(compiled)) }
    }
}

impl Drop for Compiled {
    fn drop(&mut self) {
        // SAFETY: it is what `compile` gave, and this is its last use.
        unsafe { (tables().rules.release)(self.0) }
    }
}

/// Peepholes for code in SSA form, generic or selected, which [`rules!`] makes.
#[doc(alias = "GICombineRule", alias = "Combiner")]
pub struct RuleSet {
    compiled: Compiled,
    decisions: Vec<Decision>,
}

struct Run<'a> {
    rules: &'a RuleSet,
    function: &'a Function,
    /// It must not unwind through the host.
    panic: Option<Box<dyn Any + Send>>,
}

unsafe extern "C" fn decide(context: *mut Opaque, _: *mut FunctionView<'static>, offered: *mut RuleMatch) -> u32 {
    // SAFETY: `apply` gave this context, and the host gives a match that lives for the call.
    let (run, offered) = unsafe { (&mut *context.cast::<Run>(), &*offered) };
    let (root, captures) = (run.function.inst(offered.root), offered.captures.as_slice());
    let mut found = Found { root, computed: Vec::new(), captures, names: Vec::new() };
    let decision = AssertUnwindSafe(|| run.panic.is_none() && run.rules.decisions[offered.rule as usize](&mut found));
    let is_taken = catch_unwind(decision).map_err(|panic| run.panic = Some(panic)) == Ok(true);
    // SAFETY: there is room for each `#(...)` of the text, and the macro computes one value for each.
    unsafe {
        offered.values.copy_from(found.computed.as_ptr(), found.computed.len().min(offered.value_count as usize))
    };
    is_taken.into()
}

impl RuleSet {
    #[doc(hidden)]
    pub fn new(target: &Target, rules: Vec<(&str, Decision)>) -> Result<Self> {
        let (texts, decisions): (Vec<_>, _) =
            rules.into_iter().map(|(text, decision)| (Str::new(text), decision)).unzip();
        Ok(Self { compiled: Compiled::new(target, &texts)?, decisions })
    }

    /// Rewrites a function until no rule applies. `--stats` shows how often each has.
    pub fn apply(&self, f: &mut Function) -> Result {
        let mut run = Run { rules: self, function: f, panic: None };
        let judge = RuleJudge { decide: Some(decide), context: (&raw mut run).cast() };
        // SAFETY: `&mut Function` shows that nothing borrows the view, and `decide` holds nothing from one call to the next.
        let status = unsafe { (tables().rules.apply)(f.view, self.compiled.0, judge) };
        run.panic.map_or_else(|| f.outcome(status), |panic| resume_unwind(panic))
    }
}

/// The left side of a rule, for a pass that decides for itself what to do with a match.
///
/// ```
/// # use mirplug_sdk::{Pattern, prelude::*};
/// fn scaled(pattern: &Pattern, inst: InstRef) -> Option<(Operand, i64)> {
///     // Made once, by `Pattern::new(target, "G_ADD(_, G_SHL(x, #shift))")`.
///     pattern.captures(inst).map(|[x, shift]| (x, 1 << shift.value))
/// }
/// ```
#[doc(alias = "mi_match", alias = "MIPatternMatch")]
pub struct Pattern(Compiled);

impl Pattern {
    /// Reads one, and looks its names up.
    pub fn new(target: &Target, text: &str) -> Result<Self> {
        Compiled::new(target, &[Str::new(text)]).map(Self)
    }

    /// What each name stands for, in the order of their first places, if the pattern matches. Inner instructions may
    /// have other readers and effects, and may lie in other blocks.
    ///
    /// # Panics
    /// If it matches, and does not have `N` names.
    pub fn captures<const N: usize>(&self, inst: InstRef) -> Option<[Operand; N]> {
        let mut found = Array::default();
        // SAFETY: the view is the running pass's, and the answer is copied at once.
        let is_match = unsafe { (tables().rules.matches)(inst.function().view, self.0.0, 0, inst.id(), &mut found) };
        (is_match != 0).then(|| found.as_slice().try_into().expect("the pattern has another number of names"))
    }
}
