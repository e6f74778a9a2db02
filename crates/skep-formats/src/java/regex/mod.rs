//! Java's regular expressions, run by `regex` where it can and by `fancy-regex` where they need backtracking.

mod property;
mod replacement;
#[cfg(test)]
mod tests;
mod translate;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use memchr::memmem::Finder;

pub use self::replacement::Replacement;
use self::translate::{Anchors, LINE_ENDS, Translation, translate};
use super::PatternError;

/// The steps that one search may retrace before it fails with an error: about a second's work.
const BACKTRACK_LIMIT: usize = 50_000_000;
/// The most memory that one compiled pattern takes.
const COMPILED_BYTES_LIMIT: usize = 64 << 20;

/// A compiled pattern in the dialect of `java.util.regex.Pattern`. Clones are cheap; [`Regex::matcher`] runs it.
#[derive(Debug, Clone)]
pub struct Regex(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    pattern: String,
    translation: Translation,
    /// By [`Variant`]. Each is compiled when a text first needs it.
    engines: [OnceLock<Result<Engine, PatternError>>; 4],
}

#[derive(Debug, Clone)]
enum Engine {
    Literal(Box<Finder<'static>>),
    Linear(regex::Regex, regex::CaptureLocations),
    Backtracking(Arc<fancy_regex::Regex>),
}

#[derive(Clone, Copy)]
struct Variant {
    whole_text: bool,
    /// Java's anchors need look-around, but only on a text with a line end.
    exact_anchors: bool,
}

impl Variant {
    fn index(self) -> usize {
        2 * usize::from(self.whole_text) + usize::from(self.exact_anchors)
    }
}

impl Regex {
    /// Compiles a pattern.
    pub fn new(pattern: &str) -> Result<Self, PatternError> {
        Self::with_flags(pattern, "")
    }

    /// Compiles a pattern under inline flags: `"i"` is `CASE_INSENSITIVE` and `"s"` is `DOTALL`.
    pub fn with_flags(pattern: &str, flags: &str) -> Result<Self, PatternError> {
        let translation = translate(pattern, flags).map_err(|reason| invalid(pattern, reason))?;
        let regex = Self(Arc::new(Compiled { pattern: pattern.into(), translation, engines: Default::default() }));
        regex.engine(Variant { whole_text: false, exact_anchors: false })?;
        Ok(regex)
    }

    /// The pattern as written.
    pub fn as_str(&self) -> &str {
        &self.0.pattern
    }

    /// How many capturing groups the pattern has, not counting the whole match.
    pub fn group_count(&self) -> usize {
        self.0.translation.group_count
    }

    /// The state for searching. Make one for each batch of texts, so that no text costs an allocation.
    pub fn matcher(&self) -> Matcher {
        Matcher { regex: self.clone(), engines: Default::default(), groups: vec![None; self.group_count() + 1] }
    }

    fn engine(&self, variant: Variant) -> Result<Engine, PatternError> {
        self.0.engines[variant.index()].get_or_init(|| self.compile(variant)).clone()
    }

    fn compile(&self, variant: Variant) -> Result<Engine, PatternError> {
        let translation = &self.0.translation;
        if let (Some(literal), false) = (&translation.literal, variant.whole_text) {
            return Ok(Engine::Literal(Box::new(Finder::new(literal).into_owned())));
        }
        let body = if variant.exact_anchors { &translation.exact } else { &translation.plain };
        let source = if variant.whole_text { format!(r"\A(?:{body})\z") } else { body.clone() };
        if translation.backtracks || variant.exact_anchors {
            let mut builder = fancy_regex::RegexBuilder::new(&source);
            let built = builder.backtrack_limit(BACKTRACK_LIMIT).delegate_size_limit(COMPILED_BYTES_LIMIT).build();
            return Ok(Engine::Backtracking(Arc::new(built.map_err(|error| self.refused(&error))?)));
        }
        let built = regex::RegexBuilder::new(&source).size_limit(COMPILED_BYTES_LIMIT).build();
        let regex = built.map_err(|error| self.refused(&error))?;
        let locations = regex.capture_locations();
        Ok(Engine::Linear(regex, locations))
    }

    /// Keeps the last line of an engine's message: those before it quote the translation, which the user never wrote.
    fn refused(&self, error: &dyn std::error::Error) -> PatternError {
        let message = error.to_string();
        invalid(self.as_str(), message.lines().last().unwrap_or_default().trim_start_matches("error: ").into())
    }

    fn variant(&self, text: &str, whole_text: bool) -> Variant {
        let exact_anchors = match self.0.translation.anchors {
            Anchors::None => false,
            Anchors::LastLine => text.ends_with(LINE_ENDS),
            Anchors::EveryLine => text.is_empty() || text.contains(LINE_ENDS),
        };
        Variant { whole_text, exact_anchors }
    }
}

fn invalid(pattern: &str, reason: String) -> PatternError {
    PatternError::Regex { pattern: pattern.into(), reason }
}

/// Searches texts for one [`Regex`], like `java.util.regex.Matcher`. Positions are byte offsets.
#[derive(Debug, Clone)]
pub struct Matcher {
    regex: Regex,
    engines: [Option<Engine>; 4],
    groups: Vec<Option<Range<usize>>>,
}

impl Matcher {
    /// The pattern that this runs.
    pub fn regex(&self) -> &Regex {
        &self.regex
    }

