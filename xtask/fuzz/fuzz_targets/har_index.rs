//! The index of a Hadoop archive.
#![no_main]

use skep_storage::har::{Extent, Index, IndexFiles, Item};

fn seeds() -> Vec<Vec<u8>> {
    let mut index = Index::default();
    for (offset, path) in (0..).zip(["f", "hour=10%3A30/a b+é", "hour=10%3A30/_SUCCESS"]) {
        let extent = Some(Extent { part: "part-0".into(), bytes: offset..offset + 1 });
        index.insert(path, Item { extent, modified: 1_700_000_000_000 });
    }
    (0..3).map(|version| [vec![version], index.to_files("ada").index].concat()).collect()
}

/// The first byte picks the version of a master index that fits the rest, or has the rest be both files.
fn read(input: &[u8]) {
    let Some((version, index)) = input.split_first() else { return };
    let master = match version % 4 {
        3 => index.into(),
        version => format!("{} \n0 0 0 {} \n", 3 - version, index.len()).into(),
    };
    if let Ok(parsed) = Index::parse(&IndexFiles { master, index: index.into() }) {
        assert!(parsed.below("").all(|(path, _)| !path.split('/').any(|name| matches!(name, "" | ".."))));
        assert_eq!(Index::parse(&parsed.to_files("ada")).ok(), Some(parsed));
    }
}

libfuzzer_sys::fuzz_target!(init: skep_fuzz::sow("har_index", seeds()), |input: &[u8]| read(input));
