//! The counters that `--stats` shows.

#[derive(Clone, Copy)]
pub(crate) enum Fold {
    InlineConstant,
    Literal,
    ScalarRegister,
    VectorRegister,
    CopyOfConstant,
    CopyOfCopy,
    Simplified,
    Reshaped,
    Modifier,
    Symbol,
    Erased,
    Shared,
    Sign,
}

const NAMES: [&str; 13] = [
    "inline constants folded",
    "literals folded",
    "scalar registers forwarded",
    "vector registers forwarded",
    "copies of constants made moves",
    "copies of copies shortened",
    "operations simplified",
    "instructions given another form",
    "clamps and scalings made modifiers",
    "frame indices and addresses folded",
    "moves and copies erased",
    "literals read from a shared register",
    "changes of sign made modifiers",
];

#[derive(Default)]
pub(crate) struct Tally {
    by_fold: [u64; NAMES.len()],
    total: u64,
}

impl Tally {
    pub fn add(&mut self, fold: Fold) {
        self.by_fold[fold as usize] += 1;
        self.total += 1;
    }

    pub fn total(&self) -> u64 {
        self.total
    }

    pub fn report(&self) {
        NAMES.iter().zip(self.by_fold).for_each(|(name, total)| mirplug_sdk::count(name, total));
    }
}
