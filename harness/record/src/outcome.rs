//! Every outcome that a finding can have.

use byoo_contract::named_enum;

use crate::verdict::Verdict;

/// Declares [`Outcome`]. A variant's doc comment is its meaning, and its section is its verdict.
macro_rules! outcomes {
    ($($verdict:ident { $(#[doc = $meaning:literal] $variant:ident = $text:literal,)+ })+) => {
        named_enum! {
            /// What a finding reports. Records and known-findings files spell it this way.
            pub enum Outcome { $($(#[doc = $meaning] $variant = $text,)+)+ }
        }

        impl Outcome {
            /// What it means, in one line.
            pub fn meaning(self) -> &'static str {
                match self { $($(Self::$variant => $meaning.trim_start(),)+)+ }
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
        /// The subject refused items.
        Refused = "refused",
        /// The subject gave no clear reply to items.
        Indeterminate = "indeterminate",
        /// The subject acknowledged items that the vendor never stored.
        Lost = "lost",
        /// The vendor stored items more than once.
        Duplicated = "duplicated",
        /// The vendor stored items with a difference.
        Altered = "altered",
        /// The vendor permanently rejected items.
        Rejected = "rejected",
        /// The vendor stored something that was not sent to it.
        Unexpected = "unexpected",
        /// Fewer items were delivered than `at_least` requires.
        TooFewDelivered = "too-few-delivered",
        /// Fewer items were refused than the scenario's `min`.
        TooFewRefused = "too-few-refused",
        /// Fewer items were indeterminate than the scenario's `min`.
        TooFewIndeterminate = "too-few-indeterminate",
        /// Fewer items were lost than the scenario's `min`.
        TooFewLost = "too-few-lost",
        /// Fewer items were duplicated than the scenario's `min`.
        TooFewDuplicated = "too-few-duplicated",
        /// Fewer items were altered than the scenario's `min`.
        TooFewAltered = "too-few-altered",
        /// Fewer items were rejected than the scenario's `min`.
        TooFewRejected = "too-few-rejected",
        /// Fewer items were unexpected than the scenario's `min`.
        TooFewUnexpected = "too-few-unexpected",
        /// A check found nothing to look at.
        MatchedNothing = "matched-nothing",
        /// A stored record's attribute is not as an `attribute` check says.
        Attribute = "attribute",
        /// The stored series are not as a `metric` check says.
        Metric = "metric",
        /// A metric arrived with a change that the compatibility policy does not allow.
        NotPreserved = "not-preserved",
        /// The subject's own counters disagree with what was stored.
        Counters = "counters",
        /// A source of platform metrics cannot reach the sidecar.
        SourceMissing = "source-missing",
        /// A source that the scenario expects to be missing is not.
        SourcePresent = "source-present",
        /// A source serves no series on the allow-list.
        SourceEmpty = "source-empty",
        /// A scrape job's `up` series never arrived with the right value.
        Up = "up",
        /// The subject did not retry a request that the protocol says to retry.
        NotRetried = "not-retried",
        /// The subject resent a request that was permanently rejected.
        ResentRefused = "resent-refused",
        /// The subject retried sooner than `Retry-After` allows.
        IgnoredRetryAfter = "ignored-retry-after",
        /// The subject sent a request in spite of a bad server certificate.
        IgnoredBadCertificate = "ignored-bad-certificate",
        /// A request to a vendor was larger than a `request_size` check allows.
        RequestTooLarge = "request-too-large",
        /// The subject tried to reach an address that is none of its endpoints.
        StrayEgress = "stray-egress",
        /// The subject printed a credential.
        SecretInLog = "secret-in-log",
        /// Other users can read a secret file.
        SecretFileMode = "secret-file-mode",
        /// A file outside the secrets folder holds a credential.
        SecretOutsideFolder = "secret-outside-folder",
        /// The sidecar did not pick up rotated secrets.
        NotRotated = "not-rotated",
        /// Rotating secrets closed the workload's connection.
        PortClosed = "port-closed",
        /// The supervisor did not restart a collector that died.
        NotRestarted = "not-restarted",
        /// The subject exited without being told to.
        Crashed = "crashed",
        /// The subject took too long to exit after SIGTERM.
        SlowShutdown = "slow-shutdown",
        /// The subject exited with an error after SIGTERM.
        UncleanShutdown = "unclean-shutdown",
        /// The subject never printed what a `printed` check says.
        NotPrinted = "not-printed",
        /// A metrics page in the pod is not as a `scrape` step says.
        Scrape = "scrape",
        /// The rendered config does not listen on a port that workloads rely on.
        WrongPort = "wrong-port",
        /// The subject's `validate` refuses the config as it was rendered.
        InvalidConfig = "invalid-config",
        /// The config as it was rendered has a component that the subject lacks.
        LacksComponent = "lacks-component",
        /// The renderer wrote a config that it should have refused.
        Rendered = "rendered",
        /// The renderer refused for a reason other than the expected one.
        OtherRefusal = "other-refusal",
        /// A workload that should have failed to start did start.
        Deployed = "deployed",
        /// The cluster rejected the workload, or could not pull its images.
        NotDeployed = "not-deployed",
        /// The reply to a `call` step is not as the step says.
        WrongReply = "wrong-reply",
        /// Helm values were accepted, or refused for another reason, in an `install_fails` step.
        WrongInstall = "wrong-install",
        /// A span of the agent's never reached the operator's tracing backend.
        NoSpan = "no-span",
        /// A figure is outside the limits of a `performance` check.
        Performance = "performance",
        /// A ratio to the baseline is outside the limits of a `relative` check.
        Relative = "relative",
        /// The candidate needs more CPU per item than the baseline.
        CostsMore = "costs-more",
    }
    Inconclusive {
        /// The subject could not be started, or never became healthy.
        DidNotStart = "did-not-start",
        /// The case needs a component that the subject lacks.
        Unsupported = "unsupported",
        /// The renderer wrote no config.
        NotRendered = "not-rendered",
        /// The case ran past its `timeout`.
        TimedOut = "timed-out",
        /// The event that a `wait` step waits for never came.
        NeverHappened = "never-happened",
        /// An injected fault affected no request.
        FaultNeverFired = "fault-never-fired",
        /// The subject's own metrics never arrived as its page shows them.
        OwnMetricsUnsettled = "own-metrics-unsettled",
        /// More records were stored than can be kept for a check that needs them all.
        TooManyRecords = "too-many-records",
        /// No measurement could be taken.
        NotMeasured = "not-measured",
        /// The harness, not the subject, limited a rate or a latency.
        HarnessLimited = "harness-limited",
        /// A `relative` check had no baseline to compare with.
        NoBaseline = "no-baseline",
        /// The baseline did not pass the case that was being measured.
        BaselineFailed = "baseline-failed",
        /// A confidence interval is too wide to decide a limit.
        TooNoisy = "too-noisy",
        /// A part of the harness or of the machine failed.
        CouldNotRun = "could-not-run",
        /// The harness panicked.
        HarnessCrashed = "harness-crashed",
        /// The evidence for `--keep` could not be written.
        CouldNotKeep = "could-not-keep",
    }
}
