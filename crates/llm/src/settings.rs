//! Which models to use, and how much they may take.

use std::path::PathBuf;

use reqwest::{Url, header::HeaderValue};

use crate::prices::Prices;

const CONCURRENCY: u16 = 32;
const BUDGET_SECONDS: f64 = 120.0;
/// What a server with one model, such as llama.cpp, is asked for when no name is given.
const ONLY_MODEL: &str = "default";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Api {
    /// Chat completions: OpenAI, Groq, DeepSeek, Gemini, Ollama, llama.cpp
    Openai,
    /// Anthropic's Messages API
    Anthropic,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Language model")]
#[group(id = "llm")]
pub struct Settings {
    /// The base URL of a model's API, such as https://api.openai.com/v1. Without it no model is used
    #[arg(long, env = "VERA_LLM_URL", value_name = "URL", hide_env_values = true)]
    pub llm_url: Option<String>,
    /// The model that writes
    #[arg(long, env = "VERA_LLM_MODEL", value_name = "NAME")]
    pub llm_model: Option<String>,
    /// The provider's API key
    #[arg(long, env = "VERA_LLM_KEY", value_name = "KEY", hide_env_values = true)]
    pub llm_key: Option<String>,
    /// The API that the URL speaks [default: anthropic for api.anthropic.com, otherwise openai]
    #[arg(long, env = "VERA_LLM_API", value_name = "API")]
    pub llm_api: Option<Api>,
    /// The cheaper model that judges, scores and reads replies [default: the model that writes]
    #[arg(long, env = "VERA_LLM_FAST_MODEL", value_name = "NAME")]
    pub llm_fast_model: Option<String>,
    /// The embedding model for answer relevancy, at the first OpenAI-compatible provider
    #[arg(long, env = "VERA_LLM_EMBEDDING_MODEL", value_name = "NAME")]
    pub llm_embedding_model: Option<String>,
    /// The base URL of a second provider, tried when the first fails
    #[arg(long, env = "VERA_LLM_FALLBACK_URL", value_name = "URL", hide_env_values = true)]
    pub llm_fallback_url: Option<String>,
    /// The second provider's model, for every job
    #[arg(long, env = "VERA_LLM_FALLBACK_MODEL", value_name = "NAME")]
    pub llm_fallback_model: Option<String>,
    /// The second provider's API key
    #[arg(long, env = "VERA_LLM_FALLBACK_KEY", value_name = "KEY", hide_env_values = true)]
    pub llm_fallback_key: Option<String>,
    /// The API that the second provider speaks
    #[arg(long, env = "VERA_LLM_FALLBACK_API", value_name = "API")]
    pub llm_fallback_api: Option<Api>,
    /// The most model calls that one replica has under way
    #[arg(long, env = "VERA_LLM_CONCURRENCY", value_name = "CALLS", default_value_t = CONCURRENCY)]
    pub llm_concurrency: u16,
    /// The most time that one step may spend on models. A request's deadline shortens it
    #[arg(long, env = "VERA_LLM_BUDGET_SECONDS", value_name = "SECONDS", default_value_t = BUDGET_SECONDS)]
    pub llm_budget_seconds: f64,
    /// A TOML file of prices, laid over the built-in ones
    #[arg(long, env = "VERA_LLM_PRICES", value_name = "FILE")]
    pub llm_prices: Option<PathBuf>,
}

/// One provider's settings, checked.
pub(crate) struct Provider {
    pub base: Url,
    pub api: Api,
    pub key: Option<String>,
    pub model: String,
    pub fast_model: Option<String>,
}

impl Settings {
    /// Every mistake, in words that name the flag.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = self.providers().err().unwrap_or_default();
        if let Some(Err(error)) = self.llm_prices.as_deref().map(|path| Prices::load(Some(path))) {
            problems.push(format!("--llm-prices: {error}"));
        }
        problems
    }

    pub(crate) fn embedding_model(&self) -> Option<&str> {
        given(&self.llm_embedding_model)
    }

    /// The providers in the order in which they are tried.
    pub(crate) fn providers(&self) -> Result<Vec<Provider>, Vec<String>> {
        let mut problems = Vec::new();
        let first = provider("--llm", [&self.llm_url, &self.llm_model, &self.llm_key], self.llm_api, &mut problems);
        let fallback = [&self.llm_fallback_url, &self.llm_fallback_model, &self.llm_fallback_key];
        let second = provider("--llm-fallback", fallback, self.llm_fallback_api, &mut problems);
        let first = first.map(|first| Provider { fast_model: given(&self.llm_fast_model).map(Into::into), ..first });
        let providers: Vec<_> = first.into_iter().chain(second).collect();

        if given(&self.llm_url).is_none() {
            let dependents = [
                ("--llm-fast-model", &self.llm_fast_model),
                ("--llm-embedding-model", &self.llm_embedding_model),
                ("--llm-fallback-url", &self.llm_fallback_url),
            ];
            let set = dependents.iter().filter(|(_, value)| given(value).is_some());
            problems.extend(set.map(|(flag, _)| format!("{flag} needs --llm-url")));
        }
        let only_anthropic = !providers.is_empty() && providers.iter().all(|provider| provider.api == Api::Anthropic);
        if only_anthropic && self.embedding_model().is_some() {
            problems.push("--llm-embedding-model needs an OpenAI-compatible provider".into());
        }
        if self.llm_concurrency == 0 {
            problems.push("--llm-concurrency must be at least 1".into());
        }
        if !(1.0..=86_400.0).contains(&self.llm_budget_seconds) {
            problems.push("--llm-budget-seconds must be between 1 and 86400".into());
        }
        if problems.is_empty() { Ok(providers) } else { Err(problems) }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            llm_url: None,
            llm_model: None,
            llm_key: None,
            llm_api: None,
            llm_fast_model: None,
            llm_embedding_model: None,
            llm_fallback_url: None,
            llm_fallback_model: None,
            llm_fallback_key: None,
            llm_fallback_api: None,
            llm_concurrency: CONCURRENCY,
            llm_budget_seconds: BUDGET_SECONDS,
            llm_prices: None,
        }
    }
}

