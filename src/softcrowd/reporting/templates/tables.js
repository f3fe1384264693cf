// Sortable, searchable tables. Only one page of rows is in the document, and every value is set as text.
const PAGE = 25;
const collator = new Intl.Collator(undefined, { numeric: true });

for (const box of document.querySelectorAll(".data")) {
  const { columns, rows } = JSON.parse(box.querySelector("script").textContent);
  const [search, previous, next, position] = box.querySelector(".controls").children;
  const head = box.querySelector("thead").insertRow();
  const body = box.querySelector("tbody");
  let shown = rows;
  let start = 0;

  function draw() {
    body.replaceChildren();
    for (const row of shown.slice(start, start + PAGE)) {
      const line = body.insertRow();
      columns.forEach(({ digits }, at) => {
        const cell = line.insertCell();
        if (digits !== null) cell.className = "number";
        cell.textContent = row[at] === null ? "" : digits === null ? row[at] : row[at].toFixed(digits);
      });
    }
    const last = Math.min(start + PAGE, shown.length);
    position.textContent = last ? `${start + 1} to ${last} of ${shown.length.toLocaleString("en")}` : "no rows";
    previous.disabled = start === 0;
    next.disabled = last === shown.length;
  }

  function filter() {
    const wanted = search.value.toLowerCase();
    const matches = (value) => typeof value === "string" && value.toLowerCase().includes(wanted);
    shown = wanted ? rows.filter((row) => row.some(matches)) : rows;
    start = 0;
    draw();
  }

  columns.forEach(({ title, digits }, at) => {
    const cell = head.appendChild(document.createElement("th"));
    const button = cell.appendChild(document.createElement("button"));
    if (digits !== null) cell.className = "number";
    button.textContent = title;
    button.onclick = () => {
      const way = cell.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      const compare = digits === null ? collator.compare : (a, b) => a - b;
      for (const other of head.children) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", way > 0 ? "ascending" : "descending");
      rows.sort((a, b) => (a[at] === null) - (b[at] === null) || way * compare(a[at], b[at]));
      filter();
    };
  });
  search.oninput = filter;
  previous.onclick = () => { start -= PAGE; draw(); };
  next.onclick = () => { start += PAGE; draw(); };
  draw();
}
