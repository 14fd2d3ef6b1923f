//! A layered layout for DAGs with ports, in near linear time.
//!
//! Boxes go in layers, operands above their users. A value that crosses layers runs down one
//! trunk, which takes a place in each and from which all its users branch. `order` then sorts each
//! layer to avoid crossings, and `place` gives each item its x. Given the layout of an earlier
//! phase, all three steps keep what is in both where it was.

mod clusters;
mod detours;
mod layers;
mod order;
mod place;

pub(crate) use clusters::{Cluster, Group};
pub(crate) use detours::Detour;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashMap;
use itertools::Itertools;

/// Trunks may take this many places for each box, and this many more. Past that, the longest
/// values are drawn as direct curves, so that the layout never grows with the square of the DAG.
const PLACES_PER_BOX: usize = 40;
const SPARE_PLACES: usize = 20_000;
/// Ordering and placing so many takes a few seconds.
const MAX_PLACES: usize = 1_000_000;

pub(crate) const MARGIN: f64 = 16.0;

/// The gap below a layer is between these. A wide swing needs more height to stay apart from its
/// neighbours, so the gap grows by one for each `SWING_PER_HEIGHT` that a wire moves sideways.
const MIN_GAP: f64 = 30.0;
const MAX_GAP: f64 = 110.0;
const SWING_PER_HEIGHT: f64 = 12.0;

/// Keeping the earlier places may take this many times the layers. When a phase turns a chain of
/// stores into one `TokenFactor`, the old shape is no help, and the layout starts afresh.
const MAX_STRETCH: usize = 2;

