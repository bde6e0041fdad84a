//! The network, mount and PID namespaces of one pod.
//!
//! A namespace belongs to a thread, so a short-lived thread enters them for whatever must happen
//! inside, such as starting a process. That process is then an ordinary child of the harness.

use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::{AtomicU16, Ordering};

use byoo_mocks::gateway::Gateway;
use rustix::mount::{MountFlags, mount, mount_bind};
use rustix::thread::{UnshareFlags, move_into_link_name_space};
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream, UdpSocket};
use tokio::process::Child;
use tokio::runtime::Handle;
use tokio_util::task::AbortOnDropHandle;

use super::mounts;
use super::netlink::Netlink;
use super::resolver::Resolver;
use crate::command::own_command;

const POD_INTERFACE: &str = "eth0";
/// 100.64.0.0/10 has this many subnets of 256 addresses. Few configs name an address in it.
const SUBNETS: u16 = 1 << 14;

/// The namespaces last as long as this does. Every process in them ends with it, or with the
/// harness, however that ends.
pub struct Sandbox {
    /// The first process of the PID namespace. When it exits, the kernel kills the rest.
    pause: Child,
    /// The network, PID and mount namespaces.
    namespaces: [File; 3],
    /// The harness's end of the cable.
    interface: String,
    subnet: [u8; 3],
    name_server: Option<AbortOnDropHandle<()>>,
}

#[expect(deprecated, reason = "only unsharing the descriptor table is unsound, and no caller does")]
pub fn unshare(flags: UnshareFlags) -> io::Result<()> {
    Ok(rustix::thread::unshare(flags)?)
}

/// Runs `task` on a thread whose namespaces no other code will ever see.
fn on_own_thread<T: Send>(task: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    let runtime = Handle::current();
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, || {
            let _context = runtime.enter();
            task()
        });
        thread?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// What the first process of a pod does: it gives the pod a `/proc`, and waits for its input to end.
pub fn pause() -> io::Result<()> {
    mount(
        "proc",
        "/proc",
        "proc",
        MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC,
        None,
    )?;
    io::stdout().write_all(b"\n")?;
    io::stdin().read_to_end(&mut Vec::new()).map(drop)
}

