//! Standard output and standard error: colour, progress, diagnostics and the exit status.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use indicatif::ProgressBar;
use selection_dag::{Diagnostic, Dump};

/// After this many, diagnostics are only counted.
const MAX_DIAGNOSTICS: usize = 50;
/// How many characters of a long line are shown on each side of a problem.
const EXCERPT_RADIUS: usize = 60;

/// Why a command stopped.
pub(crate) enum Stop {
    /// Exit 1.
    NothingFound(String),
    /// Exit 2.
    Error(String),
    Output(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

pub(crate) type Outcome<T = ()> = Result<T, Stop>;

/// Writing to it writes to standard output.
pub(crate) struct Console {
    out: BufWriter<Screen>,
    pub(crate) progress: ProgressBar,
    pub(crate) has_color: bool,
    pub(crate) is_terminal: bool,
    pub(crate) is_at_line_start: bool,
    keeps_bytes: bool,
    status: u8,
    diagnostics: usize,
}

/// Standard output, which takes the progress bar away while it writes.
struct Screen(Box<dyn Write>, ProgressBar);

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.suspend(|| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Console {
    pub(crate) fn new(color: clap::ColorChoice) -> Self {
        match color {
            clap::ColorChoice::Auto => {}
            clap::ColorChoice::Always => ColorChoice::Always.write_global(),
            clap::ColorChoice::Never => ColorChoice::Never.write_global(),
        }
        let stdout = io::stdout().lock();
        let (has_color, is_terminal) =
            (AutoStream::choice(&stdout) != ColorChoice::Never, stdout.is_terminal());
        let stream: Box<dyn Write> =
            if has_color { Box::new(AutoStream::always(stdout)) } else { Box::new(stdout) };
        let progress = ProgressBar::hidden();
        let out = BufWriter::with_capacity(64 << 10, Screen(stream, progress.clone()));
        Self {
            out,
            progress,
            has_color,
            is_terminal,
            is_at_line_start: true,
            keeps_bytes: false,
            status: 0,
            diagnostics: 0,
        }
    }

    /// Lets the input's control characters through, so that a dump comes back byte for byte. A
    /// terminal never gets them.
    pub(crate) fn keep_bytes(&mut self) {
        self.keeps_bytes = !self.is_terminal;
    }

    /// Sets exit status 1, for differences or faults.
    pub(crate) fn mark_found(&mut self) {
        self.status = self.status.max(1);
    }

    /// Writes a line to standard error, after the output so far.
    pub(crate) fn note(&mut self, message: impl Display) {
        // A failure to write comes up again at the last flush, or has nowhere to be reported.
        let _ = self.out.flush();
        let text = format!("{message}\n");
        let _ = self.progress.suspend(|| write_tamed(text.as_bytes(), &mut anstream::stderr()));
    }

    /// Reports what is wrong with a dump's text.
    pub(crate) fn diagnose(&mut self, file: &str, dump: &Dump) {
        for diagnostic in dump.diagnostics() {
            self.status = if diagnostic.is_error() { 2 } else { self.status };
            self.diagnostics += 1;
            if self.diagnostics <= MAX_DIAGNOSTICS {
                self.note(render(file, diagnostic));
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
        let (status, message) = match outcome.and_then(|()| Ok(self.out.flush()?)) {
            Ok(()) => return self.status.into(),
            Err(Stop::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
                return self.status.into();
            }
            Err(Stop::Output(error)) => (2, format!("error: cannot write the output: {error}")),
            Err(Stop::Error(message)) => (2, format!("error: {message}")),
            Err(Stop::NothingFound(message)) => (1, message),
        };
        self.note(format!("sdag: {message}"));
        self.status.max(status).into()
    }
}

impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let has_control =
            || bytes.iter().fold(false, |found, byte| found | !matches!(byte, b' '..=b'~' | b'\n'));
        match self.keeps_bytes || !has_control() {
            true => self.out.write_all(bytes)?,
            false => write_tamed(bytes, &mut self.out)?,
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

/// Replaces control characters. An escape is one of our colours: the reader drops the input's.
fn write_tamed(mut bytes: &[u8], out: &mut impl Write) -> io::Result<()> {
    let control_len = |rest: &[u8]| match rest {
        [b'\n' | b'\t' | 0x1b, ..] => None,
        [0..0x20 | 0x7f, ..] => Some(1),
        [0xc2, 0x80..0xa0, ..] => Some(2),
        _ => None,
    };
    while let Some((at, len)) =
        (0..bytes.len()).find_map(|at| Some((at, control_len(&bytes[at..])?)))
    {
        out.write_all(&bytes[..at])?;
        out.write_all("\u{fffd}".as_bytes())?;
        bytes = &bytes[at + len..];
    }
    out.write_all(bytes)
}

fn render(file: &str, diagnostic: &Diagnostic) -> String {
    let (text, offset) = diagnostic.excerpt();
    let (before, after) = text.split_at(offset);
    let start = before.char_indices().nth_back(EXCERPT_RADIUS).map_or(0, |(at, _)| at);
    let before = format!("{}{}", if start > 0 { "..." } else { "" }, &before[start..])
        .replace(['\n', '\t'], " ");
    let after: String = after.chars().take_while(|c| *c != '\n').take(EXCERPT_RADIUS).collect();
    let (level, color) = if diagnostic.is_error() {
        ("error", AnsiColor::Red)
    } else {
        ("warning", AnsiColor::Yellow)
    };
    let (style, padding) = (color.on_default().bold(), " ".repeat(before.chars().count()));
    format!(
        "{file}:{}:{}: {style}{level}{style:#}: {}\n  {before}{after}\n  {padding}{style}^{style:#}",
        diagnostic.line(),
        diagnostic.column(),
        diagnostic.message(),
    )
}
