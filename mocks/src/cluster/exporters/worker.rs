//! The NVCF worker, which counts what it passes to the workload. Its series name no pod.

use byoo_contract::launch::WorkloadKind;

use crate::cluster::Profile;
use crate::cluster::activity::{THREADS, thread_seconds};
use crate::cluster::objects::Tenant;
use crate::cluster::page::Page;

const BOUNDS: [f64; 10] = [0.1, 0.25, 1.0, 5.0, 10.0, 30.0, 100.0, 500.0, 1000.0, 5000.0];

pub fn write(page: &mut Page, tenant: &Tenant) {
    let activity = &tenant.activity;
    page.gauge("go_goroutines", &[], 42.0);
    if tenant.placement.kind == WorkloadKind::Task {
        let checkpoints = (activity.usage.busy_seconds / 10.0).floor();
        page.counter("nvct_worker_service_result_total", &[], checkpoints);
        return;
    }
    let requests = &activity.requests;
    let failed = requests.iter().filter(|request| request.failed).count();
    let tokens: u64 = requests.iter().map(|request| u64::from(request.tokens)).sum();
    let latencies: Vec<_> =
        requests.iter().map(|request| request.latency().as_secs_f64()).collect();
    page.counter("nvcf_worker_service_request_total", &[], requests.len() as f64);
    for (code, count) in [("0", requests.len() - failed), ("500", failed)] {
        page.counter("nvcf_worker_service_response_total", &[("error_code", code)], count as f64);
    }
    page.counter("nvcf_worker_service_response_bytes_total", &[], 4.0 * tokens as f64);
    page.counter("nvcf_worker_service_healthcheck_total", &[], activity.usage.seconds / 10.0);
    let busy = thread_seconds(requests);
    page.counter("nvcf_worker_service_inference_request_time_seconds_total", &[], busy);
    page.counter("nvcf_worker_service_worker_thread_busy_seconds_total", &[], busy);
    page.gauge("nvcf_worker_service_worker_thread_count_total", &[], THREADS);
    page.histogram("nvcf_worker_service_request_latency_seconds", &BOUNDS, &latencies);

    if tenant.profile == Profile::Streaming {
        let ended = activity.sessions.iter().filter_map(|session| session.length);
        let lengths: Vec<_> = ended.map(|length| length.as_secs_f64()).collect();
        page.gauge("nvcf_worker_service_stream_active", &[], activity.open_sessions());
        page.gauge("nvcf_worker_service_stream_streaming_app_ready", &[], 1.0);
        page.histogram("nvcf_worker_service_stream_session_duration_seconds", &BOUNDS, &lengths);
    }
}
