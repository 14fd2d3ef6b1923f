//! Checking each step of a combiner, and proving its rules.

use selection_dag::*;

use crate::parse;

const XY: &str = "t1: i32,ch = CopyFromReg t0, Register:i32 %0
t2: i32,ch = CopyFromReg t0, Register:i32 %1\n";

fn rewrite(pattern: &str, template: &str) -> Combiner<'static> {
    Combiner::new().rewrite("mine", pattern, template)
}

fn run_checked(rules: Combiner<'_>, lines: &str) -> Result<usize, CombineError> {
    rules.checked(Evaluator::new()).run(&mut parse(&format!("{XY}{lines}")))
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T, CombineError>, words: &[&str]) {
    let error = outcome.unwrap_err();
    assert_eq!(error.rules(), ["mine"]);
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

#[test]
fn a_step_is_checked_under_a_node_without_a_meaning() {
    for user in ["t4: ch = MyISD::RET t0, t3", "t4: i32 = MyISD::HASH t3"] {
        let lines = format!("t3: i32 = xor t1, t2\n{user}");
        assert_fails(run_checked(rewrite("(xor $x, $y)", "(and $x, $y)"), &lines), &["is wrong"]);
        let right = rewrite("(xor $x, $y)", "(sub (or $x, $y), (and $x, $y))");
        assert_eq!(run_checked(right, &lines), Ok(1));
    }
}

#[test]
fn a_step_that_shifts_by_too_much_is_wrong() {
    let lines = "t3: i32 = shl t1, Constant:i32<30>\nt4: i32 = shl t3, Constant:i32<4>";
    let join = |template| run_checked(rewrite("(shl (shl $x, 30), 4)", template), lines);
    assert_fails(join("(shl $x, 34)"), &["is wrong", "was 0x0, and is poison"]);
    assert_eq!(join("0"), Ok(1));
}

#[test]
fn each_result_of_a_step_is_checked() {
    let lines = "t3: i32,i1 = uaddo t1, t2\nt4: i32 = MyISD::HASH t3, t3:1";
    let expand = |code| {
        rewrite(
            "(uaddo $x, $y)",
            &format!("(merge_values (add $x, $y), (setcc (add $x, $y), $x, {code}))"),
        )
    };
    assert_eq!(run_checked(expand("setult"), lines), Ok(1));
    assert_fails(run_checked(expand("setule"), lines), &["is wrong"]);
}

#[test]
fn a_step_may_rely_on_what_its_operands_are() {
    let unmask = || rewrite("(and $x, 255)", "$x");
    let lines = |amount| {
        format!("t3: i32 = srl t1, Constant:i32<{amount}>\nt4: i32 = and t3, Constant:i32<255>")
    };
    assert_eq!(run_checked(unmask(), &lines(24)), Ok(1));
    assert_fails(run_checked(unmask(), &lines(23)), &["is wrong"]);
}

#[test]
fn a_step_that_cannot_be_checked_or_is_ill_typed_is_an_error() {
    let lines = "t3: i32 = add t1, t2";
    let unknown = rewrite("(add $x, $y)", "(MyISD::ADD $x, $y)");
    assert_fails(run_checked(unknown, lines), &["could not be checked", "MyISD::ADD"]);
    let ill_typed = rewrite("(add $x, $y)", "(zero_extend (sub $x, (sub 0, $y)))");
    assert_fails(run_checked(ill_typed, lines), &["is ill-typed", "should widen"]);
}

#[test]
fn an_edit_is_checked_and_must_not_be_declined() {
    let edit = |edit: fn(&mut Dag, &Captures<'_>), declines: bool| {
        let rules = Combiner::new().rule("mine", "(sub:$old $x, $y)", move |dag, found| {
            edit(dag, found);
            Some(found["old"]).filter(|_| !declines)
        });
        run_checked(rules, "t3: i32 = sub t1, t2")
    };
    let swap: fn(&mut Dag, &Captures<'_>) =
        |dag, found| _ = dag.update_operands(found.root(), [found["y"], found["x"]]);
    assert_fails(edit(swap, true), &["and then declined"]);
    assert_fails(edit(swap, false), &["is wrong"]);
    assert_fails(
        edit(|dag, found| dag.set_flags(found.root(), Flags::NSW), true),
        &["and then declined"],
    );
    assert_eq!(edit(|dag, found| _ = found.build(dag, "(add $x, $y)"), true), Ok(0));
}

fn prove(mut rules: Combiner<'_>) -> Result<ProofReport, CombineError> {
    rules.prove(&Evaluator::new())
}

/// Joins two shifts, with `limit` applied to the sum of their amounts and the width.
fn join_shifts(limit: fn(u64, u64) -> u64) -> Combiner<'static> {
    Combiner::new().rule("mine", "(sra (sra $x, Constant:$a), Constant:$b)", move |dag, found| {
        let [a, b] = ["a", "b"].map(|name| dag.at(found[name]).unsigned_constant());
        let amount = limit(a?.checked_add(b?)?, dag.type_of(found["x"])?.bits()?);
        Some(found.build(dag, &format!("(sra $x, {amount})")))
    })
}

#[test]
fn a_shift_by_too_much_is_refuted() {
    assert_fails(prove(rewrite("(sra:i32 (sra $x, 30), 4)", "(sra $x, 34)")), &["is poison"]);
    assert_fails(prove(join_shifts(|sum, _| sum)), &["is wrong", "poison"]);
    assert_fails(
        prove(join_shifts(|sum, bits| if bits == 32 { sum } else { sum.min(bits - 1) })),
        &["i32 = sra"],
    );
    assert_fails(prove(join_shifts(|sum, bits| sum.min(bits))), &["is wrong"]);
    let report = prove(join_shifts(|sum, bits| sum.min(bits - 1))).unwrap();
    assert_eq!(report.rules().collect::<Vec<_>>(), [("mine", Coverage::ConstantsTried)]);
}

#[test]
fn a_rule_that_is_wrong_for_one_input_is_refuted() {
    assert_fails(prove(rewrite("(setcc (mul:i32 $x, 3), 10, seteq)", "0")), &["%0=0xaaaaaaae"]);
    let indivisible = Combiner::new().rule(
        "mine",
        "(setcc (mul $x, Constant:$k), Constant:$c, seteq)",
        |dag, found| {
            let rest =
                dag.at(found["c"]).constant()?.checked_rem(dag.at(found["k"]).constant()?)?;
            (rest != 0).then(|| found.build(dag, "0"))
        },
    );
    assert_fails(prove(indivisible), &["is wrong"]);
}

#[test]
fn each_width_condition_and_flag_is_tried() {
    assert_fails(prove(rewrite("(and $x, 0xffffffff)", "$x")), &["i64 = and"]);
    assert_fails(
        prove(rewrite("(setcc:i1 $x, $y, $code)", "(setcc (xor $x, 1), (xor $y, 1), $code)")),
        &["setgt"],
    );
    let keeps_flags = Combiner::new().rule("mine", "(sub $x, $y)", |dag, found| {
        let flags = dag.at(found.root()).flags();
        Some(found.build(dag, &format!("(add {flags} $x, (mul $y, -1))")))
    });
    assert_fails(prove(keeps_flags), &["= sub n", "poison"]);
}

#[test]
fn a_variable_may_be_poison_or_a_constant() {
    assert_fails(prove(rewrite("(select:i1 $x, $y, 0)", "(and $x, $y)")), &["poison"]);
    let peeks = Combiner::new().rule("mine", "(udiv $x, $y)", |dag, found| {
        (dag.at(found["y"]).constant()? == 2).then(|| found.build(dag, "(sra $x, 1)"))
    });
    assert_fails(prove(peeks), &["is wrong", "Constant:i8<2>"]);
}

#[test]
fn a_rule_for_an_access_is_tried_on_each_kind_and_must_keep_its_place() {
    let forward = "(load:i32 (store:$chain _, i32:$x, i32:$p, _), $p, _)";
    assert_fails(prove(rewrite(forward, "(merge_values $x, $chain)")), &["is wrong", "i8"]);
    let unchained = Combiner::new().rule("mine", "(load _, $p, _)", |dag, found| {
        Some(found.with("entry", dag.entry()).build(dag, "(load $entry, $p)"))
    });
    assert_fails(prove(unchained), &["load"]);
}

#[test]
fn a_rule_that_panics_or_never_fires_is_an_error() {
    let panics = Combiner::new().rule("mine", "(mul $x, Constant:$k)", |dag, found| {
        let factor = dag.at(found["k"]).unsigned_constant()?;
        (1 << factor.ilog2() == factor)
            .then(|| found.build(dag, &format!("(shl $x, {})", factor.ilog2())))
    });
    assert_fails(prove(panics), &["panics on", "Constant:i8<0>", "logarithm"]);
    assert_fails(prove(Combiner::new().rule("mine", "add", |_, _| None)), &["never fired"]);
}

#[test]
fn an_example_fires_a_rule_that_looks_deeper_than_its_pattern() {
    let rules = || {
        Combiner::new().rule("mine", "(bswap $x)", |dag, found| {
            Some(dag.at(found["x"])).filter(|inner| inner.opcode() == Opcode::BSWAP)?.operand(0)
        })
    };
    assert_fails(prove(rules()), &["never fired"]);
    let example = parse(&format!("{XY}t3: i32 = bswap t1\nt4: i32 = bswap t3"));
    let report = rules().prove_with(&Evaluator::new(), &[example]).unwrap();
    assert_eq!(
        report.to_string(),
        "\"mine\": proved for the constants tried in the examples (1 instance)\n"
    );
}

#[test]
fn the_report_says_what_was_covered() {
    let rules = Combiner::new()
        .rewrite("double", "(add $x, $x)", "(shl $x, 1)")
        .rewrite("subtract a constant", "(sub $x, Constant:$c)", "(add $x, (sub 0, $c))")
        .rewrite("remainder", "(urem:i8 $x, Constant:$c)", "(sub $x, (mul (udiv $x, $c), $c))")
        .rewrite("carry", "(uaddo $x, $y):1", "(setcc (add $x, $y), $x, setult)")
        .rewrite("narrow", "(truncate (zero_extend i8:$x))", "(truncate (zero_extend:i128 $x))")
        .rewrite("negate twice", "(fneg:f32 (fneg $x))", "$x")
        .rewrite(
            "wide product",
            "(mulhu:i64 (mul $x, $y), (or $x, $y))",
            "(mulhu (mul $x, $y), (add (xor $x, $y), (and $x, $y)))",
        )
        .rule("swap", "(setcc:i1 Constant:$c, $x, $code)", |dag, found| {
            let code = dag.at(found["code"]).cond_code()?.swapped();
            dag.at(found["x"])
                .constant()
                .is_none()
                .then(|| found.build(dag, &format!("(setcc $x, $c, {code})")))
        });
    snapshot!("proof_report", prove(rules).unwrap());
}
