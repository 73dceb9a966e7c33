//! What an `IR_TEXT` operand stands for: the parts of an instruction of LLVM IR that are not its values.

use super::attributes::Attribute;
use super::types::IrType;
use hashbrown::{DefaultHashBuilder, HashTable};
use mirplug_abi::{InstFlags, Name, Ordering, TailKind};
use smallvec::SmallVec;
use std::hash::BuildHasher;

/// Each type of a value stands for as many of the instruction's registers as it has leaves, in order.
/// An alignment of 0 is left to the data layout.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "these are LLVM's instructions, and the fields have its names")]
pub enum Construct {
    /// One of those of `G_ARGUMENTS`.
    Parameter {
        ty: IrType,
        label: Label,
    },
    /// The source element type of `G_ELEMENT_PTR`.
    Element(IrType),
    Alloca {
        ty: IrType,
        count: Option<IrType>,
        align: u64,
        address_space: u32,
        is_inalloca: bool,
        is_swifterror: bool,
    },
    Call(Box<Call>),
    /// The result of the invoke that leads to this block. Nothing can follow an invoke in its own block, and a vector or
    /// an aggregate may have to be taken apart.
    InvokeResult(IrType),
    Return(IrType),
    Resume(IrType),
    Unreachable,
    /// Of an aggregate.
    Load {
        ty: IrType,
        pointer: IrType,
        align: u64,
        is_volatile: bool,
    },
    /// Of an aggregate.
    Store {
        ty: IrType,
        pointer: IrType,
        align: u64,
        is_volatile: bool,
    },
    Fence {
        ordering: Ordering,
        scope: Name,
    },
    LandingPad {
        ty: IrType,
        is_cleanup: bool,
        clauses: Vec<Clause>,
    },
    VaArg {
        list: IrType,
        ty: IrType,
    },
    PtrToAddr {
        pointer: IrType,
        ty: IrType,
    },
    /// `kind` is a word such as `dbg_value`.
    DebugRecord {
        kind: Name,
        arguments: Arguments,
    },
}

/// What a value or a block is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// `%7`.
    Number(u32),
    /// `%name`.
    Name(Name),
}

/// A call or an invoke. The callee is the first register or global, unless it is assembly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// Whether it has two blocks after its values.
    pub is_invoke: bool,
    /// Its `tail` marker.
    pub tail: TailKind,
    /// These only show in the text that ABI 1 reads. The instruction's own flags are the ones that count.
    pub flags_as_read: InstFlags,
    /// What it returns.
    pub result: IrType,
    /// The callee's type, where it is stated.
    pub function_type: Option<IrType>,
    /// The callee's address space, where it is stated.
    pub address_space: Option<u32>,
    /// All of an `asm` callee.
    pub assembly: Name,
    /// Its arguments.
    pub arguments: Arguments,
    /// Whether they end in `...`.
    pub forwards_varargs: bool,
    /// In order. The calling convention is among those of the result.
    pub attributes: Vec<Attribute>,
    /// Each operand bundle's quoted tag and values.
    pub bundles: Vec<(Name, Arguments)>,
}

/// The arguments of a call or a debug record.
pub type Arguments = SmallVec<[Argument; 4]>;

/// One argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// A value.
    Value(IrType),
    /// A value, as metadata.
    WrappedValue(IrType),
    /// Several, in a `!DIArgList`.
    ValueList(Box<[IrType]>),
    /// Metadata that has no value in it.
    Metadata(Name),
}

/// A clause of a landing pad.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Clause {
    /// `catch` and a value.
    Catch(IrType),
    /// `filter` and an array, which must stay a constant and may be of any length.
    Filter(IrType, Name),
}

/// Metadata on an instruction, such as `!fpmath !3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attachment {
    /// Without its `!`.
    pub kind: Name,
    /// As it is written.
    pub node: Name,
}

/// All the metadata on an instruction but its source location.
pub type Attachments = SmallVec<[Attachment; 2]>;

/// A function's constructs, each once. A number here is that of the deferred [`Name`] which stands for it.
#[derive(Clone, Default)]
pub(super) struct Constructs {
    list: Vec<(Construct, Attachments)>,
    numbers: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Constructs {
    pub fn intern(&mut self, entry: (Construct, Attachments)) -> u32 {
        let Self { list, numbers, hasher } = self;
        let is_it = |&number: &u32| list[number as usize] == entry;
        let place = numbers.entry(hasher.hash_one(&entry), is_it, |&number| hasher.hash_one(&list[number as usize]));
        *place
            .or_insert_with(|| {
                list.push(entry);
                list.len() as u32 - 1
            })
            .get()
    }

    pub fn get(&self, number: u32) -> Option<&(Construct, Attachments)> {
        self.list.get(number as usize)
    }
}
