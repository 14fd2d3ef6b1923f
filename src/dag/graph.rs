//! A view of a [`Dag`] for [`petgraph`]'s algorithms, without a copy.
//!
//! Edges run from a node to its operands, as in LLVM, so a search from the root finds the live
//! nodes. Wrap the view in [`Reversed`](petgraph::visit::Reversed) to have operands first. Such an
//! order does not keep glued nodes together, as [`Dag::glued_order`] does.
//!
//! A node's weight is its [`Node`], and an edge's is its [`Use`], which has the operand's position
//! and the result that it takes.
//!
//! ```
//! use selection_dag::petgraph::{algo::toposort, visit::Reversed};
//! use selection_dag::{Dag, Opcode, ValueType};
//!
//! let mut dag = Dag::new();
//! let x = dag.constant(7, ValueType::I32);
//! let square = dag.node(Opcode::MUL, ValueType::I32, [x, x]);
//!
//! let schedule = toposort(Reversed(dag.graph()), None).unwrap();
//! let position = |value| schedule.iter().position(|node| *node == value);
//! assert!(position(x.node()) < position(square.node()));
//! ```
//!
//! The traits are those of petgraph 0.8. Its `tarjan_scc`, `is_cyclic_directed` and
//! `depth_first_search` recurse, and can overflow the stack on a long chain; `toposort`, `Dfs`,
//! `DfsPostOrder`, `kosaraju_scc` and `dominators` do not.

use alloc::boxed::Box;
use alloc::vec::Vec;

use petgraph::graph::DiGraph;
use petgraph::visit::{
    Data, EdgeCount, EdgeRef, GraphBase, GraphProp, GraphRef, IntoEdgeReferences, IntoEdges,
    IntoEdgesDirected, IntoNeighbors, IntoNeighborsDirected, IntoNodeIdentifiers,
    IntoNodeReferences, NodeCount, NodeIndexable, NodeRef, VisitMap, Visitable,
};
use petgraph::{Directed, Direction};

use super::edges::UseIndex;
use super::{Dag, Edge, Node, NodeId, NodeIndex, NodeTable, Use};

/// The view that [`Dag::graph`] returns.
#[derive(Clone, Copy, Debug)]
pub struct Graph<'a>(&'a Dag);

impl Dag {
    /// A view for petgraph's algorithms: see [`graph`](crate::graph).
    pub fn graph(&self) -> Graph<'_> {
        Graph(self)
    }
}

impl<'a> Graph<'a> {
    /// Algorithms that count up to `node_bound` also ask about the places of removed nodes. As in a
    /// `StableGraph`, those have no edges.
    fn node(self, node: NodeId) -> Option<Node<'a>> {
        self.0.get(node).ok()
    }

    /// A copy that owns its data and can be changed. Its nodes are in creation order.
    pub fn to_petgraph(self) -> DiGraph<NodeId, Use> {
        let (mut copy, mut places) = (DiGraph::new(), self.0.table(Default::default()));
        for node in self.0.nodes() {
            places[node.index] = copy.add_node(node.id());
        }
        for edge in self.edge_references() {
            copy.add_edge(places[edge.user().index], places[edge.value().node().index], edge);
        }
        copy
    }
}

/// Some of the nodes of a [`Graph`]: all of them, or one node's operands or users.
#[derive(Clone, Debug)]
pub struct Nodes<'a> {
    dag: &'a Dag,
    cursor: Cursor<'a>,
}

#[derive(Clone, Debug)]
enum Cursor<'a> {
    All(alloc::vec::IntoIter<NodeIndex>),
    Operands(core::slice::Iter<'a, Edge>),
    Users(Option<UseIndex>),
}

impl Iterator for Nodes<'_> {
    type Item = NodeId;

    fn next(&mut self) -> Option<NodeId> {
        loop {
            let index = match &mut self.cursor {
                Cursor::All(indices) => indices.next()?,
                Cursor::Operands(edges) => edges.next()?.def,
                Cursor::Users(position) => {
                    let edge = self.dag.edges[(*position)?];
                    *position = edge.next;
                    edge.user
                }
            };
            if self.dag.is_live(index) {
                return Some(self.dag.handle(index));
            }
        }
    }
}

/// The nodes that a search of a [`Graph`] has seen.
#[derive(Clone, Debug, Default)]
pub struct Visited(NodeTable<bool>);

impl VisitMap<NodeId> for Visited {
    fn visit(&mut self, node: NodeId) -> bool {
        // A search may outlive the creation of nodes. The place of a removed one is never visited.
        node.index != NodeIndex::NONE && !core::mem::replace(self.0.entry(node.index), true)
    }

    fn is_visited(&self, node: &NodeId) -> bool {
        self.0.get(node.index) == Some(&true)
    }

