//! A layered layout for DAGs with ports, in near linear time.
//!
//! Boxes go in layers, operands above their users. A value that crosses layers runs down one
//! trunk, which takes a place in each and from which all its users branch. `order` then sorts each
//! layer to avoid crossings, and `place` gives each item its x.

mod order;
mod place;

use hashbrown::HashMap;
use itertools::Itertools;

/// Trunks may take this many places for each box, and this many more. Past that, the longest
/// values are drawn as direct curves, so that the layout never grows with the square of the DAG.
const PLACES_PER_BOX: usize = 40;
const SPARE_PLACES: usize = 20_000;

pub(super) const MARGIN: f64 = 16.0;

/// A box to be placed. Ports are given by their distance from its left side.
pub(super) struct Shape {
    pub(super) width: f64,
    pub(super) height: f64,
    /// Each wired operand's port, and the box and result that it uses.
    pub(super) operands: Vec<(f64, (usize, usize))>,
    pub(super) results: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Point {
    pub(super) x: f64,
    pub(super) y: f64,
}

/// A stretch of a value's wire: of its trunk, or the branch to one user.
pub(super) struct Route {
    pub(super) value: (usize, usize),
    pub(super) user: Option<usize>,
    /// The layer that it ends in.
    pub(super) layer: usize,
    /// From top to bottom. Between points with different x, it curves.
    pub(super) points: Vec<Point>,
}

pub(super) struct Layout {
    /// The top left corner of each box.
    pub(super) corners: Vec<Point>,
    pub(super) routes: Vec<Route>,
    pub(super) size: Point,
}

/// A box, or a trunk's place in one layer. Boxes come first.
struct Item {
    layer: usize,
    width: f64,
    is_box: bool,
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
pub(super) fn layout(shapes: &[Shape]) -> Layout {
    let grid = Grid::new(shapes);
    let layers = order::sorted_layers(&grid.items, shapes);
    let xs = place::place(&grid.items, &layers);

    // A wide swing needs more height to stay apart from its neighbours.
    let mut bands = Vec::new();
    let mut top = MARGIN;
    for layer in &layers {
        let height = layer
            .iter()
            .filter_map(|item| shapes.get(*item))
            .map(|it| it.height)
            .fold(0.0, f64::max);
        let swing = |item: &usize| {
            grid.items[*item]
                .below
                .iter()
                .map(|it| (xs[*item] + it.here - xs[it.item] - it.there).abs())
                .fold(0.0, f64::max)
        };
        bands.push((top, top + height));
        top +=
            height + (30.0 + layer.iter().map(swing).fold(0.0, f64::max) / 12.0).min(110.0).round();
    }
    let corners: Vec<Point> =
        (0..shapes.len()).map(|at| Point { x: xs[at], y: bands[grid.items[at].layer].0 }).collect();
    let right = grid.items.iter().zip(&xs).map(|(item, x)| x + item.width).fold(0.0, f64::max);
    let size = Point { x: right + MARGIN, y: bands.last().map_or(MARGIN, |band| band.1) + MARGIN };
    Layout { routes: grid.routes(shapes, &xs, &bands), corners, size }
}

/// Each box as low as its users allow, and one without users as high as its operands allow.
fn layers_of(shapes: &[Shape]) -> Vec<usize> {
    let defs =
        |user: usize| shapes[user].operands.iter().map(|it| it.1.0).filter(move |def| *def < user);
    let mut layers = vec![0; shapes.len()];
    for user in 0..shapes.len() {
        layers[user] = defs(user).map(|def| layers[def] + 1).max().unwrap_or(0);
    }
    let mut highest_user = vec![usize::MAX; shapes.len()];
    for user in (0..shapes.len()).rev() {
        if highest_user[user] != usize::MAX {
            layers[user] = highest_user[user] - 1;
        }
        defs(user).for_each(|def| highest_user[def] = highest_user[def].min(layers[user]));
    }
    layers
}

impl Grid {
    fn new(shapes: &[Shape]) -> Self {
        let layers = layers_of(shapes);
        let item = |layer, width, is_box| Item {
            layer,
            width,
            is_box,
            above: Vec::new(),
            below: Vec::new(),
        };
        let items = shapes
            .iter()
            .zip(&layers)
            .map(|(shape, layer)| item(*layer, shape.width, true))
            .collect();
        let mut grid = Self { items, trunks: HashMap::new() };

        let wires = || {
            shapes
                .iter()
                .enumerate()
                .flat_map(|(user, it)| it.operands.iter().map(move |it| (user, *it)))
        };
        let mut lengths: HashMap<(usize, usize), usize> = HashMap::new();
        for (user, (_, value)) in wires() {
            let length = lengths.entry(value).or_default();
            *length = layers[user].saturating_sub(layers[value.0] + 1).max(*length);
        }
        let mut budget = PLACES_PER_BOX * shapes.len() + SPARE_PLACES;
        for (value, length) in
            lengths.into_iter().sorted_by_key(|(value, length)| (*length, *value))
        {
            let length = if length <= budget { length } else { 0 };
            budget -= length;
            grid.trunks.insert(value, (grid.items.len(), length));
            for layer in (layers[value.0] + 1..).take(length) {
                grid.items.push(item(layer, 0.0, false));
                grid.link(shapes, value, grid.items.len() - 1, 0.0);
            }
        }
        for (user, (port, value)) in wires() {
            grid.link(shapes, value, user, port);
        }
        grid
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
        for (&value, &(first, length)) in self.trunks.iter().sorted() {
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
