//! Shrinking a module with llvm-reduce, which asks `sdag` itself whether each candidate still fails.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io};

use indicatif::ProgressBar;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::ir;
use super::llc::Llc;
use crate::output::outcome::{Outcome, Stop};
use crate::process::{self, End};

/// llvm-reduce is stopped after this many times the limit of one run.
const MAX_TIMEOUTS: u32 = 5;

/// What a smaller module must still show.
pub(crate) trait Predicate: Serialize + DeserializeOwned {
    /// The command of `sdag` whose `--still-fails` takes this predicate.
    const COMMAND: &str;

    /// The module is in a temporary folder, and `limit` is for one run of a compiler.
    fn holds_for(&self, module: &Path, limit: Duration) -> io::Result<bool>;
}

#[derive(Serialize, Deserialize)]
struct Test<P> {
    predicate: P,
    limit: Duration,
    /// Those of the whole module. Without its CPU and features, sound code can fail in the same
    /// words.
    attributes: Attributes,
}

/// The values of the functions' `"target-cpu"`, and those of their `"target-features"`.
type Attributes = [Vec<String>; 2];

fn target_attributes(module: &Path) -> io::Result<Attributes> {
    let text = String::from_utf8_lossy(&fs::read(module)?).into_owned();
    Ok(["\"target-cpu\"=\"", "\"target-features\"=\""].map(|key| {
        let values = text.split(key).skip(1).filter_map(|rest| rest.split('"').next());
        values.map(String::from).collect()
    }))
}

impl<P: Predicate> Test<P> {
    fn holds_for(&self, module: &Path) -> io::Result<bool> {
        let is_kept = |(now, first): (&Vec<String>, &Vec<String>)| {
            now.is_empty() == first.is_empty() && now.iter().all(|value| first.contains(value))
        };
        let keeps_target = target_attributes(module)?.iter().zip(&self.attributes).all(is_kept);
        Ok(keeps_target && self.predicate.holds_for(module, self.limit)?)
    }
}

/// `COMMAND --still-fails TEST MODULE`
pub(crate) fn still_fails<P: Predicate>(test: &Path, module: &Path) -> Outcome {
    let holds = fs::read(test)
        .and_then(|json| serde_json::from_slice::<Test<P>>(&json)?.holds_for(module))
        .map_err(|error| Stop::Error(format!("cannot test {}: {error}", module.display())))?;
    if holds { Ok(()) } else { Err(Stop::NothingFound("it does not fail in the same way".into())) }
}

/// Replaces `module` by a smaller one of which `predicate` holds, with the llvm-reduce that comes
/// with `llc`. Says so if it stopped short.
pub(crate) fn shrink<P: Predicate>(
    llc: &Llc,
    predicate: P,
    module: &Path,
    limit: Duration,
) -> io::Result<Option<String>> {
    let Some(reducer) = llc.tool("llvm-reduce") else {
        return Ok(Some(format!("Shrinking: LLVM {} has no llvm-reduce here.", llc.version)));
    };
    let smaller = module.with_file_name("smaller.ll");
    let attributes = target_attributes(module)?;
    let test = Test { predicate, limit, attributes };
    let test_file = module.with_file_name("test.json");
    fs::write(&test_file, serde_json::to_vec(&test)?)?;

    let option = |name: &str, path: &Path| OsString::from_iter([name.as_ref(), path.as_os_str()]);
    let mut command = Command::new(reducer);
    command.arg(option("--test=", &env::current_exe()?)).arg(format!("--test-arg={}", P::COMMAND));
    command.arg(option("--test-arg=--still-fails=", &test_file)).arg(option("--output=", &smaller));
    command.arg(module).envs(module.parent().map(|scratch| ("TMPDIR", scratch)));
    let progress = ProgressBar::new_spinner();
    progress.enable_steady_tick(Duration::from_millis(100));
    let total = limit.saturating_mul(MAX_TIMEOUTS);
    let run = process::run(&mut command, total);
    progress.finish_and_clear();

    // It saves each step, so a run that ended early may still have gained something.
    let end = run?.end;
    if let Ok(text) = fs::read_to_string(&smaller) {
        for text in [ir::without_implied_attributes(&text), text] {
            fs::write(&smaller, text)?;
            if test.holds_for(&smaller)? {
                fs::rename(&smaller, module)?;
                break;
            }
        }
    }
    Ok(match end {
        End::Succeeded => None,
        End::TimedOut => Some(format!(
            "The rest of the shrinking: llvm-reduce was stopped after {} s. A higher --timeout gives it more.",
            total.as_secs()
        )),
        End::Failed | End::Flooded => Some("The rest of the shrinking: llvm-reduce failed.".into()),
    })
}
