//! Every outcome that a finding can have.

use byoo_contract::named_enum;

use crate::verdict::Verdict;

/// Declares [`Outcome`]. Each row has a variant, its spelling and its meaning, under its verdict.
macro_rules! outcomes {
    ($($verdict:ident { $($variant:ident = $text:literal: $meaning:literal,)+ })+) => {
        named_enum! {
            /// What a finding reports. Records and known-findings files spell it this way.
            pub enum Outcome { $($(#[doc = $meaning] $variant = $text,)+)+ }
        }

        impl Outcome {
            /// What it means, in one line.
            pub fn meaning(self) -> &'static str {
                match self { $($(Self::$variant => $meaning,)+)+ }
            }

            /// The verdict of a case with this outcome, unless the finding is known.
            pub fn verdict(self) -> Verdict {
                match self { $($(Self::$variant)|+ => Verdict::$verdict,)+ }
            }
        }
    };
}

outcomes! {
    Fail {
        Refused = "refused": "The subject refused items.",
        Indeterminate = "indeterminate": "The subject gave no clear reply to items.",
        Lost = "lost": "The subject acknowledged items that the vendor never stored.",
        Late = "late": "Items were stored only after their deadline, as by a flush at shutdown.",
        Duplicated = "duplicated": "The vendor stored items more than once.",
        Altered = "altered": "The vendor stored items with a difference.",
        Rejected = "rejected": "The vendor permanently rejected items.",
        Unexpected = "unexpected": "The vendor stored something that was not sent to it.",
        TooFewDelivered = "too-few-delivered": "Fewer items were delivered than `at_least` requires.",
        TooFewRefused = "too-few-refused": "Fewer items were refused than the scenario's `min`.",
        TooFewIndeterminate = "too-few-indeterminate": "Fewer items were indeterminate than the scenario's `min`.",
        TooFewLost = "too-few-lost": "Fewer items were lost than the scenario's `min`.",
        TooFewDuplicated = "too-few-duplicated": "Fewer items were duplicated than the scenario's `min`.",
        TooFewAltered = "too-few-altered": "Fewer items were altered than the scenario's `min`.",
        TooFewRejected = "too-few-rejected": "Fewer items were rejected than the scenario's `min`.",
        TooFewUnexpected = "too-few-unexpected": "Fewer items were unexpected than the scenario's `min`.",
        MatchedNothing = "matched-nothing": "A check found nothing to look at.",
        Attribute = "attribute": "A stored record's attribute is not as an `attribute` check says.",
        Metric = "metric": "The stored series are not as a `metric` check says.",
        NotPreserved = "not-preserved": "A metric arrived with a change that the compatibility policy does not allow.",
        Counters = "counters": "The subject's own counters disagree with what was stored.",
        SourceMissing = "source-missing": "A source of platform metrics cannot reach the sidecar.",
        SourcePresent = "source-present": "A source that the scenario expects to be missing is not.",
        SourceEmpty = "source-empty": "A source serves no series on the allow-list.",
        Up = "up": "A scrape job's `up` series never arrived with the right value.",
        NotRetried = "not-retried": "The subject did not retry a request that the protocol says to retry.",
        ResentRefused = "resent-refused": "The subject resent a request that was permanently rejected.",
        IgnoredRetryAfter = "ignored-retry-after": "The subject retried sooner than `Retry-After` allows.",
        IgnoredBadCertificate = "ignored-bad-certificate": "The subject sent a request in spite of a bad server certificate.",
        RequestTooLarge = "request-too-large": "A request to a vendor was larger than a `request_size` check allows.",
        StrayEgress = "stray-egress": "The subject tried to reach an address that is none of its endpoints.",
        SecretInLog = "secret-in-log": "The subject printed a credential.",
        SecretInRequest = "secret-in-request": "A request held a credential outside its own vendor's authentication.",
        ForbiddenText = "forbidden-text": "A request held text that a `never` check forbids.",
        SecretFileMode = "secret-file-mode": "Other users can read a secret file.",
        SecretOutsideFolder = "secret-outside-folder": "A file outside the secrets folder holds a credential.",
        NotRotated = "not-rotated": "The sidecar did not pick up rotated secrets.",
        PortClosed = "port-closed": "Rotating secrets closed the workload's connection.",
        NotRestarted = "not-restarted": "The supervisor did not restart a collector that died.",
        Crashed = "crashed": "The subject exited without being told to.",
        SlowShutdown = "slow-shutdown": "The subject took too long to exit after SIGTERM.",
        UncleanShutdown = "unclean-shutdown": "The subject exited with an error after SIGTERM.",
        NotPrinted = "not-printed": "The subject never printed what a `printed` check says.",
        Scrape = "scrape": "A metrics page in the pod is not as a `scrape` step says.",
        WrongPort = "wrong-port": "The rendered config does not listen on a port that workloads rely on.",
        InvalidConfig = "invalid-config": "The subject's `validate` refuses the config as it was rendered.",
        LacksComponent = "lacks-component": "In a gate, the subject lacks a component of the config as it was rendered, or a feature that the case needs.",
        IgnoredSetting = "ignored-setting": "The rendered config goes against a setting of the operator's that the case is about.",
        Misconfigured = "misconfigured": "A user's config has a setting with which no real backend would get its telemetry.",
        NotAsApproved = "not-as-approved": "A user's config does something other than its `expected` file approves.",
        SentNothing = "sent-nothing": "The workload's program sent no telemetry.",
        ProgramFailed = "program-failed": "The workload's program failed, or sent a request that a collector would refuse.",
        Rendered = "rendered": "The renderer wrote a config that it should have refused.",
        OtherRefusal = "other-refusal": "The renderer refused for a reason other than the expected one.",
        Deployed = "deployed": "A workload that should have failed to start did start.",
        NotDeployed = "not-deployed": "The cluster rejected the workload, or could not pull its images.",
        WrongReply = "wrong-reply": "The reply to a `call` step is not as the step says.",
        WrongInstall = "wrong-install": "Helm values were accepted, or refused for another reason, in an `install_fails` step.",
        NoSpan = "no-span": "A span of the agent's never reached the operator's tracing backend.",
        Performance = "performance": "A figure is outside the limits of a `performance` check.",
        Relative = "relative": "A ratio to the baseline is outside the limits of a `relative` check.",
        CostsMore = "costs-more": "The candidate needs more CPU, bytes, memory or time than the baseline.",
    }
    Inconclusive {
        DidNotStart = "did-not-start": "The subject could not be started, or never became healthy.",
        Unsupported = "unsupported": "The case needs a component or a feature that the subject lacks.",
        NotRendered = "not-rendered": "The renderer wrote no config.",
        NotIsolated = "not-isolated": "The config needs namespaces to run safely, and there are none.",
        NotScaled = "not-scaled": "An optional case needs scaled time, which the subject cannot keep.",
        NothingToFollow = "nothing-to-follow": "No pipeline of a user's config leads from OTLP to an endpoint that a mock can take.",
        NotApproved = "not-approved": "A user's config changes telemetry, and no `expected` file approves that yet.",
        StoredNothing = "stored-nothing": "A user's config let none of the items that were sent reach an endpoint.",
        Unsteady = "unsteady": "Two healthy runs of a user's config differ in which items they affect.",
        NoReference = "no-reference": "The healthy run of a user's config, which a case is compared with, did not succeed.",
        TimedOut = "timed-out": "The case ran past its `timeout`.",
        NeverHappened = "never-happened": "The event that a `wait` step waits for never came.",
        FaultNeverFired = "fault-never-fired": "An injected fault affected no request.",
        OwnMetricsUnsettled = "own-metrics-unsettled": "The subject's own metrics never arrived as its page shows them.",
        TooManyRecords = "too-many-records": "More records were stored than can be kept for a check that needs them all.",
        NotMeasured = "not-measured": "No measurement could be taken.",
        HarnessLimited = "harness-limited": "The harness, not the subject, limited a rate or a latency.",
        NoBaseline = "no-baseline": "A `relative` check had no baseline to compare with.",
        BaselineFailed = "baseline-failed": "The baseline did not pass the case that was being measured.",
        TooNoisy = "too-noisy": "A confidence interval is too wide to decide a limit.",
        CouldNotRun = "could-not-run": "A part of the harness or of the machine failed.",
        HarnessStalled = "harness-stalled": "The harness stalled or ran out of file descriptors.",
        HarnessCrashed = "harness-crashed": "The harness panicked.",
        CouldNotKeep = "could-not-keep": "The evidence for `--keep` could not be written.",
    }
}

impl Outcome {
    /// Whether a known finding may excuse it. None excuses a subject that never ran, or a fault of
    /// the harness.
    pub fn is_excusable(self) -> bool {
        !matches!(
            self,
            Self::DidNotStart
                | Self::NotRendered
                | Self::NotIsolated
                | Self::NotDeployed
                | Self::NothingToFollow
                | Self::NotApproved
                | Self::StoredNothing
                | Self::NoReference
                | Self::SentNothing
                | Self::TimedOut
                | Self::CouldNotRun
                | Self::HarnessStalled
                | Self::HarnessCrashed
                | Self::CouldNotKeep
        )
    }
}
