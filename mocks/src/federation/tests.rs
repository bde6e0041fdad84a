use axum::body::Body;
use byoo_wire::exposition::{Format, parse};
use http::Request;
use http_body_util::BodyExt;
use parking_lot::RwLock;
use tower::ServiceExt;

use super::*;
use crate::cluster::{Cluster, Demand, Placement, Spec};

fn federation(monitors: Monitors) -> Arc<Federation> {
    let cluster = Cluster::new(Placement::default(), &Spec::default(), 7, &Demand::default());
    let federation = Federation::new(Condition::Healthy);
    federation.embed(Arc::new(RwLock::new(cluster.unwrap())), monitors);
    federation
}

async fn count(federation: &Federation, selector: &str) -> usize {
    federation.query(&[selector]).await.unwrap().lines().count()
}

#[tokio::test]
async fn dcgm_labels_get_their_prefix_unless_they_are_honoured() {
    let prefixed =
        r#"DCGM_FI_DEV_GPU_UTIL{exported_namespace="nvcf-backend",exported_pod="1-sr-x"}"#;
    let plain = prefixed.replace("exported_", "");
    for (monitors, expected) in [(Monitors::Complete, (2, 0)), (Monitors::DcgmHonorsLabels, (0, 2))]
    {
        let store = federation(monitors);
        assert_eq!((count(&store, prefixed).await, count(&store, &plain).await), expected);
    }
}

#[tokio::test]
async fn a_loose_selector_finds_the_look_alikes() {
    let store = federation(Monitors::Complete);
    let workers = |pod| format!("nvcf_worker_service_request_total{{{pod}}}");
    assert_eq!(count(&store, &workers(r#"pod="1-sr-x""#)).await, 1);
    assert_eq!(count(&store, &workers(r#"pod=~".*1-sr-x.*""#)).await, 3);
}

#[tokio::test]
async fn a_change_in_the_cluster_shows_in_the_next_answer() {
    let store = federation(Monitors::Stock);
    let selector = [r#"nvcf_worker_service_request_total{pod="1-sr-x"}"#];
    assert!(store.query(&selector).await.unwrap().contains("} 0 "));
    store.store.get().unwrap().cluster.write().advance(&Demand::new(25, 0, 1));
    assert!(store.query(&selector).await.unwrap().contains("} 25 "));
}

#[tokio::test]
async fn the_router_answers_as_its_condition_says() {
    let store = federation(Monitors::MonitoringPage);
    for (condition, query, status, parses) in [
        (Condition::Healthy, "match[]=up", 200, true),
        (Condition::Healthy, "match[]=sum(up)", 400, false),
        (Condition::Healthy, "", 400, false),
        (Condition::Garbage, "match[]=up", 200, false),
        (Condition::Unreachable, "match[]=up", 503, true),
    ] {
        store.set_condition(condition);
        let request = Request::get(format!("/federate?{query}")).body(Body::empty()).unwrap();
        let reply = store.router().oneshot(request).await.unwrap();
        assert_eq!(reply.status(), status, "{condition} {query}");
        let body = reply.into_body().collect().await.unwrap().to_bytes();
        assert_eq!(parse(str::from_utf8(&body).unwrap(), Format::Prometheus).is_ok(), parses);
    }
}
