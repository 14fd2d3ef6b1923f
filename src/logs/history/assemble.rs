//! Building a block's lineage by going through its log, line by line.
//!
//! `replay` keeps track of the nodes. `rewrites` adds the links that events show, and `phase` infers
//! the others when a dump arrives.

use super::lineage::Lineage;
use super::replay::Replay;
use super::rewrites::Rewrite;
use crate::eval::Evaluator;
use crate::ir::Conventions;
use crate::read::{Dump, DumpKind};

pub(super) fn lineage(dumps: &[Dump], evaluator: &Evaluator<'_>) -> Lineage {
    let learn = |known, dump| Evaluator::for_dump(&known, dump).unwrap_or(known);
    let evaluator = &dumps.iter().fold(evaluator.clone(), learn);
    let (mut replay, mut rewrite) = (Replay::default(), Rewrite::default());
    // An excerpt has no dump, only the nodes that passes logged.
    if dumps.iter().all(|dump| dump.kind() == DumpKind::Node && !dump.events.is_empty()) {
        for (stage, dump) in dumps.iter().enumerate() {
            rewrite.take_events(&mut replay, stage, &dump.events, Conventions::LLVM);
        }
        rewrite.end(&mut replay);
        return replay.lineage;
    }
    for (stage, dump) in dumps.iter().enumerate() {
        if stage > 0 && dump.continues_block() && !dump.keeps_ids() {
            replay.observe_renumbered(stage, dumps);
        } else {
            rewrite.take_events(&mut replay, stage, &dump.events, dump.dag().conventions());
            rewrite.end(&mut replay);
            replay.observe_dump(dump);
        }
        if stage > 0 {
            replay.end_phase(stage, dumps, evaluator);
        }
        replay.forget_all_but(dump.dag(), stage);
    }
    replay.lineage
}
