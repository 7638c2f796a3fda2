//! The guardrail service: is this inbound a scam, is this outbound true and allowed, and how good was it?

mod check;
mod findings;
mod grounding;
mod model;
mod quality;
mod reading;
mod rules;
pub mod scam;

use std::path::PathBuf;

pub use check::Checker;
use futures_util::future::join_all;
pub use quality::stand_ins;
use tonic::{Request, Response, Status};
use vera_llm::Llm;
use vera_proto::{
    CheckDecoyRequest, CheckRequest, CheckResponse, CheckTextRequest, CheckTextResponse, ScoreRequest, ScoreResponse,
    Scores, ScreenRequest, ScreenResponse, Verdicts, guardrail_service_server::GuardrailService,
};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Guardrail")]
#[group(id = "guardrail")]
pub struct Settings {
    /// Check model-written drafts by the rules alone, without the LLM judge
    #[arg(long, env = "VERA_NO_LLM_JUDGE")]
    pub no_llm_judge: bool,
    /// Spend nothing on the RAGAS scores of sent messages
    #[arg(long, env = "VERA_NO_LLM_SCORES")]
    pub no_llm_scores: bool,
    /// A folder of prompt files that replace the judge's and the scores' built-in ones
    #[arg(long, env = "VERA_GUARDRAIL_PROMPTS", value_name = "DIR")]
    pub guardrail_prompts: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Model(#[from] vera_classifier::Error),
    #[error("prompts: {0}")]
    Prompts(#[from] vera_runtime::files::FileError),
}

pub struct Guardrail {
    screen: scam::Screen<'static>,
    checker: Checker,
    model: model::Model,
}

impl Guardrail {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        Ok(Self { screen: scam::Screen::built_in()?, checker: Checker::default(), model: model::Model::new(settings)? })
    }

    /// With a model, the LLM judge and the RAGAS scores are added to the rules and their stand-ins.
    pub fn with_model(mut self, llm: Option<Llm>) -> Self {
        self.model.llm = llm;
        self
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
        let judge = self.model.judge(&cases);
        let each = cases.items.iter().zip(&candidates).map(async |(case, candidates)| {
            let mut drafts = Vec::new();
            for draft in &candidates.drafts {
                let mut verdict = self.checker.draft(&cases, case, draft, candidates.to_owner);
                if draft.llm {
                    Box::pin(judge.draft(&cases, case, &draft.body, &mut verdict)).await;
                }
                findings::count(&verdict);
                let passed = verdict.passed;
                drafts.push(verdict);
                if passed {
                    break;
                }
            }
            Verdicts { drafts }
        });
        let verdicts = join_all(each.collect::<Vec<_>>()).await;
        Ok(Response::new(CheckResponse { verdicts, llm: judge.used() }))
    }

    async fn check_text(&self, request: Request<CheckTextRequest>) -> Result<Response<CheckTextResponse>, Status> {
        let mut verdict = self.checker.text(request.get_ref())?;
        let llm = self.model.judge_text(request.get_ref(), &mut verdict).await;
        findings::count(&verdict);
        Ok(Response::new(CheckTextResponse { verdict: Some(verdict), llm }))
    }

    async fn check_decoy(&self, request: Request<CheckDecoyRequest>) -> Result<Response<Verdicts>, Status> {
        let verdicts = scam::check_decoys(request.get_ref());
        verdicts.drafts.iter().for_each(findings::count);
        Ok(Response::new(verdicts))
    }

    async fn score(&self, request: Request<ScoreRequest>) -> Result<Response<ScoreResponse>, Status> {
        let mut scores: Vec<_> =
            request.get_ref().samples.iter().map(|sample| Scores { items: quality::stand_ins(sample) }).collect();
        let llm = self.model.add_scores(request.get_ref(), &mut scores).await;
        scores.iter().for_each(|scores| quality::observe(&scores.items));
        Ok(Response::new(ScoreResponse { scores, llm }))
    }
}
