//! Patterns over nodes.

mod parse;
mod spelling;
mod tree;

pub use parse::ParsePatternError;
pub use spelling::UnknownOpcode;

pub(crate) use parse::parse;
pub(crate) use spelling::check_opcode;
pub(crate) use tree::Tree;

use std::ops::Index;

use crate::dag::{Node, NodeId, Value};
use crate::ir::Opcode;

/// A shape of nodes, spelled much as in TableGen.
///
/// | Pattern | Matches |
/// |---|---|
/// | `_` | anything |
/// | `add` | a node whose opcode prints so, whatever its operands |
/// | `(add P, Q)` | one with exactly these operands, in this order |
/// | `(load _, P, ...)` | one with these operands, and any after them |
/// | `255`, `-1`, `0xff`, `Constant<255>` | a constant with these bits, in its own type |
/// | `"icmp eq"`, `("*" P, Q)` | a node with that name, whatever else the word could mean |
/// | `load<off=8>`, `const:u32<4>` | a node whose details print so |
/// | `i32`, `add:i32`, `(add:i32 P, Q)`, `(i32 P)` | a value of that type, or an operand that names it |
/// | `(add nsw P, Q)` | a node that has these flags |
/// | `(umul_lohi P, Q):1`, `load:1` | that result. Without a number, an opcode stands for result 0 |
/// | `Register<$sp>` | that register |
/// | `$x`, `add:$x`, `(add:$x P, Q)` | the same value wherever `$x` stands, which is captured |
///
/// ```
/// use selection_dag::{Dag, Opcode, Pattern, ValueType};
///
/// let mut dag = Dag::new();
/// let [x, eight] = [dag.undef(ValueType::I32), dag.constant(8, ValueType::I32)];
/// let shifted = dag.node(Opcode::SRL, ValueType::I32, [x, eight]);
/// let pattern: Pattern = "(srl _, Constant:$shift)".parse()?;
/// assert_eq!(pattern.captures(dag.at(shifted)).unwrap()["shift"], eight);
/// # Ok::<(), selection_dag::ParsePatternError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pattern {
    pub(crate) root: Tree,
    /// The variables, without `$`.
    pub(crate) names: Vec<String>,
    is_commutative: bool,
}

