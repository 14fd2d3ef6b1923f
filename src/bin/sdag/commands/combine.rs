//! `sdag combine`

use selection_dag::{Endian, LoadCombine};

use super::print::{DagWriter, Style};
use crate::args::File;
use crate::console::{Console, Outcome};
use crate::input::Input;
use crate::names;
use crate::select::{Selection, Selectors};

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
    let mut input = Input::open(&args.file.path, console)?;
    let mut selection = Selection::new(selectors);
    let mut writer = DagWriter::new(&args.style, console);
    let combine = LoadCombine::new(match args.endian {
        EndianName::Little => Endian::Little,
        EndianName::Big => Endian::Big,
    });
    while let Some(dump) = selection.next(&mut input, console)? {
        let mut dag = dump.dag().clone();
        dag.remove_dead_nodes();
        let report = combine.run(&mut dag);
        writer.write(&dump, &dag, console)?;
        for refusal in report.refusals().iter().filter(|_| args.why) {
            console.note(format!("{}: not combined: {refusal}", names::describe(&dump)));
        }
    }
    selection.finish(&input)?;
    writer.finish(console)
}
