//! Opening a file or standard input, whether plain, gzipped or our own JSON.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, IsTerminal, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use flate2::read::MultiGzDecoder;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use selection_dag::{Dump, Reader};

use crate::console::{Console, Outcome, Stop};
use crate::json;

const BUFFER_BYTES: usize = 64 << 10;
/// A shorter read shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);

/// The DAGs of one input.
pub(crate) struct Input {
    pub(crate) name: String,
    pub(crate) reader: Reader<Box<dyn BufRead + Send>>,
}

pub(crate) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

impl Input {
    pub(crate) fn open(path: &Path, console: &mut Console) -> Outcome<Self> {
        let name = if is_stdin(path) { "<stdin>".into() } else { path.display().to_string() };
        if is_stdin(path) && io::stdin().is_terminal() {
            console.note("sdag: reading standard input; paste the text, then press Ctrl-D");
        }
        let text = open_text(path, &console.progress);
        let text = text.map_err(|error| Stop::Error(format!("cannot read {name}: {error}")))?;
        Ok(Self { name, reader: Reader::new(text) })
    }

    pub(crate) fn with_events(self) -> Self {
        Self { reader: self.reader.with_events(), ..self }
    }
}

impl Iterator for Input {
    type Item = Outcome<Dump>;

    fn next(&mut self) -> Option<Self::Item> {
        let dump = self.reader.next()?;
        Some(dump.map_err(|error| Stop::Error(format!("cannot read {}: {error}", self.name))))
    }
}

fn open_text(path: &Path, bar: &ProgressBar) -> io::Result<Box<dyn BufRead + Send>> {
    let mut bytes: Box<dyn Read + Send> = if is_stdin(path) {
        Box::new(io::stdin())
    } else {
        let file = File::open(path)?;
        bar.set_length(bar.length().unwrap_or(0) + file.metadata()?.len());
        Box::new(file)
    };
    let is_typed = is_stdin(path) && io::stdin().is_terminal();
    if io::stderr().is_terminal() && !is_typed {
        bytes = Box::new(Progress { bytes, bar: bar.clone(), start: Some(Instant::now()) });
    }
    if starts_with(&mut bytes, &[0x1f, 0x8b])? {
        bytes = Box::new(MultiGzDecoder::new(bytes));
    }
    // PowerShell saves what it redirects as UTF-16, or as UTF-8 with a byte-order mark.
    if starts_with(&mut bytes, b"\xff\xfe{\0\"\0v\0e\0r\0s\0i\0o\0n\0\"\0")? {
        let mut all = Vec::new();
        bytes.read_to_end(&mut all)?;
        let units: Vec<u16> =
            all.chunks_exact(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]])).collect();
        bytes = Box::new(Cursor::new(String::from_utf16_lossy(&units)));
    }
    let marked = format!("\u{feff}{}", json::START);
    if starts_with(&mut bytes, json::START.as_bytes())?
        || starts_with(&mut bytes, marked.as_bytes())?
    {
        bytes = Box::new(json::AsText::new(BufReader::new(bytes)));
    }
    Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, bytes)))
}

/// Looks at the first bytes, and puts them back.
fn starts_with(bytes: &mut Box<dyn Read + Send>, magic: &[u8]) -> io::Result<bool> {
    let mut start = Vec::new();
    bytes.by_ref().take(magic.len() as u64).read_to_end(&mut start)?;
    let found = start == magic;
    let rest = std::mem::replace(bytes, Box::new(io::empty()));
    // A terminal that has reported the end of its input would wait for more if asked again.
    let limit = if start.len() < magic.len() { 0 } else { u64::MAX };
    *bytes = Box::new(Cursor::new(start).chain(rest.take(limit)));
    Ok(found)
}

struct Progress {
    bytes: Box<dyn Read + Send>,
    bar: ProgressBar,
    /// Until the bar is shown.
    start: Option<Instant>,
}

impl Read for Progress {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.start.take_if(|start| start.elapsed() > PATIENCE).is_some() {
            let template = match self.bar.length() {
                Some(1..) => "reading {bar:30} {bytes} of {total_bytes}",
                _ => "reading {spinner} {bytes}",
            };
            self.bar.set_style(ProgressStyle::with_template(template).map_err(io::Error::other)?);
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        let len = self.bytes.read(buffer)?;
        self.bar.inc(len as u64);
        Ok(len)
    }
}
