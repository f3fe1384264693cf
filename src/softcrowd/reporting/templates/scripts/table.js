// A table that sorts, searches and pages. Only one page of its rows is in the document.
const PAGE = 25;
const FEW_ROWS = 10; // need no search
const PRINTED_WHOLE = 500; // rows. Of a longer table, PRINTED_PART are printed, and the sheet says so.
const PRINTED_PART = 100;
const [WIDE, WIDEST] = [9, 13]; // columns, from which the type on paper is smaller
const collator = new Intl.Collator(undefined, { numeric: true });
const tablesByElement = new WeakMap();

class Table {
  /** ``key`` names it in the tab's memory. The ``file`` beside the page has its rows. */
  constructor({ key, title, columns, rows, question, file = "" }) {
    Object.assign(this, { key, title, rows, question, file });
    this.columns = columns.filter((one) => !one.hidden);
    this.ticked = this.columns.find((one) => one.opens && one.name === one.opens);
    this.finder = new Finder(columns, rows, question);
    this.state = memory.recall(`table ${key}`, { typed: "", sorted: null, way: 1, start: 0 });
    this.element = element("div", { class: "table" }, this.#controls(), this.#frame());
    tablesByElement.set(this.element, this);
    this.#sort();
    this.#filter();
    this.draw();
  }

  #controls() {
    const input = () => this.#change({ typed: this.search.value });
    // The browser must not refill the box after Back, as the rows would not follow. The memory restores both.
    const settings = { type: "search", placeholder: "Search", autocomplete: "off", spellcheck: "false" };
    this.search = element("input", { ...settings, "aria-label": `Search ${this.title}`, input });
    this.search.value = this.state.typed;
    this.previous = button("Previous", () => this.#turn(-PAGE, this.previous, this.next));
    this.next = button("Next", () => this.#turn(PAGE, this.next, this.previous));
    this.position = element("span", { role: "status" });
    const tickAll = this.ticked && button("Tick all", () => this.#tickAll(tickAll), { title: "All rows that match, on every page" });
    const parts = [this.search, this.previous, this.next, tickAll, this.position];
    return element("div", { class: "controls", hidden: this.rows.length <= FEW_ROWS && !this.isSearched }, parts);
  }

  /** A short list of people or items can be searched too. */
  get isSearched() {
    return Boolean(this.ticked) && this.rows.length > 1;
  }

  #frame() {
    this.headings = this.columns.map((one, place) => {
      const sort = () => this.#change({ sorted: place, way: this.state.sorted === place ? -this.state.way : 1 });
      const title = one.value ? button(one.title, sort) : one.title;
      return element("th", { scope: "col", class: one.digits !== null && "number" }, title);
    });
    this.body = element("tbody");
    this.printedPart = element("p", { class: "quiet on-paper" });
    const table = element("table", {}, element("thead", {}, element("tr", {}, this.headings)), this.body);
    const isCards = this.columns.some((one) => one.isProse || one.draw);
    table.classList.add(isCards ? "cards" : "named-rows");
    table.classList.toggle("wide", this.columns.length >= WIDE);
    table.classList.toggle("widest", this.columns.length >= WIDEST);
    return [this.printedPart, element("div", { class: "scroll", role: "group", "aria-label": this.title }, table)];
  }

  #change(changes) {
    this.state = { ...this.state, start: 0, ...changes };
    memory.keep(`table ${this.key}`, this.state);
    if ("sorted" in changes) this.#sort();
    if (!("start" in changes)) this.#filter();
    this.draw();
  }

  #turn(rows, pressed, other) {
    this.#change({ start: this.state.start + rows });
    if (pressed.disabled) other.focus();
  }

  /** Empty cells come last, either way. */
  #sort() {
    const { sorted, way } = this.state;
    this.order = this.rows.map((_, number) => number);
    if (sorted === null) return;
    const { value, digits } = this.columns[sorted];
    const values = this.rows.map((row) => (value(row) === "" ? null : value(row)));
    const compare = digits === null ? collator.compare : (one, other) => one - other;
    this.order.sort((a, b) => (values[a] === null) - (values[b] === null) || way * compare(values[a], values[b]));
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    this.headings[sorted].setAttribute("aria-sort", way > 0 ? "ascending" : "descending");
  }

  #filter() {
    this.shown = this.finder.find(this.state.typed, this.order);
  }

  #tickAll(control) {
    const { opens, value } = this.ticked;
    const ids = this.shown.map((number) => value(this.rows[number])).filter((id) => isKnown(opens, id, this.question));
    ticks.set(ticks.of(opens, this.question), ids, true, control);
  }

  draw(isPrinted = false) {
    const total = this.shown.length;
    let [start, length] = [this.state.start, PAGE];
    if (isPrinted) [start, length] = total <= PRINTED_WHOLE ? [0, total] : [start, PRINTED_PART];
    const numbers = this.shown.slice(start, start + length);
    fill(this.body, numbers.map((number) => this.#line(this.rows[number], isPrinted)));
    const last = start + numbers.length;
    const range = total ? `${whole(start + 1)} to ${whole(last)} of ${whole(total)}` : "no rows";
    this.position.textContent = range;
    this.previous.disabled = start === 0;
    this.next.disabled = last === total;
    this.previous.hidden = this.next.hidden = this.rows.length <= PAGE;
    const searched = this.state.typed.trim() && ` that match “${this.state.typed.trim()}”`;
    this.printedPart.hidden = numbers.length === this.rows.length;
    this.printedPart.textContent = `${total ? `Rows ${range}` : "No rows"}${searched}.${this.file && ` ${this.file} has all.`}`;
  }

  #line(row, isPrinted) {
    const cells = this.columns.map((one) => cellOf(one, row, this.question, { isTicked: one === this.ticked, isPrinted }));
    const isFlagged = this.ticked?.opens === "annotator" && flagsOf(this.ticked.value(row), this.question).length > 0;
    return element("tr", { class: isFlagged && "flagged" }, cells);
  }
}
