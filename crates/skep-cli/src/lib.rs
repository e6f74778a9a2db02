//! The skep program.
