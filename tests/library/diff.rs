use selection_dag::*;

use crate::parse;

const OLD: &str = "
    t1: i32,ch = CopyFromReg t0, Register:i32 %0
    t2: i32 = add nsw t1, Constant:i32<1>, a.c:1:2
    t3: i32 = mul t2, t2
    t4: i32 = sub t3, Constant:i32<1>
    t5: ch = CopyToReg t0, Register:i32 %1, t4";

fn diff(options: DiffOptions, from: &str, to: &str) -> String {
    options.diff(&parse(OLD), &parse(&OLD.replace(from, to))).to_string()
}

#[test]
fn a_changed_node_is_two_lines_and_a_user_for_context() {
    assert_eq!(
        diff(DiffOptions::new(), "mul", "xor"),
        "- t3: i32 = mul t2, t2\n+ t3: i32 = xor t2, t2\n  t4: i32 = sub t3, Constant:i32<1>\n"
    );
}

#[test]
fn a_shared_leaf_is_one_change() {
    let text = diff(DiffOptions::new(), "<1>", "<2>");
    assert!(text.starts_with("- Constant:i32<1>\n+ Constant:i32<2>\n  t2:"), "{text}");
}

#[test]
fn flags_and_locations_count_unless_ignored() {
    assert_ne!(diff(DiffOptions::new(), " nsw", ""), "");
    assert_eq!(diff(DiffOptions::new().ignore_flags(true), " nsw", ""), "");
    assert_ne!(diff(DiffOptions::new(), "a.c:1", "a.c:7"), "");
    assert_eq!(diff(DiffOptions::new().ignore_locations(true), "a.c:1", "a.c:7"), "");
}

#[test]
fn swapped_operands_and_another_root_are_differences() {
    assert_ne!(diff(DiffOptions::new(), "t3, Constant:i32<1>", "Constant:i32<1>, t3"), "");
    let (dag, mut other) = (parse(OLD), parse(OLD));
    other.set_root(crate::t(&other, 3));
    assert!(!dag.diff(&other).is_empty());
}

#[test]
#[should_panic(expected = "- t3: i32 = xor t2, t2\n+ t3: i32 = mul t2, t2")]
fn the_assertion_fails_with_the_diff() {
    assert_dag_eq!(parse(OLD), OLD.replace("mul", "xor"));
}
