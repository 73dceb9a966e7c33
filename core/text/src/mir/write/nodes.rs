//! Builds and changes the YAML that is about to be written.

use mirplug_ir::{Entry, Node, Quoting, Value};

pub(super) fn node(value: Value) -> Node {
    Node { at: 0, value }
}

pub(super) fn plain(text: impl ToString) -> Value {
    Value::Scalar(text.to_string().into(), Quoting::Plain)
}

pub(super) fn quoted(text: String) -> Value {
    Value::Scalar(text.into(), Quoting::Single)
}

pub(super) fn block_list(items: impl IntoIterator<Item = Node>) -> Value {
    Value::List { flow: false, items: items.into_iter().collect() }
}

pub(super) fn block_map(fields: impl IntoIterator<Item = (&'static str, Value)>) -> Node {
    node(Value::Map { flow: false, entries: fields.into_iter().map(|(key, value)| Entry::new(key, value)).collect() })
}

pub(super) fn flow_map(fields: impl IntoIterator<Item = (&'static str, Value)>) -> Node {
    node(Value::Map { flow: true, entries: fields.into_iter().map(|(key, value)| Entry::new(key, value)).collect() })
}

/// The value of `key`, which is made if it is missing.
pub(super) fn value_of<'n>(map: &'n mut Node, key: &str) -> &'n mut Node {
    match map.resolved() {
        Value::Map { .. } if matches!(map.value, Value::Repeated(_)) => map.value = map.resolved().clone(),
        Value::Map { .. } => {}
        _ => *map = Node::empty_map(),
    }
    let Value::Map { entries, .. } = &mut map.value else { unreachable!("it was just made a mapping") };
    let index = entries.iter().position(|entry| entry.key == key).unwrap_or(entries.len());
    entries.extend((index == entries.len()).then(|| Entry::new(key, Value::Modelled)));
    &mut entries[index].node
}

/// A copy of `map` in which `key`, if it is there, has `value`.
pub(super) fn with_value(map: &Node, key: &str, value: Value) -> Node {
    let mut copy = map.clone();
    if let Value::Map { entries, .. } = &mut copy.value
        && let Some(entry) = entries.iter_mut().find(|entry| entry.key == key)
    {
        entry.node.value = value;
    }
    copy
}
