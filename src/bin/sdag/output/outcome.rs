//! How a command ends, and the exit status that says so.

use std::io;
use std::process::ExitCode;

/// Why a command stopped.
pub(crate) enum Stop {
    /// Exit 1.
    NothingFound(String),
    /// Exit 2.
    Error(String),
    Output(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

pub(crate) type Outcome<T = ()> = Result<T, Stop>;

/// An exit status. Of two, the later stands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Done,
    /// No pair of dumps differs, but something was left unchecked.
    Unchecked,
    /// No DAG matched, or there are differences or faults.
    Negative,
    Error,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Done => 0,
            Status::Negative => 1,
            Status::Error => 2,
            Status::Unchecked => 3,
        })
    }
}

impl Stop {
    /// The status and the message to end with. A pipe that its reader closed needs neither.
    pub(super) fn report(self) -> Option<(Status, String)> {
        Some(match self {
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => return None,
            Self::Output(error) => {
                (Status::Error, format!("error: cannot write the output: {error}"))
            }
            Self::Error(message) => (Status::Error, format!("error: {message}")),
            Self::NothingFound(message) => (Status::Negative, message),
        })
    }
}
