//! Pods in namespaces of their own, which some machines forbid.

use std::io::ErrorKind;
use std::net::TcpListener;

use crate::support::own_config::{ANY_ADDRESS, BACKEND, config, folder_with};
use crate::support::{BYOO, Folder, Outcome, provided};

/// Runs the folder's scenario on the embedded collector, after the shell commands `first`.
fn run_after(folder: &Folder, first: &str) -> Outcome {
    let subject =
        folder.running_subject("wrapper", &format!("{first}\nexec '{BYOO}' collector \"$@\""));
    folder.byoo(&["run", "s.yaml", "--subject", &subject])
}

fn plain() -> Folder {
    folder_with(&config(ANY_ADDRESS, BACKEND, "", ""), BACKEND)
}

#[test]
#[ignore = "needs namespaces"]
fn an_exporter_that_ignores_proxies_reaches_a_backend_on_its_receivers_own_port() {
    let run = run_after(&plain(), "unset HTTPS_PROXY HTTP_PROXY").exits(0);
    assert!(!run.stdout.contains("listeners use"), "{}", run.stdout);
}

#[test]
#[ignore = "needs namespaces"]
fn a_backend_on_localhost_listens_inside_the_pod() {
    let backend = "http://localhost:9911";
    folder_with(&config(ANY_ADDRESS, backend, "", ""), backend).byoo(&["run", "s.yaml"]).exits(0);
}

#[test]
#[ignore = "needs namespaces"]
fn a_receiver_on_localhost_cannot_be_reached() {
    for receiver in ["", "endpoint: 'localhost:4318'"] {
        let run = folder_with(&config(receiver, BACKEND, "", ""), BACKEND).byoo(&["run", "s.yaml"]);
        run.exits(1).says(&["12 log records refused", "listens only on localhost"]);
    }
}

#[test]
#[ignore = "needs namespaces, and curl"]
fn a_request_past_the_proxy_reaches_nothing_and_is_a_finding() {
    let curl = |url: &str| run_after(&plain(), &format!("curl -s --noproxy '*' -m 2 {url}"));
    curl("http://elsewhere.test/").exits(1).says(&["asked for elsewhere.test"]);
    // The pod has no route there, so no packet is sent.
    curl("http://100.127.255.1/").exits(1).says(&["an address that is no endpoint"]);

    let on_the_host = TcpListener::bind("127.0.0.1:0").unwrap();
    curl(&format!("http://{}/", on_the_host.local_addr().unwrap()));
    on_the_host.set_nonblocking(true).unwrap();
    assert_eq!(on_the_host.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
#[ignore = "needs namespaces"]
fn a_configs_folder_outlasts_a_kill_and_never_touches_the_hosts() {
    let host = Folder::new();
    host.write("queue/old", "from another run");
    host.write("beside", "readable");
    let (existing, missing) = (host.path().join("queue"), host.path().join("new/queue"));
    for queue in [existing, missing, "/byoo-test-queue".into()] {
        let storage =
            format!("extensions: {{ file_storage: {{ directory: '{}' }} }}", queue.display());
        let folder = folder_with(&config(ANY_ADDRESS, BACKEND, "", &storage), BACKEND);
        folder.write("s.yaml", folder.read("s.yaml") + "\nsteps: [pod: kill, pod: restart]");
        // The embedded collector has no such extension, so the script stands in for it.
        let script = format!(
            "sed -i '/^extensions/,+2d' \"$2\"; echo start >>'{0}/starts'; cat '{0}'/* '{1}/beside' >seen",
            queue.display(),
            host.path().display()
        );
        run_after(&folder, &script).exits(0);
        assert_eq!(folder.read("seen"), "start\nstart\nreadable");
        assert!(!queue.join("starts").exists() && !host.path().join("new").exists());
    }
}

#[test]
#[ignore = "needs a real Collector"]
fn a_retry_block_that_only_the_overlay_would_make_valid_is_refused() {
    let retry = "retry_on_failure: { max_elapsed_time: 10s }";
    let subject = format!("collector:{}", provided("BYOO_TEST_COLLECTOR"));
    let folder = folder_with(&config(ANY_ADDRESS, BACKEND, retry, ""), BACKEND);
    folder.byoo(&["run", "s.yaml", "--subject", &subject]).exits(3).says(&["max_elapsed_time"]);
}
