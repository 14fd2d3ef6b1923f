//! Small operations, each repeated N times on a DAG of about N nodes. One that looks at the whole DAG
//! shows as a hundred times the cost for ten times the work.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion};
use itertools::Itertools;
use selection_dag::{Dag, Location, MemOperand, NodeSpec, Opcode, Value, ValueType};

const I32: ValueType = ValueType::I32;

fn distinct_nodes(dag: &mut Dag, count: usize) -> Vec<Value> {
    let node = |number| {
        let constant = dag.constant(number, I32);
        dag.node(Opcode::ABS, I32, [constant])
    };
    (0..count).map(node).collect()
}

fn chain_then_morph(dag: &mut Dag, size: usize) {
    let nodes = distinct_nodes(dag, size);
    for pair in nodes.windows(2) {
        _ = black_box(dag.update_operands(pair[0], [pair[1]]));
    }
    for pair in nodes.windows(2) {
        _ = black_box(dag.morph(pair[0], NodeSpec::new(Opcode::CTPOP, &[I32], &pair[1..])));
    }
}

fn differ_in_the_middle(dag: &mut Dag, size: usize) {
    let mut operands = [dag.undef(I32); 65];
    for node in distinct_nodes(dag, size) {
        operands[32] = node;
        dag.node(Opcode::BUILD_VECTOR, I32.vector(65), operands);
    }
}

fn clear_after_a_large_block(dag: &mut Dag, size: usize) {
    distinct_nodes(dag, 5 * size);
    for _ in 0..size {
        dag.clear();
        distinct_nodes(dag, 1);
        black_box(dag.topological_order());
    }
}

fn create_and_sweep(dag: &mut Dag, size: usize) {
    for _ in 0..size {
        distinct_nodes(dag, 1);
        dag.remove_dead_nodes();
    }
}

fn replace_operands_of_a_wide_node(dag: &mut Dag, size: usize) {
    let nodes = distinct_nodes(dag, 2 * size);
    dag.node(Opcode::BUILD_VECTOR, I32.vector(size as u32), &nodes[..size]);
    for (old, new) in nodes.iter().zip(&nodes[size..]) {
        _ = black_box(dag.replace_all_uses(*old, *new));
    }
}

fn change_a_node_with_many_users(dag: &mut Dag, size: usize) {
    let nodes = distinct_nodes(dag, size);
    let hub = dag.node(Opcode::CTPOP, I32, [nodes[0]]);
    nodes.iter().for_each(|node| _ = dag.node(Opcode::ADD, I32, [hub, *node]));
    for (line, node) in (1..).zip(&nodes) {
        _ = black_box(dag.morph(hub, NodeSpec::new(Opcode::CTLZ, &[I32], &[*node])));
        dag.set_location(hub, &Location::new("a.c", line, 1));
        black_box((dag.at(hub).has_one_use(0), dag.at(hub).glued_user()));
    }
}

/// Every operand has many users, so no use list is short enough to find these nodes by.
fn pairs_of_much_used_values(dag: &mut Dag, size: usize) {
    let nodes = distinct_nodes(dag, size.isqrt());
    for (left, right) in nodes.iter().cartesian_product(&nodes) {
        dag.node(Opcode::ADD, I32, [*left, *right]);
    }
}

fn verify_after_a_large_block(dag: &mut Dag, size: usize) {
    distinct_nodes(dag, 5 * size);
    dag.clear();
    distinct_nodes(dag, 1);
    (0..size).for_each(|_| _ = black_box(dag.verify()));
}

fn loads_that_differ_in_address_space(dag: &mut Dag, size: usize) {
    let address = dag.undef(I32);
    for space in 0..size as u32 {
        dag.load(I32, dag.entry(), address, MemOperand::load(I32).with_address_space(space));
    }
}

fn faults_that_name_a_wide_node(dag: &mut Dag, size: usize) {
    let nodes = distinct_nodes(dag, size);
    let wide = dag.node(Opcode::BUILD_VECTOR, I32.vector(size as u32), &nodes);
    nodes.iter().for_each(|node| _ = dag.node(Opcode::ADD, I32, [wide, *node]));
    black_box(dag.verify().map_err(|faults| faults.to_string())).ok();
}

pub(crate) fn repeated(criterion: &mut Criterion) {
    macro_rules! bench {
        ($($work:ident)*) => {$(
            for size in [800, 8000] {
                let id = BenchmarkId::new(concat!("repeated/", stringify!($work)), size);
                criterion.bench_with_input(id, &size, |run, size| run.iter(|| $work(&mut Dag::new(), *size)));
            }
        )*};
    }
    bench! {
        chain_then_morph differ_in_the_middle clear_after_a_large_block create_and_sweep
        replace_operands_of_a_wide_node change_a_node_with_many_users
        pairs_of_much_used_values verify_after_a_large_block
        loads_that_differ_in_address_space faults_that_name_a_wide_node
    }
}
