//! What the fuzzer and the mutation test do with each input.

use selection_dag::{
    Dialect, Direction, Endian, Explainer, History, Ids, Layout, LoadCombine, Page, Reader,
};

/// Reads `input`, and runs every part of the library on what it holds. Returns how many DAGs that
/// is. Nothing here may panic, hang or run away with memory.
pub(crate) fn exercise(input: &[u8]) -> usize {
    let mut reader = Reader::new(input);
    let mut explainer = Explainer::new(&mut reader);
    let (mut page, mut count) = (Page::new(""), 0);
    for history in History::group(&mut explainer).flatten() {
        for dump in history.dumps() {
            count += 1;
            let dag = dump.dag();
            dump.diagnostics().iter().for_each(|diagnostic| drop(diagnostic.to_string()));
            let printer = dag.display().line_budget(200);
            drop(printer.clone().as_read().to_string());
            drop(printer.clone().layout(Layout::Tree).dialect(Dialect::Llvm20).to_string());
            drop(printer.layout(Layout::Sorted).ids(Ids::Canonical).to_string());
            drop((dag.verify(), dag.dot().to_string()));
            assert!(dag.diff(dag).is_empty(), "a DAG should equal itself:\n{dag}");
            drop(history.dumps()[0].dag().diff(dag).to_string());
            if let Some(node) = dag.nodes().nth(input.len() % 7) {
                drop(dag.slice(&[node.id()], Direction::Users, 2).to_string());
                drop(node.label().and_then(|label| history.trace(label)));
            }
            let mut combined = dag.clone();
            combined.remove_dead_nodes();
            LoadCombine::new(Endian::Little).run(&mut combined);
        }
        let evaluator = selection_dag::Evaluator::new().inputs(2);
        drop(evaluator.evaluate(history.dumps()[0].dag()).to_string());
        drop(evaluator.check(history.dumps()));
        drop(page.add("", &history));
    }
    explainer.finish().iter().for_each(|failure| drop(page.add_failure("", failure)));
    drop(reader.rewrite_cycle());
    count
}
