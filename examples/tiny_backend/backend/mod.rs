//! The pipeline: lower, legalize, combine, select, emit.

pub(crate) mod combine;
mod emit;
pub(crate) mod legalize;
pub(crate) mod lower;
pub(crate) mod select;

use std::error::Error;
use std::io::Write;

use selection_dag::{Combiner, Evaluator, Phase, PhaseLog, Pipeline, Register, ValueType};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Wren's only type, for numbers and addresses alike.
const WORD: ValueType = ValueType::I32;
const ARGUMENTS: [Register; 2] = [Register::physical("a0"), Register::physical("a1")];
const RESULT: Register = Register::physical("a0");
/// A triple gives the byte order. Wren has none of its own, and is little-endian as Xtensa is.
const TRIPLE: &str = "xtensa";

/// Knows what Wren's instructions compute.
pub(crate) fn evaluator() -> Result<Evaluator<'static>> {
    Ok(Evaluator::new().triple(TRIPLE)?.meanings(include_str!("wren.meanings"))?)
}

/// Returns the assembly. The rules of `combiner` and `selector` are tried before Wren's own.
///
/// Each step is checked, so a wrong rule fails with its name, and with inputs that show it.
pub(crate) fn compile(
    log: PhaseLog<impl Write>,
    combiner: Combiner<'_>,
    selector: Combiner<'_>,
) -> Result<String> {
    let mut dag = lower::lower();
    Pipeline::new(&mut dag, log.triple(TRIPLE))?
        .checked(evaluator()?)
        .rules(Phase::TYPE_LEGALIZED, &mut legalize::rules())?
        .rules(Phase::OPTIMIZED_TYPE_LEGALIZED, &mut combine::add_rules(combiner))?
        .rules(Phase::SELECTED, &mut select::add_rules(selector))?;
    emit::emit("scale", &dag)
}
