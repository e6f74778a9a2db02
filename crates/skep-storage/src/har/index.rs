//! The two text files that say what an archive holds.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;
use std::ops::{Bound, Range};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// Version 2 encodes names, and version 3 adds times and owners.
const VERSION: u8 = 3;
/// The master index has a line for this many of the index.
const LINES_A_RANGE: usize = 1000;
/// What Java's `URLEncoder` escapes.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'*');

/// The bytes of `_masterindex` and `_index`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IndexFiles {
    /// `_masterindex`.
    pub master: Vec<u8>,
    /// `_index`.
    pub index: Vec<u8>,
}

/// A file or directory in an archive.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Item {
    /// Where a file's bytes are. A directory has none.
    pub extent: Option<Extent>,
    /// When it was last written, in milliseconds since 1970, or 0.
    pub modified: u64,
}

/// A stretch of one of an archive's parts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Extent {
    /// The part's name, such as `part-0`.
    pub part: String,
    /// The stretch.
    pub bytes: Range<u64>,
}

/// An archive's items by their paths, which have no slash at either end.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Index(BTreeMap<String, Item>);

impl Index {
    /// Reads an index of any of Hadoop's three versions.
    pub fn parse(files: &IndexFiles) -> io::Result<Self> {
        let damaged = |problem: &str| io::Error::new(io::ErrorKind::InvalidData, problem);
        let text = |bytes| str::from_utf8(bytes).map_err(|_| damaged("its index is not UTF-8"));
        let (master, index) = (text(&files.master)?, text(&files.index)?);
        let mut words = master.split_ascii_whitespace();
        let version = words.next().and_then(|word| word.parse().ok()).filter(|version| (1..=VERSION).contains(version));
        let version = version.ok_or_else(|| damaged("its _masterindex is missing, or not of version 1, 2 or 3"))?;
        if words.last().and_then(|end| end.parse().ok()) != Some(index.len()) {
            return Err(damaged("its _index does not have the length that its _masterindex gives"));
        }
        let (mut items, mut children) = (BTreeMap::new(), 0);
        for (number, line) in (1..).zip(index.lines()) {
            let invalid = || damaged(&format!("line {number} of its _index is not valid"));
            let (path, item, listed) = parse_line(line, version).ok_or_else(invalid)?;
            children += listed;
            items.insert(path, item).map_or(Ok(()), |_| Err(invalid()))?;
        }
        let is_placed = |path: &String| items.get(parent(path)).is_some_and(|above| above.extent.is_none());
        if items.len() <= children || !items.keys().all(is_placed) {
            return Err(damaged("the directories of its _index do not agree with its files"));
        }
        Ok(Self(items))
    }

    /// Adds an item, and the directories above it.
    pub fn insert(&mut self, path: &str, item: Item) {
        let mut above = path;
        while !above.is_empty() && !self.0.contains_key(parent(above)) {
            above = parent(above);
            self.0.insert(above.into(), Item { extent: None, ..item });
        }
        self.0.insert(path.into(), item);
    }

    /// The item at a path.
    pub fn get(&self, path: &str) -> Option<&Item> {
        self.0.get(path)
    }

    /// All that is in a directory at any depth, by its path from there.
    pub fn below(&self, directory: &str) -> impl Iterator<Item = (&str, &Item)> + use<'_> {
        let prefix = if directory.is_empty() { String::new() } else { format!("{directory}/") };
        let later = self.0.range::<str, _>((Bound::Excluded(&*prefix), Bound::Unbounded));
        later.map_while(move |(path, item)| Some((path.strip_prefix(&prefix)?, item)))
    }

    /// The files that Hadoop would write. Its reader ignores the `owner`.
    pub fn to_files(&self, owner: &str) -> IndexFiles {
        let mut children = BTreeMap::<_, String>::new();
        for (path, _) in self.below("") {
            let name = path.rsplit('/').next().unwrap_or(path);
            children.entry(parent(path)).or_default().extend([&encode(name), " "]);
        }
        let mut items: Vec<_> = self.0.iter().map(|(path, item)| (hash(&format!("/{path}")), path, item)).collect();
        items.sort_by_key(|(hash, ..)| *hash);
        let (mut master, mut index, mut first_hash) = (format!("{VERSION} \n"), String::new(), 0);
        for range in items.chunks(LINES_A_RANGE) {
            let start = index.len();
            for (_, path, Item { extent, modified }) in range {
                let (name, mode) = (encode(&format!("/{path}")), if extent.is_some() { 0o644 } else { 0o755 });
                let about = encode(&format!("{modified} {mode} {0} {0}", encode(owner)));
                let _ = match extent {
                    Some(Extent { part, bytes }) => {
                        writeln!(index, "{name} file {part} {} {} {about} ", bytes.start, bytes.end - bytes.start)
                    }
                    None => writeln!(index, "{name} dir {about} 0 0 {}", children.remove(&***path).unwrap_or_default()),
                };
            }
            let last_hash = range[range.len() - 1].0;
            let _ = writeln!(master, "{first_hash} {last_hash} {start} {} ", index.len());
            first_hash = last_hash;
        }
        IndexFiles { master: master.into(), index: index.into() }
    }
}

