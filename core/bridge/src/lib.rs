//! Finds an installed LLVM, and builds what mirplug needs for it into the user's cache: that LLVM's target
//! descriptions, and the bridge that runs passes inside its compilers.
//!
//! ```no_run
//! let prepared = mirplug_bridge::Llvm::find(None)?.prepare()?;
//! println!("{}", prepared.descriptions.display());
//! # Ok::<(), mirplug_bridge::Error>(())
//! ```
//!
//! This crate is internal to mirplug, and may change in any release. `mirplug-sdk` and `mirplug-host` are the API.

#![forbid(unsafe_code)]

mod cache;
mod error;
mod find;
mod llvm;
mod prepare;
mod progress;
mod sources;
mod toolchain;

pub use cache::Memo;
pub use error::Error;
pub use find::{bin_folder_of, on_path};
pub use llvm::{Llvm, OLDEST_BRIDGED, OLDEST_DESCRIBED};
pub use prepare::{Prepared, descriptions_of};
