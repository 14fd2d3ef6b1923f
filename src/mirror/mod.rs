//! Copying a graph that someone else owns into a [`Dag`], as it is.

mod copy;

use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;
use core::fmt::{self, Display};

use petgraph::visit::{EdgeRef, IntoEdgeReferences, IntoNodeReferences, NodeIndexable, NodeRef};

use crate::dag::{Dag, Form, PARAMETER};
use crate::ir::{Label, Location, quote};

/// One node of your own graph, for [`Dag::mirror`]. Names and details can be any text.
#[derive(Clone, Debug)]
#[must_use]
pub struct MirrorNode {
    id: u64,
    name: String,
    /// As they print.
    types: Vec<String>,
    operands: Vec<Operand>,
    details: String,
    location: Option<String>,
    labels: Vec<String>,
    form: Option<Form>,
    group: Option<String>,
    is_root: bool,
    is_inline: bool,
}

#[derive(Clone, Debug)]
enum Operand {
    /// A node's id, and a result of it.
    Value(u64, u32),
    /// A group, and how many of the operands that follow are its arguments.
    Successor(String, u32),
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
            labels: Vec::new(),
            form: None,
            group: None,
            is_root: false,
            is_inline: false,
        }
    }

    /// A parameter of its [group](Self::group), which prints in the heading: `block1(v4: i32):`.
    ///
    /// Give it before the group's other nodes. It is a node named `param`, and has the usual line
    /// if it gets operands, details, a location or a second result.
    pub fn parameter(id: u64, ty: impl Display) -> Self {
        Self { form: Some(Form::Parameter), ..Self::new(id, PARAMETER).result(ty) }
    }

    /// Adds a result of this type.
    pub fn result(mut self, ty: impl Display) -> Self {
        self.types.push(quote::type_text(&ty.to_string()).into_owned());
        self
    }

    /// Adds an operand: result number `result` of the node `id`, which may come later.
    pub fn operand(mut self, id: u64, result: u32) -> Self {
        self.operands.push(Operand::Value(id, result));
        self
    }

    /// Adds an operand that names a group, and then its arguments, each an id and a result:
    /// `block1(v14, v11)`. Without arguments it is the name alone, which also serves for an e-class.
    ///
    /// The operand is an inline node with the group's name and a
    /// [`Payload::Successor`](crate::Payload::Successor). The arguments are the next operands.
    pub fn successor(
        mut self,
        group: impl Display,
        arguments: impl IntoIterator<Item = (u64, u32)>,
    ) -> Self {
        let arguments: Vec<_> = arguments.into_iter().collect();
        self.operands.push(Operand::Successor(group.to_string(), arguments.len() as u32));
        arguments.into_iter().fold(self, |node, (id, result)| node.operand(id, result))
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

    /// Makes the node a root that prints without an id, as `store v1, v2`, unless it has a result
    /// or a user, or is in no group. All roots then have the order of their lines.
    ///
    /// A log cannot name such a node in a [rule](crate::PhaseLog::rule), or trace it.
    pub fn statement(self) -> Self {
        Self { form: Some(Form::Statement), ..self.root() }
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
        self.labels([label])
    }

    /// Gives each result in turn a [label](Self::label), so that a use prints as `v12` and not as
    /// `v11:1`. The first is also the node's.
    pub fn labels(self, labels: impl IntoIterator<Item: Display>) -> Self {
        Self { labels: labels.into_iter().map(|label| label.to_string()).collect(), ..self }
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

impl core::error::Error for MirrorError {}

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
            let operand = nodes[graph.to_index(edge.target())].as_ref().map(|node| node.id);
            if let Some(user) = &mut nodes[graph.to_index(edge.source())] {
                user.operands.extend(operand.map(|id| Operand::Value(id, 0)));
            }
        }
        Self::mirror(nodes.into_iter().flatten())
    }
}
