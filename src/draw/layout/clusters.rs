//! Groups of boxes. Each has layers of its own, below those of the group before it, so that a frame
//! around its boxes holds no other.

use super::layers::{self, Layers};
use super::{Point, Shape, largest};

/// Between a frame and its boxes. It is less than the picture's margin.
const FRAME_PADDING: f64 = 10.0;
/// What a frame needs above its first layer, for its title.
pub(super) const TITLE_ROOM: f64 = 24.0;

#[derive(Clone, PartialEq)]
pub(crate) struct Group {
    pub(crate) name: Box<str>,
    pub(crate) title_width: f64,
}

/// The frame around a group.
pub(crate) struct Cluster {
    pub(crate) name: Box<str>,
    pub(crate) corner: Point,
    pub(crate) size: Point,
}

/// Each run of shapes that have the same group or none, with the position of its first.
fn runs(shapes: &[Shape]) -> impl Iterator<Item = (usize, &[Shape])> {
    let runs = shapes.chunk_by(|shape, next| shape.group == next.group);
    runs.scan(0, |end, run| Some((std::mem::replace(end, *end + run.len()), run)))
}

/// Gives each group its layers as if it were the whole graph.
pub(super) fn assign_layers(shapes: &[Shape]) -> Layers {
    let (mut of_boxes, mut count) = (Vec::new(), 0);
    for (first, run) in runs(shapes) {
        let within = |&(port, (def, result)): &(f64, (usize, usize))| {
            Some((port, (def.checked_sub(first)?, result)))
        };
        let alone = |shape: &Shape| Shape {
            operands: shape.operands.iter().filter_map(within).collect(),
            results: Vec::new(),
            group: None,
            successors: Vec::new(),
            ..*shape
        };
        let own =
            layers::assign(&run.iter().map(alone).collect::<Vec<_>>(), &vec![None; run.len()]);
        // A branch ends its block, even if it needs nothing of it.
        let place = |(shape, layer): (&Shape, &usize)| {
            let is_branch = shape.results.is_empty() && !shape.successors.is_empty();
            count + if is_branch { own.earlier.len() - 1 } else { *layer }
        };
        of_boxes.extend(run.iter().zip(&own.of_boxes).map(place));
        count += own.earlier.len();
    }
    Layers { of_boxes, earlier: (0..count.cast_signed()).collect() }
}

/// The name and the first layer of each group, in order.
pub(super) fn first_layers<'a>(shapes: &'a [Shape], layers: &[usize]) -> Vec<(&'a str, usize)> {
    let start = |(first, run): (usize, &'a [Shape])| {
        Some((&*run[0].group.as_ref()?.name, *layers[first..][..run.len()].iter().min()?))
    };
    runs(shapes).filter_map(start).collect()
}

pub(super) fn frames(shapes: &[Shape], corners: &[Point]) -> Vec<Cluster> {
    let frame = |(first, run): (usize, &[Shape])| {
        let Group { name, title_width } = run[0].group.clone()?;
        let boxes = || run.iter().zip(&corners[first..]);
        let left = boxes().map(|(_, corner)| corner.x).reduce(f64::min)? - FRAME_PADDING;
        let top = boxes().map(|(_, corner)| corner.y).reduce(f64::min)? - TITLE_ROOM;
        let right = largest(boxes().map(|(shape, corner)| corner.x + shape.width)) + FRAME_PADDING;
        let bottom = largest(boxes().map(|(shape, corner)| corner.y + shape.height));
        let size = Point { x: title_width.max(right - left), y: bottom + FRAME_PADDING - top };
        Some(Cluster { name, corner: Point { x: left, y: top }, size })
    };
    runs(shapes).filter_map(frame).collect()
}
