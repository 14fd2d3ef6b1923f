//! Running an LLVM that has assertions on a module, for its log.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::context::{self, Context};
use super::llvmlite::Llvmlite;
use crate::options::is_standard;
use crate::output::outcome::{Outcome, Stop};
use crate::process::{self, End, Guarded};
use crate::report::llc::{self, Llc};

/// On `isel` alone, a function that GlobalISel selects leaves no trace.
const CHANNELS: &str = "isel,instruction-select";
const REWRITE_CHANNELS: &str =
    ",dagcombine,legalize-types,legalizevectorops,legalizedag,selectiondag";

/// An error in the IR takes this many lines.
const SHOWN_LINES: usize = 4;

/// A module that can be read several times.
pub(crate) struct Module {
    path: PathBuf,
    /// What came from a pipe. The path is then `-`.
    saved: Option<File>,
}

impl Module {
    pub(crate) fn open(path: &Path) -> Outcome<Self> {
        let saved = |saved| Self { path: "-".into(), saved: Some(saved) };
        let module = match is_standard(path) {
            true => process::saved(io::stdin()).map(saved),
            // A name that starts with `-` must not be taken for an option.
            false if path.is_file() => {
                File::open(path).map(|_| Self { path: Path::new(".").join(path), saved: None })
            }
            false => File::open(path).and_then(process::saved).map(saved),
        };
        module.map_err(|error| Stop::Error(format!("cannot read {}: {error}", path.display())))
    }

