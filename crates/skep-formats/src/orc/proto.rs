//! The Protocol Buffers messages of the ORC specification, as far as Skep uses them.
//!
//! Text in statistics is `Bytes`, since writers put any bytes there. Statistics stay encoded until a filter wants them.

use prost::Message;
use prost::bytes::Bytes;

/// The values of [`Type::kind`].
pub(super) mod kind {
    pub(in crate::orc) const BOOLEAN: u32 = 0;
    pub(in crate::orc) const BYTE: u32 = 1;
    pub(in crate::orc) const SHORT: u32 = 2;
    pub(in crate::orc) const INT: u32 = 3;
    pub(in crate::orc) const LONG: u32 = 4;
    pub(in crate::orc) const FLOAT: u32 = 5;
    pub(in crate::orc) const DOUBLE: u32 = 6;
    pub(in crate::orc) const STRING: u32 = 7;
    pub(in crate::orc) const BINARY: u32 = 8;
    pub(in crate::orc) const TIMESTAMP: u32 = 9;
    pub(in crate::orc) const LIST: u32 = 10;
    pub(in crate::orc) const MAP: u32 = 11;
    pub(in crate::orc) const STRUCT: u32 = 12;
    pub(in crate::orc) const UNION: u32 = 13;
    pub(in crate::orc) const DECIMAL: u32 = 14;
    pub(in crate::orc) const DATE: u32 = 15;
    pub(in crate::orc) const VARCHAR: u32 = 16;
    pub(in crate::orc) const CHAR: u32 = 17;
    pub(in crate::orc) const TIMESTAMP_INSTANT: u32 = 18;
    pub(in crate::orc) const GEOMETRY: u32 = 19;
    pub(in crate::orc) const GEOGRAPHY: u32 = 20;
}

/// The values of [`Stream::kind`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum StreamKind {
    Present = 0,
    Data = 1,
    Length = 2,
    DictionaryData = 3,
    Secondary = 5,
    RowIndex = 6,
    BloomFilterUtf8 = 8,
}

// The values of `ColumnEncoding::kind`.
pub(super) const DIRECT: u32 = 0;
pub(super) const DICTIONARY: u32 = 1;
pub(super) const DIRECT_V2: u32 = 2;
pub(super) const DICTIONARY_V2: u32 = 3;

// Some values of `Footer::writer`.
pub(super) const JAVA_WRITER: u32 = 0;
pub(super) const CPP_WRITER: u32 = 1;
pub(super) const CUDF_WRITER: u32 = 5;
/// What the ORC libraries call a writer that has no number of its own.
pub(super) const UNKNOWN_WRITER: u32 = i32::MAX as u32;

// The values of `Footer::calendar`.
pub(super) const UNKNOWN_CALENDAR: u32 = 0;
pub(super) const PROLEPTIC_CALENDAR: u32 = 2;

