//! Adding a block with what a check of it has found.

use itertools::Itertools;

use super::failures::{Failure, Link, Place};
use super::json::Json;
use super::witness::{Values, Witnesses};
use super::{Page, PageFull};
use crate::eval::{Evaluator, Mismatch, Verdict};
use crate::logs::{Culprit, History, NodeValues, PhaseCheck, WitnessValues};
use crate::read::Dump;

/// The values of each take a run of the block. A reader tries few of them.
const MAX_CANDIDATES: usize = 20;

impl Page {
    /// As [`add`](Self::add), and [checks](Evaluator::check) the phases that the history has kept.
    /// Returns those checks.
    ///
    /// The page opens on the first rewrite at fault. There, and in the dumps before and after it, each
    /// node has its value on the inputs that show the fault, and those that differ are marked. The page
    /// also says how many phases were proved, sampled and left unchecked.
    ///
    /// # Errors
    /// If the block does not fit. The page is then as it was.
    pub fn add_checked<'a>(
        &mut self,
        function: &str,
        history: &'a History,
        evaluator: &Evaluator<'_>,
    ) -> Result<Vec<PhaseCheck<'a>>, PageFull> {
        self.room.take(history.dumps())?;
        let block = history.unfiltered().dumps();
        let is_kept = |dump: &Dump| history.dumps().iter().any(|kept| kept.index() == dump.index());
        let mut checks = evaluator.check(block);
        checks.retain(|check| is_kept(check.dumps()[1]));
        let mismatches = || checks.iter().filter_map(|check| Some((check, check.result().err()?)));

        let mut witnesses = Witnesses::default();
        for (check, mismatch) in mismatches() {
            let values = WitnessValues::new(evaluator, block, check, mismatch, suspects(check));
            let culprit = check.culprit().map(|culprit| culprit.heading.label.to_string());
            let [earlier, later] = check.dumps().map(Dump::line);
            let by_id = |values: NodeValues, culprit| Values {
                fault: later,
                texts: values
                    .texts
                    .into_iter()
                    .map(|(label, text)| (label.to_string(), text))
                    .collect(),
                differing: values.differing.iter().map(ToString::to_string).collect(),
                culprit,
            };
            let [before, after] = values.dumps;
            witnesses.dumps.entry(earlier).or_default().push(by_id(before, culprit.clone()));
            witnesses.dumps.entry(later).or_default().push(by_id(after, None));
            for (suspect, [old, new]) in suspects(check).iter().zip(values.rewrites) {
                witnesses
                    .rewrites
                    .insert(suspect.line(), [by_id(old, culprit.clone()), by_id(new, None)]);
            }
        }
        let tally = self.contents.tally.get_or_insert_default();
        for check in &checks {
            let kind = match check.result() {
                Ok(comparison) if comparison.is_proved() => "proved".into(),
                _ if check.verdict() == Verdict::Agrees => "sampled".into(),
                _ => check.verdict().to_string(),
            };
            *tally.entry(kind).or_default() += 1;
            witnesses.verdicts.extend(
                check
                    .result()
                    .ok()
                    .map(|comparison| (check.dumps()[1].line(), comparison.to_string())),
            );
        }
        self.draw(function, history, witnesses);
        for (check, mismatch) in mismatches() {
            let mut failure = describe(function, check, mismatch);
            let [earlier, later] = check.dumps();
            let dumps = [("The DAG before, with its values", earlier), ("The DAG after", later)];
            failure.links.extend(dumps.into_iter().filter(|(_, dump)| is_kept(dump)).map(
                |(text, dump)| Link {
                    text: text.into(),
                    place: Place { fault: Some(later.line()), ..Place::of_dump(dump) },
                },
            ));
            self.contents.add_failure(failure);
        }
        Ok(checks)
    }
}

fn suspects<'a>(check: &'a PhaseCheck<'_>) -> &'a [Culprit] {
    let candidates = &check.candidates()[..check.candidates().len().min(MAX_CANDIDATES)];
    check.culprit().map_or(candidates, std::slice::from_ref)
}

fn describe(function: &str, check: &PhaseCheck<'_>, mismatch: &Mismatch) -> Failure {
    let [_, later] = check.dumps();
    let phase = later.phase().map_or("A phase".into(), |phase| format!("The phase {phase}"));
    let inputs = mismatch.inputs().map(|input| input.replace('=', " = ")).join("\n");
    let blame = match (check.culprit(), check.candidates().len()) {
        (Some(culprit), _) => format!("The rewrite on line {}", culprit.line()),
        (None, 0) => {
            "The log has no rewrite in this phase. `sdag log --rewrites` logs them.".into()
        }
        (None, count) => format!("The log does not settle it. Rewrites that may be: {count}"),
    };
    let place = |rewrite: Option<&Culprit>| Place {
        rewrite_line: rewrite.map(Culprit::line),
        fault: Some(later.line()),
        ..Place::of_dump(later)
    };
    let link = |suspect: &Culprit| Link {
        text: format!("Line {}: {}", suspect.line(), suspect.node()),
        place: place(Some(suspect)),
    };
    Failure {
        line: later.line(),
        message: format!("{phase} changes the result"),
        details: vec![("Function", function.into()), ("At fault", blame)],
        place: Some(place(check.culprit())),
        links: suspects(check).iter().map(link).collect(),
        is_error: true,
        inputs: Some(if inputs.is_empty() { "any input".into() } else { inputs }),
        outputs: mismatch.outputs().map(Json::from_iter).collect(),
        ..Failure::default()
    }
}
