//! What holds for a user's config whether or not the machine allows namespaces.

use crate::support::own_config::{ANY_ADDRESS, BACKEND, config, folder_with};

#[test]
fn a_config_that_the_subject_refuses_as_written_is_inconclusive() {
    let retry = "retry_on_failure: { max_elapsed_time: 10s, initial_intervall: 1s }";
    let run = |config: &str| folder_with(config, BACKEND).byoo(&["run", "s.yaml"]);
    run(&config(ANY_ADDRESS, BACKEND, retry, ""))
        .exits(3)
        .says(&["the subject refuses its config", "intervall"]);
    run("apiVersion: v1\nkind: ConfigMap\ndata: { relay: x }")
        .exits(2)
        .says(&["holds no Collector config"]);
}

#[test]
fn without_namespaces_only_a_config_that_obeys_the_proxy_and_writes_nothing_runs() {
    let run = |exporter, more| {
        let folder = folder_with(&config(ANY_ADDRESS, BACKEND, exporter, more), BACKEND);
        folder.byoo(&["run", "s.yaml", "--no-namespaces"])
    };
    run("", "").exits(0).says(&["pods had no namespaces"]);
    run("proxy_url: 'http://proxy.test'", "").exits(3).says(&["`otlp_http`", "To allow them"]);
    run("", "extensions: { file_storage: {} }").exits(3).says(&["`file_storage`"]);
}

#[test]
fn a_scraped_point_is_not_taken_for_a_sent_one_of_the_same_second() {
    let folder = crate::support::Folder::new();
    let config = include_str!("../../scenarios/throughput/files/scraping-collector.yaml");
    folder.write("files/scraping-collector.yaml", config);
    let scenario = include_str!("../../scenarios/throughput/scrape.yaml")
        .replace("points: 0", "points: 300")
        .replace("series: 100000, pages: 8", "series: 20, pages: 2")
        .replace("  - performance: {}\n", "");
    folder.write("s.yaml", scenario);
    folder.byoo(&["run", "s.yaml"]).exits(0).says(&["340 items delivered"]);
}
