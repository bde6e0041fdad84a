//! NVIDIA's DCGM exporter, with its default fields and the profiling fields that BYOO allows.

use crate::cluster::activity::Activity;
use crate::cluster::gpu::{GPUS_PER_NODE, Node, Share};
use crate::cluster::objects::{PodId, jitter, uuid_of};
use crate::cluster::page::{Labels, Page, with};
use crate::cluster::{Cluster, GpuModel};

const RESERVED_MIB: f64 = 608.0;

pub fn write(page: &mut Page, cluster: &Cluster, node: &Node, shows: impl Fn(PodId) -> bool) {
    for index in 0..node.gpus.len().max(GPUS_PER_NODE) {
        let uuid = format!("GPU-{}", uuid_of((cluster.seed, &node.name, index)));
        let (number, device) = (index.to_string(), format!("nvidia{index}"));
        let bus = format!("00000000:{:02X}:00.0", 0x13 + index * 0x10);
        let hardware = [
            ("gpu", &*number),
            ("UUID", &uuid),
            ("pci_bus_id", &bus),
            ("device", &device),
            ("modelName", node.model.datasheet().name),
        ];
        let host = [("hostname", &*node.name), ("DCGM_FI_DRIVER_VERSION", "580.105.08")];
        let Some(shares) = node.gpus.get(index) else {
            let gpu = Gpu { model: node.model, activity: &Activity::default(), share: None };
            gpu.write(page, &with(&hardware, &host), jitter(&uuid));
            continue;
        };
        for share in shares.iter().filter(|share| shows(share.pod)) {
            let (tenant, pod) = cluster.pod(share.pod);
            let mut labels = hardware.to_vec();
            if let Some(slice) = share.slice {
                labels.extend([("GPU_I_PROFILE", slice.profile), ("GPU_I_ID", slice.id)]);
            }
            labels.extend(host);
            let idle = Activity::default();
            let activity = if pod.is_deleted { &idle } else { &tenant.activity };
            if !pod.is_deleted {
                let container = pod.containers[0].name;
                labels.extend([
                    ("container", container),
                    ("namespace", &pod.namespace),
                    ("pod", &pod.name),
                ]);
            }
            let gpu = Gpu { model: node.model, activity, share: Some(share) };
            gpu.write(page, &labels, jitter((&uuid, share.slice.map(|slice| slice.id))));
        }
    }
}

struct Gpu<'a> {
    model: GpuModel,
    activity: &'a Activity,
    share: Option<&'a Share>,
}

impl Gpu<'_> {
    fn write(&self, page: &mut Page, labels: &Labels<'_>, jitter: f64) {
        let (sheet, activity) = (self.model.datasheet(), self.activity);
        let slice = self.share.and_then(|share| share.slice);
        let (load, heat) = (activity.load * jitter, activity.heat * jitter);
        let between = |(idle, busy): (f64, f64), level: f64| idle + (busy - idle) * level;
        let awake = if load > 0.0 { 1.0 } else { 0.0 };
        let memory =
            (sheet.memory_mib * slice.map_or(1.0, |slice| slice.fraction)).floor() - RESERVED_MIB;
        let used = if self.share.is_some() { (memory * (0.6 + 0.3 * load)).round() } else { 0.0 };
        let celsius = between(sheet.celsius, heat).round();
        let has_hbm = self.model != GpuModel::L40S;
        let encoding = if has_hbm { 0.0 } else { (activity.open_sessions() * 18.0).min(100.0) };

        let mut gauge = |name, value| page.gauge(name, labels, value);
        gauge("DCGM_FI_DEV_SM_CLOCK", between(sheet.sm_mhz, awake));
        gauge("DCGM_FI_DEV_MEM_CLOCK", between(sheet.memory_mhz, awake));
        gauge("DCGM_FI_DEV_MEMORY_TEMP", if has_hbm { celsius + 6.0 } else { 0.0 });
        gauge("DCGM_FI_DEV_GPU_TEMP", celsius);
        gauge("DCGM_FI_DEV_POWER_USAGE", between(sheet.watts, load) + 20.0 * (jitter - 0.95));
        // A GPU in MIG mode has no utilisation figures.
        if slice.is_none() {
            gauge("DCGM_FI_DEV_GPU_UTIL", (100.0 * load).ceil());
            gauge("DCGM_FI_DEV_MEM_COPY_UTIL", (45.0 * load).ceil());
            gauge("DCGM_FI_DEV_ENC_UTIL", encoding);
            gauge("DCGM_FI_DEV_DEC_UTIL", 0.0);
        }
        gauge("DCGM_FI_DEV_FB_FREE", memory - used);
        gauge("DCGM_FI_DEV_FB_USED", used);
        gauge("DCGM_FI_DEV_FB_RESERVED", RESERVED_MIB);
        gauge("DCGM_FI_PROF_GR_ENGINE_ACTIVE", 0.98 * load);
        gauge("DCGM_FI_PROF_SM_ACTIVE", 0.85 * load);
        gauge("DCGM_FI_PROF_SM_OCCUPANCY", 0.3 * load);
        gauge("DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", 0.55 * load);
        gauge("DCGM_FI_PROF_DRAM_ACTIVE", 0.4 * load);
        gauge("DCGM_FI_PROF_PCIE_TX_BYTES", (between((2e4, 4e8), load) * jitter).round());
        gauge("DCGM_FI_PROF_PCIE_RX_BYTES", (between((9e4, 2e9), load) * jitter).round());
        if has_hbm && slice.is_none() {
            gauge("DCGM_FI_PROF_NVLINK_TX_BYTES", (6.1e9 * load).round());
            gauge("DCGM_FI_PROF_NVLINK_RX_BYTES", (5.9e9 * load).round());
        }

        let (idle, busy) = sheet.watts;
        let joules =
            idle * activity.usage.seconds + (busy - idle) * activity.usage.busy_seconds * jitter;
        page.counter("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", labels, joules * 1e3);
        page.counter("DCGM_FI_DEV_PCIE_REPLAY_COUNTER", labels, 0.0);
        let no_error = with(labels, &[("err_code", "0"), ("err_msg", "No Error")]);
        page.gauge("DCGM_FI_DEV_XID_ERRORS", &no_error, 0.0);
    }
}
