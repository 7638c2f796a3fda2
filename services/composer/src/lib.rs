//! The composer service: what did they mean, and what is the best thing to say?

use tonic::{Request, Response, Status};
use vera_proto::{
    OpenRequest, OpenResponse, RespondRequest, RespondResponse, composer_service_server::ComposerService,
};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Composer")]
#[group(id = "composer")]
pub struct Settings {}

#[derive(Debug, thiserror::Error)]
pub enum Error {}

pub struct Composer {}

impl Composer {
    pub fn new(_settings: &Settings) -> Result<Self, Error> {
        Ok(Self {})
    }
}

#[tonic::async_trait]
impl ComposerService for Composer {
    async fn open(&self, _request: Request<OpenRequest>) -> Result<Response<OpenResponse>, Status> {
        Err(Status::unimplemented("openers"))
    }

    async fn respond(&self, _request: Request<RespondRequest>) -> Result<Response<RespondResponse>, Status> {
        Err(Status::unimplemented("replies"))
    }
}
