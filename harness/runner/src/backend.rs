//! Fits a case's mocks, ledgers and pod to a user's own config.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use byoo_config::{Backend, CollectorConfig, Format, Route, StandIn};
use byoo_contract::launch::Environment;
use byoo_contract::{Protocol, SecretValue, Signal};
use byoo_input::Source;
use byoo_ledger::SignalLedger;
use byoo_mocks::pki::{Authority, Identity, PkiError};
use byoo_mocks::vendors::{Configured, Record, Refusal, Sink, VendorOptions};
use byoo_scenario::{Plan, Telemetry};
use byoo_subject::{Pod, PodSpec, Secrets};
use http::request::Parts;

use crate::unmarked::Unmarked;

/// What stands in for the user's client certificates, at the mocks and in the pod.
pub struct ClientIdentity(Option<Identity>);

impl ClientIdentity {
    pub fn for_case(plan: &Plan, authority: &Authority) -> Result<Self, PkiError> {
        let mut files = plan.case.own.iter().flat_map(|own| own.collector.files.values());
        let is_needed = files.any(|file| matches!(file, StandIn::Certificate | StandIn::Key));
        is_needed.then(|| authority.client("tenant")).transpose().map(Self)
    }

    fn pem(&self) -> [String; 2] {
        self.0
            .as_ref()
            .map(|identity| [identity.certificate_pem(), identity.key_pem()])
            .unwrap_or_default()
    }
}

/// The sink of an endpoint that is owed nothing.
pub struct Discard;

impl Sink for Discard {
    fn stored(&self, _: Vec<Record>) {}

    fn refused(&self, _: Vec<Record>, _: &Refusal) {}
}

/// Has the mock for `entry` take what the config sends to it.
pub fn fit_vendor(
    options: &mut VendorOptions,
    entry: &Telemetry,
    config: &CollectorConfig,
    identity: &ClientIdentity,
    authority: &Authority,
) {
    let Some(backend) = entry.backend.as_deref() else { return };
    if !entry.is_from_config {
        return fit_listed(options, entry, backend, config, authority);
    }
    let key = backend.credentials.first().map_or("none", String::as_str);
    options.secret = Some(match backend.format {
        Format::Datadog => {
            options.endpoint = Some(backend.host.clone());
            SecretValue::Text(key.into())
        }
        Format::AzureMonitor => SecretValue::from_fields([
            ("instrumentationKey", key),
            ("applicationId", "-"),
            ("liveEndpoint", "-"),
        ]),
        Format::OtlpHttp | Format::OtlpGrpc | Format::RemoteWrite | Format::Hec => {
            options.configured = Some(configured(backend, config));
            let [certificate, key] = identity.pem();
            let fields = [("clientCert", &*certificate), ("clientKey", &*key)];
            SecretValue::from_fields(fields.into_iter().filter(|_| backend.has_client_certificate))
        }
    });
}

/// What a scenario says of an endpoint stands: its path, and its credential if it gives one or the
/// config reads the one that is issued. Only the rest follows the config.
fn fit_listed(
    options: &mut VendorOptions,
    entry: &Telemetry,
    backend: &Backend,
    config: &CollectorConfig,
    authority: &Authority,
) {
    let is_issued = entry.secret.is_some()
        || entry.wrong_secret
        || config.tree.to_string().contains("ESS_SECRETS_PATH")
        || match backend.format {
            // Over TLS, the provider's credential is a certificate.
            Format::RemoteWrite => backend.has_tls,
            format => matches!(format, Format::Datadog | Format::AzureMonitor),
        };
    let Configured { is_grpc, paths, headers, .. } = configured(backend, config);
    if options.provider != backend.format.provider() || is_issued && !is_grpc {
        return;
    }
    if backend.format == Format::RemoteWrite {
        options.secret = Some(SecretValue::from_fields([("caFile", &*authority.ca_pem())]));
    }
    let paths = if is_grpc { paths } else { BTreeMap::new() };
    options.configured = Some(Configured {
        is_grpc,
        paths,
        headers: headers.filter(|_| !is_issued),
        ..Configured::default()
    });
}

fn configured(backend: &Backend, config: &CollectorConfig) -> Configured {
    // The headers of its neighbours at one address tell their requests from its own.
    let neighbours = config.backends.iter().filter(|other| other.origin() == backend.origin());
    let names = neighbours.flat_map(|other| other.headers.keys());
    let routes = || backend.routes.iter();
    Configured {
        is_grpc: backend.format == Format::OtlpGrpc,
        paths: routes().map(|(signal, route)| (*signal, route.path.clone())).collect(),
        headers: Some(
            names.map(|name| (name.clone(), backend.headers.get(name).cloned())).collect(),
        ),
        server_name: backend.server_name.clone(),
        namespace: routes().find_map(|(_, route)| route.settings.namespace.clone()),
        has_other_signals: backend.has_other_signals,
    }
}

