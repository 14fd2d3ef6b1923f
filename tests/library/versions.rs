//! Dumps of LLVMs that are older or newer than those in the logs, and dumps that people edited.

use selection_dag::*;

use crate::support::fixture;
use crate::{parse, read, t};

#[test]
fn llvm_3_7_comes_back_byte_for_byte_in_each_layout() {
    for name in ["located", "floats"] {
        let log = fixture(&format!("llvm37/{name}.dump.log"));
        let text = |it: &Dump| format!("{}\n{}", it.title().unwrap(), it.dag().display().as_read());
        assert_eq!(read(&log).iter().map(text).collect::<String>(), log);
        for layout in ["once", "tree"] {
            for text in fixture(&format!("llvm37/{name}.{layout}.log")).split("@@@@\n").skip(1) {
                assert_eq!(parse(text).display().as_read().to_string().trim_end(), text.trim_end());
            }
        }
    }
    let crash = fixture("llvm37/crash.log");
    assert!(crash.contains(&read(&crash)[0].dag().display().as_read().to_string()));
}

#[test]
fn a_glued_location_is_a_location_in_the_other_dialects() {
    let dag = parse("t2: i32 = add [ORD=3]a.c:3:7 t1, t0: i32 = Constant<7>b.c:4");
    assert_eq!(
        dag.display().dialect(Dialect::Llvm22).layout(Layout::Flat).to_string(),
        "t2: i32 = add t1, Constant:i32<7>, a.c:3:7\n"
    );
    assert_eq!(dag.at(t(&dag, 0)).location_text(), Some("b.c:4"));
}

#[test]
fn what_comes_after_llvm_22_is_typed_and_comes_back() {
    let [flag, addresses, accesses] =
        ["noconvergent", "node-addresses", "two-accesses"].map(|name| {
            let text = fixture(&format!("text/next-{name}.txt"));
            let dag = parse(&text);
            assert!(text.ends_with(&dag.display().as_read().to_string()), "{name}");
            dag
        });
    assert_eq!(flag.at(t(&flag, 4)).flags(), Flags::NUW | Flags::NOCONVERGENT);
    assert!(!flag.at(t(&flag, 3)).is_machine());
    assert_eq!(addresses.at(t(&addresses, 5)).location_text(), Some("a.c:3:7"));
    assert!(!addresses.snapshot().contains("0x"));
    let payload = accesses.at(t(&accesses, 4)).payload();
    assert!(matches!(payload, Some(Payload::Accesses(both)) if both[1].address_space() == 3));
}

#[test]
fn llvm_2_keeps_its_spaces() {
    let text = fixture("edited/llvm2-spaced-details.txt");
    assert_eq!(parse(&text).display().as_read().to_string(), text.trim_end());
}

#[test]
fn edited_ids_get_numbers_and_a_warning_that_says_which() {
    let others = [
        "Cannot select: tXX: i32 = ctpop tYY\n",
        "Cannot select: 0x55d0...: i32 = add 0x55d0..., Constant:i32<1>\n",
        "Cannot select: <addr>: f32 = fsin <addr>\n",
        "; CHECK: t[[A:[0-9]+]]: i8,ch = CopyFromReg t0, Register:i8 %{{[0-9]+}}\n; CHECK: t{{[0-9]+}}: i8 = abs t[[A]]\n",
    ];
    let files = ["id-removed", "id-elided", "named-ids", "filecheck-variables"];
    let texts = files.map(|name| fixture(&format!("edited/{name}.txt")));
    let report = texts.iter().map(String::as_str).chain(others).flat_map(read).map(|dump| {
        let notes: String = dump.diagnostics().iter().map(|it| format!("{it}\n")).collect();
        assert!(!dump.diagnostics().iter().any(Diagnostic::is_error), "{notes}");
        format!("{}{notes}\n", dump.dag().display().as_read().layout(Layout::Flat))
    });
    snapshot!("edited_ids", report.collect::<String>());
}

#[test]
fn source_code_is_not_taken_for_a_node_with_a_name() {
    assert!(read("3 |     let x: i32 = MAX;\ny: f32 = ONE\nconst N: i8 = M\n").is_empty());
}

