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
//!
//! This crate is internal to mirplug, and may change in any release. `mirplug-sdk` and `mirplug-host` are the API.

mod architecture;
mod bundled;
mod convention;
mod description;
mod features;
mod folder;
mod image;
mod operands;
mod subtarget;
mod suggest;
mod triple;

pub use architecture::{architecture_of, cpu_of_triple};
pub use bundled::{BACK_ENDS, BUNDLED_LLVM};
pub use convention::{CallForm, Convention, ObjectFormat};
pub use folder::{INDEX_FILE, back_ends_in};
pub use operands::{AddressForm, Part as AddressPart};
pub use subtarget::{Subtarget, TargetError, TargetSpec};
pub use suggest::{did_you_mean, nearest};
pub use triple::normalize_triple;
