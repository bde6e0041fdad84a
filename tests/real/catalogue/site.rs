//! A running copy of some endpoints: their stores, and one nginx in front of them all.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use byoo_contract::{Provider, SecretValue};

use super::endpoints::Endpoint;
use super::store::Store;
use crate::backend::{Backend, TOKEN, loopback_address};
use crate::support::Folder;

const FIRST_PORT: u16 = 20_000;

pub struct Site {
    pub endpoints: Vec<Running>,
    /// The authority that a sender's system trusts.
    pub roots: PathBuf,
    nginx: Backend,
}

pub struct Running {
    pub endpoint: Endpoint,
    /// As it would be registered.
    pub address: String,
    pub secret: SecretValue,
    pub store: Arc<Store>,
    pub stored_ids: PathBuf,
}

/// Makes the certificates with `openssl`, as an operator would.
fn certificates(folder: &Path, ip: std::net::Ipv4Addr) {
    let script = format!(
        r#"set -e
key() {{ echo "-newkey ec -pkeyopt ec_paramgen_curve:$2 -nodes -keyout $1.key -subj /CN=$1"; }}
sign() {{
  openssl req $(key $1 $2) -out $1.csr
  echo "$4" >$1.ext
  openssl x509 -req -in $1.csr -CA $3.crt -CAkey $3.key -out $1.crt ${{4:+-extfile $1.ext}}
}}
openssl req -x509 $(key ca P-256) -out ca.crt
openssl req -x509 $(key ca-p521 P-521) -out ca-p521.crt
openssl req -x509 $(key self-signed P-256) -addext subjectAltName=IP:{ip} -out self-signed.crt
sign server P-256 ca subjectAltName=IP:{ip}
sign other-name P-256 ca subjectAltName=DNS:other.test
sign p521 P-521 ca-p521 subjectAltName=IP:{ip}
sign client-p521 P-521 ca-p521 extendedKeyUsage=clientAuth
sign version-1 P-256 ca
"#
    );
    let output = Command::new("sh").args(["-c", &script]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn secret(endpoint: &Endpoint, folder: &Folder) -> SecretValue {
    let fields = match endpoint.provider {
        Provider::Prometheus => {
            let trusted = endpoint.tls.map_or("ca", |tls| tls.trusted);
            let mut files = vec![("caFile", format!("{trusted}.crt"))];
            if let Some(client) = endpoint.tls.and_then(|tls| tls.client) {
                files.extend([
                    ("clientCert", format!("{client}.crt")),
                    ("clientKey", format!("{client}.key")),
                ]);
            }
            files.into_iter().map(|(field, file)| (field, folder.read(&file))).collect()
        }
        Provider::AzureMonitor => vec![
            ("instrumentationKey", "11111111-2222-3333-4444-555555555555".into()),
            ("applicationId", "an-application".into()),
            ("liveEndpoint", "https://live.test/".into()),
        ],
        _ => return SecretValue::Text(TOKEN.into()),
    };
    SecretValue::Fields(fields.into_iter().map(|(field, value)| (field.into(), value)).collect())
}

impl Site {
    pub async fn start(endpoints: Vec<Endpoint>) -> Self {
        let (folder, ip) = (Folder::new(), loopback_address());
        certificates(folder.path(), ip);
        let (mut servers, mut running) = (String::new(), Vec::new());
        for (endpoint, port) in endpoints.into_iter().zip(FIRST_PORT..) {
            let Endpoint { name, provider, signal, flaw, .. } = endpoint;
            let stored_ids = folder.path().join(format!("{name}.ids"));
            let file = std::fs::File::create(&stored_ids).unwrap();
            let (store, behind) = Store::start(provider, signal, flaw, file).await;
            let is_grpc = provider == Provider::ServiceNow;
            let tls = endpoint.tls.map_or(String::new(), |tls| {
                format!(
                    "ssl {}; ssl_certificate {1}.crt; ssl_certificate_key {1}.key",
                    if is_grpc { "http2" } else { "" },
                    tls.server
                )
            });
            let pass = if is_grpc { "grpc_pass grpc" } else { "proxy_pass http" };
            let limit = if endpoint.lifts_size_limit { "client_max_body_size 0;" } else { "" };
            let own = endpoint.nginx.replace("STORE", &behind);
            writeln!(servers, "server {{ listen {ip}:{port} {tls}; {limit} {own} location / {{ {pass}://{behind}; }} }}").unwrap();
            let scheme = if is_grpc {
                ""
            } else if endpoint.tls.is_some() {
                "https://"
            } else {
                "http://"
            };
            let (address, secret) = (format!("{scheme}{ip}:{port}"), secret(&endpoint, &folder));
            running.push(Running { endpoint, address, secret, store, stored_ids });
        }
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"));
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; user root; events {{ worker_connections 2000; }}
http {{ access_log off; limit_conn_zone $server_port zone=at_once:1m; {} {servers} }}",
            temporary.concat()
        );
        let (config, roots) = (folder.write("nginx.conf", config), folder.path().join("ca.crt"));
        let mut command = Command::new("nginx");
        command.args(["-e", "stderr", "-p"]).arg(folder.path()).arg("-c").arg(config);
        Self {
            endpoints: running,
            roots,
            nginx: Backend::start(command, folder, ip, &[FIRST_PORT]),
        }
    }

    pub fn log(&self) -> String {
        self.nginx.log()
    }
}
