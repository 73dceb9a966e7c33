//! Applies `+feature,-feature` lists as LLVM does.

use crate::description::Description;
use mirplug_abi::{Namespace, RegClass};

pub(crate) struct Features {
    description: &'static Description,
    enabled: Vec<bool>,
}

impl Features {
    pub fn of_cpu(description: &'static Description, cpu: usize) -> Self {
        let set = description.cpu_features.get(cpu).copied().unwrap_or_default();
        let enabled = (0..description.implied_features.len()).map(|bit| description.view.set_contains(set, bit));
        Self { description, enabled: enabled.collect() }
    }

    pub fn has(&self, feature: usize) -> bool {
        self.enabled.get(feature).is_some_and(|&on| on)
    }

    /// Returns the names that the target does not know. Like llc, we go on without them.
    pub fn apply<'a>(&mut self, list: &'a str) -> Vec<&'a str> {
        let mut unknown = Vec::new();
        for item in list.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let name = item.strip_prefix(['+', '-']).unwrap_or(item);
            match self.description.names(Namespace::FEATURE).and_then(|names| names.find(name)) {
                Some(feature) if item.starts_with('-') => self.disable(feature),
                Some(feature) => self.choose(feature),
                None => unknown.push(name),
            }
        }
        unknown
    }

    fn choose(&mut self, feature: usize) {
        let rivals = self.description.exclusive_features;
        if rivals.contains(&(feature as u32)) {
            rivals.iter().for_each(|&rival| self.enabled[rival as usize] = false);
        }
        self.enable(feature);
    }

    fn implies(&self, feature: usize, other: usize) -> bool {
        self.description.view.set_contains(self.description.implied_features[feature], other)
    }

    fn enable(&mut self, feature: usize) {
        self.enabled[feature] = true;
        for other in 0..self.enabled.len() {
            if !self.enabled[other] && self.implies(feature, other) {
                self.enable(other);
            }
        }
    }

    fn disable(&mut self, feature: usize) {
        self.enabled[feature] = false;
        for other in 0..self.enabled.len() {
            if self.enabled[other] && self.implies(other, feature) {
                self.disable(other);
            }
        }
    }

    /// The operand classes of the hardware mode that these features select.
    pub fn class_slots(&self) -> &'static [RegClass] {
        let Description { mode_features, mode_classes, .. } = self.description;
        let row = mode_features.iter().rev().fold(0, |row, &feature| row * 2 + usize::from(self.has(feature as usize)));
        let width = mode_classes.len() >> mode_features.len();
        &mode_classes[row * width..][..width]
    }
}
