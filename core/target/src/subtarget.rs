//! A description together with one CPU and its features.

use crate::architecture::{Architecture, cpu_of_triple};
use crate::description::Description;
use crate::features::Features;
use crate::{AddressForm, CallForm, Convention, ObjectFormat, bundled, did_you_mean, folder, triple};
use mirplug_abi::{Array, ImmediateRange, Namespace, Opcode, SetId, Str, TargetView};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::{fmt, ops::Deref};

/// A target as llc's flags name it. Any part may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct TargetSpec {
    /// Such as `amdgcn-amd-amdhsa`.
    pub triple: String,
    /// Such as `gfx90a`.
    pub cpu: String,
    /// Such as `+wavefrontsize64,-xnack`.
    pub features: String,
    /// A folder that `mirplug setup` wrote, to use in place of the bundled descriptions.
    pub descriptions: Option<PathBuf>,
}

impl TargetSpec {
    /// A spec from its three parts, with the bundled descriptions.
    pub fn new(triple: &str, cpu: &str, features: &str) -> Self {
        Self { triple: triple.to_owned(), cpu: cpu.to_owned(), features: features.to_owned(), descriptions: None }
    }

    /// The same target, described by the files in `folder`, or with none by the bundled ones.
    #[must_use]
    pub fn described_in(self, folder: Option<PathBuf>) -> Self {
        Self { descriptions: folder, ..self }
    }
}

/// A CPU that the target does not have, or a description that cannot be read.
#[derive(Clone, Debug)]
pub struct TargetError(pub(crate) String);

impl fmt::Display for TargetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for TargetError {}

/// One target with one CPU and its features. It dereferences to the tables that plugins read.
#[repr(C)]
pub struct Subtarget {
    /// First, so that the pointer that a plugin holds is also a pointer to the whole.
    view: TargetView<'static>,
    description: &'static Description,
    /// None if there is no description.
    arch: Option<Architecture>,
    cpu: usize,
    default_data_layout: &'static str,
    features: Features,
    unknown_features: Vec<&'static str>,
}

impl Subtarget {
    /// The subtarget for `spec`. Each is made once and kept, since plugins hold on to it.
    ///
    /// # Errors
    /// If the target is described and has no such CPU, or `spec.descriptions` is damaged.
    pub fn get(spec: &TargetSpec) -> Result<&'static Self, TargetError> {
        static KNOWN: Mutex<BTreeMap<&TargetSpec, &Subtarget>> = Mutex::new(BTreeMap::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(subtarget) = known.get(spec) {
            return Ok(subtarget);
        }
        let spec = Box::leak(Box::new(spec.clone()));
        let subtarget = Box::leak(Box::new(Self::new(spec)?));
        known.insert(spec, subtarget);
        Ok(subtarget)
    }

    fn new(spec: &'static TargetSpec) -> Result<Self, TargetError> {
        let find = |back_end| match &spec.descriptions {
            Some(folder) => folder::description(folder, back_end),
            None => Ok(bundled::description(back_end)),
        };
        let arch = Architecture::of(&spec.triple);
        let (arch, description) = match arch.map(|arch| find(arch.back_end)).transpose()?.flatten() {
            Some(description) => (arch, description),
            None => (None, find(folder::GENERIC)?.expect("a missing generic description is an error")),
        };
        let mut arch_name = spec.triple.split('-').next().unwrap_or_default();
        let mut cpu_name = spec.cpu.as_str();
        let mut cpu = 0;
        if let Some(arch) = &arch {
            arch_name = arch.name;
            cpu_name = match cpu_name {
                "" => cpu_of_triple(&spec.triple).map_or(arch.default_cpu, |implied| implied.leak()),
                "generic" => arch.default_cpu,
                named => named,
            };
            cpu = description.cpus.find(cpu_name).ok_or_else(|| {
                let hint = did_you_mean(cpu_name, description.cpus.iter());
                TargetError(format!("{arch_name} has no CPU `{cpu_name}`{hint}"))
            })?;
        }
        let mut features = Features::of_cpu(description, cpu);
        let mut unknown_features = Vec::new();
        if let Some(arch) = &arch {
            features.apply(arch.features);
            unknown_features = features.apply(&spec.features);
        }
        let view = TargetView {
            arch: Str::new(arch_name),
            triple: Str::new(&spec.triple),
            cpu: Str::new(cpu_name),
            shared_opcodes: Array::new(&description.shared_opcodes),
            class_slots: Array::new(features.class_slots()),
            ..description.view
        };
        let default_data_layout = triple::data_layout(&spec.triple);
        Ok(Self { view, description, arch, cpu, default_data_layout, features, unknown_features })
    }

    /// Whether there is a description. With none, only the shared opcodes are known.
    #[inline]
    pub fn is_described(&self) -> bool {
        self.arch.is_some()
    }

    /// The major version of the LLVM that the description came from.
    pub fn llvm_version(&self) -> u32 {
        self.description.llvm_version
    }

