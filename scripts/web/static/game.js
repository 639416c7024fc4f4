// The game's page: it asks the server for a position, shows it, and sends the next move or step.

import { Board } from "./board.js";
import { byId, offer } from "./dom.js";
import { showAdvice, showReview, showTable, statusOf } from "./panels.js";
import { address, get, post } from "./server.js";

const DOUBLE_PRESS = 350; // milliseconds
const given = new URLSearchParams(location.search);
const where = { file: given.get("file") ?? "", number: given.get("number") ?? 1 };
const phone = matchMedia("(max-width: 700px)");
const board = new Board((move) => act(() => change("/api/move", { action: move.action })));

let page = null; // what the server last said
let seat = null; // whose view to ask for
let wantsHint = false;
let isRunning = false; // whether an onlooker's game moves on by itself
let timer = null;
let pending = 0;
let queue = Promise.resolve();
let usesKeys = false;
let lastClickActed = false;
let actedAt = -Infinity;
let blamedSeat = null;

const asked = () => ({ ...where, seat, narrow: phone.matches, version: page?.version });
const load = async (step) => show(await get("/api/game", { ...asked(), step }));
const change = async (path, fields) => show(await post(path, asked(), fields));
const hasNext = () => page.step < page.steps || page.turn === "agent";
const next = () => (page.turn === "agent" ? change("/api/step") : load(page.step + 1));

// Requests go one at a time, so that answers cannot overtake each other.
function enqueue(work) {
  clearTimeout(timer);
  pending += 1;
  document.body.ariaBusy = "true";
  queue = queue.then(async () => {
    byId("trouble").hidden = true;
    await work().catch(recover).catch(report);
    pending -= 1;
    document.body.ariaBusy = String(pending > 0);
    if (!pending && byId("trouble").hidden) moveOnLater();
  });
}

// For what was meant for the position in sight: it is dropped while another is on its way.
function act(work) {
  if (pending) return;
  lastClickActed = true;
  actedAt = performance.now();
  enqueue(work);
}

async function recover(error) {
  if (!error.isStale) throw error;
  const wasMove = page.turn === "person";
  await load();
  if (wasMove) byId("status").prepend("The game had moved on elsewhere, so that was not played. ");
}

async function report(error) {
  isRunning = false;
  byId("fault").textContent = error.message;
  byId("trouble").hidden = false;
  byId("replacing").hidden = true;
  if (page?.version) {
    board.clear();
    showControls();
  }
  if (error.seat !== undefined) await offerReplacement(error.seat).catch(() => {});
}

async function offerReplacement(seat) {
  blamedSeat = seat;
  await load(); // other agents may have moved before it failed
  if (!page.turn) return;
  const { games } = await get("/api/start");
  const { opponents } = games.find((game) => game.variant === page.variant);
  const others = opponents.filter((name) => name !== page.seats[seat]);
  offer(byId("replacement"), others.map((name) => [name, name]));
  byId("replacing").hidden = false;
}

function moveOnLater() {
  const goesOn = page.is_played ? page.turn === "agent" : isRunning && hasNext();
  if (!goesOn) return;
  const isAtOnce = page.is_played && page.is_simultaneous;
  timer = setTimeout(() => enqueue(next), isAtOnce ? 0 : Number(byId("pace").value));
}

async function show(answer) {
  const isNewPosition = answer.version !== page?.version;
  const wasPlayed = page?.is_played;
  page = answer;
  document.title = byId("title").textContent = page.title;
  byId("rules-text").textContent = page.rules;
  byId("show-rules").disabled = false;
  byId("table").hidden = byId("tools").hidden = page.hands_over;
  byId("hand-over").hidden = !page.hands_over;
  if (page.hands_over) return handOver();

  seat = page.seat ?? "all";
  if (isNewPosition && wasPlayed) wantsHint = false;
  isRunning &&= hasNext();
  board.show(page);
  showTable(page);
  showControls();
  if (usesKeys && page.turn === "person") board.focus();
  await advise();
}

function handOver() {
  seat = null;
  wantsHint = false;
  board.show({ board: null, text: "", moves: [] });
  byId("status").textContent = "";
  byId("next-person").textContent = `Pass the screen to seat ${page.seat}.`;
  byId("next-person").focus();
}

