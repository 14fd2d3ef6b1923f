//! Running other programs: within limits, and so that none outlives `sdag`.

use std::env;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::{interrupt, sandbox};

/// How often a run is looked at. A small one takes ten times as long.
const POLL: Duration = Duration::from_millis(2);
/// A run that prints more is ended. Until then its output is on disk.
pub(crate) const MAX_OUTPUT_BYTES: u64 = 256 << 20;
/// How much is read of each end of a long output. An error with its backtrace takes a tenth of it.
const KEPT_BYTES: u64 = 256 << 10;

/// A child, which ends with all of its own children when this is dropped or `sdag` dies.
pub(crate) struct Guarded {
    pub(crate) child: Child,
    /// Leads the child's process group, and kills it when its standard input closes. Unlike a
    /// signal handler, that also works when `sdag` is killed outright.
    #[cfg(unix)]
    guard: Child,
}

impl Guarded {
    #[cfg(unix)]
    pub(crate) fn spawn(command: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        let mut guard = Command::new("/bin/sh");
        guard.args(["-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"]).process_group(0);
        guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut guard = guard.spawn()?;
        match command.process_group(guard.id().cast_signed()).spawn() {
            Ok(child) => Ok(Self { child, guard }),
            Err(error) => guard.wait().and(Err(error)),
        }
    }

    #[cfg(not(unix))]
    pub(crate) fn spawn(command: &mut Command) -> io::Result<Self> {
        Ok(Self { child: command.spawn()? })
    }
}

impl Drop for Guarded {
    /// Each step fails only if there is nothing left to end.
    fn drop(&mut self) {
        // Waiting closes the guard's standard input.
        #[cfg(unix)]
        let _ = self.guard.wait();
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum End {
    Succeeded,
    Failed,
    TimedOut,
    Flooded,
}

pub(crate) struct Run {
    pub(crate) end: End,
    /// Standard output and standard error together, without the middle if they are long.
    pub(crate) output: String,
}

impl Run {
    pub(crate) fn has_succeeded(&self) -> bool {
        self.end == End::Succeeded
    }
}

/// Runs `command` with no standard input.
pub(crate) fn run(command: &mut Command, limit: Duration) -> io::Result<Run> {
    run_with(command, Stdio::null(), None, limit)
}

/// With a `scratch` folder, the command keeps its temporary files there, and can write nowhere else.
pub(crate) fn run_with(
    command: &mut Command,
    input: Stdio,
    scratch: Option<&Path>,
    limit: Duration,
) -> io::Result<Run> {
    let (end, log) = run_to_file(command, input, scratch, limit)?;
    Ok(Run { end, output: both_ends(&log)? })
}

/// As `run_with`, with all of the output.
pub(crate) fn run_to_file(
    command: &mut Command,
    input: Stdio,
    scratch: Option<&Path>,
    limit: Duration,
) -> io::Result<(End, File)> {
    // Unlike a pipe, a file cannot fill up, or be held open by a child's child.
    let log = tempfile::tempfile()?;
    command.stdin(input).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let mut running = match scratch {
        Some(folder) => {
            command.envs(["TMPDIR", "TMP"].map(|name| (name, folder)));
            sandbox::writing_only_in(folder, || Guarded::spawn(command))?
        }
        None => Guarded::spawn(command)?,
    };
    let start = Instant::now();
    let end = loop {
        if interrupt::is_pending() {
            return Err(io::ErrorKind::Interrupted.into());
        } else if let Some(status) = running.child.try_wait()? {
            break if status.success() { End::Succeeded } else { End::Failed };
        } else if start.elapsed() > limit {
            break End::TimedOut;
        } else if log.metadata()?.len() > MAX_OUTPUT_BYTES {
            break End::Flooded;
        }
        std::thread::sleep(POLL);
    };
    Ok((end, log))
}

pub(crate) fn both_ends(mut log: &File) -> io::Result<String> {
    let mut bytes = Vec::new();
    log.rewind()?;
    log.take(KEPT_BYTES).read_to_end(&mut bytes)?;
    let last_part = log.metadata()?.len().saturating_sub(KEPT_BYTES);
    if last_part > KEPT_BYTES {
        log.seek(SeekFrom::Start(last_part))?;
        bytes.extend(b"\n[...]\n");
    }
    log.take(KEPT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// A copy of a pipe, which several runs can read, and from outside the terminal's group.
pub(crate) fn saved(mut input: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut input, &mut file)?;
    file.rewind()?;
    Ok(file)
}

/// Another handle of a [`saved`] file, which reads it from its start.
pub(crate) fn from_start(mut file: &File) -> io::Result<File> {
    file.rewind()?;
    file.try_clone()
}

/// The file that a word names as a program.
pub(crate) fn find_program(word: &str) -> Option<PathBuf> {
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
