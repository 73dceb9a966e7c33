//! Tables by what values and blocks are called.

use hashbrown::HashMap;
use mirplug_ir::llvm_ir::Label;

/// Numbers nearly always run on without gaps, so they index an array.
pub(super) struct LabelMap<T> {
    numbered: Vec<Option<T>>,
    /// Names, and numbers past the array.
    others: HashMap<Label, T>,
}

impl<T: Copy> LabelMap<T> {
    /// `numbers` bounds the array, so that memory does not depend on how large a number is.
    pub fn new(numbers: usize) -> Self {
        Self { numbered: vec![None; numbers], others: HashMap::new() }
    }

    #[inline(always)]
    pub fn get_mut(&mut self, label: Label) -> Option<&mut T> {
        match label {
            Label::Number(number) if (number as usize) < self.numbered.len() => self.numbered[number as usize].as_mut(),
            _ => self.other_mut(label),
        }
    }

    fn other_mut(&mut self, label: Label) -> Option<&mut T> {
        self.others.get_mut(&label)
    }

    #[inline(always)]
    pub fn insert(&mut self, label: Label, value: T) {
        match label {
            Label::Number(number) if (number as usize) < self.numbered.len() => {
                self.numbered[number as usize] = Some(value);
            }
            _ => _ = self.others.insert(label, value),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Label, T)> {
        let numbered = (0..).zip(&self.numbered).filter_map(|(number, value)| Some((Label::Number(number), (*value)?)));
        numbered.chain(self.others.iter().map(|(&label, &value)| (label, value)))
    }
}
