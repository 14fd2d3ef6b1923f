//! Gathering the evidence of each failure while a log is read.

use std::io::BufRead;

use super::context::{self, Context};
use super::kinds::{self, Kind, NodePlace};
use super::{Explanation, Finding};
use crate::read::{Dump, DumpKind, ReadError, Reader};

/// Passes on a [`Reader`]'s dumps, and explains the failures among them at the end.
///
/// This is for input that can be read only once. Otherwise [`Explanation::all`] is shorter.
///
/// ```
/// use selection_dag::{Explainer, Reader};
///
/// let mut reader = Reader::new(&b"LLVM ERROR: Cannot select: t4: i32 = ctpop t2\n"[..]);
/// let mut explainer = Explainer::new(&mut reader);
/// assert_eq!(explainer.by_ref().count(), 1);
/// assert_eq!(explainer.finish()[0].node().unwrap().name(), "ctpop");
/// ```
#[derive(Debug)]
pub struct Explainer<'a, R> {
    reader: &'a mut Reader<R>,
    /// Each crash, after the dump of its block before it.
    crashes: Vec<(Option<Dump>, Dump)>,
    /// The last whole dump, and the last lone node.
    last: Option<Dump>,
    last_node: Option<Dump>,
}

impl<'a, R: BufRead> Explainer<'a, R> {
    /// From now on the reader [keeps events](Reader::with_events).
    pub fn new(reader: &'a mut Reader<R>) -> Self {
        reader.keep_excerpts(|line| Kind::of(line).is_some());
        Self { reader, crashes: Vec::new(), last: None, last_node: None }
    }

    /// Explains each failure that has been read, in the order of the input.
    pub fn finish(self) -> Vec<Explanation> {
        let Self { reader, crashes, last, last_node } = self;
        let lines = reader.take_excerpts();
        let starts: Vec<(usize, &Kind)> = kinds::failures(&lines);

        let mut found = Vec::new();
        let mut crashes = crashes.into_iter().peekable();
        for (position, &(at, kind)) in starts.iter().enumerate() {
            let start = position.checked_sub(1).map_or(0, |before| starts[before].0 + 1);
            let end = starts.get(position + 1).map_or(lines.len(), |next| next.0);
            let (before, own) = (&lines[start..at], &lines[at..end]);
            let mut failure = Explanation::new(kind.kind, &own[0], Context::new(before, own));
            while let Some((dump, crash)) = crashes.next_if(|it| it.1.line() < failure.line) {
                found.push(Explanation::of_crash_without_words(dump, crash));
            }
            match crashes.next_if(|it| kind.node == NodePlace::Tree && it.1.line() == failure.line)
            {
                Some((dump, crash)) => failure.take_crash(dump, crash, before),
                None => failure.find_node(kind.node, before, own, last.as_ref()),
            }
            failure.findings.insert(0, Finding::fact((kind.meaning)(&failure)));
            failure.findings.extend(context::facts(before, own, &failure.context));
            failure.findings.extend((kind.reason)(&failure));
            found.push(failure);
        }
        found.extend(crashes.map(|(dump, crash)| Explanation::of_crash_without_words(dump, crash)));
        if found.is_empty() {
            found.extend(kinds::hang(reader, last.as_ref()));
        }
        if found.is_empty() {
            found.extend(
                last_node.filter(|_| last.is_none()).map(|it| kinds::unfinished(&it, &lines)),
            );
        }
        found
    }

    /// No one else wants the dumps, so none is copied.
    pub(super) fn read_to_end(mut self) -> Result<Vec<Explanation>, ReadError> {
        while let Some(dump) = self.reader.next() {
            self.keep(dump?);
        }
        Ok(self.finish())
    }

    fn keep(&mut self, dump: Dump) {
        match dump.kind() {
            DumpKind::CannotSelect => {
                self.crashes.push((self.last.take().filter(|_| dump.continues_block()), dump));
            }
            DumpKind::Node => self.last_node = Some(dump),
            _ => self.last = Some(dump),
        }
    }
}

impl<R: BufRead> Iterator for Explainer<'_, R> {
    type Item = Result<Dump, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.reader.next()?.inspect(|dump| self.keep(dump.clone())))
    }
}
