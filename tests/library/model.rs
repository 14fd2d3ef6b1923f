//! `compare`, against a reading of the manual's model that tries every input and every choice.

use std::fmt::Write;

use itertools::{Itertools, iproduct};
use proptest::prelude::*;
use proptest::sample::select;
use selection_dag::{Evaluator, Verdict};

use crate::{parse, seeded};

/// An `i2`, or `None` for poison.
type Lane = Option<u8>;

/// A tree, so that nothing computed from `undef` has two uses unless it is frozen.
#[derive(Clone, Debug)]
enum Tree {
    Input(usize),
    Constant(u8),
    Undef,
    /// What the statement at this position has frozen or loaded. Without such a statement it is 0.
    Earlier(usize),
    /// An opcode with its flag, and the operands.
    Binary(&'static str, Box<[Tree; 2]>),
}

#[derive(Clone, Debug)]
enum Statement {
    Freeze(Tree),
    /// Through one of two pointers, which may be equal.
    Load(usize),
    Store(usize, Tree),
    /// Into one of two registers.
    Output(usize, Tree),
}

const OPERATIONS: &[&str] = &[
    "add",
    "add nsw",
    "add nuw",
    "sub",
    "sub nuw",
    "mul",
    "mul nsw",
    "and",
    "or",
    "or disjoint",
    "xor",
    "shl",
    "shl nuw",
    "srl",
    "srl exact",
    "sra",
    "umin",
    "udiv",
];

fn compute(operation: &str, a: u8, b: u8) -> Lane {
    let (opcode, flag) = operation.split_once(' ').unwrap_or((operation, ""));
    let signed = |lane: u8| i32::from(lane ^ 2) - 2;
    let exact = |a: i32, b: i32| match opcode {
        "add" => a + b,
        "sub" => a - b,
        "mul" => a * b,
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "shl" => a << b,
        "srl" | "sra" => a >> b,
        "umin" => a.min(b),
        _ => a / b,
    };
    let result = exact(if opcode == "sra" { signed(a) } else { a.into() }, b.into());
    let is_poison = ["shl", "srl", "sra"].contains(&opcode) && b > 1
        || match flag {
            "nsw" => !(-2..2).contains(&exact(signed(a), signed(b))),
            "nuw" => !(0..4).contains(&result),
            "disjoint" => a & b != 0,
            "exact" => result << b != i32::from(a),
            _ => false,
        };
    (!is_poison).then_some(result as u8 & 3)
}

/// One run. A byte of memory is a lane, or 4 for one with a higher bit set.
struct Machine {
    inputs: [u8; 2],
    /// The cell that each pointer names.
    pointers: [usize; 2],
    memory: [Lane; 2],
    earlier: Vec<Lane>,
    /// Two bits for each choice, and how many were taken.
    choices: u32,
    taken: u32,
}

impl Machine {
    fn choose(&mut self) -> u8 {
        self.taken += 1;
        (self.choices >> (2 * self.taken - 2)) as u8 & 3
    }

    /// `None` for undefined behaviour.
    fn value(&mut self, tree: &Tree) -> Option<Lane> {
        Some(match tree {
            Tree::Input(number) => Some(self.inputs[*number]),
            Tree::Constant(number) => Some(*number),
            Tree::Undef => Some(self.choose()),
            Tree::Earlier(position) => self.earlier.get(*position).copied().unwrap_or(Some(0)),
            Tree::Binary(operation, operands) => {
                let (a, b) = (self.value(&operands[0])?, self.value(&operands[1])?);
                if *operation == "udiv" && b.unwrap_or(0) == 0 {
                    return None;
                }
                a.zip(b).and_then(|(a, b)| compute(operation, a, b))
            }
        })
    }

    /// Both registers and both bytes.
    fn run(&mut self, program: &[Statement]) -> Option<[Lane; 4]> {
        let mut registers = [Some(0); 2];
        for statement in program {
            let mut result = Some(0);
            match statement {
                Statement::Freeze(tree) => result = self.value(tree)?.or(Some(self.choose())),
                Statement::Load(pointer) => {
                    result = self.memory[self.pointers[*pointer]].map(|byte| byte & 3)
                }
                Statement::Store(pointer, tree) => {
                    self.memory[self.pointers[*pointer]] = self.value(tree)?
                }
                Statement::Output(register, tree) => registers[*register] = self.value(tree)?,
            }
            self.earlier.push(result);
        }
        Some([registers[0], registers[1], self.memory[0], self.memory[1]])
    }
}

fn refines(old: &[Statement], new: &[Statement]) -> bool {
    iproduct!(0..4, 0..4, 0..2, 0..5, 0..5).all(|(x, y, second, first_byte, second_byte)| {
        let behaviours = |program| {
            let (mut all, mut count) = (Vec::new(), 1);
            for choices in 0.. {
                let memory = [Some(first_byte), Some(second_byte)];
                let mut machine = Machine {
                    inputs: [x, y],
                    pointers: [0, second],
                    memory,
                    earlier: Vec::new(),
                    choices,
                    taken: 0,
                };
                all.push(machine.run(program));
                count = count.max(1 << (2 * machine.taken));
                if choices + 1 == count {
                    break;
                }
            }
            all.into_iter().unique().collect::<Option<Vec<_>>>()
        };
        let Some(allowed) = behaviours(old) else { return true };
        let allows = |old: &[Lane; 4], new: &[Lane; 4]| {
            old.iter().zip(new).all(|(old, new)| old.is_none() || old == new)
        };
        behaviours(new)
            .is_some_and(|all| all.iter().all(|new| allowed.iter().any(|old| allows(old, new))))
    })
}

/// The text of a DAG, as it is written line by line.
#[derive(Default)]
struct Lines {
    text: String,
    count: usize,
    earlier: Vec<Option<String>>,
}

impl Lines {
    fn add(&mut self, line: String) -> String {
        self.count += 1;
        writeln!(self.text, "t{}: {line}", self.count).unwrap();
        format!("t{}", self.count)
    }

