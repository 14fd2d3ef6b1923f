//! Wren's combines: the library's load combine and constant folding, and three rules of its own.

use selection_dag::{
    Captures, Combiner, Dag, Endian, Evaluator, LoadCombine, Opcode, Value, WideLoad,
};

use super::WORD;

/// Each step is checked, so a wrong rule fails with its name, and with inputs that show it.
pub(crate) fn add_rules(combiner: Combiner<'_>) -> Combiner<'_> {
    let evaluator = Evaluator::new().endian(Endian::Little);
    let loads = LoadCombine::new(Endian::Little).legal_if(is_legal);
    combiner
        .checked(evaluator.clone())
        .rule("fold", "_", move |dag, found| evaluator.fold(dag, found.root()))
        .rule("wide load", "or:$tree", move |dag, found| loads.combine(dag, found["tree"]).ok())
        .rule("power of two", "(mul $x, Constant:$factor)", times_power_of_two)
        .rule("rotate", "(or (shl $x, Constant:$left), (srl $x, Constant:$right))", rotate)
        .rule(
            "needless mask",
            "(and (srl:$shifted _, Constant:$right), Constant:$mask)",
            needless_mask,
        )
}

/// Wren has no `bswap`, and traps on a misaligned load.
fn is_legal(load: &WideLoad) -> bool {
    !load.needs_swap() && Some(load.access().align()) >= load.access().size_bytes()
}

fn times_power_of_two(dag: &mut Dag, found: &Captures<'_>) -> Option<Value> {
    let factor =
        dag.at(found["factor"]).unsigned_constant().filter(|factor| factor.is_power_of_two())?;
    let amount = dag.constant(factor.ilog2(), WORD);
    Some(dag.node(Opcode::SHL, WORD, [found["x"], amount]))
}

pub(crate) fn rotate(dag: &mut Dag, found: &Captures<'_>) -> Option<Value> {
    let sum =
        dag.at(found["left"]).unsigned_constant()? + dag.at(found["right"]).unsigned_constant()?;
    (Some(sum) == WORD.bits()).then(|| dag.node(Opcode::ROTL, WORD, [found["x"], found["left"]]))
}

/// The mask keeps each bit that the shift leaves.
fn needless_mask(dag: &mut Dag, found: &Captures<'_>) -> Option<Value> {
    let left = u64::from(u32::MAX)
        .checked_shr(dag.at(found["right"]).unsigned_constant()?.try_into().ok()?)?;
    (dag.at(found["mask"]).unsigned_constant()? & left == left).then_some(found["shifted"])
}
