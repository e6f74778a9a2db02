//! XPath 1.0. Hive parses without namespaces, so a name matches whatever its prefix, and no entity is fetched.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayBuilder, StringViewBuilder};
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};
use sxd_document::Package;
use sxd_document::dom::{Document, Element};
use sxd_xpath::nodeset::Node;
use sxd_xpath::{Context, Factory, Value, XPath};

use super::arguments::{each, failed};
use super::columns::Groups;
use super::memo::Memo;
use crate::kit::*;

// The engine recurses on documents and on paths.
const MAX_ELEMENT_DEPTH: usize = 500;
const MAX_PATH_BYTES: usize = 2000;
const MAX_PATH_DEPTH: usize = 30;

macro_rules! typed {
    ([$name:literal $(, $alias:literal)?], $what:literal, $hive_type:ident, $convert:expr) => {
        Definition::scalar(
            &[$name $(, $alias)?],
            concat!($name, "(xml, path)"),
            concat!("The value of an XPath expression as ", $what),
            2..=2,
            |call| single(&call, HiveType::$hive_type, $convert),
        )
    };
}

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(
        &["xpath"],
        "xpath(xml, path)",
        "The text and attribute nodes that an XPath selects.",
        2..=2,
        nodes,
    ),
    Definition::scalar(
        &["xpath_string"],
        "xpath_string(xml, path)",
        "The text of the first node that an XPath selects.",
        2..=2,
        |call| {
            call.kernel(HiveType::String, each(&call, Str)?, |batch| {
                let mut engine = Engine::new();
                batch.try_map_text((Str, Str), |(xml, path), out| {
                    engine.run(xml, path, |value| out.push_str(&value.string()))
                })
            })
        },
    ),
    typed!(["xpath_boolean"], "a boolean: true if it selects a node.", Boolean, |value| value.boolean()),
    typed!(["xpath_short"], "a smallint, or 0 if it is no number.", SmallInt, |value| number(value) as i32 as i16),
    typed!(["xpath_int"], "an int, or 0 if it is no number.", Int, |value| number(value) as i32),
    typed!(["xpath_long"], "a bigint, or 0 if it is no number.", BigInt, |value| number(value) as i64),
    typed!(["xpath_float"], "a float, or NaN if it is no number.", Float, |value| number(value) as f32),
    typed!(["xpath_double", "xpath_number"], "a double, or NaN if it is no number.", Double, number),
];

/// XPath's numbers have no plus and no exponent, which the engine would take.
fn number(value: Value) -> f64 {
    let is_plain = |text: String| text.trim_ascii().bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'));
    if matches!(value, Value::Number(_) | Value::Boolean(_)) || is_plain(value.string()) {
        value.number()
    } else {
        f64::NAN
    }
}

fn single<O: Output>(call: &Call, result: HiveType, convert: fn(Value) -> O) -> Result<TypedExpr> {
    call.kernel(result, each(call, Str)?, move |batch| {
        let mut engine = Engine::new();
        batch.try_map((Str, Str), |(xml, path)| engine.run(xml, path, convert))
    })
}

fn nodes(call: Call) -> Result<TypedExpr> {
    call.kernel(HiveType::array(HiveType::String), each(&call, Str)?, |batch| {
        let (mut engine, mut texts, mut lists) = (Engine::new(), StringViewBuilder::new(), Groups::new());
        for row in 0..batch.rows() {
            let given = batch.column(0, Str).get(row).zip(batch.column(1, Str).get(row));
            if let Some((xml, path)) = given {
                let collect = |value: Value| {
                    let Value::Nodeset(nodes) = value else {
                        return Err(failed("xpath", format_args!("'{path}' gives a value, not nodes")));
                    };
                    let has_value = |node: &&Node| !matches!(node, Node::Root(_) | Node::Element(_));
                    nodes
                        .document_order()
                        .iter()
                        .filter(has_value)
                        .for_each(|node| texts.append_value(node.string_value()));
                    Ok(())
                };
                engine.run(xml, path, collect)?.transpose()?;
            }
            lists.close(texts.len(), given.is_some())?;
        }
        lists.lists(Arc::new(texts.finish()))
    })
}

