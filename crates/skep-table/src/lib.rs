//! A Hive table's files: snapshots, commits, trash and lifecycle.
