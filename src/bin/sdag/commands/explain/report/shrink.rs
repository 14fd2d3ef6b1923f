//! Shrinking a module with llvm-reduce, which asks `sdag` itself whether each candidate still fails.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io};

use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};

use super::llvms::Llc;
use crate::commands::explain::symptom::Symptom;
use crate::output::outcome::{Outcome, Stop};
use crate::process::{self, End};

/// llvm-reduce is stopped after this many times the limit of one run.
const MAX_TIMEOUTS: u32 = 5;

#[derive(Serialize, Deserialize)]
struct Test {
    llc: Llc,
    symptom: Symptom,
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

impl Test {
    fn holds_for(&self, module: &Path) -> io::Result<bool> {
        let is_kept = |(now, first): (&Vec<String>, &Vec<String>)| {
            now.is_empty() == first.is_empty() && now.iter().all(|value| first.contains(value))
        };
        let keeps_target = target_attributes(module)?.iter().zip(&self.attributes).all(is_kept);
        Ok(keeps_target && self.llc.fails_with(&self.symptom, module, self.limit)?)
    }
}

/// `explain --still-fails TEST MODULE`
pub(in crate::commands::explain) fn still_fails(test: &Path, module: &Path) -> Outcome {
    let holds = fs::read(test)
        .and_then(|json| serde_json::from_slice::<Test>(&json)?.holds_for(module))
        .map_err(|error| Stop::Error(format!("cannot test {}: {error}", module.display())))?;
    if holds { Ok(()) } else { Err(Stop::NothingFound("it does not fail in the same way".into())) }
}

/// Replaces `module` by a smaller one that shows `symptom`. Says so if it stopped short.
pub(super) fn shrink(
    llc: &Llc,
    symptom: &Symptom,
    module: &Path,
    limit: Duration,
) -> io::Result<Option<String>> {
    let missing = |tool| Ok(Some(format!("Shrinking: LLVM {} has no {tool} here.", llc.version)));
    let smaller = module.with_file_name("smaller.ll");
    let bitcode_magics = [&b"BC\xc0\xde"[..], b"\xde\xc0\x17\x0b"];
    let bytes = fs::read(module)?;
    if bitcode_magics.iter().any(|magic| bytes.starts_with(magic)) {
        let Some(disassembler) = llc.tool("llvm-dis") else { return missing("llvm-dis") };
        let mut command = Command::new(disassembler);
        if process::run(command.arg(module).arg("-o").arg(&smaller), limit)?.has_succeeded() {
            fs::rename(&smaller, module)?;
        }
    }
    let Some(reducer) = llc.tool("llvm-reduce") else { return missing("llvm-reduce") };
    let attributes = target_attributes(module)?;
    let test = Test { llc: llc.clone(), symptom: symptom.clone(), limit, attributes };
    let test_file = module.with_file_name("test.json");
    fs::write(&test_file, serde_json::to_vec(&test)?)?;

    let option = |name: &str, path: &Path| OsString::from_iter([name.as_ref(), path.as_os_str()]);
    let mut command = Command::new(reducer);
    command.arg(option("--test=", &env::current_exe()?)).arg("--test-arg=explain");
    command.arg(option("--test-arg=--still-fails=", &test_file)).arg(option("--output=", &smaller));
    command.arg(module).envs(module.parent().map(|scratch| ("TMPDIR", scratch)));
    let progress = ProgressBar::new_spinner();
    progress.enable_steady_tick(Duration::from_millis(100));
    let total = limit.saturating_mul(MAX_TIMEOUTS);
    let run = process::run(&mut command, total);
    progress.finish_and_clear();

    // It saves each step, so a run that ended early may still have gained something.
    let end = run?.end;
    if smaller.is_file() && test.holds_for(&smaller)? {
        // The first line names the temporary file.
        let text = String::from_utf8_lossy(&fs::read(&smaller)?).into_owned();
        let lines = text.lines().skip_while(|line| line.starts_with("; ModuleID"));
        fs::write(module, lines.flat_map(|line| [line, "\n"]).collect::<String>())?;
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
