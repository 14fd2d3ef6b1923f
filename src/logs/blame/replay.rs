//! Finding the rewrite at fault in a phase that logs its replacements, by making them one at a time.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::sketch::Sketch;
use super::{Blame, Inquiry, shows_new_node};
use crate::dag::{Dag, NodeId, Value};
use crate::read::{Event, Role};

struct Replay<'a> {
    inquiry: &'a Inquiry<'a>,
    sketch: Sketch<'a>,
    /// The step that has made each node.
    makers: HashMap<NodeId, usize>,
    /// For a node that was last taken up by a step that rewrote something, that step.
    rewriters: HashMap<NodeId, usize>,
    /// The nodes that the root needed after the last change.
    live: HashSet<NodeId>,
    /// Who is to blame, while the DAG is wrong.
    blame: Option<Blame>,
}

/// A later step can mend what an earlier one broke, as when flags are dropped without a line. So the
/// one at fault is the last that makes a right DAG wrong.
pub(super) fn blame(inquiry: &Inquiry<'_>) -> Blame {
    let sketch = Sketch::new(inquiry.earlier, inquiry.later);
    let mut replay = Replay {
        inquiry,
        sketch,
        makers: HashMap::new(),
        rewriters: HashMap::new(),
        live: HashSet::new(),
        blame: None,
    };
    for (number, step) in inquiry.steps.iter().enumerate() {
        replay.step(number, step);
    }
    // What no line has shown, the later dump does.
    let later = inquiry.later.dag();
    for node in later.sorted_indices().into_iter().map(|index| later.view(index)) {
        if let Some(changes) = replay.sketch.follow(node) {
            replay.after_silent_change(&changes, None);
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
            if is_new && shows_new_node(event) {
                self.makers.entry(node).or_insert(number);
            } else if !is_new && event.role.is_visit() {
                let line = self.inquiry.later.dag_of(event);
                if let Some(changes) =
                    line.get(line.root()).ok().and_then(|shown| self.sketch.follow(shown))
                {
                    self.after_silent_change(&changes, number.checked_sub(1));
                }
            }
            match event.role {
                Role::Visited => {
                    subject = Some(event.label);
                    self.rewriters.remove(&node);
                    self.rewriters
                        .extend(events.iter().any(shows_new_node).then_some((node, number)));
                }
                // A node that becomes a tail call takes the return with it.
                Role::Replacement if self.ends_block(node, event) => {
                    self.sketch.dag.set_root(node.value(0));
                    has_replaced = true;
                }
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
            // Unlike LLVM's, an embedder's pass may build its new nodes step by step, and put them all to
            // use in its last one.
            let live = self.live_nodes();
            let is_early = |node: &&NodeId| {
                !self.inquiry.later.may_be_llvms() && !self.sketch.dag.at(**node).is_leaf()
            };
            let makers = live
                .difference(&self.live)
                .filter(is_early)
                .filter_map(|node| self.makers.get(node).copied());
            let steps = makers.chain([number]).sorted().dedup().collect_vec();
            self.judge(|| {
                if steps.len() == 1 { Blame::Culprit(number) } else { Blame::Candidates(steps) }
            });
        }
    }

    /// Whether a line puts the later dump's root in the place of a node that is no root yet.
    fn ends_block(&self, node: NodeId, event: &Event) -> bool {
        let later = self.inquiry.later.dag();
        later.get(later.root()).is_ok_and(|root| root.label() == Some(event.label))
            && self.sketch.dag.root().node() != node
    }

    fn live_nodes(&self) -> HashSet<NodeId> {
        let dag = &self.sketch.dag;
        dag.post_order(&dag.roots().map(|root| root.node().index).collect_vec())
            .into_iter()
            .map(|index| dag.handle(index))
            .collect()
    }

    fn judge(&mut self, blame: impl FnOnce() -> Blame) {
        self.live = self.live_nodes();
        let is_wrong = self.inquiry.is_wrong(&self.sketch.dag);
        self.blame = is_wrong.then(|| self.blame.take().unwrap_or_else(blame));
    }

    /// A node that one step has made, and that takes another's place without a line, is that step's
    /// doing. So is the loss of the node that a step has worked on. Of any other change the log only
    /// shows that it came before the next line.
    fn after_silent_change(&mut self, changes: &[[NodeId; 2]], step_before: Option<usize>) {
        let maker =
            |[lost, gained]: &[NodeId; 2]| self.makers.get(gained).or(self.rewriters.get(lost));
        let makers: HashSet<usize> = changes.iter().filter_map(maker).copied().collect();
        let inquiry = self.inquiry;
        self.judge(|| match makers.iter().next() {
            Some(&maker) if makers.len() == 1 => Blame::Culprit(maker),
            Some(_) => Blame::Candidates(makers.into_iter().sorted().dedup().collect_vec()),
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