impl Sandbox {
    /// New namespaces, with a cable to the harness's and no route beyond it.
    pub async fn create() -> io::Result<Self> {
        static NEXT: AtomicU16 = AtomicU16::new(0);
        let number = NEXT.fetch_add(1, Ordering::Relaxed) % SUBNETS;
        let mut command = own_command("pause")?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).kill_on_drop(true);
        let (mut pause, inner) = on_own_thread(|| {
            unshare(UnshareFlags::NEWNET | UnshareFlags::NEWNS | UnshareFlags::NEWPID)?;
            mounts::stop_propagation()?;
            Ok((command.spawn()?, Netlink::open()?))
        })?;
        if let Some(mut ready) = pause.stdout.take() {
            ready.read_u8().await?;
        }
        let open = |kind| File::open(process_folder(&pause).join("ns").join(kind));
        let [high, low] = number.to_be_bytes();
        let sandbox = Self {
            namespaces: [open("net")?, open("pid")?, open("mnt")?],
            pause,
            interface: format!("pod{number}"),
            subnet: [100, 64 + high, low],
            name_server: None,
        };
        let outer = Netlink::open()?;
        outer.add_veth(&sandbox.interface, POD_INTERFACE, sandbox.namespaces[0].as_fd())?;
        outer.add_address(&sandbox.interface, sandbox.address(1))?;
        inner.add_address(POD_INTERFACE, sandbox.ip())?;
        outer.set_up(&sandbox.interface)?;
        inner.set_up(POD_INTERFACE)?;
        inner.set_up("lo")?;
        Ok(sandbox)
    }

    fn address(&self, last: u8) -> Ipv4Addr {
        Ipv4Addr::new(self.subnet[0], self.subnet[1], self.subnet[2], last)
    }

    /// The pod's address.
    pub fn ip(&self) -> Ipv4Addr {
        self.address(2)
    }

    /// Runs `task` inside. A process that it starts stays there.
    pub fn inside<T: Send>(&self, task: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
        let working_folder = std::env::current_dir();
        on_own_thread(|| {
            // Threads share their root folder until they ask not to.
            unshare(UnshareFlags::FS)?;
            for namespace in &self.namespaces {
                move_into_link_name_space(namespace.as_fd(), None)?;
            }
            // Another user's folder, which this process only inherited, stays out of reach.
            working_folder.and_then(std::env::set_current_dir).ok();
            task()
        })
    }

    /// Connects from inside the pod, as its other containers would.
    pub async fn connect(&self, address: SocketAddr) -> io::Result<TcpStream> {
        self.inside(TcpSocket::new_v4)?.connect(address).await
    }

    /// Makes `gateway` the pod's proxy and name server, and gives the proxy's URL. The pod's own
    /// copies of system files go in `scratch`.
    pub fn connect_to(&mut self, gateway: &Gateway, scratch: &Path) -> io::Result<String> {
        let (proxy, names) = self.inside(|| {
            mounts::replace_file("/etc/resolv.conf".as_ref(), "nameserver 127.0.0.1\n", scratch)?;
            // The host's own may name a resolver that listens on a socket file, beyond the pod.
            let sources = "passwd: files\ngroup: files\nhosts: files dns\n";
            mounts::replace_file("/etc/nsswitch.conf".as_ref(), sources, scratch)?;
            mounts::replace_file("/run/nscd/socket".as_ref(), "", scratch)?;
            let proxy = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            Ok((proxy, std::net::UdpSocket::bind((Ipv4Addr::LOCALHOST, 53))?))
        })?;
        proxy.set_nonblocking(true)?;
        names.set_nonblocking(true)?;
        let url = format!("http://{}", proxy.local_addr()?);
        gateway.serve_proxy(TcpListener::from_std(proxy)?)?;
        for port in gateway.ports_of("localhost").into_iter().chain(gateway.ports_of("127.0.0.1")) {
            let socket =
                self.inside(|| std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)))?;
            socket.set_nonblocking(true)?;
            let host = if gateway.ports_of("localhost").contains(&port) {
                "localhost"
            } else {
                "127.0.0.1"
            };
            gateway.serve_directly(host, port, TcpListener::from_std(socket)?)?;
        }
        let resolver = Resolver::new(gateway.clone(), self.interface.clone(), self.address(1));
        let task = tokio::spawn(resolver.serve(UdpSocket::from_std(names)?));
        self.name_server = Some(AbortOnDropHandle::new(task));
        Ok(url)
    }

    /// Makes `path` the pod's own until the pod ends: an empty folder, or a file that is not there.
    pub fn make_private(&self, path: &Path, is_folder: bool, scratch: &Path) -> io::Result<()> {
        let path = std::path::absolute(path)?;
        self.inside(|| mounts::make_private(&path, scratch))?;
        if is_folder { self.inside(|| std::fs::create_dir(&path)) } else { Ok(()) }
    }

    /// Has the pod see `folder` at `path`.
    pub fn mount_folder(&self, folder: &Path, path: &Path, scratch: &Path) -> io::Result<()> {
        self.make_private(path, true, scratch)?;
        self.inside(|| Ok(mount_bind(folder, path)?))
    }

    /// Gives the pod an executable `script` of its own at `path`.
    pub fn install(&self, path: &Path, script: &str, scratch: &Path) -> io::Result<()> {
        self.make_private(path, false, scratch)?;
        self.inside(|| {
            std::fs::write(path, script)?;
            std::fs::set_permissions(path, Permissions::from_mode(0o755))
        })
    }

    /// How often the pod has tried to reach an address to which it has no route.
    pub fn unroutable_attempts(&self) -> u64 {
        let read = |name| std::fs::read_to_string(process_folder(&self.pause).join(name));
        let table = read("net/snmp").unwrap_or_default();
        let mut rows = table.lines().map(str::split_whitespace);
        let mut columns = rows.next().into_iter().flatten().zip(rows.next().into_iter().flatten());
        let count = columns.find(|(name, _)| *name == "OutNoRoutes");
        count.and_then(|(_, count)| count.parse().ok()).unwrap_or(0)
    }
}

fn process_folder(process: &Child) -> PathBuf {
    format!("/proc/{}", process.id().unwrap_or_default()).into()
}
