//! The library of scalar functions.

use crate::kit::*;

pub(crate) static TABLES: &[&[Definition]] = &[&[Definition::scalar(
    &["upper", "ucase"],
    "upper(str)",
    "Turns the letters of str into capitals.",
    1..=1,
    |call| {
        call.map_text(Str, HiveType::String, |text, out| {
            out.extend(text.chars().flat_map(char::to_uppercase));
            Some(())
        })
    },
)]];
