//! Enums that people spell in files, flags and requests, in any letter case.

/// A word that names no variant of an enum.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("unknown value `{given}`, expected one of {}", choices.join(", "))]
pub struct UnknownName {
    /// The word as given.
    pub given: String,
    /// Every valid spelling.
    pub choices: &'static [&'static str],
}

/// Declares an enum that prints in one canonical spelling and parses in any letter case.
///
/// The calling crate needs `serde` and `schemars`.
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* $vis:vis enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $text:literal),+ $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(::serde::Serialize, ::schemars::JsonSchema)]
        $vis enum $name {
            $($(#[$variant_meta])* #[serde(rename = $text)] $variant),+
        }

        impl $name {
            /// Every variant, in declaration order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
            /// The canonical spelling of each variant.
            pub const NAMES: &[&str] = &[$($text),+];

            /// The canonical spelling.
            pub const fn as_str(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = $crate::UnknownName;

            fn from_str(text: &str) -> ::std::result::Result<Self, Self::Err> {
                let found = Self::ALL.iter().find(|variant| variant.as_str().eq_ignore_ascii_case(text));
                found.copied().ok_or_else(|| $crate::UnknownName {
                    given: text.to_owned(),
                    choices: Self::NAMES,
                })
            }
        }

        // Asking for an enum rather than a string tells the reader the choices, for its hints.
        impl<'de> ::serde::Deserialize<'de> for $name {
            fn deserialize<D>(deserializer: D) -> ::std::result::Result<Self, D::Error>
            where
                D: ::serde::Deserializer<'de>,
            {
                struct Visitor;

                impl<'de> ::serde::de::Visitor<'de> for Visitor {
                    type Value = $name;

                    fn expecting(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                        write!(f, "one of {}", $name::NAMES.join(", "))
                    }

                    fn visit_str<E>(self, text: &str) -> ::std::result::Result<$name, E>
                    where
                        E: ::serde::de::Error,
                    {
                        text.parse().map_err(|_| E::unknown_variant(text, $name::NAMES))
                    }

                    fn visit_enum<A>(self, data: A) -> ::std::result::Result<$name, A::Error>
                    where
                        A: ::serde::de::EnumAccess<'de>,
                    {
                        let (text, variant) = data.variant::<String>()?;
                        ::serde::de::VariantAccess::unit_variant(variant)?;
                        self.visit_str(&text)
                    }
                }

                deserializer.deserialize_enum(stringify!($name), Self::NAMES, Visitor)
            }
        }
    };
}

#[cfg(test)]
mod tests {
    use crate::Provider;

    #[test]
    fn any_letter_case_parses_and_one_prints() {
        let provider: Provider = serde_json::from_str(r#""kratos_Thanos""#).unwrap();
        assert_eq!(serde_json::to_string(&provider).unwrap(), r#""KRATOS_THANOS""#);
    }

    #[test]
    fn an_unknown_name_lists_the_choices() {
        let error = "spunk".parse::<Provider>().unwrap_err().to_string();
        assert!(error.contains("`spunk`") && error.contains("SERVICENOW, SPLUNK"), "{error}");
    }
}
