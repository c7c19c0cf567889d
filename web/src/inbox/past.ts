/** Past verdicts, from any tab or terminal: find one, and change it or undo its whole review. */

import { get, post } from "../api";
import { button, fill, h, mark } from "../dom";
import type { PastChange, PastVerdict, Undone } from "./data";
import { byId, typeTag } from "./elements";
import type { InboxState } from "./state";

const PAGE = 20;
const WAYS_BACK: Record<string, [label: string, route: string]> = {
  rejected: ["Put back", "restore"],
  accepted: ["Retract", "retract"],
  kept: ["Retract", "retract"],
};

export class Past {
  private readonly dialog = byId<HTMLDialogElement>("past");
  private readonly search = byId<HTMLInputElement>("past-search");
  private readonly said = byId("past-said");
  private limit = PAGE;
  private asked = 0;

  constructor(private readonly state: InboxState) {
    this.search.oninput = () => this.attempt();
  }

  open(): void {
    this.limit = PAGE;
    this.dialog.showModal();
    this.attempt();
  }

  /** `work` gives what to say of it. The list is read again either way. */
  private async attempt(work?: () => Promise<string>): Promise<void> {
    const turn = ++this.asked;
    try {
      this.said.textContent = (await work?.()) ?? "";
      const query = { text: this.search.value, limit: this.limit };
      const { changes } = await get<{ changes: PastChange[] }>("/api/inbox/past", query);
      if (turn === this.asked) this.draw(changes);
      if (work) this.search.focus({ preventScroll: true });
    } catch (error) {
      this.said.textContent = (error as Error).message;
    }
  }

  private draw(changes: PastChange[]): void {
    const none = this.search.value ? "No verdict has those words." : "You have given none yet.";
    const more = () => {
      this.limit += PAGE;
      this.attempt();
    };
    fill(
      byId("past-list"),
      ...changes.map((change) => this.change(change)),
      !changes.length && h("p", { className: "muted" }, none),
      changes.length === this.limit && button("Earlier ones", more),
    );
  }

  private change({ id, time, undone, tally, verdicts, more }: PastChange): HTMLElement {
    const told = Object.entries(tally).map((pair) => pair.join(" "));
    const undo = async () => {
      const { to_ingest } = await post<Undone>("/api/inbox/undo", { changes: [id] });
      this.state.forgetVerdict(id);
      return to_ingest.length ? "Withdrawn. The next ingest proposes them again." : "Undone.";
    };
    const when = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    return h(
      "section",
      {},
      h(
        "header",
        {},
        h("h3", {}, h("time", {}, when), told.join(", ")),
        undone ? mark("undone") : button("Undo all", () => this.attempt(undo)),
      ),
      ...verdicts.map((verdict) => this.verdict(verdict, undone)),
      more > 0 && h("p", { className: "muted" }, `And ${more} more, which a search finds.`),
    );
  }

  private verdict({ verdict, id, type, label, stands }: PastVerdict, undone: boolean): HTMLElement {
    const [text, route] = WAYS_BACK[verdict] ?? [];
    const change = async () =>
      (await post<{ summary: string }>(`/api/inbox/${route}`, { id })).summary;
    const canChange = stands && (type !== "link" || route === "restore");
    return h(
      "div",
      {},
      mark(verdict, verdict === "accepted" ? "good" : ""),
      h("span", { dir: "auto" }, typeTag(type, this.state.listing?.colours), label),
      !!text && canChange && button(text, () => this.attempt(change), `${text} “${label}”`),
      !stands && !undone && mark("changed since"),
    );
  }
}
