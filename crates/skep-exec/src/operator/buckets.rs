//! One side of a join, parted by the hash of its keys and kept on disk.

use std::sync::Arc;

use datafusion::arrow::array::{Array, RecordBatch};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::NullEquality;
use datafusion::common::hash_utils::{QualityRandomState, create_hashes};
use datafusion::error::Result;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchReceiverStream;
use futures::{Stream, TryStreamExt};

use super::StandIn;
use crate::backlog::Backlog;
use crate::expression::evaluate;

pub(super) const BUCKETS: u32 = 32;
const MOST_HELD_BYTES: usize = 8 << 20;

/// What decides a row's bucket.
pub(super) struct Keys {
    pub(super) expressions: Vec<PhysicalExprRef>,
    pub(super) nulls: NullEquality,
    /// Rows that shared a bucket are parted by another seed.
    pub(super) seed: u64,
}

impl Keys {
    fn buckets(&self, batch: &RecordBatch) -> Result<Vec<u32>> {
        let keys = self.expressions.iter().map(|key| evaluate(key, batch)).collect::<Result<Vec<_>, _>>()?;
        let mut hashes = vec![0; batch.num_rows()];
        create_hashes(&keys, &QualityRandomState::with_seed(self.seed), &mut hashes)?;
        let bucket = |hash: u64| (hash.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32 % BUCKETS;
        let mut buckets: Vec<u32> = hashes.into_iter().map(bucket).collect();
        let nulls = keys.iter().fold(None, |all, key| NullBuffer::union(all.as_ref(), key.logical_nulls().as_ref()));
        // Such rows are often many, and match nothing wherever they are.
        if let (Some(nulls), NullEquality::NullEqualsNothing) = (nulls, self.nulls) {
            for (row, bucket) in (!nulls.inner()).set_indices().zip((0..BUCKETS).cycle()) {
                buckets[row] = bucket;
            }
        }
        Ok(buckets)
    }
}

pub(super) struct Buckets {
    schema: SchemaRef,
    backlog: Backlog,
    rows: [u64; BUCKETS as usize],
}

impl Buckets {
    pub(super) async fn fill(
        schema: SchemaRef,
        mut batches: impl Stream<Item = Result<RecordBatch>> + Unpin,
        keys: Keys,
    ) -> Result<Arc<Self>> {
        let (mut backlog, mut rows) = (Backlog::new(Arc::clone(&schema), MOST_HELD_BYTES)?, [0; BUCKETS as usize]);
        while let Some(batch) = batches.try_next().await? {
            let buckets = keys.buckets(&batch)?;
            buckets.iter().for_each(|bucket| rows[*bucket as usize] += 1);
            backlog.push(&batch, buckets.into_iter().map(|bucket| (bucket, 0)))?;
        }
        Ok(Arc::new(Self { schema, backlog, rows }))
    }

    /// Whether a bucket got most of the rows, which then have too few keys to be parted again.
    pub(super) fn is_crowded(&self, bucket: u32) -> bool {
        2 * self.rows[bucket as usize] > self.rows.iter().sum()
    }

    /// A plan that gives a bucket's rows, as often as it is run.
    pub(super) fn plan(self: &Arc<Self>, bucket: u32) -> Arc<dyn ExecutionPlan> {
        let buckets = Arc::clone(self);
        StandIn::unordered("BucketExec", Arc::clone(&self.schema), 1, move |_, _| {
            let mut receiver = RecordBatchReceiverStream::builder(Arc::clone(&buckets.schema), 2);
            let (sender, buckets) = (receiver.tx(), Arc::clone(&buckets));
            receiver.spawn_blocking(move || {
                for read in buckets.backlog.read(bucket) {
                    if sender.blocking_send(Ok(read?.0)).is_err() {
                        break;
                    }
                }
                Ok(())
            });
            Ok(receiver.build())
        })
    }
}
