//! The second half of a tick: the policy's last word, and the record of what was sent.

use futures_util::future::join_all;
use vera_proto::{CommitTickRequest, CommitTickResponse, Conversation, Person, Receipt, SkipReason, Turn};

use crate::{
    Context, Error, conversations, counts,
    keys::{self, Place},
    policy, stamp,
    store::{Change, decode, until_settled},
    whatsapp::outbox,
};

/// An opener with its place in the request.
struct Ranked<'a> {
    index: usize,
    conversation: &'a Conversation,
    turn: &'a Turn,
}

impl Ranked<'_> {
    fn place(&self) -> Place<'_> {
        Place::of(&self.conversation.reference)
    }
}

impl Context {
    pub(crate) async fn commit_tick(&self, request: CommitTickRequest) -> Result<CommitTickResponse, Error> {
        let ranked = request.openers.iter().enumerate().filter_map(|(index, opener)| {
            Some(Ranked { index, conversation: opener.conversation.as_ref()?, turn: opener.turn.as_ref()? })
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_by_cached_key(|opener| keys::ledger(opener.place().recipient));
        let groups: Vec<_> = ranked.chunk_by(|one, other| one.place().recipient == other.place().recipient).collect();
        let commits = groups.iter().map(|group| until_settled(|| self.try_open(group, &request)));

        // What one recipient's failure leaves unsent is not used up, and must not hide what went out to the others.
        let mut refusals = vec![SkipReason::Deferred; request.openers.len()];
        let mut failure = None;
        for (group, outcome) in groups.iter().zip(join_all(commits).await) {
            match outcome {
                Ok(reasons) => group.iter().zip(reasons).for_each(|(opener, reason)| refusals[opener.index] = reason),
                Err(error) => failure = Some(error),
            }
        }
        for recipient in request.dropped_follow_ups.iter().filter(|_| !request.dry_run) {
            failure = failure.or(self.amend_person(recipient, |person| person.follow_up = None).await.err());
        }
        match failure {
            Some(error) if !refusals.contains(&SkipReason::Unspecified) => Err(error),
            _ => Ok(CommitTickResponse { refusals: refusals.into_iter().map(i32::from).collect() }),
        }
    }

    /// Commits one recipient's openers together.
    async fn try_open(
        &self,
        group: &[Ranked<'_>],
        request: &CommitTickRequest,
    ) -> Result<Option<Vec<SkipReason>>, Error> {
        let Some(recipient) = group.first().map(|opener| opener.place().recipient) else { return Ok(Some(Vec::new())) };
        let mut keys = vec![keys::person(recipient)];
        keys.extend(group.iter().map(|opener| keys::suppression(recipient, &opener.conversation.suppression_key)));
        let stored = self.store.read(&keys).await?;
        let mut person: Person = decode(&stored[0])?.unwrap_or_default();

        let (mut change, mut reasons, mut used) = (Change::default(), Vec::new(), Vec::new());
        for (opener, (key, suppression)) in group.iter().zip(keys.iter().zip(&stored).skip(1)) {
            let Ranked { conversation, turn, .. } = opener;
            let refusal = match decode::<String>(suppression)? {
                // This very commit, made by an earlier try whose answer was lost.
                Some(by) if by == opener.place().id => Err(SkipReason::Unspecified),
                Some(_) => Err(SkipReason::AlreadySent),
                None if used.contains(&key) => Err(SkipReason::AlreadySent),
                None => self.may_commit(&person, conversation, turn),
            };
            reasons.push(refusal.err().unwrap_or_default());
            if refusal.is_ok() {
                used.push(key);
                change.put(key.clone(), &opener.place().id.to_owned());
                record(&mut change, &mut person, opener, request);
            }
        }
        if used.is_empty() || request.dry_run {
            return Ok(Some(reasons));
        }
        // Every write of a suppression changes the person too, so this one guard covers them all.
        change.guard(keys[0].clone(), stored[0].clone());
        change.put(keys[0].clone(), &person);
        Ok(self.store.commit(change).await?.then_some(reasons))
    }

    fn may_commit(&self, person: &Person, conversation: &Conversation, turn: &Turn) -> Result<(), SkipReason> {
        self.policy.may_open(person, turn.at, conversation.urgent)?;
        let still_due = self.policy.due_follow_up(person, turn.at).map(|due| &due.conversation_id);
        if !conversation.follows.is_empty() && still_due != Some(&conversation.follows) {
            Err(SkipReason::AlreadySent)
        } else if turn.draft.as_ref().is_none_or(|draft| policy::has_been_sent(person, &draft.body)) {
            Err(SkipReason::Repeat)
        } else {
            Ok(())
        }
    }
}

fn record(change: &mut Change, person: &mut Person, opener: &Ranked, request: &CommitTickRequest) {
    let (place, mut conversation) = (opener.place(), opener.conversation.clone());
    policy::note_opener(person, place.id, opener.turn);
    if !conversation.follows.is_empty() {
        person.follow_up = None;
    }
    counts::add(change, place.home(), opener.turn.at, &conversation.arm, "sent", 1);
    conversations::append(change, place, &mut conversation, opener.turn);
    change.expect_read(place.head());
    if request.deliver {
        outbox::add(change, place, opener.turn, person);
    }
    if !request.idempotency_key.is_empty() {
        let rank = request.first_rank.saturating_add(opener.index as u32);
        let receipt = Receipt { conversation: Some(place.reference()), stored_at: stamp(), rank, hold: None };
        change.put(keys::receipts(place.home(), &request.idempotency_key).text(place.id), &receipt);
    }
}
