//! `check --report`: a small module that is miscompiled, and a text that is ready to paste.

use std::fs;
use std::io::{self, Cursor};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::summary::{Fault, Summary};
use super::{Args, Inquiry};
use crate::commands::log::{Compiler, Module};
use crate::input::Input;
use crate::interrupt;
use crate::options::{Comparing, Selectors, TextOrJson};
use crate::output::console::Console;
use crate::output::outcome::{Outcome, Status, Stop};
use crate::process::End;
use crate::report::markdown::{self, block, code, command_line};
use crate::report::shrink::{self, Predicate};
use crate::report::{self, Verdict, ir, llc};

/// The fault that a smaller module must keep: the same harm in the same phase, by a rewrite of the
/// same opcode if the log has named one.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Miscompile {
    compiler: Compiler,
    comparing: Comparing,
    function: Option<String>,
    deed: String,
    opcode: Option<String>,
}

/// What one LLVM has made of a module.
struct Trial {
    end: End,
    summary: Summary,
    /// Why there was nothing to check, if there was not.
    refusal: Option<String>,
}

impl Predicate for Miscompile {
    const COMMAND: &str = "check";

    fn holds_for(&self, module: &Path, limit: Duration) -> io::Result<bool> {
        // llvm-reduce can be newer than the compiler, and then prints attributes that this lacks.
        let copy = tempfile::NamedTempFile::new_in(module.parent().unwrap_or(module))?;
        let bytes = fs::read(module)?;
        let text = str::from_utf8(&bytes).map(ir::without_implied_attributes);
        fs::write(&copy, text.as_ref().map_or(&bytes[..], String::as_bytes))?;
        Ok(self.fault_in(&self.try_on(&self.compiler, copy.path(), "", limit)?).is_some())
    }
}

impl Miscompile {
    pub(super) fn new(compiler: Compiler, comparing: Comparing, fault: &Fault) -> Self {
        let Fault { function, deed, opcode, .. } = fault;
        Self {
            compiler,
            comparing,
            function: function.clone(),
            deed: deed.clone(),
            opcode: opcode.clone(),
        }
    }

