//! Simulates the container runtime: writes containers' output to a node's CRI log files, splitting long
//! lines and rotating full files, and runs the pod's forwarder on them.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;

use byoo_agent::forwarder::{ForwardError, Forwarder};
use byoo_agent::pod::{COLLECTOR, FORWARDER, Manifest};
use byoo_contract::ports;
use jiff::Timestamp;
use tempfile::TempDir;

/// Where containerd splits a line.
const LONGEST_ENTRY: usize = 16 * 1024;
/// Far below the kubelet's 10 MiB, so that a small case rotates, also in the middle of a line.
const ROTATE_AT: u64 = 24 * 1024;

/// The log files of one node.
pub struct NodeLogs {
    /// The containers whose output the tenant is promised.
    tenants: Vec<LogFile>,
    /// Those whose output must not leave the node.
    others: Vec<LogFile>,
    forwarder: Option<Forwarder>,
    _folder: TempDir,
}

struct LogFile {
    path: PathBuf,
    rotations: u32,
}

impl NodeLogs {
    /// The node of `manifest`, whose collector listens on `host`. Its files go in `folder`.
    pub fn new(manifest: &Manifest, host: std::net::IpAddr, folder: TempDir) -> io::Result<Self> {
        let links = folder.path().join("containers");
        fs::create_dir(&links)?;
        let create = |names: Vec<String>| -> io::Result<Vec<LogFile>> {
            let file = |name| {
                let path = folder.path().join("pods").join(&name).join("0.log");
                fs::create_dir_all(path.with_file_name(""))?;
                std::os::unix::fs::symlink(
                    &path,
                    links.join(format!("{name}-{:064x}.log", rand::random::<u128>())),
                )?;
                Ok(LogFile { path, rotations: 0 })
            };
            names.into_iter().map(file).collect()
        };
        let (tenants, others) = containers(manifest);
        let (tenants, others) = (create(tenants)?, create(others)?);
        let url = format!("http://{host}:{}/v1/logs", ports::OTLP_HTTP);
        let forwarder =
            manifest.container_logs.clone().map(|selection| Forwarder::new(links, selection, url));
        Ok(Self {
            tenants,
            others,
            forwarder: forwarder.transpose().map_err(io::Error::other)?,
            _folder: folder,
        })
    }

    /// Has one of the tenant's containers, in turn by `number`, print a line.
    pub fn print(&mut self, number: u32, at: Timestamp, line: &str) -> io::Result<()> {
        let turn = number as usize % self.tenants.len();
        self.tenants[turn].append(
            at,
            if number.is_multiple_of(5) { "stderr" } else { "stdout" },
            line,
        )
    }

    /// Has every other container on the node print a line.
    pub fn print_elsewhere(&mut self, at: Timestamp) -> io::Result<()> {
        self.others.iter_mut().try_for_each(|file| {
            let container =
                file.path.parent().and_then(|folder| folder.file_name()).unwrap_or_default();
            file.append(at, "stdout", &format!("not the tenant's: {}", container.display()))
        })
    }

    /// Lets the forwarder, if the pod has one, catch up.
    pub async fn forward(&mut self) -> Result<(), ForwardError> {
        let Some(forwarder) = &mut self.forwarder else { return Ok(()) };
        forwarder.flush().await.map(drop)
    }
}

/// The node's containers as `pod_namespace_container`: the tenant's, and the rest. This follows the
/// specification and not the forwarder's selection, which is what is being tested.
fn containers(manifest: &Manifest) -> (Vec<String>, Vec<String>) {
    let (pod, namespace, own) = (&manifest.pod.name, &manifest.namespace, manifest.workload().name);
    let here = |pod: &str, container: &str| format!("{pod}_{namespace}_{container}");
    let mut tenants = vec![here(pod, own)];
    let mut others = vec![format!("{pod}_{namespace}-2_{own}"), "nvca-0_nvca-system_agent".into()];
    let host = manifest.utils_pod.as_ref().map_or(pod, |utils| &utils.name);
    others.extend(["utils", COLLECTOR, FORWARDER].map(|name| here(host, name)));
    if manifest.utils_pod.is_some() {
        tenants.extend([here(pod, "router"), here("redis-0", "cache")]);
        others.extend([here("nvcf-smb-server", "smb"), here(pod, "model-cache-init")]);
    } else {
        others.extend([here(&format!("1{pod}"), own), here(pod, &format!("{own}-proxy"))]);
    }
    (tenants, others)
}

impl LogFile {
    fn append(&mut self, at: Timestamp, stream: &str, line: &str) -> io::Result<()> {
        let mut parts = line.as_bytes().chunks(LONGEST_ENTRY).peekable();
        while let Some(part) = parts.next() {
            let tag = if parts.peek().is_some() { 'P' } else { 'F' };
            let mut file = OpenOptions::new().create(true).append(true).open(&self.path)?;
            file.write_all(&[format!("{at} {stream} {tag} ").as_bytes(), part, b"\n"].concat())?;
            if file.metadata()?.len() >= ROTATE_AT {
                self.rotations += 1;
                fs::rename(
                    &self.path,
                    self.path.with_extension(format!("log.{:010}", self.rotations)),
                )?;
            }
        }
        Ok(())
    }
}
