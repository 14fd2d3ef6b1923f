//! Patterns over nodes.

mod parse;
mod spelling;

pub use parse::ParsePatternError;
pub use spelling::UnknownOpcode;

use std::ops::Index;

use crate::dag::{Node, NodeId, Value};
use crate::ir::{Opcode, Payload, quote};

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
/// | `i32`, `add:i32`, `(add:i32 P, Q)`, `(i32 P)` | a value of that type |
/// | `$x`, `add:$x`, `(add:$x P, Q)` | the same value wherever `$x` stands, which is captured |
///
/// ```
/// use selection_dag::{Pattern, Reader};
///
/// let text = "t3: i32 = srl t1, Constant:i8<8>\nt5: i32 = and t3, Constant:i32<255>\n";
/// let dump = Reader::new(text.as_bytes()).last().unwrap()?;
/// let byte: Pattern = "(and (srl _, Constant:$shift), 0xff)".parse()?;
/// let found = dump.dag().nodes().find_map(|node| byte.captures(node)).unwrap();
/// assert_eq!(dump.dag().at(found.get("shift").unwrap()).constant(), Some(8));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pattern {
    root: Term,
    /// The variables, without `$`.
    names: Vec<String>,
    is_commutative: bool,
}

/// What one value must be. A part that is absent asks for nothing.
#[derive(Clone, Debug, Default)]
struct Term {
    opcode: Option<String>,
    /// The names of types, where `()` is no result.
    types: Vec<String>,
    constant: Option<i128>,
    /// With their brackets. A constant matches by its value instead.
    details: Option<String>,
    /// A number or a type that stands alone, and so may be the name of a mirrored node.
    word: Option<String>,
    /// Positions in [`Pattern::names`].
    variables: Vec<usize>,
    operands: Option<Vec<Term>>,
    allows_more_operands: bool,
}

/// The value of each variable of a [`Pattern`], in one match.
#[derive(Clone, Debug)]
pub struct Captures<'p> {
    root: NodeId,
    names: &'p [String],
    /// In the order of the pattern's text, each with its variable's position.
    values: Vec<(usize, Value)>,
}

impl Pattern {
    /// Matches the pattern against `node`. A type or a variable at the top is of its first result.
    pub fn captures(&self, node: Node<'_>) -> Option<Captures<'_>> {
        let mut search = Search { is_commutative: self.is_commutative, bound: Vec::new() };
        let is_match =
            node.is_shown() && self.root.fits(node, 0) && search.solve(vec![(&self.root, node, 0)]);
        is_match.then_some(Captures { root: node.id(), names: &self.names, values: search.bound })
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
        let mut terms = vec![&self.root];
        while let Some(term) = terms.pop() {
            term.opcode.as_deref().map_or(Ok(()), spelling::check)?;
            terms.extend(term.operands.iter().flatten().rev());
        }
        Ok(())
    }
}

impl<'p> Captures<'p> {
    /// The node that the whole pattern has matched.
    pub fn root(&self) -> NodeId {
        self.root
    }

    /// The value of the variable `$name`.
    pub fn get(&self, name: &str) -> Option<Value> {
        self.iter().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    /// Each variable's name, without `$`, and its value.
    pub fn iter(&self) -> impl Iterator<Item = (&'p str, Value)> {
        self.values.iter().map(|(at, value)| (self.names[*at].as_str(), *value))
    }
}

/// The value of the variable `$name`, which the pattern must have.
impl Index<&str> for Captures<'_> {
    type Output = Value;

    #[track_caller]
    fn index(&self, name: &str) -> &Value {
        match self.values.iter().find(|(variable, _)| self.names[*variable] == name) {
            Some((_, value)) => value,
            None => panic!("the pattern should have a variable ${name}"),
        }
    }
}

impl Term {
    /// Whether the value is what the term asks, its variables and operands aside.
    fn fits(&self, node: Node<'_>, result: u32) -> bool {
        let count = node.edges().len();
        let has_type = |name: &String| {
            let own = quote::type_names(node.types_text()).nth(result as usize);
            own.as_deref().unwrap_or("()") == name
        };
        // An offset or a target's flags can follow the brackets.
        let has_details = |details: &String| {
            node.payload().is_some_and(|payload| payload.to_string().starts_with(details))
        };
        let has_content = || match self.constant {
            Some(wanted) => has_constant(node, wanted) || self.details.iter().any(has_details),
            None => self.details.iter().all(has_details),
        };
        let is_named_so = self.word.as_deref() == Some(node.name()) && node.dag.is_mirror();
        self.opcode.as_ref().is_none_or(|opcode| node.name() == opcode)
            && (is_named_so && self.constant.is_none()
                || self.types.iter().all(has_type) && (is_named_so || has_content()))
            && self.operands.as_ref().is_none_or(|terms| {
                count == terms.len() || self.allows_more_operands && count > terms.len()
            })
    }
}

/// A term, and the node and the result that it must match.
type Goal<'a> = (&'a Term, Node<'a>, u32);

struct Search {
    is_commutative: bool,
    bound: Vec<(usize, Value)>,
}

impl Search {
    /// Whether all `goals` can be met, the last first. A variable can tie a choice of order to a later
    /// goal, so each choice is tried with all that remain. It recurses over the pattern, not the graph.
    fn solve(&mut self, mut goals: Vec<Goal<'_>>) -> bool {
        while let Some((term, node, result)) = goals.pop() {
            if !term.fits(node, result)
                || !term
                    .variables
                    .iter()
                    .all(|variable| self.bind(*variable, node.id().value(result)))
            {
                return false;
            }
            for (term, edge) in
                term.operands.as_deref().unwrap_or_default().iter().zip(node.edges()).rev()
            {
                let Some(operand) = node.dag.try_view(edge.def) else { return false };
                goals.push((term, operand, edge.result));
            }
            let has_both = term.operands.as_ref().is_some_and(|terms| terms.len() >= 2);
            if self.is_commutative
                && has_both
                && commutes(node.opcode())
                && node.operand(0) != node.operand(1)
            {
                let bound = self.bound.len();
                if self.solve(goals.clone()) {
                    return true;
                }
                self.bound.truncate(bound);
                if let [.., (second_term, ..), (first_term, ..)] = &mut goals[..] {
                    std::mem::swap(first_term, second_term);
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
        self.bound.extend(earlier.is_none().then_some((variable, value)));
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

/// LLVM prints an `i8` of all ones as -1, and people write it as 255 too.
fn has_constant(node: Node<'_>, wanted: i128) -> bool {
    let Some(Payload::Int(value)) = node.payload() else { return false };
    let bits = node.types().first().and_then(|ty| ty.element().bits()).unwrap_or(64);
    let signed = match node.name().ends_with("Constant") {
        true => value.clone().wrapped(bits).to_string().parse::<i128>().ok(),
        false => None,
    };
    signed.is_some_and(|signed| {
        signed == wanted
            || signed < 0 && bits < u64::from(i128::BITS - 1) && signed + (1 << bits) == wanted
    })
}
