//! Soaks, on a subject that leaks and on one that does not, and the timelines of long cases.

use crate::support::{BYOO, Folder};

fn soak(limit: &str) -> String {
    format!(
        "workload: {{ send: {{ for: 4s, rate: 10 }} }}
telemetry: [{{ provider: OTEL_COLLECTOR, types: [LOGS, METRICS] }}]
expect: [performance: {{ max_memory_growth: {limit} }}]"
    )
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "measuring needs /proc")]
fn a_subject_that_leaks_fails_and_one_that_does_not_passes() {
    let folder = Folder::new();
    folder.write("s.yaml", soak("150 MiB/min"));
    // `tail` keeps a line until it ends, and this one grows by up to 20 MB a second.
    let leak = "while head -c 2000000 /dev/zero; do sleep 0.1; done | tail -n 1 >/dev/null &";
    let leaky = folder.running_subject("leaky", &format!("{leak}\nexec '{BYOO}' collector \"$@\""));
    let run = |subject| folder.byoo(&["run", "s.yaml", "--format", "json", "--subject", subject]);
    std::thread::scope(|scope| {
        scope.spawn(|| run(&leaky).exits(1).says(&["memory grows by", "the limit is 150.00"]));
        let case = &run("embedded").exits(0).json()["cases"][0];
        assert_eq!(case["ledger"]["delivered"], 80);
        assert!(case["memory_growth_bytes_per_minute"]["high"].is_number(), "{case}");
    });
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "measuring needs /proc")]
fn a_soak_that_is_too_short_for_its_limit_does_not_pass() {
    let folder = Folder::new();
    folder.write("s.yaml", soak("1 KiB/h").replace("4s", "100ms"));
    folder.byoo(&["run", "s.yaml"]).exits(3).says(&["the soak was too short"]);
}

#[test]
fn a_soak_that_could_not_show_a_leak_is_refused() {
    let (folder, sound) = (Folder::new(), soak("1 MiB/min"));
    for (scenario, message) in [
        (sound.replace("for: 4s", "items: 9"), "`max_memory_growth` needs a soak"),
        (sound.replace(", rate: 10", ""), "`for` needs a `rate`"),
        (sound.replace("rate: 10", "rate: 10, logs: 9"), "`for` a time or a count"),
        (sound.replace("4s", "0s"), "sends nothing"),
        (sound.replace("4s", "90000h"), "more than the limit"),
        (sound.replace("/min", ""), "such as `1 MiB/min`"),
        (sound.clone() + "\nsteps: [pod: restart]", "a restart would hide a leak"),
    ] {
        folder.write("s.yaml", scenario);
        folder.byoo(&["run", "s.yaml"]).exits(2).says(&[message]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "measuring needs /proc")]
fn a_timeline_has_refusals_the_queue_memory_and_a_band_for_the_fault() {
    let folder = Folder::new();
    let scenario = include_str!("../../scenarios/faults/full-queue.yaml");
    folder.write("s.yaml", scenario.replace("  - repair", "  - wait: { for: 1500ms }\n  - repair"));
    let run = ["run", "s.yaml", "--case", "s/splunk/http", "--format", "json", "--html", "s.html"];
    let case = &folder.byoo(&run).exits(0).json()["cases"][0];
    let last = case["timeline"].as_array().unwrap().last().unwrap();
    assert_eq!(last["refused"], case["ledger"]["refused"]);
    let readings = case["readings"].as_array().unwrap();
    assert!(readings.iter().any(|reading| reading["queue_size"] == 4), "{readings:?}");
    let page = folder.read("s.html");
    for part in ["SPLUNK: status 503", "class=\"refused", "class=\"memory", "4 queued", "0 s<"] {
        assert!(page.contains(part), "{part}");
    }
}
