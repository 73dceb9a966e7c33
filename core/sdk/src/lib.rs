//! Write an LLVM Machine IR pass as a mirplug plugin.
//!
//! Implement [`Pass`], name it in [`export!`], and build the crate as a `cdylib`:
//!
//! ```
//! use mirplug_sdk::prelude::*;
//!
//! struct DropSelfMoves {
//!     mov: Opcode,
//! }
//!
//! impl Pass for DropSelfMoves {
//!     const INFO: PassInfo =
//!         PassInfo::new("drop-self-moves", "Erase moves of a register to itself").archs("x86_64").stage(Stage::POST_RA);
//!
//!     fn new(target: &Target, _: &Options) -> Result<Self> {
//!         Ok(Self { mov: target.opcode("MOV64rr")? })
//!     }
//!
//!     fn run(&self, f: &mut Function) -> Result {
//!         let mut cursor = f.cursor();
//!         while let Some(inst) = cursor.next() {
//!             if inst.opcode() == self.mov && inst.reg(0) == inst.reg(1) {
//!                 cursor.erase()?;
//!                 count("moves erased", 1);
//!             }
//!         }
//!         Ok(())
//!     }
//! }
//!
//! mirplug_sdk::export!(DropSelfMoves);
//! ```
//!
//! Reads index the host's arrays directly, and edits are calls that the host checks. What is read
//! borrows the [`Function`], so using it after an edit does not compile; keep handles such as [`Inst`] instead.

mod addresses;
pub mod bench;
mod blocks;
mod builder;
mod bundle;
mod constants;
mod cursor;
mod draft;
mod error;
mod flow;
mod frame;
mod function;
mod generic;
#[doc(hidden)]
pub mod glue;
mod host;
mod idioms;
mod inst;
mod labels;
mod layout;
pub mod legalize;
mod llvm_ir;
mod machine;
mod module;
mod notes;
mod operands;
mod pass;
mod pressure;
mod questions;
mod rules;
mod target;
mod unwind;

pub use builder::Builder;
pub use cursor::Cursor;
pub use draft::Draft;
pub use error::{Error, Result};
pub use flow::Flow;
pub use function::{At, Function, Use};
pub use host::count;
pub use inst::InstRef;
pub use labels::Record;
pub use log;
pub use mirplug_abi::{
    Address, AddressFlags, Array, AttributePlace, Bank, Block, BlockFlags, BlockRecord, CallArgument, Cfi, CfiKind,
    Cycle, CycleRecord, Dependence, DependenceKind, Extension, FloatConstant, FloatMode, FloatPredicate, Form,
    FrameFlags, FrameInfo, FunctionFlags, FunctionInfo, FunctionLiveIn, GpuInfo, ImmediateRange, Inheritance, Inst,
    InstFlags, InstSize, IntPredicate, JumpTableKind, LaneState, Lanes, Linkage, MemoryAccess, MemoryFacts,
    MemoryFlags, MemoryLayout, Name, Opcode, OpcodeInfo, Operand, OperandFlags, OperandInfo, OperandKind, OperandName,
    OperandType, Operation, OperationFacts, OperationFlags, OperationRow, Ordering, PassOption, Place,
    PluginDescriptor, PointerSize, PoolEntry, PoolLane, Properties, Reg, RegClass, RegFlags, RegState, Role, StackId,
    StackObject, StackObjectFlags, StackSlot, Stage, Str, SubReg, TailKind, Type, TypeKind, VReg,
};
pub use module::{Global, Module};
pub use operands::Operands;
pub use pass::{Options, Pass, PassInfo};
pub use questions::{Branch, Condition, Context, Source};
#[doc(hidden)]
pub use rules::Found;
pub use rules::{Pattern, RuleSet};
pub use target::{ClassTrait, OpcodeTrait, Relation, Target};
pub use unwind::Home;

/// What most passes need.
pub mod prelude {
    pub use crate::{
        At, Block, Builder, Draft, Error, Function, Global, Inst, InstFlags, InstRef, Linkage, Module, Opcode, Operand,
        OperandKind, Options, Pass, PassInfo, PassOption, Properties, Reg, RegClass, RegFlags, Result, Stage, SubReg,
        Target, Type, VReg, count,
    };
}
