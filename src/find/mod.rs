//! Patterns over nodes.

mod parse;

pub use parse::ParsePatternError;

use crate::dag::{Node, Value};
use crate::ir::{Payload, ValueType};

/// A shape of nodes, spelled much as in TableGen.
///
/// | Pattern | Matches |
/// |---|---|
/// | `_` | anything |
/// | `add` | a node whose opcode prints so, whatever its operands |
/// | `(add P, Q)` | one with exactly these operands, in this order |
/// | `(load _, P, ...)` | one with these operands, and any after them |
/// | `255`, `-1`, `0xff`, `Constant<255>` | a constant with these bits, in its own type |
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
}

/// What one value must be. A part that is absent asks for nothing.
#[derive(Clone, Debug, Default)]
struct Term {
    opcode: Option<String>,
    types: Vec<ValueType>,
    constant: Option<i128>,
    /// Positions in [`Pattern::names`].
    variables: Vec<usize>,
    operands: Option<Vec<Term>>,
    allows_more_operands: bool,
}

/// The value of each variable of a [`Pattern`], in one match.
#[derive(Clone, Debug)]
pub struct Captures<'p> {
    names: &'p [String],
    /// In the order of the pattern's text, each with its variable's position.
    values: Vec<(usize, Value)>,
}

impl Pattern {
    /// Matches the pattern against `node`. A type or a variable at the top is of its first result.
    pub fn captures(&self, node: Node<'_>) -> Option<Captures<'_>> {
        let mut values = Vec::new();
        let is_match = node.is_shown() && self.root.matches(node, 0, &mut values);
        is_match.then_some(Captures { names: &self.names, values })
    }
}

impl<'p> Captures<'p> {
    /// The value of the variable `$name`.
    pub fn get(&self, name: &str) -> Option<Value> {
        self.iter().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    /// Each variable's name, without `$`, and its value.
    pub fn iter(&self) -> impl Iterator<Item = (&'p str, Value)> {
        self.values.iter().map(|(at, value)| (self.names[*at].as_str(), *value))
    }
}

impl Term {
    /// It recurses over the pattern, whose depth is limited, and not over the graph.
    fn matches(&self, node: Node<'_>, result: u32, bound: &mut Vec<(usize, Value)>) -> bool {
        let fits = self.opcode.as_ref().is_none_or(|opcode| node.name() == opcode)
            && self.types.iter().all(|ty| node.types().get(result as usize) == Some(ty))
            && self.constant.is_none_or(|wanted| has_constant(node, wanted));
        if !fits {
            return false;
        }
        for variable in &self.variables {
            let value = node.id().value(result);
            match bound.iter().find(|(at, _)| at == variable) {
                Some((_, earlier)) if *earlier != value => return false,
                Some(_) => {}
                None => bound.push((*variable, value)),
            }
        }
        let Some(terms) = &self.operands else { return true };
        let count = node.edges().len();
        (count == terms.len() || self.allows_more_operands && count > terms.len())
            && terms.iter().zip(node.edges()).all(|(term, edge)| {
                node.dag.try_view(edge.def).is_some_and(|it| term.matches(it, edge.result, bound))
            })
    }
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
