//! The plugins that are loaded, and their passes by name.

use crate::blame::CallPurpose;
use crate::watch::with_call;
use crate::{Error, ErrorKind, Origin, Pass, loader};
use mirplug_abi::{PassDescriptor, PluginDescriptor};
use mirplug_ir::Operations;
use std::fmt;
use std::path::Path;

/// The plugins that are loaded. A library is never unloaded.
///
/// ```no_run
/// let mut registry = mirplug_host::Registry::default();
/// registry.load("target/debug/libmine.so".as_ref())?;
/// registry.passes().iter().for_each(|pass| println!("{} from {}", pass.name(), pass.origin()));
/// # Ok::<(), mirplug_host::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Registry {
    passes: Vec<Pass>,
    operations: Operations,
}

impl Registry {
    /// Adds a plugin that is linked into the program.
    pub fn add_built_in(&mut self, plugin: &'static PluginDescriptor) -> Result<(), Error> {
        self.add(plugin, &Origin::BuiltIn).map_err(|reason| cannot_load(plugin.name.as_str(), &reason))
    }

    /// Loads a library that ships with the program. Its passes replace the built-in ones.
    pub fn load_stock(&mut self, path: &Path) -> Result<(), Error> {
        self.open(path, &Origin::Stock(path.to_owned()))
    }

    /// Loads a library. It is native code, and runs with the program's rights.
    pub fn load(&mut self, path: &Path) -> Result<(), Error> {
        self.open(path, &Origin::Named(path.to_owned()))
    }

    fn open(&mut self, path: &Path, origin: &Origin) -> Result<(), Error> {
        let (outcome, _) =
            with_call(CallPurpose::Load(path), || loader::open(path).and_then(|plugin| self.add(plugin, origin)));
        outcome.map_err(|reason| cannot_load(path.display(), &reason))
    }

    fn add(&mut self, plugin: &'static PluginDescriptor, origin: &Origin) -> Result<(), String> {
        loader::initialize(plugin)?;
        // A plugin that is refused must leave none of its passes behind.
        let mut grown = self.clone();
        grown.add_passes(plugin, origin).map(|()| *self = grown)
    }

    fn add_passes(&mut self, plugin: &'static PluginDescriptor, origin: &Origin) -> Result<(), String> {
        for descriptor in plugin.passes.iter() {
            self.add_operations(descriptor)?;
            let pass = Pass { plugin, descriptor, origin: origin.clone() };
            match self.passes.iter_mut().find(|known| known.name() == pass.name()) {
                None => self.passes.push(pass),
                Some(known) if known.origin.rank() < origin.rank() => *known = pass,
                Some(known) if known.origin.rank() > origin.rank() || std::ptr::eq(known.descriptor, descriptor) => {}
                Some(known) => return Err(format!("its pass `{}` is also in {}", pass.name(), known.origin)),
            }
        }
        Ok(())
    }

    fn add_operations(&mut self, pass: &PassDescriptor) -> Result<(), String> {
        pass.operations
            .iter()
            .try_for_each(|row| self.operations.add_intrinsic(row.name.as_str(), row.lanes, row.signature.as_str()))
    }

    /// A copy in which the passes of `other` stand in place of their namesakes, to compare two builds of a plugin.
    pub fn overlaid_with(&self, other: &Self) -> Result<Self, Error> {
        let mut overlaid = self.clone();
        for pass in &other.passes {
            overlaid.add_operations(pass.descriptor).map_err(|reason| cannot_load(&pass.origin, &reason))?;
            overlaid.passes.retain(|known| known.name() != pass.name());
            overlaid.passes.push(pass.clone());
        }
        Ok(overlaid)
    }

    /// Every pass, in the order in which its name was first seen.
    pub fn passes(&self) -> &[Pass] {
        &self.passes
    }

    /// The table of operations, with the rows that plugins have added.
    pub(crate) fn operations(&self) -> &Operations {
        &self.operations
    }
}

fn cannot_load(plugin: impl fmt::Display, reason: &str) -> Error {
    Error::new(ErrorKind::Load, format!("cannot load the plugin {plugin}: {reason}"))
}
