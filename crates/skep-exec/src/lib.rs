//! Runs HiveQL statements on DataFusion.