/// A path, its item, and how many children the line lists. No path or part may lead out of the archive.
fn parse_line(line: &str, version: u8) -> Option<(String, Item, usize)> {
    let is_name = |name: &str| !matches!(name, "" | "." | "..") && !name.contains(['/', '\0']);
    let mut words = line.split(' ').filter(|word| !word.is_empty());
    let [path, kind, part, start, length] = [words.next()?, words.next()?, words.next()?, words.next()?, words.next()?];
    let path = if version > 1 { decode(path)? } else { path.into() };
    let path = path.strip_prefix('/').filter(|path| path.is_empty() || path.split('/').all(is_name))?;
    let (start, length): (u64, u64) = (start.parse().ok()?, length.parse().ok()?);
    let (extent, about, children) = match kind {
        "dir" => (None, Some(part), words.count()),
        "file" if is_name(part) => {
            (Some(Extent { part: part.into(), bytes: start..start.checked_add(length)? }), words.next(), 0)
        }
        _ => return None,
    };
    let modified = about.and_then(|about| about.split('+').next()?.parse().ok()).unwrap_or(0);
    Some((path.into(), Item { extent, modified }, children))
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string().replace("%20", "+")
}

fn decode(text: &str) -> Option<String> {
    Some(percent_decode_str(&text.replace('+', " ")).decode_utf8().ok()?.into())
}

/// Java's `String.hashCode`, without its sign.
fn hash(path: &str) -> u32 {
    path.encode_utf16().fold(0_u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into())) & 0x7fff_ffff
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(bytes: Range<u64>) -> Item {
        Item { extent: Some(Extent { part: "part-0".into(), bytes }), modified: 7 }
    }

    fn parse(version: u8, index: &str) -> io::Result<Index> {
        Index::parse(&IndexFiles {
            master: format!("{version} \n0 1 0 {} \n", index.len()).into(),
            index: index.into(),
        })
    }

    #[test]
    fn lines_are_encoded_and_in_the_order_of_their_hashes() {
        let mut index = Index::default();
        index.insert("h=1%3A/a b+é", file(2..5));
        let text = String::from_utf8(index.to_files("ada").index).unwrap();
        assert!(text.starts_with("%2F dir 7+493+ada+ada 0 0 h%3D1%253A \n"), "{text}");
        assert!(text.contains("%2Fh%3D1%253A%2Fa+b%2B%C3%A9 file part-0 2 3 7+420+ada+ada \n"), "{text}");
        // The last hash in the master index of an archive that Hive made.
        assert_eq!(hash("/.hive-staging_hive_2027-01-02_09-09-03_289_1456930157271373711-1"), 785_969_789);
    }

    #[test]
    fn a_long_index_reads_back_and_a_cut_one_does_not() {
        let mut index = Index::default();
        (0..2500).for_each(|n| index.insert(&format!("d={}/f {n}", n % 12), file(n..n + 1)));
        let mut files = index.to_files("ada");
        assert_eq!(files.master.split(|byte| *byte == b'\n').count(), 5);
        assert_eq!(Index::parse(&files).unwrap(), index);
        assert_eq!(index.below("d=1").count(), 209);
        files.index.truncate(files.index.iter().position(|byte| *byte == b'\n').unwrap() + 1);
        assert!(Index::parse(&files).is_err());
    }

    #[test]
    fn old_versions_are_read_and_no_path_leaves_the_archive() {
        assert!(parse(1, "/ dir none 0 0 a+b \n/a+b file part-0 0 1 \n").unwrap().get("a+b").is_some());
        assert!(parse(2, "%2F dir none 0 0 a+b \n%2Fa+b file part-0 0 1 \n").unwrap().get("a b").is_some());
        for line in
            ["/.. file part-0 0 1", "/a file ../x 0 1", "/a file p 1 18446744073709551615", "/a/b file p 0 1", ""]
        {
            assert!(parse(1, &format!("/ dir none 0 0 a \n{line}")).is_err(), "{line}");
        }
        assert!(parse(4, "/ dir none 0 0 \n").is_err());
    }
}
