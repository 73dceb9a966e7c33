//! One function's interned text.

use compact_str::{CompactString, format_compact};
use hashbrown::{DefaultHashBuilder, HashTable};
use mirplug_abi::Name;
use std::hash::BuildHasher;
use std::sync::OnceLock;

/// Names from here on stand for something whose text is spelled only once it is asked for.
const FIRST_DEFERRED: u32 = 1 << 31;

/// Names from here to the deferred ones belong to a series, each of which has [`SERIES_SPAN`] numbers.
pub const FIRST_IN_SERIES: u32 = 1 << 30;

/// See [`FIRST_IN_SERIES`].
pub const SERIES_SPAN: u32 = 1 << 28;

/// Names that are a prefix and a number. A live function has about as many as instructions, and few passes read any.
#[derive(Clone)]
struct Series {
    prefix: &'static str,
    length: u32,
    texts: OnceLock<Vec<CompactString>>,
}

#[derive(Clone)]
pub(crate) struct Names {
    text: String,
    /// Name `n` runs from `bounds[n]` to `bounds[n + 1]`.
    bounds: Vec<usize>,
    by_text: HashTable<Name>,
    hasher: DefaultHashBuilder,
    series: Vec<Series>,
    deferred: Vec<OnceLock<String>>,
}

impl Default for Names {
    fn default() -> Self {
        Self {
            text: String::new(),
            bounds: vec![0, 0],
            by_text: HashTable::new(),
            hasher: Default::default(),
            series: Vec::new(),
            deferred: Vec::new(),
        }
    }
}

impl Names {
    #[inline]
    pub fn contains(&self, name: Name) -> bool {
        name.index() + 1 < self.bounds.len() || self.deferred_number(name).is_some() || self.in_series(name).is_some()
    }

    #[inline]
    pub fn text(&self, name: Name) -> &str {
        match self.bounds.get(name.index()..name.index() + 2) {
            Some(&[start, end]) => &self.text[start..end],
            _ => self.late_text(name),
        }
    }

    fn late_text(&self, name: Name) -> &str {
        let Some((Series { prefix, length, texts }, number)) = self.in_series(name) else {
            return self.deferred_cell(name).and_then(OnceLock::get).map_or("", String::as_str);
        };
        &texts.get_or_init(|| (0..*length).map(|number| format_compact!("{prefix}{number}")).collect())[number as usize]
    }

    pub fn add_series(&mut self, prefix: &'static str, length: u32) {
        self.series.push(Series { prefix, length, texts: OnceLock::new() });
    }

    fn in_series(&self, name: Name) -> Option<(&Series, u32)> {
        let offset = name.0.checked_sub(FIRST_IN_SERIES)?;
        let (series, number) = (self.series.get((offset / SERIES_SPAN) as usize)?, offset % SERIES_SPAN);
        (number < series.length).then_some((series, number))
    }

    fn find_in_series(&self, text: &str) -> Option<Name> {
        (0..).zip(&self.series).find_map(|(index, series)| {
            let digits =
                text.strip_prefix(series.prefix).filter(|digits| *digits == "0" || !digits.starts_with(['0', '+']))?;
            let number = digits.parse::<u32>().ok().filter(|&number| number < series.length)?;
            Some(Name(FIRST_IN_SERIES + index * SERIES_SPAN + number))
        })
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
        self.series.clear();
        self.deferred.clear();
        self.bounds.truncate(2);
        // Clearing takes as long as the table is large, which small functions must not pay for.
        if self.by_text.capacity() > 256 { self.by_text = HashTable::new() } else { self.by_text.clear() }
    }

    pub fn intern(&mut self, text: &str) -> Name {
        if text.is_empty() {
            return Name::NONE;
        } else if let Some(name) = self.find_in_series(text) {
            return name;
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

#[test]
fn a_name_in_a_series_is_the_one_that_its_text_gives() {
    let mut names = Names::default();
    names.add_series("!", 11);
    names.add_series("%ir.", 1);
    for (text, is_in_series) in
        [("!10", true), ("%ir.0", true), ("!11", false), ("!01", false), ("!+1", false), ("!", false)]
    {
        let name = names.intern(text);
        assert_eq!((names.text(name), name.0 >= FIRST_IN_SERIES, names.contains(name)), (text, is_in_series, true));
    }
    assert!(!names.contains(Name(FIRST_IN_SERIES + 11)));
}
