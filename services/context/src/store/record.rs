//! A stored record is one byte of format version, then a protobuf message.

use bytes::Bytes;
use prost::Message;

use crate::Error;

const FORMAT: u8 = 1;

pub fn encode(record: &impl Message) -> Bytes {
    let mut bytes = Vec::with_capacity(1 + record.encoded_len());
    bytes.push(FORMAT);
    // A vector grows, so this cannot fail.
    let _ = record.encode(&mut bytes);
    bytes.into()
}

pub fn decode<'a, R: Message + Default>(stored: impl Into<Option<&'a Bytes>>) -> Result<Option<R>, Error> {
    let Some(stored) = stored.into() else { return Ok(None) };
    match stored.first() {
        Some(&FORMAT) => Ok(Some(R::decode(stored.slice(1..))?)),
        other => Err(Error::Format(other.copied().unwrap_or_default())),
    }
}

/// A counter that was never added to is zero.
pub fn decode_count(stored: &[u8]) -> i64 {
    str::from_utf8(stored).ok().and_then(|digits| digits.parse().ok()).unwrap_or_default()
}
