//! Window functions.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Expr, SortExpr, WindowFrame, WindowFrameBound, WindowFrameUnits, cast, when};
use skep_formats::carrier::arrow_type;
use skep_functions::{TypedExpr, key};
use skep_hql::Span;
use skep_hql::ast::{self, FrameBound, FrameUnits, FunctionCall, NamedWindow, OrderItem, WindowSpec};

use super::Bind;
use super::names::{Aliases, Names};
use crate::algebra::{unique, value};
use crate::error::{Error, Result};

/// The functions whose result shows the order of the rows even when their frame is the whole partition.
const ORDER_SENSITIVE: [&str; 8] =
    ["row_number", "ntile", "lag", "lead", "first_value", "last_value", "collect_list", "collect_set"];

/// A window with the parts that it takes from named ones.
struct Window<'q> {
    partition_by: &'q [ast::Expr],
    order_by: &'q [OrderItem],
    frame: Option<ast::WindowFrame>,
}

impl Bind<'_> {
    pub(super) fn window(
        &self,
        name: &str,
        call: &FunctionCall,
        spec: &WindowSpec,
        names: &Names<'_>,
    ) -> Result<TypedExpr> {
        let (Some(named), Some(stage)) = (names.windows, names.stage) else {
            return Err(Error::invalid(
                format!("the window function `{name}` is not allowed in {}", names.clause),
                call.name.span(),
            ));
        };
        let window = complete(spec, named)?;
        let aliases = match names.aliases {
            Aliases::BeforeColumns(items) => Aliases::AfterColumns(items),
            aliases => aliases,
        };
        let names = &Names { aliases, ..*names };
        let args = self.aggregate_arguments(call, &Names { enclosing_window: Some(spec), ..*names })?;
        let bound = self.binder.functions.window(name, args, self.cx)?;
        let Expr::WindowFunction(mut function) = bound.expr else {
            return Err(Error::invalid(format!("`{name}` does not take OVER"), call.name.span()));
        };
        let partition_by = self.exprs(window.partition_by, names)?.into_iter().filter(|key| key.constant().is_none());
        function.params.partition_by = unique(partition_by.map(|value| key(value).expr));
        let order_by = window.order_by.iter().map(|item| Ok((key(self.expr(&item.expr, names)?), item)));
        let order_by: Vec<_> = order_by.collect::<Result<_>>()?;
        let mut keys: Vec<_> = order_by
            .iter()
            .map(|(key, item)| key.expr.clone().sort(!item.descending, self.nulls_first(item)))
            .collect();
        let key_type = order_by.first().map(|(key, _)| arrow_type(&key.hive_type));
        function.params.window_frame = frame(window.frame, &mut keys, key_type, spec.span)?;
        // DataFusion's RANGE cannot compare deeply nested keys. GROUPS finds the same peers by equality.
        if order_by.iter().any(|(key, _)| !key.hive_type.is_primitive())
            && function.params.window_frame.units == WindowFrameUnits::Range
        {
            function.params.window_frame.units = WindowFrameUnits::Groups;
        }
        function.params.order_by = keys;
        let counts_rows = window.frame.is_some_and(|frame| frame.units == FrameUnits::Rows);
        let follows_input =
            order_by.is_empty() && (ORDER_SENSITIVE.contains(&name) || counts_rows && !name.contains("rank"));
        let result = value(&stage.window(function, follows_input, &self.ids));
        // DataFusion takes a running minimum or maximum for sorted, but is wrong about where its NULLs are.
        let result =
            if matches!(name, "min" | "max") { when(result.clone().is_not_null(), result).end()? } else { result };
        Ok(TypedExpr::new(result, bound.hive_type))
    }
}

fn complete<'q>(spec: &'q WindowSpec, named: &'q [NamedWindow]) -> Result<Window<'q>> {
    let mut window = Window { partition_by: &[], order_by: &[], frame: None };
    let mut next = spec;
    for _ in 0..=named.len() {
        window = Window {
            partition_by: if window.partition_by.is_empty() { &next.partition_by } else { window.partition_by },
            order_by: if window.order_by.is_empty() { &next.order_by } else { window.order_by },
            frame: window.frame.or(next.frame),
        };
        let Some(base) = &next.base else { return Ok(window) };
        let found = named.iter().find(|window| window.name.to_lowercase() == base.to_lowercase());
        next =
            &found.ok_or_else(|| Error::unknown("window", base, named.iter().map(|window| &*window.name.value)))?.spec;
    }
    Err(Error::invalid("these windows are defined by each other", spec.span))
}

