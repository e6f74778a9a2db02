//! A call that is being bound.

use std::any::TypeId;
use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::DataType;
use datafusion::logical_expr::{Expr, ScalarUDFImpl};
use skep_formats::carrier::arrow_type;
use skep_types::HiveType;

use super::kernel::{Identity, Kernel};
use super::{Batch, BigInt, Input, Inputs, Output, Str};
use crate::{Context, Error, Result, TypedExpr};

/// A function's name and arguments. Their number has been checked against its definition.
pub(crate) struct Call<'a> {
    name: &'a str,
    args: Vec<TypedExpr>,
    context: &'a Context,
}

impl<'a> Call<'a> {
    pub(crate) fn new(name: &'a str, args: Vec<TypedExpr>, context: &'a Context) -> Self {
        Self { name, args, context }
    }

    /// The name by which the function was called, in lower case.
    pub(crate) fn name(&self) -> &'a str {
        self.name
    }

    pub(crate) fn context(&self) -> &'a Context {
        self.context
    }

    pub(crate) fn len(&self) -> usize {
        self.args.len()
    }

    pub(crate) fn args(&self) -> &[TypedExpr] {
        &self.args
    }

    pub(crate) fn into_args(self) -> Vec<TypedExpr> {
        self.args
    }

    /// The arguments of a call that has exactly `N`.
    pub(crate) fn into_array<const N: usize>(self) -> [TypedExpr; N] {
        self.args.try_into().expect("the number of arguments has been checked")
    }

    pub(crate) fn arg(&self, index: usize) -> &TypedExpr {
        &self.args[index]
    }

    pub(crate) fn hive_type(&self, index: usize) -> &HiveType {
        &self.args[index].hive_type
    }

    /// Supplies the argument at `index` if the call ends just before it.
    pub(crate) fn with_default(mut self, index: usize, default: TypedExpr) -> Self {
        if self.args.len() == index {
            self.args.push(default);
        }
        self
    }

    /// The call with every argument cast to one type.
    pub(crate) fn cast_all(self, to: &HiveType) -> Result<Self> {
        let args = self.args.into_iter().map(|arg| crate::cast(arg, to, self.context)).collect::<Result<_>>()?;
        Ok(Self { args, ..self })
    }

    /// Refuses any argument that is not an integer or a bare NULL.
    pub(crate) fn check_integers(&self) -> Result<()> {
        let other = self.args.iter().position(|arg| !arg.hive_type.is_integer() && arg.hive_type != HiveType::Void);
        other.map_or(Ok(()), |index| Err(self.wrong_type(index, "an integer")))
    }

    /// An argument converted to what the marker reads.
    pub(crate) fn input<I: Input>(&self, index: usize, _: I) -> Result<Expr> {
        I::convert(self, index)
    }

    /// An argument converted as `INSERT` would.
    pub(crate) fn convert(&self, index: usize, wanted: &HiveType) -> Result<Expr> {
        match crate::assign(self.arg(index).clone(), wanted, self.context) {
            Ok(converted) => Ok(converted.expr),
            Err(Error::Cast { .. }) => Err(self.wrong_type(index, &format!("convertible to {wanted}"))),
            Err(other) => Err(other),
        }
    }

    /// The text of an argument that must be a constant, or `None` if it is NULL.
    pub(crate) fn constant_string(&self, index: usize) -> Result<Option<String>> {
        Ok(self.constant(index, Str, HiveType::String)?.constant_str().map(str::to_owned))
    }

    /// The value of an argument that must be a constant number, or `None` if it is NULL.
    pub(crate) fn constant_integer(&self, index: usize) -> Result<Option<i64>> {
        Ok(self.constant(index, BigInt, HiveType::BigInt)?.constant_integer())
    }

    fn constant(&self, index: usize, input: impl Input, hive_type: HiveType) -> Result<TypedExpr> {
        match self.input(index, input)? {
            literal @ Expr::Literal(..) => Ok(TypedExpr::new(literal, hive_type)),
            _ => Err(self.invalid(format!("argument {} must be a constant", index + 1))),
        }
    }

    /// The error for an argument that is not `wanted`, such as "an array".
    pub(crate) fn wrong_type(&self, index: usize, wanted: &str) -> Error {
        self.invalid(format!("argument {} must be {wanted}, not {}", index + 1, self.hive_type(index)))
    }

    pub(crate) fn invalid(&self, reason: impl Into<String>) -> Error {
        Error::arguments(self.name, reason)
    }

    /// Computes the result from batches of `args`. The closure may capture whatever follows from the call's name, its
    /// arguments' types, its constants and the context.
    pub(crate) fn kernel<F>(&self, result: HiveType, args: Vec<Expr>, compute: F) -> Result<TypedExpr>
    where
        F: Fn(&Batch) -> Result<ArrayRef> + Send + Sync + 'static,
    {
        let types = self.carriers_of(&args);
        Ok(Kernel::call(self.identity(TypeId::of::<F>(), result, args.len()), args, &types, Box::new(compute)))
    }

    /// A [kernel](Self::kernel) over the call's own arguments, as they are.
    pub(crate) fn into_kernel<F>(self, result: HiveType, compute: F) -> Result<TypedExpr>
    where
        F: Fn(&Batch) -> Result<ArrayRef> + Send + Sync + 'static,
    {
        let identity = self.identity(TypeId::of::<F>(), result, self.len());
        let (args, types): (_, Vec<_>) =
            self.args.into_iter().map(|arg| (arg.expr, Some(arrow_type(&arg.hive_type)))).unzip();
        Ok(Kernel::call(identity, args, &types, Box::new(compute)))
    }

    /// A [kernel](Self::kernel) that can answer differently each time.
    pub(crate) fn volatile_kernel<F>(&self, result: HiveType, args: Vec<Expr>, compute: F) -> Result<TypedExpr>
    where
        F: Fn(&Batch) -> Result<ArrayRef> + Send + Sync + 'static,
    {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        self.context().note_variation();
        let serial = Some(SERIAL.fetch_add(1, Ordering::Relaxed));
        let identity = Identity { serial, ..self.identity(TypeId::of::<F>(), result, args.len()) };
        let types = self.carriers_of(&args);
        Ok(Kernel::call(identity, args, &types, Box::new(compute)))
    }

    /// The Arrow types of expressions that are the call's arguments, or conversions of them.
    fn carriers_of(&self, exprs: &[Expr]) -> Vec<Option<DataType>> {
        let carrier = |(index, expr): (usize, &Expr)| match expr {
            Expr::Literal(value, _) => Some(value.data_type()),
            Expr::Cast(cast) => Some(cast.field.data_type().clone()),
            Expr::ScalarFunction(call) if let Some(kernel) = Kernel::of(call) => kernel.return_type(&[]).ok(),
            // Most often it is the argument in the same place.
            _ => {
                let mut candidates = self.args.iter().skip(index).chain(&self.args);
                candidates.find(|arg| arg.expr == *expr).map(|arg| arrow_type(&arg.hive_type))
            }
        };
        exprs.iter().enumerate().map(carrier).collect()
    }

    fn identity(&self, code: TypeId, result: HiveType, passed: usize) -> Identity {
        // DataFusion names a column after its expression, so constants that the kernel absorbs must show in its name.
        let mut name = self.name.to_owned();
        if passed < self.len() {
            for constant in self.args.iter().filter_map(TypedExpr::constant) {
                let _ = write!(name, "[{constant}]");
            }
        }
        let argument_types = self.args.iter().map(|arg| arg.hive_type.clone()).collect();
        let constants = self.args.iter().map(|arg| arg.constant().cloned()).collect();
        Identity { name, code, argument_types, constants, result, serial: None }
    }

    /// Converts the arguments to `inputs` and applies [`Batch::map`].
    pub(crate) fn map<I: Inputs, O: Output>(
        &self,
        inputs: I,
        result: HiveType,
        compute: impl Fn(I::Row<'_>) -> Option<O> + Send + Sync + 'static,
    ) -> Result<TypedExpr> {
        self.kernel(result, I::convert_from(self, 0)?, move |batch| batch.map(inputs, &compute))
    }

    /// Converts the arguments to `inputs` and applies [`Batch::map_text`].
    pub(crate) fn map_text<I: Inputs>(
        &self,
        inputs: I,
        result: HiveType,
        write: impl Fn(I::Row<'_>, &mut String) -> Option<()> + Send + Sync + 'static,
    ) -> Result<TypedExpr> {
        self.kernel(result, I::convert_from(self, 0)?, move |batch| batch.map_text(inputs, &write))
    }

    /// Converts the arguments to `inputs` and applies [`Batch::map_bytes`].
    pub(crate) fn map_bytes<I: Inputs>(
        &self,
        inputs: I,
        write: impl Fn(I::Row<'_>, &mut Vec<u8>) -> Option<()> + Send + Sync + 'static,
    ) -> Result<TypedExpr> {
        self.kernel(HiveType::Binary, I::convert_from(self, 0)?, move |batch| batch.map_bytes(inputs, &write))
    }
}
