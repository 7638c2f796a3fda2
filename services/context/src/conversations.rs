//! The log of a conversation: appending a turn, reading it back, and what people and scorers add to it.

use futures_util::future::try_join_all;
use vera_proto::{
    Action, Conversation, ConversationRef, Draft, Feedback, GetConversationRequest, Line, NotedTurn, Person, Recipient,
    RecordFeedbackRequest, RecordScoresRequest, SayRequest, TakeOverRequest, Transcript, Turn,
};

use crate::{
    Context, Error, counts,
    keys::{self, Place},
    policy, stamp,
    store::{Change, Range, decode, until_settled},
    whatsapp::outbox,
};

/// A thread is bounded, so that a conversation's thousandth turn costs what its tenth does.
const RECENT_LINES: usize = 6;
const LINE_LENGTH: usize = 2048;
const NO_SUCH_CONVERSATION: Error = Error::NotFound("no conversation has this id");

/// Writes the turn, the conversation's head and its index entries.
pub fn append(change: &mut Change, place: Place, conversation: &mut Conversation, turn: &Turn) {
    let thread = conversation.thread.get_or_insert_default();
    if thread.conversation_id.is_empty() {
        place.id.clone_into(&mut thread.conversation_id);
    }
    let heard = turn.inbound.iter().map(|inbound| (true, &inbound.text));
    for (from_recipient, text) in heard.chain(turn.draft.iter().map(|draft| (false, &draft.body))) {
        let text = text[..text.floor_char_boundary(LINE_LENGTH)].to_owned();
        policy::push_bounded(&mut thread.recent, Line { from_recipient, text }, RECENT_LINES);
    }
    if conversation.turns == 0 {
        change.put(place.by_id(), place.recipient);
    }
    (conversation.turns, conversation.updated_at) = (turn.number, turn.at);
    touch(change, place, conversation);
    change.put(place.turn(turn.number), turn);
}

/// Writes the head, and moves the conversation to the present on the timeline.
pub fn touch(change: &mut Change, place: Place, conversation: &mut Conversation) {
    if conversation.stored_at != 0 {
        change.delete(place.on_timeline(conversation.stored_at));
    }
    conversation.stored_at = stamp();
    change.put(place.on_timeline(conversation.stored_at), &place.reference());
    change.put(place.head(), conversation);
}

impl Context {
    /// Everyone who has a conversation by this id. Asking every partition spares each send a pointer.
    pub(crate) async fn recipients_of(&self, id: &str) -> Result<Vec<Recipient>, Error> {
        let found = self.store.walk_all(|at| Range::under(keys::conversations_by_id(at, id), 16)).await?;
        found.iter().filter_map(|(_, recipient)| decode(recipient).transpose()).collect()
    }

    /// Completes a reference that names no recipient.
    async fn locate(&self, reference: Option<&ConversationRef>) -> Result<ConversationRef, Error> {
        let place = Place::of(reference);
        if !place.recipient.merchant_id.is_empty() {
            return Ok(place.reference());
        }
        match self.recipients_of(place.id).await?.as_slice() {
            [] => Err(NO_SUCH_CONVERSATION),
            [recipient] => Ok(Place { recipient, ..place }.reference()),
            _ => Err(Error::Refused(
                "several recipients have a conversation by this id; give merchant_id and customer_id",
            )),
        }
    }

    pub(crate) async fn get_conversation(&self, request: GetConversationRequest) -> Result<Transcript, Error> {
        let reference = self.locate(request.conversation.as_ref()).await?;
        let place = Place::of(&reference);
        let [head, person] = self.store.read_array(&[place.head(), keys::person(place.recipient)]).await?;
        let conversation: Conversation = decode(&head)?.ok_or(NO_SUCH_CONVERSATION)?;
        let end = Some(request.before).filter(|before| *before > 0).unwrap_or(u32::MAX).min(conversation.turns + 1);
        let turns = (end.saturating_sub(request.limit).max(1)..end).map(|number| async move {
            let keys = [place.turn(number), place.scores(number), place.feedback(number), place.delivery(number)];
            let [turn, scores, feedback, delivery] = self.store.read_array(&keys).await?;
            Ok::<_, Error>(NotedTurn {
                turn: decode(&turn)?,
                scores: decode(&scores)?,
                feedback: decode(&feedback)?,
                delivery: decode(&delivery)?,
            })
        });
        Ok(Transcript { turns: try_join_all(turns).await?, conversation: Some(conversation), person: decode(&person)? })
    }

    pub(crate) async fn take_over(&self, request: TakeOverRequest) -> Result<(), Error> {
        let reference = self.locate(request.conversation.as_ref()).await?;
        let place = Place::of(&reference);
        self.store.get::<Conversation>(place.head()).await?.ok_or(NO_SUCH_CONVERSATION)?;
        self.amend_person(place.recipient, |person| (person.taken_over, person.follow_up) = (request.taken_over, None))
            .await
    }

