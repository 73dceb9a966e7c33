//! Loads plugins and runs their passes.
//!
//! A [`Registry`] holds the plugins, a [`Pipeline`] is a list of their passes, and [`optimize`]
//! takes a file through one. For more control, [`Module`] reads a file's functions one by one and a [`ModuleRun`]
//! runs the passes on them. [`Checker`] tells whether they kept their meaning, and [`watch`] names a plugin that
//! crashes. `examples/embed.rs` is a whole program.
//!
//! ```
//! use mirplug_host::{Pipeline, Registry, Report, Settings, Source, optimize};
//!
//! let registry = Registry::default();
//! let pipeline = Pipeline::parse(&registry, "")?;
//! let text = "---\nname: f\nbody: |\n  bb.0:\n    %0:_(s8) = G_CONSTANT i8 255\n";
//! let source = Source::decode("example.mir", text.as_bytes()).unwrap();
//! let mut out = Vec::new();
//! optimize(&source, &pipeline, &Settings::default(), &mut out, &mut Report::default())?;
//! assert!(String::from_utf8(out).unwrap().contains("G_CONSTANT i8 -1"));
//! # Ok::<(), mirplug_host::Error>(())
//! ```

mod blame;
mod call;
mod check;
mod driver;
mod error;
mod live;
mod loader;
mod pipeline;
mod pool;
mod random;
mod registry;
mod report;
mod reproducer;
mod run;
mod settings;
mod syntax;
mod tables;
mod watch;

pub use check::{Checker, Functions};
pub use driver::{Format, Module, optimize};
pub use error::{Error, ErrorKind};
pub use live::Server;
pub use mirplug_check::Verdict;
pub use mirplug_ir::{Function, Globals};
pub use mirplug_target::TargetSpec;
pub use mirplug_text::{Diagnostic, Source};
pub use pipeline::Pipeline;
pub use registry::{Origin, Pass, Registry};
pub use report::{Item, Report, Timing};
pub use reproducer::Reproducer;
pub use run::ModuleRun;
pub use settings::{Settings, Trace};
pub use watch::{CRASH_STATUS, watch};
