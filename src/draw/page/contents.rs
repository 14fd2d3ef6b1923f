//! The page's table of contents: its functions, its blocks and its failures.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::json::{Json, object};
use crate::explain::{Explanation, Finding, FindingKind};
use crate::read::{Dump, FailureKind};

#[derive(Clone, Default)]
pub(super) struct Contents {
    functions: Vec<Json>,
    blocks: Vec<Json>,
    failures: Vec<Json>,
    /// How many functions have had each name.
    namesakes: HashMap<String, usize>,
    last: Option<Function>,
}

/// What tells whether a block is of the same function as the one before.
#[derive(Clone)]
struct Function {
    names: (String, Option<String>),
    line: Option<u64>,
    blocks: HashSet<u32>,
}

impl Contents {
    /// `keys` are what a link calls each of the `dumps`, and `place` is where their data is.
    pub(super) fn add_block(
        &mut self,
        function: &str,
        dumps: &[Dump],
        keys: impl Iterator<Item = String>,
        (chunk, line): (usize, usize),
    ) {
        let title = dumps.iter().find_map(Dump::title);
        let number = title.and_then(|title| title.block_number());
        self.enter(function, dumps, number);
        let name = title.and_then(|title| title.block_name()).map(String::from);
        self.blocks.push(object! {
            function: self.functions.len() - 1,
            name: number.map(|it| format!("%bb.{it}")).into_iter().chain(name).join(" "),
            line: dumps.first().map(Dump::line),
            nodes: dumps.iter().map(Dump::node_count).max(),
            dags: Json::from_iter(keys),
            chunk: chunk,
            row: line,
        });
    }

    /// A log says where each function starts. Without those lines, a block that comes again does.
    fn enter(&mut self, name: &str, dumps: &[Dump], block: Option<u32>) {
        let names = (name.into(), dumps.iter().find_map(Dump::function).map(String::from));
        let line = dumps.first().and_then(|dump| dump.function_line);
        let is_same = |last: &Function| {
            let comes_again = block.is_some_and(|block| last.blocks.contains(&block));
            last.names == names && last.line == line && (line.is_some() || !comes_again)
        };
        let mut function = self.last.take().filter(is_same).unwrap_or_else(|| {
            let count = self.namesakes.entry(name.into()).or_default();
            *count += 1;
            self.functions.push(object! { name: name, ordinal: *count });
            Function { names, line, blocks: HashSet::new() }
        });
        function.blocks.extend(block);
        self.last = Some(function);
    }

    /// `dag` is the key of the DAG that shows it, and `node` the id of the node that failed.
    pub(super) fn add_failure(
        &mut self,
        function: &str,
        failure: &Explanation,
        dag: Option<String>,
        node: Option<String>,
    ) {
        let findings = |kind| {
            Json::from_iter(
                failure
                    .findings()
                    .iter()
                    .filter(|finding| finding.kind() == kind)
                    .map(Finding::text),
            )
        };
        // The node's line has a place of its own, with other ids if the input has addresses.
        let message = match (failure.kind(), failure.node()) {
            (FailureKind::CannotSelect, Some(node)) => format!("Cannot select {}", node.name()),
            (FailureKind::Unfinished, _) => "The text ends at this node".into(),
            _ => failure.message().into(),
        };
        self.failures.push(object! {
            line: failure.line(),
            message: message,
            function: function,
            target: failure.target(),
            pass: failure.pass(),
            facts: findings(FindingKind::Fact),
            guesses: findings(FindingKind::Guess),
            advice: findings(FindingKind::Advice),
            dag: dag,
            node: node,
            isError: failure.kind() != FailureKind::Unfinished,
        });
    }

    pub(super) fn counts(&self) -> (usize, usize) {
        (self.blocks.len(), self.failures.len())
    }

    pub(super) fn to_json(&self) -> Json {
        let list = |items: &[Json]| Json::List(items.into());
        object! {
            functions: list(&self.functions),
            blocks: list(&self.blocks),
            failures: list(&self.failures),
        }
    }
}
