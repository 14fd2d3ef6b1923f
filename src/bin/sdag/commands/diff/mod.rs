//! `sdag diff`

mod report;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::{Path, PathBuf};

use selection_dag::{DiffOptions, Dump, DumpKind, Phase};

use crate::args::TextOrJson;
use crate::console::{Console, Outcome, Stop};
use crate::input::{Input, is_stdin};
use crate::select::{Selection, Selectors};
use report::{Report, Side};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The old log; or the only one, to see what each phase changed
    #[arg(value_name = "A", default_value = "-")]
    old: PathBuf,
    /// The new log
    #[arg(value_name = "B")]
    new: Option<PathBuf>,
    /// Leave out the nodes, and only say where the differences are
    #[arg(long)]
    summary: bool,
    /// Ignore source locations
    #[arg(long)]
    ignore_locations: bool,
    /// Ignore flags such as nsw
    #[arg(long)]
    ignore_flags: bool,
    /// Lines with - and +, or JSON objects
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let options =
        DiffOptions::new().ignore_flags(args.ignore_flags).ignore_locations(args.ignore_locations);
    match &args.new {
        None => between_phases(args, &options.match_ids(true), selectors, console),
        Some(new) if is_stdin(new) && is_stdin(&args.old) => {
            Err(Stop::Error("only one of the two logs can be standard input".into()))
        }
        Some(new) => between_logs(args, new, &options, selectors, console),
    }
}

fn between_phases(
    args: &Args,
    options: &DiffOptions,
    selectors: &Selectors,
    console: &mut Console,
) -> Outcome {
    let mut input = Input::open(&args.old, console)?;
    let mut selection = Selection::new(selectors);
    let mut report = Report::new(args);
    let (mut last, mut pairs) = (None, 0);
    while let Some(dump) = input.next().transpose()? {
        let is_selected = selection.admits(&dump);
        if is_selected {
            console.diagnose(&input.name, &dump);
        }
        if let Some(before) =
            last.filter(|_| is_selected && dump.continues_block() && dump.kind() == DumpKind::Dump)
        {
            pairs += 1;
            report.pair(&before, &dump, options, console)?;
        }
        last = Some(dump);
    }
    selection.finish(&input)?;
    if pairs == 0 {
        console.note("sdag: nothing was compared: no selected DAG follows another of its block");
    }
    Ok(())
}

/// DAGs with the same key are paired in the order in which they come.
type Key = (Option<String>, Option<u32>, Option<Phase>);

fn key(dump: &Dump) -> Key {
    let block = dump.title().and_then(|title| title.block_number());
    (dump.function().map(String::from), block, dump.phase().cloned())
}

/// One log's selected DAGs, with room to look ahead.
struct Log<'a> {
    input: Input,
    selection: Selection<'a>,
    ahead: VecDeque<Dump>,
}

impl<'a> Log<'a> {
    fn open(path: &Path, selectors: &'a Selectors, console: &mut Console) -> Outcome<Self> {
        let (mut input, mut selection) = (Input::open(path, console)?, Selection::new(selectors));
        let first = [selection.next(&mut input)?, selection.next(&mut input)?];
        Ok(Self { input, selection, ahead: first.into_iter().flatten().collect() })
    }

    fn next(&mut self) -> Outcome<Option<Dump>> {
        self.ahead
            .pop_front()
            .map_or_else(|| self.selection.next(&mut self.input), |it| Ok(Some(it)))
    }
}

fn between_logs(
    args: &Args,
    new: &Path,
    options: &DiffOptions,
    selectors: &Selectors,
    console: &mut Console,
) -> Outcome {
    let (mut old, mut new) =
        (Log::open(&args.old, selectors, console)?, Log::open(new, selectors, console)?);
    // Two lone DAGs are surely meant for each other, unless their titles say otherwise.
    let is_one_pair = old.ahead.len() == 1
        && new.ahead.len() == 1
        && (old.ahead[0].title().is_none() || new.ahead[0].title().is_none());
    let key = |dump: &Dump| if is_one_pair { Key::default() } else { key(dump) };

    let mut report = Report::new(args);
    // The new log is read only as far as needed, so logs in the same order take little memory.
    let mut waiting: HashMap<Key, VecDeque<Dump>> = HashMap::new();
    while let Some(before) = old.next()? {
        let wanted = key(&before);
        while waiting.get(&wanted).is_none_or(VecDeque::is_empty)
            && let Some(dump) = new.next()?
        {
            waiting.entry(key(&dump)).or_default().push_back(dump);
        }
        console.diagnose(&old.input.name, &before);
        match waiting.get_mut(&wanted).and_then(VecDeque::pop_front) {
            Some(after) => {
                console.diagnose(&new.input.name, &after);
                report.pair(&before, &after, options, console)?;
            }
            None => report.only_in(Side::Old, &old.input.name, &before, console)?,
        }
    }
    let mut unpaired: BTreeMap<usize, Dump> =
        waiting.into_values().flatten().map(|it| (it.index(), it)).collect();
    while let Some(dump) = unpaired.pop_first().map_or_else(|| new.next(), |it| Ok(Some(it.1)))? {
        report.only_in(Side::New, &new.input.name, &dump, console)?;
    }
    report.summarize(console)?;
    old.selection.finish(&old.input).and(new.selection.finish(&new.input))
}
