//! Tests of the adapter: faults on a scripted server, and all else on Azurite.

mod faults;
mod on_azure;
