//! The names by which enum values appear in JSON, counters and metric labels.

use crate::*;

pub trait Named {
    /// The proto name in lower case, without its enum's prefix: `INTENT_OPT_OUT` is "opt_out".
    fn name(self) -> String;
}

macro_rules! named {
    ($($kind:ty => $prefix:literal),* $(,)?) => {$(
        impl Named for $kind {
            fn name(self) -> String {
                self.as_str_name().strip_prefix($prefix).unwrap_or_default().to_ascii_lowercase()
            }
        }
    )*};
}

named! {
    Action => "ACTION_",
    Cta => "CTA_",
    DeliveryStatus => "DELIVERY_STATUS_",
    IdentifierKind => "IDENTIFIER_KIND_",
    Intent => "INTENT_",
    Language => "LANGUAGE_",
    Queue => "QUEUE_",
    ScamSign => "SCAM_SIGN_",
    Scope => "SCOPE_",
    Severity => "SEVERITY_",
    SkipReason => "SKIP_REASON_",
    Stage => "STAGE_",
    Strategy => "STRATEGY_",
    TaskKind => "TASK_KIND_",
    TaskStatus => "TASK_STATUS_",
    Withheld => "WITHHELD_",
    Work => "WORK_",
}
