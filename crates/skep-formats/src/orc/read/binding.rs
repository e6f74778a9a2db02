//! Finding a table's columns in one file.

use skep_types::{Column, HiveType};

use crate::evolution::{Conversion, Matching};
use crate::orc::options::ReadOptions;
use crate::orc::proto::{Type, kind};
use crate::orc::{OrcFormat, types, unsupported};
use crate::{Result, ScanColumn};

/// The columns of a transactional table's files.
const EVENT_COLUMNS: [&str; 6] = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"];

/// Where the values of a column of the scan come from.
pub(super) enum Origin {
    Stored(Stored),
    /// The file lacks the column.
    Missing,
    RowNumber,
    StripeOffset,
}

pub(super) struct Stored {
    pub(super) id: u32,
    /// The structs around it, from the inside out.
    pub(super) parents: Vec<u32>,
    pub(super) hive_type: HiveType,
    pub(super) conversion: Conversion,
}

pub(super) fn bind(format: &OrcFormat, types: &[Type], wanted: &[ScanColumn]) -> Result<Vec<Origin>> {
    let (columns, options) = (&format.columns[..], &format.read);
    let root = Vec::from_iter((types[0].kind == kind::STRUCT).then_some(0));
    let fields = types::fields(types, 0);
    let found: Vec<Option<(u32, Vec<u32>)>> = match format.outer_columns {
        None => {
            let is_event = |names: Vec<&str>| {
                names.len() == 6
                    && names.iter().zip(EVENT_COLUMNS).all(|(name, event)| name.eq_ignore_ascii_case(event))
            };
            if is_event(fields.iter().map(|field| field.0).collect()) && !is_event(names(columns).collect()) {
                return Err(unsupported("a transactional table's file in a table that is not transactional"));
            }
            find(&fields, columns, options).into_iter().map(|id| Some((id?, root.clone()))).collect()
        }
        Some(outer) => {
            let row = fields.get(outer).map(|field| field.1).filter(|&id| types[id as usize].kind == kind::STRUCT);
            let row = row.ok_or_else(|| unsupported(format!("a file whose column {} is not a struct", outer + 1)))?;
            let inner = find(&types::fields(types, row), &columns[outer..], options);
            let outer = fields[..outer].iter().map(|field| Some((field.1, root.clone())));
            outer.chain(inner.into_iter().map(|id| Some((id?, vec![row, 0])))).collect()
        }
    };
    let origin = |wanted: &ScanColumn| {
        let (position, (id, parents)) = match *wanted {
            ScanColumn::RowNumber => return Ok(Origin::RowNumber),
            ScanColumn::Data(position) => match &found[position] {
                Some(place) => (position, place.clone()),
                None => return Ok(Origin::Missing),
            },
            _ => return Ok(Origin::StripeOffset),
        };
        let hive_type = types::hive_type(types, id)?;
        let conversion = Conversion::new(&hive_type, &columns[position], options.fields, options.zone)?;
        Ok(Origin::Stored(Stored { id, parents, hive_type, conversion }))
    };
    wanted.iter().map(origin).collect()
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
