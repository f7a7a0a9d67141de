//! The manual's reference of every command.

use crate::{
    NOTICE,
    model::{Field, Kind, Model, Shape},
};

const INTRODUCTION: &str = r#"# Every command

You want to call [`ask`](#ask), or any other command below. In Rust, its required arguments go to `new`, and each other one has a setter:

```rust
use relay_core::{blocking::Relay, *};

let team = Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop")?;
let me = team.open(Open::new("my-harness", "c1"))?;
let schema = team.open(Open::new("my-harness", "c2").handle("schema"))?;

let sent = me.call(Ask::new("schema", "Is tenant_id nullable?").request_id("q1"))?;
assert_eq!(schema.call(Check::new())?.inbox.messages[0].id, sent.message_id);
Ok::<(), Error>(())
```

| From | Write |
|---|---|
| Python | `me.ask("schema", "Is tenant_id nullable?")` |
| Node | `await me.ask({ to: "schema", question: "Is tenant_id nullable?" })` |
| [HTTP](server.md) | `{"command": "ask", "arguments": {"to": {"session": "schema"}, "question": "…"}}` |

The names below are the JSON API's, and an argument in bold is required. `/schema.json` and `cargo doc` give each
reply's fields.
"#;

fn describe(model: &Model, kind: &Kind) -> String {
    match kind {
        Kind::Text => "text".into(),
        Kind::Time => "time".into(),
        Kind::Flag => "true or false".into(),
        Kind::Count | Kind::Integer | Kind::Number => "number".into(),
        Kind::Json | Kind::Map(_) => "JSON".into(),
        Kind::Word(word) => format!("`{word}`"),
        Kind::List(item) => format!("list of {}", describe(model, item)),
        Kind::Named(name) => {
            match model.types.iter().find(|it| it.name == *name).map(|it| &it.shape) {
                Some(Shape::Alias(kind)) => describe(model, kind),
                Some(Shape::OneOf(words)) if matches!(words[0], Kind::Word(_)) => {
                    words.iter().map(|word| describe(model, word)).collect::<Vec<_>>().join(", ")
                }
                _ => format!("`{name}`"),
            }
        }
    }
}

pub(crate) fn commands(model: &Model) -> String {
    let line = |field: &Field| {
        let bold = if field.is_required { "**" } else { "" };
        format!(
            "- {bold}`{}`{bold} ({}): {}\n",
            field.name,
            describe(model, &field.kind),
            field.about
        )
    };
    let mut text = format!("<!-- {NOTICE} -->\n{INTRODUCTION}");
    for command in model.commands() {
        let about = &command.arguments.about;
        text += &format!("\n## `{}`\n\n{about} Returns `{}`.\n", command.wire, command.reply);
        if !command.fields.is_empty() {
            text += "\n";
            text.extend(command.fields.iter().map(line));
        }
    }
    text
}
