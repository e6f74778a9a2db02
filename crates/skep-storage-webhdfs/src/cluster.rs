//! From a location's scheme and authority to the servers that hold it.

use skep_storage::{Configuration, Error, Location, Result};
use url::Url;

const ENDPOINT_KEY: &str = "skep.storage.webhdfs.endpoint";
const RPC_PORT: u16 = 8020;

/// One file system.
#[derive(Debug, PartialEq)]
pub(crate) struct Cluster {
    /// Its root, in the spelling that all its names share.
    pub(crate) root: Location,
    /// Its name nodes or gateways, each with the path that comes before `/webhdfs/v1`.
    pub(crate) servers: Vec<Url>,
    /// The hosts and ports at which Hadoop's own clients reach it, as far as they are known.
    pub(crate) rpc_addresses: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Protocol {
    Http,
    Https,
}

impl Protocol {
    fn scheme(self) -> &'static str {
        if self == Self::Https { "https" } else { "http" }
    }

    fn default_port(self) -> u16 {
        if self == Self::Https { 9871 } else { 9870 }
    }
}

/// Finds the cluster of a location. A name in `hdfs://` is never guessed at: the configuration must know it.
pub(crate) fn resolve(configuration: &Configuration, location: &Location) -> Result<Cluster> {
    let site = Site(configuration);
    let default = site.default_root()?;
    let root = match default {
        _ if !location.authority().is_empty() => location.root(),
        Some(default) if location.scheme() == "hdfs" => default,
        Some(default) => Location::parse(&format!("{}://{}", location.scheme(), default.authority()))?,
        None => return Err(Error::setting("fs.defaultFS", format!("{location} needs it to name an HDFS"))),
    };
    match root.scheme() {
        "hdfs" => site.by_name(&root),
        "swebhdfs" => site.by_web_address(&root, Protocol::Https),
        _ => site.by_web_address(&root, Protocol::Http),
    }
}

struct Site<'a>(&'a Configuration);

