//! Running rules from a worklist until none applies.

use std::collections::VecDeque;
use std::fmt;
use std::io::{self, Write};

use hashbrown::HashMap;

use crate::dag::{Dag, NodeId, Update, Value};
use crate::find::{Captures, Pattern};
use crate::ir::quote;
use crate::phase_log::{self, PhaseLog, Rewrite};

/// A loop's rules are among those of so many last steps.
const LOOP_STEPS: usize = 32;
/// A sound rule can move a node past each other one. Besides that, so many rewrites in a row of what the
/// last one made are taken for a loop.
const SPARE_GENERATIONS: usize = 100;

type Apply<'a> = dyn FnMut(&mut Dag, &Captures<'_>) -> Option<Value> + 'a;
type Log<'a> = dyn FnMut(&Dag, Rewrite<'_>) -> io::Result<()> + 'a;
/// It takes the DAG before and after a step, and gives what is wrong.
type Check<'a> = dyn Fn(&Dag, &Dag) -> Option<String> + 'a;

struct Rule<'a> {
    name: String,
    pattern: Pattern,
    apply: Box<Apply<'a>>,
}

/// Applies named rules to a DAG until none applies.
///
/// ```
/// use selection_dag::{Combiner, Dag, Opcode, ValueType, assert_dag_eq};
///
/// let mut dag: Dag = "t2: i32 = add Constant:i32<0>, t1\nt3: i32 = add t2, t2".parse()?;
/// let steps = Combiner::new()
///     .rule("add zero", "(add $x, 0)", |_, found| found.get("x"))
///     .rule("double", "(add:i32 $x, $x)", |dag, found| {
///         let one = dag.constant(1, ValueType::I32);
///         Some(dag.node(Opcode::SHL, ValueType::I32, [found["x"], one]))
///     })
///     .run(&mut dag)?;
/// assert_eq!(steps, 2);
/// assert_dag_eq!(dag, "t2: i32 = shl t1, Constant:i32<1>");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Combiner<'a> {
    rules: Vec<Rule<'a>>,
    /// The first rule whose pattern is none.
    bad_rule: Option<CombineError>,
    log: Option<Box<Log<'a>>>,
    check: Option<Box<Check<'a>>>,
}

