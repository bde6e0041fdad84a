//! Any YAML, with its `${env:}` references and filter conditions, builds each processor and
//! exporter or is refused.
#![no_main]

use byoo_contract::Signal;
use byoo_sidecar::config::{Node, expand};
use byoo_sidecar::telemetry::Meter;
use byoo_sidecar::{exporters, processors};

libfuzzer_sys::fuzz_target!(|yaml: &str| {
    let Ok(mut node) = Node::from_yaml(yaml) else { return };
    // A reference to a file would read the machine's own, so none may be spelled or pieced together.
    let can_name_a_file = yaml.contains(['f', 'F', '\\', '!']);
    let environment = |name: &str| (name.len() % 2 == 0).then(|| format!("${{env:{name}x}}"));
    if !can_name_a_file && expand(&mut node, &environment).is_err() {
        return;
    }
    for &signal in Signal::ALL {
        for (_, build) in processors::FACTORIES {
            let _ = build(&node, signal, &Meter::default());
        }
        for (_, build) in exporters::FACTORIES {
            let _ = build(&node, signal);
        }
    }
});
