//! What people have in hand when they start a trace.

use std::str::FromStr;

use selection_dag::{Dump, History, Label, Node, Payload};

#[derive(Clone)]
pub(super) enum Start {
    Node(Label),
    Place(Place),
}

#[derive(Clone)]
pub(super) enum Place {
    Register(u32),
    /// A file, which may be empty or have more or fewer folders than in the log, a line, and perhaps a column.
    Source(String, u32, Option<u32>),
}

impl FromStr for Start {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // Machine code writes a register's class after it: `%5:gr64`.
        let register = text
            .strip_prefix('%')
            .and_then(|name| name.trim_start_matches("vreg").split(':').next()?.parse().ok());
        let source = || {
            split_location(text)
                .map(|(file, line, column)| Place::Source(file.into(), line, column))
        };
        let place = register.map(Place::Register).or_else(source).map(Self::Place);
        place.or(text.parse().ok().map(Self::Node)).ok_or(
            "expected a node id such as `t7` or `0x55e1007204e0`, a virtual register such as `%5`, \
             or a source line such as `f.c:12`",
        )
    }
}

/// location := file ":" line [":" column]
fn split_location(text: &str) -> Option<(&str, u32, Option<u32>)> {
    let split = |text| {
        str::rsplit_once(text, ':').and_then(|(head, number)| Some((head, number.parse().ok()?)))
    };
    let (start, last) = split(text)?;
    Some(split(start).map_or((start, last, None), |(file, line)| (file, line, Some(last))))
}

impl Place {
    /// Its nodes in the first dump of the block that has any.
    pub(super) fn nodes_in(&self, history: &History) -> Vec<Label> {
        let in_dump = |dump: &Dump| {
            let nodes = dump.dag().nodes().filter_map(|node| self.node_for(node)?.label());
            let mut labels: Vec<Label> = nodes.collect();
            labels.sort();
            labels.dedup();
            labels
        };
        history.dumps().iter().map(in_dump).find(|labels| !labels.is_empty()).unwrap_or_default()
    }

    /// The node to trace, if `node` has to do with the place.
    fn node_for<'a>(&self, node: Node<'a>) -> Option<Node<'a>> {
        match self {
            // An owner can spell its ids so.
            Self::Register(number)
                if node.label().is_some_and(|id| id.to_string() == format!("%{number}")) =>
            {
                Some(node)
            }
            Self::Register(number) => {
                let Payload::Register(register) = node.operand_node(1)?.payload()? else {
                    return None;
                };
                match node.name() {
                    _ if register.virtual_number() != Some(*number) => None,
                    // A constant has no id to follow.
                    "CopyToReg" => {
                        node.operand_node(2).filter(|value| value.label().is_some()).or(Some(node))
                    }
                    "CopyFromReg" => Some(node),
                    _ => None,
                }
            }
            Self::Source(file, line, column) => {
                // An inlined node is of its own line, and of the line of each call.
                let places = node.location_text()?.split(" @[ ");
                let mut places =
                    places.filter_map(|place| split_location(place.trim_end_matches([' ', ']'])));
                let is_wanted = |(path, own_line, own_column): (&str, u32, Option<u32>)| {
                    is_same_file(path, file)
                        && own_line == *line
                        && column.is_none_or(|column| own_column == Some(column))
                };
                places.any(is_wanted).then_some(node)
            }
        }
    }

    /// `some_location` is one that the log has.
    pub(super) fn why_not_found(&self, some_location: Option<String>) -> String {
        match self {
            Self::Register(number) => format!(
                "no selected DAG copies to or from %{number}\n  a DAG only names the registers that \
                 enter or leave its block; the others are numbered after selection"
            ),
            Self::Source(file, line, _) => {
                let hint = match some_location {
                    Some(location) => {
                        format!("the locations that -g gave are others, such as {location}")
                    }
                    None => "nodes have locations only if the module was compiled with -g".into(),
                };
                format!("no selected DAG has a node from {file}:{line}\n  {hint}")
            }
        }
    }
}

/// Whether one path is the end of the other. A log has a file as the compiler was given it.
fn is_same_file(a: &str, b: &str) -> bool {
    let [a, b] =
        [a, b].map(|path| path.rsplit(['/', '\\']).filter(|name| !matches!(*name, "" | ".")));
    a.zip(b).all(|(a, b)| a == b)
}
