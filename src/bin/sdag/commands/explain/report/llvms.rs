//! What each LLVM on this machine makes of a module that crashed one.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, io};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::commands::explain::compiler::Module;
use crate::commands::explain::symptom::{Symptom, failures_in};
use crate::commands::log::Llvmlite;
use crate::process::{self, End, Run};
use crate::report::llc::Llc;
use crate::report::shrink::Predicate;
use crate::report::{Verdict, ir};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symbols {
    With,
    Without,
}

/// The options are the user's, so the run can write only in the module's temporary folder.
fn run_beside(command: &mut Command, module: &Path, limit: Duration) -> io::Result<Run> {
    let mut run = process::run_with(command, Stdio::null(), module.parent(), limit)?;
    // That is its name in the report's folder.
    run.output = run.output.replace(&module.display().to_string(), "bug.ll");
    Ok(run)
}

impl Llc {
    /// The code that it writes comes with the run. A backtrace with symbols takes longer than the
    /// compilation, so only a run that will be shown asks for them.
    pub(super) fn run(
        &self,
        module: &Path,
        symbols: Symbols,
        limit: Duration,
    ) -> io::Result<(Run, Vec<u8>)> {
        let out = module.with_extension("out");
        let mut command = Command::new(&self.path);
        command.args(&self.options).arg(module).arg("-o").arg(&out);
        command.envs((symbols == Symbols::Without).then_some(("LLVM_DISABLE_SYMBOLIZATION", "1")));
        let run = run_beside(&mut command, module, limit);
        // It is not there after a failure.
        let code = fs::read(&out).unwrap_or_default();
        let _ = fs::remove_file(out);
        Ok((run?, code))
    }

    pub(super) fn fails_with(
        &self,
        symptom: &Symptom,
        module: &Path,
        limit: Duration,
    ) -> io::Result<bool> {
        let (run, _) = self.run(module, Symbols::Without, limit)?;
        Ok(!run.has_succeeded() && symptom.is_in(&run.output))
    }
}

/// The failure that a smaller module must keep.
#[derive(Serialize, Deserialize)]
pub(in crate::commands::explain) struct Crash {
    pub(super) llc: Llc,
    pub(super) symptom: Symptom,
}

impl Predicate for Crash {
    const COMMAND: &str = "explain";

    fn holds_for(&self, module: &Path, limit: Duration) -> io::Result<bool> {
        self.llc.fails_with(&self.symptom, module, limit)
    }
}

/// The first llc, with options, that shows `symptom` on a module. That module is left at `path`.
pub(super) fn reproduce(
    llcs: &[Llc],
    modules: &[Module],
    symptom: &Symptom,
    path: &Path,
    limit: Duration,
) -> io::Result<Option<Llc>> {
    for llc in llcs {
        for module in modules {
            fs::write(path, &module.ir)?;
            for options in &module.options {
                let llc = Llc { options: options.clone(), ..llc.clone() };
                if llc.fails_with(symptom, path, limit)? {
                    llc.disassemble(path, limit)?;
                    return Ok(Some(llc));
                }
            }
        }
    }
    Ok(None)
}

impl Verdict {
    /// `code` is what the run made of `module`.
    fn new(llvm: String, run: &Run, code: &str, module: &str, symptom: &Symptom) -> Self {
        let other = failures_in(&run.output).first().map(|failure| Symptom::of(failure).0);
        let reason = || {
            let error = run.output.lines().find_map(|line| line.rsplit_once("error: "));
            error.map(|(_, reason)| reason).or(run.output.lines().next()).map(String::from)
        };
        // LLVM only warns of a CPU or feature that it does not know, and calls an intrinsic that it
        // does not know like any other function.
        let warned = run
            .output
            .lines()
            .filter_map(|line| line.split_once("' is not a recognized ")?.0.rsplit('\'').next());
        let called = ir::intrinsics(module).filter(|name| code.contains(name));
        let unknown =
            Some(warned.chain(called).unique().join(", ")).filter(|names| !names.is_empty());
        let (result, detail) = match run.end {
            End::Succeeded if unknown.is_some() => {
                ("proves nothing, since it does not know", unknown)
            }
            End::Succeeded => ("compiles", None),
            End::TimedOut | End::Flooded => ("did not finish", None),
            End::Failed if symptom.is_in(&run.output) => match unknown {
                Some(_) => ("fails in the same way, but does not know", unknown),
                None => ("fails in the same way", None),
            },
            End::Failed if other.is_some() => ("fails in another way", other),
            End::Failed => ("does not accept the IR or the options", reason()),
        };
        Self { llvm, result, detail }
    }
}

pub(super) fn verdicts(
    llcs: &[Llc],
    llvmlites: impl IntoIterator<Item = Llvmlite>,
    options: &[String],
    symptom: &Symptom,
    module: &Path,
    limit: Duration,
) -> io::Result<Vec<Verdict>> {
    let text = String::from_utf8_lossy(&fs::read(module)?).into_owned();
    let mut verdicts = Vec::new();
    for llc in llcs {
        let llc = Llc { options: options.into(), ..llc.clone() };
        let (run, code) = llc.run(module, Symbols::Without, limit)?;
        let name = format!("llc {}", llc.version);
        verdicts.push(Verdict::new(name, &run, &String::from_utf8_lossy(&code), &text, symptom));
    }
    for llvmlite in llvmlites {
        // It writes no code, so it is asked to print the instructions that it has selected.
        let mut command = llvmlite.command();
        command.arg(module).args(options).arg("-print-after=finalize-isel");
        let run = match run_beside(&mut command, module, limit) {
            // Python is gone.
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            run => run?,
        };
        let name = llvmlite.to_string();
        let code = if run.has_succeeded() { &run.output } else { "" };
        verdicts.push(Verdict::new(name, &run, code, &text, symptom));
    }
    Ok(verdicts)
}
