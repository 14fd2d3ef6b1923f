//! Opening a file or standard input, whether plain, gzipped or our own JSON.

mod gzip;
mod json;
pub(crate) mod pipeline;
pub(crate) mod select;
pub(crate) mod target;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Cursor, IsTerminal, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use selection_dag::{Dump, Reader};

use crate::options::is_standard;
use crate::output::console::Console;
use crate::output::file::is_same_file;
use crate::output::outcome::{Outcome, Stop};

/// A shorter read shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);

type Bytes = Box<dyn Read + Send>;

/// The DAGs of one input.
pub(crate) struct Input {
    pub(crate) name: String,
    pub(crate) reader: Reader<BufReader<Bytes>>,
    /// Whether it is a regular file, which never keeps a reader waiting.
    is_file: bool,
}

impl Input {
    pub(crate) fn open(path: &Path, console: &mut Console) -> Outcome<Self> {
        Self::open_with(path, console, Ok)
    }

    /// Opens an input for a first look, and says how to read it again after that has reached its end.
    /// What comes from a pipe waits in a temporary file.
    pub(crate) fn open_twice(path: &Path, console: &mut Console) -> Outcome<(Self, Again)> {
        let mut copy = None;
        let first = Self::open_with(path, console, |text| {
            if !is_standard(path) && path.is_file() {
                return Ok(text);
            }
            let file = tempfile::tempfile()?;
            copy = Some(file.try_clone()?);
            Ok(Box::new(Copying { text, file }))
        })?;
        let again = Again { path: path.into(), name: first.name.clone(), copy };
        Ok((first, again))
    }

    fn open_with(
        path: &Path,
        console: &mut Console,
        wrap: impl FnOnce(Bytes) -> io::Result<Bytes>,
    ) -> Outcome<Self> {
        let name = if is_standard(path) { "<stdin>".into() } else { path.display().to_string() };
        if is_standard(path) && io::stdin().is_terminal() {
            console.note("sdag: reading standard input; paste the text, then press Ctrl-D");
        }
        if is_same_file(path, Path::new("-")) {
            return Err(Stop::Error(format!(
                "{name} is also the output; send that to another file"
            )));
        }
        let text = open_text(path, &console.progress).and_then(wrap);
        let text = text.map_err(|error| cannot_read(&name, error))?;
        let is_file = !is_standard(path) && path.is_file();
        Ok(Self { name, reader: Reader::new(BufReader::new(text)), is_file })
    }

    /// A log that a compiler is writing, or has written.
    pub(crate) fn of_log(name: String, log: impl Read + Send + 'static) -> Self {
        Self { name, reader: Reader::new(BufReader::new(Box::new(log))), is_file: false }
    }

    pub(crate) fn with_events(self) -> Self {
        Self { reader: self.reader.with_events(), ..self }
    }

    pub(crate) fn with_branch_targets(self) -> Self {
        Self { reader: self.reader.with_branch_targets(), ..self }
    }
}

/// The second reading of an input.
pub(crate) struct Again {
    path: PathBuf,
    name: String,
    copy: Option<File>,
}

impl Again {
    pub(crate) fn open(self, console: &mut Console) -> Outcome<Input> {
        let Self { path, name, copy } = self;
        let Some(mut copy) = copy else { return Input::open(&path, console) };
        copy.rewind().map_err(|error| cannot_read(&name, error))?;
        Ok(Input { name, reader: Reader::new(BufReader::new(Box::new(copy))), is_file: true })
    }
}

/// Keeps what is read in a file.
struct Copying {
    text: Bytes,
    file: File,
}

impl Read for Copying {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.text.read(buffer)?;
        self.file.write_all(&buffer[..len])?;
        Ok(len)
    }
}

impl Iterator for Input {
    type Item = Outcome<Dump>;

    fn next(&mut self) -> Option<Self::Item> {
        let dump = self.reader.next()?;
        Some(dump.map_err(|error| cannot_read(&self.name, error)))
    }
}

pub(crate) fn cannot_read(name: &str, error: impl Display) -> Stop {
    Stop::Error(format!("cannot read {name}: {error}"))
}

fn open_text(path: &Path, bar: &ProgressBar) -> io::Result<Bytes> {
    let mut bytes: Bytes = if is_standard(path) {
        Box::new(io::stdin())
    } else {
        let file = File::open(path)?;
        bar.set_length(bar.length().unwrap_or(0) + file.metadata()?.len());
        Box::new(file)
    };
    let is_typed = is_standard(path) && io::stdin().is_terminal();
    if io::stderr().is_terminal() && !is_typed {
        bytes = Box::new(Progress { bytes, bar: bar.clone(), start: Some(Instant::now()) });
    }
    let mut start = Vec::new();
    let mut bytes = UntilEnd(Some(bytes));
    bytes.by_ref().take(gzip::MAGIC.len() as u64).read_to_end(&mut start)?;
    let is_gzip = start == gzip::MAGIC;
    let mut bytes: Bytes = Box::new(Cursor::new(start).chain(bytes));
    if is_gzip {
        bytes = Box::new(gzip::Members::new(BufReader::new(bytes)));
    }
    // PowerShell saves JSON as UTF-16 too, so it is decoded before it can be recognised.
    json::as_log(Box::new(decoded(bytes)))
}

/// UTF-16 becomes UTF-8, and a byte order mark is dropped.
fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// A whole file, which may be UTF-16 as Windows' tools save it.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    decoded(File::open(path)?).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// A terminal that has reported the end of its input would wait for more if asked again.
struct UntilEnd(Option<Bytes>);

impl Read for UntilEnd {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.0.as_mut().map_or(Ok(0), |bytes| bytes.read(buffer))?;
        self.0.take_if(|_| len == 0 && !buffer.is_empty());
        Ok(len)
    }
}

struct Progress {
    bytes: Bytes,
    bar: ProgressBar,
    /// Until the bar is shown.
    start: Option<Instant>,
}

impl Read for Progress {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.start.take_if(|start| start.elapsed() > PROGRESS_DELAY).is_some() {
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
