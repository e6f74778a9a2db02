//! HiveQL text to a typed tree and back.
