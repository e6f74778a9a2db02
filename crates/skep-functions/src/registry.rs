//! Finding functions by name.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::{Arc, LazyLock};

use datafusion::logical_expr::{AggregateUDF, ScalarUDF};
use skep_types::nearest;

use crate::aggregate::{self, Aggregate, Aggregation};
use crate::kit::{Binding, Call, Definition};
use crate::user::{Implementation, UserFunction};
use crate::{AggregateCall, Context, Error, PartitionedCall, Result, Signature, TableCall, TypedExpr};
use crate::{cast, complex, operator, partitioned, scalar, session, table, unsupported, window};

pub(crate) fn definitions() -> impl Iterator<Item = &'static Definition> {
    let lone_tables =
        [cast::DEFINITIONS, partitioned::DEFINITIONS, session::DEFINITIONS, table::DEFINITIONS, window::DEFINITIONS];
    let tables = [operator::TABLES, complex::TABLES, scalar::TABLES, aggregate::TABLES];
    tables.into_iter().flatten().copied().chain(lone_tables).flatten()
}

static BUILT_IN: LazyLock<HashMap<&str, &Definition>> = LazyLock::new(|| {
    definitions().flat_map(|definition| definition.names.iter().map(move |name| (*name, definition))).collect()
});

/// Where a function may be called.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FunctionKind {
    /// One value from one row.
    Scalar,
    /// One value from a group of rows, or from a window's frame.
    Aggregate,
    /// One value from a row's place in its window. It needs `OVER`.
    Window,
    /// Any number of rows from one row.
    Table,
    /// Any number of rows from the partitions of a table. It stands in `FROM`.
    Partitioned,
}

impl fmt::Display for FunctionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scalar => "a scalar function",
            Self::Aggregate => "an aggregate function",
            Self::Window => "a window function",
            Self::Table => "a table function",
            Self::Partitioned => "a partitioned table function",
        })
    }
}

/// What `DESCRIBE FUNCTION` shows.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// The function's main name, then its synonyms.
    pub names: Vec<String>,
    /// Where it may be called.
    pub kind: FunctionKind,
    /// How it is called, such as `upper(str)`.
    pub signature: String,
    /// What it does, in one sentence.
    pub description: String,
}

/// Hive's built-in functions and operators, and any that are registered from Rust. Names ignore letter case.
#[derive(Debug, Clone, Default)]
pub struct Functions {
    registered: BTreeMap<String, Arc<UserFunction>>,
}

