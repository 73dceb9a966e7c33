//! What only a running LLVM can answer.

#![allow(unsafe_code)]

use crate::host::tables;
use crate::{Function, Result};
use mirplug_abi::*;

/// What a branch tests, in the target's own form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition(Vec<Operand>);

impl Condition {
    /// Its registers and immediates, as LLVM's `analyzeBranch` gives them for the target.
    pub fn operands(&self) -> &[Operand] {
        &self.0
    }
}

/// How a block ends. A fall-through counts as a jump, so it does not depend on the layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Branch {
    /// Control goes to one block.
    Jump(Block),
    /// It goes to one of two.
    If {
        /// What decides.
        condition: Condition,
        /// Where it goes if that holds.
        taken: Block,
        /// Where it goes if not.
        otherwise: Block,
    },
}

/// What LLVM IR says of a function's place in the program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Context {
    /// The section that the source names for it.
    pub section: Option<String>,
    /// `WEAK` stands for each linkage under which the linker keeps one of several definitions.
    pub linkage: Linkage,
    /// The strings of its `annotate` attributes.
    pub annotations: Vec<String>,
}

/// A place in the source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// As the compiler was given it.
    pub file: String,
    /// From 1; 0 for code that belongs to no one line.
    pub line: u32,
    /// The same.
    pub column: u32,
}

/// A pass that uses these says so with [`PassInfo::asks_llvm`](crate::PassInfo::asks_llvm). Each answer is about the
/// function as edits have left it, and costs a few microseconds.
impl Function {
    /// `question` gets the running pass's view, and a place for an answer that must be copied before the next.
    fn ask<T: Default>(&mut self, question: impl FnOnce(*mut FunctionView<'static>, *mut T) -> Status) -> Result<T> {
        let mut answer = T::default();
        self.outcome(question(self.view, &raw mut answer)).map(|()| answer)
    }

    /// How a block ends; `None` for a return, an indirect branch, or code that is not meant to go on.
    #[doc(alias = "analyzeBranch")]
    pub fn branch(&mut self, block: Block) -> Result<Option<Branch>> {
        // SAFETY: see `ask`.
        let BranchView { condition, taken, otherwise } =
            self.ask(|view, out| unsafe { (tables().questions.analyze_branch)(view, block, out) })?;
        let condition = Condition(condition.iter().copied().collect());
        Ok(taken.get().map(|_| {
            if condition.0.is_empty() { Branch::Jump(taken) } else { Branch::If { condition, taken, otherwise } }
        }))
    }

    /// The opposite of a condition, if the target has a branch for that.
    #[doc(alias = "reverseBranchCondition")]
    pub fn invert(&mut self, condition: &Condition) -> Result<Option<Condition>> {
        // SAFETY: see `ask`.
        let found = self
            .ask(|view, out| unsafe { (tables().questions.reverse_condition)(view, Array::new(&condition.0), out) })?;
        Ok((!found.is_empty()).then(|| Condition(found.iter().copied().collect())))
    }

    /// Makes a block end so, with the fewest branches that the present layout allows, and makes its edges agree. Call it
    /// again after moving blocks. A new successor's phis and live-ins are yours to keep right.
    #[doc(alias = "insertBranch", alias = "removeBranch", alias = "updateTerminator")]
    pub fn set_branch(&mut self, block: Block, branch: &Branch) -> Result {
        let branch = match *branch {
            Branch::Jump(taken) => BranchView { taken, ..BranchView::default() },
            Branch::If { ref condition, taken, otherwise } => {
                BranchView { condition: Array::new(&condition.0), taken, otherwise }
            }
        };
        // SAFETY: see `ask`.
        self.ask(|view, _: *mut ()| unsafe { (tables().questions.set_branch)(view, block, branch) })
    }

    /// The bytes that an instruction will take, after allocation. A branch that may grow has a range.
    #[doc(alias = "getInstSizeInBytes")]
    pub fn size(&mut self, inst: Inst) -> Result<InstSize> {
        // SAFETY: see `ask`.
        self.ask(|view, out| unsafe { (tables().questions.size)(view, inst, out) })
    }

    /// The cycles until an instruction's results are ready, in LLVM's model of the CPU.
    #[doc(alias = "TargetSchedModel", alias = "computeInstrLatency")]
    pub fn latency(&mut self, inst: Inst) -> Result<u32> {
        // SAFETY: see `ask`.
        self.ask(|view, out| unsafe { (tables().questions.latency)(view, inst, out) })
    }

    /// Whether one instruction may write memory that the other reads or writes. Two loads never do.
    #[doc(alias = "mayAlias")]
    pub fn may_alias(&mut self, one: Inst, other: Inst) -> Result<bool> {
        // SAFETY: see `ask`.
        self.ask(|view, out| unsafe { (tables().questions.may_alias)(view, one, other, out) }).map(|may: u32| may != 0)
    }

    /// The edges that any new order of a block's instructions must respect, sorted by the place of `to`. Debug
    /// instructions have none. After allocation, clear the `killed` flags that a move makes untrue.
    #[doc(alias = "ScheduleDAGInstrs", alias = "SDep", alias = "isSchedulingBoundary")]
    pub fn dependences(&mut self, block: Block) -> Result<Vec<Dependence>> {
        // SAFETY: see `ask`.
        let found = self.ask(|view, out| unsafe { (tables().questions.dependences)(view, block, out) })?;
        Ok(found.iter().copied().collect())
    }

    /// Its section, linkage and `annotate` strings.
    pub fn context(&mut self) -> Result<Context> {
        // SAFETY: see `ask`.
        let ContextView { section, annotations, linkage } =
            self.ask(|view, out| unsafe { (tables().questions.context)(view, out) })?;
        let section = Some(section.as_str().to_owned()).filter(|name| !name.is_empty());
        Ok(Context { section, linkage, annotations: annotations.iter().map(|text| text.as_str().to_owned()).collect() })
    }

    /// An instruction's file and line, if the compiler was asked for them, as by `-g`.
    #[doc(alias = "DebugLoc", alias = "DILocation")]
    pub fn source(&mut self, inst: Inst) -> Result<Option<Source>> {
        // SAFETY: see `ask`.
        let SourceView { file, line, column } =
            self.ask(|view, out| unsafe { (tables().questions.source)(view, inst, out) })?;
        Ok((!file.as_str().is_empty()).then(|| Source { file: file.as_str().to_owned(), line, column }))
    }

    /// Keeps a whole register from the allocator and from all later passes of this function, as `-ffixed-REG` would: it
    /// is neither used nor saved. Do so in each function to have it for the module.
    ///
    /// It is for the stages up to `post-sched`, inside a compiler. A register that carries an argument is an error.
    #[doc(alias = "reserveReg", alias = "getReservedRegs")]
    pub fn reserve_register(&mut self, reg: Reg) -> Result {
        // SAFETY: see `ask`.
        self.ask(|view, _: *mut ()| unsafe { (tables().questions.reserve_register)(view, reg) })
    }

    /// Adds a function with no prologue and no unwind info, unless the module defines one of that name. The passes at
    /// this stage get it after all the others, as one empty block: know it by its name, and fill it. A weak one is hidden,
    /// and the linker keeps one copy.
    #[doc(alias = "ThunkInserter", alias = "createThunkFunction")]
    pub fn add_function(&mut self, name: &str, linkage: Linkage) -> Result {
        // SAFETY: see `ask`.
        self.ask(|view, _: *mut ()| unsafe { (tables().questions.add_function)(view, Str::new(name), linkage) })
    }
}
