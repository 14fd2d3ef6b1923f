//! The options that several commands have.

use std::path::{Path, PathBuf};

use selection_dag::Evaluator;

use crate::output::outcome::{Outcome, Stop};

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

/// What `eval` and `check` run DAGs with.
#[derive(clap::Args)]
pub(crate) struct Running {
    /// The target, for its byte order and booleans. A log does not name it
    #[arg(long, value_name = "TRIPLE")]
    pub(crate) triple: Option<String>,
    /// What inputs are drawn from
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Running {
    pub(crate) fn evaluator(&self) -> Outcome<Evaluator<'static>> {
        let evaluator = Evaluator::new().seed(self.seed);
        let Some(triple) = &self.triple else { return Ok(evaluator) };
        evaluator.triple(triple).map_err(|error| Stop::Error(format!("bad --triple: {error}")))
    }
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
