//! The NVCF and NVCT APIs for telemetry endpoints, functions and tasks.
