//! The types of LLVM IR. A module has a table of its named ones, and each function adds those that only it spells.

use hashbrown::HashMap;
use mirplug_abi::Type;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

/// A place in a [`TypeTable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(u32);

/// A type of LLVM IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IrType {
    /// `void`.
    Void,
    /// One that a register can have.
    Leaf(Type),
    /// Any other.
    Compound(TypeId),
}

/// One word, in place of one for each field.
impl Hash for IrType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(match *self {
            Self::Void => 0,
            Self::Leaf(ty) => u64::from(ty.size) << 32 | u64::from(ty.lanes) << 8 | u64::from(ty.kind.0),
            Self::Compound(id) => u64::from(id.0) << 32,
        });
    }
}

/// What a [`TypeId`] stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the fields have LLVM's names")]
pub enum Compound {
    Array {
        count: u64,
        element: IrType,
    },
    Struct {
        fields: Box<[IrType]>,
        is_packed: bool,
    },
    /// `%name`, with its name as it is spelled.
    Named(Box<str>),
    /// One with more lanes than a register can have.
    LongVector {
        count: u32,
        is_scalable: bool,
        lane: Type,
    },
    Function {
        result: IrType,
        parameters: Box<[IrType]>,
        is_variadic: bool,
    },
    /// `target("name", types..., integers...)`, with its name as it is spelled.
    Target {
        name: Box<str>,
        types: Box<[IrType]>,
        integers: Box<[u32]>,
    },
    /// `token`, `x86_amx`, `label` or `metadata`.
    Keyword(&'static str),
}

/// Equal types have equal ids, and a named type equals only itself.
#[derive(Clone, Debug, Default)]
pub struct TypeTable {
    /// Its ids come first.
    module: Option<Arc<TypeTable>>,
    first_id: u32,
    compounds: Vec<Compound>,
    ids: HashMap<Compound, TypeId>,
    names: HashMap<Box<str>, TypeId>,
    /// What each named type is, unless it is opaque.
    bodies: HashMap<TypeId, IrType>,
}

impl TypeTable {
    /// An aggregate value with more parts than this is not worth a register for each.
    pub const MAX_PARTS: usize = 1024;
    /// How deep types may nest.
    pub const MAX_DEPTH: usize = 64;

    /// A table that adds to a module's.
    pub fn within(module: Arc<Self>) -> Self {
        Self { first_id: module.compounds.len() as u32, module: Some(module), ..Self::default() }
    }

    /// The id of a type.
    pub fn intern(&mut self, compound: Compound) -> TypeId {
        if let Some(&id) = self.module.as_ref().and_then(|module| module.ids.get(&compound)) {
            return id;
        }
        *self.ids.entry(compound).or_insert_with_key(|compound| {
            self.compounds.push(compound.clone());
            TypeId(self.first_id + self.compounds.len() as u32 - 1)
        })
    }

    /// The type of a register that holds a value which no pass can look into, such as a token.
    pub fn opaque_leaf(&mut self, compound: Compound) -> Type {
        Type::pointer(Type::FIRST_OPAQUE + self.intern(compound).0)
    }

    /// What [`Self::opaque_leaf`] was given for a lane of `ty`.
    pub fn opaque(&self, ty: Type) -> Option<&Compound> {
        self.find(TypeId(ty.is_opaque().then(|| ty.size - Type::FIRST_OPAQUE)?))
    }

    /// Adds a named type to a module's table. It is opaque until it gets a body.
    pub fn declare(&mut self, name: &str, spelling: &str) -> TypeId {
        let id = self.intern(Compound::Named(spelling.into()));
        self.names.insert(name.into(), id);
        id
    }

    /// The type that was declared with this name.
    pub fn named(&self, name: &str) -> Option<TypeId> {
        self.module.as_deref().unwrap_or(self).names.get(name).copied()
    }

    /// Says what a named type is.
    pub fn set_body(&mut self, named: TypeId, body: IrType) {
        self.bodies.insert(named, body);
    }

    fn find(&self, id: TypeId) -> Option<&Compound> {
        match id.0.checked_sub(self.first_id) {
            Some(own) => self.compounds.get(own as usize),
            None => self.module.as_ref()?.find(id),
        }
    }

    /// What an id stands for.
    pub fn get(&self, id: TypeId) -> &Compound {
        self.find(id).expect("an id comes from this table")
    }

    /// What a named type is; `None` if it is opaque. Any other is itself.
    pub fn resolve(&self, mut ty: IrType) -> Option<IrType> {
        let bodies = &self.module.as_deref().unwrap_or(self).bodies;
        for _ in 0..Self::MAX_DEPTH {
            match ty {
                IrType::Compound(id) if matches!(self.get(id), Compound::Named(_)) => ty = *bodies.get(&id)?,
                _ => return Some(ty),
            }
        }
        None
    }

    /// The fields or elements of an aggregate; `None` for any other type.
    pub fn parts(&self, ty: IrType) -> Option<impl Iterator<Item = IrType>> {
        let IrType::Compound(id) = self.resolve(ty)? else { return None };
        let (fields, count, element) = match *self.get(id) {
            Compound::Struct { ref fields, .. } => (&**fields, 0, IrType::Void),
            Compound::Array { count, element } => (&[][..], count, element),
            _ => return None,
        };
        Some(fields.iter().copied().chain(std::iter::repeat_n(element, count as usize)))
    }

    /// Visits the registers that a value of this type is flattened into, each with the indices that lead to it.
    /// `None` if registers cannot hold it.
    pub fn visit_leaves(&self, ty: IrType, mut visit: impl FnMut(Type, &[usize])) -> Option<()> {
        self.walk(ty, &mut Vec::new(), &mut { Self::MAX_PARTS }, &mut visit)
    }

    fn walk(
        &self,
        ty: IrType,
        path: &mut Vec<usize>,
        budget: &mut usize,
        visit: &mut impl FnMut(Type, &[usize]),
    ) -> Option<()> {
        match self.resolve(ty)? {
            IrType::Void => {}
            IrType::Leaf(leaf) => visit(leaf, path),
            aggregate => {
                for (index, part) in self.parts(aggregate)?.enumerate() {
                    *budget = budget.checked_sub(1).filter(|_| path.len() + 1 < Self::MAX_DEPTH)?;
                    path.push(index);
                    self.walk(part, path, budget, visit)?;
                    path.pop();
                }
            }
        }
        Some(())
    }

    /// How many registers a value of this type takes.
    pub fn leaf_count(&self, ty: IrType) -> usize {
        let mut count = 0;
        self.visit_leaves(ty, |_, _| count += 1);
        count
    }

    /// Part `index` of an aggregate value, and the leaves that it covers.
    pub fn part(&self, ty: IrType, index: usize) -> Option<(IrType, Range<usize>)> {
        let part = self.parts(ty)?.nth(index)?;
        let start = self.parts(ty)?.take(index).map(|earlier| self.leaf_count(earlier)).sum();
        Some((part, start..start + self.leaf_count(part)))
    }
}
