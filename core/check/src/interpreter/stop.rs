//! The ways in which a run can end early.

use std::fmt;

/// Why a run did not end normally.
pub(super) enum Stop {
    Undefined(&'static str),
    Unreachable,
    TooLong,
    /// It has had all the events that are asked of it.
    SeenEnough,
    Unsupported(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined(how) => write!(f, "{how}, which is undefined behaviour"),
            Self::Unreachable => f.write_str("reaches `unreachable`, which is undefined behaviour"),
            Self::TooLong | Self::SeenEnough => f.write_str("runs past the step limit"),
            Self::Unsupported(what) => write!(f, "has {what}, which the interpreter does not model"),
        }
    }
}

pub(super) type Run<T = ()> = Result<T, Stop>;
