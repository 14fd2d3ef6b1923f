//! `cargo bench`: each operation at two sizes, so that the ratio shows how it scales.

use std::fmt::Write;
use std::hint::black_box;
use std::time::Duration;

use criterion::{BatchSize, BenchmarkId, Criterion};
use selection_dag::{
    Dag, Dialect, Direction, Endian, Flags, Ids, Layout, LoadCombine, MemOperand, Opcode, Register,
    Value, ValueType,
};

mod operations;
mod workloads;

use workloads::{Rewriter, Workload, build, build_block};

const SIZES: [u64; 2] = [10_000, 100_000];
const I16: ValueType = ValueType::I16;

fn workload(kind: Workload, steps: u64) -> Dag {
    let mut dag = Dag::new();
    build(&mut dag, kind, steps);
    dag
}

/// One pointer with `users` users, and as many byte loads on one chain. Each pair can combine.
fn hub(users: u64) -> Dag {
    let mut dag = Dag::new();
    let pointer = dag.copy_from_reg(dag.entry(), Register::virt(0), ValueType::I64);
    let mut chains = Vec::new();
    for pair in 0..users / 2 {
        let [low, high] = [2 * pair, 2 * pair + 1].map(|offset| {
            let offset = dag.constant(offset, ValueType::I64);
            let address = dag.node(Opcode::ADD, ValueType::I64, [pointer, offset]);
            let (byte, chain) =
                dag.load(ValueType::I8, dag.entry(), address, MemOperand::load(ValueType::I8));
            chains.push(chain);
            dag.node(Opcode::ZERO_EXTEND, I16, [byte])
        });
        let eight = dag.constant(8, ValueType::I8);
        let high = dag.node(Opcode::SHL, I16, [high, eight]);
        let word = dag.node(Opcode::OR, I16, [low, high]);
        chains.push(dag.copy_to_reg(dag.entry(), Register::virt(1 + pair as u32), word));
    }
    let root = dag.token_factor(chains);
    dag.set_root(root);
    dag
}

fn building(criterion: &mut Criterion) {
    let mut dag = Dag::new();
    criterion.bench_function("build/blocks", |run| {
        run.iter(|| (0..100).for_each(|number| (dag.clear(), build_block(&mut dag, number)).1));
    });
    for (name, kind) in Workload::ALL {
        for size in SIZES {
            let id = BenchmarkId::new(format!("build/{name}"), size);
            criterion.bench_with_input(id, &size, |run, size| run.iter(|| workload(kind, *size)));
        }
    }
}

fn layouts(criterion: &mut Criterion) {
    let (dag, mut text) = (workload(Workload::Mixed, SIZES[0]), String::new());
    for layout in [Layout::Dump, Layout::Sorted, Layout::Once, Layout::Tree, Layout::Flat] {
        let printer = dag.display().dialect(Dialect::Llvm22).layout(layout).max_indent(80);
        criterion.bench_function(&format!("print/{layout:?}"), |run| {
            run.iter(|| {
                text.clear();
                write!(text, "{printer}")
            });
        });
    }
}

/// Moves every use of the first argument to a new one.
fn rewrite(dag: &mut Dag) {
    let old: Option<Value> =
        dag.nodes().find(|it| it.opcode() == Opcode::COPY_FROM_REG).map(|it| it.id().value(0));
    let new = dag.copy_from_reg(dag.entry(), Register::physical("new"), ValueType::I64);
    let replaced = old.map(|old| dag.replace_all_uses(old, new));
    assert_eq!(replaced, Some(Ok(())), "each benchmark's DAG should have an argument to replace");
}

/// A clone's tables are full, so its first new node copies them, which no pass should be timed for.
fn with_room(dag: &Dag) -> Dag {
    let mut copy = dag.clone();
    let extra = copy.copy_from_reg(dag.entry(), Register::physical("extra"), ValueType::I64);
    copy.remove_if_dead(extra);
    copy
}

fn passes(criterion: &mut Criterion, shape: &str, size: u64, dag: &Dag) {
    let text = dag.display().dialect(Dialect::Llvm22).ids(Ids::Persistent).to_string();
    let mut changed = dag.clone();
    changed.set_flags(dag.topological_order()[dag.node_count() / 2], Flags::EXACT);
    let id = |name: &str| BenchmarkId::new(format!("{name}/{shape}"), size);
    let looks: [(&str, &dyn Fn()); 7] = [
        ("read", &|| drop(black_box(text.parse::<Dag>()))),
        ("verify", &|| drop(black_box(dag.verify()))),
        ("canonical", &|| drop(black_box(dag.snapshot()))),
        ("glued_order", &|| drop(black_box(dag.glued_order()))),
        ("slice", &|| drop(black_box(dag.slice(&[dag.root().node()], Direction::Operands, 3)))),
        ("to_petgraph", &|| drop(black_box(dag.graph().to_petgraph()))),
        ("diff", &|| drop(black_box(dag.diff(&changed)))),
    ];
    for (name, look) in looks {
        criterion.bench_with_input(id(name), &(), |run, ()| run.iter(look));
    }
    let combine: fn(&mut Dag) = |dag| drop(LoadCombine::new(Endian::Little).run(dag));
    let select: fn(&mut Dag) = |dag| Rewriter::new(dag).run(dag);
    let passes = [
        ("combine", combine),
        ("rewrite", rewrite),
        ("select", select),
        ("rebuild_cse", Dag::rebuild_cse),
    ];
    for (name, pass) in passes {
        criterion.bench_with_input(id(name), &(), |run, ()| {
            run.iter_batched_ref(|| with_room(dag), pass, BatchSize::PerIteration)
        });
    }
}

/// Its throughput is in nodes.
#[cfg(feature = "eval")]
fn evaluating(criterion: &mut Criterion) {
    let evaluator = selection_dag::Evaluator::new().endian(Endian::Little);
    let mut group = criterion.benchmark_group("evaluate");
    for (name, kind) in Workload::ALL {
        for size in [SIZES[1], 10 * SIZES[1]] {
            let dag = workload(kind, size);
            group.throughput(criterion::Throughput::Elements(dag.node_count() as u64));
            group.bench_function(BenchmarkId::new(name, size), |run| {
                run.iter(|| evaluator.evaluate(&dag))
            });
        }
    }
}

fn main() {
    let brief = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300));
    let mut criterion = brief.measurement_time(Duration::from_secs(1)).configure_from_args();
    building(&mut criterion);
    layouts(&mut criterion);
    #[cfg(feature = "eval")]
    evaluating(&mut criterion);
    operations::repeated(&mut criterion);
    for size in SIZES {
        passes(&mut criterion, "mixed", size, &workload(Workload::Mixed, size));
        passes(&mut criterion, "hub", size, &hub(size));
    }
    criterion.final_summary();
}
