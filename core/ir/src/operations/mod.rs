//! The table of generic operations. One row says all that the readers, the verifier and the passes know of one.

mod facts;
mod rows;
mod shapes;
mod signature;

pub use facts::{FAST_MATH, Facts, Family, Syntax};
pub use signature::Signature;

use crate::Function;
use hashbrown::HashMap;
use mirplug_abi::{Array, Inst, Lanes, Opcode, OperandKind, Operation, OperationFacts, Str};
use std::borrow::Cow;
use std::sync::Arc;

/// One operation. It dereferences to its facts.
#[derive(Clone, Debug)]
pub struct Row {
    /// What it takes and gives.
    pub signature: Arc<Signature>,
    facts: Facts,
    /// For a `vp` intrinsic, what it does on its active lanes.
    unpredicated: Option<&'static Facts>,
}

impl std::ops::Deref for Row {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.facts
    }
}

impl Row {
    /// Its shape, as a plugin reads it.
    pub fn view(&self) -> Operation<'_> {
        let Signature { ref places, result_count, variadic, .. } = *self.signature;
        Operation { places: Array::new(places), result_count, lanes: self.lanes, variadic: variadic.into() }
    }

    /// The rest of it, as a plugin reads it.
    pub fn facts_view(&self) -> OperationFacts {
        let Facts { flags, poisoning, combiner, .. } = self.facts;
        let (unpredicated, intrinsic) = match self.unpredicated {
            None => (Opcode::NONE, ""),
            Some(&Facts { opcode: Opcode::NONE, name, .. }) => (Opcode::G_INTRINSIC, name),
            Some(base) => (base.opcode, ""),
        };
        OperationFacts { unpredicated_intrinsic: Str::new(intrinsic), unpredicated, poisoning, combiner, flags }
    }
}

/// The rows for generic opcodes and for intrinsics.
#[derive(Clone, Debug)]
pub struct Operations {
    rows: Vec<Row>,
    built_in_count: usize,
    by_opcode: Vec<Option<u16>>,
    by_intrinsic: HashMap<Cow<'static, str>, u16>,
    /// The opcodes, by their names in LLVM IR.
    by_keyword: HashMap<&'static str, u16>,
    by_atomic_keyword: HashMap<&'static str, u16>,
    by_callee: HashMap<&'static str, u16>,
}

impl Default for Operations {
    fn default() -> Self {
        let (rows, by_intrinsic, by_keyword, by_atomic_keyword, by_callee) = Default::default();
        let by_opcode = vec![None; Opcode::SHARED_NAMES.len()];
        let mut table =
            Self { rows, built_in_count: 0, by_opcode, by_intrinsic, by_keyword, by_atomic_keyword, by_callee };
        let mut signatures = HashMap::new();
        let twins = rows::ROWS.iter().filter_map(|base| Some((base.predicated()?, Some(base))));
        for (facts, unpredicated) in rows::ROWS.iter().map(|&facts| (facts, None)).chain(twins) {
            let parse = || Arc::new(Signature::parse(facts.signature).expect("a built-in signature is well formed"));
            let signature = signatures.entry(facts.signature).or_insert_with(parse).clone();
            table.add_built_in(Row { signature, facts, unpredicated });
        }
        table
    }
}

impl Operations {
    fn add_built_in(&mut self, row: Row) {
        let (number, Facts { opcode, name, syntax, .. }) = (self.rows.len() as u16, row.facts);
        self.rows.push(row);
        self.built_in_count += 1;
        if opcode == Opcode::NONE {
            self.by_intrinsic.insert(name.into(), number);
            return;
        }
        self.by_opcode[opcode.0 as usize] = Some(number);
        let names = match syntax {
            Syntax::Other => return,
            Syntax::Call => &mut self.by_callee,
            Syntax::Atomic => &mut self.by_atomic_keyword,
            Syntax::Binary | Syntax::Cast | Syntax::Typed => &mut self.by_keyword,
        };
        names.entry(name).or_insert(number);
    }

    /// Adds a row for an intrinsic, named without its type suffixes. It takes the place of a built-in row that differs,
    /// since the plugin may be older than that.
    ///
    /// # Errors
    /// If the signature is malformed, or a plugin has given the intrinsic another row.
    pub fn add_intrinsic(&mut self, name: &str, lanes: Lanes, signature: &str) -> Result<(), String> {
        let signature =
            Signature::parse(signature).ok_or_else(|| format!("`{signature}` is no signature for `{name}`"))?;
        match self.by_intrinsic.get(name).map(|&known| usize::from(known)) {
            Some(known) if self.rows[known].lanes == lanes && *self.rows[known].signature == signature => Ok(()),
            Some(known) if !self.is_built_in(known) => {
                Err(format!("`{name}` already has a different row in the table of operations"))
            }
            _ => {
                let number = self.rows.len().try_into().map_err(|_| "the table of operations is full")?;
                self.by_intrinsic.insert(name.to_owned().into(), number);
                let facts = facts::shape(lanes, "", &[]).call("");
                self.rows.push(Row { signature: signature.into(), facts, unpredicated: None });
                Ok(())
            }
        }
    }

