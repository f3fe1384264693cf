// The ticked items and annotators, and the bar that downloads them. An annotator is ticked for all questions.
const MOST_UNDONE = 20;
const ticks = {
  annotators: new Set(memory.recall("annotators", [])),
  items: new Map(questions.map((question) => [question, new Set(memory.recall(`${question.prefix}items`, []))])),
  boxes: new WeakMap(),
  earlier: [], // the lists before each change, for Undo
  shortcut: element("span", { class: "shortcut controls" }),

  /** The set of ticked ids of that kind: "item" or "annotator". */
  of(kind, question) {
    return kind === "item" ? this.items.get(question) : this.annotators;
  },

  box(kind, id, question) {
    const ticked = this.of(kind, question);
    const change = () => this.set(ticked, [id], box.checked, box);
    const box = element("input", { type: "checkbox", "aria-label": `Tick ${kind} ${id}`, change });
    box.checked = ticked.has(id);
    this.boxes.set(box, () => ticked.has(id));
    return box;
  },

  get lists() {
    return [this.annotators, ...this.items.values()];
  },

  /** The downloads also come right after the ``control`` that was used, so that one press of Tab reaches them. */
  set(ticked, ids, isOn, control) {
    this.remember();
    for (const id of ids) {
      if (isOn) ticked.add(id);
      else ticked.delete(id);
    }
    control.after(this.shortcut);
    this.changed();
  },

  remember() {
    this.earlier = [...this.earlier.slice(1 - MOST_UNDONE), this.lists.map((ticked) => [...ticked])];
  },

  clear() {
    this.remember();
    for (const ticked of this.lists) ticked.clear();
    this.changed();
    document.querySelector("#ticked button").focus();
  },

  undo() {
    const before = this.earlier.pop();
    this.lists.forEach((ticked, place) => {
      ticked.clear();
      for (const id of before[place]) ticked.add(id);
    });
    this.changed();
    document.querySelector("#ticked .controls > :last-child")?.focus();
  },

  changed() {
    memory.keep("annotators", [...this.annotators]);
    for (const [question, ticked] of this.items) memory.keep(`${question.prefix}items`, [...ticked]);
    for (const box of document.querySelectorAll("input[type=checkbox]")) box.checked = this.boxes.get(box)();
    this.drawBar();
  },

  drawBar() {
    const bar = document.getElementById("ticked");
    const items = [...this.items.values()].reduce((sum, ticked) => sum + ticked.size, 0);
    const people = this.annotators.size;
    const saveItems = () => download("ticked_items.csv", itemRows(this.items));
    const savePeople = () => download("ticked_annotators.csv", annotatorRows(this.annotators));
    const isCut = (question, id) => contents.of(question.recordOf(question.placeOf(id))).isCut;
    const hasCut = contents.hasCut && [...this.items].some(([one, ids]) => [...ids].some((id) => isCut(one, id)));
    const downloads = () => [
      items > 0 && button(`Download ${count(items, "item")}`, saveItems),
      people > 0 && button(`Download ${count(people, "annotator")}`, savePeople),
    ];
    bar.hidden = items + people + this.earlier.length === 0;
    fill(this.shortcut, downloads());
    fill(bar, [
      element(
        "div",
        { class: "controls" },
        downloads(),
        items + people > 0 && button("Clear", () => this.clear(), { "aria-label": "Clear all ticks" }),
        this.earlier.length > 0 && button("Undo", () => this.undo()),
      ),
      people > 0 && element("p", {}, "To leave them out: ", element("code", {}, excludeOption([...this.annotators]))),
      hasCut && element("p", {}, "The download has only the start of some texts. items.csv has them whole."),
    ]);
  },
};
