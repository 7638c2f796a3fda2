//! Starting the parts, and stopping them in order.

use std::{
    io::{self, Write},
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    num::NonZeroU16,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context as _, Result};
use tokio::net::{TcpListener, TcpSocket};
use vera_composer::Composer;
use vera_context::{Context, store::Store};
use vera_gateway::Services;
use vera_guardrail::Guardrail;
use vera_judge::bot::Bot;
use vera_llm::Llm;
use vera_runtime::{
    Shutdown,
    grpc::{ComposerClient, ContextClient, GuardrailClient},
    web,
};

use crate::settings::{self, Writing};

/// How long each stage of a shutdown may take.
pub const GRACE: Duration = Duration::from_secs(12);

/// All three services in this process.
pub fn in_process(store: Store, policy: &vera_context::Settings, writing: &Writing) -> Result<Services> {
    let llm = Llm::new(&writing.llm)?;
    Ok(Services {
        context: ContextClient::Local(Arc::new(Context::new(store, policy))),
        composer: ComposerClient::Local(Arc::new(Composer::new(&writing.composer)?.with_model(llm.clone()))),
        guardrail: GuardrailClient::Local(Arc::new(Guardrail::new(&writing.guardrail)?.with_model(llm))),
    })
}

pub fn bind(address: SocketAddr) -> Result<TcpListener> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        // The usual backlog of 128 drops connections when a crowd arrives at once.
        socket.listen(4096)
    };
    listen().with_context(|| format!("cannot listen on {address}; choose another address with --listen"))
}

/// The line that tells a person, or a script, that a part is ready and where.
pub fn announce(part: &str, address: SocketAddr) -> io::Result<()> {
    writeln!(io::stdout(), "{part} is listening on http://{address}")
}

/// A gateway that is serving.
pub struct Running {
    pub address: SocketAddr,
    api_key: Option<String>,
    requests: Shutdown,
    workers: Shutdown,
}

impl Running {
    pub fn start(settings: vera_gateway::Settings, services: Services) -> Result<Self> {
        let listener = bind(settings.listen)?;
        let (requests, workers) = (Shutdown::default(), Shutdown::default());
        let running = Self { address: listener.local_addr()?, api_key: settings.api_key.clone(), requests, workers };
        let router = vera_gateway::start(settings, services, &running.requests, &running.workers);
        running.requests.spawn(web::serve(listener, router, running.requests.clone()));
        Ok(running)
    }

    /// A client for this gateway.
    pub fn bot(&self) -> Result<Bot> {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        // The gateway's own deadline answers first.
        Ok(Bot::new(&format!("http://{address}"), self.api_key.clone())?.with_timeout(Duration::from_hours(24)))
    }

    /// Stops taking requests, finishes those in progress, then lets the workers store what they hold.
    pub async fn stop(self) {
        self.requests.finish(GRACE).await;
        self.workers.finish(GRACE).await;
    }
}

/// The settings of a Vera that one command starts for itself.
#[derive(clap::Args)]
pub struct Private {
    /// How long each request may take
    #[arg(long, env = "VERA_DEADLINE_SECONDS", default_value = "10", value_name = "SECONDS")]
    deadline_seconds: NonZeroU16,
    #[command(flatten)]
    pub writing: Writing,
}

impl Private {
    /// On a throw-away store and a free port, behind a key of its own, with no frequency cap.
    pub fn start(&self) -> Result<Running> {
        let gateway = vera_gateway::Settings {
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            api_key: Some(format!("{:032x}", fastrand::u128(..))),
            deadline_seconds: self.deadline_seconds,
            ..settings::defaults()?
        };
        let policy = vera_context::Settings { no_frequency_cap: true, ..settings::defaults()? };
        Running::start(gateway, in_process(Store::throw_away()?, &policy, &self.writing)?)
    }
}
