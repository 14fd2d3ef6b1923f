//! Giving each box its layer.

use hashbrown::HashMap;
use itertools::Itertools;

use super::Shape;

/// A layer takes this many boxes, or twice the root of their number if that is more, so that no
/// picture is one line that is many screens long.
const MIN_LAYER_BOXES: usize = 24;
/// A bundling box's operands stand in tiers of this many, or of half the root of their number.
const MIN_TIER_BOXES: usize = 6;
/// A tier has room for what only its boxes use, up to this many layers.
const MAX_TIER_LAYERS: isize = 6;

pub(super) struct Layers {
    pub(super) of_boxes: Vec<usize>,
    /// For each layer, the number that it had in the earlier layout, which may be out of its range.
    pub(super) earlier: Vec<isize>,
}

/// Each box as low as its users allow, and one without users as high as its operands allow. A box
/// that had a layer goes no lower than that.
pub(super) fn assign(shapes: &[Shape], had: &[Option<usize>]) -> Layers {
    let defs = |user| defs(shapes, user);
    let had = |at: usize| had[at].map(usize::cast_signed);
    let mut layers = vec![0; shapes.len()];
    for user in 0..shapes.len() {
        let below_operands = || defs(user).map(|def| layers[def] + 1).max();
        layers[user] = had(user).or_else(below_operands).unwrap_or(0);
    }
    let heights = own_heights(shapes);
    let mut room = Room::new(MIN_LAYER_BOXES.max(2 * shapes.len().isqrt()));
    let mut lowest: Vec<Option<isize>> = (0..shapes.len()).map(had).collect();
    for user in (0..shapes.len()).rev() {
        layers[user] = room.take(lowest[user].unwrap_or(layers[user]));
        let tier_boxes = MIN_TIER_BOXES.max(shapes[user].operands.len().isqrt() / 2);
        let tier_layers = defs(user).map(|def| heights[def]).max().unwrap_or(0);
        let tiers = defs(user).rev().enumerate().map(|(at, def)| (at / tier_boxes, def));
        for (tier, def) in tiers {
            let lift = if shapes[user].is_bundling { tier.cast_signed() * tier_layers } else { 0 };
            let above = layers[user] - 1 - lift;
            lowest[def] = Some(lowest[def].map_or(above, |known| known.min(above)));
        }
    }

    // A layer that a phase has emptied keeps the boxes above it in their places. Too many such
    // layers would leave more wire than graph.
    let mut earlier = layers.iter().copied().sorted().dedup().collect_vec();
    if let [first, .., last] = earlier[..]
        && 2 * (last.abs_diff(first) + 1) <= 3 * earlier.len()
    {
        earlier = (first..=last).collect();
    }
    let of_boxes =
        layers.iter().map(|layer| earlier.partition_point(|known| known < layer)).collect();
    Layers { of_boxes, earlier }
}

/// The boxes that one uses, but for those that close a cycle.
fn defs(shapes: &[Shape], user: usize) -> impl DoubleEndedIterator<Item = usize> {
    shapes[user].operands.iter().map(|(_, (def, _))| *def).filter(move |def| *def < user)
}

/// How many layers each box takes, with the operands that only it uses.
fn own_heights(shapes: &[Shape]) -> Vec<isize> {
    let mut use_counts = vec![0; shapes.len()];
    (0..shapes.len()).flat_map(|user| defs(shapes, user)).for_each(|def| use_counts[def] += 1);
    let mut heights = vec![0; shapes.len()];
    for user in 0..shapes.len() {
        let own = defs(shapes, user).filter(|def| use_counts[*def] == 1).map(|def| heights[def]);
        heights[user] = MAX_TIER_LAYERS.min(1 + own.max().unwrap_or(0));
    }
    heights
}

/// How many more boxes each layer takes.
struct Room {
    limit: usize,
    counts: HashMap<isize, usize>,
    /// Where the last box went that asked for each layer. All between the two are full.
    overflow: HashMap<isize, isize>,
}

impl Room {
    fn new(limit: usize) -> Self {
        Self { limit, counts: HashMap::new(), overflow: HashMap::new() }
    }

    /// The first layer from `wanted` upwards that is not full.
    fn take(&mut self, wanted: isize) -> isize {
        let layer = self.overflow.entry(wanted).or_insert(wanted);
        while self.counts.get(layer) == Some(&self.limit) {
            *layer -= 1;
        }
        *self.counts.entry(*layer).or_default() += 1;
        *layer
    }
}
