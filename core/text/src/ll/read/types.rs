//! The types of values. An aggregate is flattened into leaves, each of which becomes a register.

use super::FunctionReader;
use crate::Result;
use crate::diagnostic::fail;
use crate::ll::types::{TypeReader, take_usual_type};
use crate::ll::{spell_type, unsupported};
use mirplug_abi::Type;
use mirplug_ir::llvm_ir::{Compound, IrType, TypeTable};
use smallvec::SmallVec;

/// Whether a value of this type may have to be taken apart.
pub(super) fn has_parts(ty: IrType) -> bool {
    matches!(ty, IrType::Compound(_)) || matches!(ty, IrType::Leaf(leaf) if leaf.is_vector())
}

impl<'a> FunctionReader<'a> {
    fn type_reader(&mut self) -> TypeReader<'_, 'a> {
        TypeReader::new(&mut self.lex, self.f.types_mut(), self.data_layout)
    }

    /// A type that may only describe memory, and so be of any size.
    pub(super) fn any_type(&mut self) -> Result<IrType> {
        take_usual_type(&mut self.lex).map_or_else(|| self.type_reader().any(), |ty| Ok(IrType::Leaf(ty)))
    }

    /// A type that registers can hold.
    pub(super) fn value_type(&mut self) -> Result<IrType> {
        let at = self.lex.at();
        match self.any_type()? {
            IrType::Leaf(leaf) if !leaf.is_opaque() => Ok(IrType::Leaf(leaf)),
            IrType::Void => fail(at, "no value has the type `void`"),
            ty => self.holdable(ty, at),
        }
    }

    /// `ty`, or the leaf that it is a name for, if registers can hold it.
    pub(super) fn holdable(&self, ty: IrType, at: usize) -> Result<IrType> {
        let types = self.f.types();
        let is_no_value = |leaf| matches!(types.opaque(leaf), Some(Compound::Keyword("label" | "metadata")));
        let obstacle = match types.resolve(ty) {
            Some(IrType::Leaf(leaf)) if !is_no_value(leaf) => return Ok(IrType::Leaf(leaf)),
            Some(IrType::Void) => return Ok(IrType::Void),
            Some(IrType::Compound(id)) if matches!(types.get(id), Compound::LongVector { .. }) => {
                format!("a vector of more than {} lanes", u16::MAX)
            }
            _ if types.parts(ty).is_none() => format!("a value of type `{}`", spell_type(types, ty)),
            _ if types.visit_leaves(ty, |_, _| {}).is_some() => return Ok(ty),
            _ => format!(
                "an aggregate value of more than {} parts or {} levels",
                TypeTable::MAX_PARTS,
                TypeTable::MAX_DEPTH
            ),
        };
        unsupported(at, &obstacle)
    }

    /// A type that is one register.
    #[inline(always)]
    pub(super) fn leaf_type(&mut self) -> Result<Type> {
        take_usual_type(&mut self.lex).map_or_else(|| self.unusual_leaf_type(), Ok)
    }

    fn unusual_leaf_type(&mut self) -> Result<Type> {
        let at = self.lex.at();
        match self.value_type()? {
            IrType::Leaf(ty) => Ok(ty),
            _ => fail(at, "expected a number, pointer or vector type"),
        }
    }

    pub(super) fn leaves(&self, ty: IrType) -> SmallVec<[Type; 4]> {
        let mut leaves = SmallVec::new();
        self.f.types().visit_leaves(ty, |leaf, _| leaves.push(leaf));
        leaves
    }

    /// The number in `addrspace(1)`, if that is next.
    pub(super) fn address_space(&mut self) -> Result<Option<u32>> {
        self.type_reader().address_space()
    }

    /// The type of a value with these leaves, for a message.
    pub(super) fn spell_leaves(&self, leaves: &[Type]) -> String {
        let each: Vec<_> = leaves.iter().map(|&leaf| spell_type(self.f.types(), IrType::Leaf(leaf))).collect();
        if leaves.len() == 1 { each.concat() } else { format!("{{ {} }}", each.join(", ")) }
    }
}
