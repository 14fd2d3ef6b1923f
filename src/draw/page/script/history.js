// Walking the links between a block's nodes.

/** @import { Block, Link } from "./data.js" */
/** @import { Target } from "./state.js" */

/**
 * @typedef {object} Step
 * @property {number} depth
 * @property {string} verb
 * @property {number} stage
 * @property {number} life
 * @property {string} text
 * @property {number} [line] The line of the log that shows the step. Without one, it is inferred.
 */

/** A longer history is a job for `sdag trace`. */
export const MAX_STEPS = 60;

const FORWARD_VERBS = { replaced: "replaced by", part: "gave rise to", folded: "folded into" };

/** @type {WeakMap<Block, Map<number, Link[]>[]>} */
const linkTables = new WeakMap();

/** @type {(block: Block, life: number, isForward: boolean) => Link[]} The main one is first. */
function linksOf(block, life, isForward) {
  const links = block.history?.links ?? [];
  const tables = linkTables.get(block) ?? [
    Map.groupBy(links.toSorted((a, b) => Number(b.isOwn) - Number(a.isOwn)), (link) => link.successor),
    Map.groupBy(links, (link) => link.source),
  ];
  linkTables.set(block, tables);
  return tables[Number(isForward)].get(life) ?? [];
}

/** @type {(block: Block, life: number, at: number) => import("./data.js").Card | undefined} */
function cardIn(block, life, at) {
  const picture = block.pictures[block.phases[at].picture];
  return block.cards[picture.cards[picture.lives.indexOf(life)]];
}

/**
 * The node that stands for a life in another phase, and whether a link on the way is inferred.
 * @type {(block: Block, life: number, from: number, to: number) => {id: string, isInferred: boolean} | undefined}
 */
export function follow(block, life, from, to) {
  const picture = block.pictures[block.phases[to].picture];
  const there = new Map(picture.lives.map((it, at) => [it, picture.cards[at]]));
  const [start, end] = [from, to].map((at) => block.phases[at].stage);
  const isBetween = (/** @type {Link} */ it) => it.stage > Math.min(start, end) && it.stage <= Math.max(start, end);
  const [waiting, seen] = [[{ life, isInferred: false }], new Set()];
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const card = there.get(next.life);
    if (card !== undefined) return { id: block.cards[card].id, isInferred: next.isInferred };
    if (seen.has(next.life)) continue;
    seen.add(next.life);
    for (const link of linksOf(block, next.life, to > from).filter(isBetween).reverse()) {
      const isInferred = next.isInferred || link.line === undefined;
      waiting.push({ life: to > from ? link.successor : link.source, isInferred });
    }
  }
}

/** @type {(block: Block, dags: string[], life: number, stage: number) => Target | undefined} The nearest sight of it. */
export function whereShown(block, dags, life, stage) {
  const distance = (/** @type {number} */ at) => Math.abs(block.phases[at].stage - stage);
  const at = dags.map((_, at) => at).sort((a, b) => distance(a) - distance(b)).find((it) => cardIn(block, life, it));
  return at === undefined ? undefined : { dag: dags[at], node: cardIn(block, life, at)?.id };
}

/** @type {(block: Block, life: number, since: number, text: string) => Omit<Step, "depth">[]} */
function laterLines(block, life, since, text) {
  return block.phases.flatMap(({ stage, isUnchanged }, at) => {
    const card = stage < since || isUnchanged ? undefined : cardIn(block, life, at);
    if (!card || block.texts[card.text] === text) return [];
    text = block.texts[card.text];
    const line = block.history?.morphs.findLast((it) => it.life === life && it.stage === stage)?.line;
    return [{ verb: "changed to", stage, life, text, line }];
  });
}

/** @type {(block: Block, life: number, stage: number, text: string) => Step[]} What became of a node, as a tree. */
export function futureOf(block, life, stage, text) {
  const [steps, seen] = [/** @type {Step[]} */ ([]), new Set()];
  /** @type {(life: number, since: number, text: string, depth: number) => void} */
  const visit = (life, since, text, depth) => {
    if (seen.has(life)) return;
    seen.add(life);
    for (const step of laterLines(block, life, since, text)) steps.push({ ...step, depth });
    const links = linksOf(block, life, true).filter((link) => link.stage >= since);
    for (const link of links) {
      if (steps.length > MAX_STEPS) return;
      const { stage, successor } = link;
      steps.push({ depth, verb: FORWARD_VERBS[link.kind], stage, life: successor, text: block.texts[link.after], line: link.line });
      visit(successor, stage, block.texts[link.after], depth + Number(links.length > 1));
    }
    const end = block.history?.ends.find((it) => it.life === life);
    if (end) steps.push({ depth, verb: end.isLost ? "lost: no line shows its successor" : "removed", stage: end.stage, life, text: "" });
  };
  visit(life, stage + 1, text, 0);
  return steps;
}

/** @type {(block: Block, life: number, stage: number) => Step[]} Where it came from, the latest first. */
export function pastOf(block, life, stage) {
  const lines = laterLines(block, life, 0, "").filter((it) => it.stage <= stage);
  /** @type {Step[]} */
  const steps = lines.slice(1).map((it, at) => ({ ...it, verb: "changed from", text: lines[at].text, depth: 0 })).reverse();
  const seen = new Set([life]);
  /** @type {(life: number, until: number, depth: number) => void} */
  const visit = (life, until, depth) => {
    const links = linksOf(block, life, false).filter((link) => link.stage <= until);
    for (const link of links) {
      if (steps.length > MAX_STEPS || seen.has(link.source)) continue;
      seen.add(link.source);
      const verb = link.isOwn ? "made for" : link.kind === "replaced" ? "took the place of" : "took in";
      steps.push({ depth, verb, stage: link.stage, life: link.source, text: block.texts[link.before], line: link.line });
      visit(link.source, link.stage, depth + Number(links.length > 1));
    }
  };
  visit(life, stage, 0);
  return steps;
}