    fn fault_in<'a>(&self, trial: &'a Trial) -> Option<&'a Fault> {
        let is_same = |fault: &&Fault| {
            fault.deed == self.deed && (self.opcode.is_none() || fault.opcode == self.opcode)
        };
        trial.summary.faults.iter().find(is_same)
    }

    fn try_on(
        &self,
        compiler: &Compiler,
        module: &Path,
        eval: &str,
        limit: Duration,
    ) -> io::Result<Trial> {
        let (log, end) = compiler.log_within(module, limit)?;
        let complaint = complaint(&String::from_utf8_lossy(&log)).filter(|_| end == End::Failed);
        let selectors = &Selectors { function: self.function.clone(), ..Selectors::default() };
        let mut summary = Summary::default();
        summary.has_failed = end != End::Succeeded;
        let outcome = self.comparing.evaluator().and_then(|evaluator| {
            let inquiry =
                Inquiry { evaluator, selectors, format: TextOrJson::Text, eval: eval.into() };
            inquiry.examine(Input::of_log("its log".into(), Cursor::new(log)), &mut summary, |_| {
                Ok(())
            })
        });
        let refusal = match outcome {
            Err(Stop::Error(reason)) => complaint.or(reason.lines().next().map(String::from)),
            _ => None,
        };
        Ok(Trial { end, summary, refusal })
    }

    fn verdict(&self, llvm: String, trial: &Trial) -> Verdict {
        let (result, detail) = match trial.summary.worst_fault() {
            _ if self.fault_in(trial).is_some() => ("is wrong in the same way", None),
            Some(fault) => {
                ("is wrong in another way", Some(title(&fault.deed, fault.opcode.as_deref())))
            }
            None if matches!(trial.end, End::TimedOut | End::Flooded) => ("did not finish", None),
            None if trial.refusal.is_some() => ("gives nothing to check", trial.refusal.clone()),
            None if trial.summary.status() == Status::Done => {
                ("has no pair of dumps that differs", None)
            }
            None => ("has no pair of dumps that differs, but not all was checked", None),
        };
        Verdict { llvm, result, detail }
    }

    pub(super) fn report(
        &self,
        args: &Args,
        module: &Module,
        folder: &Path,
        limit: Duration,
        console: &mut Console,
    ) -> Outcome {
        interrupt::defer(|| {
            let gathered = self.gather(args, module, limit, console);
            let (ir, parts, skipped) = gathered.map_err(report::cannot_write(folder))?;
            report::write(folder, Some(&ir), &markdown::finish(parts, &skipped), &skipped, console)
        })?
    }

    /// The module, the parts of the text, and the steps that were skipped.
    fn gather(
        &self,
        args: &Args,
        module: &Module,
        limit: Duration,
        console: &mut Console,
    ) -> io::Result<(Vec<u8>, Vec<String>, Vec<String>)> {
        let scratch = tempfile::tempdir()?;
        let path = scratch.path().join("bug.ll");
        io::copy(&mut module.reader()?, &mut fs::File::create(&path)?)?;

        console.note("sdag: shrinking the IR with llvm-reduce");
        let mut skipped = Vec::from_iter(self.shrink(&path, limit)?);

        console.note("sdag: trying the other LLVMs");
        let (version, eval) = (self.compiler.version(), args.eval_command("bug.ll", true));
        let own = self.try_on(&self.compiler, &path, &eval, limit)?;
        let fault = self.fault_in(&own).ok_or_else(|| {
            io::Error::other("a second run did not show the fault; a higher --timeout may")
        })?;
        let mut verdicts = vec![self.verdict(version.clone(), &own)];
        for other in self.compiler.versions().filter(|other| other.version() != version) {
            verdicts.push(self.verdict(other.version(), &self.try_on(&other, &path, "", limit)?));
        }
        if verdicts.len() == 1 {
            skipped.push("Trying other versions: no other LLVM here can log. `--llvm N --install` fetches one.".into());
        }

        let ir = fs::read(&path)?;
        let llc = [&["llc".into()], &self.compiler.options[..], &["bug.ll".into()]].concat();
        let parts = [
            format!("# Miscompile: {}", title(&self.deed, self.opcode.as_deref().map(code).as_deref())),
            markdown::module(&ir),
            format!("With LLVM {version}:"),
            block("sh", &command_line(&llc)),
            "`sdag check` runs each dump of the SelectionDAG and the one before it on the same inputs. These two differ:".into(),
            block("text", &fault.text),
        ];
        Ok((ir, parts.into_iter().chain(markdown::versions(&verdicts)).collect(), skipped))
    }

    /// llvmlite has no llvm-reduce. That of the nearest LLVM is likeliest to print what it can read.
    fn shrink(&self, module: &Path, limit: Duration) -> io::Result<Option<String>> {
        let own = self.compiler.major().unwrap_or(u32::MAX);
        let llcs = llc::installed(self.compiler.llc())
            .into_iter()
            .filter(|llc| llc.tool("llvm-reduce").is_some());
        let distance = |llc: &llc::Llc| llc.major().map(|major| (major < own, major.abs_diff(own)));
        let Some(llc) = llcs.min_by_key(distance) else {
            return Ok(Some("Shrinking: no llc here has an llvm-reduce beside it.".into()));
        };
        llc.disassemble(module, limit)?;
        shrink::shrink(&llc, self.clone(), module, limit)
    }
}

fn title(deed: &str, opcode: Option<&str>) -> String {
    opcode.map_or(deed.into(), |opcode| format!("{deed}, at {opcode}"))
}

/// The words of a compiler's error, or else its last line.
fn complaint(output: &str) -> Option<String> {
    let error = output.lines().find_map(|line| line.rsplit_once("error: "));
    error.map(|(_, reason)| reason).or(output.lines().last()).map(String::from)
}
