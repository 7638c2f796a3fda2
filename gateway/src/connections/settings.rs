//! The settings of the connections. Only the commands that serve for real read them.

use std::{num::NonZeroU16, sync::Arc, time::Duration};

use reqwest::Url;
use vera_runtime::web;

use super::{Connections, QuietHours, task_webhook::TaskWebhook};
use crate::whatsapp::{Graph, WhatsApp};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "WhatsApp, scheduler and task webhook")]
#[group(id = "connections")]
pub struct ConnectionSettings {
    /// Meta's id for the business's phone number. With the next three, it turns real messages on
    #[arg(long, env = "VERA_WHATSAPP_PHONE_ID", value_name = "ID")]
    whatsapp_phone_id: Option<String>,
    /// The access token that sends messages
    #[arg(long, env = "VERA_WHATSAPP_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    whatsapp_token: Option<String>,
    /// The app secret, with which Meta signs its webhooks
    #[arg(long, env = "VERA_WHATSAPP_APP_SECRET", hide_env_values = true, value_name = "SECRET")]
    whatsapp_app_secret: Option<String>,
    /// A secret of your choice, which Meta repeats when it verifies the webhook
    #[arg(long, env = "VERA_WHATSAPP_VERIFY_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    whatsapp_verify_token: Option<String>,
    /// The Graph API's address
    #[arg(long, env = "VERA_WHATSAPP_URL", hide_env_values = true, value_name = "URL")]
    #[arg(default_value = "https://graph.facebook.com")]
    whatsapp_url: String,
    /// The Graph API's version
    #[arg(long, env = "VERA_WHATSAPP_API_VERSION", default_value = "v25.0", value_name = "VERSION")]
    whatsapp_api_version: String,
    /// The most openers that this gateway sends in a second
    #[arg(long, env = "VERA_WHATSAPP_RATE", default_value = "20", value_name = "COUNT")]
    whatsapp_rate: NonZeroU16,
    /// When openers are held, on India's clock, or "off". Answers always go
    #[arg(long, env = "VERA_QUIET_HOURS", default_value = "21:00-09:00", value_name = "FROM-TO")]
    quiet_hours: QuietHours,
    /// Send a trigger only when a tick lists it, not as soon as it is pushed
    #[arg(long, env = "VERA_NO_SCHEDULER")]
    no_scheduler: bool,
    /// Where to post each task as it is opened and closed
    #[arg(long, env = "VERA_TASK_WEBHOOK_URL", hide_env_values = true, value_name = "URL")]
    task_webhook_url: Option<String>,
    /// The secret that signs those posts
    #[arg(long, env = "VERA_TASK_WEBHOOK_SECRET", hide_env_values = true, value_name = "SECRET")]
    task_webhook_secret: Option<String>,
}

impl ConnectionSettings {
    /// Every mistake, in words that name the flag and never its value.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = [incomplete(self.account()), incomplete(self.task_webhook())].concat();
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        let version = self.whatsapp_api_version.strip_prefix('v').and_then(|number| number.split_once('.'));
        let checks = [
            (
                self.whatsapp_phone_id.as_deref().is_none_or(is_digits),
                "--whatsapp-phone-id must be the digits that Meta shows as the phone number ID",
            ),
            (
                version.is_some_and(|(major, minor)| is_digits(major) && is_digits(minor)),
                "--whatsapp-api-version must look like v25.0",
            ),
            (
                Url::parse(&self.whatsapp_url).is_ok_and(|url| keeps_a_token_safe(&url)),
                "--whatsapp-url must be an https:// address with no query, or an http:// one on this machine",
            ),
            (
                self.task_webhook_url
                    .as_deref()
                    .is_none_or(|url| Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))),
                "--task-webhook-url must be an http:// or https:// address",
            ),
        ];
        problems.extend(checks.into_iter().filter(|(holds, _)| !holds).map(|(_, problem)| problem.to_owned()));
        problems
    }

    /// Sends nothing yet: that begins when a gateway starts with what this gives.
    pub fn open(&self) -> reqwest::Result<Connections> {
        let mut connections = Connections::default();
        if let [Some(phone_id), Some(token), Some(app_secret), Some(verify_token)] = values(self.account()) {
            let (base, version) = (self.whatsapp_url.trim_end_matches('/'), &self.whatsapp_api_version);
            let url = format!("{base}/{version}/{phone_id}/messages");
            connections.scheduler = !self.no_scheduler;
            connections.whatsapp = Some(Arc::new(WhatsApp {
                graph: Graph { http: web::client().build()?, url, token },
                phone_id,
                app_secret,
                verify_token,
                opener_gap: Duration::from_secs(1) / u32::from(self.whatsapp_rate.get()),
                quiet_hours: self.quiet_hours,
            }));
        }
        if let [Some(url), Some(secret)] = values(self.task_webhook()) {
            connections.task_webhook = Some(Arc::new(TaskWebhook { http: web::client().build()?, url, secret }));
        }
        Ok(connections)
    }

    fn account(&self) -> [Flag<'_>; 4] {
        [
            ("--whatsapp-phone-id", self.whatsapp_phone_id.as_deref()),
            ("--whatsapp-token", self.whatsapp_token.as_deref()),
            ("--whatsapp-app-secret", self.whatsapp_app_secret.as_deref()),
            ("--whatsapp-verify-token", self.whatsapp_verify_token.as_deref()),
        ]
    }

    fn task_webhook(&self) -> [Flag<'_>; 2] {
        [
            ("--task-webhook-url", self.task_webhook_url.as_deref()),
            ("--task-webhook-secret", self.task_webhook_secret.as_deref()),
        ]
    }
}

type Flag<'a> = (&'static str, Option<&'a str>);

fn values<const N: usize>(flags: [Flag; N]) -> [Option<String>; N] {
    flags.map(|(_, value)| value.map(str::to_owned))
}

/// The mistakes in flags that only work together.
fn incomplete<const N: usize>(flags: [Flag; N]) -> Vec<String> {
    let Some((first, _)) = flags.iter().find(|(_, value)| value.is_some()) else { return Vec::new() };
    let problem = |(flag, value): &Flag| match value {
        Some(value) => web::unusable(flag, value),
        None => Some(format!("{first} needs {flag}")),
    };
    flags.iter().filter_map(problem).collect()
}

fn keeps_a_token_safe(url: &Url) -> bool {
    let is_local = url.host_str().is_some_and(web::is_loopback);
    url.query().or(url.fragment()).is_none() && (url.scheme() == "https" || (url.scheme() == "http" && is_local))
}
