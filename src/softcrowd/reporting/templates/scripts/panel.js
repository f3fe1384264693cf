// The dialog that shows the item or annotator in the page's address, so that Back and links both work.
const panel = document.getElementById("panel");

/** What the address names, if the page has it. An annotator without a question opens where they are flagged. */
function addressed() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const kind = ["item", "annotator"].find((name) => parts.has(name));
  const id = parts.get(kind);
  const asked = kind ? questions.filter((one) => isKnown(kind, id, one)) : [];
  const named = asked.find((one) => one.name === parts.get("question"));
  const flagging = kind === "annotator" ? asked.find((one) => one.flagged.has(id)) : undefined;
  return asked.length ? { kind, id, asked, question: named ?? flagging ?? asked[0] } : null;
}

function followAddress() {
  const wanted = addressed();
  if (wanted) return showPanel(wanted);
  panel.close();
  const section = document.getElementById(location.hash.slice(1));
  const folder = section?.closest("details");
  if (folder && !folder.open) {
    folder.open = true;
    section.scrollIntoView();
  }
}

function showPanel({ kind, id, asked, question }) {
  const { title, controls, body } = kind === "item" ? itemView(question, id) : annotatorView(question, id);
  const pressed = panel.querySelector("header button:focus")?.textContent;
  const heading = element("h2", { id: "panel-title", tabindex: -1 }, title);
  const tick = element("label", {}, ticks.box(kind, id, question), "Tick");
  const close = button("Close", () => panel.close(), { class: "close" });
  const header = element("header", { class: "controls" }, tick, controls, close);
  fill(panel, [header, heading, question.name !== "" && otherQuestions(kind, id, asked, question), body]);
  if (!panel.open) panel.showModal();
  panel.scrollTop = 0;
  // Someone who walks the queue keeps their finger on the same button.
  (controls.find((one) => one.textContent === pressed && !one.disabled) ?? heading).focus({ preventScroll: true });
}

function otherQuestions(kind, id, asked, question) {
  const links = asked.filter((one) => one !== question).map((one) => {
    const isFlagged = kind === "annotator" && one.flagged.has(id);
    return element("a", { href: addressOf(kind, id, one), class: isFlagged && "flagged" }, one.name);
  });
  const others = links.length > 0 && element("span", { class: "voters on-screen" }, "Other questions:", links);
  return element("p", {}, `Question: ${question.name}`, others);
}

panel.addEventListener("close", () => {
  if (panel.open) return; // it has been opened again since
  panel.replaceChildren();
  if (addressed()) history.pushState(null, "", location.href.split("#")[0]);
});
panel.addEventListener("click", (event) => {
  const { left, right, top, bottom } = panel.getBoundingClientRect();
  const isInside = event.clientX >= left && event.clientX <= right && event.clientY >= top && event.clientY <= bottom;
  if (event.target === panel && !isInside) panel.close();
});
