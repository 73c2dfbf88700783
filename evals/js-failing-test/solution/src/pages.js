/** How many pages it takes to show `total` items. */
export function pageCount(total, size) {
  return Math.ceil(total / size);
}

/** The items on a page. The first page is 1. */
export function page(items, number, size) {
  return items.slice((number - 1) * size, number * size);
}
