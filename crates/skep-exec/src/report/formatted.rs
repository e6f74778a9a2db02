//! The sections of `DESCRIBE FORMATTED` that follow the columns.

use skep_catalog::{Partition, StorageDescriptor, Table};
use skep_formats::java::DatePattern;
use skep_formats::value::{NANOS_PER_SECOND, Zone};

use super::sheet::Sheet;
use super::{bucketing, java_list, or_null, owner_type, skewed_locations, table_parameters, table_type};
use crate::scope::Scope;

pub(super) fn details(sheet: &mut Sheet, table: &Table, partition: Option<&Partition>, scope: &Scope) {
    let zone = scope.context.time_zone();
    match partition {
        Some(partition) => partition_section(sheet, table, partition, zone),
        None => table_section(sheet, table, zone),
    }
    storage_section(
        sheet,
        partition.map_or(&table.storage, |partition| &partition.storage),
        scope.warehouse.root().as_str(),
    );
    if let Some(view) = &table.view {
        sheet.section("# View Information");
        sheet.field("Original Query:", &view.original);
        sheet.field("Expanded Query:", &view.expanded);
    }
}

fn table_section(sheet: &mut Sheet, table: &Table, zone: Zone) {
    sheet.section("# Detailed Table Information");
    sheet.field("Database:", table.name.database().as_str());
    sheet.field("OwnerType:", owner_type(&table.owner));
    sheet.field("Owner:", &table.owner.name);
    times(sheet, table.created, zone);
    sheet.field("Retention:", "0");
    if table.view.is_none() {
        sheet.field("Location:", &table.location);
    }
    sheet.field("Table Type:", table_type(table.kind));
    sheet.parameters("Table Parameters:", &table_parameters(table));
}

fn partition_section(sheet: &mut Sheet, table: &Table, partition: &Partition, zone: Zone) {
    sheet.section("# Detailed Partition Information");
    sheet.field("Partition Value:", &java_list(&partition.values));
    sheet.field("Database:", table.name.database().as_str());
    sheet.field("Table:", table.name.table());
    times(sheet, partition.created, zone);
    sheet.field("Location:", if table.view.is_some() { "null" } else { &partition.location });
    let mut parameters = partition.properties.clone();
    parameters.entry("transient_lastDdlTime".into()).or_insert_with(|| partition.created.to_string());
    sheet.parameters("Partition Parameters:", &parameters);
}

fn times(sheet: &mut Sheet, created: u64, zone: Zone) {
    sheet.field("CreateTime:", &java_date(created, zone).unwrap_or_else(|| "UNKNOWN".into()));
    sheet.field("LastAccessTime:", "UNKNOWN");
}

/// Seconds since 1970 as `java.util.Date` prints them.
pub(super) fn java_date(seconds: u64, zone: Zone) -> Option<String> {
    let mut text = String::new();
    DatePattern::new("EEE MMM dd HH:mm:ss zzz yyyy").ok()?.format(
        i128::from(seconds) * NANOS_PER_SECOND,
        zone,
        &mut text,
    );
    Some(text)
}

fn storage_section(sheet: &mut Sheet, storage: &StorageDescriptor, warehouse: &str) {
    sheet.section("# Storage Information");
    sheet.field("SerDe Library:", or_null(&storage.serde_class));
    sheet.field("InputFormat:", &storage.input_format);
    sheet.field("OutputFormat:", &storage.output_format);
    sheet.field("Compressed:", "No");
    for (label, value) in ["Num Buckets:", "Bucket Columns:", "Sort Columns:"].into_iter().zip(bucketing(storage)) {
        sheet.field(label, &value);
    }
    if let Some(skew) = &storage.skew {
        if skew.stored_as_directories {
            sheet.field("Stored As SubDirectories:", "Yes");
        }
        sheet.field("Skewed Columns:", &java_list(&skew.columns));
        sheet.field("Skewed Values:", &java_list(skew.values.iter().map(java_list)));
        if !skew.locations.is_empty() {
            sheet.field("Skewed Value to Path:", &skewed_locations(Some(skew), ""));
            sheet.field("Skewed Value to Truncated Path:", &skewed_locations(Some(skew), warehouse));
        }
    }
    sheet.parameters("Storage Desc Params:", &storage.serde_properties);
}
