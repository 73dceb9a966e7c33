//! The figures of one module's final code: those that the bridge gives, and those in its object.

use super::measures::{Measure, Values};
use mirplug_wire::FinalCode;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolIndex, SymbolKind};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};

#[derive(Default, Serialize, Deserialize)]
pub struct Code {
    pub functions: Vec<Function>,
    /// Those of the whole module.
    pub values: Values,
    pub cpu_seconds: f64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Function {
    pub symbol: String,
    pub name: String,
    pub values: Values,
    pub listing: String,
}

impl Code {
    /// `object` is the bridge's, or what ptxas has made of that. Only ELF gives its symbols sizes.
    pub fn of(measured: &FinalCode, object: &[u8], cpu_seconds: f64) -> Self {
        let functions = measured.functions.iter().map(|function| Function {
            symbol: function.symbol.clone(),
            name: function.demangled.clone(),
            values: function.readings.iter().map(|reading| (reading.figure.into(), reading.value)).collect(),
            listing: function.listing.clone(),
        });
        let mut code = Self { functions: functions.collect(), cpu_seconds, ..Self::default() };
        if let Ok(object) = object::File::parse(object) {
            code.add_symbols(&object);
            code.values.insert(Measure::Data, data_bytes(&object));
        }
        code
    }

    fn add_symbols(&mut self, object: &object::File) {
        let places: HashMap<_, _> = self.functions.iter().map(|function| function.symbol.clone()).zip(0..).collect();
        let is_in_code = |symbol: &object::Symbol| {
            let section = symbol.section_index().and_then(|index| object.section_by_index(index).ok());
            section.is_some_and(|section| section.kind() == SectionKind::Text) && symbol.kind() != SymbolKind::Section
        };
        let symbols = object.symbols().filter(|symbol| is_in_code(symbol) && symbol.size() > 0);
        let name_of =
            |symbol: &object::Symbol| String::from_utf8_lossy(symbol.name_bytes().unwrap_or_default()).into_owned();
        let mut symbols: Vec<_> = symbols.map(|symbol| (name_of(&symbol), symbol)).collect();
        // An alias must not count again, but a function in assembly or a part of one in another section must.
        symbols.sort_by_key(|(name, _)| !places.contains_key(name));
        let (mut counted, registers) = (HashSet::new(), register_counts(object));
        for (name, symbol) in symbols {
            let is_new = counted.insert((symbol.section_index(), symbol.address()));
            let place = match places.get(&name) {
                Some(&place) => place,
                None if !is_new => continue,
                None => {
                    self.functions.push(Function { symbol: name.clone(), name, ..Function::default() });
                    self.functions.len() - 1
                }
            };
            let values = &mut self.functions[place].values;
            values.insert(Measure::Bytes, symbol.size());
            values.extend(registers.get(&symbol.index()).map(|&count| (Measure::Registers, count)));
        }
    }
}

/// What is loaded and is not code. Unwind tables only follow the code, so they are left out.
fn data_bytes(object: &object::File) -> u64 {
    use SectionKind::*;
    let is_data = |section: &object::Section| {
        let kinds = [Data, ReadOnlyData, ReadOnlyDataWithRel, ReadOnlyString, UninitializedData, Tls, UninitializedTls];
        kinds.contains(&section.kind()) && section.name() != Ok(".eh_frame")
    };
    object.sections().filter(is_data).map(|section| section.size()).sum()
}

/// A cubin's `.nv.info` is a list of attributes. Each has a format, a kind, and two bytes that are its value or its size.
fn register_counts(object: &object::File) -> HashMap<SymbolIndex, u64> {
    const SIZED: u8 = 4;
    const REGISTER_COUNT: u8 = 0x2F;
    let mut rest = object.section_by_name(".nv.info").and_then(|section| section.data().ok()).unwrap_or_default();
    let mut counts = HashMap::new();
    while let Some(&[format, kind, low, high]) = rest.split_off(..4) {
        let size = if format == SIZED { u16::from_le_bytes([low, high]).into() } else { 0 };
        let Some(value) = rest.split_off(..size) else { break };
        if let (REGISTER_COUNT, &[symbol, count]) = (kind, value.as_chunks().0) {
            counts.insert(SymbolIndex(u32::from_le_bytes(symbol) as usize), u32::from_le_bytes(count).into());
        }
    }
    counts
}
