//! The gRPC contracts between Vera's parts, generated from the files in `vera/v1`.

mod names;

#[expect(clippy::allow_attributes, reason = "generated code")]
mod generated {
    tonic::include_proto!("vera.v1");
}

pub use generated::*;
pub use names::Named;

/// The encoded descriptors, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

impl Recipient {
    pub fn is_customer(&self) -> bool {
        !self.customer_id.is_empty()
    }

    /// The owner of this recipient's merchant.
    pub fn owner(&self) -> Self {
        Self { merchant_id: self.merchant_id.clone(), customer_id: String::new() }
    }
}

impl Case {
    pub fn is_for_customer(&self) -> bool {
        self.recipient.as_ref().is_some_and(Recipient::is_customer)
    }
}

impl Skip {
    pub fn new(trigger_id: &str, reason: SkipReason) -> Self {
        Self { trigger_id: trigger_id.to_owned(), reason: reason.into(), detail: String::new() }
    }
}

impl std::ops::AddAssign for LlmUse {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.failures += other.failures;
        self.cost += other.cost;
    }
}

impl From<()> for Nothing {
    fn from((): ()) -> Self {
        Self {}
    }
}

impl HoneypotSession {
    /// The most messages that one session answers.
    pub const MAX_TURNS: usize = 20;

    pub fn is_scam(&self) -> bool {
        self.finding.as_ref().is_some_and(|finding| finding.scam)
    }

    pub fn identifiers(&self) -> &[Identifier] {
        self.finding.as_ref().map_or(&[], |finding| &finding.identifiers)
    }
}
