use std::io::{self, Write};

use anyhow::Result;

#[derive(clap::Args)]
pub struct Templates {
    #[command(flatten)]
    wording: vera_composer::Settings,
}

impl Templates {
    pub fn run(self) -> Result<()> {
        let lines: String =
            vera_composer::templates(&self.wording)?.iter().map(|template| format!("{template}\n")).collect();
        Ok(io::stdout().write_all(lines.as_bytes())?)
    }
}
