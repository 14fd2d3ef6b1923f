//! Finding the sections of a log among its lines. This stage knows nothing of the arena.

mod collect;
mod excerpts;
mod lone_nodes;
mod raw_text;
mod skim;

pub(super) use collect::Collector;
pub(super) use excerpts::Excerpts;

use std::collections::VecDeque;
use std::io::Read;

use super::error::ReadError;
use super::limits::{MAX_EVENTS, MAX_HELD_NODES};
use super::repair::{self, Lines, find_edited_node, is_padding, prefix};
use super::syntax::{
    Event, Failure, FailureKind, HEADER, Landmark, Role, TitleLine, find_node, has_node_head,
    landmark, node_in, rule_in,
};
use super::text::Line;
use crate::ir::Label;
use raw_text::{Framing, rest_of_node, whole_title};
use skim::Skimmer;

/// A DAG's lines, and what the log said between the DAG before and this one.
pub(super) type Found = (Collector, Vec<Event>);

pub(super) struct Scanner<R> {
    lines: Lines<R>,
    skimmer: Skimmer,
    /// Kept for its memory.
    spare: Line,
    current: Option<Collector>,
    found: VecDeque<Found>,
    lone_nodes: Vec<Found>,
    has_whole_dag: bool,
    is_strict: bool,
    /// The function that the log last said it had started on.
    function: Option<String>,
    function_line: Option<u64>,
    pub(super) wants_events: bool,
    /// Those since the last DAG.
    pub(super) events: VecDeque<Event>,
    pub(super) failure: Option<Failure>,
    pub(super) excerpts: Option<Excerpts>,
}

impl<R: Read> Scanner<R> {
    pub(super) fn new(input: R) -> Self {
        Self {
            lines: Lines::new(input),
            skimmer: Skimmer::new(),
            spare: Line::default(),
            current: None,
            found: VecDeque::new(),
            lone_nodes: Vec::new(),
            has_whole_dag: false,
            is_strict: false,
            function: None,
            function_line: None,
            wants_events: false,
            events: VecDeque::new(),
            failure: None,
            excerpts: None,
        }
    }

    /// Takes every line for a node of one DAG, but for its title and its header.
    pub(super) fn expect_one_dag(&mut self) {
        self.is_strict = true;
        self.current = Some(Collector::default());
    }

    /// `is_complete` judges a dump that may be over while no further line has arrived to show it.
    pub(super) fn next_dag(
        &mut self,
        is_complete: impl Fn(&Collector) -> bool,
    ) -> Result<Option<Found>, ReadError> {
        let mut line = std::mem::take(&mut self.spare);
        while self.found.is_empty() {
            if let Some(text) = self.lines.unread_text() {
                match &self.current {
                    None if self.has_whole_dag && !self.wants_events => {
                        self.skimmer.skip_to_landmark(text)?;
                    }
                    Some(dag)
                        if dag.ends_like_a_dump()
                            && text.waiting().0.is_empty()
                            && is_complete(dag) =>
                    {
                        self.finish();
                        break;
                    }
                    _ => {}
                }
            }
            if !self.lines.read(&mut line)? {
                self.finish();
                self.found.extend(self.lone_nodes.drain(..));
                break;
            }
            self.take(&line)?;
            let Some(dag) = &mut self.current else { continue };
            if dag.expects_plain_node()
                && (self.excerpts.is_none() || dag.section.header.is_some())
                && !self.lines.are_encoded()
                && let Some(text) = self.lines.unread_text()
            {
                self.skimmer.take_plain_nodes(text, dag);
            }
            if dag.section.is_too_large() {
                return Err(ReadError::DagTooLarge(dag.line));
            }
        }
        self.spare = line;
        Ok(self.found.pop_front())
    }

    fn take(&mut self, line: &Line) -> Result<(), ReadError> {
        if line.text.is_empty() {
            self.current.iter_mut().for_each(Collector::take_empty);
            return Ok(());
        }
        if let Some(excerpts) = &mut self.excerpts {
            let plain =
                node_in(&line.text).map_or_else(|| repair::plain_prose(&line.text), |_| None);
            excerpts.offer(line.number, plain.unwrap_or_else(|| line.text.clone()));
        }
        if let Some(landmark) = landmark(&line.text) {
            return self.take_landmark(line, landmark);
        }
        if let Some(at) = self.node_start(&line.text) {
            return self.take_node(line, at);
        }
        self.take_prose(line)
    }

    fn take_prose(&mut self, line: &Line) -> Result<(), ReadError> {
        let start = line.text.trim_start();
        if self.is_strict && self.current.as_ref().is_none_or(|dag| dag.takes_as_node(start)) {
            return self.push_node(line, line.text.len() - start.len());
        }
        let is_failure = self.note_failure(line);
        if self.current.as_mut().is_some_and(|current| is_failure || !current.take_other(line)) {
            self.finish();
        }
        Ok(())
    }

    fn node_start(&self, line: &str) -> Option<usize> {
        // Only a line that is a node's from its start may be one that was cut short.
        let is_node = |(at, _): &(usize, Label)| {
            let prefix = self.current.as_ref().map(|current| current.prefix.as_str());
            has_node_head(&line[*at..])
                || has_node_head(
                    &line[*at..].split_whitespace().take(4).collect::<Vec<_>>().join(" "),
                )
                || prefix.is_some_and(|prefix| prefix::same_shape(&line[..*at], prefix))
                || prefix.is_some() && !line[..*at].contains(char::is_alphabetic)
        };
        let is_misspelled =
            || self.current.as_ref().is_some_and(|it| it.is_misspelled(line.trim_start()));
        let edited = || find_edited_node(line).filter(|_| !self.is_strict && !is_misspelled());
        find_node(line).filter(is_node).map(|(at, _)| at).or_else(edited)
    }

