//! Writing terms as SMT-LIB 2, for other solvers.

use std::fmt::Write;

use itertools::Itertools;

use super::{Cone, Op, Sign, Term};

/// A script that is satisfiable if the one bit of `claim` can be set. Operations on floats are
/// uninterpreted functions. `describe` gives the comment beside a function's declaration.
pub(crate) fn smt_lib<'t>(claim: Term<'t>, describe: impl Fn(Term<'t>) -> String) -> String {
    let (mut text, mut declared) =
        (String::from("(set-logic QF_UFBV)\n"), hashbrown::HashMap::new());
    let name = |term: Term<'t>| match term.value() {
        Some(bits) => format!("(_ bv{} {})", bits.to_big(), bits.width()),
        None => format!("t{}", term.id),
    };
    let sort = |term: Term<'t>| format!("(_ BitVec {})", term.width());
    let extended = |term: Term<'t>, width: u32| {
        format!("((_ zero_extend {}) {})", width - term.width(), name(term))
    };
    for &term in Cone::new(claim.terms, [claim]).terms().iter().filter(|term| !term.is_constant()) {
        let (arguments, width) = (term.arguments(), term.width());
        let apply = |operator: &str| {
            format!("({operator} {})", arguments.iter().copied().map(name).format(" "))
        };
        let test = |operator| format!("(ite {} #b1 #b0)", apply(operator));
        // SMT-LIB wants a value and its amount in one width.
        let shift = |operator: &str, extension: &str| {
            let wide = width.max(arguments[1].width());
            let value = format!("((_ {extension} {}) {})", wide - width, name(arguments[0]));
            format!(
                "((_ extract {} 0) ({operator} {value} {}))",
                width - 1,
                extended(arguments[1], wide)
            )
        };
        let definition = match term.op() {
            Op::Not => apply("bvnot"),
            Op::And => apply("bvand"),
            Op::Xor => apply("bvxor"),
            Op::Mul => apply("bvmul"),
            Op::Div => apply("bvudiv"),
            Op::Equal => test("="),
            Op::Less(Sign::Unsigned) => test("bvult"),
            Op::Less(Sign::Signed) => test("bvslt"),
            Op::Select => format!(
                "(ite (= #b1 {}) {} {})",
                name(arguments[0]),
                name(arguments[1]),
                name(arguments[2])
            ),
            Op::Extract(low) => apply(&format!("(_ extract {} {low})", low + width - 1)),
            Op::Repeat => apply(&format!("(_ repeat {width})")),
            Op::Shl => shift("bvshl", "zero_extend"),
            Op::Shr(Sign::Unsigned) => shift("bvlshr", "zero_extend"),
            Op::Shr(Sign::Signed) => shift("bvashr", "sign_extend"),
            Op::Concat => arguments[1..]
                .iter()
                .fold(name(arguments[0]), |low, high| format!("(concat {} {low})", name(*high))),
            Op::Sum => arguments[1..].chunks_exact(2).fold(name(arguments[0]), |sum, pair| {
                format!("(bvadd {sum} (bvmul {} {}))", name(pair[0]), extended(pair[1], width))
            }),
            op @ (Op::Constant(_) | Op::Choice(_) | Op::Function(_) | Op::Float(..)) => {
                let (domain, count) =
                    (arguments.iter().copied().map(sort).join(" "), declared.len());
                let function = declared.entry((op, domain.clone(), width)).or_insert_with(|| {
                    let comment = describe(term).replace(char::is_control, " ");
                    let _ = writeln!(
                        text,
                        "(declare-fun f{count} ({domain}) {}) ; {comment}",
                        sort(term)
                    );
                    format!("f{count}")
                });
                if arguments.is_empty() { function.clone() } else { apply(function) }
            }
        };
        // Writing to a string cannot fail.
        let _ = writeln!(text, "(define-fun {} () {} {definition})", name(term), sort(term));
    }
    text + &format!("(assert (= #b1 {}))\n(check-sat)\n", name(claim))
}
