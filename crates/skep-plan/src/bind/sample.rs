//! `TABLESAMPLE`.

use datafusion::arrow::datatypes::DataType;
use datafusion::functions_aggregate::count::count;
use datafusion::logical_expr::{Expr, JoinType, LogicalPlan, cast, lit};
use skep_functions::TypedExpr;
use skep_hql::Span;
use skep_hql::ast::{self, Ident, TableSample};

use super::names::{Env, Names};
use super::{Bind, Rows};
use crate::algebra::{self, Stage, define, value};
use crate::error::{Error, Result};
use crate::{Table, virtual_columns};

impl Bind<'_> {
    pub(super) fn sample(
        &self,
        rows: Rows,
        sample: &TableSample,
        table: &Table,
        env: Env<'_>,
        span: Span,
    ) -> Result<Rows> {
        let stage = Stage::default();
        let names = Names::new(env, &rows.scope, "TABLESAMPLE").staged(&stage);
        let plan = match sample {
            TableSample::Rows(count) => algebra::limit(rows.plan, 0, *count),
            TableSample::Percent(percent) => match percent.parse() {
                Ok(percent @ 0.0..=100.0) => self.first_percent(rows.plan, percent)?,
                _ => return Err(Error::invalid("a sample must be between 0 and 100 PERCENT", span)),
            },
            TableSample::Bytes(bytes) => {
                let [_, offset, _] = virtual_columns();
                let offset = self.column(&Ident { value: offset.name, span }, &names)?;
                algebra::filter(rows.plan, vec![offset.expr.lt_eq(lit(i64::try_from(*bytes).unwrap_or(i64::MAX)))])?
            }
            TableSample::Bucket { bucket, out_of, on } => {
                if !(1..=*out_of).contains(bucket) {
                    return Err(Error::invalid(format!("there is no bucket {bucket} out of {out_of}"), span));
                }
                let hash = cast(self.bucket_hash(on, table, &names, span)?, DataType::Int64);
                let index = (hash & lit(i64::from(i32::MAX))) % lit(i64::from(*out_of));
                stage.filter(rows.plan, vec![index.eq(lit(i64::from(bucket - 1)))], &self.ids)?
            }
        };
        Ok(Rows { plan, ..rows })
    }

    fn bucket_hash(&self, on: &[ast::Expr], table: &Table, names: &Names<'_>, span: Span) -> Result<Expr> {
        let keys: Vec<TypedExpr> = match (on, &table.buckets) {
            ([], None) => return Err(Error::invalid("TABLESAMPLE needs ON, since the table has no buckets", span)),
            ([], Some(buckets)) => {
                let column = |name: &String| self.column(&Ident { value: name.clone(), span }, names);
                buckets.columns.iter().map(column).collect::<Result<_>>()?
            }
            _ => self.exprs(on, names)?,
        };
        Ok(self.scalar(if table.bucketing_version == 2 { "murmur_hash" } else { "hash" }, keys)?.expr)
    }

    /// The first rows of the scan, as many as make at least `percent`.
    fn first_percent(&self, scan: LogicalPlan, percent: f64) -> Result<LogicalPlan> {
        let [total, number] = ["rows", "row"].map(|hint| self.ids.column(hint));
        let counted = algebra::aggregate(scan.clone(), &[], vec![define(&total, count(lit(1)))])?;
        let numbered = algebra::number_rows(scan, &number, &[], Vec::new())?;
        let before = cast(value(&number) - lit(1u64), DataType::Float64);
        let wanted = (before * lit(100.0)).lt(cast(value(&total), DataType::Float64) * lit(percent));
        algebra::join(counted, numbered, JoinType::Inner, vec![wanted])
    }
}
