//! Drawing DAGs: DOT for Graphviz, and SVG without it.

pub(crate) mod card;
mod dot;
pub(crate) mod layout;
pub(crate) mod markup;
pub(crate) mod shape;
pub(crate) mod svg;

use std::fmt;

use crate::dag::Dag;
use crate::ir::Ids;

#[derive(Clone, Copy, Debug)]
enum Format {
    Dot,
    Svg,
}

/// A picture of a DAG, for use with `{}`.
///
/// As in LLVM's pictures, each node is a box with numbered operands above and typed results below.
/// Arrows run up from an operand to its value: dashed blue for chains, bold red for glue.
/// A green one leads from a branch to the frame of its successor.
///
/// ```
/// let dag: selection_dag::Dag = "t2: i32 = add t1, Constant:i32<7>".parse()?;
/// assert!(dag.svg().title("sum").to_string().starts_with("<svg"));
/// assert!(dag.dot().fold_leaves(false).to_string().starts_with("digraph"));
/// # Ok::<(), selection_dag::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a drawing does nothing until it is formatted"]
pub struct Drawing<'a> {
    dag: &'a Dag,
    format: Format,
    ids: Ids,
    fold_leaves: bool,
    title: Option<String>,
}

impl Dag {
    /// Draws the DAG in Graphviz's DOT language.
    pub fn dot(&self) -> Drawing<'_> {
        let ids = self.message_ids();
        Drawing { dag: self, format: Format::Dot, ids, fold_leaves: true, title: None }
    }

    /// Draws the DAG as SVG, in near linear time and with no outside program.
    pub fn svg(&self) -> Drawing<'_> {
        Drawing { format: Format::Svg, ..self.dot() }
    }
}

impl Drawing<'_> {
    /// Sets the style of ids. The default is `t<N>`, or the addresses that the DAG was read with.
    pub fn ids(self, ids: Ids) -> Self {
        Self { ids, ..self }
    }

    /// Whether leaves are written inside their users' boxes, as they are by default.
    pub fn fold_leaves(self, fold_leaves: bool) -> Self {
        Self { fold_leaves, ..self }
    }

    /// Puts a title above the picture.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..self }
    }
}

impl fmt::Display for Drawing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cards = card::cards(self);
        match self.format {
            Format::Dot => dot::write(&cards, self.title.as_deref(), f),
            Format::Svg => svg::write_document(&cards, self.title.as_deref(), f),
        }
    }
}
