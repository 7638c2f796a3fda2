//! A client for each service, which calls it over the network or, in one process, directly.
//!
//! A direct call passes the same messages to the same trait, and is traced and timed alike. It skips encoding them,
//! which is a quarter of a tick's work.

use std::sync::Arc;

use futures_util::future::Either;
use tonic::{Request, Response, Status};
use vera_proto::{
    composer_service_client::ComposerServiceClient, composer_service_server::ComposerService,
    context_service_client::ContextServiceClient, context_service_server::ContextService,
    guardrail_service_client::GuardrailServiceClient, guardrail_service_server::GuardrailService, *,
};

use super::{Link, MESSAGE_LIMIT, server};

macro_rules! client {
    ($client:ident, $service:ident, $tonic:ident; $($path:literal $rpc:ident($input:ty) -> $output:ty;)*) => {
        pub enum $client {
            Local(Arc<dyn $service>),
            Remote(Link),
        }

        impl $client {$(
            pub fn $rpc(&self, request: $input) -> impl Future<Output = Result<Response<$output>, Status>> {
                match self {
                    Self::Local(service) => Either::Left(server::answer_directly($path, service.$rpc(Request::new(request)))),
                    Self::Remote(link) => {
                        let mut client = $tonic::new(link.clone()).max_decoding_message_size(MESSAGE_LIMIT);
                        Either::Right(Box::pin(async move { client.$rpc(request).await }))
                    }
                }
            }
        )*}
    };
}

context_rpcs!(client, ContextClient, ContextService, ContextServiceClient);
composer_rpcs!(client, ComposerClient, ComposerService, ComposerServiceClient);
guardrail_rpcs!(client, GuardrailClient, GuardrailService, GuardrailServiceClient);