enum Found<'a> {
    BuiltIn(&'static Definition),
    Registered(&'a UserFunction),
}

impl Functions {
    /// The built-in functions. This costs nothing: they are in static tables.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a scalar function, in place of any other of that name. Its arguments arrive in the
    /// [carriers](skep_formats::carrier) of the signature's types, and its result is cast to the carrier of the result.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use datafusion::arrow::array::AsArray;
    /// use datafusion::arrow::datatypes::{DataType, Float64Type};
    /// use datafusion::logical_expr::{ColumnarValue, Volatility, create_udf};
    /// use skep_functions::{Context, Functions, Signature, TypedExpr};
    /// use skep_types::HiveType;
    ///
    /// let to_fahrenheit = Arc::new(|args: &[ColumnarValue]| {
    ///     let celsius = ColumnarValue::values_to_arrays(args)?.remove(0);
    ///     let degrees = celsius.as_primitive::<Float64Type>().unary::<_, Float64Type>(|c| c * 1.8 + 32.0);
    ///     Ok(ColumnarValue::Array(Arc::new(degrees)))
    /// });
    /// let double = DataType::Float64;
    /// let udf = create_udf("fahrenheit", vec![double.clone()], double, Volatility::Immutable, to_fahrenheit);
    ///
    /// let mut functions = Functions::new();
    /// let signature = Signature { arguments: vec![HiveType::Double], result: HiveType::Double };
    /// functions.register_scalar("fahrenheit", signature, udf);
    /// let call = functions.scalar("Fahrenheit", vec![TypedExpr::string("21.5")], &Context::default())?;
    /// assert_eq!(call.hive_type, HiveType::Double);
    /// # Ok::<(), skep_functions::Error>(())
    /// ```
    pub fn register_scalar(&mut self, name: &str, signature: Signature, function: ScalarUDF) {
        self.register(name, signature, Implementation::Scalar(Arc::new(function)));
    }

    /// Adds an aggregate function, in place of any other of that name. It must return the carrier of the result.
    ///
    /// ```
    /// use datafusion::functions_aggregate::bit_and_or_xor::bit_or_udaf;
    /// use skep_functions::{AggregateCall, Context, Functions, Signature, TypedExpr};
    /// use skep_types::HiveType;
    ///
    /// let mut functions = Functions::new();
    /// let signature = Signature { arguments: vec![HiveType::BigInt], result: HiveType::BigInt };
    /// functions.register_aggregate("bit_or", signature, (*bit_or_udaf()).clone());
    ///
    /// let call = AggregateCall { args: vec![TypedExpr::int(4)], ..AggregateCall::default() };
    /// assert_eq!(functions.aggregate("bit_or", call, &Context::default())?.hive_type, HiveType::BigInt);
    /// # Ok::<(), skep_functions::Error>(())
    /// ```
    pub fn register_aggregate(&mut self, name: &str, signature: Signature, function: AggregateUDF) {
        self.register(name, signature, Implementation::Aggregate(Arc::new(function)));
    }

    /// Adds a table function, in place of any other of that name. The signature's result is an array of structs: the
    /// rows that one call gives, with their columns.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use datafusion::arrow::array::{AsArray, Int32Builder, ListBuilder, StructBuilder};
    /// use datafusion::arrow::datatypes::{DataType, Field, Int32Type};
    /// use datafusion::logical_expr::{ColumnarValue, Volatility, create_udf};
    /// use skep_functions::{Context, Functions, Signature, TypedExpr};
    /// use skep_types::HiveType;
    ///
    /// let count_to = Arc::new(|args: &[ColumnarValue]| {
    ///     let fields = vec![Field::new("n", DataType::Int32, true)];
    ///     let mut rows = ListBuilder::new(StructBuilder::from_fields(fields, 0));
    ///     for last in ColumnarValue::values_to_arrays(args)?[0].as_primitive::<Int32Type>() {
    ///         for n in 1..=last.unwrap_or(0) {
    ///             rows.values().field_builder::<Int32Builder>(0).unwrap().append_value(n);
    ///             rows.values().append(true);
    ///         }
    ///         rows.append(true);
    ///     }
    ///     Ok(ColumnarValue::Array(Arc::new(rows.finish())))
    /// });
    /// let result: HiveType = "array<struct<n:int>>".parse()?;
    /// let carrier = skep_formats::carrier::arrow_type(&result);
    /// let udf = create_udf("count_to", vec![DataType::Int32], carrier, Volatility::Immutable, count_to);
    ///
    /// let mut functions = Functions::new();
    /// functions.register_table("count_to", Signature { arguments: vec![HiveType::Int], result }, udf);
    /// assert_eq!(functions.table("count_to", vec![TypedExpr::int(3)], &Context::default())?.columns[0].name, "n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn register_table(&mut self, name: &str, signature: Signature, function: ScalarUDF) {
        self.register(name, signature, Implementation::Table(Arc::new(function)));
    }

    fn register(&mut self, name: &str, signature: Signature, implementation: Implementation) {
        self.registered.insert(name.to_lowercase(), Arc::new(UserFunction { signature, implementation }));
    }

    fn find(&self, lower_case_name: &str) -> Option<Found<'_>> {
        let registered = self.registered.get(lower_case_name).map(|function| Found::Registered(function));
        registered.or_else(|| BUILT_IN.get(lower_case_name).map(|definition| Found::BuiltIn(definition)))
    }

    /// Whether a function of this name is registered from Rust.
    pub fn is_registered(&self, name: &str) -> bool {
        self.registered.contains_key(&name.to_lowercase())
    }

    /// What kind of function has this name, if any does.
    pub fn kind(&self, name: &str) -> Option<FunctionKind> {
        self.find(&name.to_lowercase()).map(|found| match found {
            Found::BuiltIn(definition) => definition.kind(),
            Found::Registered(function) => function.kind(),
        })
    }

    /// Whether a function can be called on a group of rows, without `OVER`. Of the window functions, `rank` and its kin
    /// can.
    pub fn is_aggregate(&self, name: &str) -> bool {
        match self.kind(name) {
            Some(FunctionKind::Window) => aggregate::is_hypothetical(&name.to_lowercase()),
            kind => kind == Some(FunctionKind::Aggregate),
        }
    }

    /// Every name and operator symbol, sorted.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<String> =
            BUILT_IN.keys().map(|name| name.to_string()).chain(self.registered.keys().cloned()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The error for a name that is not a function, with the nearest one that is, or the reason that Hive's is missing.
    pub fn unknown(&self, name: &str) -> Error {
        if let Some(reason) = unsupported::reason(&name.to_lowercase()) {
            return Error::Unsupported { name: name.into(), reason };
        }
        let names = self.names();
        let suggestion = nearest(name, names.iter().map(String::as_str)).map(str::to_owned);
        Error::UnknownFunction { name: name.into(), suggestion }
    }

    /// The error for a name that is unknown, or of a kind that does not fit.
    fn misplaced(&self, name: &str) -> Error {
        self.kind(name).map_or_else(|| self.unknown(name), |kind| Error::WrongKind { name: name.into(), kind })
    }

    /// The documentation of a function.
    pub fn describe(&self, name: &str) -> Option<Description> {
        let name = name.to_lowercase();
        Some(match self.find(&name)? {
            Found::BuiltIn(definition) => Description {
                names: definition.names.iter().map(|name| name.to_string()).collect(),
                kind: definition.kind(),
                signature: definition.signature.into(),
                description: definition.description.into(),
            },
            Found::Registered(function) => function.describe(name),
        })
    }

    /// Binds a call of a scalar function, or an operator by its symbol.
    pub fn scalar(&self, name: &str, args: Vec<TypedExpr>, context: &Context) -> Result<TypedExpr> {
        let name = if name == "||" { "concat".into() } else { name.to_lowercase() };
        match self.find(&name) {
            Some(Found::BuiltIn(definition @ Definition { binding: Binding::Scalar(bind), .. })) => {
                definition.check_arity(&name, args.len())?;
                let spells_a_constant =
                    (args.len() == 1 && matches!(name.as_str(), "-" | "+")) || cast::is_cast_function(&name);
                let bound = bind(Call::new(&name, args, context))?;
                Ok(if spells_a_constant { bound } else { bound.computed() })
            }
            Some(Found::Registered(function @ UserFunction { implementation: Implementation::Scalar(udf), .. })) => {
                function.call(udf, Call::new(&name, args, context))
            }
            _ => Err(self.misplaced(&name)),
        }
    }

    /// Binds a call of a table function.
    pub fn table(&self, name: &str, args: Vec<TypedExpr>, context: &Context) -> Result<TableCall> {
        let name = name.to_lowercase();
        match self.find(&name) {
            Some(Found::BuiltIn(definition @ Definition { binding: Binding::Table(bind), .. })) => {
                definition.check_arity(&name, args.len())?;
                bind(Call::new(&name, args, context))
            }
            Some(Found::Registered(function @ UserFunction { implementation: Implementation::Table(udf), .. })) => {
                table::inline(Call::new(&name, vec![function.call(udf, Call::new(&name, args, context))?], context))
            }
            _ => Err(self.misplaced(&name)),
        }
    }

    /// Binds the arguments of a partitioned table function.
    pub fn partitioned(&self, name: &str, args: Vec<TypedExpr>, context: &Context) -> Result<PartitionedCall> {
        let name = name.to_lowercase();
        let Some(Found::BuiltIn(definition @ Definition { binding: Binding::Partitioned(bind), .. })) =
            self.find(&name)
        else {
            return Err(self.misplaced(&name));
        };
        definition.check_arity(&name, args.len())?;
        bind(Call::new(&name, args, context))
    }

    /// Binds a call of an aggregate function. The result is always a bare `Expr::AggregateFunction`.
    ///
    /// Without `OVER`, `rank` and its kin are aggregates too.
    pub fn aggregate(&self, name: &str, call: AggregateCall, context: &Context) -> Result<TypedExpr> {
        self.bind_aggregate(&name.to_lowercase(), call, false, context).map(Aggregate::into_expr)
    }

    fn bind_aggregate(
        &self,
        name: &str,
        call: AggregateCall,
        over_window: bool,
        context: &Context,
    ) -> Result<Aggregate> {
        match self.find(name) {
            Some(Found::BuiltIn(definition @ Definition { binding: Binding::Aggregate(bind), .. })) => {
                if !call.star {
                    definition.check_arity(name, call.args.len())?;
                }
                bind(Aggregation::new(name, call, over_window, context)?)
            }
            Some(Found::BuiltIn(_)) if aggregate::is_hypothetical(name) => {
                aggregate::hypothetical(Aggregation::new(name, call, over_window, context)?)
            }
            Some(Found::Registered(function @ UserFunction { implementation: Implementation::Aggregate(udf), .. })) => {
                function.aggregate(udf, Aggregation::new(name, call, over_window, context)?)
            }
            _ => Err(self.misplaced(name)),
        }
    }

    /// Binds a call with `OVER`, of a window function or an aggregate. The result is always a bare
    /// `Expr::WindowFunction`, whose partitioning, order and frame the caller sets.
    pub fn window(&self, name: &str, call: AggregateCall, context: &Context) -> Result<TypedExpr> {
        let name = name.to_lowercase();
        match self.find(&name) {
            Some(Found::BuiltIn(definition @ Definition { binding: Binding::Window(bind), .. })) => {
                definition.check_arity(&name, call.args.len())?;
                if call.distinct {
                    return Err(Error::arguments(&name, "does not take DISTINCT"));
                }
                bind(Aggregation::new(&name, call, true, context)?)
            }
            _ => self.bind_aggregate(&name, call, true, context).map(Aggregate::into_window),
        }
    }
}