struct Engine<'a> {
    paths: Memo<&'a str, Option<XPath>>,
}

impl<'a> Engine<'a> {
    fn new() -> Self {
        Self { paths: Memo::new() }
    }

    /// Gives `None` for an empty document or a malformed path.
    fn run<T>(&mut self, xml: &str, path: &'a str, convert: impl FnOnce(Value) -> T) -> Result<Option<T>> {
        let Some(compiled) = self.paths.get(path, compile)?.as_ref().filter(|_| !xml.is_empty()) else {
            return Ok(None);
        };
        let package = Package::new();
        let document = package.as_document();
        parse(xml, document).map_err(|reason| failed("xpath", format_args!("malformed XML: {reason}")))?;
        let value = compiled.evaluate(&context_for(path), document.root());
        value.map(|value| Some(convert(value))).map_err(|error| failed("xpath", format_args!("'{path}': {error}")))
    }
}

/// The engine panics on a prefix that has no namespace, so whatever could be one gets a namespace that no node is in.
fn context_for<'d>(path: &str) -> Context<'d> {
    let mut context = Context::new();
    for before in path.split(':').rev().skip(1) {
        let name = before.char_indices().rev().take_while(|(_, next)| !" /[(@|,=".contains(*next));
        name.for_each(|(start, _)| context.set_namespace(&before[start..], "unmatched"));
    }
    context
}

fn compile(path: &str) -> Result<Option<XPath>> {
    let mut depths = path.bytes().scan(0_usize, |depth, byte| {
        *depth = (*depth + usize::from(matches!(byte, b'(' | b'['))).saturating_sub(matches!(byte, b')' | b']').into());
        Some(*depth)
    });
    if path.len() > MAX_PATH_BYTES || depths.any(|depth| depth > MAX_PATH_DEPTH) {
        return Err(failed(
            "xpath",
            format_args!("a path may have {MAX_PATH_BYTES} bytes and nest {MAX_PATH_DEPTH} deep"),
        ));
    }
    Ok(Factory::new().build(path).ok().flatten())
}

fn parse<'d>(xml: &str, document: Document<'d>) -> std::result::Result<(), Box<dyn std::error::Error>> {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut text, mut roots) = (Vec::<Element>::new(), String::new(), 0);
    loop {
        let event = reader.read_event()?;
        if !matches!(event, Event::Text(_) | Event::CData(_) | Event::GeneralRef(_)) && !text.is_empty() {
            match open.last() {
                Some(parent) => parent.append_child(document.create_text(&text)),
                None if text.trim_ascii().is_empty() => {}
                None => return Err("text outside the root element".into()),
            }
            text.clear();
        }
        match event {
            Event::Text(part) => text.push_str(&part.xml10_content()),
            Event::CData(part) => text.push_str(&part.xml10_content()),
            Event::GeneralRef(entity) => text.push_str(&quick_xml::escape::unescape(&format!("&{};", &*entity))?),
            Event::Start(_) if open.len() == MAX_ELEMENT_DEPTH => {
                return Err(format!("elements nest deeper than {MAX_ELEMENT_DEPTH}").into());
            }
            Event::Start(tag) => {
                let element = element(&tag, document)?;
                match open.last() {
                    Some(parent) => parent.append_child(element),
                    None => document.root().append_child(element),
                }
                roots += usize::from(open.is_empty());
                open.push(element);
            }
            Event::End(_) => _ = open.pop(),
            Event::Comment(comment) => {
                open.last().iter().for_each(|parent| parent.append_child(document.create_comment(&comment)))
            }
            Event::Eof if roots == 1 && open.is_empty() => return Ok(()),
            Event::Eof => return Err("there must be one root element, and it must be closed".into()),
            _ => {}
        }
    }
}

fn element<'d>(tag: &BytesStart, document: Document<'d>) -> quick_xml::Result<Element<'d>> {
    let element = document.create_element(tag.local_name().into_inner());
    for attribute in tag.attributes() {
        let attribute = attribute?;
        if attribute.key.as_namespace_binding().is_none() {
            let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
            element.set_attribute_value(attribute.key.local_name().into_inner(), &value);
        }
    }
    Ok(element)
}
