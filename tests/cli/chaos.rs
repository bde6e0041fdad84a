//! `byoo run --chaos`.

use crate::support::{BYOO, Folder};

#[test]
fn drawn_schedules_pass_on_the_embedded_subject() {
    Folder::new().byoo(&["run", "--chaos", "12"]).exits(0).says(&["12 passed"]);
}

#[test]
fn a_failing_schedule_shrinks_to_one_fault_that_fails_the_same_way() {
    let folder = Folder::new();
    let subject = folder.script_subject(
        "never-retries",
        &format!("sed -i.bak 's/initial_interval: 200ms/enabled: false/' \"$2\"\nexec '{BYOO}' collector \"$@\""),
    );
    let run = |args: &[&str]| {
        folder
            .byoo(&[&["run", "--subject", &subject, "--format", "json"], args].concat())
            .exits(1)
            .json()
    };
    let drawn = run(&["--chaos", "12", "--case", "chaos/0"]);
    let file = "chaos-0-seed-1.yaml";
    assert!(drawn["cases"][0]["replay"].as_str().unwrap().contains(file));

    let minimal = folder.read(file);
    assert_eq!(minimal.matches("fault: fired").count(), 1, "{minimal}");
    assert!(minimal.contains("items: 1\n"), "{minimal}");
    assert_eq!(
        run(&[file])["cases"][0]["findings"][0]["outcome"],
        drawn["cases"][0]["findings"][0]["outcome"]
    );
}
