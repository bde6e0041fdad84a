use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use byoo_agent::forwarder::{Forwarder, LONGEST_LINE};
use byoo_agent::pod::Selection;
use byoo_wire::otlp::proto::ExportLogsServiceRequest;
use byoo_wire::otlp::proto::any_value::Value;
use prost::Message;
use tempfile::TempDir;
use wiremock::matchers::path;
use wiremock::{Mock, MockServer, ResponseTemplate};

const TIME: &str = "2027-01-02T03:04:05.000000006Z";

struct Node {
    folder: TempDir,
    collector: MockServer,
    forwarder: Forwarder,
}

impl Node {
    async fn new(selection: Selection) -> Self {
        let (folder, collector) = (tempfile::tempdir().unwrap(), MockServer::start().await);
        let forwarder =
            Forwarder::new(folder.path().into(), selection, collector.uri() + "/v1/logs").unwrap();
        Self { folder, collector, forwarder }
    }

    /// Appends to a container's current file, which is behind a link as on a real node.
    fn write(&self, container: &str, entries: impl AsRef<[u8]>) -> PathBuf {
        let file = self.folder.path().join(container).join("0.log");
        if fs::create_dir(file.parent().unwrap()).is_ok() {
            std::os::unix::fs::symlink(
                &file,
                self.folder.path().join(format!("{container}-0a1b.log")),
            )
            .unwrap();
        }
        OpenOptions::new()
            .create(true)
            .append(true)
            .open(&file)
            .unwrap()
            .write_all(entries.as_ref())
            .unwrap();
        file
    }

    async fn flush(&mut self, status: u16) -> Option<Vec<String>> {
        self.collector.reset().await;
        Mock::given(path("/v1/logs"))
            .respond_with(ResponseTemplate::new(status))
            .mount(&self.collector)
            .await;
        self.forwarder.flush().await.ok()?;
        let requests = self.collector.received_requests().await.unwrap();
        let records = requests.iter().flat_map(|request| {
            ExportLogsServiceRequest::decode(&request.body[..])
                .unwrap()
                .resource_logs
                .remove(0)
                .scope_logs
                .remove(0)
                .log_records
        });
        let text = |body| if let Some(Value::StringValue(text)) = body { Some(text) } else { None };
        records.map(|record| text(record.body?.value)).collect()
    }
}

const APP: &str = "pod_ns_inference";

async fn container() -> Node {
    Node::new(Selection::container("pod", "ns", "inference")).await
}

#[tokio::test]
async fn a_line_split_inside_a_character_and_across_rotations_is_whole() {
    let mut node = container().await;
    let entry =
        |stream: &str, text: &[u8]| [format!("{TIME} {stream} ").as_bytes(), text, b"\n"].concat();
    let file = node.write(APP, entry("stdout P", b"caf\xc3"));
    assert_eq!(node.flush(200).await.unwrap(), [""; 0]);
    node.write(APP, entry("stderr F", b"in between"));
    fs::rename(&file, file.with_extension("log.20270102-030405")).unwrap();
    node.write(APP, entry("stdout P", b"\xa9 au"));
    fs::rename(&file, file.with_extension("log.20270102-030406")).unwrap();
    node.write(APP, [entry("stdout F", b" lait"), entry("stdout F", b"")].concat());
    assert_eq!(node.flush(200).await.unwrap(), ["in between", "café au lait"]);
    assert_eq!(node.flush(200).await.unwrap(), [""; 0]);
}

#[tokio::test]
async fn an_entry_waits_for_its_end_and_a_refused_one_for_the_next_try() {
    let mut node = container().await;
    node.write(APP, format!("{TIME} stdout F one\n{TIME} stdout F tw"));
    assert_eq!(node.flush(503).await, None);
    assert_eq!(node.flush(200).await.unwrap(), ["one"]);
    node.write(APP, "o\n");
    assert_eq!(node.flush(200).await.unwrap(), ["two"]);
}

#[tokio::test]
async fn an_endless_line_is_cut_and_loses_nothing() {
    let mut node = container().await;
    let part = format!("{TIME} stdout P {}\n", "x".repeat(16_384));
    node.write(APP, part.repeat(130) + TIME + " stdout F end\n");
    let lengths: Vec<_> = node.flush(200).await.unwrap().iter().map(String::len).collect();
    assert_eq!(lengths, [LONGEST_LINE, 2 * 16_384 + 3]);
}

#[tokio::test]
async fn only_the_tenants_containers_are_read() {
    let containers = [
        "app_ns_web",
        "app_ns_model-cache-init",
        "nvcf-smb-server_ns_smb",
        "pod_ns-x_inference",
        APP,
        "pod_ns_inference-proxy",
        "utils_ns_utils",
    ];
    for (selection, expected) in [
        (Selection::container("pod", "ns", "inference"), &[APP][..]),
        (Selection::release("ns"), &["app_ns_web", APP, "pod_ns_inference-proxy"]),
    ] {
        let mut node = Node::new(selection).await;
        for name in containers {
            node.write(name, format!("{TIME} stdout F {name}\n"));
        }
        assert_eq!(node.flush(200).await.unwrap(), expected);
    }
}
