// Lists to take away: as CSV, by the rules of export.py, and as an option for the shell.
const FORMULA = /^(\s*[=+\-@]|[\t\r])/;
const NUMBER = /^([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+])$/;

function csvField(text) {
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** A quote goes before text that a spreadsheet would run as a formula. Numbers such as -1 stay as they are. */
function inert(value) {
  const text = String(value ?? "");
  return FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
}

function download(name, rows) {
  const lines = rows.map((row) => `${row.map((value) => csvField(inert(value))).join(",")}\r\n`);
  const address = URL.createObjectURL(new Blob(lines, { type: "text/csv;charset=utf-8" }));
  element("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

/** For a POSIX shell, in which nothing between single quotes runs. */
function excludeOption(names) {
  const listed = names.map(csvField).join(",");
  const word = /^[\w.,@+-]+$/.test(listed) ? listed : `'${listed.replaceAll("'", "'\\''")}'`;
  return `--exclude${listed.startsWith("-") ? "=" : " "}${word}`;
}

/** The rows start with their question, which a lone question leaves out. */
function byQuestion(rows) {
  return questions.length > 1 || questions[0].name ? rows : rows.map((row) => row.slice(1));
}

/** ``ticked`` has a set of ids for each question. */
function itemRows(ticked) {
  const own = ["question", "item", "label", "relabel_rank"];
  const rows = [[...own, ...contents.columns.map((name) => (own.includes(name) ? `input_${name}` : name))]];
  for (const [question, ids] of ticked) {
    const items = [...ids].map((id) => question.placeOf(id)).sort((one, other) => one - other);
    for (const item of items) {
      const facts = ["item", "label_plain", "relabel_rank"].map((name) => question.fact(item, name));
      rows.push([question.name, ...facts, ...contents.of(question.recordOf(item)).cells]);
    }
  }
  return byQuestion(rows);
}

function annotatorRows(names) {
  const rows = [["question", "annotator", "votes", "advice", "flag", "reason"]];
  for (const question of questions) {
    const { columns, rows: people } = question.table("annotators") ?? { columns: [], rows: [] };
    const [id, votes, advice] = ["annotator", "votes", "advice"].map((name) => columns.findIndex((one) => one.name === name));
    for (const row of people.filter((one) => names.has(one[id]))) {
      const flagged = question.flagged.get(row[id]);
      rows.push([question.name, row[id], row[votes], row[advice], flagged?.flags.join("; "), flagged?.reason]);
    }
  }
  return byQuestion(rows);
}
