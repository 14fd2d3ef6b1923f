//! Sorting that is compiled once.
//!
//! Each call of the standard sorts is a copy of some thousand lines of machine code, and a program
//! that only prints has to compile them all. These sort positions, so that one copy serves every
//! type.

use std::cmp::Ordering;

/// Sorts stably, and asks for each key once.
pub(crate) fn by_key<T, K: Ord>(items: &mut [T], key: impl FnMut(&T) -> K) {
    if items.len() < 2 {
        return;
    }
    let keys: Vec<K> = items.iter().map(key).collect();
    for (position, other) in
        swaps(keys.len(), &|a, b| keys[a].cmp(&keys[b])).into_iter().enumerate()
    {
        items.swap(position, other);
    }
}

/// The items in the stable order of their keys.
pub(crate) fn sorted<T, K: Ord>(
    items: impl IntoIterator<Item = T>,
    key: impl FnMut(&T) -> K,
) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    by_key(&mut items, key);
    items
}

/// The different items, in order.
pub(crate) fn distinct<T: Ord + Copy>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = sorted(items, |item| *item);
    items.dedup();
    items
}

/// What to swap each position with, from the first to the last, to bring all in order.
fn swaps(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..len).collect();
    order.sort_by(|a, b| compare(*a, *b));
    // Where each item is by now, and which item each position holds.
    let mut places: Vec<usize> = (0..len).collect();
    let mut items = places.clone();
    for (position, wanted) in order.iter_mut().enumerate() {
        *wanted = places[*wanted];
        (places[items[position]], items[*wanted]) = (*wanted, items[position]);
    }
    order
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_order_is_that_of_the_standard_stable_sort() {
        for len in 0..60_u32 {
            let mut items: Vec<_> = (0..len).map(|number| (number * 37 % 11, number)).collect();
            let ours = super::sorted(items.clone(), |(key, _)| *key);
            items.sort_by_key(|(key, _)| *key);
            assert_eq!(ours, items);
        }
    }
}
