//! The compiled wording files, one set for each arm of an experiment.

use std::{collections::HashSet, path::Path};

use serde_json::Value;
use vera_domain::text;
use vera_runtime::files::FileError;

use crate::{
    Settings,
    model::Prompts,
    open::Playbooks,
    wording::{self, Wording},
};

/// What the merchants of one arm are written to from.
pub struct Library {
    /// "control", or the name of the experiment's folder.
    pub arm: String,
    pub wording: Wording,
    pub playbooks: Playbooks,
    pub(crate) prompts: Prompts,
}

pub struct Libraries {
    pub control: Library,
    /// With the share of merchants that it gets.
    experiment: Option<(Library, f64)>,
}

impl Library {
    fn load(arm: String, folders: &[&Path]) -> Result<Self, FileError> {
        let files = wording::read(folders)?;
        let wording = Wording::compile(&files)?;
        Ok(Self { arm, playbooks: Playbooks::compile(&files, &wording)?, prompts: Prompts::load(folders)?, wording })
    }
}

impl Libraries {
    pub fn load(settings: &Settings) -> Result<Self, FileError> {
        let mut folders = Vec::from_iter(settings.playbooks.as_deref());
        let control = Library::load("control".into(), &folders)?;
        let Some(folder) = &settings.experiment else { return Ok(Self { control, experiment: None }) };
        let name = folder.file_name().map(|name| name.to_string_lossy()).filter(|name| *name != control.arm);
        folders.push(folder);
        let experiment = Library::load(name.unwrap_or("experiment".into()).into_owned(), &folders)?;
        let libraries = Self { control, experiment: Some((experiment, settings.experiment_share)) };
        match libraries.clashing_template() {
            Some(name) => Err(FileError::new(folder, None, format!("changes the template {name}; give it a new name"))),
            None => Ok(libraries),
        }
    }

    pub fn templates(&self) -> Vec<Value> {
        let mut templates: Vec<Value> = self.control.playbooks.templates.submissions().collect();
        let tried = self.experiment.iter().flat_map(|(experiment, _)| experiment.playbooks.templates.submissions());
        let added: Vec<Value> = tried.filter(|template| !templates.contains(template)).collect();
        templates.extend(added);
        templates
    }

    /// Meta keeps one text under a name, so the arms cannot share a name and differ.
    fn clashing_template(&self) -> Option<String> {
        let mut seen = HashSet::new();
        let clash =
            self.templates().into_iter().find(|own| !seen.insert([&own["name"], &own["language"]].map(Value::clone)));
        Some(clash?["name"].to_string())
    }

    /// A merchant stays in one arm, on every replica, and raising the share only moves merchants into the experiment.
    pub fn for_merchant(&self, merchant_id: &str) -> &Library {
        let place = |arm: &str| f64::from(text::fingerprint(&format!("{arm}:{merchant_id}"))) / 2_f64.powi(32);
        match &self.experiment {
            Some((experiment, share)) if place(&experiment.arm) < *share => experiment,
            _ => &self.control,
        }
    }
}
