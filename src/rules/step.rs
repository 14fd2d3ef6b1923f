//! One step: applying one rule to one node, with its log and its check.

use std::io;

use super::combiner::CombineError;
use super::pattern::{Captures, Pattern};
use super::template::Template;
use crate::dag::{Dag, Node, NodeId, Update, Value};
use crate::ir::Opcode;
use crate::print::phase_log::{self, Rewrite};

type Closure<'a> = dyn FnMut(&mut Dag, &Captures<'_>) -> Option<Value> + 'a;
pub(super) type Log<'a> = dyn FnMut(&Dag, Rewrite<'_>) -> io::Result<()> + 'a;
pub(crate) type Check<'a> = dyn Fn(&Change<'_>) -> Result<(), Objection> + 'a;

pub(crate) struct Rule<'a> {
    pub(crate) name: String,
    pub(crate) pattern: Pattern,
    pub(crate) action: Action<'a>,
}

pub(crate) enum Action<'a> {
    Template(Box<Template>),
    Closure(Box<Closure<'a>>),
}

/// What a step or a whole pass has done.
pub(crate) struct Change<'a> {
    pub(crate) before: &'a Dag,
    /// It still has the nodes that are now dead.
    pub(crate) after: &'a Dag,
    /// The match, and each old value with its new one, if nothing else has changed.
    pub(crate) replaced: Option<(&'a Captures<'a>, &'a [[Value; 2]])>,
}

/// Why a change is refused.
pub(crate) struct Objection {
    /// What is said of the rule or the phase, such as "is wrong".
    pub(crate) verdict: &'static str,
    pub(crate) evidence: String,
}

/// What looks on as rules are applied.
pub(crate) struct Observers<'o> {
    pub(crate) log: Option<&'o mut Log<'o>>,
    /// With the DAG as it was before the next step.
    pub(crate) check: Option<(&'o Check<'o>, Dag)>,
}

/// What a step leaves for the worklist. The nodes that it has made dead are still there.
pub(crate) struct Step {
    pub(super) old_line: String,
    pub(super) updates: Vec<Update>,
}

impl Rule<'_> {
    /// It gives `None` if the rule does not match, or changes nothing.
    pub(crate) fn apply(
        &mut self,
        dag: &mut Dag,
        node: NodeId,
        observers: &mut Observers<'_>,
    ) -> Result<Option<Step>, CombineError> {
        let Self { name, pattern, action } = self;
        let Some(found) = dag.get(node).ok().and_then(|node| pattern.captures(node)) else {
            return Ok(None);
        };
        if pattern.root.result.is_some() && !is_used(dag, found.root) {
            return Ok(None);
        }
        let fail = |what: String| CombineError::of(name, what);
        let (old, first_new_id) = (phase_log::line(dag, node).to_string(), dag.next_id());
        let (answer, mut updates) = dag.watch(|dag| match action {
            Action::Template(template) => found.fill(dag, template).map(Some),
            Action::Closure(closure) => Ok(closure(dag, &found)),
        });
        let answer = answer.map_err(|cause| {
            fail(format!("cannot build its template for\n  {old}\nbecause {cause}"))
        })?;
        let has_edited = !updates.iter().all(|update| matches!(update, Update::Created(_)))
            || observers.check.as_ref().is_some_and(|(_, before)| !is_kept(before, dag));
        let new = answer.filter(|new| *new != found.root);
        if new.is_none() && !has_edited {
            // What it has built for nothing would count as a use.
            updates
                .iter()
                .rev()
                .filter_map(Update::subject)
                .for_each(|node| _ = dag.remove_if_dead(node));
            return Ok(None);
        }
        if answer.is_none() && observers.check.is_some() {
            return Err(fail(format!(
                "has changed the DAG, and then declined to rewrite\n  {old}"
            )));
        }

        let pairs = new.map_or(Vec::new(), |new| replacements(dag, &found, new));
        let shown =
            if let [[_, only]] = pairs[..] { only.node() } else { new.map_or(node, Value::node) };
        let new_line =
            if dag.contains(shown) { dag.quote_as_seen(shown.index) } else { "nothing".into() };
        if dag.contains(shown)
            && let Some(log) = observers.log.as_mut()
        {
            log(dag, Rewrite { rule: name, old: &old, new: shown, first_new_id })
                .map_err(|error| fail(format!("could not be logged: {error}")))?;
        }
        let (replaced, more) = dag.watch(|dag| replace(dag, &found, &pairs));
        replaced.map_err(|cause| {
            fail(format!("cannot replace\n  {old}\nwith\n  {new_line}\nbecause {cause}"))
        })?;
        updates.extend(more);

        if let Some((check, before)) = &observers.check {
            let replaced = (!has_edited).then_some((&found, &pairs[..]));
            check(&Change { before, after: dag, replaced }).map_err(
                |Objection { verdict, evidence }| {
                    fail(format!(
                        "{verdict}. It turns\n  {old}\ninto\n  {new_line}\nand {evidence}"
                    ))
                },
            )?;
        }
        Ok(Some(Step { old_line: old, updates }))
    }
}

fn is_used(dag: &Dag, value: Value) -> bool {
    dag.get(value).is_ok_and(|node| node.uses().any(|used| used.value() == value))
        || dag.roots().any(|root| root == value)
}

/// Whether the nodes of `before` are all as they were, which finds the edits that a watch does not report.
/// Asking for a node again can drop its flags, and that is no edit.
fn is_kept(before: &Dag, after: &Dag) -> bool {
    let is_same = |old: Node<'_>, new: Node<'_>| {
        let has_same_payload = match (old.payload(), new.payload()) {
            (Some(old), Some(new)) => old.same_identity(new),
            (old, new) => old == new,
        };
        (old.opcode(), old.types()) == (new.opcode(), new.types())
            && old.flags().contains(new.flags())
            && old.operands().eq(new.operands())
            && has_same_payload
    };
    before.root() == after.root()
        && before.nodes().all(|old| after.get(old.id()).is_ok_and(|new| is_same(old, new)))
}

/// Each result of the matched node that `new` stands for, with what takes its place.
fn replacements(dag: &Dag, found: &Captures<'_>, new: Value) -> Vec<[Value; 2]> {
    let Ok(old) = dag.get(found.root) else { return Vec::new() };
    let is_first_of_all = found.pattern.root.result.is_none() && new.result() == 0;
    let values = match dag.get(new).ok().filter(|_| is_first_of_all) {
        Some(node) if node.opcode() == Opcode::MERGE_VALUES && node.use_count() == 0 => {
            node.operands().collect()
        }
        Some(node) if node.types() == old.types() && node.types().len() > 1 => {
            (0..node.types().len() as u32).map(|result| node.id().value(result)).collect()
        }
        _ => vec![new],
    };
    (found.root.result()..).zip(values).map(|(result, new)| [old.id().value(result), new]).collect()
}

fn replace(dag: &mut Dag, found: &Captures<'_>, pairs: &[[Value; 2]]) -> Result<(), String> {
    if found.pattern.root.result.is_none() && !pairs.is_empty() {
        let mut others = pairs.len() as u32..dag.at(found.root).types().len() as u32;
        if let Some(result) = others.find(|result| is_used(dag, found.root().value(*result))) {
            return Err(format!(
                "result {result} is in use too. Give them all with `merge_values`, or end the pattern \
                 in `:0` to replace only the first"
            ));
        }
    }
    for &[old, new] in pairs {
        if is_used(dag, old) {
            dag.replace_all_uses(old, new).map_err(|error| error.to_string())?;
        }
    }
    Ok(())
}
