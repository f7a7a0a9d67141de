//! How the vocabulary is declared, so that every type of one sort behaves the same.

/// Declares enums of plain words, each with its wire name.
macro_rules! choices {
    ($(
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $wire:literal,)* }
    )*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        $(#[$meta])*
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $wire)] $variant,)*
        }

        impl $name {
            /// Every value, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Every wire name, in the same order.
            pub const NAMES: &[&str] = &[$($wire),*];

            /// The wire name.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $wire,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(text: &str) -> Result<Self, $crate::Error> {
                let named = |choice: &Self| choice.as_str().eq_ignore_ascii_case(text.trim());
                Self::ALL.iter().copied().find(named).ok_or_else(|| {
                    let names = Self::NAMES.join(", ");
                    $crate::Error::invalid("value", format_args!("takes one of: {names}"))
                })
            }
        }
    )*};
}

/// Declares commands. The fields in the constructor are required; each of the rest has a setter.
///
/// A field left at its default is not serialised, so adding one changes no retry fingerprint.
macro_rules! commands {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident {
            fn $new:ident($($(#[$required_meta:meta])* $required:ident: $kind:ident),* $(,)?);
            $($(#[$optional_meta:meta])* $optional:ident: $outer:ident $(<$inner:ident>)?,)*
        }
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$required_meta])* pub $required: $kind,)*
            $(
                $(#[$optional_meta])*
                #[serde(default, skip_serializing_if = "crate::declare::is_default")]
                pub $optional: $outer $(<$inner>)?,
            )*
        }

        impl $name {
            /// The command with only what it requires.
            pub fn $new($($required: $crate::declare::argument!($kind)),*) -> Self {
                Self { $($required: $required.into(),)* $($optional: Default::default(),)* }
            }

            $($crate::declare::setter!($optional: $outer $(<$inner>)?);)*
        }

        $crate::declare::default_if_possible!($name::$new($($required)*));
    )*};
}

/// Numbers are taken as themselves, since a bare literal cannot infer its type through `Into`.
macro_rules! argument {
    (u32) => { u32 };
    (u64) => {
        u64
    };
    (i32) => { i32 };
    ($kind:ident) => { impl Into<$kind> };
}

macro_rules! setter {
    ($field:ident: Option<$kind:ident>) => {
        $crate::declare::setter!($field(value: $crate::declare::argument!($kind)) Some(value.into()));
    };
    ($field:ident: Vec<$kind:ident>) => {
        $crate::declare::setter!(
            $field(values: impl IntoIterator<Item = impl Into<$kind>>)
            values.into_iter().map(Into::into).collect()
        );
    };
    ($field:ident: $kind:ident) => {
        $crate::declare::setter!($field(value: $crate::declare::argument!($kind)) value.into());
    };
    ($field:ident($argument:ident: $kind:ty) $value:expr) => {
        #[doc = concat!("Sets [`", stringify!($field), "`](#structfield.", stringify!($field), ").")]
        #[must_use]
        pub fn $field(mut self, $argument: $kind) -> Self {
            self.$field = $value;
            self
        }
    };
}

macro_rules! default_if_possible {
    ($name:ident::$new:ident()) => {
        impl Default for $name {
            fn default() -> Self {
                Self::$new()
            }
        }
    };
    ($name:ident::$new:ident($($required:ident)+)) => {};
}

/// Declares what the relay returns. Users read the fields; the engine fills them with `make!`.
macro_rules! replies {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident { $($(#[$field_meta:meta])* pub $field:ident: $kind:ty,)* }
    )*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        $(#[$meta])*
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $kind,)*
        }

        const _: () = {
            #[derive(Debug)]
            pub struct Fields {
                $(pub $field: $kind,)*
            }

            impl $crate::internal::Reply for $name {
                type Fields = Fields;

                fn from_fields(Fields { $($field),* }: Fields) -> Self {
                    Self { $($field),* }
                }
            }
        };
    )*};
}

pub(crate) use {argument, choices, commands, default_if_possible, replies, setter};

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
