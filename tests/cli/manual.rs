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

#[test]
fn the_readme_shows_what_a_wrong_rule_and_a_miscompile_give() {
    use selection_dag::{Combiner, Dag, Evaluator, Opcode, ValueType};

    let text = "t1: i8,ch = CopyFromReg t0, Register:i8 %0\nt2: i8 = sdiv t1, Constant:i8<2>";
    let mut combiner =
        Combiner::new().checked(Evaluator::new()).rule("halve", "(sdiv $x, 2)", |dag, found| {
            let one = dag.constant(1, ValueType::I8);
            Some(dag.node(Opcode::SRA, ValueType::I8, [found["x"], one]))
        });
    let error = combiner.run(&mut text.parse::<Dag>().unwrap()).unwrap_err().to_string();
    let pattern = "(setcc:i1 (mul:i32 $x, 3), 10, seteq)";
    let proof = Combiner::new().rewrite("no third", pattern, "0").prove(&Evaluator::new());
    for shown in [error, proof.unwrap_err().to_string(), sdag("check miscompiles/wide_gap.log").out]
    {
        let start: String = shown.split_inclusive('\n').take(6).collect();
        assert!(include_str!("../../README.md").contains(&start), "{start}");
    }
}
