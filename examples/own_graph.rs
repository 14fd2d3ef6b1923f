//! Prints a compiler's own graph, as it is, before and after two passes.
//!
//! With `--log` it writes the phases as a log for `sdag`:
//!
//!     cargo run --example own_graph -- --log | sdag diff

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{self, Write};

use selection_dag::{Dag, MirrorError, MirrorNode, Phase, PhaseLog};

#[derive(Clone, Copy, PartialEq)]
enum Op {
    Argument,
    Const(u32),
    Phi,
    Add,
    Mul,
    Shl,
    Less,
    LoopIf,
    Return,
}

/// Each instruction's operation and operands, by its number.
struct Function(BTreeMap<u64, (Op, Vec<u64>)>);

impl Function {
    /// All that this crate needs to know.
    fn mirror(&self) -> Result<Dag, MirrorError> {
        Dag::mirror(self.0.iter().map(|(&id, (op, operands))| {
            let node =
                |name| operands.iter().fold(MirrorNode::new(id, name), |it, x| it.operand(*x, 0));
            match op {
                Op::Argument => node("argument").result("u32"),
                Op::Const(value) => node("const").result("u32").details(value),
                Op::Phi => node("phi").result("u32"),
                Op::Add => node("add").result("u32"),
                Op::Mul => node("mul").result("u32"),
                Op::Shl => node("shl").result("u32"),
                Op::Less => node("cmp lt").result("bool"),
                Op::LoopIf => node("loop_if").root(),
                Op::Return => node("return").root(),
            }
        }))
    }

    /// `x = 1; do { x = x * 8 + 1 } while x < n; return x`
    fn sample() -> Self {
        Self(BTreeMap::from([
            (10, (Op::Argument, vec![])),
            (11, (Op::Const(1), vec![])),
            (12, (Op::Const(8), vec![])),
            (20, (Op::Phi, vec![11, 22])),
            (21, (Op::Mul, vec![20, 12])),
            (22, (Op::Add, vec![21, 11])),
            (23, (Op::Less, vec![22, 10])),
            (24, (Op::LoopIf, vec![23])),
            (30, (Op::Return, vec![22])),
        ]))
    }

    /// Turns each product with a power of two into a shift.
    fn reduce_strength(&mut self) {
        for (id, (op, operands)) in self.0.clone() {
            if op == Op::Mul
                && let Op::Const(factor) = self.0[&operands[1]].0
                && factor.is_power_of_two()
            {
                let amount = self.0.keys().max().map_or(0, |last| last + 1);
                self.0.insert(amount, (Op::Const(factor.ilog2()), vec![]));
                self.0.insert(id, (Op::Shl, vec![operands[0], amount]));
            }
        }
    }

    fn remove_unused_constants(&mut self) {
        let used: Vec<u64> = self.0.values().flat_map(|(_, operands)| operands.clone()).collect();
        self.0.retain(|id, (op, _)| !matches!(op, Op::Const(_)) || used.contains(id));
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut function = Function::sample();
    let mut phases = vec![(Phase::INITIAL, function.mirror()?)];
    function.reduce_strength();
    phases.push((Phase::new("Strength reduced"), function.mirror()?));
    function.remove_unused_constants();
    phases.push((Phase::new("Cleaned"), function.mirror()?));

    let mut log = PhaseLog::new(io::stdout(), "grow", 0, "body");
    for (phase, dag) in phases {
        match std::env::args().any(|argument| argument == "--log") {
            true => log.phase(phase, &dag)?,
            false => write!(io::stdout(), "{phase}:\n{dag}")?,
        }
    }
    Ok(())
}
