//! `explain --report`: a small module that fails, and a text that is ready to paste.

mod llvms;
mod markdown;
mod shrink;

use std::path::Path;
use std::{fs, io};

use selection_dag::Explanation;

use super::compiler::Compiler;
use super::search::Search;
use super::symptom::Symptom;
use crate::output::console::Console;
use crate::output::outcome::{Outcome, Stop};
use crate::process::Run;
use llvms::{Llc, Verdict};
pub(super) use shrink::still_fails;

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

pub(super) fn check_folder(folder: &Path) -> Outcome {
    let name = folder.display();
    match fs::read_dir(folder).map(|mut entries| entries.next()) {
        Ok(None) => Ok(()),
        Ok(Some(_)) => {
            Err(Stop::Error(format!("{name} is not empty; name a new folder for --report")))
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(Stop::Error(format!("cannot write a report to {name}: {error}"))),
    }
}

impl Case<'_> {
    /// Without a compiler whose options are known, the report has only the error.
    pub(super) fn write(
        &self,
        compiler: Option<&Compiler>,
        folder: &Path,
        console: &mut Console,
    ) -> Outcome {
        let name = folder.display();
        let cannot = |error| Stop::Error(format!("cannot write a report to {name}: {error}"));
        let mut evidence = Evidence::default();
        match compiler {
            Some(compiler) => self.gather(compiler, &mut evidence, console).map_err(cannot)?,
            None => evidence.skipped.push(
                "Getting the IR, and so all later steps: the command is not llc, clang or rustc. \
                 \"Reporting a bug\" in sdag's manual tells how to get it from other compilers."
                    .into(),
            ),
        }
        // The work took a while, in which something may have been put there.
        check_folder(folder)?;
        fs::create_dir_all(folder).map_err(cannot)?;
        if let Some(ir) = &evidence.ir {
            fs::write(folder.join("bug.ll"), ir).map_err(cannot)?;
        }
        fs::write(folder.join("report.md"), markdown::report(self, &evidence)).map_err(cannot)?;
        evidence.skipped.iter().for_each(|step| console.note(format!("sdag: skipped: {step}")));
        let files = if evidence.ir.is_some() { "bug.ll and report.md" } else { "report.md" };
        console.note(format!("sdag: wrote {files} to {name}"));
        Ok(())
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
        let llcs = llvms::installed(compiler.own_llc(), limit);
        let Some(llc) = llvms::reproduce(&llcs, &modules, &symptom, &path, limit)? else {
            let reason = if llcs.is_empty() {
                "no llc is installed"
            } else {
                "no llc fails on the IR in the same way"
            };
            evidence.skipped.push(format!("Confirming and shrinking it: {reason}."));
            fs::write(&path, &first.ir)?;
            evidence.verdicts = llvms::verdicts(&llcs, &first.options[0], &symptom, &path, limit)?;
            evidence.ir = Some(first.ir.clone());
            return Ok(());
        };

        console.note("sdag: shrinking the IR with llvm-reduce");
        evidence.skipped.extend(shrink::shrink(&llc, &symptom, &path, limit)?);

        console.note("sdag: trying the other LLVMs");
        evidence.verdicts = llvms::verdicts(&llcs, &llc.options, &symptom, &path, limit)?;
        let output = llvms::without_folder(&llc.run(&path, limit)?.output, &path);
        evidence.ir = Some(fs::read(&path)?);
        evidence.reproduction = Some((llc, output));
        Ok(())
    }
}
