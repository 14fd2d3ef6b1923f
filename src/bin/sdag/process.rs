//! Running a program for a limited time, and leaving none of its children behind.

use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::interrupt;

/// How often a run is looked at. A small one takes ten times as long.
const POLL: Duration = Duration::from_millis(2);
/// A run that prints more is taken for one that hangs.
const MAX_OUTPUT_BYTES: u64 = 256 << 20;

pub(super) struct Run {
    pub(super) has_succeeded: bool,
    pub(super) has_timed_out: bool,
    /// Standard output and standard error together.
    pub(super) output: String,
}

pub(super) fn run(command: &mut Command, limit: Duration) -> io::Result<Run> {
    // Unlike a pipe, a file cannot fill up, or be held open by a child's child.
    let mut log = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let (mut child, start) = (command.spawn()?, Instant::now());
    let status = loop {
        let is_over = start.elapsed() > limit
            || interrupt::is_pending()
            || log.metadata().is_ok_and(|it| it.len() > MAX_OUTPUT_BYTES);
        match child.try_wait() {
            Ok(None) if !is_over => std::thread::sleep(POLL),
            status => break status,
        }
    };
    kill_all(&mut child);
    if interrupt::is_pending() {
        return Err(io::ErrorKind::Interrupted.into());
    }
    let (status, mut bytes) = (status?, Vec::new());
    log.seek(SeekFrom::Start(0))?;
    log.read_to_end(&mut bytes)?;
    Ok(Run {
        has_succeeded: status.is_some_and(|status| status.success()),
        has_timed_out: status.is_none(),
        output: String::from_utf8_lossy(&bytes).into_owned(),
    })
}

/// Each step fails if there is nothing left to end.
fn kill_all(child: &mut Child) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    let _ = child.kill();
    let _ = child.wait();
}
