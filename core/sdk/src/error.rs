//! How a pass fails.

use std::fmt;

/// Why a pass cannot go on. The host adds the names of the plugin, the pass and the function.
///
/// `?` turns any standard error into one, which is why it is no [`std::error::Error`] itself.
///
/// ```
/// # use mirplug_sdk::{Error, Result};
/// fn limit(text: &str) -> Result<u32> {
///     if text.is_empty() { Err(Error::new("there is no limit")) } else { Ok(text.parse()?) }
/// }
/// assert_eq!(limit("x").unwrap_err().to_string(), "invalid digit found in string");
/// ```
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

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}
