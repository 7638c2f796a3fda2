use vera_runtime::grpc::{ComposerClient, ContextClient, GuardrailClient};

/// The three services, in this process or elsewhere.
pub struct Services {
    pub context: ContextClient,
    pub composer: ComposerClient,
    pub guardrail: GuardrailClient,
}

impl Services {
    pub(crate) fn context(&self) -> &ContextClient {
        &self.context
    }

    pub(crate) fn composer(&self) -> &ComposerClient {
        &self.composer
    }

    pub(crate) fn guardrail(&self) -> &GuardrailClient {
        &self.guardrail
    }
}
