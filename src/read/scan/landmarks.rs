//! What the scanner does at a line that opens or closes a DAG.

use std::io::Read;

use super::Scanner;
use super::collect::Collector;
use super::raw_text::whole_title;
use crate::read::error::ReadError;
use crate::read::repair::{FunctionLine, find_edited_node, is_padding};
use crate::read::syntax::{HEADER, Landmark, TitleLine, landmark};
use crate::read::text::Line;

impl<R: Read> Scanner<R> {
    pub(super) fn take_landmark(
        &mut self,
        line: &Line,
        landmark: Landmark<'_>,
    ) -> Result<(), ReadError> {
        match landmark {
            Landmark::Title(title) => self.take_title(line, &title)?,
            Landmark::Header { at, count } => {
                let current = match self.current.as_mut().filter(|dag| dag.has_only_title()) {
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
                    self.notes.note_failure(line);
                }
                if is_node {
                    self.push_node(line, at)?;
                }
            }
            Landmark::Function(at, name) => {
                let function = FunctionLine {
                    text: &line.text,
                    prefix: &line.text[..at],
                    name,
                    opening: self.current.as_ref().map_or("", |dag| &dag.opening),
                    section: self.current.as_ref().map(|dag| &dag.section),
                };
                let name = function.whole_name(&mut self.lines)?;
                if let Some(current) = self.current.as_mut().filter(|dag| dag.title.is_none()) {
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
                    Some(dag) => dag.take_roots(roots),
                    None => self.take_prose(line)?,
                }
            }
            Landmark::NextFunction(name) => {
                self.finish();
                (self.function, self.function_line) = (Some(name.into()), Some(line.number));
                self.notes.context.attributes = None;
                self.notes
                    .ledger()
                    .into_iter()
                    .for_each(|ledger| ledger.note_function(name, line.number));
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
        title.function().into_iter().for_each(|name| self.notes.note_function(name));
        let current = self.start(line, found.start);
        (current.title, current.section.title_width) = (Some(title), line.text.chars().count());
        current.section.is_reformatted = line.was_wrapped;
        // Hexagon's own phases have the header on the title's line.
        if found.rest.starts_with(HEADER) && !found.rest.contains("DAG:") {
            self.lines.put_back(Line { text: found.rest.into(), ..*line });
        }
        Ok(())
    }
}
