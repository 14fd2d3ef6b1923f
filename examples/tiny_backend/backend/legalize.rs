//! Type legalization: each `i64` becomes a `build_pair` of two words, which its users take apart.

use selection_dag::{Captures, Combiner, Dag, MemOperand, Value};

use super::WORD;

pub(crate) fn rules() -> Combiner<'static> {
    // The sum of the low words has carried if it is less than one of them.
    let carry = "(zero_extend (setcc (add $a, $c), $a, setult))";
    Combiner::new()
        .rewrite("split zero_extend", "(zero_extend:i64 i32:$x)", "(build_pair $x, 0)")
        .rewrite(
            "split add",
            "(add:i64 (build_pair $a, $b), (build_pair $c, $d))",
            &format!("(build_pair (add $a, $c), (add (add $b, $d), {carry}))"),
        )
        .rule("split load", "(load:i64 $chain, i32:$address, _)", split_load)
        .rule(
            "split store",
            "(store $chain, (build_pair:i64 $low, $high), i32:$address, _)",
            split_store,
        )
}

/// The address and the access of each word, the low one first.
fn words(dag: &mut Dag, found: &Captures<'_>) -> Option<[(Value, MemOperand); 2]> {
    let whole = dag.at(found.root()).memory()?;
    if whole.is_volatile() || whole.ordering().is_some() || whole.narrow_type().is_some() {
        return None;
    }
    let low = whole.clone().with_type(WORD);
    let high = low.clone().with_offset(low.offset() + 4);
    let above = dag.build("(add $address, 4)", &[("address", found["address"])]);
    Some([(found["address"], low), (above, high)])
}

fn split_load(dag: &mut Dag, found: &Captures<'_>) -> Option<Value> {
    let [(low, first), (high, second)] =
        words(dag, found)?.map(|(address, access)| dag.load(WORD, found["chain"], address, access));
    let found =
        found.with("low", low).with("high", high).with("both", dag.token_factor([first, second]));
    Some(found.build(dag, "(merge_values (build_pair $low, $high), $both)"))
}

fn split_store(dag: &mut Dag, found: &Captures<'_>) -> Option<Value> {
    let [low, high] = words(dag, found)?;
    let stores = [(found["low"], low), (found["high"], high)]
        .map(|(word, (address, access))| dag.store(found["chain"], word, address, access));
    Some(dag.token_factor(stores))
}
