//! Choosing DAGs, and saying what there is when none matches.

use selection_dag::{Dump, Explanation, Label, Node};

use crate::input::Input;
use crate::options::Selectors;
use crate::output::console::{Outcome, Stop};
use crate::output::names;

/// How many names a message lists.
const MAX_LISTED: usize = 30;

/// `ret_glue` names `X86ISD::RET_GLUE` too.
pub(crate) fn has_opcode(node: Node<'_>, opcode: &str) -> bool {
    let name = node.name();
    name == opcode
        || name.rsplit_once("::").is_some_and(|(_, bare)| bare.eq_ignore_ascii_case(opcode))
}

/// The selectors, applied to one input.
pub(crate) struct Selection<'a> {
    selectors: &'a Selectors,
    seen: usize,
    matched: usize,
    /// The last function, and whether it matched: demangling each dump's would be slow.
    function: Option<(String, bool)>,
    /// The furthest selector that refused a DAG, and what the DAGs that it refused had instead.
    furthest: usize,
    alternatives: Vec<String>,
}

impl<'a> Selection<'a> {
    pub(crate) fn new(selectors: &'a Selectors) -> Self {
        Self {
            selectors,
            seen: 0,
            matched: 0,
            function: None,
            furthest: 0,
            alternatives: Vec::new(),
        }
    }

    /// The next DAG that matches.
    pub(crate) fn next(&mut self, input: &mut Input) -> Outcome<Option<Dump>> {
        if self.matched > 0 && self.selectors.index.is_some() {
            return Ok(None);
        }
        input.find(|dump| dump.as_ref().map_or(true, |dump| self.admits(dump))).transpose()
    }

    /// The DAGs that match.
    pub(crate) fn dumps(&mut self, input: &mut Input) -> impl Iterator<Item = Outcome<Dump>> {
        std::iter::from_fn(|| self.next(input).transpose())
    }

    pub(crate) fn admits(&mut self, dump: &Dump) -> bool {
        self.seen += 1;
        let Some(refusing) = self.refusing(dump) else {
            self.matched += 1;
            return true;
        };
        if refusing > self.furthest {
            (self.furthest, self.alternatives) = (refusing, Vec::new());
        }
        if self.matched == 0 && refusing == self.furthest && self.alternatives.len() <= MAX_LISTED {
            let had: Vec<String> = match refusing {
                0 => dump.function().map(names::demangle).into_iter().collect(),
                1 => names::block(dump).into_iter().collect(),
                2 => dump.phase().map(ToString::to_string).into_iter().collect(),
                3 => vec![dump.index().to_string()],
                _ => dump
                    .dag()
                    .nodes()
                    .filter(|it| it.is_shown())
                    .map(|it| it.name().into())
                    .collect(),
            };
            for name in had {
                if self.alternatives.len() <= MAX_LISTED && !self.alternatives.contains(&name) {
                    self.alternatives.push(name);
                }
            }
        }
        false
    }

    /// A failure can name its function without a DAG. Any other selector needs one.
    pub(crate) fn admits_failure(&mut self, failure: &Explanation) -> bool {
        let Selectors { function, block, phase, index, opcode } = self.selectors;
        let needs_dag = block.is_some() || phase.is_some() || index.is_some() || opcode.is_some();
        let is_function =
            |wanted| failure.function().is_some_and(|it| names::spellings(it).contains(wanted));
        match needs_dag {
            true => failure.dump().is_some_and(|dump| self.admits(dump)),
            false => function.as_ref().is_none_or(is_function),
        }
    }

