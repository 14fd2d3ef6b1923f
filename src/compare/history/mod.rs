//! Following one node through the phases of its block.

mod hang;
mod transition;

pub use hang::RewriteCycle;

pub(crate) use transition::{Fate, Transition};

use std::fmt;

use hashbrown::HashMap;

use crate::dag::NodeIndex;
use crate::ir::{Label, Phase};
use crate::read::{Dump, DumpKind, Event, Role};
use transition::ids_of;

/// The dumps of one block, in order. Within it, an id names one node.
///
/// ```
/// use selection_dag::{History, Reader};
///
/// let log = "
///     Initial selection DAG: %bb.0 'f:entry'
///       t3: i32 = mul t1, Constant:i32<2>
///     Optimized lowered selection DAG: %bb.0 'f:entry'
///       t5: i32 = add t1, t1";
/// let history = History::group(Reader::new(log.as_bytes()).with_events()).next().unwrap()?;
/// let trace = history.trace("t3".parse()?).unwrap();
/// assert_eq!(trace.steps()[1].text(), "t5: i32 = add t1, t1");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct History(Vec<Dump>);

impl History {
    /// Groups what a [`Reader`](crate::Reader) yields by block. Errors pass through in their turn.
    pub fn group<E>(
        dumps: impl IntoIterator<Item = Result<Dump, E>>,
    ) -> impl Iterator<Item = Result<Self, E>> {
        let mut dumps = dumps.into_iter().peekable();
        std::iter::from_fn(move || {
            Some(dumps.next()?.map(|first| {
                let continues =
                    |next: &Result<Dump, E>| next.as_ref().is_ok_and(Dump::continues_block);
                Self(
                    [first]
                        .into_iter()
                        .chain(std::iter::from_fn(|| dumps.next_if(continues)?.ok()))
                        .collect(),
                )
            }))
        })
    }

    /// The dumps: at least one, and last of all the crash, if the block ended in one.
    pub fn dumps(&self) -> &[Dump] {
        &self.0
    }

    /// The history with only the dumps that are `wanted`, if any is.
    pub fn filter(self, mut wanted: impl FnMut(&Dump) -> bool) -> Option<Self> {
        let (mut kept, mut events, mut is_unchanged) = (Vec::new(), Vec::new(), false);
        for mut dump in self.0 {
            events.append(&mut dump.events);
            is_unchanged &= dump.is_unchanged;
            if wanted(&dump) {
                (dump.events, dump.is_unchanged) = (std::mem::take(&mut events), is_unchanged);
                is_unchanged = true;
                kept.push(dump);
            }
        }
        (!kept.is_empty()).then_some(Self(kept))
    }

    /// A crash shows too little of its block to compare it with the dump before.
    pub(crate) fn whole_dumps(&self) -> &[Dump] {
        match &self.0[..] {
            [whole @ .., last] if !whole.is_empty() && last.kind() == DumpKind::CannotSelect => {
                whole
            }
            all => all,
        }
    }

    /// Where a node came from and what it became, unless the block never had it.
    pub fn trace(&self, node: Label) -> Option<Trace> {
        let dumps = self.whole_dumps();
        if dumps.iter().all(|dump| dump.kind() == DumpKind::Node && !dump.events.is_empty()) {
            return trace_in_excerpt(dumps.iter().flat_map(|dump| &dump.events), node);
        }
        // `t<N>` can be the short id of a node that has an address, in the last dump.
        let last = dumps.last().filter(|it| it.line_numbers().any(|(label, _)| label.is_address()));
        let addressed = last.map(Dump::dag).and_then(|dag| dag.at(dag.find(node)?).label());
        let node = addressed.unwrap_or(node);
        let defines = |dump: &Dump| dump.line_numbers().any(|(label, _)| label == node);
        let mentions = |dump: &Dump| dump.events.iter().any(|event| event.label == node);
        let start = dumps.iter().position(|dump| defines(dump) || mentions(dump))?;
        let transitions =
            dumps.windows(2).map(|pair| Transition::new(&pair[0], &pair[1])).collect();
        let mut tracer = Tracer { dumps, transitions, steps: Vec::new() };
        tracer.trace_origin(start, node);
        tracer.trace_fate(start, node);
        let has_creations =
            dumps.iter().flat_map(|it| &it.events).any(|it| it.role == Role::Created);
        Some(Trace { steps: tracer.steps, has_creations })
    }
}

