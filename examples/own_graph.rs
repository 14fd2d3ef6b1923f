//! Prints a compiler's own function, block by block, before and after two passes.
//!
//! With `--log` it writes the phases and the rules as a log for `sdag`:
//!
//!     cargo run --example own_graph -- --log | sdag diff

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

#[derive(Clone)]
struct Instruction {
    id: u64,
    block: &'static str,
    op: Op,
    operands: Vec<u64>,
}

impl Instruction {
    /// All that this crate needs to know.
    fn describe(&self) -> MirrorNode {
        let named = |name| MirrorNode::new(self.id, name);
        let node = match self.op {
            Op::Argument => named("argument").result("u32"),
            Op::Const(value) => MirrorNode::new(self.id, value).inline(),
            Op::Phi => named("phi").result("u32"),
            Op::Add => named("add").result("u32"),
            Op::Mul => named("mul").result("u32"),
            Op::Shl => named("shl").result("u32"),
            Op::Less => named("cmp lt").result("bool"),
            Op::LoopIf => named("loop_if").root(),
            Op::Return => named("return").root(),
        };
        let node = node.label(format!("v{}", self.id)).group(self.block);
        self.operands.iter().fold(node, |node, operand| node.operand(*operand, 0))
    }
}

struct Function(Vec<Instruction>);

impl Function {
    fn mirror(&self) -> Result<Dag, MirrorError> {
        Dag::mirror(self.0.iter().map(Instruction::describe))
    }

    /// `x = 1; do { x = x * 8 + 1 } while x < n; return x`
    fn sample() -> Self {
        let rows: [(u64, &str, Op, &[u64]); 10] = [
            (0, "entry", Op::Argument, &[]),
            (1, "entry", Op::Const(1), &[]),
            (2, "entry", Op::Const(8), &[]),
            (3, "loop", Op::Phi, &[1, 5]),
            (4, "loop", Op::Mul, &[3, 2]),
            (5, "loop", Op::Add, &[4, 1]),
            (6, "loop", Op::Less, &[5, 0]),
            (7, "loop", Op::LoopIf, &[6]),
            (8, "exit", Op::Add, &[5, 5]),
            (9, "exit", Op::Return, &[5]),
        ];
        let instruction = |(id, block, op, operands): (_, _, _, &[u64])| Instruction {
            id,
            block,
            op,
            operands: operands.into(),
        };
        Self(rows.map(instruction).into())
    }

    /// Turns each product with a power of two into a shift. Returns the id of each.
    fn reduce_strength(&mut self) -> Vec<u64> {
        let mut rewritten = Vec::new();
        for (position, product) in self.0.clone().into_iter().enumerate() {
            if let (Op::Mul, &[value, factor]) = (product.op, &product.operands[..])
                && let Some(Op::Const(factor)) = self.op_of(factor)
                && factor.is_power_of_two()
            {
                let (id, op) = (self.0.len() as u64, Op::Const(factor.ilog2()));
                self.0.push(Instruction { id, op, block: "entry", operands: Vec::new() });
                self.0[position] =
                    Instruction { op: Op::Shl, operands: vec![value, id], ..product };
                rewritten.push(product.id);
            }
        }
        rewritten
    }

    fn op_of(&self, id: u64) -> Option<Op> {
        self.0.iter().find(|instruction| instruction.id == id).map(|instruction| instruction.op)
    }

    fn remove_unused(&mut self) {
        let used: Vec<u64> = self.0.iter().flat_map(|user| user.operands.clone()).collect();
        self.0.retain(|def| matches!(def.op, Op::LoopIf | Op::Return) || used.contains(&def.id));
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let wants_log = std::env::args().any(|argument| argument == "--log");
    let mut log_text = Vec::new();
    let mut log = PhaseLog::new(&mut log_text, "grow", 0, "body");
    let mut function = Function::sample();
    let before = function.mirror()?;
    log.phase(Phase::INITIAL, &before)?;

    for id in function.reduce_strength() {
        log.rule("mul-to-shl", format!("v{id}"), format!("v{id}"))?;
    }
    log.phase(Phase::new("Strength reduced"), &function.mirror()?)?;

    function.remove_unused();
    let after = function.mirror()?;
    log.phase(Phase::new("Cleaned"), &after)?;

    match wants_log {
        true => io::stdout().write_all(&log_text)?,
        false => write!(io::stdout(), "{before}The passes changed:\n{}", before.diff(&after))?,
    }
    Ok(())
}
