/** Communities that hold still. Found afresh, they could all reshuffle for one new link. */

import type { Data, Graph } from "../data";
import { WHOLE } from "../viewer";

/** With a larger share of newcomers, the old communities no longer describe the graph. */
const CHURN = 0.25;

/** The old communities. A newcomer joins the one that holds most of its own. */
export function steadied(old: Graph, data: Data): Data {
  const homes = new Map(
    old.groups.flatMap(({ members }, number) => members.map(({ id }) => [id, number] as const)),
  );
  const homeOf = (place: number) => homes.get(data.nodes[place]?.id ?? "");
  const newcomers = data.nodes.filter(({ id }) => !old.node(id)).length;
  if (homes.size < WHOLE / 2 || newcomers > CHURN * homes.size) return data;

  const groups: Data["groups"] = old.groups.map(({ name }) => ({ name, members: [] }));
  for (const { name, members } of data.groups) {
    const votes = groups.map(() => 0);
    for (const home of members.map(homeOf)) {
      if (home !== undefined) votes[home] = (votes[home] ?? 0) + 1;
    }
    const most = Math.max(...votes);
    const likely = most ? votes.indexOf(most) : groups.push({ name, members: [] }) - 1;
    for (const place of members) groups[homeOf(place) ?? likely]?.members.push(place);
  }
  for (const { members } of groups) members.sort((one, other) => one - other);
  return { ...data, groups };
}
