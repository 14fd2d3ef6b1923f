//! `trace`, judged by LLVM's own record. Each instruction of a generated program has its own source
//! line, and the locations are cut from the log. The ends of a node should then be the selected
//! nodes that kept its line.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use selection_dag::{History, Label, Node, Reader};

/// A target, and a type that it must split, promote, widen or soften.
const CASES: [(&str, &str); 14] = [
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
];
const FUNCTIONS: usize = 24;

/// A linear congruential generator, so that the programs are the same everywhere.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

/// The instructions that compute `name` from the last of `values` and another, or a constant.
fn operation(name: &str, ty: &str, values: &[String], random: &mut Random) -> Vec<String> {
    const OPCODES: [&str; 11] =
        ["add", "add nsw", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "select"];
    let opcode = OPCODES[random.below(OPCODES.len())];
    let vector = ty.trim_matches(['<', '>']).split_once(" x ");
    let constant = 1 + random.below(30);
    let constant = vector.map_or(constant.to_string(), |(lanes, element)| {
        format!("<{}>", vec![format!("{element} {constant}"); lanes.parse().unwrap()].join(", "))
    });
    let takes_constant = opcode.contains("sh") || random.below(6) == 0;
    let other = if takes_constant { &constant } else { &values[random.below(values.len() - 1)] };
    let last = values.last().unwrap();
    let truth = vector.map_or("i1".into(), |(lanes, _)| format!("<{lanes} x i1>"));
    match opcode {
        "select" => vec![
            format!("{name}c = icmp slt {ty} {last}, {other}"),
            format!("{name} = select {truth} {name}c, {ty} %a, {ty} {last}"),
        ],
        _ => vec![format!("{name} = {opcode} {ty} {last}, {other}")],
    }
}

/// Functions of three to eight operations on arguments and loads.
fn program(ty: &str, seed: u64) -> String {
    let (mut random, mut code, mut notes) = (Random(seed), String::new(), String::new());
    let mut next_note = 3;
    let mut note = |text: String| {
        next_note += 1;
        writeln!(notes, "!{next_note} = {text}").unwrap();
        next_note
    };
    for function in 0..FUNCTIONS {
        let scope = note(format!(
            "distinct !DISubprogram(name: \"f{function}\", file: !1, unit: !0, spFlags: DISPFlagDefinition)"
        ));
        let mut body = Vec::new();
        let mut values = vec!["%a".to_owned(), "%b".to_owned()];
        for pointer in ["p", "q"].iter().take(random.below(3)) {
            body.push(format!("%l{pointer} = load {ty}, ptr %{pointer}"));
            values.push(format!("%l{pointer}"));
        }
        for number in 0..3 + random.below(6) {
            let name = format!("%v{number}");
            body.extend(operation(&name, ty, &values, &mut random));
            values.push(name);
        }
        body.extend([format!("store {ty} {}, ptr %r", values.last().unwrap()), "ret void".into()]);
        writeln!(
            code,
            "define void @f{function}({ty} %a, {ty} %b, ptr %p, ptr %q, ptr %r) !dbg !{scope} {{"
        )
        .unwrap();
        for (line, instruction) in (1..).zip(body) {
            let place = note(format!("!DILocation(line: {line}, column: 1, scope: !{scope})"));
            writeln!(code, "  {instruction}, !dbg !{place}").unwrap();
        }
        code += "}\n";
    }
    code + "!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!2}\n\
            !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)\n\
            !1 = !DIFile(filename: \"p.c\", directory: \"\")\n\
            !2 = !{i32 2, !\"Debug Info Version\", i32 3}\n"
        + &notes
}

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
    log.lines().filter(|it| !is_event(it)).flat_map(|it| [it, "\n"]).collect()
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
                for node in nodes.into_iter().filter(|it| it.location_text().is_some()) {
                    lines
                        .entry(node.location_text().unwrap().into())
                        .or_default()
                        .extend(node.label());
                }
                lines
            };
            let starts = by_line(first.nodes().collect());
            let selected = by_line(last.nodes().filter(|it| it.is_machine()).collect());
            for (line, own) in &selected {
                let traces =
                    starts.get(line).into_iter().flatten().map(|it| history.trace(*it).unwrap());
                let traces: Vec<_> = traces.collect();
                let ends: BTreeSet<Label> =
                    traces.iter().flat_map(|it| it.ends().to_vec()).collect();
                let others = selected.values().flatten().filter(|it| !own.contains(it));
                self.instructions += own.len();
                self.reached += own.intersection(&ends).count();
                self.wrong += others.filter(|it| ends.contains(it)).count();
            }
        }
    }

    fn percentages(&self) -> (f64, f64) {
        let share = |count: usize| 100.0 * count as f64 / self.instructions as f64;
        (share(self.reached), share(self.wrong))
    }
}

/// The scores with the rewrite channels, with `isel`, and with the dumps alone.
fn scores(cases: &[(&str, &str)], seed: u64) -> [Score; 3] {
    let folder = tempfile::tempdir().unwrap();
    let mut totals: [Score; 3] = Default::default();
    for (seed, (target, ty)) in (seed..).zip(cases) {
        let module = folder.path().join("p.ll");
        std::fs::write(&module, program(ty, seed)).unwrap();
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

#[test]
#[ignore = "needs Python and pip, and downloads llvmlite"]
fn ends_are_the_instructions_that_kept_the_source_line() {
    let [rewrites, isel, dumps] = scores(&CASES, 41);
    // The least share that is reached and the greatest that is wrong, in percent.
    let limits = [(rewrites, 98.0, 1.0), (isel, 60.0, 5.0), (dumps, 60.0, 5.0)];
    for (score, ..) in &limits {
        println!("{score:?}: {:.1?}", score.percentages());
    }
    for (score, least, greatest) in limits {
        let (reached, wrong) = score.percentages();
        assert!(reached >= least && wrong <= greatest, "{score:?}");
    }
}
