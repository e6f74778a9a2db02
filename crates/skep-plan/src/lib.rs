//! Binds HiveQL queries to DataFusion plans with Hive's names and types.
