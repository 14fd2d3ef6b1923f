//! SVG, from our own layout.

use std::fmt::{self, Write};

use itertools::Itertools;

use super::card::{Card, Wire, group_title};
use super::layout::{Cluster, Layout, MARGIN, Point, Route, Shape, layout};
use super::markup::{Escaped, columns};
use super::shape::{
    PADDING, PORTS_HEIGHT, ROOT_MARK, ROW_HEIGHT, port_x, ports_height, shape, text_width,
};

pub(crate) const STYLE: &str = include_str!("svg.css");

const TITLE_HEIGHT: f64 = 24.0;
/// Like a frame's, it is not in the style sheet, which every picture carries.
const BRANCH_STYLE: &str = r#"style="stroke:#1a7f37;stroke-width:2""#;

pub(crate) fn write_document(
    cards: &[Card],
    title: Option<&str>,
    out: &mut impl Write,
) -> fmt::Result {
    let picture = Picture::new(cards);
    let top = if title.is_some() { TITLE_HEIGHT } else { 0.0 };
    let title_width = title.map_or(0.0, |title| text_width(columns(title), 12.0) + 2.0 * MARGIN);
    let (width, height, top) =
        (picture.layout.size.x.max(title_width), picture.layout.size.y + top, 0.0 - top);
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" class="sdag" width="{width}" height="{height}" viewBox="0 {top} {width} {height}">"#
    )?;
    writeln!(out, "<style>\n{STYLE}</style>")?;
    writeln!(out, r##"<rect y="{top}" width="{width}" height="{height}" fill="#fff"/>"##)?;
    if let Some(title) = title {
        writeln!(out, r#"<text class="name" x="{MARGIN}" y="-2">{}</text>"#, Escaped(title))?;
    }
    picture.write(out)?;
    writeln!(out, "</svg>")
}

struct Picture<'a> {
    cards: &'a [Card],
    shapes: Vec<Shape>,
    layout: Layout,
}

impl<'a> Picture<'a> {
    fn new(cards: &'a [Card]) -> Self {
        let shapes: Vec<Shape> = cards.iter().map(|card| shape(card, false)).collect();
        Self { cards, layout: layout(&shapes, None), shapes }
    }

    fn write(&self, out: &mut impl Write) -> fmt::Result {
        self.layout.clusters.iter().try_for_each(|cluster| write_cluster(cluster, out))?;
        self.layout.routes.iter().try_for_each(|route| self.write_route(route, out))?;
        for value in self.layout.routes.iter().map(|route| route.value).unique() {
            let (corner, shape) = (self.layout.corners[value.0], &self.shapes[value.0]);
            let (x, y) = (corner.x + shape.results[value.1] - 3.0, corner.y + shape.height + 7.0);
            writeln!(
                out,
                r#"<path class="{} head" d="M{x} {y}l3-6 3 6"/>"#,
                self.wire_class(value)
            )?;
        }
        for points in &self.layout.branches {
            let Some(&Point { x, y }) = points.last() else { continue };
            write!(out, r#"<path class="wire" {BRANCH_STYLE}"#)?;
            write_points(points, out)?;
            writeln!(
                out,
                r#"<path class="wire" {BRANCH_STYLE} d="M{} {}l4 7 4-7"/>"#,
                x - 4.0,
                y - 8.0
            )?;
        }
        (0..self.cards.len()).try_for_each(|position| self.write_card(position, out))
    }

    fn wire_class(&self, (def, port): (usize, usize)) -> &'static str {
        match self.cards[def].results[port].wire {
            Wire::Value => "wire",
            Wire::Chain => "wire chain",
            Wire::Glue => "wire glue",
        }
    }

