//! How a header was written, kept so that it comes back byte for byte. Only readers and writers look into it.

use compact_str::CompactString;
use std::sync::{Arc, OnceLock};

/// A value and where it stood.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// Its byte offset in the input.
    pub at: u32,
    /// What it holds.
    pub value: Value,
}

/// What a [`Node`] holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Text, without its quotes and escapes.
    Scalar(CompactString, Quoting),
    /// A list.
    List {
        /// Whether it is written in brackets.
        flow: bool,
        /// Its items.
        items: Vec<Node>,
    },
    /// A mapping.
    Map {
        /// Whether it is written in braces.
        flow: bool,
        /// Its entries, in order.
        entries: Vec<Entry>,
    },
    /// A value that many functions have, and that is held once.
    Repeated(Arc<Repeated>),
    /// The function holds this as IR, and the writer prints it from there.
    Modelled,
}

/// The value of one key in the headers of many functions.
#[derive(Debug)]
pub struct Repeated {
    /// The value, as it was first read.
    pub node: Node,
    /// Where a writer keeps the text that it made of the key and the value.
    pub written: OnceLock<Vec<u8>>,
}

impl Repeated {
    /// One that has not been written yet.
    pub fn new(node: Node) -> Self {
        Self { node, written: OnceLock::new() }
    }
}

impl PartialEq for Repeated {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

/// How a scalar was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    /// Bare.
    Plain,
    /// In single quotes.
    Single,
    /// In double quotes, or as a block.
    Double,
}

/// One key of a mapping.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// The key.
    pub key: CompactString,
    /// The key's byte offset in the input.
    pub at: u32,
    /// Its value.
    pub node: Node,
}

impl Entry {
    /// An entry that was not in the input.
    pub fn new(key: &str, value: Value) -> Self {
        Self { key: key.into(), at: 0, node: Node { at: 0, value } }
    }
}

impl Node {
    /// An empty mapping.
    pub fn empty_map() -> Self {
        Self { at: 0, value: Value::Map { flow: false, entries: Vec::new() } }
    }

    /// What it holds, looking through [`Value::Repeated`].
    pub fn resolved(&self) -> &Value {
        if let Value::Repeated(repeated) = &self.value { &repeated.node.value } else { &self.value }
    }

    /// A scalar's text.
    pub fn text(&self) -> Option<&str> {
        match self.resolved() {
            Value::Scalar(text, _) => Some(text),
            _ => None,
        }
    }

    /// A scalar's truth value, in any of YAML's spellings.
    pub fn as_bool(&self) -> Option<bool> {
        match self.text()? {
            "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "y" | "Y" => Some(true),
            "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "n" | "N" => Some(false),
            _ => None,
        }
    }

    /// A list's items; none for anything else.
    pub fn items(&self) -> &[Node] {
        match self.resolved() {
            Value::List { items, .. } => items,
            _ => &[],
        }
    }

    /// A mapping's entries; none for anything else.
    pub fn entries(&self) -> &[Entry] {
        match self.resolved() {
            Value::Map { entries, .. } => entries,
            _ => &[],
        }
    }

    /// The value of one key.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| entry.key == key).map(|entry| &entry.node)
    }

    /// The value at a path of keys, such as `frameInfo.hasCalls`.
    pub fn at_path(&self, path: &str) -> Option<&Node> {
        path.split('.').try_fold(self, Self::get)
    }
}
