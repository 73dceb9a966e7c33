//! The ways in which a run can end early.

use std::fmt;

/// Why a run did not end normally.
pub(super) enum Stop {
    Undefined(&'static str),
    TooLong,
    Unsupported(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined(how) => write!(f, "{how}, which is undefined behaviour"),
            Self::TooLong => f.write_str("runs past the step limit"),
            Self::Unsupported(what) => write!(f, "needs {what}"),
        }
    }
}

pub(super) type Run<T = ()> = Result<T, Stop>;
