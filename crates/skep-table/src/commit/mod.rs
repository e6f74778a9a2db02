//! The path that every change takes: [`locks`], a [`Transaction`], an [`Edit`], one commit, and [`publish`]ing.

mod edit;
mod flat;
mod guard;
mod locks;
mod publish;
mod reach;
mod removal;
mod revoke;
mod transaction;

pub(crate) use self::edit::Edit;
pub(crate) use self::flat::check_name;
pub(crate) use self::locks::{Locks, Patience, Wanted};
pub(crate) use self::publish::each;
pub(crate) use self::reach::Wasted;
pub use self::removal::Disposal;
pub(crate) use self::removal::{Removal, Swap, leftover_of};
pub(crate) use self::transaction::{Transaction, unique_tag};
