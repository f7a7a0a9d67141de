import { button } from "./controls.js";
import { el, faint, gap, row } from "./dom.js";
import { draftOf, keepDraft } from "./drafts.js";
import { Form, submit } from "./forms.js";
import { h, render } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */
/** @import { Fields } from "./forms.js" */

/**
 * Opens a dialog. With `confirm`, it closes only once that action has worked.
 * One with an empty field opens before anything is fetched for it, or the first keys typed would be lost.
 * @param {string} title @param {Child[]} content
 * @param {[string, (fields: Fields) => unknown]} [confirm]
 * @param {string} [key] Under which what is typed is kept, if the dialog is left.
 * @returns {HTMLDialogElement}
 */
export function dialog(title, content, confirm, key) {
  const box = document.createElement("dialog");
  box.ariaLabel = title;
  box.onclose = () => {
    render(null, box);
    box.remove();
  };
  /** @param {Fields} fields */
  async function action(fields) {
    await confirm?.[1](fields);
    box.close();
  }
  function discard() {
    if (key) keepDraft(key, null);
    box.close();
  }
  const isResumed = key && Object.keys(draftOf(key)).length > 0;
  /** @param {boolean} isBusy */
  const footer = (isBusy) =>
    row(
      isResumed && [faint("As you left it."), button("Discard", discard)],
      gap(),
      button(confirm ? "Back" : "Done", () => box.close(), ""),
      confirm && submit(confirm[0], isBusy),
    );
  // The second click of the double click that opened it must not close it.
  box.addEventListener(
    "click",
    (event) => {
      if (event.detail < 2 || !(event.target instanceof HTMLButtonElement) || event.target.matches(".repeats")) return;
      event.preventDefault();
      event.stopPropagation();
    },
    { capture: true },
  );
  const draft = key ? { key, about: title } : undefined;
  render(h(Form, { action, footer, draft }, el("h2", {}, title), ...content), box);
  document.body.append(box);
  box.showModal();
  return box;
}
