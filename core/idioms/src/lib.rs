//! The short runs of instructions that each CPU writes in its own way, and that LLVM has no common question for; and
//! what such instructions do to the frame.
//!
//! This crate is internal to mirplug, and may change in any release. `mirplug-sdk` and `mirplug-host` are the API.

#![forbid(unsafe_code)]

mod addresses;
mod borrow;
mod calls;
pub mod cfi;
mod cpu;
mod emitter;
mod frame;
mod points;
mod pressure;
mod records;
mod values;

pub use addresses::{address, set_address};
pub use calls::can_call_at;
pub use emitter::Emitter;
pub use frame::{Frame, check_unwind_info, disturbs_frame};
pub use points::{first_point, last_point};
pub use pressure::{occupancy, pressure};
pub use records::{Labels, Records};

type Result<T = ()> = std::result::Result<T, mirplug_ir::EditError>;