/// A request's head, less the headers that the config gives it for `backend`.
pub fn without_own_headers(head: &Parts, backend: &Backend) -> Parts {
    let mut rest = head.clone();
    for (name, value) in &backend.headers {
        if head.headers.get_all(name).iter().all(|shown| shown == value) {
            rest.headers.remove(name);
        }
    }
    rest
}

/// Has `secrets` look for the config's credentials. A word that a user wrote as a placeholder would
/// turn up by chance.
pub fn watch_credentials(config: &CollectorConfig, secrets: &Secrets) {
    let is_distinct =
        |text: &&String| text.len() >= 12 && text.contains(|letter: char| letter.is_ascii_digit());
    config.made_up.iter().for_each(|text| secrets.add(&SecretValue::Text(text.clone())));
    for backend in &config.backends {
        for text in backend.credentials.iter().filter(is_distinct) {
            secrets.add_of(&backend.name, &SecretValue::Text(text.clone()));
        }
    }
}

/// `ledger`, for items that take the config's route to the endpoint of `entry`.
pub fn routed(ledger: SignalLedger, entry: &Telemetry, plan: &Plan) -> SignalLedger {
    // Items that only a connector takes have no route of their own.
    let none = Route::default();
    let route = entry.backend.as_ref().and_then(|backend| backend.routes.get(&ledger.signal()));
    let route = if entry.is_from_config {
        route.or(Some(&none))
    } else {
        route.filter(|route| route.flow.has_items)
    };
    match route {
        Some(route) => ledger.through(route, plan.needs.effects),
        None => ledger,
    }
}

/// What takes the records that are none of the workload's items, if the config explains any.
pub fn unmarked(plan: &Plan) -> Option<Arc<Unmarked>> {
    let own = plan.case.own.as_ref().filter(|_| plan.needs.effects)?;
    let mut flows = BTreeMap::new();
    for (position, entry) in plan.case.scenario.telemetry.iter().enumerate() {
        let name = entry.name_at(position);
        for (signal, route) in
            entry.backend.iter().filter(|_| !own.is_down(&name)).flat_map(|backend| &backend.routes)
        {
            let mut flow = route.flow.clone();
            if !own.gives_endpoints {
                // The scenario's trackers know those receivers' series.
                flow.other_receivers = BTreeSet::new();
            }
            flows.insert((name.clone(), *signal), flow);
        }
    }
    Some(Arc::new(Unmarked::new(flows)))
}

/// Has the pod run the config, with its variables.
pub fn fit_spec(spec: &mut PodSpec, config: &CollectorConfig) {
    spec.config = Some(Source::new(&config.name, &config.tree.to_string()));
    for (name, value) in &config.variables {
        spec.sidecar_env.entry(name.clone()).or_insert_with(|| value.clone());
    }
}

/// Writes the files that stand in for the user's credentials and certificates.
pub fn write_stand_ins(
    pod: &Pod,
    config: &CollectorConfig,
    identity: &ClientIdentity,
    authority: &Authority,
) -> std::io::Result<()> {
    let [certificate, key] = identity.pem();
    config.files.iter().try_for_each(|(name, file)| {
        let content = match file {
            StandIn::Authority => &authority.ca_pem(),
            StandIn::Certificate => &certificate,
            StandIn::Key => &key,
            StandIn::Text(text) => text,
        };
        pod.add_secret_file(name, content)
    })
}

/// The workload's variables. With a config that gives the endpoints, each signal goes to the
/// receiver of its pipelines, over the scenario's protocol if that takes it.
pub fn workload_env(pod: &Pod, plan: &Plan) -> Environment {
    let (own, preferred) = (plan.case.own.as_ref(), plan.case.scenario.workload.protocol);
    let mut variables = pod.workload_env().clone();
    let Some(own) = own.filter(|own| own.gives_endpoints) else { return variables };
    for &signal in Signal::ALL {
        let name = |part| format!("OTEL_EXPORTER_OTLP_{signal}_{part}");
        let Some(inlet) = own.collector.inlets.get(&signal) else {
            variables.retain(|key, _| !key.starts_with(&name("")));
            continue;
        };
        let &(protocol, port) = inlet
            .ports
            .iter()
            .find(|(protocol, _)| *protocol == preferred)
            .unwrap_or(&inlet.ports[0]);
        let (key, path) =
            if protocol == Protocol::Grpc { ("grpc", "") } else { ("http", &*inlet.path) };
        // Without namespaces the overlay moves each listener.
        let listener =
            pod.config()["receivers"][&inlet.receiver]["protocols"][key]["endpoint"].as_str();
        let port = listener.and_then(|at| at.rsplit(':').next()?.parse().ok()).unwrap_or(port);
        variables.insert(name("ENDPOINT"), format!("http://{}:{port}{path}", pod.ip()));
        variables.insert(name("PROTOCOL"), key.into());
    }
    variables
}
