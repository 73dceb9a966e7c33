//! One function's interned text.

use hashbrown::{DefaultHashBuilder, HashTable};
use mirplug_abi::Name;
use std::hash::BuildHasher;
use std::sync::OnceLock;

/// Names from here on stand for something whose text is spelled only once it is asked for.
const FIRST_DEFERRED: u32 = 1 << 31;

#[derive(Clone)]
pub(crate) struct Names {
    text: String,
    /// Name `n` runs from `bounds[n]` to `bounds[n + 1]`.
    bounds: Vec<usize>,
    by_text: HashTable<Name>,
    hasher: DefaultHashBuilder,
    deferred: Vec<OnceLock<String>>,
}

impl Default for Names {
    fn default() -> Self {
        Self {
            text: String::new(),
            bounds: vec![0, 0],
            by_text: HashTable::new(),
            hasher: Default::default(),
            deferred: Vec::new(),
        }
    }
}

impl Names {
    #[inline]
    pub fn contains(&self, name: Name) -> bool {
        name.index() + 1 < self.bounds.len() || self.deferred_number(name).is_some()
    }

    #[inline]
    pub fn text(&self, name: Name) -> &str {
        match self.bounds.get(name.index()..name.index() + 2) {
            Some(&[start, end]) => &self.text[start..end],
            _ => self.deferred_cell(name).and_then(OnceLock::get).map_or("", String::as_str),
        }
    }

    /// The deferred name with this number. Numbers count up from 0.
    pub fn deferred(&mut self, number: u32) -> Name {
        self.deferred.resize_with(self.deferred.len().max(number as usize + 1), OnceLock::new);
        Name(FIRST_DEFERRED + number)
    }

    pub fn deferred_number(&self, name: Name) -> Option<u32> {
        name.0.checked_sub(FIRST_DEFERRED).filter(|&number| (number as usize) < self.deferred.len())
    }

    fn deferred_cell(&self, name: Name) -> Option<&OnceLock<String>> {
        self.deferred.get(self.deferred_number(name)? as usize)
    }

    pub fn spell_deferred(&self, name: Name, spell: impl FnOnce() -> String) -> &str {
        self.deferred_cell(name).map_or_else(|| self.text(name), |cell| cell.get_or_init(spell))
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.deferred.clear();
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
        let Self { text, bounds, by_text, hasher, .. } = self;
        by_text
            .insert_unique(hash, name, |name| hasher.hash_one(&text[bounds[name.index()]..bounds[name.index() + 1]]));
        name
    }
}
