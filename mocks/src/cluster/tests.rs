use std::collections::BTreeSet;

use byoo_contract::launch::{Backend, Shape};
use byoo_wire::exposition::{Format, parse};

use super::*;

fn cluster(backend: Backend, shape: Shape, spec: &Spec) -> Cluster {
    let placement = Placement { backend, shape, ..Placement::default() };
    Cluster::new(placement, spec, 7, &Demand::default()).unwrap()
}

fn usual() -> Cluster {
    cluster(Backend::K8s, Shape::Container, &Spec::default())
}

fn values(cluster: &Cluster, name: &str) -> Vec<f64> {
    cluster
        .own_series()
        .iter()
        .filter(|series| series.name == name)
        .map(|series| series.value)
        .collect()
}

fn own_values_of(cluster: &Cluster, label: &str) -> BTreeSet<String> {
    let about_pods = |series: &OwnSeries| !matches!(series.source, Source::Worker | Source::Nvca);
    let labels =
        cluster.own_series().into_iter().filter(about_pods).flat_map(|series| series.labels);
    labels.filter(|(name, _)| name == label).map(|(_, value)| value).collect()
}

#[test]
fn a_burst_raises_every_signal_together() {
    let names = [
        "nvcf_worker_service_request_total",
        "nvcf_worker_service_request_latency_seconds_sum",
        "DCGM_FI_DEV_GPU_UTIL",
        "DCGM_FI_DEV_POWER_USAGE",
        "DCGM_FI_DEV_GPU_TEMP",
        "container_cpu_usage_seconds_total",
        "container_memory_working_set_bytes",
    ];
    let (mut quiet, mut busy) = (usual(), usual());
    quiet.advance(&Demand::default());
    busy.advance(&Demand::new(60, 0, 1));
    for name in names {
        assert!(values(&busy, name)[0] > values(&quiet, name)[0], "{name}");
    }
}

#[test]
fn one_seed_gives_one_cluster() {
    assert_eq!(usual().own_series(), usual().own_series());
    let other = Cluster::new(Placement::default(), &Spec::default(), 8, &Demand::default());
    assert_ne!(usual().own_series(), other.unwrap().own_series());
}

#[test]
fn no_page_repeats_a_series() {
    let spec = Spec { mig: true, tenants: Some(10), ..Spec::default() };
    for (backend, shape) in [(Backend::K8s, Shape::Helm), (Backend::Vm, Shape::Container)] {
        let cluster = cluster(backend, shape, &spec);
        for target in cluster.targets() {
            let page = cluster.page(&target);
            let mut seen = BTreeSet::new();
            for sample in parse(&page, Format::Prometheus)
                .unwrap()
                .into_iter()
                .flat_map(|family| family.samples)
            {
                assert!(seen.insert((sample.name.clone(), sample.labels.clone())), "{sample:?}");
            }
        }
    }
}

#[test]
fn a_tenant_owns_its_containers_and_their_sandbox_and_nothing_that_the_platform_adds() {
    let release = ["cache-0", "model-7c9d8b6f5-b2xq4", "model-7c9d8b6f5-m8vzt"];
    let in_release = ["POD", "cache", "fetch-weights", "server"];
    for (backend, shape, pods, containers) in [
        (Backend::K8s, Shape::Container, &["1-sr-x"][..], &["POD", "inference"][..]),
        (Backend::Vm, Shape::Container, &["workload-0"], &["POD", "inference"]),
        (Backend::K8s, Shape::Helm, &release, &in_release),
        (Backend::Vm, Shape::Helm, &release, &in_release),
    ] {
        let cluster = cluster(backend, shape, &Spec::default());
        assert_eq!(Vec::from_iter(own_values_of(&cluster, "pod")), pods);
        assert_eq!(Vec::from_iter(own_values_of(&cluster, "container")), containers);
        assert_eq!(own_values_of(&cluster, "namespace").len(), 1);
    }
}

#[test]
fn a_restart_leaves_a_predecessor_and_scaling_down_ends_series() {
    let mut cluster = cluster(Backend::K8s, Shape::Helm, &Spec::default());
    let before = values(&cluster, "container_fs_usage_bytes").len();
    cluster.restart_container();
    assert_eq!(values(&cluster, "container_fs_usage_bytes").len(), before + 1);
    assert_eq!(values(&cluster, "kube_pod_container_status_last_terminated_exitcode"), [137.0]);
    cluster.scale_down().unwrap();
    assert_eq!(values(&cluster, "DCGM_FI_DEV_GPU_UTIL").len(), 1);
    assert!(cluster.scale_down().is_err());
}

#[test]
fn a_saved_page_gives_one_container_to_the_tenant() {
    let page = "\u{feff}# TYPE util gauge\r\n\
        util{namespace=\"nvcf-backend\",pod=\"a\",container=\"other\"} 1 1700000000000\r\n\
        util{namespace=\"lab\",pod=\"b\",container=\"task\"} 0.123456789012345\r\n";
    let mut cluster = usual();
    cluster.adopt_page(Source::Dcgm, page, None).unwrap();
    assert_eq!(values(&cluster, "util"), [0.123_456_789_012]);
    assert_eq!(values(&cluster, "DCGM_FI_DEV_GPU_UTIL"), [0.0; 0]);
    cluster.adopt_page(Source::Dcgm, page, Some("a")).unwrap();
    assert_eq!(values(&cluster, "util"), [1.0]);
    let error = cluster.adopt_page(Source::Dcgm, page, Some("c")).unwrap_err();
    assert!(error.to_string().contains("pod=\"c\""), "{error}");
}
