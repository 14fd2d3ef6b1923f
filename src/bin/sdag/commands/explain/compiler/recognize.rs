//! Finding the compiler in a command, by asking.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use selection_dag::FrontEnd;

use super::command;
use crate::process;

/// Wrappers and their options, such as `rustup run stable`, are seldom more words than this.
const MAX_WRAPPER_WORDS: usize = 12;

/// A command of a compiler whose options are known.
pub(in crate::commands::explain) struct Recognized {
    pub(super) front_end: FrontEnd,
    /// The words that start it, such as `env X=1 rustc`.
    pub(super) program: Vec<String>,
    /// With each file of options (`@FILE`) read.
    pub(super) arguments: Vec<String>,
}

/// The file that a word names as a program.
pub(in crate::commands::explain) fn find_program(word: &str) -> Option<PathBuf> {
    let is_program = |path: &PathBuf| {
        let Ok(data) = path.metadata() else { return false };
        #[cfg(unix)]
        return data.is_file() && std::os::unix::fs::MetadataExt::mode(&data) & 0o111 != 0;
        #[cfg(not(unix))]
        return data.is_file();
    };
    let folders = match Path::new(word).components().count() {
        1 => env::split_paths(&env::var_os("PATH")?).collect(),
        _ => vec![PathBuf::new()],
    };
    let names = [word.to_owned(), format!("{word}{}", env::consts::EXE_SUFFIX)];
    folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))).find(is_program)
}

fn ask(program: &[String], limit: Duration) -> io::Result<Option<FrontEnd>> {
    let answer = |question| process::run(command(program).arg(question), limit);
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

/// The words in `@FILE`. rustc has one on each line, and the others quote as a shell does.
fn options_in(word: &str, front_end: FrontEnd) -> Option<Vec<String>> {
    let text = fs::read_to_string(word.strip_prefix('@')?).ok()?;
    match front_end {
        FrontEnd::Rustc => Some(text.lines().map(String::from).collect()),
        // clang-cl quotes as Windows does, and is left to read such a file itself.
        FrontEnd::Clang if text.contains('\\') => None,
        _ => shlex::split(&text),
    }
}

impl Recognized {
    /// The inner error says why the command cannot be varied.
    pub(in crate::commands::explain) fn new(
        words: &[String],
        limit: Duration,
    ) -> io::Result<Result<Self, String>> {
        let ends = (1..=words.len().min(MAX_WRAPPER_WORDS + 1))
            .filter(|end| find_program(&words[end - 1]).is_some());
        for (program, arguments) in ends.map(|end| words.split_at(end)) {
            let Some(front_end) = ask(program, limit)? else { continue };
            let read = |word: &String| options_in(word, front_end).unwrap_or(vec![word.clone()]);
            let arguments: Vec<String> = arguments.iter().flat_map(read).collect();
            let unread = arguments.iter().find(|word| word.starts_with('@'));
            return Ok(match unread.filter(|_| front_end != FrontEnd::Clang) {
                Some(file) => Err(format!("{file} may name files that a rerun would overwrite")),
                None => Ok(Self { front_end, program: program.into(), arguments }),
            });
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
        names_it || self.front_end == FrontEnd::Llc && !operands.iter().any(|word| is_module(word))
    }
}

/// Whether an argument of llc is its input.
pub(super) fn is_module(word: &str) -> bool {
    let is_named_so = word.ends_with(".ll") || word.ends_with(".bc");
    word == "-" || !word.starts_with('-') && (is_named_so || Path::new(word).is_file())
}