/// A box to be placed. Ports are given by their distance from its left side.
pub(crate) struct Shape {
    pub(crate) width: f64,
    pub(crate) height: f64,
    /// Each wired operand's port, and the box and result that it uses.
    pub(crate) operands: Vec<(f64, (usize, usize))>,
    pub(crate) results: Vec<f64>,
    /// Whether it has so many operands that they share one trunk on their way to it.
    pub(crate) is_bundling: bool,
    /// The shapes of one group follow each other.
    pub(crate) group: Option<Group>,
    /// Each successor's port, and the name of its group.
    pub(crate) successors: Vec<(f64, Box<str>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Point {
    pub(crate) x: f64,
    pub(crate) y: f64,
}

/// A stretch of a value's wire: of its trunk, or the branch to one user.
pub(crate) struct Route {
    pub(crate) value: (usize, usize),
    pub(crate) user: Option<usize>,
    /// The layer that it ends in.
    pub(crate) layer: usize,
    /// From the value to its user. Between points with different x, it curves.
    pub(crate) points: Vec<Point>,
}

pub(crate) struct Layout {
    /// The top left corner of each box.
    pub(crate) corners: Vec<Point>,
    /// The layer of each box.
    pub(crate) layers: Vec<usize>,
    /// The top and the bottom of each layer.
    pub(crate) bands: Vec<(f64, f64)>,
    /// The x of each value's trunk, in each layer from the one below its box.
    pub(crate) trunks: BTreeMap<(usize, usize), Vec<f64>>,
    pub(crate) routes: Vec<Route>,
    /// The points of each wire from a branch to a frame.
    pub(crate) branches: Vec<Vec<Point>>,
    pub(crate) lanes: BTreeMap<Detour, Option<usize>>,
    pub(crate) clusters: Vec<Cluster>,
    pub(crate) size: Point,
}

/// The layout of an earlier phase, and which of its boxes each shape was.
pub(crate) struct Earlier<'a> {
    pub(crate) layout: &'a Layout,
    pub(crate) boxes: Vec<Option<usize>>,
}

/// A box, or a trunk's place in one layer. Boxes come first.
struct Item {
    layer: usize,
    width: f64,
    is_box: bool,
    /// Its x in the earlier layout.
    anchor: Option<f64>,
    above: Vec<Link>,
    below: Vec<Link>,
}

/// A wire to an item in the next layer, with each end's distance from its item's left side.
#[derive(Clone, Copy)]
struct Link {
    item: usize,
    here: f64,
    there: f64,
}

struct Grid {
    items: Vec<Item>,
    /// The first item and the length of each value's trunk.
    trunks: HashMap<(usize, usize), (usize, usize)>,
}

/// `shapes` are in topological order; an operand that comes later closes a cycle.
pub(crate) fn layout(shapes: &[Shape], earlier: Option<&Earlier<'_>>) -> Layout {
    // Groups say where their boxes go, whatever an earlier phase did.
    let (fresh, earlier) = match shapes.iter().any(|shape| shape.group.is_some()) {
        true => (clusters::assign_layers(shapes), None),
        false => (layers::assign(shapes, &vec![None; shapes.len()]), earlier),
    };
    let kept = earlier.map(|Earlier { layout, boxes }| {
        layers::assign(shapes, &boxes.iter().map(|was| Some(layout.layers[(*was)?])).collect_vec())
    });
    let kept = kept.filter(|kept| kept.earlier.len() <= MAX_STRETCH * fresh.earlier.len());
    let (earlier, layers) = (earlier.filter(|_| kept.is_some()), kept.unwrap_or(fresh));
    let mut grid = Grid::new(shapes, &layers.of_boxes);
    earlier.inspect(|earlier| grid.anchor(earlier, &layers.earlier));
    let rows = order::sorted_layers(&grid.items, shapes);
    let xs = place::place(&grid.items, &rows, shapes);

    let mut bands = Vec::new();
    let mut top = MARGIN;
    let groups = clusters::first_layers(shapes, &layers.of_boxes);
    let lanes = detours::assign_lanes(shapes, &layers.of_boxes, &groups);
    for (layer, (row, was)) in rows.iter().zip(&layers.earlier).enumerate() {
        let group = groups.binary_search_by_key(&layer, |(_, first)| *first);
        top += lanes.above[layer] + group.map_or(0.0, |_| clusters::TITLE_ROOM);
        let height = largest(row.iter().filter_map(|item| Some(shapes.get(*item)?.height)));
        let swing = |item: usize, to: &Link| (xs[item] + to.here - xs[to.item] - to.there).abs();
        let swings =
            row.iter().flat_map(|item| grid.items[*item].below.iter().map(|to| swing(*item, to)));
        let gap = (MIN_GAP + largest(swings) / SWING_PER_HEIGHT).min(MAX_GAP).round();
        bands.push((top, top + height));
        top += (height + gap.max(lanes.below[layer] + MARGIN))
            .max(earlier.and_then(|earlier| earlier.layout.pitch(*was)).unwrap_or(0.0));
    }
    let corner = |(layer, x): (&usize, &f64)| Point { x: *x, y: bands[*layer].0 };
    let corners: Vec<Point> = layers.of_boxes.iter().zip(&xs).map(corner).collect();
    let clusters = clusters::frames(shapes, &corners);
    let item_ends = grid.items.iter().zip(&xs).map(|(item, x)| x + item.width);
    let right =
        largest(item_ends.chain(clusters.iter().map(|frame| frame.corner.x + frame.size.x)));
    let trunks = grid.trunks.iter().filter(|(_, (_, length))| *length > 0);
    let branch = |(detour, lane): (&Detour, &Option<usize>)| {
        let Detour::Branch { from, successor, frame } = *detour else { return None };
        let (x, frame) = (xs[from] + shapes[from].successors[successor].0, &clusters[frame]);
        let exit = Point { x, y: bands[layers.of_boxes[from]].1 };
        let end = Point { x: frame.corner.x + (frame.size.x / 2.0).round(), ..frame.corner };
        let turns = lane.iter().flat_map(|lane| detours::turns(exit, end, *lane, right));
        let start = Point { x, y: corners[from].y + shapes[from].height };
        Some([start, exit].into_iter().chain(turns).chain([end]).collect())
    };
    let mut routes = grid.routes(shapes, &xs, &bands);
    for Route { value: (def, port), layer, points, .. } in &mut routes {
        if let Some(Some(lane)) = lanes.of_detours.get(&Detour::Value { def: *def, port: *port })
            && *layer <= layers.of_boxes[*def]
        {
            points.splice(2..2, detours::turns(points[1], points[2], *lane, right));
        }
    }
    let bottom = bands.last().zip(lanes.below.last()).map_or(MARGIN, |(band, room)| band.1 + room);
    Layout {
        branches: lanes.of_detours.iter().filter_map(branch).collect(),
        corners,
        clusters,
        trunks: trunks.map(|(value, &(at, length))| (*value, xs[at..][..length].into())).collect(),
        routes,
        size: Point { x: right + largest(lanes.below.into_iter()) + MARGIN, y: bottom + MARGIN },
        lanes: lanes.of_detours,
        layers: layers.of_boxes,
        bands,
    }
}

fn largest(lengths: impl Iterator<Item = f64>) -> f64 {
    lengths.fold(0.0, f64::max)
}

impl Layout {
    /// From the top of a layer to that of the next.
    fn pitch(&self, layer: isize) -> Option<f64> {
        let layer = usize::try_from(layer).ok()?;
        Some(self.bands.get(layer + 1)?.0 - self.bands[layer].0)
    }
}

impl Grid {
    fn new(shapes: &[Shape], layers: &[usize]) -> Self {
        let item = |layer, width, is_box| Item {
            layer,
            width,
            is_box,
            anchor: None,
            above: Vec::new(),
            below: Vec::new(),
        };
        let items = shapes
            .iter()
            .zip(layers)
            .map(|(shape, layer)| item(*layer, shape.width, true))
            .collect();
        let mut grid = Self { items, trunks: HashMap::new() };

        let wires = || {
            shapes.iter().enumerate().flat_map(|(user, shape)| {
                shape.operands.iter().map(move |operand| (user, *operand))
            })
        };
        // Each value's trunk: its length, and the bundling box that is its only user.
        let mut wanted: HashMap<(usize, usize), (usize, Option<usize>)> = HashMap::new();
        for (user, (_, value)) in wires() {
            let bundler = shapes[user].is_bundling.then_some(user);
            let trunk = wanted.entry(value).or_insert((0, bundler));
            let length = layers[user].saturating_sub(layers[value.0] + 1);
            *trunk = (trunk.0.max(length), trunk.1.filter(|sole| *sole == user));
        }
        let mut wanted = wanted
            .into_iter()
            .sorted_by_key(|(value, (length, _))| (*length, *value))
            .collect_vec();
        let mut budget = MAX_PLACES.min(PLACES_PER_BOX * shapes.len() + SPARE_PLACES);
        for (_, (length, _)) in &mut wanted {
            *length = if *length <= budget { *length } else { 0 };
            budget -= *length;
        }
        // The longest trunk of a bundle is laid, and the others join it. This has where each ends.
        let mut bundles: HashMap<usize, usize> = HashMap::new();
        wanted.sort_by_cached_key(|(_, (length, bundler))| bundler.map(|_| Reverse(*length)));
        for (value, (length, bundler)) in wanted {
            if let Some(end) = bundler.filter(|_| length > 0).and_then(|user| bundles.get(&user)) {
                grid.trunks.insert(value, (end - length, length));
                grid.link(shapes, value, end - length, 0.0);
                continue;
            }
            grid.trunks.insert(value, (grid.items.len(), length));
            for layer in (layers[value.0] + 1..).take(length) {
                grid.items.push(item(layer, 0.0, false));
                grid.link(shapes, value, grid.items.len() - 1, 0.0);
            }
            bundles.extend(bundler.map(|bundler| (bundler, grid.items.len())));
        }
        for (user, (port, value)) in wires() {
            grid.link(shapes, value, user, port);
        }
        grid
    }

