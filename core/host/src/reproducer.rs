//! One function on its own, to run a faulty pass on again.

use crate::module::File;
use crate::{Format, Module, Source};
use mirplug_target::TargetSpec;
use mirplug_text::mir;

/// A file that holds one function, as it was before any pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reproducer {
    /// The file.
    pub text: String,
    /// Its format.
    pub format: Format,
    /// The target to read it for.
    pub target: TargetSpec,
}

impl Reproducer {
    /// Cuts the function with this name out of `source`.
    pub fn of(source: &Source, target: &TargetSpec, function: &str) -> Option<Self> {
        let text = match Module::split(source, target).ok()?.file {
            File::Ll(file) => {
                file.isolate((0..file.function_count()).find(|&index| file.function_name(index) == function)?)
            }
            File::Mir(file) => {
                let mut reader = mir::Reader::default();
                let is_wanted = |&index: &usize| {
                    reader.read(&file, index, &mut Vec::new()).is_ok_and(|read| read.name() == function)
                };
                file.isolate((0..file.function_count()).find(is_wanted)?)
            }
        };
        Some(Self { text, format: Format::of(source), target: target.clone() })
    }
}