    pub(crate) fn reader(&self) -> io::Result<File> {
        match self.saved.as_ref() {
            Some(file) => process::from_start(file),
            None => File::open(&self.path),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Program {
    Llc(Llc),
    Llvmlite(Llvmlite),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Compiler {
    pub(super) program: Program,
    /// As llc takes them.
    pub(crate) options: Vec<String>,
    pub(crate) logs_rewrites: bool,
}

impl Compiler {
    /// The same options for each LLVM on this machine that can log.
    pub(crate) fn versions(&self) -> impl Iterator<Item = Self> {
        let llcs =
            llc::installed(self.llc()).into_iter().filter(Llc::has_assertions).map(Program::Llc);
        let programs = llcs.chain(Llvmlite::installed().map(Program::Llvmlite));
        programs.map(|program| Self { program, ..self.clone() })
    }

    pub(crate) fn llc(&self) -> Option<&str> {
        match &self.program {
            Program::Llc(llc) => llc.path.to_str(),
            Program::Llvmlite(_) => None,
        }
    }

    pub(crate) fn version(&self) -> String {
        match &self.program {
            Program::Llc(llc) => llc.version.clone(),
            Program::Llvmlite(llvmlite) => llvmlite.to_string(),
        }
    }

    pub(crate) fn major(&self) -> Option<u32> {
        match &self.program {
            Program::Llc(llc) => llc.major(),
            Program::Llvmlite(llvmlite) => Some(llvmlite.llvm),
        }
    }

    /// Writes the log as it comes.
    pub(crate) fn log(&self, module: &Module, out: &mut dyn Write) -> Outcome {
        let cannot_run =
            |error| Stop::Error(format!("cannot run LLVM {}: {error}", self.version()));
        let printed = NamedTempFile::new().map_err(cannot_run)?;
        let refusal = tempfile::tempfile().map_err(cannot_run)?;
        let mut command =
            self.command(module, printed.path(), Duration::MAX).map_err(cannot_run)?;
        command.stdin(module.reader().map_err(cannot_run)?).stderr(Stdio::piped());
        command.stdout(refusal.try_clone().map_err(cannot_run)?);
        let mut running = Guarded::spawn(&mut command).map_err(cannot_run)?;
        let log = running.child.stderr.take();
        let last =
            log.map(|log| self.relay(log, printed.path(), out)).transpose()?.unwrap_or_default();
        let status = running.child.wait()?;
        if status.success() {
            return Ok(());
        }
        Err(Stop::Error(match process::both_ends(&refusal).map_err(cannot_run)?.trim_end() {
            "" => {
                format!("LLVM failed ({status}); `sdag explain` reads the log, which ends:{last}")
            }
            refusal => refusal.into(),
        }))
    }

    /// The log of a run that can write only in the module's folder, and how the run ended.
    pub(crate) fn log_within(&self, path: &Path, limit: Duration) -> io::Result<(Vec<u8>, End)> {
        let (module, scratch) = (Module { path: path.into(), saved: None }, path.parent());
        let printed = NamedTempFile::new_in(scratch.unwrap_or(path))?;
        let mut command = self.command(&module, printed.path(), limit)?;
        let (end, mut file) = process::run_to_file(&mut command, Stdio::null(), scratch, limit)?;
        let mut log = Vec::new();
        file.rewind()?;
        self.relay(file, printed.path(), &mut log)?;
        Ok((log, end))
    }

    /// By the time that it logs, the module is in the file `printed`, as LLVM prints it.
    fn command(&self, module: &Module, printed: &Path, limit: Duration) -> io::Result<Command> {
        let mut command;
        match &self.program {
            Program::Llc(llc) => {
                // The run that logs reports any failure.
                let mut printer = self.printer(llc);
                printer.arg(&module.path).arg("-o").arg(printed);
                process::run_with(&mut printer, module.reader()?.into(), printed.parent(), limit)?;
                command = Command::new(&llc.path);
                command.args(["-o", if cfg!(windows) { "NUL" } else { "/dev/null" }]);
            }
            Program::Llvmlite(llvmlite) => {
                command = llvmlite.command();
                command.env("SDAG_PRINT_MODULE", printed);
            }
        }
        let more = if self.logs_rewrites { REWRITE_CHANNELS } else { "" };
        command.arg(&module.path).arg(format!("-debug-only={CHANNELS}{more}")).args(&self.options);
        Ok(command)
    }

    /// Has llc stop before its first pass, wherever the options would stop it.
    fn printer(&self, llc: &Llc) -> Command {
        let (mut command, mut words) = (Command::new(&llc.path), self.options.iter());
        while let Some(word) = words.next() {
            if !word.trim_start_matches('-').starts_with("stop-") {
                command.arg(word);
            } else if !word.contains('=') {
                words.next();
            }
        }
        command.arg("-stop-before=pre-isel-intrinsic-lowering");
        command
    }

    fn context(&self, printed: &Path) -> Context {
        let module = fs::read(printed).unwrap_or_default();
        let mut context = Context::new(&String::from_utf8_lossy(&module), &self.options);
        if let Program::Llc(llc) = &self.program {
            // With `-march`, llc compiles for a triple that it does not show.
            let is_known = !module.is_empty() && context::option(&self.options, "march").is_none();
            context.triple = context.triple.or(llc.default_triple.clone()).filter(|_| is_known);
        }
        context
    }

    /// Copies the log, and adds what it leaves out. Returns its last lines, indented.
    fn relay(&self, log: impl Read, printed: &Path, out: &mut dyn Write) -> io::Result<String> {
        let (mut log, mut line, mut last_lines) =
            (BufReader::new(log), Vec::new(), VecDeque::new());
        if log.fill_buf()?.is_empty() {
            return Ok(String::new());
        }
        let context = self.context(printed);
        context.triple.iter().try_for_each(|triple| writeln!(out, "Target: {triple}"))?;
        while log.read_until(b'\n', &mut line)? > 0 {
            out.write_all(&line)?;
            context.line_after(&line).iter().try_for_each(|line| out.write_all(line.as_bytes()))?;
            // What a compiler that hangs has said so far must not stay in our buffer.
            if log.buffer().is_empty() {
                out.flush()?;
            }
            last_lines.push_back(std::mem::take(&mut line));
            last_lines.drain(..last_lines.len().saturating_sub(SHOWN_LINES));
        }
        let indented = |line: &Vec<u8>| format!("\n  {}", String::from_utf8_lossy(line).trim_end());
        Ok(last_lines.iter().map(indented).collect())
    }
}
