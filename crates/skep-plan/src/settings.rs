//! The settings of Hive that change how a query binds.

use crate::{Error, ErrorKind};

pub(crate) const STRICT_ORDER_BY: &str = "hive.strict.checks.orderby.no.limit";
pub(crate) const STRICT_PARTITION_FILTER: &str = "hive.strict.checks.no.partition.filter";
pub(crate) const STRICT_CARTESIAN_PRODUCT: &str = "hive.strict.checks.cartesian.product";
pub(crate) const STRICT_TYPE_SAFETY: &str = "hive.strict.checks.type.safety";

/// The settings that binding reads. The defaults are Hive 4.1's, but no strict check is on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Settings {
    pub(crate) nulls_last: bool,
    pub(crate) regex_columns: bool,
    group_by_positions: bool,
    order_by_positions: bool,
    all_positions: bool,
    strict_mode: Option<bool>,
    strict_checks: [(&'static str, bool); 4],
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            nulls_last: true,
            regex_columns: false,
            group_by_positions: false,
            order_by_positions: true,
            all_positions: false,
            strict_mode: None,
            strict_checks: [STRICT_ORDER_BY, STRICT_PARTITION_FILTER, STRICT_CARTESIAN_PRODUCT, STRICT_TYPE_SAFETY]
                .map(|check| (check, false)),
        }
    }
}

impl Settings {
    /// Applies `SET key=value`, and tells whether the key is one that binding reads.
    ///
    /// # Errors
    /// If the key is such a one and does not take this value.
    pub fn set(&mut self, key: &str, value: &str) -> Result<bool, Error> {
        let choose = |yes: &str, no: &str| {
            let is = |word: &str| value.trim().eq_ignore_ascii_case(word);
            if is(yes) || is(no) {
                return Ok(is(yes));
            }
            Err(ErrorKind::Invalid(format!("{key} must be {yes} or {no}, not `{value}`")))
        };
        let flag = || choose("true", "false");
        match key {
            "hive.default.nulls.last" => self.nulls_last = flag()?,
            "hive.groupby.position.alias" => self.group_by_positions = flag()?,
            "hive.orderby.position.alias" => self.order_by_positions = flag()?,
            "hive.groupby.orderby.position.alias" => self.all_positions = flag()?,
            "hive.support.quoted.identifiers" => self.regex_columns = choose("none", "column")?,
            "hive.mapred.mode" if value.trim().is_empty() => self.strict_mode = None,
            "hive.mapred.mode" => self.strict_mode = Some(choose("strict", "nonstrict")?),
            _ => match self.strict_checks.iter_mut().find(|(check, _)| *check == key) {
                Some((_, on)) => *on = flag()?,
                None => return Ok(false),
            },
        }
        Ok(true)
    }

    pub(crate) fn group_by_positions(&self) -> bool {
        self.group_by_positions || self.all_positions
    }

    pub(crate) fn order_by_positions(&self) -> bool {
        self.order_by_positions || self.all_positions
    }

    /// As in Hive, `hive.mapred.mode` overrides the single checks in both directions.
    pub(crate) fn is_strict(&self, check: &'static str) -> bool {
        self.strict_mode.unwrap_or_else(|| self.strict_checks.contains(&(check, true)))
    }
}
