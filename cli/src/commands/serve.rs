use anyhow::Result;
use vera_context::store::Store;
use vera_runtime::Shutdown;

use crate::{
    settings::{Storage, Writing},
    stack::{self, Running},
};

#[derive(clap::Args)]
pub struct Serve {
    /// Serve only the challenge's six routes, with no key needed and no frequency cap, from a throw-away store
    #[arg(long, env = "VERA_CHALLENGE")]
    challenge: bool,
    #[command(flatten)]
    gateway: vera_gateway::Settings,
    #[command(flatten)]
    connections: vera_gateway::ConnectionSettings,
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    policy: vera_context::Settings,
    #[command(flatten)]
    writing: Writing,
}

impl Serve {
    pub fn problems(&self) -> Vec<String> {
        let mut problems = [self.gateway().problems(), self.storage.problems(), self.writing.llm.problems()].concat();
        if self.challenge && self.storage.redis_url.is_some() {
            problems.push("--challenge lets anyone wipe the store, so it refuses --redis-url".into());
        }
        if !self.challenge {
            problems.extend(self.connections.problems());
        }
        problems
    }

    pub async fn run(mut self) -> Result<()> {
        let signal = Shutdown::signal()?;
        self.policy.no_frequency_cap |= self.challenge;
        if !self.challenge {
            self.gateway.connections = self.connections.open()?;
        }
        let store = if self.challenge { Store::throw_away()? } else { self.storage.open().await? };
        let running = Running::start(self.gateway(), stack::in_process(store, &self.policy, &self.writing)?)?;
        stack::announce("Vera", running.address)?;
        signal.await;
        running.stop().await;
        Ok(())
    }

    fn gateway(&self) -> vera_gateway::Settings {
        let mut gateway = vera_gateway::Settings { challenge: self.challenge, ..self.gateway.clone() };
        gateway.identity.model_name = gateway.identity.model_name.or_else(|| self.writing.llm.llm_model.clone());
        gateway
    }
}
