/** What each dialog holds, and the edit that it makes. */

import { isMention, type Link, type Node } from "../data";
import { button, type Child, counted, cut, h, spoken } from "../dom";
import { ofTab } from "../storage";
import type { CanvasEdit } from "./backend";
import type { Sheet } from "./dialog";
import { card, field, Picker, wordField } from "./fields";
import type { LivePage } from "./parts";

const PARTS = ["type", "label", "body"] as const;

const note = (text: string) => h("p", { className: "muted" }, text);
const wording = (node: Node) => [
  h("b", { dir: "auto" }, node.label),
  node.body && h("p", { className: "body", dir: "auto" }, cut(node.body, 400)),
];

/** What to know before changing something that the owner has accepted. */
function caution({ backend, picture }: LivePage, isAccepted: boolean): Child {
  const isProposal = !backend.isOwner && picture.vocabulary.nodes && isAccepted;
  return isProposal ? note("This is accepted, so from a chat the change is only proposed.") : false;
}

/** Without a node, it adds one. */
export function claimSheet(live: LivePage, node?: Node): Sheet {
  const { nodes: types } = live.picture.vocabulary;
  const used = live.picture.data.types.map(({ name }) => name);
  const type = wordField("Type", types, used, node?.type ?? (types ? "idea" : ""));
  const label = h("input", { value: node?.label ?? "", dir: "auto" });
  const body = h("textarea", { value: node?.body ?? "", dir: "auto", rows: 4 });
  const controls = { type: type.control, label, body };
  // As the controls have it, since they normalise line ends.
  const before = { type: type.control.value, label: label.value, body: body.value };
  const typed = () => PARTS.filter((part) => !node || controls[part].value !== before[part]);
  const noun = types ? "claim" : "entity";
  const changes = () => Object.fromEntries(typed().map((part) => [part, controls[part].value]));
  // What is typed outlasts Esc and a reload.
  const key = `draft ${document.body.dataset.space} ${node?.id ?? ""}`;
  const draft = ofTab.get<Record<string, string>>(key);
  for (const part of PARTS) {
    controls[part].value = draft?.[part] ?? controls[part].value;
    controls[part].addEventListener("input", () => ofTab.set(key, changes()));
  }
  return {
    title: node ? `Edit the ${noun}` : `New ${noun}`,
    verb: node ? "Save" : "Add",
    first: label,
    content: [
      field(types ? "Label" : "Name", label),
      type.element,
      field(types ? "Details" : "Observations, one on each line", body),
      caution(live, !!node && !node.status),
      note(
        draft
          ? "This is what you typed before. Cancel drops it."
          : "Until you save or cancel, this tab keeps what you type.",
      ),
    ],
    settled: () => ofTab.set(key),
    edit() {
      if (!label.value.trim()) throw new Error(`Give it a ${types ? "label" : "name"}.`);
      if (!node) return { action: "add", ...changes() };
      return typed().length ? { action: "edit", id: node.id, ...changes() } : undefined;
    },
    rebase() {
      if (!node) return [];
      const mine = typed();
      node = live.viewer.graph.node(node.id);
      if (!node) return [h("p", {}, `It is gone. Saving adds your text as a new ${noun}.`)];
      for (const part of PARTS) {
        if (!mine.includes(part)) controls[part].value = node[part] ?? "";
        before[part] = mine.includes(part) ? (node[part] ?? "") : controls[part].value;
      }
      return [h("p", {}, "What you typed is kept. It will replace this:"), ...wording(node)];
    },
  };
}

export function linkSheet(live: LivePage, src?: Node, dst?: Node): Sheet {
  const graph = () => live.viewer.graph;
  const { links } = live.picture.vocabulary;
  const used = graph().data.edges.map(({ type }) => type);
  const word = wordField("Relation", links, used, links ? "RELATES_TO" : "relates_to");
  const next = () => [from, to].find((end) => !end.node)?.search.input;
  const moveOn = () =>
    (next() ?? element.closest("dialog")?.querySelector<HTMLElement>(".primary"))?.focus();
  const [from, to]: [Picker, Picker] = [
    new Picker("From", graph, moveOn),
    new Picker("To", graph, moveOn),
  ];
  const set = (one?: Node, other?: Node) => {
    from.set(one);
    to.set(other);
  };
  set(src, dst);
  const swap = button("⇅", () => set(to.node, from.node), "Swap the ends");
  const element: HTMLElement = h("div", { className: "relation" }, word.element, swap);
  return {
    title: "New link",
    verb: "Link",
    first: next() ?? word.control,
    content: [from.element, element, to.element],
    edit() {
      const type = word.control.value.trim();
      if (!from.node || !to.node) throw new Error("Choose both ends.");
      if (!type) throw new Error("Name the relation.");
      return { action: "link", id: from.node.id, type, to: to.node.id };
    },
    rebase() {
      set(graph().node(from.node?.id ?? ""), graph().node(to.node?.id ?? ""));
      return [h("p", {}, "The ends are shown as they are now.")];
    },
  };
}

export function deleteSheet(live: LivePage, node: Node): Sheet {
  const loss = (it: Node) => {
    const links = live.viewer.graph.links(it).filter((link) => !isMention(link)).length;
    return links ? `Its ${counted(links, "link")} will go too.` : "It has no links here.";
  };
  return {
    ...removal(live, !node.status, { action: "delete", id: node.id }, [
      card(live.viewer.graph, node),
      note(loss(node)),
    ]),
    title: `Delete this ${cut(node.type, 30)}?`,
    verb: "Delete",
    rebase() {
      const now = live.viewer.graph.node(node.id);
      if (!now) return [h("p", {}, "It is gone already.")];
      return [h("p", {}, `${loss(now)} It now reads:`), ...wording(now)];
    },
  };
}

export function unlinkSheet(live: LivePage, { src, dst, type, quotes }: Link): Sheet {
  const { graph } = live.viewer;
  // The store knows a link by its type, so all the words of one type go together.
  const alike = graph
    .links(src)
    .filter((it) => it.src === src && it.dst === dst && it.type === type);
  const words = [...new Set(alike.map(({ word }) => spoken(word)))].join(", ");
  const isAccepted = quotes.some((quote) => !quote.status);
  return {
    ...removal(live, isAccepted, { action: "unlink", id: src.id, type, to: dst.id }, [
      card(graph, src),
      h("p", { className: "way" }, `↓ ${words}`),
      card(graph, dst),
    ]),
    title: "Remove this link?",
    verb: "Unlink",
    rebase() {
      const ends = live.viewer.graph.nodes([src.id, dst.id]);
      return [h("p", {}, "Its ends now read:"), ...ends.flatMap(wording)];
    },
  };
}

const removal = (live: LivePage, isAccepted: boolean, edit: CanvasEdit, content: Element[]) => ({
  content: [...content, caution(live, isAccepted)],
  isDangerous: true,
  edit: () => edit,
});
