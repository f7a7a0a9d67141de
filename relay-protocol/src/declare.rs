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

        impl $crate::fields::Shaped for $name {
            const SHAPE: $crate::fields::Shape = $crate::fields::Shape::Choice(Self::NAMES);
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
/// `as` gives a field another name on the wire. A field left at its default is not serialised, so adding one changes no retry fingerprint.
macro_rules! commands {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident {
            fn $new:ident($(
                $(#[$required_meta:meta])*
                $required:ident $(as $required_wire:literal)?: $kind:ident
            ),* $(,)?);
            $(
                $(#[$optional_meta:meta])*
                $optional:ident $(as $optional_wire:literal)?: $outer:ident $(<$inner:ident>)?,
            )*
        }
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            $(
                $(#[$required_meta])*
                $(#[serde(rename = $required_wire)])?
                pub $required: $kind,
            )*
            $(
                $(#[$optional_meta])*
                $(#[serde(rename = $optional_wire)])?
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

        impl $crate::fields::Arguments for $name {
            const FIELDS: &[$crate::fields::Field] = &[
                $($crate::declare::field!($required [$($required_wire)?] $kind, true),)*
                $($crate::declare::field!($optional [$($optional_wire)?] $outer $(<$inner>)?, false),)*
            ];

            fn request_id_mut(&mut self) -> Option<&mut Option<$crate::RequestId>> {
                let fields: [&mut dyn std::any::Any; _] = [$(&mut self.$optional),*];
                fields.into_iter().find_map(<dyn std::any::Any>::downcast_mut)
            }
        }

        $crate::declare::default_if_possible!($name::$new($($required)*));
    )*};
}

macro_rules! field {
    ($name:ident [$($wire:literal)?] $kind:ty, $is_required:literal) => {
        $crate::fields::Field {
            name: stringify!($name),
            wire: [$($wire,)? stringify!($name)][0],
            shape: <$kind as $crate::fields::Shaped>::SHAPE,
            is_required: $is_required,
        }
    };
}

/// Numbers are taken as themselves, since a bare literal cannot infer its type through `Into`.
macro_rules! argument {
    (u32) => { u32 };
    (u64) => {
        u64
    };
    (i32) => { i32 };
    (f64) => { f64 };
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
///
/// A listing is declared `with damaged`, which the engine fills once the rule has run.
macro_rules! replies {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident $(with $damaged:ident)? {
            $($(#[$field_meta:meta])* pub $field:ident: $kind:ty,)*
        }
    )*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        $(#[$meta])*
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $kind,)*
            $(
                /// Records that could not be read.
                #[serde(default, skip_serializing_if = "Vec::is_empty")]
                pub $damaged: Vec<String>,
            )?
        }

        const _: () = {
            #[derive(Debug)]
            pub struct Fields {
                $(pub $field: $kind,)*
            }

            impl $crate::internal::Reply for $name {
                type Fields = Fields;

                fn from_fields(Fields { $($field),* }: Fields) -> Self {
                    Self { $($field,)* $($damaged: Vec::new(),)? }
                }

                $(fn damaged_mut(&mut self) -> Option<&mut Vec<String>> {
                    Some(&mut self.$damaged)
                })?
            }
        };
    )*};
}

pub(crate) use {argument, choices, commands, default_if_possible, field, replies, setter};

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