impl<'a> Combiner<'a> {
    /// A combiner without rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a rule, which is tried after the earlier ones on each node that `pattern` matches.
    ///
    /// The [pattern](Pattern) matches [either order](Pattern::commutative) of a commutative node, and
    /// `_` matches every node. `apply` returns what takes the place of the node's first result, or
    /// `None` to leave it. A node with the same types takes the place of all its results. A rule may
    /// also rewrite the DAG itself, and then return the value that has taken the node's place.
    pub fn rule(
        mut self,
        name: &str,
        pattern: &str,
        apply: impl FnMut(&mut Dag, &Captures<'_>) -> Option<Value> + 'a,
    ) -> Self {
        match pattern.parse::<Pattern>() {
            Ok(pattern) => self.rules.push(Rule {
                name: name.into(),
                pattern: pattern.commutative(),
                apply: Box::new(apply),
            }),
            Err(error) => {
                _ = self.bad_rule.get_or_insert(CombineError::of(
                    name,
                    format_args!("has a bad pattern: {error}"),
                ))
            }
        }
        self
    }

    /// Writes each step to `log`, under its rule's name.
    pub fn log<W: Write>(self, log: &'a mut PhaseLog<W>) -> Self {
        Self { log: Some(Box::new(|dag, rewrite| log.write_rewrite(dag, rewrite))), ..self }
    }

    /// [Compares](crate::Evaluator::compare) the DAG before and after each step, so that a wrong rule
    /// fails at once. Each step then takes time in proportion to the DAG.
    #[cfg(feature = "eval")]
    pub fn checked(self, evaluator: crate::Evaluator<'a>) -> Self {
        Self {
            check: Some(Box::new(move |old, new| {
                evaluator.compare(old, new).err().map(|mismatch| mismatch.to_string())
            })),
            ..self
        }
    }

    /// Returns the number of steps. Operands are taken before their users, and nodes that the root does
    /// not need are removed.
    ///
    /// # Errors
    /// If a pattern is bad or has a [misspelt opcode](Pattern::check_opcodes), the DAG refuses a
    /// replacement, rules loop, a checked step is wrong, or the log cannot be written. The DAG is then as
    /// the last step left it.
    pub fn run(&mut self, dag: &mut Dag) -> Result<usize, CombineError> {
        self.bad_rule.clone().map_or(Ok(()), Err)?;
        for rule in self.rules.iter().filter(|_| dag.conventions().has_llvm_names) {
            rule.pattern.check_opcodes().map_err(|error| {
                CombineError::of(&rule.name, format_args!("has a bad pattern: {error}"))
            })?;
        }
        dag.remove_dead_nodes();
        let mut pass = Pass::new(dag, self.check.is_some());
        // A step can make a rule apply to a node that is far away, so only a sweep without one ends it.
        loop {
            let steps = pass.steps;
            dag.topological_order().into_iter().for_each(|node| pass.enqueue(node));
            while let Some(node) = pass.next(dag) {
                self.visit(dag, node, &mut pass)?;
            }
            if pass.steps == steps {
                return Ok(steps);
            }
        }
    }

    /// Applies the first rule that changes anything.
    fn visit(&mut self, dag: &mut Dag, node: NodeId, pass: &mut Pass) -> Result<(), CombineError> {
        for (number, rule) in self.rules.iter_mut().enumerate() {
            let Some(found) = dag.get(node).ok().and_then(|node| rule.pattern.captures(node))
            else {
                continue;
            };
            let (old, first_new_id) = (phase_log::line(dag, node).to_string(), dag.next_id());
            let (new, mut updates) = dag.watch(|dag| (rule.apply)(dag, &found));
            let new = new.filter(|new| *new != node.value(0));
            if new.is_none() && updates.iter().all(|update| matches!(update, Update::Created(_))) {
                // What it has built for nothing would count as a use.
                updates
                    .iter()
                    .rev()
                    .for_each(|update| _ = update.subject().map(|node| dag.remove_if_dead(node)));
                continue;
            }

            let fail = |what: fmt::Arguments<'_>| CombineError::of(&rule.name, what);
            let shown = new.map_or(node, Value::node);
            let new_line =
                if dag.contains(shown) { dag.quote_as_seen(shown.index) } else { "nothing".into() };
            if let Some(log) = self.log.as_mut().filter(|_| dag.contains(shown)) {
                let rewrite =
                    Rewrite { rule: Some(&rule.name), old: &old, new: shown, first_new_id };
                log(dag, rewrite)
                    .map_err(|error| fail(format_args!("could not be logged: {error}")))?;
            }
            if let Some(new) = new.filter(|_| dag.contains(node)) {
                let (replaced, more) = dag.watch(|dag| replace(dag, node, new));
                replaced.map_err(|error| {
                    fail(format_args!(
                        "cannot replace\n  {old}\nwith\n  {new_line}\nbecause {error}"
                    ))
                })?;
                updates.extend(more);
            }
            pass.follow(dag, node, number, &updates);

            if let Some((check, before)) = self.check.as_ref().zip(pass.before.as_mut()) {
                if let Some(mismatch) = check(before, dag) {
                    return Err(fail(format_args!(
                        "is wrong. It turns\n  {old}\ninto\n  {new_line}\nand {mismatch}"
                    )));
                }
                *before = dag.clone();
            }
            if pass.generation(node) > pass.most_generations {
                return Err(self.loop_error(pass, &old));
            }
            return Ok(());
        }
        Ok(())
    }

    fn loop_error(&self, pass: &Pass, last: &str) -> CombineError {
        let rules =
            self.rules.iter().enumerate().filter(|(number, _)| pass.last_rules.contains(number));
        let rules: Vec<String> = rules.map(|(_, rule)| rule.name.clone()).collect();
        let names: Vec<String> = rules.iter().map(|name| quote::quoted(name)).collect();
        let text = format!(
            "these rules rewrite their own results without end: {}. The last node was\n  {last}",
            names.join(", ")
        );
        CombineError { rules, text }
    }
}

fn replace(dag: &mut Dag, old: NodeId, new: Value) -> Result<(), crate::dag::RewriteError> {
    match dag.get(new).is_ok_and(|node| new.result() == 0 && node.types() == dag.at(old).types()) {
        true => dag.replace_node(old, new),
        false => dag.replace_all_uses(old.value(0), new),
    }
}

/// The state of one run.
struct Pass {
    worklist: VecDeque<NodeId>,
    states: HashMap<NodeId, State>,
    steps: usize,
    last_rules: VecDeque<usize>,
    most_generations: usize,
    /// The DAG before the next step, if steps are checked.
    before: Option<Dag>,
}

#[derive(Clone, Copy, Default)]
struct State {
    is_queued: bool,
    /// How many rewrites in a row have led to the node.
    generation: usize,
}

impl Pass {
    fn new(dag: &Dag, is_checked: bool) -> Self {
        Self {
            worklist: VecDeque::new(),
            states: HashMap::new(),
            steps: 0,
            last_rules: VecDeque::new(),
            most_generations: dag.node_count() + SPARE_GENERATIONS,
            before: is_checked.then(|| dag.clone()),
        }
    }

