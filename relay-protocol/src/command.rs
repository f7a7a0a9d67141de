//! Every command and its reply, and the two enums that carry any of them.

use std::fmt::Debug;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::*;

/// Something that a client can ask of the relay. Only this crate's types are commands.
pub trait Command: sealed::Sealed + Into<Request> + Send + 'static {
    /// What it returns.
    type Reply: Debug + Serialize + Send + 'static;

    /// Takes this command's reply out of a response, if it is one.
    fn reply(response: Response) -> Option<Self::Reply>;
}

mod sealed {
    pub trait Sealed {}
}

impl sealed::Sealed for Request {}

impl Command for Request {
    type Reply = Response;

    fn reply(response: Response) -> Option<Response> {
        Some(response)
    }
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T, serde_json::Error> {
    serde_json::from_str(json)
}

macro_rules! define {
    ($($feature:ident {
        $($command:ident $name:literal -> $reply:ident, $rank:ident $($action:literal)?;)*
    })*) => {
        define!(@all $($($command $name $reply)*)*);
    };
    (@all $($command:ident $name:literal $reply:ident)*) => {
        /// Any command, for code that passes commands on without knowing which they are.
        ///
        /// On the wire it is `{"command": "ask", "arguments": {...}}`.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(tag = "command", content = "arguments")]
        #[non_exhaustive]
        pub enum Request {
            $(
                #[doc = concat!("See [`", stringify!($command), "`].")]
                #[serde(rename = $name)]
                $command($command),
            )*
        }

        /// The reply to a [`Request`], in the variant of the same name. On the wire it is bare.
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[serde(untagged)]
        #[non_exhaustive]
        pub enum Response {
            $(
                #[doc = concat!("The reply to [`", stringify!($command), "`].")]
                $command($reply),
            )*
        }

        impl Response {
            /// Where a listing names the records that could not be read.
            #[doc(hidden)]
            pub fn damaged_mut(&mut self) -> Option<&mut Vec<String>> {
                match self {
                    $(Self::$command(reply) => internal::Reply::damaged_mut(reply),)*
                }
            }
        }

        impl Request {
            /// The arguments of the command with this wire name.
            #[doc(hidden)]
            pub fn fields_of(name: &str) -> &'static [internal::Field] {
                match name {
                    $($name => <$command as internal::Arguments>::FIELDS,)*
                    _ => &[],
                }
            }

            /// Its request id, if it takes one.
            #[doc(hidden)]
            pub fn request_id_mut(&mut self) -> Option<&mut Option<RequestId>> {
                match self {
                    $(Self::$command(command) => internal::Arguments::request_id_mut(command),)*
                }
            }

            /// The wire name of every command.
            pub const NAMES: &[&str] = &[$($name),*];

            /// This command's wire name.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$command(_) => $name,)*
                }
            }

            /// Reads the reply to this command from its JSON.
            pub fn parse_response(&self, json: &str) -> Result<Response, serde_json::Error> {
                match self {
                    $(Self::$command(_) => parse(json).map(Response::$command),)*
                }
            }

            /// Each command's wire name, with the schemas of its arguments and of its reply.
            #[doc(hidden)]
            #[cfg(feature = "schema")]
            pub fn schemas(
                generator: &mut schemars::SchemaGenerator,
            ) -> Vec<(&'static str, schemars::Schema, schemars::Schema)> {
                vec![$(
                    ($name, generator.subschema_for::<$command>(), generator.subschema_for::<$reply>())
                ),*]
            }
        }

        $(
            impl sealed::Sealed for $command {}

            impl Command for $command {
                type Reply = $reply;

                fn reply(response: Response) -> Option<$reply> {
                    match response {
                        Response::$command(reply) => Some(reply),
                        _ => None,
                    }
                }
            }

            impl From<$command> for Request {
                fn from(command: $command) -> Self {
                    Self::$command(command)
                }
            }
        )*
    };
}

with_features!(define);