#[test]
fn a_comment_after_a_node_is_left_out() {
    let line = "t4: i32 = shl # D:1 t2, Constant:i32<2>";
    for end in ["", ", a.c:3:7"] {
        for comment in
            ["// x", "; why?", "# t9, here", "<-- this one", "<<<< bad", "/* a */", "(sic)"]
        {
            let dump = &read(format!("{line}{end}    {comment}\n"))[0];
            assert_eq!(dump.diagnostics(), [], "{comment}");
            assert_eq!(dump.dag().display().as_read().to_string(), format!("{line}{end}\n"));
        }
    }
}

/// `count` steps, each of which adds the value before it to itself if `is_shared`, or to a constant.
fn block_with_wrapped_ids(count: u64, is_shared: impl Fn(u64) -> bool) -> (Dag, String) {
    let mut dag = Dag::new();
    let mut value = dag.copy_from_reg(dag.entry(), Register::virt(0), ValueType::I64);
    let mut stores = Vec::new();
    for step in 0..count {
        let other = if is_shared(step) { value } else { dag.constant(step, ValueType::I64) };
        value = dag.node(Opcode::ADD, ValueType::I64, [value, other]);
        // Short chains keep the indentation small.
        if step % 10 == 0 {
            stores.push(dag.copy_to_reg(dag.entry(), Register::virt(step as u32), value));
            value = dag.copy_from_reg(dag.entry(), Register::virt(step as u32), ValueType::I64);
        }
    }
    let root = dag.token_factor(stores);
    dag.set_root(root);
    dag.remove_dead_nodes();
    let wrap = |word: &str| match word.trim_end_matches([',', ':', ' ', '\n']).parse() {
        Ok(Label::Number(id)) => word.replacen(&id.to_string(), &(id % 65_536).to_string(), 1),
        _ => word.into(),
    };
    let text = crate::modern(dag.display()).to_string();
    (dag, text.split_inclusive([' ', '\n']).map(wrap).collect())
}

#[test]
fn ids_that_wrap_are_linked_where_the_text_settles_them() {
    let (dag, text) = block_with_wrapped_ids(36_000, |step| step < 3000 && step % 3 == 0);
    let [dump] = &read(&text)[..] else { panic!("one DAG") };
    assert_eq!(dump.diagnostics(), []);
    assert!(dump.dag().snapshot() == dag.snapshot());
}

#[test]
fn ids_that_wrap_are_warned_about_where_it_does_not_and_print_back_all_the_same() {
    let (_, text) = block_with_wrapped_ids(50_000, |step| step % 2 == 0);
    let [dump] = &read(&text)[..] else { panic!("one DAG") };
    assert!(matches!(dump.diagnostics(), [it] if it.message().contains("does not settle")));
    assert!(dump.dag().display().as_read().to_string() == text);
}

#[test]
fn a_flag_before_a_filecheck_variable_is_no_id() {
    let lines = "; CHECK: [[X:t[0-9]+]]: f32 = fneg t1
; CHECK: [[Y:t[0-9]+]]: f32 = fneg t2
; CHECK: [[Z:t[0-9]+]]: f32 = fadd nnan nsz [[X]], [[Y]]
";
    let text = read(lines)[0].dag().display().as_read().to_string();
    assert!(text.contains("t5: f32 = fadd nnan nsz t3, t4"), "{text}");
}

#[test]
fn a_loose_diff_knows_the_names_that_llvm_23_changed() {
    for name in ["ctlz", "cttz", "vp_ctlz", "vp_cttz", "vp_cttz_elts"] {
        let [old, new, defined] = ["_zero_undef", "_zero_poison", ""]
            .map(|suffix| parse(&format!("t2: i32 = {name}{suffix} t1")));
        let loose = DiffOptions::new().loose(true);
        assert!(loose.diff(&old, &new).is_empty(), "{name}");
        assert!(!old.diff(&new).is_empty() && !loose.diff(&new, &defined).is_empty(), "{name}");
    }
}

#[test]
fn llvm_23s_new_opcodes_are_generic() {
    let dag = parse("t4: v4i32 = masked_udiv t1, t2, t3\nt5: i64 = cttz_elts t4");
    let count = dag.at(dag.root());
    assert_eq!(count.opcode(), Opcode::CTTZ_ELTS);
    assert_eq!(count.operand_node(0).map(Node::opcode), Some(Opcode::MASKED_UDIV));
}
