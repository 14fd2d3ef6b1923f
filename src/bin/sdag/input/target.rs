//! Learning the target from a function's blocks, as they are read.

use std::collections::VecDeque;

use selection_dag::{Dump, Evaluator, History};

use crate::options::Semantics;
use crate::output::names;
use crate::output::outcome::{Outcome, Stop};

/// The dumps of one block, and an evaluator that knows what its function shows of the target.
pub(crate) struct Block {
    pub(crate) history: History,
    /// A contradiction is an error only for a command that has selected the block.
    evaluator: Result<Evaluator<'static>, String>,
}

impl Block {
    pub(crate) fn evaluator(&self) -> Outcome<Evaluator<'static>> {
        self.evaluator.clone().map_err(Stop::Error)
    }

    /// The history, for traces that follow values. They can do without the target, so a contradiction is
    /// an error only if a triple was given.
    pub(crate) fn for_traces(self, semantics: &Semantics) -> Outcome<History> {
        let evaluator = match self.evaluator() {
            Err(_) if semantics.triple.is_none() => semantics.evaluator(),
            known => known,
        };
        Ok(self.history.with_evaluator(evaluator?))
    }
}

/// Groups dumps by block. In many functions only the block that returns has a node of the target's
/// own, so the blocks before it wait for it.
pub(crate) fn blocks(
    dumps: impl Iterator<Item = Outcome<Dump>>,
    fresh: Evaluator<'static>,
) -> impl Iterator<Item = Outcome<Block>> {
    let mut histories = History::group(dumps).peekable();
    let (mut held, mut evaluator) = (VecDeque::new(), Ok(fresh.clone()));
    // A dump of the function, once that has shown its target.
    let mut settled: Option<Dump> = None;
    std::iter::from_fn(move || {
        while held.is_empty() || settled.is_none() {
            let last = held.back().map(first).or(settled.as_ref());
            let goes_on = |next: &Outcome<History>| {
                next.as_ref().is_ok_and(|next| last.is_some_and(|last| follows(first(next), last)))
            };
            let history = match histories.next_if(goes_on) {
                Some(next) => next,
                None if held.is_empty() => {
                    (settled, evaluator) = (None, Ok(fresh.clone()));
                    histories.next()?
                }
                None => break,
            };
            let Ok(history) = history else { return history.err().map(Err) };
            if settled.is_none() {
                // Selection takes the target's own nodes away, so the dump before it is read too.
                let telling = history.dumps().iter().rev().take(2);
                evaluator =
                    evaluator.clone().and_then(|known| telling.clone().try_fold(known, learn));
                settled = telling.into_iter().any(shows_target).then(|| first(&history).clone());
            }
            held.push_back(history);
        }
        Some(Ok(Block { history: held.pop_front()?, evaluator: evaluator.clone() }))
    })
}

fn first(history: &History) -> &Dump {
    &history.dumps()[0]
}

/// Logs that were joined can have one function twice in a row, each time from its block 0.
fn follows(dump: &Dump, earlier: &Dump) -> bool {
    let is_later =
        dump.title().and_then(|title| title.block_number()).is_some_and(|number| number > 0);
    is_later && dump.function() == earlier.function()
}

fn learn(evaluator: Evaluator<'static>, dump: &Dump) -> Result<Evaluator<'static>, String> {
    let at = |error| format!("{} (line {}): {error}", names::describe(dump), dump.line());
    evaluator.for_dump(dump).map_err(at)
}

fn shows_target(dump: &Dump) -> bool {
    dump.target().is_some() || dump.dag().nodes().any(|node| node.name().contains("ISD::"))
}
