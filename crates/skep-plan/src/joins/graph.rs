//! A run of inner joins as a set of inputs and conditions, joined again with the smallest result first.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use datafusion::common::{Column, JoinConstraint, JoinType, NullEquality, Result};
use datafusion::logical_expr::utils::{conjunction, split_conjunction};
use datafusion::logical_expr::{Expr, Join, LogicalPlan, Projection};

use super::Estimated;
use super::estimate::KEPT_BY_A_CONDITION;

/// One bit for each input.
type Inputs = u64;

/// The search takes the cube of this. A longer run is ordered in parts.
const MOST_INPUTS: usize = 24;

/// An expression, and the inputs that it reads.
#[derive(Clone)]
struct Term {
    expr: Expr,
    reads: Inputs,
}

pub(super) struct Graph {
    output: Vec<Column>,
    /// Terms that are all equal, of which no two read the same input. Any two of them can be a join's key.
    classes: Vec<Vec<Term>>,
    /// Other equalities.
    pairs: Vec<[Term; 2]>,
    conditions: Vec<Term>,
}

/// Some of the inputs, joined.
struct Tree {
    inputs: Inputs,
    rows: Estimated,
}

impl Graph {
    /// The run that starts at this operator, if any, and its inputs.
    pub(super) fn of(plan: &LogicalPlan) -> Option<(Self, Vec<&LogicalPlan>)> {
        let (mut joins, mut inputs, mut pending) = (Vec::new(), Vec::new(), vec![plan]);
        while let Some(node) = pending.pop() {
            match join_behind(node).filter(|join| is_movable(join) && joins.len() + 1 < MOST_INPUTS) {
                Some(join) => {
                    pending.extend([&*join.right, &*join.left]);
                    joins.push(join);
                }
                None => inputs.push(node),
            }
        }
        if joins.len() < 2 {
            return None;
        }
        let mut owners: HashMap<Column, Inputs> = HashMap::new();
        for (input, plan) in inputs.iter().enumerate() {
            for column in plan.schema().columns() {
                // The two sides of a decorrelated join can hold the same column, with a projection between them.
                if owners.insert(column, 1 << input).is_some() {
                    return None;
                }
            }
        }
        let term = |expr: &Expr| {
            let reads = expr.column_refs().into_iter().try_fold(0, |all, column| Some(all | *owners.get(column)?))?;
            Some(Term { expr: expr.clone(), reads })
        };
        let output = plan.schema().columns();
        let mut graph = Self { output, classes: Vec::new(), pairs: Vec::new(), conditions: Vec::new() };
        for join in joins {
            for (left, right) in &join.on {
                let key = |expr| term(expr).filter(|term| term.reads != 0);
                graph.equate([key(left)?, key(right)?]);
            }
            for condition in join.filter.iter().flat_map(split_conjunction) {
                graph.conditions.push(term(condition)?);
            }
        }
        Some((graph, inputs))
    }

    fn equate(&mut self, pair: [Term; 2]) {
        if pair.iter().any(|term| term.reads.count_ones() != 1) {
            return self.pairs.push(pair);
        }
        let [left, right] = pair.clone().map(|term| {
            let found = self.classes.iter().position(|class| class.iter().any(|member| member.expr == term.expr));
            found.unwrap_or_else(|| {
                self.classes.push(vec![term]);
                self.classes.len() - 1
            })
        });
        if reads(&self.classes[left]) & reads(&self.classes[right]) == 0 {
            let members = std::mem::take(&mut self.classes[right]);
            self.classes[left].extend(members);
        } else if left != right {
            self.pairs.push(pair);
        }
    }

    pub(super) fn join(self, inputs: Vec<Estimated>) -> Result<Estimated> {
        let tree = |(input, rows): (usize, _)| Tree { inputs: 1 << input, rows };
        let mut trees: Vec<Tree> = inputs.into_iter().enumerate().map(tree).collect();
        while let Some((first, second, rows)) = self.best_pair(&trees) {
            let (right, left) = (trees.remove(second), trees.remove(first));
            trees.insert(first, self.join_pair(left, right, rows)?);
        }
        let Estimated { plan, estimate } = trees.remove(0).rows;
        Ok(Estimated { plan: with_columns(plan, self.output)?, estimate })
    }

