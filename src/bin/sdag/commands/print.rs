//! `sdag print`, and the output options that `sdag combine` shares.

use std::io::Write;

use clap::ValueEnum;
use selection_dag::{
    Dag, Dialect, Direction, Drawing, Dump, DumpKind, Ids, Label, Layout, NodeId, Printer,
};

use crate::args::File;
use crate::console::{Console, Outcome, Stop};
use crate::pipeline::for_each_dag;
use crate::select::{Selectors, has_opcode};
use crate::{json, names};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    file: File,
    #[command(flatten)]
    style: Style,
    /// Print only this node and what it depends on; may be repeated
    #[arg(long, value_name = "ID")]
    node: Vec<Label>,
    /// Go at most N edges from the --node, from the nodes with the --opcode, or else from the root
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// Go towards users instead of operands
    #[arg(long)]
    users: bool,
}

#[derive(clap::Args)]
pub(crate) struct Style {
    /// Which LLVM's syntax to write [default: the input's]
    #[arg(long)]
    dialect: Option<DialectName>,
    /// Which nodes get a line, and in what order [default: the input's]
    #[arg(long)]
    layout: Option<LayoutName>,
    /// How to name nodes [default: the input's]
    #[arg(long)]
    ids: Option<IdsName>,
    /// Indent by at most N columns. Otherwise, as in LLVM, a long chain's text is quadratic
    #[arg(long, value_name = "N")]
    max_indent: Option<usize>,
    /// What to write. SVG holds one DAG
    #[arg(long, default_value = "text")]
    format: Format,
    /// In pictures, give constants and registers boxes of their own
    #[arg(long)]
    show_leaves: bool,
}

/// Declares the command-line spellings of a library enum.
macro_rules! value_names {
    ($name:ident for $target:ident: $($variant:ident)*) => {
        #[derive(Clone, Copy, ValueEnum)]
        enum $name { $($variant,)* }

        impl From<$name> for $target {
            fn from(name: $name) -> Self {
                match name { $($name::$variant => Self::$variant,)* }
            }
        }
    };
}
value_names!(DialectName for Dialect: Classic Llvm20 Llvm22);
value_names!(LayoutName for Layout: Dump Sorted Once Tree Flat);
value_names!(IdsName for Ids: Persistent Address Canonical);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Dot,
    Svg,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let mut writer = DagWriter::new(&args.style, console);
    if matches!(args.style.layout, Some(LayoutName::Tree)) {
        writer.tree_levels =
            args.depth.map(|steps| steps.saturating_add(1)).filter(|levels| *levels > 10);
    }
    let mut without_node = None;
    for_each_dag(&args.file.path, selectors, console, |_, dump, console| {
        if args.node.is_empty() && args.depth.is_none() && !args.users {
            return writer.write(dump, dump.dag(), console);
        }
        let starts = starts(args, selectors, dump.dag());
        if starts.is_empty() {
            without_node.get_or_insert_with(|| no_such_node(&args.node, dump));
            return Ok(());
        }
        let direction = if args.users { Direction::Users } else { Direction::Operands };
        let slice = dump.dag().slice(&starts, direction, args.depth.unwrap_or(usize::MAX));
        writer.write(dump, &slice, console)?;
        Ok(())
    })?;
    without_node.filter(|_| writer.count == 0).map_or_else(|| writer.finish(console), Err)
}

fn starts(args: &Args, selectors: &Selectors, dag: &Dag) -> Vec<NodeId> {
    let nodes: Vec<_> = match &selectors.opcode {
        _ if !args.node.is_empty() => {
            let named =
                args.node.iter().filter_map(|label| dag.find(*label)).map(|node| dag.at(node));
            named.filter(|node| node.label().is_some()).collect()
        }
        Some(opcode) => dag.nodes().filter(|node| has_opcode(*node, opcode)).collect(),
        None => dag.get(dag.root()).into_iter().collect(),
    };
    nodes.into_iter().filter(|node| node.is_shown() || args.users).map(|node| node.id()).collect()
}

