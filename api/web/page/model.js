// An answer to Timeline, arranged for drawing.

import {findings, stream} from "./api.js";
import {keyText, millis} from "./format.js";
import {scope} from "./place.js";

/**
 * @typedef {import("./api.js").Finding} Finding
 * @typedef {import("./api.js").Lane & {owner?: Lane, earlier?: Lane, life: number, owns: boolean,
 *   marks: Mark[], versions: Mark[], findings: Finding[]}} Lane
 *   `earlier` is the name's life before this one.
 * @typedef {import("./api.js").Entry & {lane: Lane, index: number, ms: number, shape: Shape}} Mark
 * @typedef {"version" | "deleted" | "event" | "warning" | "action" | "stopped" | "waiting"} Shape
 */

export const MAX_MARKS = 200000;

/**
 * The index of the first item for which `reached` holds, as it does for all after it.
 * @template T @param {T[]} items @param {(item: T) => boolean} reached
 */
export function firstWhere(items, reached) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (reached(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @param {import("./api.js").Entry} entry @returns {Shape} */
function shapeOf({version, event, action}) {
  if (version) return version.type === "DELETED" ? "deleted" : "version";
  if (event) return event.type === "Warning" ? "warning" : "event";
  if (!action) return "waiting";
  const failed = action.outcomes?.some(({result}) => ["STOPPED", "REFUSED"].includes(result));
  return failed ? "stopped" : "action";
}

/** @param {Lane} lane */
const isTroubled = (lane) =>
  lane.findings.length > 0 ||
  lane.marks.some(({shape, version}) =>
    shape === "warning" || shape === "stopped" || version?.readiness === "FAILED");

export class Model {
  /** @type {Lane[]} Each owner comes just before what it owns. */
  lanes = [];
  /** @type {Mark[]} In the log's order. */
  marks = [];
  /** @type {Finding[]} */
  findings = [];
  /** @type {import("./api.js").Hole[]} */
  holes = [];
  /** @type {import("./api.js").Blocker[]} */
  blockers = [];
  cutShort = false;
  /** @type {Map<string, Lane>} By UID, and the latest life by name. */
  #index = new Map();

  /** @param {import("./place.js").Place} place @param {AbortSignal} signal */
  static async load(place, signal) {
    const model = new Model();
    const request = scope(place);
    for await (const part of stream("Timeline", {...request, brief: !place.name}, signal)) {
      part.lanes?.forEach((lane) => model.#addLane(lane));
      part.entries?.forEach((entry) => model.#addMark(entry));
      model.holes.push(...part.holes ?? []);
      model.blockers.push(...part.blockers ?? []);
      model.cutShort = model.marks.length >= MAX_MARKS;
      if (model.cutShort) break;
    }
    // A tree has objects of any kind and name, so ask widely and keep those that have a lane.
    for (const finding of await findings({...request, kind: "", name: ""}, signal)) {
      const lane = model.laneOf(finding);
      lane?.findings.push(finding);
      if (lane) model.findings.push(finding);
    }
    model.findings.sort((a, b) => Number(a.seq) - Number(b.seq));
    return model;
  }

  /** @param {import("./api.js").Key & {uid?: string}} object */
  laneOf(object) {
    return this.#index.get(object.uid || keyText(object));
  }

  /** @param {string} seq @returns {Mark | undefined} */
  markAt(seq) {
    const mark = this.marks[this.indexOf(seq)];
    return mark?.seq === seq ? mark : undefined;
  }

  /**
   * Of the first mark from record `seq` on.
   * @param {string} seq
   */
  indexOf(seq) {
    return firstWhere(this.marks, (mark) => Number(mark.seq) >= Number(seq));
  }

  /**
   * The last mark of a finding's object by the time that it happened.
   * @param {Finding} finding
   */
  markOf(finding) {
    const marks = this.laneOf(finding)?.marks ?? [];
    const after = firstWhere(marks, ({seq}) => Number(seq) > Number(finding.seq));
    return marks.at(Math.max(after - 1, 0));
  }

  /**
   * The lanes that match, with their owners, but for those under a folded one.
   * @param {string} filter @param {boolean} trouble @param {Set<string | undefined>} folded UIDs
   */
  rows(filter, trouble, folded) {
    const words = filter.toLowerCase().split(" ");
    const wanted = new Set();
    for (const lane of [...this.lanes].reverse()) {
      const text = `${lane.key.kind} ${lane.key.name}`.toLowerCase();
      const matches = words.every((each) => text.includes(each)) && (!trouble || isTroubled(lane));
      if (matches || wanted.has(lane)) wanted.add(lane).add(lane.owner);
    }
    for (const lane of this.lanes) {
      const {owner} = lane;
      if (owner && (folded.has(owner.uid) || !wanted.has(owner))) wanted.delete(lane);
    }
    return this.lanes.filter((lane) => wanted.has(lane));
  }

  /** @param {import("./api.js").Lane} sent */
  #addLane(sent) {
    const owner = this.#index.get(sent.ownerUid ?? "");
    const earlier = this.laneOf(sent.key);
    const life = (earlier?.life ?? 0) + 1;
    const lane =
      {...sent, owner, earlier, life, owns: false, marks: [], versions: [], findings: []};
    if (owner) owner.owns = true;
    if (sent.uid) this.#index.set(sent.uid, lane);
    this.#index.set(keyText(sent.key), lane);
    this.lanes.push(lane);
  }

  /** @param {import("./api.js").Entry} entry */
  #addMark(entry) {
    const lane = this.laneOf({...entry.key, uid: entry.uid});
    if (!lane) return;
    // The log's order outranks its times, which go back when a clock is set or captures are joined.
    const ms = Math.max(millis(entry.time), this.marks.at(-1)?.ms ?? -Infinity);
    const mark = Object.assign(entry, {lane, index: this.marks.length, ms, shape: shapeOf(entry)});
    this.marks.push(mark);
    lane.marks.push(mark);
    if (mark.version) lane.versions.push(mark);
  }
}
