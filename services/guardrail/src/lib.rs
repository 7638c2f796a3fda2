//! The guardrail service: is this inbound a scam, is this outbound true and allowed, and how good was it?

mod check;
mod findings;
mod grounding;
mod quality;
mod reading;
mod rules;
pub mod scam;

pub use check::Checker;
use tonic::{Request, Response, Status};
use vera_proto::{
    CheckDecoyRequest, CheckRequest, CheckResponse, CheckTextRequest, CheckTextResponse, ScoreRequest, ScoreResponse,
    Scores, ScreenRequest, ScreenResponse, Verdicts, guardrail_service_server::GuardrailService,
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
    checker: Checker,
}

impl Guardrail {
    pub fn new(_settings: &Settings) -> Result<Self, Error> {
        Ok(Self { screen: scam::Screen::built_in()?, checker: Checker::default() })
    }
}

#[tonic::async_trait]
impl GuardrailService for Guardrail {
    async fn screen(&self, request: Request<ScreenRequest>) -> Result<Response<ScreenResponse>, Status> {
        let screenings = request.get_ref().suspects.iter().map(|suspect| self.screen.screen(suspect)).collect();
        Ok(Response::new(ScreenResponse { screenings }))
    }

    async fn check(&self, request: Request<CheckRequest>) -> Result<Response<CheckResponse>, Status> {
        let CheckRequest { cases, candidates } = request.into_inner();
        let cases = cases.unwrap_or_default();
        if cases.items.len() != candidates.len() {
            return Err(Status::invalid_argument("each case needs one list of candidates"));
        }
        let mut verdicts = Vec::with_capacity(candidates.len());
        for (case, candidates) in cases.items.iter().zip(&candidates) {
            let mut drafts = Vec::new();
            for draft in &candidates.drafts {
                let verdict = self.checker.draft(&cases, case, draft, candidates.to_owner);
                findings::count(&verdict);
                let passed = verdict.passed;
                drafts.push(verdict);
                if passed {
                    break;
                }
            }
            verdicts.push(Verdicts { drafts });
        }
        Ok(Response::new(CheckResponse { verdicts, llm: None }))
    }

    async fn check_text(&self, request: Request<CheckTextRequest>) -> Result<Response<CheckTextResponse>, Status> {
        let verdict = self.checker.text(request.get_ref())?;
        findings::count(&verdict);
        Ok(Response::new(CheckTextResponse { verdict: Some(verdict), llm: None }))
    }

    async fn check_decoy(&self, request: Request<CheckDecoyRequest>) -> Result<Response<Verdicts>, Status> {
        let verdicts = scam::check_decoys(request.get_ref());
        verdicts.drafts.iter().for_each(findings::count);
        Ok(Response::new(verdicts))
    }

    async fn score(&self, request: Request<ScoreRequest>) -> Result<Response<ScoreResponse>, Status> {
        let scores: Vec<_> =
            request.get_ref().samples.iter().map(|sample| Scores { items: quality::stand_ins(sample) }).collect();
        scores.iter().for_each(|scores| quality::observe(&scores.items));
        Ok(Response::new(ScoreResponse { scores, llm: None }))
    }
}
