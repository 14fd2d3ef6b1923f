//! The options that several commands have.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use selection_dag::{Evaluator, SettingError};
use serde::{Deserialize, Serialize};

use crate::input::read_text;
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

/// What nodes mean, for the commands that run DAGs.
#[derive(Clone, clap::Args, Serialize, Deserialize)]
pub(crate) struct Semantics {
    /// The target, if the log has no `Target:` line
    #[arg(long, value_name = "TRIPLE")]
    pub(crate) triple: Option<String>,
    /// A file with a `PATTERN = TEMPLATE` a line, for a target's own nodes; may be repeated
    #[arg(long, value_name = "FILE")]
    pub(crate) meanings: Vec<PathBuf>,
}

impl Semantics {
    pub(crate) fn evaluator(&self) -> Outcome<Evaluator<'static>> {
        let mut evaluator = Evaluator::new();
        if let Some(triple) = &self.triple {
            evaluator = evaluator.triple(triple).map_err(bad("--triple"))?;
        }
        for path in &self.meanings {
            let name = path.display();
            let text = read_text(path)
                .map_err(|error| Stop::Error(format!("cannot read {name}: {error}")))?;
            evaluator = evaluator.meanings(&text).map_err(bad(&format!("meaning in {name}")))?;
        }
        Ok(evaluator)
    }
}

fn bad(what: &str) -> impl Fn(SettingError) -> Stop {
    move |error| Stop::Error(format!("bad {what}: {error}"))
}

/// What DAGs are run with.
#[derive(Clone, clap::Args, Serialize, Deserialize)]
pub(crate) struct Running {
    #[command(flatten)]
    pub(crate) semantics: Semantics,
    /// Give an input its value: %0=0x2a, %1=1,2,3,4 for a vector, 0x1000=0x34,0x12 for bytes of
    /// memory, or '$eax@1=7' for what is there after the first call
    #[arg(long, value_name = "REGISTER=VALUE")]
    pub(crate) set: Vec<String>,
    /// What the other inputs are drawn from
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
}

impl Running {
    pub(crate) fn evaluator(&self) -> Outcome<Evaluator<'static>> {
        let evaluator = self.semantics.evaluator()?.seed(self.seed);
        self.set
            .iter()
            .try_fold(evaluator, |evaluator, input| evaluator.set(input))
            .map_err(bad("--set"))
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
enum Poison {
    Report,
    Ignore,
}

/// What two dumps are compared with.
#[derive(Clone, clap::Args, Serialize, Deserialize)]
pub(crate) struct Comparing {
    #[command(flatten)]
    pub(crate) running: Running,
    /// Whether new poison and new undefined behaviour are differences
    #[arg(long, value_name = "WHAT", default_value = "report")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "report")]
    poison: Poison,
    /// On how many sets of inputs a pair is run if it is not proved [default: more for small DAGs]
    #[arg(long, value_name = "N")]
    inputs: Option<NonZeroUsize>,
}

impl Comparing {
    pub(crate) fn evaluator(&self) -> Outcome<Evaluator<'static>> {
        let evaluator = self.running.evaluator()?.poison(self.poison == Poison::Report);
        Ok(self
            .inputs
            .into_iter()
            .fold(evaluator, |evaluator, count| evaluator.inputs(count.get())))
    }
}

#[derive(Clone, Default, clap::Args)]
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
