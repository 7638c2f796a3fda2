//! The guardrail service: is this inbound a scam, is this outbound true and allowed, and how good was it?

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
pub enum Error {}

pub struct Guardrail {}

impl Guardrail {
    pub fn new(_settings: &Settings) -> Result<Self, Error> {
        Ok(Self {})
    }
}

#[tonic::async_trait]
impl GuardrailService for Guardrail {
    async fn screen(&self, _request: Request<ScreenRequest>) -> Result<Response<ScreenResponse>, Status> {
        Err(Status::unimplemented("the scam screen"))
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
