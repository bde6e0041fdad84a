//! Sets up network interfaces.

use std::io;
use std::net::Ipv4Addr;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};

use netlink_packet_core::{NLM_F_ACK, NLM_F_CREATE, NLM_F_REQUEST, NetlinkMessage, NetlinkPayload};
use netlink_packet_route::address::{AddressAttribute, AddressMessage};
use netlink_packet_route::link::{
    InfoData, InfoKind, InfoVeth, LinkAttribute, LinkFlags, LinkInfo, LinkMessage,
};
use netlink_packet_route::{AddressFamily, RouteNetlinkMessage};
use rustix::net::netdevice::name_to_index;
use rustix::net::{RecvFlags, SendFlags, SocketFlags, SocketType, recv, send, socket_with};

/// A connection to the network namespace of the thread that opened it.
pub struct Netlink(OwnedFd);

impl Netlink {
    pub fn open() -> io::Result<Self> {
        let family = rustix::net::AddressFamily::NETLINK;
        Ok(Self(socket_with(family, SocketType::RAW, SocketFlags::CLOEXEC, None)?))
    }

    /// Makes a pair of interfaces that are joined by a cable, with the end `peer` in `namespace`.
    pub fn add_veth(&self, name: &str, peer: &str, namespace: BorrowedFd) -> io::Result<()> {
        let mut peer = link(peer);
        peer.attributes.push(LinkAttribute::NetNsFd(namespace.as_raw_fd()));
        let info = vec![
            LinkInfo::Kind(InfoKind::Veth),
            LinkInfo::Data(InfoData::Veth(InfoVeth::Peer(peer))),
        ];
        let mut own = link(name);
        own.attributes.push(LinkAttribute::LinkInfo(info));
        self.request(RouteNetlinkMessage::NewLink(own))
    }

    pub fn set_up(&self, interface: &str) -> io::Result<()> {
        let mut link = link(interface);
        (link.header.flags, link.header.change_mask) = (LinkFlags::Up, LinkFlags::Up);
        self.request(RouteNetlinkMessage::SetLink(link))
    }

    /// Gives `interface` one more address in a subnet of 256.
    pub fn add_address(&self, interface: &str, address: Ipv4Addr) -> io::Result<()> {
        let mut message = AddressMessage::default();
        message.header.family = AddressFamily::Inet;
        message.header.prefix_len = 24;
        message.header.index = name_to_index(&self.0, interface)?;
        message.attributes.push(AddressAttribute::Local(address.into()));
        self.request(RouteNetlinkMessage::NewAddress(message))
    }

    fn request(&self, message: RouteNetlinkMessage) -> io::Result<()> {
        let mut message = NetlinkMessage::from(message);
        message.header.flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE;
        message.finalize();
        let mut buffer = vec![0; 4096];
        message.serialize(&mut buffer);
        send(&self.0, &buffer[..message.buffer_len()], SendFlags::empty())?;
        let (size, _) = recv(&self.0, &mut buffer[..], RecvFlags::empty())?;
        let reply = NetlinkMessage::<RouteNetlinkMessage>::deserialize(&buffer[..size]);
        match reply.map_err(io::Error::other)?.payload {
            NetlinkPayload::Error(error) if error.code.is_some() => Err(error.to_io()),
            _ => Ok(()),
        }
    }
}

fn link(name: &str) -> LinkMessage {
    let mut link = LinkMessage::default();
    link.attributes.push(LinkAttribute::IfName(name.into()));
    link
}
