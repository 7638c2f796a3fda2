//! Honeypot sessions, and the index of the identifiers that scammers gave in them.
//!
//! A session's index entries live in its own partition, so that they commit and expire with it.

use std::cmp::Reverse;

use vera_proto::{
    ActiveHoneypots, CommitHoneypotResponse, HoneypotSession, HoneypotSummary, Identifier, IndexedIdentifier,
    ListIdentifiersRequest, ListIdentifiersResponse, LoadHoneypotRequest, Screening,
};

use crate::{
    Context, Error,
    keys::Table,
    stamp,
    store::{Change, Entry, Key, Partition, Range, decode},
};

const ACTIVE_MICROSECONDS: i64 = 3_600_000_000;
/// The most entries of one partition that a count reads.
const COUNT_LIMIT: usize = 10_000;
const SESSIONS_NAMED: usize = 20;

pub fn session_key(id: &str) -> Key {
    Table::Honeypot.at(Partition::of(id)).text(id)
}

pub fn timeline(partition: Partition, scams: bool) -> Key {
    Table::HoneypotTimeline.at(partition).tag(scams.into())
}

fn on_timeline(session: &HoneypotSession) -> Key {
    timeline(Partition::of(&session.id), session.is_scam()).number(session.stored_at).text(&session.id)
}

fn sightings(partition: Partition, value: &str) -> Key {
    Table::Sighting.at(partition).text(value)
}

fn sighting(session: &HoneypotSession, identifier: &Identifier) -> Key {
    sightings(Partition::of(&session.id), &identifier.value).text(&session.id)
}

/// An innocent sender's details are never indexed.
fn indexed(session: &HoneypotSession) -> &[Identifier] {
    if session.is_scam() && session.reviewed_as_scam != Some(false) { session.identifiers() } else { &[] }
}

fn summary(session: &HoneypotSession) -> HoneypotSummary {
    HoneypotSummary {
        id: session.id.clone(),
        finding: session.finding.clone().map(|finding| Screening { identifiers: Vec::new(), ..finding }),
        persona: session.persona.clone(),
        turns: session.turns.len() as u32,
        identifiers: session.identifiers().len() as u32,
        reviewed_as_scam: session.reviewed_as_scam,
        stored_at: session.stored_at,
    }
}

impl Context {
    pub(crate) async fn load_honeypot(&self, request: LoadHoneypotRequest) -> Result<HoneypotSession, Error> {
        self.store.get(session_key(&request.id)).await?.ok_or(Error::NotFound("no session has this id"))
    }

    pub(crate) async fn commit_honeypot(&self, mut session: HoneypotSession) -> Result<CommitHoneypotResponse, Error> {
        let mut change = Change::default();
        let [held] = self.store.watch(&mut change, [session_key(&session.id)]).await?;
        let held: HoneypotSession = decode(&held)?.unwrap_or_default();
        if held.stored_at != session.stored_at {
            return Ok(CommitHoneypotResponse { stored: false });
        }
        session.stored_at = stamp().max(held.stored_at + 1);
        if held.stored_at != 0 {
            change.delete(on_timeline(&held));
        }
        let is_in = |session, identifier: &Identifier| indexed(session).iter().any(|one| one.value == identifier.value);
        for withdrawn in indexed(&held).iter().filter(|identifier| !is_in(&session, identifier)) {
            change.delete(sighting(&held, withdrawn));
        }
        let seen = session.turns.last().map_or(0, |turn| turn.at);
        for identifier in indexed(&session).iter().filter(|identifier| !is_in(&held, identifier)) {
            let entry = IndexedIdentifier {
                identifier: Some(identifier.clone()),
                sessions: 1,
                session_ids: vec![session.id.clone()],
                scam_types: session.finding.iter().map(|finding| finding.scam_type.clone()).collect(),
                first_seen: seen,
                last_seen: seen,
            };
            change.put(sighting(&session, identifier), &entry);
        }
        change.put(on_timeline(&session), &summary(&session));
        change.put(session_key(&session.id), &session);
        Ok(CommitHoneypotResponse { stored: self.store.commit(change).await? })
    }

