//! Header text that llc prints over and over is read once, and after that only compared.

use crate::Result;
use crate::mir::schema;
use crate::yaml::Parser;
use mirplug_ir::{Repeated, Value};
use std::sync::Arc;

/// The long mappings of a header, which most functions of a file have in common.
const REPEATED_KEYS: [&str; 2] = ["frameInfo", "machineFunctionInfo"];
const MOST_MAPPINGS: usize = 64;

/// The values of [`REPEATED_KEYS`] with their text, the last used first.
#[derive(Default)]
pub(super) struct Mappings([Vec<(Box<str>, Arc<Repeated>)>; REPEATED_KEYS.len()]);

impl Mappings {
    /// Reads the value of a key in the first column, if it is one that repeats.
    pub fn read(&mut self, parser: &mut Parser, key: &str) -> Result<Option<Value>> {
        let Some(known) = REPEATED_KEYS.iter().position(|&repeated| repeated == key).map(|index| &mut self.0[index])
        else {
            return Ok(None);
        };
        let start = parser.s;
        // The next key must follow, or the value might go on.
        let ends_at = |length| start.peek_at(length) == b'\n' && start.peek_at(length + 1).is_ascii_alphabetic();
        if let Some(index) =
            known.iter().position(|(text, _)| ends_at(text.len()) && start.rest().starts_with(text.as_bytes()))
        {
            known[..=index].rotate_right(1);
            parser.s.at += known[0].0.len();
        } else {
            let (node, mut warnings) = (parser.block_value(0, true)?, Vec::new());
            let is_sound = schema::check_value_of(key, &node, &mut warnings).is_ok() && warnings.is_empty();
            if !is_sound || !ends_at(parser.s.at - start.at) {
                parser.s = start;
                return Ok(None);
            }
            known.truncate(MOST_MAPPINGS - 1);
            known.insert(0, (parser.s.since(start.at).into(), Arc::new(Repeated::new(node))));
        }
        Ok(Some(Value::Repeated(Arc::clone(&known[0].1))))
    }
}
