//! What the guardrail asks a model, when there is one: the LLM judge and the RAGAS scores.

mod excerpt;
mod judge;
mod ragas;

use futures_util::future::join_all;
use vera_llm::{Llm, Prompt};
use vera_proto::{Cases, CheckTextRequest, LlmUse, ScoreRequest, Scores, Severity, Verdict};
use vera_runtime::files::FileError;

use self::{judge::Judge, ragas::Ragas};
use crate::Settings;

/// Of the time that the request can still spare. Nothing after the judge needs a model.
const JUDGING_SHARE: f64 = 0.9;
/// Keeps a batch short, since the spending cap is looked at only between batches.
const SCORING_SHARE: f64 = 0.25;
const CAPPED: &str = "the day's spending cap is reached";

pub struct Model {
    pub llm: Option<Llm>,
    /// Each is absent when it is switched off.
    judge: Option<Prompt>,
    ragas: Option<Ragas>,
}

impl Model {
    pub fn new(settings: &Settings) -> Result<Self, FileError> {
        let built_in = [
            ("judge", include_str!("../../prompts/judge.prompt.toml")),
            ("faithfulness", include_str!("../../prompts/faithfulness.prompt.toml")),
            ("context_precision", include_str!("../../prompts/context_precision.prompt.toml")),
            ("answer_relevancy", include_str!("../../prompts/answer_relevancy.prompt.toml")),
        ];
        let [judge, faithfulness, context_precision, answer_relevancy] =
            Prompt::load_all(built_in, settings.guardrail_prompts.as_deref().as_slice())?;
        let ragas = Ragas { faithfulness, context_precision, answer_relevancy };
        Ok(Self {
            llm: None,
            judge: (!settings.no_llm_judge).then_some(judge),
            ragas: (!settings.no_llm_scores).then_some(ragas),
        })
    }

    pub fn judge(&self, cases: &Cases) -> Judge<'_> {
        self.llm.iter().for_each(|llm| llm.enter(cases.epoch));
        self.judge_unless(cases.llm_paused)
    }

    /// A text that the rules have already failed costs no call.
    pub async fn judge_text(&self, request: &CheckTextRequest, verdict: &mut Verdict) -> Option<LlmUse> {
        if self.llm.is_none() || self.judge.is_none() || !verdict.passed {
            return None;
        }
        if request.llm_paused {
            // The operator chose the cap, so the rules' verdict stands, as it does with no model.
            judge::unjudged(verdict, Severity::Warning, CAPPED);
            return None;
        }
        let (judge, evidence) =
            (self.judge_unless(false), serde_json::from_slice(&request.evidence).unwrap_or_default());
        Box::pin(judge.text(&request.text, &[("evidence", &evidence)], verdict)).await;
        judge.used()
    }

    pub async fn add_scores(&self, request: &ScoreRequest, scores: &mut [Scores]) -> Option<LlmUse> {
        let (llm, ragas) = self.llm.as_ref().zip(self.ragas.as_ref()).filter(|_| !request.llm_paused)?;
        let session = llm.background_session(SCORING_SHARE);
        let each = request.samples.iter().map(|sample| ragas.scores(&session, sample, llm.can_embed()));
        scores.iter_mut().zip(join_all(each).await).for_each(|(scores, more)| scores.items.extend(more));
        Some(session.used())
    }

    fn judge_unless(&self, paused: bool) -> Judge<'_> {
        let session = match &self.llm {
            None => Err("the guardrail has no --llm-url"),
            Some(_) if paused => Err(CAPPED),
            Some(llm) => Ok(llm.session(JUDGING_SHARE)),
        };
        Judge { prompt: self.judge.as_ref(), session }
    }
}
