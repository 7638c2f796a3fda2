//! The composer service: what did they mean, and what is the best thing to say?

mod decoy;
mod dialogue;
pub mod facts;
mod library;
mod model;
pub mod open;
pub mod understanding;
pub mod wording;

use std::path::PathBuf;

use futures_util::future::join_all;
use tonic::{Request, Response, Status};
use vera_llm::Llm;
use vera_proto::{
    Case, DecoyRequest, DecoyResponse, OpenRequest, OpenResponse, RespondRequest, RespondResponse,
    composer_service_server::ComposerService,
};
use vera_runtime::{files::FileError, situation};

pub use crate::library::Library;
use crate::{library::Libraries, understanding::Reader};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Composer")]
#[group(id = "composer")]
pub struct Settings {
    /// A folder of wording files that add to, or replace parts of, the built-in ones
    #[arg(long, env = "VERA_PLAYBOOKS", value_name = "DIR")]
    pub playbooks: Option<PathBuf>,
    /// A folder of wording files to try on a share of merchants. Its name is the arm's
    #[arg(long, env = "VERA_EXPERIMENT", value_name = "DIR")]
    pub experiment: Option<PathBuf>,
    /// The share of merchants in the experiment, from 0 to 1
    #[arg(long, env = "VERA_EXPERIMENT_SHARE", value_name = "SHARE", default_value_t = 0.5, value_parser = share)]
    pub experiment_share: f64,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("must be a number from 0 to 1")
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the wording files have a mistake")]
    Wording(#[from] FileError),
    #[error(transparent)]
    Phrases(#[from] vera_domain::phrases::PhraseError),
    #[error("intent model: {0}")]
    Model(#[from] vera_classifier::Error),
}

/// Every WhatsApp template that an opener may use, in Meta's submission format.
pub fn templates(settings: &Settings) -> Result<Vec<serde_json::Value>, Error> {
    Ok(Libraries::load(settings)?.templates())
}

pub struct Composer {
    libraries: Libraries,
    reader: Reader,
    decoys: decoy::Decoys,
    llm: Option<Llm>,
}

impl Composer {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        Ok(Self {
            libraries: Libraries::load(settings)?,
            reader: Reader::new(understanding::MODEL)?,
            decoys: decoy::Decoys::built_in()?,
            llm: None,
        })
    }

    /// With a model, its drafts are ranked before the playbooks'.
    pub fn with_model(self, llm: Option<Llm>) -> Self {
        Self { llm, ..self }
    }

    /// The wording for this case's merchant, and the name of their experiment arm.
    pub fn library(&self, case: &Case) -> &Library {
        self.libraries.for_merchant(case.recipient.as_ref().map_or("", |recipient| &recipient.merchant_id))
    }
}

#[tonic::async_trait]
impl ComposerService for Composer {
    async fn open(&self, request: Request<OpenRequest>) -> Result<Response<OpenResponse>, Status> {
        let OpenRequest { cases, plain } = request.into_inner();
        let cases = cases.unwrap_or_default();
        let open = |case| open::open(self.library(case), &situation::of(&cases, case), case, plain);
        let mut response = OpenResponse { openings: cases.items.iter().map(open).collect(), llm: None };
        if let Some(session) = self.model_session(&cases, plain) {
            Box::pin(self.reword_openers(&session, &cases, &mut response.openings)).await;
            response.llm = Some(session.used());
        }
        Ok(Response::new(response))
    }

    async fn decoy(&self, request: Request<DecoyRequest>) -> Result<Response<DecoyResponse>, Status> {
        let DecoyRequest { session, llm_paused } = request.into_inner();
        let honeypot = session.unwrap_or_default();
        let mut response = self.decoys.answer(&honeypot);
        if let Some(session) = self.llm.as_ref().filter(|_| !llm_paused).map(|llm| llm.session(model::WRITING_SHARE)) {
            response.drafts.splice(..0, Box::pin(self.write_decoy(&session, &honeypot)).await);
            response.llm = Some(session.used());
        }
        Ok(Response::new(response))
    }

    async fn respond(&self, request: Request<RespondRequest>) -> Result<Response<RespondResponse>, Status> {
        let RespondRequest { cases, screenings, plain } = request.into_inner();
        let cases = cases.unwrap_or_default();
        if let Some(session) = self.model_session(&cases, plain) {
            let respond = |(index, case)| self.respond_with_model(&session, &cases, case, screenings.get(index));
            let moves = join_all(cases.items.iter().enumerate().map(respond).collect::<Vec<_>>()).await;
            return Ok(Response::new(RespondResponse { moves, llm: Some(session.used()) }));
        }
        let respond = |(index, case)| {
            let screening = screenings.get(index);
            self.decide(&cases, case, &self.understand(case, screening), screening, plain)
        };
        Ok(Response::new(RespondResponse { moves: cases.items.iter().enumerate().map(respond).collect(), llm: None }))
    }
}
