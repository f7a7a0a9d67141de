// Building elements. Strings only ever become text nodes, so nothing that an agent wrote is markup.

/** @typedef {Node | string | false | null | undefined | 0} Child */

/**
 * @param {string} shape A tag with its classes, as in "p.faint".
 * @param {Record<string, any>} [properties]
 * @param {...(Child | Child[])} children
 * @returns {any}
 */
export function el(shape, properties = {}, ...children) {
  const [name, ...classes] = shape.split(".").filter(Boolean);
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(.../** @type {(Node | string)[]} */ (children.flat().filter(Boolean)));
  return element;
}

/** @param {string} id @returns {any} */
export const byId = (id) => document.getElementById(id);
/** @param {...(Child | Child[])} children @returns {HTMLElement} */
export const row = (...children) => el("div.row", {}, ...children);
/** @returns {HTMLElement} */
export const gap = () => el("span.gap");
/** @param {string} words @returns {HTMLElement} */
export const strong = (words) => el("b", {}, words);
/** @param {...Child} words @returns {HTMLElement} */
export const faint = (...words) => el("span.faint", {}, ...words);
/** @param {string | null | undefined} words @returns {Child} */
export const text = (words) => words && el("p.text", { dir: "auto" }, words);
/** @param {string} label @param {string | null | undefined} words @returns {Child} */
export const labelled = (label, words) => words && el("p.text", {}, faint(`${label} `), words);

const TONES = Object.entries({
  good: "online live answered acknowledged complete done",
  accent: "working question request prompt retrieved submitted starting decision handoff",
  warn: "idle waiting approval reconnecting held now",
  bad: "blocked refused conflict",
});

/** @param {string} word @returns {string} */
export const toneOf = (word) => TONES.find(([, words]) => words.split(" ").includes(word))?.[0] ?? "";
/** @param {string} word @param {string} [label] @returns {HTMLElement} */
export const tag = (word, label = word.replaceAll("_", " ")) => el(`span.tag.${toneOf(word)}`, {}, label);

/** @param {string} moment @returns {string} */
function relative(moment) {
  const minutes = (Date.parse(moment) - Date.now()) / 60_000;
  const size = Math.abs(minutes);
  if (size < 1) return "now";
  const [count, unit] = size < 60 ? [size, "m"] : size < 2880 ? [size / 60, "h"] : [size / 1440, "d"];
  return minutes < 0 ? `${Math.floor(count)}${unit} ago` : `in ${Math.round(count)}${unit}`;
}

/** @param {string} moment @returns {HTMLElement} */
export const time = (moment) => el("time", { dateTime: moment, title: new Date(moment).toLocaleString() }, relative(moment));

export function refreshTimes() {
  for (const element of document.querySelectorAll("time")) {
    const words = relative(element.dateTime);
    if (element.textContent !== words) element.textContent = words;
  }
}

let toastTimer = 0;

/** @param {string} message */
export function toast(message) {
  byId("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), 8_000);
}

/**
 * Runs what a control does, once at a time, and shows any failure. The control keeps its focus.
 * @param {Element} control @param {() => unknown} action @param {(message: string) => void} [show]
 */
export async function act(control, action, show = toast) {
  if (control.ariaDisabled === "true") return;
  control.ariaDisabled = "true";
  try {
    await action();
  } catch (error) {
    show(/** @type {Error} */ (error).message);
  } finally {
    control.ariaDisabled = null;
  }
}

/** @param {string} label @param {() => unknown} action @param {string} [look] @returns {HTMLButtonElement} */
export function button(label, action, look = "quiet") {
  const control = el(`button.${look}`, { type: "button", onclick: () => act(control, action) }, label);
  return control;
}

/**
 * Submits by the form's primary button, Enter in a field, or Ctrl+Enter in a text area.
 * @param {HTMLFormElement} form @param {(fields: Record<string, string>) => unknown} action
 * @returns {HTMLFormElement}
 */
export function onSubmit(form, action) {
  const problem = form.querySelector(".problem");
  /** @param {string} [message] */
  const show = (message = "") => (problem ? (problem.textContent = message) : message && toast(message));
  form.onsubmit = (event) => {
    event.preventDefault();
    show();
    const fields = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
    act(form.querySelector(".primary") ?? form, () => action(fields), show);
  };
  form.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      form.requestSubmit();
    }
  };
  return form;
}

/**
 * Opens a dialog. With `confirm`, it closes only once that action has worked.
 * @param {string} title @param {Child[]} content
 * @param {[string, (fields: Record<string, string>) => unknown]} [confirm]
 * @returns {HTMLDialogElement}
 */
export function dialog(title, content, confirm) {
  const box = el("dialog", { ariaLabel: title, onclose: () => box.remove() });
  const buttons = [button(confirm ? "Back" : "Done", () => box.close(), ""), confirm && el("button.primary", {}, confirm[0])];
  const form = el("form", {}, el("h2", {}, title), content, el("p.problem", { role: "alert" }), row(gap(), buttons));
  box.append(
    onSubmit(form, async (fields) => {
      await confirm?.[1](fields);
      box.close();
    }),
  );
  document.body.append(box);
  box.showModal();
  return box;
}

/** @param {string} label @param {Record<string, any>} properties @returns {HTMLElement} */
export const field = (label, properties) => el("label", {}, label, el("input", { autocomplete: "off", ...properties }));

/** Shows something to pass on, selected for copying. @param {string} label @param {string} value @returns {HTMLElement} */
export const copyable = (label, value) =>
  field(label, { value, readOnly: true, onfocus: (/** @type {any} */ event) => event.target.select() });

/** @type {WeakMap<Element, {key: string, look: string}>} */
const drawn = new WeakMap();
const CONTROLS = "button, input, textarea, select, summary";

/**
 * Makes `list` show `items`, each a key and a fresh element. An element that would look the same is
 * kept, and one that is replaced hands over its focus, its drafts and whether it was unfolded.
 * @param {HTMLElement} list @param {[string, HTMLElement][]} items @param {string} ifEmpty
 */
export function fill(list, items, ifEmpty) {
  const before = new Map(Array.from(list.children, (child) => [drawn.get(child)?.key, child]));
  const focused = document.activeElement;
  /** @type {any} */
  let heir = null;
  /** @type {[string, HTMLElement][]} */
  const wanted = items.length ? items : [["", el("p.empty", {}, ifEmpty)]];
  const elements = wanted.map(([key, fresh]) => {
    const [old, look] = [before.get(key), fresh.outerHTML];
    if (old && drawn.get(old)?.look === look) return old;
    drawn.set(fresh, { key, look });
    const controls = /** @type {any} */ (fresh.querySelectorAll(CONTROLS));
    old?.querySelectorAll(CONTROLS).forEach((/** @type {any} */ control, index) => {
      const twin = controls[index];
      if (twin?.localName !== control.localName) return;
      if (twin.localName === "textarea") twin.value = control.value;
      if (twin.localName === "summary") twin.parentElement.open = control.parentElement.open;
      if (control === focused) heir = twin;
    });
    return fresh;
  });
  const kept = new Set(elements);
  for (const child of Array.from(list.children)) if (!kept.has(child)) child.remove();
  elements.forEach((element, index) => {
    if (list.children[index] !== element) list.insertBefore(element, list.children[index] ?? null);
  });
  if (document.activeElement !== focused) (heir ?? focused)?.focus({ preventScroll: true });
}