    /// The two trees whose join is smallest, of those that have a key if any do, and its rows.
    fn best_pair(&self, trees: &[Tree]) -> Option<(usize, usize, f64)> {
        let pairs = (0..trees.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        let judge = |(first, second): (usize, usize)| {
            let (left, right) = (&trees[first], &trees[second]);
            let (ours, theirs) = (&left.rows.estimate, &right.rows.estimate);
            let keys = self.keys(left.inputs, right.inputs);
            let values = keys.iter().map(|[left, right]| [ours.values_of(left), theirs.values_of(right)]);
            let is_filtered = self.conditions.iter().any(|term| is_due(term.reads, left.inputs, right.inputs));
            let rows = ours.pairs_with(theirs, values) * if is_filtered { KEPT_BY_A_CONDITION } else { 1.0 };
            (keys.is_empty(), (first, second, rows))
        };
        let best = pairs
            .map(judge)
            .min_by(|(a_is_cross, a), (b_is_cross, b)| a_is_cross.cmp(b_is_cross).then(a.2.total_cmp(&b.2)));
        best.map(|(_, pair)| pair)
    }

    fn keys(&self, left: Inputs, right: Inputs) -> Vec<[&Expr; 2]> {
        let terms = self.classes.iter().map(Vec::as_slice).chain(self.pairs.iter().map(|pair| &pair[..]));
        terms.filter_map(|terms| Some([first_within(terms, left)?, first_within(terms, right)?])).collect()
    }

    fn join_pair(&self, left: Tree, right: Tree, rows: f64) -> Result<Tree> {
        let (ours, theirs, inputs) = (left.inputs, right.inputs, left.inputs | right.inputs);
        let on = self.keys(ours, theirs).into_iter().map(|[left, right]| (left.clone(), right.clone())).collect();
        let is_key = |pair: &[Term; 2]| first_within(pair, ours).is_some() && first_within(pair, theirs).is_some();
        let equalities = self.pairs.iter().filter(|pair| is_due(reads(*pair), ours, theirs) && !is_key(pair));
        let equalities = equalities.map(|[left, right]| left.expr.clone().eq(right.expr.clone()));
        let conditions = self.conditions.iter().filter(|term| is_due(term.reads, ours, theirs));
        let filter = conjunction(equalities.chain(conditions.map(|term| term.expr.clone())));

        let estimate = left.rows.estimate.clone().joined(right.rows.estimate.clone(), rows);
        let (left, right) = (left.rows.into_join_input(), right.rows.into_join_input());
        let (kind, nulls) = (JoinType::Inner, NullEquality::NullEqualsNothing);
        let join = Join::try_new(left, right, on, filter, kind, JoinConstraint::On, nulls, false)?;
        let needed = self.needed_above(inputs);
        let columns = join.schema.columns().into_iter().filter(|column| needed.contains(column)).collect();
        Ok(Tree { inputs, rows: Estimated { plan: with_columns(LogicalPlan::Join(join), columns)?, estimate } })
    }

    fn needed_above(&self, inputs: Inputs) -> HashSet<&Column> {
        let is_open = |reads: Inputs| reads & !inputs != 0;
        let open_classes = self.classes.iter().filter(|class| is_open(reads(class)));
        let pairs = self.pairs.iter().filter(|pair| is_open(reads(*pair))).flatten();
        let terms = pairs.chain(self.conditions.iter().filter(|term| is_open(term.reads))).map(|term| &term.expr);
        let exprs = terms.chain(open_classes.filter_map(|class| first_within(class, inputs)));
        exprs.flat_map(Expr::column_refs).chain(&self.output).collect()
    }
}

/// The join that an operator is, or that it only picks columns of.
pub(super) fn join_behind(plan: &LogicalPlan) -> Option<&Join> {
    match plan {
        LogicalPlan::Projection(projection) if projection.expr.iter().all(|expr| expr.try_as_col().is_some()) => {
            join_behind(&projection.input)
        }
        LogicalPlan::Join(join) => Some(join),
        _ => None,
    }
}

fn is_movable(join: &Join) -> bool {
    let keys = join.on.iter().flat_map(|(left, right)| [left, right]);
    (join.join_type, join.null_equality) == (JoinType::Inner, NullEquality::NullEqualsNothing)
        && !keys.chain(&join.filter).any(Expr::is_volatile)
}

fn reads(terms: &[Term]) -> Inputs {
    terms.iter().fold(0, |all, term| all | term.reads)
}

fn first_within(terms: &[Term], inputs: Inputs) -> Option<&Expr> {
    terms.iter().find(|term| term.reads & !inputs == 0).map(|term| &term.expr)
}

/// Whether the join of two trees is the first at which a condition can be tested.
fn is_due(reads: Inputs, left: Inputs, right: Inputs) -> bool {
    let was_tested = |side: Inputs| reads & !side == 0 && side.count_ones() > 1;
    reads & !(left | right) == 0 && !was_tested(left) && !was_tested(right)
}

fn with_columns(plan: LogicalPlan, columns: Vec<Column>) -> Result<LogicalPlan> {
    if plan.schema().columns() == columns {
        return Ok(plan);
    }
    Projection::try_new(columns.into_iter().map(Expr::Column).collect(), Arc::new(plan)).map(LogicalPlan::Projection)
}
