//! The guardrail service: is this inbound a scam, is this outbound true and allowed, and how good was it?

pub mod scam;

use tonic::{Request, Response, Status};
use vera_proto::{
    CheckRequest, CheckResponse, CheckTextRequest, CheckTextResponse, ScoreRequest, ScoreResponse, ScreenRequest,
    ScreenResponse, guardrail_service_server::GuardrailService,
};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Guardrail")]
#[group(id = "guardrail")]
pub struct Settings {}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Model(#[from] vera_classifier::Error),
}

pub struct Guardrail {
    screen: scam::Screen<'static>,
}

impl Guardrail {
    pub fn new(_settings: &Settings) -> Result<Self, Error> {
        Ok(Self { screen: scam::Screen::built_in()? })
    }
}

#[tonic::async_trait]
impl GuardrailService for Guardrail {
    async fn screen(&self, request: Request<ScreenRequest>) -> Result<Response<ScreenResponse>, Status> {
        let screenings = request.get_ref().suspects.iter().map(|suspect| self.screen.screen(suspect)).collect();
        Ok(Response::new(ScreenResponse { screenings }))
    }

    async fn check(&self, _request: Request<CheckRequest>) -> Result<Response<CheckResponse>, Status> {
        Err(Status::unimplemented("draft checks"))
    }

    async fn check_text(&self, _request: Request<CheckTextRequest>) -> Result<Response<CheckTextResponse>, Status> {
        Err(Status::unimplemented("text checks"))
    }

    async fn score(&self, _request: Request<ScoreRequest>) -> Result<Response<ScoreResponse>, Status> {
        Err(Status::unimplemented("scoring"))
    }
}
