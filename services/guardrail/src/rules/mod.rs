//! What may not be sent, however true it is.

mod form;
mod language;
mod taboos;

pub use form::{Limits, check_form};
pub use language::check_language;
pub use taboos::Taboos;

use crate::{
    findings::Findings,
    reading::{
        Reading,
        cues::{Cue, Found},
    },
};

/// Advice on money or medicine, promises of results, and requests for secrets.
pub fn check_cues(text: &Reading, cues: &[Found], findings: &mut Findings) {
    for found in cues {
        let (kind, detail) = match found.cue {
            Cue::InvestmentAdvice => ("investment_advice", "advises on investments or promises returns"),
            Cue::MedicalAdvice => ("medical_advice", "advises on medicine or promises a cure"),
            Cue::Guarantee => ("guarantee", "promises a result"),
            Cue::SecretRequest => ("private_data", "asks for an OTP, a PIN or a password"),
            Cue::Bandwagon | Cue::Claim { .. } => continue,
        };
        findings.error(kind, text.bytes(found.tokens.clone()), detail);
    }
}
