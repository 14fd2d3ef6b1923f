use serde_json::Value;

use crate::{output, pipe, sdag};

const DAG: &str = "SelectionDAG has 9 nodes:
  t0: ch,glue = EntryToken
  t2: i32,ch = CopyFromReg t0, Register:i32 %0
  t4: i32 = srl t2, Constant:i8<-1>
  t5: i32 = xor t4, t4
  t6: i32,i32 = X86ISD::XOR t5, t2
  t7: i32 = xor t6, t6:1
";

#[test]
fn each_form_of_pattern_matches_what_it_says() {
    for (pattern, ids) in [
        ("xor", "t5 t7"),
        ("X86ISD::XOR", "t6"),
        ("(xor $x, $x)", "t5"),
        ("(xor node:$x, $y)", "t5 t7"),
        ("(X86ISD::XOR _)", ""),
        ("(xor _, X86ISD::XOR)", ""),
        ("(xor _, X86ISD::XOR:1)", "t7"),
        ("(xor srl, ...)", "t5"),
        ("(_ (xor (srl $x, _), _), $x)", "t6"),
        ("(srl _, 255)", "t4"),
        ("(srl _, Constant:i8<-1>)", "t4"),
        ("(srl _, 511)", ""),
        ("(srl i32, (i8 0xff))", "t4"),
        ("(srl:i64 _, _)", ""),
        ("(CopyFromReg ch, Register)", "t2"),
    ] {
        let out = crate::run(crate::command("find --format json").arg(pattern), DAG).out;
        let id =
            |line| serde_json::from_str::<Value>(line).unwrap()["id"].as_str().unwrap().to_owned();
        let mut found: Vec<String> = out.lines().map(id).collect();
        found.sort();
        assert_eq!(found.join(" "), ids, "{pattern}");
    }
}

#[test]
fn the_count_agrees_with_one_over_the_json() {
    let mut expected = 0;
    for line in output("print logs/bytes.log --format json", "").lines() {
        let dump: Value = serde_json::from_str(line).unwrap();
        let nodes = dump["nodes"].as_array().unwrap();
        let operand = |node: &Value, at: usize| {
            &nodes[node["operands"][at]["node"].as_u64().unwrap() as usize]["opcode"]
        };
        let fits = |it: &&Value| it["opcode"] == "or" && operand(it, 0) == "shl";
        expected += nodes.iter().filter(fits).count();
    }
    let run =
        crate::run(crate::command("find --count").args(["(or shl, _)", "logs/bytes.log"]), "");
    assert!(expected > 0);
    assert_eq!(run.out, format!("{expected}\n"));
}

#[test]
fn a_bad_pattern_is_marked_at_the_place() {
    let run = crate::run(crate::command("find").arg("(and _ _)"), DAG);
    assert!(run.status == 2 && run.err.ends_with("`,` or `)`\n  (and _ _)\n         ^\n"), "{run}");
    let short = crate::run(crate::command("find").arg("(add $x)"), DAG);
    assert!(short.status == 2 && short.err.contains("2 operands for `add`, and not 1"), "{short}");
    let deep = pipe(&format!("find {}", "(_".repeat(5000)), DAG);
    assert!(deep.status == 2 && deep.err.contains("at most 100 deep"), "{}", deep.status);
    assert_eq!(sdag("find ctpop logs/bytes.log").status, 1);
}

#[test]
fn the_list_sorts_by_size() {
    let rows = |args| -> Vec<Vec<String>> {
        let words = |row: &str| row.split_whitespace().map(String::from).collect();
        output(args, "").lines().map(words).collect()
    };
    let mut expected = rows("list logs/bytes.log");
    let size = |row: &Vec<String>| row.iter().rev().find_map(|it| it.parse::<u64>().ok());
    expected.sort_by_key(|row| std::cmp::Reverse(size(row)));
    assert_eq!(rows("list logs/bytes.log --sort size"), expected);
}
