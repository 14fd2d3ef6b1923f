//! Finding the DAGs in a stream of lines.

use std::collections::VecDeque;
use std::io::BufRead;

use hashbrown::HashSet;

use super::collect::Collector;
use super::error::ReadError;
use super::event::{Event, Failure, FailureKind, Role};
use super::landmark::{
    HEADER, Landmark, find_node, has_node_head, ids_in, is_elision, is_padding, is_quote, landmark,
    locate, without_markup,
};
use super::lines::{Line, Lines};
use super::verbatim::Open;
use super::{Dump, prefix};
use crate::ir::Label;

/// Lone nodes are held back in case a whole DAG follows, but only this many.
const MAX_HELD_NODES: usize = 20_000;
/// A hung compiler logs without end, so only the latest events are kept.
const MAX_EVENTS: usize = 500_000;
/// The most lines in the text of inline assembly.
const MAX_VERBATIM_LINES: usize = 100_000;

pub(super) struct Scanner<R> {
    lines: Lines<R>,
    /// Kept for its memory.
    spare: Line,
    current: Option<Collector>,
    found: VecDeque<Dump>,
    lone_nodes: Vec<Dump>,
    has_whole_dag: bool,
    is_strict: bool,
    pub(super) wants_events: bool,
    /// Those since the last DAG.
    pub(super) events: VecDeque<Event>,
    pub(super) failure: Option<Failure>,
}

impl<R: BufRead> Scanner<R> {
    pub(super) fn new(input: R) -> Self {
        Self {
            lines: Lines::new(input),
            spare: Line::default(),
            current: None,
            found: VecDeque::new(),
            lone_nodes: Vec::new(),
            has_whole_dag: false,
            is_strict: false,
            wants_events: false,
            events: VecDeque::new(),
            failure: None,
        }
    }

    /// Takes every line for a node of one DAG, but for its title and its header.
    pub(super) fn expect_one_dag(&mut self) {
        self.is_strict = true;
        self.current = Some(Collector::default());
    }

    pub(super) fn next_dump(&mut self) -> Result<Option<Dump>, ReadError> {
        let mut line = std::mem::take(&mut self.spare);
        while self.found.is_empty() {
            if self.current.is_none() && self.has_whole_dag && !self.wants_events {
                self.lines.skip_to_landmark()?;
            }
            if !self.lines.read(&mut line)? {
                self.finish();
                self.found.extend(self.lone_nodes.drain(..));
                break;
            }
            self.take(&mut line)?;
            if let Some(current) = self.current.as_mut().filter(|it| it.expects_plain_node()) {
                while !current.section.is_too_large()
                    && let Some((indent, text, number)) = self.lines.next_plain_node()
                {
                    current.push_plain_node(text, number, indent);
                }
            }
            if let Some(Collector { section, line, .. }) = &self.current
                && section.is_too_large()
            {
                return Err(ReadError::DagTooLarge(*line));
            }
        }
        self.spare = line;
        Ok(self.found.pop_front())
    }

    fn take(&mut self, line: &mut Line) -> Result<(), ReadError> {
        if line.text.is_empty() {
            self.current.iter_mut().for_each(Collector::take_empty);
            return Ok(());
        }
        self.rejoin_phrase(line)?;
        self.rejoin_title(line)?;
        if let Some(landmark) = landmark(&line.text) {
            return self.take_landmark(line, landmark);
        }
        // Only a line that is a node's from its start may be one that was cut short.
        let is_node = |(at, _): &(usize, Label)| {
            let prefix = self.current.as_ref().map(|current| current.prefix.as_str());
            has_node_head(&line.text[*at..].replace('\t', " "))
                || prefix.is_some_and(|prefix| prefix::same_shape(&line.text[..*at], prefix))
                || prefix.is_some() && !line.text[..*at].contains(char::is_alphabetic)
        };
        if let Some((at, _)) = find_node(&line.text).filter(is_node) {
            return self.take_node(line, at);
        }
        let start = line.text.trim_start();
        if self.is_strict && !start.is_empty() && !start.contains("DbgVal") && !is_elision(start) {
            return self.push_node(line, line.text.len() - start.len());
        }
        let is_failure = self.note_failure(line);
        if self.current.as_mut().is_some_and(|current| is_failure || !current.take_other(line)) {
            self.finish();
        }
        Ok(())
    }

