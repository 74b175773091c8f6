// Keys, and sending forms without leaving the page, so that a lost server loses no note.
// The server makes all markup. This only puts the parts of its replies in place.

const MS_UNTIL_GIVING_UP = 30_000;
const MS_BETWEEN_POLLS = 200;
const MS_OF_A_PAUSE_IN_TYPING = 1200;
const STRAY_TYPING =
  "You seem to be typing, so the keys are off until you pause. Press W first to write a note, " +
  "and Z if a letter has answered a row.";
const NO_REPLY =
  "The server does not reply. If it has stopped, run “posonly review serve” again, and open the " +
  "address that it prints in a new tab. An answer that you give twice counts once.";

let isSending = false;
let nSent = 0; // a poll's reply is out of date if a form was sent meanwhile
let shownAt = Infinity; // a key or a click from before then was not meant for this row
let typedAt = -Infinity; // outside any box, when a letter that is no command came last
let poll;
const heldKeys = new Set();
const drafts = new Map(); // notes that were typed before an undo or the like, by row

const byId = (id) => document.getElementById(id);
const nextFrame = () => new Promise(requestAnimationFrame);

class Refusal extends Error {
  constructor(message, response) {
    super(message);
    this.response = response;
  }
}

/** Return the server's reply as a document, or null if it has none. */
async function load(address, options = {}) {
  const signal = AbortSignal.timeout(MS_UNTIL_GIVING_UP);
  const response = await fetch(address, { ...options, signal });
  const text = await response.text();
  const reply = new DOMParser().parseFromString(text, "text/html");
  if (!response.ok) {
    throw new Refusal(reply.getElementById("cause")?.textContent ?? response.statusText, response);
  }
  return text ? reply : null;
}

/** Call it at the start of a frame, so that the parts are painted before any further key. */
function show(reply) {
  const before = byId("work");
  for (const part of reply.querySelectorAll("[data-part]")) {
    const old = byId(part.id);
    if (old && !old.isEqualNode(part)) old.replaceWith(part);
  }
  const work = byId("work");
  if (drafts.has(work.dataset.row)) byId("note").value = drafts.get(work.dataset.row);
  drafts.delete(work.dataset.row);
  if (work !== before) {
    shownAt = performance.now();
    if (work.dataset.row !== before.dataset.row) scrollTo(0, 0);
    if (!isTyping(document.activeElement)) work.querySelector("h1").focus({ preventScroll: true });
  }
  pollWhilePending();
}

/** A part is pending while the model learns. It is fetched again until it is complete. */
function pollWhilePending() {
  clearTimeout(poll);
  const pending = [byId("work"), byId("stop")].find((part) => part?.hasAttribute("data-pending"));
  if (!pending) return;
  poll = setTimeout(async () => {
    const nSentBefore = nSent;
    try {
      const reply = await load(pending.dataset.address);
      await nextFrame();
      if (nSent === nSentBefore) show(reply);
    } catch (error) {
      if (nSent === nSentBefore) complain("", error);
    }
  }, MS_BETWEEN_POLLS);
}

function complain(verdict, error) {
  const cause = error instanceof Refusal ? error.message : NO_REPLY;
  byId("problem").textContent = `${verdict} ${cause}`.trim();
}

function setSending(value) {
  isSending = value;
  document.body.classList.toggle("sending", value);
}

async function send(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const { row, address } = byId("work").dataset;
  const carriesNote = form.contains(byId("note"));
  if (hasUnsavedNote() && !carriesNote) drafts.set(row, byId("note").value);
  clearTimeout(poll);
  nSent += 1;
  setSending(true);
  try {
    const reply = (await load(form.action, { method: "POST", body })) ?? (await load(address));
    await nextFrame();
    byId("problem").textContent = "";
    if (carriesNote) drafts.delete(row);
    show(reply);
  } catch (error) {
    byId("saved")?.replaceChildren(); // it is of an earlier answer, and would mislead
    complain(verdictOn(form, error.response), error);
  } finally {
    setSending(false);
  }
}

/** The server sends the browser on only once it has stored a form. */
function verdictOn(form, response) {
  if (response && response.url !== form.action) return "Saved, but the next screen failed.";
  return response?.status < 500 ? "Not saved." : "This may not be saved.";
}

function hasUnsavedNote() {
  const note = byId("note");
  return note !== null && note.value !== note.defaultValue;
}

function isTyping(element) {
  return element.matches("textarea, select, input:not([type=checkbox], [type=radio])");
}

/** On a keyboard without Latin letters, a key goes by its place. */
function letterOf(event) {
  const letter = /^[\x20-\x7e]$/.test(event.key) ? event.key : event.code.replace("Key", "");
  return letter.toLowerCase();
}

/** Someone who starts a note without its key would answer a row with each N, U and Y. */
function isStrayTyping(event, control) {
  if (event.key.length > 1 || !byId("note")) return false;
  const goesOn = event.timeStamp - typedAt < MS_OF_A_PAUSE_IN_TYPING;
  if (!goesOn && (control || !/\p{L}/u.test(event.key))) return false;
  typedAt = event.timeStamp;
  if (goesOn && !byId("problem").textContent) byId("problem").textContent = STRAY_TYPING;
  return true;
}

addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  if (!isSending) send(event.target, event.submitter);
});

// A button that kept the focus would take the space bar, with which people scroll, for an answer.
addEventListener("mousedown", (event) => {
  if (event.target.closest(".bar button")) event.preventDefault();
});

addEventListener("click", (event) => {
  const isTooEarly = event.detail > 1 || event.timeStamp < shownAt; // as in a double click
  if (isTooEarly && event.target.closest(".bar button")) event.preventDefault();
});

addEventListener("keydown", (event) => {
  // A remote desktop may repeat a held key without saying so.
  const isHeld = event.repeat || heldKeys.has(event.code);
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  heldKeys.add(event.code);
  if (isTyping(event.target)) {
    if (event.key === "Escape") byId("work")?.querySelector("h1").focus({ preventScroll: true });
    return;
  }
  const controls = [...document.querySelectorAll("[data-key]")];
  const control = controls.find((each) => each.dataset.key === letterOf(event));
  if (isStrayTyping(event, control) || !control) return;
  event.preventDefault();
  if (isHeld || isSending || event.timeStamp < shownAt) return;
  if (control.matches("button")) control.click();
  else control.focus();
});
addEventListener("keyup", (event) => heldKeys.delete(event.code));
addEventListener("blur", () => heldKeys.clear());

addEventListener("beforeunload", (event) => {
  if (hasUnsavedNote() || drafts.size) event.preventDefault();
});
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload(); // the browser has kept a screen that is out of date
});

await nextFrame();
shownAt = performance.now();
document.body.classList.add("ready");
pollWhilePending();
