use vera_proto::{
    composer_service_client::ComposerServiceClient, context_service_client::ContextServiceClient,
    guardrail_service_client::GuardrailServiceClient,
};
use vera_runtime::grpc::{Link, MESSAGE_LIMIT};

/// The three services, in this process or elsewhere.
pub struct Services {
    pub context: Link,
    pub composer: Link,
    pub guardrail: Link,
}

impl Services {
    pub(crate) fn context(&self) -> ContextServiceClient<Link> {
        ContextServiceClient::new(self.context.clone()).max_decoding_message_size(MESSAGE_LIMIT)
    }

    pub(crate) fn composer(&self) -> ComposerServiceClient<Link> {
        ComposerServiceClient::new(self.composer.clone()).max_decoding_message_size(MESSAGE_LIMIT)
    }

    pub(crate) fn guardrail(&self) -> GuardrailServiceClient<Link> {
        GuardrailServiceClient::new(self.guardrail.clone()).max_decoding_message_size(MESSAGE_LIMIT)
    }
}
