// A list of any length, of which only the rows in view exist.

import { html } from "./dom.js";
import { hashOf } from "./state.js";

/** @typedef {{text: string, note?: string, marks?: string, target?: import("./state.js").Target}} Row */

/** As in `page.css`. */
const LIST_ROW_HEIGHT = 20;

export class List {
  #element;
  #rows = html("div", {});
  /** @type {(at: number) => Row} */
  #row = () => ({ text: "" });
  #count = 0;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#element = element;
    element.append(this.#rows);
    element.addEventListener("scroll", () => this.#draw());
  }

  /**
   * @param {number} count
   * @param {(at: number) => Row} row
   * @param {number} wanted The row to bring into view, or -1.
   */
  show(count, row, wanted) {
    [this.#count, this.#row] = [count, row];
    this.#rows.style.height = `${count * LIST_ROW_HEIGHT}px`;
    const [top, { scrollTop, clientHeight }] = [wanted * LIST_ROW_HEIGHT, this.#element];
    if (wanted >= 0 && (top < scrollTop || top + LIST_ROW_HEIGHT > scrollTop + clientHeight)) {
      this.#element.scrollTop = top - (clientHeight - LIST_ROW_HEIGHT) / 2;
    }
    this.#draw();
  }

  #draw() {
    const { scrollTop, clientHeight } = this.#element;
    const first = Math.floor(scrollTop / LIST_ROW_HEIGHT);
    const length = Math.min(Math.ceil(clientHeight / LIST_ROW_HEIGHT) + 1, this.#count - first);
    this.#rows.replaceChildren(...Array.from({ length }, (_, offset) => {
      const { text, note, marks = "", target } = this.#row(first + offset);
      const attributes = { class: marks, title: text, style: `top: ${(first + offset) * LIST_ROW_HEIGHT}px` };
      const children = [html("span", {}, text), note && html("small", {}, note)];
      return target ? html("a", { ...attributes, href: hashOf(target), tabindex: -1 }, ...children) : html("p", attributes, ...children);
    }));
  }
}
