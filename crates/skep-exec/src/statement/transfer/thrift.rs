//! Thrift's JSON protocol, where a struct maps field numbers to `{type: value}`.

use serde_json::{Map, Value, json};
use skep_types::Properties;

/// A struct of the fields that are not null.
pub(super) fn record<const N: usize>(fields: [(u8, Value); N]) -> Value {
    let present = fields.into_iter().filter(|(_, value)| !value.is_null());
    present.map(|(number, value)| (number.to_string(), value)).collect::<Map<_, _>>().into()
}

pub(super) fn text(text: &str) -> Value {
    json!({ "str": text })
}

pub(super) fn int(number: i64) -> Value {
    json!({ "i32": number })
}

pub(super) fn flag(flag: bool) -> Value {
    json!({ "tf": u8::from(flag) })
}

pub(super) fn nested(record: Value) -> Value {
    json!({ "rec": record })
}

/// A list as an item of another list.
pub(super) fn items(kind: &str, items: impl ExactSizeIterator<Item = Value>) -> Value {
    [kind.into(), items.len().into()].into_iter().chain(items).collect()
}

pub(super) fn list(kind: &str, values: impl ExactSizeIterator<Item = Value>) -> Value {
    json!({ "lst": items(kind, values) })
}

pub(super) fn texts(texts: &[String]) -> Value {
    list("str", texts.iter().map(|text| text.as_str().into()))
}

pub(super) fn map(properties: &Properties) -> Value {
    json!({ "map": ["str", "str", properties.len(), properties] })
}

/// A struct that is being read. What it lacks reads as empty.
#[derive(Clone, Copy)]
pub(super) struct Record<'a>(pub(super) &'a Value);

impl<'a> Record<'a> {
    fn field(self, number: u8, kind: &str) -> &'a Value {
        &self.0[number.to_string()][kind]
    }

    pub(super) fn text(self, number: u8) -> Option<&'a str> {
        self.field(number, "str").as_str()
    }

    pub(super) fn int(self, number: u8) -> Option<i64> {
        self.field(number, "i32").as_i64()
    }

    pub(super) fn flag(self, number: u8) -> bool {
        self.field(number, "tf") == 1
    }

    pub(super) fn nested(self, number: u8) -> Self {
        Self(self.field(number, "rec"))
    }

    pub(super) fn records(self, number: u8) -> impl Iterator<Item = Self> {
        items_of(self.field(number, "lst")).map(Self)
    }

    pub(super) fn texts(self, number: u8) -> Vec<String> {
        texts_of(self.field(number, "lst"))
    }

    pub(super) fn rows(self, number: u8) -> Vec<Vec<String>> {
        items_of(self.field(number, "lst")).map(texts_of).collect()
    }

    pub(super) fn map(self, number: u8) -> Properties {
        let entries = self.field(number, "map")[3].as_object().into_iter().flatten();
        entries.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned()))).collect()
    }
}

/// A list starts with the type and the number of its items.
fn items_of(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten().skip(2)
}

fn texts_of(list: &Value) -> Vec<String> {
    items_of(list).filter_map(Value::as_str).map(str::to_owned).collect()
}
