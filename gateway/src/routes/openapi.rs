//! The OpenAPI document.

use axum::Json;
use utoipa::{
    OpenApi,
    openapi::{
        self, ContentBuilder, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};

use super::{
    contexts, conversations, erasure, experiments, guardrails, honeypot, identifiers, reply, service, tasks, tick,
    whatsapp,
};
use crate::error::ErrorBody;

#[derive(OpenApi)]
#[openapi(
    info(title = "Vera", description = "Talks on WhatsApp to India's small merchants, and to their customers."),
    paths(
        contexts::push,
        tick::tick,
        reply::reply,
        service::healthz,
        service::metadata,
        service::teardown,
        guardrails::check,
        conversations::read,
        conversations::take_over,
        conversations::say,
        conversations::feedback,
        erasure::erase,
        honeypot::engage,
        honeypot::batch,
        honeypot::session,
        honeypot::review,
        honeypot::health,
        identifiers::list,
        identifiers::look_up,
        identifiers::export,
        experiments::report,
        tasks::list,
        tasks::close,
        whatsapp::verify,
        whatsapp::receive,
    ),
    components(schemas(ErrorBody)),
    security(("key" = [])),
    modifiers(&Common),
)]
struct Api;

pub async fn document() -> Json<openapi::OpenApi> {
    Json(Api::openapi())
}

/// What every operation shares: the key, and the shape of any error that it does not describe itself.
struct Common;

impl utoipa::Modify for Common {
    fn modify(&self, api: &mut openapi::OpenApi) {
        let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
        api.components.get_or_insert_default().add_security_scheme("key", bearer);
        let error = ContentBuilder::new().schema(Some(Ref::from_schema_name("ErrorBody"))).build();
        let error = ResponseBuilder::new()
            .description("An error that names its cause")
            .content("application/json", error)
            .build();
        for operation in api.paths.paths.values_mut().flat_map(|path| [&mut path.get, &mut path.post]).flatten() {
            operation.responses.responses.insert("default".into(), error.clone().into());
        }
    }
}
