//! What was checked, and what was not.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fmt;

use itertools::Itertools;
use selection_dag::{PhaseCheck, Verdict};

/// The rest are counted, and `--format json` names them.
const MOST_BLOCKERS: usize = 12;

#[derive(Default)]
pub(super) struct Summary {
    pub(super) has_successive_dumps: bool,
    pairs: HashMap<Verdict, usize>,
    /// Over the pairs that agree.
    inputs: usize,
    /// In how many pairs each stood in the way.
    blockers: BTreeMap<String, usize>,
}

impl Summary {
    pub(super) fn count(&self, verdict: Verdict) -> usize {
        self.pairs.get(&verdict).copied().unwrap_or(0)
    }

    pub(super) fn note(&mut self, phase: &PhaseCheck<'_>) {
        *self.pairs.entry(phase.verdict()).or_default() += 1;
        let Ok(comparison) = phase.result() else { return };
        if comparison.verdict() == Verdict::Agrees {
            self.inputs += comparison.inputs();
        }
        for blocker in comparison.blockers() {
            *self.blockers.entry(blocker.clone()).or_default() += 1;
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.has_successive_dumps |= other.has_successive_dumps;
        self.inputs += other.inputs;
        other
            .pairs
            .into_iter()
            .for_each(|(verdict, count)| *self.pairs.entry(verdict).or_default() += count);
        other
            .blockers
            .into_iter()
            .for_each(|(blocker, count)| *self.blockers.entry(blocker).or_default() += count);
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [differ, agree, partial, unchecked] =
            [Verdict::Differs, Verdict::Agrees, Verdict::Partial, Verdict::Unchecked]
                .map(|verdict| self.count(verdict));
        writeln!(f, "Pairs of dumps: {}", differ + agree + partial + unchecked)?;
        writeln!(f, "  differ     {differ}")?;
        match self.inputs.checked_div(agree) {
            Some(inputs) => writeln!(
                f,
                "  agree      {agree}, on {inputs} sampled inputs each on average, which is no proof"
            )?,
            None => writeln!(f, "  agree      0")?,
        }
        writeln!(f, "  partial    {partial}\n  unchecked  {unchecked}")?;
        if !self.blockers.is_empty() {
            let by_count = self.blockers.iter().sorted_by_key(|(_, count)| Reverse(**count));
            let listed = by_count
                .take(MOST_BLOCKERS)
                .map(|(blocker, count)| format!("{blocker} in {count}"));
            let rest = self
                .blockers
                .len()
                .checked_sub(MOST_BLOCKERS + 1)
                .map(|more| format!("and {} more", more + 1));
            writeln!(f, "In the way: {}", listed.chain(rest).format(", "))?;
        }
        if self.blockers.keys().any(|blocker| blocker.contains("target is not known")) {
            writeln!(f, "A log does not name its target, so --triple would check more.")?;
        }
        writeln!(f, "Instruction selection, and all that follows it, is not checked.")
    }
}
