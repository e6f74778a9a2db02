//! A tree back to text, on one line, such that parsing the text gives an equal tree.

mod administration;
mod alter;
mod ddl;
mod dml;
mod expr;
mod query;
mod show;
mod statement;
mod word;

use std::fmt::{Display, from_fn};

/// Implements `Display` for nodes, which go by the name given.
macro_rules! display {
    ($($node:ty => |$this:ident, $f:ident| $body:expr;)*) => {$(
        impl std::fmt::Display for $node {
            fn fmt(&self, $f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let $this = self;
                $body
            }
        }
    )*};
}
use display;

/// Implements `Display` for enums whose variants are fixed words.
macro_rules! spell {
    ($($node:ident { $($variant:ident $text:literal),* })*) => {$(
        super::display!($node => |this, f| f.write_str(match this { $($node::$variant => $text),* }););
    )*};
}
use spell;

/// `text` if `present`.
fn flag(present: bool, text: &str) -> &str {
    if present { text } else { "" }
}

/// `prefix` and the value, if there is one.
fn clause(prefix: &str, value: Option<impl Display>) -> impl Display {
    from_fn(move |f| value.as_ref().map_or(Ok(()), |value| write!(f, "{prefix}{value}")))
}

/// The items with `separator` between them, and with `prefix` and `suffix` around them if there are any.
fn enclosed(
    prefix: &str,
    items: impl IntoIterator<Item: Display> + Clone,
    separator: &str,
    suffix: &str,
) -> impl Display {
    from_fn(move |f| {
        let mut any = false;
        for item in items.clone() {
            f.write_str(if any { separator } else { prefix })?;
            item.fmt(f)?;
            any = true;
        }
        f.write_str(flag(any, suffix))
    })
}

/// `prefix` and the items between commas, if there are any.
fn list(prefix: &str, items: impl IntoIterator<Item: Display> + Clone) -> impl Display {
    enclosed(prefix, items, ", ", "")
}

/// Like [`list`], for a `prefix` that ends in `(`.
fn tuple(prefix: &str, items: impl IntoIterator<Item: Display> + Clone) -> impl Display {
    enclosed(prefix, items, ", ", ")")
}

/// Each item after a space.
fn spaced(items: impl IntoIterator<Item: Display> + Clone) -> impl Display {
    enclosed(" ", items, " ", "")
}
