//! What Hive inherits from Java: its regular expressions and date patterns.
