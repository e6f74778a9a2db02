//! Reading a JSON text once for all the paths that an operator takes from it.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, StringViewBuilder, StructArray};
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::Expr;
use skep_formats::carrier::struct_fields;
use skep_types::StructField;

use super::document::Document;
use super::path::Path;
use crate::Context;
use crate::kit::*;

/// The texts from which `get_json_object` takes several constant paths in some expressions.
#[derive(Debug)]
pub struct SharedJson(HashMap<Expr, Vec<Expr>>);

impl SharedJson {
    /// Calls in a branch that some rows skip do not count, since those are never computed ahead.
    pub fn within<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Option<Self> {
        let mut texts = HashMap::<Expr, Vec<Expr>>::new();
        for expr in exprs {
            expr.apply(|part| {
                let Some([json, path]) = arguments(part) else { return Ok(next_step(part)) };
                let paths = texts.entry(json.clone()).or_default();
                paths.extend(Some(path).filter(|path| !paths.contains(path)).cloned());
                Ok(TreeNodeRecursion::Jump)
            })
            .ok()?;
        }
        texts.retain(|_, paths| paths.len() > 1);
        (!texts.is_empty()).then_some(Self(texts))
    }

    /// Makes each such call take its value from one call for all the paths, which is then a common subexpression.
    pub fn rewrite(&self, expr: Expr) -> datafusion::common::Result<Transformed<Expr>> {
        expr.transform_down(|part| {
            let shared = arguments(&part).and_then(|[json, path]| {
                let paths = self.0.get(json)?;
                Some(one_of(json, paths, paths.iter().position(|known| known == path)?))
            });
            let step = if arguments(&part).is_some() { TreeNodeRecursion::Jump } else { next_step(&part) };
            Ok(match shared {
                Some(value) => Transformed::new(value?.expr, true, step),
                None => Transformed::new(part, false, step),
            })
        })
    }
}

fn next_step(part: &Expr) -> TreeNodeRecursion {
    if part.short_circuits() { TreeNodeRecursion::Jump } else { TreeNodeRecursion::Continue }
}

fn arguments(expr: &Expr) -> Option<&[Expr; 2]> {
    let Expr::ScalarFunction(call) = expr else { return None };
    let arguments @ [json, path] = <&[Expr; 2]>::try_from(&call.args[..]).ok()?;
    (is_built_in(call, "get_json_object") && path.as_literal().is_some() && !json.is_volatile()).then_some(arguments)
}

fn one_of(json: &Expr, paths: &[Expr], position: usize) -> Result<TypedExpr> {
    let context = &Context::default();
    let fields = Vec::from_iter((0..paths.len()).map(|at| StructField::new(format!("p{at}"), HiveType::String)));
    let args = [json].into_iter().chain(paths).map(|arg| TypedExpr::new(arg.clone(), HiveType::String)).collect();
    let (carriers, result) = (struct_fields(&fields), HiveType::Struct(fields));
    let all = Call::new("json_values", args, context).into_kernel(result, move |batch| {
        Ok(Arc::new(StructArray::try_new(carriers.clone(), values(batch)?, None)?))
    })?;
    Call::new("json_value", vec![all, TypedExpr::bigint(position as i64)], context)
        .into_kernel(HiveType::String, move |batch| Ok(Arc::clone(batch.array(0)?.as_struct().column(position))))
}

fn values(batch: &Batch) -> Result<Vec<ArrayRef>> {
    let column =
        |at| (batch.column(at, Str).get(0).and_then(Path::new), StringViewBuilder::with_capacity(batch.rows()));
    let mut columns = Vec::from_iter((1..batch.len()).map(column));
    let (texts, mut document, mut out) = (batch.column(0, Str), Document::default(), String::new());
    for row in 0..batch.rows() {
        let is_read = texts.get(row).and_then(|json| document.read(json)).is_some();
        for (path, values) in &mut columns {
            out.clear();
            match path.as_mut().filter(|_| is_read).and_then(|path| path.write_found(&document, &mut out)) {
                Some(()) => values.try_append_value(&out)?,
                None => values.append_null(),
            }
        }
    }
    Ok(columns.into_iter().map(|(_, mut values)| Arc::new(values.finish()) as ArrayRef).collect())
}

#[cfg(test)]
mod tests {
    use datafusion::arrow::array::{RecordBatch, StringViewArray};
    use datafusion::common::DFSchema;
    use datafusion::logical_expr::col;
    use datafusion::prelude::SessionContext;
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::Functions;

    fn json() -> impl Strategy<Value = String> {
        r#"null|7|1\.50|"x\\n"|\}"#.prop_recursive(3, 20, 3, |value| {
            let member = ("[ab]", value.clone()).prop_map(|(key, value)| format!("\"{key}\":{value}"));
            prop_oneof![
                vec(value, 0..3).prop_map(|values| format!("[{}]", values.join(","))),
                vec(member, 0..4).prop_map(|members| format!("{{{}}}", members.join(","))),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(50))]

        #[test]
        fn paths_taken_together_give_what_each_gives_alone(
            texts in vec(prop::option::weighted(0.9, json()), 1..30),
            paths in prop::collection::btree_set(r"\$(\.[ab]|\[[01*]\]|!){0,2}", 2..6),
        ) {
            let rows = RecordBatch::try_from_iter([("j", Arc::new(StringViewArray::from(texts)) as ArrayRef)]).unwrap();
            let (schema, session) = (DFSchema::try_from(rows.schema()).unwrap(), SessionContext::new());
            let run = |expr| {
                let physical = session.create_physical_expr(expr, &schema).unwrap();
                physical.evaluate(&rows).unwrap().into_array(rows.num_rows()).unwrap()
            };
            let calls = Vec::from_iter(paths.iter().map(|path| {
                let args = vec![TypedExpr::new(col("j"), HiveType::String), TypedExpr::string(path)];
                Functions::new().scalar("get_json_object", args, &Context::default()).unwrap().expr
            }));
            let shared = SharedJson::within(&calls).unwrap();
            for call in calls {
                let together = shared.rewrite(call.clone()).unwrap();
                prop_assert!(together.transformed);
                prop_assert_eq!(&run(together.data), &run(call));
            }
        }
    }
}