/// What a [`Step`] says of the node that it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StepKind {
    /// The traced node was made from this one, or from what this one became.
    Origin,
    /// This is the traced node, where it first appears.
    Start,
    /// The node kept its id, and now reads like this.
    Changed,
    /// This node took its place.
    Replaced,
    /// It is now a part of this node.
    Folded,
    /// Nothing took its place.
    Removed,
}

/// One step of a [`Trace`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    kind: StepKind,
    phase: Option<Phase>,
    line: u64,
    label: Option<Label>,
    text: String,
    is_logged: bool,
    rule: Option<Box<str>>,
}

impl Step {
    fn logged(kind: StepKind, phase: Option<Phase>, event: &Event) -> Self {
        let (line, label, text) = (event.line, Some(event.label), event.text.to_string());
        Self { kind, phase, line, label, text, is_logged: true, rule: event.rule.clone() }
    }

    /// What happened.
    pub fn kind(&self) -> StepKind {
        self.kind
    }

    /// The phase that it happened in.
    pub fn phase(&self) -> Option<&Phase> {
        self.phase.as_ref()
    }

    /// The line of the log that shows it.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The id of the node that it shows.
    pub fn label(&self) -> Option<Label> {
        self.label
    }

    /// That node's line, which is empty for a removal.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the log says so. Otherwise the link was inferred from two dumps, and may be wrong.
    pub fn is_logged(&self) -> bool {
        self.is_logged
    }

    /// The rule that made the rewrite, if the log [names it](crate::PhaseLog::replacing_by).
    pub fn rule(&self) -> Option<&str> {
        self.rule.as_deref()
    }
}

/// A node's story. It displays as a table of steps; a phase that left the node alone has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    steps: Vec<Step>,
    has_creations: bool,
}

impl Trace {
    /// The steps, earliest first.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The option with which LLVM would have logged more, if a link is inferred for want of it.
    pub fn better_flag(&self) -> Option<&'static str> {
        let is_wanted = !self.has_creations && self.steps.iter().any(|step| !step.is_logged);
        is_wanted.then_some("-debug-only=isel,dagcombine,legalize-types,legalizedag,selectiondag")
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let phase = |step: &Step| step.phase.as_ref().map_or("-".into(), Phase::to_string);
        let width = self.steps.iter().map(|step| phase(step).len()).max().unwrap_or(0);
        let digits = self.steps.iter().map(|step| step.line.to_string().len()).max().unwrap_or(0);
        for step in &self.steps {
            let verb = match step.kind {
                StepKind::Origin => "made from",
                StepKind::Start => "starts as",
                StepKind::Changed => "changed to",
                StepKind::Replaced => "became",
                StepKind::Folded => "folded into",
                StepKind::Removed => "removed",
            };
            let evidence = if step.is_logged { "logged" } else { "inferred" };
            let row = format!(
                "{:width$}  line {:<digits$}  {evidence:8}  {verb} {}",
                phase(step),
                step.line,
                step.text
            );
            let rule = step.rule().map_or_else(String::new, |rule| format!("   (by {rule})"));
            writeln!(f, "{}{rule}", row.trim_end())?;
        }
        Ok(())
    }
}

/// Follows a node through lines that passes logged, with no dump around them.
fn trace_in_excerpt<'a>(events: impl Iterator<Item = &'a Event>, mut node: Label) -> Option<Trace> {
    let (mut steps, mut subject) = (Vec::<Step>::new(), None);
    for event in events {
        let is_successor = matches!(event.role, Role::Result | Role::Replacement | Role::Selected);
        let kind = match steps.last() {
            None if event.label == node => Some(StepKind::Start),
            Some(last) if event.label == node => {
                (last.text != *event.text).then_some(StepKind::Changed)
            }
            Some(_) if is_successor && subject == Some(node) => Some(StepKind::Replaced),
            _ => None,
        };
        if let Some(kind) = kind {
            node = event.label;
            steps.push(Step::logged(kind, None, event));
        }
        if matches!(event.role, Role::Visited | Role::Replaced) {
            subject = Some(event.label);
        }
    }
    (!steps.is_empty()).then_some(Trace { steps, has_creations: false })
}

struct Tracer<'a> {
    dumps: &'a [Dump],
    /// The one at `n` leads to the dump at `n + 1`.
    transitions: Vec<Transition<'a>>,
    steps: Vec<Step>,
}

