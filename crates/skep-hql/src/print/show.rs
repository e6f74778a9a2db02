//! `SHOW` and `DESCRIBE`.

use std::fmt::{self, Display, Formatter};

use super::word::{quoted, text_clause};
use super::{clause, enclosed, flag, list};
use crate::ast::{Describe, DescribeDetail, Show, ShowPartitions};

impl Display for Show {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = self.name();
        let like = |pattern| text_clause(" LIKE ", pattern);
        match self {
            Self::Databases { pattern } | Self::Functions { pattern } => write!(f, "{name}{}", like(pattern)),
            Self::Tables { extended, database, pattern, table_type } => {
                write!(f, "SHOW{} TABLES{}", flag(*extended, " EXTENDED"), clause(" IN ", database.as_ref()))?;
                write!(f, "{}{}", like(pattern), text_clause(" WHERE table_type = ", table_type))
            }
            Self::Views { database, pattern } | Self::MaterializedViews { database, pattern } => {
                write!(f, "{name}{}{}", clause(" IN ", database.as_ref()), like(pattern))
            }
            Self::Columns { sorted, table, pattern } => {
                write!(f, "SHOW{} COLUMNS IN {table}{}", flag(*sorted, " SORTED"), like(pattern))
            }
            Self::Partitions(show) => {
                let ShowPartitions { target, filter, order_by, limit } = &**show;
                write!(f, "{name} {target}{}", clause(" WHERE ", filter.as_ref()))?;
                write!(f, "{}{}", list(" ORDER BY ", order_by), clause(" ", *limit))
            }
            Self::CreateTable(table) => write!(f, "{name} {table}"),
            Self::CreateDatabase(database) => write!(f, "{name} {database}"),
            Self::TableExtended { database, pattern, partition } => {
                write!(f, "{name}{} LIKE {}", clause(" IN ", database.as_ref()), quoted(pattern))?;
                clause(" ", partition.as_ref()).fmt(f)
            }
            Self::Properties { table, key } => {
                write!(f, "{name} {table}{}", enclosed(" (", key.iter().map(quoted), "", ")"))
            }
            Self::Locks { database, target, extended } => {
                write!(f, "{name}{}{}", clause(" DATABASE ", database.as_ref()), clause(" ", target.as_ref()))?;
                f.write_str(flag(*extended, " EXTENDED"))
            }
            Self::Conf(setting) => write!(f, "{name} {}", quoted(setting)),
            Self::Compactions(show) => show.fmt(f),
            Self::Transactions | Self::Trash => f.write_str(name),
        }
    }
}

impl Display for Describe {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match self {
            Self::Database { extended, name } => write!(f, "{} {name}", flag(*extended, " EXTENDED")),
            Self::Function { extended, name } => write!(f, "{} {}", flag(*extended, " EXTENDED"), quoted(name)),
            Self::Table { detail, target, column } => {
                let detail = match detail {
                    DescribeDetail::Columns => "",
                    DescribeDetail::Extended => " EXTENDED",
                    DescribeDetail::Formatted => " FORMATTED",
                };
                write!(f, "{detail} {target}{}", enclosed(" ", column, ".", ""))
            }
        }
    }
}
