//! Graphviz's DOT, with a table for each box.

use std::fmt::{self, Write};

use hashbrown::HashMap;

use super::card::{Card, Wire, group_title};
use super::markup::Escaped;

/// Graphviz expands `\N` and its kin even in a table.
fn cell_text(text: &str) -> String {
    Escaped(&text.replace('\\', "\\\\")).to_string().replace(']', "&#93;")
}

pub(crate) fn write(cards: &[Card], title: Option<&str>, out: &mut impl Write) -> fmt::Result {
    writeln!(out, "digraph dag {{")?;
    writeln!(out, "  graph [rankdir=BT, labelloc=t, fontname=monospace, fontsize=12];")?;
    writeln!(out, "  node [shape=plain, fontname=monospace, fontsize=10];")?;
    if let Some(title) = title.filter(|title| !title.trim().is_empty()) {
        writeln!(out, "  label=<{}>;", cell_text(&title.chars().take(200).collect::<String>()))?;
    }
    let (mut position, mut clusters) = (0, HashMap::new());
    for members in cards.chunk_by(|card, next| card.group == next.group) {
        let group = members[0].group.as_deref();
        if let Some(name) = group {
            clusters.insert(name, position);
            // The picture is laid out upside down, and Graphviz refuses an empty label.
            writeln!(out, "  subgraph cluster{position} {{")?;
            let name = cell_text(&group_title(name));
            writeln!(out, "  graph [label=<{name} >, labelloc=b, labeljust=l, style=rounded];")?;
        }
        for card in members {
            write!(out, "  n{position} [label=<")?;
            write_table(card, out)?;
            writeln!(out, ">];")?;
            position += 1;
        }
        group.map_or(Ok(()), |_| writeln!(out, "  }}"))?;
    }
    for (user, card) in cards.iter().enumerate() {
        for (number, (def, port)) in
            card.operands.iter().enumerate().filter_map(|(at, value)| Some((at, (*value)?)))
        {
            let style = match cards[def].results[port].wire {
                Wire::Value => "",
                Wire::Chain => " [color=blue, style=dashed]",
                Wire::Glue => " [color=red, style=bold]",
            };
            writeln!(out, "  n{user}:i{number}:n -> n{def}:o{port}:s{style};")?;
        }
        for name in &card.successors {
            let Some(&first) = clusters.get(&**name) else { continue };
            // Graphviz cannot end an edge at the frame that it starts in.
            let is_own = card.group.as_ref() == Some(name);
            let frame = if is_own { String::new() } else { format!(", ltail=cluster{first}") };
            let style =
                format!("dir=back, color=forestgreen, style=bold, constraint={}", first > user);
            writeln!(out, "  compound=true; n{first} -> n{user} [{style}{frame}];")?;
        }
    }
    writeln!(out, "}}")
}

fn write_table(card: &Card, out: &mut impl Write) -> fmt::Result {
    let border = if card.is_root { 3 } else { 1 };
    let style = if card.is_shown { "" } else { r#" style="dashed""# };
    write!(
        out,
        r#"<table border="{border}" cellborder="0" cellspacing="0" cellpadding="0"{style}>"#
    )?;
    write_ports('i', (0..card.operands.len()).map(|number| number.to_string()), out)?;
    let root = if card.is_root { " (root)" } else { "" };
    write!(
        out,
        r#"<tr><td cellpadding="4" balign="left">{} <b>{}</b>{root}"#,
        card.id,
        cell_text(&card.name)
    )?;
    card.rows.iter().try_for_each(|row| write!(out, "<br/>{}", cell_text(row)))?;
    write!(out, "</td></tr>")?;
    write_ports('o', card.results.iter().map(|port| cell_text(&port.label)), out)?;
    write!(out, "</table>")
}

fn write_ports(
    kind: char,
    labels: impl ExactSizeIterator<Item = String>,
    out: &mut impl Write,
) -> fmt::Result {
    if labels.len() == 0 {
        return Ok(());
    }
    write!(
        out,
        r#"<tr><td><table border="0" cellborder="1" cellspacing="0" cellpadding="2"><tr>"#
    )?;
    for (number, label) in labels.enumerate() {
        write!(out, r#"<td port="{kind}{number}">{label}</td>"#)?;
    }
    write!(out, "</tr></table></td></tr>")
}
