//! The stages of one block: each is run, logged, verified and checked.

use std::error::Error;
use std::fmt;
use std::io::Write;

use super::combiner::{CombineError, Combiner};
use super::step::{Change, Check, Objection};
use crate::dag::Dag;
use crate::ir::Phase;
use crate::print::PhaseLog;
use crate::print::phase_log::Rewrite;

/// Takes a DAG through the stages of a back end. Each stage is one call, which runs a pass, logs the
/// DAG, verifies it and, if the pipeline is [checked](Self::checked), checks what the pass did.
///
/// A DAG is logged before it is judged, so the log shows the one that is at fault.
#[must_use]
pub struct Pipeline<'a, W> {
    dag: &'a mut Dag,
    log: PhaseLog<W>,
    pub(crate) check: Option<Box<Check<'a>>>,
}

impl<'a, W: Write> Pipeline<'a, W> {
    /// Logs and verifies the DAG as it was built.
    ///
    /// # Errors
    /// If the DAG has a fault, or the log cannot be written.
    pub fn new(dag: &'a mut Dag, log: PhaseLog<W>) -> Result<Self, CombineError> {
        let mut pipeline = Self { dag, log, check: None };
        pipeline.finish(&Phase::INITIAL, Ok::<_, CombineError>(()))?;
        Ok(pipeline)
    }

    /// A stage that runs rules. Each step is logged and checked, so a wrong rule is named.
    ///
    /// # Errors
    /// As [`Combiner::run`], and as [`new`](Self::new).
    pub fn rules(
        &mut self,
        phase: Phase,
        rules: &mut Combiner<'_>,
    ) -> Result<&mut Self, CombineError> {
        let mut log = |dag: &Dag, rewrite: Rewrite<'_>| self.log.write_rewrite(dag, rewrite);
        let outcome = rules.run_with(self.dag, Some(&mut log), self.check.as_deref());
        self.finish(&phase, outcome.map(drop))?;
        Ok(self)
    }

    /// A stage that runs a pass of your own, and then removes the dead nodes. The pass can
    /// [log its rewrites](PhaseLog::replacing_by).
    ///
    /// # Errors
    /// That of the pass. Otherwise a [`CombineError`], if the pass is wrong or as for [`new`](Self::new).
    pub fn pass(
        &mut self,
        phase: Phase,
        pass: impl FnOnce(&mut Dag, &mut PhaseLog<W>) -> Result<(), Box<dyn Error>>,
    ) -> Result<&mut Self, Box<dyn Error>> {
        let before = self.check.is_some().then(|| self.dag.clone());
        let outcome = pass(self.dag, &mut self.log);
        self.dag.remove_dead_nodes();
        self.finish(&phase, outcome)?;
        if let Some((check, before)) = self.check.as_ref().zip(before.as_ref()) {
            check(&Change { before, after: self.dag, replaced: None }).map_err(
                |Objection { verdict, evidence }| error(&phase, format!("{verdict}: {evidence}")),
            )?;
        }
        Ok(self)
    }

    fn finish<E: From<CombineError>>(
        &mut self,
        phase: &Phase,
        outcome: Result<(), E>,
    ) -> Result<(), E> {
        let logged = self.log.phase(phase.clone(), self.dag);
        outcome?;
        logged.map_err(|cause| error(phase, format!("could not be logged: {cause}")))?;
        Ok(self
            .dag
            .verify()
            .map_err(|faults| error(phase, format!("leaves a broken DAG: {faults}")))?)
    }
}

fn error(phase: &Phase, what: String) -> CombineError {
    CombineError { rules: Vec::new(), text: format!("the phase {phase} {what}") }
}

impl<W> fmt::Debug for Pipeline<'_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline")
            .field("is_checked", &self.check.is_some())
            .finish_non_exhaustive()
    }
}
