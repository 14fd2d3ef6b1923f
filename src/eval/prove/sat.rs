//! Asking `batsat` about a circuit.

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, SolverOpts, Var, lbool};

use super::gates::{Circuit, Gate, Wire};

/// Stops the solver after so many conflicts. Each conflict teaches it one clause.
struct Conflicts {
    left: u64,
}

impl Callbacks for Conflicts {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.left = self.left.saturating_sub(u64::from(matches!(kind, ClauseKind::Learnt)));
    }

    fn stop(&self) -> bool {
        self.left == 0
    }
}

/// A solver that has clauses only for the gates that its claims need.
pub(super) struct Solver {
    solver: batsat::Solver<Conflicts>,
    /// By gate.
    variables: Vec<Option<Var>>,
}

impl Solver {
    pub(super) fn new() -> Self {
        Self {
            solver: batsat::Solver::new(SolverOpts::default(), Conflicts { left: 0 }),
            variables: Vec::new(),
        }
    }

    /// From now on `wire` must be set.
    pub(super) fn require(&mut self, circuit: &Circuit, wire: Wire) {
        self.variables.resize(circuit.gates.len(), None);
        let mut pending = Vec::new();
        let claim = self.literal(wire, &mut pending);
        self.solver.add_clause_reuse(&mut vec![claim]);
        let mut clause = Vec::new();
        while let Some((gate, out)) = pending.pop() {
            let mut literal = |wire| self.literal(wire, &mut pending);
            let clauses: &[&[Lit]] = match circuit.gates[gate] {
                Gate::Input if gate == Wire::FALSE.gate() => &[&[!out]],
                Gate::Input => &[],
                Gate::And(a, b) => {
                    let (a, b) = (literal(a), literal(b));
                    &[&[!out, a], &[!out, b], &[out, !a, !b]]
                }
                Gate::Xor(a, b) => {
                    let (a, b) = (literal(a), literal(b));
                    &[&[!out, a, b], &[!out, !a, !b], &[out, !a, b], &[out, a, !b]]
                }
                // The last two follow from the others, and spare the solver a decision.
                Gate::Select(condition, a, b) => {
                    let (c, a, b) = (literal(condition), literal(a), literal(b));
                    &[
                        &[!c, !a, out],
                        &[!c, a, !out],
                        &[c, !b, out],
                        &[c, b, !out],
                        &[!a, !b, out],
                        &[a, b, !out],
                    ]
                }
            };
            for literals in clauses {
                clause.clear();
                clause.extend_from_slice(literals);
                self.solver.add_clause_reuse(&mut clause);
            }
        }
    }

    /// A gate that is new to the solver joins `pending`.
    fn literal(&mut self, wire: Wire, pending: &mut Vec<(usize, Lit)>) -> Lit {
        let variable = *self.variables[wire.gate()].get_or_insert_with(|| {
            let variable = self.solver.new_var_default();
            pending.push((wire.gate(), Lit::new(variable, true)));
            variable
        });
        Lit::new(variable, !wire.is_inverted())
    }

    /// Whether all that is required can hold, unless `work` runs out first. A conflict costs about as
    /// much time as the solver has variables, so that is what it takes of the work.
    pub(super) fn solve(&mut self, work: &mut u64) -> Option<bool> {
        /// Even the smallest problem takes some time for a conflict.
        const LEAST_COST: u64 = 500;
        /// Finding a solution, and learning from it, takes as long as so many conflicts.
        const ROUND: u64 = 12;
        let cost = u64::from(self.solver.num_vars()).max(LEAST_COST);
        self.solver.cb_mut().left = *work / cost;
        let answer = self.solver.solve_limited(&[]);
        *work = self.solver.cb().left.saturating_sub(ROUND) * cost;
        (answer != lbool::UNDEF).then_some(answer == lbool::TRUE)
    }

    /// A gate's value in the last solution. One that the solver has not seen is false.
    pub(super) fn value(&self, gate: usize) -> bool {
        self.variables
            .get(gate)
            .copied()
            .flatten()
            .is_some_and(|variable| self.solver.value_var(variable) == lbool::TRUE)
    }
}