/// DataFusion's form of a frame. A `RANGE` with a distance may widen the key, so that the distance fits its type.
fn frame(
    frame: Option<ast::WindowFrame>,
    keys: &mut [SortExpr],
    key_type: Option<DataType>,
    span: Span,
) -> Result<WindowFrame> {
    use FrameBound::{CurrentRow, Following, Preceding, UnboundedFollowing, UnboundedPreceding};
    let (units, start, end) = frame.map_or((FrameUnits::Range, UnboundedPreceding, CurrentRow), |frame| {
        (frame.units, frame.start, frame.end.unwrap_or(CurrentRow))
    });
    let offset = |bound| match bound {
        UnboundedPreceding => i128::MIN,
        Preceding(distance) => -i128::from(distance),
        CurrentRow => 0,
        Following(distance) => i128::from(distance),
        UnboundedFollowing => i128::MAX,
    };
    if start == UnboundedFollowing || end == UnboundedPreceding || offset(start) > offset(end) {
        return Err(Error::invalid("a window frame must not start after it ends", span));
    }
    let has_distance = [start, end].iter().any(|bound| matches!(bound, Preceding(1..) | Following(1..)));
    let bounds = |units, distance: &dyn Fn(u64) -> Option<ScalarValue>| {
        let [start, end] = [start, end].map(|bound| match bound {
            UnboundedPreceding => WindowFrameBound::Preceding(ScalarValue::UInt64(None)),
            UnboundedFollowing => WindowFrameBound::Following(ScalarValue::UInt64(None)),
            CurrentRow | Preceding(0) | Following(0) => WindowFrameBound::CurrentRow,
            Preceding(length) => distance(length).map_or(WindowFrameBound::CurrentRow, WindowFrameBound::Preceding),
            Following(length) => distance(length).map_or(WindowFrameBound::CurrentRow, WindowFrameBound::Following),
        });
        WindowFrame::new_bounds(units, start, end)
    };
    Ok(match (units, keys, key_type) {
        (FrameUnits::Rows, ..) => bounds(WindowFrameUnits::Rows, &|rows| Some(rows.min(1 << 62).into())),
        // Without an order all rows are peers.
        (_, [], _) if !has_distance => WindowFrame::new(None),
        _ if !has_distance => bounds(WindowFrameUnits::Range, &|_| None),
        (_, [key], Some(key_type)) => {
            let wide = widened(&key_type);
            if wide != key_type {
                key.expr = cast(key.expr.clone(), wide.clone());
            }
            bounds(WindowFrameUnits::Range, &|length| distance(length, &wide))
        }
        _ => return Err(Error::invalid("a RANGE with a distance needs exactly one ORDER BY key", span)),
    })
}

fn widened(key: &DataType) -> DataType {
    match key {
        DataType::Int8 | DataType::Int16 | DataType::Int32 | DataType::Date32 => DataType::Int64,
        DataType::Float32 => DataType::Float64,
        DataType::Decimal128(_, scale) => DataType::Decimal128(skep_types::MAX_DECIMAL_PRECISION, *scale),
        other => other.clone(),
    }
}

/// A distance in a key's type: days for a date, and seconds for a timestamp, whose carrier is a decimal of them.
/// Other types have no distances, and Hive then takes the row's peers.
fn distance(length: u64, key: &DataType) -> Option<ScalarValue> {
    match key {
        DataType::Int64 => Some(i64::try_from(length).unwrap_or(i64::MAX).into()),
        DataType::Float64 => Some((length as f64).into()),
        DataType::Decimal128(precision, scale) => {
            let unscaled = i128::from(length).saturating_mul(10i128.pow(scale.unsigned_abs().into()));
            Some(ScalarValue::Decimal128(Some(unscaled.min(10i128.pow((*precision).into()) - 1)), *precision, *scale))
        }
        _ => None,
    }
}
