//! Hive's `${name}` substitution, which works on text before it is parsed.

use std::borrow::Cow;

use crate::Error;

/// How many levels deep a variable's value may refer to other variables: Hive's `hive.variable.substitute.depth`.
pub const MAX_VARIABLE_DEPTH: usize = 40;

/// How many bytes substitution may add to a statement. A few variables that double each other would fill any memory.
pub const MAX_VARIABLE_GROWTH: usize = 64 << 20;

/// Replaces each `${name}` in `text` by what `look_up` gives for `name`, then does the same in the result.
///
/// As in Hive, this reaches into strings and comments, and an unknown name stays as it is. `look_up` sees the name
/// with any prefix, such as `hivevar:` or `env:`.
///
/// ```
/// let look_up = |name: &str| (name == "hivevar:day").then(|| "2024-01-31".to_owned());
/// assert_eq!(skep_hql::substitute("'${hivevar:day}' ${other}", look_up)?, "'2024-01-31' ${other}");
/// # Ok::<(), skep_hql::Error>(())
/// ```
pub fn substitute(text: &str, mut look_up: impl FnMut(&str) -> Option<String>) -> Result<Cow<'_, str>, Error> {
    let longest = text.len() + MAX_VARIABLE_GROWTH;
    let mut text = Cow::Borrowed(text);
    for depth in 0.. {
        let (mut replaced, mut copied) = (String::new(), 0);
        for (at, _) in text.match_indices('$') {
            let Some(name) = reference_at(&text[at..]) else { continue };
            let Some(value) = look_up(name) else { continue };
            if depth == MAX_VARIABLE_DEPTH {
                return Err(Error::VariableTooDeep { name: name.into() });
            }
            replaced.extend([&text[copied..at], &value]);
            copied = at + name.len() + "${}".len();
            if replaced.len() + (text.len() - copied) > longest {
                return Err(Error::VariableTooLarge { name: name.into() });
            }
        }
        if copied == 0 {
            break;
        }
        text = Cow::Owned(replaced + &text[copied..]);
    }
    Ok(text)
}

/// The name in a `${name}` at the start of `text`.
pub(crate) fn reference_at(text: &str) -> Option<&str> {
    let inside = text.strip_prefix("${")?;
    let (name, rest) = inside.split_at(inside.find(['}', '$', ' '])?);
    (!name.is_empty() && rest.starts_with('}')).then_some(name)
}
