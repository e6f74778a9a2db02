//! The names of a transactional table's directories and files.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What the name of a directory such as `delta_0000006_0000006_0000` says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum WriteDirectory {
    /// All rows up to this write.
    Base(i64),
    /// What some writes added, or what they deleted.
    Delta {
        /// The first write.
        first: i64,
        /// The last one.
        last: i64,
        /// The part of a single write. A compaction's delta has none.
        statement: Option<u16>,
        /// Whether it holds delete events.
        deletes: bool,
    },
}

impl WriteDirectory {
    /// Also gives the transaction of the Hive compactor that made the directory, from a suffix such as `_v0000123`.
    pub(crate) fn parse(name: &str) -> Option<(Self, Option<i64>)> {
        let (name, compactor) = match name.rsplit_once("_v") {
            Some((name, transaction)) => (name, Some(number(transaction)?).filter(|&id| id > 0)),
            None => (name, None),
        };
        if let Some(id) = name.strip_prefix("base_") {
            // Hive 3 names the first base of a converted table after the least number.
            return Some((Self::Base(if id.parse() == Ok(i64::MIN) { 0 } else { number(id)? }), compactor));
        }
        let deleting = name.strip_prefix("delete_");
        let mut numbers = deleting.unwrap_or(name).strip_prefix("delta_")?.splitn(3, '_').map(number);
        let (first, last) = (numbers.next()??, numbers.next()??);
        let statement = match numbers.next() {
            Some(statement) => Some(statement?.try_into().ok()?),
            None => None,
        };
        (first <= last).then_some((Self::Delta { first, last, statement, deletes: deleting.is_some() }, compactor))
    }

    /// The first and the last write that the name mentions.
    pub fn writes(self) -> (i64, i64) {
        match self {
            Self::Base(id) => (id, id),
            Self::Delta { first, last, .. } => (first, last),
        }
    }

    /// The part of its write, or 0.
    pub fn statement(self) -> u16 {
        if let Self::Delta { statement: Some(statement), .. } = self { statement } else { 0 }
    }

    /// Whether it is a delete delta.
    pub fn holds_deletes(self) -> bool {
        matches!(self, Self::Delta { deletes: true, .. })
    }

    /// The delete delta of the same writes.
    pub(crate) fn for_deletes(self) -> Self {
        let ((first, last), deletes) = (self.writes(), true);
        Self::Delta {
            first,
            last,
            statement: if let Self::Delta { statement, .. } = self { statement } else { None },
            deletes,
        }
    }
}

impl fmt::Display for WriteDirectory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Base(id) => write!(f, "base_{id:07}"),
            Self::Delta { first, last, statement, deletes } => {
                write!(f, "{}delta_{first:07}_{last:07}", if *deletes { "delete_" } else { "" })?;
                statement.map_or(Ok(()), |statement| write!(f, "_{statement:04}"))
            }
        }
    }
}

/// The bucket that a name such as `bucket_00003_0`, `000003_0` or `000003_0_copy_1.gz` claims.
pub fn bucket_of(file_name: &str) -> Option<u32> {
    let stem = file_name.split('.').next()?;
    let bucket = match stem.strip_prefix("bucket_") {
        Some(rest) => rest.split('_').next()?,
        None => {
            let (bucket, attempt) = stem.split_once("_copy_").map_or(stem, |(original, _)| original).split_once('_')?;
            number(attempt).and(Some(bucket))?
        }
    };
    i32::try_from(number(bucket)?).ok().map(i32::cast_unsigned)
}

pub(super) fn has_original_name(file_name: &str) -> bool {
    !file_name.contains('.') && bucket_of(file_name).is_some()
}

fn number(digits: &str) -> Option<i64> {
    digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_prints_as_it_parses() {
        for name in ["base_0000005", "delta_0000006_0000006_0001", "delete_delta_0000001_12345678"] {
            assert_eq!(WriteDirectory::parse(name).map(|(parsed, _)| parsed.to_string()).as_deref(), Some(name));
        }
        assert_eq!(WriteDirectory::parse("base_0000005_v0000012"), Some((WriteDirectory::Base(5), Some(12))));
        assert_eq!(WriteDirectory::parse("base_-9223372036854775808"), Some((WriteDirectory::Base(0), None)));
        for other in ["base_x", "base_-1", "delta_1", "delta_2_1", "delta_1_1_1_1", "delete_base_1", "base_1_vx"] {
            assert_eq!(WriteDirectory::parse(other), None, "{other}");
        }
    }

    #[test]
    fn only_hives_names_claim_a_bucket() {
        assert_eq!(["000003_0", "000012_1_copy_2.gz", "bucket_00007_0"].map(bucket_of), [3, 12, 7].map(Some));
        assert_eq!(["000003", "part-00003_0", "+3_0", "3_x", "99999999999_0"].map(bucket_of), [None; 5]);
    }
}
