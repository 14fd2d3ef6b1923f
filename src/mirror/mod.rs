//! Copying a graph that someone else owns into a [`Dag`], as it is.

mod copy;

use std::fmt::{self, Display};

use petgraph::visit::{EdgeRef, IntoEdgeReferences, IntoNodeReferences, NodeIndexable, NodeRef};

use crate::dag::Dag;
use crate::ir::{Label, Location, quote};

/// One node of your own graph, for [`Dag::mirror`]. Names and details can be any text.
#[derive(Clone, Debug)]
#[must_use]
pub struct MirrorNode {
    id: u64,
    name: String,
    /// As they print.
    types: Vec<String>,
    operands: Vec<(u64, u32)>,
    details: String,
    location: Option<String>,
    label: Option<String>,
    group: Option<String>,
    is_root: bool,
    is_inline: bool,
}

impl MirrorNode {
    /// The node that prints as `t<id>`, with no results or operands yet.
    pub fn new(id: u64, name: impl Display) -> Self {
        Self {
            id,
            name: name.to_string(),
            types: Vec::new(),
            operands: Vec::new(),
            details: String::new(),
            location: None,
            label: None,
            group: None,
            is_root: false,
            is_inline: false,
        }
    }

    /// Adds a result of this type.
    pub fn result(mut self, ty: impl Display) -> Self {
        self.types.push(quote::type_text(&ty.to_string()).into_owned());
        self
    }

    /// Adds an operand: result number `result` of the node `id`, which may come later.
    pub fn operand(mut self, id: u64, result: u32) -> Self {
        self.operands.push((id, result));
        self
    }

    /// Sets what prints in `<…>` after the name, such as an immediate.
    pub fn details(self, details: impl Display) -> Self {
        Self { details: details.to_string(), ..self }
    }

    /// Sets the source location.
    pub fn location(self, location: &Location) -> Self {
        Self { location: Some(location.to_string()), ..self }
    }

    /// Makes the node a root. Roots keep their order, as side effects must.
    pub fn root(self) -> Self {
        Self { is_root: true, ..self }
    }

    /// Puts the node in a block, a region or an e-class. Operands may cross groups.
    ///
    /// A graph with groups prints group by group, after the nodes that are in none. Groups and the
    /// nodes in each keep the order in which they were given, and that order counts in snapshots
    /// and diffs.
    pub fn group(self, name: impl Display) -> Self {
        Self { group: Some(name.to_string()), ..self }
    }

    /// Prints the node inside its users, as LLVM does a constant: `const:i32<4>`, or only `4` if
    /// that is its name and it has no result.
    ///
    /// It then has no id, group or location, and those that print alike are one node. A node keeps
    /// its line if it has operands, is a root, has no user, or has a use of a later result.
    pub fn inline(self) -> Self {
        Self { is_inline: true, ..self }
    }

    /// Spells the node's id as your other output does. Operands still name it by its number.
    ///
    /// A label has up to 15 ASCII letters, digits, `_` and `.`. It starts with a letter or `_` and
    /// ends with a digit, as `v13` and `block3` do, or else starts with one of `%`, `$`, `#` and `@`.
    pub fn label(self, label: impl Display) -> Self {
        Self { label: Some(label.to_string()), ..self }
    }
}

/// Why nodes are not a graph.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MirrorError {
    /// Two nodes have this id.
    DuplicateId(u64),
    /// An operand names no node.
    #[non_exhaustive]
    UnknownOperand {
        /// The node that has the operand.
        user: u64,
        /// The id that no node has.
        operand: u64,
    },
    /// This text cannot be a [label](MirrorNode::label).
    BadLabel(String),
    /// Two nodes would print with this id.
    DuplicateLabel(Label),
}

impl Display for MirrorError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DuplicateId(id) => write!(f, "two nodes have the id {id}"),
            Self::UnknownOperand { user, operand } => {
                write!(f, "node {user} uses node {operand}, which was not described")
            }
            Self::BadLabel(text) => write!(
                f,
                "{text:?} cannot be a label: write one like v13 or %sum, of at most 15 characters"
            ),
            Self::DuplicateLabel(label) => write!(f, "two nodes have the label {label}"),
        }
    }
}

impl std::error::Error for MirrorError {}

impl Dag {
    /// A DAG that is exactly your graph, to print, snapshot, compare and draw.
    ///
    /// It has your ids in every build profile, and may have cycles and any number of roots. No node
    /// is added, and only [inline](MirrorNode::inline) ones are merged. A name means nothing to this
    /// crate, even if LLVM has it too.
    ///
    /// ```
    /// use selection_dag::{Dag, Layout, MirrorNode};
    ///
    /// let dag = Dag::mirror([
    ///     MirrorNode::new(4, "const").result("u8").details(7),
    ///     MirrorNode::new(9, "store").operand(4, 0).root(),
    /// ])?;
    /// let text = dag.display().layout(Layout::Flat).to_string();
    /// assert_eq!(text, "t4: u8 = const<7>\nt9: () = store t4\n");
    /// # Ok::<(), selection_dag::MirrorError>(())
    /// ```
    ///
    /// # Errors
    /// If two nodes have one id or label, a label is not one, or an operand names no node.
    pub fn mirror(nodes: impl IntoIterator<Item = MirrorNode>) -> Result<Self, MirrorError> {
        copy::copy(&nodes.into_iter().collect::<Vec<_>>())
    }

    /// As [`mirror`](Self::mirror), for a petgraph graph whose edges run from users to operands.
    /// Wrap one whose edges run the other way in [`Reversed`](petgraph::visit::Reversed).
    ///
    /// Each edge becomes an operand of result 0, in the order of `edge_references`. In a `Graph`,
    /// that is the order in which they were added.
    ///
    /// ```
    /// use selection_dag::petgraph::Graph;
    /// use selection_dag::{Dag, MirrorNode};
    ///
    /// let mut graph = Graph::new();
    /// let (x, negated) = (graph.add_node("x"), graph.add_node("neg"));
    /// graph.add_edge(negated, x, ());
    /// let dag = Dag::mirror_petgraph(&graph, |(id, name)| {
    ///     MirrorNode::new(id.index() as u64, name).result("f32")
    /// })?;
    /// assert!(dag.to_string().contains("t1: f32 = neg t0"));
    /// # Ok::<(), selection_dag::MirrorError>(())
    /// ```
    ///
    /// # Errors
    /// As [`mirror`](Self::mirror).
    pub fn mirror_petgraph<G: IntoNodeReferences + IntoEdgeReferences + NodeIndexable>(
        graph: G,
        mut describe: impl FnMut(G::NodeRef) -> MirrorNode,
    ) -> Result<Self, MirrorError> {
        let mut nodes = vec![None; graph.node_bound()];
        for node in graph.node_references() {
            nodes[graph.to_index(node.id())] = Some(describe(node));
        }
        for edge in graph.edge_references() {
            let operand = nodes[graph.to_index(edge.target())].as_ref().map(|node| (node.id, 0));
            if let Some(user) = &mut nodes[graph.to_index(edge.source())] {
                user.operands.extend(operand);
            }
        }
        Self::mirror(nodes.into_iter().flatten())
    }
}