    fn take_landmark(&mut self, line: &Line, landmark: Landmark<'_>) -> Result<(), ReadError> {
        match landmark {
            Landmark::Title(title) => self.take_title(line, &title)?,
            Landmark::Header(at, count) => {
                let current = match self.current.as_mut().filter(|it| it.has_only_title()) {
                    Some(titled) => titled,
                    None => self.start(line, at),
                };
                current.take_header(line, at, count);
            }
            Landmark::Crash(at) => {
                let rest = line.text[at..].trim_end_matches(is_padding);
                let is_node = rest.starts_with(['t', '0']) && !rest.starts_with("target")
                    || find_edited_node(rest) == Some(0);
                if is_node || rest.is_empty() {
                    self.start(line, at).section.is_crash = true;
                } else {
                    self.finish();
                    self.note_failure(line);
                }
                if is_node {
                    self.push_node(line, at)?;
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
            Landmark::Roots(roots) => {
                let is_new = |dag: &&mut Collector| {
                    dag.section.header.is_some() && dag.section.rows.is_empty()
                };
                match self.current.as_mut().filter(is_new) {
                    Some(dag) => dag.section.roots = Some(roots),
                    None => self.take_prose(line)?,
                }
            }
            Landmark::NextFunction(name) => {
                self.finish();
                (self.function, self.function_line) = (Some(name.into()), Some(line.number));
            }
        }
        Ok(())
    }

    fn take_title(&mut self, line: &Line, found: &TitleLine<'_>) -> Result<(), ReadError> {
        let may_go_on = found.names.is_some() && found.start == 0;
        let whole = if may_go_on { whole_title(&line.text, &mut self.lines)? } else { None };
        let title = match whole.as_deref().and_then(landmark) {
            Some(Landmark::Title(whole)) => whole.to_title(self.function.as_deref()),
            _ => found.to_title(self.function.as_deref()),
        };
        let current = self.start(line, found.start);
        (current.title, current.section.title_width) = (Some(title), line.text.chars().count());
        current.section.is_reformatted = line.was_wrapped;
        // Hexagon's own phases have the header on the title's line.
        if found.rest.starts_with(HEADER) && !found.rest.contains("DAG:") {
            self.lines.put_back(Line { text: found.rest.into(), ..*line });
        }
        Ok(())
    }

    /// A name goes on in the next line if a wrap moved it there, or cut it at the paste's width.
    fn function_name(&mut self, line: &Line, at: usize, start: &str) -> Result<String, ReadError> {
        let opening = self.current.as_ref().map_or("", |current| &current.opening);
        let opening = [opening, &line.text[..at]].concat();
        let mut name = repair::without_closing(start, &opening).trim_matches(is_padding).to_owned();
        let width = self.current.as_ref().and_then(|it| repair::wrap_width(&it.section));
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
            self.lines.advance(1);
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
        // A target's selector shows what it made after `=>`. Elsewhere that is someone's arrow.
        let is_arrow = prefix.trim_end().ends_with("=>") && !self.events.is_empty();
        let role = Role::after(prefix).or(is_arrow.then_some(Role::Result));
        if let (true, Some(role), Some((label, _))) =
            (self.wants_events, role, Label::scan(text.as_bytes()))
            && role != Role::Mentioned
        {
            if self.events.len() == MAX_EVENTS {
                self.events.pop_front();
            }
            let text = text.trim_end().into();
            self.events.push_back(Event {
                rule: rule_in(prefix),
                role,
                label,
                line: line.number,
                text,
            });
        }
        if !self.has_whole_dag {
            self.start(line, at).is_single = role.is_some();
            return self.push_node(line, at);
        }
        // Its assembly must not be taken for more of the log.
        rest_of_node(text, &mut self.lines, Framing { prefix: "", is_double_spaced: false })
            .map(drop)
    }

    /// Adds a node's line, and the lines that raw newlines have made of its rest.
    fn push_node(&mut self, line: &Line, at: usize) -> Result<(), ReadError> {
        let Some(current) = &mut self.current else { return Ok(()) };
        current.push_node(line, at);
        let framing =
            Framing { prefix: &current.prefix, is_double_spaced: current.is_double_spaced() };
        for piece in rest_of_node(&line.text[at..], &mut self.lines, framing)? {
            current.section.extend_row(&piece);
        }
        Ok(())
    }

    fn note_failure(&mut self, line: &Line) -> bool {
        let plain = repair::plain_prose(&line.text);
        let text = plain.as_deref().unwrap_or(&line.text);
        let Some(failure) = Failure::find(text, line.number) else { return false };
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
        let dag = self.current.insert(Collector::new(line, prefix_end));
        dag.function_line = self.function_line;
        dag
    }

    fn finish(&mut self) {
        let Some(mut current) = self.current.take() else { return };
        if current.section.nodes().next().is_none() && !current.section.is_mirror() {
            return;
        }
        current.section.has_bad_bytes = self.lines.has_bad_bytes();
        if current.is_announced() || self.is_strict {
            self.has_whole_dag = true;
            self.lone_nodes = Vec::new();
            return self.found.push_back((current, self.events.drain(..).collect()));
        }
        // A node that a pass logged keeps what the pass said of it.
        let own_event =
            |dag: &Collector| self.events.back().filter(|it| it.line == dag.line).cloned();
        let lone = lone_nodes::split(current).into_iter().map(|dag| (own_event(&dag), dag));
        self.lone_nodes.extend(lone.map(|(event, dag)| (dag, event.into_iter().collect())));
        if self.lone_nodes.len() >= MAX_HELD_NODES {
            self.found.extend(self.lone_nodes.drain(..));
        }
    }
}
