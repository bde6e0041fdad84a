//! The differences that `docs/differences.md` lists, each as narrowly as it can be put.

use std::collections::BTreeSet;

use byoo_contract::Provider::{self, AzureMonitor, Datadog};
use serde_json::Value;

use super::comparison::Mismatch;

type Explains = fn(&Mismatch) -> bool;

const ENRICHMENT: &str =
    "nca_id cloud_provider instance_id host.id function_id function_version_id origin";

const ALLOWED: &[(Provider, &str, Explains)] = &[
    (AzureMonitor, "The sender's name", |it| it.field.ends_with("ai.internal.sdkVersion")),
    (AzureMonitor, "Resource attributes that are not strings", |it| {
        let keys =
            "/attributes/process.pid /attributes/os.version /fields/tags/ai.device.osVersion";
        is_among(keys, &it.field) && ["", "Linux "].map(Value::from).map(Some).contains(&it.theirs)
    }),
    (AzureMonitor, "Span attributes that are arrays, maps or bytes", |it| {
        is_among("/attributes/stops /attributes/limits", &it.field) && it.theirs.is_none()
    }),
    (AzureMonitor, "Enrichment of span events", |it| {
        let key = it.field.strip_prefix("/attributes/").unwrap_or_default();
        it.kind.starts_with("span-with-e")
            && !it.record.contains("Request")
            && !it.record.contains("Dependency")
            && is_among(ENRICHMENT, key)
            && it.theirs.is_none()
    }),
    (AzureMonitor, "An incoming span with `db.system.name`", |it| {
        let is_marked = |it: &Value| it.get("/attributes/db.system.name").is_some();
        it.record.contains("RequestData")
            && it.field.is_empty()
            && it.ours.as_ref().map_or(it.kind.is_empty(), is_marked)
    }),
    (AzureMonitor, "Stale markers", |it| {
        it.kind == "stale-marker" && it.field.is_empty() && it.ours.is_none()
    }),
    (Datadog, "Usage metrics", |it| it.kind == "bookkeeping" && it.ours.is_none()),
    (Datadog, "A series' first point", |it| {
        is_among("first-cumulative-sum first-histogram first-summary", &it.kind)
            && it.is_only_ours()
    }),
    (Datadog, "The sampler's rate", |it| {
        it.field == "/attributes/_sampling_priority_rate_v1" && it.ours.is_none()
    }),
    (Datadog, "A resource with no environment", |it| {
        it.field == "/fields/env" && it.ours == Some("".into())
    }),
    (Datadog, "A log's time of receipt", |it| it.field == "/fields/timestamp"),
    (Datadog, "A `message` attribute", |it| {
        it.kind == "message-attribute"
            && is_among("/fields/message /attributes/otel.message", &it.field)
    }),
    (Datadog, "A log with no host or service", |it| {
        is_among(
            "/fields/hostname /attributes/hostname /fields/service /attributes/service",
            &it.field,
        ) && it.theirs == Some("own".into())
    }),
];

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

/// The name of the difference that explains `mismatch`.
pub fn find(provider: Provider, mismatch: &Mismatch) -> Option<&'static str> {
    ALLOWED
        .iter()
        .find(|(owner, _, explains)| *owner == provider && explains(mismatch))
        .map(|it| it.1)
}

pub fn names(provider: Provider) -> BTreeSet<&'static str> {
    ALLOWED.iter().filter(|(owner, ..)| *owner == provider).map(|it| it.1).collect()
}
