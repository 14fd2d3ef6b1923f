//! How large a card's box is, and where its ports are.

use super::card::{Card, group_title};
use super::layout::{Group, Shape};
use super::markup::columns;

/// A character's width as a share of the font's size, with some room for wider fonts.
const ADVANCE: f64 = 0.61;
pub(crate) const PADDING: f64 = 7.0;
pub(crate) const PORTS_HEIGHT: f64 = 14.0;
const NAME_HEIGHT: f64 = 20.0;
pub(crate) const ROW_HEIGHT: f64 = 13.0;
pub(crate) const ROOT_MARK: &str = " (root)";

pub(crate) fn text_width(columns: usize, font_size: f64) -> f64 {
    (columns as f64 * font_size * ADVANCE).ceil() + 2.0 * PADDING
}

/// The middle of one of `count` equal cells.
pub(crate) fn port_x(width: f64, number: usize, count: usize) -> f64 {
    (width * (number as f64 + 0.5) / count as f64).round()
}

pub(crate) fn ports_height(count: usize) -> f64 {
    if count == 0 { 0.0 } else { PORTS_HEIGHT }
}

/// A box that is bundling has one port for all its operands, which says how many they are.
pub(crate) fn shape(card: &Card, is_bundling: bool) -> Shape {
    let (operands, results) = (card.operands.len(), card.results.len());
    let (ports, label) = match is_bundling {
        true => (1, format!("{operands} operands")),
        false => (operands, operands.to_string()),
    };
    let name =
        card.id.len() + 1 + columns(&card.name) + if card.is_root { ROOT_MARK.len() } else { 0 };
    let widest_type = card.results.iter().map(|port| port.label.len()).max().unwrap_or(0);
    let widths = [
        text_width(name, 12.0),
        text_width(card.rows.iter().map(|row| columns(row)).max().unwrap_or(0), 11.0),
        text_width(label.len(), 10.0) * ports as f64,
        text_width(widest_type, 10.0) * results as f64,
    ];
    let width = widths.into_iter().fold(0.0, f64::max);
    let rows = if card.rows.is_empty() { 0.0 } else { ROW_HEIGHT * card.rows.len() as f64 + 1.0 };
    let wired = card.operands.iter().enumerate();
    Shape {
        width,
        height: ports_height(operands) + NAME_HEIGHT + rows + ports_height(results),
        operands: wired
            .filter_map(|(at, value)| Some((port_x(width, at % ports, ports), (*value)?)))
            .collect(),
        is_bundling,
        group: card.group.as_deref().map(|name| Group {
            name: name.into(),
            title_width: text_width(columns(&group_title(name)), 12.0),
        }),
        successors: (results..)
            .zip(&card.successors)
            .map(|(at, name)| {
                (port_x(width, at, results + card.successors.len()), name.as_str().into())
            })
            .collect(),
        results: (0..results).map(|at| port_x(width, at, results)).collect(),
    }
}
