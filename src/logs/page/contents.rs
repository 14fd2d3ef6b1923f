//! The page's table of contents: its functions, its blocks and its failures.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::failures::Failure;
use super::json::{Json, object};
use super::pack::Position;
use super::pictures::Numbering;
use crate::read::Dump;

#[derive(Clone, Default)]
pub(super) struct Contents {
    functions: Vec<Heading>,
    blocks: Vec<Listing>,
    failures: Vec<Json>,
    /// The lines that put nodes into words.
    pub(super) words: Numbering<String>,
    /// How many pairs of dumps have had each verdict, if they were checked.
    pub(super) tally: Option<BTreeMap<String, usize>>,
    /// How many functions have had each name.
    namesakes: HashMap<String, usize>,
    last: Option<Function>,
}

#[derive(Clone)]
struct Heading {
    name: String,
    /// As the log spells it, if that is otherwise.
    symbol: Option<String>,
    /// Its place among its namesakes, from 1.
    ordinal: usize,
    first_line: u64,
}

#[derive(Clone)]
struct Listing {
    function: usize,
    name: String,
    line: u64,
    /// In its largest DAG.
    nodes: u64,
    /// What a link calls each of its DAGs.
    keys: Vec<String>,
    data: Position,
}

/// What tells whether a block is of the same function as the one before.
#[derive(Clone)]
struct Function {
    names: (String, Option<String>),
    line: Option<u64>,
    blocks: HashSet<u32>,
}

impl Contents {
    /// There is at least one dump. Returns the block's number.
    pub(super) fn add_block(&mut self, function: &str, dumps: &[Dump], data: Position) -> usize {
        let title = dumps.iter().find_map(Dump::title);
        self.enter(function, dumps, title.and_then(|title| title.block_number()));
        let keys = dumps.iter().map(|dump| dump.index().to_string()).collect();
        self.list(self.functions.len() - 1, dumps, keys, data);
        self.blocks.len() - 1
    }

    /// Lists a failure's own DAG, under the function that comes before it if that has its name.
    pub(super) fn add_lone_dag(
        &mut self,
        function: &str,
        dump: &Dump,
        key: String,
        data: Position,
    ) {
        let dumps = std::slice::from_ref(dump);
        let before = self.functions.iter().rposition(|heading| heading.first_line <= dump.line());
        let known = before.filter(|at| self.functions[*at].name == function);
        let function = known.unwrap_or_else(|| {
            self.enter(function, dumps, None);
            self.functions.len() - 1
        });
        self.list(function, dumps, vec![key], data);
    }

    /// Gives a block one more DAG. `data` has them all.
    pub(super) fn extend_block(&mut self, block: usize, key: String, data: Position) {
        self.blocks[block].keys.push(key);
        self.blocks[block].data = data;
    }

    fn list(&mut self, function: usize, dumps: &[Dump], keys: Vec<String>, data: Position) {
        let title = dumps.iter().find_map(Dump::title);
        let number = title.and_then(|title| title.block_number());
        let number = number.map(|number| format!("%bb.{number}"));
        let name = title.and_then(|title| title.block_name()).map(String::from);
        self.blocks.push(Listing {
            function,
            name: number.into_iter().chain(name).join(" "),
            line: dumps[0].line(),
            nodes: dumps.iter().map(Dump::node_count).max().unwrap_or(0),
            keys,
            data,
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
            self.functions.push(Heading {
                name: name.into(),
                symbol: dumps
                    .iter()
                    .find_map(Dump::function)
                    .filter(|symbol| *symbol != name)
                    .map(String::from),
                ordinal: *count,
                first_line: dumps[0].line(),
            });
            Function { names, line, blocks: HashSet::new() }
        });
        function.blocks.extend(block);
        self.last = Some(function);
    }

    pub(super) fn add_failure(&mut self, failure: Failure) {
        self.failures.push(failure.into());
    }

    pub(super) fn counts(&self) -> (usize, usize) {
        (self.blocks.len(), self.failures.len())
    }

    pub(super) fn to_json(&self) -> Json {
        let function = |heading: &Heading| {
            object! { name: &*heading.name, symbol: heading.symbol.as_deref(), ordinal: heading.ordinal }
        };
        let block = |listing: &Listing| {
            object! {
                function: listing.function,
                name: &*listing.name,
                line: listing.line,
                nodes: listing.nodes,
                dags: Json::from_iter(listing.keys.iter().map(String::as_str)),
                chunk: listing.data.chunk,
                row: listing.data.row,
            }
        };
        object! {
            functions: Json::from_iter(self.functions.iter().map(function)),
            blocks: Json::from_iter(self.blocks.iter().map(block)),
            failures: Json::from_iter(self.failures.clone()),
            words: self.words.clone().into_list(),
            tally: self.tally.clone().map(Json::from_iter),
        }
    }
}
