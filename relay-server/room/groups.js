// Moving sessions between groups, and arranging the groups.

import { act } from "./acts.js";
import { call } from "./api.js";
import { button } from "./controls.js";
import { dialog } from "./dialogs.js";
import { counted, el, empty, faint, gap, row, strong } from "./dom.js";
import { field } from "./forms.js";
import { useOnce } from "./live.js";
import { name } from "./names.js";
import { Shared } from "./state.js";
import { h } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { Session } from "./protocol.js" */

/** The most sessions whose places a group keeps. */
const PLACED = 200;

/** @returns {Child} */
function GroupNames() {
  const reading = useOnce(() => call("list_groups", {}));
  const options = reading.value?.groups.map((group) => el("option", { value: group.name }));
  return el("datalist", { id: "group-names" }, options);
}

/** @param {Session} session @param {string | null | undefined} current */
export function regroup(session, current) {
  const label = "An existing group, a new name, or nothing to take it out";
  const input = field(label, { name: "group", defaultValue: current ?? "", maxLength: 60, list: "group-names" });
  dialog(
    `Group of ${session.handle}`,
    [input, h(GroupNames, {})],
    ["Move", ({ group }) => act("update_session", { session: session.id, group: group?.trim() || "none" })],
    `group of ${session.id}`,
  );
}

/** @param {{order: Shared<string[]>}} props @returns {Child} */
function Order({ order }) {
  const ids = order.use();
  /** @param {string} id @param {number} at */
  const raise = (id, at) => order.set(ids.toSpliced(at, 1).toSpliced(Math.max(at - 1, 0), 0, id));
  const line = (/** @type {string} */ id, /** @type {number} */ at) =>
    el(
      "li.row",
      { key: id },
      name(id),
      gap(),
      button("Move up", () => raise(id, at), "quiet.repeats"),
    );
  return ids.length ? el("ol.steps", {}, ids.map(line)) : empty("It has no members to put in order.");
}

/** @param {string} id @param {Session[]} onScreen In whose order come those that were never placed. */
export async function arrange(id, onScreen) {
  const { groups } = await call("list_groups", {});
  const position = groups.findIndex((group) => group.id === id);
  const group = groups[position];
  if (!group) throw new Error("That group is gone.");
  const shown = onScreen.map((session) => session.id).filter((member) => group.sessions.includes(member));
  const saved = group.sessions.filter((member) => member !== group.head).slice(0, group.placed ?? 0);
  const all = new Set([...saved, ...shown, ...group.sessions]);
  const first = [...all].filter((member) => member !== group.head).slice(0, PLACED);
  const order = new Shared(first);
  const dissolve = () =>
    dialog(
      `Dissolve ${group.name}?`,
      [el("p", {}, "Its sessions stay, in no group.")],
      ["Dissolve", () => act("arrange_group", { group: id, dissolve: true }).then(() => box.close())],
    );
  const content = [
    field("Name", { name: "name", defaultValue: group.name, required: true, maxLength: 60 }),
    field("Place in the list", {
      name: "place",
      type: "number",
      defaultValue: position + 1,
      min: 1,
      max: groups.length,
      required: true,
    }),
    group.head &&
      el("p.faint", {}, "Its head, ", name(group.head), ", comes first. A child is shown under its parent."),
    h(Order, { order }),
    row(button("Dissolve this group", dissolve)),
  ];
  /** Only what changed is sent, so an unnamed group still follows its head's title. @param {Record<string, string>} fields */
  const save = ({ name, place }) =>
    act("arrange_group", {
      group: id,
      position: Number(place) - 1 === position ? null : Number(place) - 1,
      name: name === group.name ? null : name,
      order: order.value === first ? [] : order.value,
    });
  const box = dialog("Arrange group", content, ["Save", save], `arrange ${id}`);
}

/** Every group, including those with no session on screen. @param {Session[]} onScreen */
export async function showGroups(onScreen) {
  const { groups } = await call("list_groups", {});
  const lines = groups.map(({ id, name, size }) =>
    row(
      strong(name),
      faint(counted(size, "session")),
      gap(),
      button("Arrange", () => arrange(id, onScreen).then(() => box.close())),
    ),
  );
  const box = dialog(
    "Groups",
    lines.length ? lines : [empty("There are none. Put a session in one with its Group button.")],
  );
}
