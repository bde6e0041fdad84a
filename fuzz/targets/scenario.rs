//! Any scenario file gives cases, or diagnostics that can be shown.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // With no slash or escape, a file that it refers to can only be in its own empty folder.
    let bytes: Vec<_> = bytes.iter().copied().filter(|byte| !b"/\\".contains(byte)).collect();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scenario.yaml");
    std::fs::write(&path, bytes).unwrap();
    if let Err(diagnostics) = byoo_scenario::load(&path) {
        assert!(!diagnostics.to_string().is_empty());
    }
});
