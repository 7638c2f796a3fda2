use vera_runtime::grpc::{ComposerClient, ContextClient, GuardrailClient};

/// The three services, in this process or elsewhere.
pub struct Services {
    pub context: ContextClient,
    pub composer: ComposerClient,
    pub guardrail: GuardrailClient,
}
