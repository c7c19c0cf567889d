/** What the live graph needs of whoever holds the graph: `mykg serve`, or the host of an MCP App. */

import type { Data } from "../data";

export interface Suggestion {
  src: string;
  type: string;
  dst: string;
  reason: string;
}

/** As mygraph/reports/export/picture.py writes it. */
export interface Picture {
  version: number;
  data: Data;
  omitted: number;
  recent: string[];
  unlinked: { id: string; suggestions: Suggestion[] }[];
  unlinked_count: number;
  /** Empty for another program's file, in which any word will do. */
  vocabulary: { nodes?: string[]; links?: string[] };
}

/** As mygraph/changes/curation/canvas.py reads it, less the version. */
export interface CanvasEdit {
  action: "add" | "edit" | "delete" | "link" | "unlink";
  id?: string;
  to?: string;
  type?: string;
  label?: string;
  body?: string;
}

export interface Done {
  summary: string;
  id?: string;
  /** It waits for the owner's review, and the graph is as it was. */
  proposed?: boolean;
  canUndo?: boolean;
}

/** What the edit is about has changed since the picture on which it was begun. */
export class Conflict extends Error {}

export interface Filters {
  query?: string;
  types?: string[];
  around?: string;
}

export interface Backend {
  /** Milliseconds between looks for a change. */
  pause: number;
  /** Whose edits these are. An agent's may be only proposed. */
  isOwner: boolean;
  filters(): Filters;
  /** Filter by these words instead, or with none by nothing. */
  narrow(query: string): void;
  /** Only the version, if that is the `known` one. */
  read(known?: number): Promise<Picture | { version: number }>;
  draw(edit: CanvasEdit & { version: number }): Promise<Done>;
  /** The owner's edits in this tab. `last` takes back the latest, and says what that was. */
  undo?: { count(): number; last(): Promise<string> };
  /** Send the model a message, where there is one. */
  ask?: (text: string) => Promise<void>;
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : `${error}`);
