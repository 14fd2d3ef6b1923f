//! What commands write: text, JSON, messages and files.

pub(crate) mod console;
pub(crate) mod controls;
pub(crate) mod dags;
mod diagnostic;
pub(crate) mod file;
pub(crate) mod json;
pub(crate) mod names;
pub(crate) mod outcome;
