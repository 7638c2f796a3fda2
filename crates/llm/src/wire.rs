//! The two APIs' requests and responses, and the ways in which servers differ from them.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde::Serialize;
use serde_json::{Value, json};
use vera_domain::Loose;
use vera_runtime::clock;

use crate::{Api, Failure, Prompt, Schema};

/// Added to the answer's limit for a model whose hidden reasoning counts against it.
const THINKING_TOKENS: u32 = 4096;

/// What a model turned out to need, as a set of bits. Each is learnt from its first refusal.
#[derive(Clone, Copy, Default)]
pub struct Quirks(pub u8);

impl Quirks {
    const NO_TEMPERATURE: u8 = 1;
    /// `max_tokens` is tried first, because older servers ignore the newer name and would set no limit.
    const MAX_COMPLETION_TOKENS: u8 = 2;
    const NO_SCHEMA: u8 = 4;
    const NO_JSON_MODE: u8 = 8;
    const THINKS: u8 = 16;

    fn has(self, quirk: u8) -> bool {
        self.0 & quirk != 0
    }

    /// The quirk that would have avoided this refusal of a request.
    pub fn mend_for(self, error: &[u8]) -> Option<Self> {
        let error = String::from_utf8_lossy(error).to_lowercase();
        let format: &[&str] = &["response_format", "json_schema", "output_config", "output format"];
        let clues = [
            (Self::NO_TEMPERATURE, &["temperature"][..]),
            (Self::MAX_COMPLETION_TOKENS, &["max_completion_tokens"]),
            (Self::NO_SCHEMA, format),
            (Self::NO_JSON_MODE, format),
        ];
        let mut untried = clues.into_iter().filter(|(quirk, _)| !self.has(*quirk));
        untried.find(|(_, words)| words.iter().any(|word| error.contains(word))).map(|(quirk, _)| Self(quirk))
    }

    /// An answer that used up its limit with hardly a word to show went on hidden reasoning.
    pub fn mend_for_cut_off(self, answer: &Answer, prompt: &Prompt) -> Option<Self> {
        let hidden = answer.text.len() < prompt.max_tokens as usize || answer.text.contains("<think>");
        (answer.stop == Some(Failure::CutOff) && hidden && !self.has(Self::THINKS)).then_some(Self(Self::THINKS))
    }
}

/// A question with its data masked and written out.
pub struct Chat<'a> {
    pub prompt: &'a Prompt,
    pub schema: &'a Schema,
    pub data: String,
}

#[derive(Default, Serialize)]
pub struct Request<'a> {
    model: &'a str,
    messages: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<ResponseFormat<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<OutputConfig<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "json_schema", rename_all = "snake_case")]
enum ResponseFormat<'a> {
    JsonSchema { name: &'a str, schema: &'a Schema, strict: bool },
    JsonObject,
}

#[derive(Serialize)]
struct OutputConfig<'a> {
    format: OutputFormat<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct OutputFormat<'a> {
    schema: &'a Schema,
}

impl Chat<'_> {
    pub fn request<'a>(&'a self, api: Api, model: &'a str, quirks: Quirks) -> Request<'a> {
        let Self { prompt, schema, data } = self;
        let enforced = !quirks.has(Quirks::NO_SCHEMA);
        let mut system = prompt.instructions.trim().to_owned();
        if !enforced {
            system += "\n\nAnswer with one JSON object that fits this schema, and nothing else:\n";
            system += &serde_json::to_string(schema).unwrap_or_default();
        }
        let limit = prompt.max_tokens.saturating_add(if quirks.has(Quirks::THINKS) { THINKING_TOKENS } else { 0 });
        let mut request = Request {
            model,
            messages: vec![json!({"role": "user", "content": data})],
            temperature: (!quirks.has(Quirks::NO_TEMPERATURE)).then_some(prompt.temperature),
            max_tokens: Some(limit),
            ..Request::default()
        };
        match api {
            Api::Anthropic => {
                request.system = Some(system);
                request.output_config = enforced.then_some(OutputConfig { format: OutputFormat { schema } });
            }
            Api::Openai => {
                request.messages.insert(0, json!({"role": "system", "content": system}));
                if quirks.has(Quirks::MAX_COMPLETION_TOKENS) {
                    request.max_completion_tokens = request.max_tokens.take();
                }
                request.response_format = match enforced {
                    true => Some(ResponseFormat::JsonSchema { name: prompt.name, schema, strict: true }),
                    false => (!quirks.has(Quirks::NO_JSON_MODE)).then_some(ResponseFormat::JsonObject),
                };
            }
        }
        request
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    pub input: u32,
    pub output: u32,
}

