// Making elements. A string always becomes a text node or an attribute, never markup.

/** @typedef {Node | string | false | undefined} Child */
/** @typedef {Record<string, string | number | boolean>} Attributes */

/** @type {<T extends Element>(id: string, type: new () => T) => T} */
export const byId = (id, type) => {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page should have #${id}`);
  return element;
};

/** @type {(id: string) => HTMLElement} */
export const part = (id) => byId(id, HTMLElement);

/** @type {<T extends Element>(element: T, children: Child[]) => T} */
export const fill = (element, children) => {
  element.replaceChildren();
  for (const child of children) if (child) element.append(child);
  return element;
};

/** @type {<T extends Element>(element: T, attributes: Attributes) => T} */
const withAttributes = (element, attributes) => {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
};

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes, ...children) =>
  fill(withAttributes(document.createElement(tag), attributes), children);

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  fill(withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);

/** @type {(marks: Record<string, unknown>) => string} The names whose values are true. */
export const classes = (marks) => Object.keys(marks).filter((name) => marks[name]).join(" ");

/** @type {(group: string, chosen: string | number) => void} Presses one of a row of buttons. */
export function press(group, chosen) {
  for (const button of part(group).querySelectorAll("button")) {
    button.setAttribute("aria-pressed", String(button.value === String(chosen)));
  }
}

/** More than the widest screen shows in one row. */
const BRIEF_CHARS = 400;

/** @type {(line: string) => string} A node's line for one row of a list, with no folders in its location. */
export const brief = (line) =>
  line.slice(0, BRIEF_CHARS).replace(/(, |@\[ )[^\s,']*[/\\]([^\s/\\]+:\d)/g, "$1…/$2").replaceAll("\n", "␊");

const numberFormat = new Intl.NumberFormat("en");

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${numberFormat.format(count)} ${noun}${count === 1 ? "" : "s"}`;