impl Site<'_> {
    fn by_name(&self, root: &Location) -> Result<Cluster> {
        let (names, authority) = (self.names()?, root.authority());
        let wanted = with_port(authority, RPC_PORT);
        let mut name = names.iter().find(|name| *name == authority);
        for other in &names {
            if self.rpc_addresses(other)?.contains(&wanted) {
                // Name services come first, so that a name node's own address leads to its service.
                name = Some(other);
                break;
            }
        }
        let cluster = match name {
            Some(name) => Some(self.cluster(name)?),
            None => self.endpoints(authority)?.map(|servers| Cluster {
                root: root.clone(),
                servers,
                rpc_addresses: vec![wanted],
            }),
        };
        cluster.ok_or_else(|| {
            let reason = format!("{root} needs it, as in http://HOST:9870, or a HADOOP_CONF_DIR that describes it");
            Error::setting(format!("{ENDPOINT_KEY}.{authority}"), reason)
        })
    }

    fn by_web_address(&self, root: &Location, protocol: Protocol) -> Result<Cluster> {
        let (scheme, authority) = (root.scheme(), root.authority());
        let names = self.names()?;
        let (authority, servers) = if self.list("dfs.nameservices")?.iter().any(|service| service == authority) {
            (authority.to_owned(), self.name_nodes(authority, protocol)?)
        } else {
            let invalid = Error::InvalidLocation { text: root.to_string(), reason: "it needs a host and a port" };
            let address = with_port(authority, protocol.default_port());
            let server = server(&format!("{}://{address}", protocol.scheme())).filter(|url| url.path() == "/");
            (address, vec![server.ok_or(invalid)?])
        };
        // Only the same servers over the same protocol count, so that TLS is never given up for another spelling.
        // A service that is described only in part must not keep others from being used.
        let mut known = names.iter().filter_map(|name| self.cluster(name).ok());
        match known.find(|cluster| servers.iter().all(|server| cluster.servers.contains(server))) {
            Some(cluster) => Ok(cluster),
            None => Ok(Cluster {
                root: Location::parse(&format!("{scheme}://{authority}"))?,
                servers,
                rpc_addresses: Vec::new(),
            }),
        }
    }

    /// What `hdfs://` with a known name stands for.
    fn cluster(&self, name: &str) -> Result<Cluster> {
        let tls_only = self.0.get("dfs.http.policy")?.is_some_and(|policy| policy.eq_ignore_ascii_case("HTTPS_ONLY"));
        let servers = match self.endpoints(name)? {
            Some(servers) => servers,
            None => self.name_nodes(name, if tls_only { Protocol::Https } else { Protocol::Http })?,
        };
        Ok(Cluster {
            root: Location::parse(&format!("hdfs://{name}"))?,
            servers,
            rpc_addresses: self.rpc_addresses(name)?,
        })
    }

    fn endpoints(&self, name: &str) -> Result<Option<Vec<Url>>> {
        let key = format!("{ENDPOINT_KEY}.{name}");
        let invalid = || Error::setting(&key, "it takes http or https URLs with no user or query, and commas between");
        let servers = self.list(&key)?.iter().map(|url| server(url).ok_or_else(invalid)).collect::<Result<Vec<_>>>()?;
        Ok(Some(servers).filter(|servers| !servers.is_empty()))
    }

    fn name_nodes(&self, name: &str, protocol: Protocol) -> Result<Vec<Url>> {
        let locate = |suffix: &String| {
            let key = format!("dfs.namenode.{}-address{suffix}", protocol.scheme());
            let address = with_port(self.0.get(&key)?.as_deref().unwrap_or("0.0.0.0"), protocol.default_port());
            // A server that listens everywhere is reached at the host of its RPC address.
            let address = match address.strip_prefix("0.0.0.0:") {
                None => Some(address),
                Some(port) => {
                    let rpc = self.rpc_address(name, suffix)?;
                    rpc.and_then(|rpc| Some(format!("{}:{port}", rpc.rsplit_once(':')?.0)))
                }
            };
            let url = address.and_then(|address| server(&format!("{}://{address}", protocol.scheme())));
            url.ok_or_else(|| Error::setting(key, "it takes a host and a port"))
        };
        self.suffixes(name)?.iter().map(locate).collect()
    }

    fn rpc_addresses(&self, name: &str) -> Result<Vec<String>> {
        self.suffixes(name)?.iter().filter_map(|suffix| self.rpc_address(name, suffix).transpose()).collect()
    }

    fn rpc_address(&self, name: &str, suffix: &str) -> Result<Option<String>> {
        let address = match suffix {
            "" => Some(name.to_owned()),
            _ => self.0.get(&format!("dfs.namenode.rpc-address{suffix}"))?,
        };
        Ok(address.map(|address| with_port(&address, RPC_PORT)))
    }

    /// What follows the keys of each name node of a name.
    fn suffixes(&self, name: &str) -> Result<Vec<String>> {
        let nodes = self.list(&format!("dfs.ha.namenodes.{name}"))?;
        if !nodes.is_empty() {
            return Ok(nodes.iter().map(|node| format!(".{name}.{node}")).collect());
        }
        let is_service = self.list("dfs.nameservices")?.iter().any(|service| service == name);
        Ok(vec![if is_service { format!(".{name}") } else { String::new() }])
    }

    /// The name services, and then the default file system's authority.
    fn names(&self) -> Result<Vec<String>> {
        let mut names = self.list("dfs.nameservices")?;
        let default = self.default_root()?.filter(|root| root.scheme() == "hdfs");
        names.extend(default.map(|root| root.authority().to_owned()));
        Ok(names)
    }

    fn default_root(&self) -> Result<Option<Location>> {
        let root = self.0.get("fs.defaultFS")?.and_then(|text| Location::parse(&text).ok());
        let is_hdfs = |root: &Location| crate::SCHEMES.contains(&root.scheme()) && !root.authority().is_empty();
        Ok(root.filter(is_hdfs).map(|root| root.root()))
    }

    fn list(&self, key: &str) -> Result<Vec<String>> {
        let text = self.0.get(key)?.unwrap_or_default();
        Ok(text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect())
    }
}

