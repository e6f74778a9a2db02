//! Hive's data types, names and partition-name escaping.
