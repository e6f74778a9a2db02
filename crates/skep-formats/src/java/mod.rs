//! The small languages that Hive takes from Java: regular expressions and date patterns.
//!
//! ```
//! use skep_formats::java::{DatePattern, Regex};
//! use skep_formats::value::Zone;
//!
//! let regex = Regex::new(r"(?<=on )(\d+/\d+/\d+)")?;
//! let mut matcher = regex.matcher();
//! let text = "swarmed on 06/05/2019";
//! let found = matcher.find(text)?.expect("the text holds a date");
//!
//! let parsed = DatePattern::new("dd/MM/yyyy")?.parse(&text[found]).expect("the date fits the pattern");
//! let mut out = String::new();
//! DatePattern::new("EEE, d MMM yy")?.format(parsed.wall_clock(), Zone::UTC, &mut out);
//! assert_eq!(out, "Mon, 6 May 19");
//! # Ok::<(), skep_formats::java::PatternError>(())
//! ```

mod date_pattern;
mod regex;

pub use self::date_pattern::{DatePattern, MONTH_NAMES, ParsedDateTime, WEEKDAY_NAMES};
pub use self::regex::{Matcher, Regex, Replacement};

/// Why a pattern cannot be compiled or run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PatternError {
    /// Java refuses the regular expression too, or it uses a construct that is named as unsupported.
    #[error("invalid regular expression '{pattern}': {reason}")]
    Regex {
        /// The pattern as written.
        pattern: String,
        /// What is wrong with it.
        reason: String,
    },
    /// The replacement text has a bad group reference or ends in a backslash.
    #[error("invalid replacement '{replacement}': {reason}")]
    Replacement {
        /// The replacement as written.
        replacement: String,
        /// What is wrong with it.
        reason: String,
    },
    /// Matching gave up, so the answer is unknown.
    #[error("the regular expression '{pattern}' backtracks too much on a text of {text_bytes} bytes")]
    BacktrackLimit {
        /// The pattern as written.
        pattern: String,
        /// The length of the text.
        text_bytes: usize,
    },
    /// The date pattern is malformed.
    #[error("invalid date pattern '{pattern}': {reason}")]
    Date {
        /// The pattern as written.
        pattern: String,
        /// What is wrong with it.
        reason: String,
    },
}
