//! Deciding which lines belong to the DAG that is being read.

use hashbrown::HashSet;

use super::Context;
use crate::ir::{Label, Title};
use crate::read::limits::MAX_WRAPPED_LINES;
use crate::read::repair::{
    ends_before, is_blank, is_elision, is_padding, prefix, splits_id, without_closing,
};
use crate::read::section::{Header, Row, RowKind, Section};
use crate::read::syntax::{
    Role, Roots, find_own_node, heading, is_code_line, is_whole_node, starts_node,
};
use crate::read::text::Line;

/// A header's count can be wrong, so it reserves room for at most this many rows.
const MAX_RESERVED_ROWS: u64 = 256;

/// A DAG whose end has not been seen.
#[derive(Default)]
pub(in crate::read) struct Collector {
    pub(in crate::read) section: Section,
    pub(in crate::read) title: Option<Title>,
    pub(in crate::read) function: Option<Box<str>>,
    pub(in crate::read) line: u64,
    pub(in crate::read) function_line: Option<u64>,
    pub(in crate::read) context: Context,
    /// What stood before the last node, or else before the title or the header.
    pub(super) prefix: String,
    /// Whether the node came after words such as `Combining:`, so that no other belongs with it.
    pub(super) is_single: bool,
    /// What stood before the first line, and may have opened a string or a code span.
    pub(super) opening: String,
    /// Whether an empty line follows the title or the header, where LLVM prints none.
    has_spaced_header: bool,
    /// The empty lines since the last row, and those before it.
    gap: usize,
    previous_gap: usize,
    other_lines: usize,
    /// The ids of the first `defined_rows` rows. A clean log never needs them.
    defined: HashSet<Label>,
    defined_rows: usize,
}

impl Collector {
    pub(super) fn new(line: &Line, prefix_end: usize) -> Self {
        let prefix = &line.text[..prefix_end];
        Self { line: line.number, prefix: prefix.into(), opening: prefix.into(), ..Self::default() }
    }

    /// Some of a section's rows, as a DAG of their own.
    pub(super) fn of_rows(section: &Section, rows: &[Row]) -> Self {
        let mut dag = Self { line: rows[0].number, section: section.emptied(), ..Self::default() };
        for row in rows {
            dag.section.push(section.text(row), row.number, row.indent, row.kind);
        }
        dag
    }

    pub(super) fn has_only_title(&self) -> bool {
        self.title.is_some()
            && self.section.header.is_none()
            && self.section.nodes().next().is_none()
    }

    pub(super) fn has_only_head(&self) -> bool {
        self.is_announced() && self.section.rows.is_empty() && self.gap == 0
    }

    /// LLVM ends a dump with empty lines, and the tree of a crash without.
    pub(super) fn note_end_of_input(&mut self) {
        self.section.is_unclosed = self.gap == 0 && !self.section.is_crash;
    }

    pub(super) fn take_header(&mut self, line: &Line, at: usize, count: u64) {
        line.text[..at].clone_into(&mut self.prefix);
        self.section.header = Some(Header { line: line.number, count });
        self.section.restart(count.min(MAX_RESERVED_ROWS) as usize);
        (self.gap, self.other_lines) = (0, 0);
    }

    /// Whether the lines so far end as LLVM ends a dump: the root, and two empty lines.
    pub(super) fn ends_like_a_dump(&self) -> bool {
        let is_classic = self.previous_gap > 0 || self.section.has_markers();
        self.section.header.is_some() && self.gap == 2 && (!is_classic || !self.has_spaced_header)
    }

    pub(super) fn is_double_spaced(&self) -> bool {
        self.has_spaced_header || self.section.is_crash && self.previous_gap == 1
    }

    /// In text that should be only a DAG, whether a line that defines no node counts as a bad node.
    /// An elision, a debug value or the rest of a wrapped line does not.
    pub(super) fn takes_as_node(&self, line: &str) -> bool {
        let is_open = |row| !is_whole_node(self.section.text(row));
        let may_continue = self.other_lines > 0 || self.section.rows.last().is_some_and(is_open);
        !(line.is_empty() || line.contains("DbgVal") || is_elision(line) || may_continue)
    }

