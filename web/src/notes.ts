/** Where `mykg serve` shows a quote in its note. */

import { addressOf } from "./api";
import type { Extras } from "./extras";

const WORDS = 120;

/** A chat or a converted file has no lines of its own, so there the words are looked for. */
export function noteAddress(source: string, line: number | undefined, excerpt: string): string {
  const place = line
    ? { line, last: line + excerpt.split("\n").length - 1 }
    : { words: excerpt.slice(0, WORDS) };
  return `${addressOf("/note", { source, ...place })}#here`;
}

export const noteAt: Extras["noteAt"] = ({ line, excerpt, moved_to }, { id }) =>
  noteAddress(moved_to ?? id, line, excerpt);
