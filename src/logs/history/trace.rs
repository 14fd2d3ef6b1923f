//! One node's story, as the public sees it.

use std::fmt;

use crate::ir::{Flags, Label, Phase};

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
    /// This node does a part of its work.
    Part,
    /// It is gone, and the log does not show where to.
    Lost,
    /// This node was folded into it, or was replaced by it.
    Absorbed,
}

/// One step of a [`Trace`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub(super) kind: StepKind,
    pub(super) phase: Option<Phase>,
    pub(super) line: u64,
    pub(super) label: Option<Label>,
    pub(super) text: String,
    pub(super) is_logged: bool,
    pub(super) rule: Option<Box<str>>,
    pub(super) parent: Option<usize>,
    pub(super) lost_flags: Flags,
    pub(super) loses_location: bool,
}

impl Step {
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

    /// That node's line, which is empty if the node is gone.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether that line says so. Otherwise the link was inferred, and may be wrong.
    pub fn is_logged(&self) -> bool {
        self.is_logged
    }

    /// The rule that made the rewrite, if the log [names it](crate::PhaseLog::replacing_by).
    pub fn rule(&self) -> Option<&str> {
        self.rule.as_deref()
    }

    /// In [`Trace::tree`] and [`Trace::origins`], the position of the step that this one follows.
    pub fn parent(&self) -> Option<usize> {
        self.parent
    }

    /// The flags, such as `nsw`, that the node had before this step and nothing has after it.
    pub fn lost_flags(&self) -> Flags {
        self.lost_flags
    }

    /// Whether the node had a source location before this step, and nothing has it after.
    pub fn loses_location(&self) -> bool {
        self.loses_location
    }

    /// Whether it links two nodes with no line to say so. A node that keeps its id needs none.
    pub(crate) fn is_guess(&self) -> bool {
        !self.is_logged && self.kind != StepKind::Changed
    }

    /// The words before its text.
    pub(crate) fn verb(&self) -> &'static str {
        match self.kind {
            StepKind::Origin => "made from",
            StepKind::Absorbed => "took in",
            StepKind::Start => "starts as",
            StepKind::Changed => "changed to",
            StepKind::Replaced => "became",
            StepKind::Part => "gave",
            StepKind::Folded => "folded into",
            StepKind::Removed => "removed",
            StepKind::Lost => "lost here",
        }
    }

    /// The words after its text, each remark set off by spaces.
    pub(crate) fn remarks(&self) -> String {
        let rule = self.rule().map(|rule| format!("   (by {rule})"));
        let losses: Vec<_> =
            self.lost_flags.names().chain(self.loses_location.then_some("its location")).collect();
        let losses = (!losses.is_empty()).then(|| format!("   (loses {})", losses.join(", ")));
        rule.into_iter().chain(losses).collect()
    }
}

/// A node's story. It displays as a tree of steps; a phase that left the node alone has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    pub(super) steps: Vec<Step>,
    pub(super) tree: Vec<Step>,
    pub(super) origins: Vec<Step>,
    pub(super) ends: Vec<Label>,
    pub(super) wants_channels: bool,
}

impl Trace {
    /// The steps along the main branch, earliest first.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// What became of the node: its start, and then every branch. Each step is after its parent.
    pub fn tree(&self) -> &[Step] {
        &self.tree
    }

    /// Where the node came from: its start, and then all that went into it, in the same form.
    pub fn origins(&self) -> &[Step] {
        &self.origins
    }

    /// The nodes of the block's last dump that do its work.
    ///
    /// They are the nodes that were made for it. If none is left, they are those that took it in.
    pub fn ends(&self) -> &[Label] {
        &self.ends
    }

    /// The option with which LLVM would have logged more, if a link is inferred for want of it.
    #[doc(hidden)]
    pub fn better_flag(&self) -> Option<&'static str> {
        self.wants_channels.then_some(
            "-debug-only=isel,dagcombine,legalize-types,legalizevectorops,legalizedag,selectiondag",
        )
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = || self.tree.iter().chain(&self.origins);
        let table = Table {
            phase_width: all().map(|step| phase_name(step).len()).max().unwrap_or(0),
            line_width: all().map(|step| step.line.to_string().len()).max().unwrap_or(0),
        };
        table.write(&self.tree, f)?;
        if self.origins.len() > 1 {
            writeln!(f, "\nBackwards:")?;
            table.write(&self.origins, f)?;
        }
        Ok(())
    }
}

fn phase_name(step: &Step) -> String {
    step.phase.as_ref().map_or("-".into(), Phase::to_string)
}

struct Table {
    phase_width: usize,
    line_width: usize,
}

impl Table {
    /// Deeper branches are not indented further, so that the text stays linear in the steps.
    const MAX_LEVELS: usize = 24;

    /// An only child stays under its parent, so a node that never splits has a plain list.
    fn write(&self, steps: &[Step], f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut children = vec![0; steps.len()];
        steps.iter().filter_map(Step::parent).for_each(|parent| children[parent] += 1);
        let mut unwritten = children.clone();
        let mut indents: Vec<String> = Vec::new();
        for step in steps {
            let indent = step.parent.map_or("", |parent| &indents[parent]);
            let (branch, below) = match step.parent.filter(|parent| children[*parent] > 1) {
                None => ("", ""),
                Some(parent) => {
                    unwritten[parent] -= 1;
                    if unwritten[parent] > 0 { ("├ ", "│ ") } else { ("└ ", "  ") }
                }
            };
            self.write_row(step, &[indent, branch].concat(), f)?;
            let has_room = indent.chars().count() < 2 * Self::MAX_LEVELS;
            indents.push([indent, if has_room { below } else { "" }].concat());
        }
        Ok(())
    }

    fn write_row(&self, step: &Step, indent: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { phase_width, line_width } = *self;
        let (verb, space) = (step.verb(), if step.text.is_empty() { "" } else { " " });
        let (phase, line, text) = (phase_name(step), step.line, &step.text);
        let evidence = if step.is_logged { "logged" } else { "inferred" };
        writeln!(
            f,
            "{phase:phase_width$}  line {line:<line_width$}  {evidence:8}  {indent}{verb}{space}{text}{}",
            step.remarks()
        )
    }
}
