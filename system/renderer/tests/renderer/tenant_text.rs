//! Text from tenants and pods stays text.

use byoo_contract::Provider;

use crate::{attached, parsed, rendered, try_render};

#[test]
fn an_endpoint_is_escaped() {
    let telemetries = attached(Provider::Splunk, "https://a.test/${env:HOME}\"\n  token: $$");
    let config = parsed(&try_render(&telemetries, &[]).unwrap());
    let endpoint = &config["exporters"]["splunk_hec/SPLUNK-vendor-logs"]["endpoint"];
    assert_eq!(endpoint, "https://a.test/$${env:HOME}\"\n  token: $$$$");
}

#[test]
fn an_endpoint_cannot_add_to_a_connection_string() {
    let telemetries = attached(Provider::AzureMonitor, "https://a.test;InstrumentationKey=x");
    assert!(try_render(&telemetries, &[]).unwrap_err().to_string().contains("';'"));
}

#[test]
fn a_variable_that_would_not_expand_to_itself_is_written_out() {
    for (value, expected) in [
        ("account", "${env:NCA_ID:-unknown}"),
        ("0123", "0123"),
        ("${file:/etc/hostname}", "$${file:/etc/hostname}"),
        ("", "unknown"),
    ] {
        let config = rendered(&[("NCA_ID", value)]);
        assert_eq!(
            config["processors"]["attributes/add-metadata"]["actions"][0]["value"],
            expected
        );
    }
}

#[test]
fn text_that_go_would_read_as_a_number_or_a_date_is_quoted() {
    let telemetries = attached(Provider::Splunk, "https://a.test");
    for value in ["0123", "1e3", "1_000", "0x1F", "0o7", "0b1", "true", "null", "2027-01-02", ".5"]
    {
        let yaml = try_render(&telemetries, &[("NCA_ID", value)]).unwrap().to_yaml().unwrap();
        assert!(!yaml.contains(&format!("value: {value}\n")), "{value}");
    }
}

#[test]
fn an_instance_id_is_one_quoted_value_in_a_selector() {
    let config = rendered(&[("NVCF_INSTANCE_ID", r#"a.*",pod!="$"#)]);
    let job = &config["receivers"]["prometheus"]["config"]["scrape_configs"][0];
    let selector = job["params"]["match[]"][0].as_str().unwrap();
    assert!(selector.contains(r#" pod="a.*\",pod!=\"$$", "#), "{selector}");
}
