// Finding rows. Case, accents, quotes and stray spaces do not count, and an exact id comes first.
const QUOTES = /["'`´‘’‚‛“”„‟«»‹›]/g;
const ACCENTS = /[\u0300-\u036f\u200b\ufeff]/g; // and spaces without width
const BEYOND_ASCII = /[^\0-\x7f]/;
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", ς: "σ" };
const ODD_LETTERS = new RegExp(`[${Object.keys(PLAIN_LETTERS).join("")}]`, "g");

function folded(text) {
  let plain = text.replace(QUOTES, "");
  if (BEYOND_ASCII.test(plain)) {
    plain = plain.normalize("NFKD").toLowerCase().replace(ACCENTS, "");
    plain = plain.replace(ODD_LETTERS, (letter) => PLAIN_LETTERS[letter]);
  }
  return plain.toLowerCase().replace(/\s{2,}|[^\S ]/g, " ").trim();
}

class Finder {
  #entries = [];

  constructor(columns, rows, question) {
    Object.assign(this, { rows, question });
    this.ids = columns.filter((column) => column.opens);
    this.words = columns.filter((column) => column.digits === null && column.value && !column.hidden && !column.isMade);
    this.itemColumn = question && this.ids.find((column) => column.opens === "item");
  }

  /** Those of the row numbers in ``order`` that match, the closest kind of match first. */
  find(typed, order) {
    const wanted = folded(typed);
    const literal = new Set([typed.trim(), typed.trim().replace(QUOTES, "")]);
    if (!wanted) return order;
    const listed = new Set(wanted.split(",").map((id) => id.trim())); // as the findings list them
    const [voters, nearVoters] = this.#voters(wanted);
    const kinds = [
      (entry) => entry.ids.some((id) => literal.has(id)),
      (entry) => entry.plainIds.includes(wanted),
      (entry) => listed.size > 1 && entry.plainIds.some((id) => listed.has(id)),
      (entry) => entry.item !== undefined && this.question.hasVoter(entry.item, voters),
      (entry) => entry.text.includes(wanted),
      (entry) => entry.item !== undefined && this.question.hasVoter(entry.item, nearVoters),
    ];
    const found = kinds.map(() => []);
    for (const number of order) {
      const entry = (this.#entries[number] ??= this.#entry(this.rows[number]));
      found[kinds.findIndex((matches) => matches(entry))]?.push(number);
    }
    return found.flat();
  }

  /** The annotators of that name, and those who have it in their name or in a flag. */
  #voters(wanted) {
    const [exact, near] = [new Set(), new Set()];
    if (!this.itemColumn) return [exact, near];
    this.question.annotators.forEach((name, who) => {
      if (folded(name) === wanted) exact.add(who);
      else if ([folded(name), ...flagsOf(name, this.question)].some((text) => text.includes(wanted))) near.add(who);
    });
    return [exact, near];
  }

  #entry(row) {
    const ids = this.ids.map((column) => column.value(row) ?? "");
    const texts = this.words.map((column) => String(column.value(row) ?? ""));
    for (const column of this.ids) {
      if (column.opens === "annotator") texts.push(...flagsOf(column.value(row), this.question));
    }
    const item = this.itemColumn ? this.question.placeOf(this.itemColumn.value(row)) : undefined;
    if (item !== undefined) texts.push(...contents.of(this.question.recordOf(item)).cells);
    return { ids, item, plainIds: ids.map(folded), text: folded(texts.join("\0")) };
  }
}
