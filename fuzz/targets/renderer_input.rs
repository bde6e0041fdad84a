//! Whatever the renderer takes from a tenant becomes YAML that parses.
#![no_main]

use byoo_renderer::{Secrets, Settings, parse_input, render};
use byoo_sidecar::config::Node;

libfuzzer_sys::fuzz_target!(|json: &str| {
    let secrets = Secrets::parse(json).unwrap_or_default();
    let Ok(telemetries) = parse_input(json) else { return };
    let environment = [
        ("NVCF_BACKEND_TYPE", "non-gfn"),
        ("NVCF_WORKLOAD_TYPE", "container"),
        ("NVCF_INSTANCE_ID", "instance"),
        ("NVCF_NAMESPACE", "namespace"),
        ("NVCT_TASK_ID", "task"),
    ];
    let environment = environment.map(|(key, value)| (key.into(), value.into())).into();
    if let Ok(config) = render(&telemetries, &Settings::from_env(&environment).unwrap(), &secrets) {
        Node::from_yaml(&config.to_yaml().unwrap()).unwrap();
    }
});
