//! `trace`, judged by LLVM's own record. Each instruction of a generated program has its own source
//! line, and the locations are cut from the log. The ends of a node should then be the selected
//! nodes that kept its line.

mod programs;

use std::collections::{BTreeMap, BTreeSet};

use selection_dag::{History, Label, Node, Reader};

use programs::program;

/// A target, and a type that it must split, promote, widen or soften.
const CASES: [(&str, &str); 20] = [
    ("riscv32 --features +m", "i64"),
    ("armv7-none-eabi", "i64"),
    ("x86_64", "i128"),
    ("x86_64", "<16 x i32>"),
    ("aarch64", "<8 x i32>"),
    ("aarch64", "i128"),
    ("i686", "i64"),
    ("powerpc", "i64"),
    ("mips", "i64"),
    ("riscv64 --features +m", "i128"),
    ("s390x", "<4 x i64>"),
    ("wasm32", "i128"),
    ("x86_64 --llvm 14", "i128"),
    ("armv7-none-eabi --llvm 20", "<8 x i32>"),
    ("riscv64 --features +m", "i16"),
    ("aarch64", "<2 x i16>"),
    ("x86_64", "<8 x float>"),
    ("aarch64", "double"),
    ("riscv32 --features +m", "float"),
    ("armv7-none-eabi", "<4 x double>"),
];

/// Targets and types that guided no rule.
const OTHER_CASES: [(&str, &str); 13] = [
    ("armv7-none-eabi", "i128"),
    ("mipsel", "i64"),
    ("powerpc64", "i128"),
    ("riscv32 --features +m,+zbb", "i64"),
    ("x86_64 --features +avx2", "<16 x i32>"),
    ("aarch64", "<16 x i16>"),
    ("hexagon", "i64"),
    ("sparcv9", "i128"),
    ("loongarch32", "i64"),
    ("x86_64 --llvm 20", "<4 x i64>"),
    ("mips", "double"),
    ("x86_64", "<4 x double>"),
    ("riscv64", "i32"),
];

fn histories(log: &str) -> Vec<History> {
    History::group(Reader::new(log.as_bytes()).with_events()).map(Result::unwrap).collect()
}

fn without_locations(log: &str) -> String {
    let cut = |line: &str| match line.split_once("p.c:") {
        Some((node, _)) => format!("{}\n", node.trim_end_matches([',', ' '])),
        None => format!("{line}\n"),
    };
    log.lines().map(cut).collect()
}

/// The log of `-debug-only=isel-dump`, which has no line about selection either.
fn without_events(log: &str) -> String {
    let is_event = |line: &&str| line.contains("node: ");
    log.lines().filter(|line| !is_event(line)).flat_map(|line| [line, "\n"]).collect()
}

#[derive(Default, Debug)]
struct Score {
    instructions: usize,
    reached: usize,
    /// Ends with another line, where the traced line has instructions of its own.
    wrong: usize,
}

impl Score {
    fn add(&mut self, located: &str, traced: &str) {
        for (truth, history) in histories(located).iter().zip(histories(traced)) {
            let (first, last) = (truth.dumps()[0].dag(), truth.dumps().last().unwrap().dag());
            let by_line = |nodes: Vec<Node<'_>>| {
                let mut lines = BTreeMap::<String, BTreeSet<Label>>::new();
                for node in nodes.into_iter().filter(|node| node.location_text().is_some()) {
                    lines
                        .entry(node.location_text().unwrap().into())
                        .or_default()
                        .extend(node.label());
                }
                lines
            };
            let starts = by_line(first.nodes().collect());
            let selected = by_line(last.nodes().filter(|node| node.is_machine()).collect());
            for (line, own) in &selected {
                let traces = starts
                    .get(line)
                    .into_iter()
                    .flatten()
                    .map(|node| history.trace(*node).unwrap());
                let traces: Vec<_> = traces.collect();
                let ends: BTreeSet<Label> =
                    traces.iter().flat_map(|trace| trace.ends().to_vec()).collect();
                let others = selected.values().flatten().filter(|node| !own.contains(node));
                self.instructions += own.len();
                self.reached += own.intersection(&ends).count();
                self.wrong += others.filter(|node| ends.contains(node)).count();
            }
        }
    }

    fn percentages(&self) -> (f64, f64) {
        let share = |count: usize| 100.0 * count as f64 / self.instructions as f64;
        (share(self.reached), share(self.wrong))
    }
}

/// The scores with the rewrite channels, with `isel`, and with the dumps alone.
fn scores(cases: &[(&str, &str)], only: &[&str], seed: u64) -> [Score; 3] {
    let folder = tempfile::tempdir().unwrap();
    let mut totals: [Score; 3] = Default::default();
    for (seed, (target, ty)) in (seed..).zip(cases) {
        let module = folder.path().join("p.ll");
        std::fs::write(&module, program(ty, only, seed)).unwrap();
        let log = |options: &str| {
            let mut command = crate::command(&format!("log --install {options} --triple {target}"));
            let cache = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
            let run = crate::run(command.arg(&module).env("XDG_CACHE_HOME", cache), "");
            assert_eq!(run.status, 0, "{}", run.err);
            run.out
        };
        let (rewrites, isel) = (log("--rewrites"), log(""));
        let dumps = without_events(&isel);
        for (total, log) in totals.iter_mut().zip([rewrites, isel, dumps]) {
            total.add(&log, &without_locations(&log));
        }
    }
    totals
}

/// `limits` has, for each of the three logs, the least share that is reached and the greatest that is
/// wrong, in percent.
fn check(cases: &[(&str, &str)], only: &[&str], seed: u64, limits: [(f64, f64); 3]) {
    let scores = scores(cases, only, seed);
    for score in &scores {
        println!("{score:?}: {:.1?}", score.percentages());
    }
    for (score, (least, greatest)) in scores.iter().zip(limits) {
        let (reached, wrong) = score.percentages();
        assert!(reached >= least && wrong <= greatest, "{score:?}");
    }
}

#[test]
#[ignore = "needs Python and pip, and downloads llvmlite"]
fn ends_are_the_instructions_that_kept_the_source_line() {
    check(&CASES, &[""], 41, [(98.5, 2.0), (91.5, 4.2), (91.5, 4.2)]);
}

#[test]
#[ignore = "needs Python and pip, and downloads llvmlite"]
fn so_they_are_on_other_targets() {
    check(&OTHER_CASES, &[""], 5000, [(99.0, 1.5), (94.0, 3.2), (94.0, 3.2)]);
}

#[test]
#[ignore = "needs Python and pip, and downloads llvmlite"]
fn long_expansions_in_split_types_are_harder() {
    let only = ["udiv", "srem", "ctpop", "bswap", "bitreverse", "min", ".sat"];
    check(&CASES[..14], &only, 7000, [(99.5, 0.6), (90.5, 6.2), (90.5, 6.2)]);
}