    fn enqueue(&mut self, node: NodeId) {
        if !std::mem::replace(&mut self.states.entry(node).or_default().is_queued, true) {
            self.worklist.push_back(node);
        }
    }

    fn next(&mut self, dag: &Dag) -> Option<NodeId> {
        loop {
            let node = self.worklist.pop_front()?;
            self.states.entry(node).or_default().is_queued = false;
            if dag.contains(node) {
                return Some(node);
            }
        }
    }

    fn generation(&self, node: NodeId) -> usize {
        self.states.get(&node).map_or(0, |state| state.generation)
    }

    /// After rule number `rule` has rewritten `old`: removes what is dead, and queues what has changed.
    fn follow(&mut self, dag: &mut Dag, old: NodeId, rule: usize, updates: &[Update]) {
        self.steps += 1;
        self.last_rules.push_front(rule);
        self.last_rules.truncate(LOOP_STEPS);
        let generation = self.generation(old) + 1;
        self.states.entry(old).or_default().generation = generation;
        let mut maybe_dead = vec![old];
        for update in updates {
            if let Update::Created(node) = update {
                self.states.entry(*node).or_default().generation = generation;
                maybe_dead.push(*node);
            }
            update.subject().into_iter().for_each(|node| self.enqueue(node));
        }
        while let Some(node) = maybe_dead.pop() {
            let Ok(operands) = dag.get(node).map(|node| node.operands().collect::<Vec<_>>()) else {
                continue;
            };
            if dag.remove_alone_if_dead(node.index) {
                maybe_dead.extend(operands.iter().map(|operand| operand.node()));
            } else {
                // It may have lost a use. A rule that folds it into its last user is that user's.
                self.enqueue(node);
                let node = dag.at(node);
                node.uses()
                    .take(usize::from(node.use_count() == 1))
                    .for_each(|used| self.enqueue(used.user()));
            }
        }
    }
}

impl fmt::Debug for Combiner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.rules.iter().map(|rule| &rule.name)).finish()
    }
}

/// Why a [`Combiner`] has stopped. It displays with the nodes, and for a wrong rule with the inputs that
/// show it. So does `Debug`, so that `unwrap()` shows them.
#[derive(Clone, PartialEq, Eq)]
pub struct CombineError {
    rules: Vec<String>,
    text: String,
}

impl CombineError {
    fn of(rule: &str, what: fmt::Arguments<'_>) -> Self {
        Self { rules: vec![rule.into()], text: format!("the rule {} {what}", quote::quoted(rule)) }
    }

    /// The name of the rule at fault, or those of a loop.
    pub fn rules(&self) -> &[String] {
        &self.rules
    }
}

impl fmt::Display for CombineError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for CombineError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for CombineError {}