#[derive(Clone, PartialEq, Message)]
pub(super) struct PostScript {
    #[prost(uint64, required, tag = 1)]
    pub(super) footer_length: u64,
    #[prost(uint32, required, tag = 2)]
    pub(super) compression: u32,
    #[prost(uint64, optional, tag = 3)]
    pub(super) compression_block_size: Option<u64>,
    #[prost(uint32, repeated, tag = 4)]
    pub(super) version: Vec<u32>,
    #[prost(uint64, required, tag = 5)]
    pub(super) metadata_length: u64,
    #[prost(uint32, required, tag = 6)]
    pub(super) writer_version: u32,
    #[prost(string, optional, tag = 8000)]
    pub(super) magic: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Footer {
    #[prost(uint64, required, tag = 1)]
    pub(super) header_length: u64,
    #[prost(uint64, required, tag = 2)]
    pub(super) content_length: u64,
    #[prost(message, repeated, tag = 3)]
    pub(super) stripes: Vec<StripeInformation>,
    #[prost(message, repeated, tag = 4)]
    pub(super) types: Vec<Type>,
    #[prost(message, repeated, tag = 5)]
    pub(super) metadata: Vec<UserMetadataItem>,
    #[prost(uint64, optional, tag = 6)]
    pub(super) number_of_rows: Option<u64>,
    #[prost(bytes = "bytes", repeated, tag = 7)]
    pub(super) statistics: Vec<Bytes>,
    #[prost(uint32, required, tag = 8)]
    pub(super) row_index_stride: u32,
    #[prost(uint32, required, tag = 9)]
    pub(super) writer: u32,
    #[prost(message, optional, tag = 10)]
    pub(super) encryption: Option<Encryption>,
    #[prost(uint32, optional, tag = 11)]
    pub(super) calendar: Option<u32>,
    #[prost(string, optional, tag = 12)]
    pub(super) software_version: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct StripeInformation {
    #[prost(uint64, required, tag = 1)]
    pub(super) offset: u64,
    #[prost(uint64, required, tag = 2)]
    pub(super) index_length: u64,
    #[prost(uint64, required, tag = 3)]
    pub(super) data_length: u64,
    #[prost(uint64, required, tag = 4)]
    pub(super) footer_length: u64,
    #[prost(uint64, required, tag = 5)]
    pub(super) number_of_rows: u64,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Type {
    #[prost(uint32, required, tag = 1)]
    pub(super) kind: u32,
    #[prost(uint32, repeated, tag = 2)]
    pub(super) subtypes: Vec<u32>,
    #[prost(string, repeated, tag = 3)]
    pub(super) field_names: Vec<String>,
    #[prost(uint32, optional, tag = 4)]
    pub(super) maximum_length: Option<u32>,
    #[prost(uint32, optional, tag = 5)]
    pub(super) precision: Option<u32>,
    #[prost(uint32, optional, tag = 6)]
    pub(super) scale: Option<u32>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct UserMetadataItem {
    #[prost(string, required, tag = 1)]
    pub(super) name: String,
    #[prost(bytes = "bytes", required, tag = 2)]
    pub(super) value: Bytes,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Encryption {
    #[prost(bytes = "bytes", repeated, tag = 3)]
    pub(super) variants: Vec<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Metadata {
    #[prost(message, repeated, tag = 1)]
    pub(super) stripes: Vec<StripeStatistics>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct StripeStatistics {
    #[prost(bytes = "bytes", repeated, tag = 1)]
    pub(super) columns: Vec<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct StripeFooter {
    #[prost(message, repeated, tag = 1)]
    pub(super) streams: Vec<Stream>,
    #[prost(message, repeated, tag = 2)]
    pub(super) columns: Vec<ColumnEncoding>,
    #[prost(string, optional, tag = 3)]
    pub(super) writer_timezone: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Stream {
    #[prost(uint32, required, tag = 1)]
    pub(super) kind: u32,
    #[prost(uint32, required, tag = 2)]
    pub(super) column: u32,
    #[prost(uint64, required, tag = 3)]
    pub(super) length: u64,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct ColumnEncoding {
    #[prost(uint32, required, tag = 1)]
    pub(super) kind: u32,
    #[prost(uint32, optional, tag = 2)]
    pub(super) dictionary_size: Option<u32>,
    #[prost(uint32, optional, tag = 3)]
    pub(super) bloom_encoding: Option<u32>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct RowIndex {
    #[prost(message, repeated, tag = 1)]
    pub(super) entries: Vec<RowIndexEntry>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct RowIndexEntry {
    #[prost(uint64, repeated, tag = 1)]
    pub(super) positions: Vec<u64>,
    #[prost(bytes = "bytes", optional, tag = 2)]
    pub(super) statistics: Option<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct BloomFilterIndex {
    #[prost(message, repeated, tag = 1)]
    pub(super) filters: Vec<BloomFilter>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct BloomFilter {
    #[prost(uint32, required, tag = 1)]
    pub(super) hash_functions: u32,
    #[prost(bytes = "bytes", required, tag = 3)]
    pub(super) bits: Bytes,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct ColumnStatistics {
    #[prost(uint64, optional, tag = 1)]
    pub(super) number_of_values: Option<u64>,
    #[prost(message, optional, tag = 2)]
    pub(super) integers: Option<IntegerStatistics>,
    #[prost(message, optional, tag = 3)]
    pub(super) doubles: Option<DoubleStatistics>,
    #[prost(message, optional, tag = 4)]
    pub(super) strings: Option<StringStatistics>,
    #[prost(message, optional, tag = 5)]
    pub(super) booleans: Option<BucketStatistics>,
    #[prost(message, optional, tag = 6)]
    pub(super) decimals: Option<DecimalStatistics>,
    #[prost(message, optional, tag = 7)]
    pub(super) dates: Option<DateStatistics>,
    #[prost(message, optional, tag = 8)]
    pub(super) binaries: Option<BinaryStatistics>,
    #[prost(message, optional, tag = 9)]
    pub(super) timestamps: Option<TimestampStatistics>,
    #[prost(bool, optional, tag = 10)]
    pub(super) has_null: Option<bool>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct IntegerStatistics {
    #[prost(sint64, optional, tag = 1)]
    pub(super) minimum: Option<i64>,
    #[prost(sint64, optional, tag = 2)]
    pub(super) maximum: Option<i64>,
    #[prost(sint64, optional, tag = 3)]
    pub(super) sum: Option<i64>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct DoubleStatistics {
    #[prost(double, optional, tag = 1)]
    pub(super) minimum: Option<f64>,
    #[prost(double, optional, tag = 2)]
    pub(super) maximum: Option<f64>,
    #[prost(double, optional, tag = 3)]
    pub(super) sum: Option<f64>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct StringStatistics {
    #[prost(bytes = "bytes", optional, tag = 1)]
    pub(super) minimum: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = 2)]
    pub(super) maximum: Option<Bytes>,
    #[prost(sint64, optional, tag = 3)]
    pub(super) sum: Option<i64>,
    #[prost(bytes = "bytes", optional, tag = 4)]
    pub(super) lower_bound: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = 5)]
    pub(super) upper_bound: Option<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct BucketStatistics {
    #[prost(uint64, repeated, tag = 1)]
    pub(super) counts: Vec<u64>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct DecimalStatistics {
    #[prost(bytes = "bytes", optional, tag = 1)]
    pub(super) minimum: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = 2)]
    pub(super) maximum: Option<Bytes>,
    #[prost(bytes = "bytes", optional, tag = 3)]
    pub(super) sum: Option<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct DateStatistics {
    #[prost(sint32, optional, tag = 1)]
    pub(super) minimum: Option<i32>,
    #[prost(sint32, optional, tag = 2)]
    pub(super) maximum: Option<i32>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct BinaryStatistics {
    #[prost(sint64, optional, tag = 1)]
    pub(super) sum: Option<i64>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct TimestampStatistics {
    #[prost(sint64, optional, tag = 3)]
    pub(super) minimum_utc: Option<i64>,
    #[prost(sint64, optional, tag = 4)]
    pub(super) maximum_utc: Option<i64>,
    #[prost(int32, optional, tag = 5)]
    pub(super) minimum_nanos: Option<i32>,
    #[prost(int32, optional, tag = 6)]
    pub(super) maximum_nanos: Option<i32>,
}
