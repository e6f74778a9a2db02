//! Hive's functions, operators and casts for DataFusion.
