//! The output that the manual shows is real.

use crate::sdag;

/// In a `console` block, `...` ends the part of the output that is shown.
#[test]
fn console_blocks_show_what_sdag_prints() {
    let manual =
        [include_str!("../../docs/debugging.md"), include_str!("../../docs/formats.md")].concat();
    let blocks = manual.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let runs: Vec<_> = blocks.flat_map(|block| block.split("$ sdag ").skip(1)).collect();
    assert_eq!(runs.len(), manual.matches("$ sdag ").count());
    for (args, shown) in runs.iter().map(|it| it.split_once('\n').unwrap()) {
        let out = sdag(args).out;
        match shown.strip_suffix("...\n") {
            Some(start) => assert!(out.starts_with(start), "{args}:\n{out}"),
            None => assert_eq!(out, shown, "{args}"),
        }
    }
}

#[test]
fn the_picture_in_the_readme_is_current() {
    let picture =
        sdag("print logs/bytes.log --function be16_zext --phase optimized-lowered --format svg")
            .out;
    assert_eq!(picture, include_str!("../../docs/be16.svg"));
}

#[test]
fn the_readme_shows_what_its_example_prints() {
    use selection_dag::{Dag, Ids, Opcode, Register, ValueType};

    let mut dag = Dag::new();
    let x = dag.copy_from_reg(dag.entry(), Register::virt(0), ValueType::I32);
    let square = dag.node(Opcode::MUL, ValueType::I32, [x, x]);
    dag.set_root(square);

    let block = |start: &str| {
        include_str!("../../README.md").split(start).nth(1).unwrap().split("```").next().unwrap()
    };
    let mut code =
        block("```rust\n").lines().filter(|line| line.contains("dag.") || line.contains("let "));
    assert!(code.all(|line| include_str!("manual.rs").contains(line)));
    assert_eq!(
        block("```text\n").trim_end(),
        dag.display().ids(Ids::Persistent).to_string().trim_end()
    );
}
