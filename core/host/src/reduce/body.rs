//! Cuts that are edits of one function.

use super::{Case, Cut, Reading};
use mirplug_ir::{EditError, Function, verify_edits};
use std::ops::Range;

pub(super) type Edited = Result<(), EditError>;

pub(super) type BodyCut = fn(&Function) -> Edits;

type Apply = Box<dyn Fn(&mut Function, Range<usize>) -> Edited>;

/// Edits that might be made to a function. Any run of them can be made to a copy.
pub(super) struct Edits {
    count: usize,
    apply: Apply,
}

impl Edits {
    pub fn of<T: 'static>(
        items: impl Iterator<Item = T>,
        apply: impl Fn(&mut Function, &[T]) -> Edited + 'static,
    ) -> Self {
        let items = Vec::from_iter(items);
        Self { count: items.len(), apply: Box::new(move |f, run| apply(f, &items[run])) }
    }
}

pub(super) fn cut<'a>(case: &Case, reading: &'a Reading, index: usize, plan: BodyCut) -> Option<Cut<'a>> {
    let (function, case) = (reading.function(case, index)?, case.clone());
    let Edits { count, apply } = plan(&function);
    let without = move |run| {
        let (mut edited, start) = (function.clone(), function.checkpoint());
        apply(&mut edited, run).ok().filter(|()| !edited.edits_since(start).is_empty())?;
        // The writers rely on this, and it knows more of edges than a later reading does.
        verify_edits(&edited, reading.pipeline.operations(), start).ok()?;
        case.with_function(index, &edited, reading)
    };
    Some(Cut { count, without: Box::new(without) })
}
