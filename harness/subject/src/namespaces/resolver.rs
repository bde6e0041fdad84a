//! A pod's name server. Each host that the gateway answers for gets an address of its own, on the
//! harness's end of the pod's cable, so a client that ignores proxies reaches its vendor too.

use std::collections::{HashMap, HashSet};
use std::io;
use std::net::Ipv4Addr;

use byoo_mocks::gateway::Gateway;
use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord, TYPE};
use tokio::net::{TcpListener, UdpSocket};

use super::netlink::Netlink;

/// The last byte of the first host's address. The cable's two ends come before it.
const FIRST_HOST: usize = 3;

pub struct Resolver {
    gateway: Gateway,
    /// The harness's end of the cable, and its address.
    interface: (String, Ipv4Addr),
    addresses: HashMap<String, Ipv4Addr>,
    listening: HashSet<(Ipv4Addr, u16)>,
}

impl Resolver {
    pub fn new(gateway: Gateway, interface: String, address: Ipv4Addr) -> Self {
        let (addresses, listening) = Default::default();
        Self { gateway, interface: (interface, address), addresses, listening }
    }

    pub async fn serve(mut self, socket: UdpSocket) {
        let mut buffer = [0; 1500];
        while let Ok((size, client)) = socket.recv_from(&mut buffer).await {
            if let Some(reply) = self.answer(&buffer[..size]).await {
                socket.send_to(&reply, client).await.ok();
            }
        }
    }

    async fn answer(&mut self, query: &[u8]) -> Option<Vec<u8>> {
        let query = Packet::parse(query).ok()?;
        let question = query.questions.first()?.clone();
        let mut reply = Packet::new_reply(query.id());
        reply.set_flags(PacketFlag::AUTHORITATIVE_ANSWER | PacketFlag::RECURSION_AVAILABLE);
        match self.address_of(&question.qname.to_string().to_ascii_lowercase()).await {
            Ok(Some(address)) if question.qtype == QTYPE::TYPE(TYPE::A) => {
                let data = RData::A(address.into());
                reply.answers.push(ResourceRecord::new(
                    question.qname.clone(),
                    CLASS::IN,
                    60,
                    data,
                ));
            }
            Ok(Some(_)) => {}
            Ok(None) => *reply.rcode_mut() = RCODE::NameError,
            Err(_) => *reply.rcode_mut() = RCODE::ServerFailure,
        }
        reply.questions.push(question);
        reply.build_bytes_vec().ok()
    }

    /// Where the gateway now listens for `host`, unless it does not answer for it.
    async fn address_of(&mut self, host: &str) -> io::Result<Option<Ipv4Addr>> {
        let ports = self.gateway.look_up(host);
        if ports.is_empty() {
            return Ok(None);
        }
        if !self.addresses.contains_key(host) {
            let (interface, [a, b, c, _]) = (&self.interface.0, self.interface.1.octets());
            let last = u8::try_from(FIRST_HOST + self.addresses.len()).map_err(io::Error::other)?;
            let address = Ipv4Addr::new(a, b, c, last);
            Netlink::open()?.add_address(interface, address)?;
            self.addresses.insert(host.into(), address);
        }
        let address = self.addresses[host];
        for port in ports.into_iter().filter(|&port| self.listening.insert((address, port))) {
            self.gateway.serve_directly(host, port, TcpListener::bind((address, port)).await?)?;
        }
        Ok(Some(address))
    }
}
