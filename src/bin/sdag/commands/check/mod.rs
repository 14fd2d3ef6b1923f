//! `sdag check`

mod bug;
mod report;
mod summary;
mod workers;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::Duration;

use selection_dag::{Dump, DumpKind, Evaluator, Harm, History};

use super::log::{Compiling, Module};
use crate::input::select::Selection;
use crate::input::{Input, target};
use crate::options::{Comparing, Selectors, TextOrJson, is_standard};
use crate::output::console::Console;
use crate::output::file::is_same_file;
use crate::output::outcome::{Outcome, Status, Stop};
use crate::report::markdown::command_line;
use crate::report::{check_folder, shrink};
use summary::{Fault, Summary};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A log, best one with the rewrites, or a module whose name ends in .ll or .bc; - is standard
    /// input
    #[arg(value_name = "FILE", default_value = "-")]
    path: PathBuf,
    #[command(flatten)]
    comparing: Comparing,
    /// A report of each difference, or a JSON object for each pair of dumps
    #[arg(long, default_value = "text")]
    format: TextOrJson,
    /// Shrink the module, and write bug.ll and report.md to this new or empty folder
    #[arg(long, value_name = "FOLDER", help_heading = FOR_MODULES)]
    report: Option<PathBuf>,
    /// With --report, how long each further run of LLVM may take. Shrinking gets five times as long
    #[arg(long, value_name = "SECONDS", default_value = "60", help_heading = FOR_MODULES)]
    timeout: u64,
    /// How llvm-reduce asks whether FILE is still miscompiled, for --report
    #[arg(long, hide = true)]
    still_fails: Option<PathBuf>,
    #[command(flatten, next_help_heading = FOR_MODULES)]
    compiling: Compiling,
}

const FOR_MODULES: &str = "Compiling a module";

/// What is asked of a log.
struct Inquiry<'a> {
    evaluator: Evaluator<'static>,
    selectors: &'a Selectors,
    format: TextOrJson,
    /// The start of a command that evaluates the log's dumps.
    eval: String,
}

/// What a block adds to the output.
#[derive(Default)]
struct Checked {
    /// Those of its dumps that have diagnostics.
    damaged: Vec<Dump>,
    text: String,
    summary: Summary,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    if let Some(test) = &args.still_fails {
        return shrink::still_fails::<bug::Miscompile>(test, &args.path);
    }
    let path = match args.path.to_string_lossy() {
        path if path.starts_with('-') && !is_standard(&args.path) => format!("./{path}"),
        path => path.into(),
    };
    let is_module = args.path.extension().is_some_and(|end| end == "ll" || end == "bc")
        || args.compiling != Compiling::default()
        || args.report.is_some();
    let (evaluator, eval) = (args.comparing.evaluator()?, args.eval_command(&path, is_module));
    let inquiry = Inquiry { evaluator, selectors, format: args.format, eval };
    if is_module {
        return check_module(args, &inquiry, console);
    }
    let mut summary = Summary::default();
    inquiry.show(Input::open(&args.path, console)?, &mut summary, console)?;
    inquiry.conclude(&summary, console)
}

