//! Hive's and OpenX's JSON SerDes.
#![no_main]

use skep_fuzz::Table;
use skep_fuzz::classes::OPENX_JSON_SERDE;

fn json() -> Table {
    Table::stored_as("JSONFILE")
}

skep_fuzz::decoder!([
    json(),
    json().narrow().with("text.ignore.extra.fields", "false").with("text.null.empty.line", "true"),
    json().with("json.stringify.complex.fields", "true").with("timestamp.formats", "yyyy/MM/dd HH,millis"),
    json().serde(OPENX_JSON_SERDE),
    json()
        .serde(OPENX_JSON_SERDE)
        .with("ignore.malformed.json", "true")
        .with("dots.in.keys", "true")
        .with("mapping.c1", "Name")
        .sample(br#"{c0: 0x1F, 'Name': "\ud83d\ude00\n", "c14": [1,,"2"], "c16": {"a": [{}], "b": null}; c7=1e3}"#),
]);
