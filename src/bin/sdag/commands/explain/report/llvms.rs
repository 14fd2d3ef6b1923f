//! The LLVMs on this machine, and what each makes of a module.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::commands::explain::compiler::{Module, find_program};
use crate::commands::explain::symptom::{Symptom, failures_in};
use crate::commands::log::{Llvmlite, llc_names};
use crate::process::{self, End, Run};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Llc {
    path: PathBuf,
    /// `22.1.8`, or `22.1.8 with assertions`
    pub(super) version: String,
    pub(super) options: Vec<String>,
}

impl Llc {
    pub(super) fn run(&self, module: &Path, limit: Duration) -> io::Result<Run> {
        let mut command = Command::new(&self.path);
        command.args(&self.options).arg(module).arg("-o").arg(module.with_extension("out"));
        let run = process::run(command.env("LLVM_DISABLE_SYMBOLIZATION", "1"), limit);
        // It is not there after a failure.
        let _ = fs::remove_file(module.with_extension("out"));
        run
    }

    pub(super) fn fails_with(
        &self,
        symptom: &Symptom,
        module: &Path,
        limit: Duration,
    ) -> io::Result<bool> {
        let run = self.run(module, limit)?;
        Ok(!run.has_succeeded() && symptom.is_in(&run.output))
    }

    fn major(&self) -> Option<u32> {
        self.version.split('.').next()?.parse().ok()
    }

    /// Another tool of the same LLVM.
    pub(super) fn tool(&self, name: &str) -> Option<PathBuf> {
        let major = self.major()?;
        let beside = self.path.with_file_name(name);
        find_program(beside.to_str()?).or_else(|| find_program(&format!("{name}-{major}")))
    }
}

/// `own` first, and then the others from the newest, each once.
pub(super) fn installed(own: Option<String>, limit: Duration) -> Vec<Llc> {
    let mut found: Vec<Llc> = Vec::new();
    let own_path = own.as_deref().and_then(find_program).and_then(|path| path.canonicalize().ok());
    for name in own.into_iter().chain(llc_names()) {
        let Some(path) = find_program(&name).and_then(|path| path.canonicalize().ok()) else {
            continue;
        };
        let Ok(run) = process::run(Command::new(&path).arg("--version"), limit) else { continue };
        let number =
            run.output.split_once("LLVM version ").and_then(|(_, rest)| rest.lines().next());
        if let Some(number) = number.filter(|_| found.iter().all(|llc| llc.path != path)) {
            let build =
                if run.output.contains("with assertions") { " with assertions" } else { "" };
            found.push(Llc { path, version: format!("{number}{build}"), options: Vec::new() });
        }
    }
    found.sort_by_key(|llc| Reverse((Some(&llc.path) == own_path.as_ref(), llc.major())));
    found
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
                    return Ok(Some(llc));
                }
            }
        }
    }
    Ok(None)
}

/// An LLVM's output as it would be in the report's folder.
pub(super) fn without_folder(output: &str, module: &Path) -> String {
    output.replace(&module.display().to_string(), "bug.ll")
}

/// What one LLVM does with the module.
pub(super) struct Verdict {
    pub(super) llvm: String,
    pub(super) result: &'static str,
    /// Its own error, where that is another.
    pub(super) detail: Option<String>,
}

impl Verdict {
    fn new(llvm: String, run: &Run, symptom: &Symptom) -> Self {
        let other = failures_in(&run.output).first().map(|failure| Symptom::of(failure).0);
        let reason = || {
            let error = run.output.lines().find_map(|line| line.rsplit_once("error: "));
            error.map(|(_, reason)| reason).or(run.output.lines().next()).map(String::from)
        };
        let (result, detail) = match run.end {
            End::Succeeded => ("compiles", None),
            End::TimedOut | End::Flooded => ("did not finish", None),
            End::Failed if symptom.is_in(&run.output) => ("fails in the same way", None),
            End::Failed if other.is_some() => ("fails in another way", other),
            End::Failed => ("does not accept the IR or the options", reason()),
        };
        Self { llvm, result, detail }
    }
}

pub(super) fn verdicts(
    llcs: &[Llc],
    options: &[String],
    symptom: &Symptom,
    module: &Path,
    limit: Duration,
) -> io::Result<Vec<Verdict>> {
    let mut runs = Vec::new();
    for llc in llcs {
        let llc = Llc { options: options.into(), ..llc.clone() };
        runs.push((format!("llc {}", llc.version), llc.run(module, limit)?));
    }
    for llvmlite in Llvmlite::installed() {
        match process::run(llvmlite.command().arg(module).args(options), limit) {
            // Python is gone.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            run => runs.push((format!("{} with assertions, from llvmlite", llvmlite.llvm), run?)),
        }
    }
    let verdict = |(llvm, mut run): (String, Run)| {
        run.output = without_folder(&run.output, module);
        Verdict::new(llvm, &run, symptom)
    };
    Ok(runs.into_iter().map(verdict).collect())
}
