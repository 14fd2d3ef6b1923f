//! The pipeline: lower, combine, select, emit.

pub(crate) mod combine;
mod emit;
pub(crate) mod lower;
mod select;

use std::error::Error;
use std::io::Write;

use selection_dag::{Combiner, Dag, Phase, PhaseLog, Register, ValueType};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Wren's only type, for numbers and addresses alike.
const WORD: ValueType = ValueType::I32;
const ARGUMENTS: [Register; 2] = [Register::physical("a0"), Register::physical("a1")];
const RESULT: Register = Register::physical("a0");

/// Returns the assembly, and writes each phase to `log`. `first_rules` are tried before Wren's own.
pub(crate) fn compile(log: impl Write, first_rules: Combiner<'_>) -> Result<String> {
    let mut log = PhaseLog::new(log, "scale", 0, "entry");
    let mut dag = lower::lower();
    end_phase(Phase::INITIAL, &dag, &mut log)?;
    combine::add_rules(first_rules).log(&mut log).run(&mut dag)?;
    end_phase(Phase::OPTIMIZED_LOWERED, &dag, &mut log)?;
    select::select(&mut dag)?;
    end_phase(Phase::SELECTED, &dag, &mut log)?;
    emit::emit("scale", &dag)
}

/// Logs first, so that a DAG that fails to verify can be looked at.
fn end_phase(phase: Phase, dag: &Dag, log: &mut PhaseLog<impl Write>) -> Result<()> {
    log.phase(phase, dag)?;
    Ok(dag.verify()?)
}
