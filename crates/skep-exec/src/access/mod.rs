//! What a session may do.
//!
//! Each statement gets [`Rights`], which read the user's roles when they are first needed, so a `REVOKE` holds from the
//! next statement on. [`check`] decides on all that a statement names, before any of it is touched. What a query reads
//! is checked as the binder resolves it, so no way of nesting a table can be missed, and before the result cache is
//! asked.

mod alter;
mod check;
mod commands;
pub(crate) mod names;
mod places;
mod policy;
mod reads;
mod rights;
mod trash;

pub(crate) use check::{Verdict, check};
pub(crate) use places::check_import;
pub use policy::Policy;
pub(crate) use reads::{DEFINER, discreet};
pub(crate) use rights::{Rights, Roles};
pub(crate) use trash::{check_entry, check_restore, may_see_entry};
