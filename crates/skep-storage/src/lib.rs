//! Locations and the storage adapter trait of Skep.
