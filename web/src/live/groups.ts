/** Communities that hold still. Found afresh, they could all reshuffle for one new link. */

import { type Data, type Graph, isMention } from "../data";
import { WHOLE } from "../view";

/** With a larger share of nodes come or gone, the old communities no longer describe the graph. */
const CHURN = 0.25;

/** The old communities, if they still fit. A newcomer joins the one that holds most of its own. */
export function steadied(old: Graph, data: Data): Data | undefined {
  const homes = new Map<string, number>();
  old.groups.forEach(({ members }, number) => {
    // One that had no link is free to go where its first link leads.
    const tied = members.filter((node) => !old.links(node).every(isMention));
    for (const { id } of tied) homes.set(id, number);
  });
  const homeOf = (place: number) => homes.get(data.nodes[place]?.id ?? "");
  const newcomers = data.nodes.filter(({ id }) => !old.node(id)).length;
  const { length } = old.data.nodes;
  const gone = length + newcomers - data.nodes.length;
  if (length < WHOLE / 2 || Math.max(newcomers, gone) > CHURN * length) return undefined;

  const groups: Data["groups"] = old.groups.map(({ name }) => ({ name, members: [] }));
  for (const { name, members } of data.groups) {
    const votes = groups.map(() => 0);
    for (const home of members.map(homeOf)) {
      if (home !== undefined) votes[home] = (votes[home] ?? 0) + 1;
    }
    const most = Math.max(...votes);
    let likely = most ? votes.indexOf(most) : groups.findIndex((group) => group.name === name);
    if (likely < 0) likely = groups.push({ name, members: [] }) - 1;
    for (const place of members) groups[homeOf(place) ?? likely]?.members.push(place);
  }
  for (const { members } of groups) members.sort((one, other) => one - other);
  return { ...data, groups };
}
