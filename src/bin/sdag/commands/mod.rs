//! One module for each command.

pub(crate) mod check;
pub(crate) mod combine;
pub(crate) mod diff;
pub(crate) mod eval;
pub(crate) mod explain;
pub(crate) mod find;
pub(crate) mod list;
pub(crate) mod log;
pub(crate) mod print;
pub(crate) mod trace;
pub(crate) mod verify;
pub(crate) mod view;
