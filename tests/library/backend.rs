use selection_dag::*;

use crate::read;

#[path = "../../examples/tiny_backend/backend/mod.rs"]
mod wren;

/// The assembly or the error, and the log.
fn compile(
    combiner: Combiner<'_>,
    selector: Combiner<'_>,
) -> (Result<String, CombineError>, Vec<Dump>) {
    let mut text = Vec::new();
    let outcome = wren::compile(PhaseLog::new(&mut text, "scale", 0, "entry"), combiner, selector);
    (outcome.map_err(|error| *error.downcast().unwrap()), read(text))
}

#[test]
fn each_phase_of_the_tiny_backend() {
    let (assembly, dumps) = compile(Combiner::new(), Combiner::selector());
    snapshot!("backend_assembly", assembly.unwrap());
    assert_eq!(dumps.len(), 4);
    for dump in dumps {
        snapshot!(format!("backend_{}", dump.phase().unwrap()), dump.dag().snapshot());
    }
}

#[test]
fn the_rules_of_the_tiny_backend_are_proved() {
    let (evaluator, examples) = (wren::evaluator().unwrap(), [wren::lower::lower()]);
    let reports = [
        wren::legalize::rules().prove(&evaluator),
        wren::combine::add_rules(Combiner::new()).prove_with(&evaluator, &examples),
        wren::select::add_rules(Combiner::selector()).prove(&evaluator),
    ];
    snapshot!("backend_proofs", reports.map(|report| report.unwrap().to_string()).join("\n"));
}

/// The rule is named at once, and again from the log.
#[track_caller]
fn check_blame(name: &str, combiner: Combiner<'_>, selector: Combiner<'_>) {
    let (outcome, dumps) = compile(combiner, selector);
    let error = outcome.unwrap_err();
    assert_eq!(error.rules(), [name], "{error}");
    let words = error.to_string().split("\n\n").next().unwrap().to_owned();
    snapshot!(format!("backend_{}", name.replace(' ', "_")), words);
    let checks = wren::evaluator().unwrap().check(&dumps);
    assert_eq!(checks.last().unwrap().culprit().unwrap().rule(), Some(name));
}

#[test]
fn a_wrong_combine_is_named() {
    type Rule = fn(&mut Dag, &Captures<'_>) -> Option<Value>;
    let wrong_rules: [(&str, &str, Rule); 3] = [
        (
            "rotate with sra",
            "(or (shl $x, Constant:$left), (sra $x, Constant:$right))",
            wren::combine::rotate,
        ),
        ("dropped mask", "(and srl:$shifted, Constant)", |_, found| found.get("shifted")),
        // Wren is little-endian.
        ("swapped bytes", "or:$tree", |dag, found| {
            LoadCombine::new(Endian::Big).combine(dag, found["tree"]).ok()
        }),
    ];
    for (name, pattern, apply) in wrong_rules {
        check_blame(name, Combiner::new().rule(name, pattern, apply), Combiner::selector());
    }
}

#[test]
fn a_wrong_selection_pattern_is_named() {
    let wrong = || {
        Combiner::selector().rewrite(
            "SRLI for sra",
            "(sra:i32 $a, Constant:$imm)",
            "(SRLI $a, $imm)",
        )
    };
    check_blame("SRLI for sra", Combiner::new(), wrong());
    assert_eq!(wrong().prove(&wren::evaluator().unwrap()).unwrap_err().rules(), ["SRLI for sra"]);
}

#[test]
fn an_immediate_that_does_not_fit_is_refuted_though_the_function_has_none() {
    let wrong = || {
        Combiner::selector().rule("ADDI", "(add:i32 $a, Constant:$imm)", |dag, found| {
            (dag.at(found["imm"]).constant()?.abs() <= 2048)
                .then(|| found.build(dag, "(ADDI $a, $imm)"))
        })
    };
    assert!(compile(Combiner::new(), wrong()).0.is_ok());
    let error = wrong().prove(&wren::evaluator().unwrap()).unwrap_err();
    assert!(error.to_string().contains("Constant:i32<2048>"), "{error}");
}
