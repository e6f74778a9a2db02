//! Apache Hive's table system without the JVM.
