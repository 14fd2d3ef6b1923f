//! Giving each item its x, so that wires are short and trunks straight.

use super::{Item, Link, MARGIN, Shape, largest};

const SWEEPS: usize = 24;
/// An anchor holds a box this many times as hard as a wire pulls, so only a neighbour moves it.
const ANCHOR_WEIGHT: f64 = 1e4;

/// Upright wires make a staircase of a long chain. So a picture may be only twice as wide as its
/// fullest layer, and this much more, which is about a screen.
const SPARE_WIDTH: f64 = 1000.0;

/// The distance from an item's left side to that of the next, at least.
fn pitch(left: &Item, right: &Item) -> f64 {
    let gap = match (left.is_box, right.is_box) {
        (true, true) => 20.0,
        (false, false) => 9.0,
        _ => 13.0,
    };
    left.width + gap
}

pub(super) fn place(items: &[Item], layers: &[Vec<usize>], shapes: &[Shape]) -> Vec<f64> {
    let width =
        |layer: &Vec<usize>| layer.iter().map(|item| pitch(&items[*item], &items[*item])).sum();
    let fullest = largest(layers.iter().map(width));
    let reach = match items.iter().any(|item| item.anchor.is_some()) {
        true => f64::INFINITY,
        // Each tier would push the trunks beside it further out.
        false if shapes.iter().any(|shape| shape.is_bundling) => fullest / 2.0,
        false => fullest + SPARE_WIDTH / 2.0,
    };
    let mut xs = vec![0.0; items.len()];
    for layer in layers {
        settle(items, layer, &mut xs, reach, |item, _| match items[item].anchor {
            Some(x) => (x, ANCHOR_WEIGHT),
            None => (0.0, 1.0),
        });
    }
    for sweep in 0..SWEEPS {
        let is_down = sweep % 2 == 0;
        for step in 0..layers.len() {
            let layer = &layers[if is_down { step } else { layers.len() - 1 - step }];
            settle(items, layer, &mut xs, reach, |item, xs| target_of(items, item, xs, sweep));
        }
    }
    xs.iter_mut().for_each(|x| *x = (*x + 0.25).floor());
    straighten_trunks(items, layers, &mut xs);
    let left = xs.iter().copied().fold(f64::INFINITY, f64::min);
    xs.iter().map(|x| x - left + MARGIN).collect()
}

/// Where an item's wires pull it, and how hard. The first sweeps only follow the layer before, to
/// move far. Later, a wire pulls less the more it slants, so that most end up upright.
fn target_of(items: &[Item], item: usize, xs: &[f64], sweep: usize) -> (f64, f64) {
    let Item { above, below, is_box, anchor, .. } = &items[item];
    if *is_box && let Some(x) = *anchor {
        return (x, ANCHOR_WEIGHT);
    }
    let sides: [&[Link]; 2] = match sweep {
        0 | 2 if !above.is_empty() => [above, &[]],
        1 | 3 if !below.is_empty() => [below, &[]],
        _ => [above, below],
    };
    let (mut sum, mut total) = (xs[item] * 1e-6, 1e-6);
    for link in sides.into_iter().flatten() {
        let target = xs[link.item] + link.there - link.here;
        let stiffness = if *is_box || items[link.item].is_box { 1.0 } else { 4.0 };
        let weight =
            stiffness / if sweep < SWEEPS / 3 { 1.0 } else { 12.0 + (target - xs[item]).abs() };
        (sum, total) = (sum + target * weight, total + weight);
    }
    (sum / total, total)
}

/// Puts a layer as near to its targets as its order and spacing allow: items that would collide are
/// pooled, and move together to their weighted mean. No item starts further than `reach` from 0.
fn settle(
    items: &[Item],
    layer: &[usize],
    xs: &mut [f64],
    reach: f64,
    target_of: impl Fn(usize, &[f64]) -> (f64, f64),
) {
    let mut offsets = vec![0.0; layer.len()];
    // Each pool's first position, its x less that position's offset, and its weight.
    let mut pools: Vec<(usize, f64, f64)> = Vec::with_capacity(layer.len());
    for (position, item) in layer.iter().enumerate() {
        if position > 0 {
            offsets[position] =
                offsets[position - 1] + pitch(&items[layer[position - 1]], &items[*item]);
        }
        let (x, weight) = target_of(*item, xs);
        let mut pool = (position, x - offsets[position], weight);
        while let Some((first, x, weight)) = pools.pop_if(|before| before.1 > pool.1) {
            pool = (first, (x * weight + pool.1 * pool.2) / (weight + pool.2), weight + pool.2);
        }
        pools.push(pool);
    }
    let (mut end, last) = (layer.len(), offsets.last().copied().unwrap_or(0.0));
    for (first, x, _) in pools.into_iter().rev() {
        let x = x.min(reach - last).max(-reach);
        (first..end).for_each(|position| xs[layer[position]] = x + offsets[position]);
        end = first;
    }
}

/// Cuts each trunk into the longest runs that have room at one x, and aligns each run.
fn straighten_trunks(items: &[Item], layers: &[Vec<usize>], xs: &mut [f64]) {
    let mut neighbors = vec![(None, None); items.len()];
    for pair in layers.iter().flat_map(|layer| layer.windows(2)) {
        (neighbors[pair[0]].1, neighbors[pair[1]].0) = (Some(pair[1]), Some(pair[0]));
    }
    let room = |item: usize, xs: &[f64]| {
        let (left, right): (Option<usize>, Option<usize>) = neighbors[item];
        let low = left.map_or(f64::MIN, |left| xs[left] + pitch(&items[left], &items[item]));
        let high = right.map_or(f64::MAX, |right| xs[right] - pitch(&items[item], &items[right]));
        (low.min(xs[item]), high.max(xs[item]))
    };
    // A trunk's places are consecutive items.
    let mut start = items.partition_point(|item| item.is_box);
    while start < items.len() {
        let ((mut low, mut high), mut end) = (room(start, xs), start + 1);
        while items.get(end).is_some_and(|next| next.above[0].item == end - 1) {
            let (next_low, next_high) = room(end, xs);
            if next_low > high || next_high < low {
                break;
            }
            (low, high, end) = (low.max(next_low), high.min(next_high), end + 1);
        }
        let x = xs[start.midpoint(end)].clamp(low, high);
        xs[start..end].fill(x);
        start = end;
    }
}
