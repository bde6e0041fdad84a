//! The three verdicts.

use byoo_contract::named_enum;

named_enum! {
    /// A judgement. Where there are several, the last in this order wins.
    pub enum Verdict {
        /// Every check held.
        Pass = "pass",
        /// Nothing failed, but something could not be checked.
        Inconclusive = "inconclusive",
        /// A check failed.
        Fail = "fail",
    }
}
