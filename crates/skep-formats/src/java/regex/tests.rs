use super::*;

fn replace(pattern: &str, text: &str, replacement: &str) -> Result<String, PatternError> {
    let regex = Regex::new(pattern)?;
    let mut out = String::new();
    let found = regex.matcher().replace_all(text, &Replacement::new(replacement, &regex), &mut out)?;
    Ok(if found { out } else { text.into() })
}

#[test]
fn patterns_match_what_they_match_in_java() {
    for (pattern, text, marked) in [
        (r"\w+", "café 7", "<caf>é <7>"),
        (r"(?U)\w+", "café", "<café>"),
        (r"\p{Alpha}+|\p{IsHan}|\p{InGreek}", "éa蜜λ", "é<a><蜜><λ>"),
        (r"(?i)[a-cé]k", "BKÉk", "<BK>Ék"),
        (r"(?iu)é", "É", "<É>"),
        (r"a(?i:b)c|((?i)d)e", "aBc aBC De DE", "<aBc> aBC <De> DE"),
        (r"[a-z&&[^aeiou]]+", "bee", "<b>ee"),
        (r"[]a-]|[\w-.]", "]-.,", "<]><-><.>,"),
        (r"[^\s[x]]", "x y", "x <y>"),
        (r"\Q.*\E+", "a.**", "a<.**>"),
        (r"\0101\x42\u0043\uD83D\uDE00\cA", "ABC😀\u{1}", "<ABC😀\u{1}>"),
        (r"[\uD800-\uDFFF]", "a", "a"),
        (r"d$", "d\r\n", "<d>\r\n"),
        (r"$", "a\r\n", "a<>\r\n<>"),
        (r"(?m)^", "a\r\nb\n", "<>a\r\n<>b\n"),
        (r"(?m)$", "a\r\nb", "a<>\r\nb<>"),
        (r".+", "a\rb\u{2028}", "<a>\r<b>\u{2028}"),
        (r"(?x) a \  b # note", "a b", "<a b>"),
        (r"(?<c>.)\k<c>|(x)\2", "aab", "<aa>b"),
        (r"(?<=a{1,2})b(?!c)", "abc aab", "abc aa<b>"),
        (r"a*+a|(?>b+)b", "aabb", "aabb"),
        (r"a*", "baé", "<>b<a><>é<>"),
        (r"\bb\R}", "a b\r\n}", "a <b\r\n}>"),
    ] {
        assert_eq!(replace(pattern, text, "<$0>").as_deref(), Ok(marked), "{pattern}");
    }
}

#[test]
fn what_java_refuses_is_refused() {
    let deep = "(".repeat(100_000);
    for pattern in ["(a", "a)", "*", "a**", "a{", "{a}", "[a", "[z-a]", r"\y", "\\", r"\p{Nope}", "(?P<a>b)", &deep] {
        assert!(matches!(Regex::new(pattern), Err(PatternError::Regex { .. })), "{pattern}");
    }
}

#[test]
fn replacements_follow_javas_syntax() {
    assert_eq!(replace("(?<x>a)|(b)", "ab", r"[$10${x}\$\2]").unwrap(), "[a0a$2][0$2]");
    assert_eq!(replace("z", "a", "$").unwrap(), "a");
    for replacement in ["$", "$2", "${y}", "\\"] {
        assert!(matches!(replace("(a)", "a", replacement), Err(PatternError::Replacement { .. })), "{replacement}");
    }
}

#[test]
fn split_keeps_empty_pieces_but_for_an_empty_match_at_the_start() {
    for (pattern, text, limit, expected) in
        [(",", ",a,,", usize::MAX, "|a||"), ("", "ab", usize::MAX, "a|b|"), (":", "a:b:c", 2, "a|b:c"), ("", "", 9, "")]
    {
        let mut pieces = Vec::new();
        Regex::new(pattern).unwrap().matcher().split(text, limit, |piece| pieces.push(&text[piece])).unwrap();
        assert_eq!(pieces.join("|"), expected);
    }
}

#[test]
fn a_whole_match_tries_every_alternative() {
    let mut matcher = Regex::with_flags("(a|ab)(x)?", "i").unwrap().matcher();
    assert_eq!(matcher.matches("AB"), Ok(true));
    assert_eq!([matcher.group(1), matcher.group(2)], [Some(0..2), None]);
    assert_eq!(matcher.matches("abc"), Ok(false));
}

#[test]
fn a_search_that_gives_up_is_an_error() {
    let outcome = Regex::new(r"(a|b)*\1[^a]").unwrap().matcher().is_found(&"a".repeat(1_100_000));
    assert!(matches!(outcome, Err(PatternError::BacktrackLimit { .. })), "{outcome:?}");
}
