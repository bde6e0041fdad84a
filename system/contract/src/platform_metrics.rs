//! The platform's metrics that a tenant receives: which names, and which of their labels.

use crate::launch::{Backend, Shape};
use crate::named_enum;

/// Where a k8s sidecar federates from when federation is on and has no target.
pub const DEFAULT_FEDERATION_TARGET: &str =
    "nvcf-byoo-prometheus-kube-prometheus.monitoring.svc.cluster.local:9090";

/// The scrape job that reads the collector's own `otelcol_*` metrics.
pub const COLLECTOR_JOB: &str = "opentelemetry-collector";

named_enum! {
    /// A source of platform metrics, spelled as the `job` that the tenant sees.
    pub enum Source {
        /// The worker that feeds requests to a workload.
        Worker = "nvcf-worker",
        /// The cluster agent.
        Nvca = "nvca",
        /// Container CPU, memory, disk and network use.
        Cadvisor = "kubernetes-cadvisor",
        /// The state of Kubernetes objects.
        KubeState = "kube-state-metrics",
        /// GPU use.
        Dcgm = "nvidia-dcgm-exporter",
    }
}

impl Source {
    /// The sources that a backend has, in the order of its scrape jobs.
    pub const fn of(backend: Backend) -> &'static [Self] {
        match backend {
            Backend::K8s => Self::ALL,
            Backend::Vm => &[Self::Dcgm, Self::KubeState, Self::Cadvisor, Self::Worker],
        }
    }

    /// The `job` under which a federation target must store the source's series.
    pub const fn stored_job(self) -> &'static str {
        match self {
            Self::Cadvisor => "kubelet",
            _ => self.as_str(),
        }
    }

    /// The series names that are exported. Histograms are listed by their parts.
    pub fn names(self, shape: Shape) -> Vec<&'static str> {
        match (self, shape) {
            (Self::Worker, _) => WORKER.to_vec(),
            (Self::Nvca, _) => {
                vec!["nvca_instance_type_allocatable", "nvca_instance_type_capacity"]
            }
            (Self::Cadvisor, _) => CADVISOR.to_vec(),
            (Self::KubeState, Shape::Container) => KUBE_CONTAINERS.to_vec(),
            (Self::KubeState, Shape::Helm) => [KUBE_CONTAINERS, KUBE_OBJECTS].concat(),
            (Self::Dcgm, _) => DCGM.to_vec(),
        }
    }

    /// The labels that are kept, besides the name and `job`.
    pub fn labels(self, shape: Shape) -> Vec<&'static str> {
        let describing = match (self, shape) {
            (Self::Worker, _) => "container pod error_code le",
            (Self::Nvca, _) => {
                "instance_type nvca_cluster_group nvca_cluster_name nvca_nca_id nvca_version pod"
            }
            (Self::Cadvisor, _) => "container cpu device image interface pod",
            (Self::KubeState, Shape::Container) => "container image pod reason resource unit",
            (Self::KubeState, Shape::Helm) => {
                "condition configmap container created_by_kind created_by_name deployment \
                 host_network image phase pod qos_class reason replicaset resource secret service \
                 statefulset status unit"
            }
            (Self::Dcgm, _) => "container DCGM_FI_DRIVER_VERSION device modelName pci_bus_id pod",
        };
        describing.split(' ').chain(self.distinguishing_labels(shape).iter().copied()).collect()
    }

    /// The kept labels that NVIDIA's sidecar drops, although two series can differ in nothing else.
    pub const fn distinguishing_labels(self, shape: Shape) -> &'static [&'static str] {
        match (self, shape) {
            (Self::Worker | Self::Nvca, _) => &[],
            // A restarted container and its predecessor.
            (Self::Cadvisor, _) => &["id"],
            (Self::KubeState, Shape::Container) => &["container_id", "uid"],
            (Self::KubeState, Shape::Helm) => &["container_id", "uid", "job_name", "cronjob"],
            // MIG slices and time-shared replicas repeat their GPU's device and bus id.
            (Self::Dcgm, _) => &["GPU_I_ID", "GPU_I_PROFILE", "vgpu"],
        }
    }
}

