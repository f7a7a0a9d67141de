import { Form, button, submit } from "./controls.js";
import { el, gap, row } from "./dom.js";
import { h, render } from "./vendor/preact.js";

/** @import { Child } from "./dom.js" */

/**
 * Opens a dialog. With `confirm`, it closes only once that action has worked.
 * One with an empty field opens before anything is fetched for it, or the first keys typed would be lost.
 * @param {string} title @param {Child[]} content
 * @param {[string, (fields: Record<string, string>) => unknown]} [confirm]
 * @returns {HTMLDialogElement}
 */
export function dialog(title, content, confirm) {
  const box = document.createElement("dialog");
  box.ariaLabel = title;
  box.onclose = () => {
    render(null, box);
    box.remove();
  };
  /** @param {Record<string, string>} fields */
  async function action(fields) {
    await confirm?.[1](fields);
    box.close();
  }
  /** @param {boolean} isBusy */
  const footer = (isBusy) =>
    row(
      gap(),
      button(confirm ? "Back" : "Done", () => box.close(), ""),
      confirm && submit(confirm[0], isBusy),
    );
  // The second click of the double click that opened it must not answer it.
  box.addEventListener(
    "click",
    (event) => {
      if (event.detail < 2 || !(event.target instanceof HTMLButtonElement) || event.target.matches(".repeats")) return;
      event.preventDefault();
      event.stopPropagation();
    },
    { capture: true },
  );
  render(h(Form, { action, footer }, el("h2", {}, title), ...content), box);
  document.body.append(box);
  box.showModal();
  return box;
}
