// Pieces that the front page and the side panel share.

import {div, el, section, span} from "./dom.js";
import {bareKind, counted, moment} from "./format.js";

/** @typedef {import("./dom.js").Child} Child */

const AT_FIRST = 50;

/** @param {import("./api.js").Key} key */
export const named = ({kind, name}) =>
  span("named", el("span", {className: "kind", title: kind}, bareKind(kind)), " ", name);

/**
 * The first few items, and a button for the next few.
 * @template T @param {T[]} items @param {(item: T) => Child} render @returns {Child[]}
 */
export function some(items, render) {
  const rest = items.slice(AT_FIRST);
  const more = el("button", {}, `${rest.length.toLocaleString("en")} more`);
  more.onclick = () => more.replaceWith(div("", some(rest, render)));
  return [...items.slice(0, AT_FIRST).map(render), rest.length > 0 && more];
}

/** @param {import("./api.js").Finding} finding @param {Partial<HTMLAnchorElement>} link */
export function findingCard(finding, link) {
  const {type, namespace, time, summary} = finding;
  return el(
    "a", {className: "card", ...link},
    div("row", span("badge finding", type), named(finding)),
    div("", summary),
    div("muted", namespace && `${namespace} · `, moment(time)),
  );
}

/**
 * A restart leaves the same hole in every kind, and those read as one.
 * @param {import("./api.js").Hole[]} holes
 */
export function holesSection(holes) {
  /** @type {Map<string, import("./api.js").Hole[]>} */
  const groups = new Map();
  for (const hole of holes) {
    const key = `${hole.reason} ${hole.since.slice(0, 16)}`;
    groups.set(key, [...groups.get(key) ?? [], hole]);
  }
  return holes.length > 0 && section(
    "Holes",
    div("muted", "Changes may have been missed in these stretches."),
    some([...groups.values()].reverse(), (group) => {
      const [{kind = "Every kind", since, until, reason}] = group;
      const kinds = el("b", {title: group.map((hole) => hole.kind).join(", ")},
                       group.length > 1 ? counted(group.length, "kind") : kind);
      return div("card hole", div("", kinds, reason && `: ${reason}`),
                 div("muted", `${moment(since)} to ${until ? moment(until) : "now"}`));
    }),
  );
}
