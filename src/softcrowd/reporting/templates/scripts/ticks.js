// The ticked items and annotators, and the bar that downloads them. An annotator is ticked for all questions.
const ticks = {
  annotators: new Set(memory.recall("annotators", [])),
  items: new Map(questions.map((question) => [question, new Set(memory.recall(`${question.prefix}items`, []))])),
  boxes: new WeakMap(),

  /** The set of ticked ids of that kind: "item" or "annotator". */
  of(kind, question) {
    return kind === "item" ? this.items.get(question) : this.annotators;
  },

  box(kind, id, question) {
    const ticked = this.of(kind, question);
    const change = () => this.set(ticked, [id], box.checked);
    const box = element("input", { type: "checkbox", "aria-label": `Tick ${kind} ${id}`, change });
    box.checked = ticked.has(id);
    this.boxes.set(box, () => ticked.has(id));
    return box;
  },

  set(ticked, ids, isOn) {
    for (const id of ids) {
      if (isOn) ticked.add(id);
      else ticked.delete(id);
    }
    this.changed();
  },

  clear() {
    for (const ticked of [this.annotators, ...this.items.values()]) ticked.clear();
    this.changed();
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
    bar.hidden = items + people === 0;
    fill(bar, [
      element(
        "div",
        { class: "controls" },
        items > 0 && button(`Download ${count(items, "item")}`, saveItems),
        people > 0 && button(`Download ${count(people, "annotator")}`, savePeople),
        button("Clear", () => this.clear(), { "aria-label": "Clear all ticks" }),
      ),
      people > 0 && element("p", {}, "To leave them out: ", element("code", {}, excludeOption([...this.annotators]))),
      hasCut && element("p", {}, "The download has only the start of some texts. items.csv has them whole."),
    ]);
  },
};
