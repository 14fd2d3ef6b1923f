//! Learning the target from a function's blocks, as they are read.

use selection_dag::{Dump, DumpKind, Evaluator, Phase};

/// An evaluator that knows what the earlier blocks of a function have shown of the target.
pub(crate) struct Learner {
    fresh: Evaluator<'static>,
    knowing: Evaluator<'static>,
    function: Option<String>,
}

/// Whether a dump is of a whole block, and has no machine instructions yet.
pub(crate) fn can_be_run(dump: &Dump) -> bool {
    dump.kind() == DumpKind::Dump && dump.phase() != Some(&Phase::SELECTED)
}

impl Learner {
    pub(crate) fn new(evaluator: Evaluator<'static>) -> Self {
        Self { knowing: evaluator.clone(), fresh: evaluator, function: None }
    }

    /// The evaluator for the next block.
    pub(crate) fn learn(&mut self, block: &[Dump]) -> &Evaluator<'static> {
        let function = block.iter().find_map(Dump::function);
        if self.function.as_deref() != function {
            (self.function, self.knowing) = (function.map(String::from), self.fresh.clone());
        }
        if let Some(last) = block.iter().rfind(|dump| can_be_run(dump)) {
            self.knowing = self.knowing.clone().target_of(last.dag());
        }
        &self.knowing
    }
}