    /// `earlier_layers` has the number that each layer had.
    fn anchor(&mut self, earlier: &Earlier<'_>, earlier_layers: &[isize]) {
        let Earlier { layout, boxes } = earlier;
        for (item, was) in self.items.iter_mut().zip(boxes) {
            item.anchor = was.map(|was| layout.corners[was].x);
        }
        for (&(def, port), &(first, length)) in &self.trunks {
            let Some(was) = boxes[def] else { continue };
            let Some(xs) = layout.trunks.get(&(was, port)) else { continue };
            for item in &mut self.items[first..first + length] {
                let depth = earlier_layers[item.layer] - layout.layers[was].cast_signed() - 1;
                item.anchor = usize::try_from(depth).ok().and_then(|depth| xs.get(depth)).copied();
            }
        }
    }

    /// The item and the port at which a value leaves the layer above `layer`, if it gets there.
    fn source(
        &self,
        shapes: &[Shape],
        value: (usize, usize),
        layer: usize,
    ) -> Option<(usize, f64)> {
        let (first, length) = self.trunks[&value];
        match layer.checked_sub(self.items[value.0].layer + 1)? {
            0 => Some((value.0, shapes[value.0].results[value.1])),
            depth => (depth <= length).then_some((first + depth - 1, 0.0)),
        }
    }

    fn link(&mut self, shapes: &[Shape], value: (usize, usize), lower: usize, port: f64) {
        if let Some((upper, source)) = self.source(shapes, value, self.items[lower].layer) {
            self.items[upper].below.push(Link { item: lower, here: source, there: port });
            self.items[lower].above.push(Link { item: upper, here: port, there: source });
        }
    }

    /// Wires run straight through a layer and curve only between two, so none crosses a box.
    fn routes(&self, shapes: &[Shape], xs: &[f64], bands: &[(f64, f64)]) -> Vec<Route> {
        let band = |item: usize| bands[self.items[item].layer];
        let leaving = |(item, port): (usize, f64)| {
            let (x, (top, bottom)) = (xs[item] + port, band(item));
            let start = shapes.get(item).map_or(bottom, |shape| top + shape.height);
            vec![Point { x, y: start }, Point { x, y: bottom }]
        };
        let at_result = |value: (usize, usize)| (value.0, shapes[value.0].results[value.1]);
        let mut routes = Vec::new();
        for (&value, &(first, length)) in self.trunks.iter().sorted_by_key(|(value, _)| **value) {
            let mut points = leaving(at_result(value));
            for (item, &x) in xs.iter().enumerate().skip(first).take(length) {
                points.extend([band(item).0, band(item).1].map(|y| Point { x, y }));
                if self.items[item].below.iter().any(|link| self.items[link.item].is_box) {
                    let points = std::mem::replace(&mut points, leaving((item, 0.0)));
                    routes.push(Route { value, user: None, layer: self.items[item].layer, points });
                }
            }
        }
        for (user, shape) in shapes.iter().enumerate() {
            for &(port, value) in &shape.operands {
                let layer = self.items[user].layer;
                let mut points =
                    leaving(self.source(shapes, value, layer).unwrap_or(at_result(value)));
                points.push(Point { x: xs[user] + port, y: band(user).0 });
                routes.push(Route { value, user: Some(user), layer, points });
            }
        }
        routes
    }
}
