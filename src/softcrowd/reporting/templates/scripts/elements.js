// Building the document. Users' text is only ever set as text.
"use strict";

/** An attribute that is a function listens for that event. Attributes and children that are null or false are left out. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (isGiven(value)) made.setAttribute(name, value);
  }
  fill(made, children);
  return made;
}

function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (isGiven(child)) parent.append(child);
  }
}

function isGiven(value) {
  return value !== null && value !== undefined && value !== false;
}

function button(text, click, attributes = {}) {
  return element("button", { type: "button", click, ...attributes }, text);
}

function quiet(...children) {
  return element("p", { class: "quiet" }, children);
}

/** The data that the page holds under this name. */
function embedded(name) {
  return JSON.parse(document.getElementById(`${name}-data`).textContent);
}

function whole(number) {
  return number.toLocaleString("en");
}

function count(number, noun) {
  return `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
}

function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1);
}

function shortened(text, most) {
  return text.length <= most ? text : `${text.slice(0, most).replace(/[\ud800-\udbff]$/, "")}…`;
}

const about = embedded("about");
