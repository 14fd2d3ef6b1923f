//! Geometry is checked on the SVG text itself.

use std::collections::HashMap;

use itertools::Itertools;
use proptest::prelude::*;
use selection_dag::*;
use serde_json::Value as Json;

use crate::random::{build, recipes};
use crate::seeded;
use crate::support::{page_data, samples};
use crate::{parse, read};

fn attribute<'a>(element: &'a str, name: &str) -> Option<&'a str> {
    element.split_once(&format!(" {name}=\""))?.1.split('"').next()
}

fn numbers(text: &str) -> Vec<i64> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect()
}

struct Box {
    area: [i64; 4],
    operands: Vec<(i64, i64)>,
    results: Vec<(i64, i64)>,
}

fn parse_box(element: &str) -> Box {
    let number = |element, name| numbers(attribute(element, name).unwrap())[0];
    let corner = numbers(attribute(element, "transform").unwrap());
    let (right, bottom) =
        (corner[0] + number(element, "width"), corner[1] + number(element, "height"));
    let ports = |is_top: bool, y: i64| {
        let labels = element
            .split("<text class=\"port\"")
            .skip(1)
            .filter(|label| (number(label, "y") < 14) == is_top);
        labels.map(|label| (corner[0] + number(label, "x"), y)).collect()
    };
    Box {
        area: [corner[0], corner[1], right, bottom],
        operands: ports(true, corner[1]),
        results: ports(false, bottom),
    }
}

/// The points that a path of `M`, `V` and `C` commands stops at.
fn stops(path: &str) -> Vec<(i64, i64)> {
    let mut stops: Vec<(i64, i64)> = Vec::new();
    for command in path.split(['M', 'V', 'C']).skip(1).map(numbers) {
        stops.push(match command[..] {
            [y] => (stops.last().unwrap().0, y),
            [.., x, y] => (x, y),
            [] => panic!("{path}"),
        });
    }
    stops
}

fn check_geometry(dag: &Dag, fold_leaves: bool) {
    let svg = dag.svg().ids(Ids::Persistent).fold_leaves(fold_leaves).to_string();
    let boxes: HashMap<&str, Box> =
        svg.lines().filter_map(|it| Some((attribute(it, "data-id")?, parse_box(it)))).collect();
    let overlap =
        |a: [i64; 4], b: [i64; 4]| a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
    for (id, Box { area, .. }) in &boxes {
        assert!(
            boxes.iter().all(|(other, it)| other == id || !overlap(*area, it.area)),
            "{id} overlaps:\n{svg}"
        );
    }

    // Where each stretch of wire starts, by its end.
    let mut starts = HashMap::new();
    for path in svg
        .lines()
        .filter(|line| line.contains("data-def"))
        .map(|line| stops(attribute(line, "d").unwrap()))
    {
        for pair in path.windows(2) {
            let [(x1, y1), (x2, y2)] = [pair[0], pair[1]];
            assert!(
                !boxes.values().any(|it| overlap([x1.min(x2), y1, x1.max(x2), y2], it.area)),
                "a wire crosses a box:\n{svg}"
            );
        }
        starts.insert(path[path.len() - 1], path[0]);
    }
    let id = |node: NodeId| dag.display_value(node.value(0)).ids(Ids::Persistent).to_string();
    for user in dag.nodes() {
        for (position, value) in
            user.operands().enumerate().filter(|(_, it)| !fold_leaves || !dag.at(*it).is_leaf())
        {
            let port = boxes[&*id(user.id())].operands[position];
            let source =
                std::iter::successors(Some(port), |end| starts.get(end).copied()).last().unwrap();
            let results = &boxes[&*id(value.node())].results;
            assert!(
                results.get(value.result() as usize) == Some(&source)
                    || !dag.at(value).is_shown() && results.contains(&source),
                "{user}\n{svg}"
            );
        }
    }
}

#[test]
fn boxes_do_not_overlap_and_wires_join_their_ports() {
    for (_, log) in samples("logs").into_iter().chain(samples("crashes")) {
        read(log).iter().step_by(3).for_each(|dump| check_geometry(dump.dag(), true));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, ..seeded() })]

    #[test]
    fn so_it_is_for_random_dags(recipe in recipes(), fold_leaves: bool) {
        check_geometry(&build(&recipe, false), fold_leaves);
    }
}

#[test]
fn dot_follows_the_conventions_of_llvm() {
    snapshot!("dot", crate::print::sample().dot().title("sample"));
}

#[test]
fn names_stay_text() {
    let text =
        "Cannot select: t1: i8 = W ExternalSymbol:i8'</script><b>&\"{\\N}\x07'\nIn function: <i>\n";
    let dag = parse(text);
    let mut page = Page::new("</title>");
    page.add(
        "\"><img>",
        &History::group(read(text).into_iter().map(Ok::<_, ()>)).next().unwrap().unwrap(),
    )
    .unwrap();
    let data = page_data(&page.to_string());
    assert_eq!(data[0]["texts"][0], text["Cannot select: ".len()..].lines().next().unwrap());
    assert_eq!(data[1]["functions"][0]["name"], "\"><img>");
    for picture in [
        dag.svg().title("<img>").to_string(),
        dag.dot().title("<img>").to_string(),
        page.to_string(),
    ] {
        assert!(picture.contains("&lt;/script&gt;") || picture.contains("<title>&lt;/title&gt;<"));
        assert!(
            !["</script><b>", "<img>", "\x07"].iter().any(|raw| picture.contains(raw)),
            "{picture}"
        );
    }
}

