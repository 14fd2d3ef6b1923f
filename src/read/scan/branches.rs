//! Which block a branch goes to. A DAG shows a block without a name only by its address, which
//! differs from run to run. The machine code after a function's last DAG has the same branches in
//! the same order, with the blocks' numbers.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use super::collect::Collector;
use crate::ir::{Label, Phase};

/// The branches of the function that is being read.
#[derive(Default)]
pub(super) struct Branches {
    function: Option<Box<str>>,
    /// Shared with the function's DAGs, and set when its machine code ends.
    numbers: Arc<OnceLock<HashMap<u64, u32>>>,
    /// By the number of the block that they leave.
    targets: HashMap<u32, Targets>,
    /// The block whose machine code is being read.
    block: Option<u32>,
    /// Whether the machine code may come before the next DAG, so that each line must be seen.
    pub(super) awaits_code: bool,
}

/// Where one block's branches go, as its selected DAG and as its machine code have it.
#[derive(Default)]
struct Targets {
    addresses: Vec<u64>,
    numbers: Vec<u32>,
}

impl Branches {
    pub(super) fn note_dag(&mut self, dag: &mut Collector) {
        let Some(title) = &dag.title else { return };
        if !title.is_bare && title.function() != self.function.as_deref() {
            *self = Self { function: title.function().map(Box::from), ..Self::default() };
        }
        let numbers = self.numbers.clone();
        dag.section.block_numbers =
            Some(Arc::new(move |address| numbers.get()?.get(&address).copied()));
        let selected = if *title.phase() == Phase::SELECTED { title.block_number() } else { None };
        if let Some(block) = selected {
            let addresses = dag.section.nodes().flat_map(|row| addresses_in(dag.section.text(row)));
            for address in addresses {
                self.targets.entry(block).or_default().addresses.push(address);
            }
        }
        (self.awaits_code, self.block) = (selected.is_some() && !self.targets.is_empty(), None);
    }

    pub(super) fn note_line(&mut self, line: &str) {
        if !self.awaits_code {
            return;
        }
        let words = || line.split([' ', '\t', ',']);
        if line.contains("# End machine code") {
            let Self { numbers, targets, .. } = std::mem::take(self);
            numbers.get_or_init(|| match_up(&targets).unwrap_or_default());
        } else if let Some(block) = words().find_map(|word| number_after("bb.", word)) {
            self.block = Some(block);
        } else if !words().any(|word| matches!(word, "successors:" | "predecessors:" | "PHI"))
            && let Some(targets) = self.block.and_then(|block| self.targets.get_mut(&block))
        {
            targets.numbers.extend(words().filter_map(|word| number_after("%bb.", word)));
        }
    }
}

/// `BasicBlock:ch<name 0x55b0cb22aea8>`, where the name can be empty.
fn addresses_in(line: &str) -> impl Iterator<Item = u64> {
    line.split("BasicBlock:ch<").skip(1).filter_map(|rest| {
        let address = rest.split_once('>')?.0.rsplit(' ').next()?;
        Some(Label::scan(address.as_bytes())?.0.value())
    })
}

fn number_after(start: &str, word: &str) -> Option<u32> {
    word.strip_prefix(start)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// A block whose code has other branches than its DAG says nothing. `None` if two blocks disagree.
fn match_up(targets: &HashMap<u32, Targets>) -> Option<HashMap<u64, u32>> {
    let mut found = HashMap::new();
    for block in targets.values().filter(|block| block.addresses.len() == block.numbers.len()) {
        for (address, number) in block.addresses.iter().zip(&block.numbers) {
            if found.entry(*address).or_insert(*number) != number {
                return None;
            }
        }
    }
    Some(found)
}
