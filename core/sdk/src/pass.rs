//! What a pass is.

use crate::{Function, Module, Result, Target};
use mirplug_abi::{Array, OperationRow, OptionKind, OptionValue, PassFlags, PassOption, Stage};

/// A pass. One instance is made for each subtarget, and may run on several functions at once.
#[doc(alias = "MachineFunctionPass")]
pub trait Pass: Sized + Send + Sync + 'static {
    /// Its name, options and needs.
    const INFO: PassInfo;

    /// Makes the instance for one subtarget. Look names up here, so that `run` only compares numbers.
    fn new(target: &Target, options: &Options) -> Result<Self>;

    /// Runs on one function.
    #[doc(alias = "runOnMachineFunction")]
    fn run(&self, f: &mut Function) -> Result;

    /// Runs on each function at the `ssa` stage, if the pass [says so](PassInfo::prepares). This is the time to make a
    /// stack slot or reserve a register that `run` will need.
    fn prepare(&self, _f: &mut Function) -> Result {
        Ok(())
    }

    /// Runs before a module's first function. A module may have several instances, so keep what concerns all of it
    /// in [`Module::shared`].
    fn begin_module(_module: Module, _options: &Options) -> Result {
        Ok(())
    }

    /// Runs after a module's last function, unless the run has failed.
    fn end_module(_module: Module, _options: &Options) -> Result {
        Ok(())
    }
}

/// A pass's name, options and needs.
///
/// ```
/// # use mirplug_sdk::prelude::*;
/// const INFO: PassInfo = PassInfo::new("pad", "Put no-ops before each return")
///     .archs("x86_64")
///     .stage(Stage::POST_RA)
///     .options(&[PassOption::integer("count", 1, "How many")]);
/// ```
#[derive(Clone, Copy)]
pub struct PassInfo {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) archs: &'static str,
    pub(crate) stages: Stage,
    pub(crate) flags: PassFlags,
    pub(crate) options: &'static [PassOption],
    pub(crate) operations: &'static [OperationRow<'static>],
}

impl PassInfo {
    /// A pass for any target and any stage, with one line on what it does.
    pub const fn new(name: &'static str, summary: &'static str) -> Self {
        Self { name, summary, archs: "", stages: Stage::ANY, flags: PassFlags::PARALLEL, options: &[], operations: &[] }
    }

    /// Limits it to some architectures, such as `"x86_64,aarch64"`.
    #[must_use]
    pub const fn archs(self, archs: &'static str) -> Self {
        Self { archs, ..self }
    }

    /// Limits it to some stages.
    #[must_use]
    pub const fn stage(self, stages: Stage) -> Self {
        Self { stages, ..self }
    }

    /// Lets it call [`Module::add_global`].
    #[must_use]
    pub const fn adds_globals(self) -> Self {
        Self { flags: self.flags.with(PassFlags::ADDS_GLOBALS), ..self }
    }

    /// Lets it put questions to LLVM, such as [`Function::branch`]. `mirplug opt` and `test` then run it inside llc.
    #[must_use]
    pub const fn asks_llvm(self) -> Self {
        Self { flags: self.flags.with(PassFlags::ASKS_LLVM), ..self }
    }

    /// Has [`Pass::prepare`] called. The pass then runs only inside a compiler, at a stage after SSA form.
    #[must_use]
    pub const fn prepares(self) -> Self {
        Self { flags: self.flags.with(PassFlags::PREPARES), ..self }
    }

    /// Makes it run on one function at a time, in the module's order.
    #[must_use]
    pub const fn serial(self) -> Self {
        Self { flags: self.flags.without(PassFlags::PARALLEL), ..self }
    }

    /// Gives it options, which a pipeline sets as in `name<limit=4;no-verbose>`.
    #[must_use]
    pub const fn options(self, options: &'static [PassOption]) -> Self {
        Self { options, ..self }
    }

    /// Adds rows for intrinsics to the table of operations, which the verifier and all passes read.
    #[must_use]
    pub const fn operations(self, operations: &'static [OperationRow<'static>]) -> Self {
        Self { operations, ..self }
    }
}

/// The values of a pass's options. Asking for one that [`Pass::INFO`] does not declare is a bug, and panics.
pub struct Options<'a> {
    pub(crate) declared: &'static [PassOption],
    pub(crate) values: Array<'a, OptionValue<'a>>,
}

impl Options<'_> {
    /// Whether a flag is on.
    #[track_caller]
    pub fn flag(&self, name: &str) -> bool {
        self.value(name, OptionKind::FLAG).number != 0
    }

    /// A whole number.
    #[track_caller]
    pub fn integer(&self, name: &str) -> i64 {
        self.value(name, OptionKind::INTEGER).number
    }

    /// Text.
    #[track_caller]
    pub fn text(&self, name: &str) -> &str {
        self.value(name, OptionKind::TEXT).text.as_str()
    }

    #[track_caller]
    fn value(&self, name: &str, kind: OptionKind) -> &OptionValue<'_> {
        let index = self.declared.iter().position(|option| option.name.as_str() == name && option.kind == kind);
        match index.and_then(|index| self.values.get(index)) {
            Some(value) => value,
            None => panic!("the pass declares no {} option `{name}`", kind.name()),
        }
    }
}
