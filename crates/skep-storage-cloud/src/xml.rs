//! The XML of a store's answers.

use std::str::FromStr;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use skep_storage::bucket::Cause;

use crate::Error;

const DEEPEST: usize = 16;

/// An element with all that is in it. Text keeps its spaces, since a key may begin or end with one.
#[derive(Debug, Default)]
pub struct Element {
    /// Its name, without a namespace.
    pub name: String,
    /// Its own text.
    pub content: String,
    /// Whether it has the attribute `Encoded`, with which Azure marks a percent-encoded name.
    pub is_encoded: bool,
    /// The elements directly in it.
    pub children: Vec<Self>,
}

impl Element {
    /// Reads a whole document, whose root must have this name.
    pub fn parse(xml: &[u8], root: &str) -> Result<Self, Error> {
        match read(xml) {
            Ok(element) if element.name == root => Ok(element),
            Ok(other) => Err(Error::Malformed(format!("<{}> in place of <{root}>", other.name))),
            Err(cause) => Err(Error::Malformed(format!("no whole <{root}>: {cause}"))),
        }
    }

    /// The children of this name.
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// The element at the end of names that slashes separate.
    pub fn find(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, |element, name| element.children.iter().find(|child| child.name == name))
    }

    /// The text of the element at a path, unless it is missing or empty.
    pub fn text(&self, path: &str) -> Option<&str> {
        self.find(path).map(|element| element.content.as_str()).filter(|text| !text.is_empty())
    }

    /// The value of an element that must be there.
    pub fn value<T: FromStr>(&self, path: &str) -> Result<T, Error> {
        let value = self.text(path).and_then(|text| text.parse().ok());
        value.ok_or_else(|| Error::Malformed(format!("<{}> has no valid <{path}>", self.name)))
    }
}

fn read(xml: &[u8]) -> Result<Element, Cause> {
    let mut reader = Reader::from_str(str::from_utf8(xml)?);
    reader.config_mut().expand_empty_elements = true;
    let (mut above, mut open) = (Vec::new(), Element::default());
    loop {
        match reader.read_event()? {
            Event::Start(_) if above.len() == DEEPEST => return Err("it is nested too deeply".into()),
            Event::Start(start) => {
                let is_encoded = start.try_get_attribute("Encoded")?.is_some_and(|flag| flag.value == "true");
                let inner = Element { name: start.local_name().as_ref().into(), is_encoded, ..Element::default() };
                above.push(std::mem::replace(&mut open, inner));
            }
            Event::Text(text) => open.content.push_str(&text),
            Event::CData(text) => open.content.push_str(&text),
            Event::GeneralRef(name) => open.content.push_str(&unescape(&format!("&{};", &*name))?),
            Event::End(_) => match above.pop() {
                Some(outer) if !above.is_empty() => {
                    let inner = std::mem::replace(&mut open, outer);
                    open.children.push(inner);
                }
                _ => return Ok(open),
            },
            Event::Eof => return Err("it ends early".into()),
            _ => {}
        }
    }
}
