// A list of any length, of which only the rows in view exist.

import { hashOf } from "./address.js";
import { html } from "./dom.js";

/** @typedef {{text: string, outcome?: string, note?: string, marks?: string, target?: import("./state.js").Target}} Row */

/** As in `page.css`. */
const LIST_ROW_HEIGHT = 20;

export class List {
  #element;
  #rows = html("div", {});
  /** @type {(at: number) => Row} */
  #row = () => ({ text: "" });
  #count = 0;
  #subject = "";
  /** @type {Map<string, {top: number, wanted: number}>} How the reader left the list for each subject. */
  #places = new Map();

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#element = element;
    element.append(this.#rows);
    element.addEventListener("scroll", () => this.#draw());
  }

  /**
   * @param {string} subject What the rows are of. Each subject keeps its own scroll position.
   * @param {number} count
   * @param {(at: number) => Row} row
   * @param {number} wanted The row to bring into view if it is another than last time, or -1.
   */
  show(subject, count, row, wanted) {
    const left = this.#places.get(this.#subject);
    if (left) left.top = this.#element.scrollTop;
    const place = this.#places.get(subject) ?? { top: 0, wanted: -1 };
    [this.#subject, this.#count, this.#row] = [subject, count, row];
    this.#rows.style.height = `${count * LIST_ROW_HEIGHT}px`;
    const [top, { clientHeight }] = [wanted * LIST_ROW_HEIGHT, this.#element];
    // A row that is partly in view may have just been clicked.
    const isHidden = top + LIST_ROW_HEIGHT / 2 < place.top || top + LIST_ROW_HEIGHT / 2 > place.top + clientHeight;
    const isNew = wanted >= 0 && wanted !== place.wanted;
    this.#element.scrollTop = isNew && isHidden ? top - (clientHeight - LIST_ROW_HEIGHT) / 2 : place.top;
    if (clientHeight > 0) this.#places.set(subject, { top: this.#element.scrollTop, wanted });
    this.#draw();
  }

  #draw() {
    const { scrollTop, clientHeight } = this.#element;
    const first = Math.floor(scrollTop / LIST_ROW_HEIGHT);
    const length = Math.min(Math.ceil(clientHeight / LIST_ROW_HEIGHT) + 1, this.#count - first);
    this.#rows.replaceChildren(...Array.from({ length }, (_, offset) => {
      const { text, outcome, note, marks = "", target } = this.#row(first + offset);
      const attributes = { class: marks, title: text + (outcome ?? ""), style: `top: ${(first + offset) * LIST_ROW_HEIGHT}px` };
      const children = [html("span", {}, text), outcome && html("span", { class: "outcome" }, outcome), note && html("small", {}, note)];
      return target ? html("a", { ...attributes, href: hashOf(target), tabindex: -1 }, ...children) : html("p", attributes, ...children);
    }));
  }
}