impl Tokens {
    /// As the provider counted them. Where it does not say, they are estimated from the sizes in bytes.
    pub fn of(response: Loose, sent: usize, received: usize) -> Self {
        let usage = response.get("usage");
        let count = |names: &[&str]| {
            names
                .iter()
                .filter_map(|name| usage.get(name).number())
                .reduce(|sum, more| sum + more)
                .map(|sum| sum as u32)
        };
        let estimate = |bytes: usize| u32::try_from(bytes.div_ceil(4)).unwrap_or(u32::MAX);
        let anthropic_input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        let input = count(&["prompt_tokens"]).or(count(&anthropic_input)).unwrap_or(estimate(sent));
        let output = count(&["completion_tokens"]).or(count(&["output_tokens"])).unwrap_or(estimate(received));
        // Gemini counts its thinking in the total alone.
        Self { input, output: output.max(count(&["total_tokens"]).unwrap_or(0).saturating_sub(input)) }
    }
}

pub struct Answer<'a> {
    pub text: String,
    /// The provider's own word for why the answer ended.
    pub finish_reason: Option<&'a str>,
    /// Set when it did not end well.
    pub stop: Option<Failure>,
}

impl<'a> Answer<'a> {
    pub fn read(api: Api, response: Loose<'a>) -> Self {
        let (message, finish_reason) = match api {
            Api::Anthropic => (response, response.get("stop_reason").text()),
            Api::Openai => {
                let choice = response.get("choices").items().next().unwrap_or(Loose::ABSENT);
                (choice.get("message"), choice.get("finish_reason").text())
            }
        };
        // One string, or a list of blocks in which only the text blocks have this field.
        let parts = message.get("content").items().filter_map(|part| part.get("text").or(part).0.as_str());
        let stop = match finish_reason {
            Some("length" | "max_tokens" | "model_context_window_exceeded") => Some(Failure::CutOff),
            Some("content_filter" | "refusal") => Some(Failure::Refused),
            _ => message.get("refusal").text().map(|_| Failure::Refused),
        };
        Self { text: parts.collect(), finish_reason, stop }
    }

    /// The JSON object, without the reasoning, code fence or chatter that some models put around it.
    pub fn object(&self) -> Option<&str> {
        let thinks_aloud = !self.text.trim_start().starts_with('{');
        let text = self.text.split_once("</think>").filter(|_| thinks_aloud).map_or(&*self.text, |(_, after)| after);
        text.get(text.find('{')?..=text.rfind('}')?)
    }
}

/// One vector for each of `count` inputs, in their order.
pub fn embeddings(response: Loose, count: usize) -> Option<Vec<Vec<f64>>> {
    let mut items: Vec<_> = response.get("data").items().collect();
    items.sort_by_key(|item| item.get("index").number().map(|index| index as u64));
    let vectors = items.iter().map(|item| item.get("embedding").items().map(Loose::number).collect::<Option<Vec<_>>>());
    let vectors: Vec<_> = vectors.collect::<Option<_>>()?;
    let size = vectors.first()?.len();
    (size > 0 && vectors.len() == count && vectors.iter().all(|vector| vector.len() == size)).then_some(vectors)
}

pub fn is_worth_retrying(status: u16, headers: &HeaderMap) -> bool {
    match header(headers, "x-should-retry") {
        Some(advice) => advice == "true",
        None => matches!(status, 408 | 409 | 429 | 500..),
    }
}

/// How long the provider asked us to wait.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let span = |name, unit: f64| Duration::try_from_secs_f64(header(headers, name)?.parse::<f64>().ok()? * unit).ok();
    span("retry-after-ms", 0.001).or_else(|| span("retry-after", 1.0)).or_else(|| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header(headers, "retry-after")?).ok()?;
        date.duration_since(clock::now()).try_into().ok()
    })
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_in_each_of_its_forms() {
        let wait = |name: &'static str, value: &str| {
            retry_after(&HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]))
        };
        assert_eq!(wait("retry-after-ms", "250"), Some(Duration::from_millis(250)));
        assert_eq!(wait("retry-after", "2"), Some(Duration::from_secs(2)));
        assert!(wait("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT").unwrap() > Duration::from_secs(86_400));
        assert_eq!(["-1", "NaN", "1e400", "soon"].map(|value| wait("retry-after", value)), [None; 4]);
    }
}
