//! `byoo bench`. These check that figures are taken and judged, never how good they are.

use crate::support::Folder;

const SCENARIO: &str = "\
workload: { send: { logs: 300, batch: 100 } }
telemetry: [{ provider: OTEL_COLLECTOR, types: [LOGS] }]
expect:
  - delivered: { lost: 0 }
";

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "measuring needs /proc")]
fn each_case_has_its_figures_and_a_missed_ceiling_fails() {
    let folder = Folder::new();
    folder.write("a.yaml", format!("{SCENARIO}  - performance: {{ max_wire_bytes_per_item: 5 }}"));
    let record = folder.byoo(&["bench", "a.yaml", "--format", "json"]).exits(1).json();
    let case = &record["cases"][0];
    assert_eq!(
        (&case["items"], &case["findings"][0]["kind"]),
        (&300.into(), &"bytes sent per item".into())
    );
    for figure in ["/items_per_cpu_second", "/peak_memory_bytes", "/latency_ms/p50", "/start_up_ms"]
    {
        assert!(case.pointer(figure).unwrap().as_f64().unwrap() > 0.0, "{figure}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "measuring needs /proc")]
fn a_ratio_is_judged_against_the_baseline_and_never_passes_without_one() {
    let folder = Folder::new();
    folder.write("a.yaml", format!("{SCENARIO}  - relative: {{ max_wire_bytes: 0.001 }}"));
    let compared = folder.byoo(&["bench", "a.yaml", "--baseline", "embedded", "--rounds", "2"]);
    compared.exits(1).says(&["bytes sent: 1.0", "Ratio (95%)"]);
    folder.byoo(&["run", "a.yaml"]).exits(3).says(&["byoo bench --baseline"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "measuring needs /proc")]
fn the_harness_alone_verifies_all_that_it_sends() {
    let arguments = ["bench", "--subject", "none", "--items", "3000", "--format", "json"];
    let record = Folder::new().byoo(&arguments).exits(0).json();
    let items: Vec<_> =
        record["cases"].as_array().unwrap().iter().map(|case| &case["items"]).collect();
    assert_eq!(items, [3000; 3]);
}

#[test]
fn an_exposed_series_must_arrive_once_and_unchanged() {
    const CONFIG: &str = include_str!("../../scenarios/throughput/files/scraping-collector.yaml");
    let scenario = include_str!("../../scenarios/throughput/scrape.yaml")
        .replace("series: 100000, pages: 8", "series: 40, pages: 1")
        .replace("  - performance: {}\n", "");
    let run = |from: &str, to: &str| {
        let folder = Folder::new();
        folder.write("scrape.yaml", &scenario);
        folder.write("files/scraping-collector.yaml", CONFIG.replace(from, to));
        folder.byoo(&["run", "scrape.yaml"])
    };
    let fails = |from, to, finding| drop(run(from, to).exits(1).says(&[finding]));
    std::thread::scope(|scope| {
        scope.spawn(|| run("", "").exits(0).says(&["40 items delivered"]));
        scope.spawn(|| fails("session_.*", "session_(q|b|c).*", "10 points lost"));
        scope.spawn(|| fails("new_value: tenant", "new_value: other", "40 points altered"));
    });
}
