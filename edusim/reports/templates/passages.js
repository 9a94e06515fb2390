const collator = new Intl.Collator("en", {numeric: true});

// Sort the table by the column of `header`: numbers descending and names ascending, then the reverse.
function sortTable(header) {
  const isNumeric = "numeric" in header.dataset;
  const previousOrder = header.getAttribute("aria-sort");
  const isAscending = previousOrder ? previousOrder === "descending" : !isNumeric;
  for (const cell of header.parentElement.cells) cell.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
  const compareCells = (a, b) =>
    isNumeric ? a.dataset.value - b.dataset.value : collator.compare(a.textContent, b.textContent);
  const body = header.closest("table").tBodies[0];
  const rows = [...body.rows];
  rows.sort((a, b) => (isAscending ? 1 : -1) * compareCells(a.cells[header.cellIndex], b.cells[header.cellIndex]));
  body.append(...rows);
}

// Outline the passage of `element` in both panes, and scroll the opposite pane to it.
function selectPassage(element) {
  document.querySelectorAll(".selected").forEach(selected => selected.classList.remove("selected"));
  const section = element.closest("section");
  const selector = `[data-passage~="${element.dataset.passage.split(" ")[0]}"]`;
  section.querySelectorAll(selector).forEach(match => match.classList.add("selected"));
  for (const pane of section.querySelectorAll(".pane")) {
    const counterpart = pane.querySelector(selector);
    if (counterpart && !pane.contains(element)) pane.scrollTop = counterpart.offsetTop - 40;
  }
}

addEventListener("click", ({target}) => {
  if (target.matches("th button")) sortTable(target.parentElement);
  else if (target.closest("[data-passage]")) selectPassage(target.closest("[data-passage]"));
});
addEventListener("keydown", ({key, target}) => {
  if (key === "Enter" && target.matches("[data-passage]")) selectPassage(target);
});