    /// Whether a row has this number in every table.
    pub(crate) fn is_built_in(&self, number: usize) -> bool {
        number < self.built_in_count
    }

    fn row(&self, number: Option<&u16>) -> Option<&Row> {
        number.map(|&number| &self.rows[usize::from(number)])
    }

    /// A generic opcode's row.
    #[inline]
    pub fn of_opcode(&self, opcode: Opcode) -> Option<&Row> {
        self.row(self.by_opcode.get(opcode.0 as usize)?.as_ref())
    }

    /// The row of an intrinsic that has no opcode.
    pub fn of_intrinsic(&self, name: &str) -> Option<&Row> {
        self.row(self.by_intrinsic.get(name))
    }

    /// The row of the opcode that LLVM IR writes as a call of this intrinsic.
    pub fn of_callee(&self, name: &str) -> Option<&Row> {
        self.row(self.by_callee.get(name))
    }

    /// The row of the instruction that LLVM IR starts with this word.
    pub fn of_keyword(&self, keyword: &str) -> Option<&Row> {
        self.row(self.by_keyword.get(keyword))
    }

    /// The row of the `atomicrmw` with this word.
    pub fn of_atomic_keyword(&self, keyword: &str) -> Option<&Row> {
        self.row(self.by_atomic_keyword.get(keyword))
    }

    /// The words that [`Self::of_keyword`] knows.
    pub fn keywords(&self) -> impl Iterator<Item = &'static str> {
        self.rows.iter().map(|row| row.name).filter(|name| self.by_keyword.contains_key(name))
    }

    /// Every row, by number.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The number of an instruction's row.
    #[inline(always)]
    pub fn number_of(&self, function: &Function, inst: Inst) -> Option<usize> {
        let opcode = function.inst(inst).opcode;
        let row = if is_intrinsic_call(opcode) {
            self.number_of_call(function, inst)
        } else {
            *self.by_opcode.get(opcode.0 as usize)?
        };
        row.map(usize::from)
    }

    fn number_of_call(&self, function: &Function, inst: Inst) -> Option<u16> {
        self.by_intrinsic.get(intrinsic_name(function, inst)?).copied()
    }

    /// An instruction's row.
    #[inline]
    pub fn of(&self, function: &Function, inst: Inst) -> Option<&Row> {
        self.number_of(function, inst).map(|number| &self.rows[number])
    }
}

/// The intrinsic that an instruction names, if it names one.
#[inline]
pub(crate) fn intrinsic_name(function: &Function, inst: Inst) -> Option<&str> {
    let name = function.operands(inst).iter().find(|operand| operand.kind == OperandKind::INTRINSIC)?.name()?;
    Some(function.text(name))
}

#[inline]
pub(crate) fn is_intrinsic_call(opcode: Opcode) -> bool {
    matches!(
        opcode,
        Opcode::G_INTRINSIC
            | Opcode::G_INTRINSIC_W_SIDE_EFFECTS
            | Opcode::G_INTRINSIC_CONVERGENT
            | Opcode::G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_generic_opcode_has_one_row() {
        let table = Operations::default();
        let lacking =
            |(&name, row): (&&'static str, &Option<u16>)| (name.starts_with("G_") && row.is_none()).then_some(name);
        let missing: Vec<_> = Opcode::SHARED_NAMES.iter().zip(&table.by_opcode).filter_map(lacking).collect();
        let calls =
            ["", "_CONVERGENT", "_CONVERGENT_W_SIDE_EFFECTS", "_W_SIDE_EFFECTS"].map(|end| format!("G_INTRINSIC{end}"));
        assert_eq!(missing, calls, "only intrinsic calls take their row from elsewhere");
        assert_eq!(table.by_opcode.iter().flatten().count() + table.by_intrinsic.len(), table.rows.len());
    }

    #[test]
    fn a_plugin_overrides_a_built_in_row_but_not_another_plugins() {
        let mut table = Operations::default();
        assert_eq!(table.add_intrinsic("llvm.x.split", Lanes::LANE_WISE, "A, A = B"), Ok(()));
        assert_eq!(table.add_intrinsic("llvm.x.split", Lanes::LANE_WISE, "A,A=B"), Ok(()));
        assert!(table.add_intrinsic("llvm.x.split", Lanes::LANE_WISE, "A = B").is_err());
        assert!(table.add_intrinsic("llvm.x.other", Lanes::LANE_WISE, "A = vector").is_err());
        assert_eq!(table.add_intrinsic("llvm.clmul", Lanes::LANE_WISE, "A = A, B; A"), Ok(()));
        assert_eq!(table.of_intrinsic("llvm.clmul").unwrap().signature.places[2].variable, 1);
    }
}
