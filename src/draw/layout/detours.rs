//! The wires that cannot run down through the layers: those that close a cycle, and branches. Each
//! goes round the right of the picture, in a lane that it shares with no wire that it would touch.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashMap;
use itertools::Itertools;

use super::{Point, Shape};

/// From the boxes to the first lane, which is outside a frame, and from each lane to the next.
const CLEARANCE: f64 = 14.0;
const LANE_PITCH: f64 = 6.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Detour {
    /// From a box's result to all its users that are not below it.
    Value { def: usize, port: usize },
    /// From one of a box's successors to the frame at this position.
    Branch { from: usize, successor: usize, frame: usize },
}

pub(super) struct Lanes {
    /// A branch to the very next layer needs no lane.
    pub(super) of_detours: BTreeMap<Detour, Option<usize>>,
    /// The room that each layer needs above it and below it, for the wires that turn there.
    pub(super) above: Vec<f64>,
    pub(super) below: Vec<f64>,
}

/// How far a wire in this lane keeps from the boxes, on every side.
pub(super) fn clearance(lane: usize) -> f64 {
    CLEARANCE + LANE_PITCH * lane as f64
}

/// `groups` has the name and the first layer of each.
pub(super) fn assign_lanes(shapes: &[Shape], layers: &[usize], groups: &[(&str, usize)]) -> Lanes {
    let frames: HashMap<&str, usize> = groups.iter().map(|(name, _)| *name).zip(0..).collect();
    // The layer that each detour leaves, and those that it enters.
    let mut ends: BTreeMap<Detour, (usize, Vec<usize>)> = BTreeMap::new();
    for (at, shape) in shapes.iter().enumerate() {
        let values = shape.operands.iter().map(|(_, value)| *value);
        for (def, port) in values.filter(|(def, _)| layers[*def] >= layers[at]) {
            let value = ends.entry(Detour::Value { def, port });
            value.or_insert((layers[def], Vec::new())).1.push(layers[at]);
        }
        for (successor, (_, name)) in shape.successors.iter().enumerate() {
            let Some(&frame) = frames.get(&**name) else { continue };
            let branch = Detour::Branch { from: at, successor, frame };
            ends.insert(branch, (layers[at], vec![groups[frame].1]));
        }
    }
    // Gap `n` lies above layer `n`. A wire that ends higher comes first, and so gets an inner lane.
    let spans = ends.into_iter().map(|(detour, (left, entered))| {
        let highest = entered.iter().copied().min().unwrap_or(left);
        (highest.max(left + 1), Reverse(highest.min(left + 1)), detour, left, entered)
    });
    let room = vec![0.0; layers.iter().max().map_or(0, |last| last + 1)];
    let mut lanes = Lanes { of_detours: BTreeMap::new(), above: room.clone(), below: room };
    let mut last_gaps: Vec<usize> = Vec::new();
    for (last, Reverse(first), detour, left, entered) in spans.sorted() {
        if first == last {
            lanes.of_detours.insert(detour, None);
            continue;
        }
        let lane = last_gaps.iter().position(|gap| *gap < first).unwrap_or(last_gaps.len());
        last_gaps.resize(last_gaps.len().max(lane + 1), 0);
        last_gaps[lane] = last;
        lanes.of_detours.insert(detour, Some(lane));
        lanes.below[left] = lanes.below[left].max(clearance(lane));
        for layer in entered {
            lanes.above[layer] = lanes.above[layer].max(clearance(lane));
        }
    }
    lanes
}

/// The turns of a wire from `exit`, at the bottom of a layer, to `end`. The boxes stop at `right`.
pub(super) fn turns(exit: Point, end: Point, lane: usize, right: f64) -> [Point; 4] {
    let (x, below, above) =
        (right + clearance(lane), exit.y + clearance(lane), end.y - clearance(lane));
    [(exit.x, below), (x, below), (x, above), (end.x, above)].map(|(x, y)| Point { x, y })
}
