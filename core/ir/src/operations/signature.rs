//! The results and operands of an operation, and how their types relate.

use mirplug_abi::{Form, Place};

/// What an operation takes and gives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// Its results, then its operands. An intrinsic's name is not counted.
    pub places: Vec<Place>,
    /// How many places are results.
    pub result_count: u8,
    /// Whether the places do not list all that an instruction may have.
    pub variadic: bool,
    /// The places whose types LLVM puts in an intrinsic's name.
    pub overloaded: Vec<usize>,
}

impl Signature {
    /// Type variables run from `A` to `H`.
    pub const VARIABLES: usize = 8;

    /// Reads `results = operands; overloaded`. A place is `A`, `vector(A)`, `imm` and so on; `...` stands for any more.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (text, named) = text.split_once(';').unwrap_or((text, "ABCDEFGH"));
        let (results, operands) = text.split_once('=')?;
        let words = |list| str::split(list, ',').map(str::trim).filter(|word| !word.is_empty() && *word != "...");
        let places: Vec<Place> = words(results).chain(words(operands)).map(parse_place).collect::<Option<_>>()?;
        let has_own_type = |place: &Place| place.form.0 <= Form::EITHER.0;
        let first_of =
            |letter: u8| places.iter().position(|place| has_own_type(place) && b'A' + place.variable == letter);
        let overloaded = named.bytes().filter_map(first_of).collect();
        let result_count = words(results).count().try_into().ok()?;
        Some(Self { places, result_count, variadic: text.contains("..."), overloaded })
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
