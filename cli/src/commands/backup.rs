use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Write},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;
use vera_context::backup;

use crate::settings::Storage;

#[derive(clap::Args)]
pub struct Backup {
    /// The backup file
    file: PathBuf,
    #[command(flatten)]
    storage: Storage,
}

impl Backup {
    pub fn problems(&self) -> Vec<String> {
        self.storage.problems()
    }

    pub async fn export(self) -> Result<()> {
        // Opening would create the folder, and a mistyped name would give an empty backup.
        let folder = self.storage.folder();
        ensure!(self.storage.redis_url.is_some() || folder.is_dir(), "there is no data folder {}", folder.display());
        let store = self.storage.open().await?;
        let write = async {
            // An earlier backup is replaced only by a whole one.
            let draft = NamedTempFile::new_in(std::path::absolute(&self.file)?.with_file_name(""))?;
            let records = backup::export(&store, BufWriter::new(&draft)).await?;
            ensure!(records > 0, "the store is empty");
            draft.as_file().sync_all()?;
            draft.persist(&self.file)?;
            Ok(records)
        };
        let records = write.await.with_context(|| format!("cannot export to {}", self.file.display()))?;
        Ok(writeln!(io::stdout(), "Exported {records} records to {}.", self.file.display())?)
    }

    pub async fn import(self) -> Result<()> {
        let read = async {
            let file = BufReader::new(File::open(&self.file)?);
            anyhow::Ok(backup::import(&self.storage.open().await?, file).await?)
        };
        let records = read.await.with_context(|| format!("cannot import {}", self.file.display()))?;
        Ok(writeln!(io::stdout(), "Imported {records} records.")?)
    }
}