/// The value of each variable of a [`Pattern`], in one match.
#[derive(Clone, Debug)]
pub struct Captures<'p> {
    pub(crate) root: Value,
    pub(crate) pattern: &'p Pattern,
    /// In the order of the pattern's text.
    pub(crate) values: Vec<(&'p str, Value)>,
    /// Each part of the pattern, with what it has matched.
    pub(crate) parts: Vec<(&'p Tree, Value)>,
}

impl Pattern {
    /// Matches the pattern against `node`. A type or a variable at the top is of its first result,
    /// unless the pattern names another.
    pub fn captures(&self, node: Node<'_>) -> Option<Captures<'_>> {
        self.try_at(node).ok()
    }

    pub(crate) fn try_at(&self, node: Node<'_>) -> Result<Captures<'_>, Miss<'_>> {
        let value = node.id().value(self.root.result.unwrap_or(0));
        let miss = |tree| Miss { matched: 0, tree, value };
        if !node.is_shown() || !self.root.is_named_as(node) {
            return Err(miss(&self.root));
        }
        let mut search = Search { is_commutative: self.is_commutative, ..Search::default() };
        if !search.solve(vec![(&self.root, node, value.result())]) {
            return Err(search.nearest.unwrap_or(miss(&self.root)));
        }
        let values = search.bound.iter().map(|(variable, value)| (&*self.names[*variable], *value));
        Ok(Captures { root: value, pattern: self, values: values.collect(), parts: search.matched })
    }

    /// Also matches the two operands of a commutative generic node, such as `add` or `and`, in the
    /// other order. The order that is written is tried first.
    #[must_use]
    pub fn commutative(self) -> Self {
        Self { is_commutative: true, ..self }
    }

    /// Checks that no opcode is misspelt, which would match nothing.
    ///
    /// # Errors
    /// For a name that is not generic, and is in lower case or close to a generic one. Those of a
    /// target's nodes, of intrinsics and of instructions pass.
    pub fn check_opcodes(&self) -> Result<(), UnknownOpcode> {
        self.root.check_opcodes()
    }
}

impl<'p> Captures<'p> {
    /// The node that the whole pattern has matched.
    pub fn root(&self) -> NodeId {
        self.root.node()
    }

    /// The value of the variable `$name`.
    pub fn get(&self, name: &str) -> Option<Value> {
        self.iter().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    /// Each variable's name, without `$`, and its value.
    pub fn iter(&self) -> impl Iterator<Item = (&'p str, Value)> {
        self.values.iter().copied()
    }

    /// The same match, in which `$name` stands for `value` too, for a [template](Self::build).
    #[must_use]
    pub fn with(&self, name: &'p str, value: Value) -> Self {
        let others = self.iter().filter(|(own, _)| *own != name);
        Self { values: others.chain([(name, value)]).collect(), parts: self.parts.clone(), ..*self }
    }
}

/// The value of the variable `$name`, which the pattern must have.
impl Index<&str> for Captures<'_> {
    type Output = Value;

    #[track_caller]
    fn index(&self, name: &str) -> &Value {
        match self.values.iter().find(|(own, _)| *own == name) {
            Some((_, value)) => value,
            None => panic!("the pattern should have a variable ${name}"),
        }
    }
}

/// The part of a pattern at which a match failed, in the order of operands that came furthest.
#[derive(Clone, Copy)]
pub(crate) struct Miss<'p> {
    /// How many parts had matched by then.
    pub(crate) matched: usize,
    pub(crate) tree: &'p Tree,
    pub(crate) value: Value,
}

/// A part of a pattern, and the node and the result that it must match.
type Goal<'p, 'd> = (&'p Tree, Node<'d>, u32);

#[derive(Default)]
struct Search<'p> {
    is_commutative: bool,
    bound: Vec<(usize, Value)>,
    matched: Vec<(&'p Tree, Value)>,
    nearest: Option<Miss<'p>>,
}

/// The variables that `tree` binds if it matches a result of `node`, with its operands in their order.
pub(crate) fn bindings(tree: &Tree, node: Node<'_>, result: u32) -> Option<Vec<(usize, Value)>> {
    let mut search = Search::default();
    search.solve(vec![(tree, node, result)]).then_some(search.bound)
}

impl<'p> Search<'p> {
    /// Whether all `goals` can be met, the last first. A variable can tie a choice of order to a later
    /// goal, so each choice is tried with all that remain. It recurses over the pattern, not the graph.
    fn solve(&mut self, mut goals: Vec<Goal<'p, '_>>) -> bool {
        while let Some((tree, node, result)) = goals.pop() {
            let value = node.id().value(result);
            if !tree.fits(node, result)
                || !tree.variables.iter().all(|variable| self.bind(*variable, value))
            {
                if self.nearest.is_none_or(|nearest| nearest.matched < self.matched.len()) {
                    self.nearest = Some(Miss { matched: self.matched.len(), tree, value });
                }
                return false;
            }
            self.matched.push((tree, value));
            let operands = tree.operands.as_deref().unwrap_or_default();
            for (tree, edge) in operands.iter().zip(node.edges()).rev() {
                let Some(operand) = node.dag.try_view(edge.def) else { return false };
                goals.push((tree, operand, edge.result));
            }
            if self.is_commutative
                && operands.len() >= 2
                && commutes(node.opcode())
                && node.operand(0) != node.operand(1)
            {
                let (bound, matched) = (self.bound.len(), self.matched.len());
                if self.solve(goals.clone()) {
                    return true;
                }
                self.bound.truncate(bound);
                self.matched.truncate(matched);
                if let [.., (second_tree, ..), (first_tree, ..)] = &mut goals[..] {
                    std::mem::swap(first_tree, second_tree);
                }
                let last = goals.len() - 1;
                goals.swap(last - 1, last);
            }
        }
        true
    }

    fn bind(&mut self, variable: usize, value: Value) -> bool {
        let earlier =
            self.bound.iter().find(|(known, _)| *known == variable).map(|(_, earlier)| *earlier);
        if earlier.is_none() {
            self.bound.push((variable, value));
        }
        earlier.is_none_or(|earlier| earlier == value)
    }
}

/// Whether the first two operands can change places.
fn commutes(opcode: Opcode) -> bool {
    use Opcode as O;
    #[rustfmt::skip]
    let commutes = matches!(
        opcode,
        O::ADD | O::MUL | O::AND | O::OR | O::XOR | O::SMIN | O::SMAX | O::UMIN | O::UMAX | O::MULHU | O::MULHS
        | O::SMUL_LOHI | O::UMUL_LOHI | O::SADDO | O::UADDO | O::SMULO | O::UMULO | O::SADDO_CARRY | O::UADDO_CARRY
        | O::ADDC | O::ADDE | O::SADDSAT | O::UADDSAT | O::ABDS | O::ABDU | O::CLMUL | O::CLMULR | O::CLMULH
        | O::AVGFLOORS | O::AVGFLOORU | O::AVGCEILS | O::AVGCEILU | O::FADD | O::FMUL | O::FMA | O::FMAD | O::FMULADD
        | O::FMINNUM | O::FMAXNUM | O::FMINNUM_IEEE | O::FMAXNUM_IEEE | O::FMINIMUM | O::FMAXIMUM
        | O::FMINIMUMNUM | O::FMAXIMUMNUM
    );
    commutes
}
