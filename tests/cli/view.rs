use std::fs;

use crate::support::{fixture, page_data, samples};
use crate::{command, run, sdag};

#[test]
fn the_page_replaces_the_old_one_and_leaves_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    fs::write(&page, crate::output("view -o -", "t0: ch = EntryToken")).unwrap();
    assert_eq!(run(command("view logs/combines.log --function be32 -o").arg(&page), "").status, 0);
    let html = fs::read_to_string(&page).unwrap();
    let block = &page_data(&html)[0];
    let count = |list: &str| block[list].as_array().unwrap().len();
    assert_eq!((count("phases"), count("pictures")), (6, 3));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn only_a_page_or_an_empty_file_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine");
    let view = |old: &str| {
        fs::write(&path, old).unwrap();
        let run = run(command("view -o").arg(&path), "t0: ch = EntryToken");
        (run, fs::read_to_string(&path).unwrap())
    };
    for mine in [&fixture("commands/bug.ll"), "<!doctype html>\n<html lang=\"en\">\n", "\n"] {
        let (run, after) = view(mine);
        assert!(run.status == 2 && run.err.contains("not a page that sdag wrote"), "{run}");
        assert_eq!(after, mine);
    }
    assert!(view("").1.starts_with("<!doctype html>"));
}

#[test]
fn the_input_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let (log, text) = (folder.path().join("a.log"), fixture("logs/bytes.log"));
    fs::write(&log, &text).unwrap();
    assert_eq!(run(command("view -o").arg(folder.path().join("./a.log")).arg(&log), "").status, 2);
    if cfg!(unix) {
        let redirected =
            command("view -o").arg(&log).stdin(fs::File::open(&log).unwrap()).output().unwrap();
        assert_eq!(redirected.status.code(), Some(2));
    }
    assert_eq!(fs::read_to_string(&log).unwrap(), text);
}

#[test]
fn too_large_a_log_says_how_to_select_and_keeps_the_old_page() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    let old = crate::output("view -o -", "t0: ch = EntryToken");
    fs::write(&page, &old).unwrap();
    let log: String = (1..101_000).map(|id| format!("t{id}: i8 = abs t{}\n", id - 1)).collect();
    let refused = run(command("view -o").arg(&page), log);
    assert!(
        refused.status == 2
            && refused.err.contains("too large")
            && refused.err.contains("--function"),
        "{refused}"
    );
    assert_eq!(fs::read_to_string(&page).unwrap(), old);
}

#[test]
fn too_large_a_log_is_refused_before_any_of_it_is_drawn() {
    // Drawing the first block would report its line that cannot be read.
    let damaged = "Initial selection DAG: %bb.0 'f:'\nSelectionDAG has 2 nodes:\n  t0: ch = EntryToken\n  t1: i8 = abs t0 <\n\n";
    assert!(run(&mut command("view -o -"), damaged).err.contains("t0 <"));
    let operands: String = (1..101_000).map(|id| format!(", t{id}")).collect();
    let wide =
        format!("Initial selection DAG: %bb.0 'g:'\n  t101000: ch = TokenFactor t0{operands}\n");
    let refused = run(&mut command("view -o -"), format!("{damaged}{wide}"));
    assert!(refused.err.starts_with("sdag: error: <stdin> is too large"), "{refused}");
    assert!(refused.err.contains("--function 'g'"), "{refused}");
}

#[test]
fn a_check_says_what_it_found_and_only_a_fault_has_values() {
    let has_values = |page: &str| page_data(page)[0]["cards"].to_string().contains("\"value\":");
    let wrong = sdag("view page/wrong-rotate.log --check -o -");
    assert!(wrong.status == 0 && wrong.err.contains("differ: 1;") && has_values(&wrong.out));
    let right = sdag("view page/promoted-operand.log --check -o -");
    assert!(right.status == 0 && right.err.contains("differ: 0;") && !has_values(&right.out));
    let elsewhere = sdag("view page/wrong-rotate.log --check --phase legalized -o -");
    assert!(elsewhere.err.contains("differ: 0;") && !has_values(&elsewhere.out));
    assert_eq!(sdag("view page/wrong-rotate.log --triple x86_64 -o -").status, 2);
}

#[test]
fn a_failure_after_its_block_is_listed_under_its_function() {
    let log = fixture("page/promoted-operand.log")
        + "t9: i64 = add t2, t4\nllc: Scheduler.cpp:7: void llvm::SelectionDAGISel::run(): Assertion `N' failed.\n"
        + "Stack dump:\n1.\tRunning pass 'X86 DAG->DAG Instruction Selection' on function '@sel'\n";
    let contents = page_data(&crate::output("view -o -", log)).pop().unwrap();
    assert_eq!(contents["functions"].as_array().unwrap().len(), 1);
    assert_eq!(contents["blocks"][1]["dags"][0], "failure1");
}

#[test]
fn an_svg_holds_one_dag_or_a_slice_of_it() {
    let several = sdag("print logs/bytes.log --format svg");
    assert_eq!((several.status, several.out.as_str()), (2, ""));
    let slice = sdag("print logs/bytes.log --format svg --index 2 --node t30 --depth 0");
    assert_eq!(slice.out.matches("data-id=").count(), 3);
}

#[test]
fn the_page_is_under_half_the_size_of_a_log() {
    for (name, log) in samples("logs").into_iter().filter(|it| it.1.contains("ISEL: ")) {
        let page = crate::output("view -o -", log.clone());
        let fixed = crate::output("view -o -", "t0: ch = EntryToken").len();
        assert!(fixed < 50_000 && 2 * (page.len() - fixed) < log.len(), "{name}: {}", page.len());
    }
}
