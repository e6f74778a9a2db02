//! Hadoop's XML files of properties.

use std::collections::BTreeSet;
use std::path::Path;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::Values;
use crate::{Error, Result};

const FILES: [&str; 2] = ["core-site.xml", "hdfs-site.xml"];
const MOST_FILES: usize = 100;

type Cause = Box<dyn std::error::Error>;

pub(super) fn read(directory: &Path) -> Result<Values> {
    let mut site = Site::default();
    for file in FILES.map(|name| directory.join(name)).iter().filter(|file| file.exists()) {
        site.read(file).map_err(|cause| Error::setting(file.display().to_string(), cause.to_string()))?;
    }
    Ok(site.values)
}

#[derive(Default)]
struct Site {
    values: Values,
    /// The keys that later files cannot change.
    finals: BTreeSet<String>,
    files_read: usize,
}

impl Site {
    fn read(&mut self, file: &Path) -> Result<(), Cause> {
        self.files_read += 1;
        if self.files_read > MOST_FILES {
            return Err(format!("it includes more than {MOST_FILES} files").into());
        }
        let xml = std::fs::read_to_string(file)?;
        let mut reader = Reader::from_str(&xml);
        reader.config_mut().expand_empty_elements = true;
        let (mut fields, mut text, mut missing) = (Values::new(), String::new(), None);
        loop {
            match reader.read_event()? {
                Event::Start(element) => {
                    text.clear();
                    match element.local_name().as_ref() {
                        "property" => fields = attributes(&element)?,
                        "fallback" => missing = None,
                        "include" => {
                            let href = attributes(&element)?.remove("href").unwrap_or_default();
                            let included = file.parent().unwrap_or(file).join(href.trim_start_matches("file:"));
                            if included.is_file() { self.read(&included)? } else { missing = Some(href) }
                        }
                        _ => {}
                    }
                }
                Event::Text(part) => text.push_str(&part),
                Event::CData(part) => text.push_str(&part),
                Event::GeneralRef(name) => text.push_str(&unescape(&format!("&{};", &*name))?),
                Event::End(element) => match (element.local_name().as_ref(), &missing) {
                    ("property", _) => self.add(std::mem::take(&mut fields)),
                    ("include", Some(href)) => return Err(format!("the included file {href} is missing").into()),
                    (field, _) => drop(fields.insert(field.into(), std::mem::take(&mut text))),
                },
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    fn add(&mut self, mut fields: Values) {
        let (Some(name), Some(value)) = (fields.remove("name"), fields.remove("value")) else { return };
        let name = name.trim();
        if !self.finals.contains(name) {
            self.values.insert(name.into(), value);
        }
        if fields.get("final").is_some_and(|flag| flag.trim() == "true") {
            self.finals.insert(name.into());
        }
    }
}

fn attributes(element: &BytesStart) -> Result<Values, Cause> {
    let mut values = Values::new();
    for attribute in element.attributes() {
        let attribute = attribute?;
        values.insert(attribute.key.local_name().as_ref().into(), unescape(&attribute.value)?.into());
    }
    Ok(values)
}
