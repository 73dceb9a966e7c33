//! Target descriptions: what LLVM knows of a back end's opcodes, registers and CPUs, as data.
//!
//! ```
//! use mirplug_abi::Namespace;
//! use mirplug_target::{Subtarget, TargetSpec};
//!
//! let gpu = Subtarget::get(&TargetSpec::new("amdgcn-amd-amdhsa", "gfx90a", "")).unwrap();
//! assert!(gpu.find(Namespace::OPCODE, "S_MOV_B32").is_some());
//! assert!(gpu.has_feature("wavefrontsize64"));
//! ```

#![forbid(unsafe_code)]

mod bundled;
mod description;
mod features;
mod image;
mod subtarget;
mod suggest;

pub use bundled::BACK_ENDS;
pub use subtarget::{Subtarget, TargetError, TargetSpec};
pub use suggest::{did_you_mean, nearest};
