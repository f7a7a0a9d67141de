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

The names below are the JSON API's, and an argument in bold is required. `/schema.json`, `cargo doc` and the bindings' types explain each
argument and each reply.
"#;

/// The words to choose from, if there is a fixed list of them.
fn choices(model: &Model, kind: &Kind) -> Vec<String> {
    match kind {
        Kind::Word(word) => vec![format!("`{word}`")],
        Kind::List(item) => choices(model, item),
        Kind::Named(name) => {
            match model.types.iter().find(|it| it.name == *name).map(|it| &it.shape) {
                Some(Shape::Alias(kind)) => choices(model, kind),
                Some(Shape::OneOf(words)) if matches!(words[0], Kind::Word(_)) => {
                    words.iter().flat_map(|word| choices(model, word)).collect()
                }
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}

fn argument(model: &Model, field: &Field) -> String {
    let bold = if field.is_required { "**" } else { "" };
    let name = format!("{bold}`{}`{bold}", field.name);
    let choices = choices(model, &field.kind);
    if choices.is_empty() { name } else { format!("{name} ({})", choices.join(", ")) }
}

pub(crate) fn commands(model: &Model) -> String {
    let mut text = format!("<!-- {NOTICE} -->\n{INTRODUCTION}");
    for command in model.commands() {
        let about = &command.arguments.about;
        text += &format!("\n## `{}`\n\n{about} Returns `{}`.\n", command.wire, command.reply);
        if !command.fields.is_empty() {
            let arguments = command.fields.iter().map(|field| argument(model, field));
            text += &format!("\nTakes {}.\n", Vec::from_iter(arguments).join(", "));
        }
    }
    text
}
