//! Checking a DAG's invariants.

mod fault;
mod structure;
mod types;

pub use fault::{Fault, FaultKind, Faults};

use crate::dag::{Dag, NodeIndex};

impl Dag {
    /// Checks the invariants that [`FaultKind`] lists, in any build profile and in linear time.
    ///
    /// Every rule holds for what LLVM itself prints. Nothing is asked of the types of target nodes,
    /// or of nodes that a partial graph does not show. Of a [mirrored](Self::mirror) graph it only asks
    /// that each operand is a result of its node.
    ///
    /// ```
    /// use selection_dag::Dag;
    ///
    /// let dag: Dag = "t3: i8 = zero_extend Constant:i32<1>".parse()?;
    /// assert_eq!(
    ///     dag.verify().unwrap_err().to_string(),
    ///     "zero_extend should widen its operand, but goes from i32 to i8\n  \
    ///      t3: i8 = zero_extend Constant:i32<1>",
    /// );
    /// # Ok::<(), selection_dag::Diagnostic>(())
    /// ```
    ///
    /// # Errors
    /// Every fault that was found.
    pub fn verify(&self) -> Result<(), Faults> {
        let mut verifier = Verifier { dag: self, faults: Vec::new() };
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
}

impl Verifier<'_> {
    /// The first of `nodes` is the one at fault.
    fn report(&mut self, kind: FaultKind, message: String, nodes: &[NodeIndex]) {
        self.faults.push(Fault::new(self.dag, kind, message, nodes));
    }
}