    /// A wrap can fall between the words of `Cannot select:` or `In function:`.
    fn rejoin_phrase(&mut self, line: &mut Line) -> Result<(), ReadError> {
        let phrases = [
            ("Cannot", "select:"),
            ("Cannot", "yet select:"),
            ("Cannot yet", "select:"),
            ("In", "function:"),
        ];
        for (start, end) in phrases {
            if line.text.trim_end().ends_with(start)
                && let Some(next) = self.lines.peek(0)?
                && let Some(at) = locate(&next.text, end)
            {
                line.text = format!("{} {}", line.text.trim_end(), &next.text[at..]);
                self.lines.advance();
                break;
            }
        }
        Ok(())
    }

    /// A long function name makes a title wrap.
    fn rejoin_title(&mut self, line: &mut Line) -> Result<(), ReadError> {
        let is_open = |text: &str| {
            let inside = text.trim_end_matches(is_padding).strip_suffix(is_quote);
            !inside.is_some_and(|inside| inside.contains(is_quote))
        };
        if !is_open(&line.text)
            || !line.text.contains(" selection DAG:")
            || line.text.contains(HEADER)
        {
            return Ok(());
        }
        let mut joined = line.text.trim_end().to_owned();
        for count in 1..=20 {
            let Some(next) = self.lines.peek(count - 1)? else { break };
            if landmark(&next.text).is_some() || find_node(&next.text).is_some() {
                break;
            }
            let rest = prefix::strip(&next.text, &line.text).trim();
            let is_new_word = rest.starts_with(['\'', '%']) && !joined.contains(is_quote);
            joined.extend([if is_new_word { " " } else { "" }, rest]);
            if !is_open(&joined) {
                (0..count).for_each(|_| self.lines.advance());
                line.text = joined;
                break;
            }
        }
        Ok(())
    }

    fn take_landmark(&mut self, line: &Line, landmark: Landmark<'_>) -> Result<(), ReadError> {
        match landmark {
            Landmark::Title(at, title) => {
                // Hexagon's own phases have the header on the title's line.
                let after = line.text.split_once("DAG:").map(|(_, after)| after);
                let header =
                    after.filter(|after| after.starts_with(HEADER) && !after.contains("DAG:"));
                self.start(line, at).title = Some(title);
                if let Some(header) = header {
                    self.lines.put_back(Line { text: header.into(), ..*line });
                }
            }
            Landmark::Header(at, count) => {
                let is_title_only = |it: &&mut Collector| {
                    it.title.is_some()
                        && it.section.header.is_none()
                        && it.section.nodes().next().is_none()
                };
                let current = match self.current.as_mut().filter(is_title_only) {
                    Some(titled) => titled,
                    None => self.start(line, at),
                };
                line.text[..at].clone_into(&mut current.prefix);
                current.section.header = Some((line.number, count));
                current.section.restart(count.min(256) as usize);
            }
            Landmark::Crash(at) => {
                let rest = line.text[at..].trim_end_matches(is_padding);
                if rest.starts_with(['t', '0']) && !rest.starts_with("target") {
                    self.start(line, at).section.is_crash = true;
                    self.push_node(line, at)?;
                } else if rest.is_empty() {
                    self.start(line, at).section.is_crash = true;
                } else {
                    self.finish();
                    self.note_failure(line);
                }
            }
            Landmark::Function(at, name) => {
                let name = self.function_name(line, at, name)?;
                if let Some(current) = self.current.as_mut().filter(|it| it.title.is_none()) {
                    current.function = (!name.is_empty()).then(|| name.into());
                    // The start of the error may not have been pasted.
                    current.section.is_crash |= current.section.header.is_none();
                }
                self.finish();
            }
        }
        Ok(())
    }

    /// A name goes on in the next line if a wrap moved it there, or cut it at the paste's width.
    fn function_name(&mut self, line: &Line, at: usize, start: &str) -> Result<String, ReadError> {
        let mut name = without_markup(start).trim_matches(is_padding).to_owned();
        let section = self.current.as_ref().map(|current| &current.section);
        let width = section.and_then(super::mend::wrap_width);
        let mut is_full = Some(line.text.chars().count()) == width;
        while (name.is_empty() || is_full)
            && let Some(next) = self.lines.peek(0)?
        {
            let rest = prefix::strip(&next.text, &line.text[..at]).trim();
            if rest.is_empty() || rest.contains(' ') {
                break;
            }
            name.push_str(rest);
            is_full = Some(next.text.chars().count()) == width;
            self.lines.advance();
        }
        Ok(name)
    }

