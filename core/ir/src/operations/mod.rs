//! The table of generic operations. One row says all that the verifier and the passes know of an operation's shape.

mod rows;

use crate::Function;
use hashbrown::HashMap;
use mirplug_abi::{Array, Form, Inst, Lanes, Opcode, OperandKind, Operation, Place};

/// The shape of one operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// Its results, then its operands. An intrinsic's name is not counted.
    pub places: Vec<Place>,
    /// How many places are results.
    pub result_count: u8,
    /// How its lanes depend on each other.
    pub lanes: Lanes,
    /// Whether the places do not list all that an instruction may have.
    pub variadic: bool,
    /// The places whose types LLVM puts in an intrinsic's name.
    pub overloaded: Vec<usize>,
}

impl Row {
    /// Type variables run from `A` to `H`.
    pub const VARIABLES: usize = 8;

    /// Reads `results = operands`. A place is `A`, `vector(A)`, `imm` and so on; `...` stands for any more.
    fn parse(lanes: Lanes, signature: &str) -> Option<Self> {
        let (signature, named) = signature.split_once(';').unwrap_or((signature, "ABCDEFGH"));
        let (results, operands) = signature.split_once('=')?;
        let words = |list| str::split(list, ',').map(str::trim).filter(|word| !word.is_empty() && *word != "...");
        let places: Vec<Place> = words(results).chain(words(operands)).map(parse_place).collect::<Option<_>>()?;
        let has_own_type = |place: &Place| place.form.0 <= Form::EITHER.0;
        let first_of =
            |letter: u8| places.iter().position(|place| has_own_type(place) && b'A' + place.variable == letter);
        let overloaded = named.bytes().filter_map(first_of).collect();
        let result_count = words(results).count().try_into().ok()?;
        Some(Self { places, result_count, lanes, variadic: signature.contains("..."), overloaded })
    }

    /// The row as a plugin reads it.
    pub fn view(&self) -> Operation<'_> {
        let Self { result_count, lanes, .. } = *self;
        Operation { places: Array::new(&self.places), result_count, lanes, variadic: self.variadic.into() }
    }
}

fn parse_place(word: &str) -> Option<Place> {
    let variable = |name: &str| match name.as_bytes() {
        [letter @ b'A'..=b'H'] => Some(letter - b'A'),
        _ => None,
    };
    let takes_variable = |form: &Form| form.0 <= Form::MASK.0;
    match (word.split_once('('), variable(word)) {
        (Some((form, rest)), _) => Some(Place {
            form: Form::named(form).filter(takes_variable)?,
            variable: variable(rest.strip_suffix(')')?)?,
        }),
        (None, Some(variable)) => Some(Place { form: Form::VALUE, variable }),
        (None, None) => Some(Place { form: Form::named(word).filter(|form| !takes_variable(form))?, variable: 0 }),
    }
}

/// The rows for generic opcodes and for intrinsics.
#[derive(Clone, Debug)]
pub struct Operations {
    rows: Vec<Row>,
    by_opcode: Vec<Option<u16>>,
    by_intrinsic: HashMap<String, u16>,
}

impl Default for Operations {
    fn default() -> Self {
        let mut table =
            Self { rows: Vec::new(), by_opcode: vec![None; Opcode::SHARED_NAMES.len()], by_intrinsic: HashMap::new() };
        let opcodes: HashMap<&str, usize> = Opcode::SHARED_NAMES.iter().copied().zip(0..).collect();
        for &(lanes, signature, names) in rows::ROWS {
            let row = table.rows.len() as u16;
            table.rows.push(Row::parse(lanes, signature).expect("a built-in signature is well formed"));
            for name in names.split_whitespace() {
                match opcodes.get(name) {
                    Some(&opcode) => table.by_opcode[opcode] = Some(row),
                    None => _ = table.by_intrinsic.insert(format!("llvm.{name}"), row),
                }
            }
        }
        table
    }
}

impl Operations {
    pub(crate) const BUILT_IN_ROWS: usize = rows::ROWS.len();

    /// Adds a row for an intrinsic, named without its type suffixes.
    ///
    /// # Errors
    /// If the signature is malformed, or the intrinsic already has another row.
    pub fn add_intrinsic(&mut self, name: &str, lanes: Lanes, signature: &str) -> Result<(), String> {
        let row = Row::parse(lanes, signature).ok_or_else(|| format!("`{signature}` is no signature for `{name}`"))?;
        match self.by_intrinsic.get(name) {
            Some(&known) if self.rows[usize::from(known)] == row => Ok(()),
            Some(_) => Err(format!("`{name}` already has a different row in the table of operations")),
            None => {
                let number = self.rows.len().try_into().map_err(|_| "the table of operations is full")?;
                self.by_intrinsic.insert(name.to_owned(), number);
                self.rows.push(row);
                Ok(())
            }
        }
    }

    /// A generic opcode's row.
    #[inline]
    pub fn of_opcode(&self, opcode: Opcode) -> Option<&Row> {
        self.by_opcode.get(opcode.0 as usize)?.map(|number| &self.rows[usize::from(number)])
    }

    /// An intrinsic's row.
    pub fn of_intrinsic(&self, name: &str) -> Option<&Row> {
        self.by_intrinsic.get(name).map(|&number| &self.rows[usize::from(number)])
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
fn is_intrinsic_call(opcode: Opcode) -> bool {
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
    fn every_generic_opcode_has_a_row() {
        let table = Operations::default();
        let lacking =
            |(&name, row): (&&'static str, &Option<u16>)| (name.starts_with("G_") && row.is_none()).then_some(name);
        let missing: Vec<_> = Opcode::SHARED_NAMES.iter().zip(&table.by_opcode).filter_map(lacking).collect();
        let calls =
            ["", "_CONVERGENT", "_CONVERGENT_W_SIDE_EFFECTS", "_W_SIDE_EFFECTS"].map(|end| format!("G_INTRINSIC{end}"));
        assert_eq!(missing, calls, "only intrinsic calls take their row from elsewhere");
        assert!(!table.by_intrinsic.keys().any(|name| name.contains("G_")), "a row names an unknown opcode");
    }

    #[test]
    fn a_plugin_cannot_contradict_a_row() {
        let mut table = Operations::default();
        assert_eq!(table.add_intrinsic("llvm.x.split", Lanes::LANE_WISE, "A, A = B"), Ok(()));
        assert_eq!(table.add_intrinsic("llvm.x.split", Lanes::LANE_WISE, "A,A=B"), Ok(()));
        assert!(table.add_intrinsic("llvm.x.split", Lanes::LANE_WISE, "A = B").is_err());
        assert!(table.add_intrinsic("llvm.x.other", Lanes::LANE_WISE, "A = vector").is_err());
    }
}
