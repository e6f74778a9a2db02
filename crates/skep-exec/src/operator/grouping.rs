//! Each thread's first step of a `GROUP BY` whose keys can be [packed](super::packed_keys).
//!
//! This step may give a group any number of times, since the second merges them. So it starts afresh whenever that
//! keeps its table small, and leaves the rest of its input to DataFusion if packing stops paying.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, UInt32Array};
use datafusion::arrow::compute::{concat, take};
use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::InputOrderMode;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use futures::{StreamExt, TryStreamExt, stream};

use super::packed_keys::{GroupNumbers, Packing};
use super::stand_in::{Batches, StandIn, run_on};
use super::{Plan, compacted};
use crate::expression::evaluate;

/// A table of this many groups stays in the processor's cache.
const CACHED_GROUPS: usize = 8 << 10;
/// With this many groups and hardly more rows, grouping twice is a waste.
const TELLING_GROUPS: usize = 100_000;
const MOST_GROUPS: usize = 4 << 20;

pub(super) fn on_packed_keys(planned: &Plan, aggregate: &AggregateExec) -> Result<Option<Plan>> {
    let (keys, functions) = (aggregate.group_expr().input_exprs(), aggregate.aggr_expr().to_vec());
    let is_plain = (aggregate.mode(), aggregate.input_order_mode())
        == (&AggregateMode::Partial, &InputOrderMode::Linear)
        && !(keys.is_empty() || aggregate.group_expr().has_grouping_set() || aggregate.limit_options().is_some())
        && aggregate.filter_expr().iter().all(Option::is_none)
        && functions.iter().all(|function| function.groups_accumulator_supported() && function.order_bys().is_empty());
    let types = Vec::from_iter(planned.schema().fields().iter().take(keys.len()).map(|key| key.data_type().clone()));
    let Some(packing) = Packing::of(&types).filter(|_| is_plain) else { return Ok(None) };
    let stock = Arc::clone(planned);
    Ok(Some(StandIn::over("PackedGroupingExec", Arc::clone(planned), move |partition, context| {
        let accumulators =
            functions.iter().map(|function| Ok((function.expressions(), function.create_groups_accumulator()?)));
        let grouping = Grouping {
            input: Some(stock.children()[0].execute(partition, Arc::clone(&context))?),
            keys: keys.iter().map(|key| (Arc::clone(key), Vec::new())).collect(),
            accumulators: accumulators.collect::<Result<_>>()?,
            packing: packing.clone(),
            numbers: GroupNumbers::new(),
            rows: 0,
            reservation: MemoryConsumer::new("a grouping").with_can_spill(true).register(context.memory_pool()),
            stock: Arc::clone(&stock),
            partition,
            context,
        };
        Ok(stream::try_unfold(grouping, Grouping::next).try_flatten())
    })))
}

struct Grouping {
    input: Option<SendableRecordBatchStream>,
    /// Each key, and its value for each group.
    keys: Vec<(PhysicalExprRef, Vec<ArrayRef>)>,
    /// Each aggregate's arguments and states.
    accumulators: Vec<(Vec<PhysicalExprRef>, Box<dyn GroupsAccumulator>)>,
    packing: Packing,
    numbers: GroupNumbers,
    /// How many rows the present groups took in.
    rows: usize,
    reservation: MemoryReservation,
    stock: Plan,
    partition: usize,
    context: Arc<TaskContext>,
}

impl Grouping {
    /// Takes in rows until it is time to give their groups.
    async fn next(mut self) -> Result<Option<(Batches, Self)>> {
        let Some(mut input) = self.input.take() else { return Ok(None) };
        let (mut packed, mut groups) = (Vec::new(), Vec::new());
        while let Some(batch) = input.try_next().await? {
            let keys = self.keys.iter().map(|(key, _)| evaluate(key, &batch)).collect::<Result<Vec<_>, _>>()?;
            let before = self.numbers.len();
            if (before > TELLING_GROUPS && before > self.rows / 10 * 8) || !self.packing.pack(&keys, &mut packed) {
                let rest = stream::iter([Ok(batch)]).chain(input).boxed();
                let rest = run_on(&self.stock, rest, self.partition, Arc::clone(&self.context))?;
                return Ok(Some((self.finish()?.chain(rest).boxed(), self)));
            }
            let firsts = UInt32Array::from(self.numbers.assign(&packed, &mut groups));
            self.take_in(&batch, &keys, &firsts, &groups)?;
            // If rows come in the order of their keys, the earlier groups are over.
            let has_moved_on = before > CACHED_GROUPS && groups.iter().all(|group| group + 1 >= before);
            if has_moved_on || before > MOST_GROUPS || self.reservation.try_resize(self.bytes()).is_err() {
                self.input = Some(input);
                break;
            }
        }
        Ok(Some((self.finish()?, self)))
    }

    fn take_in(
        &mut self,
        batch: &RecordBatch,
        keys: &[ArrayRef],
        firsts: &UInt32Array,
        groups: &[usize],
    ) -> Result<()> {
        for ((_, values), key) in self.keys.iter_mut().zip(keys).filter(|_| !firsts.is_empty()) {
            values.push(compacted(take(key, firsts, None)?));
        }
        for (arguments, states) in &mut self.accumulators {
            let arguments =
                arguments.iter().map(|argument| evaluate(argument, batch)).collect::<Result<Vec<_>, _>>()?;
            states.update_batch(&arguments, groups, None, self.numbers.len())?;
        }
        self.rows += batch.num_rows();
        Ok(())
    }

    fn bytes(&self) -> usize {
        let keys = self.numbers.bytes() + self.numbers.len() * self.keys.len() * size_of::<u128>();
        keys + self.accumulators.iter().map(|(_, states)| states.size()).sum::<usize>()
    }

    /// Gives the groups so far, and forgets them.
    fn finish(&mut self) -> Result<Batches> {
        let (count, mut columns) = (self.numbers.len(), Vec::new());
        if count == 0 {
            return Ok(stream::empty().boxed());
        }
        for (_, values) in &mut self.keys {
            columns.push(concat(&Vec::from_iter(std::mem::take(values).iter().map(Arc::as_ref)))?);
        }
        for (_, states) in &mut self.accumulators {
            columns.extend(states.state(EmitTo::All)?);
        }
        self.numbers.clear();
        self.rows = 0;
        let (all, step) =
            (RecordBatch::try_new(self.stock.schema(), columns)?, self.context.session_config().batch_size());
        Ok(stream::iter((0..count).step_by(step))
            .map(move |start| Ok(all.slice(start, step.min(count - start))))
            .boxed())
    }
}
