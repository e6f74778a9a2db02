//! The classes that `\p{...}` names.

/// Each POSIX class in ASCII and in Unicode.
const POSIX: &[(&str, &str, &str)] = &[
    ("Lower", "a-z", r"\p{Lowercase}"),
    ("Upper", "A-Z", r"\p{Uppercase}"),
    ("ASCII", r"\x00-\x7F", r"\x00-\x7F"),
    ("Alpha", "a-zA-Z", r"\p{Alphabetic}"),
    ("Digit", "0-9", r"\p{Nd}"),
    ("Alnum", "a-zA-Z0-9", r"\p{Alphabetic}\p{Nd}"),
    ("Punct", r"\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E", r"\p{P}"),
    ("Graph", r"\x21-\x7E", r"[^\p{White_Space}\p{Cc}\p{Cn}]"),
    ("Print", r"\x20-\x7E", r"[^\p{Zl}\p{Zp}\p{Cc}\p{Cn}]"),
    ("Blank", r"\x20\t", r"\p{Zs}\t"),
    ("Cntrl", r"\x00-\x1F\x7F", r"\p{Cc}"),
    ("XDigit", "0-9a-fA-F", r"\p{Nd}\p{Hex_Digit}"),
    ("Space", r"\x20\t-\r", r"\p{White_Space}"),
];

const JAVA: &[(&str, &str)] = &[
    ("javaLowerCase", r"\p{Lowercase}"),
    ("javaUpperCase", r"\p{Uppercase}"),
    ("javaTitleCase", r"\p{Lt}"),
    ("javaAlphabetic", r"\p{Alphabetic}"),
    ("javaIdeographic", r"\p{Ideographic}"),
    ("javaDigit", r"\p{Nd}"),
    ("javaDefined", r"\P{Cn}"),
    ("javaLetter", r"\p{L}"),
    ("javaLetterOrDigit", r"\p{L}\p{Nd}"),
    ("javaSpaceChar", r"\p{Z}"),
    ("javaWhitespace", r"\t-\r\x1C-\x1F[\p{Z}&&[^\xA0\x{2007}\x{202F}]]"),
    ("javaISOControl", r"\p{Cc}"),
    ("javaMirrored", r"\p{Bidi_Mirrored}"),
    ("javaJavaIdentifierStart", r"\p{L}\p{Nl}\p{Sc}\p{Pc}"),
    ("javaJavaIdentifierPart", r"\p{L}\p{Nl}\p{Sc}\p{Pc}\p{Nd}\p{Mc}\p{Mn}\p{Cf}\x00-\x08\x0E-\x1B\x7F-\x9F"),
    ("javaIdentifierIgnorable", r"\p{Cf}\x00-\x08\x0E-\x1B\x7F-\x9F"),
    ("LD", r"\p{L}\p{Nd}"),
    ("L1", r"\x00-\xFF"),
    ("all", r"\x00-\x{10FFFF}"),
    // Text in UTF-8 holds no surrogates.
    ("Cs", r"[^\x00-\x{10FFFF}]"),
];

/// The Unicode blocks in common use. The engines know scripts but no blocks.
const BLOCKS: &[(&str, u32, u32)] = &[
    ("basiclatin", 0, 0x7F),
    ("latin1supplement", 0x80, 0xFF),
    ("latinextendeda", 0x100, 0x17F),
    ("latinextendedb", 0x180, 0x24F),
    ("combiningdiacriticalmarks", 0x300, 0x36F),
    ("greek", 0x370, 0x3FF),
    ("cyrillic", 0x400, 0x4FF),
    ("armenian", 0x530, 0x58F),
    ("hebrew", 0x590, 0x5FF),
    ("arabic", 0x600, 0x6FF),
    ("devanagari", 0x900, 0x97F),
    ("bengali", 0x980, 0x9FF),
    ("tamil", 0xB80, 0xBFF),
    ("thai", 0xE00, 0xE7F),
    ("hanguljamo", 0x1100, 0x11FF),
    ("latinextendedadditional", 0x1E00, 0x1EFF),
    ("generalpunctuation", 0x2000, 0x206F),
    ("currencysymbols", 0x20A0, 0x20CF),
    ("miscellaneoussymbols", 0x2600, 0x26FF),
    ("dingbats", 0x2700, 0x27BF),
    ("cjksymbolsandpunctuation", 0x3000, 0x303F),
    ("hiragana", 0x3040, 0x309F),
    ("katakana", 0x30A0, 0x30FF),
    ("cjkunifiedideographsextensiona", 0x3400, 0x4DBF),
    ("cjkunifiedideographs", 0x4E00, 0x9FFF),
    ("hangulsyllables", 0xAC00, 0xD7AF),
    ("privateusearea", 0xE000, 0xF8FF),
    ("cjkcompatibilityideographs", 0xF900, 0xFAFF),
    ("halfwidthandfullwidthforms", 0xFF00, 0xFFEF),
    ("specials", 0xFFF0, 0xFFFF),
    ("miscellaneoussymbolsandpictographs", 0x1F300, 0x1F5FF),
    ("emoticons", 0x1F600, 0x1F64F),
];

/// The inside of a bracketed class for a property's name.
pub(super) fn members(name: &str, ignore_case: bool, unicode_classes: bool) -> Result<String, String> {
    let name = match name {
        "Lower" | "Upper" if ignore_case => "Alpha",
        "Lu" | "Ll" | "Lt" if ignore_case => "LC",
        other => other,
    };
    let after = |prefixes: &[&str]| prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
    if let Some(block) = after(&["In", "blk=", "block="]) {
        let key = block.replace([' ', '_', '-'], "").to_ascii_lowercase();
        let found = BLOCKS.iter().find(|(name, ..)| *name == key);
        let (_, first, last) = found.ok_or_else(|| format!("the Unicode block {block} is not supported"))?;
        return Ok(format!(r"\x{{{first:X}}}-\x{{{last:X}}}"));
    }
    let prefixed = after(&["Is", "sc=", "script=", "gc=", "general_category="]);
    let bare = prefixed.unwrap_or(name);
    if let Some((_, ascii, unicode)) = POSIX.iter().find(|(name, ..)| *name == bare) {
        return Ok(if unicode_classes || prefixed.is_some() { unicode } else { ascii }.to_string());
    }
    if let Some((_, members)) = JAVA.iter().find(|(name, _)| *name == bare) {
        return Ok(members.to_string());
    }
    let is_word = bare.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    let is_category = bare.len() <= 2 && bare.starts_with(char::is_uppercase);
    if is_word && (is_category || prefixed.is_some()) {
        Ok(format!(r"\p{{{bare}}}"))
    } else {
        Err(format!("unknown character property {name}"))
    }
}
