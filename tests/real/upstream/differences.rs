//! Our configs equal NVIDIA's, apart from what `docs/differences.md` lists.

use std::collections::BTreeSet;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::rendered_files;

/// One scrape job of NVIDIA's, on its way to becoming ours.
struct Job<'a> {
    settings: &'a mut Value,
    is_helm: bool,
}

type Edit = fn(&mut Job);

/// Each difference, by its name in the docs.
const DIFFERENCES: [(&str, Edit); 7] = [
    ("Exact selectors", |job| {
        job.replace(r#"pod=~".*fake-instance-id.*""#, r#"pod="fake-instance-id""#);
        job.replace(r#"namespace=~"sr-fake-namespace""#, r#"namespace="sr-fake-namespace""#);
    }),
    ("GPU slices", |job| job.keep_labels("nvidia-dcgm-exporter", "GPU_I_ID|GPU_I_PROFILE|vgpu")),
    ("Restarted containers", |job| {
        job.keep_labels("kubernetes-cadvisor", "id");
        job.keep_labels("kube-state-metrics", "container_id|uid");
    }),
    ("Jobs and CronJobs", |job| {
        if job.is_helm {
            job.keep_labels("kube-state-metrics", "job_name|cronjob");
        }
    }),
    ("Sandbox series", |job| job.replace("(inference|task|)", "(inference|task|POD|)")),
    ("GPUs of other namespaces", |job| {
        let is_direct = job.settings["metrics_path"] == "/metrics";
        if job.is_helm && is_direct && job.settings["job_name"] == "nvidia-dcgm-exporter" {
            let rule = json!({ "action": "keep", "source_labels": ["namespace"], "regex": "mini-service" });
            job.rules().insert(0, rule);
        }
    }),
    ("Init container's last termination", |job| {
        job.replace("last_status_terminated_reason", "status_last_terminated_reason");
    }),
];

impl Job<'_> {
    fn replace(&mut self, from: &str, to: &str) {
        edit_strings(self.settings, "", &|_, text| text.replace(from, to));
    }

    fn rules(&mut self) -> &mut Vec<Value> {
        self.settings["metric_relabel_configs"].as_array_mut().expect("every job has rules")
    }

    fn keep_labels(&mut self, job_name: &str, labels: &str) {
        if self.settings["job_name"] == job_name {
            let rule = self.rules().last_mut().expect("labelkeep comes last");
            edit_strings(&mut rule["regex"], "", &|_, text| {
                text.replace(')', &format!("|{labels})"))
            });
        }
    }
}

fn edit_strings(value: &mut Value, key: &str, edit: &impl Fn(&str, &str) -> String) {
    match value {
        Value::String(text) => *text = edit(key, text),
        Value::Array(all) => all.iter_mut().for_each(|element| edit_strings(element, key, edit)),
        Value::Object(all) => all.iter_mut().for_each(|(key, it)| edit_strings(it, key, edit)),
        _ => {}
    }
}

/// Sorts the alternatives of each regular expression, and drops the brackets around them.
fn normalise(config: &mut Value) {
    let sorted = |pattern: &str| {
        let bare =
            pattern.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(pattern);
        Vec::from_iter(bare.split('|').collect::<BTreeSet<_>>()).join("|")
    };
    let matcher = Regex::new(r#"(__name__=~")([^"]*)"#).expect("the pattern is valid");
    edit_strings(config, "", &|key, text| match key {
        "regex" => sorted(text),
        "match[]" => {
            matcher.replace(text, |it: &Captures| it[1].to_owned() + &sorted(&it[2])).into()
        }
        _ => text.into(),
    });
}

#[test]
#[ignore = "needs BYOO_TEST_UPSTREAM"]
fn every_config_equals_nvidias_apart_from_the_listed_differences() {
    let mut needed = BTreeSet::new();
    for file in rendered_files() {
        let (mut expected, mut ours) = (file.theirs(), file.ours());
        let is_helm = file.environment["NVCF_WORKLOAD_TYPE"] == "helm";
        let jobs = expected.pointer_mut("/receivers/prometheus/config/scrape_configs");
        for settings in jobs.and_then(Value::as_array_mut).into_iter().flatten() {
            for (name, edit) in DIFFERENCES {
                let before = settings.clone();
                edit(&mut Job { settings, is_helm });
                needed.extend((*settings != before).then_some(name));
            }
        }
        normalise(&mut expected);
        normalise(&mut ours);
        assert_same(&ours, &expected, &file.path.display().to_string());
    }
    for (name, _) in DIFFERENCES {
        assert!(needed.contains(name), "`{name}` is no difference any more");
        assert!(
            include_str!("../../../docs/differences.md").contains(name),
            "`{name}` is not listed"
        );
    }
}

/// Fails at the innermost value that differs.
fn assert_same(ours: &Value, expected: &Value, place: &str) {
    match (ours, expected) {
        (Value::Object(ours), Value::Object(expected)) => ours.iter().for_each(|(key, value)| {
            assert_same(value, expected.get(key).unwrap_or_default(), &format!("{place}/{key}"));
        }),
        (Value::Array(ours), Value::Array(expected)) => {
            for (index, (ours, expected)) in ours.iter().zip(expected).enumerate() {
                assert_same(ours, expected, &format!("{place}/{index}"));
            }
        }
        _ => {}
    }
    assert_eq!(ours, expected, "{place}");
}
