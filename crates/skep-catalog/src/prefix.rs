//! Locations as the catalog sees them: text in which `/` separates segments, and only a root ends in `/`.

/// The location and each text that could name a directory above it.
pub(crate) fn self_and_ancestors(location: &str) -> impl Iterator<Item = &str> {
    let above = location.match_indices('/').flat_map(|(slash, _)| [&location[..slash], &location[..=slash]]);
    above.filter(|prefix| prefix.len() < location.len()).chain([location])
}
