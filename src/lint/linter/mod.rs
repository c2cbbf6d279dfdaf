//! Runs the rules on an object or a write, and decides which hits become findings.

mod input;
mod silence;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

pub(crate) use self::input::{Input, Write};
use self::silence::Ruling;
use crate::derive::custom::parsed::ParsedStatus;
use crate::derive::tree::assessment::Assessment;
use crate::derive::tree::{AssessContext, Assessor};
use crate::lint::config::Config;
use crate::lint::finding::{
    Audience, Checks, Class, Finding, Grace, Mode, Report, Silenced, Subject, Trace, Workload, without_quotes,
};
use crate::lint::rule::{Allowance, Check, Context, Hit, Onset, Reports, Rule};
use crate::lint::rules;
use crate::mapping::KindSchema;
use crate::model::custom::Custom;
use crate::model::kind::Kind;
use crate::model::object::{Object, View};
use crate::model::time::Time;
use crate::model::version::KubeVersion;
use crate::snapshot::Snapshot;
use crate::text::display::clipped;

/// An object can hold any number of faulty containers; nobody reads more than this many for one rule.
const MAX_HITS: usize = 20;
const VALUE_BYTES: usize = 256;
const MESSAGE_BYTES: usize = 1024;

/// The rules, set up by a [`Config`]. It does no I/O and reads no clock.
#[derive(Clone, Debug)]
pub struct Linter {
    pub(crate) config: Config,
    pub(crate) rules: &'static [&'static Rule],
    pub(crate) version: KubeVersion,
    pub(crate) grace: Option<Duration>,
    /// The longest that an operator is given to react by default.
    operator_grace_limit: Option<Duration>,
    audience: Audience,
    trace: TraceOptions,
}

/// What a report's [`Trace`] is to hold. With the default there is none, as the webhook and the watcher need none.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TraceOptions {
    /// What was silenced, and which exemptions have expired.
    pub silenced: bool,
    /// What ran on which workload, for a baseline. Findings then name their workload too.
    pub checks: bool,
}

/// How long a state is normal for, and since when it has lasted by the objects' own timestamps.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    pub period: Duration,
    pub since: Option<Time>,
}

/// Since when a hit has lasted, and whether that is longer than its grace period.
pub(crate) struct Age {
    pub since: Option<Time>,
    pub is_past_grace: bool,
}

/// Tells how long a hit has lasted.
pub(crate) type GraceClock<'a> = dyn FnMut(&'static Rule, &Hit, Timing) -> Age + 'a;

/// A hit with its age.
struct Dated {
    hit: Hit,
    since: Option<Time>,
    /// The grace period that it is not known to be past.
    grace: Option<Grace>,
}

/// A rule that fired, with its hits, the confirmed ones first.
struct Fired {
    rule: &'static Rule,
    hits: Vec<Dated>,
    /// The paths that it already hit in the old object.
    inherited: HashSet<String>,
}

impl Default for Linter {
    fn default() -> Self {
        Self::new(Config::default())
    }
}

impl Linter {
    /// A linter for the newest Kubernetes version.
    pub fn new(config: Config) -> Self {
        Self {
            config,
            rules: rules::rules(),
            version: KubeVersion::NEWEST,
            grace: None,
            operator_grace_limit: None,
            audience: Audience::User,
            trace: TraceOptions::default(),
        }
    }

    /// Judges objects as belonging to a cluster of `version`.
    #[must_use]
    pub fn with_kube_version(self, version: KubeVersion) -> Self {
        Self { version, ..self }
    }

    /// Replaces the config, and keeps the version and the grace period.
    #[must_use]
    pub fn with_config(self, config: Config) -> Self {
        Self { config, ..self }
    }

