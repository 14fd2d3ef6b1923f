//! Copying a graph that someone else owns into a [`Dag`], as it is.

use std::fmt::{self, Display};

use hashbrown::HashMap;
use itertools::Itertools;
use petgraph::visit::{EdgeRef, IntoEdgeReferences, IntoNodeReferences, NodeIndexable, NodeRef};

use crate::dag::{Dag, Output, RawBuilder, RawNode};
use crate::ir::{Conventions, Ids, Location, Payload, quote};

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
    is_root: bool,
}

impl MirrorNode {
    /// The node that prints as `t<id>`, with no results or operands yet.
    pub fn new(id: u64, name: impl Display) -> Self {
        let (name, types, operands) = (name.to_string(), Vec::new(), Vec::new());
        Self { id, name, types, operands, details: String::new(), location: None, is_root: false }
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
}

impl Display for MirrorError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DuplicateId(id) => write!(f, "two nodes have the id {id}"),
            Self::UnknownOperand { user, operand } => {
                write!(f, "node {user} uses node {operand}, which was not described")
            }
        }
    }
}

impl std::error::Error for MirrorError {}

impl Dag {
    /// A DAG that is exactly your graph, to print, snapshot, compare and draw.
    ///
    /// It has your ids in every build profile, and may have cycles and any number of roots. No node
    /// is added or merged. A name means nothing to this crate, even if LLVM has it too.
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
    /// If two nodes have one id, or an operand names no node.
    pub fn mirror(nodes: impl IntoIterator<Item = MirrorNode>) -> Result<Self, MirrorError> {
        let nodes: Vec<MirrorNode> = nodes.into_iter().collect();
        let mut builder = RawBuilder::new(nodes.len() + 1, Ids::Persistent, Conventions::MIRROR);
        let mut indices = HashMap::with_capacity(nodes.len());
        for node in &nodes {
            if indices.insert(node.id, builder.declare(Some(node.id))).is_some() {
                return Err(MirrorError::DuplicateId(node.id));
            }
        }
        for node in &nodes {
            let index = indices[&node.id];
            let details = (!node.details.is_empty()).then(|| quote::details_text(&node.details));
            let types = if node.types.is_empty() { "()".into() } else { node.types.join(",") };
            let payload = details.map(|text| Payload::Text(text.into()));
            builder.define(
                index,
                RawNode { name: &node.name, types: &types, payload, ..RawNode::default() },
            );
            let resolve = |&(operand, result): &(u64, u32)| {
                let unknown = MirrorError::UnknownOperand { user: node.id, operand };
                indices.get(&operand).map(|def| def.output(result)).ok_or(unknown)
            };
            let operands: Vec<Output> = node.operands.iter().map(resolve).try_collect()?;
            builder.set_operands(index, &operands);
            if let Some(location) = &node.location {
                builder.set_location(index, location, 0);
            }
        }
        let roots: Vec<Output> = nodes
            .iter()
            .filter(|node| node.is_root)
            .map(|node| indices[&node.id].output(0))
            .collect();
        let mut dag = builder.finish(&roots, None, None, "");
        dag.detect_cycle();
        Ok(dag)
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
