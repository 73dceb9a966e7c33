//! What LLVM IR says of a function, and generic MIR has no place for.

mod data_layout;
mod layout;
mod types;

pub use data_layout::DataLayout;
pub use layout::Layouts;
pub use types::{Compound, IrType, TypeId, TypeTable};

use crate::{Function, Loader};
use mirplug_abi::{Inst, Name, Type};
use std::sync::{Arc, LazyLock};

/// Attributes that make a function preserve more than its calling convention says.
const PRESERVING_ATTRIBUTES: [&str; 4] =
    ["interrupt", "no_caller_saved_registers", "aarch64_pstate_sm_body", "aarch64_pstate_sm_enabled"];

/// The types that make LLVM choose a vector calling convention, or keep a register for errors.
const SPECIAL_PARAMETERS: [&str; 3] = ["<vscale", "swifterror", "target(\""];

#[derive(Clone, Default)]
pub(crate) struct LlvmIr {
    /// From `define` to the end of its parameters, if a file gave that.
    signature: String,
    attributes: String,
    data_layout: Option<Arc<DataLayout>>,
    types: TypeTable,
    has_body: bool,
    notes: Vec<IrNote>,
}

/// It holds while the instruction's operands are where they were, that is, until it is replaced.
#[derive(Clone, Copy, Default)]
struct IrNote {
    text: Name,
    first_operand: u32,
}

impl Function {
    /// Whether it was read from LLVM IR.
    pub fn is_from_ir(&self) -> bool {
        self.ir.has_body
    }

    /// The attributes and metadata that an instruction had in LLVM IR, unless it has been replaced.
    #[inline]
    pub fn ir_note(&self, inst: Inst) -> &str {
        let note = self.ir.notes.get(inst.index());
        note.filter(|note| note.text != Name::NONE && note.first_operand == self.inst(inst).first_operand)
            .map_or("", |note| self.text(note.text))
    }

    /// The module's data layout, or else the triple's.
    pub fn layout(&self) -> &DataLayout {
        static UNSTATED: LazyLock<DataLayout> = LazyLock::new(DataLayout::default);
        self.ir.data_layout.as_deref().unwrap_or_else(|| &UNSTATED)
    }

    /// That layout's string.
    pub fn data_layout(&self) -> &str {
        self.layout().spelling()
    }

    /// Lays out its types.
    pub fn layouts(&self) -> Layouts<'_> {
        Layouts::new(&self.ir.types, self.layout())
    }

    /// The alignment of an access of `ty` that states none.
    pub fn implied_align(&self, ty: Type) -> u64 {
        match self.layouts().of(IrType::Leaf(ty)) {
            Some(layout) if self.is_from_ir() => layout.align,
            // llc rounds an odd size up, but this much holds for any reader.
            Some(layout) if layout.store_size != 0 => 1 << layout.store_size.trailing_zeros(),
            _ => 1,
        }
    }

    /// Its attributes, as LLVM IR spells them.
    pub fn attributes(&self) -> &str {
        &self.ir.attributes
    }

    /// The value of an attribute such as `noinline`, `uwtable(sync)` or `"target-cpu"="znver3"`; empty if it has none.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        let mut rest = self.ir.attributes.trim_start();
        while !rest.is_empty() {
            let (key, after_key) = word(rest);
            let (value, after) = match after_key.as_bytes().first() {
                Some(b'=') => word(&after_key[1..]),
                Some(b'(') => after_key[1..].split_once(')').unwrap_or_default(),
                _ => ("", after_key),
            };
            if key == name {
                return Some(value);
            }
            rest = after.trim_start();
        }
        None
    }

    /// Whether nothing in its declaration takes it from the C calling convention.
    pub(crate) fn has_plain_signature(&self) -> bool {
        let is_other_convention = |word: &str| {
            let is_named = word.ends_with("cc") || word.ends_with("_pcs") || word.starts_with("amdgpu_");
            (is_named || word.starts_with("cc") || word.contains("vls_cc")) && !matches!(word, "ccc" | "fastcc")
        };
        let before_name = self.ir.signature.split('@').next().unwrap_or_default();
        !(before_name.split_whitespace().any(is_other_convention)
            || SPECIAL_PARAMETERS.iter().any(|special| self.ir.signature.contains(special))
            || PRESERVING_ATTRIBUTES.iter().any(|name| self.attribute(name).is_some()))
    }
}

impl Loader {
    /// Sets the module's data layout from LLVM's own string for it.
    pub fn set_data_layout(&mut self, layout: &str) {
        self.function.ir.data_layout = DataLayout::parse(layout).ok().map(Arc::new);
    }

    /// Sets the module's data layout.
    pub fn set_layout(&mut self, layout: Arc<DataLayout>) {
        self.function.ir.data_layout = Some(layout);
    }

    /// Sets what LLVM IR says of the function: its text from `define` to the end of its parameters, and its attributes.
    pub fn set_declaration(&mut self, signature: &str, attributes: String) {
        (self.function.ir.signature, self.function.ir.attributes) = (signature.to_owned(), attributes);
    }

    /// Keeps text for [`Function::ir_note`], and marks the function as read from LLVM IR.
    pub fn set_ir_note(&mut self, inst: Inst, text: &str) {
        let note = IrNote { text: self.intern(text), first_operand: self.inst(inst).first_operand };
        self.function.ir.has_body = true;
        let notes = &mut self.function.ir.notes;
        notes.resize(notes.len().max(inst.index() + 1), IrNote::default());
        notes[inst.index()] = note;
    }
}

/// A bare or quoted word, and what follows it.
fn word(text: &str) -> (&str, &str) {
    match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
        None => text.split_at(text.find([' ', '\t', '\n', '=', '(']).unwrap_or(text.len())),
    }
}
