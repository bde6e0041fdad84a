//! GPUs, and the nodes that hold them.

use byoo_contract::named_enum;

use super::objects::PodId;

pub const GPUS_PER_NODE: usize = 8;

named_enum! {
    /// A kind of GPU.
    pub enum GpuModel {
        /// 80 GB of HBM3, with NVLink and MIG.
        H100 = "H100",
        /// 80 GB, SXM4, with NVLink and MIG.
        A100 = "A100",
        /// 48 GB, PCIe only, with video encoders.
        L40S = "L40S",
    }
}

/// What a model reports. Pairs are the readings when idle and when fully busy.
pub struct Datasheet {
    pub name: &'static str,
    pub memory_mib: f64,
    pub watts: (f64, f64),
    pub celsius: (f64, f64),
    pub sm_mhz: (f64, f64),
    pub memory_mhz: (f64, f64),
}

impl GpuModel {
    pub(super) const fn datasheet(self) -> Datasheet {
        match self {
            Self::H100 => Datasheet {
                name: "NVIDIA H100 80GB HBM3",
                memory_mib: 81_559.0,
                watts: (70.0, 660.0),
                celsius: (28.0, 52.0),
                sm_mhz: (345.0, 1980.0),
                memory_mhz: (2619.0, 2619.0),
            },
            Self::A100 => Datasheet {
                name: "NVIDIA A100-SXM4-80GB",
                memory_mib: 81_920.0,
                watts: (62.0, 390.0),
                celsius: (29.0, 62.0),
                sm_mhz: (210.0, 1410.0),
                memory_mhz: (1593.0, 1593.0),
            },
            Self::L40S => Datasheet {
                name: "NVIDIA L40S",
                memory_mib: 46_068.0,
                watts: (30.0, 285.0),
                celsius: (30.0, 62.0),
                sm_mhz: (210.0, 2520.0),
                memory_mhz: (405.0, 9000.0),
            },
        }
    }
}

/// A machine with one model of GPU.
#[derive(Debug)]
pub struct Node {
    pub name: String,
    pub address: String,
    pub model: GpuModel,
    /// The allocated GPUs, by index. The rest of the node's are idle.
    pub gpus: Vec<Vec<Share>>,
    pub pods: Vec<PodId>,
}

/// A whole GPU or one MIG slice, and the pod that has it.
#[derive(Debug, Clone, Copy)]
pub struct Share {
    pub pod: PodId,
    pub slice: Option<Slice>,
}

/// One MIG instance.
#[derive(Debug, Clone, Copy)]
pub struct Slice {
    pub profile: &'static str,
    pub id: &'static str,
    /// Its share of the GPU's memory.
    pub fraction: f64,
}

/// Two slices that differ in nothing but their id, and a third for someone else.
pub const SLICES: [Slice; 3] = [
    Slice { profile: "2g.20gb", id: "3", fraction: 0.25 },
    Slice { profile: "2g.20gb", id: "4", fraction: 0.25 },
    Slice { profile: "3g.40gb", id: "2", fraction: 0.5 },
];
