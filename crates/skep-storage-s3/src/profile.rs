//! The profiles in `~/.aws/config` and `~/.aws/credentials`.

use std::collections::BTreeMap;
use std::sync::Arc;

use skep_storage::{Configuration, Error, Result};

type Sections = BTreeMap<String, BTreeMap<String, String>>;

/// One profile, which may be undefined, and the others that it can name.
#[derive(Clone, Default)]
pub(crate) struct Profile {
    pub(crate) name: String,
    all: Arc<Sections>,
}

impl Profile {
    /// The profile that `AWS_PROFILE` names, or the default one.
    pub(crate) fn load(configuration: &Configuration) -> Result<Self> {
        let mut all = Sections::new();
        for (variable, file) in [("AWS_CONFIG_FILE", "config"), ("AWS_SHARED_CREDENTIALS_FILE", "credentials")] {
            let usual = || Some(format!("{}/.aws/{file}", configuration.variable("HOME")?));
            let Some(path) = configuration.variable(variable).or_else(usual) else { continue };
            match std::fs::read_to_string(&path) {
                Ok(text) => add_sections(&mut all, &text),
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
                Err(error) => return Err(Error::setting(path, error.to_string())),
            }
        }
        let default = Self { name: "default".into(), all: Arc::new(all) };
        configuration.variable("AWS_PROFILE").map_or(Ok(default.clone()), |name| default.other(&name))
    }

    pub(crate) fn other(&self, name: &str) -> Result<Self> {
        let other = Self { name: name.into(), all: Arc::clone(&self.all) };
        if self.all.contains_key(name) { Ok(other) } else { Err(other.refusal("it is not defined")) }
    }

    pub(crate) fn get(&self, key: &str) -> Option<String> {
        self.all.get(&self.name)?.get(key).filter(|value| !value.is_empty()).cloned()
    }

    pub(crate) fn refusal(&self, reason: &str) -> Error {
        Error::setting(format!("the AWS profile {}", self.name), reason)
    }
}

fn add_sections(all: &mut Sections, text: &str) {
    let (mut section, mut is_nested) = (None, false);
    for raw in text.lines() {
        let line = raw.trim();
        if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let name = name.trim();
            section = Some(all.entry(name.strip_prefix("profile ").unwrap_or(name).trim().into()).or_default());
            is_nested = false;
        } else if let (Some(section), Some((key, value))) = (&mut section, line.split_once('='))
            && !line.starts_with(['#', ';'])
            // Indented lines under a key with no value are one service's own settings.
            && !(is_nested && raw.starts_with([' ', '\t']))
        {
            is_nested = value.is_empty();
            section.insert(key.trim().to_ascii_lowercase(), value.trim().into());
        }
    }
}
