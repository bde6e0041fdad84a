//! The Helm values that bear on BYOO: the stack's environment file, or a standalone operator's.
//!
//! As in Helm, the stack renders to the operator's values, and those to the agent's [`Settings`].

/// Declares blocks of values: every key is optional, and an unknown one is a mistake.
macro_rules! blocks {
    ($($(#[$meta:meta])* $vis:vis struct $name:ident { $($fields:tt)* })+) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, Default, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        $vis struct $name { $($fields)* }
    )+};
}

mod byoo;
mod operator;
mod settings;
mod stack;
mod yaml;

use schemars::JsonSchema;
use serde::Deserialize;

pub use self::operator::OperatorValues;
pub use self::settings::Settings;
pub use self::stack::StackValues;

/// How a cluster was installed. The default is the stack with nothing overridden.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Values {
    /// By the stack, which adds its own gates to those listed.
    Stack(Box<StackValues>),
    /// As a standalone `nvca-operator` release, where the listed gates replace the default ones.
    Operator(Box<OperatorValues>),
}

impl Default for Values {
    fn default() -> Self {
        Self::Stack(Box::default())
    }
}

/// Why values cannot be installed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ValuesError {
    /// The text is not YAML.
    #[error("{0}")]
    Syntax(String),
    /// A key or its value is wrong.
    #[error("{key}: {problem}")]
    Invalid {
        /// The key's path.
        key: String,
        /// What is wrong with it.
        problem: String,
    },
}

impl ValuesError {
    fn invalid(key: &str, problem: impl std::fmt::Display) -> Self {
        Self::Invalid { key: key.into(), problem: problem.to_string() }
    }
}

impl Values {
    /// Reads the stack's environment file. Keys that have nothing to do with BYOO are skipped.
    pub fn from_stack_yaml(text: &str) -> Result<Self, ValuesError> {
        yaml::read(text).map(Self::Stack)
    }

    /// Reads a standalone operator's values. Keys that have nothing to do with BYOO are skipped.
    pub fn from_operator_yaml(text: &str) -> Result<Self, ValuesError> {
        yaml::read(text).map(Self::Operator)
    }

    /// Whether they can be installed.
    pub fn check(&self) -> Result<(), ValuesError> {
        self.api_config().and(self.settings()).map(drop)
    }

    /// What the agent runs with.
    pub fn settings(&self) -> Result<Settings, ValuesError> {
        match self {
            Self::Stack(stack) => stack.render()?.settings(),
            Self::Operator(operator) => operator.settings(),
        }
    }

    /// What the API runs with. Only the stack has a say in that.
    pub fn api_config(&self) -> Result<byoo_api::Config, ValuesError> {
        match self {
            Self::Stack(stack) => stack.api_config(),
            Self::Operator(_) => Ok(byoo_api::Config::default()),
        }
    }
}

/// Helm's `default`: an empty string is not set.
fn or<'a>(value: &'a str, default: &'a str) -> &'a str {
    if value.trim().is_empty() { default } else { value.trim() }
}
