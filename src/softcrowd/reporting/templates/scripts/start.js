// Draws the page's tables, and prepares them for paper.
function sectionTable(section) {
  const question = questions[section.dataset.question];
  const data = question ? question.table(section.id.slice(question.prefix.length)) : embedded(section.id);
  const columns = columnsOf(data);
  if (data === question?.queue) columns.push(...queueColumns(question, columns));
  if (question && section.id === `${question.prefix}divided`) {
    columns.push(...inputColumns(question, (row) => question.placeOf(row[0])));
  }
  return new Table({ key: section.id, title: data.title, columns, rows: data.rows, question, file: data.file });
}

/** What the queue shows beside its own columns: the votes, where they are short enough, and the input. */
function queueColumns(question, columns) {
  const itemOf = (row) => columns[0].value(row) - 1; // ranks count from 1
  const tally = column("Answers", null, null, { draw: (row) => question.tally(question.votesOn(itemOf(row))) });
  return [...(question.scheme !== "spans" ? [tally] : []), ...inputColumns(question, itemOf)];
}

let isOnPaper = false;

function drawFor(isPrinted) {
  if (isPrinted === isOnPaper) return;
  isOnPaper = isPrinted;
  for (const details of document.querySelectorAll("details")) {
    if (isPrinted) details.dataset.wasOpen = details.open;
    details.open = isPrinted || details.dataset.wasOpen === "true";
  }
  const shown = panel.open ? panel : document;
  for (const table of shown.querySelectorAll(".table")) tablesByElement.get(table).draw(isPrinted);
}

for (const section of document.querySelectorAll("section.data")) section.append(sectionTable(section).element);
document.querySelector("main").prepend(ticks.shortcut);
ticks.drawBar();
followAddress();
addEventListener("hashchange", followAddress);
addEventListener("beforeprint", () => drawFor(true));
addEventListener("afterprint", () => drawFor(false));
matchMedia("print").addEventListener("change", (event) => drawFor(event.matches));
