//! Spotting a combiner that rewrites in a circle.

use std::fmt;
use std::io::BufRead;

use hashbrown::{HashMap, HashSet};

use crate::ir::Label;
use crate::read::{Event, Reader, Role, ids_in};

/// Fewer repeats than this can be honest work on similar nodes.
const MIN_TURNS: usize = 3;
/// Several passes can visit one node in a row, so visits alone have to repeat more often.
const MIN_IDLE_TURNS: usize = 10;

/// Rewrites that repeat until a log ends. It displays as one turn, with the log's line numbers.
#[derive(Clone, Debug)]
pub struct RewriteCycle {
    turn: Vec<Event>,
    turns: usize,
}

impl RewriteCycle {
    /// How many times it repeats among the last 500,000 events.
    pub fn turns(&self) -> usize {
        self.turns
    }

    /// The log's line number and the node's line, for each event of one turn.
    pub fn events(&self) -> impl Iterator<Item = (u64, &str)> {
        self.turn.iter().map(|event| (event.line, &*event.text))
    }
}

impl fmt::Display for RewriteCycle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.turn.iter().try_for_each(|event| {
            let verb = match event.role {
                Role::Created => "creates",
                Role::Replaced => "replaces",
                Role::Result | Role::Replacement | Role::Selected => "becomes",
                Role::Visited | Role::Retyped | Role::Mentioned => "visits",
            };
            let rule =
                event.rule.as_ref().map(|rule| format!("   (by {rule})")).unwrap_or_default();
            writeln!(f, "line {}  {verb:8}  {}{rule}", event.line, event.text)
        })
    }
}

impl<R: BufRead> Reader<R> {
    /// The cycle that the input ends in, once a reader [with events](Self::with_events) is done.
    pub fn rewrite_cycle(&self) -> Option<RewriteCycle> {
        let events: Vec<&Event> = self.trailing_events().iter().collect();
        // The compiler was probably killed in the middle of the last line.
        find_cycle(&events).or_else(|| find_cycle(events.split_last()?.1))
    }

    /// The last combines, if each took what the one before made, and the last made a node with the
    /// shape of the one that the first took. An excerpt can show no more of a cycle.
    pub(crate) fn last_turn(&self) -> Option<RewriteCycle> {
        let events: Vec<&Event> = self.trailing_events().iter().collect();
        let end = events.iter().rposition(|event| event.role == Role::Result)?;
        let (mut wanted, mut at, mut combines) = (None, end, 0);
        loop {
            let made = events[..=at].iter().rposition(|event| {
                event.role == Role::Result && wanted.is_none_or(|label| event.label == label)
            })?;
            at = events[..made].iter().rposition(|event| event.role == Role::Visited)?;
            combines += 1;
            if combines > 1 && without_ids(&events[at].text) == without_ids(&events[end].text) {
                return Some(RewriteCycle {
                    turn: events[at..=end].iter().copied().cloned().collect(),
                    turns: 1,
                });
            }
            wanted = Some(events[at].label);
        }
    }
}

/// Each turn can make new nodes, so events compare without their ids.
fn without_ids(line: &str) -> String {
    // A mirrored graph's ids can be any word with a number.
    if Label::scan_any(line.as_bytes()).is_some_and(|(label, _)| label.is_own()) {
        return line.split([' ', ',', ':']).filter(|word| word.parse::<Label>().is_err()).collect();
    }
    let (mut text, mut copied) = (String::new(), 0);
    for (at, _) in ids_in(line) {
        text.push_str(&line[copied.min(at)..at]);
        copied =
            line.len() - line[at..].trim_start_matches(|c: char| c.is_ascii_alphanumeric()).len();
    }
    text + &line[copied..]
}

fn find_cycle(events: &[&Event]) -> Option<RewriteCycle> {
    let mut numbers = HashMap::new();
    let number = |event: &&Event| {
        let next = numbers.len();
        *numbers
            .entry((event.role as u8, event.rule.clone(), without_ids(&event.text)))
            .or_insert(next)
    };
    let backwards: Vec<usize> = events.iter().rev().map(number).collect();
    let agreement = prefix_agreement(&backwards);
    let periods = (1..events.len()).filter(|period| agreement[*period] >= (MIN_TURNS - 1) * period);
    let period = periods.rev().max_by_key(|period| agreement[*period] + period)?;

    let repeating = &events[events.len() - agreement[period] - period..];
    let is_rewrite =
        |event: &&Event| !matches!(event.role, Role::Visited | Role::Retyped | Role::Replaced);
    let starts_rewrite =
        |at: &usize| !is_rewrite(&repeating[*at]) && is_rewrite(&repeating[at + 1]);
    let start = (0..period).find(starts_rewrite).unwrap_or(0);
    let turn = &repeating[start..start + period];
    // Similar work on one node after another looks alike too. In a cycle, each turn either comes
    // back to the same nodes, or rewrites what the turn before has made.
    let next = &repeating[start + period..];
    let made: HashSet<_> =
        turn.iter().filter(|event| is_rewrite(event)).map(|event| event.label).collect();
    let rewrites_made = next
        .windows(2)
        .take(period)
        .any(|pair| !is_rewrite(&pair[0]) && is_rewrite(&pair[1]) && made.contains(&pair[0].label));
    let returns = repeating.iter().zip(&repeating[period..]).all(|(a, b)| a.label == b.label)
        && (!made.is_empty() || repeating.len() / period >= MIN_IDLE_TURNS);
    (returns || rewrites_made).then(|| RewriteCycle {
        turn: turn.iter().map(|event| (*event).clone()).collect(),
        turns: repeating.len() / period,
    })
}

/// For each position, how far the items from there agree with those from the start.
fn prefix_agreement(items: &[usize]) -> Vec<usize> {
    let mut lengths = vec![0; items.len()];
    let (mut left, mut right) = (0, 0);
    for at in 1..items.len() {
        let known = if at < right { lengths[at - left].min(right - at) } else { 0 };
        let more =
            items[at + known..].iter().zip(&items[known..]).take_while(|(a, b)| a == b).count();
        lengths[at] = known + more;
        if at + lengths[at] > right {
            (left, right) = (at, at + lengths[at]);
        }
    }
    lengths
}
