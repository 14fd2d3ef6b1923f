//! Gathering the evidence of each failure while a log is read.

use std::io::BufRead;

use itertools::Itertools;

use super::context::{self, Context, Lines};
use super::{Cause, Explanation, Finding, causes, elsewhere, facts, nodes};
use crate::read::{Dump, DumpKind, FailureKind, ReadError, Reader};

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
    /// The last whole dump.
    last: Option<Dump>,
}

impl<'a, R: BufRead> Explainer<'a, R> {
    /// From now on the reader [keeps events](Reader::with_events).
    pub fn new(reader: &'a mut Reader<R>) -> Self {
        reader.keep_excerpts(|line| FailureKind::of_line(line).is_some() || context::is_clue(line));
        Self { reader, crashes: Vec::new(), last: None }
    }

    /// For input with no failure of LLVM's: what it shows of another program's error.
    #[doc(hidden)]
    pub fn other_error(&self) -> Option<Finding> {
        self.reader.excerpts().find_map(elsewhere::other_error)
    }

    /// Explains each failure that has been read, in the order of the input.
    pub fn finish(self) -> Vec<Explanation> {
        let Self { reader, crashes, last } = self;
        let lines = reader.take_excerpts();
        let starts = failure_starts(&lines);

        let (mut found, mut events) = (Vec::new(), reader.trailing_events().iter().peekable());
        let mut crashes = crashes.into_iter().peekable();
        for (position, &(at, kind)) in starts.iter().enumerate() {
            // LLVM goes on after a library call that it lacks, and that can cause the next failure.
            let after = |(at, kind): (usize, _)| at + usize::from(kind != FailureKind::LibraryCall);
            let start = position.checked_sub(1).map_or(0, |before| after(starts[before]));
            let end = starts.get(position + 1).map_or(lines.len(), |(next, _)| *next);
            let (before, own) = (&lines[start..at], &lines[at..end]);
            let mut failure = Explanation::new(kind, &own[0], Context::new(before, own));
            let line = failure.line;
            while let Some((dump, crash)) = crashes.next_if(|(_, crash)| crash.line() < line) {
                found.push(crash_without_words(dump, crash));
            }
            match crashes.next_if(|(_, crash)| crash.line() == line) {
                Some((dump, crash)) => failure.take_crash(dump, crash, before),
                None => failure.find_node(before, own, last.as_ref()),
            }
            // The rewrites that led to it. Those before the failure before are not its own.
            if let (Some(_), Some(dump)) = (&failure.unfinished_block, &mut failure.dump) {
                dump.events =
                    events.peeking_take_while(|event| event.line < line).cloned().collect();
            }
            found.push(with_findings(failure, before, own));
        }
        found.extend(crashes.map(|(dump, crash)| crash_without_words(dump, crash)));
        if found.is_empty() {
            let excerpt = || unfinished(&lines).filter(|_| last.is_none());
            found
                .extend(hang(reader, last.as_ref()).or_else(|| backtrace(&lines)).or_else(excerpt));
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
            DumpKind::Node => {}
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

/// The position of each line that starts a failure.
fn failure_starts(lines: &Lines) -> Vec<(usize, FailureKind)> {
    let mut starts: Vec<(usize, FailureKind)> = Vec::new();
    let mut lacks_stack_dump = false;
    for (at, (number, text)) in lines.iter().enumerate() {
        let Some(kind) = FailureKind::of_line(text) else { continue };
        /// A message can be followed by a whole tree or function, which is seldom longer.
        const NEAR: u64 = 2000;
        let follows = lacks_stack_dump
            && starts.last().is_some_and(|(last, _)| number - lines[*last].0 < NEAR);
        let is_stack_dump = text.contains("Stack dump:");
        lacks_stack_dump = !is_stack_dump;
        if follows && (is_stack_dump || text.contains("UNREACHABLE")) {
            continue;
        }
        // Only the stack dump shows that some assertions are LLVM's. A plea for a report is between.
        let mut just_before = (at.saturating_sub(2)..at).filter(|_| is_stack_dump);
        starts.push(match just_before.find(|before| lines[*before].1.contains("Assertion ")) {
            Some(assertion) => (assertion, FailureKind::Assertion),
            None => (at, kind),
        });
    }
    starts
}

fn with_findings(mut failure: Explanation, before: &Lines, own: &Lines) -> Explanation {
    if let Some(finding) = elsewhere::outside_code_generator(&failure, own) {
        (failure.kind, failure.dump, failure.node) = (FailureKind::Elsewhere, None, None);
        failure.unfinished_block = None;
        failure.findings = vec![finding];
        return failure;
    }
    let mut findings = facts::of(&failure, before, own);
    findings.append(&mut failure.findings);
    findings.append(&mut causes::of(&failure, before));
    Explanation { findings, ..failure }
}

/// A tree that ends in `In function:`, and whose first words were not pasted.
fn crash_without_words(before: Option<Dump>, crash: Dump) -> Explanation {
    let line = (crash.line(), "Cannot select".into());
    let mut failure = Explanation::new(FailureKind::CannotSelect, &line, Context::default());
    failure.take_crash(before, crash, &[]);
    with_findings(failure, &[], &[])
}

/// A log that ends in rewrites that go round.
fn hang<R: BufRead>(reader: &Reader<R>, last: Option<&Dump>) -> Option<Explanation> {
    let cycle = reader.rewrite_cycle().or_else(|| reader.last_turn())?;
    let (line, _) = cycle.events().next()?;
    let message = (line, "The log ends in a cycle of rewrites.".into());
    let mut hang = Explanation::new(FailureKind::Loop, &message, Context::default());
    hang.dump = last.cloned();
    let turn = match cycle.turns() {
        1 => format!(
            "These rewrites end in a node with the shape of the one they started from:\n{cycle}"
        ),
        turns => format!("The same rewrites repeat {turns} times. One turn:\n{cycle}"),
    };
    hang.findings = vec![
        Finding::fact(line, &turn),
        Finding::guess(Cause::BackEnd, line, "These rewrites undo each other, and will never end."),
        Finding::advice(
            "Look for the combines that make these nodes. One of the two must leave alone what the other made.",
        ),
    ];
    Some(hang)
}

/// What a debugger shows of a compiler that it has stopped, or a front end of its own crash.
fn backtrace(lines: &Lines) -> Option<Explanation> {
    let at = lines.iter().position(|(_, text)| context::frame(text).is_some())?;
    let signal = lines[..at].iter().rposition(|(_, text)| context::reports_signal(text));
    let (before, own) = lines.split_at(signal.unwrap_or(at));
    let failure = Explanation::new(FailureKind::Backtrace, &own[0], Context::new(before, own));
    Some(with_findings(failure, before, own))
}

/// An excerpt that stops while LLVM works on a node, with no error.
fn unfinished(lines: &Lines) -> Option<Explanation> {
    let line @ (number, text) =
        nodes::last_visit(lines).or_else(|| nodes::refused_by_legalizer(lines))?;
    let is_finished =
        |(later, text): &context::Line| later > number && text.contains("Match complete");
    if lines.iter().any(is_finished) {
        return None;
    }
    let mut excerpt = Explanation::new(FailureKind::Unfinished, line, Context::new(&[], lines));
    excerpt.take_lines(nodes::node_text(text)?, lines);
    Some(with_findings(excerpt, &[], &[]))
}
