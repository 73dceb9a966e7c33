//! The attributes of functions and of calls.

use compact_str::CompactString;
use hashbrown::HashMap;
use mirplug_abi::AttributePlace;
use std::sync::Arc;

/// One attribute, such as `noundef`, `align 4` or `"target-cpu"="znver3"`, or a reference to a group of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    /// What it is about.
    pub place: AttributePlace,
    /// How it is written.
    pub syntax: AttributeSyntax,
    /// Its name, without quotes.
    pub key: CompactString,
    /// Its value, without quotes or parentheses; often empty.
    pub value: CompactString,
}

/// How an [`Attribute`] is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AttributeSyntax {
    /// `key`.
    Bare,
    /// `key value`.
    Spaced,
    /// `key(value)`.
    Enclosed,
    /// `"key"="value"`, or `"key"`.
    Quoted,
    /// `#7`, which has no key of its own.
    Group(u32),
}

/// A module's `attributes #7 = { ... }`, by number.
#[derive(Clone, Debug, Default)]
pub struct AttributeGroups(HashMap<u32, Arc<[Attribute]>>);

impl AttributeGroups {
    /// Defines a group.
    pub fn insert(&mut self, number: u32, attributes: Vec<Attribute>) {
        self.0.insert(number, attributes.into());
    }

    /// A list's own attributes, and then those of its groups.
    pub fn expand<'a>(&'a self, list: &'a [Attribute]) -> impl Iterator<Item = &'a Attribute> {
        let group = |attribute: &Attribute| match attribute.syntax {
            AttributeSyntax::Group(number) => Some(number),
            _ => None,
        };
        let grouped = list.iter().filter_map(group).filter_map(|number| self.0.get(&number));
        list.iter().filter(move |attribute| group(attribute).is_none()).chain(grouped.flat_map(|group| group.iter()))
    }

    /// The value of an attribute in a list or its groups.
    pub fn find<'a>(&'a self, list: &'a [Attribute], place: AttributePlace, key: &str) -> Option<&'a str> {
        Some(&self.expand(list).find(|attribute| attribute.key == key && attribute.place == place)?.value)
    }
}
