//! Reads and writes LLVM's `.mir` and `.ll` formats.
//!
//! A file is split once, and then each function is read and written alone, on any thread.
//!
//! ```
//! use mirplug_target::TargetSpec;
//! use mirplug_text::mir;
//!
//! let text = "---\nname:            f\nbody:             |\n  bb.0:\n    RET64\n...\n";
//! let file = mir::File::split(text, &TargetSpec::new("x86_64", "", "")).unwrap();
//! let function = mir::Reader::default().read(&file, 0, &mut Vec::new()).unwrap();
//! let mut out = Vec::new();
//! mir::write_function(&function, &mut out, &mut Vec::new());
//! assert_eq!(out, text.as_bytes());
//! ```
//!
//! This crate is internal to mirplug, and may change in any release. `mirplug-sdk` and `mirplug-host` are the API.

#![forbid(unsafe_code)]

mod diagnostic;
mod globals;
pub mod ll;
pub mod mir;
mod numbers;
mod output;
mod scanner;
mod source;
mod yaml;

pub use diagnostic::{Diagnostic, Severity};
pub use output::quote;
pub use scanner::unquote;
pub use source::{DecodeError, Source};

/// Boxed, so that a reader's results stay small on the path with no error.
type Result<T = ()> = std::result::Result<T, Box<Diagnostic>>;
