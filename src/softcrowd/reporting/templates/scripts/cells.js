// A table's columns, and what stands in their cells.
//
// A column has a title, the digits of its numbers (null for text), and a function from a row to its value. It may
// also say what its ids open, that it is prose, or how to draw a cell. One that is made from the votes is not searched.
const PREVIEW = 160; // characters of an item's text on the screen
const PRINTED_PREVIEW = 1000;
const LONG = 22; // characters, beyond which a word may break anywhere
const LONGEST_ID = 60; // an id can be made of whole texts
const PROSE = ["reason", "caveat", "leave_out"];

function column(title, digits, value, more = {}) {
  return { title, digits, value, ...more };
}

/** Those of a section that the page holds. */
function columnsOf({ columns }) {
  return columns.map((one, place) => ({ ...one, value: (row) => row[place], isProse: PROSE.includes(one.name) }));
}

function formatted(value, digits) {
  if (value === null || value === undefined) return "";
  if (digits === null) return String(value);
  return digits === 0 ? whole(Math.round(value) + 0) : value.toFixed(digits).replace(/^-(?=[0.]*$)/, "");
}

function addressOf(kind, id, question) {
  const parts = new URLSearchParams({ [kind]: id });
  if (question?.name) parts.set("question", question.name);
  return `#${parts}`;
}

function isKnown(kind, id, question) {
  if (kind === "annotator") return askedIn(question).some((one) => one.numbers.has(id));
  return question !== undefined && question.placeOf(id) !== undefined;
}

/** A link that opens an item or annotator. */
function opener(kind, id, question) {
  const flags = kind === "annotator" ? [...new Set(flagsOf(id, question))].join("; ") : "";
  const marks = flags ? { class: "flagged", title: `Flagged: ${flags}` } : {};
  return element("a", { href: addressOf(kind, id, question), ...marks }, shortened(id, LONGEST_ID));
}

/** The start of an item's text, and its images. ``itemOf`` gives a row's place in the queue. */
function inputColumns(question, itemOf) {
  if (!contents.areShown) return [];
  const draw = (row, isPrinted) => {
    const record = question.recordOf(itemOf(row));
    const pictures = contents.of(record).images.filter((image) => image.source);
    const lines = contents.preview(record).map((text) => shortened(text, isPrinted ? PRINTED_PREVIEW : PREVIEW));
    return [
      pictures.map(({ source }) => element("img", { class: "thumbnail", src: source, alt: "The item's image" })),
      lines.map((line) => element("div", { dir: "auto" }, line)),
    ];
  };
  const value = contents.columns.length ? (row) => contents.preview(question.recordOf(itemOf(row)))[0] ?? null : null;
  return [column("Input", null, value, { draw, isProse: contents.columns.length > 0, isMade: true })];
}

/** ``isTicked`` for the column whose ids have a box. */
function cellOf(one, row, question, { isTicked, isPrinted }) {
  const cell = element("td", { "data-title": one.title });
  if (one.draw) {
    fill(cell, [one.draw(row, isPrinted)]);
  } else {
    const text = formatted(one.value(row), one.digits);
    if (one.opens && isKnown(one.opens, text, question)) {
      const box = isTicked && ticks.box(one.opens, text, question);
      cell.append(element("span", { class: "id" }, box, opener(one.opens, text, question)));
    } else if (text) {
      cell.append(text);
    }
    cell.classList.toggle("long", one.digits === null && text.length > LONG);
  }
  cell.classList.toggle("number", one.digits !== null);
  cell.classList.toggle("prose", Boolean(one.isProse));
  return cell;
}

/** Titles and values, side by side. */
function facts(pairs) {
  const filled = pairs.filter(([, value]) => isGiven(value) && value !== "");
  const entries = filled.map(([title, value]) => element("div", {}, element("dt", {}, title), element("dd", {}, value)));
  return element("dl", { class: "facts" }, entries);
}