    pub(crate) async fn count_active_honeypots(&self) -> Result<ActiveHoneypots, Error> {
        let since = stamp() - ACTIVE_MICROSECONDS;
        let recent =
            |at| Range { start: timeline(at, true).number(since), ..Range::under(timeline(at, true), COUNT_LIMIT) };
        let sessions: Vec<HoneypotSummary> = decode_all(&self.store.walk_all(recent).await?)?;
        let open = sessions.iter().filter(|session| (session.turns as usize) < HoneypotSession::MAX_TURNS);
        Ok(ActiveHoneypots { count: open.count() as u32 })
    }

    pub(crate) async fn list_identifiers(
        &self,
        request: ListIdentifiersRequest,
    ) -> Result<ListIdentifiersResponse, Error> {
        if request.values.is_empty() {
            return self.page_of_index(&request.after, request.limit as usize).await;
        }
        let mut identifiers = Vec::new();
        for value in &request.values {
            identifiers.extend(self.look_up(value).await?);
        }
        Ok(ListIdentifiersResponse { identifiers, next: String::new() })
    }

    /// A page covers `limit` sightings, so it may hold fewer identifiers.
    async fn page_of_index(&self, after: &str, limit: usize) -> Result<ListIdentifiersResponse, Error> {
        let page = |at| match (Range::under(Table::Sighting.at(at), limit), after) {
            (range, "") => range,
            (range, after) => Range { start: sightings(at, after).end(), ..range },
        };
        let entries = self.store.walk_all(page).await?;
        let seen: Vec<IndexedIdentifier> = decode_all(&entries[..entries.len().min(limit)])?;
        let mut identifiers: Vec<_> = seen.chunk_by(|one, next| value(one) == value(next)).filter_map(merge).collect();
        let mut next = String::new();
        // The page may have cut its last identifier's sightings short.
        if let Some(last) = identifiers.pop_if(|_| seen.len() == limit) {
            next = value(&last).to_owned();
            identifiers.extend(self.look_up(&next).await?);
        }
        Ok(ListIdentifiersResponse { identifiers, next })
    }

    async fn look_up(&self, value: &str) -> Result<Option<IndexedIdentifier>, Error> {
        let entries = self.store.walk_all(|at| Range::under(sightings(at, value), COUNT_LIMIT)).await?;
        Ok(merge(&decode_all(&entries)?))
    }

    /// Deletes the sessions that have not changed since `cutoff`, with their index entries.
    pub(crate) async fn sweep_honeypots(&self, partition: Partition, cutoff: i64) -> Result<u32, Error> {
        let mut deleted = 0;
        for line in [timeline(partition, true), timeline(partition, false)] {
            let mut old = Range::under(line.clone(), 100).before(line.number(cutoff));
            while let page = self.store.walk(&old).await?
                && let Some((last, _)) = page.last()
            {
                old.start = last.clone().next();
                let summaries: Vec<HoneypotSummary> = decode_all(&page)?;
                let deletions = summaries.iter().map(|summary| self.delete_honeypot(summary));
                deleted += futures_util::future::try_join_all(deletions).await?.into_iter().map(u32::from).sum::<u32>();
            }
        }
        Ok(deleted)
    }

    /// Spares a session that has changed since it was listed.
    async fn delete_honeypot(&self, listed: &HoneypotSummary) -> Result<bool, Error> {
        let mut change = Change::default();
        let [held] = self.store.watch(&mut change, [session_key(&listed.id)]).await?;
        let Some(session) = decode::<HoneypotSession>(&held)?.filter(|held| held.stored_at == listed.stored_at) else {
            return Ok(false);
        };
        let entries = indexed(&session).iter().map(|identifier| sighting(&session, identifier));
        entries.chain([on_timeline(&session), session_key(&session.id)]).for_each(|key| change.delete(key));
        self.store.commit(change).await
    }
}