    /// Whether a title, a header or an error vouches for the lines.
    pub(super) fn is_announced(&self) -> bool {
        self.title.is_some() || self.section.header.is_some() || self.section.is_crash
    }

    /// Whether the definition at offset `at` is one of this DAG's.
    pub(super) fn accepts(&mut self, line: &Line, at: usize) -> bool {
        let prefix = line.text[..at].trim_ascii();
        // An empty line does not end a tree, a classic dump or a double-spaced paste.
        let is_apart = self.other_lines > 0 || self.gap > 1 && !self.section.rows.is_empty();
        if self.is_single || !self.section.debug_values.is_empty() {
            return false;
        }
        let is_own = || self.section.is_crash || prefix::continues(prefix, &self.prefix);
        if !prefix.is_empty() && (Role::after(prefix).is_some() || !is_own()) {
            return false;
        }
        if !self.is_announced() && self.is_complete_before(at) {
            return false;
        }
        if !is_apart {
            return true;
        }
        let follows_root = self.section.is_crash && self.section.nodes().nth(1).is_none();
        let text = &line.text[at..];
        let is_repeat = !self.section.is_crash
            && !text.contains("<multiple")
            && text.trim_end().contains(' ')
            && starts_node(text).is_some_and(|label| self.defines(label));
        (follows_root || prefix::same_shape(prefix, &self.prefix)) && !is_repeat
    }

    /// With nothing to vouch for them, lines belong together only until prose or a second root.
    fn is_complete_before(&self, indent: usize) -> bool {
        let rows = &self.section.rows;
        if let [node, other, ..] = &rows[rows.len().saturating_sub(self.other_lines + 1)..] {
            let (node, other) =
                (self.section.text(node).trim_end(), self.section.text(other).trim());
            return ends_before(node, other);
        }
        let is_root_first = matches!(&rows[..], [root, next, ..] if root.indent < next.indent && indent <= root.indent);
        is_root_first && self.gap > 0 && self.previous_gap == 0
    }

    fn defines(&mut self, label: Label) -> bool {
        let rows = self.section.rows[self.defined_rows..].iter().filter(|row| row.is_node());
        let texts =
            rows.map(|row| self.section.text(row)).filter(|text| !text.contains("<multiple"));
        self.defined.extend(texts.filter_map(starts_node));
        self.defined_rows = self.section.rows.len();
        self.defined.contains(&label)
    }

    /// Whether a node line with no prefix would certainly be this DAG's.
    pub(super) fn expects_plain_node(&self) -> bool {
        self.gap + self.other_lines == 0 && !self.is_single && self.section.debug_values.is_empty()
    }

    pub(super) fn push_plain_node(&mut self, text: &str, number: u64, indent: usize) {
        self.prefix.clear();
        self.section.push(text, number, indent, RowKind::Node);
        self.previous_gap = 0;
    }

    pub(super) fn take_roots(&mut self, roots: Roots) {
        (self.section.roots, self.gap) = (Some(roots), 0);
    }

    pub(super) fn take_empty(&mut self, line: &Line) {
        // At the end of the input, spaces can be the indentation of a node that is lost.
        self.gap += usize::from(!line.is_cut);
        self.has_spaced_header |= self.section.rows.is_empty() && self.section.header.is_some();
    }

    pub(super) fn push_node(&mut self, line: &Line, at: usize) {
        let (prefix, text) = line.text.split_at(at);
        self.prefix.clear();
        self.prefix.push_str(prefix.trim_ascii_end());
        self.section.is_reformatted |= !self.prefix.is_empty() && !self.section.rows.is_empty();
        self.section.push(text, line.number, prefix.chars().count(), RowKind::Node);
        self.section.is_cut = line.is_cut;
        (self.previous_gap, self.gap, self.other_lines) = (self.gap, 0, 0);
    }