/// A pasted key often ends in a space or a line break.
fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

fn provider(flag: &str, parts: [&Option<String>; 3], api: Option<Api>, problems: &mut Vec<String>) -> Option<Provider> {
    let [url, model, key] = parts.map(given);
    if key.is_some_and(|key| !key.is_ascii() || HeaderValue::from_str(key).is_err()) {
        problems.push(format!("{flag}-key holds a character that no key has"));
    }
    let Some(url) = url else {
        let set = [("model", model), ("key", key)].into_iter().filter(|(_, value)| value.is_some());
        problems.extend(set.map(|(name, _)| format!("{flag}-{name} needs {flag}-url")));
        return None;
    };
    let Some(base) = base_url(url) else {
        problems.push(format!("{flag}-url must be an http or https URL, such as https://api.openai.com/v1"));
        return None;
    };
    if model.is_none() && base.scheme() == "https" {
        problems.push(format!("{flag}-url needs {flag}-model"));
    }
    let by_host = if base.host_str() == Some("api.anthropic.com") { Api::Anthropic } else { Api::Openai };
    let model = model.unwrap_or(ONLY_MODEL).into();
    Some(Provider { base, api: api.unwrap_or(by_host), key: key.map(Into::into), model, fast_model: None })
}

/// Takes the base in the forms that providers' pages give it: a bare host, with a slash, or the whole endpoint.
fn base_url(text: &str) -> Option<Url> {
    let mut url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").trim_end_matches("/messages");
    let path = if path.is_empty() { "/v1" } else { path }.to_owned();
    url.set_path(&path);
    Some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mistake_is_listed_at_once() {
        let settings = Settings {
            llm_url: Some("localhost:11434".into()),
            llm_key: Some("sk-one\ntwo".into()),
            llm_fallback_model: Some("spare".into()),
            llm_concurrency: 0,
            llm_budget_seconds: f64::NAN,
            llm_prices: Some("no-such-prices.toml".into()),
            ..Settings::default()
        };
        let problems = settings.problems();
        let flags: Vec<_> = problems.iter().filter_map(|problem| problem.split([' ', ':']).next()).collect();
        let expected = ["key", "url", "fallback-model", "concurrency", "budget-seconds", "prices"];
        assert_eq!(flags, expected.map(|flag| format!("--llm-{flag}")));
        assert!(!format!("{problems:?}").contains("sk-one"));
    }

    #[test]
    fn blank_values_count_as_unset() {
        let settings = Settings { llm_url: Some(String::new()), llm_key: Some(" ".into()), ..Settings::default() };
        assert!(settings.providers().unwrap().is_empty());
    }

    #[test]
    fn a_base_url_is_taken_in_any_usual_form() {
        for form in ["", "/", "/v1", "/v1/", "/v1/messages", "/v1/chat/completions"] {
            let url = Some(format!("https://api.anthropic.com{form}"));
            let settings = Settings { llm_url: url, llm_model: Some("claude".into()), ..Settings::default() };
            let provider = settings.providers().unwrap().remove(0);
            assert_eq!((provider.base.as_str(), provider.api), ("https://api.anthropic.com/v1", Api::Anthropic));
        }
    }
}
