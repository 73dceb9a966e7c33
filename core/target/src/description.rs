//! One back end's tables, apart from any CPU.

use crate::convention::Platforms;
use crate::image::{Image, NameTable};
use crate::operands::OperandFacts;
use mirplug_abi::{Array, Namespace, Opcode, OpcodeInfo, Properties, RegClass, SetId, Span, TargetView};

pub(crate) struct Description {
    pub llvm_version: u32,
    /// The tables that are the same for every CPU, less `shared_opcodes`.
    pub view: TargetView<'static>,
    pub shared_opcodes: Vec<OpcodeInfo>,
    /// Our number for each of the file's first opcodes, which is where LLVM puts the shared ones.
    renumbered: Vec<Opcode>,
    names: [NameTable; 12],
    pub cpus: NameTable,
    pub cpu_features: &'static [SetId],
    pub implied_features: &'static [SetId],
    pub exclusive_features: &'static [u32],
    /// The features whose setting, read as a binary number, picks a row of `mode_classes`.
    pub mode_features: &'static [u32],
    pub mode_classes: &'static [RegClass],
    /// A row for each trait, with an entry for each CPU.
    pub opcode_traits: &'static [SetId],
    pub class_traits: &'static [SetId],
    pub masks: &'static [SetId],
    pub platforms: Platforms,
    pub operand_facts: OperandFacts,
    relations: &'static [Span],
    relation_pairs: &'static [[u32; 2]],
}

/// The file's name tables, in the order of [`Namespace`].
const NAME_TABLES: [&str; 12] = [
    "opcode",
    "register",
    "class",
    "subreg",
    "bank",
    "operand",
    "operand-type",
    "trait",
    "class-trait",
    "mask",
    "relation",
    "feature",
];

impl Description {
    pub fn new(image: &Image) -> Self {
        let names = NAME_TABLES.map(|table| image.names(table));
        let opcodes: &[OpcodeInfo] = image.records("opcodes");
        let mut renumbered = Vec::new();
        let mut shared_opcodes = Vec::new();
        for (number, name) in (0..).zip(Opcode::SHARED_NAMES) {
            let Some(index) = names[0].find(name) else {
                shared_opcodes.push(absent_from_llvm(Opcode(number)));
                continue;
            };
            renumbered.resize(renumbered.len().max(index + 1), Opcode::NONE);
            renumbered[index] = Opcode(number);
            shared_opcodes.push(opcodes[index]);
        }
        let view = TargetView {
            opcodes: Array::new(opcodes),
            operands: Array::new(image.records("operands")),
            implicit: Array::new(image.records("implicit")),
            classes: Array::new(image.records("classes")),
            class_parts: Array::new(image.records("class.parts")),
            subregs: Array::new(image.records("subregs")),
            registers: Array::new(image.records("registers")),
            units: Array::new(image.records("register.units")),
            sets: Array::new(image.records("sets")),
            set_words: Array::new(image.records("set.words")),
            flags_register: image.records("register.flags").first().copied().unwrap_or_default(),
            ..TargetView::default()
        };
        Self {
            llvm_version: image.llvm_version,
            view,
            shared_opcodes,
            renumbered,
            names,
            cpus: image.names("cpu"),
            cpu_features: image.records("cpu.features"),
            implied_features: image.records("feature.implies"),
            exclusive_features: image.records("feature.exclusive"),
            mode_features: image.records("mode.features"),
            mode_classes: image.records("mode.classes"),
            opcode_traits: image.records("trait.sets"),
            class_traits: image.records("class-trait.sets"),
            masks: image.records("mask.sets"),
            platforms: Platforms::new(image),
            operand_facts: OperandFacts::new(image),
            relations: image.records("relations"),
            relation_pairs: image.records("relation.pairs"),
        }
    }

    #[inline]
    pub fn names(&self, space: Namespace) -> Option<&NameTable> {
        self.names.get(space.0 as usize)
    }

    /// The opcode at `index` in the file.
    pub fn opcode_at(&self, index: usize) -> Opcode {
        let shared = self.renumbered.get(index).filter(|&&opcode| opcode != Opcode::NONE);
        shared.copied().unwrap_or(Opcode(Opcode::FIRST_TARGET + index as u32))
    }

    /// The reverse of [`Self::opcode_at`].
    pub fn index_of(&self, opcode: Opcode) -> Option<usize> {
        opcode.target_index().or_else(|| self.renumbered.iter().position(|&shared| shared == opcode))
    }

    pub fn related(&self, relation: u32, opcode: Opcode) -> Option<Opcode> {
        let span = self.relations.get(relation as usize)?;
        let pairs = self.relation_pairs.get(span.start as usize..)?.get(..span.len as usize)?;
        let position = pairs.binary_search_by_key(&opcode.target_index()?, |[from, _]| *from as usize).ok()?;
        Some(self.opcode_at(pairs[position][1] as usize))
    }
}

/// One of our own opcodes, or one that is newer than this LLVM.
fn absent_from_llvm(opcode: Opcode) -> OpcodeInfo {
    use Properties as P;
    let anything = P::MAY_LOAD | P::MAY_STORE | P::SIDE_EFFECTS;
    let ends_block = P::TERMINATOR | P::BARRIER;
    let properties = match opcode {
        Opcode::G_ALLOCA | Opcode::G_CONSTANT_EXPR | Opcode::G_ELEMENT_PTR | Opcode::G_POISON => P::NONE,
        Opcode::G_CALL => anything | P::CALL,
        Opcode::G_INVOKE => anything | P::CALL | ends_block | P::BRANCH,
        Opcode::G_RETURN => ends_block | P::RETURN,
        Opcode::G_SWITCH => ends_block | P::BRANCH,
        Opcode::G_UNREACHABLE => ends_block,
        Opcode::DBG_RECORD => P::META,
        _ => anything,
    };
    OpcodeInfo { properties: properties | P::GENERIC | P::VARIADIC, ..OpcodeInfo::default() }
}
