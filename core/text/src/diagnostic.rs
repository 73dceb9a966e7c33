//! Errors and warnings about an input file.

use crate::Source;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::ops::Range;

/// Whether work can go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// It cannot.
    Error,
    /// It can.
    Warning,
}

/// A message, and the place in the input that it is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether work can go on.
    pub severity: Severity,
    /// A byte offset in the input's text, unless it is about the whole file.
    pub at: Option<usize>,
    /// What is wrong.
    pub message: String,
}

impl Diagnostic {
    /// An error.
    #[cold]
    pub fn error(at: impl Into<Option<usize>>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, at: at.into(), message: message.into() }
    }

    /// A warning.
    #[cold]
    pub fn warning(at: impl Into<Option<usize>>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(at, message) }
    }

    /// The message, with `file:line:column` and the source line.
    pub fn render(&self, source: &Source) -> String {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let text = source.text();
        let Some(at) = self.at.filter(|&at| text.is_char_boundary(at)) else {
            let title = level.primary_title(format!("{}: {}", source.name(), self.brief()));
            return Renderer::plain().render(&[Group::with_title(title)]);
        };
        let (line, Range { start, end }) = source.line_at(at);
        let word = text[at..end].find([' ', '\t', ',', '(', ')', ':']).unwrap_or(end - at);
        let snippet = Snippet::source(&text[start..end])
            .path(source.name())
            .line_start(line)
            .annotation(AnnotationKind::Primary.span(at - start..at - start + word));
        Renderer::plain().render(&[level.primary_title(self.brief()).element(snippet)])
    }

    /// The message, less the middle of one that quotes a very long word.
    fn brief(&self) -> String {
        const KEPT_BYTES: usize = 400;
        let message = &self.message;
        if message.len() <= 3 * KEPT_BYTES {
            return message.clone();
        }
        let (head, tail) =
            (message.floor_char_boundary(KEPT_BYTES), message.ceil_char_boundary(message.len() - KEPT_BYTES));
        format!("{}...{}", &message[..head], &message[tail..])
    }
}

/// Fails with an error at byte `at`.
#[cold]
pub(crate) fn fail<T>(at: impl Into<Option<usize>>, message: impl Into<String>) -> crate::Result<T> {
    Err(Diagnostic::error(at, message).into())
}
