//! Where a table's partitions lie, as its properties say.

use skep_catalog::{Table, TableKind};
use skep_storage::Location;
use skep_table::Result;
use skep_types::{Column, escape_path_name};

use super::domain::{Domain, Settings};
use super::key::Key;
use super::level::Level;

/// The property that makes a table take its partitions from paths.
pub(crate) const ENABLED: &str = "projection.enabled";

/// The property that gives the path of a partition, with `${key}` for each key.
pub(crate) const TEMPLATE: &str = "storage.location.template";

/// Far more than fit in a directory's name.
const MOST_KEYS_A_LEVEL: usize = 64;

#[derive(Debug)]
pub(super) struct Layout {
    /// The template's directories above its first key: a location, or a path from the table's.
    base: String,
    pub(super) levels: Vec<Level>,
    pub(super) key_count: usize,
    /// Whether the walk is for `MSCK`, which lists every level and takes each directory as Hive does.
    pub(super) is_for_repair: bool,
}

impl Layout {
    pub(super) fn for_repair(table: &Table) -> Self {
        let keys = table.partition_keys.iter().enumerate().map(|(position, column)| Key::undeclared(position, column));
        Self { is_for_repair: true, ..Self::key_value(keys.collect()) }
    }

    /// Fails with the reason why the properties are wrong.
    pub(super) fn projected(table: &Table) -> Result<Self, String> {
        let template = table.properties.get(TEMPLATE);
        let settings = Settings::of_keys(table.partition_keys.iter().map(|key| key.name.as_str()), &table.properties)?;
        let key = |(position, (column, settings)): (usize, (&Column, &Settings))| {
            let key = Key::undeclared(position, column);
            match Domain::declared(settings)? {
                Some(domain) => key.declared(domain, template.is_some()),
                None => Ok(key),
            }
        };
        let keys = table.partition_keys.iter().zip(&settings).enumerate().map(key).collect::<Result<_, String>>()?;
        let Some(template) = template else { return Ok(Self::key_value(keys)) };
        let layout = Self::templated(template, keys).map_err(|reason| format!("{TEMPLATE} '{template}' {reason}"))?;
        // A managed table's directory is moved and removed as a whole.
        let is_managed = table.kind == TableKind::Managed && !table.has_flag("EXTERNAL");
        if is_managed && (Location::parse(&layout.base).is_ok() || layout.base.split('/').any(|name| name == "..")) {
            return Err(format!("the {TEMPLATE} of a managed table must be a relative path inside its directory"));
        }
        Ok(layout)
    }

    fn key_value(keys: Vec<Key>) -> Self {
        let level = |key: Key| Level {
            prefix: format!("{}=", escape_path_name(&key.column.name)),
            parts: vec![(key, String::new())],
        };
        Self {
            base: String::new(),
            key_count: keys.len(),
            levels: keys.into_iter().map(level).collect(),
            is_for_repair: false,
        }
    }

    fn templated(template: &str, keys: Vec<Key>) -> Result<Self, String> {
        let first_key = template.find("${").unwrap_or(template.len());
        let (base, below) = template.split_at(template[..first_key].rfind('/').map_or(0, |slash| slash + 1));
        if base.ends_with("://") {
            return Err("has a key in its host or bucket".into());
        }
        let key_count = keys.len();
        let mut unused = keys;
        let levels = below.split('/').filter(|name| !name.is_empty()).map(|name| level(name, &mut unused));
        let levels = levels.collect::<Result<_, _>>()?;
        match unused.first() {
            Some(key) => Err(format!("lacks ${{{}}}", key.column.name)),
            None => Ok(Self { base: base.into(), levels, key_count, is_for_repair: false }),
        }
    }

    /// The directory that holds the first level.
    pub(super) fn root(&self, table: &Table) -> Result<Location> {
        let location = Location::parse(&table.location)?;
        Ok(if self.base.is_empty() { location } else { Location::resolve(&self.base, &location)? })
    }
}

/// One directory name of a template, which takes its keys out of `unused`.
fn level(pattern: &str, unused: &mut Vec<Key>) -> Result<Level, String> {
    if [".", ".."].contains(&pattern) {
        return Err(format!("has '{pattern}' below a key"));
    }
    let mut pieces = pattern.split("${");
    let mut level = Level { prefix: pieces.next().unwrap_or_default().into(), parts: Vec::new() };
    for piece in pieces {
        let (name, after) = piece.split_once('}').ok_or("has a ${ with no }")?;
        let at = unused.iter().position(|key| key.column.name == name.to_lowercase());
        let at = at.ok_or_else(|| format!("has ${{{name}}}, which is not a partition key or is given twice"))?;
        level.parts.push((unused.remove(at), after.into()));
    }
    if level.parts.len() > MOST_KEYS_A_LEVEL {
        return Err(format!("has more than {MOST_KEYS_A_LEVEL} keys in one directory's name"));
    }
    if level.depth().is_none() && !level.is_declared() {
        return Err(format!("needs a projection type for each key of '{pattern}', whose names differ in depth"));
    }
    Ok(level)
}

/// The names between `${` and `}`, in lower case.
pub(crate) fn template_keys(template: &str) -> Vec<String> {
    template.split("${").skip(1).filter_map(|piece| Some(piece.split_once('}')?.0.to_lowercase())).collect()
}
