//! The simulated exporters and the embedded store, held to `promtool` and VictoriaMetrics.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Output, Stdio};
use std::sync::Arc;
use std::time::Duration;

use byoo_contract::launch::{Backend, Shape, WorkloadKind};
use byoo_mocks::cluster::{Cluster, Demand, Placement, Spec};
use byoo_mocks::federation::{Condition, Federation, Monitors, Pages};
use byoo_subject::PodAddress;
use byoo_wire::exposition::{Format, parse};
use byoo_wire::transport::Transport;
use parking_lot::RwLock;

use crate::support::{Folder, provided};

/// Every profile, and MIG slices.
fn cluster(backend: Backend, shape: Shape, kind: WorkloadKind) -> Cluster {
    let placement = Placement { backend, shape, kind, ..Placement::default() };
    let spec = Spec { mig: true, tenants: Some(10), ..Spec::default() };
    Cluster::new(placement, &spec, 7, &Demand::new(30, 0, 7)).unwrap()
}

fn promtool(page: &str) -> Output {
    let mut command = Command::new("promtool");
    command.args(["check", "metrics"]).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(page.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
#[ignore = "needs promtool"]
fn promtool_parses_every_page() {
    // Status 3 is for advice on style, which the real exporters' names do not follow either.
    const THEIR_STYLE: [&str; 3] = ["camelCase", "_total", "should not include type"];
    assert_eq!(promtool("broken{ 1\n").status.code(), Some(1));
    for (backend, shape, kind) in [
        (Backend::K8s, Shape::Helm, WorkloadKind::Function),
        (Backend::Vm, Shape::Container, WorkloadKind::Task),
    ] {
        let cluster = cluster(backend, shape, kind);
        for target in cluster.targets() {
            let Output { status, stderr, .. } = promtool(&cluster.page(&target));
            let advice = String::from_utf8(stderr).unwrap();
            let is_style = |line: &str| THEIR_STYLE.iter().any(|words| line.contains(words));
            assert!(
                matches!(status.code(), Some(0 | 3)) && advice.lines().all(is_style),
                "{target:?}: {advice}"
            );
        }
    }
}

/// Queries, each with whether it is valid.
const QUERIES: &[(&[&str], bool)] = &[
    (&[r#"{job=~".+"}"#], true),
    (&["up"], true),
    (&[r#"{__name__=~"DCGM_FI_DEV_(GPU|POWER)_.*", exported_namespace="sr-x"}"#], true),
    (&[r#"{pod=~".*1-sr-x.*"}"#], true),
    (&[r#"{namespace=~"sr-x"}"#], true),
    (&[r#"{job="kubelet", container=~"server|POD|"}"#], true),
    (&[r#"container_memory_rss{container=""}"#], true),
    (&[r#"container_memory_rss{container!="", namespace!~"sr-.*"}"#], true),
    (&[r#"{job="nvca"}"#, "nvca_instance_type_capacity"], true),
    (&[r#"{job="nobody"}"#], true),
    (&[r#"{__name__="nvca_byoo_federation_probe"}"#], true),
    (&[], false),
    (&["{"], false),
    (&["sum(up)"], false),
    (&[r#"{job=~"("}"#], false),
];

/// The series and values in an answer, but for those in which a store times its own scrapes.
async fn answer(store: &Federation, selectors: &[&str]) -> Option<BTreeSet<String>> {
    let page = store.query(selectors).await.ok()?;
    assert!(!page.contains("# TYPE"));
    let families = parse(&page, Format::Prometheus).unwrap().into_iter();
    let samples = families
        .filter(|family| !family.name.starts_with("scrape_"))
        .flat_map(|family| family.samples);
    let describe = |mut sample: byoo_wire::exposition::Sample| {
        assert!(sample.timestamp_ms.is_some());
        sample.labels.sort();
        format!("{} {:?} {}", sample.name, sample.labels, sample.value)
    };
    Some(samples.map(describe).collect())
}

async fn assert_same_answers(embedded: &Federation, real: &Federation) {
    tokio::time::timeout(Duration::from_mins(2), real.caught_up()).await.unwrap();
    assert!(answer(real, QUERIES[0].0).await.unwrap().len() > 10);
    for &(selectors, is_valid) in QUERIES {
        let (ours, theirs) = (answer(embedded, selectors).await, answer(real, selectors).await);
        assert_eq!((ours.is_some(), theirs.is_some()), (is_valid, is_valid), "{selectors:?}");
        let (ours, theirs) = (ours.unwrap_or_default(), theirs.unwrap_or_default());
        let only = |a: &BTreeSet<_>, b| a.difference(b).take(3).cloned().collect::<Vec<String>>();
        assert_eq!(only(&ours, &theirs), only(&theirs, &ours), "{selectors:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs victoria-metrics"]
async fn the_embedded_store_answers_as_victoria_metrics_does() {
    for &monitors in Monitors::ALL {
        let cluster =
            Arc::new(RwLock::new(cluster(Backend::K8s, Shape::Helm, WorkloadKind::Function)));
        let pages = Pages::serve(cluster.clone(), monitors).await.unwrap();
        let (folder, address) = (Folder::new(), PodAddress::claim().await.unwrap());
        let listen = format!("{}:8428", address.ip());
        let mut command = tokio::process::Command::new("victoria-metrics");
        command.args(["-httpListenAddr", &listen, "-loggerLevel=ERROR", "-promscrape.config"]);
        command.arg(folder.write("scrape.json", pages.scrape_config())).current_dir(folder.path());
        let mut server = command.kill_on_drop(true).spawn().unwrap();

        let [embedded, real] = [(); 2].map(|()| Federation::new(Condition::Healthy));
        embedded.embed(cluster.clone(), monitors);
        real.relay(&pages, Transport::default().http_client().unwrap(), format!("http://{listen}"));
        assert_same_answers(&embedded, &real).await;
        if monitors == Monitors::Complete {
            cluster.write().restart_container();
            cluster.write().scale_down().unwrap();
            assert_same_answers(&embedded, &real).await;
        }
        server.kill().await.unwrap();
    }
}

#[test]
#[ignore = "needs .ci/with-engine"]
fn an_image_serves_as_the_federation_target() {
    provided("DOCKER_HOST");
    let store = "image:byoo.test/victoria-metrics";
    Folder::new().byoo(&["run", "platform/restarts/k8s", "--federation", store]).exits(0);
}
