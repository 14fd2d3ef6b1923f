//! Running a user's command so that it writes only in a temporary folder.
//!
//! The command runs in the user's folder, so it finds its inputs as it always does. The system refuses
//! it any write outside ours. Where such a refusal stops it, trials find the word that asked for the
//! file, and that word is changed from then on.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tempfile::TempDir;

use super::command;
use crate::commands::explain::symptom::failures_in;
use crate::process::{self, Run};

const REFUSED: &str = "Permission denied";

pub(super) struct Scratch {
    folder: TempDir,
    limit: Duration,
    /// A copy of standard input, if the command reads it.
    pub(super) input: Option<File>,
    /// A backtrace with symbols takes longer than the compilation.
    pub(super) wants_symbols: bool,
    /// Each word that was found to write a file, and the word that takes its place, if any.
    outputs: RefCell<HashMap<String, Option<String>>>,
}

/// The line that reports a refused write, if that is why the run failed.
pub(in crate::commands::explain) fn refusal_in(run: &Run) -> Option<&str> {
    let line = run.output.lines().find(|line| line.contains(REFUSED))?;
    (!run.has_succeeded() && !has_crashed(run)).then_some(line)
}

fn has_crashed(run: &Run) -> bool {
    failures_in(&run.output).iter().any(|failure| !failure.message().contains(REFUSED))
}

/// The part of a word that could name a file: all of an operand, or the end of `-a=b`.
fn value_in(word: &str) -> Option<&str> {
    let value = word.rsplit_once('=').map(|(_, value)| value);
    value.or((!word.starts_with('-')).then_some(word)).filter(|value| !value.is_empty())
}

/// `word`, with the `path` that it ends in moved to the folder `place`.
fn moved(word: &str, path: &str, place: &Path) -> String {
    let name = Path::new(path).file_name().filter(|_| !Path::new(path).is_dir());
    format!(
        "{}{}",
        &word[..word.len() - path.len()],
        place.join(name.unwrap_or_default()).display()
    )
}

impl Scratch {
    pub(super) fn new(input: Option<File>, limit: Duration) -> io::Result<Self> {
        let (folder, outputs) = (tempfile::tempdir()?, RefCell::default());
        Ok(Self { folder, limit, input, wants_symbols: true, outputs })
    }

    pub(super) fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Whether a word was found to write a file.
    pub(super) fn is_output(&self, word: &str) -> bool {
        self.outputs.borrow().contains_key(word)
    }

    pub(super) fn run(&self, words: &[String]) -> io::Result<Run> {
        let mut run = self.run_once(words)?;
        // Each turn settles one more word.
        while let Some(refusal) = refusal_in(&run)
            && let Some(further) = self.find_output(words, refusal)?
        {
            run = further;
        }
        Ok(run)
    }

    /// Moves or drops one word after another, and returns the first run that gets past the refusal.
    fn find_output(&self, words: &[String], refusal: &str) -> io::Result<Option<Run>> {
        let is_named = |word: &&String| value_in(word).is_some_and(|path| refusal.contains(path));
        let (named, mut others): (Vec<_>, Vec<_>) =
            words[1..].iter().filter(|word| !self.is_output(word)).partition(is_named);
        // Clang names each file that it cannot write, and succeeds without a word that asks for code.
        if words.iter().any(|word| word == "-cc1" || word == "-###") {
            others.clear();
        }
        for word in named.iter().chain(&others) {
            let place = tempfile::tempdir_in(self.path())?.keep();
            let moved = value_in(word).map(|path| moved(word, path, &place));
            let changes = moved.map(Some).into_iter().chain(word.starts_with('-').then_some(None));
            for change in changes {
                let is_moved = change.is_some();
                self.outputs.borrow_mut().insert(word.to_string(), change);
                let run = self.run_once(words)?;
                // A wrong change can also make it crash before the write, so that alone proves nothing.
                let is_likely = is_named(word) || fs::read_dir(&place)?.next().is_some();
                let got_further =
                    has_crashed(&run) || refusal_in(&run).is_some_and(|next| next != refusal);
                if run.has_succeeded() || is_moved && is_likely && got_further {
                    return Ok(Some(run));
                }
            }
            self.outputs.borrow_mut().remove(*word);
        }
        Ok(None)
    }

    fn run_once(&self, words: &[String]) -> io::Result<Run> {
        let outputs = self.outputs.borrow();
        let changed = |word| outputs.get(word).map_or(Some(word), Option::as_ref);
        let mut command = command(&words.iter().filter_map(changed).collect::<Vec<_>>());
        // GNU's tools translate a refusal, and wrappers such as ccache must be able to write a cache.
        command.env("LANGUAGE", "en").env("XDG_CACHE_HOME", self.path()).env("RUSTC_ICE", "0");
        command.envs((!self.wants_symbols).then_some(("LLVM_DISABLE_SYMBOLIZATION", "1")));
        let input = match self.input.as_ref() {
            Some(file) => process::from_start(file)?.into(),
            None => Stdio::null(),
        };
        process::run_with(&mut command, input, Some(self.path()), self.limit)
    }
}