impl Tracer<'_> {
    fn push_event(&mut self, kind: StepKind, position: usize, event: &Event) {
        self.steps.push(Step::logged(kind, self.dumps[position].phase().cloned(), event));
    }

    fn push_node(
        &mut self,
        kind: StepKind,
        position: usize,
        node: Option<NodeIndex>,
        is_logged: bool,
    ) {
        let dump = &self.dumps[position];
        let dag = dump.dag();
        let label = node.and_then(|node| dag.view(node).label());
        let line =
            dump.line_numbers().find(|(it, _)| Some(*it) == label).map_or(dump.line(), |it| it.1);
        let text = node.map_or_else(String::new, |node| dag.quote_as_seen(node));
        self.steps.push(Step {
            kind,
            phase: dump.phase().cloned(),
            line,
            label,
            text,
            is_logged,
            rule: None,
        });
    }

    /// Goes back through the nodes that each was made from.
    fn trace_origin(&mut self, mut position: usize, mut node: Label) {
        // Each origin was created before what was made from it, which ends the search.
        let mut bound = u64::MAX;
        while let Some(transition) = position.checked_sub(1).map(|before| &self.transitions[before])
        {
            if transition.old_ids.contains_key(&node) {
                position -= 1;
                continue;
            }
            let creation = transition.creations.get(&node).filter(|it| it.0.line < bound);
            if let Some(&(created, Some(focus))) = creation {
                (node, bound) = (focus.label, created.line);
                self.push_event(StepKind::Origin, position, focus);
                continue;
            }
            let replaces = |old: &NodeIndex| {
                transition
                    .new_ids
                    .get(&node)
                    .is_some_and(|new| transition.fates[*old].node() == Some(*new))
            };
            let sources = transition.before.sorted_indices().into_iter().filter(replaces);
            let Some(source) =
                sources.max_by_key(|old| matches!(transition.fates[*old], Fate::Replaced(_)))
            else {
                break;
            };
            node = transition.before.label_of(source);
            let is_logged = transition.logged_path(node).next().is_some();
            position -= 1;
            self.push_node(StepKind::Origin, position, Some(source), is_logged);
        }
        self.steps.reverse();
    }

    fn trace_fate(&mut self, start: usize, label: Label) {
        let dumps = self.dumps;
        let first_event = dumps[start].events.iter().find(|event| event.label == label);
        let ids: HashMap<Label, NodeIndex> = ids_of(dumps[start].dag());
        let mut node = ids.get(&label).copied();
        match first_event.filter(|_| start > 0 || node.is_none()) {
            Some(event) => self.push_event(StepKind::Start, start, event),
            None => self.push_node(StepKind::Start, start, node, true),
        }
        // A node can come and go between two dumps.
        if node.is_none() && start > 0 {
            node = self.follow_events(start, label).and_then(|last| ids.get(&last).copied());
        }
        for (position, dump) in dumps.iter().enumerate().skip(start + 1) {
            let Some(index) = node else { break };
            node =
                self.advance(position, index).filter(|it| dump.dag().view(*it).label().is_some());
        }
    }

    /// Adds the logged replacements of a node, and returns the last.
    fn follow_events(&mut self, position: usize, label: Label) -> Option<Label> {
        let path: Vec<&Event> = self.transitions[position - 1].logged_path(label).collect();
        path.iter().for_each(|event| self.push_event(StepKind::Replaced, position, event));
        path.last().map(|event| event.label)
    }

    /// Adds the steps that take a node into the dump at `position`, and returns it there.
    fn advance(&mut self, position: usize, index: NodeIndex) -> Option<NodeIndex> {
        let transition = &self.transitions[position - 1];
        let (before, after) = (transition.before, transition.after);
        let (label, fate) = (before.label_of(index), transition.fates[index]);
        let morph = transition.morphs.get(&label).copied();
        let arrival = fate.node().map(|node| after.label_of(node));
        match fate {
            Fate::Kept(node) if before.quote(index) == after.quote(node) => {}
            Fate::Kept(node) => {
                if let Some(event) = morph {
                    self.push_event(StepKind::Changed, position, event);
                }
                if morph.is_none_or(|event| *event.text != after.quote(node)) {
                    self.push_node(StepKind::Changed, position, Some(node), false);
                }
            }
            _ if self.follow_events(position, label).is_some_and(|last| Some(last) == arrival) => {}
            Fate::Replaced(node) => self.push_node(StepKind::Replaced, position, Some(node), false),
            Fate::Folded(node) => self.push_node(StepKind::Folded, position, Some(node), false),
            Fate::Removed => self.push_node(StepKind::Removed, position, None, false),
        }
        fate.node()
    }
}
