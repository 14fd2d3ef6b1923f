//! Ordering each layer so that few wires cross.

use super::{Item, Link, Shape};

const SWEEPS: usize = 12;

/// Starts from a search that keeps operands in their order, which is perfect for a tree. Then
/// moves each item to the middle of its neighbours, up and down, and keeps the best order seen.
/// Items with an anchor stay in the order of their anchors.
pub(super) fn sorted_layers(items: &[Item], shapes: &[Shape]) -> Vec<Vec<usize>> {
    let mut layers = vec![Vec::new(); items.iter().map(|item| item.layer + 1).max().unwrap_or(0)];
    let mut positions = vec![usize::MAX; items.len()];
    let mut stack: Vec<usize> = (shapes.len()..items.len()).chain(0..shapes.len()).collect();
    while let Some(item) = stack.pop() {
        if positions[item] == usize::MAX {
            positions[item] = layers[items[item].layer].len();
            layers[items[item].layer].push(item);
            stack.extend(items[item].above.iter().rev().map(|link| link.item));
        }
    }

    layers.iter_mut().for_each(|layer| keep_anchors(items, layer, &mut positions));

    let mut best = (crossings(items, &layers, &positions), layers.clone());
    for sweep in 0..SWEEPS {
        if best.0 == 0 {
            break;
        }
        let is_down = sweep % 2 == 0;
        for step in 0..layers.len() {
            let layer = if is_down { step } else { layers.len() - 1 - step };
            sort_layer(items, &mut layers[layer], &mut positions, is_down);
        }
        let count = crossings(items, &layers, &positions);
        if count < best.0 {
            best = (count, layers.clone());
        }
    }
    best.1
}

/// Where a link's far end is: its item's position, and a fraction for the port.
fn far_end(items: &[Item], positions: &[usize], link: &Link) -> f64 {
    positions[link.item] as f64 + (link.there + 0.5) / (items[link.item].width + 1.0)
}

/// An item with no neighbour on the side that counts stays where it is.
fn sort_layer(items: &[Item], layer: &mut [usize], positions: &mut [usize], is_down: bool) {
    let links = |item: usize| if is_down { &items[item].above } else { &items[item].below };
    let middle = |item: usize| {
        links(item).iter().map(|link| far_end(items, positions, link)).sum::<f64>()
            / links(item).len() as f64
    };
    let mut moving: Vec<_> = layer
        .iter()
        .filter(|item| !links(**item).is_empty())
        .map(|item| (middle(*item), *item))
        .collect();
    sort_by_x(&mut moving);
    for (slot, (_, item)) in layer.iter_mut().filter(|item| !links(**item).is_empty()).zip(moving) {
        *slot = item;
    }
    keep_anchors(items, layer, positions);
}

fn sort_by_x(items: &mut [(f64, usize)]) {
    items.sort_by(|(left, _), (right, _)| left.total_cmp(right));
}

/// Sorts the anchored items among the positions that they have, and records every item's position.
fn keep_anchors(items: &[Item], layer: &mut [usize], positions: &mut [usize]) {
    let middle = |item: &usize| Some((items[*item].anchor? + items[*item].width / 2.0, *item));
    let mut anchored: Vec<_> = layer.iter().filter_map(middle).collect();
    sort_by_x(&mut anchored);
    let slots = layer.iter_mut().filter(|item| items[**item].anchor.is_some());
    slots.zip(anchored).for_each(|(slot, (_, item))| *slot = item);
    for (position, item) in layer.iter().enumerate() {
        positions[*item] = position;
    }
}

fn crossings(items: &[Item], layers: &[Vec<usize>], positions: &[usize]) -> usize {
    let (mut total, mut ends) = (0, Vec::new());
    for layer in layers {
        ends.clear();
        // A box's links are already in the order of its ports.
        let links = layer.iter().flat_map(|item| &items[*item].above);
        ends.extend(links.map(|link| far_end(items, positions, link)));
        total += inversions(&mut ends);
    }
    total
}

/// Counts by merge sort, from the bottom up.
fn inversions(values: &mut [f64]) -> usize {
    let (mut count, mut run, mut merged) = (0, 1, Vec::with_capacity(values.len()));
    while run < values.len() {
        for pair in values.chunks_mut(2 * run) {
            let (mut left, right) = pair.split_at(run.min(pair.len()));
            merged.clear();
            for value in right {
                let smaller = left.iter().take_while(|other| *other <= value).count();
                merged.extend(left[..smaller].iter().chain([value]));
                left = &left[smaller..];
                count += left.len();
            }
            merged.extend(left);
            pair.copy_from_slice(&merged);
        }
        run *= 2;
    }
    count
}
