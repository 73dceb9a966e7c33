//! How a pass fails.

use std::fmt;

/// Why a pass cannot go on. The host adds the names of the plugin, the pass and the function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<str>);

/// A value, or the reason that a pass stops.
pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    /// An error with this message.
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string().into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
