//! The modules whose names start with `on_` need the servers of `cargo xtask interop`.

mod faults;
mod on_failover;
mod on_hdfs;
#[cfg(feature = "kerberos")]
mod on_kerberos;
mod scripted;
mod support;