    fn write_route(&self, route: &Route, out: &mut impl Write) -> fmt::Result {
        let Route { value, user, layer, points } = route;
        let (class, def) = (self.wire_class(*value), &self.cards[value.0].id);
        write!(
            out,
            r#"<path class="{class}" data-def="{def}" data-port="{}" data-layer="{layer}""#,
            value.1
        )?;
        user.map_or(Ok(()), |user| write!(out, r#" data-user="{}""#, self.cards[user].id))?;
        write_points(points, out)
    }

    fn write_card(&self, position: usize, out: &mut impl Write) -> fmt::Result {
        let (card, Point { x, y }) = (&self.cards[position], self.layout.corners[position]);
        let Shape { width, height, .. } = self.shapes[position];
        let class = ["node"].into_iter().chain(card.marks()).join(" ");
        write!(out, r#"<g class="{class}" data-id="{}" transform="translate({x} {y})">"#, card.id)?;
        if card.is_shown {
            write!(out, "<title>{}</title>", Escaped(&card.line))?;
        }
        write!(out, r#"<rect class="box" width="{width}" height="{height}" rx="4"/>"#)?;

        let top = ports_height(card.operands.len());
        let numbers = (0..card.operands.len()).map(|number| number.to_string());
        write_ports(numbers, width, (0.0, top), out)?;
        let root = if card.is_root { ROOT_MARK } else { "" };
        let (id, name) = (&card.id, Escaped(&card.name));
        write!(
            out,
            r#"<text x="{PADDING}" y="{}">{id} <tspan class="name">{name}</tspan>{root}</text>"#,
            top + 14.0
        )?;
        for (row, text) in (1..).zip(&card.rows) {
            let y = top + 15.0 + f64::from(row) * ROW_HEIGHT;
            write!(out, r#"<text class="row" x="{PADDING}" y="{y}">{}</text>"#, Escaped(text))?;
        }
        let bottom = height - PORTS_HEIGHT;
        write_ports(
            card.results.iter().map(|port| port.label.clone()),
            width,
            (bottom, bottom),
            out,
        )?;
        writeln!(out, "</g>")
    }
}

/// Ends a `<path` with its course.
fn write_points(points: &[Point], out: &mut impl Write) -> fmt::Result {
    // Whole numbers print much faster as integers.
    let whole = |point: &Point| (point.x as i64, point.y as i64);
    let (mut x, mut y) = whole(&points[0]);
    write!(out, r#" d="M{x} {y}"#)?;
    for (at, (next_x, next_y)) in points.iter().map(whole).enumerate().skip(1) {
        let goes_on = points.get(at + 1).is_some_and(|after| whole(after).0 == x);
        let middle = y.midpoint(next_y);
        match next_x == x {
            true if goes_on || next_y == y => continue,
            true => write!(out, "V{next_y}")?,
            false => write!(out, "C{x} {middle} {next_x} {middle} {next_x} {next_y}")?,
        }
        (x, y) = (next_x, next_y);
    }
    writeln!(out, r#""/>"#)
}

fn write_cluster(Cluster { name, corner, size }: &Cluster, out: &mut impl Write) -> fmt::Result {
    write!(out, r#"<g class="cluster" transform="translate({} {})">"#, corner.x, corner.y)?;
    write!(
        out,
        r##"<rect width="{}" height="{}" rx="8" fill="#f3f5f8" stroke="#afb8c1"/>"##,
        size.x, size.y
    )?;
    let title = group_title(name);
    writeln!(out, r#"<text class="name" x="{PADDING}" y="16">{}</text></g>"#, Escaped(&title))
}

/// A row of cells from `top` down, with a rule across the box at `rule`.
fn write_ports(
    labels: impl ExactSizeIterator<Item = String>,
    width: f64,
    (top, rule): (f64, f64),
    out: &mut impl Write,
) -> fmt::Result {
    let count = labels.len();
    if count == 0 {
        return Ok(());
    }
    write!(out, r#"<path class="rule" d="M0 {rule}H{width}"#)?;
    (1..count).try_for_each(|at| {
        write!(out, "M{} {top}v{PORTS_HEIGHT}", (width * at as f64 / count as f64).round())
    })?;
    write!(out, r#""/>"#)?;
    labels.enumerate().try_for_each(|(at, label)| {
        write!(
            out,
            r#"<text class="port" x="{}" y="{}">{}</text>"#,
            port_x(width, at, count),
            top + 11.0,
            Escaped(&label)
        )
    })
}