    /// Replaces the time that every rule gives a controller to react, and shortens no time to finish. Zero confirms
    /// every state, even one of unknown age.
    #[must_use]
    pub fn with_grace(self, grace: Duration) -> Self {
        Self { grace: Some(grace), ..self }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn with_operator_grace_limit(self, limit: Duration) -> Self {
        Self { operator_grace_limit: Some(limit), ..self }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn with_audience(self, audience: Audience) -> Self {
        Self { audience, ..self }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn with_trace(self, trace: TraceOptions) -> Self {
        Self { trace, ..self }
    }

    pub(crate) fn rules_of(&self, kind: Kind) -> impl Iterator<Item = &'static Rule> {
        self.rules.iter().copied().filter(move |rule| rule.kinds.contains(&kind))
    }

    pub(crate) fn assess_context<'a>(&'a self, snapshot: &'a Snapshot, now: Option<Time>) -> AssessContext<'a> {
        AssessContext { snapshot, mappings: &self.config.mappings, now }
    }

    pub(crate) fn assess_among(&self, object: &Object, snapshot: &Snapshot, now: Option<Time>) -> Assessment {
        let context = self.assess_context(snapshot, now);
        Assessor::new(context).diagnose(object, &context.dependents(object))
    }

    pub(crate) fn judge(&self, input: Input<'_>) -> Report {
        let mut by_timestamps = |_: &Rule, _: &Hit, Timing { since, period }| Age {
            since,
            is_past_grace: input.now.zip(since).is_some_and(|(now, since)| now.since(since) >= period),
        };
        self.judge_with(input, &mut by_timestamps)
    }

    /// Judges a stored object among the others of its moment. Nothing was watched, so timestamps alone tell ages.
    /// `None` for an object with nothing to judge: it has no status, and is owed none.
    #[cfg(feature = "cli")]
    pub(crate) fn judge_stored(&self, object: &Object, snapshot: &Snapshot, now: Option<Time>) -> Option<Report> {
        let kind = object.known_kind().filter(|_| !object.is_unknown())?;
        let has_status = object.header().has_status;
        if !has_status && kind.is_workload() {
            return None;
        }
        let report = self.judge(Input::stored(object, now).among(snapshot));
        (has_status || report != Report::default()).then_some(report)
    }

    pub(crate) fn judge_with(&self, input: Input<'_>, clock: &mut GraceClock<'_>) -> Report {
        let object = input.object;
        let mut report = Report::default();
        let Some(kind) = object.known_kind().filter(|_| !object.is_unknown()) else { return report };

        // Rules that the config silences still run: their consequences must stay quiet too.
        let fired = self.fire(kind, input, clock, &mut report.failed_rules);
        let mut trace = self.begin_trace(input, &fired);
        let workload = trace.checks.as_ref().map(|checks| &checks.workload);
        let mut findings = Vec::new();
        for Fired { rule, hits, inherited } in fired.iter().filter(|fired| self.config.is_enabled(fired.rule)) {
            let most = if rule.reports == Reports::EachField { MAX_HITS } else { 1 };
            let is_news = |dated: &&Dated| !inherited.contains(&dated.hit.path) && !is_explained(rule, dated, &fired);
            let mut news = hits.iter().filter(is_news).take(most).peekable();
            if news.peek().is_none() {
                continue;
            }
            let found = news.map(|dated| self.finding(rule, dated, input, workload));
            match self.ruling(rule, input) {
                Ruling::Reported { remark, may_deny } => {
                    findings.extend(found.map(|finding| qualified(finding, remark.as_deref(), may_deny)));
                }
                Ruling::Silenced(silencer) if self.trace.silenced => {
                    let confirmed = found.filter(|finding| finding.grace.is_none());
                    trace.silenced.extend(confirmed.map(|finding| Silenced { finding, silenced_by: silencer.clone() }));
                }
                Ruling::Silenced(_) => {}
            }
        }
        if trace != Trace::default() {
            report.traces.push(trace);
        }
        findings.sort_by_key(|finding| finding.class);
        (report.findings, report.unconfirmed) = findings.into_iter().partition(|finding| finding.grace.is_none());
        report
    }

    fn finding(&self, rule: &'static Rule, dated: &Dated, input: Input<'_>, workload: Option<&Workload>) -> Finding {
        let Dated { hit, since, grace } = dated;
        let finding = Finding {
            rule: rule.id,
            class: if hit.is_promised { rule.class } else { Class::Misleading },
            object: Subject::of(input.object),
            path: clipped(&hit.path, MESSAGE_BYTES),
            reported: clipped(&hit.reported, VALUE_BYTES),
            derived: clipped(&hit.derived, VALUE_BYTES),
            message: clipped(&self.audience.explained(&hit.message, hit.cause.as_ref()), MESSAGE_BYTES),
            writer: input.writer.map(|writer| clipped(writer, VALUE_BYTES)),
            grace: *grace,
            since: *since,
            mode: self.config.mode_in(rule, input.object.namespace()),
            is_per_field: rule.reports == Reports::EachField,
            workload: workload.cloned().map(Box::new),
            maker: None,
        };
        // A review is judged without a snapshot, and what it holds is its caller's own.
        let is_fetched = input.snapshot.is_some();
        if self.audience == Audience::Cluster && is_fetched && input.object.namespace().is_none() {
            return without_quotes(finding, rule.doc.means, hit.cause.as_ref());
        }
        finding
    }

    /// The start of a trace, before anything has been silenced.
    fn begin_trace(&self, input: Input<'_>, fired: &[Fired]) -> Trace {
        let mut trace = Trace::default();
        if self.trace.silenced {
            trace.expired = self.config.expired_exemptions(input.now);
        }
        if self.trace.checks {
            let rules = self.rules.iter().filter(|rule| input.feeds(rule)).map(|rule| rule.id);
            let hits = fired.iter().flat_map(|Fired { rule, hits, .. }| {
                hits.iter().map(|dated| (rule.id, clipped(&dated.hit.path, MESSAGE_BYTES)))
            });
            let workload = Workload::of(input.object, input.snapshot);
            trace.checks = Some(Checks { workload, rules: rules.collect(), hits: hits.collect() });
        }
        trace
    }

    /// The rules of `kind` that have hits. One that panics is added to `failed` and costs nothing else.
    fn fire(
        &self,
        kind: Kind,
        input: Input<'_>,
        clock: &mut GraceClock<'_>,
        failed: &mut Vec<&'static str>,
    ) -> Vec<Fired> {
        let Input { object, now, writer, write, snapshot, history, .. } = input;
        let header = object.header();
        let schema = KindSchema {
            mapping: self.config.mappings.find(object),
            definition: snapshot.and_then(|snapshot| snapshot.definition(header)),
        };
        // What a write introduces lies in the object itself.
        let assess_context =
            if write.is_none() { snapshot.map(|snapshot| self.assess_context(snapshot, now)) } else { None };
        let dependents = assess_context.map(|assess_context| assess_context.dependents(object));
        let parsed = Custom::of(object).map(|custom| match &dependents {
            Some(dependents) => ParsedStatus::among(custom, schema, dependents),
            None => ParsedStatus::of(custom, schema),
        });
        let assessment = OnceCell::new();
        let cx = Context {
            object,
            old: write.and_then(|write| write.old).filter(|old| old.header().meta.uid == header.meta.uid),
            is_write: write.is_some(),
            now,
            version: self.version,
            mapping: schema.mapping,
            parsed: parsed.as_ref(),
            writer,
            dependents: dependents.as_ref(),
            history,
            assess_context,
            assessment: input.assessment.unwrap_or(&assessment),
            miscounts: &OnceCell::new(),
        };
        let written = write.and_then(|write| write.at.or(header.status_written()));
        let mut fired = Vec::new();
        for rule in self.rules_of(kind) {
            // A pattern of writes is not the doing of any one of them, and a write is judged without its relatives.
            let is_about_more = cx.is_write && matches!(rule.check, Check::History(_) | Check::Tree(_));
            // Controllers stop maintaining a status once deletion starts; kubelets do not.
            let is_abandoned = header.is_deleting() && kind != Kind::Pod && !matches!(rule.check, Check::Deleting(_));
            if is_about_more || is_abandoned {
                continue;
            }
            match catch_unwind(AssertUnwindSafe(|| self.run(rule, &cx, written, clock))) {
                Ok(outcome) => fired.extend(outcome),
                Err(_) => failed.push(rule.id),
            }
        }
        fired
    }

    fn run(
        &self,
        rule: &'static Rule,
        cx: &Context<'_>,
        written: Option<Time>,
        clock: &mut GraceClock<'_>,
    ) -> Option<Fired> {
        let hits = rule.check.run(cx);
        if hits.is_empty() {
            return None;
        }
        let mut hits: Vec<_> = hits.into_iter().map(|hit| self.date(rule, hit, cx, written, clock)).collect();
        // Where one hit stands for all, a confirmed one must.
        hits.sort_by_key(|dated| dated.grace.is_some());
        Some(Fired { rule, hits, inherited: inherited(rule, cx) })
    }

    fn date(
        &self,
        rule: &'static Rule,
        hit: Hit,
        cx: &Context<'_>,
        written: Option<Time>,
        clock: &mut GraceClock<'_>,
    ) -> Dated {
        let since = match hit.onset {
            Onset::At(time) | Onset::Proven(time) => Some(cx.object.by_server_clock(time)),
            Onset::LastChange if rule.grace.is_some() => {
                cx.object.status_changed().map(|time| cx.object.by_server_clock(time))
            }
            Onset::LastChange | Onset::Unknown | Onset::Irrelevant => None,
        };
        let period = rule.grace.map(|usual| self.period(rule, hit.grace.unwrap_or(usual))).unwrap_or_default();
        if period.is_zero() || matches!(hit.onset, Onset::Irrelevant) {
            return Dated { hit, since, grace: None };
        }
        // What a write introduces is no older than the write, whatever it says of the past.
        let Age { since, is_past_grace } = clock(rule, &hit, Timing { period, since: since.max(written) });
        let age = cx.now.zip(since).map(|(now, since)| now.since(since));
        let grace = Grace { period_seconds: period.as_secs(), age_seconds: age.map(|age| age.as_secs()) };
        Dated { hit, since, grace: (!is_past_grace).then_some(grace) }
    }

    /// The grace period that takes the place of a rule's `usual` one.
    fn period(&self, rule: &Rule, usual: Duration) -> Duration {
        let configured = self.config.grace_of(rule);
        match (rule.allows, self.grace) {
            (_, Some(Duration::ZERO)) => Duration::ZERO,
            (Allowance::TimeToFinish, grace) => configured.unwrap_or(usual).max(grace.unwrap_or_default()),
            (Allowance::TimeToReact, Some(grace)) => grace,
            (Allowance::TimeToReact, None) => {
                let limit = self.operator_grace_limit.filter(|_| rule.kinds == [Kind::Custom]);
                configured.unwrap_or(limit.map_or(usual, |limit| usual.min(limit)))
            }
        }
    }

    /// The grace period in force for a rule that has one.
    #[cfg(feature = "cli")]
    pub(crate) fn grace_of(&self, rule: &Rule) -> Option<Duration> {
        rule.grace.map(|usual| self.period(rule, usual))
    }

    /// A kind as a metric label, from a bounded set: a built-in one, a mapped one, `custom` or `other`.
    #[cfg(feature = "cli")]
    pub(crate) fn kind_label<'a>(&self, group: &str, kind: &'a str) -> &'a str {
        match Kind::of(group, kind) {
            Some(Kind::Custom) if self.config.mappings.covers(group, kind) => kind,
            known => known.map_or("other", Kind::name),
        }
    }
}

