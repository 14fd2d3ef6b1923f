//! Finding the compiler in a command, by asking.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use selection_dag::FrontEnd;

use super::response_files;
use super::scratch::Scratch;
use crate::process::find_program;

/// Wrappers and their options, such as `rustup run stable`, are seldom more words than this.
const MAX_WRAPPER_WORDS: usize = 12;

/// A command of a compiler whose options are known.
pub(in crate::commands::explain) struct Recognized {
    pub(super) front_end: FrontEnd,
    /// The words before it, such as `env -C sub`, if they can start any program.
    pub(super) wrapper: Vec<String>,
    /// The folder that the compiler runs in.
    pub(super) folder: PathBuf,
    /// The compiler, after any wrapper that can start nothing else.
    pub(super) program: Vec<String>,
    /// With each file of options (`@FILE`) read.
    pub(super) arguments: Vec<String>,
}

fn ask(program: &[String], scratch: &Scratch) -> io::Result<Option<FrontEnd>> {
    let answer = |question: &str| scratch.run(&[program, &[question.into()]].concat());
    let version = answer("--version")?;
    let has_line = |fits: fn(&str) -> bool| version.output.lines().any(fits);
    Ok(if !version.has_succeeded() {
        None
    } else if has_line(|line| line.starts_with("rustc ")) {
        Some(FrontEnd::Rustc)
    } else if has_line(|line| line.contains("clang version ")) {
        Some(FrontEnd::Clang)
    } else if has_line(|line| line.contains("LLVM version ")) {
        // All of LLVM's tools give the same version.
        answer("--help")?.output.contains("llvm system compiler").then_some(FrontEnd::Llc)
    } else {
        None
    })
}

/// The folder in which `wrapper` starts a program, if it starts any and adds no words.
fn folder_behind(wrapper: &[String], scratch: &Scratch) -> io::Result<Option<PathBuf>> {
    if wrapper.is_empty() {
        return Ok(None);
    }
    let question = ["/bin/sh", "-c", "test $# = 0 && pwd", "sh"].map(String::from);
    let answer = scratch.run(&[wrapper, &question].concat())?;
    let mut lines = answer.output.lines().map(PathBuf::from).filter(|_| answer.has_succeeded());
    Ok(lines.find(|folder| folder.is_absolute() && folder.is_dir()))
}

/// Whether clang or llc would read a response file by the rules of Windows.
fn quotes_as_windows(compiler: &str, arguments: &[String]) -> bool {
    let asks = |word: &String| word == "--driver-mode=cl" || word == "--rsp-quoting=windows";
    let name = Path::new(compiler).file_stem().unwrap_or_default().to_string_lossy();
    cfg!(windows) || name.split('-').any(|part| part == "cl") || arguments.iter().any(asks)
}

impl Recognized {
    /// The inner error says why the command cannot be varied.
    pub(in crate::commands::explain) fn new(
        words: &[String],
        limit: Duration,
    ) -> io::Result<Result<Self, String>> {
        let scratch = Scratch::new(None, limit)?;
        // sccache would start a server, which outlives us and could then write nothing for the user.
        let is_sccache =
            |word: &String| Path::new(word).file_stem().is_some_and(|name| name == "sccache");
        let mut words = words.to_vec();
        if let Some(at) = words
            .windows(2)
            .take(MAX_WRAPPER_WORDS)
            .position(|pair| is_sccache(&pair[0]) && find_program(&pair[1]).is_some())
        {
            words.remove(at);
        }
        // A wrapper can change the folder and the path, so that only it finds the compiler.
        let may_be_program = |word: &str| {
            let name = word.rsplit('/').next().filter(|_| !word.contains('=')).unwrap_or("");
            find_program(word).is_some()
                || ["llc", "clang", "rustc"].iter().any(|start| name.starts_with(start))
        };
        let ends = (1..=words.len().min(MAX_WRAPPER_WORDS + 1))
            .filter(|end| may_be_program(&words[end - 1]));
        for (start, arguments) in ends.map(|end| words.split_at(end)) {
            let Some(front_end) = ask(start, &scratch)? else { continue };
            let last = start.len() - 1;
            let folder = folder_behind(&start[..last], &scratch)?;
            let (wrapper, program) = start.split_at(if folder.is_some() { last } else { 0 });
            let folder = folder.unwrap_or_default();
            let arguments =
                if front_end != FrontEnd::Rustc && quotes_as_windows(&start[last], arguments) {
                    arguments.into()
                } else {
                    response_files::expand(arguments, front_end, &folder, &[])
                };
            let (wrapper, program) = (wrapper.into(), program.into());
            return Ok(Ok(Self { front_end, wrapper, folder, program, arguments }));
        }
        Ok(Err(format!(
            "{} does not answer --version as llc, clang or rustc does. Give the compiler's own \
             command, which a build shows with -v",
            words[0]
        )))
    }

    pub(in crate::commands::explain) fn reads_standard_input(&self) -> bool {
        let operands = super::outputs::without_outputs(&self.arguments, self.front_end);
        let names_it = operands.iter().any(|word| word == "-" || word == "/dev/stdin");
        let may_name_module =
            |word: &String| word.starts_with('@') || is_module(word, &self.folder);
        names_it || self.front_end == FrontEnd::Llc && !operands.iter().any(may_name_module)
    }
}

/// Whether an argument of llc is its input.
pub(super) fn is_module(word: &str, folder: &Path) -> bool {
    let is_named_so = word.ends_with(".ll") || word.ends_with(".bc");
    word == "-" || !word.starts_with('-') && (is_named_so || folder.join(word).is_file())
}
