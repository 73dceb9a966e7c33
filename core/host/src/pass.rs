//! A pass of a loaded plugin, and where it came from.

use mirplug_abi::{PassDescriptor, PluginDescriptor};
use std::fmt;
use std::path::PathBuf;

/// Where a pass came from. Of two passes with one name, the later kind here wins.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// Linked into the program.
    BuiltIn,
    /// A library that ships with the program.
    Stock(PathBuf),
    /// A library that the user named.
    Named(PathBuf),
}

impl Origin {
    pub(crate) fn rank(&self) -> u8 {
        match self {
            Self::BuiltIn => 0,
            Self::Stock(_) => 1,
            Self::Named(_) => 2,
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn => f.write_str("built in"),
            Self::Stock(path) | Self::Named(path) => path.display().fmt(f),
        }
    }
}

/// A pass of a loaded plugin.
#[derive(Clone)]
pub struct Pass {
    pub(crate) plugin: &'static PluginDescriptor,
    pub(crate) descriptor: &'static PassDescriptor,
    pub(crate) origin: Origin,
}

impl Pass {
    /// Its name in a pipeline.
    pub fn name(&self) -> &'static str {
        self.descriptor.name.as_str()
    }

    /// Its summary, options and needs.
    pub fn descriptor(&self) -> &'static PassDescriptor {
        self.descriptor
    }

    /// Its plugin's name and version.
    pub fn plugin(&self) -> &'static PluginDescriptor {
        self.plugin
    }

    /// Where it came from.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    pub(crate) fn prepares(&self) -> bool {
        self.descriptor.flags.has(mirplug_abi::PassFlags::PREPARES)
    }

    /// Whether it names no architecture.
    pub fn is_for_any_target(&self) -> bool {
        self.descriptor.archs.as_str().is_empty()
    }

    /// Whether it runs on an architecture, such as `amdgcn`.
    pub fn is_for(&self, architecture: &str) -> bool {
        self.is_for_any_target() || self.descriptor.archs.as_str().split(',').any(|own| own.trim() == architecture)
    }

    /// Its architectures, for a message.
    pub(crate) fn targets(&self) -> String {
        self.descriptor.archs.as_str().replace(',', " or ")
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the pass `{}` of plugin `{}`", self.name(), self.plugin.name.as_str())
    }
}