fn with_port(authority: &str, port: u16) -> String {
    let has_port = authority.rsplit_once(':').is_some_and(|(_, last)| !last.ends_with(']'));
    if has_port { authority.to_owned() } else { format!("{authority}:{port}") }.to_ascii_lowercase()
}

fn server(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().or(url.query()).or(url.fragment()).is_none()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAIR: &str = "fs.defaultFS=hdfs://prod dfs.nameservices=prod,old dfs.ha.namenodes.prod=a,b
        dfs.namenode.rpc-address.prod.a=one:8020 dfs.namenode.rpc-address.prod.b=two:8020
        dfs.namenode.http-address.prod.a=one:50070 dfs.namenode.http-address.prod.b=0.0.0.0:50070
        dfs.namenode.rpc-address.old=three:9000";

    fn find(keys: &str, location: &str) -> String {
        let keys = keys.split_whitespace().filter_map(|pair| pair.split_once('='));
        let configuration = keys.fold(Configuration::default(), |all, (key, value)| all.with(key, value));
        match resolve(&configuration, &Location::parse(location).unwrap()) {
            Ok(cluster) => cluster.servers.iter().fold(cluster.root.into(), |text, url| format!("{text} {url}")),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn every_spelling_of_a_name_service_leads_to_all_its_name_nodes() {
        for location in
            ["hdfs:///", "hdfs://prod", "hdfs://TWO:8020", "hdfs://one", "webhdfs://prod", "webhdfs://two:50070"]
        {
            assert_eq!(find(PAIR, location), "hdfs://prod/ http://one:50070/ http://two:50070/", "{location}");
        }
        assert_eq!(find(PAIR, "hdfs://three:9000"), "hdfs://old/ http://three:9870/");
    }

    #[test]
    fn a_lone_name_node_is_found_through_the_default_file_system() {
        assert_eq!(find("fs.defaultFS=hdfs://nn:8020", "hdfs://nn/t"), "hdfs://nn:8020/ http://nn:9870/");
        assert_eq!(find("fs.defaultFS=webhdfs://nn:1", "hdfs:///t"), "webhdfs://nn:1/ http://nn:1/");
        assert_eq!(find("", "swebhdfs://[::1]"), "swebhdfs://[::1]:9871/ https://[::1]:9871/");
    }

    #[test]
    fn tls_is_never_given_up_for_another_spelling() {
        assert_eq!(find(PAIR, "swebhdfs://prod"), "swebhdfs://prod/ https://one:9871/ https://two:9871/");
        let tls_only = format!("{PAIR} dfs.http.policy=HTTPS_ONLY");
        assert_eq!(find(&tls_only, "swebhdfs://one"), "hdfs://prod/ https://one:9871/ https://two:9871/");
    }

    #[test]
    fn an_endpoint_outranks_the_name_nodes() {
        let keys = format!("{PAIR} {ENDPOINT_KEY}.prod=https://gateway/hdfs {ENDPOINT_KEY}.x:1=http://y");
        assert_eq!(find(&keys, "hdfs://one:8020"), "hdfs://prod/ https://gateway/hdfs");
        assert_eq!(find(&keys, "hdfs://x:1"), "hdfs://x:1/ http://y/");
    }

    #[test]
    fn what_is_unknown_is_refused_with_the_setting_that_it_needs() {
        assert!(find(PAIR, "hdfs://other:8020").contains("skep.storage.webhdfs.endpoint.other:8020"));
        assert!(find("fs.defaultFS=file:///", "hdfs:///t").contains("fs.defaultFS"));
        assert!(find("", "webhdfs://a?b").contains("invalid location"));
        let refused = find(&format!("{ENDPOINT_KEY}.x=http://ada:hunter2@y"), "hdfs://x");
        assert!(refused.contains("no user") && !refused.contains("hunter2"), "{refused}");
    }
}
