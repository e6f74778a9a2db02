/// The known name that `misspelt` was most likely meant to be, if any is close. Letter case is ignored.
pub fn nearest<'a>(misspelt: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let misspelt = misspelt.to_lowercase();
    let length = misspelt.chars().count();
    let most_edits = (length / 3).clamp(1, 4).min(length.saturating_sub(1));
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(misspelt.len()) <= 4 * most_edits)
        .map(|name| (strsim::osa_distance(&misspelt, &name.to_lowercase()), name))
        .filter(|(edits, _)| *edits <= most_edits)
        .min_by_key(|(edits, _)| *edits)
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn only_a_close_name_is_suggested() {
        assert_eq!(nearest("CUSTMOERS", ["orders", "customers"]), Some("customers"));
        assert_eq!(nearest("weight", ["orders", "customers"]), None);
        assert_eq!(nearest("f", ["t"]), None);
    }
}
