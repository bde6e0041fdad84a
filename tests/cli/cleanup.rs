//! However the harness ends, it leaves no child process and no secret behind.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::support::{BYOO, Folder, eventually};

/// The processes whose command line names a file in `folder`. A zombie has no command line.
fn processes_in(folder: &Folder) -> Vec<Pid> {
    let all = std::fs::read_dir("/proc").unwrap().flatten().filter_map(|process| {
        let id = Pid::from_raw(process.file_name().to_str()?.parse().ok()?)?;
        let words = std::fs::read_to_string(process.path().join("cmdline")).ok()?;
        words.contains(folder.path().to_str()?).then_some(id)
    });
    all.collect()
}

fn end_a_run(flags: &[&str], end: fn(Pid, &[Pid])) {
    let (folder, temporary) = (Folder::new(), Folder::new());
    let scenario =
        "telemetry: [provider: SPLUNK]\nsteps: [wait: { for: 50s }]\nexpect: [delivered: {}]";
    folder.write("long.yaml", scenario);
    // The collector is a grandchild, and has left its process group as a daemon would.
    let body =
        format!("setsid '{BYOO}' collector \"$@\" &\nls \"$ESS_SECRETS_PATH\" >started\nwait");
    let subject = folder.running_subject("wrapper", &body);
    let mut command =
        folder.command(&[&["run", "long.yaml", "--subject", &subject], flags].concat());
    command.env("TMPDIR", temporary.path()).process_group(0).stdout(Stdio::null());
    let mut harness = command.spawn().unwrap();

    // The reaper, the wrapper and the collector.
    let children = eventually("the subject runs, with its secret", || {
        let secrets = std::fs::read_to_string(folder.path().join("started")).ok()?;
        Some(processes_in(&temporary)).filter(|all| all.len() >= 3 && secrets.contains("splunk-0"))
    });
    end(Pid::from_child(&harness), &children);
    harness.wait().unwrap();
    eventually("nothing is left", || {
        let has_files = std::fs::read_dir(temporary.path()).unwrap().next().is_some();
        (!has_files && processes_in(&temporary).is_empty()).then_some(())
    });
}

#[test]
fn no_signal_leaves_anything_behind_with_or_without_namespaces() {
    for flags in [&[][..], &["--no-namespaces"]] {
        // A terminal signals its foreground group, and a service manager every process. SIGINT
        // would not do here, since a background job inherits an order to ignore it.
        end_a_run(flags, |harness, _| kill_process_group(harness, Signal::TERM).unwrap());
        end_a_run(flags, |harness, _| kill_process_group(harness, Signal::KILL).unwrap());
        end_a_run(flags, |harness, children| {
            for &process in children.iter().chain([&harness]) {
                kill_process(process, Signal::TERM).ok();
            }
        });
    }
}
