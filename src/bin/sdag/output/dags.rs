//! Writing DAGs as text, JSON or pictures, and the options for that.

use std::io::Write;

use clap::ValueEnum;
use selection_dag::{Dag, Dialect, Drawing, Dump, Ids, Layout, Printer};

use super::console::Console;
use super::outcome::{Outcome, Stop};
use super::{json, names};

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

/// Writes DAGs in one style.
pub(crate) struct DagWriter<'a> {
    style: &'a Style,
    pub(crate) count: usize,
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

    /// Lets a tree go `steps` edges down, if that is deeper than LLVM goes.
    pub(crate) fn allow_depth(&mut self, steps: Option<usize>) {
        const LLVM_LEVELS: usize = 10;
        let is_tree = matches!(self.style.layout, Some(LayoutName::Tree));
        let levels = steps.map(|steps| steps.saturating_add(1));
        self.tree_levels = levels.filter(|levels| is_tree && *levels > LLVM_LEVELS);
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
        let is_crash = names::is_crash(dump, dag)
            && matches!(self.style.layout, None | Some(LayoutName::Tree | LayoutName::Once));
        if is_crash {
            write!(console, "LLVM ERROR: Cannot select: ")?;
        }
        console.paint(|color| self.printer(dag).color(color))?;
        // A tree has no newline at its end.
        if !console.is_at_line_start {
            writeln!(console)?;
        }
        if is_crash && let Some(function) = dump.function() {
            writeln!(console, "In function: {function}")?;
        }
        Ok(())
    }
}
