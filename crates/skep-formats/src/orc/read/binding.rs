//! Finding a table's columns in one file.

use skep_types::{Column, HiveType};

use super::liveness::Liveness;
use super::plan::Plan;
use crate::acid::{EVENT_COLUMNS, EventField, RowId};
use crate::evolution::{Conversion, Matching};
use crate::orc::options::ReadOptions;
use crate::orc::proto::{Type, kind};
use crate::orc::{corrupt, types, unsupported};
use crate::{Result, ScanColumn};

/// Where the values of a column of the scan come from.
pub(super) enum Origin {
    Stored(Stored),
    /// The file lacks the column.
    Missing,
    /// The row's number in the file, plus this.
    Counted(i64),
    Constant(i64),
    StripeOffset,
}

pub(super) struct Stored {
    pub(super) id: u32,
    /// The structs around it, from the inside out.
    pub(super) parents: Vec<u32>,
    pub(super) hive_type: HiveType,
    pub(super) conversion: Conversion,
}

pub(super) fn holds_events(types: &[Type]) -> bool {
    are_events(types::fields(types, 0).into_iter().map(|field| field.0))
}

fn are_events<'a>(names: impl Iterator<Item = &'a str>) -> bool {
    names.map(str::to_ascii_lowercase).eq(EVENT_COLUMNS.map(str::to_ascii_lowercase))
}

/// `first` is the identity of the first row, if the others count up from it.
pub(super) fn bind(plan: &Plan, types: &[Type], liveness: &Liveness, first: Option<RowId>) -> Result<Vec<Origin>> {
    let (columns, options) = (&plan.format.columns[..], &plan.format.read);
    let root = Vec::from_iter((types[0].kind == kind::STRUCT).then_some(0));
    let fields = types::fields(types, 0);
    let is_nested = holds_events(types) && (plan.snapshot.is_some() || !are_events(names(columns)));
    let (found, parents) = match fields.last() {
        _ if !is_nested => (find(&fields, columns, options), root.clone()),
        _ if plan.snapshot.is_none() => {
            return Err(unsupported("a transactional table's file in a table that is not transactional"));
        }
        Some(&(_, row)) if types[row as usize].kind == kind::STRUCT => {
            (find(&types::fields(types, row), columns, options), vec![row, 0])
        }
        _ => return Err(corrupt("the rows of its events are not structs")),
    };
    let stored = |id, parents: &Vec<u32>, column: &Column| {
        let hive_type = types::hive_type(types, id)?;
        let conversion = Conversion::new(&hive_type, column, options.fields, options.zone)?.with_orc_rules();
        Ok(Origin::Stored(Stored { id, parents: parents.clone(), hive_type, conversion }))
    };
    let origin = |(at, wanted): (usize, &ScanColumn)| match (*wanted, first) {
        (ScanColumn::Data(position), _) => {
            found[position].map_or(Ok(Origin::Missing), |id| stored(id, &parents, &columns[position]))
        }
        (ScanColumn::RowNumber, _) => Ok(Origin::Counted(0)),
        (ScanColumn::Event(EventField::Row), Some(first)) => Ok(Origin::Counted(first.row)),
        (ScanColumn::Event(EventField::Bucket), Some(first)) => Ok(Origin::Constant(first.bucket.into())),
        (ScanColumn::Event(_), Some(first)) => Ok(Origin::Constant(first.write_id)),
        (ScanColumn::Event(field), None) if is_nested && (at < plan.requested || liveness.reads(field)) => {
            stored(fields[field as usize].1, &root, &field.column())
        }
        (ScanColumn::Event(_), None) => Ok(Origin::Missing),
        (ScanColumn::RowOffset, _) => Ok(Origin::StripeOffset),
    };
    plan.steps.columns.iter().enumerate().map(origin).collect()
}

/// The id of each column among the fields of a struct.
///
/// Hive 4 goes by position, so that a renamed column keeps its values, and other engines go by name. Unless a setting
/// chooses, positions hold as long as no name contradicts them.
fn find(fields: &[(&str, u32)], columns: &[Column], options: &ReadOptions) -> Vec<Option<u32>> {
    let stored = || fields.iter().map(|field| field.0);
    let is_made_up = |name: &str| name.strip_prefix("_col").is_some_and(|number| number.parse::<u32>().is_ok());
    let by_name = Matching::ByName.positions(stored(), names(columns));
    let goes_by_position = stored().all(is_made_up)
        || options.by_position.unwrap_or_else(|| {
            by_name.iter().enumerate().all(|(position, found)| found.is_none_or(|found| found == position))
        });
    let found = if goes_by_position { Matching::ByPosition.positions(stored(), names(columns)) } else { by_name };
    found.into_iter().map(|position| Some(fields[position?].1)).collect()
}

fn names(columns: &[Column]) -> impl Iterator<Item = &str> {
    columns.iter().map(|column| column.name.as_str())
}
