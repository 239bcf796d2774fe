// A grid of any length that holds elements only for the rows in and near the window.

import { h, keyedList } from "./dom.js";

const SPARE_ROWS = 2;

/**
 * The grid's CSS gives its columns, their gap, and `--caption`: by how much a cell is higher than wide.
 * @template Item
 * @param {string} kind The grid's class.
 * @param {(item: Item) => unknown} keyOf
 * @param {(item: Item) => { element: Element, update?: (item: Item) => void }} create
 * @param {(items: Item[]) => void} [onShown]
 */
export function virtualGrid(kind, keyOf, create, onShown) {
  const grid = h("ul", { class: `grid ${kind}` });
  const element = h("div", { class: "virtual" }, grid);
  const showRows = keyedList(grid, keyOf, create);
  /** @type {Item[]} */
  let items = [];
  let drawn = "";

  function draw() {
    if (!element.offsetWidth) return;
    const style = getComputedStyle(grid);
    const columns = style.gridTemplateColumns.split(" ");
    const height = Math.round(Number.parseFloat(columns[0]) + Number.parseFloat(style.getPropertyValue("--caption")));
    const pitch = height + Number.parseFloat(style.rowGap);
    const first = Math.max(Math.floor(-element.getBoundingClientRect().top / pitch) - SPARE_ROWS, 0);
    const end = first + Math.ceil(innerHeight / pitch) + 2 * SPARE_ROWS + 1;
    const layout = `${first} ${end} ${columns.length} ${height}`;
    if (layout === drawn) return;
    drawn = layout;
    element.style.height = `${Math.ceil(items.length / columns.length) * pitch}px`;
    grid.style.gridAutoRows = `${height}px`;
    grid.style.translate = `0 ${first * pitch}px`;
    const shown = items.slice(first * columns.length, end * columns.length);
    showRows(shown);
    onShown?.(shown);
  }

  addEventListener("scroll", draw, { passive: true });
  addEventListener("resize", draw);
  return {
    element,
    /** @param {Item[]} newItems */
    show(newItems) {
      items = newItems;
      drawn = "";
      draw();
    },
  };
}
