//! `sdag combine`

use selection_dag::{Endian, LoadCombine};

use crate::input::pipeline::for_each_dag;
use crate::options::File;
use crate::options::Selectors;
use crate::output::console::Console;
use crate::output::dags::{DagWriter, Style};
use crate::output::names;
use crate::output::outcome::Outcome;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    file: File,
    /// The target's byte order
    #[arg(long, default_value = "little")]
    endian: EndianName,
    /// Say on standard error why each other `or` was left
    #[arg(long)]
    why: bool,
    #[command(flatten)]
    style: Style,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum EndianName {
    Little,
    Big,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let mut writer = DagWriter::new(&args.style, console);
    let combine = LoadCombine::new(match args.endian {
        EndianName::Little => Endian::Little,
        EndianName::Big => Endian::Big,
    });
    for_each_dag(&args.file.path, selectors, console, |_, dump, console| {
        let mut dag = dump.dag().clone();
        dag.remove_dead_nodes();
        let report = combine.run(&mut dag);
        writer.write(dump, &dag, console)?;
        if args.why {
            for refusal in report.refusals() {
                console.note(format!("{}: not combined: {refusal}", names::describe(dump)));
            }
        }
        Ok(())
    })?;
    writer.finish(console)
}
