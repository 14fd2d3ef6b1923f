//! Writing differences, and the summary of each block.

use std::io::Write;

use anstyle::Style;
use selection_dag::{Change, Dag, Dialect, DiffOptions, Dump, NodeId};
use serde::Serialize;

use super::Args;
use super::overview::Overview;
use crate::options::TextOrJson;
use crate::output::console::Console;
use crate::output::json::{self, Head};
use crate::output::names;
use crate::output::outcome::Outcome;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Side {
    Old,
    New,
}

pub(super) struct Report<'a> {
    args: &'a Args,
    blocks: Vec<Summary>,
    /// Whether the last pair was of the block at the end of `blocks`.
    is_block_open: bool,
    last_diff: String,
    overview: Overview,
    last_place: String,
}

#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    head: Head,
    #[serde(skip)]
    place: String,
    first_difference: String,
    last_difference: String,
    /// The phase from which the two sides agree to the end.
    agrees_from: Option<String>,
    /// The phase from which they differ to the end.
    differs_from: Option<String>,
}

#[derive(Serialize)]
struct PairObject {
    #[serde(flatten)]
    head: Head,
    phase: Option<String>,
    old_line: u64,
    new_line: u64,
    changes: Vec<ChangeObject>,
}

#[derive(Serialize)]
struct ChangeObject {
    old: Option<NodeObject>,
    new: Option<NodeObject>,
}

#[derive(Serialize)]
struct NodeObject {
    id: Option<String>,
    text: String,
}

#[derive(Serialize)]
struct UnpairedObject {
    #[serde(flatten)]
    head: Head,
    phase: Option<String>,
    side: Side,
    line: u64,
}

impl<'a> Report<'a> {
    pub(super) fn new(args: &'a Args) -> Self {
        Self {
            args,
            blocks: Vec::new(),
            is_block_open: false,
            last_diff: String::new(),
            overview: Overview::default(),
            last_place: String::new(),
        }
    }

    pub(super) fn pair(
        &mut self,
        old: &Dump,
        new: &Dump,
        options: &DiffOptions,
        console: &mut Console,
    ) -> Outcome {
        let diff = options.diff(old.dag(), new.dag());
        if self.args.new.is_some() {
            self.record(old, diff.is_empty());
        }
        if diff.is_empty() {
            self.last_diff.clear();
            return Ok(());
        }
        console.mark_found();
        if self.args.summary && self.args.new.is_some() {
            return Ok(());
        }
        if self.args.format == TextOrJson::Json {
            let changes = diff
                .changes()
                .iter()
                .map(|change| ChangeObject::new(change, old.dag(), new.dag()))
                .collect();
            let (head, phase) = (Head::new("diff", new), new.phase().map(ToString::to_string));
            let object =
                PairObject { head, phase, old_line: old.line(), new_line: new.line(), changes };
            return Ok(json::write_line(&object, console)?);
        }
        let heading =
            format!("@@ {} (lines {} and {})", names::describe(new), old.line(), new.line());
        console.paint(|color| {
            let bold = if color { Style::new().bold() } else { Style::new() };
            format!("{bold}{heading}{bold:#}")
        })?;
        let count = diff.changes().len();
        let text = diff.to_string();
        if self.args.summary {
            writeln!(console, ": {count} {}", if count == 1 { "change" } else { "changes" })?;
        } else if text == self.last_diff && old.continues_block() {
            writeln!(console, ": the same differences as above")?;
        } else {
            console.paint(|color| format!("\n{}", diff.clone().color(color)))?;
        }
        self.last_diff = text;
        Ok(())
    }

    pub(super) fn only_in(
        &mut self,
        side: Side,
        file: &str,
        dump: &Dump,
        console: &mut Console,
    ) -> Outcome {
        console.mark_found();
        self.overview.unpaired[side as usize] += 1;
        if self.args.format == TextOrJson::Json {
            let (head, phase) =
                (Head::new("unpaired", dump), dump.phase().map(ToString::to_string));
            return Ok(json::write_line(
                &UnpairedObject { head, phase, side, line: dump.line() },
                console,
            )?);
        }
        Ok(writeln!(console, "Only in {file}: {} (line {})", names::describe(dump), dump.line())?)
    }

    fn record(&mut self, dump: &Dump, is_equal: bool) {
        let (place, stage) = (names::place(dump), names::stage(dump));
        let last_place = std::mem::replace(&mut self.last_place, place.clone());
        self.overview.compared += usize::from(!dump.continues_block() || place != last_place);
        let continues = |block: &&mut Summary| {
            self.is_block_open && dump.continues_block() && block.place == place
        };
        match (self.blocks.last_mut().filter(continues), is_equal) {
            (Some(block), true) => {
                block.agrees_from.get_or_insert(stage);
                block.differs_from = None;
            }
            (Some(block), false) => {
                block.differs_from.get_or_insert_with(|| stage.clone());
                (block.last_difference, block.agrees_from) = (stage, None);
            }
            (None, true) => self.is_block_open = false,
            (None, false) => {
                let (head, first_difference) = (Head::new("summary", dump), stage.clone());
                self.blocks.push(Summary {
                    head,
                    place,
                    first_difference,
                    differs_from: Some(stage.clone()),
                    last_difference: stage,
                    agrees_from: None,
                });
                self.is_block_open = true;
            }
        }
    }

    /// What goes before the details, which is nothing for JSON or for equal logs.
    pub(super) fn overview(&mut self) -> String {
        self.overview.differing = self.blocks.len();
        for block in &self.blocks {
            block
                .differs_from
                .iter()
                .for_each(|phase| self.overview.add_lasting(phase, &block.place));
        }
        match self.args.format == TextOrJson::Json || self.overview.is_empty() {
            true => String::new(),
            false => format!("{}\n", self.overview),
        }
    }

    pub(super) fn summarize(&self, console: &mut Console) -> Outcome {
        if self.args.format == TextOrJson::Json {
            return Ok(self
                .blocks
                .iter()
                .try_for_each(|block| json::write_line(block, console))?);
        }
        if !self.blocks.is_empty() && !self.args.summary {
            writeln!(console, "\nSummary:")?;
        }
        for block in &self.blocks {
            let Summary { place, first_difference, last_difference, .. } = block;
            let later = match (&block.agrees_from, &block.differs_from) {
                (Some(phase), _) => format!("; agrees again from {phase}"),
                (_, Some(phase)) if phase != first_difference => {
                    format!("; agrees again, and then differs from {phase} to the end")
                }
                _ if last_difference == first_difference => String::new(),
                _ => format!("; still differs at {last_difference}"),
            };
            writeln!(console, "{place}: first differs at {first_difference}{later}")?;
        }
        Ok(())
    }
}

impl ChangeObject {
    fn new(change: &Change, old: &Dag, new: &Dag) -> Self {
        let (before, after) = change.nodes();
        Self {
            old: before.map(|node| NodeObject::new(old, node)),
            new: after.map(|node| NodeObject::new(new, node)),
        }
    }
}

impl NodeObject {
    fn new(dag: &Dag, node: NodeId) -> Self {
        let id = dag.at(node).label().map(|label| label.to_string());
        let printer =
            if id.is_some() { dag.display_node(node) } else { dag.display_value(node.value(0)) };
        Self { id, text: printer.dialect(Dialect::Llvm22).to_string() }
    }
}