pub(crate) fn no_such_node(wanted: &[Label], first: &Dump) -> Stop {
    let shown = first.dag().nodes().filter(|node| node.is_shown());
    let mut ids: Vec<Label> = shown.filter_map(|node| node.label()).collect();
    ids.sort();
    let list =
        |ids: &[Label]| ids.iter().take(30).map(Label::to_string).collect::<Vec<_>>().join(", ");
    Stop::NothingFound(format!(
        "no selected DAG defines {}\n  the first ({}) has {}{}",
        list(wanted),
        names::describe(first),
        list(&ids),
        if ids.len() > 30 { ", and more" } else { "" },
    ))
}

/// Writes DAGs in one style.
pub(crate) struct DagWriter<'a> {
    style: &'a Style,
    count: usize,
    /// For a tree that should be deeper than LLVM's.
    tree_levels: Option<usize>,
    /// Held back until it is known to be the only one.
    svg: String,
}

impl<'a> DagWriter<'a> {
    pub(crate) fn new(style: &'a Style, console: &mut Console) -> Self {
        console.keep_bytes();
        Self { style, count: 0, tree_levels: None, svg: String::new() }
    }

    /// `dag` is the dump's own, or a slice or a rewrite of it.
    pub(crate) fn write(&mut self, dump: &Dump, dag: &Dag, console: &mut Console) -> Outcome {
        self.count += 1;
        match self.style.format {
            Format::Text => self.write_text(dump, dag, console)?,
            Format::Json => {
                json::write_dag(dump, dag, &self.printer(dag).layout(Layout::Flat), console)?
            }
            Format::Dot => write!(console, "{}", self.styled(dag.dot(), dump))?,
            Format::Svg if self.count == 1 => self.svg = self.styled(dag.svg(), dump).to_string(),
            Format::Svg => {
                return Err(Stop::Error(
                    "an SVG holds one DAG, and several are selected; choose one with --index \
                     (see `sdag list`), or draw them all with `sdag view`"
                        .into(),
                ));
            }
        }
        Ok(())
    }

    pub(crate) fn finish(self, console: &mut Console) -> Outcome {
        Ok(console.write_all(self.svg.as_bytes())?)
    }

    fn printer<'d>(&self, dag: &'d Dag) -> Printer<'d> {
        let mut printer =
            dag.display().as_read().max_indent(self.style.max_indent.unwrap_or(usize::MAX));
        if let Some(levels) = self.tree_levels {
            printer = printer.depth(levels);
        }
        if let Some(dialect) = self.style.dialect {
            printer = printer.dialect(dialect.into());
        }
        if let Some(layout) = self.style.layout {
            printer = printer.layout(layout.into());
        }
        match self.style.ids {
            Some(ids) => printer.ids(ids.into()),
            None => printer,
        }
    }

    fn styled<'d>(&self, drawing: Drawing<'d>, dump: &Dump) -> Drawing<'d> {
        let mut drawing = drawing.fold_leaves(!self.style.show_leaves);
        if dump.function().is_some() || dump.title().is_some() {
            drawing = drawing.title(names::describe(dump));
        }
        match self.style.ids {
            Some(ids) => drawing.ids(ids.into()),
            None => drawing,
        }
    }

    fn write_text(&self, dump: &Dump, dag: &Dag, console: &mut Console) -> Outcome {
        if let Some(title) = dump.title() {
            writeln!(console, "{title}")?;
        }
        // Only a layout that starts with the node that failed can follow the words of the error.
        let failed = dump.dag().root();
        let is_crash = dump.kind() == DumpKind::CannotSelect
            && dag.root() == failed
            && dag.get(failed).is_ok_and(|node| node.is_shown())
            && matches!(self.style.layout, None | Some(LayoutName::Tree | LayoutName::Once));
        if is_crash {
            write!(console, "LLVM ERROR: Cannot select: ")?;
        }
        write!(console, "{}", self.printer(dag).color(console.has_color))?;
        // A tree has no newline at its end.
        if !console.is_at_line_start {
            writeln!(console)?;
        }
        if let Some(function) = dump.function().filter(|_| is_crash) {
            writeln!(console, "In function: {function}")?;
        }
        Ok(())
    }
}