fn check_module(args: &Args, inquiry: &Inquiry<'_>, console: &mut Console) -> Outcome {
    let name = args.path.display();
    if is_same_file(&args.path, "-".as_ref()) {
        return Err(Stop::Error(format!("{name} is also the output; send that to another file")));
    }
    args.report.as_deref().map_or(Ok(()), check_folder)?;
    let (module, triple) = (Module::open(&args.path)?, &args.comparing.running.semantics.triple);
    let mut compiler = args.compiling.compiler(triple.as_ref(), console)?;
    compiler.logs_rewrites = true;

    let ((log, writer), mut summary) = (io::pipe()?, Summary::default());
    let (shown, compiled) = std::thread::scope(|scope| {
        let compiling = scope.spawn(|| compiler.log(&module, &mut BufWriter::new(writer)));
        let shown =
            inquiry.show(Input::of_log(format!("the log of {name}"), log), &mut summary, console);
        (shown, compiling.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    if let Err(Stop::Error(reason)) = compiled {
        if !summary.has_pairs {
            return Err(Stop::Error(reason));
        }
        console.note(format!("sdag: {reason}"));
        summary.has_failed = true;
    }
    shown?;
    inquiry.conclude(&summary, console)?;
    match (&args.report, summary.worst_fault()) {
        (Some(folder), Some(fault)) => {
            let bug = bug::Miscompile::new(compiler, args.comparing.clone(), fault);
            bug.report(args, &module, folder, Duration::from_secs(args.timeout), console)?;
        }
        (Some(_), None) => console.note("sdag: no pair differs, so no report was written"),
        (None, _) => {}
    }
    Ok(())
}

impl Args {
    /// A module's log is not kept, so the command makes it again.
    fn eval_command(&self, path: &str, is_module: bool) -> String {
        let running = &self.comparing.running;
        let option = |name: &str, value: &dyn std::fmt::Display| [name.into(), value.to_string()];
        let triple = running.semantics.triple.iter().flat_map(|triple| option("--triple", triple));
        let first = [path.into()].into_iter().chain(triple);
        let meanings = running
            .semantics
            .meanings
            .iter()
            .flat_map(|path| option("--meanings", &path.display()));
        let seed =
            (running.seed != 0).then(|| option("--seed", &running.seed)).into_iter().flatten();
        let line = |words: &mut dyn Iterator<Item = String>| command_line(&Vec::from_iter(words));
        match is_module {
            true => format!(
                "sdag log {} | sdag eval {}",
                line(&mut first.chain(self.compiling.words())),
                line(&mut ["-".into()].into_iter().chain(meanings).chain(seed)),
            ),
            false => format!("sdag eval {}", line(&mut first.chain(meanings).chain(seed))),
        }
    }
}

impl Inquiry<'_> {
    /// Writes each wrong value as it is found. Poison can be harmless, so it waits until the end.
    fn show(&self, input: Input, summary: &mut Summary, console: &mut Console) -> Outcome {
        let name = input.name.clone();
        let outcome = self.examine(input, summary, |checked| {
            checked.damaged.iter().for_each(|dump| console.diagnose(&name, dump));
            console.mark(checked.summary.status());
            match self.format {
                TextOrJson::Json => Ok(console.write_exactly(checked.text.as_bytes())?),
                TextOrJson::Text => Ok(write!(console, "{}", checked.text)?),
            }
        });
        // A pipe that was closed is no error, but the rest of the log has not been checked.
        outcome.inspect_err(|_| console.mark(Status::Unchecked))?;
        if self.format == TextOrJson::Text {
            summary.lesser_faults().try_for_each(|fault| write!(console, "{}", fault.text))?;
        }
        Ok(())
    }

    fn conclude(&self, summary: &Summary, console: &mut Console) -> Outcome {
        console.mark(summary.status());
        match self.format {
            TextOrJson::Text => write!(console, "{summary}")?,
            // No object stands for dumps that are not there.
            TextOrJson::Json => {
                summary.gaps().for_each(|gap| console.note(format!("sdag: not checked: {gap}")))
            }
        }
        Ok(())
    }

    /// Checks each block, and hands it to `each` in the order of the log.
    fn examine(
        &self,
        input: Input,
        summary: &mut Summary,
        mut each: impl FnMut(&Checked) -> Outcome,
    ) -> Outcome {
        let (mut input, mut selection) = (input.with_events(), Selection::new(self.selectors));
        // A phase is compared with the one before, selected or not.
        let jobs = target::blocks(&mut input, self.evaluator.clone()).filter_map(|block| {
            let job = block.and_then(|block| {
                let admitted = block.history.dumps().iter().filter(|dump| selection.admits(dump));
                let selected: Vec<usize> = admitted.map(Dump::index).collect();
                let evaluator = (!selected.is_empty()).then(|| block.evaluator()).transpose()?;
                Ok(evaluator.map(|evaluator| (block.history, evaluator, selected)))
            });
            job.transpose()
        });
        workers::in_order(
            jobs,
            |(history, evaluator, selected)| self.check(&history, &evaluator, &selected),
            |checked| each(&checked).map(|()| summary.add(checked.summary)),
        )?;
        let omissions = input.reader.omissions().iter();
        summary.omissions = omissions
            .filter(|omission| selection.admits_function(omission.function()))
            .cloned()
            .collect();
        let reason = match selection.finish(&input) {
            Ok(()) if summary.has_pairs => return Ok(()),
            Err(Stop::NothingFound(reason))
                if summary.omissions.is_empty() || selection.has_seen_any() =>
            {
                reason
            }
            _ => format!("{} has no two dumps of one block", input.name),
        };
        let gaps: String = summary.gaps().map(|gap| format!("\n  {gap}")).collect();
        Err(Stop::Error(format!("nothing to check: {reason}{gaps}")))
    }

    fn check(&self, history: &History, evaluator: &Evaluator<'_>, selected: &[usize]) -> Checked {
        let (mut checked, dumps) = (Checked::default(), history.dumps());
        let is_selected = |dump: &Dump| selected.contains(&dump.index());
        let whole: Vec<&Dump> = dumps.iter().filter(|dump| dump.kind() == DumpKind::Dump).collect();
        checked.summary.has_pairs = whole.iter().skip(1).any(|dump| is_selected(dump));
        if let [lone] = whole[..] {
            checked.summary.lone_dumps.push(lone.line());
        }
        for phase in evaluator.check(dumps).iter().filter(|phase| is_selected(phase.dumps()[1])) {
            checked.summary.note(phase);
            if self.format == TextOrJson::Json {
                checked.text += &report::json(phase);
            }
            let Err(mismatch) = phase.result() else { continue };
            let fault = Fault::new(phase, mismatch, report::text(phase, mismatch, &self.eval));
            if self.format == TextOrJson::Text && fault.harm == Harm::Value {
                checked.text += &fault.text;
            }
            checked.summary.faults.push(fault);
        }
        checked.damaged =
            dumps.iter().filter(|dump| !dump.diagnostics().is_empty()).cloned().collect();
        checked
    }
}
