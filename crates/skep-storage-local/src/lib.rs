//! Skep's storage adapter for local disks.
