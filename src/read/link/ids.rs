//! Choosing among the definitions of an id that has several. LLVM keeps 16 bits of a node's number,
//! so in a large block some ids name two nodes.
//!
//! A dump settles most uses. It nests a node with one use right above that user, so every other use
//! of the id is of a node that heads a group.

use hashbrown::HashMap;

use crate::dag::NodeIndex;
use crate::ir::Label;
use crate::read::section::Section;

/// Whether a dump is large enough for LLVM to have run out of its 65,536 ids. Legalization and
/// selection can use up eight for each node that they leave.
pub(super) fn may_wrap(section: &Section) -> bool {
    section.header.is_some_and(|header| header.count >= 65_536 / 8)
}

#[derive(Clone, Copy)]
pub(super) struct Definition {
    pub(super) node: NodeIndex,
    pub(super) row: usize,
}

/// Some uses: how many, and the row and the id of the first.
#[derive(Clone, Copy, Default)]
struct Uses {
    count: usize,
    first: Option<(usize, Label)>,
}

impl Uses {
    fn add(&mut self, row: usize, id: Label) {
        self.count += 1;
        self.first.get_or_insert((row, id));
    }
}

#[derive(Default)]
pub(super) struct Redefinitions {
    /// The definitions of each id that has several, but for those that are nested, from the top.
    heads: HashMap<u64, Vec<Definition>>,
    /// The definitions that are nested, by their user's row and their id.
    nested: HashMap<(usize, u64), Vec<Definition>>,
    /// The first definition that repeats an id, and the one before it.
    first: Option<[usize; 2]>,
    guessed: Uses,
    /// Uses of the only candidate above them, which are right if operands come first in this dump.
    by_order: Uses,
    pub(super) has_use_before_definition: bool,
}

impl Redefinitions {
    pub(super) fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    pub(super) fn add(&mut self, id: u64, earlier: Definition, later: Definition) {
        self.first.get_or_insert([later.row, earlier.row]);
        self.heads.entry(id).or_insert_with(|| vec![earlier]).push(later);
    }

    /// Sets apart the definitions that are nested, if the section is indented as LLVM indents.
    pub(super) fn find_nested(&mut self, section: &Section) {
        let Some(users) = users_by_indentation(section) else { return };
        for (id, definitions) in &mut self.heads {
            definitions.retain(|definition| {
                let Some(user) = users[definition.row] else { return true };
                self.nested.entry((user, *id)).or_default().insert(0, *definition);
                false
            });
        }
    }

    /// The nodes whose uses may be miscounted, because some were guessed.
    pub(super) fn doubtful_heads(&self) -> impl Iterator<Item = NodeIndex> {
        let has_guesses = self.guessed.count + self.by_order.count > 0 && !self.nested.is_empty();
        self.heads.values().filter(move |_| has_guesses).flatten().map(|head| head.node)
    }

    /// What result `result` of `id` is in `row`, unless the id has one definition.
    pub(super) fn resolve(
        &mut self,
        section: &Section,
        row: usize,
        (id, result): (Label, u32),
    ) -> Option<Definition> {
        let heads = self.heads.get(&id.value())?;
        if let Some(nested) = self.nested.get_mut(&(row, id.value())) {
            if let Some(definition) = nested.pop() {
                return Some(definition);
            }
            // The row uses both nodes with this id, and does not show in which order.
            self.guessed.add(row, id);
        }
        let has_result = |definition: &&Definition| {
            let head = section.text(&section.rows[definition.row]).split(" = ").next();
            head.is_some_and(|head| head.matches(',').count() >= result as usize)
        };
        // LLVM's ids wrap a few times at most. More definitions than this are not all looked at.
        const NEAREST: usize = 64;
        let (above, below) = heads.split_at(heads.partition_point(|head| head.row < row));
        let mut above = above.iter().rev().take(NEAREST).filter(has_result);
        let mut below =
            below.iter().take(NEAREST).filter(|head| head.row != row).filter(has_result);
        let (nearest, next) = (above.next(), below.next());
        match (nearest, above.next(), next, below.next()) {
            (Some(_), None, None, _) | (None, _, Some(_), None) => {}
            (Some(_), None, Some(_), _) => self.by_order.add(row, id),
            _ => self.guessed.add(row, id),
        }
        nearest.or(next).or(heads.first()).copied()
    }

    /// A row, an id in it, and what the text leaves in doubt.
    pub(super) fn doubt(&self, section: &Section) -> Option<(usize, Option<Label>, String)> {
        let [later, earlier] = self.first?;
        if !may_wrap(section) {
            let (id, _) = Label::scan(section.text(&section.rows[later]).as_bytes())?;
            let message = format!(
                "{id} is defined twice, here and on line {}: LLVM's ids wrap at 65,536, or two DAGs \
                 have run together; each use is linked to the nearest definition above it, which \
                 may be wrong",
                section.rows[earlier].number,
            );
            return Some((later, None, message));
        }
        let by_order = if self.has_use_before_definition { self.by_order } else { Uses::default() };
        let (row, id) = self.guessed.first.into_iter().chain(by_order.first).min()?;
        let message = format!(
            "{} ids are defined twice, because LLVM's ids wrap at 65,536, and the text does not \
             settle {} of their uses; each, like this one of {id}, is linked to the nearest \
             definition above it, which may be wrong",
            self.heads.len(),
            self.guessed.count + by_order.count,
        );
        Some((row, Some(id), message))
    }
}

/// The row of each nested row's user, which is the next one that is two columns less deep.
fn users_by_indentation(section: &Section) -> Option<Vec<Option<usize>>> {
    if !may_wrap(section) {
        return None;
    }
    let outermost = section.rows.last()?.indent;
    let mut users = vec![None; section.rows.len()];
    let mut waiting: Vec<usize> = Vec::new();
    for (position, row) in section.rows.iter().enumerate() {
        while let Some(operand) =
            waiting.pop_if(|operand| section.rows[*operand].indent > row.indent)
        {
            if section.rows[operand].indent != row.indent + 2 {
                return None;
            }
            users[operand] = Some(position);
        }
        if row.indent.checked_sub(outermost)? > 0 {
            waiting.push(position);
        }
    }
    Some(users)
}
