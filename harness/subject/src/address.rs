//! Gives each pod a loopback address of its own, so that cases run side by side on the real ports.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, TcpListener};
use std::time::Duration;

/// Whoever listens on this port of an address owns the address, in this process or another.
const LOCK_PORT: u16 = 14356;

/// A claim on a loopback address. Dropping it frees the address.
pub struct PodAddress {
    ip: IpAddr,
    _lock: TcpListener,
}

impl PodAddress {
    /// Claims a free address. Where only 127.0.0.1 exists, it waits its turn.
    pub async fn claim() -> io::Result<Self> {
        loop {
            let [b, c, d] = [1..255, 0..255, 1..255].map(rand::random_range::<u8, _>);
            let claimed = match Self::lock(Ipv4Addr::new(127, b, c, d)) {
                Err(error) if error.kind() == ErrorKind::AddrNotAvailable => {
                    Self::lock(Ipv4Addr::LOCALHOST)
                }
                claimed => claimed,
            };
            match claimed {
                Err(error) if error.kind() == ErrorKind::AddrInUse => {
                    tokio::time::sleep(Duration::from_millis(50)).await;
                }
                claimed => return claimed,
            }
        }
    }

    fn lock(ip: Ipv4Addr) -> io::Result<Self> {
        Ok(Self { ip: ip.into(), _lock: TcpListener::bind((ip, LOCK_PORT))? })
    }

    /// The address.
    pub fn ip(&self) -> IpAddr {
        self.ip
    }
}