    fn take_node(&mut self, line: &Line, at: usize) -> Result<(), ReadError> {
        if self.current.as_mut().is_some_and(|current| self.is_strict || current.accepts(line, at))
        {
            return self.push_node(line, at);
        }
        self.finish();
        let (prefix, text) = line.text.split_at(at);
        let role = Role::after(prefix);
        if let (true, Some(role), Some((label, _))) =
            (self.wants_events, role, Label::scan(text.as_bytes()))
            && role != Role::Mentioned
        {
            if self.events.len() == MAX_EVENTS {
                self.events.pop_front();
            }
            self.events.push_back(Event {
                role,
                label,
                line: line.number,
                text: text.trim_end().into(),
            });
        }
        if !self.has_whole_dag {
            self.start(line, at).is_single = role.is_some();
            self.push_node(line, at)?;
        }
        Ok(())
    }

    /// Adds a node's line, and the lines that raw newlines have made of its rest.
    #[inline]
    fn push_node(&mut self, line: &Line, at: usize) -> Result<(), ReadError> {
        let Some(current) = &mut self.current else { return Ok(()) };
        current.push_node(line, at);
        let mut open = Open::after(&line.text[at..]);
        while let Some(kind) = open.take() {
            let mut pieces = Vec::new();
            while pieces.len() < MAX_VERBATIM_LINES
                && let Some(next) = self.lines.peek(pieces.len())?
                && !(next.text.contains(HEADER) || starts_another(kind, &next.text))
            {
                let piece = prefix::strip(&next.text, &current.prefix);
                pieces.push(piece.to_owned());
                if kind.is_closed_by(piece) {
                    open = Open::after(piece);
                    for piece in pieces {
                        current.section.extend_row(&piece);
                        self.lines.advance();
                    }
                    break;
                }
            }
        }
        Ok(())
    }

    fn note_failure(&mut self, line: &Line) -> bool {
        let Some(failure) = Failure::find(&line.text, line.number) else { return false };
        let is_vaguer = |known: &Failure| {
            known.kind() != FailureKind::Fatal && failure.kind() == FailureKind::Fatal
        };
        if !self.failure.as_ref().is_some_and(is_vaguer) {
            self.failure = Some(failure);
        }
        true
    }

    fn start(&mut self, line: &Line, prefix_end: usize) -> &mut Collector {
        self.finish();
        self.current.insert(Collector::new(line, prefix_end))
    }

    fn finish(&mut self) {
        let Some(mut current) = self.current.take() else { return };
        if current.section.nodes().next().is_none() {
            return;
        }
        if current.is_announced() || self.is_strict {
            self.has_whole_dag = true;
            self.lone_nodes = Vec::new();
            let events = self.events.drain(..).collect();
            return self.found.push_back(Dump::new(current, events));
        }
        if is_connected(&current) {
            self.lone_nodes.push(Dump::new(current, Vec::new()));
        } else {
            let section = std::mem::take(&mut current.section);
            for rows in section.rows.chunk_by(|_, next| !next.is_node) {
                let mut single = Collector::default();
                (single.line, single.section) = (rows[0].number, section.emptied());
                for row in rows {
                    single.section.push(section.text(row), row.number, row.indent, row.is_node);
                }
                self.lone_nodes.push(Dump::new(single, Vec::new()));
            }
        }
        if self.lone_nodes.len() >= MAX_HELD_NODES {
            self.found.extend(self.lone_nodes.drain(..));
        }
    }
}

/// Whether `line` is the start of another node, so that the open one was cut short.
fn starts_another(open: Open, line: &str) -> bool {
    match open {
        Open::Symbol { .. } => line.contains("ExternalSymbol") && find_node(line).is_some(),
        Open::DebugValue | Open::Function => {
            find_node(line).is_some_and(|it| has_node_head(&line[it.0..]))
        }
    }
}

/// Whether one of the lines uses another, which makes them one DAG and not several lone nodes.
fn is_connected(Collector { section, .. }: &Collector) -> bool {
    let ids = |row| ids_in(section.text(row)).map(|(_, label)| label);
    let defined: HashSet<Label> = section.nodes().filter_map(|row| ids(row).next()).collect();
    let mut used = section.rows.iter().flat_map(|row| ids(row).skip(row.is_node.into()));
    section.nodes().nth(1).is_none() || used.any(|label| defined.contains(&label))
}
