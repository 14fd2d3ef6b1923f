//! Writing to standard output and standard error, in order and around the progress bar.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Seek, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use indicatif::ProgressBar;
use selection_dag::Dump;
use tempfile::SpooledTempFile;

use super::controls::{visible, visible_but_for_escapes};
use super::diagnostic::render;
use super::outcome::{Outcome, Status, Stop};

/// After this many, diagnostics are only counted.
const MAX_DIAGNOSTICS: usize = 50;

/// Output that is held back goes to a temporary file when it is longer than this.
const MAX_HELD_BYTES: usize = 16 << 20;

/// Writing to it writes to standard output.
pub(crate) struct Console {
    out: BufWriter<Screen>,
    held: Option<BufWriter<SpooledTempFile>>,
    pub(crate) progress: ProgressBar,
    has_color: bool,
    pub(crate) is_terminal: bool,
    pub(crate) is_at_line_start: bool,
    keeps_bytes: bool,
    /// Whether the escape codes that are being written are ours.
    is_painting: bool,
    status: Status,
    diagnostics: usize,
}

/// Standard output, which takes the progress bar away while it writes.
struct Screen {
    stream: Box<dyn Write>,
    progress: ProgressBar,
}

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.progress.suspend(|| self.stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

impl Console {
    pub(crate) fn new() -> Self {
        let stdout = io::stdout().lock();
        let (has_color, is_terminal) =
            (AutoStream::choice(&stdout) != ColorChoice::Never, stdout.is_terminal());
        let stream: Box<dyn Write> =
            if has_color { Box::new(AutoStream::always(stdout)) } else { Box::new(stdout) };
        let progress = ProgressBar::hidden();
        let out = BufWriter::with_capacity(64 << 10, Screen { stream, progress: progress.clone() });
        Self {
            out,
            held: None,
            progress,
            has_color,
            is_terminal,
            is_at_line_start: true,
            keeps_bytes: false,
            is_painting: false,
            status: Status::Done,
            diagnostics: 0,
        }
    }

    /// Lets the input's control characters through, so that a dump comes back byte for byte. A
    /// terminal never gets them.
    pub(crate) fn keep_bytes(&mut self) {
        self.keeps_bytes = !self.is_terminal;
    }

    /// Writes what `text` gives, in colour if that is on. If the input has escape codes of its own,
    /// it gets none of ours, so that the input's can be shown for what they are.
    pub(crate) fn paint<T: Display>(&mut self, text: impl Fn(bool) -> T) -> io::Result<()> {
        if !self.has_color || text(false).to_string().contains('\x1b') {
            return write!(self, "{}", text(false));
        }
        self.is_painting = true;
        let result = write!(self, "{}", text(true));
        self.is_painting = false;
        result
    }

    /// Writes bytes that a program will read, such as JSON.
    pub(crate) fn write_exactly(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.keep_bytes();
        self.write_all(bytes)
    }

    /// Holds back what is written from now on, so that something can still be put before it.
    pub(crate) fn hold(&mut self) {
        self.held = Some(BufWriter::new(SpooledTempFile::new(MAX_HELD_BYTES)));
    }

    /// Writes `first`, and then what was held back.
    pub(crate) fn release(&mut self, first: impl Display) -> io::Result<()> {
        let Some(held) = self.held.take() else { return Ok(()) };
        write!(self, "{first}")?;
        let mut held = held.into_inner()?;
        held.rewind()?;
        io::copy(&mut held, &mut self.out).map(drop)
    }

    /// Sets exit status 1, for differences or faults.
    pub(crate) fn mark_found(&mut self) {
        self.mark(Status::Negative);
    }

    pub(crate) fn mark(&mut self, status: Status) {
        self.status = self.status.max(status);
    }

    /// Writes a line to standard error, after the output so far.
    pub(crate) fn note(&mut self, message: impl Display) {
        self.note_painted(&visible(&message.to_string()));
    }

    fn note_painted(&mut self, message: &str) {
        // A failure to write comes up again at the last flush, or has nowhere to be reported.
        let _ = self.out.flush();
        let _ = self.progress.suspend(|| writeln!(anstream::stderr(), "{message}"));
    }

    /// Reports what is wrong with a dump's text.
    pub(crate) fn diagnose(&mut self, file: &str, dump: &Dump) {
        for diagnostic in dump.diagnostics() {
            self.status = if diagnostic.is_error() { Status::Error } else { self.status };
            self.diagnostics += 1;
            if self.diagnostics <= MAX_DIAGNOSTICS {
                self.note_painted(&render(file, diagnostic));
            }
        }
    }

    pub(crate) fn finish(mut self, outcome: Outcome) -> ExitCode {
        self.progress.finish_and_clear();
        if self.diagnostics > MAX_DIAGNOSTICS {
            self.note(format!(
                "sdag: {} more problems are not shown",
                self.diagnostics - MAX_DIAGNOSTICS
            ));
        }
        let stop = outcome.and_then(|()| Ok(self.out.flush()?)).err();
        if let Some((status, message)) = stop.and_then(Stop::report) {
            self.note(format!("sdag: {message}"));
            self.status = self.status.max(status);
        }
        self.status.into()
    }
}

impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let has_control =
            || bytes.iter().fold(false, |found, byte| found | !matches!(byte, b' '..=b'~' | b'\n'));
        let out: &mut dyn Write = match &mut self.held {
            Some(held) => held,
            None => &mut self.out,
        };
        match self.keeps_bytes || !has_control() {
            true => out.write_all(bytes)?,
            false => {
                let show = if self.is_painting { visible_but_for_escapes } else { visible };
                let text = show(&String::from_utf8_lossy(bytes));
                out.write_all(text.as_bytes())?;
            }
        }
        self.is_at_line_start = bytes.last().map_or(self.is_at_line_start, |last| *last == b'\n');
        if self.is_terminal && self.is_at_line_start {
            self.out.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
