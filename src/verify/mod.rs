//! Checking a DAG's invariants.

mod cse;
mod fault;
mod shapes;
mod structure;
mod types;

pub(crate) use types::{Slot, operand_counts, signature};

pub use fault::{Fault, FaultKind, Faults};

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use crate::dag::{Dag, NodeIndex};

impl Dag {
    /// Checks the invariants that [`FaultKind`] lists, in any build profile and in linear time.
    ///
    /// Every rule holds for what LLVM itself prints. Nothing is asked of the types of target nodes,
    /// or of nodes that a partial graph does not show. Of a [mirrored](Self::mirror) graph it only asks
    /// that each operand is a result of its node.
    ///
    /// ```
    /// use selection_dag::{Dag, Opcode, ValueType};
    ///
    /// let mut dag = Dag::new();
    /// let one = dag.constant(1, ValueType::I32);
    /// dag.node(Opcode::ZERO_EXTEND, ValueType::I8, [one]);
    /// assert_eq!(
    ///     dag.verify().unwrap_err().to_string(),
    ///     "zero_extend should widen its operand, but goes from i32 to i8\n  \
    ///      t2: i8 = zero_extend Constant:i32<1>",
    /// );
    /// ```
    ///
    /// # Errors
    /// Every fault that was found.
    pub fn verify(&self) -> Result<(), Faults> {
        let mut verifier = Verifier { dag: self, faults: Vec::new(), mentions: HashMap::new() };
        verifier.check_cse();
        verifier.check_use_lists();
        verifier.check_whole();
        for node in self.nodes() {
            verifier.check_operands(node);
            verifier.check_glue(node);
            verifier.check_types(node);
        }
        if verifier.faults.is_empty() { Ok(()) } else { Err(Faults(verifier.faults)) }
    }
}

struct Verifier<'a> {
    dag: &'a Dag,
    faults: Vec<Fault>,
    /// The lines of the nodes that faults of other nodes have named.
    mentions: HashMap<NodeIndex, String>,
}

impl Verifier<'_> {
    /// The first of `nodes` is the one at fault.
    fn report(&mut self, kind: FaultKind, message: String, nodes: &[NodeIndex]) {
        let dag = self.dag;
        let has_line =
            |index: &&NodeIndex| dag.try_view(**index).is_some_and(|node| node.is_shown());
        let line = |index: &NodeIndex| match nodes.first() == Some(index) {
            true => dag.quote(*index),
            false => {
                self.mentions.entry(*index).or_insert_with(|| shortened(dag.quote(*index))).clone()
            }
        };
        let mut seen = HashSet::new();
        let shown =
            nodes.iter().filter(has_line).filter(|index| seen.insert(**index)).collect_vec();
        let (nodes, lines) = (
            shown.iter().map(|index| dag.handle(**index)).collect(),
            shown.into_iter().map(line).collect(),
        );
        self.faults.push(Fault { kind, message, nodes, lines });
    }
}

/// Any number of faults can name one wide node, so only its own have its whole line.
fn shortened(line: String) -> String {
    /// About four lines of a terminal.
    const MAX_CHARS: usize = 400;
    match line.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{} ...", &line[..end]),
        None => line,
    }
}
