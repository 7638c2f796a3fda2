//! The four commands that each run one part, over the network.

use std::net::SocketAddr;

use anyhow::{Result, anyhow};
use vera_gateway::Services;
use vera_llm::Llm;
use vera_proto::{
    composer_service_server::ComposerServiceServer, context_service_server::ContextServiceServer,
    guardrail_service_server::GuardrailServiceServer,
};
use vera_runtime::{
    Shutdown,
    grpc::{self, ComposerClient, ContextClient, GuardrailClient, Link, MESSAGE_LIMIT, Server},
    web,
};

use crate::{
    settings::Storage,
    stack::{self, GRACE, Running},
};

const CONTEXT: &str = "127.0.0.1:50051";
const COMPOSER: &str = "127.0.0.1:50052";
const GUARDRAIL: &str = "127.0.0.1:50053";

#[derive(clap::Args)]
pub struct Gateway {
    /// The context service. Every address that the name resolves to is used
    #[arg(long, env = "VERA_CONTEXT_ADDR", default_value = CONTEXT, value_name = "HOST:PORT", value_parser = host_and_port)]
    context_addr: String,
    /// The composer service
    #[arg(long, env = "VERA_COMPOSER_ADDR", default_value = COMPOSER, value_name = "HOST:PORT", value_parser = host_and_port)]
    composer_addr: String,
    /// The guardrail service
    #[arg(long, env = "VERA_GUARDRAIL_ADDR", default_value = GUARDRAIL, value_name = "HOST:PORT", value_parser = host_and_port)]
    guardrail_addr: String,
    #[command(flatten)]
    token: Token,
    #[command(flatten)]
    settings: vera_gateway::Settings,
    #[command(flatten)]
    connections: vera_gateway::ConnectionSettings,
}

#[derive(clap::Args)]
#[command(mut_arg("listen", |arg| arg.required(false).default_value(CONTEXT)))]
pub struct Context {
    #[command(flatten)]
    port: Port,
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    settings: vera_context::Settings,
}

#[derive(clap::Args)]
#[command(mut_arg("listen", |arg| arg.required(false).default_value(COMPOSER)))]
pub struct Composer {
    #[command(flatten)]
    port: Port,
    #[command(flatten)]
    settings: vera_composer::Settings,
    #[command(flatten)]
    llm: vera_llm::Settings,
}

#[derive(clap::Args)]
#[command(mut_arg("listen", |arg| arg.required(false).default_value(GUARDRAIL)))]
pub struct Guardrail {
    #[command(flatten)]
    port: Port,
    #[command(flatten)]
    settings: vera_guardrail::Settings,
    #[command(flatten)]
    llm: vera_llm::Settings,
}

#[derive(clap::Args)]
struct Port {
    /// The address to serve gRPC and /metrics on
    #[arg(long, env = "VERA_LISTEN", value_name = "IP:PORT")]
    listen: SocketAddr,
    #[command(flatten)]
    token: Token,
}

#[derive(clap::Args)]
struct Token {
    /// The secret that the gateway and the services share. Needed off loopback
    #[arg(long, env = "VERA_SERVICE_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    service_token: Option<String>,
}

impl Gateway {
    pub fn problems(&self) -> Vec<String> {
        [self.settings.problems(), self.connections.problems(), self.token.problems()].concat()
    }

    pub async fn run(self) -> Result<()> {
        let (signal, links) = (Shutdown::signal()?, Shutdown::default());
        let link = |address| Link::to(address, self.token.service_token.as_deref(), &links);
        let (context, composer, guardrail) =
            tokio::join!(link(&self.context_addr), link(&self.composer_addr), link(&self.guardrail_addr));
        let services = Services {
            context: ContextClient::Remote(context),
            composer: ComposerClient::Remote(composer),
            guardrail: GuardrailClient::Remote(guardrail),
        };
        let settings = vera_gateway::Settings { connections: self.connections.open()?, ..self.settings };
        let running = Running::start(settings, services)?;
        stack::announce("The gateway", running.address)?;
        signal.await;
        running.stop().await;
        links.finish(GRACE).await;
        Ok(())
    }
}

impl Context {
    pub fn problems(&self) -> Vec<String> {
        [self.port.problems(), self.storage.problems()].concat()
    }

    pub async fn run(self) -> Result<()> {
        let service = ContextServiceServer::new(vera_context::Context::new(self.storage.open().await?, &self.settings));
        self.port.serve("The context service", service.max_decoding_message_size(MESSAGE_LIMIT)).await
    }
}

impl Composer {
    pub fn problems(&self) -> Vec<String> {
        [self.port.problems(), self.llm.problems()].concat()
    }

    pub async fn run(self) -> Result<()> {
        let service =
            ComposerServiceServer::new(vera_composer::Composer::new(&self.settings)?.with_model(Llm::new(&self.llm)?));
        self.port.serve("The composer", service.max_decoding_message_size(MESSAGE_LIMIT)).await
    }
}

impl Guardrail {
    pub fn problems(&self) -> Vec<String> {
        [self.port.problems(), self.llm.problems()].concat()
    }

    pub async fn run(self) -> Result<()> {
        let service = GuardrailServiceServer::new(
            vera_guardrail::Guardrail::new(&self.settings)?.with_model(Llm::new(&self.llm)?),
        );
        self.port.serve("The guardrail", service.max_decoding_message_size(MESSAGE_LIMIT)).await
    }
}

impl Port {
    fn problems(&self) -> Vec<String> {
        let mut problems = self.token.problems();
        if self.token.service_token.is_none() && !self.listen.ip().is_loopback() {
            problems.push(format!("--listen {} is open to other machines, so it needs --service-token", self.listen));
        }
        problems
    }

    async fn serve(self, part: &str, service: impl Server) -> Result<()> {
        let (signal, shutdown, listener) = (Shutdown::signal()?, Shutdown::default(), stack::bind(self.listen)?);
        stack::announce(part, listener.local_addr()?)?;
        let serving = shutdown.spawn(grpc::serve(service, listener, self.token.service_token, shutdown.clone()));
        tokio::select! {
            stopped = serving => return stopped?.map_err(|error| anyhow!(error)),
            () = signal => shutdown.finish(GRACE).await,
        }
        Ok(())
    }
}

impl Token {
    fn problems(&self) -> Vec<String> {
        self.service_token.iter().filter_map(|token| web::unusable("--service-token", token)).collect()
    }
}

fn host_and_port(address: &str) -> Result<String, &'static str> {
    match address.rsplit_once(':') {
        Some((host, port)) if !host.is_empty() && !host.contains('/') && port.parse::<u16>().is_ok() => {
            Ok(address.into())
        }
        _ => Err("must be a host and a port, such as composer:50052"),
    }
}
