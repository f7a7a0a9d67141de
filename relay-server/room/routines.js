// What agents have set to happen later: schedules and subscriptions.

import { call } from "./api.js";
import { button, byId, dialog, el, faint, fill, gap, labelled, row, strong, tag, text, time } from "./dom.js";
import { meet, nameOf } from "./state.js";

/** @typedef {import("./api.js").Json} Json */

export async function load() {
  const [{ schedules }, { subscriptions }] = await Promise.all([call("list_schedules"), call("list_subscriptions")]);
  await meet([
    ...schedules.flatMap((/** @type {Json} */ it) => [it.session_id, it.setter_id]),
    ...subscriptions.flatMap((/** @type {Json} */ it) => [it.watcher_id, ...it.sessions, ...(it.exclude ?? [])]),
  ]);
  fill(byId("schedule-list"), schedules.map(scheduleItem), "No prompt is scheduled.");
  fill(byId("subscription-list"), subscriptions.map(subscriptionItem), "No agent is watching another.");
}

/** @param {number | undefined} minutes @returns {string} */
const every = (minutes = 0) => (minutes % 60 ? `every ${minutes} min` : `every ${minutes / 60} h`);

/** @param {Json} schedule @returns {[string, HTMLElement]} */
function scheduleItem({ schedule_id, session_id, setter_id, title, text: prompt, next_at, every_minutes, held }) {
  const cancel = () => dialog("Cancel this schedule?", [text(title ?? prompt)], ["Cancel it", () => call("cancel_schedule", { schedule_id })]);
  const card = el(
    "article.card",
    {},
    row(strong(title ?? "Prompt"), tag("", every_minutes ? every(every_minutes) : "once"), held && tag("held"), gap(), next_at && time(next_at)),
    text(prompt),
    row(faint(`For ${nameOf(session_id)}, set by ${nameOf(setter_id)}`), gap(), button("Cancel", cancel)),
  );
  return [schedule_id, card];
}

/** @param {Json} subscription @returns {[string, HTMLElement]} */
function subscriptionItem(subscription) {
  const { watcher_id, all, sessions, exclude = [], events, quiet_hours: quiet, held, held_until } = subscription;
  /** @param {string[]} ids */
  const names = (ids) => ids.map(nameOf).join(", ");
  const watched = all ? `everyone${exclude.length ? ` but ${names(exclude)}` : ""}` : names(sessions);
  const card = el(
    "article.card",
    {},
    row(strong(nameOf(watcher_id)), faint("watches"), strong(watched || "the relay"), subscription.once && tag("once")),
    row(events.map((/** @type {string} */ event) => tag(event))),
    labelled("Matching", subscription.match),
    labelled("Digest", subscription.digest_minutes && every(subscription.digest_minutes)),
    labelled("Heartbeat", subscription.heartbeat_minutes && every(subscription.heartbeat_minutes)),
    labelled("Quiet", quiet && `${quiet.from} to ${quiet.to}, ${quiet.tz}`),
    held > 0 && row(tag("held", `${held} held`), held_until && faint("next delivery ", time(held_until))),
  );
  return [subscription.subscription_id, card];
}