    pub(crate) async fn amend_person(&self, recipient: &Recipient, amend: impl Fn(&mut Person)) -> Result<(), Error> {
        until_settled(|| async {
            let mut change = Change::default();
            let [stored] = self.store.watch(&mut change, [keys::person(recipient)]).await?;
            let mut person = decode(&stored)?.unwrap_or_default();
            amend(&mut person);
            change.put(keys::person(recipient), &person);
            Ok(self.store.commit(change).await?.then_some(()))
        })
        .await
    }

    pub(crate) async fn say(&self, request: SayRequest) -> Result<Turn, Error> {
        let reference = self.locate(request.conversation.as_ref()).await?;
        until_settled(|| self.try_say(Place::of(&reference), &request)).await
    }

    async fn try_say(&self, place: Place<'_>, request: &SayRequest) -> Result<Option<Turn>, Error> {
        let mut change = Change::default();
        let keys = [keys::person(place.recipient), place.head(), place.retry(request.retry_key)];
        let [person, head, retry] = self.store.watch(&mut change, keys).await?;
        if let Some(number) = decode(&retry)? {
            return self.store.get(place.turn(number)).await;
        }
        let mut conversation: Conversation = decode(&head)?.ok_or(NO_SUCH_CONVERSATION)?;
        let person: Person = decode(&person)?.unwrap_or_default();
        if policy::has_opted_out(&person) {
            return Err(Error::Refused("this recipient has opted out"));
        } else if !person.taken_over {
            return Err(Error::Refused("take the conversation over before writing in it"));
        }
        let turn = Turn {
            number: conversation.turns + 1,
            at: request.now,
            action: Action::Send.into(),
            draft: Some(Draft { body: request.text.clone(), ..Draft::default() }),
            by_operator: true,
            ..Turn::default()
        };
        append(&mut change, place, &mut conversation, &turn);
        if request.deliver {
            outbox::add(&mut change, place, &turn, &person);
        }
        change.put(place.retry(request.retry_key), &turn.number);
        Ok(self.store.commit(change).await?.then_some(turn))
    }

    pub(crate) async fn record_scores(&self, request: RecordScoresRequest) -> Result<(), Error> {
        let scored = request.turns.iter().filter_map(|scored| {
            let turn = scored.turn.as_ref()?;
            Some((Place::of(&turn.conversation), turn.number, scored.scores.as_ref()?))
        });
        let mut scored: Vec<_> = scored.collect();
        scored.sort_by_cached_key(|(place, ..)| place.home());
        let commits = scored.chunk_by(|one, other| one.0.home() == other.0.home()).map(|group| async move {
            // A conversation may have been erased while its message waited to be scored.
            let present = self.store.read(&group.iter().map(|(place, ..)| place.head()).collect::<Vec<_>>()).await?;
            let mut change = Change::default();
            for ((place, number, scores), _) in group.iter().zip(present).filter(|(_, present)| present.is_some()) {
                change.put(place.scores(*number), *scores);
            }
            self.store.commit(change).await
        });
        try_join_all(commits).await.map(drop)
    }

    pub(crate) async fn record_feedback(&self, request: RecordFeedbackRequest) -> Result<(), Error> {
        let (wanted, feedback) = (request.turn.unwrap_or_default(), request.feedback.unwrap_or_default());
        let (before, limit) = if wanted.number == 0 { (0, 20) } else { (wanted.number.saturating_add(1), 1) };
        let transcript =
            self.get_conversation(GetConversationRequest { conversation: wanted.conversation, before, limit }).await?;
        let mut sent = transcript.turns.into_iter().filter_map(|noted| noted.turn).filter(|turn| turn.draft.is_some());
        let turn = sent.rfind(|turn| wanted.number == 0 || turn.number == wanted.number);
        let turn = turn.ok_or(Error::NotFound("no message was sent in this turn"))?;
        let conversation = transcript.conversation.unwrap_or_default();
        let place = Place::of(&conversation.reference);
        let name = |feedback: Feedback| if feedback.thumbs_up { "thumbs_up" } else { "thumbs_down" };
        until_settled(|| async {
            let mut change = Change::default();
            let [earlier] = self.store.watch(&mut change, [place.feedback(turn.number)]).await?;
            // A change of mind moves the vote.
            for (vote, amount) in decode(&earlier)?.map(|earlier| (earlier, -1)).into_iter().chain([(feedback, 1)]) {
                counts::add(&mut change, place.home(), turn.at, &conversation.arm, name(vote), amount);
            }
            change.put(place.feedback(turn.number), &feedback);
            Ok(self.store.commit(change).await?.then_some(()))
        })
        .await
    }
}
