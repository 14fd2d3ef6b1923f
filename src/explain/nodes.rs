//! Finding the node that failed, and its operands, wherever the input shows them.

use hashbrown::HashMap;

use super::kinds::NodePlace;
use super::{Explanation, Finding};
use crate::ir::Label;
use crate::read::{Dump, Reader, Role, ids_in, node_in};

type Lines = [(u64, String)];

impl Explanation {
    /// The dump before a crash has the chains and the deep operands that its tree leaves out.
    pub(super) fn take_crash(&mut self, before: Option<Dump>, crash: Dump, lines: &Lines) {
        self.context.function = crash.function().map(String::from).or(self.context.function.take());
        let failed = crash.dag().get(crash.dag().root()).ok().filter(|node| node.is_shown());
        let in_dump = |dump: &Dump| {
            let found = dump.dag().find(failed?.label()?)?;
            (dump.dag().at(found).name() == failed?.name()).then_some(found)
        };
        if let Some(node) = before.as_ref().and_then(in_dump) {
            (self.node, self.dump) = (Some(node), before);
            return;
        }
        if let Some(dump) = before {
            let text = format!(
                "The node is newer than the last dump of its block, on line {}.",
                dump.line()
            );
            self.findings.push(Finding::fact(text));
        }
        let Some(failed) = failed else {
            self.findings.push(Finding::fact("The line of the node that failed is damaged."));
            self.dump = Some(crash);
            return;
        };
        // The lines before it are of use only if they define something that the tree does not.
        let dag = crash.dag();
        let missing: Vec<Label> =
            dag.nodes().filter(|it| !it.is_shown()).filter_map(|it| it.label()).collect();
        let defines =
            |line: &(u64, String)| node_in(&line.1).is_some_and(|it| missing.contains(&it.1));
        if lines.iter().any(defines) {
            let own = dag
                .nodes()
                .filter(|it| it.is_shown() && !it.is_leaf())
                .map(|it| dag.quote(it.index));
            let all: Vec<_> = lines.iter().cloned().chain(own.map(|text| (0, text))).collect();
            return self.take_lines(&dag.quote(failed.index), &all);
        }
        (self.node, self.dump) = (Some(failed.id()), Some(crash.clone()));
    }

    /// `own` starts with the line of the failure.
    pub(super) fn find_node(
        &mut self,
        place: NodePlace,
        before: &Lines,
        own: &Lines,
        last: Option<&Dump>,
    ) {
        let last = last.filter(|dump| dump.line() < self.line);
        let last = last.filter(|dump| self.function().is_none_or(|it| dump.function() == Some(it)));
        let text =
            |line: &'_ (u64, String)| node_in(&line.1).map(|(at, _)| line.1[at..].to_owned());
        let found = match place {
            // LLVM prints it on the line before the error, but for an empty one.
            NodePlace::Before => before.last().and_then(text),
            NodePlace::After => own.get(1).and_then(text),
            NodePlace::Tree | NodePlace::Nowhere => None,
        };
        if let Some(root) = found {
            return self.take_lines(&root, &[before, own].concat());
        }
        let intrinsic = self.intrinsic();
        let named = |dump: &Dump| {
            dump.dag().nodes().find(|it| Some(it.name()) == intrinsic).map(|it| it.id())
        };
        (self.node, self.dump) = (last.and_then(named), last.cloned());
    }

    /// Makes a DAG of `root` and of the latest line for each node below it.
    pub(super) fn take_lines(&mut self, root: &str, lines: &Lines) {
        let mut latest: HashMap<Label, &str> = HashMap::new();
        for (_, line) in lines {
            // Ids start again in each block.
            if line.contains("Initial selection DAG") {
                latest.clear();
            }
            latest.extend(node_in(line).map(|(at, label)| (label, &line[at..])));
        }
        let (mut wanted, mut text) = (vec![root], String::from("Cannot select: "));
        ids_in(root).take(1).for_each(|(_, own)| _ = latest.remove(&own));
        while let Some(line) = wanted.pop() {
            text.extend([line, "\n"]);
            wanted.extend(ids_in(line).filter_map(|(_, label)| latest.remove(&label)));
        }
        let dump = Reader::of_any(&mut text.as_bytes()).next().and_then(Result::ok);
        self.node = dump.as_ref().map(|dump| dump.dag().root().node());
        self.dump = dump.map(|dump| dump.at_line(self.line));
    }

    /// The intrinsic that the error or the node names.
    pub(super) fn intrinsic(&self) -> Option<&str> {
        let in_message =
            self.message.split_once("intrinsic %").and_then(|it| it.1.split_whitespace().next());
        in_message.or_else(|| Some(self.node()?.name()).filter(|name| name.starts_with("llvm.")))
    }
}

/// The node that a pass last said it was working on, with its line.
pub(super) fn last_worked_on(lines: &Lines) -> Option<(&(u64, String), usize)> {
    let nodes = || lines.iter().rev().filter_map(|line| Some((line, node_in(&line.1)?.0)));
    let is_work = |(line, at): &(&(u64, String), usize)| {
        Role::after(&line.1[..*at]).is_some_and(Role::is_visit)
    };
    nodes().find(is_work).or_else(|| nodes().next())
}