#[test]
fn values_that_all_cross_all_layers_do_not_make_a_quadratic_picture() {
    let size = |count: i64| {
        let mut dag = Dag::new();
        let start = dag.undef(ValueType::I32);
        let chain: Vec<Value> = (0..count)
            .scan(start, |last, _| {
                *last = dag.node(Opcode::ABS, ValueType::I32, [*last]);
                Some(*last)
            })
            .collect();
        dag.node(Opcode::BUILD_VECTOR, ValueType::I32, chain);
        dag.svg().to_string().len()
    };
    assert!(size(1600) < 6 * size(400));
}

/// The left, the right and the layer of each box of a page's picture, by its node's life.
fn page_boxes(block: &Json, picture: &Json) -> Vec<(Option<i64>, [i64; 3])> {
    let cards = picture["cards"].as_array().unwrap().iter().enumerate();
    let place = |(at, card): (usize, &Json)| {
        let width = block["cards"][card.as_u64().unwrap() as usize]["width"].as_i64().unwrap();
        let [x, layer] = ["xs", "layers"].map(|list| picture[list][at].as_i64().unwrap());
        (picture["lives"][at].as_i64(), [x, x + width, layer])
    };
    cards.map(place).collect()
}

#[test]
fn in_a_page_no_boxes_overlap_and_most_survivors_keep_their_places() {
    let (mut survivors, mut unmoved) = (0, 0);
    for (name, log) in samples("logs") {
        let mut page = Page::new("");
        for history in History::group(Reader::new(log.as_bytes()).with_events()) {
            page.add("f", &history.unwrap()).unwrap();
        }
        for block in page_data(&page.to_string()).iter().filter(|it| it["pictures"].is_array()) {
            let pictures = block["pictures"].as_array().unwrap().iter();
            let pictures = pictures.map(|picture| page_boxes(block, picture)).collect_vec();
            for [(_, a), (_, b)] in pictures.iter().flat_map(|it| it.iter().array_combinations()) {
                assert!(a[2] != b[2] || a[1] < b[0] || b[1] < a[0], "{name}: {a:?} and {b:?}");
            }
            // The camera follows the move that most of them make.
            for (before, after) in pictures.iter().tuple_windows() {
                let pairs = before.iter().cartesian_product(after);
                let same = pairs.filter(|(a, b)| a.0.is_some() && a.0 == b.0);
                let moves = same.map(|((_, a), (_, b))| (b[0] - a[0], b[2] - a[2])).counts();
                survivors += moves.values().sum::<usize>();
                unmoved += moves.values().max().unwrap_or(&0);
            }
        }
    }
    assert!(survivors > 200 && 4 * unmoved > 3 * survivors, "{unmoved} of {survivors}");
}

#[test]
fn in_a_page_each_node_is_followed_to_the_ends_of_its_trace() {
    let number = |value: &Json| value.as_u64().unwrap() as usize;
    let mut followed = 0;
    for (name, log) in ["logs", "rewrites", "page"].into_iter().flat_map(samples) {
        for history in History::group(Reader::new(log.as_bytes()).with_events()) {
            let (history, mut page) = (history.unwrap(), Page::new(""));
            page.add("f", &history).unwrap();
            let block = &page_data(&page.to_string())[0];
            let phases = block["phases"].as_array().unwrap();
            let first = &phases[0];
            let Some(last) = phases.iter().rfind(|phase| phase["failed"].is_null()) else {
                continue;
            };
            let ids_by_life = |phase: &Json| -> Vec<(usize, &str)> {
                let picture = &block["pictures"][number(&phase["picture"])];
                let [lives, cards] =
                    ["lives", "cards"].map(|list| picture[list].as_array().unwrap());
                let id = |card| block["cards"][number(card)]["id"].as_str().unwrap();
                let nodes = lives.iter().zip(cards).filter(|(life, _)| !life.is_null());
                nodes.map(|(life, card)| (number(life), id(card))).collect()
            };
            let at_end: std::collections::HashMap<_, _> = ids_by_life(last).into_iter().collect();
            for (life, id) in
                ids_by_life(first).into_iter().filter(|(life, _)| !at_end.contains_key(life))
            {
                let counterparts = block["history"]["traces"][life][2].as_array().unwrap();
                let found = counterparts.iter().filter(|entry| entry[0] == last["stage"]);
                let lives = found.flat_map(|entry| &entry.as_array().unwrap()[2..]);
                let in_page = lives.map(|life| at_end[&number(life)].parse().unwrap()).sorted();
                let trace = history.trace(id.parse().unwrap()).unwrap();
                if !trace.ends().is_empty() {
                    assert_eq!(trace.ends(), in_page.collect_vec(), "{name}: {id}");
                    followed += 1;
                }
            }
        }
    }
    assert!(followed > 100, "{followed}");
}

#[test]
fn nodes_that_each_become_the_next_do_not_make_a_page_quadratic_work() {
    let line = |id: usize| format!("t{id}: i32 = abs t{}", id - 1);
    let dump = (1..=1500).map(line).join("\n");
    let rewrites = (2..=1500)
        .rev()
        .map(|id| format!("Combining: {}\n ... into: {}", line(id), line(id - 1)))
        .join("\n");
    let log = format!(
        "Initial selection DAG: %bb.0 'f:'\n{dump}\n\n{rewrites}\n\nOptimized lowered selection DAG: %bb.0 'f:'\n{}\n",
        line(1)
    );
    let history =
        History::group(Reader::new(log.as_bytes()).with_events()).next().unwrap().unwrap();
    assert_eq!(Page::check_room([&history]), Ok(()));
    let mut page = Page::new("");
    page.add("f", &history).unwrap();
    let traced = page_data(&page.to_string())[0]["history"]["traces"].as_array().unwrap().len();
    assert!((100..1000).contains(&traced), "{traced}");
}
