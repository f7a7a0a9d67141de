// What agents have set to happen later: schedules and subscriptions.

import { act } from "./acts.js";
import { call, unlessGone } from "./api.js";
import { button } from "./controls.js";
import { dialog } from "./dialogs.js";
import { counted, el, empty, faint, gap, labelled, row, strong, tag, text, time, unread } from "./dom.js";
import { beat, useLive } from "./live.js";
import { name } from "./names.js";
import { toast } from "./toasts.js";

/** @import { Child } from "./dom.js" */
/** @import { Schedule, Subscription } from "./protocol.js" */

/** @type {[string, number][]} */
const UNITS = [
  ["week", 10_080],
  ["day", 1_440],
  ["hour", 60],
];

/** @param {number | null | undefined} minutes @returns {string | null} */
function every(minutes) {
  if (!minutes) return null;
  const [unit, length] = UNITS.find(([, length]) => minutes % length === 0) ?? ["minute", 1];
  return `every ${minutes === length ? unit : counted(minutes / length, unit)}`;
}

/** @param {Schedule} schedule @returns {Child} */
function scheduleCard({ schedule_id, session_id, setter_id, title, text: prompt, next_at, every_minutes, held }) {
  const cancel = () =>
    dialog(
      "Cancel this schedule?",
      [text(title ?? prompt), faint("If its last prompt is still unread, that is withdrawn.")],
      [
        "Cancel it",
        () => unlessGone(act("cancel_schedule", { schedule_id })).then(() => toast("The schedule has ended.")),
      ],
    );
  return el(
    "article.card",
    { key: schedule_id },
    row(strong(title ?? "Prompt"), tag("", every(every_minutes) ?? "once"), held && tag("held"), gap(), time(next_at)),
    text(prompt),
    row(faint("For ", name(session_id), ", set by ", name(setter_id)), gap(), button("Cancel", cancel)),
  );
}

/** @param {string[]} ids @returns {Child} */
const names = (ids) => ids.map((id, at) => [at > 0 && ", ", name(id)]);

/** @param {Subscription} subscription @returns {Child} */
function subscriptionCard(subscription) {
  const { watcher_id, all, sessions, exclude = [], events, quiet_hours: quiet, held, held_until } = subscription;
  const watched = all
    ? ["everyone", exclude.length > 0 && [" but ", names(exclude)]]
    : sessions.length
      ? names(sessions)
      : "the relay";
  return el(
    "article.card",
    { key: subscription.subscription_id },
    row(strong(name(watcher_id)), faint("watches"), strong(watched), subscription.once && tag("once")),
    row(events.map((event) => tag(event))),
    labelled("Matching", subscription.match),
    labelled("Digest", every(subscription.digest_minutes)),
    labelled("Heartbeat", every(subscription.heartbeat_minutes)),
    labelled("Quiet", quiet && `${quiet.from} to ${quiet.to}, ${quiet.tz}`),
    held > 0 && row(tag("held", `${held} held`), held_until && faint("next delivery ", time(held_until))),
  );
}

/** @returns {Child} */
export function Routines() {
  const load = () => Promise.all([call("list_schedules", {}), call("list_subscriptions", {})]);
  const reading = useLive(/^(schedule|subscriptions)\.|^session\.closed/, load, [beat.use()]);
  const schedules = reading.value?.[0].schedules ?? [];
  const subscriptions = reading.value?.[1].subscriptions ?? [];
  return el(
    "section.scroll.view.column",
    { id: "routines", "aria-label": "Routines", tabIndex: 0 },
    el("h2", {}, "Schedules"),
    el(
      "div.list",
      {},
      unread(reading) ?? (schedules.length ? schedules.map(scheduleCard) : empty("No prompt is scheduled.")),
    ),
    el("h2", {}, "Subscriptions"),
    el(
      "div.list",
      {},
      reading.value &&
        (subscriptions.length ? subscriptions.map(subscriptionCard) : empty("No agent is watching another.")),
    ),
  );
}
