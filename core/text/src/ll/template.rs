//! An instruction's text, with gaps for its values. That is how a construct is written, and how ABI 1 shows one.

use crate::output::Output;
use mirplug_ir::llvm_ir::IrType;

// ABI 1's marks. A gap for an aggregate holds its type and the path to each of its leaves, since each is a register.
const GAP: char = '\x01';
/// Stands on both sides of `type FIELD path FIELD path ...`.
const AGGREGATE: char = '\x02';
const FIELD: char = '\x03';
/// Ends the same for an aggregate result, which comes first.
const RESULT: char = '\x04';

/// What it takes to put an aggregate together, or to take it apart.
pub(super) struct Aggregate {
    pub ty: String,
    /// The same, unless a pass gave only its text.
    pub known: Option<IrType>,
    /// The indices of each leaf, such as `, 0, 1`.
    pub paths: Vec<String>,
}

impl Aggregate {
    fn from_marked(text: &str) -> Self {
        let mut fields = text.split(FIELD).map(str::to_owned);
        Self { ty: fields.next().unwrap_or_default(), known: None, paths: fields.collect() }
    }

    fn put_marked(&self, out: &mut String) {
        out.push_str(&self.ty);
        self.paths.iter().for_each(|path| out.extend([FIELD].into_iter().chain(path.chars())));
    }
}

/// A place for one operand, or for the leaves of an aggregate.
pub(super) struct Gap {
    pub at: usize,
    pub aggregate: Option<Aggregate>,
}

#[derive(Default)]
pub(super) struct Template {
    pub text: Vec<u8>,
    pub gaps: Vec<Gap>,
    /// What the results are leaves of, if they are.
    pub result: Option<Aggregate>,
}

impl Template {
    pub fn clear(&mut self) {
        self.text.clear();
        self.gaps.clear();
        self.result = None;
    }

    pub fn gap(&mut self, aggregate: Option<Aggregate>) {
        self.gaps.push(Gap { at: self.text.len(), aggregate });
    }

    /// Each stretch of text, with the gap after it.
    pub fn pieces(&self) -> impl Iterator<Item = (&[u8], Option<&Gap>)> {
        let mut start = 0;
        self.gaps.iter().map(Some).chain([None]).map(move |gap| {
            let end = gap.map_or(self.text.len(), |gap| gap.at);
            (&self.text[std::mem::replace(&mut start, end)..end], gap)
        })
    }

    /// Adds what a pass has put together with ABI 1's marks.
    pub fn read_marked(&mut self, marked: &str) {
        let (result, text) = marked.split_once(RESULT).map_or((None, marked), |(result, text)| (Some(result), text));
        self.result = result.map(Aggregate::from_marked);
        for (index, part) in text.split(AGGREGATE).enumerate() {
            if index % 2 == 1 {
                self.gap(Some(Aggregate::from_marked(part)));
                continue;
            }
            for (nth, piece) in part.split(GAP).enumerate() {
                if nth > 0 {
                    self.gap(None);
                }
                self.text.put(piece);
            }
        }
    }

    /// Its text with ABI 1's marks.
    pub fn marked(&self) -> String {
        let mut out = String::new();
        if let Some(result) = &self.result {
            result.put_marked(&mut out);
            out.push(RESULT);
        }
        for (piece, gap) in self.pieces() {
            for letter in String::from_utf8_lossy(piece).chars() {
                // Only a string can hold one of the marks itself, and there an escape means the same.
                match letter {
                    GAP..=RESULT => out.push_str(&format!("\\{:02X}", letter as u8)),
                    _ => out.push(letter),
                }
            }
            match gap.map(|gap| &gap.aggregate) {
                Some(Some(aggregate)) => {
                    out.push(AGGREGATE);
                    aggregate.put_marked(&mut out);
                    out.push(AGGREGATE);
                }
                Some(None) => out.push(GAP),
                None => {}
            }
        }
        out
    }

    /// Its text on one line, for people to read.
    pub fn display(&self) -> String {
        let mut out = Vec::new();
        for (piece, gap) in self.pieces() {
            out.extend_from_slice(piece);
            out.put(gap.map_or("", |gap| if gap.aggregate.is_some() { "{...}" } else { "_" }));
        }
        String::from_utf8_lossy(&out).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
