//! Aggregates that see their rows in a given order.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, UInt64Array, new_empty_array};
use datafusion::arrow::compute::{SortColumn, SortOptions, concat, lexsort_to_indices, take_arrays};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::utils::SingleRowListArrayBuilder;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{Accumulator, AggregateUDF, AggregateUDFImpl, Signature, SortExpr, Volatility};

/// `call`, fed each group's rows sorted by `keys`.
///
/// DataFusion's own `ORDER BY` in an aggregate leaves the merging of partitions to each function. This holds for any.
pub(crate) fn ordered_aggregate(mut call: AggregateFunction, keys: &[SortExpr]) -> AggregateFunction {
    call.params.args.extend(keys.iter().map(|key| key.expr.clone()));
    let ordered = Ordered {
        name: format!("ordered_{}", call.func.name()),
        inner: call.func,
        keys: keys.iter().map(|key| SortOptions::new(!key.asc, key.nulls_first)).collect(),
        signature: Signature::variadic_any(Volatility::Immutable),
    };
    AggregateFunction { func: Arc::new(AggregateUDF::new_from_impl(ordered)), params: call.params }
}

/// Takes the arguments of `inner`, and then the sort keys.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Ordered {
    name: String,
    inner: Arc<AggregateUDF>,
    keys: Vec<SortOptions>,
    signature: Signature,
}

impl Ordered {
    fn arguments<'a, T>(&self, all: &'a [T]) -> &'a [T] {
        &all[..all.len() - self.keys.len()]
    }
}

impl AggregateUDFImpl for Ordered {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, args: &[DataType]) -> Result<DataType> {
        self.inner.return_type(self.arguments(args))
    }

    fn state_fields(&self, args: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let lists = args.input_fields.iter().enumerate().map(|(index, field)| {
            let element = Field::new_list_field(field.data_type().clone(), true);
            Arc::new(Field::new_list(format!("{}[{index}]", args.name), element, true))
        });
        Ok(lists.collect())
    }

    fn accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        let empty = |field: &FieldRef| vec![new_empty_array(field.data_type())];
        let columns = args.expr_fields.iter().map(empty).collect();
        let own = AccumulatorArgs {
            exprs: self.arguments(args.exprs),
            expr_fields: self.arguments(args.expr_fields),
            ..args
        };
        Ok(Box::new(Sorter { inner: self.inner.accumulator(own)?, keys: self.keys.clone(), columns, bytes: 0 }))
    }
}

#[derive(Debug)]
struct Sorter {
    inner: Box<dyn Accumulator>,
    keys: Vec<SortOptions>,
    /// The pieces of each argument and key.
    columns: Vec<Vec<ArrayRef>>,
    bytes: usize,
}

impl Sorter {
    fn add(&mut self, column: usize, piece: ArrayRef) -> Result<()> {
        self.bytes += piece.to_data().get_slice_memory_size()?;
        self.columns[column].push(piece);
        Ok(())
    }

    fn whole_columns(&self) -> Result<Vec<ArrayRef>> {
        let whole = |pieces: &Vec<ArrayRef>| Ok(concat(&pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>())?);
        self.columns.iter().map(whole).collect()
    }
}

impl Accumulator for Sorter {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        values.iter().enumerate().try_for_each(|(column, piece)| self.add(column, Arc::clone(piece)))
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(self
            .whole_columns()?
            .into_iter()
            .map(|column| SingleRowListArrayBuilder::new(column).build_list_scalar())
            .collect())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        for (column, lists) in states.iter().enumerate() {
            lists.as_list::<i32>().iter().flatten().try_for_each(|piece| self.add(column, piece))?;
        }
        Ok(())
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let mut arguments = self.whole_columns()?;
        let rows = arguments[0].len() as u64;
        let keys = arguments.split_off(arguments.len() - self.keys.len());
        let mut keys: Vec<_> = keys
            .into_iter()
            .zip(&self.keys)
            .map(|(values, options)| SortColumn { values, options: Some(*options) })
            .collect();
        // Rows with equal keys stay in the order in which they came.
        keys.push(SortColumn { values: Arc::new(UInt64Array::from_iter_values(0..rows)), options: None });
        self.inner.update_batch(&take_arrays(&arguments, &lexsort_to_indices(&keys, None)?, None)?)?;
        self.inner.evaluate()
    }

    fn size(&self) -> usize {
        size_of_val(self) + self.inner.size() + self.bytes
    }
}
