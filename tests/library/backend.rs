use selection_dag::{Captures, CombineError, Combiner, Dag, Endian, Evaluator, LoadCombine, Value};

use crate::read;

#[path = "../../examples/tiny_backend/backend/mod.rs"]
mod wren;

#[test]
fn each_phase_of_the_tiny_backend() {
    let mut log = Vec::new();
    snapshot!("backend_assembly", wren::compile(&mut log, Combiner::new()).unwrap());
    let dumps = read(log);
    assert_eq!(dumps.len(), 3);
    for dump in dumps {
        snapshot!(format!("backend_{}", dump.phase().unwrap()), dump.dag().snapshot());
    }
}

type Rule = fn(&mut Dag, &Captures<'_>) -> Option<Value>;

const WRONG_RULES: [(&str, &str, Rule); 3] = [
    (
        "rotate with sra",
        "(or (shl $x, Constant:$left), (sra $x, Constant:$right))",
        wren::combine::rotate,
    ),
    ("dropped mask", "(and srl:$shifted, Constant)", |_, found| found.get("shifted")),
    ("swapped bytes", "or:$tree", |dag, found| {
        // Wren is little-endian, and has no `bswap` to make up for the other order.
        let swapped = LoadCombine::new(Endian::Big).combine(dag, found["tree"]).ok()?;
        Some(swapped)
    }),
];

#[test]
fn each_wrong_rule_is_named_at_once() {
    for (name, pattern, apply) in WRONG_RULES {
        let rules = Combiner::new().rule(name, pattern, apply);
        let error = wren::compile(std::io::sink(), rules).unwrap_err();
        assert_eq!(error.downcast_ref::<CombineError>().unwrap().rules(), [name], "{error}");
        snapshot!(format!("backend_{}", name.replace(' ', "_")), error);
    }
}

#[test]
fn each_wrong_rule_is_named_from_the_log() {
    for (name, pattern, apply) in WRONG_RULES {
        let (mut dag, mut text) = (wren::lower::lower(), Vec::new());
        let mut log = selection_dag::PhaseLog::new(&mut text, "scale", 0, "entry");
        log.phase(selection_dag::Phase::INITIAL, &dag).unwrap();
        Combiner::new()
            .rule("harmless", "(add (or $a, $b), (and $a, $b))", |_, _| None)
            .rule(name, pattern, apply)
            .log(&mut log)
            .run(&mut dag)
            .unwrap();
        log.phase(selection_dag::Phase::OPTIMIZED_LOWERED, &dag).unwrap();

        let dumps = read(text);
        let checks = Evaluator::new().endian(Endian::Little).check(&dumps);
        assert_eq!(checks[0].culprit().unwrap().rule(), Some(name));
    }
}
