//! What only a running LLVM can answer.

use super::Workspace;
use super::idioms::emit;
use super::loan::table_functions;
use super::session::{View, edit, status, store, workspace};
use crate::live::{Branch, Visit};
use mirplug_abi::*;
use mirplug_ir::{EditError, Function, refuse};

pub(super) static TABLE: QuestionTable = QuestionTable {
    analyze_branch,
    reverse_condition,
    set_branch,
    size,
    latency,
    may_alias,
    dependences,
    context,
    source,
    reserve_register,
    add_function,
};

impl<'c> Workspace<'_, 'c> {
    pub(super) fn llvm(&mut self) -> Result<&mut Visit<'c>, EditError> {
        match &mut self.visit {
            _ if !self.may_ask => refuse("only LLVM can answer that, so the pass must say that it `asks_llvm`"),
            None => {
                refuse("only LLVM can answer that: run the pass on a `.mir` file with `opt` or `test`, or under `cc`")
            }
            Some(visit) => Ok(visit),
        }
    }

    fn lend_texts(&'static mut self, texts: Vec<String>) -> &'static [Str<'static>] {
        self.texts = texts;
        self.text_views = self.texts.iter().map(|text| Str::new(text)).collect();
        &self.text_views
    }
}

/// # Safety
/// As for [`edit`].
unsafe fn ask<T>(
    view: *mut View,
    question: impl FnOnce(&mut Visit, &mut Function) -> Result<T, EditError>,
) -> Option<T> {
    // SAFETY: the caller's promise.
    unsafe { edit(view, |function| question(workspace(view).llvm()?, function)) }
}

/// # Safety
/// As for [`edit`]. The answer lives until the next condition is lent.
unsafe fn lend_condition(view: *mut View, condition: Vec<Operand>) -> Array<'static, Operand> {
    // SAFETY: the caller's promise.
    let kept = unsafe { &mut workspace(view).condition };
    *kept = condition;
    Array::new(kept)
}

table_functions! {
    fn analyze_branch(view: *mut View, block: Block, out: *mut BranchView<'static>) -> Status {
        status(ask(view, |llvm, function| llvm.analyze_branch(function, block)).map(|found| {
            let Branch { condition, taken, otherwise } = found.unwrap_or_default();
            store(out, BranchView { condition: lend_condition(view, condition), taken, otherwise });
        }))
    }

    fn reverse_condition(view: *mut View, condition: Array<Operand>, out: *mut Array<'static, Operand>) -> Status {
        let condition: Vec<Operand> = condition.iter().copied().collect();
        let opposite = ask(view, |llvm, function| llvm.reverse_condition(function, &condition));
        status(opposite.map(|opposite| store(out, lend_condition(view, opposite))))
    }

    fn set_branch(view: *mut View, block: Block, branch: BranchView) -> Status {
        let branch = Branch { condition: branch.condition.iter().copied().collect(), taken: branch.taken, otherwise: branch.otherwise };
        let (at, stage) = (Position { block, before: Inst::NONE }, (*view).stage);
        status(emit(view, at, |out| workspace(view).llvm()?.set_branch(out.f, stage, block, branch)))
    }

    fn size(view: *mut View, inst: Inst, out: *mut InstSize) -> Status {
        let measure = ask(view, |llvm, function| llvm.measure(function, inst));
        status(measure.map(|measure| store(out, InstSize { least: measure.least_bytes, most: measure.most_bytes })))
    }

    fn latency(view: *mut View, inst: Inst, out: *mut u32) -> Status {
        status(ask(view, |llvm, function| llvm.measure(function, inst)).map(|measure| store(out, measure.latency)))
    }

    fn may_alias(view: *mut View, one: Inst, other: Inst, out: *mut u32) -> Status {
        status(ask(view, |llvm, function| llvm.may_alias(function, one, other)).map(|may| store(out, may.into())))
    }

    fn dependences(view: *mut View, block: Block, out: *mut Array<'static, Dependence>) -> Status {
        status(ask(view, |llvm, function| llvm.dependences(function, block)).map(|found| {
            let kept = &mut workspace(view).dependences;
            *kept = found;
            store(out, Array::new(kept));
        }))
    }

    fn context(view: *mut View, out: *mut ContextView<'static>) -> Status {
        status(ask(view, |llvm, function| llvm.context(function)).map(|found| {
            let texts = workspace(view).lend_texts([vec![found.section], found.annotations].concat());
            store(out, ContextView { section: texts[0], annotations: Array::new(&texts[1..]), linkage: found.linkage });
        }))
    }

    fn source(view: *mut View, inst: Inst, out: *mut SourceView<'static>) -> Status {
        status(ask(view, |llvm, function| llvm.source(function, inst)).map(|found| {
            let file = workspace(view).lend_texts(vec![found.file])[0];
            store(out, SourceView { file, line: found.line, column: found.column });
        }))
    }

    fn reserve_register(view: *mut View, reg: Reg) -> Status {
        status(ask(view, |llvm, function| llvm.reserve_register(function, reg)))
    }

    fn add_function(view: *mut View, name: Str, linkage: Linkage) -> Status {
        let name = name.as_str().to_owned();
        status(ask(view, |llvm, function| llvm.add_function(function, name, linkage)))
    }
}
