//! However the harness ends, it leaves no child process and no secret behind.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use sysinfo::{ProcessStatus, ProcessesToUpdate, System};

use crate::support::{BYOO, Folder, eventually};

fn is_alive(pid: u32) -> bool {
    let (mut system, pid) = (System::new().unwrap(), sysinfo::Pid::from_u32(pid));
    system.refresh_processes(ProcessesToUpdate::Some(&[pid]), true);
    system.process(pid).is_some_and(|process| process.status() != ProcessStatus::Zombie)
}

#[test]
fn neither_ctrl_c_nor_a_kill_leaves_anything_behind() {
    for signal in [Signal::INT, Signal::KILL] {
        let (folder, temporary) = (Folder::new(), Folder::new());
        folder.write(
            "long.yaml",
            "telemetry: [provider: SPLUNK]\nsteps: [wait: { for: 50s }]\nexpect: [delivered: {}]",
        );
        // The collector is a grandchild, as it is behind a script that does not `exec`.
        let pids = folder.path().join("pids").display().to_string();
        let subject = folder.running_subject("wrapper", &format!("'{BYOO}' collector \"$@\" &\nsleep 0.1\necho $$ $! >'{pids}.new' && mv '{pids}.new' '{pids}'\nwait"));
        let mut command = folder.command(&["run", "long.yaml", "--subject", &subject]);
        let mut harness = command
            .env("TMPDIR", temporary.path())
            .process_group(0)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();

        let children = eventually("the subject starts", || std::fs::read_to_string(&pids).ok());
        let children: Vec<u32> =
            children.split_whitespace().map(|pid| pid.parse().unwrap()).collect();
        let files = || {
            walkdir::WalkDir::new(temporary.path())
                .min_depth(1)
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
        };
        assert!(children.iter().all(|&pid| is_alive(pid)));
        assert!(
            files().iter().any(|file| file.file_name() == "splunk-0"),
            "the secret file is there"
        );

        // A terminal signals its whole foreground group.
        kill_process_group(Pid::from_child(&harness), signal).unwrap();
        harness.wait().unwrap();
        eventually("nothing is left", || {
            (files().is_empty() && !children.iter().any(|&pid| is_alive(pid))).then_some(())
        });
    }
}
