//! A few lines that sum up the differences between two whole logs.

use std::fmt;

/// Counts of blocks and DAGs.
#[derive(Default)]
pub(super) struct Overview {
    pub(super) compared: usize,
    pub(super) differing: usize,
    /// For each phase, how many blocks differ from there to the end, and the first of them.
    lasting: Vec<(String, usize, String)>,
    /// The DAGs that only the old log has, and those that only the new one has.
    pub(super) unpaired: [usize; 2],
}

impl Overview {
    pub(super) fn add_lasting(&mut self, phase: &str, place: &str) {
        match self.lasting.iter_mut().find(|(known, ..)| *known == phase) {
            Some(entry) => entry.1 += 1,
            None => self.lasting.push((phase.into(), 1, place.into())),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.differing == 0 && self.unpaired == [0, 0]
    }
}

impl fmt::Display for Overview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Blocks that differ: {} of {}", self.differing, self.compared)?;
        for (phase, count, first) in &self.lasting {
            let example = if *count == 1 { ":" } else { ", such as" };
            writeln!(f, "  {count} from {phase} to the end{example} {first}")?;
        }
        let passing =
            self.differing - self.lasting.iter().map(|(_, count, _)| count).sum::<usize>();
        if passing > 0 {
            writeln!(f, "  {passing} only for a while")?;
        }
        match self.unpaired {
            [0, 0] => Ok(()),
            [old, new] => writeln!(f, "DAGs with no pair: {old} in the old log, {new} in the new"),
        }
    }
}
