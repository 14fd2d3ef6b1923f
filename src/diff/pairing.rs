//! Pairing the DAGs of two logs.

use std::collections::VecDeque;
use std::hash::Hash;
use std::iter::Peekable;

use hashbrown::HashMap;

use crate::read::Dump;

/// A DAG of one of two logs, and its counterpart in the other if it has one.
///
/// ```
/// use selection_dag::{Pair, Reader};
///
/// let old = "Initial selection DAG: %bb.1 'f:loop'\n  t2: i32 = add t1, t1\n";
/// let new = "Initial selection DAG: %bb.3 'f:loop'\n  t2: i32 = mul t1, t1\n";
/// for pair in Pair::all(Reader::new(old.as_bytes()), Reader::new(new.as_bytes())) {
///     let pair = pair?;
///     let (old, new) = pair.old_dump().zip(pair.new_dump()).unwrap();
///     assert_eq!(old.dag().diff(new.dag()).changes().len(), 1);
/// }
/// # Ok::<(), selection_dag::ReadError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pair {
    old: Option<Dump>,
    new: Option<Dump>,
}

impl Pair {
    /// Pairs functions by name, their blocks by IR name and failing that by number, and their DAGs
    /// by phase. If each log has one DAG, the two are a pair unless both have titles.
    ///
    /// Pairs come in the order of the old log. Each log is read a function at a time, and the new
    /// one only as far as needed, so logs in the same order take little memory.
    pub fn all<E>(
        old: impl IntoIterator<Item = Result<Dump, E>>,
        new: impl IntoIterator<Item = Result<Dump, E>>,
    ) -> impl Iterator<Item = Result<Self, E>> {
        let mut logs = Logs {
            old: old.into_iter().peekable(),
            new: new.into_iter().peekable(),
            passed: HashMap::new(),
            is_at_start: true,
        };
        let mut ready = Vec::new().into_iter();
        std::iter::from_fn(move || {
            if ready.len() == 0 {
                ready = match logs.next_pairs() {
                    Ok(pairs) => pairs.into_iter(),
                    Err(error) => return Some(Err(error)),
                };
            }
            ready.next().map(Ok)
        })
    }

    /// The old log's DAG.
    pub fn old_dump(&self) -> Option<&Dump> {
        self.old.as_ref()
    }

    /// The new log's DAG.
    pub fn new_dump(&self) -> Option<&Dump> {
        self.new.as_ref()
    }
}

/// The DAGs of one function, or of one block.
type Dumps = Vec<Dump>;

struct Logs<Old: Iterator, New: Iterator> {
    old: Peekable<Old>,
    new: Peekable<New>,
    /// The new log's functions that were read while looking for another.
    passed: HashMap<Option<String>, VecDeque<Dumps>>,
    is_at_start: bool,
}

impl<E, Old, New> Logs<Old, New>
where
    Old: Iterator<Item = Result<Dump, E>>,
    New: Iterator<Item = Result<Dump, E>>,
{
    /// Those of the next function. There are none at the end.
    fn next_pairs(&mut self) -> Result<Vec<Pair>, E> {
        let old = next_function(&mut self.old)?;
        let Some(name) = old.first().map(function_of) else {
            let mut rest: Dumps =
                self.passed.drain().flat_map(|(_, functions)| functions).flatten().collect();
            rest.sort_by_cached_key(Dump::index);
            rest.extend(next_function(&mut self.new)?);
            return Ok(pair_function(Vec::new(), rest));
        };
        while self.passed.get(&name).is_none_or(VecDeque::is_empty) {
            let mut new = next_function(&mut self.new)?;
            let Some(first) = new.first() else { break };
            if std::mem::take(&mut self.is_at_start)
                && (old.len(), new.len()) == (1, 1)
                && (old[0].title().is_none() || first.title().is_none())
                && self.old.peek().is_none()
                && self.new.peek().is_none()
            {
                return Ok(vec![Pair { old: old.into_iter().next(), new: new.pop() }]);
            }
            self.passed.entry(function_of(first)).or_default().push_back(new);
        }
        let new = self.passed.get_mut(&name).and_then(VecDeque::pop_front);
        Ok(pair_function(old, new.unwrap_or_default()))
    }
}

fn function_of(dump: &Dump) -> Option<String> {
    dump.function().map(String::from)
}

fn next_function<E>(log: &mut Peekable<impl Iterator<Item = Result<Dump, E>>>) -> Result<Dumps, E> {
    let mut dumps: Dumps = log.next().transpose()?.into_iter().collect();
    let name = dumps.first().and_then(function_of);
    let is_same =
        |next: &Result<Dump, E>| next.as_ref().is_ok_and(|dump| dump.function() == name.as_deref());
    dumps.extend(std::iter::from_fn(|| log.next_if(is_same)?.ok()));
    Ok(dumps)
}

fn block_number(dump: &Dump) -> Option<u32> {
    dump.title()?.block_number()
}

fn pair_function(old: Dumps, new: Dumps) -> Vec<Pair> {
    let [old, new] = [old, new].map(|dumps| {
        let mut blocks: Vec<Dumps> = Vec::new();
        for dump in dumps {
            match blocks.last_mut().filter(|block| block_number(&block[0]) == block_number(&dump)) {
                Some(block) => block.push(dump),
                None => blocks.push(vec![dump]),
            }
        }
        blocks
    });
    let mut blocks = Partners::new(old, new);
    blocks.pair_by(|block| Some(block[0].title()?.block_name()?.to_owned()));
    blocks.pair_by(|block| Some(block_number(&block[0])));
    let pair_block = |(old, new): (Option<Dumps>, Option<Dumps>)| {
        let mut dumps = Partners::new(old.unwrap_or_default(), new.unwrap_or_default());
        dumps.pair_by(|dump| Some(dump.phase().cloned()));
        dumps.into_pairs().map(|(old, new)| Pair { old, new })
    };
    blocks.into_pairs().flat_map(pair_block).collect()
}

/// Old items, each with its new partner once it has one, and the new items that are still free.
struct Partners<T> {
    old: Vec<(T, Option<T>)>,
    free: Vec<Option<T>>,
}

impl<T> Partners<T> {
    fn new(old: Vec<T>, new: Vec<T>) -> Self {
        let old = old.into_iter().map(|item| (item, None)).collect();
        Self { old, free: new.into_iter().map(Some).collect() }
    }

    /// Pairs the free items that have equal keys, in the order in which they come.
    fn pair_by<K: Hash + Eq>(&mut self, key: impl Fn(&T) -> Option<K>) {
        let mut by_key: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (position, item) in self.free.iter().enumerate() {
            if let Some(key) = item.as_ref().and_then(&key) {
                by_key.entry(key).or_default().push_back(position);
            }
        }
        for (item, partner) in self.old.iter_mut().filter(|(_, partner)| partner.is_none()) {
            let position = key(item).and_then(|key| by_key.get_mut(&key)?.pop_front());
            *partner = position.and_then(|position| self.free[position].take());
        }
    }

    fn into_pairs(self) -> impl Iterator<Item = (Option<T>, Option<T>)> {
        let unpaired = self.free.into_iter().flatten().map(|new| (None, Some(new)));
        self.old.into_iter().map(|(old, new)| (Some(old), new)).chain(unpaired)
    }
}
