//! What selection must replace, and what it says when no rule does.

use std::cmp::Reverse;

use itertools::Itertools;

use super::combiner::CombineError;
use super::step::Rule;
use crate::dag::Node;
use crate::ir::{Dialect, Opcode, quote};

/// More rules than this are a list to search, and no longer a hint.
const NEAREST_RULES: usize = 3;
/// Few patterns look through more levels of nodes.
const SHOWN_LEVELS: usize = 4;

/// Whether the node can stay in a selected DAG, as it does in LLVM's.
pub(super) fn is_selected(node: Node<'_>) -> bool {
    use Opcode as O;
    #[rustfmt::skip]
    let stays = matches!(
        node.opcode(),
        O::ENTRY_TOKEN | O::TOKEN_FACTOR | O::COPY_FROM_REG | O::COPY_TO_REG | O::REGISTER | O::REGISTER_MASK
        | O::BASIC_BLOCK | O::COND_CODE | O::VALUE_TYPE | O::MC_SYMBOL | O::MD_NODE | O::SRC_VALUE | O::NOT_SHOWN
        | O::EH_LABEL | O::ANNOTATION_LABEL | O::LIFETIME_START | O::LIFETIME_END | O::INLINEASM | O::INLINEASM_BR
    );
    stays || node.is_machine() || node.opcode().is_generic() && node.name().contains("Target")
}

pub(super) fn cannot_select(node: Node<'_>, rules: &[Rule<'_>]) -> CombineError {
    let dag = node.dag;
    let misses = rules.iter().filter(|rule| rule.pattern.root.is_named_as(node)).map(|rule| {
        let (matched, reason) = match rule.pattern.try_at(node) {
            Ok(found) => (found.parts.len(), "matches, and declines".into()),
            Err(miss) => {
                let found = dag.at(miss.value);
                let line = if found.is_shown() {
                    dag.quote_as_seen(found.index)
                } else {
                    dag.label_of(found.index).to_string()
                };
                let result = Some(miss.value.result()).filter(|result| *result > 0);
                let result = result.map_or(String::new(), |result| format!("result {result} of "));
                (miss.matched, format!("needs `{}`, and finds {result}{line}", miss.tree.text))
            }
        };
        (matched, &rule.name, reason)
    });
    let nearest = misses.sorted_by_key(|(matched, ..)| Reverse(*matched)).take(NEAREST_RULES);
    let (rules, reasons): (Vec<String>, String) = nearest
        .map(|(_, name, reason)| (name.clone(), format!("\n  {} {reason}", quote::quoted(name))))
        .unzip();
    let hint = match rules.is_empty() {
        true => format!("No rule is for `{}`.", node.name()),
        false => format!("The nearest rules:{reasons}"),
    };
    let tree = node.tree().dialect(Dialect::Llvm22).ids(dag.message_ids()).depth(SHOWN_LEVELS);
    CombineError { rules, text: format!("Cannot select: {tree}{hint}") }
}