/// The remark comes first, since a warning cuts the end off a long message.
fn qualified(mut finding: Finding, remark: Option<&str>, may_deny: bool) -> Finding {
    if let Some(remark) = remark {
        finding.message = clipped(&format!("({remark}) {}", finding.message), MESSAGE_BYTES);
    }
    if !may_deny {
        finding.mode = finding.mode.min(Mode::Warn);
    }
    finding
}

/// The paths that `rule` hits in the version that a write replaces.
fn inherited(rule: &Rule, cx: &Context<'_>) -> HashSet<String> {
    let Some(object) = cx.old else { return HashSet::new() };
    let parsed = Custom::of(object).zip(cx.parsed).map(|(old, new)| ParsedStatus::of(old, new.schema));
    let before = Context { object, old: None, parsed: parsed.as_ref(), ..*cx };
    rule.check.run(&before).into_iter().map(|hit| hit.path).collect()
}

/// A cause that is still unconfirmed does not hide a confirmed consequence: then nobody would hear of either.
fn is_explained(rule: &Rule, consequence: &Dated, fired: &[Fired]) -> bool {
    let causes = fired.iter().filter(|other| rule.explained_by.iter().any(|cause| cause.id == other.rule.id));
    let mut hits = causes.flat_map(|cause| cause.hits.iter().take(MAX_HITS));
    hits.any(|cause| {
        (cause.grace.is_none() || consequence.grace.is_some()) && consequence.hit.may_follow_from(&cause.hit)
    })
}
