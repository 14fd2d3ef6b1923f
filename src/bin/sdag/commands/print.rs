//! `sdag print`

use selection_dag::{Dag, Direction, Label, NodeId};

use crate::input::pipeline::for_each_dag;
use crate::input::select::{has_opcode, no_such_node};
use crate::options::{File, Selectors};
use crate::output::console::Console;
use crate::output::dags::{DagWriter, Style};
use crate::output::outcome::Outcome;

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

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let mut writer = DagWriter::new(&args.style, console);
    writer.allow_depth(args.depth);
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
