//! The options that several commands have.

use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(crate) struct File {
    /// The log or the paste
    #[arg(value_name = "FILE", default_value = "-")]
    pub(crate) path: PathBuf,
}

/// Whether a path stands for standard input or output.
pub(crate) fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum TextOrJson {
    Text,
    Json,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Selecting DAGs")]
pub(crate) struct Selectors {
    /// Only this function, mangled or demangled
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) function: Option<String>,
    /// Only this block
    #[arg(long, global = true, value_name = "NUMBER|NAME")]
    pub(crate) block: Option<String>,
    /// Only this phase: initial, optimized-lowered, type-legalized, ..., selected
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) phase: Option<String>,
    /// Only the DAG with this index in `sdag list`, counted from 0
    #[arg(long, global = true, value_name = "N")]
    pub(crate) index: Option<usize>,
    /// Only DAGs with a node of this opcode
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) opcode: Option<String>,
}
