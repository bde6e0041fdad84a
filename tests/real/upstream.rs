//! NVIDIA's own rendered configs, read in place from `BYOO_TEST_UPSTREAM`.

mod differences;
mod stand_in;
mod unmodified;

use std::path::PathBuf;
use std::process::Command;

use byoo_contract::launch::Environment;
use serde_json::{Value, json};

/// One of those configs, with what it was rendered from.
struct Rendered {
    path: PathBuf,
    input: Value,
    environment: Environment,
}

fn rendered_files() -> Vec<Rendered> {
    let folder = PathBuf::from(crate::support::provided("BYOO_TEST_UPSTREAM"));
    let files = ["k8s", "vm"].into_iter().flat_map(|backend| {
        let entries = std::fs::read_dir(folder.join(backend)).expect("the folder exists");
        entries.flatten().map(move |entry| (backend, entry.path()))
    });
    let describe = |(backend, path): (&str, PathBuf)| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let ["config", kind, shape, input] = stem.splitn(4, '_').collect::<Vec<_>>()[..] else {
            panic!("{stem} is not config_KIND_SHAPE_INPUT");
        };
        let mut environment = crate::pod_files::sidecar_environment(backend, shape, kind);
        let input = if input == "metric_subset" {
            environment.insert("BYOO_METRIC_SUBSET_ENABLED".into(), "true".into());
            json!({ "telemetries": { "metricsTelemetry": {
                "protocol": "HTTP",
                "provider": "PROMETHEUS",
                "name": "workload-metrics",
                "endpoint": "https://workload-metrics.example.invalid/api/v1/write",
            } } })
        } else {
            let json = std::fs::read(folder.join(format!("inputs/{input}.json")));
            serde_json::from_slice(&json.expect("the input exists")).expect("the input is JSON")
        };
        Rendered { path, input, environment }
    };
    let all: Vec<_> = files.map(describe).collect();
    assert!(all.len() > 40, "only {} configs in {}", all.len(), folder.display());
    all
}

impl Rendered {
    fn theirs(&self) -> Value {
        let yaml = std::fs::read_to_string(&self.path).expect("the config can be read");
        serde_saphyr::from_str(&yaml).expect("the config is YAML")
    }

    /// What `byoo render` makes of the same input.
    fn ours(&self) -> Value {
        let input = tempfile::NamedTempFile::new().expect("there is a temporary folder");
        std::fs::write(&input, self.input.to_string()).expect("it is writable");
        let mut render = Command::new(crate::support::BYOO);
        render.args(["render", "--telemetries"]).arg(input.path());
        let output = render.env_clear().envs(&self.environment).output().expect("byoo runs");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_saphyr::from_slice(&output.stdout).expect("it prints YAML")
    }
}
