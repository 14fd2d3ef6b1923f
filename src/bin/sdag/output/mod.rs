//! What commands write: text, JSON, messages and files.

pub(crate) mod console;
pub(crate) mod dags;
pub(crate) mod file;
pub(crate) mod json;
pub(crate) mod names;
