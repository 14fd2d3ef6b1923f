//! A compiler's whole function: groups, inline nodes, its own ids, and its logs.

use selection_dag::*;

use crate::support::fixture;
use crate::{parse, read};

/// The graph with these lines, in which each node without a result is a root.
fn ir(lines: &str) -> Dag {
    let roots = lines.lines().filter_map(|line| Some(line.trim().split_once(": () =")?.0));
    let roots: String = roots.map(|id| format!(" {id}")).collect();
    let text = format!("SelectionDAG has 0 nodes:\nMirrored IR, roots:{roots}\n...\n{lines}\n");
    parse(&text)
}

const LOOP: &str = "entry:
    v0: i32 = param
    i0: () = jump v0
    body:
    v1: i32 = param
    v2: i32 = mul v1, 4
    v3: i32 = not v0
    i1: () = store v2, v3
    i2: () = jump v2";

fn log_of(write: impl FnOnce(&mut PhaseLog<&mut Vec<u8>>) -> std::io::Result<()>) -> String {
    let mut text = Vec::new();
    write(&mut PhaseLog::new(&mut text, "f", 0, "body")).unwrap();
    String::from_utf8(text).unwrap()
}

fn history(log: &str) -> History {
    History::group(Reader::new(log.as_bytes()).with_events()).next().unwrap().unwrap()
}

#[test]
fn an_inline_node_keeps_its_line_if_its_users_cannot_show_it() {
    let four = |id| MirrorNode::new(id, "4").inline();
    let user = MirrorNode::new(9, "use").operand(1, 0).operand(2, 0).operand(3, 1).operand(4, 0);
    let dag = Dag::mirror([four(1), four(2), four(3), four(4).root(), four(5), user]).unwrap();
    let text = dag.display().layout(Layout::Flat).to_string();
    assert_eq!(text, "t3: () = 4\nt5: () = 4\nt4: () = 4\nt9: () = use 4, 4, t3:1, t4\n");
    assert_eq!((dag.node_count(), ir(LOOP).verify()), (5, Ok(())));
}

#[test]
fn a_label_finds_its_node_and_must_be_one() {
    let node = |id, label| MirrorNode::new(id, "x").label(label);
    let dag = Dag::mirror([node(1, "v1"), node(2, "block1")]).unwrap();
    let found = |text: &str| dag.find(text.parse().unwrap()).map(|id| dag.at(id).to_string());
    assert_eq!(found("block1").unwrap(), "block1: () = x");
    assert_eq!(["t1", "t2", "v2"].map(found), [None, None, None]);
    assert!("v9".parse::<Label>().unwrap() < "v10".parse().unwrap());
    assert_eq!(size_of::<Label>(), 16);
    for bad in ["", "x", "13", "a b1", "0x10", "%", "v123456789012345", "\u{e9}1"] {
        assert_eq!(Dag::mirror([node(1, bad)]).unwrap_err(), MirrorError::BadLabel(bad.into()));
    }
    let twice = Dag::mirror([MirrorNode::new(1, "x"), node(2, "t1")]).unwrap_err();
    assert_eq!(twice.to_string(), "two nodes have the label t1");
}

#[test]
fn a_pasted_function_reads_as_the_clean_one() {
    for clean in ["stored/mirrored-ir.txt", "stored/mirrored-code.txt"].map(fixture) {
        let each_line =
            |prefix: &str| clean.lines().map(|line| format!("{prefix}{line}\n")).collect();
        let pastes = [
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\n\n"),
            clean.replace("\n  ", "\n"),
            each_line("> "),
            each_line("2026-01-02T03:04:05.678Z "),
            format!("{}\n\nThanks\n", clean.trim_end()),
            format!("It prints:\n```\n{}\n```\nnote:\nthat is all\n", clean.trim_end()),
        ];
        for paste in pastes {
            let [dump] = &read(&paste)[..] else { panic!("{paste}") };
            assert_eq!(dump.diagnostics(), [], "{paste}");
            assert_eq!(dump.dag().to_string(), clean, "{paste}");
        }
    }
}

