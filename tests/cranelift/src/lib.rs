//! Cranelift's functions as DAGs that are exactly those functions.

mod mirror;

pub use mirror::mirror;

#[cfg(test)]
mod tests {
    use cranelift_codegen::ir::Function;
    use cranelift_codegen::ir::Opcode;
    use cranelift_codegen::{Context, isa, settings};
    use selection_dag::{Dag, Dialect, MirrorNode};

    use super::*;

    #[test]
    fn every_opcode_keeps_its_name_and_gets_none_of_llvms_rules() {
        let node =
            |(id, opcode): (u64, &Opcode)| MirrorNode::new(id, opcode).operand(0, 0).result("i8");
        let dag = Dag::mirror((0..).zip(Opcode::all()).map(node)).unwrap();
        let back: Dag = dag.display().dialect(Dialect::Llvm22).to_string().parse().unwrap();
        assert!(Opcode::all().len() > 150);
        for (id, opcode) in Opcode::all().iter().enumerate() {
            let found = back.find(format!("t{id}").parse().unwrap()).unwrap();
            assert_eq!(back.at(found).name(), opcode.to_string());
        }
        assert_eq!((dag.verify(), back.verify()), (Ok(()), Ok(())));
    }

    fn functions() -> Vec<Function> {
        cranelift_reader::parse_functions(include_str!("functions.clif")).unwrap()
    }

    fn optimized(function: &Function) -> Function {
        let mut flags = settings::builder();
        settings::Configurable::set(&mut flags, "opt_level", "speed").unwrap();
        let isa = isa::lookup_by_name("riscv64").unwrap().finish(settings::Flags::new(flags));
        let mut context = Context::for_function(function.clone());
        context.optimize(&*isa.unwrap(), &mut Default::default()).unwrap();
        context.func
    }

    #[test]
    fn a_function_prints_block_by_block_with_its_own_ids() {
        assert_eq!(mirror(&functions()[0]).unwrap().to_string(), include_str!("sum.txt"));
    }

    #[test]
    fn headings_and_branches_are_cranelifts_own_lines() {
        // Constants are inline in our text, and the first function passes two to a block.
        for function in &functions()[1..] {
            let control_flow = |text: String| {
                let lines = text.lines().filter(|line| line.contains("block"));
                lines.map(|line| line.trim().to_string()).collect::<Vec<_>>()
            };
            let ours = control_flow(mirror(function).unwrap().to_string());
            assert_eq!(ours, control_flow(function.to_string()));
        }
    }

    #[test]
    fn our_text_reads_back_and_is_within_30_percent_of_cranelifts_lines() {
        for function in functions().iter().flat_map(|source| [source.clone(), optimized(source)]) {
            let dag = mirror(&function).unwrap();
            let (ours, theirs) = (dag.to_string(), function.to_string());
            assert_eq!(ours.parse::<Dag>().unwrap().to_string(), ours);
            assert_eq!(dag.snapshot().parse::<Dag>().unwrap().snapshot(), dag.snapshot());
            let [lines, their_lines] = [&ours, &theirs].map(|text| text.lines().count());
            assert!(10 * lines <= 13 * their_lines, "{ours}{theirs}");
        }
    }

    #[test]
    fn a_diff_across_the_optimizer_shows_only_what_changed() {
        let diff = |function: &Function| {
            let [old, new] = [function, &optimized(function)].map(|side| mirror(side).unwrap());
            format!("{}\n{}\n", function.name, old.diff(&new))
        };
        let diffs: String = functions().iter().map(diff).collect();
        assert_eq!(diffs, include_str!("optimized.diff"), "{diffs}");
    }
}
