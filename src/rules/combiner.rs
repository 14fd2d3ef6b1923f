//! Running rules from a worklist until none applies.

use std::collections::VecDeque;
use std::fmt;
use std::io::Write;

use hashbrown::HashMap;

use super::pattern::{Captures, Pattern};
use super::select::{cannot_select, is_selected};
use super::step::{Action, Check, Log, Observers, Rule};
use super::template::{Built, Template};
use crate::dag::{Dag, NodeId, Update, Value};
use crate::ir::quote;
use crate::print::PhaseLog;

/// A loop's rules are among those of so many last steps.
const LOOP_STEPS: usize = 32;
/// A sound rule can move a node past each other one. Besides that, so many rewrites in a row of what the
/// last one made are taken for a loop.
const SPARE_GENERATIONS: usize = 100;

/// Applies named rules to a DAG until none applies.
///
/// ```
/// use selection_dag::{Combiner, Dag, assert_dag_eq};
///
/// let mut dag: Dag = "t2: i32 = add Constant:i32<0>, t1\nt3: i32 = add t2, t2".parse()?;
/// let steps = Combiner::new()
///     .rule("add zero", "(add $x, 0)", |_, found| found.get("x"))
///     .rewrite("double", "(add $x, $x)", "(shl $x, 1)")
///     .run(&mut dag)?;
/// assert_eq!(steps, 2);
/// assert_dag_eq!(dag, "t2: i32 = shl t1, Constant:i32<1>");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Combiner<'a> {
    pub(crate) rules: Vec<Rule<'a>>,
    /// The first rule whose pattern or template is none.
    bad_rule: Option<CombineError>,
    is_selector: bool,
    log: Option<Box<Log<'a>>>,
    pub(crate) check: Option<Box<Check<'a>>>,
}

impl<'a> Combiner<'a> {
    /// A combiner without rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// A combiner that selects instructions. It takes users before their operands, so that a load can
    /// fold its address before that is selected. Each node must become an instruction, but for those
    /// that LLVM leaves too, such as `CopyToReg` and `TargetConstant`.
    pub fn selector() -> Self {
        Self { is_selector: true, ..Self::default() }
    }