    /// Takes a node's line or a heading, if this is a mirrored IR that its empty lines have not ended.
    pub(super) fn take_own_line(&mut self, line: &Line) -> bool {
        if !self.section.conventions().has_own_syntax || self.gap > 1 {
            return false;
        }
        let text = prefix::strip(&line.text, &self.prefix).trim_ascii_start();
        let indent = line.text[..line.text.len() - text.len()].chars().count();
        // A statement can look like prose, so nothing may part it from the line before.
        let may_be_statement = self.section.conventions().has_control_flow
            && self.other_lines == 0
            && self.gap <= usize::from(self.has_spaced_header);
        if let Some((_, parameters)) = heading(text.trim_ascii_end()) {
            self.section.push(text, line.number, indent, RowKind::Heading);
            for parameter in parameters {
                self.section.push(parameter, line.number, indent, RowKind::Node);
            }
        } else if find_own_node(text) == Some(0)
            || may_be_statement && is_code_line(text.trim_ascii_end())
        {
            self.section.push(text, line.number, indent, RowKind::Node);
        } else {
            return false;
        }
        (self.gap, self.other_lines) = (0, 0);
        true
    }

    /// Takes a line that defines no node. Returns false if it shows that the DAG is over.
    pub(super) fn take_other(&mut self, line: &Line) -> bool {
        let text = prefix::strip(&line.text, &self.prefix);
        let trimmed = text.trim_matches(is_padding);
        let has_debug_values = !self.section.debug_values.is_empty();
        if is_blank(trimmed) {
            self.take_empty(line);
        } else if trimmed.ends_with("SDDbgValues:")
            || has_debug_values && trimmed.starts_with("DbgVal(")
        {
            self.push_debug_value(without_closing(trimmed, &self.opening.replace('"', "")));
        } else if has_debug_values {
            return false;
        } else if is_elision(trimmed) {
            self.section.is_elided = true;
            self.gap = 0;
        } else {
            return self.push_other(line, text);
        }
        true
    }

    fn push_debug_value(&mut self, text: &str) {
        let indent = if text.starts_with("DbgVal(") { " " } else { "" };
        let end = if text.contains("\"!DIExpression(") { "\n\n" } else { "\n" };
        self.section.debug_values.extend([indent, text, end]);
        // An expression has an empty line after it, which is not one of those that end the dump.
        self.gap = 0;
    }

    fn push_other(&mut self, line: &Line, text: &str) -> bool {
        let start = text.trim_start();
        let is_broken_node = Label::scan(start.as_bytes()).is_some() && start.contains(" = ");
        let is_double_spaced =
            self.gap == 1 && (self.previous_gap > 0 || self.section.rows.len() == 1);
        // A crash says where it ends, so a short remark in the middle does not end it.
        let is_remark = self.section.is_crash && self.other_lines == 0;
        let is_near =
            self.gap == 0 || is_double_spaced || is_remark || self.gap == 1 && is_broken_node;
        if !is_near || self.other_lines == MAX_WRAPPED_LINES {
            return false;
        }
        let indent = line.text[..line.text.len() - text.len()].chars().count();
        let completes_id = self.complete_split_id(text);
        if is_broken_node && !completes_id && !start.contains(", ") || self.is_misspelled(start) {
            self.push_node(line, line.text.len() - start.len());
            return true;
        }
        self.section.push(text, line.number, indent, RowKind::Other);
        self.section.is_cut = line.is_cut;
        (self.previous_gap, self.gap) = (self.gap, 0);
        self.other_lines += 1;
        true
    }

    /// Whether a line is a definition in all but its id, as in `t5 i32 = add` or `t5x: i32 = add`.
    pub(super) fn is_misspelled(&self, text: &str) -> bool {
        let mut words = text.split(' ');
        self.is_announced()
            && self.other_lines == 0
            && words.next().is_some_and(|id| id.starts_with(['t', '0']) && !id.ends_with(','))
            && words.nth(1) == Some("=")
    }

    /// Makes the last row a node's, if it is the start of an id that `text` goes on with.
    fn complete_split_id(&mut self, text: &str) -> bool {
        let is_start = |row: &Row| !row.is_node() && splits_id(self.section.text(row), text);
        let is_split = self.section.rows.last().is_some_and(is_start);
        if is_split && let Some(row) = self.section.rows.last_mut() {
            row.kind = RowKind::Node;
        }
        is_split
    }
}
