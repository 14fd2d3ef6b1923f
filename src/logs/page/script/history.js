// Reading the traces that the Rust side has written. It has chosen the links and the words.

/** @import { Block, Card, Trace } from "./data.js" */
/** @import { Target } from "./state.js" */

/**
 * @typedef {object} Step
 * @property {number} depth
 * @property {number} stage
 * @property {number} line
 * @property {boolean} isLogged
 * @property {number | null} life
 * @property {string} verb
 * @property {string} text
 * @property {string} remarks
 */

/** @type {(block: Block, life: number) => Trace | undefined} */
const traceOf = (block, life) => block.history?.traces[life] ?? undefined;

/** @type {(block: Block, life: number) => {future: Step[], past: Step[], ends: string} | undefined} */
export function historyOf(block, life) {
  const [trace, rows] = [traceOf(block, life), block.history?.steps ?? []];
  /** @type {(numbers: number[]) => Step[]} */
  const steps = (numbers) => Array.from({ length: numbers.length / 2 }, (_, at) => {
    const [stage, line, isLogged, life, ...words] = rows[numbers[2 * at]];
    const [verb, text, remarks] = words.map((number) => block.texts[number]);
    return { depth: numbers[2 * at + 1], stage, line, isLogged: isLogged === 1, life, verb, text, remarks };
  });
  return trace && { future: steps(trace[0]), past: steps(trace[1]), ends: trace[3] };
}

/** @type {(block: Block, life: number, at: number) => Card | undefined} */
function cardIn(block, life, at) {
  const picture = block.pictures[block.phases[at].picture];
  return block.cards[picture.cards[picture.lives.indexOf(life)]];
}

/** @type {(block: Block, life: number, at: number) => {ids: string[], isInferred: boolean}} What stands for a node in a phase. */
export function counterparts(block, life, at) {
  const own = cardIn(block, life, at);
  if (own) return { ids: [own.id], isInferred: false };
  const [, isInferred, ...lives] = traceOf(block, life)?.[2].find(([stage]) => stage === block.phases[at].stage) ?? [];
  return { ids: lives.flatMap((other) => cardIn(block, other, at)?.id ?? []), isInferred: isInferred === 1 };
}

/** @type {(block: Block, dags: string[], life: number, stage: number) => Target | undefined} The nearest sight of it. */
export function whereShown(block, dags, life, stage) {
  const distance = (/** @type {number} */ at) => Math.abs(block.phases[at].stage - stage);
  const at = dags.map((_, at) => at).sort((a, b) => distance(a) - distance(b)).find((phase) => cardIn(block, life, phase));
  return at === undefined ? undefined : { dag: dags[at], node: cardIn(block, life, at)?.id };
}
