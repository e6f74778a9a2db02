//! `PARTITION (key = value, ...)`, checked against a table.

use datafusion::arrow::array::RecordBatch;
use skep_catalog::{Partition, PartitionFilter, Table};
use skep_formats::carrier::arrow_schema;
use skep_functions::{TypedExpr, cast};
use skep_hql::Span;
use skep_hql::ast::{Expr, Ident, PartitionSpec};
use skep_types::{Column, DEFAULT_PARTITION, nearest};

use super::{prune, value_texts};
use crate::error::{At, did_you_mean};
use crate::scope::Scope;
use crate::{Error, Result};

/// What a spec says of each of a table's keys, in the table's order.
pub(crate) struct Spec<'a> {
    table: &'a Table,
    keys: Vec<Key>,
    span: Span,
}

#[derive(Clone, PartialEq)]
enum Key {
    Omitted,
    Dynamic,
    Value(String),
}

impl<'a> Spec<'a> {
    pub(crate) fn bind(scope: &Scope, table: &'a Table, spec: &PartitionSpec) -> Result<Self> {
        let mut keys = vec![Key::Omitted; table.partition_keys.len()];
        for key in &spec.keys {
            let at = Self::position(table, &key.name)?;
            if keys[at] != Key::Omitted {
                return Err(
                    Error::invalid(format!("the partition key {} is given twice", key.name.value)).at(key.name.span)
                );
            }
            keys[at] = match &key.value {
                Some(value) => Key::Value(Self::value(scope, &table.partition_keys[at], value).at(value.span)?),
                None => Key::Dynamic,
            };
        }
        Ok(Self { table, keys, span: spec.span })
    }

    /// The position of a partition key.
    pub(crate) fn position(table: &Table, name: &Ident) -> Result<usize> {
        require_partitioned(table).at(name.span)?;
        let wanted = name.to_lowercase();
        table.partition_keys.iter().position(|key| key.name == wanted).ok_or_else(|| {
            let hint = did_you_mean(nearest(&wanted, table.partition_keys.iter().map(|key| key.name.as_str())));
            Error::invalid(format!("{wanted} is not a partition key of {}{hint}", table.name)).at(name.span)
        })
    }

    /// A constant in the one spelling that the key's type gives it, so that `'02020'` and `2020` are one partition.
    pub(crate) fn value(scope: &Scope, key: &Column, value: &Expr) -> Result<String> {
        let given = scope.binder().expression(value, &[])?;
        let refused = || Error::invalid(format!("{value} is not a value of the {} key {}", key.hive_type, key.name));
        match given.constant_str() {
            Some(DEFAULT_PARTITION) => return Ok(DEFAULT_PARTITION.into()),
            Some("") => return Err(Error::invalid(format!("the value of the partition key {} is empty", key.name))),
            Some(text) if key.hive_type.is_integer() && text.parse::<i64>().is_err() => return Err(refused()),
            _ => {}
        }
        let typed: TypedExpr = cast(given, &key.hive_type, &scope.context)?;
        let constant = typed.constant().filter(|constant| !constant.is_null()).ok_or_else(refused)?;
        let keys = std::slice::from_ref(key);
        let batch = RecordBatch::try_new(arrow_schema(keys), vec![constant.to_array()?])?;
        Ok(value_texts(keys, &batch, 0, &scope.context)?.remove(0))
    }

    /// Whether every key has a value.
    fn is_full(&self) -> bool {
        self.keys.iter().all(|key| matches!(key, Key::Value(_)))
    }

    /// The values of the one partition that is named.
    pub(crate) fn full_values(&self) -> Result<Vec<String>> {
        let values = self.leading_values();
        match self.table.partition_keys.get(values.len()) {
            Some(key) => Err(self.invalid(format!("the partition key {} needs a value", key.name))),
            None => Ok(values),
        }
    }

    /// The values of the static keys of an `INSERT`. The keys after them are dynamic.
    pub(crate) fn static_values(&self) -> Result<Vec<String>> {
        let values = self.leading_values();
        for (key, column) in self.keys.iter().zip(&self.table.partition_keys).skip(values.len()) {
            match key {
                Key::Dynamic => {}
                Key::Omitted => return Err(self.invalid(format!("the partition key {} is missing", column.name))),
                Key::Value(_) => {
                    return Err(self.invalid(format!("the static key {} follows a dynamic key", column.name)));
                }
            }
        }
        Ok(values)
    }

    /// The one partition that is named, which must exist.
    pub(crate) async fn existing(&self, scope: &Scope) -> Result<Partition> {
        let name = self.table.partition_name(&self.full_values()?);
        let found = self.matching(scope).await?.pop();
        found.ok_or_else(|| self.invalid(format!("the partition {name} of {} does not exist", self.table.name)))
    }

    /// The partitions that are meant: one that must exist if the spec is full, and any number otherwise.
    pub(crate) async fn named(&self, scope: &Scope) -> Result<Vec<Partition>> {
        if self.is_full() { Ok(vec![self.existing(scope).await?]) } else { self.matching(scope).await }
    }

    /// The partitions that have the values given.
    pub(crate) async fn matching(&self, scope: &Scope) -> Result<Vec<Partition>> {
        let filter = PartitionFilter::leading(&self.table.partition_keys, &self.leading_values());
        let mut partitions = prune::candidates(scope, self.table, &filter).await?;
        partitions.retain(|partition| self.matches(&partition.values));
        Ok(partitions)
    }

    pub(crate) fn matches(&self, values: &[String]) -> bool {
        self.keys.iter().zip(values).all(|(key, value)| !matches!(key, Key::Value(wanted) if wanted != value))
    }

    /// The values of the keys before the first that has none.
    pub(crate) fn leading_values(&self) -> Vec<String> {
        self.keys.iter().map_while(|key| if let Key::Value(value) = key { Some(value.clone()) } else { None }).collect()
    }

    fn invalid(&self, message: String) -> Error {
        Error::invalid(message).at(self.span)
    }
}

pub(crate) fn require_partitioned(table: &Table) -> Result<()> {
    if table.is_partitioned() {
        Ok(())
    } else {
        Err(Error::invalid(format!("{} is not a partitioned table", table.name)))
    }
}
