//! Loads plugins and runs their passes.
//!
//! A [`Registry`] holds the plugins, a [`Pipeline`] is a list of their passes, and [`optimize`] takes a [`Source`]
//! through one. [`Checker`] tells whether the passes kept its meaning, and [`watch`] names a plugin that crashes.
//! `examples/embed.rs` is a whole program.
//!
//! ```
//! use mirplug_host::{Pipeline, Registry, Report, Settings, Source, optimize};
//!
//! let registry = Registry::default();
//! let pipeline = Pipeline::parse(&registry, "")?;
//! let text = "---\nname: f\nbody: |\n  bb.0:\n    %0:_(s8) = G_CONSTANT i8 255\n";
//! let source = Source::decode("example.mir", text.as_bytes())?;
//! let mut out = Vec::new();
//! optimize(&source, &pipeline, &Settings::default(), &mut out, &mut Report::default())?;
//! assert!(String::from_utf8(out)?.contains("G_CONSTANT i8 -1"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blame;
mod call;
mod check;
mod driver;
mod error;
mod live;
mod loader;
mod meter;
mod module;
mod pass;
mod pipeline;
mod pool;
mod random;
mod reduce;
mod registry;
mod report;
mod reproducer;
mod rules;
mod run;
mod settings;
mod syntax;
mod tables;
mod watch;

pub use check::{Checker, Functions};
pub use driver::optimize;
pub use error::{Blame, Error, ErrorKind, Symptom};
#[doc(hidden)]
pub use live::{Fit, Placement, Served, Server};
#[doc(hidden)]
pub use meter::{Meter, Phase, with_meter};
pub use mirplug_check::Verdict;
pub use module::Format;

pub use mirplug_target::TargetSpec;
pub use mirplug_text::{DecodeError, Diagnostic, Severity, Source};
pub use pass::{Origin, Pass};
pub use pipeline::Pipeline;
#[doc(hidden)]
pub use pool::in_order;
#[doc(hidden)]
pub use reduce::Reducer;
pub use registry::Registry;
pub use report::{Item, Report, Timing, Verdicts};
pub use reproducer::Reproducer;

pub use settings::{Settings, Trace};
pub use watch::{CRASH_STATUS, watch};

use module::Module;
use run::ModuleRun;
