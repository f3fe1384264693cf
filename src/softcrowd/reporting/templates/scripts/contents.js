// The items' texts and images. A chunk of them is parsed when one is first needed.
const contents = {
  ...about.contents,
  parsed: [],

  /** The ``cells`` of text and the ``images`` of a record, and whether its text ``isCut`` short. */
  of(record) {
    const number = Math.floor(record / this.chunk);
    const chunk = (this.parsed[number] ??= embedded(`contents-${number}`));
    const place = record % this.chunk;
    return { cells: chunk.cells[place], images: chunk.images[place] ?? [], isCut: chunk.cut[place] === 1 };
  },

  get areShown() {
    return this.columns.length > 0 || this.hasImages;
  },

  preview(record) {
    const { cells } = this.of(record);
    const named = (place) => (this.previewed.length > 2 ? `${this.columns[place]}: ` : "") + cells[place];
    return this.previewed.filter((place) => cells[place]).map(named);
  },
};
