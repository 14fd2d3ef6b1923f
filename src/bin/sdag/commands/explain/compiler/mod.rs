//! The user's compiler command, run with more options and with its outputs in a folder of ours.

mod choices;
mod modules;
mod outputs;
mod recognize;
mod response_files;
mod scratch;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use selection_dag::FrontEnd;

use crate::process::{End, Run};
pub(super) use choices::{Choice, Toggle};
pub(super) use modules::Module;
pub(super) use recognize::Recognized;
use scratch::Scratch;
pub(super) use scratch::refusal_in;

pub(super) fn command(words: &[impl AsRef<OsStr>]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

/// One program that a compilation runs, with its arguments.
#[derive(Clone)]
struct Job {
    words: Vec<String>,
}

impl Job {
    /// Whether it is clang's compiler proper.
    fn is_cc1(&self) -> bool {
        self.has("-cc1")
    }

    fn has(&self, option: &str) -> bool {
        self.words.iter().any(|word| word == option)
    }

    /// The word after each `option`.
    fn values(&self, option: &str) -> impl Iterator<Item = &str> {
        self.words.windows(2).filter(move |pair| pair[0] == option).map(|pair| pair[1].as_str())
    }

    fn with(&self, more: &[&str]) -> Self {
        let more = more.iter().map(|word| word.to_string());
        Self { words: self.words.iter().cloned().chain(more).collect() }
    }

    /// Whether it is a linker that may generate code: one of LLVM's, or one that is told of LTO.
    fn may_link_bitcode(&self) -> bool {
        let is_for_lto = |word: &String| word.starts_with("-plugin") || word == "-lto_library";
        let is_llvms = |name: &str| name.contains("lld") || name.contains("linker-wrapper");
        let name = self.words[0].rsplit(['/', '\\']).next();
        self.words.iter().any(is_for_lto) || name.is_some_and(is_llvms)
    }
}

/// How a compilation ended: the first job that failed, or else the last.
struct Attempt {
    job: Job,
    run: Run,
}

pub(super) struct Compiler {
    pub(super) front_end: FrontEnd,
    wrapper: Vec<String>,
    folder: PathBuf,
    program: Vec<String>,
    arguments: Vec<String>,
    scratch: Scratch,
    pub(super) limit: Duration,
    /// The job that failed when the command was run as the user gave it.
    failed: Option<Job>,
}

impl Compiler {
    pub(super) fn new(found: Recognized, input: Option<File>, limit: Duration) -> io::Result<Self> {
        let Recognized { front_end, wrapper, folder, program, arguments } = found;
        let arguments = outputs::without_outputs(&arguments, front_end);
        let scratch = Scratch::new(input, limit)?;
        Ok(Self { front_end, wrapper, folder, program, arguments, scratch, limit, failed: None })
    }

    /// Compiles as the user asked.
    pub(super) fn first_run(&mut self) -> io::Result<Run> {
        let mut first = self.attempt(&[])?;
        self.failed = Some(first.job.clone());
        self.scratch.wants_symbols = false;
        let has = |words| first.run.output.contains(words);
        if first.job.is_cc1() && has("error in backend") && !has("Stack dump:") {
            first.run.output += &self.stack_dump(&first.job)?;
        }
        Ok(first.run)
    }

    /// Without its driver, clang prints no stack dump after a fatal error. This gets the same facts
    /// from the pass manager's own log.
    fn stack_dump(&self, job: &Job) -> io::Result<String> {
        let log = self.run(&job.with(&["-mllvm", "-debug-pass=Executions"]))?.output;
        let before_error = log.split_once("error in backend").map_or("", |(before, _)| before);
        let last = before_error.rsplit_once("Executing Pass '").and_then(|(_, rest)| {
            let (pass, rest) = rest.split_once("' on Function '")?;
            Some((pass, rest.split_once("'...")?.0))
        });
        Ok(last.map_or_else(String::new, |(pass, function)| {
            let words = job.words.join(" ");
            format!("Program arguments: {words}\nRunning pass '{pass}' on function '@{function}'\n")
        }))
    }

    /// Compiles with `extra` after the user's options.
    pub(super) fn rerun(&self, extra: &[String]) -> io::Result<Run> {
        Ok(self.attempt(extra)?.run)
    }

    fn attempt(&self, extra: &[String]) -> io::Result<Attempt> {
        let (jobs, mut last) = self.jobs(extra)?;
        for job in jobs {
            let run = self.run(&job)?;
            let has_failed = !run.has_succeeded();
            last = Some(Attempt { job, run });
            if has_failed {
                break;
            }
        }
        last.ok_or_else(|| io::Error::other("the command has nothing to run"))
    }

    /// Where the jobs write. It is emptied before each compilation.
    fn out(&self) -> PathBuf {
        self.scratch.path().join("out")
    }

    /// The user's command with `extra` after its options, which end at `--`, or at clang-cl's `/link`.
    fn with(&self, extra: &[String]) -> Job {
        let ends_options = |word: &String| ["--", "/link", "-link"].contains(&word.as_str());
        let end = self.arguments.iter().position(ends_options).unwrap_or(self.arguments.len());
        let (options, rest) = self.arguments.split_at(end);
        Job { words: [&self.program, options, extra, rest].concat() }
    }

    fn failed_cc1(&self) -> Option<&Job> {
        self.failed.as_ref().filter(|job| job.is_cc1())
    }

    fn is_driver(&self) -> bool {
        self.front_end == FrontEnd::Clang && !self.with(&[]).is_cc1()
    }

    /// The jobs to run, and the run of clang's driver that listed them.
    fn jobs(&self, extra: &[String]) -> io::Result<(Vec<Job>, Option<Attempt>)> {
        let out = self.out();
        if out.exists() {
            fs::remove_dir_all(&out)?;
        }
        fs::create_dir(&out)?;
        let and = |more: &[String]| self.with(&[extra, more].concat());
        let output = ["-o".into(), out.join("out").display().to_string()];
        let (mut jobs, driver) = match self.front_end {
            FrontEnd::Llc => return Ok((vec![and(&output)], None)),
            FrontEnd::Rustc => {
                let output = ["--emit=obj".into(), format!("--out-dir={}", out.display())];
                return Ok((vec![and(&output)], None));
            }
            _ if !self.is_driver() => (vec![and(&output).words], None),
            _ => {
                let job = and(&["-###".into()]);
                let mut run = self.run(&job)?;
                let (listed, said): (Vec<&str>, Vec<&str>) =
                    run.output.lines().partition(|line| line.starts_with(" \""));
                let mut jobs: Vec<_> = listed.into_iter().filter_map(shlex::split).collect();
                run.output = said.join("\n");
                // Older drivers exit with 0 after an error.
                if run.has_succeeded() && run.output.contains("error: ") {
                    run.end = End::Failed;
                }
                jobs.retain(|_| run.has_succeeded());
                (jobs, Some(Attempt { job, run }))
            }
        };
        outputs::redirect(&mut jobs, &out);
        let mut jobs: Vec<Job> = jobs.into_iter().map(|words| Job { words }).collect();
        // What follows the last job that can generate code is of no interest.
        let wants_link = self.failed_cc1().is_none();
        let generates = |job: &Job| job.is_cc1() || wants_link && job.may_link_bitcode();
        jobs.truncate(jobs.iter().rposition(generates).map_or(0, |last| last + 1));
        Ok((jobs, driver))
    }

    /// Each job goes through the wrapper, for its folder and its environment.
    fn run(&self, job: &Job) -> io::Result<Run> {
        if self.wrapper.is_empty() {
            return self.scratch.run(&job.words);
        }
        // A wrapper such as `env -i` takes away the folder for temporary files.
        let temporary = self.scratch.path().display().to_string();
        let shell =
            ["/bin/sh", "-c", r#"export TMPDIR="$0"; exec "$@""#, &temporary].map(String::from);
        self.scratch.run(&[&self.wrapper[..], &shell, &job.words].concat())
    }

    /// Whether the last attempt's output, as assembly or as an object, has a symbol of this name.
    pub(super) fn has_emitted(&self, function: &str) -> io::Result<bool> {
        for entry in fs::read_dir(self.out())? {
            let path = entry?.path();
            let bytes = if path.is_file() { fs::read(path)? } else { Vec::new() };
            let text = String::from_utf8_lossy(&bytes);
            if [":", "\":", "\0"].iter().any(|end| text.contains(&format!("{function}{end}"))) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
