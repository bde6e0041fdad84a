//! The differences that `docs/differences.md` lists, each as narrowly as it can be put.

use std::collections::BTreeSet;

use byoo_contract::Provider::{self, AzureMonitor, Datadog, Splunk};
use serde_json::Value;

use super::comparison::Mismatch;

type Explains = fn(&Mismatch) -> bool;

const ENRICHMENT: &str =
    "nca_id cloud_provider instance_id host.id function_id function_version_id origin";

/// The generated attributes that are not strings.
const TYPED: &str = "/attributes/warm /attributes/layer /attributes/load /attributes/digest \
    /attributes/ranks /attributes/shard";

const ALLOWED: &[(Provider, &str, Explains)] = &[
    (AzureMonitor, "The sender's name", |found| found.field.ends_with("ai.internal.sdkVersion")),
    (AzureMonitor, "Resource attributes that are not strings", |found| {
        let keys =
            "/attributes/process.pid /attributes/os.version /fields/tags/ai.device.osVersion";
        (is_among(keys, &found.field)
            || found.kind == "other-resource" && is_among(TYPED, &found.field))
            && ["", "Linux "].map(Value::from).map(Some).contains(&found.theirs)
    }),
    (AzureMonitor, "Span attributes that are arrays, maps or bytes", |found| {
        let keys = "/attributes/stops /attributes/limits /attributes/digest /attributes/ranks \
            /attributes/shard /attributes/gen_ai.response.finish_reasons";
        is_among(keys, &found.field) && found.theirs.is_none()
    }),
    (AzureMonitor, "Enrichment of span events", |found| {
        let key = found.field.strip_prefix("/attributes/").unwrap_or_default();
        is_among(
            "span-with-event span-with-exception all-fields gen-ai-span many-events",
            &found.kind,
        ) && !found.record.contains("Request")
            && !found.record.contains("Dependency")
            && is_among(ENRICHMENT, key)
            && found.theirs.is_none()
    }),
    (AzureMonitor, "An incoming span with `db.system.name`", |found| {
        let is_marked = |fields: &Value| fields.get("/attributes/db.system.name").is_some();
        found.record.contains("RequestData")
            && found.field.is_empty()
            && found.ours.as_ref().map_or(found.kind.is_empty(), is_marked)
    }),
    (AzureMonitor, "Stale markers", |found| {
        found.kind.starts_with("stale-") && found.field.is_empty() && found.ours.is_none()
    }),
    (AzureMonitor, "An empty message", |found| {
        is_among("empty-body no-body gen-ai-details empty-exception", &found.kind)
            && found.is_only_ours()
            && found.ours.as_ref().is_some_and(|fields| fields.to_string().contains("n/a"))
    }),
    (AzureMonitor, "Text that is cut to a limit", |found| {
        let theirs = found.theirs.as_ref().and_then(Value::as_str);
        let whole = theirs.map(|text| text.trim_end_matches(char::REPLACEMENT_CHARACTER));
        found.kind == "long-unicode-body" && whole == found.ours.as_ref().and_then(Value::as_str)
    }),
    (Splunk, "A log attribute that is NaN or infinite", is_non_finite_log),
    (Datadog, "A log attribute that is NaN or infinite", is_non_finite_log),
    (Datadog, "A stale exponential histogram", |found| {
        found.kind == "stale-delta-exponential" && found.field.is_empty() && found.ours.is_none()
    }),
    (Datadog, "A quotation mark in a link's attribute", |found| {
        let theirs = found.theirs.as_ref().and_then(Value::as_str);
        found.field == "/attributes/_dd.span_links"
            && theirs.is_some_and(|text| serde_json::from_str::<Value>(text).is_err())
    }),
    (Datadog, "Usage metrics", |found| found.kind == "bookkeeping" && found.ours.is_none()),
    (Datadog, "A series' first point", |found| {
        found.kind.starts_with("first-") && found.is_only_ours()
    }),
    (Datadog, "The sampler's rate", |found| {
        found.field == "/attributes/_sampling_priority_rate_v1" && found.ours.is_none()
    }),
    (Datadog, "A resource with no environment", |found| {
        found.field == "/fields/env" && found.ours == Some("".into())
    }),
    (Datadog, "A log's time of receipt", |found| found.field == "/fields/timestamp"),
    (Datadog, "A `message` attribute", |found| {
        found.kind == "message-attribute"
            && is_among("/fields/message /attributes/otel.message", &found.field)
    }),
    (Datadog, "A log with no host or service", |found| {
        is_among(
            "/fields/hostname /attributes/hostname /fields/service /attributes/service",
            &found.field,
        ) && found.theirs == Some("own".into())
    }),
];

fn is_non_finite_log(mismatch: &Mismatch) -> bool {
    mismatch.kind == "non-finite-attributes" && mismatch.is_only_ours()
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

/// The name of the difference that explains `mismatch`.
pub fn find(provider: Provider, mismatch: &Mismatch) -> Option<&'static str> {
    ALLOWED
        .iter()
        .find(|(owner, _, explains)| *owner == provider && explains(mismatch))
        .map(|entry| entry.1)
}

pub fn names(provider: Provider) -> BTreeSet<&'static str> {
    ALLOWED.iter().filter(|(owner, ..)| *owner == provider).map(|entry| entry.1).collect()
}
