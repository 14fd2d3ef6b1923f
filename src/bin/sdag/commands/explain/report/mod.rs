//! `explain --report`: a small module that fails, and a text that is ready to paste.

mod llvms;
mod markdown;

use std::path::Path;
use std::{fs, io};

use selection_dag::Explanation;

use super::compiler::Compiler;
use super::search::Search;
use super::symptom::Symptom;
use crate::commands::log::Llvmlite;
use crate::output::console::Console;
use crate::output::outcome::Outcome;
use crate::process::Run;
use crate::report::llc::{self, Llc};
use crate::report::{self, Verdict, shrink};
pub(super) use llvms::Crash;
use llvms::Symbols;

/// What is known of a failure before its report is prepared.
pub(super) struct Case<'a> {
    pub(super) words: &'a [String],
    pub(super) run: &'a Run,
    pub(super) failure: &'a Explanation,
    pub(super) search: &'a Search,
}

/// What the steps of a report have found.
#[derive(Default)]
struct Evidence {
    /// Text, unless it came as bitcode and no tool could turn it into text.
    ir: Option<Vec<u8>>,
    /// The llc that fails on `ir` in the same way, and what it says.
    reproduction: Option<(Llc, String)>,
    verdicts: Vec<Verdict>,
    /// Each step that was skipped or cut short, and why.
    skipped: Vec<String>,
}

/// Adds to `search` what the machine's other llcs make of the command's IR.
pub(super) fn try_other_llcs(
    compiler: &Compiler,
    failure: &Explanation,
    search: &mut Search,
) -> io::Result<()> {
    let (symptom, limit) = (Symptom::of(failure), compiler.limit);
    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join("bug.ll");
    let mut llcs = llc::installed(compiler.own_llc().as_deref());
    // Only an llc that fails shows that the IR and the options are all that it takes.
    match llvms::reproduce(&llcs, &compiler.modules()?, &symptom, &path, limit)? {
        Some(failing) => {
            llcs.retain(|llc| llc.path != failing.path);
            search.summary += &format!(" Its IR fails in the same way in llc {}.", failing.version);
            search.versions = llvms::verdicts(&llcs, [], &failing.options, &symptom, &path, limit)?;
        }
        None if llcs.is_empty() => {
            search.summary += " No llc is installed, so no other LLVM was tried."
        }
        None => {
            let tried = llcs.iter().map(|llc| llc.version.as_str()).collect::<Vec<_>>().join(", ");
            search.summary += &format!(
                " No llc here ({tried}) fails on its IR in the same way, so another version of the compiler may not."
            );
        }
    }
    Ok(())
}

impl Case<'_> {
    /// Without a compiler whose options are known, the report has only the error.
    pub(super) fn write(
        &self,
        compiler: Option<&Compiler>,
        folder: &Path,
        console: &mut Console,
    ) -> Outcome {
        let mut evidence = Evidence::default();
        match compiler {
            Some(compiler) => self
                .gather(compiler, &mut evidence, console)
                .map_err(report::cannot_write(folder))?,
            None => evidence.skipped.push(
                "Getting the IR, and so all later steps: the command is not llc, clang or rustc. \
                 \"Reporting a bug\" in sdag's manual tells how to get it from other compilers."
                    .into(),
            ),
        }
        let text = markdown::report(self, &evidence);
        report::write(folder, evidence.ir.as_deref(), &text, &evidence.skipped, console)?;
        self.caution().inspect(|caution| console.note(format!("sdag: {caution}")));
        Ok(())
    }

    /// Why the report may be of no bug, if more instructions make the code compile.
    fn caution(&self) -> Option<&'static str> {
        if self.search.shows_missing_feature(self.failure) {
            return Some(
                "This needs no report: the code asks for a feature that its options leave off.",
            );
        }
        // Without assertions, a legalizer does not say whether it failed on an intrinsic.
        let text = "If the code calls intrinsics of a feature that its options leave off, this needs no report.";
        self.search.adds_instructions().then_some(text)
    }

    fn gather(
        &self,
        compiler: &Compiler,
        evidence: &mut Evidence,
        console: &mut Console,
    ) -> io::Result<()> {
        let (symptom, limit) = (Symptom::of(self.failure), compiler.limit);
        let scratch = tempfile::tempdir()?;
        let path = scratch.path().join("bug.ll");

        console.note("sdag: getting the IR");
        let modules = compiler.modules()?;
        let Some(first) = modules.first() else {
            let step = "Getting the IR, and so all later steps: the compiler did not write it.";
            evidence.skipped.push(step.into());
            return Ok(());
        };

        console.note("sdag: looking for an llc that fails in the same way");
        let llcs = llc::installed(compiler.own_llc().as_deref());
        let Some(llc) = llvms::reproduce(&llcs, &modules, &symptom, &path, limit)? else {
            let reason = if llcs.is_empty() {
                "no llc is installed"
            } else {
                "no llc fails on the IR in the same way"
            };
            evidence.skipped.push(format!("Confirming and shrinking it: {reason}."));
            fs::write(&path, &first.ir)?;
            evidence.verdicts = llvms::verdicts(
                &llcs,
                Llvmlite::installed(),
                &first.options[0],
                &symptom,
                &path,
                limit,
            )?;
            evidence.ir = Some(first.ir.clone());
            return Ok(());
        };

        console.note("sdag: shrinking the IR with llvm-reduce");
        let crash = Crash { llc: llc.clone(), symptom: symptom.clone() };
        evidence.skipped.extend(shrink::shrink(&llc, crash, &path, limit)?);

        console.note("sdag: trying the other LLVMs");
        evidence.verdicts =
            llvms::verdicts(&llcs, Llvmlite::installed(), &llc.options, &symptom, &path, limit)?;
        let output = llc.run(&path, Symbols::With, limit)?.0.output;
        evidence.ir = Some(fs::read(&path)?);
        evidence.reproduction = Some((llc, output));
        Ok(())
    }
}
