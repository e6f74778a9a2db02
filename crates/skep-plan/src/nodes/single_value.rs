//! The check that a scalar subquery gave at most one row.

use datafusion::arrow::compute::max;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::cast::as_int64_array;
use datafusion::common::utils::take_function_args;
use datafusion::common::{Result, exec_err};
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};

/// `value`, or an error where the `Int64` `rows` is more than 1.
pub(crate) fn single_value(value: Expr, rows: Expr) -> Expr {
    ScalarUDF::new_from_impl(SingleValue(Signature::any(2, Volatility::Immutable))).call(vec![value, rows])
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct SingleValue(Signature);

impl ScalarUDFImpl for SingleValue {
    fn name(&self) -> &str {
        "single_value"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, args: &[DataType]) -> Result<DataType> {
        let [value, _] = take_function_args(self.name(), args)?;
        Ok(value.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let [value, rows] = take_function_args(self.name(), call.args)?;
        match max(as_int64_array(&rows.into_array(call.number_rows)?)?) {
            Some(rows @ 2..) => exec_err!("a scalar subquery gave {rows} rows, and may give at most one"),
            _ => Ok(value),
        }
    }
}
