//! What the composer asks a model, when there is one. Every decision is made before the model is asked, and its draft
//! goes in front of the playbook's, never in place of it.

mod decoy;
mod opener;
mod passage;
mod reply;
mod writing;

use std::path::Path;

use vera_llm::{Prompt, Session};
use vera_proto::Cases;
use vera_runtime::files::FileError;

use crate::Composer;

/// Of the time that the request can spare. The guardrail's judge needs the rest.
pub const WRITING_SHARE: f64 = 0.6;

pub struct Prompts {
    opener: Prompt,
    reply: Prompt,
    reader: Prompt,
    decoy: Prompt,
}

impl Prompts {
    pub fn load(folders: &[&Path]) -> Result<Self, FileError> {
        let built_in = [
            ("opener", include_str!("../../prompts/opener.prompt.toml")),
            ("reply", include_str!("../../prompts/reply.prompt.toml")),
            ("reader", include_str!("../../prompts/reader.prompt.toml")),
            ("decoy", include_str!("../../prompts/decoy.prompt.toml")),
        ];
        let [opener, reply, reader, decoy] = Prompt::load_all(built_in, folders)?;
        Ok(Self { opener, reply, reader, decoy })
    }
}

impl Composer {
    /// Absent when no model may be asked.
    pub(crate) fn model_session(&self, cases: &Cases, plain: bool) -> Option<Session<'_>> {
        let llm = self.llm.as_ref()?;
        llm.enter(cases.epoch);
        (!plain && !cases.llm_paused).then(|| llm.session(WRITING_SHARE))
    }
}