fn decode_all<R: prost::Message + Default>(entries: &[Entry]) -> Result<Vec<R>, Error> {
    entries.iter().filter_map(|(_, stored)| decode(stored).transpose()).collect()
}

fn value(entry: &IndexedIdentifier) -> &str {
    entry.identifier.as_ref().map_or("", |identifier| &identifier.value)
}

/// One entry from the sightings of one identifier.
fn merge(sightings: &[IndexedIdentifier]) -> Option<IndexedIdentifier> {
    let mut newest_first: Vec<_> = sightings.iter().collect();
    newest_first.sort_by_key(|sighting| Reverse(sighting.last_seen));
    let mut scam_types: Vec<_> = sightings.iter().flat_map(|sighting| sighting.scam_types.clone()).collect();
    scam_types.sort();
    scam_types.dedup();
    let identifiers = sightings.iter().filter_map(|sighting| sighting.identifier.as_ref());
    Some(IndexedIdentifier {
        identifier: identifiers.max_by(|one, other| one.confidence.total_cmp(&other.confidence)).cloned(),
        sessions: sightings.len() as u32,
        session_ids: newest_first.iter().take(SESSIONS_NAMED).flat_map(|one| one.session_ids.clone()).collect(),
        scam_types,
        first_seen: newest_first.last()?.first_seen,
        last_seen: newest_first.first()?.last_seen,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Settings, store::Store};

    fn context(retention_days: u16) -> Context {
        Context::new(Store::throw_away().unwrap(), &Settings { no_frequency_cap: false, retention_days })
    }

    fn session(id: &str, scam: bool, values: &[&str]) -> HoneypotSession {
        let identifiers = values.iter().map(|value| Identifier { value: value.to_string(), ..Identifier::default() });
        let finding = Screening { scam, identifiers: identifiers.collect(), ..Screening::default() };
        HoneypotSession { id: id.into(), finding: Some(finding), ..HoneypotSession::default() }
    }

    async fn index(context: &Context, limit: u32) -> Vec<(String, u32)> {
        let (mut request, mut all) = (ListIdentifiersRequest { limit, ..Default::default() }, Vec::new());
        loop {
            let page = context.list_identifiers(request.clone()).await.unwrap();
            all.extend(page.identifiers.iter().map(|entry| (value(entry).to_owned(), entry.sessions)));
            if page.next.is_empty() {
                return all;
            }
            request.after = page.next;
        }
    }

    #[tokio::test]
    async fn pages_of_any_size_count_every_scam_session_once() {
        let context = context(1);
        for id in ["a", "b", "c", "d", "e"] {
            context.commit_honeypot(session(id, id != "e", &["shared", id])).await.unwrap();
        }
        let expected = [("a", 1), ("b", 1), ("c", 1), ("d", 1), ("shared", 4)].map(|(id, count)| (id.into(), count));
        for limit in [1, 2, 5, 8, 100] {
            assert_eq!(index(&context, limit).await, expected);
        }
        assert_eq!(context.count_active_honeypots().await.unwrap().count, 4);
    }

    #[tokio::test]
    async fn a_commit_on_a_stale_load_is_refused() {
        let context = context(1);
        assert!(context.commit_honeypot(session("a", true, &["first"])).await.unwrap().stored);
        assert!(!context.commit_honeypot(session("a", true, &["second"])).await.unwrap().stored);
        assert_eq!(index(&context, 10).await, [("first".into(), 1)]);
    }

    #[tokio::test]
    async fn retention_takes_a_session_with_its_index_entries() {
        for (days, left) in [(1, 1), (0, 0)] {
            let context = context(days);
            context.commit_honeypot(session("a", true, &["one"])).await.unwrap();
            context.commit_honeypot(session("b", false, &[])).await.unwrap();
            assert_eq!(context.sweep().await.unwrap().conversations, 2 - 2 * left);
            assert_eq!(context.store.walk_all(|at| Range::under(at.key(), 10)).await.unwrap().len() as u32, 5 * left);
        }
    }
}
