//! Does the work that `benches/llvm_peer.cpp` does in LLVM, and times that.
//!
//! `workload alu|mixed|rewrite|blocks N` prints one line of JSON, and with `--dump` the DAGs. `N` is
//! the number of steps, or of blocks.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::time::Instant;

use selection_dag::{Dag, Dialect, Ids};

#[path = "../benches/workloads.rs"]
mod workloads;

use workloads::{Rewriter, Workload, build, build_block};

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
fn repeats(steps: u64) -> u64 {
    (2_000_000 / steps).clamp(5, 500)
}

fn measure(name: &str, workload: Workload, steps: u64) -> io::Result<()> {
    let mut dag = Dag::new();
    let before = peak_rss_bytes();
    build(&mut dag, workload, steps);
    let rss = before
        .zip(peak_rss_bytes())
        .map_or("null".into(), |(before, after)| after.saturating_sub(before).to_string());

    let null = File::create(if cfg!(windows) { "NUL" } else { "/dev/null" })?;
    let mut null = BufWriter::with_capacity(1 << 16, null);
    let [mut dump_ns, mut build_ns, mut rebuild_ns] = [u128::MAX; 3];
    for _ in 0..repeats(steps) {
        let mut result = Ok(());
        dump_ns = dump_ns.min(time_ns(|| result = dump(&dag, &mut null)));
        result?;
    }
    for _ in 0..repeats(steps) {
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

/// Where the DAGs go, if they are wanted in place of times.
type Dumps<'a> = Option<&'a mut BufWriter<io::Stdout>>;

fn measure_rewrite(steps: u64, dumps: Dumps<'_>) -> io::Result<()> {
    let (mut nodes, mut ns) = (0, u128::MAX);
    for _ in 0..repeats(steps) {
        let mut dag = Dag::new();
        build(&mut dag, Workload::Mixed, steps);
        nodes = dag.node_count();
        ns = ns.min(time_ns(|| Rewriter::new(&mut dag).run(black_box(&mut dag))));
        if let Some(out) = dumps {
            return dump(&dag, out);
        }
    }
    writeln!(io::stdout(), r#"{{"nodes":{nodes},"work_ns":{ns}}}"#)
}

fn measure_blocks(count: u64, mut dumps: Dumps<'_>) -> io::Result<()> {
    let mut dag = Dag::new();
    let mut rewriter = Rewriter::new(&mut dag);
    let (mut nodes, mut ns) = (0, u128::MAX);
    // A block has about 50 nodes.
    for _ in 0..repeats(50 * count) {
        let start = Instant::now();
        nodes = 0;
        for number in 0..count {
            build_block(&mut dag, number);
            nodes += dag.node_count();
            rewriter.run(black_box(&mut dag));
            dumps.as_mut().map_or(Ok(()), |out| dump(&dag, out))?;
            dag.clear();
        }
        if dumps.is_some() {
            return Ok(());
        }
        ns = ns.min(start.elapsed().as_nanos());
    }
    writeln!(io::stdout(), r#"{{"nodes":{nodes},"work_ns":{ns}}}"#)
}

fn run(args: &[&str]) -> Option<io::Result<()>> {
    let mut out = BufWriter::new(io::stdout());
    let (name, size, dumps) = match args {
        [name, size] => (*name, size, None),
        [name, size, "--dump"] => (*name, size, Some(&mut out)),
        _ => return None,
    };
    let size = size.parse().ok().filter(|size| *size > 0)?;
    let workload = Workload::ALL.into_iter().find(|(known, _)| *known == name).map(|it| it.1);
    Some(match (name, dumps) {
        ("rewrite", dumps) => measure_rewrite(size, dumps),
        ("blocks", dumps) => measure_blocks(size, dumps),
        (_, None) => measure(name, workload?, size),
        (_, Some(out)) => {
            let mut dag = Dag::new();
            build(&mut dag, workload?, size);
            dump(&dag, out)
        }
    })
}

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match run(&args.iter().map(String::as_str).collect::<Vec<_>>()) {
        None => eprintln!("usage: workload alu|mixed|rewrite|blocks N [--dump]"),
        Some(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("workload: {error}")
        }
        Some(_) => return ExitCode::SUCCESS,
    }
    ExitCode::from(2)
}