#[test]
fn a_bad_line_of_a_function_is_reported_at_its_place() {
    let clean = fixture("stored/mirrored-ir.txt");
    let error = |from: &str, to: &str| {
        let found = read(clean.replace(from, to))[0].diagnostics()[0].clone();
        assert!(clean.replace(from, to).parse::<Dag>().is_err());
        format!("{found}\n")
    };
    let errors = [
        error("phi v0, t7", "phi v0 t7"),
        error("phi v0", "phi v1"),
        error("inst2: ()", "v0: ()"),
        error("block0:", "the first block"),
    ];
    snapshot!("mirrored_ir_errors", errors.concat());
}

#[test]
fn a_slice_keeps_its_groups_and_reads_back() {
    let dag = ir(LOOP);
    let slice = dag.slice(&[dag.find("i1".parse().unwrap()).unwrap()], Direction::Operands, 1);
    let lines = "body:\n  v2: i32 = mul v1, 4\n  v3: i32 = not v0\n  i1: () = store v2, v3\n\n\n";
    assert!(slice.to_string().ends_with(lines), "{slice}");
    assert_eq!(read(slice.to_string())[0].dag().to_string(), slice.to_string());
}

#[test]
fn a_removed_root_does_not_change_those_after_it() {
    let stores = |offsets: &[u64], address: &str| {
        let store =
            |at: &u64| MirrorNode::new(*at, "store").operand(0, 0).operand(at + 10, 0).root();
        let value = |at: u64| MirrorNode::new(at + 10, "value").details(at);
        let nodes = (1..5).map(value).chain(offsets.iter().map(store));
        Dag::mirror(nodes.chain([MirrorNode::new(0, address)])).unwrap()
    };
    let old = stores(&[1, 2, 3, 4], "p");
    assert_eq!(old.diff(&stores(&[2, 3, 4], "p")).to_string(), "- t1: () = store t0, t11\n");
    assert_eq!(old.diff(&stores(&[2, 3, 4], "q")).changes().len(), 2);
    assert_eq!(
        old.diff(&stores(&[2, 3, 4, 1], "p")).to_string(),
        "- t1: () = store t0, t11\n+ t1: () = store t0, t11   (moved)\n"
    );
}

#[test]
fn a_cycle_is_the_same_whichever_of_its_nodes_comes_first() {
    let node = MirrorNode::new;
    let [a, b, c] =
        [node(0, "p").operand(1, 0).root(), node(1, "p").operand(0, 0), node(2, "q").root()];
    let old = Dag::mirror([a.clone(), b.clone(), c.clone()]).unwrap();
    let new = Dag::mirror([b, a, c]).unwrap();
    assert_eq!((old.snapshot(), old.diff(&new).to_string()), (new.snapshot(), String::new()));
}

#[test]
fn a_diff_shows_a_node_that_has_moved_and_not_its_users() {
    let not = "    v3: i32 = not v0\n";
    let before = |line: &str| ir(&LOOP.replace(not, "").replace(line, &format!("{not}{line}")));
    let diffs = ["    i0:", "    v2:"].map(|line| ir(LOOP).diff(&before(line)).to_string());
    snapshot!("mirrored_ir_moves", diffs.join("\n"));
}

#[test]
fn a_dag_chooses_its_dialect_once() {
    let load = MirrorNode::new(3, "load").details("off=8").operand(2, 0);
    let mut dag = Dag::mirror([MirrorNode::new(2, "p"), load]).unwrap();
    assert!(dag.to_string().contains("load t2<off=8>"));
    dag.set_dialect(Dialect::Llvm22);
    assert!(dag.to_string().contains("load<off=8> t2"));
    dag.clear();
    assert_eq!(dag.to_string(), dag.display().dialect(Dialect::Llvm22).to_string());
}

