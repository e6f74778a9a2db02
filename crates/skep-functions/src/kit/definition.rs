use std::ops::RangeInclusive;

use super::Call;
use crate::aggregate::{Aggregate, Aggregation};
use crate::{Error, FunctionKind, PartitionedCall, Result, TableCall, TypedExpr};

/// The upper bound of a function that takes any number of arguments.
pub(crate) const MANY: usize = usize::MAX;

/// Everything about one built-in function: its names, its documentation and how its calls are bound.
pub(crate) struct Definition {
    pub(crate) names: &'static [&'static str],
    pub(crate) signature: &'static str,
    pub(crate) description: &'static str,
    arity: RangeInclusive<usize>,
    pub(crate) binding: Binding,
}

#[derive(Clone, Copy)]
pub(crate) enum Binding {
    Scalar(fn(Call) -> Result<TypedExpr>),
    Aggregate(fn(Aggregation) -> Result<Aggregate>),
    Window(fn(Aggregation) -> Result<TypedExpr>),
    Table(fn(Call) -> Result<TableCall>),
    Partitioned(fn(Call) -> Result<PartitionedCall>),
}

macro_rules! constructors {
    ($($constructor:ident: $variant:ident($call:ty) -> $bound:ty;)*) => {$(
        pub(crate) const fn $constructor(
            names: &'static [&'static str],
            signature: &'static str,
            description: &'static str,
            arity: RangeInclusive<usize>,
            bind: fn($call) -> Result<$bound>,
        ) -> Self {
            Self { names, signature, description, arity, binding: Binding::$variant(bind) }
        }
    )*};
}

impl Definition {
    constructors! {
        scalar: Scalar(Call) -> TypedExpr;
        aggregate: Aggregate(Aggregation) -> Aggregate;
        window: Window(Aggregation) -> TypedExpr;
        table: Table(Call) -> TableCall;
        partitioned: Partitioned(Call) -> PartitionedCall;
    }

    pub(crate) fn kind(&self) -> FunctionKind {
        match self.binding {
            Binding::Scalar(_) => FunctionKind::Scalar,
            Binding::Aggregate(_) => FunctionKind::Aggregate,
            Binding::Window(_) => FunctionKind::Window,
            Binding::Table(_) => FunctionKind::Table,
            Binding::Partitioned(_) => FunctionKind::Partitioned,
        }
    }

    pub(crate) fn check_arity(&self, name: &str, given: usize) -> Result<()> {
        if self.arity.contains(&given) {
            return Ok(());
        }
        let wanted = match (*self.arity.start(), *self.arity.end()) {
            (1, 1) => "1 argument".to_owned(),
            (1, MANY) => "at least 1 argument".to_owned(),
            (least, MANY) => format!("at least {least} arguments"),
            (least, most) if least == most => format!("{least} arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        Err(Error::arguments(name, format!("takes {wanted}, not {given}: {}", self.signature)))
    }
}
