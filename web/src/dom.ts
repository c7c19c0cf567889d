/** Elements are built from text nodes only, so nothing in a graph can become markup. */

export type Child = Element | string | false | undefined;

/** The letters of scripts that put no space between words. */
export const UNSPACED = /[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]/g;

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/** If `redraw` removes the focused button, its like gets the focus, or else `spare` does. */
export function keepingFocus(within: Element, spare: HTMLElement, redraw: () => void): void {
  const focused = within.querySelector(":focus");
  redraw();
  if (!focused || focused.isConnected) return;
  const name = (element: Element) => element.textContent?.replace(/[\d,+]/g, "");
  const like = [...within.querySelectorAll("button")].find((each) => name(each) === name(focused));
  (like ?? spare).focus({ preventScroll: true });
}

export function button(text: string, onclick: () => void, hint?: string): HTMLButtonElement {
  const named = hint ? { title: hint, ariaLabel: hint } : {};
  return h("button", { type: "button", onclick, ...named }, text);
}

export function tag(text: string, colour: string): HTMLElement {
  const element = h("span", { className: "tag" }, text);
  element.style.setProperty("--type", colour);
  return element;
}

export const mark = (text: string, tone = "") => h("span", { className: `mark ${tone}` }, text);

/** The first rows, with a button for the next: a hub may have thousands. */
export function paged<T>(
  items: T[],
  row: (item: T) => Element,
  size: number,
  first = size,
): HTMLElement {
  const list = h("div", { className: "list", tabIndex: -1 });
  const showFrom = (start: number, count = size): HTMLElement | undefined => {
    const rows = items.slice(start, start + count).map(row);
    const left = items.length - start - count;
    const more = button(`${left.toLocaleString("en")} more`, () => {
      more.remove();
      showFrom(start + count)?.focus();
    });
    list.append(...rows, ...(left > 0 ? [more] : []));
    // Where the keyboard goes on from.
    return rows[0]?.querySelector("button") ?? (left > 0 ? more : list);
  };
  showFrom(0, first);
  return list;
}

export const counted = (number: number, noun: string) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const spoken = (word: string) => word.replaceAll("_", " ").toLowerCase();

export function cut(text: string, length: number): string {
  const letters = [...text.replace(/\s+/g, " ")];
  if (letters.length <= length) return letters.join("");
  const start = letters.slice(0, length).join("");
  return `${start.replace(/ \S{0,14}$/, "")}…`;
}