    /// Whether the pattern matches anywhere in the text.
    pub fn is_found(&mut self, text: &str) -> Result<bool, PatternError> {
        let variant = self.regex.variant(text, false);
        match &self.engines[variant.index()] {
            Some(Engine::Linear(regex, _)) => Ok(regex.is_match(text)),
            _ => Ok(self.search(variant, text, 0, false)?.is_some()),
        }
    }

    /// The first match in the text.
    pub fn find(&mut self, text: &str) -> Result<Option<Range<usize>>, PatternError> {
        self.search(self.regex.variant(text, false), text, 0, false)
    }

    /// Whether the pattern matches anywhere in the text; [`Matcher::group`] then has the first match's groups.
    pub fn find_groups(&mut self, text: &str) -> Result<bool, PatternError> {
        Ok(self.search(self.regex.variant(text, false), text, 0, true)?.is_some())
    }

    /// Whether the pattern matches the whole text; [`Matcher::group`] then has the groups.
    pub fn matches(&mut self, text: &str) -> Result<bool, PatternError> {
        Ok(self.search(self.regex.variant(text, true), text, 0, true)?.is_some())
    }

    /// Where a group lies in the last match, if it took part. Group 0 is the whole match.
    pub fn group(&self, index: usize) -> Option<Range<usize>> {
        self.groups.get(index)?.clone()
    }

    /// Hands over each piece between matches, at most `limit` of them. Empty pieces at the end are kept, as by Java's
    /// `split` with a limit other than zero.
    pub fn split(&mut self, text: &str, limit: usize, mut piece: impl FnMut(Range<usize>)) -> Result<(), PatternError> {
        let variant = self.regex.variant(text, false);
        let (mut start, mut from, mut pieces) = (0, 0, 1);
        if let Some(&[byte]) = self.regex.0.translation.literal.as_deref().map(str::as_bytes) {
            for end in memchr::memchr_iter(byte, text.as_bytes()).take(limit.saturating_sub(1)) {
                piece(std::mem::replace(&mut start, end + 1)..end);
            }
            piece(start..text.len());
            return Ok(());
        }
        while pieces < limit
            && let Some(found) = self.search(variant, text, from, false)?
        {
            from = resume_after(text, &found);
            // An empty match at the very start opens no piece.
            if found.end > 0 {
                piece(start..found.start);
                (start, pieces) = (found.end, pieces + 1);
            }
        }
        piece(start..text.len());
        Ok(())
    }

    /// Appends the text with every match replaced. If nothing matches, it appends nothing and returns false.
    pub fn replace_all(
        &mut self,
        text: &str,
        replacement: &Replacement,
        out: &mut String,
    ) -> Result<bool, PatternError> {
        let variant = self.regex.variant(text, false);
        let (mut copied, mut from) = (0, 0);
        while let Some(found) = self.search(variant, text, from, replacement.uses_groups())? {
            out.push_str(&text[copied..found.start]);
            replacement.expand(text, &self.groups, out)?;
            (copied, from) = (found.end, resume_after(text, &found));
        }
        if from > 0 {
            out.push_str(&text[copied..]);
        }
        Ok(from > 0)
    }

    #[inline]
    fn search(
        &mut self,
        variant: Variant,
        text: &str,
        from: usize,
        with_groups: bool,
    ) -> Result<Option<Range<usize>>, PatternError> {
        if from > text.len() {
            return Ok(None);
        }
        let engine = match &mut self.engines[variant.index()] {
            Some(engine) => engine,
            unset => unset.insert(self.regex.engine(variant)?),
        };
        let with_groups = with_groups && self.groups.len() > 1;
        let gave_up = |_| PatternError::BacktrackLimit { pattern: self.regex.as_str().into(), text_bytes: text.len() };
        let found = match engine {
            Engine::Literal(finder) => {
                finder.find(&text.as_bytes()[from..]).map(|at| from + at..from + at + finder.needle().len())
            }
            Engine::Linear(regex, locations) if with_groups => {
                regex.captures_read_at(locations, text, from).map(|found| {
                    for (index, group) in self.groups.iter_mut().enumerate() {
                        *group = locations.get(index).map(|(start, end)| start..end);
                    }
                    found.range()
                })
            }
            Engine::Linear(regex, _) => regex.find_at(text, from).map(|found| found.range()),
            Engine::Backtracking(regex) if with_groups => {
                regex.captures_from_pos(text, from).map_err(gave_up)?.and_then(|captures| {
                    for (index, group) in self.groups.iter_mut().enumerate() {
                        *group = captures.get(index).map(|found| found.range());
                    }
                    self.groups[0].clone()
                })
            }
            Engine::Backtracking(regex) => regex.find_from_pos(text, from).map_err(gave_up)?.map(|found| found.range()),
        };
        self.groups[0] = found.clone();
        Ok(found)
    }
}

/// Java goes on from the end of a match, or one character later if it was empty.
fn resume_after(text: &str, found: &Range<usize>) -> usize {
    found.end + if found.is_empty() { text[found.end..].chars().next().map_or(1, char::len_utf8) } else { 0 }
}
