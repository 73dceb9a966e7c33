//! One function's interned text.

use hashbrown::{DefaultHashBuilder, HashTable};
use mirplug_abi::Name;
use std::hash::BuildHasher;

#[derive(Clone)]
pub(crate) struct Names {
    text: String,
    /// Name `n` runs from `bounds[n]` to `bounds[n + 1]`.
    bounds: Vec<usize>,
    by_text: HashTable<Name>,
    hasher: DefaultHashBuilder,
}

impl Default for Names {
    fn default() -> Self {
        Self { text: String::new(), bounds: vec![0, 0], by_text: HashTable::new(), hasher: Default::default() }
    }
}

impl Names {
    #[inline]
    pub fn contains(&self, name: Name) -> bool {
        name.index() + 1 < self.bounds.len()
    }

    #[inline]
    pub fn text(&self, name: Name) -> &str {
        if self.contains(name) { &self.text[self.bounds[name.index()]..self.bounds[name.index() + 1]] } else { "" }
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.bounds.truncate(2);
        // Clearing takes as long as the table is large, which small functions must not pay for.
        if self.by_text.capacity() > 256 { self.by_text = HashTable::new() } else { self.by_text.clear() }
    }

    pub fn intern(&mut self, text: &str) -> Name {
        if text.is_empty() {
            return Name::NONE;
        }
        let hash = self.hasher.hash_one(text);
        if let Some(&name) = self.by_text.find(hash, |&name| self.text(name) == text) {
            return name;
        }
        let name = Name(self.bounds.len() as u32 - 1);
        self.text.push_str(text);
        self.bounds.push(self.text.len());
        let Self { text, bounds, by_text, hasher } = self;
        by_text
            .insert_unique(hash, name, |name| hasher.hash_one(&text[bounds[name.index()]..bounds[name.index() + 1]]));
        name
    }
}
