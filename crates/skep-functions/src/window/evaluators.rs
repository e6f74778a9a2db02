//! The window functions that stand in for DataFusion's, or wrap them.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef};
use datafusion::arrow::compute::{SortOptions, cast, concat};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::function::{ExpressionArgs, PartitionEvaluatorArgs, WindowUDFFieldArgs};
use datafusion::logical_expr::{
    Expr, LimitEffect, PartitionEvaluator, Signature, Volatility, WindowUDF, WindowUDFImpl,
};
use datafusion::physical_expr::PhysicalExpr;
use skep_types::HiveType;

use super::window;
use crate::TypedExpr;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Direction {
    Forward,
    Backward,
}

/// DataFusion's `lead` or `lag` without `IGNORE NULLS`, which its plans do not show. It is never reversed.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct PlainShift {
    pub(super) pick: Pick,
    pub(super) inner: Arc<WindowUDF>,
}

impl WindowUDFImpl for PlainShift {
    fn name(&self) -> &str {
        self.inner.name()
    }

    fn signature(&self) -> &Signature {
        self.inner.signature()
    }

    fn expressions(&self, args: ExpressionArgs) -> Vec<Arc<dyn PhysicalExpr>> {
        self.inner.expressions(args)
    }

    fn partition_evaluator(&self, args: PartitionEvaluatorArgs) -> Result<Box<dyn PartitionEvaluator>> {
        self.inner.partition_evaluator_factory(args)
    }

    fn field(&self, args: WindowUDFFieldArgs) -> Result<FieldRef> {
        self.inner.field(args)
    }

    fn limit_effect(&self, args: &[Arc<dyn PhysicalExpr>]) -> LimitEffect {
        self.inner.inner().limit_effect(args)
    }
}

/// One of DataFusion's numberings, as Hive's `INT` in place of an unsigned 64-bit integer.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct AsInt(pub(super) Arc<WindowUDF>);

impl WindowUDFImpl for AsInt {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn signature(&self) -> &Signature {
        self.0.signature()
    }

    fn partition_evaluator(&self, args: PartitionEvaluatorArgs) -> Result<Box<dyn PartitionEvaluator>> {
        Ok(Box::new(IntEvaluator(self.0.partition_evaluator_factory(args)?)))
    }

    fn field(&self, args: WindowUDFFieldArgs) -> Result<FieldRef> {
        Ok(Arc::new(Field::new(args.name(), DataType::Int32, true)))
    }

    fn sort_options(&self) -> Option<SortOptions> {
        self.0.sort_options()
    }

    fn limit_effect(&self, args: &[Arc<dyn PhysicalExpr>]) -> LimitEffect {
        self.0.inner().limit_effect(args)
    }
}

#[derive(Debug)]
struct IntEvaluator(Box<dyn PartitionEvaluator>);

impl PartitionEvaluator for IntEvaluator {
    fn evaluate(&mut self, values: &[ArrayRef], range: &Range<usize>) -> Result<ScalarValue> {
        match self.0.evaluate(values, range)? {
            ScalarValue::UInt64(number) => Ok(number.and_then(|number| i32::try_from(number).ok()).into()),
            other => other.cast_to(&DataType::Int32),
        }
    }

    fn evaluate_all(&mut self, values: &[ArrayRef], rows: usize) -> Result<ArrayRef> {
        Ok(cast(&self.0.evaluate_all(values, rows)?, &DataType::Int32)?)
    }

    fn evaluate_all_with_rank(&self, rows: usize, ranks: &[Range<usize>]) -> Result<ArrayRef> {
        Ok(cast(&self.0.evaluate_all_with_rank(rows, ranks)?, &DataType::Int32)?)
    }

    fn is_causal(&self) -> bool {
        self.0.is_causal()
    }

    fn supports_bounded_execution(&self) -> bool {
        self.0.supports_bounded_execution()
    }

    fn include_rank(&self) -> bool {
        self.0.include_rank()
    }
}

/// A choice of another row's value that DataFusion lacks, or makes in quadratic time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Pick {
    /// The value so many rows away, or else this row's default.
    Shift(Direction, usize),
    /// The first value that is not NULL when the frame is read in this direction.
    Present(Direction),
}

impl Pick {
    pub(super) fn bind(self, name: &str, args: Vec<Expr>, result: HiveType) -> TypedExpr {
        let function = PickFunction {
            name: name.into(),
            pick: self,
            signature: Signature::any(args.len(), Volatility::Immutable),
        };
        window(Arc::new(function.into()), args, result)
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct PickFunction {
    name: String,
    pub(super) pick: Pick,
    signature: Signature,
}

impl WindowUDFImpl for PickFunction {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn partition_evaluator(&self, _: PartitionEvaluatorArgs) -> Result<Box<dyn PartitionEvaluator>> {
        Ok(match self.pick {
            Pick::Shift(direction, distance) => Box::new(Shift { direction, distance }),
            Pick::Present(direction) => Box::new(Present { direction, rows: None }),
        })
    }

    fn field(&self, args: WindowUDFFieldArgs) -> Result<FieldRef> {
        Ok(Arc::new(Field::new(args.name(), args.input_fields()[0].data_type().clone(), true)))
    }
}

#[derive(Debug)]
struct Shift {
    direction: Direction,
    distance: usize,
}

impl PartitionEvaluator for Shift {
    fn evaluate_all(&mut self, args: &[ArrayRef], rows: usize) -> Result<ArrayRef> {
        let (values, defaults, outside) = (&args[0], &args[2], self.distance.min(rows));
        let inside = rows - outside;
        Ok(match self.direction {
            Direction::Forward => concat(&[&values.slice(outside, inside), &defaults.slice(inside, outside)])?,
            Direction::Backward => concat(&[&defaults.slice(0, outside), &values.slice(0, inside)])?,
        })
    }
}

#[derive(Debug)]
struct Present {
    direction: Direction,
    /// The rows of the partition that have a value, found at the first call.
    rows: Option<Vec<usize>>,
}

impl PartitionEvaluator for Present {
    fn evaluate(&mut self, args: &[ArrayRef], frame: &Range<usize>) -> Result<ScalarValue> {
        let values = &args[0];
        let rows = self.rows.get_or_insert_with(|| match values.logical_nulls() {
            Some(nulls) => nulls.valid_indices().collect(),
            None => (0..values.len()).collect(),
        });
        let nearest = match self.direction {
            Direction::Forward => rows.get(rows.partition_point(|row| *row < frame.start)),
            Direction::Backward => rows[..rows.partition_point(|row| *row < frame.end)].last(),
        };
        match nearest.filter(|row| frame.contains(row)) {
            Some(row) => ScalarValue::try_from_array(values, *row),
            None => ScalarValue::try_new_null(values.data_type()),
        }
    }

    fn uses_window_frame(&self) -> bool {
        true
    }
}
