//! A model rewrites the `{message}` of an opener's template. The greeting and the ask stay as Meta approved them.

use futures_util::future::join_all;
use vera_domain::text::OPENER_LIMIT;
use vera_llm::Session;
use vera_proto::{Case, Cases, Draft, Opening};
use vera_runtime::situation;

use super::passage::Passage;
use crate::{Composer, facts::Sheet};

impl Composer {
    pub(crate) async fn reword_openers(&self, session: &Session<'_>, cases: &Cases, openings: &mut [Opening]) {
        let each = cases.items.iter().zip(&*openings).map(|(case, opening)| self.reword(session, cases, case, opening));
        for (draft, opening) in join_all(each).await.into_iter().zip(openings) {
            opening.drafts.splice(..0, draft);
        }
    }

    async fn reword(&self, session: &Session<'_>, cases: &Cases, case: &Case, opening: &Opening) -> Option<Draft> {
        let (library, plan) = (self.library(case), opening.drafts.first()?);
        let mut template = plan.template.clone()?;
        let index = library.playbooks.templates.message_index(&template)?;
        let message = template.params.get_mut(index)?;
        let situation = situation::of(cases, case);
        let sheet = if opening.to_owner { Sheet::for_owner(&situation, case) } else { Sheet::new(&situation, case) };
        let passage = Passage::of(plan, message, sheet, OPENER_LIMIT)?;
        let (text, draft) = passage.reword(session, &library.prompts.opener).await?;
        *message = text;
        Some(Draft { template: Some(template), ..draft })
    }
}
