//! Hive databases, tables and partitions behind a trait, with SQLite built in.
