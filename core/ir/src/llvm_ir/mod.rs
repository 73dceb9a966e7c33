//! What LLVM IR says of a function, and generic MIR has no place for.

mod attributes;
mod constructs;
mod data_layout;
mod details;
mod layout;
mod outline;
mod types;

pub use attributes::{Attribute, AttributeGroups, AttributeSyntax};
pub use constructs::{Argument, Arguments, Attachment, Attachments, Call, Clause, Construct, Label};
pub use data_layout::DataLayout;
pub use details::Details;
pub use layout::Layouts;
pub use outline::Outline;
pub use types::{Compound, IrType, TypeId, TypeTable};

use crate::{Function, Loader};
use mirplug_abi::{AttributePlace, Inst, Name, Operand, OperandKind, Type};
use std::sync::{Arc, LazyLock};

/// Attributes that make a function preserve more than its calling convention says.
const PRESERVING_ATTRIBUTES: [&str; 5] = [
    "interrupt",
    "no_caller_saved_registers",
    "aarch64_pstate_sm_body",
    "aarch64_pstate_sm_enabled",
    "speculative_load_hardening",
];

/// The types that make LLVM choose a vector calling convention, or keep a register for errors.
const SPECIAL_PARAMETERS: [&str; 3] = ["<vscale", "swifterror", "target(\""];

/// What all the functions of a module share.
#[derive(Debug, Default)]
pub struct Module {
    /// Its own, or else its triple's.
    pub data_layout: DataLayout,
    /// Its named types.
    pub types: Arc<TypeTable>,
    /// Its groups of attributes.
    pub attribute_groups: AttributeGroups,
    /// The rest; empty unless a file gave the module.
    pub outline: Outline,
}

#[derive(Clone, Default)]
pub(crate) struct LlvmIr {
    module: Option<Arc<Module>>,
    /// From `define` to the end of its parameters, if a file gave that.
    signature: String,
    attributes: Vec<Attribute>,
    has_body: bool,
    types: TypeTable,
    constructs: constructs::Constructs,
    details: details::DetailTable,
}

impl Function {
    /// Whether it was read from LLVM IR.
    pub fn is_from_ir(&self) -> bool {
        self.ir.has_body
    }

    /// What it shares with the other functions of its module.
    pub fn module(&self) -> &Module {
        static EMPTY: LazyLock<Module> = LazyLock::new(Module::default);
        self.ir.module.as_deref().unwrap_or_else(|| &EMPTY)
    }

    /// The module's data layout, or else the triple's.
    pub fn layout(&self) -> &DataLayout {
        &self.module().data_layout
    }

    /// Its types of LLVM IR.
    pub fn types(&self) -> &TypeTable {
        &self.ir.types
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

    /// What an `IR_TEXT` operand stands for, and the metadata that goes with it. There is none for a constant
    /// expression, or for text that a pass has put together.
    pub fn construct(&self, operand: Operand) -> Option<&(Construct, Attachments)> {
        let name = (operand.kind == OperandKind::IR_TEXT).then_some(Name(operand.id))?;
        self.ir.constructs.get(self.names.deferred_number(name)?)
    }

    /// An instruction's first construct.
    pub fn construct_of(&self, inst: Inst) -> Option<&(Construct, Attachments)> {
        self.construct(*self.operands(inst).iter().find(|operand| !operand.is_def())?)
    }

    /// The text of a construct's name, which is spelled only once something asks for it.
    pub fn construct_text(&self, name: Name, spell: impl FnOnce() -> String) -> &str {
        self.names.spell_deferred(name, spell)
    }

    /// Its attributes, those of its groups included.
    pub fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.module().attribute_groups.expand(&self.ir.attributes)
    }

    /// The value of an attribute such as `noinline`, `uwtable(sync)` or `"target-cpu"="znver3"`; empty if it has none.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.module().attribute_groups.find(&self.ir.attributes, AttributePlace::FUNCTION, name)
    }

    /// The same for a call.
    pub fn call_attribute(&self, inst: Inst, place: AttributePlace, name: &str) -> Option<&str> {
        let list = match self.construct_of(inst) {
            Some((Construct::Call(call), _)) => &call.attributes,
            _ => &self.details(inst)?.attributes,
        };
        self.module().attribute_groups.find(list, place, name)
    }

    /// An instruction's metadata of one kind, as it is written. A load or a store has its own in its memory operand.
    pub fn attachment(&self, inst: Inst, kind: &str) -> Option<&str> {
        let own = self.details(inst).map(|details| &details.attachments);
        let mut all = own.into_iter().chain(self.construct_of(inst).map(|(_, attachments)| attachments)).flatten();
        Some(self.text(all.find(|attachment| self.text(attachment.kind) == kind)?.node))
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
    /// Sets its module.
    pub fn set_module(&mut self, module: Arc<Module>) {
        self.function.ir.module = Some(module);
    }

    /// Sets what LLVM IR says of the function: its text from `define` to the end of its parameters, and its attributes.
    pub fn set_declaration(&mut self, signature: &str, attributes: Vec<Attribute>) {
        (self.function.ir.signature, self.function.ir.attributes) = (signature.to_owned(), attributes);
    }

    /// Marks the function as read from LLVM IR. Its module must be set.
    pub fn start_llvm_ir(&mut self) {
        self.function.ir.types = TypeTable::within(self.module().types.clone());
        self.function.ir.has_body = true;
    }

    /// Its types of LLVM IR, to add to.
    pub fn types_mut(&mut self) -> &mut TypeTable {
        &mut self.function.ir.types
    }

    /// The operand that stands for a construct.
    pub fn new_construct(&mut self, construct: Construct, attachments: Attachments) -> Operand {
        let number = self.function.ir.constructs.intern((construct, attachments));
        Operand::new(OperandKind::IR_TEXT, self.function.names.deferred(number).0, 0)
    }

    /// Changes an operand of an instruction that has been read.
    pub fn set_operand(&mut self, inst: Inst, index: usize, operand: Operand) {
        self.function.swap_operand(inst, index as u32, operand);
    }
}