    /// The data layout of a module that states none, as LLVM 22 gives it. Empty if it has none for the triple.
    pub fn default_data_layout(&self) -> &'static str {
        self.default_data_layout
    }

    /// The registers that a C function must leave alone or restore; `None` if that is not known for the triple.
    pub fn convention(&self) -> Option<Convention> {
        self.description.platforms.convention(&self.view, &self.features)
    }

    /// How a C function is called; `None` if that is not known for the triple.
    pub fn call_form(&self) -> Option<CallForm> {
        self.description.platforms.call_form(&self.view)
    }

    /// The format of its objects; `None` if the triple has a word that is not known.
    pub fn object_format(&self) -> Option<ObjectFormat> {
        ObjectFormat::of(self.view.triple.as_str())
    }

    /// Where an opcode has its address, if it has just one among its explicit operands.
    pub fn address_form(&self, opcode: Opcode) -> Option<&'static AddressForm> {
        self.description.operand_facts.address_form(opcode)
    }

    /// What the field of an explicit operand can hold, if that is known.
    pub fn immediate_range(&self, opcode: Opcode, operand: usize) -> Option<ImmediateRange> {
        self.description.operand_facts.immediate_range(opcode, operand)
    }

    /// Whether an immediate has an encoding in that operand, as far as is known.
    pub fn field_holds(&self, opcode: Opcode, operand: usize, value: i64) -> bool {
        let is_scale = || self.address_form(opcode).is_some_and(|form| form.scale.get() == Some(operand));
        self.immediate_range(opcode, operand)
            .is_none_or(|range| range.contains(value) && (value.count_ones() == 1 || !is_scale()))
    }

    /// A test for the opcodes that have a trait, such as `call-frame`.
    pub fn opcodes_with(&self, name: &str) -> impl Fn(Opcode) -> bool + Copy + '_ {
        let set = SetId(self.find(Namespace::OPCODE_TRAIT, name).unwrap_or_default() as u16);
        move |opcode| opcode.target_index().is_some_and(|index| self.set_contains(set, index))
    }

    /// Features that were asked for and that the target does not have.
    pub fn unknown_features(&self) -> &[&'static str] {
        &self.unknown_features
    }

    /// Whether the feature exists and is on.
    pub fn has_feature(&self, name: &str) -> bool {
        self.find(Namespace::FEATURE, name) == Some(1)
    }

    /// The number that `name` has; [`Namespace`] says what it means.
    pub fn find(&self, space: Namespace, name: &str) -> Option<u32> {
        let description = self.description;
        let Some(index) = description.names(space)?.find(name) else {
            let own = Opcode::SHARED_NAMES.iter().position(|&shared| space == Namespace::OPCODE && shared == name);
            return own.map(|number| number as u32);
        };
        let set = |sets: &[SetId], at: usize| sets.get(at).map(|set| set.0.into());
        match space {
            Namespace::OPCODE => Some(description.opcode_at(index).0),
            Namespace::OPCODE_TRAIT => set(description.opcode_traits, index * description.cpus.len() + self.cpu),
            Namespace::CLASS_TRAIT => set(description.class_traits, index),
            Namespace::MASK => set(description.masks, index),
            Namespace::FEATURE => Some(self.features.has(index).into()),
            _ => Some(index as u32),
        }
    }

    /// The name of an opcode, register, class, sub-register index, bank, operand or operand type.
    pub fn name(&self, space: Namespace, number: u32) -> Option<&'static str> {
        std::str::from_utf8(self.name_bytes(space, number)?).ok()
    }

    /// The same as bytes, which spares a writer the check for UTF-8.
    #[inline]
    pub fn name_bytes(&self, space: Namespace, number: u32) -> Option<&'static [u8]> {
        let names = self.description.names(space).filter(|_| space.0 <= Namespace::OPERAND_TYPE.0)?;
        match Opcode(number).target_index() {
            _ if space != Namespace::OPCODE => names.bytes(number as usize),
            Some(index) => names.bytes(index),
            None => Opcode::SHARED_NAMES.get(number as usize).map(|name| name.as_bytes()),
        }
    }

    /// One more than the largest number in `space`.
    pub fn count(&self, space: Namespace) -> u32 {
        let described = self.description.names(space).map_or(0, |names| names.len() as u32);
        if space == Namespace::OPCODE { Opcode::FIRST_TARGET + described } else { described.max(1) }
    }

    /// The opcode that has this number in the LLVM that the description came from.
    #[inline]
    pub fn opcode_from_llvm(&self, number: u32) -> Opcode {
        self.description.opcode_at(number as usize)
    }

    /// The reverse, unless that LLVM lacks the opcode.
    pub fn opcode_to_llvm(&self, opcode: Opcode) -> Option<u32> {
        self.description.index_of(opcode).map(|index| index as u32)
    }

    /// Every name in `space`.
    pub fn names(&self, space: Namespace) -> impl Iterator<Item = &'static str> {
        self.description.names(space).into_iter().flat_map(|names| names.iter())
    }

    /// The opcode that a relation, such as `reversed`, pairs with `opcode`.
    pub fn related(&self, relation: u32, opcode: Opcode) -> Option<Opcode> {
        self.description.related(relation, opcode)
    }
}

impl Deref for Subtarget {
    type Target = TargetView<'static>;

    #[inline]
    fn deref(&self) -> &TargetView<'static> {
        &self.view
    }
}

impl fmt::Debug for Subtarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.view.triple.as_str(), self.view.cpu.as_str())
    }
}
