/** The form for a candidate's wording, type, owners and due date. The server checks it. */

import { post } from "../api";
import { button, fill, h, spoken } from "../dom";
import { type Choices, isSame } from "./choices";
import type { Card, Claim, Fields } from "./data";
import { byId } from "./elements";

const { claimTypes = "", linkTypes = "" } = byId("editing").dataset;

/** Nothing is stored until the step is accepted. */
export function openEditor({ card, fields }: Claim, choices: Choices, done: () => void): void {
  if (!fields) return;
  const dialog = byId<HTMLDialogElement>("editing");
  const { edit: earlier } = choices.of(card.key);
  const now = { ...fields, ...earlier };
  const isLink = card.link.length > 0;
  const types = new Set([now.type ?? "", ...(isLink ? linkTypes : claimTypes).split(" ")]);
  const type = h("select", {}, ...[...types].map((value) => h("option", { value }, spoken(value))));
  const label = h("textarea", { value: now.label ?? "", rows: 3, required: true, dir: "auto" });
  const body = h("textarea", { value: now.body ?? "", rows: 2, dir: "auto" });
  const owners = h("input", { value: now.owners?.join(", ") ?? "", placeholder: "Ana, Ben" });
  const due = h("input", { type: "date", value: now.due ?? "" });
  const states = { "": "a goal, not a task", open: "an open task", done: "a task that is done" };
  const options = Object.entries(states).map(([value, text]) => h("option", { value }, text));
  const state = h("select", {}, ...options);
  state.value = now.state && now.state in states ? now.state : "";
  const ofGoals = h("div", {}, field("It is", state), field("Owners", owners), field("Due", due));
  const alert = h("p", { role: "alert", className: "warn" });
  type.onchange = () => {
    ofGoals.hidden = type.value !== "goal";
  };
  ofGoals.hidden = now.type !== "goal";

  function changes(): Fields {
    const names = owners.value.split(",").map((name) => name.trim());
    const task = { owners: names.filter(Boolean), due: due.value, state: state.value };
    const words = { label: label.value.trim(), body: body.value.trim() };
    const all = { type: type.value, ...(isLink ? {} : words), ...(ofGoals.hidden ? {} : task) };
    const was: Record<string, unknown> = { owners: [], due: "", state: "", ...fields };
    return Object.fromEntries(Object.entries(all).filter(([name, is]) => !isSame(is, was[name])));
  }

  async function save(edit: Fields): Promise<void> {
    try {
      if (Object.keys(edit).length) {
        const edited = await post<Card>("/api/inbox/edit", { key: card.key, edit });
        choices.set(card.key, { edit, edited, action: "accept", into: undefined });
      } else choices.set(card.key, { edit: undefined, edited: undefined });
      dialog.close();
      done();
    } catch (error) {
      alert.textContent = (error as Error).message;
    }
  }

  const form = h(
    "form",
    {},
    h("h2", {}, isLink ? "Edit the link" : "Edit the claim"),
    h("blockquote", { dir: "auto" }, card.quotes[0]?.excerpt ?? card.label),
    !isLink && field("Wording", label),
    field("Type", type),
    ofGoals,
    !isLink && field("More detail", body),
    alert,
    h(
      "footer",
      {},
      !!earlier && button("Discard the edit", () => save({})),
      button("Cancel", () => dialog.close()),
      h("button", { className: "accept" }, "Save"),
    ),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    save(changes());
  };
  form.onkeydown = (event) => {
    const isDone = event.target === label || event.ctrlKey || event.metaKey;
    if (event.key !== "Enter" || event.isComposing || !isDone) return;
    event.preventDefault();
    form.requestSubmit();
  };
  fill(dialog, form);
  dialog.showModal();
}

function field(name: string, control: HTMLElement): HTMLElement {
  control.ariaLabel = name;
  return h("label", {}, h("span", {}, name), control);
}
