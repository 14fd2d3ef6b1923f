//! Finding the rewrite at fault in a phase that logs its replacements, by making them one at a time.

use hashbrown::{HashMap, HashSet};

use super::sketch::Sketch;
use super::{Blame, Inquiry};
use crate::dag::{Dag, NodeId, Value};
use crate::read::{Event, Role};

struct Replay<'a> {
    inquiry: &'a Inquiry<'a>,
    sketch: Sketch<'a>,
    /// The step that has made each node.
    makers: HashMap<NodeId, usize>,
    /// Who is to blame, while the DAG is wrong.
    blame: Option<Blame>,
}

/// A later step can mend what an earlier one broke, as when flags are dropped without a line. So the
/// one at fault is the last that makes a right DAG wrong.
pub(super) fn blame(inquiry: &Inquiry<'_>) -> Blame {
    let sketch = Sketch::new(inquiry.earlier, inquiry.later);
    let mut replay = Replay { inquiry, sketch, makers: HashMap::new(), blame: None };
    for (number, step) in inquiry.steps.iter().enumerate() {
        replay.step(number, step);
    }
    // What no line has shown, the later dump does.
    let later = inquiry.later.dag();
    for node in later.sorted_indices().into_iter().map(|index| later.view(index)) {
        if let Some(gained) = replay.sketch.follow(node) {
            replay.after_silent_change(&gained, None);
        }
    }
    replay.blame.unwrap_or_else(|| Blame::Candidates(inquiry.steps_that_rewrite().collect()))
}

impl Replay<'_> {
    fn step(&mut self, number: usize, events: &[Event]) {
        let (mut subject, mut has_replaced) = (None, false);
        // The node whose results the next lines replace, and the values that have replaced some.
        let (mut replaced, mut replacements) = (None, Vec::new());
        for event in events {
            let is_new = self.sketch.get(event.label).is_none();
            let Some(node) = self.sketch.define(event) else { continue };
            if is_new {
                self.makers.entry(node).or_insert(number);
            } else if event.role.is_visit() {
                let line = self.inquiry.later.dag_of(event);
                if let Some(gained) =
                    line.get(line.root()).ok().and_then(|shown| self.sketch.follow(shown))
                {
                    self.after_silent_change(&gained, number.checked_sub(1));
                }
            }
            match event.role {
                Role::Visited => subject = Some(event.label),
                Role::Replaced => (replaced, replacements) = (Some(event.label), Vec::new()),
                Role::Result => {
                    let old = subject.and_then(|label| self.sketch.get(label));
                    has_replaced |= old
                        .is_some_and(|old| self.sketch.change(|dag| replace_node(dag, old, node)));
                }
                Role::Replacement => {
                    let old = replaced
                        .and_then(|label| self.sketch.get(label))
                        .map(|old| old.value(replacements.len() as u32));
                    let new =
                        old.and_then(|old| result_for(&self.sketch.dag, old, node, &replacements));
                    replacements.push(new);
                    has_replaced |= old.zip(new).is_some_and(|(old, new)| {
                        self.sketch.change(|dag| dag.replace_all_uses(old, new))
                    });
                }
                _ => {}
            }
        }
        if has_replaced
            || self.sketch.dag.root() != self.inquiry.earlier.dag().root() && self.blame.is_none()
        {
            self.judge(|| Blame::Culprit(number));
        }
    }

    fn judge(&mut self, blame: impl FnOnce() -> Blame) {
        let is_wrong = self.inquiry.is_wrong(&self.sketch.dag);
        self.blame = is_wrong.then(|| self.blame.take().unwrap_or_else(blame));
    }

    /// A node that one step has made, and that takes another's place without a line, is that step's
    /// doing. Of any other change the log only shows that it came before the next line.
    fn after_silent_change(&mut self, gained: &[NodeId], step_before: Option<usize>) {
        let makers: HashSet<usize> =
            gained.iter().filter_map(|node| self.makers.get(node).copied()).collect();
        let inquiry = self.inquiry;
        self.judge(|| match makers.iter().next() {
            Some(&maker) if makers.len() == 1 => Blame::Culprit(maker),
            Some(_) => Blame::Candidates(crate::sort::distinct(makers)),
            None => Blame::Candidates(
                inquiry
                    .steps_that_rewrite()
                    .filter(|step| step_before.is_none_or(|last| *step <= last))
                    .collect(),
            ),
        });
    }
}

/// A line names a node, and not which of its results is meant.
fn result_for(dag: &Dag, old: Value, new: NodeId, taken: &[Option<Value>]) -> Option<Value> {
    let ty = dag.type_of(old)?;
    let results = (0..dag.get(new).ok()?.types().len() as u32).map(|result| new.value(result));
    let fitting: Vec<Value> = results.filter(|value| dag.type_of(*value) == Some(ty)).collect();
    fitting.iter().find(|value| !taken.contains(&Some(**value))).or(fitting.first()).copied()
}

fn replace_node(dag: &mut Dag, old: NodeId, new: NodeId) -> Option<()> {
    match dag.get(old).ok()?.types() == dag.get(new).ok()?.types() {
        true => dag.replace_node(old, new).ok(),
        false => dag.replace_all_uses(old.value(0), result_for(dag, old.value(0), new, &[])?).ok(),
    }
}
