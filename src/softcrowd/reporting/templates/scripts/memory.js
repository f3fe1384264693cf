// What this tab keeps through a reload or Back: the ticks, and each table's search, order and place.
const memory = {
  name: `softcrowd ${location.pathname.slice(-200)} ${about.key}`,
  held: new Map(),

  recall(key, otherwise) {
    if (this.held.has(key)) return this.held.get(key);
    try {
      return JSON.parse(sessionStorage.getItem(`${this.name} ${key}`)) ?? otherwise;
    } catch {
      return otherwise;
    }
  },

  keep(key, value) {
    this.held.set(key, value);
    try {
      sessionStorage.setItem(`${this.name} ${key}`, JSON.stringify(value));
    } catch {
      // The browser forbids storage, or it is full. The value lasts until the page is left.
    }
  },
};
