//! Running other programs: within limits, and so that none outlives `sdag`.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::interrupt;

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
    run_with(command, Stdio::null(), limit)
}

pub(crate) fn run_with(command: &mut Command, input: Stdio, limit: Duration) -> io::Result<Run> {
    // Unlike a pipe, a file cannot fill up, or be held open by a child's child.
    let log = tempfile::tempfile()?;
    command.stdin(input).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let (mut running, start) = (Guarded::spawn(command)?, Instant::now());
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
    drop(running);
    Ok(Run { end, output: both_ends(&log)? })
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

/// A copy of standard input, which several runs can read, and from outside the terminal's group.
pub(crate) fn saved_input() -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut io::stdin(), &mut file)?;
    file.rewind()?;
    Ok(file)
}
