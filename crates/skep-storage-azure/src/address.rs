//! The container and the account that a location names, and their settings.

use skep_storage::{Configuration, Error, Location, Result};
use skep_storage_cloud::{Endpoint, Keys};

const PUBLIC_CLOUD: &str = "core.windows.net";
/// Whoever declares a table names its host, so credentials go to no others unless an endpoint is set.
const CLOUDS: [&str; 4] = [PUBLIC_CLOUD, "core.chinacloudapi.cn", "core.usgovcloudapi.net", "fabric.microsoft.com"];

#[derive(Debug)]
pub(crate) struct Address {
    pub(crate) container: String,
    pub(crate) account: String,
    /// What follows the service in a host's name.
    cloud: String,
}

impl Address {
    pub(crate) fn of(location: &Location) -> Result<Self> {
        let authority = location.authority().to_ascii_lowercase();
        let is_name =
            |name: &&str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-$".contains(&b));
        let parse = || {
            let (container, host) = authority.split_once('@')?;
            let labels: Vec<_> = host.split('.').collect();
            let cloud = match labels[..] {
                [_] => PUBLIC_CLOUD.into(),
                [_, "blob" | "dfs", _, ..] => labels[2..].join("."),
                _ => return None,
            };
            let address = Self { container: container.into(), account: labels[0].into(), cloud };
            labels.iter().chain([&container]).all(is_name).then_some(address)
        };
        let reason = "it needs container@account.dfs.core.windows.net, or the like, before its path";
        parse().ok_or_else(|| Error::InvalidLocation { text: location.to_string(), reason })
    }

    pub(crate) fn host(&self, service: &str) -> String {
        format!("{}.{service}.{}", self.account, self.cloud)
    }

    /// A key can end in the container and the host, in the host, or in neither. Either service's host will do.
    pub(crate) fn keys<'a>(&'a self, configuration: &'a Configuration) -> Keys<'a> {
        Keys::new(configuration, |name| {
            let hosts = [self.host("dfs"), self.host("blob"), self.account.clone()];
            let own = hosts.iter().map(|host| format!("{name}.{}.{host}", self.container));
            own.chain(hosts.iter().map(|host| format!("{name}.{host}"))).chain([name.into()]).collect()
        })
    }

    /// A field of `AZURE_STORAGE_CONNECTION_STRING`, or else a variable, unless they are for another account.
    pub(crate) fn variable(&self, configuration: &Configuration, field: &str, names: &[&str]) -> Option<String> {
        let is_ours = |account: Option<&str>| account.is_none_or(|account| account.eq_ignore_ascii_case(&self.account));
        let connection = configuration.variable("AZURE_STORAGE_CONNECTION_STRING").unwrap_or_default();
        let find = |field: &str| {
            let mut fields = connection.split(';').filter_map(|pair| pair.trim().split_once('='));
            fields.find_map(|(name, value)| name.eq_ignore_ascii_case(field).then_some(value))
        };
        // A connection string with a signature names its account only in its endpoint.
        let hosted = || find("BlobEndpoint")?.split_once("://")?.1.split_once(".blob.").map(|(account, _)| account);
        let first = |names: &[&str]| names.iter().find_map(|name| configuration.variable(name));
        let named = first(&["AZURE_STORAGE_ACCOUNT_NAME", "AZURE_STORAGE_ACCOUNT"]);
        let connected = find(field).filter(|_| is_ours(find("AccountName").or_else(hosted)));
        connected.map(Into::into).or_else(|| first(names).filter(|_| is_ours(named.as_deref())))
    }

    /// The account's Blob service.
    pub(crate) fn service(&self, keys: &Keys) -> Result<Endpoint> {
        const KEY: &str = "skep.storage.azure.endpoint";
        let given = keys
            .text(KEY)?
            .or_else(|| self.variable(keys.configuration(), "BlobEndpoint", &["AZURE_STORAGE_ENDPOINT"]));
        if given.is_none() && !CLOUDS.contains(&self.cloud.as_str()) {
            return Err(Error::setting(KEY, format!("it must be set for {}, which is not Azure's", self.host("blob"))));
        }
        Endpoint::parse(KEY, &given.unwrap_or_else(|| self.host("blob")), true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_outside_azures_clouds_needs_an_endpoint() {
        let address = Address::of(&Location::parse("abfss://c@a.dfs.core.windows.net.invalid/t").unwrap()).unwrap();
        let configuration = Configuration::default().with("fs.azure.account.key", "a2V5");
        let said = address.service(&address.keys(&configuration)).err().unwrap().to_string();
        assert!(said.contains("skep.storage.azure.endpoint") && said.contains("not Azure's"), "{said}");
        let configuration = configuration.with("skep.storage.azure.endpoint", "http://127.0.0.1:1");
        assert!(address.service(&address.keys(&configuration)).is_ok());
    }
}
