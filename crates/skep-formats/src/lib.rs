//! Hive's SerDes and codecs: bytes to Arrow and back.

pub mod carrier;
pub mod java;
pub mod value;
