// The relay words its notices and its refusals for models. Here they are put for a person.

import { Refusal } from "./api.js";
import { knownName } from "./names.js";

/** What each kind of id names. @type {Record<string, string>} */
const NOUNS = {
  apr: "request",
  att: "attachment",
  grp: "group",
  job: "job",
  mem: "member",
  msg: "message",
  sch: "schedule",
  ses: "session",
  sub: "subscription",
  tsk: "task",
  uq: "question",
};
const ID = String.raw`\b(?:(?:job|msg)_\d+_[0-9a-z]{4}|(?:${Object.keys(NOUNS).join("|")})_[0-9a-z]{12,16}|ses_owner)\b`;
/** An id with the word before it, if that is its noun, and the brackets around it. */
const MENTION = new RegExp(String.raw`(?:\b(${Object.values(NOUNS).join("|")}) )?(\()?(${ID})\)?( ?)`, "gi");
/** Whatever an agent or a person wrote stands in quotes, as a JSON string. */
const QUOTED = /("(?:[^"\\\n]|\\.)*")/;

/** The fields of commands, as the page's forms call them. @type {Record<string, string>} */
const FIELDS = { after: "“Comes after”", criteria: "“Done when”", max_taken: "the limit", resources: "a claim" };

/** @param {string} quoted @returns {string} */
function unquote(quoted) {
  try {
    return `“${JSON.parse(quoted)}”`;
  } catch {
    return quoted;
  }
}

/** The relay's own words, with a name or a noun for each id. @param {string} words @param {boolean} endsAtQuote */
const withoutIds = (words, endsAtQuote) =>
  words.replace(MENTION, (mention, /** @type {string | undefined} */ noun, bracket, id, space, at) => {
    const isNamedNext = endsAtQuote && /^\(?$/.test(words.slice(at + mention.length));
    if (bracket || isNamedNext) return noun ? `${noun} ` : "";
    return (knownName(id) ?? `that ${noun?.toLowerCase() ?? NOUNS[id.split("_")[0]]}`) + space;
  });

/** Changes only the relay's own words, and never what it quotes. @param {string} words @param {(own: string) => string} change */
function reword(words, change) {
  const parts = words.split(QUOTED);
  const put = parts.map((part, at) => (at % 2 ? unquote(part) : withoutIds(change(part), at + 1 < parts.length)));
  return put.join("").replace(/^that /, "That ");
}

/** @param {string} notice @returns {string} */
export const plainly = (notice) =>
  reword(notice.replace(/^News of your jobs\..*\n/, "").replace(/^- /gm, ""), (own) =>
    own
      .replace(/, on its author's word alone| at version \d+|; accept or revise it/g, "")
      .replace(/^question_answered: /, "The question ")
      .replace(/^[a-z]+(_[a-z]+)+:/, (keyword) => keyword.replaceAll("_", " ")),
  );

/** @param {unknown} error @returns {string} */
export function wordsOf(error) {
  if (!(error instanceof Refusal)) return error instanceof Error ? error.message : String(error);
  const { code, field, message } = error;
  if (code === "not_found" && new RegExp(ID).test(message)) return "That is no longer there.";
  const subject = field && message.startsWith(`${field} `) && (FIELDS[field] ?? `the ${field.replaceAll("_", " ")}`);
  const said = reword(subject ? subject + message.slice(field.length) : message, (own) =>
    own.replace(/, (or point to a file|and name submission \d+)|; (list |read it|use a new).*| at version.*/g, ""),
  );
  return said.charAt(0).toUpperCase() + said.slice(1) + (/[.?]$/.test(said) ? "" : ".");
}
