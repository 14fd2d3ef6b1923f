use serde_json::{Value, json};

use crate::support::{fixture, samples};
use crate::{output, pipe, sdag, transcript};

#[test]
fn a_crash_prints_back_as_it_was() {
    for (name, crash) in samples("crashes") {
        assert_eq!(pipe("print", crash.replace("  ", "")).out, crash, "{name}");
    }
}

#[test]
fn lists_and_slices() {
    snapshot!(
        "cli_list_and_slice",
        transcript(&[
            "list logs/combines.log --function be32",
            "list logs/bytes.log --opcode bswap",
            "print logs/bytes.log --function be32 --phase initial --node t25 --depth 1 --layout once",
            "--index 2 print logs/bytes.log --node t29 --users --depth 2 --layout flat",
            "print logs/bytes.log --index 6 --opcode load --depth 0 --layout flat",
            "print pasted/tinygo-leaf-root.txt --function store.grow --ids address",
        ])
    );
}

#[test]
fn a_selector_that_matches_nothing_says_what_there_is() {
    snapshot!(
        "cli_no_match",
        transcript(&[
            "list logs/bytes.log --function be33",
            "list logs/run-1.log --block 77",
            "list logs/bytes.log --function be32 --phase selected",
            "list logs/bytes.log --function be32 --index 0",
            "list logs/bytes.log --index 1 --opcode mul",
            "print logs/bytes.log --index 1 --node t3",
            "list pasted/globalisel-not-a-dag.txt",
        ])
    );
}

#[test]
fn functions_match_mangled_or_demangled_and_blocks_by_number_or_name() {
    let count = |args: &str| sdag(&format!("list {args}")).out.lines().count();
    for name in ["_Z4readv", "read()", "read"] {
        assert_eq!(count(&format!("pasted/multiple-use-elided.txt --function {name}")), 2);
    }
    assert_eq!(count("crashes/llvm22-release.txt --function demo::mix"), 1);
    for block in ["0", "%bb.0", "entry"] {
        assert_eq!(
            count(&format!("logs/bytes.log --function be32 --block {block} --phase initial")),
            1
        );
    }
}

#[test]
fn json_has_the_keys_of_the_contract() {
    let object: Value = serde_json::from_str(
        &pipe("print --format json", "\nt4: i32 = add t2, Constant:i32<7>").out,
    )
    .unwrap();
    let pick = |object: &Value, keys: &[&str]| {
        Value::from_iter(keys.iter().map(|key| object.get(key).unwrap().clone()))
    };
    let head = pick(&object, &["version", "kind", "function", "block", "phase", "line", "root"]);
    assert_eq!(head, json!([1, "node", null, null, null, 2, 2]));
    let nodes = object["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| pick(it, &["id", "opcode", "types", "operands"]));
    assert_eq!(
        Value::from_iter(nodes),
        json!([
            ["t2", null, [], []],
            [null, "Constant", ["i32"], []],
            ["t4", "add", ["i32"], [{"node": 0, "result": 0}, {"node": 1, "result": 0}]],
        ])
    );
}

#[test]
fn json_reads_back_as_the_same_dags() {
    for (name, text) in [samples("logs"), samples("crashes"), samples("pasted")].concat() {
        if name.ends_with(".tsv") || name.contains("not-a-dag") || name.contains("intrinsic-only") {
            continue;
        }
        let json = output("print --format json", &text);
        let [direct, stored] = [text, json]
            .map(|input| output("print --ids canonical --layout flat --dialect llvm22", input));
        assert_eq!(direct, stored, "{name}");
    }
}

#[test]
fn stored_json_of_version_1_still_opens_whole() {
    assert_eq!(
        sdag("print stored/version-1.json --index 0 --ids canonical").out,
        fixture("stored/canonical.txt")
    );
    assert_eq!(
        sdag("print stored/version-1.json --index 1").out,
        fixture("crashes/llvm20-asserts.txt")
    );
    let marked = format!("\u{feff}{}", fixture("stored/version-1.json").replace('\n', "\r\n"));
    for saved in [marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into_bytes()] {
        assert_eq!(output("print --index 1", saved), fixture("crashes/llvm20-asserts.txt"));
    }
    let future =
        pipe("list", fixture("stored/version-1.json").replace("\"version\":1", "\"version\":2"));
    assert!(future.status == 2 && future.err.contains("it has version 2"), "{future}");
}

#[test]
fn stored_json_of_a_mirror_still_opens_whole() {
    let canonical = sdag("print stored/mirror.json --ids canonical").out;
    assert!(canonical.ends_with(&fixture("stored/mirror-canonical.txt")), "{canonical}");
    assert_eq!(sdag("print stored/mirror.log --format json").out, fixture("stored/mirror.json"));
}

#[test]
fn json_opens_however_a_tool_has_laid_it_out() {
    let stored = fixture("stored/version-1.json");
    // `Value` sorts the keys.
    let objects: Vec<Value> = stored.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let array = Value::from(objects.clone());
    for saved in [
        objects.iter().map(|it| format!("{it}\n")).collect(),
        objects.iter().map(|it| format!("{it:#}\n")).collect(),
        format!("{array}"),
        format!("\n{array:#}\n"),
    ] {
        assert_eq!(output("print --index 1", &saved), fixture("crashes/llvm20-asserts.txt"));
        let cut = pipe("print", &saved[..saved.len() / 4]);
        assert!(cut.status == 2 && cut.err.contains("JSON object 1"), "{cut}");
    }
}

#[test]
fn the_json_of_other_programs_is_searched_like_any_text() {
    let crash =
        "LLVM ERROR: Cannot select: t4: i32 = ctpop t3\n  t3: i32 = add t1, t2\nIn function: f\n";
    assert_eq!(output("print text/json-log-line.txt", ""), crash);
    assert_eq!(
        output("print", json!([{"version": 1, "kind": "log", "text": crash}]).to_string()),
        crash
    );
    assert_eq!(output("print", format!("[1/2] Building\n{crash}")), crash);
}

#[test]
fn a_slice_of_a_crash_is_a_crash_only_if_it_has_the_node_that_failed() {
    let kind = |node: &str| {
        let json = output(&format!("print text/json-log-line.txt --format json --node {node}"), "");
        assert!(output("list", &json).contains(" f "));
        serde_json::from_str::<Value>(&json).unwrap()["kind"].clone()
    };
    assert_eq!([kind("t4"), kind("t3")], ["cannot-select", "dump"]);
}

#[test]
fn verify_and_combine() {
    let wrong = fixture("stored/llvm22.txt").replace("i16 = truncate", "i64 = truncate");
    snapshot!("cli_verify", pipe("verify", wrong));
    assert_eq!(sdag("verify logs/combines.log").to_string(), "exit 0\n--- stdout\n--- stderr\n");
    snapshot!(
        "cli_combine",
        transcript(&[
            "combine logs/bytes.log --function be32 --phase initial --endian big",
            "combine logs/bytes.log --function keep_gap --phase initial --why",
        ])
    );
}

#[test]
fn a_tree_goes_as_deep_as_asked_and_indentation_can_be_capped() {
    let chain: String = (1..30).map(|id| format!("t{id}: i8 = abs t{}\n", id - 1)).collect();
    let out = pipe("print --layout tree --depth 14 --max-indent 2", chain).out;
    assert_eq!(out.trim_end().lines().last(), Some("  t15: i8 = abs t14"));
}