#[test]
fn two_logs_of_one_name_stay_apart_and_a_phase_keeps_its_capitals() {
    let phases = ["After GVN", "2nd pass: \"x\"", "Cleaned"].map(Phase::new);
    let log = log_of(|log| phases.iter().try_for_each(|phase| log.phase(phase.clone(), &ir(LOOP))));
    assert!(log.starts_with("\"After GVN\" selection DAG: %bb.0 [first] 'f:body'\n"), "{log}");
    let dumps = read(log.repeat(2));
    let continues: Vec<bool> = dumps.iter().map(Dump::continues_block).collect();
    assert_eq!(continues, [false, true, true, false, true, true]);
    assert!(dumps.iter().map(|dump| dump.phase().unwrap()).eq(phases.iter().chain(&phases)));
    assert_eq!(Phase::new("OPTIMIZED LOWERED"), Phase::OPTIMIZED_LOWERED);
}

#[test]
fn a_rule_is_logged_with_the_owners_ids() {
    let shifted = ir(&LOOP.replace("v2", "v7").replace("mul v1, 4", "shl v1, 2"));
    let log = log_of(|log| {
        log.phase(Phase::INITIAL, &ir(LOOP))?;
        log.rule("commute", "v2", "v6")?;
        log.rule("mul-to-shl", "v6", "v7")?;
        assert_eq!(log.rule("bad", "x y", 1).unwrap_err().kind(), std::io::ErrorKind::InvalidInput);
        log.phase(Phase::new("Reduced"), &shifted)
    });
    let trace = history(&log).trace("v2".parse().unwrap()).unwrap();
    assert_eq!(trace.ends(), ["v7".parse().unwrap()]);
    snapshot!("mirrored_ir_rules", trace);
}

#[test]
fn a_renumbered_trace_follows_rules_and_structure_and_not_ids() {
    let swapped = LOOP.replace("v2", "v_").replace("v3", "v2").replace("v_", "v3");
    let mut text = Vec::new();
    let mut log = PhaseLog::new(&mut text, "f", 0, "body").renumbered();
    log.phase(Phase::INITIAL, &ir(LOOP)).unwrap();
    log.rule("mul-to-shl", "v2", "v3").unwrap();
    log.phase(Phase::new("Reduced"), &ir(&swapped.replace("mul v1, 4", "shl v1, 2"))).unwrap();
    log.phase(Phase::new("Rebuilt"), &ir(&LOOP.replace("mul v1, 4", "shl v1, 2"))).unwrap();
    let history = history(&String::from_utf8(text).unwrap());
    let traces = ["v2", "v3"].map(|id| history.trace(id.parse().unwrap()).unwrap().to_string());
    snapshot!("mirrored_ir_renumbered", traces.join("\n"));
}

#[test]
fn a_trace_of_an_embedders_log_does_not_name_llvms_flags() {
    let shifted = ir(&LOOP.replace("v2", "v7").replace("mul v1, 4", "shl v1, 2"));
    let log = log_of(|log| {
        log.phase(Phase::INITIAL, &ir(LOOP))?;
        log.phase(Phase::new("Reduced"), &shifted)
    });
    let trace = history(&log).trace("v2".parse().unwrap()).unwrap();
    assert_eq!((trace.ends(), trace.better_flag()), (&["v7".parse().unwrap()][..], None));
}

#[test]
fn the_report_of_a_loop_names_its_rules() {
    let log = log_of(|log| {
        log.phase(Phase::INITIAL, &ir(LOOP))?;
        (1..20).try_for_each(|turn| {
            let rule = ["grow", "shrink"][turn % 2];
            log.rule(rule, format!("v{turn}"), format!("v{}", turn + 1))
        })
    });
    let mut reader = Reader::new(log.as_bytes()).with_events();
    assert_eq!(reader.by_ref().count(), 1);
    let report = reader.rewrite_cycle().unwrap().to_string();
    assert!(report.contains("(by grow)") && report.contains("(by shrink)"), "{report}");
}

