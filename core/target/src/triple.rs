//! The words of a triple, and the data layout that LLVM gives to it.

use crate::architecture::architecture_name;
use crate::bundled;
use crate::image::NameTable;
use bytemuck::{Pod, Zeroable};
use mirplug_abi::{Array, SetId, Span, TargetView};
use std::sync::LazyLock;

/// The layout of the triples whose vendor, system, environment and object format are in these sets.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Rule {
    sets: [SetId; 4],
    layout: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Layouts {
    rules: Span,
    /// Where no rule fits.
    usual: u32,
    /// Where the architecture is the whole triple.
    alone: u32,
}

/// Number 0 among the vendors, systems, environments and formats stands for any that LLVM does not know.
struct Triples {
    architectures: NameTable,
    vendors: NameTable,
    systems: NameTable,
    environments: NameTable,
    formats: NameTable,
    layout_texts: NameTable,
    layouts: &'static [Layouts],
    rules: &'static [Rule],
    sets: TargetView<'static>,
}

static TRIPLES: LazyLock<Triples> = LazyLock::new(|| {
    let image = bundled::triples();
    let (sets, set_words) = (Array::new(image.records("sets")), Array::new(image.records("set.words")));
    Triples {
        architectures: image.names("architecture"),
        vendors: image.names("vendor"),
        systems: image.names("system"),
        environments: image.names("environment"),
        formats: image.names("format"),
        layout_texts: image.names("layout"),
        layouts: image.records("architectures"),
        rules: image.records("layout.rules"),
        sets: TargetView { sets, set_words, ..TargetView::default() },
    }
});

impl Triples {
    fn architecture(&self, name: &str) -> Option<&Layouts> {
        // Arm takes any version, as in `armv7hl`. Those that LLVM does not list have no layout of their own.
        let unversioned = || {
            let version = name.strip_prefix("arm").or(name.strip_prefix("thumb"))?;
            let is_big_endian = version.starts_with("eb") || version.ends_with("eb");
            version.trim_start_matches("eb").starts_with('v').then_some(if is_big_endian { "armeb" } else { "arm" })
        };
        self.layouts.get(self.architectures.find(name).or_else(|| self.architectures.find(unversioned()?))?)
    }

    fn vendor(&self, word: &str) -> usize {
        self.vendors.find(word).unwrap_or(0)
    }

    /// The object format is the end of the environment.
    fn format(&self, environment: &str) -> usize {
        (0..environment.len()).find_map(|start| self.formats.find(environment.get(start..)?)).unwrap_or(0)
    }
}

/// A system or environment. A version or anything else may follow its name, and a few major versions have their own.
fn versioned(names: &NameTable, word: &str) -> usize {
    let splits_number =
        |end: usize| word.as_bytes()[end - 1..].iter().take(2).filter(|byte| byte.is_ascii_digit()).count() == 2;
    (1..=word.len()).rev().filter(|&end| !splits_number(end)).find_map(|end| names.find(word.get(..end)?)).unwrap_or(0)
}

/// The layout of a module that has this triple and states none. LLVM takes each word for what its place says.
pub(crate) fn data_layout(triple: &str) -> &'static str {
    let known = &*TRIPLES;
    let Some(layouts) = known.architecture(architecture_name(triple)) else { return "" };
    let layout = triple.split_once('-').map_or(layouts.alone, |(_, rest)| {
        let mut words = rest.splitn(3, '-');
        let [vendor, system, environment] = std::array::from_fn(|_| words.next().unwrap_or_default());
        let numbers = [
            known.vendor(vendor),
            versioned(&known.systems, system),
            versioned(&known.environments, environment),
            known.format(environment),
        ];
        let fits = |rule: &&Rule| rule.sets.iter().zip(numbers).all(|(&set, word)| known.sets.set_contains(set, word));
        let rules = &known.rules[layouts.rules.start as usize..][..layouts.rules.len as usize];
        rules.iter().find(fits).map_or(layouts.usual, |rule| rule.layout)
    });
    known.layout_texts.name(layout as usize).unwrap_or_default()
}

/// Puts each word of a triple in its place, as LLVM's tools do with one from a flag, but not with one from a file.
///
/// ```
/// assert_eq!(mirplug_target::normalize_triple("x86_64-linux-gnux32"), "x86_64-unknown-linux-gnux32");
/// assert_eq!(mirplug_target::normalize_triple("i686-w64-mingw32"), "i686-w64-windows-gnu");
/// ```
pub fn normalize_triple(triple: &str) -> String {
    let known = &*TRIPLES;
    let mut words = triple.split('-').flat_map(|word| match word {
        _ if word.starts_with("mingw") => vec!["windows", "gnu"],
        _ if word.starts_with("cygwin") || word.starts_with("msys") => vec!["windows", "cygnus"],
        _ => vec![word],
    });
    let mut placed = vec![words.next().unwrap_or_default()];
    for word in words {
        let place = match word {
            _ if known.vendor(word) != 0 => 1,
            _ if word == "none" || versioned(&known.systems, word) != 0 => 2,
            _ if versioned(&known.environments, word) != 0 || known.format(word) != 0 => 3,
            _ => placed.len(),
        };
        placed.resize(placed.len().max(place), "unknown");
        match placed.get_mut(place) {
            Some(free @ &mut ("" | "unknown" | "none")) => *free = word,
            _ => placed.push(word),
        }
    }
    placed.join("-")
}
