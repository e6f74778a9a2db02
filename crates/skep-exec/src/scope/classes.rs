//! `CREATE FUNCTION` names a Java class. This finds what stands in for it.

use std::collections::BTreeMap;

use skep_hql::ast::ObjectName;
use skep_types::DatabaseName;

use crate::error::At;
use crate::scope::Scope;
use crate::{Error, Result};

/// The class of each function, by its name in lower case.
pub(crate) type FunctionClasses = BTreeMap<String, String>;

const HIVE_PACKAGE: &str = "org.apache.hadoop.hive.ql.udf.";
/// What Hive's class names put before a function's name, longest first.
const PREFIXES: [&str; 9] =
    ["GenericUDFOP", "GenericUDF", "GenericUDAF", "GenericUDTF", "UDFOPBit", "UDFOP", "UDFDate", "UDF", "UDAF"];
/// The classes whose names go on with something else than the function's.
const OTHER_NAMES: [(&str, &str); 25] = [
    ("ApproximateDistinct", "approx_distinct"),
    ("Average", "avg"),
    ("Correlation", "corr"),
    ("Covariance", "covar_pop"),
    ("CovarianceSample", "covar_samp"),
    ("Date", "to_date"),
    ("EpochMilli", "to_epoch_milli"),
    ("False", "isfalse"),
    ("Json", "get_json_object"),
    ("LongDivide", "div"),
    ("NotFalse", "isnotfalse"),
    ("NotNull", "isnotnull"),
    ("NotTrue", "isnottrue"),
    ("Null", "isnull"),
    ("PosMod", "pmod"),
    ("SortArrayByField", "sort_array_by"),
    ("StdSample", "stddev_samp"),
    ("StringToMap", "str_to_map"),
    ("True", "istrue"),
    ("TumbledWindow", "tumbling_window"),
    ("Union", "create_union"),
    ("VarianceSample", "var_samp"),
    ("XPathInteger", "xpath_int"),
    ("EqualNS", "<=>"),
    ("Equal", "="),
];

impl Scope {
    /// The class that `CREATE FUNCTION` gave a lower-case name, `f` or `db.f`. A temporary function hides a built-in
    /// one, which hides a permanent one.
    pub(crate) fn class_of(&self, name: &str, database: &DatabaseName) -> Result<Option<String>> {
        if let Some(class) = self.classes.get(name) {
            return Ok(Some(class.clone()));
        }
        if self.is_callable(name) {
            return Ok(None);
        }
        let (database, name) = name.split_once('.').unwrap_or((database.as_str(), name));
        let Ok(database) = DatabaseName::new(database) else { return Ok(None) };
        let found = self.warehouse.catalog().database(&database)?;
        Ok(found.and_then(|mut database| database.functions.remove(name)))
    }

    /// The name of the macro or function that stands in for a class.
    pub(crate) fn stand_in(&self, class: &str) -> Result<String> {
        let registered = Some(class.to_lowercase()).filter(|name| self.is_callable(name));
        registered.or_else(|| self.built_in(class)).ok_or_else(|| {
            Error::invalid(format!(
                "this function is the Java class {class}, and Skep runs no Java: define a macro with \
                 CREATE TEMPORARY MACRO `{class}`(...), register a Rust function under the class's name, \
                 or use TRANSFORM with a script"
            ))
        })
    }

    fn is_callable(&self, name: &str) -> bool {
        self.macros.contains_key(name) || self.engine.functions.kind(name).is_some()
    }

    fn built_in(&self, class: &str) -> Option<String> {
        let simple = class.strip_prefix(HIVE_PACKAGE)?.rsplit(['.', '$']).next()?;
        let stem = PREFIXES.iter().find_map(|prefix| simple.strip_prefix(prefix)).unwrap_or(simple);
        let wanted = OTHER_NAMES.iter().find(|(other, _)| *other == stem).map_or(stem, |(_, name)| name);
        let letters = |name: &str| name.replace('_', "").to_lowercase();
        self.engine.functions.names().into_iter().find(|name| letters(name) == letters(wanted))
    }

    /// The database of a permanent function.
    pub(crate) fn database_of(&self, function: &ObjectName) -> Result<DatabaseName> {
        match &function.database {
            Some(database) => DatabaseName::new(&database.value).at(database.span),
            None => Ok(self.database.clone()),
        }
    }
}