    /// The position of the first selector that the dump fails.
    fn refusing(&mut self, dump: &Dump) -> Option<usize> {
        let Selectors { function, block, phase, index, opcode } = self.selectors;
        let is_function = function.as_ref().is_none_or(|wanted| self.is_function(dump, wanted));
        let tests: [&dyn Fn() -> bool; 5] = [
            &|| is_function,
            &|| block.as_ref().is_none_or(|wanted| is_block(dump, wanted)),
            &|| {
                phase.as_ref().is_none_or(|wanted| {
                    dump.phase().map_or(names::kind(dump) == wanted, |it| it.is_named(wanted))
                })
            },
            &|| index.is_none_or(|wanted| dump.index() == wanted),
            &|| {
                opcode
                    .as_ref()
                    .is_none_or(|wanted| dump.dag().nodes().any(|it| has_opcode(it, wanted)))
            },
        ];
        tests.iter().position(|passes| !passes())
    }

    fn is_function(&mut self, dump: &Dump, wanted: &String) -> bool {
        let Some(name) = dump.function() else { return false };
        let known = self.function.take().filter(|(known, _)| known == name);
        self.function
            .insert(known.unwrap_or_else(|| (name.into(), names::spellings(name).contains(wanted))))
            .1
    }

    /// Fails unless some DAG matched.
    pub(crate) fn finish(&self, input: &Input) -> Outcome {
        if self.matched > 0 {
            return Ok(());
        }
        Err(Stop::NothingFound(if self.seen == 0 { no_dag(input) } else { self.no_match(input) }))
    }

    fn no_match(&self, input: &Input) -> String {
        let Selectors { function, block, phase, index, opcode } = self.selectors;
        let index = index.map(|index| index.to_string());
        let given = [
            ("function", function),
            ("block", block),
            ("phase", phase),
            ("index", &index),
            ("opcode", opcode),
        ];
        let flags = given[..=self.furthest]
            .iter()
            .filter_map(|(flag, value)| Some(format!("--{flag} {}", value.as_ref()?)));
        let noun = given[self.furthest].0;
        let mut listed = self.alternatives[..self.alternatives.len().min(MAX_LISTED)].join(", ");
        listed += if self.alternatives.len() > MAX_LISTED { ", and more" } else { "" };
        let there = if listed.is_empty() {
            format!("no DAG names its {noun}")
        } else {
            format!("choices of {noun}: {listed}")
        };
        format!(
            "no DAG in {} matches {}\n  {there}\n  `sdag list` shows all {} DAGs",
            input.name,
            flags.collect::<Vec<_>>().join(" "),
            self.seen,
        )
    }
}

fn is_block(dump: &Dump, wanted: &str) -> bool {
    let number = wanted.trim_start_matches('%').trim_start_matches("bb.").trim_start_matches("BB#");
    dump.title().is_some_and(|title| match number.parse() {
        Ok(number) => title.block_number() == Some(number),
        Err(_) => {
            title.block_name() == Some(wanted) || names::block(dump).is_some_and(|it| it == wanted)
        }
    })
}

fn no_dag(input: &Input) -> String {
    let advice = match input.reader.failure() {
        Some(failure) => format!(
            "line {} has an error that comes without one; try `sdag explain`",
            failure.line()
        ),
        None => "LLVM writes them to standard error, so a pipe needs 2>&1".into(),
    };
    format!(
        "no DAG in {}\n  looked for `SelectionDAG has N nodes:`, `Cannot select: t1: ...` and node \
         lines such as `t2: i32 = add t0, t1`\n  {advice}",
        input.name,
    )
}

pub(crate) fn no_such_node(wanted: &[Label], first: &Dump) -> Stop {
    let shown = first.dag().nodes().filter(|node| node.is_shown());
    let mut ids: Vec<Label> = shown.filter_map(|node| node.label()).collect();
    ids.sort();
    let list = |ids: &[Label]| {
        ids.iter().take(MAX_LISTED).map(Label::to_string).collect::<Vec<_>>().join(", ")
    };
    Stop::NothingFound(format!(
        "no selected DAG defines {}\n  the first ({}) has {}{}",
        list(wanted),
        names::describe(first),
        list(&ids),
        if ids.len() > MAX_LISTED { ", and more" } else { "" },
    ))
}
