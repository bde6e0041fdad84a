//! Whatever the sidecar admits, prost reads alike, JSON carries, and every exporter can encode.
#![no_main]

use byoo_contract::Signal;
use byoo_sidecar::config::Node;
use byoo_sidecar::{Batch, exporters};
use byoo_wire::otlp::{decode_items, json};

const EXPORTERS: [(&str, &str); 4] = [
    (
        "azuremonitor",
        "{spaneventsenabled: true, connection_string: 'InstrumentationKey=k;IngestionEndpoint=https://azure.test/'}",
    ),
    ("datadog", "{api: {site: datadog.test, key: a}}"),
    ("prometheus_remote_write", "{endpoint: 'https://write.test/'}"),
    ("splunk_hec", "{endpoint: 'https://hec.test', token: a}"),
];

thread_local! {
    static SETTINGS: [Node; 4] = EXPORTERS.map(|(_, yaml)| Node::from_yaml(yaml).unwrap());
}

libfuzzer_sys::fuzz_target!(|request: &[u8]| {
    for &signal in Signal::ALL {
        let Ok(batch) = Batch::admit(signal, request.to_vec()) else { continue };
        assert_eq!(decode_items(signal, &batch.bytes).unwrap().len(), batch.items);
        let text = json::request_from_admitted(signal, &batch.bytes);
        serde_json::from_slice::<&serde_json::value::RawValue>(&text).unwrap();

        for (index, (name, _)) in EXPORTERS.iter().enumerate() {
            let (_, build) =
                exporters::FACTORIES.iter().find(|factory| factory.0.contains(name)).unwrap();
            let Ok(mut exporter) = SETTINGS.with(|all| build(&all[index], signal)) else {
                continue;
            };
            let encoded = exporter.encoder.encode(&batch);
            let sent: usize = encoded.requests.iter().map(|request| request.items).sum();
            let dropped: usize = encoded.dropped.iter().map(|dropped| dropped.0).sum();
            assert!(sent + dropped <= batch.items, "{name} counts an item twice");
        }
    }
});
