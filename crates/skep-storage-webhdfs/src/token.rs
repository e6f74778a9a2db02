//! Finding a cluster's delegation token, in a setting or in the file that a scheduler hands to a job.

use std::net::SocketAddr;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use skep_storage::{Configuration, Error, Result};
use url::Url;

use crate::cluster::Cluster;

const FILE_VARIABLE: &str = "HADOOP_TOKEN_FILE_LOCATION";
/// Hadoop's mark, and the version of the format that it writes by default.
const FILE_START: &[u8] = b"HDTS\0";
const KINDS: [&[u8]; 3] = [b"HDFS_DELEGATION_TOKEN", b"WEBHDFS delegation", b"SWEBHDFS delegation"];

/// A token's key or its service names its cluster, so that a table's location cannot have it sent to another.
pub(crate) fn find(configuration: &Configuration, cluster: &Cluster) -> Result<Option<String>> {
    for name in [cluster.root.authority()].into_iter().chain(cluster.servers.iter().map(Url::authority)) {
        if let Some(token) = configuration.get(&format!("skep.storage.webhdfs.token.{name}"))? {
            return Ok(Some(token));
        }
    }
    let Some(file) = configuration.variable(FILE_VARIABLE) else { return Ok(None) };
    let unusable = |reason| Error::setting(FILE_VARIABLE, reason);
    let bytes = std::fs::read(&file).map_err(|error| unusable(format!("cannot read {file}: {error}")))?;
    let tokens =
        read_file(&bytes).ok_or_else(|| unusable(format!("{file} is no token file in Hadoop's java format")))?;
    let services = services(cluster);
    let own = tokens.iter().find(|token| {
        KINDS.contains(&token.kind) && services.iter().any(|service| service.as_bytes() == token.service)
    });
    Ok(own.map(|token| BASE64_URL_SAFE_NO_PAD.encode(token.whole)))
}

/// The names under which Hadoop files a cluster's tokens. By default it replaces a host by its address.
fn services(cluster: &Cluster) -> Vec<String> {
    let name = cluster.root.authority();
    let mut services = Vec::from(["hdfs", "webhdfs", "swebhdfs"].map(|scheme| format!("ha-{scheme}:{name}")));
    let rpc = cluster.rpc_addresses.iter().map(String::as_str);
    for address in rpc.chain(cluster.servers.iter().map(Url::authority)) {
        let resolved = std::net::ToSocketAddrs::to_socket_addrs(address).into_iter().flatten();
        services.extend(resolved.map(|found: SocketAddr| found.to_string()).chain([address.into()]));
    }
    services
}

struct Token<'a> {
    /// All four fields, which is what WebHDFS takes.
    whole: &'a [u8],
    kind: &'a [u8],
    service: &'a [u8],
}

fn read_file(bytes: &[u8]) -> Option<Vec<Token<'_>>> {
    let rest = &mut bytes.strip_prefix(FILE_START)?;
    let count = number(rest)?;
    let token = |_| {
        let _alias = field(rest)?;
        let start = *rest;
        let [_identifier, _password, kind, service] = [field(rest)?, field(rest)?, field(rest)?, field(rest)?];
        Some(Token { whole: &start[..start.len() - rest.len()], kind, service })
    };
    (0..count).map(token).collect()
}

fn field<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = number(rest)?;
    rest.split_off(..length)
}

/// Hadoop's integer of variable length, unless it is negative or has more than four bytes.
fn number(rest: &mut &[u8]) -> Option<usize> {
    match *rest.split_off_first()? {
        small @ ..0x80 => Some(small.into()),
        mark @ 0x8c..0x90 => {
            let digits = rest.split_off(..usize::from(0x90 - mark))?;
            Some(digits.iter().fold(0, |number, digit| number << 8 | usize::from(*digit)))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use skep_storage::Location;

    use super::*;

    /// What Hadoop 3.4.1 writes for three tokens.
    fn hadoops_file() -> Vec<u8> {
        let yarn = b"HDTS\0\x03\x01y\x01y\x03\xfb\xff\xfe\x10YARN_AM_RM_TOKEN\x0cha-hdfs:prod\x01a\x8f\x82";
        let hdfs = b"\x03\xfb\xff\xfe\x15HDFS_DELEGATION_TOKEN\x0cha-hdfs:prod";
        let web = b"\x01b\x01b\x03\xfb\xff\xfe\x12WEBHDFS delegation\x0e127.0.0.1:9870\0";
        [&yarn[..], &[b'a'; 130], hdfs, web].concat()
    }

    fn token_for(location: &str, bytes: &[u8]) -> Result<Option<String>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let configuration = Configuration::default()
            .with_variable(FILE_VARIABLE, file.path().to_str().unwrap())
            .with("skep.storage.webhdfs.endpoint.prod", "http://127.0.0.1:1")
            .with("fs.defaultFS", "hdfs://localhost:9870")
            .with("dfs.namenode.http-address", "127.0.0.1:2");
        find(&configuration, &crate::cluster::resolve(&configuration, &Location::parse(location)?)?)
    }

    #[test]
    fn a_token_from_a_file_goes_to_its_own_cluster_as_hadoop_encodes_it() {
        let token = |location| token_for(location, &hadoops_file()).unwrap();
        let long = format!("j4Jh{}A_v__hVIREZTX0RFTEVHQVRJT05fVE9LRU4MaGEtaGRmczpwcm9k", "YWFh".repeat(43));
        assert_eq!(token("hdfs://prod"), Some(long));
        for by_address in ["webhdfs://localhost:9870", "hdfs:///"] {
            assert_eq!(token(by_address).unwrap(), "AWID-__-EldFQkhERlMgZGVsZWdhdGlvbg4xMjcuMC4wLjE6OTg3MA");
        }
        assert_eq!(token("webhdfs://127.0.0.1:9871"), None);
    }

    #[test]
    fn a_cut_or_foreign_token_file_is_an_error() {
        for bytes in [&hadoops_file()[..100], b"HDTS\x01\0", b"HDTS\0\x8c\xff\xff\xff\xff", b""] {
            assert!(token_for("hdfs://prod", bytes).unwrap_err().to_string().contains(FILE_VARIABLE));
        }
    }
}
