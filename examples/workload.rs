//! Builds and dumps the DAGs that `benches/llvm_peer.cpp` builds in LLVM, and times that.
//!
//! `workload alu|mixed N` prints one line of JSON, and `workload alu|mixed N --dump` the DAG.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::time::Instant;

use selection_dag::{Dag, Dialect, Ids};

#[path = "../benches/workloads.rs"]
mod workloads;

use workloads::{Workload, build};

fn dump(dag: &Dag, out: &mut impl Write) -> io::Result<()> {
    write!(out, "{}", dag.display().dialect(Dialect::Llvm22).ids(Ids::Address))?;
    out.flush()
}

fn time_ns(work: impl FnOnce()) -> u128 {
    let start = Instant::now();
    work();
    start.elapsed().as_nanos()
}

/// Linux's high-water mark of resident memory. Elsewhere it is unknown.
fn peak_rss_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    line.trim().trim_end_matches(" kB").parse::<u64>().ok().map(|kib| kib * 1024)
}

/// Each time is the best of as many repeats as the peer makes.
fn measure(name: &str, workload: Workload, steps: u64) -> io::Result<()> {
    let mut dag = Dag::new();
    let before = peak_rss_bytes();
    build(&mut dag, workload, steps);
    let rss = before
        .zip(peak_rss_bytes())
        .map_or("null".into(), |(before, after)| after.saturating_sub(before).to_string());

    let repeats = (2_000_000 / steps).clamp(5, 500);
    let null = File::create(if cfg!(windows) { "NUL" } else { "/dev/null" })?;
    let mut null = BufWriter::with_capacity(1 << 16, null);
    let [mut dump_ns, mut build_ns, mut rebuild_ns] = [u128::MAX; 3];
    for _ in 0..repeats {
        let mut result = Ok(());
        dump_ns = dump_ns.min(time_ns(|| result = dump(&dag, &mut null)));
        result?;
    }
    for _ in 0..repeats {
        let mut fresh = Dag::new();
        build_ns = build_ns.min(time_ns(|| build(black_box(&mut fresh), workload, steps)));
        fresh.clear();
        rebuild_ns = rebuild_ns.min(time_ns(|| build(black_box(&mut fresh), workload, steps)));
    }
    let nodes = dag.node_count();
    writeln!(
        io::stdout(),
        r#"{{"workload":"{name}","nodes":{nodes},"build_ns":{build_ns},"rebuild_ns":{rebuild_ns},"dump_ns":{dump_ns},"rss_bytes":{rss}}}"#
    )
}

fn run(args: &[&str]) -> Option<io::Result<()>> {
    let [name, steps, options @ ..] = args else { return None };
    let workload = Workload::ALL.into_iter().find(|(known, _)| known == name)?.1;
    let steps = steps.parse().ok().filter(|steps| *steps > 0)?;
    match options {
        [] => Some(measure(name, workload, steps)),
        ["--dump"] => {
            let mut dag = Dag::new();
            build(&mut dag, workload, steps);
            Some(dump(&dag, &mut BufWriter::new(io::stdout())))
        }
        _ => None,
    }
}

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match run(&args.iter().map(String::as_str).collect::<Vec<_>>()) {
        None => eprintln!("usage: workload alu|mixed N [--dump]"),
        Some(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("workload: {error}")
        }
        Some(_) => return ExitCode::SUCCESS,
    }
    ExitCode::from(2)
}
