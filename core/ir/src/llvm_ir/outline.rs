//! What a module says outside its functions' bodies. It is kept as text, and read only when something asks.

use hashbrown::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

/// Globals, the headers of functions, named types, groups of attributes, and metadata other than debug information.
#[derive(Debug, Default)]
pub struct Outline {
    text: String,
    entities: Vec<Range<usize>>,
    by_key: OnceLock<HashMap<String, usize>>,
}

impl Outline {
    /// One with room for so many bytes.
    pub fn with_capacity(bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ..Self::default() }
    }

    /// Adds a line, which starts an entity or else goes on with the last.
    pub fn push(&mut self, line: &str, starts_entity: bool) {
        let start = self.text.len();
        self.text.extend([line, "\n"]);
        match self.entities.last_mut() {
            Some(last) if !starts_entity => last.end = self.text.len(),
            _ => self.entities.push(start..self.text.len()),
        }
    }

    /// The text of the entity for which `key_of` gives `key`. All callers must pass the same `key_of`.
    pub fn find(&self, key: &str, key_of: fn(&str) -> Option<String>) -> Option<&str> {
        let text = |index: usize| &self.text[self.entities[index].clone()];
        let index = || (0..self.entities.len()).filter_map(|index| Some((key_of(text(index))?, index))).collect();
        self.by_key.get_or_init(index).get(key).copied().map(text)
    }
}