    fn unvisit(&mut self, node: NodeId) -> bool {
        self.0.get_mut(node.index).is_some_and(core::mem::take)
    }
}

impl GraphBase for Graph<'_> {
    type NodeId = NodeId;
    /// A user, and the position of its operand.
    type EdgeId = (NodeId, usize);
}

impl GraphRef for Graph<'_> {}

impl GraphProp for Graph<'_> {
    type EdgeType = Directed;
}

impl<'a> IntoNeighbors for Graph<'a> {
    type Neighbors = Nodes<'a>;

    fn neighbors(self, node: NodeId) -> Nodes<'a> {
        self.neighbors_directed(node, Direction::Outgoing)
    }
}

impl<'a> IntoNeighborsDirected for Graph<'a> {
    type NeighborsDirected = Nodes<'a>;

    fn neighbors_directed(self, node: NodeId, direction: Direction) -> Nodes<'a> {
        let cursor = match (self.node(node), direction) {
            (None, _) => Cursor::Users(None),
            (Some(node), Direction::Outgoing) => Cursor::Operands(node.edges().iter()),
            (Some(node), Direction::Incoming) => Cursor::Users(self.0.use_list(node.index).first),
        };
        Nodes { dag: self.0, cursor }
    }
}

impl<'a> IntoNodeIdentifiers for Graph<'a> {
    type NodeIdentifiers = Nodes<'a>;

    fn node_identifiers(self) -> Nodes<'a> {
        let indices: Vec<_> = self.0.indices().collect();
        Nodes { dag: self.0, cursor: Cursor::All(indices.into_iter()) }
    }
}

impl NodeCount for Graph<'_> {
    fn node_count(&self) -> usize {
        self.0.node_count()
    }
}

impl NodeIndexable for Graph<'_> {
    fn node_bound(&self) -> usize {
        self.0.arena.index_bound()
    }

    fn to_index(&self, node: NodeId) -> usize {
        node.index.get()
    }

    fn from_index(&self, index: usize) -> NodeId {
        let index = NodeIndex::new(index);
        self.0.handle(if self.0.is_live(index) { index } else { NodeIndex::NONE })
    }
}

impl Visitable for Graph<'_> {
    type Map = Visited;

    fn visit_map(&self) -> Visited {
        Visited(self.0.table(false))
    }

    fn reset_map(&self, map: &mut Visited) {
        *map = Visited::default();
    }
}

impl<'a> Data for Graph<'a> {
    type NodeWeight = Node<'a>;
    type EdgeWeight = Use;
}

impl NodeRef for Node<'_> {
    type NodeId = NodeId;
    type Weight = Self;

    fn id(&self) -> NodeId {
        Node::id(*self)
    }

    fn weight(&self) -> &Self {
        self
    }
}

impl EdgeRef for Use {
    type NodeId = NodeId;
    type EdgeId = (NodeId, usize);
    type Weight = Self;

    fn source(&self) -> NodeId {
        self.user()
    }

    fn target(&self) -> NodeId {
        self.value().node()
    }

    fn weight(&self) -> &Self {
        self
    }

    fn id(&self) -> (NodeId, usize) {
        (self.user(), self.operand())
    }
}

impl<'a> IntoNodeReferences for Graph<'a> {
    type NodeRef = Node<'a>;
    type NodeReferences = Box<dyn Iterator<Item = Node<'a>> + 'a>;

    fn node_references(self) -> Self::NodeReferences {
        Box::new(self.0.nodes())
    }
}

impl<'a> IntoEdgeReferences for Graph<'a> {
    type EdgeRef = Use;
    type EdgeReferences = Box<dyn Iterator<Item = Use> + 'a>;

    fn edge_references(self) -> Self::EdgeReferences {
        Box::new(self.0.nodes().flat_map(Node::operand_uses))
    }
}

impl<'a> IntoEdges for Graph<'a> {
    type Edges = Box<dyn Iterator<Item = Use> + 'a>;

    fn edges(self, node: NodeId) -> Self::Edges {
        self.edges_directed(node, Direction::Outgoing)
    }
}

impl<'a> IntoEdgesDirected for Graph<'a> {
    type EdgesDirected = Box<dyn Iterator<Item = Use> + 'a>;

    fn edges_directed(self, node: NodeId, direction: Direction) -> Self::EdgesDirected {
        let node = self.node(node).into_iter();
        match direction {
            Direction::Outgoing => Box::new(node.flat_map(Node::operand_uses)),
            Direction::Incoming => Box::new(node.flat_map(Node::uses)),
        }
    }
}

impl EdgeCount for Graph<'_> {
    fn edge_count(&self) -> usize {
        self.0.nodes().map(Node::use_count).sum()
    }
}
