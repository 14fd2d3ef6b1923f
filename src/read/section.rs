//! The lines of one DAG, as the scanner found them.

use std::hash::BuildHasher;

use super::error::Diagnostic;
use super::limits::{MAX_DAG_BYTES, MAX_DAG_LINES, MAX_UNCOUNTED_NODES};
use super::syntax::Roots;
use crate::dag::BlockNumbers;
use crate::ir::Conventions;

/// One line, without its prefix.
#[derive(Clone, Copy)]
pub(super) struct Row {
    start: usize,
    end: usize,
    pub(super) number: u64,
    /// How many characters came before the text.
    pub(super) indent: usize,
    pub(super) kind: RowKind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RowKind {
    Node,
    /// A node's line of which only the first bytes are to be read. A warning has said why.
    PartOfNode {
        len: u32,
    },
    /// The name of a group, in a mirrored IR.
    Heading,
    /// What may be the rest of a wrapped line, or no part of the DAG at all.
    Other,
}

impl Row {
    pub(super) fn is_node(&self) -> bool {
        matches!(self.kind, RowKind::Node | RowKind::PartOfNode { .. })
    }
}

/// `SelectionDAG has 8 nodes:`
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub(super) line: u64,
    pub(super) count: u64,
}

#[derive(Clone, Default)]
pub(super) struct Section {
    text: String,
    pub(super) rows: Vec<Row>,
    pub(super) header: Option<Header>,
    pub(super) roots: Option<Roots>,
    pub(super) is_crash: bool,
    /// Whether the text says that lines were left out.
    pub(super) is_elided: bool,
    /// Whether the input stopped in the last row.
    pub(super) is_cut: bool,
    /// Whether it follows another DAG, and the input stopped before an empty line had ended it.
    pub(super) is_unclosed: bool,
    /// Whether U+FFFD in a row may stand for bytes that are not UTF-8.
    pub(super) has_bad_bytes: bool,
    /// The width of the title's line. If the lines were wrapped, it was at this width or more.
    pub(super) title_width: usize,
    /// Whether a prefix or a wrapped title shows that the lines are not as LLVM broke them.
    pub(super) is_reformatted: bool,
    /// How many rows are `<multiple use>` markers.
    markers: usize,
    pub(super) debug_values: String,
    pub(super) block_numbers: Option<BlockNumbers>,
}

impl Section {
    /// The same DAG with no rows yet.
    pub(super) fn emptied(&self) -> Self {
        let debug_values = self.debug_values.clone();
        Self {
            text: String::new(),
            rows: Vec::new(),
            markers: 0,
            roots: self.roots.clone(),
            debug_values,
            block_numbers: self.block_numbers.clone(),
            ..*self
        }
    }

    /// Drops the rows, and makes room for this many.
    pub(super) fn restart(&mut self, rows: usize) {
        /// The text for each node that a header counts: half are leaves, and have no row.
        const USUAL_NODE_BYTES: usize = 96;
        self.rows.clear();
        self.rows.reserve(rows);
        self.text.reserve(rows * USUAL_NODE_BYTES);
    }

    pub(super) fn push(&mut self, text: &str, number: u64, indent: usize, kind: RowKind) {
        let start = self.text.len();
        self.text.push_str(text);
        self.markers += usize::from(text.ends_with(": <multiple use>"));
        self.rows.push(Row { start, end: self.text.len(), number, indent, kind });
    }

    /// Adds a further line to the last row.
    pub(super) fn extend_row(&mut self, line: &str) {
        self.text.extend(["\n", line]);
        if let Some(row) = self.rows.last_mut() {
            row.end = self.text.len();
        }
    }

    pub(super) fn text(&self, row: &Row) -> &str {
        &self.text[row.start..row.end]
    }

    /// The part of a row that is to be parsed.
    pub(super) fn readable_text(&self, row: &Row) -> &str {
        match row.kind {
            RowKind::PartOfNode { len } => &self.text(row)[..len as usize],
            _ => self.text(row).trim_end_matches([' ', '\t']),
        }
    }

    pub(super) fn conventions(&self) -> Conventions {
        self.roots.as_ref().map_or(Conventions::LLVM, |roots| roots.conventions)
    }

    /// The number of nodes that the header gives.
    pub(super) fn header_count(&self) -> Option<u64> {
        self.header.map(|header| header.count)
    }

    pub(super) fn has_markers(&self) -> bool {
        self.markers > 0
    }

    pub(super) fn byte_count(&self) -> usize {
        self.text.len() + self.debug_values.len()
    }

    pub(super) fn is_too_large(&self) -> bool {
        let nodes = self.rows.len().saturating_sub(self.markers) as u64;
        self.header.is_some_and(|header| nodes.saturating_sub(header.count) >= MAX_UNCOUNTED_NODES)
            || self.rows.len() > MAX_DAG_LINES
            || self.byte_count() > MAX_DAG_BYTES
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.is_node())
    }

    /// Each node's row, with the other rows that follow it.
    pub(super) fn chunks(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|_, next| !next.is_node())
    }

    /// Whether the two are the same dump to the letter, in different places of the input.
    pub(super) fn is_copy_of(&self, other: &Self) -> bool {
        let shape = |row: &Row| (row.end, row.indent, row.kind);
        let summary = |section: &Self| {
            (section.header_count(), section.is_elided, section.is_cut, section.is_unclosed)
        };
        (&self.text, &self.debug_values, &self.roots)
            == (&other.text, &other.debug_values, &other.roots)
            && summary(self) == summary(other)
            && self.rows.iter().map(shape).eq(other.rows.iter().map(shape))
    }

    /// Equal for the same lines in any order, whatever LLVM's passes have left in `[ID=n]`.
    pub(super) fn fingerprint(&self) -> u64 {
        let hasher = foldhash::quality::FixedState::default();
        // The order of a mirrored IR's lines can count.
        if self.conventions().has_own_syntax {
            return hasher.hash_one((&self.text, self.roots.as_ref().map(|roots| &roots.values)));
        }
        let has_ids = memchr::memchr_iter(b'[', self.text.as_bytes())
            .any(|at| self.text[at..].starts_with("[ID="));
        let hash = |row: &Row| {
            let text = self.text(row).trim_ascii_end();
            if !has_ids {
                return hasher.hash_one(text);
            }
            let mut pieces = text.split(" [ID=");
            let first = pieces.next().unwrap_or("");
            let rest = pieces.map(|piece| piece.split_once(']').map_or(piece, |(_, after)| after));
            hasher.hash_one([first].into_iter().chain(rest).collect::<String>().as_str())
        };
        let roots = self.roots.as_ref().map_or(0, |roots| hasher.hash_one(&roots.values));
        self.nodes().map(hash).fold(roots, u64::wrapping_add)
    }

    pub(super) fn warning(&self, row: &Row, offset: usize, message: String) -> Diagnostic {
        Diagnostic {
            is_error: false,
            line: row.number,
            indent: row.indent,
            text: self.text(row).into(),
            offset,
            message: message.into(),
        }
    }
}
