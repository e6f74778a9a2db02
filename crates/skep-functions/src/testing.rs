//! Evaluates calls on small columns and prints the results, for tests.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch, RecordBatchOptions, StringViewArray};
use datafusion::arrow::datatypes::{Field, Int8Type, Schema};
use datafusion::common::DFSchema;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{ExprSchemable, col};
use datafusion::physical_expr::create_physical_expr;
use skep_formats::carrier::arrow_type;
use skep_types::HiveType;

use crate::cast::Converter;
use crate::{Context, Functions, Result, TypedExpr};

/// An expression, with the columns that it reads.
#[derive(Clone)]
pub(crate) struct Arg {
    pub(crate) value: TypedExpr,
    pub(crate) columns: Vec<(String, ArrayRef)>,
}

impl From<TypedExpr> for Arg {
    fn from(value: TypedExpr) -> Self {
        Self { value, columns: Vec::new() }
    }
}

/// A column of a primitive type, cast from text. `NULL` is a NULL.
pub(crate) fn column<'a>(hive_type: &str, values: impl IntoIterator<Item = &'a str>) -> Arg {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let (name, hive_type) = (format!("c{}", COUNT.fetch_add(1, Ordering::Relaxed)), hive_type.parse().unwrap());
    let texts: StringViewArray = values.into_iter().map(|text| (text != "NULL").then_some(text)).collect();
    let converter = Converter::new(&Context::default());
    let array = converter.convert(&(Arc::new(texts) as ArrayRef), &HiveType::String, &hive_type).unwrap();
    Arg { value: TypedExpr::new(col(&name), hive_type), columns: vec![(name, array)] }
}

/// A `STRING` constant.
pub(crate) fn string(text: &str) -> Arg {
    TypedExpr::string(text).into()
}

/// A numeric literal.
pub(crate) fn number(text: &str) -> Arg {
    TypedExpr::number(text).unwrap().into()
}

/// A bare NULL.
pub(crate) fn null() -> Arg {
    TypedExpr::null().into()
}

/// A call, as an argument of another: `call("array", [...])` makes a column of arrays.
pub(crate) fn call(name: &str, args: impl IntoIterator<Item = Arg>) -> Arg {
    bind(args, |args| Functions::new().scalar(name, args, &Context::default())).unwrap()
}

/// The type and values of a call, as `int: 1, NULL`, or `error: ` and a message.
pub(crate) fn eval(name: &str, args: impl IntoIterator<Item = Arg>) -> String {
    eval_in(&Context::default(), name, args)
}

pub(crate) fn eval_in(context: &Context, name: &str, args: impl IntoIterator<Item = Arg>) -> String {
    eval_with(context, args, |args| Functions::new().scalar(name, args, context))
}

/// The same for any way of binding the arguments.
pub(crate) fn eval_with(
    context: &Context,
    args: impl IntoIterator<Item = Arg>,
    build: impl FnOnce(Vec<TypedExpr>) -> Result<TypedExpr>,
) -> String {
    let evaluated = bind(args, build).and_then(|bound| Ok(show(&evaluate(&bound)?, &bound.value.hive_type, context)));
    evaluated.unwrap_or_else(|error| format!("error: {}", error.to_string().trim_start_matches("External error: ")))
}

pub(crate) fn bind(
    args: impl IntoIterator<Item = Arg>,
    build: impl FnOnce(Vec<TypedExpr>) -> Result<TypedExpr>,
) -> Result<Arg> {
    let (values, columns): (Vec<_>, Vec<_>) = args.into_iter().map(|arg| (arg.value, arg.columns)).unzip();
    let mut columns = columns.concat();
    columns.sort_by(|left, right| left.0.cmp(&right.0));
    columns.dedup_by(|left, right| left.0 == right.0);
    Ok(Arg { value: build(values)?, columns })
}

impl Arg {
    pub(crate) fn batch(&self) -> RecordBatch {
        let fields: Vec<Field> =
            self.columns.iter().map(|(name, array)| Field::new(name, array.data_type().clone(), true)).collect();
        let rows =
            RecordBatchOptions::new().with_row_count(Some(self.columns.first().map_or(1, |(_, array)| array.len())));
        let arrays = self.columns.iter().map(|(_, array)| Arc::clone(array)).collect();
        RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &rows).unwrap()
    }
}

pub(crate) fn evaluate(bound: &Arg) -> Result<ArrayRef> {
    let batch = bound.batch();
    let schema = DFSchema::try_from(batch.schema())?;
    assert_eq!(bound.value.expr.get_type(&schema)?, arrow_type(&bound.value.hive_type));
    let physical =
        create_physical_expr(&bound.value.expr, &schema, &ExecutionProps::new(), &PhysicalPlanningContext::default())?;
    Ok(physical.evaluate(&batch)?.into_array(batch.num_rows())?)
}

pub(crate) fn show(array: &ArrayRef, hive_type: &HiveType, context: &Context) -> String {
    assert_eq!(*array.data_type(), arrow_type(hive_type));
    format!("{hive_type}: {}", texts(array, hive_type, context).join(", "))
}

/// Each value as a cast to `STRING` gives it, but for `true` and `false`. Complex values look like `[a,b]` and `{k:v}`.
fn texts(array: &ArrayRef, hive_type: &HiveType, context: &Context) -> Vec<String> {
    let inner = |array: &ArrayRef, hive_type: &HiveType| texts(array, hive_type, context);
    let text = |row: usize| match hive_type {
        _ if array.logical_nulls().is_some_and(|nulls| nulls.is_null(row)) => "NULL".to_owned(),
        HiveType::Boolean => array.as_boolean().value(row).to_string(),
        HiveType::Array(element) => format!("[{}]", inner(&array.as_list::<i32>().value(row), element).join(",")),
        HiveType::Map(key, value) => {
            let entries = array.as_map().value(row);
            braces(inner(entries.column(0), key).into_iter().zip(inner(entries.column(1), value)))
        }
        HiveType::Struct(fields) => braces(
            fields
                .iter()
                .zip(array.as_struct().columns())
                .map(|(field, column)| (field.name.clone(), inner(&column.slice(row, 1), &field.hive_type).remove(0))),
        ),
        HiveType::Union(members) => {
            let tag = array.as_struct().column(0).as_primitive::<Int8Type>().value(row) as usize;
            braces([(
                tag.to_string(),
                inner(&array.as_struct().column(tag + 1).slice(row, 1), &members[tag]).remove(0),
            )])
        }
        _ => {
            let text = Converter::new(context).convert(&array.slice(row, 1), hive_type, &HiveType::String).unwrap();
            text.as_string_view().value(0).to_owned()
        }
    };
    (0..array.len()).map(text).collect()
}

fn braces(pairs: impl IntoIterator<Item = (String, String)>) -> String {
    format!("{{{}}}", pairs.into_iter().map(|(key, value)| format!("{key}:{value}")).collect::<Vec<_>>().join(","))
}
