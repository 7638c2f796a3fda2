//! Idempotency keys of ticks. One request holds a key at a time, and each opener is committed with a receipt, so even
//! a tick that died halfway gives all that it sent to the request that repeats it.

use futures_util::future::try_join_all;
use vera_proto::{KeyHold, KeyStep, Opener, Receipt, UseKeyRequest, UseKeyResponse};

use crate::{
    Context, Error, SECOND,
    keys::{self, Place},
    stamp,
    store::{Change, Partition, Range, decode, until_settled},
};

impl Context {
    pub(crate) async fn use_key(&self, request: UseKeyRequest) -> Result<UseKeyResponse, Error> {
        let hold = until_settled(|| self.try_step(&request)).await?;
        let busy = !hold.finished && hold.holder != request.holder;
        let openers = if busy { Vec::new() } else { self.sent_under(&request.idempotency_key).await? };
        Ok(UseKeyResponse { busy, finished: hold.finished, openers })
    }

    async fn try_step(&self, request: &UseKeyRequest) -> Result<Option<KeyHold>, Error> {
        let key = keys::receipts(Partition::of(&request.idempotency_key), &request.idempotency_key);
        let mut change = Change::default();
        let [stored] = self.store.watch(&mut change, [key.clone()]).await?;
        let (held, now) = (decode::<Receipt>(&stored)?.and_then(|mark| mark.hold).unwrap_or_default(), stamp());
        if held.finished || (held.holder != request.holder && held.until > now) {
            return Ok(Some(held));
        }
        let lease = if request.step() == KeyStep::Claim { i64::from(request.lease_seconds) * SECOND } else { 0 };
        let hold = KeyHold { holder: request.holder, until: now + lease, finished: request.step() == KeyStep::Finish };
        change.put(key, &Receipt { stored_at: now, hold: Some(hold), ..Receipt::default() });
        Ok(self.store.commit(change).await?.then_some(hold))
    }

    async fn sent_under(&self, key: &str) -> Result<Vec<Opener>, Error> {
        let mut receipts: Vec<Receipt> = Vec::new();
        for (_, receipt) in self.store.walk_all(|at| Range::under(keys::receipts(at, key), 100)).await? {
            receipts.extend(decode(&receipt)?);
        }
        receipts.sort_by_key(|receipt| (receipt.rank, receipt.stored_at));
        let places = receipts.iter().filter_map(|receipt| receipt.conversation.as_ref()).map(Place::of);
        let openers = places.map(|place| async move {
            let [conversation, turn] = self.store.read_array(&[place.head(), place.turn(1)]).await?;
            Ok::<_, Error>(Opener { conversation: decode(&conversation)?, turn: decode(&turn)? })
        });
        let mut openers = try_join_all(openers).await?;
        // Its recipient may have been erased since.
        openers.retain(|opener| opener.turn.is_some());
        Ok(openers)
    }
}