#[test]
fn patterns_name_what_a_mirror_prints() {
    let dag = ir("v1: u32 = i32const<4>
        v2: \"*u8\" = load<off=8> v1
        v3: i32 = \"*\" v2, 4
        v4: i32 = - v3, const:u32<1>");
    let found = |text: &str| {
        let pattern: Pattern = text.parse().unwrap();
        let nodes = dag.nodes().filter(|node| pattern.captures(*node).is_some());
        nodes.filter_map(|node| Some(node.label()?.to_string())).collect::<String>()
    };
    let patterns = [
        ("i32const<4>", "v1"),
        ("i32const<5>", ""),
        ("load<off=8>", "v2"),
        ("load<off=>", ""),
        ("(load:\"*u8\" _:u32)", "v2"),
        ("(\"*\" _, _)", "v3"),
        ("(\"*\" _, 4)", "v3"),
        ("(- _, const:u32<1>)", "v4"),
    ];
    for (pattern, ids) in patterns {
        assert_eq!(found(pattern), ids, "{pattern}");
    }
}

#[test]
fn a_location_with_any_file_reads_back() {
    for file in ["a\nb.c", "a ; b.c", "t1", "x, t1, y.c", "a @[ b.c", "C:\\a b.c"] {
        let mut dag = Dag::new();
        let leaf = dag.undef(ValueType::I8);
        dag.set_current_location(Some(&Location::new(file, 3, 0)));
        let root = dag.node(Opcode::ABS, ValueType::I8, [leaf]);
        dag.set_root(root);
        assert_eq!(parse(&dag.snapshot()).snapshot(), dag.snapshot());
        assert_eq!(parse(&dag.to_string()).snapshot(), dag.snapshot());
    }
}

#[test]
fn each_group_is_a_cluster_around_its_own_boxes() {
    let dag = ir(LOOP);
    assert_eq!(dag.dot().to_string().matches("subgraph cluster").count(), 2);
    let svg = dag.svg().to_string();
    let number = |line: &str, start: &str, position: usize| -> f64 {
        let rest = line.split_once(start).unwrap().1;
        rest.split([' ', ')', '"']).nth(position).unwrap().parse().unwrap()
    };
    // Left, top, right and bottom.
    let sides = |line: &str| {
        let [x, y] = [0, 1].map(|position| number(line, "translate(", position));
        [x, y, x + number(line, "width=\"", 0), y + number(line, "height=\"", 0)]
    };
    let frames: Vec<_> =
        svg.lines().filter(|line| line.contains("\"cluster\"")).map(sides).collect();
    let frame_of = |inner: [f64; 4]| {
        let holds = |frame: &[f64; 4]| {
            (0..2).all(|at| frame[at] < inner[at] && inner[at + 2] < frame[at + 2])
        };
        frames.iter().position(holds).unwrap()
    };
    let boxes = svg.lines().filter(|line| line.contains("data-id")).map(sides);
    assert_eq!(boxes.map(frame_of).collect::<Vec<_>>(), [0, 0, 1, 1, 1, 1, 1]);
    assert!(frames[0][1] > 0.0 && frames[0][3] < frames[1][1], "{frames:?}");
}

#[test]
fn types_and_groups_stay_text_in_a_picture() {
    let node = MirrorNode::new(0, "p\u{202e}").result("a\x1b<b>").group("<g>\x07");
    let dag = Dag::mirror([node]).unwrap();
    for picture in [dag.svg().to_string(), dag.dot().to_string()] {
        assert!(picture.contains("a\u{241b}&lt;b&gt;") && picture.contains("&lt;g&gt;\u{2407}"));
        assert!(!picture.contains(['\x1b', '\x07', '\u{202e}']));
    }
}