function showControls() {
  byId("status").textContent = statusOf(page);
  byId("hint").disabled = page.is_played && !page.can_hint;
  byId("hint").ariaPressed = String(wantsHint);
  byId("undo").hidden = !page.is_played || page.people.length > 1;
  byId("undo").disabled = !page.can_undo;
  byId("open-review").hidden = !page.is_over;
  byId("transport").hidden = page.is_played;
  byId("back").disabled = page.step === 0;
  byId("run").textContent = isRunning ? "Pause" : "Play";
  byId("run").disabled = byId("forward").disabled = !hasNext();
  Object.assign(byId("position"), { max: page.steps, value: page.step });
  byId("count").textContent = `${page.step} / ${page.steps}`;
}

async function advise() {
  showAdvice(null);
  const advice = wantsHint && page.can_hint ? await get("/api/hint", { ...asked(), step: page.step }) : null;
  showAdvice(advice, page);
  board.advise(advice?.moves ?? []);
  showControls();
  if (advice) byId("status").append(` ${advice.adviser} prefers “${advice.moves[0].label}”.`);
  else if (wantsHint && page.mover !== null) byId("status").append(" A hint would show that seat's secrets.");
}

function goTo(step) {
  isRunning = false;
  enqueue(() => load(step()));
}

function showMarkedMove(step, mover) {
  wantsHint = true;
  seat = seat === "all" ? seat : mover;
  goTo(() => step);
  byId("play").scrollIntoView({ block: "start" });
}

byId("hint").onclick = () => {
  wantsHint = !wantsHint;
  enqueue(advise);
};
byId("undo").onclick = () => {
  lastClickActed = true;
  byId("undo").disabled = true;
  enqueue(async () => page.can_undo && change("/api/undo")); // after any agent that is thinking
};
byId("reveal").onclick = () => {
  seat = page.seat;
  act(load);
};
byId("run").onclick = () => {
  isRunning = !isRunning;
  enqueue(async () => (isRunning && hasNext() ? next() : showControls()));
};
byId("forward").onclick = () => {
  isRunning = false;
  enqueue(async () => hasNext() && next());
};
byId("back").onclick = () => goTo(() => Math.max(0, page.step - 1));
byId("position").onchange = ({ target: { value } }) => goTo(() => value);
byId("viewer").onchange = ({ target: { value } }) =>
  enqueue(() => {
    seat = value;
    return load(page.step);
  });
byId("open-review").onclick = () => enqueue(async () => showReview(await get("/api/review", where), page, showMarkedMove));
byId("retry").onclick = () => act(() => load(page?.step < page?.steps ? page.step : undefined));
byId("reseat").onclick = () =>
  act(() => change("/api/reseat", { seat: blamedSeat, agent: byId("replacement").value }));
byId("show-rules").onclick = () => byId("rules").showModal();
byId("number").onchange = ({ target }) =>
  target.reportValidity() && location.assign(address("/game", { ...where, number: target.value }));
byId("pace").onchange = ({ target }) => localStorage.setItem("pace", target.value);
phone.onchange = () => enqueue(() => load(page?.step));

// An answer can come between the two halves of a double click, tap or Enter,
// and the second would land on the new position.
addEventListener(
  "click",
  (event) => {
    usesKeys = event.detail === 0;
    const hasNoCount = usesKeys || event.pointerType === "touch";
    const isSoon = performance.now() - actedAt < DOUBLE_PRESS && event.target.closest("#targets, #choices, #reveal");
    if (lastClickActed && (event.detail > 1 || (hasNoCount && isSoon))) event.stopPropagation();
    else lastClickActed = false;
  },
  { capture: true },
);

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || byId("rules").open || !page) return;
  if (event.repeat && ["Enter", " ", "u"].includes(key)) return event.preventDefault();
  if (page.hands_over || target.matches("select, input, .moves")) return;
  const steps = page.is_played ? {} : { ArrowLeft: "back", ArrowRight: "forward" };
  const shortcut = byId({ h: "hint", H: "hint", u: "undo", U: "undo", ...steps }[key]);
  if (shortcut) shortcut.click();
  else if (key === "Escape") board.clear();
  else if (page.turn === "person" && board.steer(key)) event.preventDefault();
});

byId("file").textContent = where.file;
byId("number").value = where.number;
byId("download").href = address("/record", where);
byId("download").download = where.file.split("/").at(-1);
byId("review-report").href = address("/review", where);
byId("pace").value = localStorage.getItem("pace") ?? byId("pace").value;
enqueue(async () => {
  await load();
  isRunning = !page.is_played && page.steps === 0;
  if (isRunning) showControls();
});
