//! What became of an object's dependents over a short spell, in one row.

use std::collections::HashMap;
use std::time::Duration;

use super::names::Names;
use crate::model::state::State;
use crate::model::time::Time;
use crate::monitor::timeline::{Entry, Event};

const MAX_SPELL: Duration = Duration::from_secs(20);
/// More objects with one outcome are counted, not named.
const MAX_NAMED: usize = 4;

pub(super) fn is_same_spell(first: &Entry, entry: &Entry) -> bool {
    first.time.zip(entry.time).is_none_or(|(first, time)| time.since(first) <= MAX_SPELL)
}

/// Remembers the last word on each dependent, by kind and name, so as to tell only news.
#[derive(Default)]
pub(super) struct Summarizer(HashMap<(String, String), LastWord>);

/// What was last told of a dependent, and whether it was on its way with nothing to stop it.
struct LastWord {
    text: String,
    is_progressing: bool,
}

/// Dependents of one kind, with one outcome.
struct Group<'a> {
    kind: &'a str,
    outcome: String,
    names: Vec<String>,
}

impl Summarizer {
    /// When the news began, and what it is. `None` if there is none. `later` are the entries that follow.
    pub fn summarize(
        &mut self,
        entries: &[Entry],
        later: &[Entry],
        names: &Names<'_>,
    ) -> Option<(Option<Time>, String)> {
        let mut by_name: HashMap<(&str, &str), Vec<&Entry>> = HashMap::new();
        for entry in entries {
            by_name.entry((&entry.object.kind, &entry.object.name)).or_default().push(entry);
        }
        let mut stories = Vec::from_iter(by_name.into_values());
        stories.sort_by_key(|story| story[0].sequence);

        let (mut groups, mut began) = (Vec::<Group<'_>>::new(), None);
        for story in stories {
            let Some(outcome) = self.outcome(&story, later) else { continue };
            let object = &story[0].object;
            began = began.or(story[0].time);
            match groups.iter_mut().find(|group| group.kind == object.kind && group.outcome == outcome) {
                Some(group) => group.names.push(names.object(object)),
                None => groups.push(Group { kind: &object.kind, outcome, names: vec![names.object(object)] }),
            }
        }
        let phrases: Vec<String> = groups.iter().map(Group::phrase).collect();
        (!phrases.is_empty()).then(|| (began, phrases.join("; ")))
    }

    /// `story` holds the entries of one name, and at least one.
    fn outcome(&mut self, story: &[&Entry], later: &[Entry]) -> Option<String> {
        let last = story.last()?;
        let key = (last.object.kind.clone(), last.object.name.clone());
        let has = |event: Event| story.iter().any(|entry| entry.event == event);
        let Some(verdict) = &last.verdict else {
            self.0.remove(&key);
            return Some(if has(Event::Created) { "created and deleted" } else { "deleted" }.to_owned());
        };
        let word = if verdict.obstacle.is_some() { verdict.status.clone() } else { verdict.state.to_string() };
        let is_progressing = verdict.obstacle.is_none() && verdict.state == State::Progressing;
        let before = self.0.insert(key, LastWord { text: word.clone(), is_progressing });
        let is_starting = verdict.obstacle.is_none() && matches!(verdict.state, State::Progressing | State::NotReady);
        if has(Event::Created) || has(Event::Deleted) {
            let birth = if has(Event::Deleted) { "replaced" } else { "created" };
            let has_more_to_say = !is_starting && !verdict.has_replicas && verdict.state != State::Unknown;
            return Some(if has_more_to_say { format!("{birth}, {word}") } else { birth.to_owned() });
        }
        if let Some(entry) = story.iter().find(|entry| entry.is_alternating) {
            return Some(format!("going back and forth ({} times)", entry.count));
        }
        // A workload in between only echoes its pods, and so does a state that nobody wrote.
        let is_echo = verdict.has_replicas || story.iter().all(|entry| entry.event == Event::StateChanged);
        let is_still_starting = is_starting && before.as_ref().is_some_and(|before| before.is_progressing);
        let is_news = before.is_none_or(|before| before.text != word) && !is_still_starting;
        (is_news && !is_echo && !is_about_to_go(last, later)).then_some(word)
    }
}

/// How a pod fares while it is being stopped is no news, unless that takes long.
fn is_about_to_go(last: &Entry, later: &[Entry]) -> bool {
    let is_stopping = last.verdict.as_ref().is_some_and(|verdict| verdict.is_deleting);
    let mut soon = later.iter().take_while(|entry| is_same_spell(last, entry));
    is_stopping && soon.any(|entry| entry.event == Event::Deleted && entry.object == last.object)
}

impl Group<'_> {
    fn phrase(&self) -> String {
        let Self { kind, outcome, names } = self;
        if names.len() > MAX_NAMED {
            format!("{kind} {} and {} more {outcome}", names[0], names.len() - 1)
        } else {
            format!("{kind} {} {outcome}", names.join(" "))
        }
    }
}
