/** The small elements that the inbox's parts share. */

import { button, type Child, h, tag } from "../dom";

export const byId = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;

export function keyed(text: string, key: string, act: () => void, className = ""): HTMLElement {
  const element = button(`${text} `, act);
  element.append(h("kbd", { ariaHidden: "true" }, key));
  return Object.assign(element, { className });
}

export const remark = (kind: string, ...content: Child[]) =>
  h("p", { className: `remark ${kind}` }, h("span", {}, ...content));

export const typeTag = (type: string, colours: Record<string, string> = {}) =>
  tag(type, colours[type] ?? "var(--muted)");
