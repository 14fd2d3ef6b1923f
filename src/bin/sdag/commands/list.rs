//! `sdag list`

use std::cmp::Reverse;
use std::io::Write;

use selection_dag::Layout;
use unicode_width::UnicodeWidthStr;

use crate::input::pipeline::{Needs, for_each_dump};
use crate::options::Selectors;
use crate::options::{File, TextOrJson};
use crate::output::console::Console;
use crate::output::outcome::Outcome;
use crate::output::{json, names};

/// A longer name does not widen its column for the rows after it.
const MAX_COLUMN: usize = 40;
/// A row needs only a DAG's title and header. Parsing its lines too is worth the time for a paste,
/// but would make the list of a long log several times slower.
const CHECKED_NODES: u64 = 10_000;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    file: File,
    /// A row, or a JSON object, for each DAG
    #[arg(long, default_value = "text")]
    format: TextOrJson,
    /// The order of the rows
    #[arg(long, default_value = "index", conflicts_with = "format")]
    sort: Order,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Order {
    /// As in the input
    Index,
    /// The most nodes first
    Size,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let (mut functions, mut blocks) = (Column { width: 20 }, Column { width: 16 });
    let mut needs_heading = console.is_terminal;
    let mut nodes: u64 = 0;
    let mut held = Vec::new();
    let outcome =
        for_each_dump(&args.file.path, selectors, Needs::Titles, console, |name, dump, console| {
            if nodes < CHECKED_NODES || args.format == TextOrJson::Json {
                console.diagnose(name, dump);
            }
            nodes = nodes.saturating_add(dump.node_count());
            if args.format == TextOrJson::Json {
                let printer = dump.dag().display().as_read().layout(Layout::Flat);
                return Ok(json::write_dag(dump, dump.dag(), &printer, console)?);
            }
            let (function, block) =
                (dump.function().unwrap_or("-"), names::block(dump).unwrap_or("-".into()));
            let (function, block) = (functions.fit(function), blocks.fit(&block));
            if std::mem::take(&mut needs_heading) {
                let names = [functions.fit("function"), blocks.fit("block")];
                console.write_all(row("index", names, ["phase", "nodes", ""]).as_bytes())?;
            }
            let (index, stage, count) =
                (dump.index().to_string(), names::stage(dump), dump.node_count().to_string());
            let mark = if dump.is_unchanged() { "  unchanged" } else { "" };
            let row = row(&index, [function, block], [&stage, &count, mark]);
            match args.sort {
                Order::Index => console.write_all(row.as_bytes())?,
                Order::Size => held.push((dump.node_count(), row)),
            }
            Ok(())
        });
    held.sort_by_key(|(size, _)| Reverse(*size));
    held.iter().try_for_each(|(_, row)| console.write_all(row.as_bytes()))?;
    outcome
}

/// A column of names, which grows to the widest so far.
struct Column {
    width: usize,
}

/// A name, and the spaces that fill its column.
struct Cell<'a> {
    name: &'a str,
    padding: &'static str,
}

impl Column {
    fn fit<'a>(&mut self, name: &'a str) -> Cell<'a> {
        let width = name.width();
        self.width = self.width.max(width.min(MAX_COLUMN));
        Cell { name, padding: spaces(self.width.saturating_sub(width)) }
    }
}

/// `format!` pads one character at a time, which would be a fifth of the whole command's time.
fn spaces(count: usize) -> &'static str {
    &"                                        "[..count]
}

fn row(index: &str, [function, block]: [Cell<'_>; 2], [phase, count, mark]: [&str; 3]) -> String {
    let pad = |text: &str, width: usize| spaces(width.saturating_sub(text.len()));
    let left = [
        pad(index, 5),
        index,
        "  ",
        function.name,
        function.padding,
        "  ",
        block.name,
        block.padding,
    ];
    let right = ["  ", phase, pad(phase, 26), "  ", pad(count, 5), count, mark, "\n"];
    [left, right].as_flattened().concat()
}