const WORKER: &[&str] = &[
    "nvcf_worker_service_request_total",
    "nvcf_worker_service_response_total",
    "nvcf_worker_service_stream_streaming_app_ready",
    "nvcf_worker_service_stream_streaming_app_ready_timestamp",
    "nvcf_worker_service_stream_session_duration_seconds_bucket",
    "nvcf_worker_service_stream_session_duration_seconds_count",
    "nvcf_worker_service_stream_session_duration_seconds_sum",
    "nvcf_worker_service_inference_request_time_seconds_total",
    "nvcf_worker_service_inference_uploads_total",
    "nvcf_worker_service_inference_bytes_total",
    "nvcf_worker_service_inference_failure_total",
    "nvcf_worker_service_worker_thread_count_total",
    "nvcf_worker_service_worker_thread_busy_seconds_total",
    "nvcf_worker_service_bytes_total",
    "nvcf_worker_service_request_latency_seconds_bucket",
    "nvcf_worker_service_request_latency_seconds_sum",
    "nvcf_worker_service_request_latency_seconds_count",
    "nvcf_worker_service_stream_latency_seconds_bucket",
    "nvcf_worker_service_stream_latency_seconds_sum",
    "nvcf_worker_service_stream_latency_seconds_count",
    "nvct_worker_service_result_total",
    "nvcf_worker_service_stream_active",
];

const CADVISOR: &[&str] = &[
    "container_cpu_cfs_throttled_periods_total",
    "container_cpu_cfs_throttled_seconds_total",
    "container_cpu_usage_seconds_total",
    "container_memory_cache",
    "container_memory_rss",
    "container_memory_swap",
    "container_memory_usage_bytes",
    "container_memory_working_set_bytes",
    "container_fs_limit_bytes",
    "container_fs_usage_bytes",
    "container_fs_reads_bytes_total",
    "container_fs_reads_total",
    "container_fs_writes_bytes_total",
    "container_fs_writes_total",
    "container_network_receive_bytes_total",
    "container_network_receive_errors_total",
    "container_network_receive_packets_dropped_total",
    "container_network_receive_packets_total",
    "container_network_transmit_bytes_total",
    "container_network_transmit_errors_total",
    "container_network_transmit_packets_dropped_total",
    "container_network_transmit_packets_total",
];

const KUBE_CONTAINERS: &[&str] = &[
    "kube_pod_container_info",
    "kube_pod_container_resource_limits",
    "kube_pod_container_resource_requests",
    "kube_pod_container_status_last_terminated_exitcode",
    "kube_pod_container_status_last_terminated_reason",
    "kube_pod_container_status_ready",
    "kube_pod_container_status_restarts_total",
    "kube_pod_container_status_running",
    "kube_pod_container_status_terminated",
    "kube_pod_container_status_terminated_reason",
    "kube_pod_container_status_waiting",
    "kube_pod_container_status_waiting_reason",
    "kube_pod_container_state_started",
];

const KUBE_OBJECTS: &[&str] = &[
    "kube_deployment_status_condition",
    "kube_deployment_status_replicas",
    "kube_deployment_status_replicas_available",
    "kube_deployment_status_replicas_ready",
    "kube_deployment_status_replicas_unavailable",
    "kube_deployment_status_replicas_updated",
    "kube_service_created",
    "kube_replicaset_status_replicas",
    "kube_replicaset_status_ready_replicas",
    "kube_statefulset_status_replicas",
    "kube_statefulset_status_replicas_ready",
    "kube_job_status_active",
    "kube_job_status_failed",
    "kube_job_status_succeeded",
    "kube_cronjob_status_active",
    "kube_configmap_created",
    "kube_secret_created",
    "kube_pod_info",
    "kube_pod_status_reason",
    "kube_pod_created",
    "kube_pod_start_time",
    "kube_pod_status_ready_time",
    "kube_pod_init_container_info",
    "kube_pod_init_container_status_ready",
    "kube_pod_init_container_status_restarts_total",
    "kube_pod_init_container_status_running",
    "kube_pod_init_container_status_last_terminated_reason",
    "kube_pod_init_container_status_waiting_reason",
    "kube_pod_init_container_status_waiting",
];

const DCGM: &[&str] = &[
    "DCGM_FI_DEV_GPU_UTIL",
    "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE",
    "DCGM_FI_PROF_DRAM_ACTIVE",
    "DCGM_FI_PROF_SM_ACTIVE",
    "DCGM_FI_PROF_SM_OCCUPANCY",
    "DCGM_FI_PROF_PCIE_TX_BYTES",
    "DCGM_FI_PROF_PCIE_RX_BYTES",
    "DCGM_FI_PROF_NVLINK_TX_BYTES",
    "DCGM_FI_PROF_NVLINK_RX_BYTES",
    "DCGM_FI_DEV_POWER_USAGE",
    "DCGM_FI_DEV_VGPU_MEMORY_USAGE",
];