    /// Adds a rule, which is tried after the earlier ones on each node that `pattern` matches.
    ///
    /// The [pattern](Pattern) matches [either order](Pattern::commutative) of a commutative node, and
    /// `_` matches every node. `apply` returns what takes the node's place, or `None` to leave it.
    ///
    /// Every result that is in use must be replaced: by a node with the same types, or by the operands
    /// of a new `merge_values`. If the pattern ends in a result's number, only that result is. A rule may
    /// also rewrite the DAG itself, and then return the value that has taken the node's place.
    pub fn rule(
        self,
        name: &str,
        pattern: &str,
        apply: impl FnMut(&mut Dag, &Captures<'_>) -> Option<Value> + 'a,
    ) -> Self {
        self.add(name, pattern, |_| Ok(Action::Closure(Box::new(apply))))
    }

    /// Adds a [rule](Self::rule) that always replaces its match by a [template](Captures::build).
    pub fn rewrite(self, name: &str, pattern: &str, template: &str) -> Self {
        self.add(name, pattern, |pattern| {
            let template = Template::parse(template).map_err(|error| error.to_string())?;
            template.check_against(&pattern.root, &pattern.names)?;
            template.check_opcodes()?;
            Ok(Action::Template(Box::new(template)))
        })
    }

    fn add(
        mut self,
        name: &str,
        pattern: &str,
        action: impl FnOnce(&Pattern) -> Built<Action<'a>>,
    ) -> Self {
        let pattern =
            pattern.parse::<Pattern>().map_err(|error| format!("has a bad pattern: {error}"));
        let rule = pattern.and_then(|pattern| {
            let action =
                action(&pattern).map_err(|cause| format!("has a bad template: {cause}"))?;
            Ok(Rule { name: name.into(), pattern: pattern.commutative(), action })
        });
        match rule {
            Ok(rule) => self.rules.push(rule),
            Err(what) => _ = self.bad_rule.get_or_insert(CombineError::of(name, what)),
        }
        self
    }

    /// Writes each step to `log`, under its rule's name.
    pub fn log<W: Write>(self, log: &'a mut PhaseLog<W>) -> Self {
        Self { log: Some(Box::new(|dag, rewrite| log.write_rewrite(dag, rewrite))), ..self }
    }

    /// Returns the number of steps. Operands are taken before their users, except by a
    /// [selector](Self::selector), and nodes that the root does not need are removed.
    ///
    /// # Errors
    /// If a rule is badly written, the DAG refuses a replacement, rules loop, a node cannot be selected,
    /// a checked step fails, or the log cannot be written. The DAG is then as the last step left it.
    pub fn run(&mut self, dag: &mut Dag) -> Result<usize, CombineError> {
        self.run_with(dag, None, None)
    }

    /// A `log` or a `check` takes the place of the combiner's own.
    pub(super) fn run_with(
        &mut self,
        dag: &mut Dag,
        log: Option<&mut Log<'_>>,
        check: Option<&Check<'_>>,
    ) -> Result<usize, CombineError> {
        self.check_rules(dag)?;
        dag.remove_dead_nodes();
        let Self { rules, log: own_log, check: own_check, is_selector, .. } = self;
        let mut observers = Observers {
            log: match log {
                Some(log) => Some(log),
                None => own_log.as_mut().map(|own| &mut **own as &mut Log<'_>),
            },
            check: check.or(own_check.as_deref()).map(|check| (check, dag.clone())),
        };
        let mut pass = Pass::new(dag, *is_selector);
        // A step can make a rule apply to a node that is far away, so only a sweep without one ends it.
        loop {
            let steps = pass.steps;
            dag.topological_order().into_iter().for_each(|node| pass.enqueue(node));
            while let Some(node) = pass.next(dag) {
                pass.visit(dag, node, rules, &mut observers)
                    .inspect_err(|_| _ = dag.remove_dead_nodes())?;
            }
            if pass.steps == steps {
                return Ok(steps);
            }
        }
    }

    /// Checks that each rule can match something. A mirrored graph has names and operands of its own.
    pub(crate) fn check_rules(&self, dag: &Dag) -> Result<(), CombineError> {
        self.bad_rule.clone().map_or(Ok(()), Err)?;
        for Rule { name, pattern, .. } in
            self.rules.iter().filter(|_| dag.conventions().has_llvm_names)
        {
            let bad = |error: &dyn fmt::Display| {
                CombineError::of(name, format!("has a bad pattern: {error}"))
            };
            pattern.check_opcodes().map_err(|error| bad(&error))?;
            pattern.check_operands().map_err(|error| bad(&error))?;
        }
        Ok(())
    }
}

/// The state of one run.
struct Pass {
    worklist: VecDeque<NodeId>,
    states: HashMap<NodeId, State>,
    steps: usize,
    last_rules: VecDeque<usize>,
    most_generations: usize,
    is_selector: bool,
}

#[derive(Clone, Copy, Default)]
struct State {
    is_queued: bool,
    /// How many rewrites in a row have led to the node.
    generation: usize,
}

impl Pass {
    fn new(dag: &Dag, is_selector: bool) -> Self {
        Self {
            worklist: VecDeque::new(),
            states: HashMap::new(),
            steps: 0,
            last_rules: VecDeque::new(),
            most_generations: dag.node_count() + SPARE_GENERATIONS,
            is_selector,
        }
    }

    /// Applies the first rule that changes anything.
    fn visit(
        &mut self,
        dag: &mut Dag,
        node: NodeId,
        rules: &mut [Rule<'_>],
        observers: &mut Observers<'_>,
    ) -> Result<(), CombineError> {
        for number in 0..rules.len() {
            let Some(step) = rules[number].apply(dag, node, observers)? else { continue };
            self.follow(dag, node, number, &step.updates);
            if let Some((_, before)) = &mut observers.check {
                *before = dag.clone();
            }
            if self.generation(node) > self.most_generations {
                return Err(self.loop_error(rules, &step.old_line));
            }
            return Ok(());
        }
        match dag.get(node) {
            Ok(node) if self.is_selector && !is_selected(node) => Err(cannot_select(node, rules)),
            _ => Ok(()),
        }
    }

    fn loop_error(&self, rules: &[Rule<'_>], last: &str) -> CombineError {
        let rules = rules.iter().enumerate().filter(|(number, _)| self.last_rules.contains(number));
        let rules: Vec<String> = rules.map(|(_, rule)| rule.name.clone()).collect();
        let names: Vec<String> = rules.iter().map(|name| quote::quoted(name)).collect();
        let text = format!(
            "these rules rewrite their own results without end: {}. The last node was\n  {last}",
            names.join(", ")
        );
        CombineError { rules, text }
    }

    fn enqueue(&mut self, node: NodeId) {
        if !std::mem::replace(&mut self.states.entry(node).or_default().is_queued, true) {
            self.worklist.push_back(node);
        }
    }

    fn next(&mut self, dag: &Dag) -> Option<NodeId> {
        loop {
            // Nodes are queued after their operands, so a selector takes the last one.
            let node = if self.is_selector {
                self.worklist.pop_back()?
            } else {
                self.worklist.pop_front()?
            };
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

/// Why a [`Combiner`] or a [`Pipeline`](crate::Pipeline) has stopped. It displays with the nodes, and for a
/// wrong rule with the inputs that show it. So does `Debug`, so that `unwrap()` shows them.
#[derive(Clone, PartialEq, Eq)]
pub struct CombineError {
    pub(super) rules: Vec<String>,
    pub(super) text: String,
}

impl CombineError {
    pub(crate) fn of(rule: &str, what: String) -> Self {
        Self { rules: vec![rule.into()], text: format!("the rule {} {what}", quote::quoted(rule)) }
    }

    /// The name of the rule at fault, those of a loop, or those that came nearest to selecting a node.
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
