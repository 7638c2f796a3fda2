//! What the words around a figure say about it.

use std::ops::Range;

use super::{Figure, Mention, Reading, Role, Token, Unit, marks::*};

/// How many tokens away a word may still describe a figure.
const REACH: usize = 7;

impl Reading<'_> {
    /// The figures that start among these tokens.
    pub fn figures_in(&self, tokens: &Range<usize>) -> &[Figure] {
        let first = |at: usize| self.figures.partition_point(|figure| figure.tokens.start < at);
        &self.figures[first(tokens.start)..first(tokens.end)]
    }

    /// The dates that start among these tokens.
    pub fn mentions_in(&self, tokens: &Range<usize>) -> &[Mention] {
        let first = |at: usize| self.mentions.partition_point(|mention| mention.tokens.start < at);
        &self.mentions[first(tokens.start)..first(tokens.end)]
    }

    /// The figures within a few sentences of this token.
    pub fn figures_near(&self, at: usize) -> impl Iterator<Item = &Figure> {
        self.figures_in(&(at.saturating_sub(8 * REACH)..at + 8 * REACH)).iter()
    }

    /// The tokens before these in their clause, nearest first, up to another figure or date.
    pub fn leading(&self, tokens: &Range<usize>) -> impl Iterator<Item = &Token> + Clone {
        let before = self.span(self.clause(tokens.start).tokens.start..tokens.start);
        before.iter().rev().take(REACH).take_while(|token| !token.spent)
    }

    /// The tokens before these in their sentence, nearest first.
    pub fn leading_in_sentence(&self, tokens: &Range<usize>) -> impl Iterator<Item = &Token> {
        self.span(self.sentence(tokens.start).tokens.start..tokens.start).iter().rev().take(4 * REACH)
    }

    /// The tokens after these in their clause, up to another figure or date.
    pub fn trailing(&self, tokens: &Range<usize>) -> impl Iterator<Item = &Token> + Clone {
        let after = self.span(tokens.end..self.clause(tokens.end - 1).tokens.end);
        after.iter().take(REACH).take_while(|token| !token.spent)
    }

    /// 1 when the nearest word of direction says up, and -1 when it says down.
    pub fn direction_near(&self, tokens: &Range<usize>) -> i8 {
        let own = self.tokens[tokens.start].marks.only(if self.tokens[tokens.start].spent {
            Marks::default()
        } else {
            UP | DOWN
        });
        let directed =
            |(distance, token): (usize, &Token)| token.has(UP | DOWN).then(|| (distance, token.marks.direction()));
        let before = self.leading(tokens).enumerate().find_map(directed);
        let after = self.trailing(tokens).enumerate().find_map(directed);
        let nearest = [after, before].into_iter().flatten().min_by_key(|(distance, _)| *distance);
        if own.has(UP | DOWN) { own.direction() } else { nearest.map_or(0, |(_, direction)| direction) }
    }

    /// The metric that a number counts: the "calls" of "18 new calls".
    pub fn counted(&self, tokens: &Range<usize>) -> u32 {
        let describes = |token: &&Token| {
            token.has(METRIC | GAP | UP | DOWN | TOTAL)
                || (token.term.is_some() && !token.has(PEOPLE | PEER))
                || token.is_sign("+")
        };
        self.trailing(tokens).take(3).take_while(describes).fold(0, |metrics, token| metrics | token.metrics)
    }

    /// The days in the "per month", "/week" or "roz" beside a figure.
    pub fn rate(&self, tokens: &Range<usize>) -> Option<f64> {
        let mut per = false;
        let after = self.trailing(tokens).take(3).find_map(|token| {
            per |= token.has(PER);
            match token.role {
                Role::Period(days) | Role::Unit(Unit::Time, days) if per => Some(days),
                _ => None,
            }
        });
        let before = |token: &Token| {
            if let (Role::Period(days), true) = (token.role, token.has(PER)) { Some(days) } else { None }
        };
        after.or_else(|| self.leading(tokens).take(3).take_while(|token| token.term.is_none()).find_map(before))
    }
}
