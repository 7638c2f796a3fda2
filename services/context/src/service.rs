//! The gRPC face of the context service. Each RPC hands over to the method of the same name.

use tonic::{Request, Response, Status};
use vera_proto::{context_service_server::ContextService, *};

use crate::Context;

macro_rules! serve {
    (; $($path:literal $rpc:ident($input:ident) -> $output:ty;)*) => {
        #[tonic::async_trait]
        impl ContextService for Context {$(
            async fn $rpc(&self, _request: Request<$input>) -> Result<Response<$output>, Status> {
                Ok(Response::new(serve!(self.$rpc(_request: $input)).await?.into()))
            }
        )*}
    };
    ($context:ident.$rpc:ident($request:ident: Nothing)) => { Context::$rpc($context) };
    ($context:ident.$rpc:ident($request:ident: $input:ident)) => { Context::$rpc($context, $request.into_inner()) };
}

context_rpcs!(serve);