    fn input(&mut self, ty: &str, number: usize) -> String {
        self.add(format!("{ty},ch = CopyFromReg t0, Register:{ty} %{number}"))
    }

    fn value(&mut self, tree: &Tree) -> String {
        match tree {
            Tree::Input(number) => self.input("i2", *number),
            Tree::Constant(number) => format!("Constant:i2<{}>", i32::from(number ^ 2) - 2),
            Tree::Undef => "undef:i2".into(),
            Tree::Earlier(position) => {
                self.earlier.get(*position).cloned().flatten().unwrap_or("Constant:i2<0>".into())
            }
            Tree::Binary(operation, operands) => {
                let [a, b] = operands.each_ref().map(|operand| self.value(operand));
                self.add(format!("i2 = {operation} {a}, {b}"))
            }
        }
    }

    fn of(program: &[Statement]) -> String {
        let (mut lines, mut chain) = (Self::default(), "t0".to_owned());
        let mut registers = [(); 2].map(|()| "Constant:i2<0>".to_owned());
        for statement in program {
            let mut result = None;
            match statement {
                Statement::Freeze(tree) => {
                    let value = lines.value(tree);
                    result = Some(lines.add(format!("i2 = freeze {value}")));
                }
                Statement::Load(pointer) => {
                    let address = lines.input("i64", 2 + pointer);
                    let byte = lines
                        .add(format!("i8,ch = load<(load (s8))> {chain}, {address}, undef:i64"));
                    (chain, result) =
                        (format!("{byte}:1"), Some(lines.add(format!("i2 = truncate {byte}"))));
                }
                Statement::Store(pointer, tree) => {
                    let (address, value) = (lines.input("i64", 2 + pointer), lines.value(tree));
                    let byte = lines.add(format!("i8 = zero_extend {value}"));
                    chain = lines.add(format!(
                        "ch = store<(store (s8))> {chain}, {byte}, {address}, undef:i64"
                    ));
                }
                Statement::Output(register, tree) => registers[*register] = lines.value(tree),
            }
            lines.earlier.push(result);
        }
        for (number, value) in (8..).zip(registers) {
            chain = lines.add(format!("ch = CopyToReg {chain}, Register:i2 %{number}, {value}"));
        }
        lines.text
    }
}

/// A tree without `undef`, if its value is to have several uses. Only an output may divide, since a DAG
/// does not run what nothing uses.
fn trees(has_undef: bool, divides: bool) -> BoxedStrategy<Tree> {
    let undef = if has_undef { Tree::Undef } else { Tree::Input(0) };
    let leaf = prop_oneof![2 => (0..2_usize).prop_map(Tree::Input), 2 => (0..4_u8).prop_map(Tree::Constant), 1 => Just(undef), 4 => (0..3_usize).prop_map(Tree::Earlier)];
    let operations = &OPERATIONS[..OPERATIONS.len() - usize::from(!divides)];
    let binary = move |inner: BoxedStrategy<Tree>| {
        (select(operations), [inner.clone(), inner])
            .prop_map(|(operation, operands)| Tree::Binary(operation, operands.into()))
    };
    leaf.prop_recursive(2, 3, 2, binary).boxed()
}

fn programs() -> impl Strategy<Value = Vec<Statement>> {
    let statement = prop_oneof![
        trees(true, false).prop_map(Statement::Freeze),
        (0..2_usize).prop_map(Statement::Load),
        (0..2_usize, trees(false, false))
            .prop_map(|(pointer, tree)| Statement::Store(pointer, tree)),
    ];
    (prop::collection::vec(statement, 3), trees(true, true), trees(true, true)).prop_map(
        |(start, a, b)| [start, vec![Statement::Output(0, a), Statement::Output(1, b)]].concat(),
    )
}

/// A program, and one that has another statement, another operation, or two statements swapped.
fn pairs() -> impl Strategy<Value = [Vec<Statement>; 2]> {
    (programs(), programs(), 0..5_usize, 0..4, select(&OPERATIONS[..OPERATIONS.len() - 1]))
        .prop_map(|(old, other, at, kind, operation)| {
            let mut new = old.clone();
            match (kind, &mut new[at]) {
                (0, _) if at < 2 => new.swap(at, at + 1),
                (
                    1 | 2,
                    Statement::Freeze(Tree::Binary(own, _))
                    | Statement::Store(_, Tree::Binary(own, _))
                    | Statement::Output(_, Tree::Binary(own, _)),
                ) => *own = operation,
                _ => new[at] = other[at].clone(),
            }
            [old, new]
        })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_verdict_is_what_trying_everything_gives([old, new] in pairs()) {
        let texts = [&old, &new].map(|program| Lines::of(program));
        // Each choice makes brute force four times as slow.
        let choices = |text: &String| text.matches("undef:i2").count() + text.matches("freeze").count();
        prop_assume!(texts.iter().all(|text| choices(text) <= 4));
        let answer = Evaluator::new().compare(&parse(&texts[0]), &parse(&texts[1]));
        let is_right = match &answer {
            Err(_) => !refines(&old, &new),
            Ok(comparison) if comparison.verdict() == Verdict::Agrees => refines(&old, &new),
            Ok(comparison) => comparison.blockers().iter().all(|name| name.contains("on every input")),
        };
        prop_assert!(is_right, "{answer:?}\n{}\n{}", texts[0], texts[1]);
    }
}
