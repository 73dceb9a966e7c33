//! The globals that passes add to a module.

use crate::edit::{Result, refuse};
use hashbrown::HashMap;
use mirplug_abi::{FieldKind, GlobalFlags, GlobalSpec, Linkage};

/// A global variable.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are those of `GlobalSpec`")]
pub struct Global {
    pub name: String,
    pub section: String,
    pub pieces: Vec<Piece>,
    pub align: u32,
    pub address_space: u32,
    pub linkage: Linkage,
    pub flags: GlobalFlags,
}

/// One piece of a global's first value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// These bytes.
    Bytes(Vec<u8>),
    /// So many bytes of zero.
    Zeros(u64),
    /// An integer of so many bytes, with this value.
    Integer(u32, u64),
    /// The address of the global with this name.
    Pointer(String),
}

impl Global {
    /// Checks and copies what a pass has described.
    pub fn new(spec: &GlobalSpec) -> Result<Self> {
        let (name, GlobalSpec { align, address_space, linkage, flags, .. }) = (spec.name.as_str(), *spec);
        let piece = |field: &mirplug_abi::Field| {
            let bytes: Vec<u8> = field.bytes.iter().copied().collect();
            match (field.kind, field.size) {
                (FieldKind::BYTES, _) => Some(Piece::Bytes(bytes)),
                (FieldKind::ZEROS, size) => Some(Piece::Zeros(size)),
                (FieldKind::INTEGER, size @ (1 | 2 | 4 | 8)) => {
                    Some(Piece::Integer(size as u32, field.value & u64::MAX >> (64 - size * 8)))
                }
                (FieldKind::POINTER, _) => String::from_utf8(bytes).ok().map(Piece::Pointer),
                _ => None,
            }
        };
        let pieces: Option<Vec<Piece>> = spec.fields.iter().map(piece).collect();
        let is_local = matches!(linkage, Linkage::PRIVATE | Linkage::INTERNAL);
        let problem = match pieces {
            _ if name.is_empty() || name.contains('\0') || name.starts_with("llvm.") => "cannot have that name",
            _ if !align.is_power_of_two() => "needs an alignment that is a power of two",
            _ if Linkage::named(linkage.name()).is_none() || address_space >= 1 << 24 => {
                "has no valid linkage or address space"
            }
            _ if is_local && flags.has(GlobalFlags::HIDDEN) => "is local, so it cannot be hidden too",
            Some(pieces) if pieces.is_empty() == (linkage == Linkage::DECLARATION) => {
                let (name, section) = (name.to_owned(), spec.section.as_str().to_owned());
                return Ok(Self { name, section, pieces, align, address_space, linkage, flags });
            }
            Some(_) => "must have a value unless it is a declaration, and then none",
            None => "has a field of no known kind or size",
        };
        refuse(format_args!("the global `{name}` {problem}"))
    }
}

/// Globals in the order in which they were added, each once.
#[derive(Clone, Debug, Default)]
pub struct Globals {
    list: Vec<Global>,
    by_name: HashMap<String, usize>,
}

impl Globals {
    /// Adds a global, unless the same one is there. It is refused if a different one has its name.
    pub fn add(&mut self, global: Global) -> Result {
        match self.get(&global.name) {
            Some(known) if *known == global => {}
            Some(_) => return refuse(format_args!("two different globals were added as `{}`", global.name)),
            None => {
                self.by_name.insert(global.name.clone(), self.list.len());
                self.list.push(global);
            }
        }
        Ok(())
    }

    /// Adds each of `others`.
    pub fn add_all(&mut self, others: &Self) -> Result {
        others.list.iter().try_for_each(|global| self.add(global.clone()))
    }

    /// The one with this name.
    pub fn get(&self, name: &str) -> Option<&Global> {
        self.by_name.get(name).map(|&index| &self.list[index])
    }

    /// All of them.
    pub fn list(&self) -> &[Global] {
        &self.list
    }
}
