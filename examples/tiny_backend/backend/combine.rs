//! Wren's combines: the library's load combine and constant folding, and rules of its own.

use selection_dag::{Captures, Combiner, Dag, Endian, Evaluator, LoadCombine, Value, WideLoad};

pub(crate) fn add_rules(combiner: Combiner<'_>) -> Combiner<'_> {
    let loads = LoadCombine::new(Endian::Little).legal_if(is_legal);
    combiner
        .rule("fold", "_", |dag, found| Evaluator::new().fold(dag, found.root()))
        .rule("wide load", "or:$tree", move |dag, found| loads.combine(dag, found["tree"]).ok())
        .rewrite("add zero", "(add $x, 0)", "$x")
        .rule("power of two", "(mul $x, Constant:$factor)", times_power_of_two)
        .rule("rotate", "(or:i32 (shl $x, Constant:$left), (srl $x, Constant:$right))", rotate)
        .rule("needless mask", "(and:i32 $x, Constant:$mask)", needless_mask)
}

/// Wren has no `bswap`, and traps on a misaligned load.
fn is_legal(load: &WideLoad) -> bool {
    !load.needs_swap() && Some(load.access().align()) >= load.access().size_bytes()
}

fn times_power_of_two(dag: &mut Dag, found: &Captures<'_>) -> Option<Value> {
    let factor = dag.at(found["factor"]).unsigned_constant()?;
    factor.is_power_of_two().then(|| found.build(dag, &format!("(shl $x, {})", factor.ilog2())))
}

pub(crate) fn rotate(dag: &mut Dag, found: &Captures<'_>) -> Option<Value> {
    let sum = dag.at(found["left"]).constant()? + dag.at(found["right"]).constant()?;
    (sum == 32).then(|| found.build(dag, "(rotl $x, $left)"))
}

/// The mask clears only bits that are known to be zero.
fn needless_mask(dag: &mut Dag, found: &Captures<'_>) -> Option<Value> {
    let cleared = u32::MAX ^ u32::try_from(dag.at(found["mask"]).unsigned_constant()?).ok()?;
    let zeros = Evaluator::new().known_bits(dag, found["x"]).zeros();
    (u128::from(cleared) & !zeros == 0).then_some(found["x"])
}
